"""One suite for both stores. With Redis, lecturer and students are on different replicas."""

import json
import sys
import time
from contextlib import ExitStack, contextmanager
from secrets import token_hex

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from redis import Redis
from websockets import ConnectionClosed

from fitscope.lessons import find_lesson
from tests.app.test_load import wait_until
from tests.serving import open_socket, parse_strict_json, run_redis_server, run_server

STATE = find_lesson("k-means").make_preset_state().model_dump(mode="json")
LIMITS = {"FITSCOPE_MAX_ROOMS": "2", "FITSCOPE_ROOM_SIZE": "3"}
STORES = ["memory", "redis"]
# Starts the server with a lecturer absence timeout of 2 s.
SHORT_ABSENCE_COMMAND = [
    sys.executable,
    "-c",
    "from fitscope.app.rooms import presence; presence.ABSENCE_TIMEOUT_SECONDS = 2;"
    "from fitscope.app.cli import main; main()",
]


class RoomClient:
    def __init__(self, socket):
        self.socket = socket
        self.received = []

    def send(self, type, **fields):
        self.socket.send(json.dumps({"type": type, **fields}))

    def receive_until(self, type=None, predicate=lambda message: True, **fields):
        """Return the next message of `type` that has `fields` and satisfies `predicate`."""
        while True:
            self.received.append(message := parse_strict_json(self.socket.recv(10)))
            has_fields = fields.items() <= message.items()
            if type in (None, message["type"]) and has_fields and predicate(message):
                return message

    def receive_show_at(self, at):
        return self.receive_until("show", lambda show: show["cue"]["at"] == at)


class Classroom:
    """Connects lecturers to `lecturer_url` and students to `student_url`."""

    def __init__(self, lecturer_url, student_url, stack):
        self.lecturer_url, self.student_url, self.stack = lecturer_url, student_url, stack
        self.secrets = set()

    def connect_client(self, url):
        return RoomClient(self.stack.enter_context(open_socket(url, "/ws/room", max_queue=None)))

    def connect_lecturer(self, secret=None, state=STATE, **cue):
        client = self.connect_client(self.lecturer_url)
        client.secret = secret or token_hex(16)
        client.send("lead", secret=client.secret, state=state, cue=cue)
        client.reply = client.receive_until()
        if client.reply["type"] == "open":
            client.room, client.code = client.reply["room"], client.reply["code"]
            self.secrets.add(client.secret)
        return client

    def connect_student(self, room, voter=None, url=None):
        client = self.connect_client(url or self.student_url)
        client.send("follow", room=room, voter=voter or token_hex(16))
        client.reply = client.receive_until()
        return client

    def find_room(self, code):
        return httpx.post(f"{self.student_url}/join", json={"code": code}).json()


@contextmanager
def run_servers(store, replicas, **environment):
    with ExitStack() as stack:
        if store == "redis":
            environment["FITSCOPE_REDIS_URL"] = stack.enter_context(run_redis_server()).url
        count = replicas if store == "redis" else 1
        urls = [stack.enter_context(run_server(**environment)).url for _ in range(count)]
        yield urls[0], urls[-1]


@pytest.fixture(scope="module", params=STORES)
def urls(request):
    with run_servers(request.param, 2, command=SHORT_ABSENCE_COMMAND, **LIMITS) as url_pair:
        yield url_pair


@pytest.fixture
def classroom(urls):
    with ExitStack() as stack:
        classroom = Classroom(*urls, stack)
        yield classroom
        for secret in list(classroom.secrets):
            lecturer = classroom.connect_lecturer(secret)
            lecturer.send("end")
            lecturer.receive_until("ended")


def test_students_follow_and_a_late_one_catches_up(classroom):
    lecturer = classroom.connect_lecturer(at=2)
    early = classroom.connect_student(lecturer.room)
    assert (early.reply["state"], early.reply["cue"]["at"]) == (STATE, 2)
    lecturer.send("show", cue={"at": 3, "playing": True, "speed": 4})
    show = early.receive_show_at(3)
    assert (show["cue"]["playing"], show["cue"]["speed"], "state" in show) == (True, 4, False)
    changed = STATE | {"seed": 77}
    lecturer.send("show", cue={"at": 5}, state=changed)
    early.receive_until("show", state=changed)
    late = classroom.connect_student(lecturer.room)
    assert late.reply["state"] == changed
    assert lecturer.secret not in json.dumps(early.received + late.received + lecturer.received)


