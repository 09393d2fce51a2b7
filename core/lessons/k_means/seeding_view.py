"""k-means++, one draw at a time."""

from typing import NamedTuple

import numpy as np

from fitscope.arrays import Floats
from fitscope.models.kmeans.initialization import Pick
from fitscope.models.kmeans.state import KMeansState
from fitscope.scene import (
    Axis,
    CursorTimeline,
    Formula,
    FunctionPanel,
    Layers,
    Layout,
    Line,
    Metric,
    Narration,
    Panel,
    Plot,
    Points,
    Sample,
    Scene,
    Setup,
    Snapshot,
    Table,
    Timeline,
    Track,
    compose_scene,
    compute_axis_range,
    make_horizontal_rule,
    make_metrics,
    make_model,
    stack_xy,
)
from fitscope.text import Message

from . import layers
from .layers import format_centroid
from .runs import get_start_sample, has_row_changes, make_params, run_lloyd
from .settings import Settings, messages

_PROBABILITY_TEX = r"P(x) = \frac{D(x)^2}{\sum_i D(x_i)^2} = \frac{#own}{#total} = #chance"
_UNIFORM_TEX = r"P(x) = \frac{1}{n} = \frac{1}{#n} = #p"


class SeedingCursor(NamedTuple):
    phase: str  # "weigh" and "drawn" for each centroid, and then "done"
    cluster: int
    weights: Floats  # (n,) proportional to each row's probability
    row: int  # the drawn row, or before the draw the most probable one

    @property
    def probability(self) -> float:
        return float(self.weights[self.row] / self.weights.sum())

    @property
    def centroid_count(self) -> int:
        return self.cluster + (self.phase != "weigh")


def make_seeding_scene(setup: Setup[Settings]) -> Scene:
    track, picks = _run_seeding(setup)
    sample, cursors = setup.sample, []
    for j, pick in enumerate(picks):
        weights = np.ones(setup.data.n) if pick.d2 is None else pick.d2
        cursors.append(SeedingCursor("weigh", j, weights, int(weights.argmax())))
        cursors.append(SeedingCursor("drawn", j, weights, pick.row))
    cursors.append(cursors[-1]._replace(phase="done"))
    centroids = setup.data.X[[pick.row for pick in picks], :2]
    max_radius = float(np.clip(160 / len(sample.drawn_indices) ** 0.5, 5, 14))  # in pixels

    def make_data_layers(cursor: SeedingCursor) -> Layers:
        if cursor.phase == "done":
            return layers.make_clustering(track.last, sample)
        radii = max_radius * np.sqrt(cursor.weights[sample.drawn_indices] / cursor.weights.max())
        size = np.maximum(radii, 1.2) if cursor.cluster else None
        return [sample.points(color="muted", size=size, opacity=0.6)] + [
            Points([centroids[j]], j, size=10, label=format_centroid(j))
            for j in range(cursor.centroid_count)
        ]

    def get_label(tick: int) -> Message:
        phase, cluster, *_ = cursors[tick]
        key = "names.lloyd" if phase == "done" else f"seeding.labels.{phase}"
        return messages(key, name=format_centroid(cluster))

    def get_snapshot(cursor: SeedingCursor) -> Snapshot | None:
        """There is no model until every centroid is drawn."""
        if cursor.centroid_count < len(picks):
            return None
        return Snapshot(track, -1 if cursor.phase == "done" else 0)

    timeline = Timeline(range(len(cursors)), 0.6)
    data_panel = FunctionPanel(layers.make_cluster_plot(setup, "titles.seeding"), make_data_layers)
    start_notes = [messages("seeding.kept")] if has_row_changes(setup) else []
    return compose_scene(
        {"data": data_panel, "odds": _make_probability_panel([c.weights for c in cursors[1::2]])},
        Layout("data odds", (1.75, 1)),
        CursorTimeline(timeline, cursors.__getitem__, get_label, lambda tick: cursors[tick].phase),
        lambda cursor: _narrate(track, sample, cursor),
        {"run": get_snapshot},
        notes=layers.make_notes(setup) + start_notes,
        tracks={"run": track},
        elements={"algorithm": messages("rules.seeding")},
    )


