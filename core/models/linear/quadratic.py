"""Minimize ½‖Aw − z‖² + Σ l1ⱼ|wⱼ| + ½ Σ l2ⱼwⱼ².

Penalized least squares is this problem, and so is each Newton step of logistic regression.
A has no more rows than columns, however many rows the data has.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fitscope.arrays import Floats
from fitscope.deadline import is_deadline_exceeded

from .orthonormal_basis import EPS, solve
from .penalties import soft_threshold

MAX_VARIANCE_INFLATION = 100


class Solution(NamedTuple):
    w: Floats
    fit: Floats  # Aw, without the cancellation of multiplying it out
    is_certain: bool  # False if rounding or the deadline prevented verifying the optimum


def update_coordinate(rho: float, squared_norm: float, l1: float, l2: float) -> float:
    """The optimal wⱼ given the other weights: S(ρⱼ, l1) / (‖xⱼ‖² + l2).

    ρⱼ is the product of column xⱼ with the residual of the fit without that column.
    """
    return soft_threshold(rho, l1) / (squared_norm + l2) if squared_norm else 0.0


class Quadratic(NamedTuple):
    A: Floats  # (r, m)
    z: Floats  # (r,)
    l1: Floats  # (m,)
    l2: Floats  # (m,)

    def minimize(self, start: Floats) -> Solution:
        """The exact minimum. A `start` near it saves time."""
        if self.l1.any():
            return self._solve_by_active_set(start)
        if len(start) > max(200, 2 * len(self.A)):
            return self._solve_wide_ridge()
        return Solution(*_solve_smooth(self.A, self.z, np.sqrt(self.l2), self.l1), True)

    def iterate_sweeps(self, start: Floats) -> Iterator[Floats]:
        """Coordinate descent: minimize over each weight in turn, and yield w after each sweep."""
        w, gram = start.tolist(), self.A.T @ self.A
        penalties = self.l1.tolist(), self.l2.tolist()
        per_weight = list(zip(gram, gram.diagonal().tolist(), *penalties, strict=True))
        while True:
            # Recomputed from A for each sweep, so that the rounding of AᵀA does not accumulate.
            correlations = (self.z - self.A.dot(start)).dot(self.A).tolist()
            changes = np.zeros(len(w))
            for j, (gram_row, squared_norm, l1, l2) in enumerate(per_weight):
                rho = correlations[j] - float(gram_row.dot(changes)) + squared_norm * w[j]
                updated = update_coordinate(rho, squared_norm, l1, l2)
                changes[j], w[j] = updated - w[j], updated
            yield (start := np.array(w))

    def _solve_wide_ridge(self) -> Solution:
        """Ridge's weights are a combination of A's rows, so there are only that many unknowns."""
        A, z, _, l2 = self
        free, penalized = np.flatnonzero(l2 == 0), np.flatnonzero(l2)
        penalized = penalized[
            np.argsort(-np.abs(A[:, penalized]).max(axis=0, initial=0.0))
        ]  # for a stable QR
        Q, R = np.linalg.qr(A[:, penalized].T)
        ridge = np.append(np.full(len(R), np.sqrt(l2.max())), l2[free])
        combination, fit = _solve_smooth(
            np.hstack((R.T, A[:, free])), z, ridge, np.zeros_like(ridge)
        )
        w = np.empty(len(l2))
        w[penalized], w[free] = Q @ combination[: len(R)], combination[len(R) :]
        return Solution(w, fit, True)

    def _solve_by_active_set(self, start: Floats) -> Solution:
        """Active-set method. For fixed signs |w| is linear and the minimum has a closed form.
        Remove weights that would change sign; add zero weights whose correlation exceeds l1."""
        A, z, l1, l2 = self
        column_norms = np.sqrt(np.square(A).sum(axis=0))
        # A ridge the size of rounding error keeps the closed form defined for collinear columns.
        ridge = np.where(l2 > 0, np.sqrt(l2), EPS * column_norms)
        rounding_error = 8 * EPS * column_norms * np.linalg.norm(z)  # of a correlation
        w = np.where(column_norms > 0, start, 0.0)
        signs, free = np.sign(w), (l1 == 0) & (column_norms > 0)
        fit, visited_signs = A @ w, set()
        while not is_deadline_exceeded():
            active = free | (signs != 0)
            target = np.zeros(len(w))
            target[active], fit = _solve_smooth(
                A[:, active], z, ridge[active], (l1 * signs)[active]
            )
            (flipped,) = (~free & (target * signs < 0)).nonzero()
            if len(flipped):
                zero_crossings = w[flipped] / (w[flipped] - target[flipped])
                w = w + zero_crossings.min() * (target - w)
                leaving = flipped[zero_crossings == zero_crossings.min()]
                w[leaving] = signs[leaving] = 0
                continue
            w = target
            correlations = (z - fit) @ A
            excess = np.where(active, 0, np.abs(correlations) - l1 - rounding_error)
            if (
                excess.max() <= 0 or signs.tobytes() in visited_signs
            ):  # only rounding can make a cycle
                is_uncertain = ~active & (rounding_error > l1)
                return Solution(
                    w, fit, bool((excess <= 1e-6 * l1).all() and not is_uncertain.any())
                )
            visited_signs.add(signs.tobytes())
            (violating,) = (excess > 0).nonzero()
            order = np.argsort(-excess[violating] / column_norms[violating], kind="stable")
            entering = violating[order[: 4 + active.sum() // 2]]
            signs[entering] = np.sign(correlations[entering])
        return Solution(w, A @ w, False)


@np.errstate(all="ignore")
def _solve_by_normal_equations(A: Floats, z: Floats, ridge: Floats, slope: Floats) -> Floats | None:
    """Several times faster than QR. None if the columns are too nearly collinear for it."""
    matrix = A.T @ A + np.diag(ridge * ridge)
    try:
        inverse = np.linalg.inv(matrix)
    except np.linalg.LinAlgError:
        return None
    inflations = (inverse.diagonal() * matrix.diagonal()).tolist()  # 1/(1 − R²) of each column
    if not all(0.99 < inflation < MAX_VARIANCE_INFLATION for inflation in inflations):
        return None
    return np.asarray(inverse @ (z @ A - slope), dtype=np.float64)


def _solve_smooth(A: Floats, z: Floats, ridge: Floats, slope: Floats) -> tuple[Floats, Floats]:
    """The w that minimizes ½‖Aw − z‖² + ½‖ridge·w‖² + slopeᵀw, and Aw.

    Ridge is least squares with one more row for each weight, and QR solves that without AᵀA.
    """
    if (w := _solve_by_normal_equations(A, z, ridge, slope)) is not None:
        return w, A @ w
    Q, R = np.linalg.qr(np.vstack((A, np.diag(ridge))))
    projection = z @ Q[: len(A)]
    if slope.any():
        projection -= solve(R.T, slope)
    w, stacked_fit = solve(R, projection), Q @ projection
    # The added rows' fit is ridge·w. Read a weight from there if solving for it cancelled more.
    has_cancellation = np.abs(R) @ np.abs(w) * ridge > 1e3 * np.abs(R.diagonal()) * np.linalg.norm(
        z
    )
    w[has_cancellation] = stacked_fit[len(A) :][has_cancellation] / ridge[has_cancellation]
    return w, stacked_fit[: len(A)]
