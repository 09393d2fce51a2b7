"""The penalty λR(w), and the proximal steps by which its L1 part gives exact zeros."""

from typing import NamedTuple, Self

import numpy as np

from fitscope.arrays import Floats
from fitscope.compiled import compilable
from fitscope.numerics.kernel_ops import clip


class WeightPenalty(NamedTuple):
    """The strengths of a penalty for each entry of (w; b). The intercept's are 0."""

    l1: Floats
    l2: Floats
    has_l1: bool
    has_l2: bool


class Penalty(NamedTuple):
    """λR(w) = l1 ‖w‖₁ + l2 ½‖w‖₂²."""

    l1: float = 0.0
    l2: float = 0.0

    @classmethod
    def from_name(cls, name: str, lam: float, l1_ratio: float = 0.5) -> Self:
        if name == "none":
            return cls()
        l1_fraction = {"l1": 1.0, "l2": 0.0, "elastic_net": l1_ratio}[name]
        return cls(lam * l1_fraction, lam * (1 - l1_fraction))

    @property
    def is_active(self) -> bool:
        return self.l1 > 0 or self.l2 > 0

    def compute_value(self, w: Floats) -> Floats:
        """λR(w) = Σ (l1 |wⱼ| + ½ l2 wⱼ²), over the last axis. `w` excludes the intercept."""
        magnitudes = np.abs(w)
        terms: Floats = (self.l1 + 0.5 * self.l2 * magnitudes) * magnitudes
        return terms.sum(axis=-1)

    def broadcast_to(self, shape: tuple[int, ...]) -> WeightPenalty:
        mask = np.ones(shape)
        mask[..., -1] = 0
        return WeightPenalty(self.l1 * mask, self.l2 * mask, self.l1 > 0, self.l2 > 0)


@compilable
def soft_threshold[T: (float, Floats)](w: T, threshold: T) -> T:
    """S(w, t) = sign(w) max(|w| − t, 0): move w toward 0 by t, and stop at 0."""
    return w - clip(w, -threshold, threshold)


@compilable
def apply_cumulative_l1(w: Floats, threshold: Floats, totals: Floats) -> Floats:
    """The L1 step for stochastic gradients (Tsuruoka, Tsujii and Ananiadou, 2009).

    Gradient noise would move a weight off 0 after every soft threshold, so unused shrinkage
    accumulates. `totals`, updated in place, is the sum of thresholds and the net shrinkage applied.
    """
    available, applied = totals[0] + threshold, totals[1]
    shrinkage: Floats = clip(w, -available - applied, available - applied)
    totals[0], totals[1] = available, applied + shrinkage
    return w - shrinkage