def _run_seeding(setup: Setup[Settings]) -> tuple[Track[KMeansState], list[Pick]]:
    """Lloyd's run and the picks that start it. After a row change, each of the source's picks
    becomes the nearest row that is not yet a centroid: the same row, if it is unchanged."""
    if not has_row_changes(setup):
        track = run_lloyd(setup, setup.seed, init="kmeans++")
        return track, list(track.models[0].iterate_seed_picks())
    params, source = make_params(setup.controls), get_start_sample(setup, setup.controls.k).data
    points = make_model("kmeans", setup.data, params).points
    picks: list[Pick] = []
    d2 = np.full(points.n, np.inf)
    for pick in make_model("kmeans", source, params, setup.seed).iterate_seed_picks():
        distances = points.compute_squared_distances(points.scaling.apply(source.X[[pick.row]])[0])
        row = int(np.where(d2 > 0, distances, np.inf).argmin())
        picks.append(Pick(row, d2 if picks else None))
        d2 = np.minimum(d2, points.compute_squared_distances(points.Z[row]))
    centroids = setup.data.X[[pick.row for pick in picks]]
    return run_lloyd(setup, setup.seed, init=centroids.tolist()), picks


def _make_probability_panel(weights_by_cluster: list[Floats]) -> Panel[SeedingCursor]:
    """The rows' probabilities in percent, in increasing order."""
    n = len(weights_by_cluster[0])
    ranks = np.unique(np.linspace(0, n - 1, 300).round().astype(np.intp))
    curves = [100 * np.sort(weights / weights.sum())[ranks] for weights in weights_by_cluster]

    def make_layers(cursor: SeedingCursor) -> Layers:
        phase, j, weights, row = cursor
        line = Line(stack_xy(ranks + 1, curves[j]), "accent")
        if phase == "weigh":
            return [line]
        rank = (int((weights < weights[row]).sum()) if j else row) + 1
        return [
            line,
            Points([(rank, 100 * cursor.probability)], j, size=8, label=format_centroid(j)),
        ]

    x = Axis(messages("axes.rank"), compute_axis_range(0, n, pad=0.04))
    y = Axis(messages("axes.chance"), compute_axis_range(0, [curve[-1] for curve in curves]))
    rule = make_horizontal_rule(
        100 / n, color="muted", width=1.5, dash=True, label=messages("seeding.even")
    )
    return FunctionPanel(Plot(messages("titles.odds"), x, y, [rule]), make_layers)


def _narrate(track: Track[KMeansState], sample: Sample, cursor: SeedingCursor) -> Narration:
    (phase, j, weights, row), probability = cursor, cursor.probability
    if phase == "done":
        state = track.last
        say = messages("seeding.done", start=track.states[0].loss, sse=state.loss)
        working = layers.make_distance_table(state, sample)
        return Narration(say, layers.make_sse_formula(state), [Metric("sse", state.loss)], working)
    n, total, rank = len(weights), weights.sum(), int((weights > weights[row]).sum()) + 1
    values = {"name": format_centroid(j), "point": row + 1, "rank": rank, "n": n}
    say = messages(f"seeding.{phase}{'' if j else '_first'}", percent=100 * probability, **values)
    metrics = make_metrics(
        messages.get_section("seeding"), chosen=cursor.centroid_count, total=total if j else None
    )
    if not j:
        return Narration(say, Formula(_UNIFORM_TEX, n=n, p=probability), metrics)
    rows = [[i + 1, weight, weight / total] for i, weight in enumerate(weights[:20].tolist())]
    working = Table([Message("scene.row"), "D²", "P"], rows, [row]) if sample.is_small else None
    formula = Formula(_PROBABILITY_TEX, own=weights[row], total=total, chance=probability)
    return Narration(say, formula, metrics, working)
