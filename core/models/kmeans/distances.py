"""The rows being clustered, and the search for their nearest centers."""

from functools import cached_property
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from fitscope.arrays import Floats, Ints
from fitscope.numerics.blockwise import BLOCK_SIZE, apply_rowwise, iterate_row_blocks
from fitscope.numerics.scaling import Scaling

MAX_NARROW_COLUMNS = 4  # up to this many columns, loop over rows innermost
Float32s = NDArray[np.float32]


def compute_pairwise_squared_distances(Z: Floats, centers: Floats) -> Floats:
    """(m, k), by direct subtraction. It takes m×k×d memory, so Z should be a block of rows."""
    if Z.shape[1] > MAX_NARROW_COLUMNS:
        differences = Z[:, None, :] - centers
        return cast(Floats, np.einsum("ikj,ikj->ik", differences, differences))
    # NumPy is slow along a short last axis, so put the rows there.
    differences = np.subtract(Z.T[:, None, :], centers.T[:, :, None], order="C")
    differences *= differences
    return cast(Floats, np.add.reduce(differences).T)


def find_nearest_centroids(X: Floats, centroids: Floats) -> Ints:
    """For each row x, the index of the centroid c with the least ‖x − c‖²."""
    return compute_pairwise_squared_distances(X, centroids).argmin(axis=1)


def compute_cluster_sums(Z: Floats, labels: Ints, k: int) -> Floats:
    """(k, d) the sum of each cluster's rows. Rows labelled −1 are ignored."""
    d = Z.shape[1]
    if d <= MAX_NARROW_COLUMNS:
        bins, totals = labels + 1, np.empty((k + 1, d))
        for j in range(d):
            totals[:, j] = np.bincount(bins, Z[:, j], k + 1)
        return totals[1:]
    if Z.size > BLOCK_SIZE and k <= 2 * d:  # then a product with the 0/1 memberships is faster
        clusters = np.arange(k)[:, None]
        parts = (
            (labels[rows] == clusters).astype(float) @ Z[rows]
            for rows in iterate_row_blocks(len(Z), d)
        )
        return cast(Floats, sum(parts))
    cells = np.arange((k + 1) * d).reshape(k + 1, d)
    sums = np.zeros(cells.size)
    for rows in iterate_row_blocks(len(Z), d):
        sums += np.bincount(cells.take(labels[rows], axis=0).ravel(), Z[rows].ravel(), cells.size)
    return sums.reshape(k + 1, d)[:k]


def count_cluster_sizes(labels: Ints, k: int) -> Ints:
    return np.bincount(labels + 1, minlength=k + 1)[1:]


class Points:
    """The rows Z = scaling.apply(X), between which distance is measured."""

    def __init__(self, X: Floats, scaling: Scaling) -> None:
        self.scaling = scaling
        is_identity = not scaling.center.any() and (scaling.scale == 1).all()
        self.Z = X if is_identity else scaling.apply(X)
        self.n, self.d = X.shape
        # The relative error that summing a cluster can leave in its mean.
        self.relative_rounding_error = 8 * float(np.finfo(np.float64).eps) * self.n**0.5

    @classmethod
    def prepare(cls, X: Floats, standardize: bool) -> Self:
        if standardize:
            return cls(X, Scaling.fit_standard(X))
        # A large offset would reduce the precision of the means. Subtracting it from values within
        # a factor of 2 of it is exact, so equal distances stay equal.
        offset = np.zeros(X.shape[1])
        for j in np.flatnonzero((np.abs(X[:32] - X[0]) <= np.abs(X[0]) / 2).all(axis=0)):
            if np.abs(X[:, j] - X[0, j]).max() <= abs(X[0, j]) / 2:
                offset[j] = X[0, j]
        return cls(X, Scaling(offset, np.ones(len(offset))))

    @cached_property
    def squared_norms(self) -> Floats:
        """(n,) ‖z‖²."""
        return cast(Floats, np.einsum("ij,ij->i", self.Z, self.Z))

    @cached_property
    def tolerances(self) -> Floats:
        """(n,) how far rounding can shift a center that lies near each row."""
        return cast(Floats, self.relative_rounding_error * np.sqrt(self.squared_norms))

    def count_distinct(self, limit: int) -> int:
        """The number of distinct rows. Counting stops early once it reaches `limit`."""
        seen: set[bytes] = set()
        for start in range(0, self.n, 32):
            seen.update(map(bytes, self.Z[start : start + 32] + 0.0))  # −0 + 0 is 0
            if len(seen) >= limit:
                break
        return len(seen)

    def compute_squared_distances(self, centers: Floats, labels: Ints | None = None) -> Floats:
        """(n,) each row's squared distance to `centers[label]`, or to one center if no `labels`."""
        if labels is None and self.d <= MAX_NARROW_COLUMNS and self.Z.size <= BLOCK_SIZE:
            return compute_pairwise_squared_distances(self.Z, centers[None])[:, 0]
        squares, ones = np.empty(self.n), np.ones(self.d)
        for rows in iterate_row_blocks(self.n, self.d):
            if labels is None:
                differences = apply_rowwise(np.subtract, self.Z[rows], centers)
            else:
                differences = self.Z[rows] - centers.take(labels[rows], axis=0)
            squares[rows] = np.square(differences, out=differences) @ ones
        return squares

    def approximate_squared_distances(self, row: int) -> Floats:
        """(n,) each row's squared distance to `Z[row]`, accurate to ten digits.

        ‖z‖² − 2zᵀc + ‖c‖² takes one matrix product. Rows where it cancels use direct subtraction.
        """
        Z, squared_norm = self.Z, self.squared_norms[row]
        if Z.size <= BLOCK_SIZE:
            return self.compute_squared_distances(Z[row])
        squares: Floats = Z @ (-2 * Z[row])
        squares += self.squared_norms
        squares += squared_norm
        (near_rows,) = (squares <= 1e-4 * squared_norm + 1e-290).nonzero()
        if len(near_rows) > self.n // 4:
            return self.compute_squared_distances(Z[row])
        squares[near_rows] = compute_pairwise_squared_distances(Z[near_rows], Z[row][None])[:, 0]
        return squares

    def compute_cluster_sse(self, centers: Floats, labels: Ints) -> Floats:
        squares = self.compute_squared_distances(centers, labels)
        return np.bincount(labels, squares, len(centers)).astype(np.float64)

    def find_nearest_centroids(self, centers: Floats) -> Ints:
        """(n,) each row's nearest center as direct subtraction gives it; on a tie, the first."""
        if self.n * centers.size <= BLOCK_SIZE // 8:
            return find_nearest_centroids(self.Z, centers)
        labels, ambiguous_rows = self.screen.screen_rows(centers)
        for part in iterate_row_blocks(len(ambiguous_rows), centers.size):
            rows = ambiguous_rows[part]
            labels[rows] = find_nearest_centroids(self.Z[rows], centers)
        return labels

    @cached_property
    def screen(self) -> Float32Screen:
        return Float32Screen(self.Z)


