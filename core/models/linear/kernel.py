"""The inner loop of gradient descent. It runs in NumPy or compiled: see `numerics.kernel_ops`.

Compiled code cannot allocate, so every array that is written is supplied by the caller.
"""

from collections.abc import Callable
from functools import cache
from math import sqrt
from typing import NamedTuple

import numpy as np

from fitscope.arrays import Floats
from fitscope.compiled import compilable
from fitscope.numerics.kernel_ops import (
    add_weighted_rows,
    compute_scores,
    iterate_indices,
    sum_of_products,
)
from fitscope.numerics.optimizers import Rule

from .losses import Residual
from .penalties import WeightPenalty, apply_cumulative_l1, soft_threshold


class Context(NamedTuple):
    """The data, settings and buffers of one call to `descend`."""

    X: Floats  # with a column of ones, in visiting order
    y: Floats
    batch_size: int
    is_stochastic: bool  # if not, every step uses all of X
    penalty: WeightPenalty
    rate: float
    decay: float
    first_step: int  # steps of the run before this call
    update_count: int  # updates made with `optimizer_state` before this call
    max_squared_norm: float  # weights at or above this ‖w‖² have overflowed
    gradient_units: Floats
    min_gradient_norm: float  # stop below this `compute_gradient_norm`; 0 disables the test
    # Modified in place.
    gradient: Floats  # of the last step
    optimizer_state: Floats
    l1_totals: Floats  # see `apply_cumulative_l1`


Progress = tuple[int, bool]  # the count of valid steps, and whether the next one overflowed
Kernel = Callable[[Floats, int, Context], Progress]


@compilable
def descend(w: Floats, count: int, residual: Residual, rule: Rule, context: Context) -> Progress:
    """Take up to `count` steps of gradient descent from the weights w."""
    gradient = context.gradient
    for step in range(count):
        X, y = select_batch(step, context)
        compute_gradient(gradient, w, X, y, residual, context.penalty)
        squared_norm = update_weights(w, gradient, rule, step, context)  # w ← w − α∇J
        if not squared_norm < context.max_squared_norm:
            return step, True  # diverged
        if is_gradient_small(gradient, w, context):
            return step + 1, False
    return count, False


@compilable
def compute_gradient(
    gradient: Floats, w: Floats, X: Floats, y: Floats, residual: Residual, penalty: WeightPenalty
) -> None:
    """Set `gradient` to ∇J = (1/n) Σ rᵢxᵢ + λw, where the residual rᵢ is ŷᵢ − yᵢ."""
    gradient.fill(0.0)
    for i in iterate_indices(0, len(X)):
        x = X[i]
        r = residual(compute_scores(x, w), y[..., i])
        add_weighted_rows(gradient, r, x)  # Σ rᵢxᵢ
    average_and_add_ridge(gradient, len(X), w, penalty)


@compilable
def average_and_add_ridge(gradient: Floats, n: int, w: Floats, penalty: WeightPenalty) -> None:
    """gradient ← gradient/n + λw, skipping either operation if it has no effect."""
    if n > 1:
        for j in iterate_indices(0, len(w)):
            gradient[j] /= float(n)
    if penalty.has_l2:
        for j in iterate_indices(0, len(w)):
            gradient[j] += penalty.l2[j] * w[j]


@compilable
def select_batch(step: int, context: Context) -> tuple[Floats, Floats]:
    start = step * context.batch_size if context.is_stochastic else 0
    stop = start + context.batch_size
    return context.X[start:stop], context.y[..., start:stop]


@compilable
def update_weights(w: Floats, gradient: Floats, rule: Rule, step: int, context: Context) -> float:
    """Apply `rule` and then the proximal L1 step to w, in place. Return ‖w‖² between the two."""
    rate = compute_rate(context.first_step + step, context.rate, context.decay)
    penalty, t = context.penalty, context.update_count + step + 1.0
    squared_norm = 0.0
    for j in iterate_indices(0, len(w)):
        updated, effective_rate = rule(w[j], gradient[j], rate, context.optimizer_state[:, j], t)
        squared_norm += sum_of_products(updated, updated)
        if penalty.has_l1:
            threshold = effective_rate * penalty.l1[j]
            if context.is_stochastic:
                updated = apply_cumulative_l1(updated, threshold, context.l1_totals[:, j])
            else:
                updated = soft_threshold(updated, threshold)
        w[j] = updated
    return squared_norm


@compilable
def compute_rate(step: int, rate: float, decay: float) -> float:
    """The learning rate of the update that follows `step`."""
    return rate / (1 + decay * step)


@compilable
def is_gradient_small(gradient: Floats, w: Floats, context: Context) -> bool:
    if not context.min_gradient_norm:
        return False
    norm = compute_gradient_norm(gradient, w, context.penalty, context.gradient_units)
    return norm < context.min_gradient_norm


@compilable
def compute_gradient_norm(
    gradient: Floats, w: Floats, penalty: WeightPenalty, units: Floats
) -> float:
    """‖∇J / units‖. Under L1 it is the norm of the smallest subgradient."""
    total = 0.0
    for j in iterate_indices(0, len(w)):
        slope = gradient[j]
        if penalty.has_l1:
            l1 = penalty.l1[j]
            slope = soft_threshold(slope + l1 * np.sign(w[j]), l1 * (w[j] == 0))
        slope = slope / units[j]
        total += sum_of_products(slope, slope)
    return sqrt(total)


@cache
def make_kernel(residual: Residual, rule: Rule) -> Kernel:
    """`descend` with its function arguments bound, so that Numba can inline and cache them."""

    def kernel(w: Floats, count: int, context: Context) -> Progress:
        return descend(w, count, residual, rule, context)

    return kernel
