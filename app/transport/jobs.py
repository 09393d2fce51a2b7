"""From an HTTP request to a computed reply, without blocking the event loop."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from fastapi import Request, Response
from starlette.requests import ClientDisconnect

from fitscope.app.common.limits import SMALL_BODY_BYTES
from fitscope.app.execution.threads import run_with_fallback
from fitscope.app.execution.workers import PoolName, run_in_process

DISCONNECT_WATCH_DELAY_SECONDS = 0.02


async def run_job[T](
    function: Callable[..., T],
    body: bytes,
    *args: Any,
    is_heavy: bool = False,
    pool: PoolName = "worker",
) -> T:
    """Call `function(body, *args)` in a thread if it is short, and otherwise in a worker
    process.

    A job that exceeds its thread budget restarts in a worker, so `function` must be pure and
    defined at module level. `is_heavy` skips the thread.
    """
    use_thread = not is_heavy and len(body) <= SMALL_BODY_BYTES
    return await run_with_fallback(
        partial(function, body, *args) if use_thread else None,
        partial(run_in_process, function, body, *args, pool=pool),
    )


async def run_while_connected[T](request: Request, job: Coroutine[Any, Any, T]) -> T:
    """Await `job`, and cancel it if the client disconnects. The body must have been read."""
    watchers: list[asyncio.Task[None]] = []
    cancel_scope = asyncio.timeout(None)
    # Start the watcher task after a delay: most jobs finish before it.
    timer = asyncio.get_running_loop().call_later(
        DISCONNECT_WATCH_DELAY_SECONDS,
        lambda: watchers.append(asyncio.create_task(_expire_on_disconnect(request, cancel_scope))),
    )
    try:
        async with cancel_scope:
            return await job
    except TimeoutError:
        if cancel_scope.expired():
            raise ClientDisconnect from None
        raise
    finally:
        timer.cancel()
        for watcher in watchers:
            watcher.cancel()


async def respond_with_job(
    request: Request, function: Callable[..., bytes], body: bytes, *args: Any
) -> Response:
    """The JSON that `function(body, *args)` returns, computed while the client waits for it."""
    return await respond_with_json(request, run_job(function, body, *args))


async def respond_with_json(request: Request, job: Coroutine[Any, Any, bytes]) -> Response:
    """The JSON that `job` returns. The job is cancelled if the client disconnects."""
    return Response(await run_while_connected(request, job), media_type="application/json")


async def _expire_on_disconnect(request: Request, cancel_scope: asyncio.Timeout) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    cancel_scope.reschedule(0)
