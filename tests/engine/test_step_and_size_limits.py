"""`max_steps` across edits, and lists past a stated limit."""

import pytest

import fitscope
from fitscope.data.encoding import make_data
from fitscope.engine.driver import Edit
from fitscope.errors import TooLargeError, validate
from fitscope.scene.state import LessonState
from fitscope.scene.track import Track, make_model

X, Y = [1, 2, 3, 4, 5, 6], [0, 0, 1, 0, 1, 1]
DESCENT = {"solver": "batch", "tol": 0}


@pytest.mark.parametrize(
    ("edits", "expected_steps"),
    [
        ([{"step": 5}, {"step": 15, "params": {"learning_rate": 0.01}}], 20),
        ([{"step": 20}, {"step": 90}], 20),
        ([{"step": 20, "params": {"max_steps": 30}}], 30),
        ([{"step": 10, "params": {"max_steps": 5}}], 10),
    ],
)
def test_max_steps_counts_from_the_start_of_the_run(edits, expected_steps):
    result = fitscope.train("linear_regression", X, Y, max_steps=20, edits=edits, **DESCENT)
    assert (result.status, result.steps) == ("max_steps", expected_steps)


def test_the_default_limit_is_not_renewed_but_another_solver_gets_its_own():
    assert (
        fitscope.train("linear_regression", X, Y, edits=[{"step": 50}], **DESCENT).steps == 10_000
    )
    edits = [{"step": 300, "params": {"solver": "newton", "tol": 1e-8}}]
    result = fitscope.train("logistic_regression", X, Y, edits=edits, **DESCENT)
    assert result.status == "converged" and result.steps > 300


def test_a_lessons_edit_continues_a_finished_run():
    model = make_model(
        "linear_regression", make_data(X, Y, "regression"), DESCENT | {"max_steps": 9}
    )
    assert Track(model, [Edit(9)]).last.step == 18


@pytest.mark.parametrize(
    ("model", "params", "field"),
    [
        ("perceptron", {"edits": [{"step": 1}] * 201}, "edits"),
        ("gda", {"priors": [0.001] * 1000}, "params.priors"),
        ("kmeans", {"init": [[1.0]] * 2000}, "params.init"),
    ],
)
def test_a_list_past_its_limit_is_too_large(model, params, field):
    with pytest.raises(TooLargeError, match="can hold at most") as caught:
        fitscope.train(model, X, Y, **params)
    assert caught.value.field == field


@pytest.mark.parametrize(
    ("fields", "is_too_large"),
    [
        ({"edits": [{"at": 1}] * 201}, True),
        ({"edits": [{"at": 1, "rows": [{"id": 1, "values": None}] * 10_001}]}, True),
        ({"edits": [{"at": 1, "moves": {str(i): [0, 0] for i in range(101)}}]}, True),
        ({"edits": [{"at": 1, "moves": {"query": [0, 0, 0]}}]}, False),
    ],
)
def test_a_lesson_state_past_a_limit_is_too_large(fields, is_too_large):
    with pytest.raises(fitscope.InputError) as caught:
        validate(LessonState, {"lesson": "k-means", **fields}, "state")
    assert isinstance(caught.value, TooLargeError) == is_too_large
