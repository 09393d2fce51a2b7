"""Distances for the transfer kernel: for a block of rows in NumPy, or compiled for one row.

Both add the squares column by column, so that a near-tie is resolved identically.
"""

from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.compiled import compilable, compiled_as
from fitscope.numerics.kernel_ops import Selection


@compilable
def _sum_squared_differences(z: Floats, center: Floats) -> float:
    total = 0.0
    for j in range(len(z)):
        total += (z[j] - center[j]) * (z[j] - center[j])
    return total


@compiled_as(_sum_squared_differences)
def compute_squared_distance(z: Floats, center: Floats) -> float:
    differences = z - center
    return float(np.add.accumulate(differences * differences)[-1])


def _find_nearest_center_loop(z: Floats, centers: Floats) -> int:
    best, minimum = 0, np.inf
    for c in range(len(centers)):
        d2 = _sum_squared_differences(z, centers[c])
        if d2 < minimum:
            best, minimum = c, d2
    return best


@compiled_as(_find_nearest_center_loop)
def find_nearest_center(z: Floats, centers: Floats) -> int:
    differences = z - centers
    differences *= differences
    return int(np.add.accumulate(differences, 1)[:, -1].argmin())


def _compute_transfer_costs_loop(z: Floats, label: int, centers: Floats, factors: Floats) -> Any:
    source_d2, target, minimum = 0.0, 0, np.inf
    for c in range(len(centers)):
        d2 = _sum_squared_differences(z, centers[c])
        if c == label:
            source_d2 = d2
        elif d2 * factors[c] < minimum:
            target, minimum = c, d2 * factors[c]
    return source_d2, target, minimum


@compiled_as(_compute_transfer_costs_loop)
def compute_transfer_costs(
    Z: Floats, labels: Selection, centers: Floats, factors: Floats
) -> tuple[Selection, ...]:
    """For each row: ‖z − c‖² to its current center, the index of the other center with the least
    cost factor·‖z − c‖², and that cost.
    """
    differences = np.subtract(Z.T.copy()[:, None, :], centers.T[:, :, None], order="C")
    differences *= differences
    d2, rows = np.add.reduce(differences), np.arange(len(Z))  # (k, m)
    source_d2 = d2[labels, rows]
    d2 *= factors[:, None]
    d2[labels, rows] = np.inf
    targets = d2.argmin(axis=0)
    return source_d2, targets, d2[targets, rows]
