"""Detect that unpenalized logistic regression has no finite optimum.

That holds exactly when some direction raises a margin (the true class's score minus another's)
and lowers none: J then decreases along it indefinitely. The test finds such a direction and
ignores the size of the weights, so classes that barely overlap are not reported as separated.
"""

import numpy as np

from fitscope.arrays import Bools, Floats, Ints
from fitscope.text import Message

from .newton import QuadraticApproximation

BOUNDARY_TOLERANCE = 1e-11  # rows this close to a boundary, in standard deviations, are on it


def detect_separation(current: QuadraticApproximation) -> Message | None:
    """The separation message if Newton's method at `current` proves separation, else None."""
    problem = current.problem
    if problem.penalty.is_active:
        return None
    # Below this total, every row gives its own class more than e^−0.25. No residual exceeds it.
    if current.residual.max() < 0.25 and current.value * current.n < 0.25:
        return Message("logistic.separated")
    # Separation is possible only if J has almost stopped decreasing while the scores still change.
    step = current.newton_step
    predicted_decrease = (
        -float(current.gradient @ (step.target.u - current.point.u).ravel()) * current.n
    )
    if predicted_decrease > 1e-4 or current.is_near_optimum:
        return None
    labels = problem.data.labels
    # Diverging margins are large by now. Find a direction that leaves the other margins unchanged.
    margins = _compute_margins(current.scores, labels)
    is_fixed = margins < min(-np.log(max(predicted_decrease, 1e-300)) - 3, 25)
    u = (
        current.point.u
        if current.point.u.ndim == 2
        else np.array((-current.point.u, current.point.u)) / 2
    )
    null_space = _compute_null_space(current.columns, labels, is_fixed)
    direction = (null_space.T @ (null_space @ u.ravel())).reshape(u.shape)
    margin_changes = _compute_margins(direction @ current.columns, labels)
    if (
        margin_changes.max() < 1
        or margin_changes.min() < -100 * BOUNDARY_TOLERANCE * np.linalg.norm(direction)
    ):
        return None
    return Message("logistic.partly_separated")


def _compute_margins(scores: Floats, labels: Ints) -> Floats:
    """(K, n) each row's score for its own class minus that for class k."""
    if scores.ndim == 1:
        scores = np.array((np.zeros_like(scores), scores))
    return scores[labels, np.arange(len(labels))] - scores


def _compress_rows(rows: Floats) -> Floats:
    """No more rows than columns, with the same null space."""
    return np.asarray(np.linalg.qr(rows, mode="r"))


def _compute_null_space(columns: Floats, labels: Ints, is_fixed: Bools) -> Floats:
    """Orthonormal rows spanning the changes to u that preserve every margin in `is_fixed`."""
    K, size = len(is_fixed), len(columns)
    constraints: Floats = np.zeros((1, K * size))
    for label in range(K):
        blocks = [constraints]
        for other in set(range(K)) - {label}:
            rows = _compress_rows(columns[:, is_fixed[other] & (labels == label)].T)
            block = np.zeros((len(rows), K, size))
            block[:, label], block[:, other] = rows, -rows
            blocks.append(block.reshape(-1, K * size))
        constraints = _compress_rows(np.vstack(blocks))
    _, singular, right = np.linalg.svd(constraints)
    return right[np.count_nonzero(singular > BOUNDARY_TOLERANCE * max(singular[0], 1.0)) :]
