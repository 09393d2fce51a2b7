"""Initialization of k-means."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.deadline import is_deadline_exceeded
from fitscope.numerics.seeded_random import draw_permutation, draw_uniform

from .distances import Points

SelectionRule = Literal["kmeans++", "random", "first_k", "farthest"]

SEGMENT_ROWS = 512


class Pick(NamedTuple):
    row: int
    # (n,) each row's squared distance to the nearest center picked before. None for the first.
    d2: Floats | None


def draw_restart_numbers(seed: int, k: int, restart_count: int = 1) -> Floats:
    """(restart_count, k) numbers in [0, 1): all the randomness of each restart."""
    return draw_uniform((restart_count, k), seed)


def select_seed_rows(points: Points, rule: SelectionRule, draws: Floats) -> Iterator[Pick]:
    """The rows that become centers, one for each draw."""
    row = 0 if rule == "first_k" else int(draws[0] * points.n)
    yield Pick(row, None)
    d2 = np.full(points.n, np.inf)
    for draw in draws[1:]:
        if is_deadline_exceeded():  # the run ends here, but still needs k centers to report
            yield Pick(int(draw * points.n), None)
            continue
        # Rounding can change the argmax among equidistant rows, but is negligible for sampling.
        is_exact = rule == "farthest"
        new_d2 = (
            points.compute_squared_distances(points.Z[row])
            if is_exact
            else points.approximate_squared_distances(row)
        )
        d2 = np.minimum(d2, new_d2, out=new_d2)
        if rule == "kmeans++":
            row = _sample_row(d2, draw)
        elif rule == "random":
            row = _sample_row(
                np.sign(d2), draw
            )  # uniformly among the rows that are not at a center
        elif rule == "farthest":
            row = int(d2.argmax())
        else:
            row += 1
        yield Pick(row, d2)


def _sample_row(weights: Floats, draw: float) -> int:
    """Row i, with probability proportional to weights[i]."""
    if len(weights) <= 8 * SEGMENT_ROWS:
        cumulative = weights.cumsum()
        return _find_first_above(cumulative, draw * cumulative[-1])
    # A cumulative sum is slow, so locate the segment first and accumulate only within it.
    cumulative = np.add.reduceat(weights, np.arange(0, len(weights), SEGMENT_ROWS)).cumsum()
    segment = _find_first_above(cumulative, threshold := draw * cumulative[-1])
    start, offset = segment * SEGMENT_ROWS, cumulative[segment - 1] if segment else 0.0
    return start + _find_first_above(
        weights[start : start + SEGMENT_ROWS].cumsum(), threshold - offset
    )


def _find_first_above(cumulative: Floats, threshold: float) -> int:
    return min(int(cumulative.searchsorted(threshold, side="right")), len(cumulative) - 1)


def draw_random_partition(n: int, draws: Floats) -> Ints:
    """(n,) random labels with cluster sizes that differ by at most 1, so that none is empty."""
    order = draw_permutation(n, int(draws[0] * 2**32))
    return (order % len(draws)).astype(np.intp)
