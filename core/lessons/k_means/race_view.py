"""Lloyd, MacQueen and Hartigan-Wong from one start, aligned by the number of rows visited."""

from dataclasses import replace
from functools import partial

from fitscope.engine.model import Outcome
from fitscope.models.kmeans.state import KMeansState
from fitscope.plots.run_status import append_stop, describe_stop
from fitscope.scene import (
    Card,
    EditedTrack,
    Formula,
    FunctionPanel,
    Layers,
    Layout,
    Metric,
    Narration,
    Sample,
    Scene,
    Setup,
    Step,
    Table,
    Text,
    compose_scene,
    make_step_timeline,
)

from .layers import make_cluster_plot, make_clustering, make_distance_table, make_notes
from .runs import make_step_sampler, resolve_init, resolve_start, subsample_rows
from .settings import Settings, messages

PANEL_NAMES = {"lloyd": "data", "macqueen": "macqueen", "hartigan_wong": "hartigan_wong"}
_LABELS = {name: messages(f"names.{name}") for name in PANEL_NAMES}
_HEADER: list[Text] = ["", *map(messages, ("sse", "passes", "distances", "sizes", "status"))]
_SSE_TEX = r"\mathrm{SSE} = \sum_i \lVert x_i - c_{a_i} \rVert^2 = #losses"


class RaceCursor:
    def __init__(self, runs: dict[str, EditedTrack[KMeansState]], step: Step) -> None:
        self.step = step
        self.states = {name: run.seek(step.position).state for name, run in runs.items()}
        self.outcomes: dict[str, Outcome] = {  # of the runs that have ended
            name: run.track.outcome
            for name, run in runs.items()
            if self.states[name] is run.track.last
        }


def make_race_scene(setup: Setup[Settings]) -> Scene:
    setup = subsample_rows(replace(setup, moments=[setup.moment(0)]))
    runs = {name: _run_algorithm(setup, name) for name in PANEL_NAMES}

    def make_layers(name: str, cursor: RaceCursor) -> Layers:
        is_draggable = name == "lloyd" and not cursor.step.tick
        return make_clustering(cursor.states[name], setup.sample, is_draggable)

    panels = {
        panel: FunctionPanel(make_cluster_plot(setup, f"names.{name}"), partial(make_layers, name))
        for name, panel in PANEL_NAMES.items()
    }
    timeline = make_step_timeline(
        runs,
        lambda tick_count: min(max(tick_count / 12, 1), 12),
        get_label=lambda position: messages("race.label", count=position),
    )
    timeline.timeline.editable = False
    return compose_scene(
        {**panels, "score": FunctionPanel(Card(messages("titles.score")), _make_score_table)},
        Layout("data macqueen hartigan_wong / score score score", rows=(2, 1)),
        timeline.map_cursor(partial(RaceCursor, runs)),
        partial(_narrate, setup.sample),
        notes=make_notes(setup),
        elements={"algorithm": messages("rules.race")},
        on_drawn=True,
    )


def _run_algorithm(setup: Setup[Settings], algorithm: str) -> EditedTrack[KMeansState]:
    stride = 1 + setup.data.n // 21
    setup, params = resolve_start(setup, algorithm, resolve_init(setup.controls, "lloyd"))
    sampling = (lambda step: step + stride) if algorithm == "macqueen" else make_step_sampler(100)
    track = setup.run("kmeans", lambda _: params, sampling=sampling)
    return EditedTrack(setup, track, "samples_seen")


def _make_score_table(cursor: RaceCursor) -> Layers:
    rows = []
    for name, state in cursor.states.items():
        outcome = cursor.outcomes.get(name)
        status = describe_stop(outcome, state.step) if outcome else messages("running")
        sizes = state.sizes.tolist()
        rows.append([_LABELS[name], state.loss, state.passes, state.distances, sizes, status])
    return [Table(_HEADER, rows)]


def _narrate(sample: Sample, cursor: RaceCursor) -> Narration:
    losses = {name: state.loss for name, state in cursor.states.items()}
    if not cursor.step.tick:
        say = messages("race.start")
    elif running := [_LABELS[name] for name in losses if name not in cursor.outcomes]:
        say = messages("race.running", count=cursor.step.position, names=running)
    else:
        min_loss = min(losses.values())
        winners = [_LABELS[name] for name, loss in losses.items() if loss <= min_loss * (1 + 1e-9)]
        say = messages("race.tie" if len(winners) == 3 else "race.won", names=winners, sse=min_loss)
    metrics = [
        Metric(f"{name}_sse", loss, append_stop(_LABELS[name], cursor.outcomes.get(name)))
        for name, loss in losses.items()
    ]
    working = make_distance_table(cursor.states["lloyd"], sample, _LABELS["lloyd"])
    return Narration(say, Formula(_SSE_TEX, losses=list(losses.values())), metrics, working)
