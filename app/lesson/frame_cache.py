"""An LRU cache of packed frames, for scenes that more than one page has opened."""

from threading import Lock

import numpy as np
from cachetools import LRUCache

from fitscope.app.common.limits import MB

from .delta_encoding import prepare_for_cache
from .scene_cache import CachedScene
from .serialization import Packed, Packer, SharedValue

MAX_CACHE_BYTES = 48 * MB
SCENE_TICK = -1  # the pseudo-tick of the packed scene itself

FrameKey = tuple[int, str, bool]  # scene id, language, and whether working tables are included


class FrameCacheEntry:
    """The frames packed so far for one FrameKey, and their size in bytes."""

    def __init__(self) -> None:
        self.frames: dict[int, Packed] = {}  # by tick
        self.size = 0
        self._shared: dict[int, SharedValue] = {}

    def add_frame(self, tick: int, frame: Packed) -> None:
        for key, item in frame.shared.items():
            if key not in self._shared:
                self._shared[key] = value = prepare_for_cache(item)
                self.size += value.nbytes if isinstance(value, np.ndarray) else len(value)
        shared = {key: self._shared[key] for key in frame.shared}
        self.frames[tick] = Packed(frame.text, shared)
        self.size += len(frame.text) + 100 * len(shared)


def _make_cache(max_bytes: int) -> LRUCache[FrameKey, FrameCacheEntry]:
    return LRUCache(max_bytes, getsizeof=lambda entry: entry.size)


_entries = _make_cache(MAX_CACHE_BYTES)
_lock = Lock()


def get_packed_frames(
    cached: CachedScene, ticks: list[int], language: str, working: bool
) -> list[Packed]:
    """Return the frames at `ticks`, of which the first may be SCENE_TICK."""
    if cached.open_count < 2:
        return _pack_frames(cached, ticks, language, working)
    key = cached.id, language, working
    with _lock:
        entry = _entries.setdefault(key, FrameCacheEntry())
    if missing_ticks := [tick for tick in ticks if tick not in entry.frames]:
        frames = _pack_frames(cached, missing_ticks, language, working)
        with _lock:
            # cachetools measures a value only on insertion, so reinsert the grown entry.
            _entries.pop(key, None)
            for tick, frame in zip(missing_ticks, frames, strict=True):
                entry.add_frame(tick, frame)
            if entry.size <= _entries.maxsize:
                _entries[key] = entry
    return [entry.frames[tick] for tick in ticks]


def _pack_frames(
    cached: CachedScene, ticks: list[int], language: str, working: bool
) -> list[Packed]:
    packer = Packer(language)
    packed_scene = [packer.pack_scene(cached.scene)] if SCENE_TICK in ticks else []
    return packed_scene + packer.pack_frames(cached.scene, ticks[len(packed_scene) :], working)