def test_a_code_is_found_however_it_is_typed(classroom):
    lecturer = classroom.connect_lecturer("0" * 32)
    assert len(lecturer.code) == 9
    entered_code = " ".join(lecturer.code).lower().replace("0", "o").replace("1", "l")
    assert classroom.find_room(entered_code) == {"room": lecturer.room, "lesson": "k-means"}
    full_width = "".join(chr(ord(character) + 0xFEE0) for character in lecturer.code.lower())
    assert classroom.find_room(f"{full_width[:3]}ー{full_width[3:]}\u3000")["room"] == lecturer.room
    for invalid_code in ("", lecturer.code[:-1], "U" * 9):
        assert classroom.find_room(invalid_code)["code"] == "rooms.unknown"


def test_only_the_secret_controls_a_room(classroom):
    lecturer = classroom.connect_lecturer(at=1)
    student = classroom.connect_student(lecturer.room)
    for kind in ("show", "end", "lead"):
        student.send(kind, cue={"at": 9})
        student.receive_until("error")
    assert classroom.connect_lecturer(lecturer.room).reply["field"] == "secret"
    assert classroom.connect_lecturer(at=9).room != lecturer.room
    assert classroom.connect_student(lecturer.room).reply["cue"]["at"] == 1


def test_the_lecturer_sees_how_many_follow(classroom):
    lecturer = classroom.connect_lecturer()
    students = [
        classroom.connect_student(lecturer.room, url=url)
        for url in (classroom.lecturer_url, classroom.student_url, classroom.student_url)
    ]
    lecturer.receive_until("tally", following=3, exploring=0)
    assert classroom.connect_student(lecturer.room).reply["code"] == "rooms.full"
    students[1].send("seat", following=False)
    lecturer.receive_until("tally", following=2, exploring=1)
    for student in students[1:]:
        student.socket.close()
    lecturer.receive_until("tally", following=1, exploring=0)


def test_guesses_are_anonymous_count_once_and_survive_a_reload(classroom):
    question, voter = token_hex(16), token_hex(16)
    lecturer = classroom.connect_lecturer(question=question, asking=True)
    voting_student, other = (
        classroom.connect_student(lecturer.room, voter),
        classroom.connect_student(lecturer.room),
    )
    last = {"question": question, "choice": 2, "tap": {"panel": "data", "xy": [1.5, 60]}}
    for guess in ({"question": question, "choice": 0}, last):
        voting_student.send("seat", guess=guess)
    other.send("seat", guess={"question": token_hex(16), "choice": 1})
    lecturer.receive_until("tally", guesses=[last])
    assert voter not in json.dumps(lecturer.received)
    voting_student.socket.close()
    lecturer.socket.close()
    reconnected = classroom.connect_lecturer(lecturer.secret, question=question, asking=True)
    reconnected.receive_until("tally", guesses=[last])
    reconnected.send("show", cue={"question": None})
    reconnected.receive_until("tally", guesses=[])
    reconnected.send("show", cue={"question": question})
    reconnected.receive_until("tally", guesses=[last])
    reconnected.send("show", cue={"question": token_hex(16), "asking": True})
    reconnected.receive_until("tally", guesses=[])


def test_students_wait_for_a_room_that_has_ended_or_not_begun(classroom):
    lecturer = classroom.connect_lecturer()
    student = classroom.connect_student(lecturer.room)
    lecturer.send("end")
    student.receive_until("ended")
    lecturer.receive_until("ended")
    assert classroom.find_room(lecturer.code)["code"] == "rooms.unknown"
    early = classroom.connect_student(lecturer.room)
    assert early.reply["code"] == "rooms.waiting"
    early.receive_until("ended")
    assert classroom.connect_lecturer(lecturer.secret, at=4).code == lecturer.code
    early.send("follow", room=lecturer.room, voter=token_hex(16))
    early.receive_show_at(4)


def test_absence_is_reported_for_a_disconnection_but_not_for_a_reload(classroom):
    lecturer = classroom.connect_lecturer()
    student = classroom.connect_student(lecturer.room)
    lecturer.socket.close()
    reloaded = classroom.connect_lecturer(lecturer.secret, at=3, playing=True)
    student.receive_show_at(3)
    assert {message["type"] for message in student.received} == {"show"}

    reloaded.socket.close()
    assert student.receive_until() == {"type": "presence", "present": False}
    late = classroom.connect_student(lecturer.room, url=classroom.lecturer_url)
    late.receive_until("presence", present=False)
    classroom.connect_lecturer(lecturer.secret, at=3, playing=True)
    for client in (student, late):
        assert client.receive_until() == {"type": "presence", "present": True}


