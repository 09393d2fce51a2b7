"""Means, standard deviations and correlations from XᵀX, for well-conditioned X."""

from typing import NamedTuple

import numpy as np

from fitscope.arrays import Floats
from fitscope.numerics.blockwise import BLOCK_SIZE, apply_rowwise, iterate_product_blocks

# XᵀX squares the condition number, so it is used only while its own is below this.
MAX_CONDITION = 1e4


class Covariance(NamedTuple):
    mean: Floats  # (m,)
    std: Floats  # (m,) population standard deviations
    root: Floats  # (m, m) the upper triangular R with RᵀR = the correlations


def shift_to_origin(X: Floats) -> tuple[Floats, Floats]:
    """An origin near the mean, and X minus it. A large X is not copied if its mean is near 0."""
    sample = X[:: len(X) // 64 + 1]
    origin = np.ones(len(sample)) @ sample / len(sample)
    if X.size > BLOCK_SIZE and (np.abs(origin) <= np.abs(sample - origin).mean(axis=0)).all():
        return np.zeros_like(origin), X
    return origin, apply_rowwise(np.subtract, X, origin)


@np.errstate(all="ignore")
def compute_covariance(X: Floats) -> Covariance | None:
    """None if a column is nearly constant or a combination of others, or its squares overflow."""
    n, m = X.shape
    if n <= m:
        return None
    sums, products = np.zeros(m), np.zeros((m, m))
    for rows in iterate_product_blocks(n, m):
        block = X[rows]
        sums += np.ones(len(block)) @ block
        products += block.T @ block
    mean, rms = sums / n, np.sqrt(products.diagonal() / n)
    if not all(1e-140 < value < 1e140 for value in rms.tolist()):
        return None
    scaled = (products / n - mean * mean[:, None]) / (rms * rms[:, None])
    eigenvalues = np.linalg.eigvalsh(scaled)
    if not eigenvalues[0] * MAX_CONDITION >= max(eigenvalues[-1], 1):
        return None
    relative_std = np.sqrt(scaled.diagonal())
    return Covariance(mean, rms * relative_std, np.linalg.cholesky(scaled).T / relative_std)
