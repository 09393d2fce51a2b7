"""WS /ws/train: an experiment in; frames, then the end or an error, out."""

import asyncio
import math
from contextlib import closing, suppress
from typing import Any

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import Field

from fitscope.app.common.json_codec import dump_json, parse_json
from fitscope.app.common.limits import SMALL_BODY_BYTES
from fitscope.app.transport.sockets import make_error_message, message_budget, receive_body
from fitscope.errors import InputError, TooLargeError, make_unknown_name_error, validate
from fitscope.limits import MAX_EDITS
from fitscope.params import StrictModel
from fitscope.text import Message
from fitscope.training.experiment import EditSpec

from .replay import RunSpec
from .stream_runner import StreamRunner

router = APIRouter()


class FrameCredit(StrictModel):
    frames: int = Field(ge=0, le=10**9)


@router.websocket("/ws/train")
async def serve_train_socket(websocket: WebSocket) -> None:
    await websocket.accept()
    with suppress(WebSocketDisconnect), closing(TrainSession(websocket)) as session:
        while True:
            try:
                await session.handle_message(await receive_body(websocket))
            except InputError as error:
                session.stop_run()
                await websocket.send_text(make_error_message(error))


class TrainSession:
    """One connection: its run spec, the task that sends the run, and its flow-control credit."""

    def __init__(self, websocket: WebSocket) -> None:
        self._websocket = websocket
        self._spec: RunSpec | None = None
        self._sender: asyncio.Task[None] | None = None
        self._edit_sizes: list[int] = []
        self._frame_credit = math.inf
        self._credit_granted = asyncio.Event()

    async def handle_message(self, body: bytes) -> None:
        # Only an experiment can be large, and a large one is not parsed here.
        message = parse_json(body) if len(body) <= SMALL_BODY_BYTES else None
        if not isinstance(message, dict) or "type" not in message:
            message_budget.reserve(self, len(body))
            self._start_run(RunSpec(body))
            return
        message_type = message.pop("type")
        if message_type == "more":
            self._grant_credit(validate(FrameCredit, message).frames)
        elif message_type == "edit":
            await self._apply_edit(message, len(body))
        else:
            raise make_unknown_name_error("type", message_type, dict.fromkeys(["more", "edit"]))

    def close(self) -> None:
        self.stop_run()
        self._spec = self._sender = None
        message_budget.release(self)

    def stop_run(self) -> None:
        """Stop the run in progress, and its computation with it."""
        if self._sender:
            self._sender.cancel()

    def _grant_credit(self, frames: int) -> None:
        self._frame_credit = frames + (self._frame_credit if self._frame_credit < math.inf else 0)
        self._credit_granted.set()

    async def _apply_edit(self, message: dict[str, Any], size: int) -> None:
        edit = validate(EditSpec, message)
        if not self._spec:
            raise InputError("type", Message("server.no_experiment"))
        spec = self._spec.append_edit(edit)
        if len(spec.edits) > MAX_EDITS:
            raise TooLargeError("edits", Message("server.too_many_edits", limit=MAX_EDITS))
        # A parsed list of numbers takes up to 20 times the memory of its JSON.
        self._edit_sizes[len(spec.edits) - 1 :] = [20 * size]
        message_budget.reserve(self, len(spec.body) + sum(self._edit_sizes))
        self.stop_run()
        await self._websocket.send_text(dump_json({"type": "edited", "step": edit.step}).decode())
        self._start_run(spec)

    def _start_run(self, spec: RunSpec) -> None:
        self.stop_run()
        self._spec = spec
        self._sender = asyncio.create_task(self._send_run(spec))

    async def _send_run(self, spec: RunSpec) -> None:
        with suppress(WebSocketDisconnect), closing(StreamRunner(spec)) as runner:
            try:
                await self._send_batches(runner)
            except WebSocketDisconnect:
                raise
            except Exception as error:
                # Discard the edit that the engine rejected, so that later edits can succeed.
                self._spec = RunSpec(spec.body, spec.edits[:-1])
                await self._websocket.send_text(make_error_message(error))

    async def _send_batches(self, runner: StreamRunner) -> None:
        while True:
            batch = await runner.compute_batch(self._frame_credit)
            self._frame_credit -= batch.frame_count
            for message in batch.messages:
                # Backpressure: this blocks while the client is not reading.
                await self._websocket.send_text(message)
            if batch.is_last:
                return
            while self._frame_credit <= 0:
                self._credit_granted.clear()
                await self._credit_granted.wait()
