"""A run is reported as diverged if its loss grows without bound, and never if it recovers."""

import numpy as np
import pytest

import fitscope

RANDOM = np.random.RandomState(0)
X = RANDOM.randn(340, 2) * [1, 0.6]
Y = X @ [2, -1] + 1 + 0.5 * RANDOM.randn(340)
AUGMENTED = np.column_stack((X, np.ones(340)))
L = np.linalg.eigvalsh(AUGMENTED.T @ AUGMENTED / 340)[-1]


def train(**params):
    return fitscope.train("linear_regression", X, Y, **params)


def get_losses(result):
    return np.array([frame["loss"] for frame in result.history])


@pytest.mark.parametrize(
    "params",
    [{}, {"optimizer": "momentum"}, {"schedule": "decay"}, {"penalty": "l1"}, {"penalty": "l2"}],
)
@pytest.mark.parametrize("solver", ["batch", "minibatch", "sgd"])
def test_fast_divergence_stops_within_two_steps(solver, params):
    result = train(solver=solver, learning_rate=10, **params)
    assert result.status == "diverged" and result.steps <= 2
    assert "J began to rise at step 1:" in result.message


@pytest.mark.parametrize("solver", ["batch", "minibatch", "sgd"])
def test_fast_divergence_on_many_rows_stops_within_two_steps(solver):
    tiled_data = np.tile(X, (100, 1)), np.tile(Y, 100)
    result = fitscope.train("linear_regression", *tiled_data, solver=solver, learning_rate=10)
    assert result.status == "diverged" and result.steps <= 2


@pytest.mark.parametrize(("multiple", "min_rise_count"), [(2.02, 20), (2.05, 20), (2.5, 5)])
def test_slow_divergence_records_growth_and_reports_its_first_rise(multiple, min_rise_count):
    result = train(solver="batch", learning_rate=multiple / L, history=True)
    rise_steps = np.flatnonzero(np.diff(get_losses(result)) > 0) + 1
    assert result.status == "diverged"
    assert min_rise_count <= len(rise_steps) <= 21 and rise_steps[-1] == result.steps
    assert f"J began to rise at step {rise_steps[0]}:" in result.message
    assert f"try {1 / L:.4g}" in result.message


@pytest.mark.parametrize(
    ("params", "min_growth"),
    [
        ({"learning_rate": 3.5 / L, "schedule": "decay"}, 1e20),
        ({"learning_rate": 3.79 / L, "optimizer": "momentum"}, 10),
        ({"learning_rate": 4.5 / L, "optimizer": "momentum", "schedule": "decay"}, 1e8),
        ({"learning_rate": 50, "optimizer": "adam", "schedule": "decay", "tol": 1e-3}, 50),
    ],
)
def test_a_run_that_recovers_is_not_diverged(params, min_growth):
    result = train(solver="batch", history=True, **params)
    losses = get_losses(result)
    assert losses.max() > min_growth * losses[0]
    assert result.status == "converged"


def test_sgd_recovers_from_the_spike_of_an_outlying_row():
    x = np.append(X[:, 0], 300)
    params = {"solver": "sgd", "learning_rate": 0.1, "history": True}
    result = fitscope.train("linear_regression", x, 2 * x + np.append(X[:, 1], 50), **params)
    losses = get_losses(result)
    assert losses.max() > 1e4 * losses[0] and losses[losses.argmax() :].min() < losses[0]
    assert result.status == "max_steps"


@pytest.mark.parametrize("solver", ["minibatch", "sgd"])
@pytest.mark.parametrize("rate", [0.9, 1.3, 2.2])
def test_the_outcome_does_not_depend_on_which_frames_are_requested(solver, rate):
    params = {"solver": solver, "batch_size": 4, "learning_rate": rate, "max_steps": 1500}
    result = train(**params)
    *_, last = fitscope.steps("linear_regression", X, Y, **params)
    assert (last.step, last.coef.tolist()) == (result.steps, result.fitted["coef"])


def test_logistic_ridge_diverges_only_where_the_penalty_overshoots():
    def train_logistic(rate):
        params = {"solver": "batch", "penalty": "l2", "lam": 0.1, "max_steps": 300}
        return fitscope.train("logistic_regression", X, Y > 1, learning_rate=rate, **params)

    assert train_logistic(19.9).status == "max_steps"
    assert train_logistic(21).status == "diverged"
    assert train_logistic(200).steps <= 2
