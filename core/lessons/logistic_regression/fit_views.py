"""Two views of one logistic model as it trains: its likelihood, and the norm of its weights."""

from math import exp, isfinite, log
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from fitscope.arrays import Floats
from fitscope.models.linear.losses import sigmoid
from fitscope.plots.curve_panel import Curve, CurvePanel
from fitscope.plots.loss_surface import make_optimum_marker
from fitscope.plots.run_status import append_stop, describe_divergent
from fitscope.scene import (
    Axis,
    Color,
    FunctionPanel,
    Layout,
    LegendEntry,
    Line,
    Mark,
    Metric,
    Narration,
    Panel,
    Plot,
    Points,
    Sample,
    Scene,
    Setup,
    Step,
    Text,
    compose_scene,
    compute_axis_range,
    make_step_timeline,
    stack_xy,
)
from fitscope.text import format_number

from .loss_maps import compute_window, make_map_notes, make_map_panel
from .panels import FeatureSpace, make_notes, make_sigmoid_layers, make_sigmoid_plot
from .runs import TICK_RATE, LogisticRun, RunCursor, Settings, compute_weight_norm, messages
from .working import make_update_formula, make_working

GROWTH_COLORS: dict[str, Color] = {"free": "accent", "held": "good"}


class ComparisonCursor(NamedTuple):
    runs: dict[str, RunCursor]
    sample: Sample
    is_last: bool


def seek_runs(runs: dict[str, LogisticRun], step: Step) -> ComparisonCursor:
    cursors = {name: run.seek(step.position) for name, run in runs.items()}
    return ComparisonCursor(cursors, next(iter(cursors.values())).sample, step.is_last)


def format_likelihood(cross_entropy: float, n: int) -> str:
    """e^(−n · cross-entropy), as text because it soon underflows a float."""
    power = -n * float(cross_entropy) / log(10)
    if power > -300 or not isfinite(power):
        return format_number(10**power, 2)
    exponent = np.floor(power + 0.0022)  # so that 9.97 becomes 1.0, not 10.0
    return f"{10 ** (power - exponent):.1f}e{format_number(exponent, 7)}"


def make_fit_scene(setup: Setup[Settings]) -> Scene:
    run, space = LogisticRun(setup), FeatureSpace(setup)
    losses, default_id, hovered_id = run.data_losses, _choose_default_row(run), setup.controls.row
    samples = {id(moment.sample): moment.sample for moment in setup.moments}
    row_indices = {
        key: int((s.ids == (hovered_id if hovered_id in s.ids else default_id)).argmax())
        for key, s in samples.items()
    }
    class_name = setup.class_names[1]
    labels = {k: messages(f"stats.{k}") for k in ("cross_entropy", "likelihood", "mistakes")}

    def make_ring(cursor: RunCursor) -> list[Mark]:
        row = row_indices[id(cursor.sample)]
        xy = [cursor.sample.get_column(column).item(row) for column in space.columns]
        return [Points([xy], size=9, hollow=True)]

    def mark_optimum(cursor: RunCursor) -> list[Mark]:
        return [make_optimum_marker(optimum.weights)] if (optimum := cursor.optimum) else []

    def narrate(cursor: RunCursor) -> Narration:
        row, loss, n = row_indices[id(cursor.sample)], losses.item(cursor.index), cursor.data.n
        if cursor.is_last:
            say = cursor.describe_end()
        elif not np.count_nonzero(cursor.state.weights):
            say = messages("say.blank")
        else:
            score = cursor.scores[row]
            values = {
                "score": format_number(score, 3),
                "chance": format_number(float(sigmoid(score)), 3),
            }
            say = messages("say.row", row=row + 1, name=class_name, **values)
        likelihood = format_likelihood(loss, n)
        metrics = [
            Metric("cross_entropy", loss, labels["cross_entropy"]),
            Metric("likelihood", exp(-n * loss), labels["likelihood"], likelihood),
            Metric("mistakes", cursor.mistake_count, labels["mistakes"]),
        ]
        return Narration(say, make_update_formula(cursor), metrics, make_working(cursor, [row]))

    lines = [
        Line(run.make_series(losses), "accent", label=messages("marks.cross_entropy")),
        Line(run.make_series(np.exp(-losses)), "good", label=messages("marks.likelihood")),
    ]
    y = Axis(
        "",
        compute_axis_range(0, 1, np.minimum(losses, 8) if run.has_diverged else losses, pad=0.04),
    )
    panels: dict[str, Panel[RunCursor]] = {
        "data": space.make_panel(
            lambda c: space.make_model_layers(c.state), make_ring, hover="row"
        ),
        "sigmoid": FunctionPanel(
            make_sigmoid_plot(), lambda c: make_sigmoid_layers(c, row_indices[id(c.sample)])
        ),
        "loss": CurvePanel(
            Plot(messages("panels.likelihood"), run.make_step_axis(), y),
            [Curve(line, attrgetter("index")) for line in lines],
        ),
    }
    layout, notes = Layout("data sigmoid / data loss", (1.55, 1)), make_notes(run)
    if run.has_two_weights:
        title, window = messages("panels.map"), compute_window([run], offset=4)
        panels["map"] = make_map_panel(run, lambda c: c, title, window, under=mark_optimum)
        layout = Layout("data data map / sigmoid loss map", (1.1, 0.95, 1.05))
        notes += make_map_notes(run)
    timeline = make_step_timeline({"run": run}, TICK_RATE).map_cursor(
        lambda s: run.seek(s.position)
    )
    return compose_scene(panels, layout, timeline, narrate, notes=notes, idle=run.inactive_controls)


