"""A thread pool for short jobs, and the fallback to a worker process for longer ones."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from time import monotonic, thread_time
from typing import Any, Self

from fitscope.app.common.settings import get_settings
from fitscope.deadline import Deadline, is_deadline_exceeded
from fitscope.errors import InputError

from .limiter import ConcurrencyLimiter

# Under the GIL more threads add no throughput. These let a short job overtake a longer one.
THREAD_COUNT = 3
THREAD_BUDGET_SECONDS = 0.4

limiter = ConcurrencyLimiter(THREAD_COUNT, timeout=30)
_executor = ThreadPoolExecutor(THREAD_COUNT, "fitscope-job")
_is_short_job: ContextVar[bool] = ContextVar("is_short_job")


class ThreadBudgetExceededError(Exception):
    """The job needs more than THREAD_BUDGET_SECONDS of CPU time."""


class _CpuTimeDeadline(Deadline):
    """A deadline in thread CPU time, so that contention does not count against a job."""

    def __init__(self, seconds: float) -> None:
        super().__init__(math.inf)
        self._seconds = seconds
        self._next_check_time = -math.inf

    def __enter__(self) -> Self:
        self._cpu_time_limit = thread_time() + self._seconds
        return super().__enter__()

    @property
    def is_exceeded(self) -> bool:
        if super().is_exceeded:
            return True
        # thread_time() is slow to call, and never advances faster than monotonic().
        if (wall_time := monotonic()) < self._next_check_time:
            return False
        remaining_seconds = self._cpu_time_limit - thread_time()
        self._next_check_time = wall_time + remaining_seconds
        return remaining_seconds <= 0


async def run_in_thread[T](
    function: Callable[..., T], *args: Any, seconds: float | None = None
) -> T:
    """Call `function(*args)` under a Deadline, which expires if the awaiting task is cancelled.

    Raise BusyError on overload. `seconds` defaults to the `time_limit` setting.
    """
    deadline = _CpuTimeDeadline(get_settings().time_limit if seconds is None else seconds)

    def run_under_deadline() -> T:
        with deadline:
            return function(*args)

    async with limiter:
        try:
            return await asyncio.wrap_future(_executor.submit(run_under_deadline))
        finally:
            deadline.expire()


def abort_short_job_if(is_heavy: Callable[..., bool], *args: Any) -> None:
    """Inside `run_short_job` only, raise ThreadBudgetExceededError if `is_heavy(*args)`."""
    if _is_short_job.get(False) and is_heavy(*args):
        raise ThreadBudgetExceededError


async def run_short_job[T](function: Callable[..., T], *args: Any) -> T:
    """Like `run_in_thread`, but raise ThreadBudgetExceededError after THREAD_BUDGET_SECONDS."""

    def run_within_budget() -> T:
        try:
            with _is_short_job.set(True):
                result = function(*args)
        except InputError:
            if not is_deadline_exceeded():
                raise
        if is_deadline_exceeded():
            raise ThreadBudgetExceededError
        return result

    return await run_in_thread(run_within_budget, seconds=THREAD_BUDGET_SECONDS)


async def run_with_fallback[T](
    thread_job: Callable[[], T] | None, process_job: Callable[[], Awaitable[T]]
) -> T:
    """Run `thread_job` as a short job. If it exceeds its budget, await `process_job()` instead.

    `thread_job=None` skips the thread. The two jobs must compute the same result.
    """
    if thread_job:
        with suppress(ThreadBudgetExceededError):
            return await run_short_job(thread_job)
    return await process_job()
