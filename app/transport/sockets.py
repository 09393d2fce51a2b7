"""Helpers for WebSocket routes. RequestLimitMiddleware has already checked the Origin."""

from fastapi import WebSocket, WebSocketDisconnect

from fitscope.app.common.json_codec import dump_json
from fitscope.app.common.limits import MAX_MESSAGE_BYTES, MAX_TOTAL_MESSAGE_BYTES, MB
from fitscope.errors import TooLargeError
from fitscope.text import ENGLISH, Message

from .error_responses import report_error
from .memory_budget import MemoryBudget

message_budget = MemoryBudget(MAX_TOTAL_MESSAGE_BYTES)


async def receive_body(websocket: WebSocket, limit: int = MAX_MESSAGE_BYTES) -> bytes:
    """The next message, text or binary, unparsed. Raises WebSocketDisconnect or TooLargeError."""
    event = await websocket.receive()
    if event["type"] == "websocket.disconnect":
        raise WebSocketDisconnect(event["code"])
    body: bytes = event.get("bytes") or (event.get("text") or "").encode()
    if len(body) > limit:
        raise TooLargeError("body", Message("server.message_too_large", limit=limit // MB))
    return body


def make_error_message(error: Exception, language: str = ENGLISH) -> str:
    return dump_json({"type": "error", **report_error(error).to_json(language)}).decode()
