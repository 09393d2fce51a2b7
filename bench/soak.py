"""A class at work for ten minutes, with bad requests and heavy users mixed in.

    python -m bench.soak [--students 300] [--minutes 10]

Each student sits in a room, opens a lesson with a seed of its own, plays it for a while, and now
and then reconnects. It fails on an error to a student, a wrong answer to a bad request, a line
in the server's log, or memory that is higher in the last third than in the middle one.
"""

import argparse
import asyncio
import random
from collections import Counter
from secrets import token_hex
from tempfile import TemporaryFile

import httpx
import numpy as np
import orjson
import uvloop

from bench import clients
from bench.clients import (
    PRESETS,
    connect_socket,
    format_percentiles,
    print_record,
    read_server_usage,
    record_duration,
    send_request,
)
from tests.app.test_refusals import INVALID_REQUESTS
from tests.serving import run_server

SAMPLE_COUNT = 21
MAX_GROWTH_FACTOR = 1.1


class Soak:
    def __init__(self, server):
        self.server, self.random = server, random.Random(0)
        self.counts, self.times = Counter(), []

    async def send_counted_request(self, socket, kind, **fields):
        reply = await record_duration(send_request(socket, kind, **fields), self.times)
        self.counts[kind if reply["type"] == kind else f"error: {reply['code']}"] += 1
        return reply

    async def run_student(self):
        await asyncio.sleep(self.random.uniform(0, 15))
        while True:
            async with connect_socket(self.server) as socket:
                for _ in range(self.random.randint(1, 5)):
                    state = self.random.choice(PRESETS) | {"seed": self.random.randrange(2**31)}
                    scene = await self.send_counted_request(socket, "scene", state=state)
                    ticks = len(scene.get("timeline", {}).get("at", []))
                    for at in range(0, min(ticks, 100), 20):
                        await self.send_counted_request(socket, "frames", at=at, count=20)
                        await asyncio.sleep(2)
                    await asyncio.sleep(self.random.uniform(5, 20))

    async def run_follower(self, room):
        async with connect_socket(self.server, "/ws/room") as socket:
            await socket.send(
                orjson.dumps({"type": "follow", "room": room, "voter": token_hex(16)})
            )
            while True:
                kind = orjson.loads(await socket.recv())["type"]
                self.counts["cue" if kind == "show" else f"error: room's {kind}"] += 1

    async def run_lecturer(self, group, students):
        async with connect_socket(self.server, "/ws/room", max_queue=None) as socket:
            lead = {"type": "lead", "secret": token_hex(16), "state": PRESETS[0]}
            await socket.send(orjson.dumps(lead))
            room = orjson.loads(await socket.recv())["room"]
            self.tasks += [group.create_task(self.run_follower(room)) for _ in range(students)]
            while True:
                await asyncio.sleep(2)
                cue = {"at": self.random.randrange(99)}
                await socket.send(orjson.dumps({"type": "show", "cue": cue}))

    async def send_bad_requests(self):
        async with httpx.AsyncClient(base_url=self.server.url, timeout=90) as client:
            while True:
                body, status, *_ = self.random.choice(list(INVALID_REQUESTS.values()))
                got = (await client.post("/api/train", content=body)).status_code
                self.counts[f"refused with {got}" if got in (status, 503) else f"error: {got}"] += 1
                async with connect_socket(
                    self.server, self.random.choice(["/ws/lesson", "/ws/train"])
                ) as s:
                    await s.send(body[:100_000])
                    code = orjson.loads(await s.recv())["code"]
                    self.counts["error: fault" if code == "server.internal" else "refused"] += 1
                    s.transport.abort()
                await asyncio.sleep(0.2)

    async def run_heavy_user(self):
        """Starts costly work, and leaves before it is done."""
        body = clients.make_heavy_job(50_000)
        while True:
            for work in (
                lambda: clients.train_repeatedly(self.server, body),
                lambda: clients.request_expensive_scenes(self.server, self.random.randrange(1000)),
            ):
                task = asyncio.create_task(work())
                await asyncio.wait([task], timeout=6)
                self.counts["abandoned" if task.cancel() else "error: heavy user"] += 1
                await asyncio.sleep(20)

    async def run(self, students, seconds):
        memory = []
        async with asyncio.TaskGroup() as group:
            jobs = [
                self.run_lecturer(group, students),
                self.send_bad_requests(),
                self.run_heavy_user(),
            ]
            jobs += [self.run_student() for _ in range(students)]
            self.tasks = [group.create_task(job) for job in jobs]
            for round_index in range(1, SAMPLE_COUNT + 1):
                await asyncio.sleep(seconds / SAMPLE_COUNT)
                usage = await asyncio.to_thread(read_server_usage, self.server)
                memory.append(usage["MB"])
                row = {"Seconds": round(round_index * seconds / SAMPLE_COUNT), **usage}
                print_record(row | format_percentiles(self.times), heading=round_index == 1)
                self.times.clear()
            for task in self.tasks:
                task.cancel()
        return [np.median(third) for third in np.array_split(memory, 3)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    with TemporaryFile("w+") as log:
        with run_server(log=log) as server:
            soak = Soak(server)
            _, middle, last = uvloop.run(soak.run(options.students, 60 * options.minutes))
        log.seek(0)
        lines = [line for line in log if '"status":503' not in line]
    print(f"\n{dict(soak.counts)}\n{middle:.0f} MB in the middle third, {last:.0f} MB in the last")
    assert not lines, lines[:3]
    assert not any(kind.startswith("error") for kind in soak.counts), "there were errors"
    assert last <= MAX_GROWTH_FACTOR * middle, "memory grew"


if __name__ == "__main__":
    main()
