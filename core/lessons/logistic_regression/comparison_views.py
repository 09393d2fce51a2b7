"""Logistic regression compared with other losses, and with a least-squares line."""

from dataclasses import replace
from functools import partial
from operator import attrgetter

import numpy as np

from fitscope.models.linear.losses import sigmoid
from fitscope.models.linear.state import LinearState
from fitscope.plots.curve_panel import Curve, CurvePanel
from fitscope.scene import (
    Axis,
    Color,
    Formula,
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
    Snapshot,
    Step,
    Table,
    Text,
    Track,
    compose_scene,
    compute_axis_range,
    make_model,
    make_step_timeline,
)
from fitscope.text import Message, format_number

from .fit_views import ComparisonCursor, seek_runs
from .loss_maps import compute_window, compute_zero_one_weights, make_map_notes, make_map_panel
from .panels import PROBABILITY_TICKS, FeatureSpace, make_notes
from .runs import TICK_RATE, LogisticRun, RunCursor, Settings, messages
from .working import make_update_formula, make_working

WIDE_AXIS_STDS = 32  # the room for dragging a point away from the mean
LOSS_COLORS: dict[str, Color] = {"entropy": "accent", "squared": "bad", "count": "ink"}

GRADIENTS_TEX = (
    r"\frac{\partial J}{\partial w}: \quad \frac{1}{n}\sum (\hat{y} - y) FEATURE = #entropy \qquad"
    r" \frac{1}{n}\sum (\hat{y} - y) \, \hat{y}(1 - \hat{y}) \, FEATURE = #squared"
)


def _select_first_feature(setup: Setup[Settings]) -> Setup[Settings]:
    samples = {id(moment.sample): moment.sample for moment in setup.moments}
    for key, sample in samples.items():
        data = sample.data
        first = replace(data, X=data.X[:, :1], features=data.features[:1], columns=data.columns[:1])
        samples[key] = replace(sample, data=first)
    return replace(setup, moments=[replace(m, sample=samples[id(m.sample)]) for m in setup.moments])


def _make_mistake_metrics(counts: dict[str, int]) -> list[Metric]:
    return [Metric(f"mistakes_{k}", n, messages(f"stats.wrong_{k}")) for k, n in counts.items()]


def make_losses_scene(full_setup: Setup[Settings]) -> Scene:
    """A loss can be drawn only over two weights, so this view uses only the first feature."""
    setup = _select_first_feature(full_setup)
    runs = {
        name: LogisticRun(setup, loss=loss, degree=1, penalty="none")
        for name, loss in (("entropy", "cross_entropy"), ("squared", "squared"))
    }
    space, window = FeatureSpace(setup), compute_window(list(runs.values()))
    timeline = make_step_timeline(
        {"cross_entropy": runs["entropy"], "squared": runs["squared"]}, TICK_RATE
    )
    runs["count"] = runs["entropy"]
    zero_one_weights = compute_zero_one_weights(runs["count"])

    def get_cursor(step: Step) -> ComparisonCursor:
        cursor = seek_runs(runs, step)
        zero_one = cursor.runs["count"]
        zero_one.state = replace(zero_one.state, weights=zero_one_weights[zero_one.index])
        return cursor

    def make_map(name: str) -> Panel[ComparisonCursor]:
        title, color = messages(f"panels.{name}"), LOSS_COLORS[name]
        return make_map_panel(
            runs[name], lambda c: c.runs[name], title, window, color, is_zero_one=name == "count"
        )

    def make_curves(cursor: ComparisonCursor) -> list[Mark]:
        colors = reversed(LOSS_COLORS.items())
        return [space.make_logistic_outline(cursor.runs[k].state, color) for k, color in colors]

    keys = [
        LegendEntry(messages(f"marks.{name}"), color, "line") for name, color in LOSS_COLORS.items()
    ]
    data_panel = space.make_panel(make_curves, title=messages("panels.curves"), keys=keys)
    notes = (
        [messages("notes.first_feature", name=setup.get_column_label(0))]
        if full_setup.data.d > 1
        else []
    )
    return compose_scene(
        {name: make_map(name) for name in runs} | {"data": data_panel},
        Layout("entropy squared count / data data data", rows=(1.65, 1)),
        timeline.map_cursor(get_cursor),
        _narrate_losses,
        notes=[*notes, *make_notes(runs["entropy"]), *make_map_notes(runs["entropy"])],
        idle=runs["entropy"].inactive_controls,
    )


def _narrate_losses(cursor: ComparisonCursor) -> Narration:
    entropy, squared = cursor.runs["entropy"], cursor.runs["squared"]
    gradients = {"entropy": entropy.gradient, "squared": squared.gradient}
    counts = {name: item.mistake_count for name, item in cursor.runs.items()}
    if cursor.is_last:
        say = messages("end.losses", rows=entropy.data.n, **counts)
    else:
        norms = {name: format_number(float(np.hypot(*g)), 2) for name, g in gradients.items()}
        say = messages("say.slopes", **norms)
    tex = GRADIENTS_TEX.replace("FEATURE", entropy.feature_symbol)
    formula = Formula(tex, **{name: gradient[0] for name, gradient in gradients.items()})
    working = _make_losses_working(entropy, squared) if entropy.sample.is_small else None
    return Narration(say, formula, _make_mistake_metrics(counts), working)


