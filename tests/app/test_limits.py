"""Cost estimates, resource limits, logs and metrics."""

import json
import logging
import time
from contextlib import ExitStack

import httpx
import pytest
from websockets import InvalidStatus

from fitscope.app.api import tasks
from fitscope.app.common import logs
from fitscope.app.common.json_codec import parse_json
from fitscope.app.common.limits import SMALL_BODY_BYTES, BusyError
from fitscope.app.execution import workers
from fitscope.app.execution.cost_estimate import (
    is_heavy_experiment,
    is_heavy_prediction,
    is_heavy_scene,
)
from fitscope.app.execution.threads import ThreadBudgetExceededError, run_short_job
from fitscope.app.lesson import scene_cache
from fitscope.app.transport.memory_budget import MemoryBudget
from fitscope.deadline import is_deadline_exceeded
from fitscope.errors import TooLargeError
from fitscope.lessons import list_lessons
from fitscope.scene.state import LessonState
from fitscope.training.experiment import Training
from tests.app.test_lesson_socket import STATE, make_table_state, send_request, send_table
from tests.app.test_load import wait_until
from tests.serving import fetch_metrics, open_socket, run_coroutine, run_server

SECRET = "Lovelace"
RUNNING_SCENE_JOBS = 'fitscope_jobs{place="studio",state="running"}'


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "log"


@pytest.fixture(scope="module")
def url(log):
    settings = {"WORKERS": "1", "WORKER_MB": "500", "MAX_SOCKETS": "5", "LOG_LEVEL": "info"}
    settings = {f"FITSCOPE_{name}": value for name, value in settings.items()}
    with log.open("w") as file, run_server(log=file, **settings) as server:
        yield server.url


def count_lesson_replies(url, label):
    return fetch_metrics(url).get(f'fitscope_lesson_seconds_count{{place="{label}"}}', 0)


def test_a_large_table_is_built_in_a_scene_worker_and_a_small_scene_returns_to_the_threads(url):
    rows = [[i % 89, i * i % 97] for i in range(6000)]
    with open_socket(url, "/ws/lesson") as socket:
        send_table(socket, rows)
        before = count_lesson_replies(url, "studio")
        scene = send_request(socket, "scene", state=make_table_state())
        frames = send_request(socket, "frames", count=2)
        assert frames["afresh"] and frames["frames"][0]["say"] == scene["frames"][0]["say"]
        assert (
            json.loads(send_request(socket, "export", what="table")["file"]["text"])["rows"] == rows
        )
        assert count_lesson_replies(url, "studio") == before + 3
        before = count_lesson_replies(url, "thread")
        for _ in range(2):
            assert send_request(socket, "scene", state=STATE)["afresh"]
            if count_lesson_replies(url, "thread") > before:
                break
        assert count_lesson_replies(url, "thread") == before + 1


def test_costly_scenes_leave_the_threads_free_and_end_with_their_pages(url):
    rows = [{"id": -1 - i, "values": {"0": i % 97, "1": i % 89}} for i in range(10_000)]
    edits = [{"at": at, "moves": {}} for at in range(200)]
    with ExitStack() as stack:
        for seed in range(4):
            state = STATE | {"rows": rows, "edits": edits, "seed": seed}
            socket = stack.enter_context(open_socket(url, "/ws/lesson"))
            socket.send(json.dumps({"type": "scene", "state": state}))
        wait_until(
            lambda: fetch_metrics(url)[RUNNING_SCENE_JOBS.replace("running", "waiting")] >= 2
        )
        with open_socket(url, "/ws/lesson") as student:
            assert send_request(student, "scene", state=STATE)["frames"]
        assert fetch_metrics(url)[RUNNING_SCENE_JOBS] == 1
    wait_until(lambda: not fetch_metrics(url)[RUNNING_SCENE_JOBS])


def test_a_scene_that_exceeded_the_thread_budget_is_not_retried_in_a_thread(monkeypatch):
    attempts = []

    def build_until_deadline(*_):
        attempts.append(1)
        while not is_deadline_exceeded():
            pass
        return None, None

    monkeypatch.setattr(scene_cache, "build_setup_and_scene", build_until_deadline)
    for _ in range(3):
        with pytest.raises(ThreadBudgetExceededError):
            run_coroutine(
                run_short_job(
                    scene_cache.get_scene_in_thread, LessonState(lesson="k-means", seed=404), None
                )
            )
    assert len(attempts) == 1


def test_no_preset_counts_as_heavy():
    states = [
        lesson.make_preset_state(name) for lesson in list_lessons() for name in lesson.presets
    ]
    assert [state.preset for state in states if is_heavy_scene(state, None)] == []
    assert is_heavy_scene(
        LessonState(**STATE | {"options": {"n": 3000}, "edits": [{"at": 1}] * 20}), None
    )


