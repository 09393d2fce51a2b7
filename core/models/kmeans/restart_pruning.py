"""Abandons restarts that converge slowly to a poor local minimum, which take most of the time."""

from collections.abc import Iterator

import numpy as np

from .state import KMeansState

MIN_PRUNING_ROWS = 4096  # with fewer rows, every restart runs to completion
MIN_RELATIVE_GAP = 0.01  # as a fraction of the best SSE
LOOKAHEAD_ROUNDS = 1000


def run_unless_pruned(states: Iterator[KMeansState], best: KMeansState) -> KMeansState | None:
    """The last of Lloyd's `states`, or None if the run is pruned.

    It is pruned once its SSE exceeds that of `best` by MIN_RELATIVE_GAP, and LOOKAHEAD_ROUNDS
    rounds at the current rate would not close the gap.
    """
    previous, target = -np.inf, _compute_between_cluster_ss(best)
    for state in states:
        if state.phase == "move":
            current = _compute_between_cluster_ss(state)
            expected_gain = LOOKAHEAD_ROUNDS * (current - previous)
            if target - current > max(MIN_RELATIVE_GAP * best.loss, expected_gain):
                return None
            previous = current
    return state


def _compute_between_cluster_ss(state: KMeansState) -> float:
    """The between-cluster sum of squares, which increases by as much as SSE decreases."""
    offsets = state.means - state.sums.sum(axis=0) / state.points.n
    return float(state.sizes @ np.square(offsets).sum(axis=1))
