"""Students who each play a different run at 30 frames a second, beside a bare FastAPI loop."""

import argparse
import asyncio
import gc
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import orjson
import uvloop

from fitscope.lessons import find_lesson
from tests.serving import Server

from .report import format_ratio, format_verdict, print_heading, print_row
from .servers import (
    get_cpu_seconds,
    get_memory_mb,
    pin_to_one_core,
    start_fitscope_server,
    start_peer_server,
)
from .students import RATE, Counters, State, record_replies, run_student

TARGET_STUDENTS, TARGET_MS, TARGET_KB, TARGET_MB = 500, 100, 30, 500
LESSONS = ["gradient-descent", "logistic-regression"]

_seeds = count(1)


def make_distinct_state(slug: str) -> State:
    """Its own seed and learning rate, so that no student is served another's scene."""
    state, seed = find_lesson(slug).make_preset_state().model_dump(mode="json"), next(_seeds)
    if "learning_rate" in state["controls"]:
        state["controls"]["learning_rate"] *= 1 + seed / 10_000
    return state | {"seed": seed}


def get_socket_url(server: Server) -> str:
    return f"ws://127.0.0.1:{server.port}/ws/lesson"


async def measure_server(name: str, server: Server, states: list[State], seconds: float) -> float:
    """Students arrive evenly for `seconds`, and all play on for half as long again.
    Prints a row, and returns the frames for each second of the server's processor time."""
    counters, cpu, start = Counters(), get_cpu_seconds(server), perf_counter()
    arrivals, leave = start + np.linspace(0, seconds, len(states)), start + 1.5 * seconds
    peak = 0.0
    async with asyncio.TaskGroup() as group:
        for state, arrive in zip(states, arrivals, strict=True):
            group.create_task(run_student(get_socket_url(server), state, counters, arrive, leave))
        while perf_counter() < leave:
            peak = max(peak, await asyncio.to_thread(get_memory_mb, server))
            await asyncio.sleep(1)
    capacity = counters.frames / (get_cpu_seconds(server) - cpu)
    first = 1000 * float(np.percentile(counters.first_frame_seconds, 99))
    each = counters.received / 1000 / max(counters.frames, 1) * RATE
    within = not counters.stalled and first <= TARGET_MS and each <= TARGET_KB and peak <= TARGET_MB
    meets_target = (
        format_verdict(within) if name == "Fitscope" and len(states) >= TARGET_STUDENTS else "–"
    )
    print_row(name, len(states), counters.stalled, first, each, peak, capacity, meets_target)
    return capacity


async def measure_servers(arguments: argparse.Namespace, recorded: Path) -> None:
    def make_states(size: int) -> list[State]:
        return [
            make_distinct_state(arguments.lessons[i % len(arguments.lessons)]) for i in range(size)
        ]

    capacities = []
    for size in arguments.students:
        with pin_to_one_core(start_fitscope_server()) as server:
            runs = {
                slug: await record_replies(get_socket_url(server), make_distinct_state(slug))
                for slug in arguments.lessons
            }
            capacities.append(
                await measure_server("Fitscope", server, make_states(size), arguments.seconds)
            )
    with pin_to_one_core(start_fitscope_server()) as server:
        identical_states = [
            find_lesson(slug).make_preset_state().model_dump(mode="json")
            for slug in arguments.lessons
        ]
        states = [
            identical_states[i % len(identical_states)] for i in range(max(arguments.students))
        ]
        await measure_server("Fitscope, runs alike", server, states, arguments.seconds)
    recorded.write_bytes(orjson.dumps(runs))
    with pin_to_one_core(start_peer_server("bare_loop", RECORDED=str(recorded))) as peer:
        limit = await measure_server(
            "bare loop", peer, make_states(max(arguments.students)), arguments.seconds
        )
    ratio = format_ratio(max(capacities) / limit)
    print(f"\nAt best, Fitscope sends {ratio} the bare loop's frames for each CPU second.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, nargs="+", default=[30, 50, 100, TARGET_STUDENTS])
    parser.add_argument("--seconds", type=float, default=10, help="over which they arrive")
    parser.add_argument("--lessons", nargs="+", default=LESSONS, metavar="SLUG")
    arguments = parser.parse_args()
    print(
        f"Target: {TARGET_STUDENTS} students without a stall, a first frame in {TARGET_MS} ms,",
        f"{TARGET_KB} kB/s each and {TARGET_MB} MB. The server has one core.\n",
    )
    measures = "Stalled", "First frame, p99 ms", "kB/s each", "Peak MB", "Frames per CPU second"
    print_heading("Server", "Students", *measures, "Target")
    gc.disable()  # the students' own pauses would count against the server
    with TemporaryDirectory() as directory:
        uvloop.run(measure_servers(arguments, Path(directory, "recorded.json")))


if __name__ == "__main__":
    main()
