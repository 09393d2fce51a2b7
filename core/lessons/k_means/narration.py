"""One step of k-means as a sentence, a formula and a table."""

from functools import cached_property

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.models.kmeans.distances import compute_pairwise_squared_distances
from fitscope.models.kmeans.state import KMeansState
from fitscope.scene import Cell, EditedTrack, Formula, Layers, Table, Text, TrackCursor
from fitscope.text import Message

from .layers import format_centroid, make_sse_formula
from .settings import messages

_GAIN_TEX = (
    r"#gain = \frac{n_A}{n_A - 1} \lVert x - c_A \rVert^2 - \frac{n_B}{n_B + 1}"
    r" \lVert x - c_B \rVert^2 = \frac{#a}{#less} \cdot #old - \frac{#b}{#more} \cdot #new = #value"
)
_RUNNING_MEAN_TEX = (
    r"c_{#j} \leftarrow c_{#j} + \frac{x - c_{#j}}{n_{#j}} = #old + \frac{#gap}{#n} = #new"
)
_MEAN_TEX = r"c_{#j} \leftarrow \frac{1}{n_{#j}} \sum_{a_i = #j} x_i = \frac{#total}{#n} = #mean"


class StepCursor(TrackCursor[KMeansState]):
    def __init__(self, run: EditedTrack[KMeansState], index: int, vertex: int) -> None:
        super().__init__(run, index, run.track.states[index].step)
        self.vertex = vertex  # of the loss curve and the centroid paths
        self.previous_state = run.track.states[max(index - 1, 0)]  # maybe several steps earlier
        self.is_hartigan_wong = self.moment.controls.algorithm == "hartigan_wong"

    @cached_property
    def prior_clusters(self) -> tuple[Floats, Ints]:
        """The centers and sizes before the visited row was transferred."""
        state = self.state
        centers, sizes = state.centers.copy(), state.sizes.copy()
        if state.point is not None and state.source != state.target:
            for cluster, change in ((state.source, 1), (state.target, -1)):
                if cluster is not None and cluster >= 0:
                    sizes[cluster] += change
                    total = state.sums[cluster] + change * state.points.Z[state.point]
                    n = sizes[cluster]
                    centers[cluster] = total / n if n else self.previous_state.centers[cluster]
        return centers, sizes

    @cached_property
    def d2(self) -> Floats:
        """(k,) squared distances from the visited row to the centers of `prior_clusters`."""
        row = np.atleast_2d(self.state.points.Z[self.state.point])
        return np.ravel(compute_pairwise_squared_distances(row, self.prior_clusters[0]))


def describe_step(cursor: StepCursor) -> list[Text]:
    state = cursor.state
    if state.phase == "edit":
        return [_describe_edit(cursor)]
    if state.refilled:
        clusters, points = (np.array(state.refilled).T + 1).tolist()
        return [messages("say.refill", count=len(points), clusters=clusters, points=points)]
    if state.phase == "assign":
        is_first = not cursor.previous_state.sizes.any()
        key = "first" if is_first else "assign" if state.changed else "same"
        sentences: list[Text] = [messages(f"say.{key}", count=state.changed, sse=state.loss)]
        if empty := (np.flatnonzero(state.sizes == 0) + 1).tolist():
            sentences.append(messages("say.empty", count=len(empty), clusters=empty))
        return sentences
    if state.phase == "move":
        return [messages("say.move", sse=state.loss)]
    if state.point is None or state.source is None or state.target is None:
        return [messages("say.check")]
    key = "gain" if state.phase == "transfer" and cursor.is_hartigan_wong else state.phase
    numbers = {"point": state.point + 1, "source": state.source + 1, "target": state.target + 1}
    return [messages(f"say.{key}", gain=state.gain, **numbers)]


def _describe_edit(cursor: StepCursor) -> Message:
    algorithm, sse = cursor.moment.controls.algorithm, cursor.state.loss
    if cursor.moment.moves:
        return messages("say.dragged", sse=sse)
    if algorithm != cursor.run.setup.moments[cursor.segment_index - 1].controls.algorithm:
        return messages("say.switched", name=messages(f"names.{algorithm}"), sse=sse)
    return messages("say.changed", sse=sse)


def make_step_formula(cursor: StepCursor) -> Formula:
    state = cursor.state
    if state.phase in ("move", "refill"):
        j = int(np.square(state.centers - cursor.previous_state.centers).sum(axis=1).argmax())
        mean, n = state.centroids[j], int(state.sizes[j])
        return Formula(_MEAN_TEX, j=j + 1, total=_truncate(n * mean), n=n, mean=_truncate(mean))
    a, b = state.source, state.target
    if state.point is None or a is None or b is None:
        return make_sse_formula(state)
    if state.phase == "stay":
        tex = r"\min_j \lVert x - c_j \rVert^2 = \lVert x - c_{#j} \rVert^2 = #d"
        return Formula(tex, j=b + 1, d=cursor.d2[b])
    centers, sizes = cursor.prior_clusters
    if cursor.is_hartigan_wong and a >= 0:
        counts = {"a": sizes[a], "less": sizes[a] - 1, "b": sizes[b], "more": sizes[b] + 1}
        distances = {"old": cursor.d2[a], "new": cursor.d2[b]}
        return Formula(_GAIN_TEX, gain=messages("gain"), **distances, value=state.gain, **counts)
    scaling = state.points.scaling
    gap = _truncate((state.points.Z[state.point] - centers[b]) * scaling.scale)
    old, new = _truncate(scaling.apply_inverse(centers[b])), _truncate(state.centroids[b])
    return Formula(_RUNNING_MEAN_TEX, j=b + 1, old=old, gap=gap, n=sizes[b] + 1, new=new)


def make_cluster_table(cursor: StepCursor) -> Layers:
    """Each cluster's cost for the visited row; between visits, its size and SSE."""
    state = cursor.state
    names = [Cell(format_centroid(j), j) for j in range(state.k)]
    if state.point is None or state.target is None:
        rows = zip(names, state.sizes.tolist(), state.cluster_sse.tolist(), strict=True)
        return [Table(["", messages("size"), messages("sse")], list(rows))]
    sizes = cursor.prior_clusters[1]
    header: list[Text] = [messages("point", number=state.point + 1), messages("size"), "‖x − c‖²"]
    columns = [names, sizes.tolist(), cursor.d2.tolist()]
    if cursor.is_hartigan_wong:
        new_sizes = np.where(np.arange(state.k) == state.source, sizes - 1, sizes + 1)
        header.append(messages("cost"))
        columns.append((sizes / new_sizes * cursor.d2).tolist())
    return [Table(header, list(zip(*columns, strict=True)), [state.target])]


def _truncate(vector: Floats) -> Floats | Message:
    return vector if len(vector) <= 2 else messages("longer", first=vector[:2].tolist())
