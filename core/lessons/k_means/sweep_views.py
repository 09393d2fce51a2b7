"""Sweeps of finished k-means runs: one run for each seed, or one for each k."""

from functools import partial

import numpy as np

from fitscope.arrays import Floats
from fitscope.models.kmeans.distances import Points as Rows
from fitscope.models.kmeans.state import KMeansState
from fitscope.plots.curve_panel import Curve, CurvePanel
from fitscope.scene import (
    Axis,
    Formula,
    FunctionPanel,
    Layers,
    Layout,
    LegendEntry,
    Line,
    Metric,
    Narration,
    Panel,
    Plot,
    Points,
    Scene,
    Setup,
    Snapshot,
    Track,
    compose_scene,
    compute_axis_range,
    make_horizontal_rule,
    make_sweep_timeline,
    remembered,
    stack_xy,
)

from . import layers, runs
from .settings import MAX_K, Settings, messages

TRIAL_COUNT = 30
RESTART_COUNT = 6
SSE_TOLERANCE = 1.01  # a run within this factor of the minimum SSE counts as reaching it
_TRIAL_TEX = r"\mathrm{SSE}_{#random} = #a \qquad \mathrm{SSE}_{++} = #b \qquad #least = #c"


def make_seeds_scene(setup: Setup[Settings]) -> Scene:
    setup, text = runs.subsample_rows(setup), messages.get_section("seeds")
    seeds = [(setup.seed * TRIAL_COUNT + trial) % 2**32 for trial in range(TRIAL_COUNT)]
    random, plus = (
        [runs.run_from_source_start(setup, seed, init) for seed in seeds]
        for init in ("random", "kmeans++")
    )
    sse = np.array([[track.last.loss for track in tracks] for tracks in (random, plus)])
    hit_counts = np.cumsum(sse <= SSE_TOLERANCE * sse.min(), axis=1)

    def make_layers(tracks: list[Track[KMeansState]], tick: int) -> Layers:
        starts = Points(tracks[tick].states[0].centroids[:, :2], size=8, hollow=True)
        return [*layers.make_clustering(tracks[tick].last, setup.sample), starts]

    def narrate(tick: int) -> Narration:
        (a, b), (random_hits, plus_hits) = sse[:, tick], hit_counts[:, tick].tolist()
        return Narration(
            text("say", a=a, b=b, hits=random_hits, more=plus_hits, count=tick + 1),
            Formula(_TRIAL_TEX, random=text("random"), least=text("least"), a=a, b=b, c=sse.min()),
            [
                Metric(f"{name}_hits", hits, text(name), text("share", hits=hits, count=tick + 1))
                for name, hits in (("random", random_hits), ("plus", plus_hits))
            ],
            layers.make_distance_table(random[tick].last, setup.sample, text("random")),
        )

    make_plot = partial(
        layers.make_cluster_plot, setup, legend=[LegendEntry(text("start"), "ink", "hollow")]
    )
    return compose_scene(
        {
            "data": FunctionPanel(make_plot("titles.random"), partial(make_layers, random)),
            "plus": FunctionPanel(make_plot("titles.plus"), partial(make_layers, plus)),
            "tally": _make_trial_panel(sse),
        },
        Layout("data plus tally"),
        make_sweep_timeline(range(1, TRIAL_COUNT + 1), 1.5, lambda i: text("label", number=i + 1)),
        narrate,
        {"kmeans++": lambda i: Snapshot(plus[i]), "random": lambda i: Snapshot(random[i])},
        notes=layers.make_notes(setup),
        tracks={"kmeans++": plus[int(sse[1].argmin())], "random": random[int(sse[0].argmin())]},
        elements={"algorithm": messages("rules.seeds")},
        on_drawn=True,
    )


