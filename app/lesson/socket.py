"""WS /ws/lesson serves every lesson: a state in, its scene out, then any frames or exports."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from time import perf_counter
from typing import Any, NamedTuple

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from fitscope.app.common.json_codec import dump_json, parse_json
from fitscope.app.common.language import get_language
from fitscope.app.common.limits import SMALL_BODY_BYTES, BusyError
from fitscope.app.execution.limiter import ConcurrencyLimiter
from fitscope.app.execution.threads import THREAD_BUDGET_SECONDS, run_in_thread, run_with_fallback
from fitscope.app.transport.error_responses import report_error
from fitscope.app.transport.metrics import lesson_seconds, register_job_gauges
from fitscope.app.transport.sockets import message_budget, receive_body
from fitscope.errors import InputError, TooLargeError, validate

from .delta_encoding import DeltaEncoder
from .requests import SceneQuery, SceneReply, TableRequest, handle_query
from .scene_cache import get_scene_in_thread
from .scene_worker import SceneWorker, get_scene_limiters, select_scene_worker
from .table_chunks import MAX_CHUNK_BYTES, TableUpload

router = APIRouter()

MAX_QUEUED_REQUESTS = 8

_large_message_limiter = ConcurrencyLimiter(1, timeout=30)  # large messages use one thread at most

register_job_gauges("studio", get_scene_limiters)


class OpenScene(NamedTuple):
    """What is needed to look up or rebuild a connection's scene."""

    scene_body: bytes = b""
    upload: TableUpload | None = None
    tick_count: int = 0
    worker: SceneWorker | None = None


class LessonSession:
    """One connection. It keeps its latest table and state; scenes belong to a bounded cache."""

    def __init__(self, language: str) -> None:
        self.encoder = DeltaEncoder(language)
        self.open_scene = OpenScene()
        self.upload: TableUpload | None = None
        self.request_id: int | None = None
        self.is_slow = False  # whether the latest scene was too slow for a thread

    async def handle_message(self, body: bytes | InputError) -> bytes:
        self.request_id = None
        try:
            if isinstance(body, InputError):
                raise body
            return await self._dispatch_message(body)
        except Exception as error:
            error_fields = report_error(error).to_json(self.encoder.language)
            return dump_json({"type": "error", "id": self.request_id, **error_fields})

    async def _dispatch_message(self, body: bytes) -> bytes:
        is_small = len(body) <= SMALL_BODY_BYTES
        message = parse_json(body) if is_small else await _run_large_job(parse_json, body)
        fields = message if isinstance(message, dict) else {}
        if type(fields.get("id")) is int:
            self.request_id = fields["id"]
        if fields.get("type") == "table":
            return await _run_large_job(self._add_table_chunk, validate(TableRequest, fields), body)
        is_scene_request = fields.get("type") == "scene" and isinstance(fields.get("state"), dict)
        scene = (
            OpenScene(body, self._find_upload(fields["state"]))
            if is_scene_request
            else self.open_scene
        )
        del message, fields  # far larger than the body, and the wait may be long
        start = perf_counter()
        reply, worker = await self._run_query(
            SceneQuery(body, scene.scene_body), scene, is_scene_request
        )
        lesson_seconds.labels("studio" if worker else "thread").observe(perf_counter() - start)
        if not is_scene_request and reply.tick_count != scene.tick_count:
            # A scene that its deadline truncated was rebuilt with another length: the client must
            # request it again.
            raise BusyError
        self.open_scene = scene._replace(tick_count=reply.tick_count, worker=worker)
        return reply.text

    async def _run_query(
        self, query: SceneQuery, scene: OpenScene, is_scene_request: bool
    ) -> tuple[SceneReply, SceneWorker | None]:
        table = scene.upload.table if scene.upload else None
        # Restore the encoder only on success: its state assumes that the client got its reply.
        encoder, self.encoder = self.encoder, DeltaEncoder(self.encoder.language)

        def run_in_server() -> tuple[SceneReply, SceneWorker | None]:
            return handle_query(query, encoder, get_scene_in_thread, table), None

        async def run_in_worker() -> tuple[SceneReply, SceneWorker | None]:
            worker = scene.worker or select_scene_worker(self.open_scene.worker)
            self.is_slow |= is_scene_request
            reply, seconds = await worker.run_query(query, encoder.language, table)
            if is_scene_request:
                self.is_slow = seconds > THREAD_BUDGET_SECONDS / 2
            return reply, worker

        is_small = max(map(len, query)) <= SMALL_BODY_BYTES
        use_thread = is_small and not scene.worker and not (is_scene_request and self.is_slow)
        reply, worker = await run_with_fallback(
            run_in_server if use_thread else None, run_in_worker
        )
        if worker is None:
            self.encoder = encoder
        return reply, worker

    def _add_table_chunk(self, request: TableRequest, body: bytes) -> bytes:
        upload, self.upload = self.upload, None  # a rejected chunk discards the partial table
        if upload is None or upload.name != request.name or request.first == 0:
            upload = TableUpload(request.name)
        upload.add_chunk(body, request.table, request.first, request.last)
        self.upload = upload
        return dump_json({"type": "table", "id": request.id})

    def _find_upload(self, state: dict[str, Any]) -> TableUpload | None:
        upload, options = self.upload, state.get("options")
        name = options.get("id") if isinstance(options, dict) else None
        return upload if upload and upload.table and upload.name == name else None


async def _run_large_job[T](function: Callable[..., T], *args: Any) -> T:
    async with _large_message_limiter:
        return await run_in_thread(function, *args)


class LessonConnection:
    def __init__(self, websocket: WebSocket) -> None:
        self._websocket = websocket
        self._session = LessonSession(get_language(websocket))
        self._queue: asyncio.Queue[bytes | InputError] = asyncio.Queue(MAX_QUEUED_REQUESTS)
        self._pending_bytes = 0  # bytes

    async def read_requests(self) -> None:
        with suppress(WebSocketDisconnect):
            with suppress(asyncio.QueueFull):
                while True:
                    self._queue.put_nowait(await self._receive_request())
            await self._websocket.close(1008, "Too many queued requests")

    async def _receive_request(self) -> bytes | InputError:
        try:
            body = await receive_body(self._websocket, MAX_CHUNK_BYTES)
            self._add_pending_bytes(len(body))
        except (TooLargeError, BusyError) as error:
            return error.with_traceback(None)  # the traceback would retain the body
        return body

    def _add_pending_bytes(self, byte_count: int) -> None:
        message_budget.reserve(
            self, self._pending_bytes + byte_count + len(self._session.open_scene.scene_body)
        )
        self._pending_bytes += byte_count

    async def send_replies(self) -> None:
        with suppress(WebSocketDisconnect):
            while True:
                await self._send_reply(await self._queue.get())

    async def _send_reply(self, body: bytes | InputError) -> None:
        reply = await self._session.handle_message(body)
        self._add_pending_bytes(-len(body) if isinstance(body, bytes) else 0)
        await self._websocket.send_text(reply.decode())


@router.websocket("/ws/lesson")
async def serve_lesson_socket(websocket: WebSocket) -> None:
    await websocket.accept()
    connection = LessonConnection(websocket)
    # Read concurrently with computation, so that a disconnection cancels the computation.
    tasks = [
        asyncio.create_task(job) for job in (connection.read_requests(), connection.send_replies())
    ]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        message_budget.release(connection)
