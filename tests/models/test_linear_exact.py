"""The solvers that aim at the exact least-squares optimum."""

from fractions import Fraction

import numpy as np
import pytest
from sklearn.linear_model import ElasticNet, LinearRegression, Ridge
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import fitscope
from fitscope.deadline import Deadline
from fitscope.errors import InputError, TooLargeError
from fitscope.models.linear.path import compute_penalty_path
from fitscope.models.linear.penalties import Penalty
from fitscope.models.linear.quadratic import Quadratic

L1_RATIOS = {"l1": 1, "elastic_net": 0.5}
YEARS = np.arange(1990.0, 2021)
NOISY_SINE = np.sin((YEARS - 1990) / 4) + 0.1 * np.random.RandomState(0).randn(31)


def train(X, y, **params):
    return fitscope.train("linear_regression", X, y, **params)


def make_regression_data(seed, n=60, d=5):
    random = np.random.RandomState(seed)
    X = random.randn(n, d) @ (np.eye(d) + 0.2 * random.randn(d, d)) + 0.3 * random.randn(d)
    return X, X[:, :2] @ [3, -2] + 1 + random.randn(n)


def fit_reference(X, y, penalty, lam):
    if penalty in L1_RATIOS:
        return ElasticNet(lam, l1_ratio=L1_RATIOS[penalty], tol=1e-13, max_iter=10**6).fit(X, y)
    return (Ridge(len(y) * lam) if penalty == "l2" else LinearRegression()).fit(X, y)


def solve_ridge_exactly(x, y, degree, lam):
    """Coefficients (intercept first) and fitted values, without any rounding."""
    F = np.array([[Fraction(value) ** k for k in range(degree + 1)] for value in x])
    system = F.T @ np.column_stack((F, [Fraction(value) for value in y]))
    for k in range(1, degree + 1):
        system[k, k] += len(x) * Fraction(lam)
    for k in range(degree + 1):
        pivot = system[k] / system[k, k]
        system = system - np.outer(system[:, k], pivot)
        system[k] = pivot
    return system[:, -1].astype(float), (F @ system[:, -1]).astype(float)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("penalty", ["none", "l2", "l1", "elastic_net"])
@pytest.mark.parametrize(
    "params",
    [{"solver": "auto"}, {"solver": "coordinate_descent"}]
    + [{"solver": "batch", "optimizer": name} for name in ("plain", "momentum", "adam")],
)
def test_agrees_with_scikit_learn(params, penalty, seed):
    X, y = make_regression_data(seed)
    result, expected = (
        train(X, y, penalty=penalty, lam=0.3, **params),
        fit_reference(X, y, penalty, 0.3),
    )
    assert result.status == "converged"
    assert result.fitted["coef"] == pytest.approx(expected.coef_, abs=1e-6)
    assert np.equal(result.fitted["coef"], 0).tolist() == (expected.coef_ == 0).tolist()
    assert result.predict(X) == pytest.approx(expected.predict(X), abs=1e-6)


@pytest.mark.parametrize("penalty", ["l2", "l1", "elastic_net"])
@pytest.mark.parametrize(("n", "d", "degree"), [(15, 40, 1), (10, 210, 1), (50, 2, 3), (8, 2, 3)])
def test_penalty_applies_to_standardized_terms(penalty, n, d, degree):
    X, y = make_regression_data(1, n, d)
    terms = PolynomialFeatures(degree, include_bias=False).fit_transform
    scaler = StandardScaler().fit(terms(X))
    expected = fit_reference(scaler.transform(terms(X)), y, penalty, 0.02)
    result = train(X, y, degree=degree, penalty=penalty, lam=0.02, standardize=True)
    assert result.status == "converged"
    assert result.fitted["coef"] == pytest.approx(expected.coef_ / scaler.scale_, abs=1e-7)
    new_rows = X[::-1] * 0.5 + X
    assert result.predict(new_rows) == pytest.approx(
        expected.predict(scaler.transform(terms(new_rows))), abs=1e-6
    )


def test_lasso_path_equals_separate_fits_and_recovers_the_support():
    random = np.random.RandomState(0)
    X = random.randn(100, 20)
    y = X[:, :3] @ [3, -2, 1.5] + 0.5 * random.randn(100)
    lams = [0, 0.01, 0.3, 10]
    start = next(fitscope.steps("linear_regression", X, y))
    path = compute_penalty_path(start.problem, [Penalty.from_name("l1", lam) for lam in lams])
    for lam, weights in zip(lams, path, strict=True):
        fitted = train(X, y, penalty="l1", lam=lam).fitted
        assert weights == pytest.approx([*fitted["coef"], fitted["intercept"]], abs=1e-12)
    assert np.flatnonzero(path[2, :-1]).tolist() == [0, 1, 2]
    assert not path[3, :-1].any()


@pytest.mark.parametrize("lam", [0, 1e-6, 0.1])
def test_degree_eight_on_raw_years(lam):
    coefficients, fit = solve_ridge_exactly(YEARS, NOISY_SINE, 8, lam)
    result = train(YEARS, NOISY_SINE, degree=8, penalty="l2", lam=lam)
    assert result.predict(YEARS) == pytest.approx(fit, abs=1e-8)
    # Ridge shrinks the low powers to nearly 0, where their relative error is large.
    assert result.fitted["coef"] == pytest.approx(coefficients[1:], rel=1e-8, abs=1e-12)
    assert result.fitted["coef"][2:] == pytest.approx(coefficients[3:], rel=1e-6, abs=0)


