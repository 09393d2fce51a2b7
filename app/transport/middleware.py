"""Middleware for every route: security headers, the Origin check and body size limits."""

import asyncio
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as Event

from fitscope.app.common.limits import MAX_BODY_BYTES, MAX_TOTAL_BODY_BYTES, MB, BusyError
from fitscope.app.common.settings import get_settings
from fitscope.errors import InputError, TooLargeError
from fitscope.text import Message

from .error_responses import make_error_response
from .memory_budget import MemoryBudget

# There is no frame-ancestors rule, so slides and course pages can embed a lesson.
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:"
)
UPLOAD_TIMEOUT_SECONDS = 60
DRAIN_TIMEOUT_SECONDS = 30


def is_origin_allowed(headers: Headers) -> bool:
    """Whether a socket comes from our own page, a configured site, or no browser at all."""
    origin = headers.get("origin")
    if origin is None or {origin, "*"} & set(get_settings().allowed_origins):
        return True
    return origin.lower().partition("://")[2] == headers.get("host", "").lower()


def add_security_headers(app: ASGIApp) -> ASGIApp:
    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(event: Event) -> None:
            if event["type"] == "http.response.start":
                headers = MutableHeaders(scope=event)
                headers["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
                headers["X-Content-Type-Options"] = "nosniff"
            await send(event)

        await app(scope, receive, send_with_headers)

    return handle_request


class RequestLimitMiddleware:
    """Reject cross-origin or excess sockets and oversized bodies; convert exceptions to JSON."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.body_budget = MemoryBudget(MAX_TOTAL_BODY_BYTES)
        self.socket_count = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._handle_request(scope, receive, send)
        elif scope["type"] == "websocket":
            await self._handle_socket(scope, receive, send)
        else:
            await self.app(scope, receive, send)

    async def _handle_socket(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not is_origin_allowed(Headers(scope=scope)):
            await send({"type": "websocket.close", "code": 1008})
        elif self.socket_count >= get_settings().max_sockets:
            await make_error_response(BusyError())(scope, receive, send)
        else:
            self.socket_count += 1
            try:
                await self.app(scope, receive, send)
            finally:
                self.socket_count -= 1

    async def _handle_request(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_response_started = False
        headers = Headers(scope=scope)
        closes_connection = scope["http_version"] == "1.0" or (
            "close" in headers.get("connection", "").lower()
        )

        async def send_and_drain(event: Event) -> None:
            nonlocal has_response_started
            has_response_started = True
            is_last = event["type"] == "http.response.body" and not event.get("more_body")
            if is_last and closes_connection:
                # Closing a socket with unread data resets it, and the client loses the response.
                await send({**event, "more_body": True})
                await body_reader.drain()
                event = {"type": "http.response.body"}
            await send(event)

        body_reader = _BodyReader(receive, self.body_budget)
        try:
            body_reader.check_size(int(headers.get("content-length", 0)))
            self.body_budget.release(body_reader)  # only received bytes count against the budget
            await self.app(scope, body_reader.receive, send_and_drain)
        except ClientDisconnect:
            pass
        except asyncio.CancelledError:  # the graceful shutdown timed out
            if not has_response_started:
                await make_error_response(BusyError())(scope, receive, send)
        except Exception as error:
            if has_response_started:
                raise
            await make_error_response(error)(scope, receive, send_and_drain)
        finally:
            self.body_budget.release(body_reader)


class _BodyReader:
    """One request's body, counted as it arrives."""

    def __init__(self, receive: Receive, budget: MemoryBudget) -> None:
        self._receive = receive
        self._budget = budget
        self._is_complete = False
        self.size = 0

    def check_size(self, size: int) -> None:
        if size > MAX_BODY_BYTES:
            raise TooLargeError("body", Message("server.too_large", limit=MAX_BODY_BYTES // MB))
        self._budget.reserve(self, size)

    async def drain(self) -> None:
        """Discard the unread part of the body, for at most DRAIN_TIMEOUT_SECONDS."""
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_TIMEOUT_SECONDS):
                while not self._is_complete:
                    self._is_complete = not (await self._receive()).get("more_body")

    async def receive(self) -> Event:
        if self._is_complete:
            return await self._receive()
        try:
            async with asyncio.timeout(UPLOAD_TIMEOUT_SECONDS):
                event = await self._receive()
        except TimeoutError:
            message = Message("server.stalled", seconds=UPLOAD_TIMEOUT_SECONDS)
            raise InputError("body", message) from None
        self._is_complete = not event.get("more_body")
        self.size += len(event.get("body", b""))
        self.check_size(self.size)
        return event
