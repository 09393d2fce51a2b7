"""Class means, scatter matrices and Bayes' rule, shared by Fisher's LDA, GDA and naive Bayes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from fitscope.arrays import Floats, Ints
from fitscope.data.training_data import Data
from fitscope.engine.model import Prediction
from fitscope.errors import InputError, TooLargeError
from fitscope.limits import MAX_CLASSES, check_size
from fitscope.numerics.blockwise import apply_rowwise, argmax_columns, iterate_row_blocks
from fitscope.params import param
from fitscope.text import Message

# The minimum variance within a class, as a fraction of that feature's variance over all rows.
RELATIVE_VARIANCE_FLOOR = 1e-9
MAX_COVARIANCE_CELLS = 12_500_000
MAX_SINGLE_PASS_FEATURES = 64  # up to this, one pass also computes the scatter matrices
LOG_2PI = float(np.log(2 * np.pi))

Priors = list[Annotated[float, Field(gt=0)]] | None


class ClassStatistics:
    """The count, mean and scatter of the rows of X in each class."""

    def __init__(self, X: Floats, labels: Ints, class_count: int, scatters: bool = True) -> None:
        """Pass `scatters=False` if no scatter matrix will be requested."""
        check_size("data.y", len(X), class_count)
        self.counts = np.bincount(labels, minlength=class_count)  # (K,)
        self.proportions = self.counts / len(X)
        has_products = scatters and X.shape[1] <= MAX_SINGLE_PASS_FEATURES
        self._moments = [
            _ClassMoments(X, (labels == k).nonzero()[0], has_products) for k in range(class_count)
        ]
        self.means = np.array([moments.mean for moments in self._moments])  # (K, d)
        self.squares = np.array([moments.squares for moments in self._moments])  # (K, d)
        self.mean = self.means[0] + self.proportions @ (self.means - self.means[0])  # (d,)
        variance = self.squares.sum(0) / len(X) + self.proportions @ (self.means - self.mean) ** 2
        is_constant = variance * RELATIVE_VARIANCE_FLOOR < np.finfo(float).tiny
        # A constant feature gets the same variance in every class, so it has no effect.
        self.variance = np.where(is_constant, 1 + self.mean**2, variance)
        self.floor = np.where(is_constant, 1, RELATIVE_VARIANCE_FLOOR) * self.variance

    def compute_scatter(self, k: int) -> Floats:
        """(d, d) Σ (x − μ_k)(x − μ_k)ᵀ over class k."""
        return self._moments[k].compute_scatter()

    def compute_pooled_scatter(self) -> Floats:
        return np.asarray(sum(map(self.compute_scatter, range(len(self.counts)))))

    def make_invertible(self, covariance: Floats) -> tuple[Floats, bool]:
        """`covariance`, with `floor` added to its diagonal if it is singular, and whether it is."""
        std = np.sqrt(self.variance)
        try:
            np.linalg.cholesky(
                covariance / std / std[:, None] - RELATIVE_VARIANCE_FLOOR * np.eye(len(std))
            )
        except np.linalg.LinAlgError:
            return covariance + np.diag(self.floor), True
        return covariance, False


class _ClassMoments:
    """One class's moments, accumulated about an approximate median of each column.

    With that shift one pass suffices, a large offset loses no precision, and constants and
    integers stay exact.
    """

    def __init__(self, X: Floats, rows: Ints, has_products: bool) -> None:
        n, d = len(rows), X.shape[1]
        sample = np.sort(X.take(rows[:: n // 128 + 1], axis=0), axis=0)
        self.X, self.rows, self.shift = X, rows, sample[len(sample) // 2]
        self.sums, squares = np.zeros(d), np.zeros(d)
        self.products = np.zeros((d, d)) if has_products else None
        for D in self._iterate_shifted_blocks(iterate_row_blocks(n, d or 1)):
            self.sums += np.ones(len(D)) @ D
            if self.products is None:
                squares += np.einsum("ij,ij->j", D, D)
            else:
                self.products += D.T @ D
        squares = squares if self.products is None else self.products.diagonal()
        self.mean = self.shift + self.sums / n
        self.squares = squares - self.sums * (self.sums / n)  # Σ (x − μ)²

    def _iterate_shifted_blocks(self, parts: Iterable[slice]) -> Iterator[Floats]:
        for part in parts:
            D = self.X.take(self.rows[part], axis=0)
            yield apply_rowwise(np.subtract, D, self.shift, out=D)

    def compute_scatter(self) -> Floats:
        products, sums, n = self.products, self.sums, len(self.rows)
        if products is None:
            (D,) = self._iterate_shifted_blocks([slice(None)])
            products = D.T @ D
        correction = np.outer(sums, sums / n)  # outer(sums, sums) could overflow
        return np.asarray(products - (correction + correction.T) / 2)


def check_covariance_size(matrix_count: int, d: int) -> None:
    if matrix_count * d * d > MAX_COVARIANCE_CELLS:
        limit = int((MAX_COVARIANCE_CELLS / matrix_count) ** 0.5)
        raise TooLargeError("data.X", Message("gaussian.too_wide", d=d, limit=limit))


def compute_whitening_matrix(covariance: Floats) -> Floats:
    """The triangular A with AᵀΣA = I. So Σ⁻¹ = AAᵀ, and ‖(x − μ)A‖ is Mahalanobis' distance."""
    std = np.sqrt(covariance.diagonal())  # inv's accuracy depends on the columns' scales
    factor = np.linalg.cholesky(covariance / std / std[:, None])
    return np.asarray(np.linalg.inv(factor).T / std[:, None])