def test_degree_fifteen_on_few_points():
    random = np.random.RandomState(3)
    x, y = random.rand(20), random.randn(20)
    fit = solve_ridge_exactly(x, y, 15, 0)[1]
    assert train(x, y, degree=15).predict(x) == pytest.approx(fit, abs=1e-5)


def test_lasso_reports_imprecision_from_rounding():
    result = train(YEARS, NOISY_SINE, degree=12, penalty="l1")
    assert (result.status, result.code) == ("max_steps", "linear.imprecise")
    assert train(YEARS, NOISY_SINE, degree=12, penalty="l1", standardize=True).status == "converged"


@pytest.mark.parametrize(
    ("factor", "offset"), [(1, 2e9), (1e-7, 0), ([1e6, 1], 0), (1e-140, 0), (1e140, 0)]
)
def test_fit_is_invariant_to_scale_and_offset(factor, offset):
    X, y = make_regression_data(0, d=2)
    X = np.round(X * 8)
    baseline, transformed = train(X, y), train(X * factor + offset, y)
    assert transformed.notes == []
    assert np.multiply(transformed.fitted["coef"], factor) == pytest.approx(
        baseline.fitted["coef"], 1e-10
    )
    assert transformed.predict(X * factor + offset) == pytest.approx(baseline.predict(X), abs=1e-10)


@pytest.mark.parametrize("solver", ["auto", "coordinate_descent"])
@pytest.mark.parametrize(
    ("make_column", "code"),
    [
        (lambda x: 2 * x, "linear.collinear"),
        (lambda x: 1.8 * x + 1e6, "linear.collinear"),
        (lambda x: 0 * x + 0.1, "linear.constant"),
    ],
)
def test_a_redundant_column_gets_a_solution_and_a_note(make_column, code, solver):
    X, y = make_regression_data(0, d=2)
    extended = np.column_stack((X, make_column(X[:, 0])))
    result = train(extended, y, solver=solver)
    assert (result.status, [note["code"] for note in result.notes]) == ("converged", [code])
    assert "x3" in result.notes[0]["message"]
    assert "x2" not in result.notes[0]["message"]
    assert result.predict(extended) == pytest.approx(train(X, y).predict(X), abs=1e-6)


@pytest.mark.parametrize(("n", "d"), [(1, 2), (5, 9), (30, 2000)])
def test_more_columns_than_rows_interpolate(n, d):
    random = np.random.RandomState(0)
    X, y = random.randn(n, d), random.randn(n)
    result = train(X, y)
    assert result.notes[0]["code"] == ("linear.few_rows" if n > 1 else "linear.constant")
    assert result.predict(X) == pytest.approx(y, abs=1e-10)


@pytest.mark.parametrize(
    ("params", "field"),
    [
        ({"solver": "closed_form", "penalty": "l1"}, "params.solver"),
        ({"solver": "batch", "optimizer": "normalized", "penalty": "l1"}, "params.optimizer"),
        ({"solver": "batch", "init": [1, 2]}, "params.init"),
        ({"solver": "batch", "init": [[1, 2], [3]]}, "params.init"),
        ({"solver": "newton"}, "params.solver"),
        ({"lam": -1}, "params.lam"),
    ],
)
def test_input_errors_name_the_field(params, field):
    with pytest.raises(InputError) as error:
        train(*make_regression_data(0), **params)
    assert error.value.to_json()["field"] == field


def test_sizes_above_the_limits_are_rejected():
    with pytest.raises(TooLargeError, match="2500"):
        train(*make_regression_data(0), degree=30)
    with pytest.raises(InputError, match="too large or too small"):
        train([1e100, 2e100, 4e100], [1, 2, 3], degree=5)


def test_unused_parameters_get_notes():
    result = train(
        *make_regression_data(0), lam=1, learning_rate=0.1, tol=0.1, batch_size=3, init=[1]
    )
    param_names = [note["message"].split()[0] for note in result.notes]
    assert param_names == ["batch_size", "init", "lam", "learning_rate", "tol"]


def test_lasso_solver_stops_at_the_deadline():
    lasso = Quadratic(np.eye(2), np.array([3.0, 0.5]), np.ones(2), np.zeros(2))
    assert lasso.minimize(np.zeros(2)).w == pytest.approx([2, 0])
    with Deadline(0):
        interrupted = lasso.minimize(np.zeros(2))
    assert (interrupted.w.tolist(), interrupted.is_certain) == ([0, 0], False)


@pytest.mark.parametrize(
    "corruption", [{"coef": [1.0]}, {"degree": 30}, {"scale": [0] * 5}, {"intercept": [1, 2]}]
)
def test_corrupted_model_is_rejected(corruption):
    X, y = make_regression_data(0)
    fitted = train(X, y).fitted
    with pytest.raises(InputError, match=r"fitted\.basis"):
        fitscope.predict(fitted | {"basis": fitted["basis"] | corruption}, X)


def test_format_one_stays_readable():
    fitted = {
        "format": 1,
        "model": "linear_regression",
        "columns": [{"name": "x"}],
        "terms": ["x", "x^2"],
        "coef": [-4.5, 0.25],
        "intercept": 23,
        "basis": {"degree": 2, "center": [10], "scale": [2], "coef": [1, 1], "intercept": 3},
    }
    assert fitscope.predict(fitted, [[0], [14]])["predictions"] == [23, 9]
