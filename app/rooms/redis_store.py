"""Rooms that span replicas. Redis needs no persistence: lecturers' pages republish."""

import asyncio
import logging
from itertools import chain
from typing import Any, get_args

from redis import RedisError
from redis.asyncio import BlockingConnectionPool, Redis

from .store import MAX_ENDED_ROOMS, Listener, StoreError, TableName

PREFIX = "fitscope:1"  # the number is the format of what is stored
ROOMS_KEY = f"{PREFIX}:rooms"  # a sorted set, scored by the time of expiry
ENDED_ROOMS_KEY = f"{PREFIX}:ended"  # a list of room ids, newest first
NOTIFICATION_CHANNEL = f"{PREFIX}:news"
TIMEOUT_SECONDS = 3

_log = logging.getLogger("uvicorn.error")

# Lua scripts make a check and its write atomic, and use Redis's clock for all replicas.
_DROP_EXPIRED = """
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
"""
_LIST_ROOMS_SCRIPT = _DROP_EXPIRED + "return redis.call('ZRANGE', KEYS[1], 0, -1)"
_OPEN_ROOM_SCRIPT = f"""{_DROP_EXPIRED}
local room, expiry, limit = ARGV[1], now + ARGV[2], tonumber(ARGV[3])
if not redis.call('ZSCORE', KEYS[1], room) and redis.call('ZCARD', KEYS[1]) >= limit then
  return 0
end
redis.call('ZADD', KEYS[1], expiry, room)
for i = 2, #KEYS do redis.call('PEXPIREAT', KEYS[i], expiry) end
return 1
"""
_WRITE_ENTRIES_SCRIPT = """
local expiry, size = redis.call('ZSCORE', KEYS[1], ARGV[1]), redis.call('HLEN', KEYS[2])
for i = 3, #ARGV, 2 do size = size + 1 - redis.call('HEXISTS', KEYS[2], ARGV[i]) end
if expiry and size <= tonumber(ARGV[2]) then
  redis.call('HSET', KEYS[2], unpack(ARGV, 3))
  redis.call('PEXPIREAT', KEYS[2], expiry)
end
"""


def _make_key(room: str, table: TableName) -> str:
    return f"{PREFIX}:{room}:{table}"


def _make_room_keys(room: str) -> list[str]:
    return [_make_key(room, table) for table in get_args(TableName)]


class RedisStore:
    def __init__(self, url: str) -> None:
        pool = BlockingConnectionPool.from_url(
            url,
            decode_responses=True,
            max_connections=16,
            timeout=TIMEOUT_SECONDS,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            health_check_interval=10,  # detects a dropped subscription
        )
        self._redis = Redis.from_pool(pool)

    async def _run_command(self, *command: str | int) -> Any:
        try:
            return await self._redis.execute_command(*command)  # type: ignore[no-untyped-call]
        except RedisError as error:
            raise StoreError from error

    async def _run_script(self, script: str, keys: list[str], *values: str | int) -> Any:
        return await self._run_command("EVAL", script, 1 + len(keys), ROOMS_KEY, *keys, *values)

    async def open_room(self, room: str, seconds: float, limit: int) -> bool:
        return bool(
            await self._run_script(
                _OPEN_ROOM_SCRIPT, _make_room_keys(room), room, round(1000 * seconds), limit
            )
        )

    async def close_room(self, room: str) -> None:
        await self._run_command("LPUSH", ENDED_ROOMS_KEY, room)
        await self._run_command("LTRIM", ENDED_ROOMS_KEY, 0, MAX_ENDED_ROOMS - 1)
        await self._run_command("ZREM", ROOMS_KEY, room)
        await self._run_command("DEL", *_make_room_keys(room))

    async def has_ended(self, room: str) -> bool:
        return await self._run_command("LPOS", ENDED_ROOMS_KEY, room) is not None

    async def list_rooms(self) -> list[str]:
        return list(await self._run_script(_LIST_ROOMS_SCRIPT, []))

    async def write_entries(
        self, room: str, table: TableName, entries: dict[str, str], limit: int = 999
    ) -> None:
        await self._run_script(
            _WRITE_ENTRIES_SCRIPT, [_make_key(room, table)], room, limit, *chain(*entries.items())
        )

    async def read_table(self, room: str, table: TableName) -> dict[str, str]:
        return dict(await self._run_command("HGETALL", _make_key(room, table)))

    async def clear_table(self, room: str, table: TableName) -> None:
        await self._run_command("DEL", _make_key(room, table))

    async def publish(self, notification: str) -> None:
        await self._run_command("PUBLISH", NOTIFICATION_CHANNEL, notification)

    async def subscribe(self, listener: Listener) -> None:
        is_outage_logged = False
        async with self._redis:
            while True:
                try:
                    async with self._redis.pubsub(ignore_subscribe_messages=True) as subscription:
                        await subscription.subscribe(NOTIFICATION_CHANNEL)
                        is_outage_logged = False
                        while True:
                            if message := await subscription.get_message(timeout=TIMEOUT_SECONDS):
                                listener(message["data"])
                except RedisError as error:
                    if not is_outage_logged:
                        _log.warning("Rooms are waiting for Redis: %s", error)
                    is_outage_logged = True
                    await asyncio.sleep(0.5)
