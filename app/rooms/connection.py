"""One WebSocket connection to a room.

A lecturer receives {"type": "open"} and then tallies. A student receives "show" messages, and
{"type": "presence", "present": ...} when the lecturer disconnects or returns. A rejected
handshake gets an error and may be retried, so students can wait through a restart. If the room
was ended, {"type": "ended"} follows that error.
"""

import asyncio
from collections.abc import Coroutine
from typing import Any

from fastapi import WebSocket

from fitscope.app.common.language import get_language
from fitscope.app.transport.sockets import make_error_message, receive_body
from fitscope.errors import InputError, validate
from fitscope.text import Message

from .hub import Hub, RoomEndedError
from .messages import (
    MAX_LECTURER_MESSAGE_BYTES,
    MAX_STUDENT_MESSAGE_BYTES,
    FollowMessage,
    LeadMessage,
    SeatMessage,
    ShowMessage,
    parse_message,
)
from .names import derive_room_id, get_room_code
from .presence import write_heartbeats
from .relay import Member, Relay
from .store import StoreError

HANDSHAKE_TIMEOUT_SECONDS = 90  # a hidden tab's timers may fire only once a minute
# Minimum intervals between reads, so that one connection cannot monopolize the event loop.
LECTURER_INTERVAL_SECONDS = 0.01
STUDENT_INTERVAL_SECONDS = 0.05


def make_unavailable_error() -> InputError:
    return InputError("room", Message("rooms.unavailable"))


class RoomConnection:
    def __init__(self, websocket: WebSocket, hub: Hub) -> None:
        self.websocket = websocket
        self.hub = hub

    async def run(self) -> None:
        handshake = await self._receive_handshake()
        if isinstance(handshake, LeadMessage):
            room, member = derive_room_id(handshake.secret), Member(is_lecturer=True)
            await self.websocket.send_json(
                {"type": "open", "room": room, "code": get_room_code(room)}
            )
        else:
            room, member = handshake.room, Member(is_lecturer=False, following=handshake.following)
        with self.hub.join_room(room, member) as relay:
            if isinstance(handshake, LeadMessage):
                heartbeats = write_heartbeats(self.hub.store, room)
                await _run_until_first_completes(
                    self._read_lecturer_messages(room),
                    self._send_updates(relay, member),
                    heartbeats,
                )
            else:
                await _run_until_first_completes(
                    self._read_student_messages(handshake, member),
                    self._send_updates(relay, member),
                )

    async def _receive_handshake(self) -> LeadMessage | FollowMessage:
        while True:
            try:
                body = await asyncio.wait_for(
                    receive_body(self.websocket), HANDSHAKE_TIMEOUT_SECONDS
                )
                message = parse_message(body, MAX_LECTURER_MESSAGE_BYTES)
                if isinstance(message, dict) and message.get("type") == "lead":
                    lead = validate(LeadMessage, message)
                    await self.hub.publish_state(derive_room_id(lead.secret), lead.cue, lead.state)
                    return lead
                follow = validate(FollowMessage, message)
                await self.hub.check_admission(follow.room)
                return follow
            except InputError as error:
                await self._send_error(error)
                if isinstance(error, RoomEndedError):
                    await self.websocket.send_json({"type": "ended"})
            except StoreError:
                await self._send_error(make_unavailable_error())

    async def _send_error(self, error: InputError) -> None:
        await self.websocket.send_text(make_error_message(error, get_language(self.websocket)))
        await asyncio.sleep(STUDENT_INTERVAL_SECONDS)

    async def _read_lecturer_messages(self, room: str) -> None:
        while True:
            try:
                show = validate(
                    ShowMessage,
                    parse_message(await receive_body(self.websocket), MAX_LECTURER_MESSAGE_BYTES),
                )
                if show.type == "end":
                    await asyncio.shield(self.hub.end_room(room))  # ending cancels this task
                else:
                    await self.hub.publish_state(room, show.cue, show.state)
            except InputError as error:
                await self._send_error(error)
            await asyncio.sleep(LECTURER_INTERVAL_SECONDS)

    async def _read_student_messages(self, handshake: FollowMessage, member: Member) -> None:
        while True:
            try:
                seat = validate(
                    SeatMessage,
                    parse_message(await receive_body(self.websocket), MAX_STUDENT_MESSAGE_BYTES),
                )
                member.following = seat.following
                if seat.guess:
                    await self.hub.record_guess(handshake.room, handshake.voter, seat.guess)
            except InputError as error:
                await self._send_error(error)
            await asyncio.sleep(STUDENT_INTERVAL_SECONDS)

    async def _send_updates(self, relay: Relay, member: Member) -> None:
        digest, cue, present = "", "", True
        while await member.update_event.wait() and not relay.is_closed:
            member.update_event.clear()
            if member.is_lecturer and relay.tally:
                await self.websocket.send_text(relay.tally)
            elif not member.is_lecturer and relay.cue:
                # Repeating a cue on a presence change would rewind a student who is playing.
                if (digest, cue) != (relay.digest, relay.cue):
                    state = "" if digest == relay.digest else f',"state":{relay.state}'
                    digest, cue = relay.digest, relay.cue
                    await self.websocket.send_text(f'{{"type":"show","cue":{cue}{state}}}')
                if present != relay.lecturer_present:
                    present = relay.lecturer_present
                    await self.websocket.send_json({"type": "presence", "present": present})
        if relay.has_ended:
            await self.websocket.send_json({"type": "ended"})


async def _run_until_first_completes(*jobs: Coroutine[Any, Any, None]) -> None:
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        errors = [task.exception() for task in tasks if not task.cancel() and not task.cancelled()]
    for error in filter(None, errors):
        raise error
