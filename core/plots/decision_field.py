"""The regions of any fitted classifier, over its first two features."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from fitscope.arrays import Floats
from fitscope.engine.model import Fitted
from fitscope.models.gaussian.class_statistics import QuadraticScores
from fitscope.numerics.polynomial_features import make_exponent_table
from fitscope.numerics.scaling import Scaling
from fitscope.scene import Field, Grid, Polynomial, Range, stack_xy

from .feature_slice import complete_rows, slice_polynomial

QUADRATIC_POWERS = ((2, 0), (1, 1), (0, 2), (1, 0), (0, 1), (0, 0))
MIN_GRID_SIZE, MAX_GRID_SIZE = 16, 48
MAX_GRID_COST = 30_000_000  # grid points × cells of the training rows that the model stores
PROBABILITY_OFFSET = 0.02  # added where a probability can be 0, so that its log is finite


class Plane(NamedTuple):
    """The plotted `ranges` of the first two features. The others are fixed at `center`."""

    ranges: Sequence[Range]
    center: Floats  # (d,)
    scale: Floats  # (d,) a typical spread of each feature, to condition the polynomials


@runtime_checkable
class QuadraticClassifier(Protocol):
    means: Floats  # (K, the number of features that the quadratic scores cover)

    def quadratic(self, center: Floats, scale: Floats) -> QuadraticScores: ...


def make_decision_field(
    fitted: Fitted, plane: Plane, scaling: Scaling | None = None, **style: Any
) -> Field:
    """Exact polynomials if `fitted` has quadratic or linear scores, and otherwise a grid.
    `scaling` maps a row to the input of `fitted`. `style` has other fields of `Field`."""
    _, center, scale = plane
    d, is_filled = len(center), style.get("fill", True)
    if isinstance(fitted, QuadraticClassifier) and fitted.means.shape[1] == d and not scaling:
        polynomials = [
            Polynomial(
                QUADRATIC_POWERS, [S[0, 0], 2 * S[0, 1], S[1, 1], *w[:2], b], center[:2], scale[:2]
            )
            for S, w, b in zip(*fitted.quadratic(center, scale), strict=True)
        ]
        return Field(polynomials, soft=is_filled, **style)
    scaling = scaling or Scaling.identity(d)
    has_probabilities = fitted.predict(scaling.apply(center[None])).probabilities is not None
    scores = _make_linear_scores(fitted, center, scaling) or _make_grids(fitted, plane, scaling)
    return Field(scores, soft=is_filled and has_probabilities, **style)


def _make_linear_scores(fitted: Fitted, center: Floats, scaling: Scaling) -> list[Polynomial]:
    """From `coef` and `intercept` over the monomials up to `degree`; empty if there are none.
    A `basis` has the same fields in standardized coordinates, where they lose no digits."""
    linear: Any = getattr(fitted, "basis", fitted)
    if not isinstance(getattr(linear, "coef", None), np.ndarray):
        return []
    if linear is not fitted:
        scaling = Scaling(scaling.apply_inverse(linear.center), scaling.scale * linear.scale)
    exponents = make_exponent_table(len(center), getattr(linear, "degree", 1))
    rows = zip(np.atleast_2d(linear.coef), np.atleast_1d(linear.intercept), strict=True)
    return [
        slice_polynomial(exponents, coef, intercept, scaling, center) for coef, intercept in rows
    ]


def _make_grids(fitted: Fitted, plane: Plane, scaling: Scaling) -> list[Grid]:
    cost_per_point = np.size(getattr(fitted, "X", 0))
    size = int(np.clip(np.sqrt(MAX_GRID_COST / cost_per_point), MIN_GRID_SIZE, MAX_GRID_SIZE))
    x, y = np.meshgrid(*(np.linspace(*bounds, size) for bounds in plane.ranges))
    X = scaling.apply(complete_rows(stack_xy(x.ravel(), y.ravel()), plane.center))
    for j in fitted.find_ignored_values(X):  # a 0/1 column that the model treats as categorical
        X[:, j] = X[:, j] > 0.5
    scores = fitted.decision_scores(X)
    if np.isneginf(scores).any():
        scores = np.log(np.exp(scores) + PROBABILITY_OFFSET)
    x_range, y_range = plane.ranges
    return [Grid(x_range, y_range, np.ascontiguousarray(z).reshape(size, size)) for z in scores.T]