class Float32Screen:
    """Labels the unambiguous rows with one float32 matrix product.

    The nearest c has the least ‖c‖² − 2cᵀz. A row whose label could depend on rounding is reported
    as ambiguous.
    """

    def __init__(self, Z: Floats) -> None:
        n, d = Z.shape
        sample = Z[:: max(1, n // 256)]
        self.origin = sample.mean(axis=0)
        self.scale = float(np.abs(sample - self.origin).max()) or 1.0
        self.relative_error = 4 * (d + 4) * float(np.finfo(np.float32).eps)
        self.columns: Float32s = np.ones((d + 1, n), dtype=np.float32)  # (z; 1) for each row
        with np.errstate(over="ignore"):
            for rows in iterate_row_blocks(n, d):
                shifted = apply_rowwise(np.subtract, Z[rows], self.origin)
                shifted *= 1 / self.scale
                self.columns[:d, rows] = shifted.T
            self.squared_norms = np.einsum("ji,ji->i", self.columns[:d], self.columns[:d])
            self.margins = self.relative_error * self.squared_norms

    def screen_rows(self, centers: Floats, min_gap: float = 0.0) -> tuple[Ints, Ints]:
        """(n,) labels, and the rows whose two nearest centers may differ by at most `min_gap`."""
        n, k = self.columns.shape[1], len(centers)
        index_type = np.min_scalar_type(k)
        indices = np.arange(k, dtype=index_type)[:, None]
        labels, candidate_counts = np.empty(n, dtype=index_type), np.empty(n, dtype=index_type)
        with np.errstate(all="ignore"):  # an overflow only makes a row ambiguous
            C = (centers - self.origin) / self.scale
            squares = np.einsum("kj,kj->k", C, C)
            weights = np.column_stack([-2 * C, squares]).astype(np.float32)
            margin = np.float32(self.relative_error * squares.max() + 1e-30)
            min_gap = 1.01 * min_gap / self.scale
            for rows in iterate_row_blocks(n, k // 2 + 1):
                scores = weights @ self.columns[:, rows]  # (k, m)
                limit = scores.min(axis=0) + (self.margins[rows] + margin)
                if min_gap:  # (distance + min_gap)² − distance²
                    limit += min_gap * (2 * np.sqrt(limit + self.squared_norms[rows]) + min_gap)
                is_candidate = scores <= limit
                # With one candidate this sum is its index, and much faster than argmin.
                np.add.reduce(
                    is_candidate.view(np.uint8) * indices, dtype=index_type, out=labels[rows]
                )
                np.add.reduce(
                    is_candidate.view(np.uint8), dtype=index_type, out=candidate_counts[rows]
                )
        return labels.astype(np.intp), np.flatnonzero(candidate_counts != 1)
