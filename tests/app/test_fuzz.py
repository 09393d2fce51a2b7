"""Generated requests find no 5xx, hang or invalid JSON. FUZZ=20 makes twenty times as many."""

import json
import os
from contextlib import ExitStack

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from fitscope.lessons import list_lessons
from fitscope.models.registry import MODELS, find_model
from tests.serving import open_socket, parse_strict_json, run_server

TIMEOUT_SECONDS = 40
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


def make_fuzz_settings(count):
    scaled = count * int(os.environ.get("FUZZ", "1"))
    return settings(max_examples=scaled, suppress_health_check=list(HealthCheck))


@pytest.fixture(scope="module")
def url():
    with run_server(FITSCOPE_TIME_LIMIT="1") as server:
        yield server.url


NUMBERS = st.sampled_from([0, 1, -1, 2, 0.5, 1e-300, 1e150, -1e150, 2**31, 2**53 - 1, 2**63])
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)


def make_value_strategy(schema):
    """Return a strategy for the values that `schema` allows, biased toward its bounds."""
    if "anyOf" in schema:
        return st.one_of([make_value_strategy(option) for option in schema["anyOf"]])
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    if schema.get("type") == "boolean":
        return st.booleans()
    bounds = [schema[end] for end in ("minimum", "maximum") if end in schema]
    return st.sampled_from([*bounds, *bounds, 1, 3]) if bounds else NUMBERS


def make_params_strategy(params_type):
    fields = params_type.model_json_schema()["properties"].items()
    pairs = [st.tuples(st.just(name), make_value_strategy(schema)) for name, schema in fields]
    return st.lists(st.one_of(pairs), max_size=4).map(dict)


@st.composite
def draw_corrupted_message(draw, messages):
    """Draw from `messages`. With probability 1/4, replace one value with arbitrary JSON."""
    message = node = json.loads(json.dumps(draw(messages)))
    if draw(st.integers(0, 3)) < 3:
        return message
    while True:
        key = draw(st.sampled_from(list(node if isinstance(node, dict) else range(len(node)))))
        if not (isinstance(node[key], dict | list) and node[key] and draw(st.booleans())):
            node[key] = draw(JSON_VALUES)
            return message
        node = node[key]


def make_message_strategy(message_type, **fields):
    return draw_corrupted_message(st.fixed_dictionaries({"type": st.just(message_type), **fields}))


def receive_message(socket):
    message = parse_strict_json(socket.recv(TIMEOUT_SECONDS))
    assert message.get("code") != "server.internal"
    return message


@pytest.mark.parametrize(
    "path", ["/api/train", "/api/predict", "/api/tables", "/api/train/file", "the rest"]
)
def test_rest_conforms_to_its_openapi_document(url, path):
    schema = schemathesis.openapi.from_url(f"{url}/openapi.json")
    gets = [result.ok() for result in schema.include(method="GET").get_all_operations()]
    modes = list(schemathesis.GenerationMode)
    operations = gets if path == "the rest" else [schema[path]["POST"]]

    @make_fuzz_settings(15)
    @given(st.one_of([operation.as_strategy(mode) for operation in operations for mode in modes]))
    def check_conformance(case):
        reply = case.call_and_validate(base_url=url, checks=CHECKS, timeout=TIMEOUT_SECONDS)
        parse_strict_json(reply.text)

    check_conformance()


@st.composite
def draw_message_sequence(draw):
    name = draw(st.sampled_from(list(MODELS)))
    params = make_params_strategy(find_model(name).params_type)
    data = {"dataset": draw(st.sampled_from(["correlated", "iris", "penguins"]))}
    experiment = {"model": name, "params": draw(params), "data": data, "seed": 1}
    step = st.integers(0, 5)
    move = st.dictionaries(st.sampled_from(["coef", "intercept", "centroids"]), JSON_VALUES)
    later_messages = make_message_strategy("more", frames=step) | make_message_strategy(
        "edit", step=step, params=params, move=move
    )
    return [
        draw(draw_corrupted_message(st.just(experiment))),
        *draw(st.lists(later_messages, max_size=3)),
    ]


