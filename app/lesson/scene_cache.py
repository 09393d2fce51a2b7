"""An LRU cache of scenes, so that the pages that show one state share one build."""

from bisect import bisect_right
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import count
from threading import Lock
from time import process_time, thread_time
from typing import Any
from weakref import WeakValueDictionary

from cachetools import LRUCache, TTLCache

from fitscope.app.common.limits import MB, BusyError
from fitscope.app.execution.cost_estimate import is_heavy_scene
from fitscope.app.execution.threads import THREAD_BUDGET_SECONDS, ThreadBudgetExceededError
from fitscope.app.execution.worker_process import is_starved
from fitscope.deadline import get_remaining_seconds, is_deadline_exceeded
from fitscope.lessons import find_lesson
from fitscope.scene import Setup
from fitscope.scene.build import build_setup_and_scene
from fitscope.scene.panels import Scene
from fitscope.scene.state import LessonState
from fitscope.scene.user_table import UserTable

from .memory_size import estimate_size

MAX_SCENES = 600  # one for each student of a large class
MAX_CACHE_BYTES = 160 * MB
OVER_BUDGET_TTL_SECONDS = 20  # a scene that exceeded the thread budget skips threads this long


@dataclass
class CachedScene:
    setup: Setup[Any] | None
    scene: Scene
    size: int
    id: int = field(default_factory=count().__next__)
    open_count: int = 0  # the number of scene requests for it


SceneKey = tuple[bytes, str]


def _make_cache(max_bytes: int) -> LRUCache[SceneKey, CachedScene]:
    """Return a cache of `max_bytes`. A larger scene is stored, and evicts all others."""
    return LRUCache(max_bytes, getsizeof=lambda cached: min(cached.size, max_bytes))


_scenes = _make_cache(MAX_CACHE_BYTES)
_over_budget = TTLCache[SceneKey, bool](MAX_SCENES, OVER_BUDGET_TTL_SECONDS)
_size_by_shape = LRUCache[int, int](MAX_SCENES)
_build_locks: WeakValueDictionary[SceneKey, Lock] = WeakValueDictionary()
_lock = Lock()  # guards the four mappings above


def get_scene(state: LessonState, table: UserTable | None = None) -> CachedScene:
    key = _make_key(state, table)
    with _get_build_lock(key):
        return _get_cached(key) or _build_scene(key, state, table)


def get_scene_in_thread(state: LessonState, table: UserTable | None) -> CachedScene:
    """Like `get_scene`, but raise ThreadBudgetExceededError if it needs a scene worker."""
    key = _make_key(state, table)
    with _get_build_lock(key):
        if cached := _get_cached(key):
            return cached
        with _lock:
            is_over_budget = key in _over_budget
        if is_over_budget or is_heavy_scene(state, table):
            raise ThreadBudgetExceededError
        start = thread_time()
        cached = _build_scene(key, state, table)
        if _get_cached(key):
            return cached
        # A disconnection also expires the deadline, and does not show that the scene is slow.
        if not is_deadline_exceeded() or thread_time() - start > THREAD_BUDGET_SECONDS / 2:
            with _lock:
                _over_budget[key] = True
        raise ThreadBudgetExceededError


def get_scene_in_worker(state: LessonState, table: UserTable | None) -> CachedScene:
    """Like `get_scene`, but also cache a scene that is oversized or truncated by its deadline.

    Raise BusyError if the deadline passed because the process was starved of CPU time.
    """
    cpu_start, time_limit = process_time(), get_remaining_seconds()
    cached = get_scene(state, table)
    if is_deadline_exceeded() and is_starved(process_time() - cpu_start, time_limit):
        raise BusyError
    _store_scene(_make_key(state, table), cached)
    return cached


def _make_key(state: LessonState, table: UserTable | None) -> SceneKey:
    # The client chooses the table id in `state`, so the key uses the table's content digest.
    state_json = state.model_dump_json(exclude={"preset"})
    return sha256(state_json.encode()).digest(), table.digest if table else ""


def _get_build_lock(key: SceneKey) -> Lock:
    """Return the lock that makes concurrent requests for `key` wait for a single build."""
    with _lock:
        return _build_locks.setdefault(key, Lock())


def _get_cached(key: SceneKey) -> CachedScene | None:
    with _lock:
        return _scenes.get(key)


def _build_scene(key: SceneKey, state: LessonState, table: UserTable | None) -> CachedScene:
    setup, scene = build_setup_and_scene(find_lesson(state.lesson), state, table)
    cached = CachedScene(setup, scene, _estimate_scene_size(state, key[1], setup, scene))
    # Do not cache a scene that its deadline truncated, or one large enough to evict many others.
    if not is_deadline_exceeded() and cached.size <= _scenes.maxsize // 4:
        _store_scene(key, cached)
    return cached


def _estimate_scene_size(
    state: LessonState, digest: str, setup: Setup[Any] | None, scene: Scene
) -> int:
    """Return the size in bytes, memoized by shape: measuring costs 20% of a build, and a drag
    builds many scenes of one shape."""
    if setup is None:
        return estimate_size(scene)
    shape = (
        (state.lesson, state.source, state.options, digest, *scene.panels, len(scene.timeline.at)),
        tuple(len(track.states) for track in scene.tracks.values()),
        tuple((moment.sample.data.X.shape, len(moment.moves)) for moment in setup.moments),
        tuple(value for m in setup.moments for _, value in m.controls if type(value) is not float),
        (len(setup.data.classes), len(state.rows), *(len(edit.rows) for edit in state.edits)),
    )
    key = hash(repr(shape))
    with _lock:
        size = _size_by_shape.get(key)
    if size is None:
        size = estimate_size((setup, scene))
        with _lock:
            _size_by_shape[key] = size
    return size


def _store_scene(key: SceneKey, cached: CachedScene) -> None:
    with _lock:
        _scenes.pop(key, None)  # or its old size would count during eviction
        _scenes[key] = cached
        if len(_scenes) > MAX_SCENES:
            _scenes.popitem()


def find_tick(scene: Scene, position: int) -> int:
    return max(bisect_right(scene.timeline.at, position) - 1, 0)
