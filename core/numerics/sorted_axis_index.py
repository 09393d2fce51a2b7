"""Rows sorted along one axis. A row within r of a query is within r of it on that axis, so a
neighbor search need only scan a range of them. This is effective only with few columns."""

import numpy as np

from fitscope.arrays import Floats

MAX_COLUMNS = 4
MIN_ROWS = 1000


class SortedAxisIndex:
    def __init__(self, X: Floats, k: int) -> None:
        """X must be centered; k is the number of neighbors."""
        n, d = X.shape
        self.axis = int(np.abs(X[:: n // 100 + 1]).sum(axis=0).argmax())  # of the largest spread
        self.order = X[:, self.axis].argsort()
        self.coordinates = X[:, self.axis].take(self.order)
        # For uniform data, a query's neighbors are within this many sorted positions of it.
        self.margin = int(n * (k / n) ** (1 / d)) + k

    def find_range(self, Q: Floats, radii: Floats | float) -> range:
        """The range of sorted rows that covers every query's radius along the axis."""
        coordinates = Q[:, self.axis]
        first = self.coordinates.searchsorted((coordinates - radii).min(), "left")
        return range(first, self.coordinates.searchsorted((coordinates + radii).max(), "right"))

    def estimate_neighbor_range(self, Q: Floats) -> range:
        """A range of at least k sorted rows that is likely to contain the queries' neighbors."""
        spanned = self.find_range(Q, 0.0)
        return range(
            max(spanned.start - self.margin, 0), min(spanned.stop + self.margin, len(self.order))
        )


def make_axis_index(X: Floats, k: int) -> SortedAxisIndex | None:
    return SortedAxisIndex(X, k) if X.shape[1] <= MAX_COLUMNS and len(X) >= MIN_ROWS else None
