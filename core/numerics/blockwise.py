"""Array operations for tables of many short rows, where NumPy's per-row overhead dominates."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fitscope.arrays import Floats, Ints

BLOCK_SIZE = 1 << 16  # elements of a temporary array that fits in the CPU cache
FOLDED_ROW_SIZE = 2048
MAX_LINEAR_SCAN = 16


def iterate_row_blocks(n: int, width: int) -> Iterator[slice]:
    row_count = max(1, BLOCK_SIZE // width)
    return (slice(start, start + row_count) for start in range(0, n, row_count))


def iterate_product_blocks(n: int, width: int) -> Iterator[slice]:
    """Row slices for a matrix product with `width` × `width` terms for each row."""
    row_count = max(2 * BLOCK_SIZE // width, 256)
    return (slice(start, start + row_count) for start in range(0, n, row_count))


def _get_fold_count(X: Floats) -> int:
    """The number of consecutive rows to process as one long row."""
    is_foldable = X.ndim == 2 and X.size >= 4 * FOLDED_ROW_SIZE and X.flags.c_contiguous
    return FOLDED_ROW_SIZE // X.shape[1] if is_foldable else 1


def apply_rowwise(operation: np.ufunc, X: Floats, row: Floats, out: Floats | None = None) -> Floats:
    """`operation(X, row)`, such as X − row. `out` may be X itself."""
    if (fold_count := _get_fold_count(X)) < 2:
        return operation(X, row, out=out)  # type: ignore[no-any-return]
    out = np.empty(X.shape) if out is None else out
    folded_end, tiled_row = len(X) - len(X) % fold_count, np.empty((fold_count, X.shape[1]))
    tiled_row[:] = row
    operation(
        X[:folded_end].reshape(-1, *tiled_row.shape),
        tiled_row,
        out=out[:folded_end].reshape(-1, *tiled_row.shape),
    )
    operation(X[folded_end:], row, out=out[folded_end:])
    return out


def append_column(array: Floats, last: Floats | float) -> Floats:
    """Append `last` to `array` along its last axis, such as a column of ones."""
    joined = np.empty((*array.shape[:-1], array.shape[-1] + 1))
    joined[..., :-1], joined[..., -1] = array, last
    return joined


def transpose_contiguous(X: Floats) -> Floats:
    """Xᵀ as a contiguous array, copied in blocks of rows so that X is read only once."""
    columns = np.empty(X.shape[::-1])
    for rows in iterate_row_blocks(len(X), 8 * X.shape[1] or 1):
        columns[:, rows] = X[rows].T
    return columns


def compute_column_max_abs(X: Floats) -> Floats:
    """(d,) the largest |x| in each column."""
    if (fold_count := _get_fold_count(X)) >= 2:
        folded_end = len(X) - len(X) % fold_count
        folded = X[:folded_end].reshape(-1, fold_count, X.shape[1])
        X = np.vstack((folded.max(axis=0), folded.min(axis=0), X[folded_end:]))
    return np.asarray(np.abs(X).max(axis=0))


def argmax_columns(scores: Floats) -> Ints:
    """`scores.argmax(0)`, faster for a few long rows, which NumPy scans column by column."""
    if len(scores) > MAX_LINEAR_SCAN or scores.shape[1] < FOLDED_ROW_SIZE:
        return np.asarray(scores.argmax(0))
    maxima = scores.max(0)
    indices, is_before_max = (
        np.zeros(len(maxima), dtype=np.uint8),
        np.ones(len(maxima), dtype=np.bool_),
    )
    for row in scores[:-1]:
        is_before_max &= row < maxima
        indices += is_before_max.view(np.uint8)
    return indices.astype(np.intp)


@contextmanager
def pause_garbage_collector() -> Iterator[None]:
    """Disable the garbage collector, which would repeatedly traverse newly allocated lists."""
    if not gc.isenabled():  # the caller that disabled it, possibly in another thread, restores it
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@pause_garbage_collector()
def to_nested_lists(X: Floats) -> Any:
    return X.tolist()


def find_distinct_values(values: NDArray[Any]) -> NDArray[Any]:
    """The sorted distinct values. If they are few, sorting is much faster than np.unique."""
    sorted_values = np.sort(values)
    return np.concatenate(
        (sorted_values[:1], sorted_values[1:][sorted_values[1:] != sorted_values[:-1]])
    )


def find_sorted_indices(sorted_values: NDArray[Any], values: NDArray[Any]) -> Ints:
    """The index of each value in `sorted_values`; the last index for a value above them all."""
    if len(sorted_values) > MAX_LINEAR_SCAN or len(values) < 64 * len(sorted_values):
        return sorted_values[:-1].searchsorted(values)
    indices = np.zeros(len(values), dtype=np.uint8)
    for value in sorted_values[:-1]:
        indices += (values > value).view(np.uint8)
    return indices.astype(np.intp)
