"""A cache of slow results that stay the same while something else is dragged."""

import pickle
from collections.abc import Callable, Hashable
from operator import itemgetter
from threading import Lock
from typing import Any

from cachetools import LRUCache

from fitscope.deadline import is_deadline_exceeded

MAX_CACHE_BYTES = 16_000_000

# Each entry is (size in bytes, value).
_cache: LRUCache[Hashable, tuple[int, Any]] = LRUCache(MAX_CACHE_BYTES, getsizeof=itemgetter(0))
_lock = Lock()


def remembered[T](key: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, or its cached result. `key` must hold everything that determines the result,
    with `Data.digest` for the rows. Both must be picklable, which is how they are measured."""
    full_key = compute.__code__, key
    with _lock:
        cached = _cache.get(full_key)
    value: T = cached[1] if cached else compute()
    # After the deadline, `value` may come from a run that stopped early.
    if not cached and not is_deadline_exceeded():
        size = len(pickle.dumps((key, value)))
        if size <= MAX_CACHE_BYTES:
            with _lock:
                _cache[full_key] = size, value
    return value
