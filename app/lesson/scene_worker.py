"""Worker processes for scenes that are too heavy for a thread.

A scene contains closures and cannot be pickled, so a connection sends all requests about it to
the process that built it. These processes are separate from the training pool, where one job can
take a minute.
"""

import asyncio
from functools import cache
from time import process_time

from cachetools import LRUCache

from fitscope.app.common.settings import get_settings
from fitscope.app.execution.limiter import ConcurrencyLimiter
from fitscope.app.execution.workers import Worker
from fitscope.scene.user_table import UserTable
from fitscope.tables import Table

from .delta_encoding import DeltaEncoder
from .requests import SceneQuery, SceneReply, handle_query
from .scene_cache import get_scene_in_worker

SCENE_TIMEOUT_SECONDS = 10
GRACE_SECONDS = 5
IDLE_TIMEOUT_SECONDS = 30  # then the process is killed, which frees users' tables
MAX_CACHED_TABLES = 4


class SceneWorker:
    def __init__(self) -> None:
        self.limiter = ConcurrencyLimiter(1, timeout=SCENE_TIMEOUT_SECONDS + GRACE_SECONDS)
        self._worker: Worker | None = None
        self._idle_timer: asyncio.TimerHandle | None = None

    async def run_query(
        self, query: SceneQuery, language: str, user_table: UserTable | None
    ) -> tuple[SceneReply, float]:
        """Return the reply to `query` and the CPU seconds that it took."""
        async with self.limiter:
            if self._idle_timer:
                self._idle_timer.cancel()
            if not (self._worker and self._worker.is_usable):
                self._worker = Worker()
            worker, digest = self._worker, user_table.digest if user_table else ""
            try:
                if user_table and not await worker.call(_has_table, digest):
                    await worker.call(_store_table, digest, user_table.table)
                job = (_handle_query, query, language, digest)
                return await worker.call(*job, seconds=SCENE_TIMEOUT_SECONDS, grace=GRACE_SECONDS)
            finally:
                self._idle_timer = asyncio.get_running_loop().call_later(
                    IDLE_TIMEOUT_SECONDS, worker.kill
                )


@cache
def _get_scene_workers() -> list[SceneWorker]:
    return [SceneWorker() for _ in range(get_settings().workers)]


def get_scene_limiters() -> list[ConcurrencyLimiter]:
    return [worker.limiter for worker in _get_scene_workers()]


def select_scene_worker(preferred: SceneWorker | None) -> SceneWorker:
    """Return the least loaded worker. `preferred` wins a tie, since it may have the user's
    table."""
    return min(
        _get_scene_workers(),
        key=lambda worker: (
            worker.limiter.running_count + worker.limiter.waiting_count,
            worker is not preferred,
        ),
    )


# The code below runs in the worker process.

_tables = LRUCache[str, UserTable](MAX_CACHED_TABLES)


def _has_table(digest: str) -> bool:
    return digest in _tables


def _store_table(digest: str, table: Table) -> None:
    _tables[digest] = UserTable(table, digest)


def _handle_query(query: SceneQuery, language: str, digest: str) -> tuple[SceneReply, float]:
    start = process_time()
    # A new Encoder makes the client reset its shared values.
    reply = handle_query(
        query, DeltaEncoder(language), get_scene_in_worker, _tables[digest] if digest else None
    )
    return reply, process_time() - start
