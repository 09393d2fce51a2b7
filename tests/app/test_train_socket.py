import json

import pytest
from websockets.exceptions import InvalidStatus

from fitscope.app.common.limits import SMALL_BODY_BYTES
from tests.serving import open_socket, read_run, stream_run

DESCENT = {
    "model": "linear_regression",
    "params": {"solver": "batch", "learning_rate": 0.01, "max_steps": 300, "tol": 0},
    "data": {"dataset": "line", "n": 20},
}
# Padding sends the same run to a worker process.
BODIES = {"thread": json.dumps(DESCENT), "worker": json.dumps(DESCENT) + " " * SMALL_BODY_BYTES}
in_thread_and_worker = pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)


def send_message(socket, **message):
    socket.send(json.dumps(message))


def receive_message(socket):
    return json.loads(socket.recv(60))


def read_frames(socket, count):
    frames = []
    while len(frames) < count:
        frames += receive_message(socket)["frames"]
    return frames


def test_frames_come_in_batches(server):
    with open_socket(server) as socket:
        send_message(socket, **DESCENT)
        sizes = []
        while (message := receive_message(socket))["type"] == "frames":
            sizes.append(len(message["frames"]))
    assert (sum(sizes), message["status"]) == (301, "max_steps")
    assert max(sizes) > 1


@in_thread_and_worker
def test_flow_control_sends_only_what_was_allowed(server, body):
    with open_socket(server) as socket:
        send_message(socket, type="more", frames=10)
        socket.send(body)
        first = read_frames(socket, 10)
        assert len(first) == 10
        # Longer than the worker's idle timeout, so that the remaining frames come from a replay.
        with pytest.raises(TimeoutError):
            socket.recv(2.5 if len(body) > SMALL_BODY_BYTES else 0.2)
        send_message(socket, type="more", frames=291)
        rest, end = read_run(socket)
    assert (first + rest, end) == stream_run(server, DESCENT)


@in_thread_and_worker
def test_an_edit_is_a_replay_that_drops_later_edits(server, body):
    late = {"step": 200, "params": {"learning_rate": 0.02}}
    early = {"step": 12, "move": {"coef": [5], "intercept": -1}}
    with open_socket(server) as socket:
        socket.send(body)
        original, _ = read_run(socket)
        for edit in (late, early):
            send_message(socket, type="edit", **edit)
            assert receive_message(socket) == {"type": "edited", "step": edit["step"]}
            frames, end = read_run(socket)
            assert (frames[0]["step"], frames[0]["phase"]) == (edit["step"], "edit")
    assert frames[0]["coef"] == pytest.approx([5])
    assert (original[:13] + frames, end) == stream_run(server, DESCENT | {"edits": [early]})


def test_a_rejected_edit_is_discarded(server):
    with open_socket(server) as socket:
        send_message(socket, **DESCENT)
        read_run(socket)
        for step, rate, last in [(5, -1, "error"), (9, 0.02, "end")]:
            send_message(socket, type="edit", step=step, params={"learning_rate": rate})
            assert receive_message(socket)["type"] == "edited"
            assert read_run(socket)[1]["type"] == last


def test_the_socket_survives_invalid_messages(server):
    with open_socket(server) as socket:
        for message, field in [
            ({"type": "edit", "step": 1}, "type"),
            ({"type": "more", "frames": -1}, "frames"),
            ({"type": ["pause"]}, "type"),
        ]:
            send_message(socket, **message)
            error = receive_message(socket)
            assert (error["type"], error["field"]) == ("error", field)
        send_message(socket, **DESCENT)
        assert read_run(socket)[1]["type"] == "end"


def test_a_new_experiment_replaces_the_run_in_progress(server):
    with open_socket(server) as socket:
        send_message(socket, type="more", frames=5)
        send_message(socket, **DESCENT | {"seed": 1})
        read_frames(socket, 5)
        send_message(socket, **DESCENT)
        send_message(socket, type="more", frames=1000)
        assert read_run(socket) == stream_run(server, DESCENT)


def test_a_page_of_another_site_cannot_connect(server):
    with open_socket(server, origin=server) as socket:
        assert socket.response.status_code == 101
    for origin in ("http://other.test", "http://127.0.0.1:1", "null"):
        with pytest.raises(InvalidStatus, match="403"), open_socket(server, origin=origin):
            pass
