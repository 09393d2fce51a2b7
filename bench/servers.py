"""Both sides' servers, on loopback and with the same threads."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import httpx
import psutil

from tests.serving import Server, run_server

ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
CORES = os.sched_getaffinity(0)


def start_fitscope_server() -> AbstractContextManager[Server]:
    return run_server(**ONE_THREAD)


@contextmanager
def start_peer_server(name: str, **environment: str) -> Iterator[Server]:
    """A module of bench/peers, which gets the number of its listening socket."""
    with socket.create_server(("127.0.0.1", 0), backlog=2048) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        process = subprocess.Popen(
            [sys.executable, "-m", f"bench.peers.{name}", str(listener.fileno())],
            pass_fds=[listener.fileno()],
            env=os.environ | ONE_THREAD | environment,
        )
        server = Server(f"http://127.0.0.1:{listener.getsockname()[1]}", process)
    try:
        httpx.get(server.url, timeout=120)  # any answer shows that it is up
        yield server
    finally:
        server.stop()


@contextmanager
def pin_to_one_core(starting: AbstractContextManager[Server]) -> Iterator[Server]:
    """The server and its workers inherit one core, and this process takes the others."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(CORES)})
    try:
        with starting as server:
            os.sched_setaffinity(0, CORES - {min(CORES)} or CORES)
            yield server
    finally:
        os.sched_setaffinity(0, before)


def get_cpu_seconds(server: Server) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in _list_process_tree(server))


def get_memory_mb(server: Server) -> float:
    return sum(process.memory_info().rss for process in _list_process_tree(server)) / 1e6


def _list_process_tree(server: Server) -> list[psutil.Process]:
    parent = psutil.Process(server.process.pid)
    return [parent, *parent.children(recursive=True)]
