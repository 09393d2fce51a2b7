"""Operations on rooms, independent of the store."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Any

from fitscope.app.common.json_codec import dump_json
from fitscope.app.common.settings import get_settings
from fitscope.errors import InputError
from fitscope.text import Message

from .messages import Cue, Guess, validate_lesson_slug
from .names import get_room_code, normalize_code
from .relay import Member, Relay, count_remote_students
from .store import Store

_ENDED_PREFIX = "ended "


class RoomEndedError(InputError):
    """The lecturer ended the room while this student was disconnected."""


class Hub:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._relays: dict[str, Relay] = {}

    def handle_notification(self, notification: str) -> None:
        """`notification` is the id of an updated room, or _ENDED_PREFIX and that of an ended
        one."""
        if relay := self._relays.get(notification.removeprefix(_ENDED_PREFIX)):
            relay.handle_notification(has_ended=notification.startswith(_ENDED_PREFIX))

    async def publish_state(self, room: str, cue: Cue, state: dict[str, Any] | None) -> None:
        """Open or renew `room` and publish `cue`. If `state` is None, the experiment is
        unchanged."""
        lesson = None if state is None else validate_lesson_slug(state)
        if not await self.store.open_room(
            room, 60 * get_settings().room_minutes, get_settings().max_rooms
        ):
            raise InputError("room", Message("rooms.too_many", limit=get_settings().max_rooms))
        previous_cue = await self.store.read_table(room, "cue")
        entries = {"cue": cue.model_dump_json(), "question": cue.question or ""}
        entries["digest"] = previous_cue.get("digest", "lost")
        if lesson:
            text = dump_json(state)
            entries |= {"digest": sha256(text).hexdigest(), "lesson": lesson}
            experiment = {"digest": entries["digest"], "state": text.decode()}
            await self.store.write_entries(room, "experiment", experiment)
        # Only a new poll clears the guesses, so that a suspended poll can resume.
        if cue.question and cue.question != previous_cue.get(
            "last_question", previous_cue.get("question")
        ):
            await self.store.clear_table(room, "guesses")
        if cue.question:
            entries["last_question"] = cue.question
        await self.store.write_entries(room, "cue", entries)
        await self.store.publish(room)

    async def end_room(self, room: str) -> None:
        await self.store.publish(_ENDED_PREFIX + room)
        await self.store.close_room(room)

    async def find_room(self, entered_code: str) -> dict[str, str]:
        """Return the id and lesson slug of the room with `entered_code`."""
        code = normalize_code(entered_code)
        rooms = [room for room in await self.store.list_rooms() if get_room_code(room) == code]
        cue = await self.store.read_table(rooms[0], "cue") if len(rooms) == 1 else {}
        if "lesson" not in cue:
            raise InputError("code", Message("rooms.unknown"))
        return {"room": rooms[0], "lesson": cue["lesson"]}

    async def check_admission(self, room: str) -> None:
        """Raise InputError unless `room` is open and has fewer than `room_size` students."""
        if not await self.store.read_table(room, "cue"):
            error_type = RoomEndedError if await self.store.has_ended(room) else InputError
            raise error_type("room", Message("rooms.waiting"))
        remote_count = sum(await count_remote_students(self.store, room))
        relay = self._relays.get(room)
        if remote_count + sum(relay.student_counts if relay else []) >= get_settings().room_size:
            raise InputError("room", Message("rooms.full", limit=get_settings().room_size))

    async def record_guess(self, room: str, voter: str, guess: Guess) -> None:
        if (await self.store.read_table(room, "cue")).get("question") == guess.question:
            entry = {voter: guess.model_dump_json()}
            await self.store.write_entries(room, "guesses", entry, get_settings().room_size)

    @contextmanager
    def join_room(self, room: str, member: Member) -> Iterator[Relay]:
        relay = self._relays.get(room)
        if relay is None or relay.is_closed:
            relay = self._relays[room] = Relay(self.store, room)
        relay.members.add(member)
        member.update_event.set()
        try:
            yield relay
        finally:
            relay.remove_member(member)
            if not relay.members and self._relays.get(room) is relay:
                del self._relays[room]
