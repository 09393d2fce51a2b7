import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.linear_model import LogisticRegression

import fitscope

L1_RATIOS = {"none": 0, "l2": 0, "l1": 1, "elastic_net": 0.5}
ESCAPE_X = [-10, 10] + [-1] * 9 + [1] * 9
ESCAPE_Y = [1, 0] + [0] * 8 + [1] + [1] * 8 + [0]


def train(X, y, **params):
    return fitscope.train("logistic_regression", X, y, **params)


def make_classification_data(seed, K=2, n=80, d=4):
    random = np.random.RandomState(seed)
    X = random.randn(n, d) + 0.3
    return X, (X[:, :2] @ random.randn(2, K) + random.gumbel(size=(n, K))).argmax(axis=1)


def is_separable(X, y):
    """By linear programming: can some margin be raised while none is lowered?"""
    K, rows = y.max() + 1, np.column_stack((X, np.ones(len(y))))
    pairs = [(row, label, k) for row, label in zip(rows, y, strict=True) for k in range(K)]
    A = np.array([np.kron(np.eye(K)[label] - np.eye(K)[k], row) for row, label, k in pairs])
    return -linprog(-A.sum(axis=0), -A, np.zeros(len(A)), bounds=(-1, 1)).fun > 1e-6


@pytest.mark.parametrize("K", [2, 3])
@pytest.mark.parametrize("penalty", L1_RATIOS)
@pytest.mark.parametrize("solver", ["auto", "newton", "coordinate_descent", "batch"])
def test_agrees_with_scikit_learn(solver, penalty, K):
    X, y = make_classification_data(len(solver), K)
    alpha = 0 if penalty == "none" else len(y) * 0.04
    expected = LogisticRegression(
        alpha=alpha,
        l1_ratio=L1_RATIOS[penalty],
        solver="saga",
        tol=1e-11,
        max_iter=10**5,
        random_state=0,
    ).fit(X, y)
    result = train(X, y, solver=solver, penalty=penalty, lam=0.04)
    assert result.status == "converged"
    coef = np.reshape(result.fitted["coef"], expected.coef_.shape)
    assert coef == pytest.approx(expected.coef_, abs=1e-6)
    assert ((coef == 0) == (expected.coef_ == 0)).all()
    assert result.predict_proba(X) == pytest.approx(expected.predict_proba(X), abs=1e-6)


@pytest.mark.parametrize("solver", ["sgd", "minibatch"])
@pytest.mark.parametrize("K", [2, 3])
def test_stochastic_descent_approaches_the_optimum(solver, K):
    X, y = make_classification_data(0, K)
    expected = train(X, y, penalty="elastic_net").predict_proba(X)
    result = train(X, y, penalty="elastic_net", solver=solver, schedule="decay", max_steps=4000)
    assert result.predict_proba(X) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("loss", ["cross_entropy", "squared"])
@pytest.mark.parametrize("solver", ["auto", "coordinate_descent", "batch", "sgd"])
@pytest.mark.parametrize("x", [[1, 2, 3, 4], [1, 2, 2, 3]])
def test_separable_classes(x, solver, loss):
    result = train(x, [0, 0, 1, 1], solver=solver, loss=loss, max_steps=600)
    assert result.status == "separated"
    assert result.predict([x[0], x[-1]]).tolist() == [0, 1]
    assert np.isfinite(result.fitted["coef"]).all()
    assert (result.steps == 600) == (solver in ("batch", "sgd"))


def test_separation_agrees_with_linear_programming():
    statuses = []
    for seed in range(120):
        random = np.random.RandomState(seed)
        K, d = random.randint(2, 5), random.randint(1, 4)
        X = random.randint(0, 4, (random.randint(6, 30), d)).astype(float)  # a grid: many ties
        scores = (X - 1.5) @ random.randn(d, K) * random.choice([1, 4])
        y = np.unique((scores + random.gumbel(size=scores.shape)).argmax(1), return_inverse=True)[1]
        if y.any():
            statuses.append("separated" if is_separable(X, y) else "converged")
            assert train(X, y).status == statuses[-1], seed
    assert min(statuses.count("separated"), statuses.count("converged")) > 20


@pytest.mark.parametrize("overlap", [1e-2, 1e-5, 1e-8])
def test_classes_that_barely_overlap_have_an_optimum(overlap):
    x, y = [1, 2 + overlap, 2, 3], [0, 0, 1, 1]
    result = train(x, y)
    assert result.status == "converged"
    # Setting the slope of J to 0 gives e^−w = overlap/4, to first order.
    assert result.fitted["coef"] == pytest.approx([np.log(4 / overlap)], rel=0.01)
    assert train(x, y, solver="batch", max_steps=100).status == "max_steps"


def test_real_data_sets():
    X, y = load_iris(return_X_y=True)
    assert train(X, y).code == "logistic.partly_separated"
    assert train(X[50:], y[50:]).status == "converged"
    X, y = load_breast_cancer(return_X_y=True)
    assert train(X, y).code == "logistic.separated"
    expected = LogisticRegression(alpha=1, solver="newton-cholesky", tol=1e-12).fit(X, y)
    result = train(X, y, penalty="l2", lam=1 / len(y))
    assert result.status == "converged"
    assert result.fitted["coef"] == pytest.approx(expected.coef_[0], abs=1e-7)


