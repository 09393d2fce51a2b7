"""How soon a room's followers are in step with the lecturer.

    python -m bench.rooms [--followers 300] [--redis]

Each follower has a room socket and a lesson socket, as a page has. A step is timed until its cue
arrives, since a page already holds the frames near its playhead. A change of settings is timed
until the cue arrives, and again until the new scene and its first frame do.
"""

import argparse
import asyncio
from collections import defaultdict
from contextlib import ExitStack
from secrets import token_hex
from time import perf_counter

import numpy as np
import orjson
import uvloop
from websockets.asyncio.client import connect

from fitscope.lessons import find_lesson
from tests.serving import run_redis_server, run_server

STEPS, CHANGES = 100, 20
TARGET_MS = 100


async def send_message(socket, **message):
    await socket.send(orjson.dumps(message), text=True)


async def follow_room(url, room, arrivals):
    async with (
        connect(f"{url}/ws/room") as room_socket,
        connect(f"{url}/ws/lesson", max_size=None) as lesson_socket,
    ):
        await send_message(room_socket, type="follow", room=room, voter=token_hex(16))
        async for text in room_socket:
            show = orjson.loads(text)
            arrivals["cue"].put_nowait(perf_counter())
            if "state" in show:
                await send_message(
                    lesson_socket, type="scene", id=1, state=show["state"], at=show["cue"]["at"]
                )
                reply = await lesson_socket.recv(decode=False)
                assert b'"type":"scene"' in reply, reply[:200]
                arrivals["scene"].put_nowait(perf_counter())


async def measure_delays(urls, slug, followers):
    state = find_lesson(slug).make_preset_state().model_dump(mode="json")
    arrivals, delays = defaultdict(asyncio.Queue), defaultdict(list)

    async def wait_for_followers(what):
        async with asyncio.timeout(60):
            return np.array([await arrivals[what].get() for _ in range(followers)])

    async with (
        connect(f"{urls[0]}/ws/room", max_queue=None) as lecturer,
        asyncio.TaskGroup() as group,
    ):
        await send_message(lecturer, type="lead", secret=token_hex(16), state=state)
        room = orjson.loads(await lecturer.recv())["room"]
        pages = [
            group.create_task(follow_room(urls[i % len(urls)], room, arrivals))
            for i in range(followers)
        ]
        await wait_for_followers("cue")
        await wait_for_followers("scene")
        for round_index in range(1, STEPS + CHANGES + 1):
            await asyncio.sleep(0.1)
            changed = state | {"seed": round_index} if round_index > STEPS else None
            start = perf_counter()
            await send_message(lecturer, type="show", cue={"at": round_index % 2}, state=changed)
            delays["change: cue" if changed else "step"] += [
                *await wait_for_followers("cue") - start
            ]
            if changed:
                delays["change: new picture"] += [*await wait_for_followers("scene") - start]
        for page in pages:
            page.cancel()
    return delays


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--followers", type=int, default=300)
    parser.add_argument("--lesson", default="k-means")
    parser.add_argument("--redis", action="store_true", help="two replicas and a redis-server")
    options = parser.parse_args()
    with ExitStack() as stack:
        redis = stack.enter_context(run_redis_server()).url if options.redis else ""
        servers = [
            stack.enter_context(run_server(FITSCOPE_REDIS_URL=redis))
            for _ in range(1 + bool(redis))
        ]
        urls = [server.url.replace("http", "ws", 1) for server in servers]
        delays = uvloop.run(measure_delays(urls, options.lesson, options.followers))
    print(f"{options.followers} followers; the target is {TARGET_MS} ms at p99\n")
    print("| Until | p50, ms | p99, ms | Worst, ms |\n|---|---|---|---|")
    for name, seconds in delays.items():
        row = 1000 * np.percentile(seconds, [50, 99, 100])
        print(f"| {name} |", *(f"{value:.0f} |" for value in row))


if __name__ == "__main__":
    main()
