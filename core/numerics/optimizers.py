"""Gradient-based update rules, for weights of any shape and any model.

    state = make_optimizer_state(w.shape)
    for t in range(1, step_count + 1):
        w, _ = rule(w, compute_gradient(w), rate, state, t)

A rule returns the new weights and the effective rate, which is the distance that a constant
gradient of 1 would move a weight; a proximal L1 step scales its threshold by it. A rule modifies
only `state`, in place. `t` counts the updates made with that state, from 1.
"""

from collections.abc import Callable

import numpy as np

from fitscope.arrays import Floats
from fitscope.compiled import compilable

Update = tuple[Floats, Floats | float]  # the new weights and the effective rate
Rule = Callable[[Floats, Floats, float, Floats, float], Update]

BETA = 0.9  # decay of momentum's velocity and of Adam's first moment
BETA_2 = 0.999  # decay of Adam's second moment
EPSILON = 1e-8


def make_optimizer_state(shape: tuple[int, ...]) -> Floats:
    """The initial state of any rule: a first and a second moment for each weight."""
    return np.zeros((2, *shape))


@compilable
def take_plain_step(w: Floats, gradient: Floats, rate: float, state: Floats, t: float) -> Update:
    """w ← w − α∇J."""
    return w - rate * gradient, rate


def take_normalized_step(
    w: Floats, gradient: Floats, rate: float, state: Floats, t: float
) -> Update:
    """w ← w − η∇J/‖∇J‖: a step of length η. Not elementwise, so `w` must hold all the weights."""
    max_abs = np.abs(gradient).max()
    if max_abs == 0:
        return w - gradient, 0.0
    direction = gradient / max_abs  # its squares can neither overflow nor all underflow
    scale = rate / np.sqrt(np.square(direction).sum())
    return w - scale * direction, scale / max_abs


@compilable
def take_momentum_step(w: Floats, gradient: Floats, rate: float, state: Floats, t: float) -> Update:
    """v ← βv + ∇J, then w ← w − αv."""
    state[0] = v = BETA * state[0] + gradient
    return w - rate * v, rate * (1 - BETA**t) / (1 - BETA)


@compilable
def take_adam_step(w: Floats, gradient: Floats, rate: float, state: Floats, t: float) -> Update:
    """w ← w − α m̂/(√v̂ + ε), with running means m of the gradient and v of its square."""
    state[0] = m = BETA * state[0] + (1 - BETA) * gradient
    state[1] = v = BETA_2 * state[1] + (1 - BETA_2) * gradient * gradient
    effective_rate = rate / (np.sqrt(v / (1 - BETA_2**t)) + EPSILON)
    return w - effective_rate * m / (1 - BETA**t), effective_rate


RULES: dict[str, Rule] = {
    "plain": take_plain_step,
    "normalized": take_normalized_step,
    "momentum": take_momentum_step,
    "adam": take_adam_step,
}
