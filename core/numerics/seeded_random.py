"""Seeded draws from NumPy's frozen RandomState, whose streams are the same in every release."""

import threading

import numpy as np

from fitscope.arrays import Floats, Ints


class _ThreadLocalGenerator(threading.local):
    """One RandomState for each thread: constructing one takes 30 times as long as reseeding."""

    def __init__(self) -> None:
        self.random = np.random.RandomState(0)


_generators = _ThreadLocalGenerator()


def draw_permutation(n: int, seed: int | list[int]) -> Ints:
    """A random permutation of range(n)."""
    _generators.random.seed(seed)
    return _generators.random.permutation(n)


def draw_uniform(shape: tuple[int, ...], seed: int) -> Floats:
    """Uniform samples from [0, 1)."""
    _generators.random.seed(seed)
    return _generators.random.random_sample(shape)
