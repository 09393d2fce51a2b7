"""Newton's method for logistic regression: minimize J's local quadratic approximation."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from fitscope.arrays import Floats
from fitscope.deadline import is_deadline_exceeded
from fitscope.numerics.blockwise import append_column

from .hessian import Rows, compute_damped_cholesky, compute_hessian
from .losses import SIGMOID_SQUARED, SOFTMAX
from .orthonormal_basis import solve
from .problem import Point, Problem
from .quadratic import Quadratic

# The Hessian is reused until the scores have moved this far, as it changes by about as little.
# With many rows, an extra step costs less than a new Hessian.
MAX_DRIFT = 1e-3
MAX_DRIFT_IF_LARGE = 0.05
LARGE_ROW_COUNT = 5000
MAX_SAFE_STEP = 0.2  # a Newton step this short cannot raise the cross-entropy
MIN_CURVATURE = 1e-13  # a smaller curvature is indistinguishable from 0


def center_classes(problem: Problem, point: Point) -> Point:
    """Softmax depends only on differences between classes. Return the equivalent point whose
    classes sum to 0. Under L1 the penalty determines the weights, so center only the intercepts."""
    if problem.loss is not SOFTMAX:
        return point
    w, u = point
    if problem.penalty.l1:
        return Point(w, append_column(u[:, :-1], u[:, -1] - u[:, -1].mean()))
    return Point(w - w.mean(axis=0), u - u.mean(axis=0))


class Step(NamedTuple):
    """A proposed step."""

    target: Point
    change: Floats  # in each score
    length: float  # the largest change
    is_certain: bool
    is_full: bool = True  # whether `target` is the exact minimum of the approximation


class QuadraticApproximation:
    """J near one point, in orthonormal coordinates."""

    def __init__(
        self, problem: Problem, point: Point, rows: Rows | None = None, scores: Floats | None = None
    ) -> None:
        self.problem = problem
        self.point = point
        self.rows = rows or (problem.basis.columns, problem.targets)
        self.columns, self.targets = self.rows
        self.n = self.columns.shape[1]
        if scores is not None:
            self.scores = scores
        self.drift = 0.0  # how far the scores have moved since `root` was computed

    @cached_property
    def scores(self) -> Floats:
        return self.point.u @ self.columns

    @cached_property
    def value(self) -> float:
        problem = self.problem
        loss = problem.loss.compute_value(self.scores, self.targets).sum() / self.n
        if problem.penalty.is_active:
            loss += problem.penalty.compute_value(self.point.w).sum()
        return float(loss)

    @cached_property
    def residual(self) -> Floats:
        return self.problem.loss.residual(self.scores, self.targets)

    @cached_property
    def gradient(self) -> Floats:
        """Of the mean loss, flattened."""
        return (self.residual @ self.columns.T).ravel() / float(self.n)

    @cached_property
    def root(self) -> Floats:
        """The upper triangular G with GᵀG = the Hessian of the mean loss."""
        curvature = compute_hessian(self.problem, self.rows, self.scores, self.residual)
        return compute_damped_cholesky(curvature, self.gradient)

    @property
    def is_singular(self) -> bool:
        """Whether J has no curvature in some direction, so that a short step proves nothing."""
        return (
            not self.problem.penalty.is_active
            and min(self.root.diagonal().tolist()) ** 2 < MIN_CURVATURE
        )

    @cached_property
    def newton_step(self) -> Step:
        """The step to the minimum of the quadratic model, penalty included."""
        G, (w, u) = self.root, self.point
        if not self.problem.penalty.is_active:
            inverse = np.linalg.inv(G)
            move = inverse @ (self.gradient @ inverse)
            return self._make_step(Point(w, u - move.reshape(u.shape)))
        start = append_column(w, u[..., -1])
        optimum, fit, is_certain = self._quadratic.minimize(start.ravel())
        u = solve(G, fit).reshape(u.shape)
        return self._make_step(Point(optimum.reshape(start.shape)[..., :-1], u), is_certain)

    def compute_sweep_step(self, count: int) -> Step:
        """The step that coordinate descent makes on the quadratic model."""
        start = append_column(self.point.w, self.point.u[..., -1])
        swept = next(islice(self._quadratic.iterate_sweeps(start.ravel()), count - 1, None))
        swept = swept.reshape(start.shape)
        w = swept[..., :-1]
        u = append_column(w @ self.problem.loadings.T, swept[..., -1])
        return self._make_step(center_classes(self.problem, Point(w, u)))._replace(is_full=False)

    @property
    def is_near_optimum(self) -> bool:
        """Whether the approximation is accurate here, which implies a finite optimum."""
        return (
            self.newton_step.length <= 0.1 and self.newton_step.is_certain and not self.is_singular
        )

    @property
    def gap(self) -> float:
        """The distance to the optimum: a Newton step's largest relative change of a log-odds."""
        if not self.is_near_optimum:
            return np.inf
        step = self.newton_step
        gap = float((np.abs(step.change) / np.maximum(np.abs(self.scores), 1)).max())
        return max(gap, self.problem.compute_penalty_gap(self.point.w, step.target.w))

    def search_line(self, step: Step) -> QuadraticApproximation | None:
        """Backtracking line search: halve `step` until J does not rise. None if that fails."""
        (w, u), target = self.point, step.target
        max_length = 10 + 2 * np.abs(self.scores).max() if step.length > 10 else 10
        fraction = 1.0 if step.length <= max_length else max_length / step.length
        for _ in range(40):
            point, change = target, step.change
            if fraction < 1:
                point = Point(
                    (1 - fraction) * w + fraction * target.w, u + fraction * (target.u - u)
                )
                change = fraction * change
            candidate = QuadraticApproximation(self.problem, point, self.rows, self.scores + change)
            if self._is_safe(step) or self._is_decrease(candidate, change):
                drift = self.drift + fraction * step.length
                if drift < (MAX_DRIFT_IF_LARGE if self.n >= LARGE_ROW_COUNT else MAX_DRIFT):
                    candidate.root, candidate.drift = self.root, drift
                return candidate
            fraction /= 2
        return None

    def _is_safe(self, step: Step) -> bool:
        """Whether the quadratic model holds so well along `step` that J need not be checked."""
        is_convex = self.problem.loss is not SIGMOID_SQUARED
        # A partial step gains less, so it tolerates less approximation error.
        limit = MAX_SAFE_STEP if step.is_full else MAX_SAFE_STEP / self.point.u.size
        return is_convex and step.is_certain and self.drift + step.length < limit

    def _is_decrease(self, candidate: QuadraticApproximation, change: Floats) -> bool:
        """Whether J is no higher at `candidate`. For a convex loss a non-positive slope there
        proves it, and needs only the residuals, which the next step reuses."""
        penalty = self.problem.penalty
        slope = np.vdot(candidate.residual, change) / self.n
        if penalty.is_active:
            slope += (
                penalty.compute_value(candidate.point.w).sum()
                - penalty.compute_value(self.point.w).sum()
            )
        if slope <= 0 and self.problem.loss is not SIGMOID_SQUARED:
            return True
        return candidate.value <= self.value * (1 + 1e-13) + 1e-16

    def _make_step(self, target: Point, is_certain: bool = True) -> Step:
        move = target.u - self.point.u
        if self.problem.loss is SOFTMAX:
            move = move - move.mean(axis=0)  # a shift common to all classes has no effect
        change = move @ self.columns
        return Step(target, change, float(np.abs(change).max()), is_certain)

    @cached_property
    def _quadratic(self) -> Quadratic:
        """The model as a function of w and the mean score, class after class."""
        problem, G = self.problem, self.root
        by_class = G.reshape(len(G), -1, len(self.columns))
        A = append_column(by_class[..., :-1] @ problem.loadings, by_class[..., -1])
        z = G @ self.point.u.ravel() - solve(G.T, self.gradient)
        l1, l2, _, _ = problem.penalty.broadcast_to(problem.shape)
        return Quadratic(A.reshape(len(G), -1), z, l1.ravel(), l2.ravel())


def iterate_newton(
    current: QuadraticApproximation | None, limit: int
) -> Iterator[QuadraticApproximation]:
    for _ in range(limit):
        if current is None or is_deadline_exceeded():
            return
        yield current
        current = current.search_line(current.newton_step)


def iterate_newton_on_sample(problem: Problem, point: Point) -> Iterator[QuadraticApproximation]:
    """Newton's first steps on a sample of the rows, if there are many."""
    stride = problem.data.n // max(2000, 200 * point.u.size)
    if stride >= 4:
        sample = problem.basis.sample_columns(stride), problem.targets[..., ::stride].copy()
        yield from iterate_newton(QuadraticApproximation(problem, point, sample), 10)


def warm_start_on_sample(current: QuadraticApproximation) -> QuadraticApproximation | None:
    """The optimum of a sample of many rows, which saves the first few steps on all of them."""
    for on_sample in iterate_newton_on_sample(current.problem, current.point):
        if on_sample.newton_step.length < 0.1:
            candidate = QuadraticApproximation(current.problem, on_sample.newton_step.target)
            return candidate if candidate.value < current.value else None
    return None
