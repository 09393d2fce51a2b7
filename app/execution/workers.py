"""Pools of reusable worker processes for heavy jobs. Cancelling a job kills its process."""

import asyncio
import multiprocessing
import pickle
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, Literal, Self, cast

import psutil

from fitscope.app.common.limits import MB, BusyError
from fitscope.app.common.logs import log
from fitscope.app.common.settings import CPU_COUNT, get_settings
from fitscope.errors import InputError, TooLargeError
from fitscope.text import Message

from .limiter import ConcurrencyLimiter
from .worker_process import OUT_OF_MEMORY_EXIT_CODE, FinalReply, is_starved, serve_calls

GRACE_SECONDS = 15  # after the deadline, to finish the step and write the result

# Files are read in a pool of their own, because one training job can hold a worker for a minute.
PoolName = Literal["worker", "reader"]
_QUEUE_TIMEOUT_SECONDS: dict[PoolName, float] = {"worker": 5, "reader": 15}
# Rust extensions, such as Calamine, abort when an allocation exceeds the memory limit.
_OUT_OF_MEMORY_EXIT_CODES = (OUT_OF_MEMORY_EXIT_CODE, -signal.SIGABRT)

# Forking a process that has threads is unsafe, and Windows cannot fork at all.
_context = multiprocessing.get_context("spawn")
_pipe_threads = ThreadPoolExecutor(128, "fitscope-pipe")
_idle_workers: dict[PoolName, list[Worker]] = {"worker": [], "reader": []}


class Worker:
    """A process that runs one job at a time. Functions, arguments and results must be picklable."""

    def __init__(self, pool: PoolName = "worker") -> None:
        self._pool = pool
        self._pipe, child_pipe = _context.Pipe()
        blas_threads = max(1, CPU_COUNT // get_settings().workers)
        arguments = (child_pipe, blas_threads, get_settings().worker_mb * MB)
        self._process = _context.Process(target=serve_calls, args=arguments, daemon=True)
        self._process.start()
        child_pipe.close()
        self._statistics = psutil.Process(self._process.pid)
        self._is_usable = True

    @property
    def is_usable(self) -> bool:
        return self._is_usable and self._process.is_alive()

    def kill(self) -> None:
        self._is_usable = False
        self._process.kill()
        _pipe_threads.submit(self._process.join)

    @classmethod
    async def acquire(cls, pool: PoolName = "worker") -> Worker:
        """Wait for a free worker in `pool`, or raise BusyError on timeout. Call `release` after."""
        await get_pool_limiter(pool).acquire()
        try:
            idle = _idle_workers[pool] = [
                worker for worker in _idle_workers[pool] if worker.is_usable
            ]
            return idle.pop() if idle else cls(pool)
        except BaseException:
            get_pool_limiter(pool).release()
            raise

    def release(self) -> None:
        if self._is_usable:
            _idle_workers[self._pool].append(self)
        get_pool_limiter(self._pool).release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    async def call[T](
        self, function: Callable[..., T], *args: Any, seconds: float | None = None, grace: float = 0
    ) -> T:
        """`function(*args)` under a Deadline. Cancelling the awaiting task kills the process."""
        seconds = get_settings().time_limit if seconds is None else seconds
        timeout = seconds + (grace or GRACE_SECONDS)
        cpu_start = self._get_cpu_seconds()
        exchange = _pipe_threads.submit(self._send_and_receive, (function, args, seconds))
        self._is_usable = False
        try:
            reply = await asyncio.wait_for(asyncio.wrap_future(exchange), timeout)
            self._is_usable = not isinstance(reply, FinalReply)
        except TimeoutError:
            if is_starved(self._get_cpu_seconds() - cpu_start, seconds):
                raise _report_starvation() from None
            message = Message("server.too_slow", seconds=round(timeout))
            raise TooLargeError("data", message) from None
        except EOFError, OSError:
            raise await self._report_exit() from None
        finally:
            if not self._is_usable:
                self.kill()
        if isinstance(reply, BusyError):
            raise _report_starvation()
        if isinstance(reply, Exception):
            raise reply
        return cast(T, reply.reply if isinstance(reply, FinalReply) else reply)

    def _get_cpu_seconds(self) -> float:
        try:
            return sum(self._statistics.cpu_times()[:2])
        except psutil.NoSuchProcess:
            return 0

    async def _report_exit(self) -> InputError:
        """Log that the process exited during a job, and return the error for its client."""
        await asyncio.wrap_future(_pipe_threads.submit(self._process.join, GRACE_SECONDS))
        exit_code = self._process.exitcode
        log.error(
            "A worker process exited during a job", extra={"log_fields": {"exit_code": exit_code}}
        )
        if exit_code in _OUT_OF_MEMORY_EXIT_CODES:
            return TooLargeError("data", Message("server.no_memory"))
        # SIGKILL, even from the kernel's OOM killer, does not show that this job is too large.
        return BusyError()

    def _send_and_receive(self, request: object) -> Any:
        # On a broken pipe, `send` leaves an exported buffer whose finalizer prints a BufferError.
        self._pipe.send_bytes(pickle.dumps(request))
        return self._pipe.recv()


def _report_starvation() -> BusyError:
    log.error("A worker process was starved of CPU time")
    return BusyError()


async def run_in_process[T](function: Callable[..., T], *args: Any, pool: PoolName = "worker") -> T:
    """Call `function(*args)` in a worker from `pool`."""
    with await Worker.acquire(pool) as worker:
        return await worker.call(function, *args)


@cache
def get_pool_limiter(pool: PoolName) -> ConcurrencyLimiter:
    return ConcurrencyLimiter(get_settings().workers, _QUEUE_TIMEOUT_SECONDS[pool])
