"""Estimates the memory of a scene, including the closure of its `frame` function."""

import gc
import sys
from collections.abc import Sequence
from types import FunctionType, ModuleType

import numpy as np

SAMPLE_COUNT = 3  # items of a long sequence from which its size is extrapolated
_SKIPPED_TYPES = {type(None), bool, int, float, np.float64}  # about as small as a reference
_SEQUENCE_TYPES = list, tuple
_CODE_TYPES = type, ModuleType


def estimate_size(root: object) -> int:
    """Return the approximate size of `root` in bytes. Long sequences are sampled for speed."""
    seen: set[int] = set()
    total = 0.0
    stack: list[tuple[object, float]] = [(root, 1.0)]
    while stack:
        item, weight = stack.pop()
        if id(item) in seen or isinstance(item, _CODE_TYPES):
            continue
        seen.add(id(item))
        referents = _get_referents(item)
        total += weight * (sys.getsizeof(item) + 24 * len(referents))
        if len(referents) > 4 * SAMPLE_COUNT and isinstance(item, _SEQUENCE_TYPES):
            # The first item is visited first, with weight 1, so objects shared by all items count
            # once.
            sample = referents[1 :: len(referents) // SAMPLE_COUNT]
            stack += [(referent, weight * len(referents) / len(sample)) for referent in sample]
            referents = referents[:1]
        stack += [
            (referent, weight) for referent in referents if type(referent) not in _SKIPPED_TYPES
        ]
    return int(total)


def _get_referents(item: object) -> Sequence[object]:
    if isinstance(item, np.ndarray):
        return [item.base]  # a view keeps the whole array alive
    if isinstance(item, FunctionType):
        return [item.__closure__, item.__defaults__]  # and not its module's globals
    return item if isinstance(item, _SEQUENCE_TYPES) else gc.get_referents(item)
