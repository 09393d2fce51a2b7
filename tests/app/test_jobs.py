"""The job runners and RequestLimitMiddleware."""

import asyncio
import os
import threading
import time

import httpx
import pytest
from fastapi import Request, Response

from fitscope.app.common.limits import SMALL_BODY_BYTES, BusyError
from fitscope.app.execution import threads, workers
from fitscope.app.transport import middleware
from fitscope.app.transport.error_responses import make_error_response
from fitscope.app.transport.jobs import run_job
from fitscope.deadline import is_deadline_exceeded
from fitscope.errors import TooLargeError
from tests.serving import run_coroutine


def test_cancelling_expires_a_threads_deadline():
    started, stopped = threading.Event(), threading.Event()

    def wait_for_deadline():
        started.set()
        while not is_deadline_exceeded():
            time.sleep(0.001)
        stopped.set()

    async def run_scenario():
        job = asyncio.create_task(threads.run_in_thread(wait_for_deadline))
        await asyncio.to_thread(started.wait)
        assert not stopped.is_set()
        job.cancel()

    run_coroutine(run_scenario())
    assert stopped.wait(10)


def test_a_small_job_stays_in_this_process():
    assert run_coroutine(run_job(lambda body: (body, os.getpid()), b"x")) == (b"x", os.getpid())


def test_a_worker_that_exits_or_times_out_is_replaced(monkeypatch):
    async def run_scenario():
        first = await workers.run_in_process(os.getpid)
        assert await workers.run_in_process(os.getpid) == first != os.getpid()
        with pytest.raises(RuntimeError, match="ValueError") as error:
            await workers.run_in_process(int, "secret")
        reply = make_error_response(error.value)
        assert reply.status_code == 500
        assert b"secret" not in reply.body
        with pytest.raises(BusyError):
            await workers.run_in_process(os._exit, 1)
        with await workers.Worker.acquire() as worker:
            assert await worker.call(os.getpid) != first
            monkeypatch.setattr(workers, "GRACE_SECONDS", 0.1)
            with pytest.raises(TooLargeError, match="could not reach a result"):
                await worker.call(time.sleep, 60, seconds=0)

    run_coroutine(run_scenario())


def test_large_uploads_share_a_bounded_memory(monkeypatch):
    monkeypatch.setattr(middleware, "MAX_TOTAL_BODY_BYTES", 3 * SMALL_BODY_BYTES)
    monkeypatch.setattr(middleware, "UPLOAD_TIMEOUT_SECONDS", 1)

    async def run_scenario():
        stalled = asyncio.Event()

        async def app(scope, receive, send):
            await Response(await Request(scope, receive).body())(scope, receive, send)

        async def generate_stalled_body():
            yield b" " * 2 * SMALL_BODY_BYTES
            stalled.set()
            await asyncio.sleep(60)

        async def get_status(content):
            transport = httpx.ASGITransport(limited_app)
            async with httpx.AsyncClient(transport=transport) as client:
                return (await client.post("http://fitscope.test", content=content)).status_code

        limited_app = middleware.RequestLimitMiddleware(app)
        first = asyncio.create_task(get_status(generate_stalled_body()))
        await stalled.wait()
        assert [await get_status(b" " * 2 * SMALL_BODY_BYTES), await get_status(b"small")] == [
            503,
            200,
        ]
        assert await first == 422
        assert await get_status(b" " * 2 * SMALL_BODY_BYTES) == 200

    run_coroutine(run_scenario())