def _make_trial_panel(sse: Floats) -> Panel[int]:
    """`sse` is (2, TRIAL_COUNT): from random starts, and from k-means++."""
    random, plus = (stack_xy(np.arange(1, TRIAL_COUNT + 1), row) for row in sse)
    plot = Plot(
        messages("titles.tally"),
        Axis(messages("axes.trial"), (0, TRIAL_COUNT + 1)),
        Axis(messages("sse"), compute_axis_range(0, sse, pad=0.12)),
        [make_horizontal_rule(sse.min(), color="faint", width=1.5)],
        legend=[
            LegendEntry(messages("seeds.random"), "muted", "hollow"),
            LegendEntry(messages("seeds.plus"), "accent"),
        ],
        tap=("timeline", None),
    )

    def make_layers(tick: int) -> Layers:
        rings = Points(random[: tick + 1], "muted", size=5.5, hollow=True)
        return [rings, Points(plus[: tick + 1], "accent", size=3)]

    return FunctionPanel(plot, make_layers)


def _run_best_start(setup: Setup[Settings], k: int) -> Track[KMeansState]:
    """The best of RESTART_COUNT starts. After a row change the source's best start is reused,
    unless a new one is better by the factor SSE_TOLERANCE, as when added rows form a cluster."""
    best_run = runs.run_lloyd(setup, setup.seed, k=k, n_init=RESTART_COUNT)
    if not runs.has_row_changes(setup):
        return best_run
    data = runs.get_start_sample(setup, k).data
    params = runs.make_params(setup.controls, k=k, n_init=RESTART_COUNT)
    centroids = remembered(
        (data.digest, k, setup.controls.standardize, setup.seed),
        lambda: runs.make_start_state(data, params, setup.seed).centroids.tolist(),
    )
    source_run = runs.run_lloyd(setup, setup.seed, k=k, init=centroids)
    return source_run if source_run.last.loss <= SSE_TOLERANCE * best_run.last.loss else best_run


def make_elbow_scene(setup: Setup[Settings]) -> Scene:
    setup = runs.subsample_rows(setup)
    max_k = min(Rows.prepare(setup.data.X, setup.controls.standardize).count_distinct(MAX_K), MAX_K)
    tracks = [_run_best_start(setup, k) for k in range(1, max_k + 1)]
    curve = stack_xy(np.arange(1, max_k + 1), [track.last.loss for track in tracks])

    def make_layers(tick: int) -> Layers:
        segments = layers.make_assignment_segments(tracks[tick].last, setup.sample)
        return segments + layers.make_clustering(tracks[tick].last, setup.sample)

    def narrate(tick: int) -> Narration:
        state = tracks[tick].last
        percent = 100 * state.loss / curve[0, 1] if curve[0, 1] else 100.0
        values = {"before": curve[tick - 1, 1], "sse": state.loss, "share": round(percent, 1)}
        return Narration(
            messages("elbow.next" if tick else "elbow.first", k=state.k, **values),
            layers.make_sse_formula(state),
            [
                Metric("sse", state.loss, messages("sse")),
                Metric("remaining_percent", values["share"], messages("elbow.left")),
            ],
            layers.make_distance_table(state, setup.sample),
        )

    ticks_by_k = [(k, str(k)) for k in range(1, MAX_K + 1)]
    x = Axis(messages("axes.k"), (0.5, MAX_K + 0.5), ticks=ticks_by_k)
    y = Axis(messages("sse"), compute_axis_range(0, curve[:, 1]))
    elbow_panel = CurvePanel[int](
        Plot(messages("titles.elbow"), x, y, tap=("timeline", None)),
        [Curve(Line(curve, "accent"), int)],
        over=lambda tick: [Points(curve[:tick], "accent", size=4)],
    )
    data_panel = FunctionPanel(layers.make_cluster_plot(setup, "titles.clusters"), make_layers)
    return compose_scene(
        {"data": data_panel, "elbow": elbow_panel},
        Layout("data elbow", (1.5, 1)),
        make_sweep_timeline(curve[:, 0], 0.8, lambda tick: messages("elbow.label", k=tick + 1)),
        narrate,
        {"run": lambda tick: Snapshot(tracks[tick])},
        notes=layers.make_notes(setup),
        tracks={"run": tracks[min(setup.controls.k, max_k) - 1]},
        elements={"algorithm": messages("rules.elbow", count=RESTART_COUNT)},
        on_drawn=True,
    )
