"""Whether clients that stop reading or vanish leave anything behind.

    python -m bench.abandoned [--connections 10000]

Each starts a stream, a lesson, a room's handshake or an upload, reads nothing, and is aborted
without a close. One batch stays connected and idle until the server drops it, within two minutes.
It fails if tasks or files remain, or if memory grew after the first batches.
"""

import argparse
import asyncio
import json
from itertools import cycle

import uvloop

from bench.clients import PRESETS, connect_socket, print_record, read_server_usage
from tests.serving import run_server

BATCH = 100
WARM_BATCHES = 10  # fill the caches and the allocator's pools
MAX_GROWTH_MB = 20
STREAM = {
    "model": "linear_regression",
    "params": {"solver": "sgd", "max_steps": 10**9, "tol": 0},
    "data": {"dataset": "sparse_linear", "n": 20, "dimensions": 100},
}
FRAMES = {"type": "frames", "id": 1, "count": 60}
SCRIPTS = [
    ("/ws/train", [STREAM]),
    ("/ws/lesson", [{"type": "scene", "id": 1, "state": PRESETS[-1]}, *[FRAMES] * 5]),
    ("/ws/room", [{"type": "follow", "room": "A" * 52, "voter": "a" * 32}]),
    ("/api/train", []),
]


async def open_unread_connection(server, path, messages):
    if not messages:
        _, writer = await asyncio.open_connection("127.0.0.1", server.port)
        head = f"POST {path} HTTP/1.1\r\nHost: fitscope.test\r\nContent-Length: 999999\r\n\r\n"
        writer.write(head.encode() + b" " * 300_000)
        return writer, writer.transport
    socket = await connect_socket(server, path, compression=None)
    socket.transport.pause_reading()
    for message in messages:
        await socket.send(json.dumps(message))
    return socket, socket.transport


async def open_connections(server, size=BATCH):
    scripts = zip(range(size), cycle(SCRIPTS))
    return await asyncio.gather(*(open_unread_connection(server, *script) for _, script in scripts))


async def abandon_connections(server, batches):
    for _ in range(batches):
        clients = await open_connections(server)
        await asyncio.sleep(0.2)
        for _, transport in clients:
            transport.abort()


async def wait_until_idle(server, start, seconds):
    for _ in range(seconds):
        await asyncio.sleep(1)
        usage = read_server_usage(server)
        if (
            usage["tasks"] <= start["tasks"] and usage["files"] <= start["files"] + 8
        ):  # workers' pipes
            break
    return usage


async def run_check(server, connections):
    print_record({"When": "at the start", **(start := read_server_usage(server))}, heading=True)
    await abandon_connections(server, WARM_BATCHES)
    print_record(
        {
            "When": f"after {WARM_BATCHES * BATCH:,}",
            **(warm := await wait_until_idle(server, start, 10)),
        }
    )
    await abandon_connections(server, connections // BATCH)
    print_record(
        {"When": f"after {connections:,} more", **await wait_until_idle(server, start, 10)}
    )
    silent = await open_connections(server, 40)
    await asyncio.sleep(15)
    print_record({"When": f"with {len(silent)} that do not read", **read_server_usage(server)})
    print_record(
        {"When": "after it dropped them", **(end := await wait_until_idle(server, start, 120))}
    )
    assert (end["tasks"], end["sockets"]) == (start["tasks"], 0), "tasks remain"
    assert end["files"] <= start["files"] + 8, "connections remain"
    assert end["MB"] <= warm["MB"] + MAX_GROWTH_MB, "memory grew"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--connections", type=int, default=10_000)
    connections = parser.parse_args().connections
    with run_server() as server:
        uvloop.run(asyncio.wait_for(run_check(server, connections), 900))


if __name__ == "__main__":
    main()
