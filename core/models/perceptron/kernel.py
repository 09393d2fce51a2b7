"""The perceptron's kernel, which runs in NumPy or compiled (see `numerics.kernel_ops`).

X is (n, m + 1) with a last column of ones, so the last element of w is the intercept b.
`max_abs` holds the maximum absolute value of each column of X.
"""

import numpy as np

from fitscope.arrays import Bools, Floats, Ints
from fitscope.compiled import compilable
from fitscope.numerics.kernel_ops import (
    Selection,
    dot,
    find_first_true,
    iterate_indices,
    sum_of_products,
)

INITIAL_BLOCK_ROWS = 32
MAX_CELLS_PER_CALL = 50_000_000  # then the driver checks the deadline
EPSILON = float(np.finfo(np.float64).eps)


@compilable
def is_mistake(x: Floats, y: Selection, w: Floats, rounding_error: float) -> Selection:
    """y·wᵀx ≤ 0, with y = ±1: x is on the wrong side of the boundary, or on it."""
    return y * dot(x, w) <= rounding_error


@compilable
def correct_next_mistake(
    X: Floats, y: Floats, w: Floats, learning_rate: float, start: int, max_abs: Floats
) -> int:
    """w ← w + ηyx for the next mistake. Every x ends in 1, so the last weight is b."""
    i = find_next_mistake(X, y, w, start, max_abs)
    if i >= 0:  # -1: a whole pass found no mistake
        for j in iterate_indices(0, len(w)):
            w[j] += learning_rate * y[i] * X[i, j]
    return i


def run_updates(
    X: Floats,
    signs: Floats,
    max_abs: Floats,
    learning_rate: float,
    weights: Floats,
    cursors: Ints,
    is_converged: Bools,
    last_machine: int,
    max_updates: int,
) -> tuple[int, int, int]:
    """Make up to `max_updates` updates, mutating `weights`, `cursors` and `is_converged`.

    Returns the number of updates, the number of rows visited, and the last machine updated.
    """
    n, machine_count = len(X), len(weights)
    update_count, visit_count, machine = 0, 0, last_machine
    while update_count < max_updates and visit_count * len(max_abs) < MAX_CELLS_PER_CALL:
        machine = (machine + 1) % machine_count
        if is_converged[machine]:
            if is_converged.all():
                break
            continue
        w, y, start = weights[machine], signs[machine], int(cursors[machine])
        row = correct_next_mistake(X, y, w, learning_rate, start, max_abs)
        if row < 0:
            is_converged[machine] = True
            continue
        cursors[machine] = (row + 1) % n
        update_count += 1
        visit_count += (row - start) % n + 1
        last_machine = machine
    return update_count, visit_count, last_machine


@compilable
def find_next_mistake(X: Floats, y: Floats, w: Floats, start: int, max_abs: Floats) -> int:
    """The first misclassified row from `start` on, wrapping around once, or -1 if there is none."""
    n, rounding_error = len(X), _estimate_rounding_error(max_abs, w)
    remaining, block_rows = n, INITIAL_BLOCK_ROWS
    # Mistakes become rarer as training proceeds, so the block grows after each one without any.
    while remaining:
        stop = min(start + block_rows, start + remaining, n)
        for rows in iterate_indices(start, stop):
            row = find_first_true(is_mistake(X[rows], y[rows], w, rounding_error), rows)
            if row >= 0:
                return row
        start, remaining, block_rows = stop % n, remaining - (stop - start), 4 * block_rows
    return -1


def count_mistakes(X: Floats, y: Floats, max_abs: Floats, w: Floats) -> int:
    return int(np.count_nonzero(is_mistake(X, y, w, _estimate_rounding_error(max_abs, w))))


@compilable
def _estimate_rounding_error(max_abs: Floats, w: Floats) -> float:
    """An upper bound on the rounding error of wᵀx."""
    max_score = 0.0
    for j in iterate_indices(0, len(w)):
        max_score += sum_of_products(max_abs[j], np.abs(w[j]))
    return 2 * len(w) * EPSILON * max_score
