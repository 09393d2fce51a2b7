"""The plots of a threshold: the scores, and the precision-recall, ROC and cost curves."""

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.plots.curve_panel import Curve, CurvePanel
from fitscope.scene import (
    Axis,
    Bars,
    Color,
    Editing,
    FunctionPanel,
    Handle,
    LegendEntry,
    Line,
    Mark,
    Panel,
    Plot,
    Points,
    Range,
    Text,
    make_vertical_rule,
    stack_xy,
)
from fitscope.text import format_number

from .narration import get_cell_color
from .thresholds import CELL_NAMES, Threshold, ThresholdSweep, text

BIN_COUNT = 70
MAX_CURVE_VERTICES = 3000
USE_COLORS: dict[str, Color] = {"screening": 2, "spam": 3}
ZERO_COST_HEIGHT = 0.4  # where a cost of 0 is drawn on the log axis; any other is at least 1
SEEK = ("timeline", None)


def _compute_swarm_offsets(x: Floats, labels: Ints, bounds: Range) -> Floats:
    """Vertical offsets that separate the points of one class in one bin of `x`."""
    low, high = bounds
    bins = ((x - low) / (high - low) * BIN_COUNT).astype(np.intp) * 2 + labels
    order, counts = np.argsort(bins, kind="stable"), np.bincount(bins)
    ranks = np.empty(len(bins))
    ranks[order] = np.arange(len(bins)) - (np.cumsum(counts) - counts)[bins[order]]
    return np.asarray((ranks - (counts[bins] - 1) / 2) * np.minimum(0.15, 0.86 / counts[bins]))


def _list_reached_minima(threshold: Threshold) -> list[tuple[str, int]]:
    """(use, tick) for each cheapest threshold that the sweep has reached."""
    return [(use, t) for use, t in threshold.sweep.cheapest_ticks.items() if t <= threshold.tick]


def make_score_panel(sweep: ThresholdSweep) -> Panel[Threshold]:
    """Class k lies around y = k. The four shaded regions are the confusion matrix's cells."""
    setup, drawn = sweep.setup, sweep.setup.sample.drawn_indices
    names, selected_cell = setup.class_names, setup.controls.cell
    labels, x = setup.data.labels[drawn], sweep.scores[drawn]
    xy = stack_xy(x, labels + _compute_swarm_offsets(x, labels, sweep.range))
    sizes = np.clip(44 / np.sqrt(np.bincount(labels)[labels]), 2.4, 6)  # larger for a rare class

    def make_layers(threshold: Threshold) -> list[Mark]:
        value, marks = threshold.value, list[Mark]()
        for use, tick in _list_reached_minima(threshold):
            label = text(f"marks.best_{use}", value=sweep.format_threshold(tick))
            color = USE_COLORS[use]
            marks.append(
                make_vertical_rule(sweep.thresholds[tick], color=color, dash=True, label=label)
            )
        for true, predicted in ((0, 0), (0, 1), (1, 0), (1, 1)):
            is_selected = CELL_NAMES[true][predicted] == selected_cell
            corners = [(value, true - 0.48)], [(sweep.range[predicted], true + 0.48)]
            fill = 0.13 if is_selected else 0.05
            marks.append(Bars(*corners, get_cell_color(true, predicted), fill=fill))
            if is_selected:
                mask = (labels == true) & ((x >= value) == predicted)
                marks.append(Points(xy[mask], true, size=sizes[mask] + 1))
        label = sweep.make_label(threshold.tick)
        handle = Handle("threshold", (value, 1.62), text("axes.threshold"), SEEK, label=label)
        return [*marks, make_vertical_rule(value, color="accent"), handle]

    key, name = (
        ("probability", names[1]) if sweep.has_model else ("column", setup.get_column_label(0))
    )
    opacity = 1.0 if selected_cell == "none" else 0.25
    plot = Plot(
        text("panels.scores"),
        Axis(text(f"axes.{key}", name=name), sweep.range),
        Axis("", (-0.5, 1.9), ticks=[(0, text("marks.negative")), (1, text("marks.positive"))]),
        [Points(xy, groups=labels, size=sizes, opacity=opacity, ids=setup.sample.ids[drawn])],
        legend=[LegendEntry(name, k) for k, name in enumerate(names)],
        editing=None if sweep.has_model else Editing((0, "y"), names),
        tap=SEEK,
    )
    return FunctionPanel(plot, make_layers)