def _choose_default_row(run: LogisticRun) -> int:
    """The id of a positive row whose optimal log-odds are near 1.5, where the sigmoid bends most.
    It depends on the first segment only, so that an edit changes no earlier frame."""
    first, drawn = run.segments[0], run.segments[0].sample.drawn_indices
    scores = first.model.objective.compute_scores(run.run_newton(first).last.weights)
    distances = np.abs(scores[drawn] - 1.5) + 100 * (first.data.y[drawn] == 0)
    return int(first.sample.ids[drawn[np.argmin(distances)]])


def make_growth_scene(setup: Setup[Settings]) -> Scene:
    """The run without a penalty ("free"), beside the penalized run ("held") if there is one."""
    has_penalty = any(moment.controls.penalty != "none" for moment in setup.moments)
    runs = {"held": LogisticRun(setup)} if has_penalty else {}
    runs["free"] = LogisticRun(setup, penalty="none")
    main_name, space = next(iter(runs)), FeatureSpace(setup)
    timeline = make_step_timeline(runs, 1.5 * TICK_RATE)
    norms = {name: compute_weight_norm(run.weights) for name, run in runs.items()}
    labels = {name: messages(f"marks.{name}") for name in runs}
    stable = [name for name, run in runs.items() if not run.has_diverged]

    def make_models(cursor: ComparisonCursor) -> list[Mark]:
        layers = space.make_model_layers(cursor.runs["free"].state)
        if has_penalty:
            layers.append(space.make_logistic_outline(cursor.runs["held"].state, "good"))
        return layers

    def make_curve(name: str, values: Floats, is_labeled: bool) -> Curve[ComparisonCursor]:
        def get_label(cursor: ComparisonCursor) -> Text:
            return append_stop(labels[name], cursor.runs[name].stop)

        steps = runs[name].clock_values  # step 0 cannot be drawn on a log axis
        line = Line(stack_xy(np.where(steps, steps, np.nan), values), GROWTH_COLORS[name])
        return Curve(line, lambda c: c.runs[name].index, get_label if is_labeled else None)

    def narrate(cursor: ComparisonCursor) -> Narration:
        main, mistake_count = cursor.runs[main_name], cursor.runs["free"].mistake_count
        values = {name: norms[name][item.index] for name, item in cursor.runs.items()}
        say = messages("say.both" if has_penalty else "say.free", count=mistake_count, **values)
        if cursor.is_last or main.stop:
            say = main.describe_end()
            statuses = runs["free"].track.outcome.status, main.run.outcomes[main.index].status
            if statuses == ("separated", "max_steps") and (optimum := main.optimum):
                say = messages("end.held", best=compute_weight_norm(optimum.weights), **values)
        metrics = [
            Metric(f"norm_{name}", values[name], append_stop(messages(f"stats.{name}"), item.stop))
            for name, item in cursor.runs.items()
        ]
        label = messages("stats.wrong_free" if has_penalty else "stats.mistakes")
        metrics.append(Metric("mistakes", mistake_count, label))
        return Narration(say, make_update_formula(main), metrics, make_working(main))

    decades = [(10.0**power, str(10**power)) for power in range(6)]
    x_range = 0.9, max(timeline.timeline.at[-1], 2) * 1.2
    x = Axis(messages("axes.log_step"), x_range, log=True, ticks=decades)
    norm_axis = Axis("‖w‖", compute_axis_range(0, *(norms[name] for name in stable)))
    loss_axis = Axis("", compute_axis_range(0, *(runs[name].data_losses[1:] for name in stable)))
    keys = [
        LegendEntry(
            label if name in stable else describe_divergent(label), GROWTH_COLORS[name], "line"
        )
        for name, label in labels.items()
    ]
    panels: dict[str, Panel[ComparisonCursor]] = {
        "data": space.make_panel(make_models, keys=keys),
        "norm": CurvePanel(
            Plot(messages("panels.norm"), x, norm_axis),
            [make_curve(name, norms[name], is_labeled=True) for name in runs],
        ),
        "loss": CurvePanel(
            Plot(messages("stats.cross_entropy"), x, loss_axis),
            [make_curve(name, run.data_losses, is_labeled=False) for name, run in runs.items()],
        ),
    }
    return compose_scene(
        panels,
        Layout("data norm / data loss", (1.2, 1), (1.3, 1)),
        timeline.map_cursor(lambda step: seek_runs(runs, step)),
        narrate,
        notes=make_notes(runs[main_name]),
        idle=runs[main_name].inactive_controls,
    )
