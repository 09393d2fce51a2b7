"""A well-conditioned basis for the same polynomials, in which the exact solvers work.

The powers of the years 1990 to 2020 are parallel to 16 digits. The powers of the standardized
years span the same functions and are far from parallel; orthonormalizing those is accurate.
"""

from functools import cached_property
from math import comb

import numpy as np

from fitscope.arrays import Bools, Floats, Ints
from fitscope.numerics.blockwise import append_column, iterate_product_blocks
from fitscope.numerics.polynomial_features import expand_polynomial, is_linear
from fitscope.numerics.scaling import RELATIVE_ROUNDING, Scaling, compute_mean

from .covariance import compute_covariance, shift_to_origin

EPS = float(np.finfo(np.float64).eps)


def solve(matrix: Floats, right: Floats) -> Floats:
    return np.asarray(np.linalg.solve(matrix, right), dtype=np.float64)


def make_substitution_matrix(powers: Ints, shift: Floats, factor: Floats) -> Floats:
    """(m + 1, m): column j is term j of x = shift + factor·z, multiplied out in the terms of z.

    The last row is the constant.
    """
    if is_linear(powers):
        matrix = np.eye(len(powers) + 1, len(powers)) * factor
        matrix[-1] = shift
        return matrix
    degree = int(powers.max())
    k, j = np.ogrid[: degree + 1, : degree + 1]
    binomial = np.array([[comb(b, a) for b in range(degree + 1)] for a in range(degree + 1)])
    with_constant = np.vstack((powers, np.zeros_like(powers[0])))
    matrix = np.ones((len(with_constant), len(powers)))
    for f in range(powers.shape[1]):
        one_feature = binomial * shift[f] ** np.maximum(j - k, 0) * factor[f] ** k
        matrix *= one_feature[with_constant[:, f, None], powers[:, f]]
    return matrix


def _factor_centered(columns: Floats) -> tuple[Floats, Floats]:
    """Q and R with `columns` = QR plus a constant row, and QᵀQ/n = I."""
    n = len(columns)
    # The column of ones goes first, so that all of Q is orthogonal to the intercept.
    Q, R = np.linalg.qr(np.column_stack((np.ones(n), columns)))
    return Q[:, 1:] * np.sqrt(n), R[1:, 1:] / np.sqrt(n)


