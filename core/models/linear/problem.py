"""One fitting problem, and the conversions between the parameterizations of its model.

| coefficients of...                    | name              | used by                  |
|---------------------------------------|-------------------|--------------------------|
| the terms of x, in the data's units   | coef, intercept   | results                  |
| those terms, standardized on request  | weights = (w; b)  | descent, and the penalty |
| the terms of the standardized x       | conditioned       | predictions              |
| orthonormal combinations of those     | u                 | the exact solvers        |
"""

from functools import cached_property
from math import comb, sqrt
from typing import Any, NamedTuple

import numpy as np

from fitscope.arrays import Floats
from fitscope.data.training_data import Data
from fitscope.errors import InputError, TooLargeError
from fitscope.limits import check_size
from fitscope.numerics.blockwise import append_column
from fitscope.numerics.kernel_ops import SMALL_BATCH_ROWS
from fitscope.numerics.polynomial_features import expand_polynomial, make_exponent_table
from fitscope.numerics.scaling import Scaling, variance
from fitscope.text import Message

from .losses import SOFTMAX, SQUARED, Loss
from .objective import CompressedDesign, Objective
from .orthonormal_basis import OrthonormalBasis, make_substitution_matrix
from .params import MAX_WEIGHTS, LinearParams


class Point(NamedTuple):
    """A model in the exact solvers' coordinates. Neither field can always be derived accurately
    from the other, so both are stored."""

    w: Floats  # (..., m) the weights without the intercept
    u: Floats  # (..., rank + 1) orthonormal coordinates, and then the mean score


