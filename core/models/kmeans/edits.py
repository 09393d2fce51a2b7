"""Resuming a run after its centers, rows or parameters have changed."""

import numpy as np

from fitscope.arrays import Floats, Ints

from .distances import Points
from .state import KMeansState, compute_partition_fields


def match_labels(labels: Ints, old_X: Floats, new_X: Floats) -> Ints:
    """Labels for `new_X`: a row that is also in `old_X` keeps its label, and any other gets −1."""
    if np.array_equal(old_X, new_X):
        return labels
    # Insertion and deletion preserve row order, and equal rows may have different labels.
    labels_by_row: dict[bytes, list[int]] = {}
    for row, label in zip(old_X[::-1], labels[::-1].tolist(), strict=True):
        labels_by_row.setdefault(row.tobytes(), []).append(label)
    stacks = (labels_by_row.get(row.tobytes()) for row in new_X)
    return np.array([stack.pop() if stack else -1 for stack in stacks], dtype=np.intp)


def resume_state(
    state: KMeansState, points: Points, labels: Ints, centers: Floats, is_online: bool
) -> KMeansState:
    """`state` with new `points`, `labels` and `centers`.

    If `is_online`, visits continue from the new means, and an unassigned row joins a cluster when
    it is visited. Otherwise the next step assigns every row.
    """
    clusters = compute_partition_fields(points, labels, state.k)
    state = state.advance(
        "edit", 0, points=points, centers=centers, next_phase="assign", **clusters
    )
    if not is_online:
        return state
    # This pass can no longer establish convergence: `changed` ≥ 1 forces another.
    cursor, changed = min(state.cursor, points.n), max(state.changed, 1)
    return state.replace(centers=state.means, next_phase="visit", cursor=cursor, changed=changed)
