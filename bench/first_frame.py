"""How soon students get their first frame while others load the server.

    python -m bench.first_frame [--students 100] [--within 5]

The students arrive at random within some seconds. Each is timed from before its socket opens
until a frame arrives. It fails if the 99th percentile misses the target beside the two jobs.
"""

import argparse
import asyncio
import random

import numpy as np
import orjson
import uvloop

from bench import clients
from bench.clients import (
    PRESETS,
    connect_socket,
    format_percentiles,
    print_record,
    record_duration,
    send_request,
)
from tests.serving import fetch_metrics, run_server

TARGET_SECONDS = 0.25
ROUNDS = 3


async def wait_for_first_frame(server, kind, generator):
    async with connect_socket(server, "/ws/train" if kind == "stream" else "/ws/lesson") as socket:
        seed = generator.randrange(2**31)
        if kind == "stream":
            experiment = {"model": "kmeans", "data": {"dataset": "blobs"}, "seed": seed}
            await socket.send('{"type": "more", "frames": 1}')
            await socket.send(orjson.dumps(experiment))
            reply = orjson.loads(await socket.recv())
        else:
            state = (
                PRESETS[-1] if kind == "one lesson" else generator.choice(PRESETS) | {"seed": seed}
            )
            reply = await send_request(socket, "scene", state=state)
        assert reply.get("frames"), reply


async def measure_first_frames(server, kind, options, generator):
    times = []

    async def run_student():
        await asyncio.sleep(generator.uniform(0, options.within))
        await record_duration(wait_for_first_frame(server, kind, generator), times)

    for _ in range(ROUNDS):
        await asyncio.gather(*(run_student() for _ in range(options.students)))
    return times


async def run_check(server, options):
    body, generator, missed = clients.make_heavy_job(), random.Random(0), False
    loads = {
        "nothing": list,
        "two 200,000-row jobs": lambda: [clients.train_repeatedly(server, body) for _ in "ab"],
        "six costly lessons": lambda: [
            clients.request_expensive_scenes(server, kind) for kind in range(6)
        ],
    }
    for name, load in loads.items():
        async with asyncio.TaskGroup() as group:
            others = [group.create_task(job) for job in load()]
            await asyncio.sleep(4 if others else 0)
            for kind in ("one lesson", "a scene each", "stream"):
                times = await measure_first_frames(server, kind, options, generator)
                row = {"Beside": name, "Students open": kind, **format_percentiles(times)}
                print_record(row, heading=(name, kind) == ("nothing", "one lesson"))
                if "jobs" in name:
                    assert fetch_metrics(server.url)[
                        'fitscope_jobs{place="worker",state="running"}'
                    ]
                    missed |= np.percentile(times, 99) > TARGET_SECONDS
            for task in others:
                task.cancel()
    return missed


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--students", type=int, default=100)
    parser.add_argument("--within", type=float, default=5, help="seconds in which all arrive")
    options = parser.parse_args()
    with run_server(FITSCOPE_TIME_LIMIT="300") as server:
        missed = uvloop.run(asyncio.wait_for(run_check(server, options), 600))
    raise SystemExit("The target is missed." if missed else 0)


if __name__ == "__main__":
    main()