def test_the_view_state_is_validated_and_reaches_a_late_student(classroom):
    view = {
        "plots": {"path": {"zoom": [[-1e-9, 2], [3, 4e12]], "angles": None}},
        "derivations": [{"open": True, "line_count": 3}],
        "active_derivation": 0,
    }
    lecturer = classroom.connect_lecturer(view=view)
    for invalid in ({"plots": {"path": {"zoom": [[0, 1]]}}}, {"active_derivation": -1}):
        lecturer.send("show", cue={"view": invalid})
        lecturer.receive_until("error")
    assert classroom.connect_student(lecturer.room).reply["cue"]["view"] == view


def test_rooms_are_bounded_in_number_and_size(classroom):
    first, _ = classroom.connect_lecturer(), classroom.connect_lecturer()
    assert classroom.connect_lecturer().reply["code"] == "rooms.too_many"
    assert classroom.connect_lecturer(first.secret).room == first.room
    first.send("show", state=STATE | {"source": "x" * 500_000})
    first.receive_until("error", code="rooms.too_large")
    first.send("show", state=STATE | {"lesson": "../join"})
    first.receive_until("error", field="lesson")
    assert classroom.connect_student(first.room).reply["state"] == STATE


def test_a_student_who_stops_reading_blocks_nobody_and_skips_updates(classroom):
    lecturer = classroom.connect_lecturer()
    options = {"max_queue": 1, "compression": None, "close_timeout": 0}
    stalled = RoomClient(
        classroom.stack.enter_context(open_socket(classroom.student_url, "/ws/room", **options))
    )
    stalled.send("follow", room=lecturer.room, voter=token_hex(16))
    reading_student = classroom.connect_student(lecturer.room)
    for at in range(1, 41):
        lecturer.send("show", cue={"at": at}, state=STATE | {"seed": at, "source": "x" * 450_000})
        reading_student.receive_show_at(at)
    stalled.receive_show_at(40)
    assert len(stalled.received) < 35


def test_an_invalid_message_gets_an_error_and_leaves_the_room_unchanged(classroom):
    lecturer, other_client = (
        classroom.connect_lecturer(),
        classroom.connect_client(classroom.student_url),
    )
    kinds = st.sampled_from(["lead", "follow", "show", "seat", None])
    names = st.sampled_from(["secret", "room", "voter", "state", "cue", "guess"])
    values = st.none() | st.integers() | st.text() | st.dictionaries(names, st.integers())

    @given(kinds, st.dictionaries(names, values))
    def check_rejection(kind, fields):
        other_client.send(kind, **fields)
        assert other_client.receive_until("error")["code"] != "server.internal"

    check_rejection()
    for text in ("", "[]", "{", "NaN"):
        lecturer.socket.send(text)
        lecturer.receive_until("error")
    assert classroom.connect_student(lecturer.room).reply["state"] == STATE


@pytest.mark.parametrize("store", STORES)
def test_a_room_expires_when_its_lecturer_is_silent(store):
    short_expiry = {"FITSCOPE_ROOM_MINUTES": "0.02", "FITSCOPE_MAX_ROOMS": "1"}
    with run_servers(store, 1, **short_expiry) as url_pair, ExitStack() as stack:
        classroom = Classroom(*url_pair, stack)
        lecturer = classroom.connect_lecturer()
        student = classroom.connect_student(lecturer.room)
        for at in range(1, 7):  # for longer than the room would last by itself
            time.sleep(0.25)
            lecturer.send("show", cue={"at": at})
        student.receive_show_at(6)
        with pytest.raises(ConnectionClosed):
            student.receive_until("never")
        assert classroom.find_room(lecturer.code)["code"] == "rooms.unknown"
        assert classroom.connect_lecturer().reply["type"] == "open"


def test_rooms_recover_after_redis_restarts():
    with ExitStack() as stack:
        redis = stack.enter_context(run_redis_server())
        url = stack.enter_context(run_server(FITSCOPE_REDIS_URL=redis.url)).url
        classroom = Classroom(url, url, stack)
        lecturer = classroom.connect_lecturer()
        redis.stop()
        assert classroom.connect_student(lecturer.room).reply["code"] == "rooms.unavailable"
        with pytest.raises(ConnectionClosed):
            lecturer.receive_until("never")
        stack.enter_context(run_redis_server(redis.port))
        wait_until(lambda: classroom.connect_lecturer(lecturer.secret).reply["type"] == "open")
        student = classroom.connect_student(lecturer.room)
        classroom.connect_lecturer(lecturer.secret, at=8)
        student.receive_show_at(8)
        with Redis.from_url(redis.url) as watcher:  # an idle room leaves Redis nearly alone
            before = watcher.info()["total_commands_processed"]
            time.sleep(0.3)
            assert watcher.info()["total_commands_processed"] < before + 50
