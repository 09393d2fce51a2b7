"""Lloyd's algorithm."""

from collections.abc import Generator
from typing import Any

import numpy as np

from fitscope.numerics.blockwise import BLOCK_SIZE

from .boundary_cache import BoundaryCache
from .distances import compute_cluster_sums, count_cluster_sizes
from .state import KMeansState, PackedLabels, Refill, compute_partition_fields


def run_lloyd(state: KMeansState) -> Generator[KMeansState, None, KMeansState]:
    """Alternate two steps until no row changes cluster. Neither step can increase SSE."""
    rows = BoundaryCache(state.points)
    while state.next_phase != "end":
        state = move_centroids(state) if state.next_phase == "move" else assign_rows(state, rows)
        yield state
    return state


def assign_rows(state: KMeansState, rows: BoundaryCache) -> KMeansState:
    """Assign each row to its nearest centroid."""
    labels = rows.find_nearest_centroids(state.centers)
    return _record_assignment(state, labels)


def move_centroids(state: KMeansState) -> KMeansState:
    """Move each centroid to the mean of its rows."""
    if not state.has_no_empty_cluster:
        return refill_empty_clusters(state, "move")
    means = state.sums / state.sizes[:, None]
    return state.advance("move", centers=means, next_phase="assign")


def _record_assignment(state: KMeansState, labels: PackedLabels) -> KMeansState:
    """The state with `labels`, their cluster sums and sizes, and updated counters."""
    points, k = state.points, state.k
    (changed_rows,) = (labels != state.packed).nonzero()
    changed_count = len(changed_rows)
    clusters: dict[str, Any] = {}
    if changed_count > points.n // 4 or (changed_count and points.Z.size < BLOCK_SIZE // 8):
        clusters = compute_partition_fields(points, labels.astype(np.intp), k)
    elif changed_count:
        # With few changed rows, an incremental update is faster than summing every row.
        Z = points.Z.take(changed_rows, axis=0)
        old, new = state.packed[changed_rows].astype(np.intp), labels[changed_rows].astype(np.intp)
        clusters = {
            "packed": labels,
            "sums": state.sums + compute_cluster_sums(Z, new, k) - compute_cluster_sums(Z, old, k),
            "sizes": state.sizes + count_cluster_sizes(new, k) - count_cluster_sizes(old, k),
        }
    return state.advance(
        "assign",
        next_phase="end" if not changed_count and state.is_centered else "move",
        changed=changed_count,
        passes=state.passes + 1,
        samples_seen=state.samples_seen + points.n,
        distances=state.distances + points.n * k,
        **clusters,
    )


def refill_empty_clusters(state: KMeansState, phase: str) -> KMeansState:
    """Give each empty cluster the row farthest from its center, never a cluster's only row."""
    points, labels, sizes = state.points, state.labels, state.sizes.copy()
    d2 = points.compute_squared_distances(state.centers, labels)
    refilled, is_improvement = [], False
    for cluster in np.flatnonzero(sizes == 0).tolist():
        row = int(np.where(sizes[labels] > 1, d2, -1).argmax())
        is_improvement |= d2[row] ** 0.5 > points.tolerances[row]
        sizes[labels[row]] -= 1
        labels[row] = cluster
        refilled.append(Refill(cluster, row))
        # Keep the next empty cluster from selecting the same point.
        d2 = np.minimum(d2, points.compute_squared_distances(points.Z[row]))
    clusters = compute_partition_fields(points, labels, state.k)
    return state.advance(
        phase,
        # Rows that differ only by rounding would be split and merged again indefinitely.
        next_phase="assign" if is_improvement else "end",
        centers=clusters["sums"] / clusters["sizes"][:, None],
        refilled=tuple(refilled),
        refill_count=state.refill_count + len(refilled),
        **clusters,
    )
