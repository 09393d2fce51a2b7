"""The descent loop that linear and logistic regression share."""

import json
from itertools import pairwise

import numpy as np
import pytest

import fitscope

RANDOM = np.random.RandomState(0)
X = RANDOM.randn(50, 3) * [1, 2, 0.7] + [0.5, 0, -0.3]
Y = X @ [2, -1, 0] + 1 + 0.5 * RANDOM.randn(50)
AUGMENTED = np.column_stack((X, np.ones(50)))
L = np.linalg.eigvalsh(AUGMENTED.T @ AUGMENTED / 50)[-1]


def train(**params):
    return fitscope.train("linear_regression", X, Y, **params)


def collect_states(**params):
    return list(fitscope.steps("linear_regression", X, Y, **params))


@pytest.mark.parametrize(
    ("model", "y", "params"),
    [
        ("linear_regression", Y, {}),
        ("logistic_regression", Y > 1, {}),
        ("logistic_regression", Y > 1, {"loss": "squared"}),
        ("logistic_regression", np.digitize(Y, [0, 2]), {}),
    ],
)
def test_gradients_match_finite_differences(model, y, params):
    start = next(fitscope.steps(model, X, y, penalty="l2", degree=2, standardize=True, **params))
    objective, shape = start.problem.objective, start.weights.shape
    weights = np.random.RandomState(1).randn(*shape)
    perturbations = 1e-6 * np.eye(weights.size).reshape(-1, *shape)
    slopes = (
        objective.compute_value(weights + perturbations)
        - objective.compute_value(weights - perturbations)
    ) / 2e-6
    assert objective.compute_gradient(weights).ravel() == pytest.approx(slopes, abs=1e-7)
    round_trip = start.problem.from_data_units(*start.problem.to_data_units(weights))
    assert round_trip == pytest.approx(weights)


def test_minibatch_step_matches_the_update_formula():
    params = {"penalty": "l2", "lam": 0.2, "learning_rate": 0.05, "schedule": "decay"}
    run = collect_states(
        solver="minibatch", batch_size=16, max_steps=8, init=[1, 1, 1, 1], **params
    )
    for before, after in pairwise(run):
        rows, w = AUGMENTED[after.batch], before.weights
        gradient = rows.T @ (rows @ w - Y[after.batch]) / len(rows) + 0.2 * w * [1, 1, 1, 0]
        assert after.rate == pytest.approx(0.05 / (1 + before.step / 100))
        assert after.gradient == pytest.approx(gradient)
        assert after.weights == pytest.approx(w - after.rate * gradient)
    assert [state.samples_seen for state in run[:6]] == [0, 16, 32, 48, 50, 66]
    assert sorted(np.concatenate([state.batch for state in run[1:5]])) == list(range(50))
    assert run[1].batch.tolist() != run[5].batch.tolist()
    assert run[0].loss == pytest.approx(np.mean((AUGMENTED.sum(1) - Y) ** 2) / 2 + 0.2 * 1.5)


def test_normalized_steps_have_the_requested_length():
    run = collect_states(solver="batch", optimizer="normalized", learning_rate=0.3, max_steps=30)
    lengths = [np.linalg.norm(b.weights - a.weights) for a, b in pairwise(run)]
    assert lengths == pytest.approx([0.3] * 30)


@pytest.mark.parametrize("optimizer", ["plain", "momentum", "adam"])
@pytest.mark.parametrize("solver", ["batch", "sgd", "minibatch"])
def test_chunks_and_empty_edits_change_nothing(solver, optimizer):
    params = {"solver": solver, "optimizer": optimizer, "penalty": "elastic_net", "tol": 0}
    params |= {"schedule": "decay", "seed": 4}
    stepwise_coef = collect_states(max_steps=130, **params)[-1].coef.tolist()
    assert train(max_steps=130, **params).fitted["coef"] == stepwise_coef
    assert train(max_steps=130, edits=[{"step": 57}], **params).fitted["coef"] == stepwise_coef


