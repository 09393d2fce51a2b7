"""The loss ℓ of each row as a function of its score s = wᵀx + b.

Scores and targets are (n,), or (K, n) for softmax. Scores may have further leading axes.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fitscope.arrays import Floats
from fitscope.compiled import compilable
from fitscope.numerics.kernel_ops import exp

MAX_EXPONENT = 700.0  # e⁷¹⁰ overflows

Residual = Callable[[Floats, Floats], Floats]  # r = ∂ℓ/∂s, from the scores and the targets


class Loss(NamedTuple):
    compute_value: Callable[[Floats, Floats], Floats]  # ℓ
    residual: Residual
    max_curvature: float  # the upper bound of ∂²ℓ/∂s²


@compilable
def clipped_exp(x: Floats) -> Floats:
    return exp(np.minimum(x, MAX_EXPONENT))


@compilable
def sigmoid(scores: Floats) -> Floats:
    """σ(s) = 1/(1 + e⁻ˢ)."""
    return 1.0 / (1.0 + clipped_exp(-scores))


def negative_log_sigmoid(scores: Floats) -> Floats:
    """−log σ(s), without forming a σ(s) that rounds to 0 or 1."""
    return np.log1p(np.exp(-np.abs(scores))) - np.minimum(scores, 0)


def softmax(scores: Floats) -> Floats:
    exponentials = np.exp(scores - scores.max(axis=-2, keepdims=True))
    probabilities: Floats = exponentials / exponentials.sum(axis=-2, keepdims=True)
    return probabilities


def compute_squared_loss(scores: Floats, y: Floats) -> Floats:
    """½(ŷ − y)²."""
    return 0.5 * np.square(scores - y)


@compilable
def compute_squared_residual(scores: Floats, y: Floats) -> Floats:
    """∂ℓ/∂s = ŷ − y."""
    return scores - y


def compute_cross_entropy(scores: Floats, y: Floats) -> Floats:
    """ℓ = −y log ŷ − (1 − y) log(1 − ŷ), where ŷ = σ(s) and 1 − ŷ = σ(−s)."""
    sign = 2 * y - 1  # +1 selects the first term, −1 the second
    return negative_log_sigmoid(sign * scores)


@compilable
def compute_cross_entropy_residual(scores: Floats, y: Floats) -> Floats:
    """∂ℓ/∂s = ŷ − y: σ(s) if y = 0, and −σ(−s) if y = 1, which is precise when ŷ is near 1."""
    sign = 1.0 - 2.0 * y
    return sign * sigmoid(sign * scores)


def compute_sigmoid_squared_loss(scores: Floats, y: Floats) -> Floats:
    """½(ŷ − y)², where ŷ = σ(s)."""
    return 0.5 * np.square(compute_cross_entropy_residual(scores, y))


@compilable
def compute_sigmoid_squared_residual(scores: Floats, y: Floats) -> Floats:
    """∂ℓ/∂s = (ŷ − y) ŷ(1 − ŷ). It is near 0 when ŷ is confidently wrong, so descent is slow."""
    return compute_cross_entropy_residual(scores, y) * sigmoid(scores) * sigmoid(-scores)


def compute_softmax_loss(scores: Floats, one_hot: Floats) -> Floats:
    """−log of the softmax probability of the true class."""
    shifted = scores - scores.max(axis=-2, keepdims=True)
    losses: Floats = np.log(np.exp(shifted).sum(axis=-2)) - (shifted * one_hot).sum(axis=-2)
    return losses


def compute_softmax_residual(scores: Floats, one_hot: Floats) -> Floats:
    """ŷ − y. The true class's ŷ − 1 is minus the sum of the others, which avoids cancellation."""
    others = softmax(scores) * (1 - one_hot)
    residual: Floats = others - one_hot * others.sum(axis=-2, keepdims=True)
    return residual


SQUARED = Loss(compute_squared_loss, compute_squared_residual, 1.0)
CROSS_ENTROPY = Loss(compute_cross_entropy, compute_cross_entropy_residual, 0.25)
# Its curvature is largest at |ŷ − y| ≈ 0.386.
SIGMOID_SQUARED = Loss(compute_sigmoid_squared_loss, compute_sigmoid_squared_residual, 0.0771)
SOFTMAX = Loss(compute_softmax_loss, compute_softmax_residual, 0.5)
