"""Assignment of rows to a test set or to cross-validation folds."""

import numpy as np

from fitscope.arrays import Bools, Ints
from fitscope.errors import InputError
from fitscope.numerics.seeded_random import draw_permutation
from fitscope.text import Message

from .training_data import Data


def held_out(data: Data, fraction: float, seed: int) -> Bools:
    """(n,) True for test rows: `fraction` of each class, leaving it at least one training row."""
    is_test = np.zeros(data.n, dtype=bool)
    for rows in _shuffle_by_class(data, seed):
        is_test[rows[: min(round(fraction * len(rows)), len(rows) - 1)]] = True
    if not is_test.any():
        raise InputError("test_fraction", Message("run.no_test", fraction=fraction, rows=data.n))
    return is_test


def assign_folds(ids: Ints, source_row_count: int, fold_count: int, seed: int) -> Ints:
    """Each row's fold. Source rows (ids from 0) are assigned round-robin in shuffled order, and
    added rows (ids from −1 down) continue the cycle. Adding or erasing a row therefore moves no
    other row, unless it empties a fold."""
    ranks = source_row_count - 1 - ids
    ranks[ids >= 0] = draw_permutation(source_row_count, seed).argsort()[ids[ids >= 0]]
    if len(np.unique(ranks % fold_count)) < fold_count:
        ranks = ranks.argsort().argsort()
    return ranks % fold_count


def _shuffle_by_class(data: Data, seed: int) -> list[Ints]:
    """The row indices of each class in random order; without classes, one array of all rows."""
    order = draw_permutation(data.n, seed)
    if not data.classes:
        return [order]
    labels = data.labels[order]
    return [order[labels == k] for k in range(len(data.classes))]
