"""A hall of students, each asking for frames as the page does."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import cycle
from time import perf_counter
from typing import Any

import orjson
from websockets.asyncio.client import ClientConnection, connect

RATE = 30  # frames a second
BATCH = 20
PREFETCH_FRAMES = 5 + RATE
STALL_SECONDS = 0.1  # seconds by which a frame may be late

State = dict[str, Any]


@dataclass
class Counters:
    first_frame_seconds: list[float] = field(default_factory=list)  # seconds until each first frame
    frames: int = 0
    received: int = 0  # bytes on the wire, after compression
    stalled: int = 0


class Student:
    def __init__(self, socket: ClientConnection) -> None:
        self.socket = socket
        self.text = b""

    async def send_request(self, **request: Any) -> bytes:
        await self.socket.send(orjson.dumps({"id": 1, **request}), text=True)
        self.text = await self.socket.recv(decode=False)
        return self.text

    async def request_scene(self, state: State) -> range:
        """The ticks at which batches begin, or none if the server refuses."""
        reply = orjson.loads(await self.send_request(type="scene", state=state))
        assert reply["type"] == "scene" or reply["code"] == "server.busy", reply
        return range(0, len(reply["timeline"]["at"]) if "timeline" in reply else 0, BATCH)

    async def request_frames(self, at: int, ticks: range) -> int:
        reply = await self.send_request(type="frames", at=at, count=BATCH)
        if b'"code":"server.busy"' in reply[:100]:
            return 0
        # Parsing every frame would make the students, and not the server, the limit.
        count = reply.count(b'"stats":')
        assert b'"first":%d,' % at in reply and count == min(BATCH, ticks.stop - at), reply[:200]
        return count


async def record_replies(url: str, state: State) -> dict[str, str]:
    """Every reply of one run."""
    async with connect(url, max_size=None) as socket:
        student = Student(socket)
        ticks = await student.request_scene(state)
        replies = {"scene": student.text.decode()}
        for at in ticks:
            await student.request_frames(at, ticks)
            replies[str(at)] = student.text.decode()
    return replies


async def run_student(
    url: str, state: State, counters: Counters, arrive: float, leave: float
) -> None:
    """Plays one run in a loop. A student who is still waiting at the end counts as stalled."""

    class Counted(ClientConnection):
        def data_received(self, data: bytes) -> None:
            counters.received += len(data)
            super().data_received(data)

    await asyncio.sleep(arrive - perf_counter())
    start, first, finished, late = perf_counter(), None, False, False
    options: dict[str, Any] = {"max_size": None, "close_timeout": 0.1, "open_timeout": None}
    with suppress(TimeoutError):
        async with (
            asyncio.timeout(leave + 2 - start),
            connect(url, create_connection=Counted, **options) as socket,
        ):
            student = Student(socket)
            ticks = await student.request_scene(state)
            first = perf_counter() - start
            buffer_end = perf_counter() + 1 / RATE
            for at in cycle(ticks):
                await asyncio.sleep(
                    min(buffer_end - PREFETCH_FRAMES / RATE, leave) - perf_counter()
                )
                if finished := perf_counter() >= leave - 0.01:
                    break
                count = await student.request_frames(at, ticks)
                counters.frames += count
                late |= not count or perf_counter() > buffer_end + STALL_SECONDS
                buffer_end = max(buffer_end, perf_counter()) + count / RATE
    counters.first_frame_seconds.append(first or perf_counter() - start)
    counters.stalled += late or not finished
