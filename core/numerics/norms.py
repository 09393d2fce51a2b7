"""Lp norms, ‖v‖ = (Σ|vⱼ|ᵖ)^(1/p), and the Minkowski distances ‖a − b‖ that they give.

Any p above 0 works, up to `math.inf`. Below 1 the triangle inequality fails.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from fitscope.arrays import Floats
from fitscope.errors import InputError, format_excerpt
from fitscope.text import Message


def norm(vectors: ArrayLike, p: float = 2, axis: int = -1) -> Floats:
    """‖v‖ₚ = (Σ|vⱼ|ᵖ)^(1/p), for each vector along `axis`."""
    _validate_p(p)
    magnitudes = np.abs(np.asarray(vectors, dtype=np.float64))
    if p == 1:
        return np.asarray(magnitudes.sum(axis))
    if p == math.inf:
        return np.asarray(magnitudes.max(axis))
    scale = _factor_out_scale(magnitudes, p, axis)  # so that |vⱼ|ᵖ cannot overflow
    magnitudes **= p
    with np.errstate(over="ignore"):  # the norm tends to ∞ as p tends to 0
        return np.asarray(scale * magnitudes.sum(axis) ** (1 / p))


def minkowski(a: ArrayLike, b: ArrayLike, p: float = 2) -> Floats:
    """‖a − b‖ₚ: the Manhattan distance at p = 1, Euclidean at 2 and Chebyshev at ∞."""
    return norm(np.subtract(a, b, dtype=np.float64), p)


def _validate_p(p: float) -> None:
    if not p > 0:
        raise InputError("p", Message("classifier.bad_p", got=format_excerpt(p)))


def _factor_out_scale(magnitudes: Floats, p: float, axis: int) -> Floats:
    """Divide each vector, in place, by a scale near its largest entry, and return the scales."""
    largest = magnitudes.max(axis, keepdims=True)
    # A power of two divides without rounding, so ties are preserved, but 2ᵖ must stay finite.
    scale = np.ldexp(0.5, np.frexp(largest)[1]) if p < 64 else np.where(largest > 0, largest, 1)
    magnitudes /= scale
    return np.asarray(scale.squeeze(axis))


def unit_circle(p: float, point_count: int = 360) -> Floats:
    """(point_count + 1, 2) the closed unit circle. A multiple of 8 includes its corners."""
    angles = np.linspace(0, 2 * np.pi, point_count + 1)
    # Round cos(π/2) to 0: for a small p, 6e-17 would visibly shorten the vertices.
    directions = np.column_stack([np.cos(angles), np.sin(angles)]).round(15)
    return np.asarray(directions / norm(directions, p)[:, None])
