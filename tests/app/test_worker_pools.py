"""Files do not wait for training, and a worker's failure is reported with its real cause."""

import io
import json
import os
import resource
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from tempfile import NamedTemporaryFile

import httpx
import openpyxl
import psutil
import pytest

from fitscope.app.common.json_codec import parse_json
from fitscope.app.common.limits import MB, BusyError
from fitscope.app.execution import workers
from fitscope.app.lesson import scene_cache
from fitscope.deadline import is_deadline_exceeded
from fitscope.errors import TooLargeError
from fitscope.scene.state import LessonState
from tests.app.test_load import (
    ENDLESS_EXPERIMENT,
    get_cpu_seconds,
    get_worker_cpu_seconds,
    list_processes,
    post_experiment,
    wait_until,
)
from tests.serving import fetch_metrics, run_coroutine, run_server

ROWS = [[1, 3], [2, 5], [3, 7]]
RUNNING_JOBS = 'fitscope_jobs{place="worker",state="running"}'


@pytest.fixture(scope="module")
def server_and_log():
    with NamedTemporaryFile("w+") as log, run_server(log=log, FITSCOPE_WORKERS="1") as server:
        yield server, Path(log.name)


def make_csv(rows):
    return "".join(f"{x},{y}\n" for x, y in [("x", "y"), *rows]).encode()


def make_workbook(rows):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for row in [("x", "y"), *rows]:
        workbook.active.append(row)
    workbook.save(file)
    return file.getvalue()


def test_a_killed_worker_gives_503_and_a_log_line(server_and_log):
    server, log_path = server_and_log
    with closing(post_experiment(server, ENDLESS_EXPERIMENT)) as connection:
        wait_until(lambda: get_worker_cpu_seconds(server) > 0.5)
        max(list_processes(server)[1:], key=lambda process: get_cpu_seconds([process])).kill()
        response = connection.getresponse()
        assert (response.status, response.getheader("Retry-After")) == (503, "5")
        assert json.load(response)["code"] == "server.busy"
    lines = [json.loads(line) for line in log_path.read_text().splitlines()]
    assert [line["exit_code"] for line in lines if line["level"] == "error"] == [-9]


def test_files_are_served_while_training_holds_every_worker(server_and_log):
    server, _ = server_and_log
    many_rows = ROWS * 30_000
    with (
        closing(post_experiment(server, ENDLESS_EXPERIMENT)),
        httpx.Client(base_url=server.url, timeout=60) as client,
    ):
        wait_until(lambda: fetch_metrics(server.url)[RUNNING_JOBS] == 1)
        for content in (make_csv(ROWS), make_workbook(ROWS)):
            assert client.post("/api/tables", content=content).json()["rows"] == ROWS
            form = {"data": {"model": "linear_regression"}, "files": {"file": content}}
            fitted = client.post("/api/train/file", **form).json()["fitted"]
            assert [*fitted["coef"], fitted["intercept"]] == pytest.approx([2, 1])
        assert client.post("/api/tables", content=make_csv(many_rows)).json()["rows"] == many_rows
        assert fetch_metrics(server.url)[RUNNING_JOBS] == 1


def test_a_heavy_experiment_on_a_small_file_is_trained_in_a_worker(server_and_log):
    server, _ = server_and_log
    wait_until(lambda: not fetch_metrics(server.url)[RUNNING_JOBS])
    form = {"model": "linear_regression", "params": json.dumps(ENDLESS_EXPERIMENT["params"])}
    request = httpx.Request("POST", server.url, data=form, files={"file": make_csv(ROWS)})
    with closing(HTTPConnection(server.url.removeprefix("http://"))) as connection:
        connection.request("POST", "/api/train/file", request.read(), request.headers)
        wait_until(lambda: fetch_metrics(server.url)[RUNNING_JOBS] == 1)


def limit_memory():
    limit = psutil.Process().memory_info().data + 20 * MB
    resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def abort_without_core_dump():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.abort()


def test_exceeding_the_memory_limit_outside_python_code_is_too_large():
    async def run_jobs():
        with await workers.Worker.acquire() as worker:
            await worker.call(parse_json, b"[]")  # loads the modules
            await worker.call(limit_memory)
            with pytest.raises(TooLargeError, match="memory"):
                await worker.call(parse_json, b"[%b]" % b",".join([b"[0,0,0,0,0,0,0,0]"] * 200_000))
            with pytest.raises(TooLargeError, match="memory"):
                await worker.call(len, b" " * 50 * MB)
        with pytest.raises(TooLargeError, match="memory"):
            await workers.run_in_process(abort_without_core_dump)

    run_coroutine(run_jobs())


def build_scene_until_deadline(seed):
    """Runs in a worker, and uses almost no CPU time."""

    def build(*_):
        while not is_deadline_exceeded():
            time.sleep(0.05)
        return None, None

    scene_cache.build_setup_and_scene = build
    scene_cache.get_scene_in_worker(LessonState(lesson="k-means", seed=seed), None)


def test_a_starved_worker_is_busy_and_logged(caplog):
    async def run_jobs():
        with await workers.Worker.acquire() as worker:
            await worker.call(build_scene_until_deadline, 0, seconds=0)  # loads the modules
            with pytest.raises(BusyError):
                await worker.call(build_scene_until_deadline, 1, seconds=0.3)
            psutil.Process(await worker.call(os.getpid)).suspend()
            with pytest.raises(BusyError):
                await worker.call(os.getpid, seconds=0.2, grace=0.1)

    run_coroutine(run_jobs())
    assert caplog.messages == ["A worker process was starved of CPU time"] * 2
