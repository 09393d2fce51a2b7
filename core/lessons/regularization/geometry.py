"""The regularization lesson's panels for a model of exactly two weights."""

from collections.abc import Sequence

import numpy as np

from fitscope.plots.curve_panel import Curve, CurvePanel
from fitscope.plots.penalty_sweep import LeastSquaresLoss, PenaltySweep, make_lambda_axis, messages
from fitscope.scene import (
    Axis,
    Ellipse,
    Handle,
    Layout,
    LegendEntry,
    Line,
    Mark,
    Metric,
    Narration,
    Panel,
    Plot,
    Points,
    Text,
    compute_axis_range,
    extend_range,
    make_vertical_rule,
    stack_xy,
)
from fitscope.text import Message

from .weight_plane import COLORS, make_constraint_panel, make_objective_panel

GEOMETRY_LAYOUT = Layout("left right path / left right features", (1.4, 1.4, 1))
W1_RANGE, W2_RANGE = (-2.0, 2.0), (-2.2, 3.0)  # within which the optimum can be dragged
WEIGHT_NAMES = ("w₁", "w₂")


def make_correlation_plot(loss: LeastSquaresLoss, correlation: float) -> Plot:
    """For standardized features, the best line for x₂ passes through (1, correlation)."""
    title, bounds = messages("correlation", value=correlation), (-2.1, 2.1)
    handle_title = messages("handles.correlation")
    layers: list[Mark] = [
        Ellipse((0, 0), 2 * np.linalg.cholesky(loss.hessian).T, "muted", width=1, fill=0.08),
        Points(loss.data.X, "muted", size=3),
        Line([(-2, -2 * correlation), (2, 2 * correlation)], "accent", width=1.5),
        Handle("correlation", (1, correlation), handle_title, (None, "correlation")),
    ]
    return Plot(title, Axis("x₁", bounds), Axis("x₂", bounds), layers, equal=True)


def make_geometry_panels(
    sweeps: Sequence[PenaltySweep], names: Sequence[Text], optimum_xy: tuple[float, float] | None
) -> dict[str, Panel[int]]:
    """Two penalties side by side, or one as a constraint and as a term of J. Given
    `optimum_xy`, the optimum is a handle at that position."""
    loss, label = sweeps[0].loss, messages("optimum")
    w = np.vstack([sweep.w for sweep in sweeps])
    optimum: Mark
    if optimum_xy is None:
        radius = 1.3 * float(max(np.abs(loss.optimum).max(), np.abs(w).max()))
        optimum = Points([loss.optimum], "accent", size=7, shape="star", label=label)
        x, y = (
            Axis(messages("weight_of", weight=weight, name=name), (-radius, radius))
            for weight, name in zip(WEIGHT_NAMES, names, strict=True)
        )
    else:
        radius = 2.5
        optimum = Handle("optimum", optimum_xy, label, ("w1", "w2"), shape="star", label=label)
        x = Axis("w₁", extend_range((W1_RANGE[0] - 0.2, W1_RANGE[1] + 0.2), w[:, 0]))
        y = Axis("w₂", extend_range(W2_RANGE, w[:, 1]))
    levels = loss.hessian.trace() / 4 * (radius * np.arange(1, 8) / 6) ** 2
    make_right_panel = make_objective_panel if len(sweeps) == 1 else make_constraint_panel
    return {
        "left": make_constraint_panel(sweeps[0], (x, y), levels, optimum),
        "right": make_right_panel(sweeps[-1], (x, y), levels, optimum),
        "path": _make_path_panel(sweeps),
    }


def _make_path_panel(sweeps: Sequence[PenaltySweep]) -> Panel[int]:
    lams = sweeps[0].lams
    low, high = compute_axis_range(
        0, sweeps[0].loss.optimum, *(sweep.w for sweep in sweeps), pad=0.12
    )
    margin = 0.1 * (high - low)  # the handle for λ is below the curves, so that it hides none
    lines = [
        Line(stack_xy(lams, sweep.w[:, j]), COLORS[sweep.kind], width=2, dash=j == 1)
        for sweep in sweeps
        for j in range(2)
    ]
    lines[0].label, lines[1].label = WEIGHT_NAMES
    legend = [LegendEntry(sweep.name, COLORS[sweep.kind], "line") for sweep in sweeps]
    x, y = make_lambda_axis(lams), Axis("", (low - 2 * margin, high))
    return CurvePanel(
        Plot(messages("weights"), x, y, legend=legend, tap=("timeline", None)),
        [Curve(line, int) for line in lines],
        lambda tick: [make_vertical_rule(lams[tick], color="faint", width=1.5)],
        lambda tick: [Handle("lam", (lams.item(tick), low - margin / 2), "λ", ("timeline", None))],
    )


def narrate_geometry(sweeps: Sequence[PenaltySweep], names: Sequence[Text], tick: int) -> Narration:
    main, say = sweeps[0], [_describe_solution(sweep, tick) for sweep in sweeps]
    if len(sweeps) == 1:
        say.insert(0, messages("same", lam=main.lams.item(tick), t=main.compute_bound(tick)))
    metrics = [
        Metric(
            f"zeros_{sweep.kind}", sweep.zero_counts[tick], messages("zeros_of", name=sweep.name)
        )
        for sweep in sweeps
    ]
    metrics += [
        Metric(f"bound_{s.kind}", s.compute_bound(tick), messages("budget_of", name=s.name))
        for s in sweeps
    ]
    return Narration(say, main.make_formula(tick), metrics, main.make_working(tick, names))


def _describe_solution(sweep: PenaltySweep, tick: int) -> Message:
    w, l1 = sweep.w[tick], sweep.unit_penalty.l1
    smallest = int(np.abs(w).argmin())
    key = ("side", "corner", "origin")[sweep.zero_counts[tick]] if l1 else "round"
    return messages(
        f"say.{key}",
        name=sweep.name,
        weight=WEIGHT_NAMES[smallest],
        value=float(w[smallest]),
        pull=float(abs(sweep.loss.compute_gradient(w)[smallest])),
        threshold=float(sweep.lams[tick] * l1),
    )