@pytest.mark.parametrize(("factor", "offset"), [(1e-7, 0), ([1e6, 1, 1, 1], 0), (1, 3e8)])
@pytest.mark.parametrize("K", [2, 3])
def test_fit_is_invariant_to_scale_and_offset(K, factor, offset):
    X, y = make_classification_data(1, K)
    X = np.round(X * 8)
    transformed = train(X * factor + offset, y, degree=2)
    assert transformed.status == "converged"
    expected = train(X, y, degree=2).predict_proba(X)
    assert transformed.predict_proba(X * factor + offset) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("penalty", ["none", "l2", "l1"])
@pytest.mark.parametrize("start", [800, -800, 1e6])
def test_huge_scores_are_finite_and_newton_recovers(start, penalty):
    x, y = [-1, -1, -1, 1, 1, 1], [0, 0, 1, 0, 1, 1]
    result = train(x, y, init=[start, 0], penalty=penalty, history=True)
    assert result.history[0]["loss"] >= abs(start) / 3.001
    assert result.status == "converged"
    assert result.fitted["coef"] == pytest.approx(train(x, y, penalty=penalty).fitted["coef"])


def test_a_plateau_is_not_an_optimum():
    x, y = [-1, -1, -1, 1, 1, 1], [0, 0, 1, 0, 1, 1]
    for solver in ("newton", "batch"):
        result = train(x, y, loss="squared", init=[-800, 0], solver=solver, max_steps=50)
        assert result.status == "max_steps"


def test_sgd_escapes_the_local_minimum_of_batch_descent():
    params = {"loss": "squared", "init": [-1, 1], "learning_rate": 0.5, "max_steps": 3000}
    batch_result = train(ESCAPE_X, ESCAPE_Y, solver="batch", **params)
    assert batch_result.fitted["coef"] == pytest.approx([-0.048], abs=1e-3)
    assert batch_result.code == "logistic.local"
    sgd_result = train(ESCAPE_X, ESCAPE_Y, solver="sgd", **params)
    assert sgd_result.fitted["coef"] == pytest.approx([2.08], abs=0.2)


def test_squared_loss_descends_slowly_from_a_saturated_start():
    x, y = [-1.1, -1, -0.9, 0.9, 1, 1.1], [0, 0, 0, 1, 1, 1]
    params = {"solver": "batch", "init": [-6, 0], "learning_rate": 0.5, "max_steps": 50}
    assert train(x, y, **params).metrics["accuracy"] == 1
    assert train(x, y, loss="squared", **params).fitted["coef"][0] < -5.9


def test_a_large_rate_oscillates_without_diverging():
    result = train(*make_classification_data(0), solver="batch", learning_rate=100, max_steps=200)
    assert (result.status, result.code) == ("max_steps", "linear.oscillating")


@pytest.mark.parametrize("labels", [(-1, 1), (1, 2), (False, True), ("否", "是")])
def test_labels_round_trip(labels):
    result = train([1, 2, 3, 4, 5, 6], [labels[k] for k in (0, 0, 1, 0, 1, 1)])
    assert fitscope.predict(result.fitted, [[0], [9]])["predictions"] == list(labels)


def test_the_threshold_decides_predictions():
    X, y = make_classification_data(0)
    result = train(X, y, threshold=0.8)
    assert result.predict(X).tolist() == (result.predict_proba(X)[:, 1] >= 0.8).tolist()
    metrics = train(X, y, threshold=1).metrics
    assert (metrics["precision"], np.shape(metrics["confusion"])) == (None, (2, 2))


def test_binary_only_parameters_are_reported_for_three_classes():
    X, y = make_classification_data(0, 3)
    assert train(X, y, threshold=0.8).notes[0]["code"] == "logistic.threshold_many"
    with pytest.raises(fitscope.InputError, match=r"params\.loss"):
        train(X, y, loss="squared")


def test_two_thousand_features():
    X, y = make_classification_data(0, n=40, d=2000)
    result = train(X, y)
    assert (result.status, result.metrics["accuracy"]) == ("separated", 1)
    assert result.predict_proba(X).sum(axis=1) == pytest.approx(1)
    expected = LogisticRegression(alpha=40 * 0.1, tol=1e-12).fit(X, y).coef_[0]
    assert train(X, y, penalty="l2").fitted["coef"] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("K", [2, 3])
@pytest.mark.parametrize("penalty", ["none", "l1"])
def test_warm_start_on_a_sample_reaches_the_same_optimum(penalty, K):
    X, y = make_classification_data(0, K, n=12_000)
    warm_started = train(X, y, penalty=penalty, lam=0.01, history=True)
    cold_started = train(X, y, penalty=penalty, lam=0.01, solver="newton")
    assert (warm_started.status, warm_started.history[1]["phase"]) == ("converged", "sample")
    assert np.allclose(warm_started.fitted["coef"], cold_started.fitted["coef"], rtol=0, atol=1e-10)


def test_an_outlier_does_not_weaken_the_convergence_test():
    x, y = [1, 2, 3, 4, 5, 6], [0, 0, 1, 0, 1, 1]
    result = train([*x, 1e6], [*y, 1])
    assert result.status == "converged"
    assert result.fitted["coef"] == pytest.approx(train(x, y).fitted["coef"], rel=1e-7)
