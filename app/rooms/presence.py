"""Whether a room's lecturer is connected to any replica.

The server writes the heartbeats, because a browser throttles the timers of a background tab.
"""

import asyncio
from time import time

from .store import Store

HEARTBEAT_SECONDS = 1.0
ABSENCE_TIMEOUT_SECONDS = 10.0  # longer than a page reload or a reconnection


async def write_heartbeats(store: Store, room: str) -> None:
    """Store the current time every HEARTBEAT_SECONDS, until cancelled."""
    while True:
        await store.write_entries(room, "presence", {"lecturer_seen_at": str(time())})
        await asyncio.sleep(HEARTBEAT_SECONDS)


async def is_lecturer_present(store: Store, room: str) -> bool:
    """Return False if the last heartbeat is older than ABSENCE_TIMEOUT_SECONDS."""
    seen_at = (await store.read_table(room, "presence")).get("lecturer_seen_at")
    return seen_at is None or time() - float(seen_at) < ABSENCE_TIMEOUT_SECONDS
