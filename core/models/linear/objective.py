"""J(w, b) = (1/n) Σ ℓ(xᵢ, yᵢ) + λR(w), which every solver minimizes."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fitscope.arrays import Floats
from fitscope.numerics.blockwise import BLOCK_SIZE, append_column

from .losses import Loss
from .penalties import Penalty


class CompressedDesign(NamedTuple):
    """At most m + 1 rows with the same X̃ᵀX̃/n as the data, and for least squares X̃ᵀy/n."""

    X: Floats
    y: Floats | None = None
    compute_min_loss: Callable[[], float] | None = None  # the loss that these rows omit


class Objective:
    """Weights are w̃ = (w; b): (m + 1,), or (K, m + 1) when `targets` are one-hot (K, n)."""

    def __init__(
        self,
        design: Floats,
        targets: Floats,
        loss: Loss,
        penalty: Penalty,
        compressed: CompressedDesign | None = None,
    ) -> None:
        self.design = design  # (n, m)
        self.compressed = compressed
        self.targets = targets
        self.loss = loss
        self.penalty = penalty
        self.shape = (*targets.shape[:-1], design.shape[1] + 1)
        self.weight_penalty = penalty.broadcast_to(self.shape)

    @cached_property
    def augmented(self) -> Floats:
        """X̃: the design, and a column of ones."""
        return append_column(self.design, 1)

    @property
    def full_batch(self) -> tuple[Floats, Floats]:
        """X̃ and the targets, or fewer rows with the same gradient everywhere."""
        if self.compressed and self.compressed.y is not None:
            return self.compressed.X, self.compressed.y
        return self.augmented, self.targets

    @property
    def gram_rows(self) -> Floats:
        """X̃, or fewer rows with the same X̃ᵀX̃/n."""
        return self.compressed.X if self.compressed else self.augmented

    def compute_scores(self, weights: Floats) -> Floats:
        return weights @ self.augmented.T

    @np.errstate(over="ignore", invalid="ignore")
    def compute_value(self, weights: Floats) -> Any:
        """J: a number for one set of weights, an array for a stack (..., m + 1) of them."""
        weights = np.asarray(weights, dtype=np.float64)
        stack = weights.reshape(-1, *self.shape)
        values = self.compute_mean_loss(stack)
        if self.penalty.is_active:
            values += self.penalty.compute_value(stack[..., :-1].reshape(len(stack), -1))
        return values.reshape(weights.shape[: -len(self.shape)])[()]

    @np.errstate(over="ignore", invalid="ignore")
    def compute_mean_loss(self, stack: Floats) -> Floats:
        """(count,) J without the penalty, for each set of weights."""
        X, y = self.full_batch
        sums, block_size = np.empty(len(stack)), max(1, BLOCK_SIZE // 4 // y.size)
        for start in range(0, len(stack), block_size):
            block = slice(start, start + block_size)
            sums[block] = self.loss.compute_value(stack[block] @ X.T, y).sum(axis=-1)
        return sums / len(X) + self._loss_offset

    @cached_property
    def _loss_offset(self) -> float:
        return (
            self.compressed.compute_min_loss()
            if self.compressed and self.compressed.compute_min_loss
            else 0.0
        )

    @np.errstate(over="ignore", invalid="ignore")
    def compute_gradient(self, weights: Floats) -> Floats:
        """(1/n) X̃ᵀr + λ∇R, without the L1 part, which has no gradient at 0."""
        weights = np.asarray(weights, dtype=np.float64)
        X, y = self.full_batch
        return self.loss.residual(weights @ X.T, y) @ X / len(X) + self.weight_penalty.l2 * weights

    @cached_property
    def lipschitz(self) -> float:
        """L, the bound on J's curvature: λmax(X̃ᵀX̃/n) times the loss's bound, plus ridge's λ."""
        X = self.gram_rows / np.sqrt(len(self.gram_rows))
        gram = X.T @ X if X.shape[0] >= X.shape[1] else X @ X.T  # the same λmax, from the smaller
        return float(self.loss.max_curvature * np.linalg.eigvalsh(gram)[-1] + self.penalty.l2)

    def compute_batch_lipschitz(self, batch_size: int) -> float:
        """L for random batches: from the largest row's bound at size 1 to L at size n."""
        n = len(self.design)
        if batch_size >= n:
            return self.lipschitz
        max_squared_norm = np.einsum("ij,ij->i", self.augmented, self.augmented).max()
        row_lipschitz = float(self.loss.max_curvature * max_squared_norm + self.penalty.l2)
        return self.lipschitz + (row_lipschitz - self.lipschitz) * (n - batch_size) / (
            batch_size * (n - 1)
        )