@pytest.mark.parametrize("optimizer", ["plain", "momentum", "adam"])
@pytest.mark.parametrize("solver", ["sgd", "minibatch"])
@pytest.mark.parametrize("penalty", ["l2", "l1"])
def test_stochastic_descent_approaches_the_optimum_and_its_sparsity(penalty, solver, optimizer):
    optimum = train(penalty=penalty, lam=0.3).fitted["coef"]
    params = {"solver": solver, "optimizer": optimizer, "schedule": "decay", "max_steps": 4000}
    if optimizer == "adam":
        params["learning_rate"] = 0.05
    result = train(penalty=penalty, lam=0.3, **params)
    assert result.status == "max_steps"
    assert result.fitted["coef"] == pytest.approx(optimum, abs=0.05)
    assert np.equal(result.fitted["coef"], 0).tolist() == np.equal(optimum, 0).tolist()


@pytest.mark.parametrize("multiple", [2.05, 100, 1e30, 1e300])
def test_a_rate_past_the_limit_diverges_early(multiple):
    result = train(solver="batch", learning_rate=multiple / L, history=True)
    assert result.status == "diverged"
    assert result.steps < 100
    assert f"{2 / L:.4g}" in result.message
    assert "oscillate" in result.message
    assert np.isfinite([result.metrics["mse"], result.history[-1]["loss"]]).all()
    json.dumps(result.to_json(), allow_nan=False)


@pytest.mark.parametrize(
    ("params", "code"),
    [
        ({"solver": "batch", "learning_rate": 1.95 / L}, "converged"),
        ({"solver": "batch", "learning_rate": 2.5 / L, "schedule": "decay"}, "converged"),
        ({"solver": "batch", "learning_rate": 3 / L, "optimizer": "momentum"}, "converged"),
        ({"solver": "batch", "learning_rate": 4 / L, "optimizer": "momentum"}, "diverged"),
        ({"solver": "batch", "learning_rate": 2.05 / L, "max_steps": 15}, "diverged_past_limit"),
        ({"solver": "batch", "learning_rate": 1e-12, "max_steps": 50}, "slow_unscaled"),
        ({"solver": "batch", "optimizer": "normalized", "max_steps": 500}, "fixed_length"),
        ({"solver": "sgd", "learning_rate": 4 / L}, "diverged"),
        ({"solver": "sgd", "max_steps": 2000}, "hovering"),
        ({"solver": "minibatch", "batch_size": 99}, "converged"),
    ],
)
def test_outcome_code_identifies_the_cause(params, code):
    assert train(**params).code == f"linear.{code}"


@pytest.mark.parametrize("solver", ["batch", "coordinate_descent"])
def test_a_tiny_gradient_is_not_convergence(solver):
    near_duplicates = np.column_stack((X[:, 0], X[:, 0] + 1e-9 * X[:, 1]))
    result = fitscope.train("linear_regression", near_duplicates, Y, solver=solver, max_steps=500)
    assert result.status == "max_steps"


def test_tol_zero_uses_every_step():
    result = train(solver="batch", tol=0, max_steps=900)
    assert (result.status, result.steps) == ("max_steps", 900)


def test_edits_move_the_model_and_add_rows():
    extended_data = {"X": np.vstack((X, [[9, 9, 9]])).tolist(), "y": [*Y, 0]}
    edits = [
        {"step": 5, "move": {"coef": [1, 2, 3], "intercept": 4}},
        {"step": 9, "data": extended_data},
        {"step": 70, "params": {"solver": "batch"}},
    ]
    run = collect_states(solver="sgd", standardize=True, edits=edits)
    move_index, data_index, _ = [i for i, state in enumerate(run) if state.phase == "edit"]
    assert [*run[move_index].coef, run[move_index].intercept] == pytest.approx([1, 2, 3, 4])
    assert run[data_index].coef.tolist() == run[data_index - 1].coef.tolist()
    assert any(50 in state.batch for state in run[data_index + 1 : data_index + 52])
    optimum = fitscope.train("linear_regression", extended_data["X"], extended_data["y"]).fitted
    assert run[-1].coef == pytest.approx(optimum["coef"], abs=1e-6)


@pytest.mark.parametrize(
    "edit",
    [
        {"params": {"degree": 2}},
        {"move": {"coef": [1]}},
        {"move": {"centroids": [[1]]}},
        {"move": {"weights": [1, 2, 3, 4], "intercept": 1}},
    ],
)
def test_invalid_edit_is_rejected(edit):
    with pytest.raises(fitscope.InputError, match=r"^edits\."):
        train(solver="batch", edits=[{"step": 1, **edit}])
