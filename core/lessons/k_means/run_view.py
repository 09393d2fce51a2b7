"""One run of k-means, step by step."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from fitscope.arrays import Floats
from fitscope.models.kmeans.distances import compute_cluster_sums, count_cluster_sizes
from fitscope.models.kmeans.state import KMeansState
from fitscope.plots.curve_panel import Curve, CurvePanel
from fitscope.scene import (
    Axis,
    Card,
    CursorTimeline,
    EditedTrack,
    Formula,
    FunctionPanel,
    Layers,
    Layout,
    Line,
    Mark,
    Metric,
    Narration,
    Panel,
    Plot,
    Points,
    Scene,
    Segments,
    Setup,
    Timeline,
    Track,
    compose_scene,
    compute_axis_range,
    stack_xy,
)
from fitscope.text import Message

from . import layers
from .narration import StepCursor, describe_step, make_cluster_table, make_step_formula
from .runs import has_row_changes, make_step_sampler, move_centroids, resolve_init, resolve_start
from .settings import Settings, messages


def make_run_scene(setup: Setup[Settings]) -> Scene:
    algorithm = setup.controls.algorithm
    setup, params = resolve_start(
        setup, algorithm, resolve_init(setup.moment(0).controls, algorithm)
    )
    sampling = make_step_sampler(1000 if setup.data.n <= layers.MAX_ASSIGNMENT_SEGMENTS else 32)
    track = setup.run(
        "kmeans", lambda c: params | c.pick("algorithm"), move_centroids, sampling=sampling
    )
    indices = _select_state_indices(track)
    states = [track.states[index] for index in indices]
    algorithms = list(dict.fromkeys(moment.controls.algorithm for moment in setup.moments))
    is_lloyd, start_key = algorithms == ["lloyd"], _get_start_key(setup, params["init"])

    def narrate(cursor: StepCursor) -> Narration:
        state = cursor.state
        say = describe_step(cursor) if state.step else [messages(start_key, count=state.k)]
        if state is track.last:
            say = [*(say if state.refilled else []), track.outcome.message]
        metrics = [
            Metric("sse", state.loss, messages("sse")),
            Metric("passes", state.passes, messages("rounds" if is_lloyd else "passes")),
            Metric("distances", state.distances, messages("distances")),
            Metric("switched", state.changed if state.step else 0, messages("switched")),
        ]
        centers = cursor.prior_clusters[0]
        working = layers.make_distance_table(state, cursor.sample, centers=centers)
        return Narration(say, make_step_formula(cursor), metrics, working)

    losses = stack_xy([state.step for state in states], [state.loss for state in states])
    step_axis = Axis(
        messages("axes.step"), compute_axis_range(0, max(track.last.step, 6), pad=0.04)
    )
    loss_plot = Plot(
        messages("titles.loss"),
        step_axis,
        Axis(messages("sse"), compute_axis_range(0, losses[:, 1])),
    )
    table_panel = FunctionPanel(Card(messages("titles.choice")), make_cluster_table)
    return compose_scene(
        {
            "data": _make_cluster_panel(setup, states),
            "loss": CurvePanel(loss_plot, [Curve(Line(losses, "accent"), _get_vertex)]),
            "why": ClusterSsePanel(states) if is_lloyd else table_panel,
        },
        Layout("data loss / data why", (1.75, 1), (1, 1 if is_lloyd or track.last.k < 6 else 1.6)),
        _make_timeline(EditedTrack(setup, track), indices, is_lloyd),
        narrate,
        notes=layers.make_notes(setup),
        elements={} if is_lloyd else {"algorithm": _describe_algorithms(algorithms)},
    )


def _select_state_indices(track: Track[KMeansState]) -> list[int]:
    """The states from the start on. Of consecutive visits that move no row, only the first."""
    states = track.states
    is_idle = [state.phase == "stay" and state.points.n > 20 for state in states]
    return [
        i
        for i in range(track.index(0), len(states))
        if not (is_idle[i] and is_idle[i - 1] and states[i].packed is states[i - 1].packed)
        or states[i] is track.last
    ]


def _make_timeline(
    run: EditedTrack[KMeansState], indices: list[int], is_lloyd: bool
) -> CursorTimeline[StepCursor]:
    """A tick for each step among the states at `indices`, which shows that step's last state."""
    vertex_by_step = {run.track.states[index].step: i for i, index in enumerate(indices)}
    steps, vertices = list(vertex_by_step), list(vertex_by_step.values())
    phases = ["start", *(run.track.states[indices[vertex]].phase for vertex in vertices[1:])]
    return CursorTimeline(
        Timeline(steps, 1.1 if is_lloyd else min(max(len(steps) / 25, 0.8), 12), editable=True),
        lambda tick: StepCursor(run, indices[vertices[tick]], vertices[tick]),
        lambda tick: messages("step", step=steps[tick], phase=messages(f"phases.{phases[tick]}")),
        phases.__getitem__,
        {"run": run.track},
    )


