"""The regularization lesson's panels for any number of weights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.plots.curve_panel import Curve, CurvePanel
from fitscope.plots.penalty_sweep import PenaltySweep, make_lambda_axis, messages
from fitscope.scene import (
    Axis,
    Bars,
    FunctionPanel,
    Handle,
    Label,
    Layout,
    LegendEntry,
    Line,
    Mark,
    Metric,
    Narration,
    Panel,
    Plot,
    Points,
    Range,
    Text,
    compute_axis_range,
    make_vertical_rule,
    stack_xy,
)
from fitscope.text import Message

PATHS_LAYOUT = Layout("path weights / zeros weights", (1.85, 1), (2.5, 1))
PALETTE_SIZE = 8
MAX_LABELED_LINES = 13
MAX_BARS = 20
MAX_LINES = 100
MAX_NAME_LENGTH = 21


def shorten_name(name: Text) -> Text:
    """Cut in the middle, since the columns of one text feature differ at the end."""
    is_long = isinstance(name, str) and len(name) > MAX_NAME_LENGTH
    return f"{str(name)[:9]}…{str(name)[-9:]}" if is_long else name


def make_path_panels(sweep: PenaltySweep, names: Sequence[Text]) -> dict[str, Panel[int]]:
    lams, w, d, max_abs = sweep.lams, sweep.w, len(names), np.abs(sweep.w).max(axis=0)
    # The features that stay nonzero longest come first, and then the largest.
    ranked = np.lexsort((-max_abs, -(w != 0).sum(axis=0)))
    is_large = max_abs >= 0.06 * max_abs.max()
    labeled = ranked if d <= MAX_LABELED_LINES else ranked[is_large[ranked]][:PALETTE_SIZE]
    colors = np.full(d, -1)
    colors[labeled] = np.arange(len(labeled)) % PALETTE_SIZE
    gutter = 0.07 + 0.0115 * max(len(str(names[j])) for j in labeled)
    x, y = make_lambda_axis(lams, gutter), Axis(messages("weight"), compute_axis_range(0, w))
    lines: list[Mark] = [
        Line(stack_xy(lams, w[:, j]), "muted", width=1, opacity=0.5)
        for j in ranked[colors[ranked] < 0][:MAX_LINES]
    ]
    left, gap = x.range[0] * 1.001, (y.range[1] - y.range[0]) / (MAX_LABELED_LINES + 2)
    bend_x = left * (lams[0] / left) ** (1 - 0.05 / gutter)
    label_ys = _spread_labels(w[0, labeled], y.range, gap)
    for rank, (j, label_y) in enumerate(zip(labeled, label_ys, strict=True)):
        color, line_y = int(colors[j]), label_y - gap / 2
        lines += [
            Line([(left, line_y), (bend_x, line_y), (lams[0], w[0, j])], color, 1, opacity=0.45),
            Line(stack_xy(lams, w[:, j]), color, dash=rank >= PALETTE_SIZE),
            Label((left, label_y), names[j], color, centered=True),
        ]

    labeled_w, labeled_colors = w[:, labeled], colors[labeled]

    def make_playhead(tick: int) -> list[Mark]:
        return [make_vertical_rule(lams.item(tick), color="accent", width=1.5)]

    def make_markers(tick: int) -> list[Mark]:
        points = Points(stack_xy(lams[tick], labeled_w[tick]), groups=labeled_colors, size=4)
        return [*make_playhead(tick), points]

    def make_handle(tick: int) -> list[Mark]:
        xy, label = (lams.item(tick), sweep.zero_counts[tick]), _describe_zero_count(sweep, tick)
        return [Handle("lam", xy, "λ", ("timeline", None), label=label)]

    title, tap = messages(f"path.{sweep.kind}"), ("timeline", None)
    # Tick labels as wide as those of the path keep the two λ axes aligned.
    counts = Axis(messages("count"), (-0.3 * d, 1.3 * d), ticks=[(0, "0"), (d, str(d).rjust(4))])
    return {
        "path": FunctionPanel(Plot(title, replace(x, label=""), y, lines, tap=tap), make_markers),
        "weights": _make_bar_panel(sweep, names, ranked[:MAX_BARS], colors, y),
        "zeros": CurvePanel(
            Plot(messages("zeros"), x, counts, tap=tap),
            [Curve(Line(stack_xy(lams, sweep.zero_counts)), int)],
            make_playhead,
            make_handle,
        ),
    }


def _make_bar_panel(
    sweep: PenaltySweep, names: Sequence[Text], features: Ints, colors: Ints, weight_axis: Axis
) -> Panel[int]:
    w, ys = sweep.w[:, features], -np.arange(len(features), dtype=np.float64)
    corners, tops, groups = stack_xy(0, ys - 0.33), ys + 0.33, colors[features]

    def make_bars(tick: int) -> list[Mark]:
        bars = Bars(corners, stack_xy(w[tick], tops), groups=groups)
        return [bars, *(Label((0, y), "0", centered=True) for y in ys[w[tick] == 0])]

    ticks = [(y, names[j]) for y, j in zip(ys.tolist(), features, strict=True)]
    plot = Plot(
        messages("now"),
        weight_axis,
        Axis("", (ys[-1] - 0.7, 0.7), ticks=ticks),
        [Bars(corners, stack_xy(w[0], tops), "muted", fill=0.08)],
        legend=[LegendEntry(messages("label", lam=sweep.lams.item(0)), "muted", "area")],
    )
    return FunctionPanel(plot, make_bars)


def _spread_labels(targets: Floats, bounds: Range, gap: float) -> Floats:
    """Positions within `bounds`, near `targets` and in their order, at least `gap` apart."""
    order, offsets = np.argsort(targets), gap * np.arange(len(targets))
    slack = targets[order] + gap / 2 - offsets
    monotone = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    positions = np.empty(len(targets))
    positions[order] = np.clip(monotone, bounds[0] + gap, bounds[1] - gap * len(targets)) + offsets
    return positions


def _describe_zero_count(sweep: PenaltySweep, tick: int) -> Message:
    return messages("tally", count=sweep.zero_counts[tick], total=sweep.loss.data.d)


def narrate_paths(sweep: PenaltySweep, names: Sequence[Text], tick: int) -> Narration:
    w, zero_count = sweep.w[tick], sweep.zero_counts[tick]
    say = [messages("say.count", lam=sweep.lams.item(tick), count=zero_count, total=len(w))]
    dropped = np.flatnonzero((w == 0) & (sweep.w[max(tick - 1, 0)] != 0))
    if len(dropped):
        key = "say.dropped_many" if len(dropped) > 1 else "say.dropped"
        say.append(messages(key, name=names[dropped[0]], count=len(dropped) - 1))
    elif w.any():
        j = int(np.abs(w).argmax())
        say.append(messages("say.largest", name=names[j], value=float(w[j])))
    else:
        say.append(messages("say.mean", mean=float(sweep.weights[tick, -1])))
    metrics = [
        Metric("zeros", zero_count, messages("zeros"), _describe_zero_count(sweep, tick)),
        Metric("mse", 2 * sweep.loss.compute_value(w), messages("mse")),
    ]
    return Narration(say, sweep.make_formula(tick), metrics, sweep.make_working(tick, names))
