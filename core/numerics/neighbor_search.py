"""Exact nearest neighbors, for a block of queries at a time.

Approximate float32 distances select the candidates for each query. Direct float64 differences
then rank them, so that neither an offset nor rounding changes the result.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fitscope.arrays import Floats, Ints

from .blockwise import apply_rowwise, iterate_row_blocks
from .norms import norm
from .sorted_axis_index import make_axis_index

CACHE_BLOCK_SIZE = 1 << 17  # elements of a block that fits in the CPU cache
MIN_SAMPLE_SIZE = 8192
MAX_BLOCK_SIZE = 1 << 23
EPSILON = float(np.finfo(np.float32).eps)
UNDERFLOW = 1e-30
MAX_DIRECT_P = 8  # above this p, powers overflow float32, so the largest term is the bound

Approximate = NDArray[np.floating[Any]]


class NeighborSearch:
    """Finds the k rows of X nearest to a query. Of equally near rows, the earlier comes first."""

    def __init__(self, X: Floats, k: int, p: float) -> None:
        self.X, self.k, self.p = X, k, p
        n, d = X.shape
        self.center = np.median(X[:: n // 100 + 1], axis=0)
        normalized = apply_rowwise(np.subtract, X, self.center)
        self.scale = max(normalized.max(), -normalized.min()) or 1.0
        normalized /= self.scale
        self.axis_index = make_axis_index(normalized, k)
        if self.axis_index:
            normalized = normalized.take(self.axis_index.order, axis=0)
        self.columns = np.ones((d + 2, n), dtype=np.float32)  # each is (x, ‖x‖², 1)
        for rows in iterate_row_blocks(n, d):
            self.columns[:d, rows] = normalized[rows].T
        self.columns[d] = np.einsum("ij,ij->i", normalized, normalized)
        # The k nearest rows of a sample give a radius that excludes most other rows.
        self.stride = n // max(n // 16, 16 * k, MIN_SAMPLE_SIZE) or 1
        self.sample = np.ascontiguousarray(self.columns[:, :: self.stride])
        # A matrix product is efficient only for several queries at once.
        min_block_size = min(64, MAX_BLOCK_SIZE // max(n, d)) if p == 2 else 1
        self.block_size = max(CACHE_BLOCK_SIZE // max(n, d), min_block_size, 1)

    def iterate_blocks(self, queries: Floats) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Yield query indices with their (q, k) neighbor indices and distances, nearest first."""
        order, size = np.arange(len(queries)), self.block_size
        if self.axis_index:
            order = queries[:, self.axis_index.axis].argsort()
            # Sparse queries span a wide range of rows; dense ones can share the call overhead.
            dense_size = int((CACHE_BLOCK_SIZE * len(queries) / len(self.X)) ** 0.5)
            size = max(
                min(
                    dense_size,
                    CACHE_BLOCK_SIZE // self.axis_index.margin,
                    MAX_BLOCK_SIZE // len(self.X),
                ),
                1,
            )
        for start in range(0, len(queries), size):
            query_indices = order[start : start + size]
            with np.errstate(over="ignore", invalid="ignore"):  # a distant query can overflow
                neighbors = self._find_nearest(queries.take(query_indices, axis=0))
            yield query_indices, *neighbors

    def _find_nearest(self, Q: Floats) -> tuple[Ints, Floats]:
        query, row = self._find_candidates((Q - self.center) / self.scale)
        if self.axis_index:  # restore the original row indices and order
            pairs = np.sort(query * len(self.X) + self.axis_index.order[row])
            query, row = np.divmod(pairs, len(self.X))
        distances, chunk_size = np.empty(len(row)), CACHE_BLOCK_SIZE // Q.shape[1] + 1
        for start in range(0, len(row), chunk_size):
            chunk = slice(start, start + chunk_size)
            differences = Q.take(query[chunk], axis=0) - self.X.take(row[chunk], axis=0)
            distances[chunk] = self._compute_lengths(np.ascontiguousarray(differences.T))
        order = np.lexsort((distances, query))  # stable, so ties stay in row order
        best = order[np.searchsorted(query[order], np.arange(len(Q)))[:, None] + np.arange(self.k)]
        return row[best], distances[best] ** max(1 / self.p, 1)

    def _find_candidates(self, Q: Floats) -> tuple[Ints, Ints]:
        """Candidate (query, column) index pairs, with each query's columns in order."""
        approximate, compute_limit = self._approximate_squares, self._compute_squares_limit
        if self.p != 2:
            approximate, compute_limit = self._approximate_powers, self._compute_powers_limit
        sample, measured = self._select_sample(Q)
        table = approximate(Q, sample)
        limit = compute_limit(Q, self._bound_kth_smallest(table)).astype(np.float32)
        unbounded = np.flatnonzero(
            ~np.isfinite(limit)
        )  # the limit overflowed: every row is a candidate
        search_range = range(len(self.X))
        if self.axis_index and not len(unbounded):
            search_range = self.axis_index.find_range(Q, self._compute_axis_radii(Q, limit))

        def select_pairs(table: Approximate, start: int) -> tuple[Ints, Ints]:
            is_candidate = table <= limit
            is_candidate[unbounded] = True
            query, column = np.divmod(is_candidate.ravel().nonzero()[0], table.shape[1])
            return query, start + column

        pairs, width = (
            [select_pairs(table, measured.start)] if measured else [],
            max(CACHE_BLOCK_SIZE // len(Q), 1),
        )
        before = search_range.start, min(measured.start, search_range.stop)
        for low, high in before, (max(measured.stop, search_range.start), search_range.stop):
            for start in range(low, high, width):
                pairs.append(
                    select_pairs(approximate(Q, self.columns[:, start:high][:, :width]), start)
                )
        query, column = np.hstack(pairs)
        return query, column

    def _select_sample(self, Q: Floats) -> tuple[Approximate, range]:
        """Columns likely to include near rows, and their range if it is contiguous (else empty)."""
        if not self.axis_index:
            return self.sample, range(len(self.X) if self.stride == 1 else 0)
        sample_range = self.axis_index.estimate_neighbor_range(Q)
        stride = len(sample_range) // max(4 * CACHE_BLOCK_SIZE // len(Q), 16 * self.k) or 1
        return self.columns[
            :, sample_range.start : sample_range.stop : stride
        ], sample_range if stride == 1 else range(0)

    def _compute_axis_radii(self, Q: Floats, limit: Approximate) -> Floats:
        """(q,) the largest offset along one axis of a row whose distance is within `limit`."""
        radii = limit[:, 0].astype(np.float64) ** (1 if self.p > MAX_DIRECT_P else 1 / self.p)
        return np.asarray(1.001 * radii + 4 * EPSILON * np.abs(Q).max(axis=1))

    def _compute_lengths(self, differences: Floats) -> Floats:
        """Lengths along axis 0. For p < 1 the root is left off: it could overflow."""
        if self.p < 1:
            return np.asarray((np.abs(differences) ** self.p).sum(0))
        return norm(differences, self.p, axis=0)

    def _approximate_squares(self, Q: Floats, columns: Approximate) -> Approximate:
        """(q, n) ‖q − x‖², as −2q·x + ‖x‖² + ‖q‖²."""
        augmented = np.ones((len(Q), len(columns)), dtype=np.float32)
        augmented[:, :-2], augmented[:, -1] = -2 * Q, np.einsum("ij,ij->i", Q, Q)
        return augmented @ columns

    def _compute_squares_limit(self, Q: Floats, radius: Approximate) -> Approximate:
        """(q, 1) an upper bound for true neighbors, given that k rows are within `radius`."""
        squared_norms, radius = np.einsum("ij,ij->i", Q, Q)[:, None], np.abs(radius)
        limit: Approximate = (
            radius + 8 * len(self.columns) * EPSILON * (squared_norms + radius) + UNDERFLOW
        )
        return limit

    def _approximate_powers(self, Q: Floats, columns: Approximate) -> Approximate:
        """(q, n) Σ|q − x|ᵖ, or max|q − x| if p exceeds MAX_DIRECT_P."""
        d, is_large_p = Q.shape[1], self.p > MAX_DIRECT_P
        p, combine = (1, np.maximum) if is_large_p else (self.p, np.add)
        table = np.zeros((len(Q), columns.shape[1]), dtype=np.float32)
        term = np.empty_like(table)
        for q, x in zip(Q.T.astype(np.float32), columns[:d], strict=True):
            np.abs(np.subtract(q[:, None], x, out=term), out=term)
            if p != 1:
                term **= p
            combine(table, term, out=table)
        return table

    def _compute_powers_limit(self, Q: Floats, radius: Approximate) -> Approximate:
        d, is_large_p = Q.shape[1], self.p > MAX_DIRECT_P
        p = 1 if is_large_p else self.p
        root = max(p, 1)
        radius = (radius + UNDERFLOW) ** (1 / root) * (1 + 4 * (d + 8) * EPSILON)
        radius = radius + 2 * ((EPSILON * np.abs(Q) + UNDERFLOW) ** min(p, 1)).sum(1, keepdims=True)
        # ‖v‖ lies between max|v| and d^(1/p) times that.
        limit: Approximate = radius * d ** (1 / self.p) if is_large_p else radius**root
        return limit

    def _bound_kth_smallest(self, table: Approximate) -> Approximate:
        """(q, 1) a tight upper bound on the k-th smallest entry of each row of `table`."""
        q, n = table.shape
        groups = min(n, max(8 * self.k, min(n // 8, 256), min(n // 16, 1024)))
        minima = table[:, : n - n % groups].reshape(q, -1, groups).min(1)
        return np.partition(minima, self.k - 1, axis=1)[:, self.k - 1 : self.k]
