"""Runs the built image and uses it. `scripts/check-image` runs this; the test suite does not."""

import json
import subprocess
from pathlib import Path

import httpx
import psutil
import pytest

from tests.browser.pages import LessonPage, visitor
from tests.serving import run_server, stream_run


def run_buildah(*arguments):
    return subprocess.check_output(["buildah", *arguments], text=True).strip()


@pytest.fixture(scope="module")
def config():
    return json.loads(run_buildah("inspect", "--type", "image", "fitscope"))["Docker"]["config"]


@pytest.fixture(scope="module")
def container():
    """A container in which no directory is writable by the image's user."""
    name = run_buildah("from", "--pull-never", "localhost/fitscope")
    root = Path(run_buildah("mount", name))
    chmod_command = [
        "find",
        root,
        "-type",
        "d",
        "-perm",
        "-o+w",
        "-exec",
        "chmod",
        "o-w",
        "{}",
        "+",
    ]
    subprocess.run(chmod_command, check=True)
    assert not subprocess.check_output(["find", root, "-uid", "10001"])
    yield name
    run_buildah("rm", name)


def make_container_command(container, *command, port=8000):
    return ["buildah", "run", "--env", f"FITSCOPE_PORT={port}", container, "--", *command]


def test_the_image_serves_lessons_and_training_and_exits_cleanly(config, container, browser):
    with run_server(make_container_command(container, *config["Cmd"])) as server:
        processes = psutil.Process(server.process.pid).children(recursive=True)
        main = next(process for process in processes if process.name() == "fitscope")
        assert main.uids().effective == 10001
        assert main.environ()["FITSCOPE_HOST"] == "0.0.0.0"
        health_command = make_container_command(
            container, *config["Healthcheck"]["Test"][1:], port=server.port
        )
        assert subprocess.run(health_command).returncode == 0

        with visitor(browser, server.url) as page:
            lesson = LessonPage(page, "k-means")
            lesson.press("Play")
            page.wait_for_function("() => shell.player.position > 2")
            assert lesson.painted("data", "series-1") > 100
        check_training(server.url)

        workers = main.children()
        assert workers
        main.terminate()
        assert server.process.wait(10) == 0
        assert not psutil.wait_procs(workers, 5)[1]
    assert subprocess.run(health_command, stderr=subprocess.DEVNULL).returncode != 0


def check_training(url):
    with httpx.Client(base_url=url, timeout=90) as client:
        table = "x,y\n" + "".join(f"{x},{2 * x + 1}\n" for x in range(200_000))
        form = {"data": {"model": "linear_regression"}, "files": {"file": table}}
        assert client.post("/api/train/file", **form).json()["fitted"]["coef"] == pytest.approx([2])
        # Only compiled code takes this many steps within the time limit.
        params = {"solver": "sgd", "max_steps": 50_000_000, "tol": 0}
        data = {"dataset": "line", "n": 20_000}
        sgd = {"model": "linear_regression", "params": params, "data": data}
        assert client.post("/api/train", json=sgd).json()["status"] == "max_steps"
    frames, end = stream_run(url, {"model": "kmeans", "data": {"dataset": "faithful"}})
    assert frames and end["status"] == "converged"
