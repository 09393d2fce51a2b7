"""Requests a second to /api/train and /api/predict, beside FastAPI with scikit-learn."""

import argparse
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from time import perf_counter
from typing import Any

import numpy as np
import orjson

from tests.serving import Server

from .report import format_ratio, format_verdict, print_heading, print_row
from .servers import get_cpu_seconds, pin_to_one_core, start_fitscope_server, start_peer_server

TARGET = 2
CLIENTS = 4
ROUND_COUNT = 6
SHAPES = [(300, 2), (10_000, 10)]


def post_json(connection: HTTPConnection, path: str, body: bytes) -> bytes:
    connection.request("POST", path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    content = response.read()
    assert response.status == 200, content[:300]
    return content


def measure_throughput(
    server: Server, path: str, request: object, seconds: float
) -> tuple[Any, float, float]:
    """The answer, requests a second, and the server's processor milliseconds for each."""
    body = orjson.dumps(request, option=orjson.OPT_SERIALIZE_NUMPY)
    connections = [HTTPConnection("127.0.0.1", server.port, timeout=60) for _ in range(CLIENTS)]

    def run_client(connection: HTTPConnection) -> int:
        count = 0
        while perf_counter() < start + seconds:
            post_json(connection, path, body)
            count += 1
        connection.close()
        return count

    answer = orjson.loads(post_json(connections[0], path, body))
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(lambda connection: post_json(connection, path, body), connections))
        cpu, start = get_cpu_seconds(server), perf_counter()
        count = sum(pool.map(run_client, connections))
    return answer, count / (perf_counter() - start), 1000 * (get_cpu_seconds(server) - cpu) / count


def make_experiments(rows: int, columns: int) -> Iterator[dict[str, Any]]:
    random = np.random.RandomState(0)
    X = random.normal(size=(rows, columns)).round(4)
    y = (X @ random.normal(size=columns) + random.normal(size=rows)).round(4)
    blobs = (X + 6 * random.randint(3, size=(rows, 1))).round(4)
    yield {"model": "linear_regression", "data": {"X": X, "y": y}}
    yield {"model": "kmeans", "data": {"X": blobs}, "params": {"k": 3, "n_init": 3}}
    yield {"model": "logistic_regression", "data": {"X": X, "y": (y > 0).astype(int)}}


def assert_same_answer(ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    if "metrics" in ours:
        ours, theirs = ours["metrics"], theirs["metrics"]
    for name in theirs.keys() - {"sizes", "confusion", "predictions"}:
        np.testing.assert_allclose(ours[name], theirs[name], 1e-3, 1e-3, err_msg=name)


def compare_servers(
    servers: list[Server], name: str, path: str, requests: list[Any], seconds: float
) -> list[Any]:
    """The two sides alternate, so that a slow period of the machine affects both."""
    sides = list(zip(servers, requests, strict=True))
    rounds = [
        [measure_throughput(s, path, r, seconds / ROUND_COUNT) for s, r in sides]
        for _ in range(ROUND_COUNT)
    ]
    answers = [answer for answer, _, _ in rounds[0]]
    (ours, theirs), cpu = np.mean([[side[1:] for side in results] for results in rounds], axis=0).T
    assert_same_answer(*answers)
    print_row(
        name,
        ours,
        theirs,
        format_ratio(ours / theirs),
        format_verdict(ours >= TARGET * theirs),
        *cpu,
    )
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3)
    seconds = parser.parse_args().seconds
    print(f"Target: {TARGET}× the requests a second. {CLIENTS} clients; servers on one core.\n")
    print_heading(
        "Request", "Fitscope, /s", "Peer, /s", "Ratio", "Target", "CPU, ms", "Peer's CPU, ms"
    )
    with (
        pin_to_one_core(start_fitscope_server()) as ours,
        pin_to_one_core(start_peer_server("sklearn_api")) as theirs,
    ):
        servers = [ours, theirs]
        for rows, columns in SHAPES:
            for experiment in make_experiments(rows, columns):
                name = f"train {experiment['model']}, {rows:,}×{columns}"
                results = compare_servers(servers, name, "/api/train", [experiment] * 2, seconds)
            predict_requests = [
                {"fitted": r["fitted"], "X": experiment["data"]["X"]} for r in results
            ]
            compare_servers(
                servers, f"predict, {rows:,}×{columns}", "/api/predict", predict_requests, seconds
            )


if __name__ == "__main__":
    main()
