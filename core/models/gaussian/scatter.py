"""Class scatter along a direction: Fisher's criterion, its gradient and its maximum."""

from functools import cached_property
from math import hypot

import numpy as np

from fitscope.arrays import Floats

from .class_statistics import compute_whitening_matrix


class Scatter:
    """The between-class scatter S_B and the within-class scatter S_W.

    S_B is the mean of (μ_k − μ_l)(μ_k − μ_l)ᵀ over pairs of classes, weighted by their sizes.
    A parameter `w` is one direction (d,) or many (..., d).
    """

    def __init__(self, means: Floats, shares: Floats, within: Floats) -> None:
        self.means, self.proportions, self.within = means, shares, within
        self.center = means[0] + shares @ (means - means[0])
        weights = np.sqrt(2 * shares / (1 - shares @ shares))
        self.weighted_offsets = weights[:, None] * (means - self.center)  # (K, d); S_B = gapsᵀ gaps
        self.whitening_matrix = compute_whitening_matrix(within)

    @property
    def between(self) -> Floats:
        return np.asarray(self.weighted_offsets.T @ self.weighted_offsets)

    def between_along(self, w: Floats) -> Floats:
        """wᵀS_B w. For two classes, (wᵀ(μ₁ − μ₀))²."""
        return np.asarray(np.vecdot(projected_gaps := w @ self.weighted_offsets.T, projected_gaps))

    def within_along(self, w: Floats) -> Floats:
        """wᵀS_W w."""
        return np.asarray(np.vecdot(w @ self.within, w))

    def criterion(self, w: Floats) -> Floats:
        """J(w) = wᵀS_B w / wᵀS_W w."""
        return self.between_along(w) / self.within_along(w)

    def gradient(self, w: Floats) -> Floats:
        """∇J = 2(S_B w − J S_W w) / wᵀS_W w."""
        between, within = (
            w.dot(self.weighted_offsets.T).dot(self.weighted_offsets),
            w.dot(self.within),
        )  # S_B w and S_W w
        denominator = np.vecdot(within, w)[..., None]
        J = np.vecdot(between, w)[..., None] / denominator
        return np.asarray((between - J * within) * (2 / denominator))

    @cached_property
    def trace(self) -> float:
        """tr(S_W⁻¹S_B): the sum of J over the best directions."""
        return float(((self.weighted_offsets @ self.whitening_matrix) ** 2).sum())

    def compute_best_directions(self) -> Floats:
        """The leading eigenvectors of S_W⁻¹S_B. For two classes, w ∝ S_W⁻¹(μ₁ − μ₀)."""
        # Whitening makes S_W the identity, so they are the principal axes of the means.
        axes = np.linalg.svd(self.weighted_offsets @ self.whitening_matrix, full_matrices=False).Vh
        return self.orient_directions(axes[: len(self.means) - 1] @ self.whitening_matrix.T)

    def orient_directions(self, directions: Floats) -> Floats:
        """Fix signs: toward the second of two classes, or else first non-zero entry positive."""
        if len(self.means) == 2:
            signs = directions @ self.weighted_offsets[1]
        else:
            magnitudes = np.abs(directions) * np.sqrt(self.within.diagonal())
            signs = directions[np.arange(len(magnitudes)), (magnitudes > 1e-9).argmax(1)]
        return np.where(signs[:, None] < 0, -directions, directions)

    def orthonormalize(self, directions: Floats) -> Floats:
        """Gram-Schmidt under S_W: each has wᵀS_W w = 1, and wᵀS_W v = 0 with those before it."""
        whitened = directions.dot(self._whitening_map)
        for i, v in enumerate(whitened):
            norm = hypot(*v.tolist())
            if i:
                v -= whitened[:i].dot(v).dot(whitened[:i])
            residual_norm = hypot(*v.tolist())
            if not 1e-100 < 0.01 * norm < residual_norm:
                # v is nearly dependent on the earlier rows. QR still gives an orthogonal one.
                Q, R = np.linalg.qr((directions @ self._whitening_map).T)
                return np.asarray((self.whitening_matrix @ np.where(R.diagonal() < 0, -Q, Q)).T)
            v /= residual_norm
        return np.asarray(whitened.dot(self.whitening_matrix.T))

    @cached_property
    def _whitening_map(self) -> Floats:
        """Maps a direction to the coordinates in which S_W is the identity."""
        return np.asarray(self.within @ self.whitening_matrix)