def _get_vertex(cursor: StepCursor) -> int:
    return cursor.vertex


def _get_start_key(setup: Setup[Settings], init: object) -> str:
    """The text key that describes step 0."""
    if setup.moment(0).moves:
        return "start.placed"
    return "start.kept" if init != "first_k" and has_row_changes(setup) else f"start.{init}"


def _describe_algorithms(algorithms: Sequence[str]) -> Formula | Message:
    """The update rule of a single algorithm, or the names of several in order."""
    if len(algorithms) == 1:
        return messages(f"rules.{algorithms[0]}")
    slots = {f"a{i}": messages(f"names.{name}") for i, name in enumerate(algorithms)}
    return Formula(r" \to ".join(f"#{slot}" for slot in slots), **slots)


def _make_cluster_panel(setup: Setup[Settings], states: list[KMeansState]) -> Panel[StepCursor]:
    paths = np.stack([state.centroids[:, :2] for state in states], axis=1)
    return CurvePanel(
        layers.make_cluster_plot(setup, "titles.clusters", place=messages("place")),
        [Curve(Line(path, j, width=3), _get_vertex) for j, path in enumerate(paths)],
        under=lambda cursor: [
            *layers.make_regions(cursor.state),
            *layers.make_assignment_segments(cursor.state, cursor.sample),
            layers.make_cluster_points(cursor.state, cursor.sample),
        ],
        over=lambda cursor: _highlight_rows(cursor) + layers.make_centroid_handles(cursor.state),
    )


def _highlight_rows(cursor: StepCursor) -> list[Mark]:
    """Marks the visited row, or the rows that refilled an empty cluster."""
    state = cursor.state
    rows = [refill.point for refill in state.refilled] if state.point is None else [state.point]
    if not rows:
        return []
    xy = cursor.data.X[rows, :2]
    ring = Points(xy, size=10, hollow=True, label=messages("point", number=rows[0] + 1))
    clusters = sorted({j for j in (state.source, state.target) if j is not None and j >= 0})
    return [Segments(xy[[0] * len(clusters)], state.centroids[clusters, :2], dash=True), ring]


class ClusterSsePanel:
    """With its n rows fixed, a cluster's SSE is its minimum plus n‖c − mean‖²: a parabola along
    the line from the centroid c to the mean."""

    def __init__(self, states: list[KMeansState]) -> None:
        self._get_offsets = cache(lambda vertex: _compute_offsets(states[vertex]))
        # Offsets are largest in the first states and after an edit, before the centroids move.
        vertices = [i for i, state in enumerate(states) if i < 4 or state.phase == "edit"]
        rms_radius = (states[-1].loss / states[-1].points.n) ** 0.5
        max_offset = max(rms_radius, *(np.abs(self._get_offsets(i)[1]).max() for i in vertices))
        x = Axis(messages("axes.gap"), compute_axis_range(-max_offset, max_offset, pad=0.15))
        y = Axis(
            messages("axes.own"),
            compute_axis_range(0, max(state.cluster_sse.max() for state in states)),
        )
        self.base, self._x = Plot(messages("titles.bowls"), x, y), np.linspace(*x.range, 41)

    def get_layers(self, cursor: StepCursor, /) -> Layers:
        (sizes, offsets), x = self._get_offsets(cursor.vertex), self._x
        marks: list[Mark] = []
        for j in np.flatnonzero(sizes).tolist():
            sse = cursor.state.cluster_sse[j]
            marks.append(Line(stack_xy(x, sse + sizes[j] * (x**2 - offsets[j] ** 2)), j, width=2))
            marks.append(Points([(offsets[j], sse)], j, size=7))
        return marks


def _compute_offsets(state: KMeansState) -> tuple[Floats, Floats]:
    """Each cluster's size, and its centroid's distance from its mean, negative to the left."""
    sums, sizes = state.sums, state.sizes
    if sizes.sum() < state.points.n:
        labels = state.completed_labels
        sums, sizes = (
            compute_cluster_sums(state.points.Z, labels, state.k),
            count_cluster_sizes(labels, state.k),
        )
    offsets = np.where(sizes[:, None], state.centers - sums / sizes[:, None], 0)
    return sizes.astype(np.float64), np.copysign(np.linalg.norm(offsets, axis=1), offsets[:, 0])