@pytest.mark.parametrize(
    "experiment",
    [
        {"model": "knn", "data": {"dataset": "moons", "n": 5000}},
        {"model": "kmeans", "params": {"k": 900}, "data": {"dataset": "moons", "n": 5000}},
        {"model": "logistic_regression", "data": {"X": [[1] * 9] * 99, "y": list(range(99))}},
        {
            "model": "linear_regression",
            "params": {"degree": 2},
            "data": {"dataset": "sparse_linear"},
        },
        {"model": "gda", "data": {"dataset": "moons", "n": 5000}, "edits": [{"step": 1}] * 200},
        {"model": "gda", "data": {"dataset": "moons", "n": 10**6}, "edits": [7]},
    ],
)
def test_an_expensive_experiment_with_a_small_body_is_heavy(experiment):
    assert is_heavy_experiment(experiment)


def test_prediction_cost_depends_on_row_count_and_model_size():
    fitted = {"X": [[1]] * 5000}
    assert is_heavy_prediction(fitted, [1] * 5000)
    assert not is_heavy_prediction(fitted, [1])


@pytest.mark.parametrize(
    "body", [b"[%b0]" % (b"0," * 2_500_000), b"[%b0]" % (b"[]," * 3_000_000)], ids="ab"
)
def test_far_too_many_rows_are_rejected_before_they_are_parsed(body):
    with pytest.raises(TooLargeError, match="rows"):
        parse_json(body)


def test_a_worker_stays_within_its_memory(url):
    data = {"dataset": "moons", "n": 700_000}
    experiment = {"model": "logistic_regression", "params": {"degree": 10}, "data": data}
    reply = httpx.post(f"{url}/api/train", json=experiment, timeout=60)
    assert (reply.status_code, reply.json()["code"]) == (413, "server.no_memory")


def train_with_stalled_fourth_step():
    params = {"solver": "batch"}
    training = Training(
        {"model": "linear_regression", "params": params, "data": {"dataset": "line"}}
    )
    steps = training.run.model.steps

    def generate_stalling_steps(start, budget):
        for state in steps(start, lambda _: 1):
            yield state
            time.sleep(60 * (state.step == 3))

    training.run.model.steps = generate_stalling_steps
    return tasks.finish_training(training)


def test_a_step_that_outlasts_the_time_limit_gives_the_state_before_it():
    async def run_scenario():
        with await workers.Worker.acquire() as worker:
            reply = await worker.call(train_with_stalled_fourth_step, seconds=0.5)
            return json.loads(reply), worker.is_usable

    result, is_usable = run_coroutine(run_scenario())
    params = {"solver": "batch", "max_steps": 3}
    reference = Training(
        {"model": "linear_regression", "params": params, "data": {"dataset": "line"}}
    )
    assert (result["status"], result["steps"], is_usable) == ("timeout", 3, False)
    assert result["fitted"]["coef"] == reference.finish().fitted["coef"]


def test_excess_sockets_get_503_with_retry_after(url):
    wait_until(lambda: not fetch_metrics(url).get('fitscope_sockets{route="/ws/lesson"}'))
    with ExitStack() as stack:
        for _ in range(5):
            stack.enter_context(open_socket(url))
        with pytest.raises(InvalidStatus) as rejection, open_socket(url):
            pass
        response = rejection.value.response
        assert (response.status_code, response.headers["Retry-After"]) == (503, "5")
    wait_until(lambda: not fetch_metrics(url)['fitscope_sockets{route="/ws/train"}'])
    with open_socket(url) as socket:
        assert socket.response.status_code == 101


def test_a_full_budget_rejects_only_large_growth():
    budget = MemoryBudget(5 * SMALL_BODY_BYTES)
    budget.reserve("first", 4 * SMALL_BODY_BYTES)
    with pytest.raises(BusyError):
        budget.reserve("second", 2 * SMALL_BODY_BYTES)
    budget.reserve("second", SMALL_BODY_BYTES)
    budget.reserve("first", 3 * SMALL_BODY_BYTES)
    budget.reserve("second", 2 * SMALL_BODY_BYTES)


def test_logs_and_metrics_hold_routes_and_causes_but_nothing_that_a_user_sent(url, log):
    httpx.get(f"{url}/lessons/{SECRET}?name={SECRET}", headers={"X-Forwarded-For": "192.0.2.9"})
    httpx.get(f"{url}/{SECRET}")
    assert SECRET in httpx.post(f"{url}/api/train", json={"model": SECRET, "data": {}}).text
    with open_socket(url, f"/ws/lesson?lang={SECRET}") as socket:
        assert send_request(socket, "scene", state={"lesson": SECRET})["type"] == "error"
    samples = fetch_metrics(url)
    assert samples['fitscope_requests_total{route="/lessons/{slug}",status="404"}'] == 1
    assert samples['fitscope_requests_total{route="/api/train",status="422"}'] == 1
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert any((line.get("route"), line.get("status")) == ("/api/train", 422) for line in lines)
    for private in (SECRET, "192.0.2.9", "127.0.0.1"):
        assert private not in f"{samples} {lines}"


def test_an_exception_is_logged_with_its_location_and_without_its_text():
    try:
        float(SECRET)
    except ValueError as error:
        record = logging.makeLogRecord({"levelname": "ERROR", "exc_info": (None, error, None)})
    line = logs.JsonLinesFormatter().format(record)
    location, error_type = json.loads(line)["trace"]
    assert (location.startswith(__file__), error_type, SECRET in line) == (
        True,
        "ValueError",
        False,
    )
