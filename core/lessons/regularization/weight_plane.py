"""A penalty in the plane of two weights: as a constraint, and as a term of J."""

import numpy as np

from fitscope.arrays import Floats
from fitscope.models.linear.penalties import Penalty
from fitscope.plots.curve_panel import Curve, CurvePanel
from fitscope.plots.loss_surface import LossSurfacePanel, QuadraticLossSurface
from fitscope.plots.penalty_sweep import LeastSquaresLoss, PenaltySweep, messages
from fitscope.scene import (
    Axis,
    Color,
    Ellipse,
    LegendEntry,
    Line,
    Mark,
    Panel,
    Plot,
    Points,
    stack_xy,
)

COLORS: dict[str, Color] = {"l1": 1, "l2": 0, "elastic_net": 2}
_ANGLES = np.linspace(0, 2 * np.pi, 121)  # these include the axes, where the corners are
_RAYS = stack_xy(np.cos(_ANGLES), np.sin(_ANGLES))
_SIGNS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])


def _solve_radius(curvature: Floats | float, slope: Floats, level: Floats | float) -> Floats:
    """The r ≥ 0 at which ½·curvature·r² + slope·r equals `level`."""
    return np.nan_to_num(2 * level / (slope + np.sqrt(slope**2 + 2 * curvature * level)))


def _compute_region(penalty: Penalty, w: Floats) -> Floats:
    """The outline of all weights whose penalty is at most that of `w`."""
    slope = penalty.l1 * np.abs(_RAYS).sum(axis=1)
    return _RAYS * _solve_radius(penalty.l2, slope, float(penalty.compute_value(w)))[:, None]


def _compute_contours(
    loss: LeastSquaresLoss, penalty: Penalty, w: Floats, levels: Floats
) -> Floats:
    """(levels, vertices, 2) points at which J exceeds its minimum, at `w`, by each level.

    ‖w‖₁ is the largest of ±w₁ ± w₂, so J is the largest of four quadratics, and along each ray
    its contour is the nearest of theirs."""
    curvature = ((_RAYS @ loss.hessian) * _RAYS).sum(axis=1) + penalty.l2
    slopes = (loss.compute_gradient(w) + penalty.l2 * w + penalty.l1 * _SIGNS) @ _RAYS.T
    offsets = penalty.l1 * (np.abs(w).sum() - _SIGNS @ w)
    radii = _solve_radius(curvature, slopes, (levels[:, None] + offsets)[..., None]).min(axis=1)
    return np.asarray(w + radii[..., None] * _RAYS)


def make_constraint_panel(
    sweep: PenaltySweep, axes: tuple[Axis, Axis], levels: Floats, optimum: Mark
) -> Panel[int]:
    """The contours of the loss, the feasible region, and the contour that is tangent to it."""
    loss = sweep.loss
    curvatures, directions = np.linalg.eigh(loss.hessian)
    unit_semiaxes = (directions * np.sqrt(2 / curvatures)).T  # of the contour at minimum + 1

    def make_region(tick: int) -> list[Mark]:
        excess = max(loss.compute_value(sweep.w[tick]) - loss.minimum, 0)
        return [
            optimum,
            Line(_compute_region(sweep.unit_penalty, sweep.w[tick]), COLORS[sweep.kind], fill=0.2),
            Ellipse(loss.optimum, unit_semiaxes * np.sqrt(excess), "accent"),
        ]

    legend = [LegendEntry(messages("loss"), "accent", "line")]
    return LossSurfacePanel(
        Plot(messages(f"constraint.{sweep.kind}"), *axes, equal=True, legend=legend),
        [QuadraticLossSurface(loss.optimum, loss.hessian, levels, 0.35)],
        [Curve(Line(sweep.w, "ink", width=2), int)],
        make_region,
        lambda tick: [_make_solution_marker(sweep.w[tick])],
    )


def make_objective_panel(
    sweep: PenaltySweep, axes: tuple[Axis, Axis], levels: Floats, optimum: Mark
) -> Panel[int]:
    """The contours of the loss plus the penalty."""

    def make_contours(tick: int) -> list[Mark]:
        w, lam, unit = sweep.w[tick], sweep.lams[tick], sweep.unit_penalty
        outlines = _compute_contours(
            sweep.loss, Penalty(lam * unit.l1, lam * unit.l2), w, levels[:6]
        )
        lines = [Line(xy, COLORS[sweep.kind], 1.2, opacity=0.8, fill=0.05) for xy in outlines]
        return [optimum, *lines, Line(_compute_region(unit, w), "muted", 1.2, dash=True)]

    return CurvePanel(
        Plot(messages("contours"), *axes, equal=True),
        [Curve(Line(sweep.w, "ink", width=2), int)],
        make_contours,
        lambda tick: [_make_solution_marker(sweep.w[tick])],
    )


def _make_solution_marker(w: Floats) -> Mark:
    first, second = (float(f"{weight:.3g}") for weight in w)
    return Points([w], size=7, label=messages("at", first=first, second=second))
