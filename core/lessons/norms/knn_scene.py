"""What the three k-nearest-neighbor views share: the rows, the query, and its vote."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.models.knn import KNNState
from fitscope.numerics.norms import unit_circle
from fitscope.numerics.scaling import Scaling
from fitscope.plots.class_densities import resolve_query_coordinate
from fitscope.plots.data_panel import DataPanel
from fitscope.plots.distance_plot import make_distance_plot, restrict_to_drawn_rows
from fitscope.plots.feature_slice import complete_rows, make_slice_notes, require_features
from fitscope.scene import (
    Card,
    Cell,
    CursorTimeline,
    Formula,
    FunctionPanel,
    Handle,
    Layers,
    Layout,
    Line,
    Mark,
    Metric,
    Narration,
    Panel,
    Points,
    Scene,
    Segments,
    Setup,
    Snapshot,
    Table,
    Text,
    Track,
    compose_scene,
    extend_range,
    make_model,
)
from fitscope.text import Message

from .neighbors import NeighborSearch, RegionGrid, encode_order
from .settings import Settings, messages

_VOTE_TEX = (
    r"\hat{y} = \operatorname{argmax}_c \sum_{i \in N_{#k}(q)} [y_i = c]"
    r" = \operatorname{argmax}(#votes) = #winner"
)


class Vote:
    """The cursor: the query's `k` nearest rows at one tick, and the class that they elect."""

    def __init__(self, view: KnnView, tick: int, search: NeighborSearch, k: int) -> None:
        self.sample, self.tick, self.search, self.k = view.sample, tick, search, k
        ranking = search.rank_neighbors(view.query[None])
        self.rows, self.radius = ranking.rows[0, :k], ranking.distances[0, k - 1]
        self.counts = ranking.count_votes(k)[0]
        self.winner = int(self.counts.argmax())


class KnnView:
    def __init__(self, setup: Setup[Settings], k: int, standardize: bool) -> None:
        require_features(setup, 2)
        self.setup, drawn_setup = setup, restrict_to_drawn_rows(setup)
        self.sample, self.data, self.names = drawn_setup.sample, drawn_setup.data, setup.class_names
        self.p = float(setup.controls.p)
        self._params = {"k": k, "p": encode_order(self.p), "standardize": standardize}
        self.track = self.train_model()
        self.scaling: Scaling = self.track.last.scaling
        self.notes = ([messages("standardised")] if standardize else []) + make_slice_notes(setup)
        title = messages("titles.regions")
        self._plot = make_distance_plot(drawn_setup, title, standardize, tap=("qx", "qy"))
        self.query = self._locate_query(RegionGrid(self._plot, self.data))
        for axis, value in zip((self._plot.x, self._plot.y), self.query, strict=False):
            axis.range = extend_range(axis.range, value)
        self._grid = RegionGrid(self._plot, self.data)

    def train_model(self, **overrides: Any) -> Track[KNNState]:
        return Track(make_model("knn", self.data, self._params | overrides))

    def make_scene(
        self,
        curve_panel: Panel[Vote],
        timeline: CursorTimeline[Vote],
        narrate: Callable[[Vote], Narration],
        get_snapshot: Callable[[Vote], Snapshot],
    ) -> Scene:
        handle = Handle("query", self.query[:2], messages("query"), ("qx", "qy"), "ink", "star")
        data_panel = DataPanel(
            replace(self.setup, moments=self.setup.moments[:1]),  # a sweep ignores mid-run edits
            self._plot,
            over=self._make_data_layers,
            make_rows=lambda sample: [sample.points(), handle],
        )
        vote_panel = FunctionPanel(Card(messages("titles.vote")), self._make_vote_table)
        return compose_scene(
            {"data": data_panel, "curve": curve_panel, "vote": vote_panel},
            Layout("data curve / data vote", (1.5, 1), (1.9, 1)),
            timeline,
            narrate,
            {"knn": get_snapshot},
            notes=self.notes,
            tracks={"knn": self.track},
            on_drawn=True,
        )

    def narrate_vote(
        self, vote: Vote, metrics: Sequence[Metric], say: Text | None = None
    ) -> Narration:
        """`metrics` come before the prediction. `say` replaces the description of the vote."""
        k, name, vote_count = vote.k, self.names[vote.winner], vote.counts[vote.winner]
        is_tied = (vote.counts == vote_count).sum() > 1
        key = "nearest" if k == 1 else "tie" if is_tied else "majority"
        values = {"votes": vote_count, "point": vote.rows[0] + 1, "reach": vote.radius}
        return Narration(
            say or messages(f"say.{key}", name=name, k=k, **values),
            Formula(_VOTE_TEX, k=k, votes=vote.counts.tolist(), winner=name),
            [*metrics, Metric("prediction", vote.winner, messages("verdict"), name)],
            self._make_distance_table(vote) if self.sample.is_small else None,
        )

    def _locate_query(self, grid: RegionGrid) -> Floats:
        """The position in the controls, or the mean of the data if that is outside `grid`."""
        means, controls = self.data.X.mean(axis=0), self.setup.controls
        x, y = (
            resolve_query_coordinate(controls.qx, grid.x, np.nan),
            resolve_query_coordinate(controls.qy, grid.y, np.nan),
        )
        return np.ravel(means if np.isnan(x + y) else complete_rows(np.array([[x, y]]), means))

    def _make_data_layers(self, vote: Vote) -> list[Mark]:
        """The regions, the ball from the query to its k-th neighbor, and the k rows in it."""
        k, search, query = vote.k, vote.search, self.query[:2]
        xy, labels = self.data.X[vote.rows, :2], self.data.labels[vote.rows]
        radii = vote.radius * search.scaling.scale[:2]
        return [
            self._grid.get_regions(search, k),
            Line(query + radii * unit_circle(search.p, 160), "ink", width=2, fill=0.06),
            Segments(np.tile(query, (k, 1)), xy, groups=labels, width=2 if k < 10 else 1),
            Points(xy, groups=labels, size=9 if k < 10 else 6, hollow=True),
        ]

    def _make_vote_table(self, vote: Vote) -> Layers:
        """The three classes with the most votes: a dot for each vote, or a bar if k > 10."""
        classes, rows = np.sort(np.argsort(-vote.counts, kind="stable")[:3]).tolist(), []
        for c in classes:
            count = vote.counts[c]
            bar = "●" * count if vote.k <= 10 else "▇" * round(10 * count / vote.k)
            rows.append([Cell(self.names[c], c, c == vote.winner), Cell(bar, c), count])
        return [Table(["", "", ""], rows, [classes.index(vote.winner)], row_headers=True)]

    def _make_distance_table(self, vote: Vote) -> Table:
        X, labels = self.data.X, self.data.labels.tolist()
        gaps = np.abs(X - self.query) / vote.search.scaling.scale
        rows = [
            [i + 1, X[i], gaps[i], distance, Cell(self.names[labels[i]], labels[i])]
            for i, distance in enumerate(vote.search.compute_distances(self.query).tolist())
        ]
        header: list[Text] = [Message("scene.row"), "x", "|x − q|"]
        header += [messages("distance"), messages("class")]
        return Table(header, rows, vote.rows.tolist(), row_headers=True)
