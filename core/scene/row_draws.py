"""Random draws by row id, so that adding or erasing a row leaves the other rows' draws alone."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray

from fitscope.arrays import Ints
from fitscope.numerics.seeded_random import draw_permutation, draw_uniform


def get_shuffled_order(ids: Ints, source_row_count: int, seed: int) -> Ints:
    """Indices into `ids`. Source rows keep their order in `shuffled(source_row_count, seed)`, and
    each added row (id < 0) is inserted at a random position that depends on `seed` and its id."""
    keys, is_added = np.empty(len(ids)), ids < 0
    keys[~is_added] = draw_permutation(source_row_count, seed).argsort()[ids[~is_added]] + 0.5
    draws = [draw_uniform((), _get_row_seed(seed, row_id)) for row_id in ids[is_added].tolist()]
    keys[is_added] = source_row_count * np.array(draws)
    return keys.argsort(kind="stable")


def draw_by_row(
    draw: Callable[[RandomState, Any], Any],
    draw_count: int,
    ids: Ints,
    source_row_count: int,
    seed: int,
) -> NDArray[Any]:
    """(draw_count, len(ids)) from `draw(random, shape)`. Source rows keep their columns of one
    draw for the whole source, and each added row (id < 0) has a seed of its own."""
    random = RandomState(seed)
    values: NDArray[Any] = draw(random, (draw_count, source_row_count))[:, np.maximum(ids, 0)]
    for index in np.flatnonzero(ids < 0).tolist():
        random.seed(_get_row_seed(seed, int(ids[index])))
        values[:, index] = draw(random, draw_count)
    return values


def _get_row_seed(seed: int, row_id: int) -> int:
    return (seed + row_id * 2654435761) % 2**32
