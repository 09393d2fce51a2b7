"""What the load checks share: students, heavy users, and readings of the server."""

import asyncio
from contextlib import suppress
from itertools import count
from time import perf_counter

import httpx
import numpy as np
import orjson
import psutil
from websockets.asyncio.client import connect

from fitscope.lessons import find_lesson, list_lessons
from fitscope.scene.user_table import USER_TABLE_SOURCE
from tests.serving import fetch_metrics

PRESETS = [
    lesson.make_preset_state(name).model_dump(mode="json")
    for lesson in list_lessons()
    for name in lesson.presets
]
CHUNK_ROW_COUNT = 20_000


def connect_socket(server, path="/ws/lesson", **options):
    url = server.url.replace("http", "ws", 1) + path
    return connect(url, max_size=None, open_timeout=60, ping_interval=None, **options)


async def send_request(socket, kind, **fields):
    await socket.send(orjson.dumps({"type": kind, "id": 1, **fields}), text=True)
    async with asyncio.timeout(60):
        return orjson.loads(await socket.recv(decode=False))


def make_heavy_job(rows=200_000):
    """An experiment that runs until its time is up."""
    random = np.random.RandomState(0)
    X = random.normal(size=(rows, 10)).round(4)
    y = X @ np.arange(10) + random.logistic(size=rows) > 0
    params = {"solver": "batch", "tol": 0, "max_steps": 10**9}
    experiment = {"model": "logistic_regression", "params": params, "data": {"X": X, "y": y}}
    return orjson.dumps(experiment, option=orjson.OPT_SERIALIZE_NUMPY)


async def train_repeatedly(server, body):
    async with httpx.AsyncClient(timeout=120) as client:
        while True:
            (await client.post(f"{server.url}/api/train", content=body)).raise_for_status()


async def send_table(socket, rows):
    """Gives a k-means state on a table of that many rows."""
    cells = np.random.RandomState(0).normal(size=(rows, 2)).round(4).tolist()
    columns = [{"name": name, "type": "number"} for name in "ab"]
    for first in range(0, rows, CHUNK_ROW_COUNT):
        table = {"columns": columns, "rows": cells[first : first + CHUNK_ROW_COUNT]}
        last = first + CHUNK_ROW_COUNT >= rows
        await send_request(socket, "table", name="t", table=table, first=first, last=last)
    state = find_lesson("k-means").make_preset_state().model_dump(mode="json")
    return state | {"source": USER_TABLE_SOURCE, "options": {"id": "t", "features": ["a", "b"]}}


async def request_expensive_scenes(server, kind):
    """Asks for one costly scene after another: of a large table, or with every edit allowed."""
    async with connect_socket(server) as socket:
        if kind % 2:
            state = await send_table(socket, 100_000)
        else:
            state = find_lesson("logistic-regression").make_preset_state().model_dump(mode="json")
            rows = [{"id": -1 - i, "values": {"0": i % 97 / 50, "y": i % 2}} for i in range(10_000)]
            state |= {"rows": rows, "edits": [{"at": at} for at in range(200)]}
        for seed in count(1000 * kind):
            await send_request(socket, "scene", state=state | {"seed": seed})


def read_server_usage(server):
    """Megabytes of the server's own process and of its workers, and what it has open."""
    process, samples = psutil.Process(server.process.pid), fetch_metrics(server.url)
    workers = 0
    for child in process.children():
        with suppress(psutil.NoSuchProcess):
            workers += child.memory_info().rss
    return {
        "MB": round(process.memory_info().rss / 1e6),
        "workers' MB": round(workers / 1e6),
        "tasks": round(samples["fitscope_tasks"]),
        "sockets": round(sum(v for k, v in samples.items() if k.startswith("fitscope_sockets"))),
        "files": process.num_fds(),
    }


def format_percentiles(seconds):
    p50, p99 = 1000 * np.percentile(seconds or [np.nan], [50, 99])
    return {"p50, ms": f"{p50:.0f}", "p99, ms": f"{p99:.0f}"}


async def record_duration(work, times):
    start = perf_counter()
    result = await work
    times.append(perf_counter() - start)
    return result


def print_record(row, heading=False):
    """One row of a Markdown table."""
    if heading:
        print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
    print("|", " | ".join(map(str, row.values())), "|", flush=True)