class OrthonormalBasis:
    """The terms Φ of the standardized columns, factored as Φ − mean = Q·root with QᵀQ/n = I.

    Coefficients c of Φ have the orthonormal coordinates u = root·c, so ‖u − u′‖ is the
    root-mean-square difference between two models' scores. Q has `rank` columns.
    """

    def __init__(self, X: Floats, powers: Ints) -> None:
        self.constant = np.zeros(X.shape[1], dtype=np.bool_)  # varying by rounding at most
        self._orthonormal: Floats | None = None
        self._pseudoinverse: tuple[Floats, Floats] | None = None
        if not (is_linear(powers) and self._factor_columns(X)):
            self._factor_terms(X, powers)
        self.rank = len(self.root)

    def _factor_columns(self, X: Floats) -> bool:
        """At degree 1 the covariance gives the scaling too, and Φ is never formed."""
        origin, offsets = shift_to_origin(X)
        if (covariance := compute_covariance(offsets)) is None:
            return False
        self.scaling = Scaling(origin + covariance.mean, covariance.std)
        if not (covariance.std > 4 * RELATIVE_ROUNDING * np.abs(self.scaling.center)).all():
            return False
        # Φ = (offsets − shift) / unit.
        self._offsets, self._shift, self._scale = (
            offsets,
            self.scaling.center - origin,
            covariance.std,
        )
        self.mean, self.root = (covariance.mean - self._shift) / covariance.std, covariance.root
        return True

    def _factor_terms(self, X: Floats, powers: Ints) -> None:
        self.scaling = Scaling.fit_standard(X)
        Z = self.scaling.apply(X)
        if (is_unscaled := self.scaling.scale == 1).any():
            noise = RELATIVE_ROUNDING * np.abs(self.scaling.center[is_unscaled])
            self.constant[is_unscaled] = np.square(Z[:, is_unscaled]).mean(axis=0) <= noise**2
            Z[:, self.constant] = 0
        terms = expand_polynomial(Z, powers)  # (n, m)
        self._offsets, self._shift, self._scale = terms, np.zeros(len(powers)), np.ones(len(powers))
        if not is_linear(powers) and (covariance := compute_covariance(terms)):
            self.mean, self.root = covariance.mean, covariance.root * covariance.std
        else:
            self.mean = np.ones(len(X)) @ terms / len(X)
            self._factor_by_qr(terms, powers)

    def _factor_by_qr(self, terms: Floats, powers: Ints) -> None:
        """Factor by QR, dropping the directions in which the rows differ only by rounding."""
        n = len(terms)
        rms = np.sqrt(np.square(terms).mean(axis=0))
        inverse_rms = np.divide(1, rms, out=np.zeros_like(rms), where=rms > 0)
        centered = (terms - self.mean) * inverse_rms
        Q, R = _factor_centered(centered)
        left, singular, right = np.linalg.svd(R, full_matrices=False)
        floor = self._compute_rank_floor(singular, right, powers)
        if ((singular > floor) & (singular < floor + n * EPS * singular.max(initial=1.0))).any():
            # QR's sums over n rows can leave an error of n·ε in a singular value that is really 0.
            # In the singular basis that column is tiny, and QR's error in it is relative to it.
            Q, R = _factor_centered(centered @ right.T)
            R = R @ right
            left, singular, right = np.linalg.svd(R, full_matrices=False)
            floor = self._compute_rank_floor(singular, right, powers)
        is_kept = singular > floor
        if is_kept.sum() < len(rms):
            Q, R = Q @ left[:, is_kept], singular[is_kept, None] * right[is_kept]
            self._pseudoinverse = singular[is_kept], right[is_kept] * inverse_rms
        self._orthonormal, self.root = Q.T, R * rms

    def _compute_rank_floor(self, singular: Floats, right: Floats, powers: Ints) -> Floats:
        """The size that rounding of the cells and of the SVD could give each singular value."""
        floor = np.full(len(singular), (16 + len(powers)) * EPS * singular.max(initial=1.0))
        if powers.shape[1] > 1:
            # A large offset leaves a column fewer significant digits, which raises the floor.
            offset = np.where(self.constant, 0, np.abs(self.scaling.center) / self.scaling.scale)
            floor += EPS * np.linalg.norm(right * (powers @ offset), axis=1)
        return floor

    @cached_property
    def columns(self) -> Floats:
        """(rank + 1, n) Qᵀ, and then a row of ones for the intercept."""
        return self.sample_columns(1)

    @cached_property
    def _inverse(self) -> Floats:
        return np.asarray(np.linalg.inv(self.root), dtype=np.float64)

    def sample_columns(self, stride: int) -> Floats:
        """`columns`, of every `stride`-th row."""
        offsets = self._offsets[::stride]
        columns = np.empty((self.rank + 1, len(offsets)))
        columns[-1] = 1
        if self._orthonormal is None:
            inverse = self._inverse.T / self._scale
            shift = (inverse @ self._shift + self.mean @ self._inverse)[:, None]
            for rows in iterate_product_blocks(*offsets.shape):
                np.subtract(inverse @ offsets[rows].T, shift, out=columns[:-1, rows])
        else:
            columns[:-1] = self._orthonormal[:, ::stride]
        return columns

    def compute_scores(self, conditioned: Floats) -> Floats:
        """Φc + b for (c; b): (n,), or (K, n) for K rows of them."""
        c = conditioned[..., :-1] / self._scale
        scores: Floats = c @ self._offsets.T
        scores += conditioned[..., -1:] - c @ self._shift[:, None]
        return scores

    def project(self, y: Floats) -> Floats:
        """(rank + 1,) the coordinates of the least-squares fit to y, and then its mean."""
        mean = compute_mean(y)
        return append_column(self.multiply_q_transpose((y - mean) / len(y)), mean)

    def multiply_q_transpose(self, v: Floats) -> Floats:
        """(rank,) Qᵀv. If Q is not stored, it is computed as R⁻ᵀ(Φ − mean)ᵀv."""
        if self._orthonormal is not None:
            return self._orthonormal @ v
        total = v.sum()
        moments = (v @ self._offsets - total * self._shift) / self._scale
        product: Floats = (moments - total * self.mean) @ self._inverse
        return product

    def solve_coefficients(self, u: Floats) -> Floats:
        """The c with root·c = u; the smallest, if there are many."""
        if self._orthonormal is None:
            return u @ self._inverse.T
        if self._pseudoinverse is None:
            return solve(self.root, u.T).T
        singular, right = self._pseudoinverse
        return (u / singular) @ right

    def find_collinear_terms(self) -> Bools:
        """(m,) the terms that are combinations of others."""
        resolution = self.solve_coefficients(self.root.T).diagonal()
        return resolution < 1 - 1e-6
