"""The lesson socket: scenes, frames, users' tables, exports and bad requests."""

import json
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from fitscope.app.common.limits import BusyError
from fitscope.app.lesson import frame_cache, scene_cache, table_chunks
from fitscope.app.lesson.delta_encoding import DeltaEncoder
from fitscope.app.lesson.memory_size import estimate_size
from fitscope.app.lesson.serialization import Packer
from fitscope.errors import TooLargeError
from fitscope.lessons import find_lesson
from fitscope.scene.state import LessonState
from fitscope.scene.user_table import USER_TABLE_SOURCE, UserTable
from fitscope.tables import Table
from tests.serving import parse_strict_json

STATE = find_lesson("k-means").make_preset_state().model_dump(mode="json")
COLUMNS = [{"name": name, "type": "number"} for name in "ab"]
ROWS = [[i, i * i % 11] for i in range(30)]


def open_lesson_socket(server):
    return connect(server.replace("http", "ws", 1) + "/ws/lesson", max_size=None)


@pytest.fixture
def socket(server):
    with open_lesson_socket(server) as connection:
        yield connection


def send_request(socket, message_type, **fields):
    socket.send(json.dumps({"type": message_type, "id": 1, **fields}))
    return parse_strict_json(socket.recv(30))


def make_table_state(slug="k-means", **options):
    start = find_lesson(slug).make_preset_state().model_dump(mode="json")
    selection = {"id": "t", "name": "mine.csv", "features": ["a", "b"], **options}
    return start | {"source": USER_TABLE_SOURCE, "options": selection, "rows": [], "edits": []}


def send_table(socket, rows, columns=COLUMNS, **fields):
    return send_request(
        socket, "table", name="t", table={"columns": columns, "rows": rows}, **fields
    )


def export_rows(socket, state):
    assert send_request(socket, "scene", state=state)["type"] == "scene"
    return json.loads(send_request(socket, "export", what="table")["file"]["text"])["rows"]


def test_a_scene_comes_with_a_frame_and_more_follow_on_request(socket):
    scene = send_request(socket, "scene", state=STATE, at=2)
    at = scene["timeline"]["at"]
    assert (scene["id"], at[scene["first"]], len(scene["frames"])) == (1, 2, 1)
    assert scene["afresh"] and scene["tracks"]
    assert set(scene["layout"].split()) - {"/"} == set(scene["panels"])
    more = send_request(socket, "frames", at=1, count=60)
    assert (more["first"], len(more["frames"]), more["afresh"]) == (1, min(len(at) - 1, 60), False)
    assert more["frames"][scene["first"] - 1]["say"] == scene["frames"][0]["say"]
    assert send_request(socket, "frames", at=len(at))["frames"] == []