def _make_marker(xy: Floats, color: Color = "accent", label: Text | None = None) -> list[Mark]:
    """A point on a curve, unless a coordinate is undefined."""
    x, y = xy.tolist()
    return [] if np.isnan(x + y) else [Points([(x, y)], color, size=6.5, label=label)]


def _make_rate_plot(
    name: str, axis_keys: tuple[str, str], xy: Floats, area: float | None, baseline: Range
) -> Plot:
    """`baseline` is the height that random scores give at x = 0 and at x = 1."""
    layers: list[Mark] = [Line(stack_xy((0, 1), baseline), "muted", 1, dash=True)]
    if area is not None:
        outline = np.vstack([(0, 0), xy, (1, 0)])
        layers += [Line(outline, "accent", width=0, fill=0.1), Line(xy, "accent", 2)]
    ticks = [(0.0, "0"), (0.5, "0.5"), (1.0, "1")]
    x, y = (Axis(text(key), (-0.04, 1.06), ticks=ticks) for key in axis_keys)
    title = text(f"panels.{name}", area=None if area is None else format_number(area, 3))
    return Plot(title, x, y, layers, legend=[LegendEntry(text("marks.chance"), "muted", "dash")])


def _subsample_vertices(xy: Floats) -> Floats:
    indices = np.linspace(0, len(xy) - 1, min(len(xy), MAX_CURVE_VERTICES))
    return xy[np.unique(indices.round().astype(np.intp))]


def make_precision_panel(sweep: ThresholdSweep) -> Panel[Threshold]:
    """The curve is a step function, so that the shaded area is the average precision."""
    curves, xy = sweep.curves, stack_xy(sweep.curves.recall, sweep.curves.precision)
    recall, precision = _subsample_vertices(xy).T
    steps = stack_xy(np.repeat(recall, 2)[1:-1], np.repeat(precision[1:], 2))

    def make_layers(threshold: Threshold) -> list[Mark]:
        marks: list[Mark] = []
        for use, tick in _list_reached_minima(threshold):
            point = xy[sweep.curve_indices[tick]]
            marks += _make_marker(point, USE_COLORS[use], text(f"marks.{use}"))
        return marks + _make_marker(xy[sweep.curve_indices[threshold.tick]])

    keys, baseline = ("stats.recall", "stats.precision"), (precision[-1], precision[-1])
    plot = _make_rate_plot("pr", keys, steps, curves.average_precision, baseline)
    return FunctionPanel(plot, make_layers)


def make_roc_panel(sweep: ThresholdSweep) -> Panel[Threshold]:
    xy = stack_xy(sweep.curves.false_positive_rate, sweep.curves.recall)
    keys = "axes.false_alarms", "stats.recall"
    plot = _make_rate_plot("roc", keys, _subsample_vertices(xy), sweep.curves.roc_auc, (0, 1))
    return FunctionPanel(plot, lambda cursor: _make_marker(xy[sweep.curve_indices[cursor.tick]]))


def make_cost_panel(sweep: ThresholdSweep) -> Panel[Threshold]:
    """The axis is logarithmic, so that it shows both the extremes and the minima."""
    heights = {use: costs.clip(min=ZERO_COST_HEIGHT) for use, costs in sweep.costs.items()}

    def make_curve(use: str) -> Curve[Threshold]:
        xy, color = stack_xy(sweep.thresholds, heights[use]), USE_COLORS[use]
        cheapest_tick = sweep.cheapest_ticks[use]
        minimum = _make_marker(xy[cheapest_tick], color)
        return Curve(
            Line(xy, color, label=text(f"marks.{use}")),
            lambda cursor: cursor.tick,
            over=lambda cursor: minimum if cursor.tick >= cheapest_tick else (),
        )

    all_heights = np.concatenate(list(heights.values()))
    low, high = float(all_heights.min()) / 1.5, float(all_heights.max()) * 1.5
    decades = 10.0 ** np.arange(np.ceil(np.log10(high)))
    values = np.outer(decades, (1, 2, 5) if high < 100 * low else 1).ravel().tolist()
    ticks = [(value, format_number(value)) for value in values if low <= value <= high]
    if all_heights.min() == ZERO_COST_HEIGHT:
        ticks.insert(0, (ZERO_COST_HEIGHT, "0"))
    x = Axis(text("axes.threshold"), sweep.range)
    y = Axis(text("axes.cost"), (low, high), log=True, ticks=ticks)
    return CurvePanel(Plot(text("panels.costs"), x, y, tap=SEEK), list(map(make_curve, heights)))
