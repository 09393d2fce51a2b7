"""Tries each stated limit on a server whose memory is capped. Linux only.

    python -m bench.limits

A request past a limit must be refused within seconds, and one just inside it must be answered.
"""

import io
import json
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from time import perf_counter
from zipfile import ZIP_DEFLATED, ZipFile

import httpx
import numpy as np
import psutil
from openpyxl import Workbook

from bench.clients import print_record
from fitscope.app.common.limits import MAX_BODY_BYTES, MAX_MESSAGE_BYTES, MB
from tests.serving import open_socket, read_run, run_server

SERVER_MB = 1500  # of address space for data, which counts threads' stacks too
REFUSAL_SECONDS = 10


def make_train_request(model="linear_regression", params=None, extra=None, **data):
    experiment = {"model": model, "params": params or {}, "data": data, **(extra or {})}
    return "/api/train", json.dumps(experiment, separators=(",", ":")).encode()


def make_oversized_workbook():
    original, oversized = io.BytesIO(), io.BytesIO()
    Workbook().save(original)
    with ZipFile(original) as source, ZipFile(oversized, "w", ZIP_DEFLATED) as target:
        for name in source.namelist():
            with target.open(name, "w") as part:
                part.write(source.read(name))
                for _ in range(1500 if name.endswith("sheet1.xml") else 0):
                    part.write(b" " * MB)
    return "/api/tables", oversized.getvalue()


def make_million_row_request():
    X = ",".join(f"[{'0.123456,' * 9}{i}]" for i in range(10**6))
    y = ",".join(str(i % 9) for i in range(10**6))
    return "/api/train", f'{{"model":"linear_regression","data":{{"X":[{X}],"y":[{y}]}}}}'.encode()


def make_long_history_request():
    X = np.random.RandomState(0).randint(0, 9, (500, 1000)).tolist()
    return make_train_request(
        "kmeans", {"k": 100, "algorithm": "macqueen", "n_init": 1}, {"history": True}, X=X
    )


WIDE = {"dataset": "sparse_linear", "dimensions": 1000}
CASES = {
    "a request of 101 MB": (413, lambda: ("/api/train", b" " * (MAX_BODY_BYTES + MB))),
    "1,000,001 rows": (413, lambda: make_train_request(X=[0] * 1_000_001, y=[0] * 1_000_001)),
    "49 million rows in 98 MB": (413, lambda: make_train_request(X=[0] * 49_000_000, y=[0])),
    "33 million empty rows": (413, lambda: make_train_request(X=[[]] * 33_000_000)),
    "a file of 1,000,001 rows": (413, lambda: ("/api/tables", b"x\n" + b"1\n" * 1_000_001)),
    "a billion generated cells": (413, lambda: make_train_request(**WIDE, n=10**6)),
    "degree 10 on 1,000 columns": (413, lambda: make_train_request(params={"degree": 10}, **WIDE)),
    "a workbook that unpacks to 1.5 GB": (413, make_oversized_workbook),
    "JSON a million levels deep": (413, lambda: ("/api/train", b"[" * 10**6)),
    "a history of too many numbers": (413, make_long_history_request),
    "201 edits": (
        413,
        lambda: make_train_request(extra={"edits": [{"step": 1}] * 201}, dataset="line"),
    ),
    "a million rows in 92 MB": (200, make_million_row_request),
    "49 million cells": (
        200,
        lambda: make_train_request(dataset="sparse_linear", n=10**6, dimensions=49),
    ),
}


def read_peak_mb(process):
    with Path(f"/proc/{process.pid}/status").open() as status:
        return next(int(line.split()[1]) // 1000 for line in status if line.startswith("VmHWM"))


def measure_request(send):
    with run_server() as server:
        process = psutil.Process(server.process.pid)
        # The hard limit stays, so that workers can still set their own.
        process.rlimit(psutil.RLIMIT_DATA, (SERVER_MB * MB, psutil.RLIM_INFINITY))
        start = perf_counter()
        status, code = send(server.url)
        seconds = round(perf_counter() - start, 1)
        peaks = {"Server's MB": read_peak_mb(process)}
        peaks["Worker's MB"] = max(map(read_peak_mb, process.children()), default=0)
        assert httpx.get(f"{server.url}/healthz").is_success
    return {"Status": status, "Code": code, "Seconds": seconds, **peaks}


def send_large_messages(url, count, size):
    """The reply on the last of some sockets that each send one, and stay."""
    with ExitStack() as stack:
        for _ in range(count):
            socket = stack.enter_context(open_socket(url))
            socket.send(" " * size)
            code = read_run(socket)[1]["code"]
    return "", code


SOCKET_CASES = {
    "a socket message past 16 MB": ("server.message_too_large", 1, MAX_MESSAGE_BYTES + 1),
    "26 sockets that each hold 16 MB": ("server.busy", 26, MAX_MESSAGE_BYTES),
}


def main():
    failed = []
    for name, (code, count, size) in SOCKET_CASES.items():
        row = measure_request(partial(send_large_messages, count=count, size=size))
        print_record({"Sent": name, **row}, heading=count == 1)
        failed += [name] * (row["Code"] != code)
    for name, (expected, make) in CASES.items():
        path, body = make()

        def send(url, path=path, body=body):
            reply = httpx.post(url + path, content=body, timeout=120)
            return reply.status_code, reply.json().get("code")

        print_record({"Sent": name, **(row := measure_request(send))})
        if row["Status"] != expected or (expected != 200 and row["Seconds"] > REFUSAL_SECONDS):
            failed.append(name)
    raise SystemExit(f"Not as stated: {failed}" if failed else 0)


if __name__ == "__main__":
    main()
