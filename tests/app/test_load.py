"""One client cannot starve the others. These tests start dedicated servers to observe them."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection

import httpx
import psutil
import pytest

from fitscope.app.api import tasks
from fitscope.app.execution.cost_estimate import is_heavy_experiment
from fitscope.app.execution.threads import ThreadBudgetExceededError, run_short_job
from tests.serving import open_socket, run_coroutine, run_server, stream_run

SMALL_EXPERIMENT = {"model": "logistic_regression", "data": {"dataset": "moons"}}
ENDLESS_EXPERIMENT = {
    "model": "linear_regression",
    "params": {"solver": "sgd", "max_steps": 10**9, "tol": 0},
    "data": {"dataset": "line"},
}


@pytest.fixture(scope="module")
def dedicated_server():
    with run_server(FITSCOPE_WORKERS="1") as server:
        yield server


def post_experiment(server, experiment):
    """A connection on which the experiment has been sent, and nothing read."""
    connection = HTTPConnection(server.url.removeprefix("http://"), timeout=60)
    connection.request("POST", "/api/train", json.dumps(experiment))
    return connection


def list_processes(server):
    parent = psutil.Process(server.process.pid)
    return [parent, *parent.children(recursive=True)]


def get_cpu_seconds(processes):
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


def wait_until(condition):
    deadline = time.monotonic() + 30  # half the time limit, which would end any job
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def get_worker_cpu_seconds(server):
    return get_cpu_seconds(list_processes(server)[1:])


def is_idle(server):
    before = get_cpu_seconds(list_processes(server))
    time.sleep(0.5)
    return abs(get_cpu_seconds(list_processes(server)) - before) < 0.025


def test_a_heavy_job_leaves_the_server_free_and_ends_with_its_client(dedicated_server):
    before = get_worker_cpu_seconds(dedicated_server)
    with closing(post_experiment(dedicated_server, ENDLESS_EXPERIMENT)):
        wait_until(lambda: get_worker_cpu_seconds(dedicated_server) > before + 1)
        worker = max(
            list_processes(dedicated_server)[1:], key=lambda process: get_cpu_seconds([process])
        )
        assert httpx.get(f"{dedicated_server.url}/healthz").json() == {"status": "ok"}
        assert (
            httpx.post(
                f"{dedicated_server.url}/api/train", json=SMALL_EXPERIMENT, timeout=30
            ).status_code
            == 200
        )
        with closing(post_experiment(dedicated_server, ENDLESS_EXPERIMENT)) as second:
            reply = second.getresponse()
            assert (reply.status, reply.getheader("Retry-After")) == (503, "5")
            assert json.load(reply)["code"] == "server.busy"
        assert worker.is_running()
    worker.wait(20)
    wait_until(lambda: is_idle(dedicated_server))


def test_a_stream_ends_with_its_client(dedicated_server):
    with open_socket(dedicated_server.url, max_queue=None) as socket:
        socket.send(json.dumps(ENDLESS_EXPERIMENT))
        assert json.loads(socket.recv(30))["type"] == "frames"
        assert not is_idle(dedicated_server)
    wait_until(lambda: is_idle(dedicated_server))


def test_a_client_that_stops_reading_stops_its_run(dedicated_server):
    wide = {"dataset": "sparse_linear", "n": 10, "dimensions": 1000}
    experiment = ENDLESS_EXPERIMENT | {"data": wide}  # 20 kB a frame, and thousands of them
    memory = list_processes(dedicated_server)[0].memory_info().rss
    with open_socket(
        dedicated_server.url, max_queue=1, compression=None, close_timeout=0
    ) as socket:
        socket.send(json.dumps(experiment))
        assert json.loads(socket.recv(60))["type"] == "frames"
        wait_until(lambda: is_idle(dedicated_server))
        assert list_processes(dedicated_server)[0].memory_info().rss - memory < 15e6
        # The stalled client must also have released the only worker.
        large = {"model": "gda", "data": {"dataset": "blobs", "n": 10_000}}
        assert (
            httpx.post(f"{dedicated_server.url}/api/train", json=large, timeout=60).status_code
            == 200
        )


def test_300_concurrent_requests_succeed(dedicated_server):
    connections = [
        post_experiment(dedicated_server, SMALL_EXPERIMENT | {"seed": seed}) for seed in range(300)
    ]
    statuses = [connection.getresponse().status for connection in connections]
    for connection in connections:
        connection.close()
    assert statuses == [200] * 300


def test_the_time_limit_gives_the_state_so_far():
    with run_server(FITSCOPE_TIME_LIMIT="0.5") as server, ThreadPoolExecutor() as pool:
        streamed = pool.submit(stream_run, server.url, ENDLESS_EXPERIMENT)
        reply = httpx.post(f"{server.url}/api/train", json=ENDLESS_EXPERIMENT, timeout=60)
        frames, end = streamed.result()
    assert reply.status_code == 200
    for result in (reply.json(), end):
        assert result["status"] == "timeout"
        assert result["steps"] > 0
        assert len(result["fitted"]["coef"]) == 1
    assert frames[-1]["step"] == end["steps"]


def test_stopping_the_server_answers_its_clients_and_ends_its_workers():
    with run_server() as server, closing(post_experiment(server, ENDLESS_EXPERIMENT)) as connection:
        wait_until(lambda: get_worker_cpu_seconds(server) > 0.5)
        workers = list_processes(server)[1:]
        server.process.terminate()
        assert connection.getresponse().status == 503
    wait_until(lambda: not any(map(is_alive, workers)))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize(
    "fields",
    [
        {"data": {"dataset": "moons", "n": 1_000_000}},
        {"data": {"dataset": "sparse_linear", "dimensions": "1000"}},
        {"data": {"X": [[1] * 10] * 3}, "params": {"degree": 10}},
        {"data": {"X": [f"word {i}" for i in range(900)], "features": ["x"]}},
        {"edits": [{"step": 1, "data": {"dataset": "moons", "n": 1_000_000}}]},
    ],
)
def test_a_small_body_with_a_heavy_job_skips_the_thread(fields):
    with pytest.raises(ThreadBudgetExceededError):
        run_coroutine(
            run_short_job(tasks.run_training, json.dumps(SMALL_EXPERIMENT | fields).encode())
        )
    assert is_heavy_experiment(SMALL_EXPERIMENT | fields)
    assert not is_heavy_experiment(SMALL_EXPERIMENT)
