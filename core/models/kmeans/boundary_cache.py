"""When Lloyd's centers move slowly, only rows near a cluster boundary can change cluster."""

import numpy as np

from fitscope.arrays import Floats
from fitscope.numerics.scaling import Scaling

from .distances import Points
from .state import PackedLabels, pack_labels

MIN_CACHING_ROWS = 4096
FIRST_CACHING_ROUND = 4  # most runs converge earlier
LOOKAHEAD_ROUNDS = 12


class BoundaryCache:
    """Gives the same labels as `Points.find_nearest_centroids`, but recomputes only boundary rows.

    If a row's second center is farther than its first by more than 2r, the first stays the
    nearest for as long as no center has moved by more than r.
    """

    def __init__(self, points: Points) -> None:
        self.points = points
        self.round_count = 0
        self.next_rebuild_round = FIRST_CACHING_ROUND
        self.radius = -1.0  # r; negative while the cache is empty
        self.anchor = self.previous_centers = np.zeros(points.d)

    def find_nearest_centroids(self, centers: Floats) -> PackedLabels:
        points, k = self.points, len(centers)
        if points.n < MIN_CACHING_ROWS:
            return pack_labels(points.find_nearest_centroids(centers), k)
        previous_centers, self.previous_centers = self.previous_centers, centers
        self.round_count += 1
        is_valid = _compute_max_displacement(self.anchor, centers) <= self.radius
        if not is_valid and self.round_count >= self.next_rebuild_round:
            is_valid = self._rebuild_cache(
                centers, LOOKAHEAD_ROUNDS * _compute_max_displacement(previous_centers, centers)
            )
        if not is_valid:
            return pack_labels(points.find_nearest_centroids(centers), k)
        labels = self.labels.copy()
        labels[self.rows] = self.boundary_points.find_nearest_centroids(centers)
        return labels

    def _rebuild_cache(self, centers: Floats, radius: float) -> bool:
        """Cache the labels for `radius`. Return False if too many rows are near a boundary."""
        points = self.points
        labels, rows = points.screen.screen_rows(centers, 2 * radius)
        if len(rows) > points.n // 3:
            self.next_rebuild_round = 3 * self.round_count // 2
            return False
        self.anchor, self.radius = centers, radius
        self.labels, self.rows = pack_labels(labels, len(centers)), rows
        self.boundary_points = Points(points.Z.take(rows, axis=0), Scaling.identity(points.d))
        return True


def _compute_max_displacement(before: Floats, after: Floats) -> float:
    return float(np.hypot.reduce(after - before, axis=1, initial=0.0).max())
