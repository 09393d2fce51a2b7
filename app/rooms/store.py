"""The room store's interface and in-memory implementation. A room's tables expire together."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Literal, Protocol

TableName = Literal["experiment", "cue", "seats", "guesses", "presence"]
Listener = Callable[[str], None]

MAX_ENDED_ROOMS = 1000


class StoreError(Exception):
    """The store is unreachable."""


class Store(Protocol):
    async def open_room(self, room: str, seconds: float, limit: int) -> bool:
        """Open or renew `room` for `seconds`. Return False if that would exceed `limit` rooms."""

    async def close_room(self, room: str) -> None:
        """Delete `room` and record its id for `has_ended`."""

    async def has_ended(self, room: str) -> bool:
        """Return whether `room` is among the last MAX_ENDED_ROOMS that were closed."""

    async def list_rooms(self) -> list[str]: ...

    async def write_entries(
        self, room: str, table: TableName, entries: dict[str, str], limit: int = 999
    ) -> None:
        """Write `entries`, unless `room` has expired or `table` would exceed `limit` entries."""

    async def read_table(self, room: str, table: TableName) -> dict[str, str]: ...

    async def clear_table(self, room: str, table: TableName) -> None: ...

    async def publish(self, notification: str) -> None:
        """Send `notification` to the listener of every process, including this one."""

    async def subscribe(self, listener: Listener) -> None:
        """Deliver notifications to `listener`. Run it as a task: it may never return."""


@dataclass
class _StoredRoom:
    expires_at: float = 0
    tables: defaultdict[TableName, dict[str, str]] = field(
        default_factory=lambda: defaultdict(dict)
    )


class MemoryStore:
    """Rooms for one process."""

    def __init__(self) -> None:
        self._rooms: dict[str, _StoredRoom] = {}
        self._listeners: list[Listener] = []
        self._ended_rooms: deque[str] = deque(maxlen=MAX_ENDED_ROOMS)

    def _get_table(self, room: str, table: TableName) -> dict[str, str]:
        stored = self._rooms.get(room)
        return stored.tables[table] if stored and stored.expires_at > monotonic() else {}

    async def open_room(self, room: str, seconds: float, limit: int) -> bool:
        rooms = await self.list_rooms()
        if room not in rooms and len(rooms) >= limit:
            return False
        self._rooms.setdefault(room, _StoredRoom()).expires_at = monotonic() + seconds
        return True

    async def close_room(self, room: str) -> None:
        self._rooms.pop(room, None)
        self._ended_rooms.append(room)

    async def has_ended(self, room: str) -> bool:
        return room in self._ended_rooms

    async def list_rooms(self) -> list[str]:
        now = monotonic()
        self._rooms = {
            room: stored for room, stored in self._rooms.items() if stored.expires_at > now
        }
        return list(self._rooms)

    async def write_entries(
        self, room: str, table: TableName, entries: dict[str, str], limit: int = 999
    ) -> None:
        stored_entries = self._get_table(room, table)
        if len(stored_entries) + sum(key not in stored_entries for key in entries) <= limit:
            stored_entries.update(entries)

    async def read_table(self, room: str, table: TableName) -> dict[str, str]:
        return dict(self._get_table(room, table))

    async def clear_table(self, room: str, table: TableName) -> None:
        self._get_table(room, table).clear()

    async def publish(self, notification: str) -> None:
        for listener in self._listeners:
            listener(notification)

    async def subscribe(self, listener: Listener) -> None:
        self._listeners.append(listener)
