"""A semaphore whose queue is bounded in length and in waiting time."""

import asyncio
from contextlib import nullcontext

from fitscope.app.common.limits import BusyError

MAX_WAITING = 1000  # enough for simultaneous requests from a large class


class ConcurrencyLimiter:
    def __init__(self, capacity: int, timeout: float) -> None:
        self._semaphore = asyncio.Semaphore(capacity)
        self._timeout = timeout
        self.waiting_count = self.running_count = 0

    async def acquire(self) -> None:
        """Acquire a slot in FIFO order. Raise BusyError if MAX_WAITING callers are queued or the
        wait exceeds `timeout` seconds."""
        if self.waiting_count >= MAX_WAITING:
            raise BusyError
        self.waiting_count += 1
        try:
            async with (
                asyncio.timeout(self._timeout) if self._semaphore.locked() else nullcontext()
            ):
                await self._semaphore.acquire()
        except TimeoutError:
            raise BusyError from None
        finally:
            self.waiting_count -= 1
        self.running_count += 1

    def release(self) -> None:
        self.running_count -= 1
        self._semaphore.release()

    async def __aenter__(self) -> None:
        await self.acquire()

    async def __aexit__(self, *_: object) -> None:
        self.release()
