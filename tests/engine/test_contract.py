"""The contract that every model satisfies, for each value of each enumerated parameter."""

import json
import subprocess
import sys
from dataclasses import fields, is_dataclass

import numpy as np
import pytest

import fitscope
from fitscope.app.api.schemas import PredictReply, TrainReply
from fitscope.arrays import to_json_value
from fitscope.models.registry import MODELS, find_model
from fitscope.training.prediction import parse_fitted, predict_rows, transform_rows
from tests.serving import parse_strict_json, stream_run

SEED = 7


def list_enum_values(schema):
    if schema.get("type") == "boolean":
        return [False, True]
    values = schema.get("enum", [schema["const"]] if "const" in schema else [])
    return values + [
        value for member in schema.get("anyOf", []) for value in list_enum_values(member)
    ]


def get_enabling_params(schemas, name):
    """The other parameters' values under which `name` has an effect."""
    params = {}
    for other, values in schemas[name].get("x-when", {}).items():
        params |= get_enabling_params(schemas, other) | {other: values[0]}
    return params


def iterate_param_variants(model):
    """Yield the defaults, then each non-default value of each enumerated parameter."""
    schemas = find_model(model).params_type.model_json_schema()["properties"]
    base = {"max_steps": 50} if "max_steps" in schemas else {}
    yield {}
    for name, schema in schemas.items():
        for value in list_enum_values(schema):
            if value != schema.get("default"):
                yield base | get_enabling_params(schemas, name) | {name: value}


def format_case_id(case):
    model, params = case
    return "-".join([model, *(f"{name}={value}" for name, value in params.items())])


CASES = [(model, params) for model in MODELS for params in iterate_param_variants(model)]


class Case:
    def __init__(self, model, params):
        self.model, self.params = model, params
        random = np.random.RandomState(0)
        self.X = random.normal(size=(24, 2)) * [1, 2] + [1, -1]
        score = self.X @ [1, 0.5] + 1.5 * random.normal(size=24)
        targets = {"regression": score, "classification": np.where(score > 0.5, "yes", "no")}
        self.y = targets.get(find_model(model).resolve_task(params))
        self.fitted_type = find_model(model).fitted_type
        self.result = self.train(history=True)

    def train(self, **keywords):
        return fitscope.train(self.model, self.X, self.y, seed=SEED, **self.params, **keywords)

    def make_experiment(self):
        data = to_json_value({"X": self.X, "y": self.y})
        return {"model": self.model, "params": self.params, "data": data, "seed": SEED}


@pytest.fixture(scope="module", params=CASES, ids=format_case_id)
def case(request):
    return Case(*request.param)


def take_snapshot(value):
    if is_dataclass(value):
        return [take_snapshot(getattr(value, field.name)) for field in fields(value)]
    if isinstance(value, dict):
        return {key: take_snapshot(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [take_snapshot(item) for item in value]
    return value.tobytes() if isinstance(value, np.ndarray) else repr(value)


def make_approximate(value):
    if isinstance(value, dict):
        return {key: make_approximate(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(make_approximate, value))
    return pytest.approx(value, rel=1e-9) if isinstance(value, float) else value


def test_the_same_seed_gives_the_same_frames(case):
    np.random.seed(1)
    global_state = take_snapshot(np.random.get_state())
    assert case.train(history=True).to_json() == case.result.to_json()
    assert take_snapshot(np.random.get_state()) == global_state


def test_frames_run_from_the_start_to_the_last_step(case):
    steps = [frame["step"] for frame in case.result.history]
    assert steps == sorted(set(steps))
    assert (steps[0], steps[-1]) == (0, case.result.steps)
    sample_counts = [frame["samples_seen"] for frame in case.result.history]
    assert sample_counts == sorted(sample_counts)


def test_inputs_and_earlier_states_are_not_changed(case):
    inputs = take_snapshot([case.X, case.y, case.params])
    states = fitscope.steps(case.model, case.X, case.y, seed=SEED, **case.params)
    snapshots = [
        (state, take_snapshot(state)) for state, _ in zip(states, range(200), strict=False)
    ]
    assert [state.step for state, _ in snapshots] == list(range(len(snapshots)))
    assert all(take_snapshot(state) == original for state, original in snapshots)
    assert take_snapshot([case.X, case.y, case.params]) == inputs


def test_the_result_is_strict_json_of_the_documented_shape(case):
    reply = case.result.to_json()
    assert json.loads(json.dumps(reply, allow_nan=False)) == reply
    assert TrainReply.model_validate(reply).fitted["model"] == case.model


def test_asking_for_history_does_not_change_the_result(case):
    expected = case.result.to_json()
    del expected["history"]
    assert case.train().to_json() == make_approximate(expected)


def test_a_stored_model_predicts_and_transforms_like_the_result(case):
    fitted = parse_fitted(json.loads(json.dumps(case.result.fitted)))
    if fitted.has_method("predict"):
        expected = case.result.predict(case.X).tolist()
        assert predict_rows(fitted, case.X).predictions == make_approximate(expected)
    if fitted.has_method("transform"):
        expected = case.result.transform(case.X)
        np.testing.assert_allclose(transform_rows(fitted, case.X).transformed, expected)


# The tests that need no server. test_model_kinds.py runs them on the models that it registers.
IN_PROCESS_TESTS = [
    test_the_same_seed_gives_the_same_frames,
    test_frames_run_from_the_start_to_the_last_step,
    test_inputs_and_earlier_states_are_not_changed,
    test_the_result_is_strict_json_of_the_documented_shape,
    test_asking_for_history_does_not_change_the_result,
    test_a_stored_model_predicts_and_transforms_like_the_result,
]


def test_python_rest_and_the_socket_agree(case, client, server):
    expected = case.result.to_json()
    reply = client.post("/api/train", json=case.make_experiment() | {"history": True})
    assert parse_strict_json(reply.text) == expected
    frames, end = stream_run(server, case.make_experiment())
    assert end | {"history": frames} == {"type": "end", **expected}


def test_fitted_round_trips_through_predict(case, client):
    fitted = client.post("/api/train", json=case.make_experiment()).json()["fitted"]
    reply = client.post("/api/predict", json={"fitted": fitted, "X": case.X.tolist()})
    if not case.fitted_type.has_method("predict"):
        assert reply.is_client_error and "run.no_predict" in reply.text
        return
    output = PredictReply.model_validate(parse_strict_json(reply.text))
    assert output.predictions == make_approximate(case.result.predict(case.X).tolist())
    probabilities = case.result.predict_proba(case.X)
    assert (output.probabilities is None) == (probabilities is None)
    if probabilities is not None:
        np.testing.assert_allclose(output.probabilities, probabilities, atol=1e-12)
        np.testing.assert_allclose(probabilities.sum(1), 1)


def test_the_engine_loads_no_web_or_table_library():
    program = (
        "import sys, fitscope, fitscope.models.registry as registry\n"
        "list(map(registry.find_model, registry.MODELS))\n"
        "print(*{'fastapi', 'starlette', 'pandas', 'scipy', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []
