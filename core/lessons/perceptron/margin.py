"""The R and γ of the perceptron's bound, for rows z = y·(x, 1).

γ is the distance from the origin to the convex hull of the rows. Lawson and Hanson find it as a
least-squares problem in non-negative weights u: minimize ‖Zᵀu‖² + (Σu − 1)².
"""

from typing import NamedTuple

import numpy as np

from fitscope.arrays import Floats

MAX_ITERATIONS = 200


class Margin(NamedTuple):
    radius: float  # R, the length of the longest row
    gamma: float
    direction: Floats  # the unit (w; b) that gives every row a margin of at least γ

    @property
    def bound(self) -> float:
        return (self.radius / self.gamma) ** 2


def compute_max_margin(Z: Floats) -> Margin | None:
    """None if the rows are not separable, or rounding error prevents finding γ."""
    radius = float(np.linalg.norm(Z, axis=1).max())
    A = np.column_stack((Z / radius, np.ones(len(Z))))
    target = np.eye(1, A.shape[1], A.shape[1] - 1)[0]
    support, u = np.zeros(0, dtype=np.intp), np.zeros(0)
    for _ in range(MAX_ITERATIONS):
        descent = A @ (target - u @ A[support])
        row = int(descent.argmax())
        if descent[row] < 1e-14 or row in support:
            break
        support, u = np.append(support, row), np.append(u, 0.0)
        while ((optimum := np.linalg.lstsq(A[support].T, target, rcond=None)[0]) <= 0).any():
            # Step towards `optimum` until an entry of u reaches 0, and drop that row.
            max_steps = np.where(optimum <= 0, u / np.maximum(u - optimum, 1e-300), np.inf)
            u = np.delete(u + max_steps.min() * (optimum - u), max_steps.argmin())
            support = np.delete(support, max_steps.argmin())
        u = optimum
    nearest = u @ Z[support] / u.sum()
    distance = float(np.linalg.norm(nearest))
    gamma = float((Z @ nearest).min() / distance) if distance else 0.0
    # Any direction's margin is at most γ, and any point of the hull is at least γ away.
    return Margin(radius, gamma, nearest / distance) if gamma > 0.9999 * distance else None
