"""Operations with a NumPy form and a compiled form, so that one kernel runs either way.

NumPy is fast on whole arrays, and compiled code on scalars. A kernel therefore reads

    for j in iterate_indices(0, len(w)):
        w[j] -= rate * gradient[j]

In NumPy j is a slice, and the loop usually runs once. Compiled, j is each index in turn.
Both forms add short sums from left to right, so that their rounding is identical.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from fitscope.arrays import Bools, Floats
from fitscope.compiled import compiled_as

Selection = Any  # a slice (NumPy) or an index (compiled), or the elements that it selects

MAX_SLICE_ROWS = 4096  # a longer slice would not fit in the CPU cache
# Above these sizes BLAS is much faster, and its order of summation differs.
SMALL_BATCH_ROWS = 64
SMALL_BATCH_CELLS = 1024


def is_small_batch(row_count: int, column_count: int) -> bool:
    return row_count <= SMALL_BATCH_ROWS and row_count * column_count <= SMALL_BATCH_CELLS


@compiled_as(lambda start, stop: range(start, stop))
def iterate_indices(start: int, stop: int) -> Iterable[Selection]:
    if stop - start <= MAX_SLICE_ROWS:
        return (slice(start, stop),)
    return (slice(i, min(i + MAX_SLICE_ROWS, stop)) for i in range(start, stop, MAX_SLICE_ROWS))


@compiled_as(lambda mask, row: row if mask else -1)
def find_first_true(mask: Bools, rows: Selection) -> int:
    """The first index in `rows` at which `mask` is true, or −1."""
    i = int(mask.argmax())
    return int(rows.start + i) if mask[i] else -1


@compiled_as(lambda value, rows, row: value)
def get_row_value(values: Selection, rows: Selection, row: int) -> Any:
    """The element for `row` of `values`, which has one element for each of `rows`."""
    return values.item(row - rows.start)


@compiled_as(lambda a, b: a * b)
def sum_of_products(a: Selection, b: Selection) -> float:
    return float(np.vdot(a, b))


@compiled_as(lambda x: math.exp(x))
def exp(x: Floats) -> Floats:
    if x.ndim == 1 and len(x) <= SMALL_BATCH_ROWS:
        return np.array(list(map(math.exp, x.tolist())))
    return np.exp(x)


@compiled_as(lambda x, low, high: np.minimum(np.maximum(x, low), high))
def clip[T: (float, Floats)](x: T, low: T, high: T) -> T:
    """`np.clip` without its call overhead."""
    if isinstance(x, float):
        return min(max(x, low), high)
    return np.minimum(np.maximum(x, low), high)


def _multiply_matrices(left: Floats, X: Floats) -> Floats:
    """`dot` has half the call overhead of @, but would copy a non-contiguous X."""
    return left.dot(X) if X.flags.forc else left @ X


def _dot(x: Floats, w: Floats) -> Any:
    total = x[0] * w[0]
    for j in range(1, len(w)):
        total += x[j] * w[j]
    return total


@compiled_as(_dot)
def dot(X: Floats, w: Floats) -> Selection:
    """wᵀx for each row. The two forms may round differently."""
    return X.dot(w)


@compiled_as(_dot)
def compute_scores(X: Floats, weights: Floats) -> Selection:
    """wᵀx for each row: (n,), or (K, n) for K rows of weights."""
    if weights.ndim == 1 and is_small_batch(*X.shape):
        return np.add.accumulate(X * weights, 1)[:, -1]
    return _multiply_matrices(weights, X.T)


def _add_weighted_row(total: Floats, r: float, x: Floats) -> None:
    for j in range(len(total)):
        total[j] += r * x[j]


@compiled_as(_add_weighted_row)
def add_weighted_rows(total: Floats, r: Selection, X: Floats) -> None:
    """Add Σ rᵢxᵢ to `total`."""
    if r.ndim == 1 and len(X) > 1 and is_small_batch(*X.shape):
        total += np.add.reduce(r[:, None] * X)
    else:
        total += _multiply_matrices(r, X)
