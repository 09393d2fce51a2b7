"""Linear and logistic regression against published results."""

import numpy as np
import pytest

import fitscope
from tests.published import load_case, load_features_and_target, needs_reference, read_records

pytestmark = needs_reference


def assert_published(reference, **actual):
    for name in actual.keys() & reference["published"].keys():
        error = np.abs(np.subtract(actual[name], reference["published"][name]))
        assert (error <= reference["tolerance"][name]).all(), (name, actual[name])


def get_coefficients(result):
    return {name: result.fitted[name] for name in ("coef", "intercept")}


@pytest.mark.parametrize("repeat_count", [1, 100, 1000])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("name", ["nist_norris", "nist_longley", "nist_filip"])
def test_nist_to_ten_digits(name, standardize, repeat_count):
    reference = load_case(name)
    degree = reference["model"].get("degree", 1)
    X, y = (np.repeat(rows, repeat_count, axis=0) for rows in load_features_and_target(reference))
    result = fitscope.train("linear_regression", X, y, degree=degree, standardize=standardize)
    assert result.status == "converged"
    assert [note["code"] for note in result.notes] == ["linear.idle_standardize"] * standardize
    for field, actual in (get_coefficients(result) | {"r2": result.metrics["r2"]}).items():
        assert actual == pytest.approx(reference["published"][field], rel=1e-10, abs=0)


@pytest.mark.parametrize(
    "name",
    [
        "islr_advertising_multiple",
        "islr_advertising_tv",
        "islr_auto_quadratic",
        "faithful_ls",
        "penguins_ls",
        *(f"anscombe_{i}" for i in range(1, 5)),
    ],
)
def test_least_squares(name):
    reference = load_case(name)
    X, y = load_features_and_target(reference)
    result = fitscope.train("linear_regression", X, y, degree=reference["model"].get("degree", 1))
    std = np.sqrt(result.metrics["mse"] * len(y) / (len(y) - len(result.fitted["coef"]) - 1))
    assert_published(
        reference, **get_coefficients(result), r2=result.metrics["r2"], residual_sd=std
    )


def test_prostate():
    reference = load_case("esl_prostate_ls")
    X, y = map(np.array, load_features_and_target(reference))
    Z = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    is_train = np.array([row["train"] == "T" for row in read_records(reference["file"])])
    result = fitscope.train("linear_regression", Z[is_train], y[is_train])
    test_mse = np.mean((result.predict(Z[~is_train]) - y[~is_train]) ** 2)
    assert_published(reference, **get_coefficients(result), test_mse=test_mse)


def test_gradient_descent_exercise():
    reference = load_case("ng_ex1_gradient_descent")
    params = {"solver": "batch", "learning_rate": 0.01, "max_steps": 1500}
    result = fitscope.train(
        "linear_regression", *load_features_and_target(reference), history=True, **params
    )
    assert (result.status, result.steps) == ("max_steps", 1500)
    assert_published(reference, **get_coefficients(result), initial_cost=result.history[0]["loss"])


@pytest.mark.parametrize("name", ["esl_saheart_logistic", "esl_saheart_logistic_stepwise"])
def test_heart_disease(name):
    reference = load_case(name)
    X, y = load_features_and_target(reference)
    X = [[{"Present": 1, "Absent": 0}.get(cell, cell) for cell in row] for row in X]
    result = fitscope.train("logistic_regression", X, y)
    assert result.status == "converged"
    assert_published(reference, **get_coefficients(result))


def test_admissions_exercise():
    reference = load_case("ng_ex2_logistic")
    result = fitscope.train(
        "logistic_regression", *load_features_and_target(reference), history=True
    )
    assert_published(
        reference,
        **get_coefficients(result),
        mean_log_loss=result.history[-1]["loss"],
        query_probability=result.predict_proba([reference["model"]["query"]])[0, 1],
        accuracy=result.metrics["accuracy"],
    )


def test_descent_on_raw_penguins_is_not_reported_as_converged():
    X, y = load_features_and_target(load_case("penguins_ls"))
    raw = fitscope.train("linear_regression", X, y, solver="batch", max_steps=500)
    assert (raw.status, raw.code) == ("max_steps", "linear.slow_unscaled")
    scaled = fitscope.train("linear_regression", X, y, solver="batch", standardize=True)
    assert scaled.status == "converged"
    assert_published(load_case("penguins_ls"), **get_coefficients(scaled))
