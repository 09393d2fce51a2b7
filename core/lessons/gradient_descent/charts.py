"""The charts of the compared runs: the fit, the loss curves, and the limit on the learning rate."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.models.linear.losses import sigmoid
from fitscope.plots.axis_limits import make_limit_rule
from fitscope.plots.curve_panel import Curve, CurvePanel
from fitscope.plots.data_panel import DataPanel
from fitscope.plots.run_status import append_status, describe_divergent, describe_stop
from fitscope.scene import (
    Axis,
    FunctionPanel,
    Handle,
    Label,
    Line,
    Mark,
    Panel,
    Plot,
    Points,
    Sample,
    Text,
    compute_axis_range,
    format_signed_term,
    make_horizontal_rule,
    make_vertical_rule,
    stack_xy,
)
from fitscope.text import format_number

from .comparison import ComparisonCursor, RunComparison
from .landscapes import QuadraticLandscape
from .runs import DescentRun
from .settings import messages

COLUMNS = (0, "y")
FLOOR_FRACTION = 1e-12  # of the top of the log axis: J − J* loses its digits not far below


def make_fit_panel(comparison: RunComparison) -> Panel[ComparisonCursor]:
    setup, plot = comparison.setup, comparison.setup.plot(messages("fit"), (), COLUMNS, legend=[])
    if setup.data.classes:
        plot.y = Axis(setup.get_column_label("y"), (-0.25, 1.25), ticks=[(0, "0"), (1, "1")])
    x = np.linspace(*plot.x.range, 97 if setup.data.classes else 2)
    designs = {item: _make_design(item.model, x) for item in set(comparison.landscapes)}
    # Runs with the same solver draw the same batches, so the selected run's is enough.
    is_every_batch_drawn = setup.controls.race in ("kinds", "samples")

    def make_fits(cursor: ComparisonCursor) -> list[Mark]:
        data, selected, marks = cursor.sample.data, cursor.selected, list[Mark]()
        for name, item in cursor.runs.items():
            scores, color = designs[cursor.landscape].dot(item.weights), item.run.color
            xy = stack_xy(x, sigmoid(scores) if data.classes else scores)
            marks.append(Line(xy, color, item.run.width, dash=name in cursor.stops))
            batch = next_state.batch if (next_state := item.next_state) else None
            if batch is not None and (is_every_batch_drawn or item is selected):
                xy = stack_xy(data.X[:, 0][batch], data.y[batch])
                marks.append(Points(xy, color, size=7 if len(batch) == 1 else 4.5))
        if data.d == 1 and not data.classes:
            coef, intercept = selected.model.to_data_units(selected.weights)
            left, (low, high) = plot.x.range[0], plot.y.range
            equation = f"ŷ = {format_number(coef[0])}x {format_signed_term(intercept)}"
            marks.append(Label((left, high - 0.03 * (high - low)), equation, selected.run.color))
        return marks

    return DataPanel(setup, plot, over=make_fits, make_rows=_make_rows)


def _make_design(model: Any, x: Floats) -> Floats:
    """X̃ for the values `x` of the first feature, with the others at their means."""
    design = np.tile(model.objective.augmented.mean(axis=0), (len(x), 1))
    design[:, 0] = (x - model.scaling.center[0]) / model.scaling.scale[0]
    return design


def _make_rows(sample: Sample) -> list[Mark]:
    counts = Counter(map(tuple, sample.get_drawn_xy(COLUMNS).tolist() if sample.is_small else ()))
    labels = [Label(xy, f"×{count}", "muted") for xy, count in counts.items() if count > 1]
    return [sample.points(COLUMNS, color="muted", opacity=0.6), *labels]


def make_loss_panel(comparison: RunComparison) -> Panel[ComparisonCursor]:
    """The y range holds every curve, except that a diverging one leaves by the top."""
    controls, runs, first = comparison.setup.controls, comparison.runs, comparison.landscapes[0]
    is_excess = controls.excess and not comparison.setup.data.classes
    minima = np.array([landscape.min_loss for landscape in comparison.landscapes])
    values = [run.losses - minima[run.segment_indices] if is_excess else run.losses for run in runs]
    highest = max(map(_get_max_before_divergence, runs, values, strict=True))
    layers: list[Mark] = []
    if is_excess:
        default_top = 10 ** np.ceil(np.log10(comparison.initial_excess) + 0.7)
        floor = default_top * FLOOR_FRACTION
        values = [np.maximum(series, floor) for series in values]
        lowest = min(series.min() for series in values)
        bottom = min(default_top * 1e-7, 10 ** np.floor(np.log10(lowest) - 0.5))
        y = Axis("J − J*", (bottom, max(default_top, 3 * highest)), log=True)
        layers = [make_limit_rule("≤", floor)] if lowest == floor else []
        max_marker_y = y.range[1] * (bottom / y.range[1]) ** 0.1
    else:
        lowest = min(minima.min(), *(series.min() for series in values))
        y = Axis(
            "J",
            compute_axis_range(lowest, first.min_loss + 1.2 * comparison.initial_excess, highest),
        )
        if comparison.has_static_rows and first.minima:
            layers = [make_horizontal_rule(first.min_loss, color="muted", width=1, dash=True)]
        max_marker_y = y.range[1] - 0.1 * (y.range[1] - y.range[0])
    xy = {run.name: run.make_series(series) for run, series in zip(runs, values, strict=True)}
    legend = [
        replace(key, label=describe_divergent(key.label)) if run.has_diverged else key
        for key, run in zip(comparison.legend, runs, strict=False)
    ]

    def make_curve(run: DescentRun) -> Curve[ComparisonCursor]:
        def get_label(cursor: ComparisonCursor) -> Text | None:
            return None if run.name in cursor.stops else cursor.runs[run.name].label

        line = Line(xy[run.name], run.color, run.width)
        return Curve(
            line, lambda cursor: cursor.runs[run.name].index, None if legend else get_label
        )

    def make_stop_markers(cursor: ComparisonCursor) -> list[Mark]:
        markers: list[Mark] = []
        for name, stop in cursor.stops.items():
            item = cursor.runs[name]
            status = describe_stop(stop, item.state.step)
            label = status if legend else append_status(item.label, status)
            point = xy[name][item.index, 0], min(xy[name][item.index, 1], max_marker_y)
            markers.append(Points([point], item.run.color, size=7, shape="cross", label=label))
        return markers

    x_label = messages("samples" if controls.is_by_samples else "steps")
    x = Axis(x_label, (-0.01 * comparison.end, 1.02 * comparison.end))
    plot = Plot(messages("excess" if is_excess else "loss"), x, y, layers, legend=legend)
    return CurvePanel(plot, [make_curve(run) for run in runs], over=make_stop_markers)


def _get_max_before_divergence(run: DescentRun, values: Floats) -> float:
    """The largest of `values`, one for each state, before the first segment that diverges."""
    diverged = [index for index, outcome in run.outcomes.items() if outcome.status == "diverged"]
    end = run.segment_starts[run.segment_indices[min(diverged)]] if diverged else None
    return float(values[:end].max(initial=values[0]))


def make_limit_panel(comparison: RunComparison) -> Panel[ComparisonCursor]:
    """A plain batch step multiplies the error along an axis of curvature λ by 1 − αλ."""
    x = _make_rate_axis(comparison)
    rates = np.geomspace(*x.range, 160)
    curvatures: dict[object, Floats] = {
        landscape: np.linalg.eigvalsh(landscape.hessian)[[0, -1]]
        for landscape in set(comparison.landscapes)
        if isinstance(landscape, QuadraticLandscape)
    }

    def make_layers(cursor: ComparisonCursor) -> list[Mark]:
        def compute_factor(rate: Floats | float) -> Any:
            return np.abs(1 - np.multiply.outer(rate, curvatures[cursor.landscape])).max(axis=-1)

        limited = [item for item in cursor.runs.values() if item.has_rate_limit]
        if not limited:
            lines = ((1.0, "no_limit"), (0.7, "no_limit_needs"))
            return [Label((rates.item(80), y), messages(key), "muted", True) for y, key in lines]
        limit = 2 / cursor.landscape.model.lipschitz
        marks: list[Mark] = [
            make_horizontal_rule(1, color="faint", width=1),
            Line(stack_xy(rates, compute_factor(rates)), "muted", 2),
            make_vertical_rule(limit, color="bad", width=1.5, dash=True),
            Label((limit / 5, 1.5), messages("limit_is", limit=limit), "bad", centered=True),
        ]
        for item in limited:
            xy = item.model.rate, min(float(compute_factor(item.model.rate)), 1.65)
            if item is cursor.selected or len(limited) == 1:
                marks.append(Handle("rate", xy, x.label, ("learning_rate", None), item.run.color))
            else:
                marks.append(Points([xy], item.run.color, size=6))
        return marks

    plot = Plot(messages("limit"), x, Axis(messages("factor"), (0, 1.7)))
    return FunctionPanel(plot, make_layers)


def _make_rate_axis(comparison: RunComparison) -> Axis:
    center = 10 ** (np.round(4 * np.log10(2 / comparison.landscapes[0].model.lipschitz)) / 4)
    low, high = center / 200, center * 4
    segments = [run.get_cursor(index) for run in comparison.runs for index in run.segment_starts]
    rates = [segment.model.rate for segment in segments if segment.has_rate_limit]
    # Extended by whole decades, and only for a rate outside the range, so that a drag is steady.
    low /= 10 ** np.ceil(np.log10(low / min([low, *rates])))
    high *= 10 ** np.ceil(np.log10(max([high, *rates]) / high))
    decades = 10 ** np.arange(np.ceil(np.log10(low)), np.log10(high))
    ticks = [(float(rate), format_number(rate)) for rate in decades[:: 1 + len(decades) // 5]]
    return Axis(messages("rate_axis"), (low, high), log=True, ticks=ticks)
