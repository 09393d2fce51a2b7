"""Exact least squares: without a penalty, at one λ, or along a path of λ values."""

from collections.abc import Iterable

import numpy as np

from fitscope.arrays import Floats
from fitscope.numerics.blockwise import append_column
from fitscope.numerics.scaling import compute_mean

from .orthonormal_basis import OrthonormalBasis
from .penalties import Penalty
from .problem import Point, Problem
from .quadratic import Quadratic


def solve_normal_equation(basis: OrthonormalBasis, y: Floats) -> tuple[Floats, float]:
    """Solve XᵀXw = Xᵀy for centered X and y. Return w, and the prediction at the mean of X.

    `basis` factors X = QR with QᵀQ = nI, which reduces the equation to Rw = Qᵀy/n.
    """
    y_mean = compute_mean(y)
    Qt_y = basis.multiply_q_transpose((y - y_mean) / len(y))
    w = basis.solve_coefficients(Qt_y)  # R⁻¹Qᵀy/n
    return w, y_mean


def make_least_squares_quadratic(
    problem: Problem, projection: Floats, penalty: Penalty
) -> Quadratic:
    """J up to a constant, as a function of w alone: the optimal b makes the mean residual 0."""
    ones = np.ones(len(problem.powers))
    return Quadratic(problem.loadings, projection[:-1], penalty.l1 * ones, penalty.l2 * ones)


def solve_penalized(
    problem: Problem, projection: Floats, penalty: Penalty, start: Floats
) -> tuple[Point, bool]:
    """The w that minimizes ½ MSE + λR(w), searched from `start`, and whether it is certain."""
    if not penalty.is_active:
        return Point(start, projection), True
    w, fit, is_certain = make_least_squares_quadratic(problem, projection, penalty).minimize(start)
    return Point(w, append_column(fit, projection[-1])), is_certain


def compute_penalty_path(problem: Problem, penalties: Iterable[Penalty]) -> Floats:
    """(count, m + 1) the weights (w; b) under each penalty, warm-started from the previous one."""
    projection = problem.basis.project(problem.targets)
    w, path = np.zeros(len(problem.powers)), []
    for penalty in penalties:
        point, _ = solve_penalized(problem, projection, penalty, w)
        path.append(problem.unpack_point(point, penalty.is_active)[0])
        w = point.w
    return np.array(path)
