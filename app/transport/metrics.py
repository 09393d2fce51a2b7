"""Prometheus metrics and the request log. Neither contains a client's address or data."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from time import perf_counter

from fastapi import APIRouter, FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST, Counter, Gauge, Histogram, generate_latest
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as Event

from fitscope.app.common.logs import log
from fitscope.app.execution import threads, workers
from fitscope.app.execution.limiter import ConcurrencyLimiter

LATENCY_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
CLIENT_CLOSED_STATUS = 499  # nginx's status for a disconnection before the response
LAG_INTERVAL_SECONDS = 0.25

request_counter = Counter("fitscope_requests", "HTTP requests.", ["route", "status"])
request_seconds = Histogram(
    "fitscope_request_seconds", "Time to answer.", ["route"], buckets=LATENCY_BUCKETS
)
lesson_seconds = Histogram(
    "fitscope_lesson_seconds",
    "Time to answer on the lesson socket.",
    ["place"],
    buckets=LATENCY_BUCKETS,
)
error_counter = Counter("fitscope_refusals", "Refusals over HTTP and sockets.", ["code"])
open_sockets = Gauge("fitscope_sockets", "Open sockets.", ["route"])
_jobs = Gauge("fitscope_jobs", "Jobs in progress.", ["place", "state"])
_tasks = Gauge("fitscope_tasks", "Tasks on the event loop.")
_lag = Histogram(
    "fitscope_lag_seconds", "How late the event loop runs a timer.", buckets=LATENCY_BUCKETS
)


def register_job_gauges(label: str, get_limiters: Callable[[], list[ConcurrencyLimiter]]) -> None:
    """Report the jobs of `get_limiters()` as fitscope_jobs{place=label} at each scrape."""
    _jobs.labels(label, "running").set_function(
        lambda: sum(limiter.running_count for limiter in get_limiters())
    )
    _jobs.labels(label, "waiting").set_function(
        lambda: sum(limiter.waiting_count for limiter in get_limiters())
    )


register_job_gauges("thread", lambda: [threads.limiter])
register_job_gauges("worker", lambda: [workers.get_pool_limiter("worker")])
register_job_gauges("reader", lambda: [workers.get_pool_limiter("reader")])


async def _measure_lag() -> None:
    while True:
        due_time = perf_counter() + LAG_INTERVAL_SECONDS
        await asyncio.sleep(LAG_INTERVAL_SECONDS)
        _lag.observe(max(perf_counter() - due_time, 0))


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    lag_task = asyncio.create_task(_measure_lag())
    yield
    lag_task.cancel()


router = APIRouter(include_in_schema=False, lifespan=_lifespan)


@router.get("/metrics")
async def get_metrics() -> Response:
    _tasks.set(len(asyncio.all_tasks()))
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


def _get_route_pattern(scope: Scope) -> str:
    """Return the matched route's pattern. The path itself is user input, and is never recorded."""
    return getattr(scope.get("route"), "path", "none")


def add_request_metrics(app: ASGIApp) -> ASGIApp:
    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        start, status = perf_counter(), CLIENT_CLOSED_STATUS

        async def send_and_record(event: Event) -> None:
            nonlocal status
            if event["type"].endswith("http.response.start"):
                status = event["status"]
            elif event["type"] == "websocket.accept":
                status = 101
                open_sockets.labels(_get_route_pattern(scope)).inc()
            elif event["type"] == "websocket.close" and status == CLIENT_CLOSED_STATUS:
                status = 403
            await send(event)

        try:
            await app(scope, receive, send_and_record)
        finally:
            if scope["type"] != "lifespan":
                _record_request(_get_route_pattern(scope), status, perf_counter() - start)

    return handle_request


def _record_request(route: str, status: int, seconds: float) -> None:
    request_counter.labels(route, status).inc()
    if status == 101:
        open_sockets.labels(route).dec()
    else:
        request_seconds.labels(route).observe(seconds)
    fields = {"route": route, "status": status, "seconds": round(seconds, 3)}
    log.log(
        logging.WARNING if status >= 500 else logging.INFO, "request", extra={"log_fields": fields}
    )
