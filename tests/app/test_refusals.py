"""Invalid input gets the same error over REST and over the socket."""

import json
from http.client import HTTPConnection

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fitscope.app.common.json_codec import parse_json
from fitscope.app.common.limits import MAX_BODY_BYTES, MAX_MESSAGE_BYTES, SMALL_BODY_BYTES
from fitscope.app.transport.middleware import CONTENT_SECURITY_POLICY
from fitscope.models.registry import MODELS
from tests.serving import parse_strict_json, stream_run

VALID_EXPERIMENT = {"model": "gda", "data": {"X": [[1], [2], [4], [6]], "y": ["a", "a", "b", "b"]}}


def make_body(**fields):
    return json.dumps(VALID_EXPERIMENT | fields)


def make_body_with_data(X, y="aabb"):
    return make_body(data={"X": X, "y": list(y)})


# Each case is (body, status, field, a substring of the error message).
INVALID_REQUESTS = {
    "empty": ("", 422, "body", "Nothing was sent"),
    "malformed": ('{"model":\n "gda",}', 422, "body", "line 2"),
    "not utf-8": (b'{"model": "\xff"}', 422, "body", "not valid JSON"),
    "nan": (make_body_with_data([1, float("nan"), 3, 4]), 422, "body", "no NaN"),
    "infinity": (make_body_with_data([1, float("-inf"), 3, 4]), 422, "body", "no -Infinity"),
    "deep": ("[" * 100_000, 413, "body", "nested"),
    "not an object": ("[1]", 422, "", "JSON object"),
    "no data": ('{"model": "gda"}', 422, "data", "required"),
    "unknown model": (make_body(model="gdaa"), 422, "model", "Did you mean gda"),
    "unknown field": (make_body(sead=1), 422, "sead", "Did you mean seed"),
    "unknown parameter": (make_body(params={"k": 1}), 422, "params.k", "not known"),
    "out of bounds": (make_body(model="knn", params={"k": 0}), 422, "params.k", "at least 1"),
    "unknown data set": (make_body(data={"dataset": "moon"}), 422, "data.dataset", "moons"),
    "ragged": (make_body_with_data([[1], [2, 3], [4], [5]]), 422, "data.X", "ow 2"),
    "null": (make_body_with_data([1, 2, None, 4]), 422, "data.X", "ow 3"),
    "text": (make_body_with_data([1, 2, 3, "four"]), 422, "data.X", "four"),
    "one class": (make_body_with_data([1, 2, 3, 4], "aaaa"), 422, "data.y", "class"),
    "lengths": (make_body_with_data([1, 2, 3]), 422, "data.y", "3"),
    "in a large body": (make_body(seed=-1) + " " * SMALL_BODY_BYTES, 422, "seed", "at least 0"),
    "too many rows": (make_body_with_data([0] * 1_000_001), 413, "data.X", "rows"),
}


@pytest.mark.parametrize(
    ("body", "status", "field", "cause"), INVALID_REQUESTS.values(), ids=INVALID_REQUESTS
)
def test_an_error_names_the_field_and_the_cause(client, server, body, status, field, cause):
    reply = client.post("/api/train", content=body)
    error = reply.json()
    assert (reply.status_code, error["field"]) == (status, field)
    assert list(error) == ["code", "field", "message"]
    assert cause in error["message"]
    assert reply.headers["content-security-policy"] == CONTENT_SECURITY_POLICY
    assert stream_run(server, body) == ([], {"type": "error", **error})


def test_predict_rejects_mismatched_input(client):
    fitted = client.post("/api/train", json=VALID_EXPERIMENT).json()["fitted"]
    for request, field in [
        ({"X": [1]}, "fitted"),
        ({"fitted": fitted, "X": [[1, 2]]}, "X"),
        ({"fitted": fitted | {"format": 2}, "X": [1]}, "fitted.format"),
    ]:
        reply = client.post("/api/predict", json=request)
        assert (reply.status_code, reply.json()["field"]) == (422, field)


def test_a_declared_length_past_the_limit_is_rejected_before_the_body_is_sent(server):
    connection = HTTPConnection(server.removeprefix("http://"), timeout=30)
    connection.request("POST", "/api/train", headers={"Content-Length": str(MAX_BODY_BYTES + 1)})
    reply = connection.getresponse()
    assert (reply.status, json.load(reply)["code"]) == (413, "server.too_large")
    connection.close()


def test_a_chunked_body_is_counted_as_it_arrives(client):
    reply = client.post("/api/train", content=(b" " * (MAX_BODY_BYTES // 100) for _ in range(101)))
    assert (reply.status_code, reply.json()["code"]) == (413, "server.too_large")


def test_a_socket_message_past_the_limit_is_explained(server):
    assert (
        stream_run(server, " " * (MAX_MESSAGE_BYTES + 1))[1]["code"] == "server.message_too_large"
    )


def test_unknown_routes_and_methods_have_the_same_shape(client):
    assert client.get("/api/nothing").json()["code"] == "server.not_found"
    reply = client.get("/api/train")
    assert (reply.status_code, reply.headers["allow"]) == (405, "POST")
    assert reply.json()["code"] == "server.method"


def test_brackets_in_text_are_not_nesting():
    value = {"a": "[" * 99 + '\\"' + "{" * 99, "b": [["\\"], "[" * 99]}
    assert parse_json(b"\xef\xbb\xbf" + json.dumps(value).encode()) == value


NAMES = st.sampled_from(["X", "y", "dataset", "n", "features", "degree", "k", "init", "step"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 9) | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=10,
)


@given(
    st.sampled_from(list(MODELS)),
    st.dictionaries(st.sampled_from(["data", "params", "edits", "seed"]), VALUES, max_size=2),
)
def test_arbitrary_json_never_breaks_the_server(client, server, model, fields):
    body = make_body(model=model, **fields)
    reply = client.post("/api/train", content=body)
    assert reply.status_code in (200, 413, 422)
    assert stream_run(server, body)[1]["code"] == parse_strict_json(reply.text)["code"]
