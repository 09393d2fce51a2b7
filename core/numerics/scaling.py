"""Centering and scaling of columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fitscope.arrays import Floats

from .blockwise import apply_rowwise, iterate_row_blocks

# A standard deviation this small relative to the mean is rounding, as in 0.1 + 0.2 and 0.3.
RELATIVE_ROUNDING = 2 * np.finfo(np.float64).eps


@dataclass(frozen=True)
class Scaling:
    """The map z = (x − center) / scale."""

    center: Floats  # (d,)
    scale: Floats  # (d,) positive

    @classmethod
    def fit_standard(cls, X: Floats) -> Self:
        """To mean 0 and population standard deviation 1. A constant column keeps scale 1."""
        center, std = _compute_moments(X)
        is_extreme = ~((std > 1e-140) & (std < 1e140))  # squares overflowed or underflowed
        if is_extreme.any():
            scale = np.ldexp(1.0, np.frexp(np.abs(X[:, is_extreme]).max(axis=0))[1])
            std[is_extreme] = scale * _compute_moments(X[:, is_extreme] / scale)[1]
        return cls(center, np.where(std > RELATIVE_ROUNDING * np.abs(center), std, 1.0))

    @classmethod
    def identity(cls, d: int) -> Self:
        return cls(np.zeros(d), np.ones(d))

    def apply(self, X: Floats) -> Floats:
        Z = apply_rowwise(np.subtract, X, self.center)
        return apply_rowwise(np.divide, Z, self.scale, out=Z)

    def apply_inverse(self, Z: Floats) -> Floats:
        return Z * self.scale + self.center


def compute_mean(y: Floats) -> float:
    """The mean, summed relative to y[0] so that it is exact for a constant y."""
    return float(y[0] + (y - y[0]).sum() / len(y))


def variance(y: Floats) -> float:
    centered = y - y[0]  # so that a constant y gives exactly 0
    centered -= centered.sum() / len(y)
    return float(centered @ centered) / len(y)


@np.errstate(over="ignore", invalid="ignore")
def _compute_moments(X: Floats) -> tuple[Floats, Floats]:
    """Means and standard deviations, by the corrected two-pass algorithm, so that a large offset
    causes no cancellation."""
    n, d = X.shape
    ones = np.ones(n)
    estimate = ones @ X / n
    offset_sum, square_sum = np.zeros(d), np.zeros(d)
    for rows in iterate_row_blocks(n, d):
        offsets = apply_rowwise(np.subtract, X[rows], estimate)
        offset_sum += ones[: len(offsets)] @ offsets
        square_sum += ones[: len(offsets)] @ np.square(offsets, out=offsets)
    return estimate + offset_sum / n, np.sqrt(
        np.maximum(square_sum / n - np.square(offset_sum / n), 0)
    )
