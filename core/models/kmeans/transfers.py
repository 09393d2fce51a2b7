"""MacQueen and Hartigan-Wong: visit the rows in order, and update two means after each move.

MacQueen moves x from A to B when          ‖x − c_B‖² <               ‖x − c_A‖².
Hartigan-Wong does when      n_B/(n_B + 1) ‖x − c_B‖² < n_A/(n_A − 1) ‖x − c_A‖²,
where the right side minus the left is exactly the decrease in SSE.
The kernel runs in NumPy or compiled (see `numerics.kernel_ops`).
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.compiled import compilable, run_kernel
from fitscope.deadline import is_deadline_exceeded
from fitscope.engine.model import StepBudget
from fitscope.numerics.blockwise import BLOCK_SIZE
from fitscope.numerics.kernel_ops import Selection, find_first_true, get_row_value, iterate_indices

from .distances import compute_cluster_sums
from .lloyd import refill_empty_clusters, run_lloyd
from .state import KMeansState, PackedLabels
from .transfer_distances import (
    compute_squared_distance,
    compute_transfer_costs,
    find_nearest_center,
)

# Z, how far rounding can shift a center near each row, and the relative error of a mean.
KernelRows = tuple[Floats, Floats, float]
KernelClusters = tuple[PackedLabels, Floats, Ints, Floats]  # labels, sums, sizes and centers

MAX_COORDINATES_PER_CALL = 1 << 24  # coordinates compared between two deadline checks


class Transfer(NamedTuple):
    point: int
    source: int
    target: int
    gain: float | None

    @property
    def phase(self) -> str:
        return "join" if self.source < 0 else "stay" if self.source == self.target else "transfer"


@compilable
def compute_transfer_gain(n_a: int, d2_a: float, n_b: int, d2_b: float) -> float:
    """Hartigan-Wong: SSE falls by this if a row moves from cluster A to B. d2 is ‖x − c‖²."""
    return n_a / (n_a - 1) * d2_a - n_b / (n_b + 1) * d2_b


def run_transfers(
    state: KMeansState, is_hartigan: bool, step_budget: StepBudget
) -> Generator[KMeansState, None, KMeansState]:
    """Yield the states up to convergence, and return the last."""
    while state.next_phase != "end":
        if state.next_phase == "visit" or state.is_centered:
            state = visit_rows(state, is_hartigan, step_budget(state.step))
        else:  # Lloyd's steps first produce a partition whose centers are its means
            state = next(run_lloyd(state))
        yield state
    return state


def visit_rows(state: KMeansState, is_hartigan: bool, max_steps: int) -> KMeansState:
    """Advance by 1 to `max_steps` steps. A step is a visit, or for Hartigan-Wong a transfer."""
    initial, n = state, state.points.n
    while state.step == initial.step:
        if is_deadline_exceeded():
            return initial
        is_pass_complete = state.next_phase == "visit" and state.cursor == n
        if is_pass_complete and not state.has_no_empty_cluster and state.sizes.sum() == n:
            return refill_empty_clusters(state, "refill")
        if is_pass_complete or state.next_phase != "visit" or not state.passes:
            state = _start_pass(state)
        state = _continue_pass(state, is_hartigan, max_steps)
        if state.cursor == n and not state.changed and state.has_no_empty_cluster:
            state = state.replace(next_phase="end")
            return state.advance("check") if is_hartigan else state
    return state


def _start_pass(state: KMeansState) -> KMeansState:
    # Recompute the sums, so that rounding errors do not accumulate across passes.
    state = state.replace(sums=compute_cluster_sums(state.points.Z, state.labels, state.k))
    passes = state.passes + 1
    return state.replace(
        centers=state.means, next_phase="visit", cursor=0, changed=0, passes=passes
    )


def _continue_pass(state: KMeansState, is_hartigan: bool, max_steps: int) -> KMeansState:
    points, start = state.points, state.cursor
    labels, sums, sizes = state.packed.copy(), state.sums.copy(), state.sizes.copy()
    centers = state.centers.copy()
    stop = min(points.n, start + max(1, MAX_COORDINATES_PER_CALL // centers.size))
    stop = stop if is_hartigan else min(stop, start + max_steps)
    rows = points.Z, points.tolerances, points.relative_rounding_error
    clusters = labels, sums, sizes, centers
    factors = np.empty((2, state.k))
    move_count, point, source, target, gain = run_kernel(
        transfer_rows, rows, is_hartigan, clusters, factors, start, stop, max_steps
    )
    last_move = Transfer(point, source, target, gain if source >= 0 else None)
    if is_hartigan and move_count:
        stop = point + 1
    elif point < stop - 1:
        last_move = Transfer(stop - 1, int(labels[stop - 1]), int(labels[stop - 1]), None)
    return state.advance(
        last_move.phase,
        steps=move_count if is_hartigan else stop - start,
        packed=labels if move_count else state.packed,
        sums=sums,
        sizes=sizes,
        centers=centers,
        cursor=stop,
        changed=state.changed + move_count,
        samples_seen=state.samples_seen + stop - start,
        distances=state.distances + (stop - start) * state.k,
        **last_move._asdict(),
    )


def transfer_rows(
    rows: KernelRows, is_hartigan: bool, clusters: KernelClusters, factors: Floats,
    start: int, stop: int, max_moves: int,
) -> tuple[int, int, int, int, float]:  # fmt: skip
    """Visit rows from `start` to `stop`, or until `max_moves` have moved, mutating `clusters`.

    Returns the number of moves, and the last move's row, source, target and gain.
    """
    Z, (labels, _, sizes, centers) = rows[0], clusters
    for c in iterate_indices(0, len(sizes)):
        _update_factors(factors, sizes, c, is_hartigan)
    move_count, last_move = 0, (-1, -1, -1, 0.0)
    row, block_rows, max_block_rows = start, 16, max(1, BLOCK_SIZE // centers.size)
    while row < stop and move_count < max_moves:
        if labels[row] < 0:
            target, gain = find_nearest_center(Z[row], centers), 0.0
        else:
            # Nothing changes until a row moves, so the rows before it can be tested as a block.
            end = min(row + min(block_rows, max_block_rows), stop)
            moving_row, target, source_d2 = _find_first_move(
                rows, labels, centers, factors, row, end
            )
            if moving_row < 0:
                row, block_rows = end, min(2 * block_rows, max_block_rows)
                continue
            row, block_rows = moving_row, (block_rows + 3 * (moving_row - row)) // 2 + 4
            if labels[row] < 0:
                continue
            n_a, n_b = int(sizes[labels[row]]), int(sizes[target])
            target_d2 = compute_squared_distance(Z[row], centers[target])
            gain = compute_transfer_gain(n_a, source_d2, n_b, target_d2)
        source = int(labels[row])
        if source >= 0:
            _update_cluster(clusters, source, Z[row], -1)
            _update_factors(factors, sizes, source, is_hartigan)
        _update_cluster(clusters, target, Z[row], 1)
        _update_factors(factors, sizes, target, is_hartigan)
        labels[row], last_move = target, (row, source, target, gain)
        row, move_count = row + 1, move_count + 1
    return move_count, last_move[0], last_move[1], last_move[2], last_move[3]


@compilable
def _find_first_move(
    rows: KernelRows, labels: PackedLabels, centers: Floats, factors: Floats, start: int, stop: int
) -> tuple[int, int, float]:
    """The first row that moves or is unassigned (or −1), its target, and its current ‖z − c‖²."""
    Z, tolerances, relative_rounding_error = rows
    leaving, entering = factors[0], factors[1]
    for i in iterate_indices(start, stop):
        source = labels[i]
        source_d2, target, cost = compute_transfer_costs(Z[i], source, centers, entering)
        # A move within rounding error could be undone and redone indefinitely.
        threshold = (1 - relative_rounding_error) * np.sqrt(source_d2 * leaving[source])
        is_improvement = np.sqrt(cost) + tolerances[i] < threshold
        row = find_first_true(is_improvement | (source < 0), i)
        if row >= 0:
            return row, get_row_value(target, i, row), get_row_value(source_d2, i, row)
    return -1, -1, 0.0


@compilable
def _update_cluster(clusters: KernelClusters, c: int, z: Floats, sign: int) -> None:
    """Add the row z to cluster c if `sign` is 1, or remove it if `sign` is −1."""
    _, sums, sizes, centers = clusters
    sizes[c] += sign
    for j in iterate_indices(0, len(z)):
        sums[c, j] = total = sums[c, j] + z[j] if sign > 0 else sums[c, j] - z[j]
        centers[c, j] = total / float(sizes[c])


@compilable
def _update_factors(factors: Floats, sizes: Ints, c: Selection, is_hartigan: bool) -> None:
    """Set the factors of ‖x − c‖² for leaving and entering c. That for emptying c is 0."""
    n = sizes[c]
    factors[0, c] = n * (n > 1) / (n - 1 + (n == 1)) if is_hartigan else (n > 1) * 1.0
    factors[1, c] = n / (n + 1) if is_hartigan else 1.0