def _make_losses_working(entropy: RunCursor, squared: RunCursor) -> Table:
    z, y, symbol = entropy.model.objective.design[:, 0], entropy.data.y, entropy.feature_symbol
    columns = [z, y]
    for item in (entropy, squared):
        columns += [sigmoid(item.scores), item.model.objective.loss.residual(item.scores, y) * z]
    table = np.column_stack(columns)
    rows: list[list[object]] = [[i + 1, *row] for i, row in enumerate(table.tolist())]
    rows.append([messages("working.mean"), "", "", "", columns[3].mean(), "", columns[5].mean()])
    names: list[Text] = [messages("working.entropy"), f"(ŷ − y) {symbol}"]
    names += [messages("working.squared"), f"(ŷ − y) ŷ(1 − ŷ) {symbol}"]
    return Table([Message("scene.row"), symbol, "y", *names], rows)


class LabelRegression:
    """Least squares on the 0/1 labels, thresholded at ½."""

    def __init__(self, sample: Sample, degree: int) -> None:
        model = make_model(
            "linear_regression", replace(sample.data, classes=()), {"degree": degree}
        )
        self.track: Track[LinearState] = Track(model)
        self.scores = self.track.last.compute_scores()
        self.is_wrong = (self.scores >= 0.5) != sample.data.y


def make_line_scene(setup: Setup[Settings]) -> Scene:
    run, x, has_one_feature = LogisticRun(setup), setup.original.get_column(0), setup.data.d == 1
    samples = {id(segment.sample): segment.sample for segment in run.segments}
    fits = {key: LabelRegression(sample, setup.controls.degree) for key, sample in samples.items()}
    counts = {
        "logistic": [cursor.mistake_count for cursor in run.cursors],
        "line": [int(fits[id(cursor.sample)].is_wrong.sum()) for cursor in run.cursors],
    }
    space = FeatureSpace(setup, compute_axis_range(x) if has_one_feature else None)

    def make_models(space: FeatureSpace, cursor: RunCursor) -> list[Mark]:
        least_squares = space.make_least_squares_layers(fits[id(cursor.sample)].track.last)
        return [*space.make_model_layers(cursor.state), *least_squares]

    def mark_mistakes(cursor: RunCursor) -> list[Mark]:
        is_wrong = fits[id(cursor.sample)].is_wrong
        if not (cursor.sample.is_small and is_wrong.any()):
            return []
        xy = cursor.sample.get_drawn_xy(space.columns)[is_wrong]
        return [Points(xy, "bad", size=8, hollow=True, label=messages("marks.wrong"))]

    def narrate(cursor: RunCursor) -> Narration:
        values = {name: series[cursor.index] for name, series in counts.items()}
        if not cursor.is_last:
            scores = fits[id(cursor.sample)].scores
            low, high = format_number(scores.min(), 3), format_number(scores.max(), 3)
            say = messages("say.line", rows=cursor.data.n, low=low, high=high, **values)
        elif run.track.outcome.status == "max_steps":
            say = messages("end.line", step=cursor.position, **values)
        else:
            say = cursor.describe_end()
        metrics = _make_mistake_metrics(values)
        return Narration(say, make_update_formula(cursor), metrics, make_working(cursor))

    keys = [
        LegendEntry(messages("marks.logistic"), "accent", "line"),
        LegendEntry(messages("marks.line"), "bad", "line"),
    ]
    curves = [
        Curve[RunCursor](
            Line(run.make_series(series), key.color, label=key.label), attrgetter("index")
        )
        for series, key in zip(counts.values(), keys, strict=True)
    ]
    y = Axis("", compute_axis_range(0, *counts.values(), setup.data.n / 2))
    panels: dict[str, Panel[RunCursor]] = {
        "data": space.make_panel(
            partial(make_models, space), mark_mistakes, messages("panels.line"), keys
        ),
        "mistakes": CurvePanel(Plot(messages("stats.mistakes"), run.make_step_axis(), y), curves),
    }
    layout = Layout("data mistakes", (2, 1))
    if has_one_feature:
        wide = FeatureSpace(
            setup,
            compute_axis_range(setup.get_range(0), x.mean() + WIDE_AXIS_STDS * x.std(), pad=0),
        )
        y = Axis("ŷ", (-0.2, 1.6), ticks=PROBABILITY_TICKS)
        title = messages("panels.wide")
        panels["wide"] = wide.make_panel(partial(make_models, wide), title=title, legend=[], y=y)
        layout = Layout("data mistakes / wide wide", (2, 1), (1.65, 1))
    timeline = make_step_timeline({"logistic": run}, TICK_RATE / 1.5)
    return compose_scene(
        panels,
        layout,
        timeline.map_cursor(lambda step: run.cursors[run.find_index(step.position)]),
        narrate,
        {
            "logistic": attrgetter("snapshot"),
            "least_squares": lambda cursor: Snapshot(fits[id(cursor.sample)].track),
        },
        tracks={"logistic": run.track, "least_squares": fits[id(run.segments[-1].sample)].track},
        notes=make_notes(run),
        idle=run.inactive_controls,
    )
