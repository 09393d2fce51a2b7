"""Starts a real server in a subprocess, and provides its socket client."""

import asyncio
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from socket import create_server
from typing import NamedTuple

import httpx
from websockets.sync.client import connect

SERVER_COMMAND = [sys.executable, "-m", "fitscope.app"]


class Server(NamedTuple):
    url: str
    process: subprocess.Popen

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(15)
        finally:
            self.process.kill()


@contextmanager
def run_server(command=SERVER_COMMAND, cwd=None, host="127.0.0.1", port=0, log=None, **environment):
    process = subprocess.Popen(
        [*command, "--host", host, "--port", str(port), "--no-browser"],
        stdout=subprocess.PIPE,
        stderr=log,
        text=True,
        cwd=cwd,
        env=os.environ | environment,
    )
    try:
        match = re.search(r"http://\S+", process.stdout.readline())
        assert match, "the server did not start: see its standard error"
        yield Server(match[0], process)
    finally:
        with process.stdout:
            Server("", process).stop()


def find_free_port():
    with create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def run_redis_server(port=None):
    """Run Redis on loopback without persistence. Pass `port` to restart it on the same port."""
    port = port or find_free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert any("Ready to accept" in line for line in process.stdout), "Redis did not start"
            yield Server(f"redis://127.0.0.1:{port}", process)
        finally:
            process.kill()


def fetch_metrics(server):
    """Return the value of each Prometheus sample, keyed by its name and labels."""
    lines = httpx.get(f"{server}/metrics", timeout=60).text.splitlines()
    samples = (line.rpartition(" ") for line in lines if not line.startswith("#"))
    return {name: float(value) for name, _, value in samples}


def open_socket(server, path="/ws/train", **options):
    return connect(server.replace("http", "ws", 1) + path, max_size=None, **options)


def parse_strict_json(text):
    def reject_constant(literal):
        raise AssertionError(f"{literal} is not JSON")

    return json.loads(text, parse_constant=reject_constant)


def read_run(socket):
    """The frames up to the next end or error, and that message."""
    frames = []
    while (message := parse_strict_json(socket.recv(60)))["type"] == "frames":
        frames += message["frames"]
    return frames, message


def stream_run(server, experiment):
    with open_socket(server) as socket:
        socket.send(experiment if isinstance(experiment, str | bytes) else json.dumps(experiment))
        return read_run(socket)


def run_coroutine(coroutine):
    # Playwright, once started, keeps an event loop running in the main thread.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()