@pytest.mark.parametrize(
    ("request_", "field"),
    [
        ({"type": "dance"}, "type"),
        ({"type": "frames", "id": 2}, "id"),
        ({"type": "frames", "count": 61}, "count"),
        ({"type": "frames", "colour": 1}, "colour"),
        ({"type": "scene", "state": STATE | {"lesson": "kmeans"}}, "lesson"),
        ({"type": "scene", "state": STATE | {"format": 2}}, "state.format"),
        ({"type": "scene", "state": STATE | {"source": "nowhere"}}, "source"),
        ({"type": "scene", "state": STATE | {"controls": {"k": -1}}}, "controls.k"),
        ({"type": "scene", "state": make_table_state(features=[])}, "options.features"),
        (
            {"type": "table", "name": "t", "table": {"columns": COLUMNS, "rows": [[1]]}},
            "table.rows",
        ),
        ({"type": "table", "name": "t", "table": {}, "first": 5}, "first"),
        ({"type": "table", "name": "t", "table": "x" * 2_100_000}, "body"),
        ({"type": "export", "what": "everything"}, "what"),
        ({"type": "export", "what": "working"}, "what"),
        ({"type": "export", "what": "fitted", "tick": 10**6}, "tick"),
        ({"type": "export", "what": "fitted", "track": "other"}, "track"),
        ({"type": "export", "what": "curl", "server": "-o file"}, "server"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_names_its_field_and_the_scene_stays(socket, request_, field):
    send_request(socket, "scene", state=STATE)
    error = send_request(socket, None, **request_)
    assert (error["type"], error["field"]) == ("error", field)
    assert error["code"] != "server.internal"
    assert len(send_request(socket, "frames")["frames"]) == 1


@pytest.mark.parametrize("body", ["", "{", "[1]", '{"type": "scene", "id": NaN}', b"\xff"])
def test_a_malformed_request_is_rejected(socket, body):
    socket.send(body)
    error = parse_strict_json(socket.recv(30))
    assert (error["type"], error["id"]) == ("error", None)
    assert error["code"] != "server.internal"


def test_a_flood_closes_the_connection(socket):
    with pytest.raises(ConnectionClosed) as closed:
        for seed in range(200):
            socket.send(json.dumps({"type": "scene", "id": 1, "state": STATE | {"seed": seed}}))
        while True:
            socket.recv(30)
    assert closed.value.rcvd.code == 1008


def test_a_table_is_sent_once_in_chunks_and_dropped_rows_are_counted(socket):
    assert send_table(socket, ROWS[:9], last=False)["type"] == "table"
    send_table(socket, [*ROWS[9:], [None, 1], [2, None]], first=9)
    assert export_rows(socket, make_table_state()) == ROWS
    assert export_rows(socket, make_table_state(features=["b", "a"])) == [row[::-1] for row in ROWS]
    assert (
        "2 rows of 32 were dropped"
        in send_request(socket, "scene", state=make_table_state())["notes"][0]
    )


def test_one_users_id_never_finds_anothers_table(server, socket):
    send_table(socket, ROWS)
    assert export_rows(socket, make_table_state()) == ROWS
    with open_lesson_socket(server) as other:
        scene = send_request(other, "scene", state=make_table_state())
        assert "“mine.csv”" in scene["panels"]["reason"]["layers"][0]["text"]
        assert send_request(other, "export", what="data")["type"] == "error"
        send_table(other, ROWS[5:])
        assert export_rows(other, make_table_state()) == ROWS[5:]
    assert export_rows(socket, make_table_state()) == ROWS


def test_non_numeric_text_in_a_later_chunk_is_reported_with_its_row(socket):
    send_table(socket, ROWS, last=False)
    send_table(socket, [[1, 2], ["oops", 3]], first=30)
    reason = send_request(socket, "scene", state=make_table_state())["panels"]["reason"]["layers"][
        0
    ]["text"]
    assert reason.startswith("Row 32 of the data holds 'oops'")


def test_a_lesson_of_two_classes_takes_the_positive_one_against_the_rest(socket):
    rows = [[*row, "xyz"[row[0] % 3]] for row in ROWS]
    table = {"columns": [*COLUMNS, {"name": "c", "type": "text"}], "rows": rows}
    selection = {"target": "c", "positive": "x", "table": table}
    labels = [
        row[-1] for row in export_rows(socket, make_table_state("precision-recall", **selection))
    ]
    assert labels == ["x", "≠ x", "≠ x"] * 10
    assert export_rows(socket, make_table_state("gaussian-discriminant", **selection)) == rows


def test_tables_are_limited_individually_and_in_total(monkeypatch):
    table = {"columns": COLUMNS, "rows": ROWS}
    monkeypatch.setattr(table_chunks, "MAX_TABLE_CELLS", 100)
    monkeypatch.setattr(table_chunks, "MAX_TOTAL_TABLE_BYTES", 2000)
    first = table_chunks.TableUpload("t")
    first.add_chunk(b"", table, 0, is_last=False)
    with pytest.raises(BusyError):
        table_chunks.TableUpload("t").add_chunk(b"", table, 0, is_last=True)
    with pytest.raises(TooLargeError):
        first.add_chunk(b"", table, 30, is_last=True)
    del first
    table_chunks.TableUpload("t").add_chunk(b"", table, 0, is_last=True)


def test_the_scene_cache_is_bounded_by_size(monkeypatch):
    rows = np.random.RandomState(0).randint(0, 9, (4000, 2)).tolist()
    table = UserTable(Table.from_json({"columns": COLUMNS, "rows": rows}), "digest")
    states = [LessonState(**make_table_state() | {"seed": seed}) for seed in range(8)]
    sizes = [scene_cache.get_scene(state, table).size for state in states[:2]]
    assert min(sizes) > 4000 * 2 * 8
    monkeypatch.setattr(scene_cache, "_scenes", scene_cache._make_cache(5 * max(sizes)))
    cached = [scene_cache.get_scene(state, table) for state in states]
    assert 2 <= len(scene_cache._scenes) < len(states)
    assert scene_cache.get_scene(states[-1], table) is cached[-1]
    assert scene_cache.get_scene(states[0], table) is not cached[0]


def test_the_scene_cache_is_bounded_by_count(monkeypatch):
    monkeypatch.setattr(scene_cache, "_scenes", scene_cache._make_cache(10**9))
    monkeypatch.setattr(scene_cache, "MAX_SCENES", 2)
    first, second, third = (LessonState(**STATE | {"seed": seed}) for seed in range(3))
    cached = [scene_cache.get_scene(state) for state in (first, second, first, third)]
    assert {entry.id for entry in scene_cache._scenes.values()} == {cached[0].id, cached[3].id}


def test_size_counts_what_a_closure_holds_and_shared_arrays_once():
    shared = np.zeros(100_000)
    states = [(shared[1:], np.zeros(1000)) for _ in range(500)]
    assert estimate_size(lambda: states) == pytest.approx(8 * (100_000 + 500 * 1000), rel=0.1)


def test_the_frame_cache_is_per_language_and_bounded_by_size(monkeypatch):
    monkeypatch.setattr(
        frame_cache, "_entries", frame_cache._make_cache(frame_cache.MAX_CACHE_BYTES)
    )
    cached = replace(scene_cache.get_scene(LessonState(**STATE)), open_count=1)
    ticks = [frame_cache.SCENE_TICK, 0, 1, 2]
    uncached = frame_cache.get_packed_frames(cached, ticks, "en", False)
    assert not frame_cache._entries
    cached.open_count = 2
    first, second = (frame_cache.get_packed_frames(cached, ticks, "en", False) for _ in range(2))
    assert all(a is b for a, b in zip(first, second, strict=True))
    assert DeltaEncoder("en").encode({}, None, first) == DeltaEncoder("en").encode(
        {}, None, uncached
    )
    small_cache = frame_cache._make_cache(int(1.5 * frame_cache._entries.currsize))
    small_cache.update(frame_cache._entries)
    monkeypatch.setattr(frame_cache, "_entries", small_cache)
    assert frame_cache.get_packed_frames(cached, ticks, "zh", False)[1].text != first[1].text
    assert [language for _, language, _ in frame_cache._entries] == ["zh"]


def test_frames_are_compressed_against_those_before(socket):
    assert "server_max_window_bits=13" in socket.response.headers["Sec-WebSocket-Extensions"]


def test_a_dragged_row_is_sent_as_a_delta_unless_it_needs_float64():
    encoder, packer = DeltaEncoder("en"), Packer("en")

    def encode_shared(xy):
        return json.loads(encoder.encode({}, packer.pack({"xy": xy})))["shared"][0]

    xy = 1e9 + np.random.RandomState(0).rand(800, 2)
    far, farther = xy.copy(), xy.copy()
    far[7], farther[7] = (1, 2), (np.nan, -4)
    farther[8, 0] = 0
    key, full_array = encode_shared(far)
    assert list(full_array) == ["f4"]
    assert encode_shared(farther)[1] == {"base": key, "at": [14, 15, 16], "to": [None, -4, 0]}
    assert np.array_equal([np.frombuffer(b64decode(c)) for c in encode_shared(xy)[1]["f8"]], xy.T)
