"""Computes a streamed run: in threads while its batches are short, then in a worker process."""

import asyncio
from functools import partial
from time import monotonic

from fitscope.app.common.json_codec import parse_json
from fitscope.app.common.limits import SMALL_BODY_BYTES
from fitscope.app.common.settings import get_settings
from fitscope.app.execution.cost_estimate import is_heavy_experiment
from fitscope.app.execution.threads import run_with_fallback
from fitscope.app.execution.workers import Worker
from fitscope.deadline import Deadline
from fitscope.errors import InputError

from .replay import Batch, Replay, RunSpec, compute_worker_batch, start_worker_replay

FIRST_BATCH_SIZE = 4
IDLE_TIMEOUT_SECONDS = 2  # before the worker of a client that is not reading is released


def _is_light(spec: RunSpec) -> bool:
    edits = [dict(edit) for edit in spec.edits]
    try:
        return len(spec.body) <= SMALL_BODY_BYTES and not is_heavy_experiment(
            parse_json(spec.body), edits
        )
    except InputError:  # the run reports it
        return True


class StreamRunner:
    def __init__(self, spec: RunSpec) -> None:
        self._spec = spec
        self._use_thread = _is_light(spec)
        self._replay: Replay | None = None
        self._worker: Worker | None = None
        self._idle_timer: asyncio.TimerHandle | None = None
        self._sent_count = 0
        self._remaining_seconds = get_settings().time_limit

    async def compute_batch(self, max_frames: float) -> Batch:
        """Return at most `max_frames` more frames. Only computation counts toward the time
        limit."""
        # Batches start small, to keep the time to the first frame low under load.
        max_frames = min(max_frames, FIRST_BATCH_SIZE + 2 * self._sent_count)
        batch = await run_with_fallback(
            partial(self._compute_in_thread, max_frames) if self._use_thread else None,
            partial(self._compute_in_worker, max_frames),
        )
        self._sent_count += batch.frame_count
        self._remaining_seconds -= batch.seconds
        return batch

    def close(self) -> None:
        """Release the worker. If the client requests more frames, the run is replayed."""
        if self._idle_timer:
            self._idle_timer.cancel()
        if self._worker:
            self._worker.release()
            self._worker = None

    def _compute_in_thread(self, max_frames: float) -> Batch:
        self._replay = self._replay or Replay(self._spec)
        if self._remaining_seconds > 0:
            return self._replay.compute_batch(max_frames)
        with Deadline(0):
            return self._replay.compute_batch(max_frames)

    async def _compute_in_worker(self, max_frames: float) -> Batch:
        self._use_thread, self._replay = False, None
        if self._idle_timer:
            self._idle_timer.cancel()
        if not self._worker:
            self._worker = await Worker.acquire()
            start = monotonic()
            await self._worker.call(start_worker_replay, self._spec, self._sent_count)
            if not self._sent_count:  # a replay does not count toward the time limit twice
                self._remaining_seconds -= monotonic() - start
        batch = await self._worker.call(
            compute_worker_batch, max_frames, seconds=max(self._remaining_seconds, 0)
        )
        self._idle_timer = asyncio.get_running_loop().call_later(IDLE_TIMEOUT_SECONDS, self.close)
        return batch