class Problem:
    def __init__(
        self, data: Data, params: LinearParams, loss: Loss, scaling: Scaling | None = None
    ) -> None:
        self.data = data
        self.loss = loss
        self.penalty = params.resolved_penalty
        m = comb(data.d + params.degree, params.degree) - 1
        self.shape = (len(data.classes), m + 1) if loss is SOFTMAX else (m + 1,)
        _check_limits(data, params.degree, self.shape)
        self.targets = data.y
        if loss is SOFTMAX:
            self.targets = (data.y == np.arange(len(data.classes))[:, None]).astype(np.float64)
        self.powers = make_exponent_table(data.d, params.degree)
        self.basis = OrthonormalBasis(data.X, self.powers)
        center, scale = self.basis.scaling.center, self.basis.scaling.scale
        with np.errstate(over="ignore", invalid="ignore"):
            to_standard = make_substitution_matrix(self.powers, center, scale)
            from_standard = make_substitution_matrix(self.powers, -center / scale, 1 / scale)
        max_abs = np.abs(to_standard).max(), np.abs(from_standard).max()
        if not (max_abs[0] < 1e151 and max_abs[1] < (1e151 if params.degree > 1 else np.inf)):
            field = "params.degree" if params.degree > 1 else "data.X"
            raise InputError(field, Message("linear.out_of_range", degree=params.degree))
        self._standardize = params.standardize
        self.scaling = scaling or self._make_scaling(params)
        self._to_conditioned = to_standard[:-1] / self.scaling.scale  # (m, m) c = this·w
        self._to_weights = from_standard[:-1] * self.scaling.scale[:, None]  # and its inverse
        self._design_mean = self.scaling.apply(self.basis.mean @ to_standard[:-1] + to_standard[-1])

    def _make_scaling(self, params: LinearParams) -> Scaling:
        if not params.standardize:
            return Scaling.identity(len(self.powers))
        if params.degree == 1:
            return self.basis.scaling
        return Scaling.fit_standard(expand_polynomial(self.data.X, self.powers))

    @cached_property
    def objective(self) -> Objective:
        design = expand_polynomial(self.data.X, self.powers)
        if self._standardize:
            design = self.scaling.apply(design)
        is_compressible = (
            len(design) > SMALL_BATCH_ROWS and len(self.powers) == self.data.d == self.basis.rank
        )
        return Objective(
            design,
            self.targets,
            self.loss,
            self.penalty,
            self._compress_design() if is_compressible else None,
        )

    def _compress_design(self) -> CompressedDesign:
        """X̃w̃ has the orthonormal coordinates (loadings·w, mean score), so these rows give them."""
        X = np.eye(self.basis.rank + 1)
        X[:-1, :-1], X[-1, :-1] = self.loadings, self._design_mean
        scale = np.sqrt(len(X))
        if self.loss is not SQUARED:
            return CompressedDesign(scale * X)
        optimum = self.unpack_point(Point(np.zeros(0), self.projection), from_weights=False)[1]
        basis, y = self.basis, self.targets  # capturing self would create a reference cycle
        return CompressedDesign(
            scale * X,
            scale * self.projection,
            lambda: SQUARED.compute_value(basis.compute_scores(optimum), y).mean(),
        )

    @cached_property
    def projection(self) -> Floats:
        """In orthonormal coordinates XᵀX/n = I, so the normal equation reduces to u = Qᵀy/n."""
        return self.basis.project(self.targets)

    @cached_property
    def spread(self) -> float:
        """The scale of the scores: the standard deviation of y, or 1 for log-odds."""
        if self.loss is not SQUARED:
            return 1.0
        return float(sqrt(variance(self.targets)) or abs(self.targets[0]) or 1.0)

    @cached_property
    def loadings(self) -> Floats:
        """(rank, m) the matrix that takes w to u."""
        return self.basis.root @ self._to_conditioned

    def to_data_units(self, weights: Floats) -> tuple[Floats, Any]:
        coef = weights[..., :-1] / self.scaling.scale
        return coef, weights[..., -1] - coef @ self.scaling.center

    def from_data_units(self, coef: Floats, intercept: Floats | float) -> Floats:
        coef = np.asarray(coef, dtype=np.float64)
        return append_column(coef * self.scaling.scale, intercept + coef @ self.scaling.center)

    def to_conditioned(self, weights: Floats) -> Floats:
        w = weights[..., :-1]
        c = w @ self._to_conditioned.T
        return append_column(c, weights[..., -1] + w @ self._design_mean - c @ self.basis.mean)

    def make_point(self, weights: Floats, conditioned: Floats) -> Point:
        c = conditioned[..., :-1]
        mean_score = conditioned[..., -1] + c @ self.basis.mean
        return Point(weights[..., :-1], append_column(c @ self.basis.root.T, mean_score))

    def unpack_point(self, point: Point, from_weights: bool) -> tuple[Floats, Floats]:
        """The weights and the conditioned coefficients. Unless `from_weights`, ignore `point.w`."""
        w, u, mean_score = point.w, point.u[..., :-1], point.u[..., -1]
        if not from_weights:
            return self.convert_conditioned(self.basis.solve_coefficients(u), mean_score)
        c = w @ self._to_conditioned.T
        residual = u - c @ self.basis.root.T  # from cancellation among raw powers
        if sqrt(np.vdot(residual, residual)) > 1e-10 * self.spread:
            c = c + self.basis.solve_coefficients(residual)
        return self._append_intercepts(w, c, mean_score)

    def convert_conditioned(self, c: Floats, mean_score: Floats | float) -> tuple[Floats, Floats]:
        """The weights and the conditioned coefficients, with intercepts that give `mean_score`."""
        return self._append_intercepts(c @ self._to_weights.T, c, mean_score)

    def _append_intercepts(
        self, w: Floats, c: Floats, mean_score: Floats | float
    ) -> tuple[Floats, Floats]:
        weights = append_column(w, mean_score - w @ self._design_mean)
        return weights, append_column(c, mean_score - c @ self.basis.mean)

    def compute_penalty_gap(self, w: Floats, optimum: Floats) -> float:
        """The distance from w to `optimum` in the penalty's terms. The scores alone cannot
        distinguish weights of collinear terms."""
        l1, l2 = self.penalty
        if not self.penalty.is_active:
            return 0.0
        ridge = np.linalg.norm(np.sqrt(l2) * (w - optimum)) / self.spread
        lasso = l1 * abs(np.abs(w).sum() - np.abs(optimum).sum()) / self.spread / self.spread
        return float(max(ridge, lasso))


def _check_limits(data: Data, degree: int, shape: tuple[int, ...]) -> None:
    field = "params.degree" if degree > 1 else "data.X"
    count = shape[-1] * (shape[0] if len(shape) == 2 else 1)
    if count > MAX_WEIGHTS:
        raise TooLargeError(field, Message("linear.too_many", count=count, limit=MAX_WEIGHTS))
    check_size(field, data.n, shape[-1] - 1)
    if len(shape) == 2:
        check_size("data.y", data.n, shape[0])
