"""One room's state in this process: the latest values from the store, and the local members."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from secrets import token_hex
from time import monotonic, time

import orjson

from fitscope.app.common.json_codec import dump_json

from .presence import HEARTBEAT_SECONDS, is_lecturer_present
from .store import Store, StoreError

TALLY_INTERVAL_SECONDS = 0.25
REFRESH_INTERVAL_SECONDS = 1.0  # polling interval, which detects lost notifications and expiry
STALE_SECONDS = 8  # a replica's student counts are ignored after this long without an update
PROCESS_ID = token_hex(8)


@dataclass(eq=False)
class Member:
    """A connection. It has no queue: each update sends the latest state, so a slow client skips."""

    is_lecturer: bool
    following: bool = True
    update_event: asyncio.Event = field(default_factory=asyncio.Event)


class Relay:
    def __init__(self, store: Store, room: str) -> None:
        self.store = store
        self.room = room
        self.members: set[Member] = set()
        self.digest = self.state = self.cue = self.tally = ""
        self.question: str | None = None
        self.lecturer_present = True
        self.has_ended = False
        self.is_closed = False  # expired, or the store failed: members must reconnect
        self._notified = asyncio.Event()
        self._task = asyncio.create_task(self._run())

    def handle_notification(self, has_ended: bool) -> None:
        self.has_ended |= has_ended
        self._notified.set()

    def remove_member(self, member: Member) -> None:
        self.members.discard(member)
        if not self.members:
            self._notified.set()

    @property
    def student_counts(self) -> list[int]:
        """The numbers of students in this process who are following and who are exploring."""
        following = [member.following for member in self.members if not member.is_lecturer]
        return [sum(following), len(following) - sum(following)]

    async def _run(self) -> None:
        count_task = asyncio.create_task(self._poll_counts())
        presence_task = asyncio.create_task(self._poll_presence())
        try:
            with suppress(StoreError):
                while self.members and not self.has_ended and await self._refresh_state():
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._notified.wait(), REFRESH_INTERVAL_SECONDS)
                    self._notified.clear()
        finally:
            count_task.cancel()
            presence_task.cancel()
            self.is_closed = True
            self._notify_members(lecturers=True)
            self._notify_members(lecturers=False)
        with suppress(StoreError):
            await self._write_student_counts([0, 0])

    async def _refresh_state(self) -> bool:
        """Read the cue, and the experiment if it changed. Return False if the room is gone."""
        cue = await self.store.read_table(self.room, "cue")
        if not cue:
            return False
        previous = self.digest, self.cue
        if cue["digest"] != self.digest:
            experiment = await self.store.read_table(self.room, "experiment")
            if not experiment:
                return False
            self.digest, self.state = experiment["digest"], experiment["state"]
        self.cue, self.question = cue["cue"], cue["question"] or None
        if previous != (self.digest, self.cue):
            self._notify_members(lecturers=False)
        return True

    def _notify_members(self, lecturers: bool) -> None:
        for member in self.members:
            if member.is_lecturer == lecturers:
                member.update_event.set()

    async def _poll_presence(self) -> None:
        while True:
            with suppress(StoreError):
                present = await is_lecturer_present(self.store, self.room)
                if present != self.lecturer_present:
                    self.lecturer_present = present
                    self._notify_members(lecturers=False)
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def _poll_counts(self) -> None:
        """Update counts on a timer, not on each change, so that a burst of joins is cheap."""
        written_counts, written_at = [0, 0], monotonic()
        while True:
            with suppress(StoreError):
                counts = self.student_counts
                if counts != written_counts or monotonic() > written_at + REFRESH_INTERVAL_SECONDS:
                    await self._write_student_counts(counts)
                    written_counts, written_at = counts, monotonic()
                if any(member.is_lecturer for member in self.members):
                    await self._read_tally()
            await asyncio.sleep(TALLY_INTERVAL_SECONDS)

    async def _write_student_counts(self, counts: list[int]) -> None:
        await self.store.write_entries(
            self.room, "seats", {PROCESS_ID: dump_json([time(), *counts]).decode()}
        )

    async def _read_tally(self) -> None:
        question = self.question
        remote_counts = await count_remote_students(self.store, self.room)
        following, exploring = map(sum, zip(self.student_counts, remote_counts, strict=True))
        stored = await self.store.read_table(self.room, "guesses") if question else {}
        # Sorted, so that the order tells nothing of who guessed what.
        guesses = [orjson.loads(guess) for guess in sorted(stored.values())]
        tally = {
            "type": "tally",
            "following": following,
            "exploring": exploring,
            "guesses": [guess for guess in guesses if guess["question"] == question],
        }
        if (text := dump_json(tally).decode()) != self.tally:
            self.tally = text
            self._notify_members(lecturers=True)


async def count_remote_students(store: Store, room: str) -> list[int]:
    """Return `Relay.student_counts`, summed over the other replicas."""
    stored = await store.read_table(room, "seats")
    records = [orjson.loads(record) for process, record in stored.items() if process != PROCESS_ID]
    recent_counts = [
        counts for written_at, *counts in records if written_at > time() - STALE_SECONDS
    ]
    return [sum(column) for column in zip([0, 0], *recent_counts, strict=True)]