def compute_log_density(X: Floats, mean: Floats, covariance: Floats) -> Floats:
    """log N(x; μ, Σ) = −½ log|2πΣ| − ½ (x − μ)ᵀΣ⁻¹(x − μ)."""
    A = compute_whitening_matrix(covariance)  # Σ⁻¹ = AAᵀ
    return compute_log_normalizer(A) - 0.5 * _compute_squared_mahalanobis(X, mean, A)


def _compute_squared_mahalanobis(X: Floats, mean: Floats, A: Floats) -> Floats:
    squares = np.empty(len(X))
    for rows in iterate_row_blocks(*X.shape):
        Z = apply_rowwise(np.subtract, X[rows], mean) @ A
        squares[rows] = np.einsum("ij,ij->i", Z, Z)
    return squares


def declare_priors_param() -> Any:
    description = (
        "P(class) in the order of `classes`, summing to 1. By default, each one's share of rows."
    )
    return param(None, description, max_length=MAX_CLASSES)


def check_priors(priors: Sequence[float] | None, data: Data) -> None:
    if priors is not None and len(priors) != len(data.classes):
        message = Message("gaussian.prior_count", got=len(priors), classes=data.classes)
        raise InputError("params.priors", message)
    if priors is not None and abs(sum(priors) - 1) > 1e-6:
        raise InputError("params.priors", Message("gaussian.prior_sum", total=f"{sum(priors):.7g}"))


def apply_bayes_rule(log_joint: Floats, priors: Floats) -> Prediction:
    """P(c | x) = P(c, x) / Σ P(c, x), from (n, K) log P(c, x) up to a constant in each row."""
    scores = _subtract_maximum(log_joint, priors)
    labels = argmax_columns(scores)
    np.exp(scores, out=scores)
    scores /= scores.sum(0)
    return Prediction(labels, scores.T)


def compute_log_posterior(log_joint: Floats, priors: Floats) -> Floats:
    """(n, K) log P(c | x). It stays finite where the probability underflows to 0."""
    scores = _subtract_maximum(log_joint, priors)
    return np.asarray(scores - np.log(np.exp(scores).sum(0))).T


def _subtract_maximum(log_joint: Floats, priors: Floats) -> Floats:
    """(K, n) `log_joint` less each row's maximum. A row with no finite maximum gets `priors`."""
    scores = np.array(log_joint.T, order="C")  # NumPy is slow along a short last axis
    if not np.isfinite(maxima := scores.max(0)).all():
        scores[:, ~np.isfinite(maxima)] = np.log(priors)[:, None]
        maxima = scores.max(0)
    scores -= maxima
    return scores


class QuadraticScores(NamedTuple):
    """Class scores log P(c, x) = uᵀ square[c] u + linear[c]·u + constant[c]."""

    square: Floats  # (K, d, d), symmetric
    linear: Floats  # (K, d)
    constant: Floats  # (K,)


def compute_quadratic_scores(
    priors: Floats, means: Floats, covariances: Floats, center: Floats, scale: Floats
) -> QuadraticScores:
    """The scores of Gaussian classes, in the coordinates u = (x − center) / scale."""
    A = np.array([compute_whitening_matrix(covariance) for covariance in covariances])
    slope = A * scale[:, None]  # (x − μ)A = u·slope − shift
    shift = np.einsum("ki,kij->kj", means - center, A)
    log_normalizers = np.array([compute_log_normalizer(matrix) for matrix in A])
    return QuadraticScores(
        square=-0.5 * slope @ slope.transpose(0, 2, 1),
        linear=np.einsum("kij,kj->ki", slope, shift),
        constant=np.log(priors) + log_normalizers - 0.5 * (shift**2).sum(1),
    )


def compute_log_normalizer(A: Floats) -> float:
    """−½ log|2πΣ|, the log-density at the mean, from the whitening matrix A."""
    return float(np.log(A.diagonal()).sum() - 0.5 * len(A) * LOG_2PI)