@make_fuzz_settings(40)
@given(draw_message_sequence())
def test_the_training_socket_answers_any_message_sequence(url, messages):
    with open_socket(url) as socket:
        for message in messages:
            socket.send(json.dumps(message))
            if message.get("type") != "more":
                # Let each run start before the next message replaces it.
                socket.send('{"type": "more", "frames": 5}')
                assert receive_message(socket)["type"] in ("frames", "edited", "end", "error")
        socket.send('{"type": "more", "frames": 1000}')
        socket.send('{"model": "gda", "data": {"X": [1, 2, 4, 6], "y": ["u", "u", "v", "v"]}}')
        while receive_message(socket).get("fitted", {}).get("classes") != ["u", "v"]:
            pass


@st.composite
def draw_lesson_state(draw):
    lesson = draw(st.sampled_from(list_lessons()))
    state = lesson.make_preset_state(draw(st.sampled_from(list(lesson.presets)))).model_dump(
        mode="json"
    )
    controls = make_params_strategy(lesson.controls)
    values = st.none() | st.dictionaries(st.sampled_from(["0", "1", "y"]), NUMBERS)
    row = st.fixed_dictionaries({"id": st.integers(-3, 3), "values": values})
    rows = st.lists(row, max_size=3)
    edit = st.fixed_dictionaries({"at": st.integers(0, 9), "controls": controls, "rows": rows})
    state["controls"] |= draw(controls)
    return state | {"rows": draw(rows), "edits": draw(st.lists(edit, max_size=2))}


ONE, TICK = st.just(1), st.integers(0, 40) | NUMBERS
EXPORTS = st.sampled_from(["data", "history", "working", "fitted", "curl", "python", "sklearn"])
TABLE = {"columns": [{"name": "a", "type": "number"}], "rows": [[1], [None], ["x"]]}


@make_fuzz_settings(80)
@given(
    make_message_strategy("scene", id=ONE, state=draw_lesson_state(), at=TICK),
    st.lists(
        make_message_strategy("frames", id=ONE, at=TICK, count=st.integers(1, 5))
        | make_message_strategy("export", id=ONE, what=EXPORTS, tick=st.integers(0, 3))
        | make_message_strategy(
            "table", name=st.just("t"), table=st.just(TABLE), last=st.booleans()
        ),
        max_size=3,
    ),
)
def test_the_lesson_socket_answers_each_request_once(url, scene, later_messages):
    with open_socket(url, "/ws/lesson") as socket:
        for request in (scene, *later_messages):
            socket.send(json.dumps(request))
            assert receive_message(socket)["type"] in (request["type"], "error")


SECRET, QUESTION = "5" * 32, "7" * 32
STATE = list_lessons()[0].make_preset_state().model_dump(mode="json")
CUES = st.fixed_dictionaries({"at": TICK, "speed": NUMBERS, "question": st.just(QUESTION)})
GUESS = {"question": QUESTION, "choice": 1, "tap": {"panel": "data", "xy": [1, 2]}}


@make_fuzz_settings(8)
@given(
    st.lists(
        make_message_strategy("show", cue=CUES, state=st.none() | draw_lesson_state()), max_size=3
    ),
    st.lists(
        make_message_strategy("seat", following=st.booleans(), guess=st.just(GUESS)), max_size=2
    ),
)
def test_a_room_survives_arbitrary_messages(url, show_messages, seat_messages):
    with ExitStack() as stack:
        lecturer, student = (stack.enter_context(open_socket(url, "/ws/room")) for _ in "ab")
        lecturer.send(json.dumps({"type": "lead", "secret": SECRET, "state": STATE}))
        follow = {"type": "follow", "room": receive_message(lecturer)["room"], "voter": SECRET}
        student.send(json.dumps(follow))
        assert receive_message(student)["type"] == "show"
        for socket, messages in ((lecturer, show_messages), (student, seat_messages)):
            for message in (*messages, {"type": "last"}, []):
                socket.send(json.dumps(message))
            while receive_message(socket).get("field") != "":  # the error for the final []
                pass
        lecturer.send('{"type": "show", "cue": {"at": 777}}')
        while receive_message(student).get("cue", {}).get("at") != 777:
            pass
