"""The optimized paths for many rows match direct computation."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors

import fitscope
from fitscope.models.gaussian.class_statistics import ClassStatistics
from fitscope.models.kmeans import model
from fitscope.models.kmeans.boundary_cache import BoundaryCache
from fitscope.models.kmeans.distances import Points
from fitscope.numerics.blockwise import (
    apply_rowwise,
    argmax_columns,
    compute_column_max_abs,
    find_distinct_values,
    find_sorted_indices,
    transpose_contiguous,
)
from fitscope.numerics.neighbor_search import NeighborSearch


def make_random_matrix(n, d):
    return np.random.RandomState(0).standard_normal((n, d))


@pytest.mark.parametrize("shape", [(5, 3), (9001, 1), (3001, 7), (4, 3000)])
def test_rowwise_operations_match_numpy(shape):
    X = make_random_matrix(*shape)
    assert np.array_equal(apply_rowwise(np.subtract, X, X[0]), X - X[0])
    assert np.array_equal(compute_column_max_abs(X), np.abs(X).max(axis=0))
    assert np.array_equal(transpose_contiguous(X), X.T)


@pytest.mark.parametrize(("n", "level_count"), [(10, 3), (2000, 1), (2000, 5), (2000, 40)])
def test_positions_among_distinct_values(n, level_count):
    values = np.random.RandomState(0).randint(level_count, size=n) / 3
    expected, indices = np.unique(values, return_inverse=True)
    assert np.array_equal(find_distinct_values(values), expected)
    assert np.array_equal(find_sorted_indices(expected, values), indices)
    assert (find_sorted_indices(expected, values + 99) == len(expected) - 1).all()


@pytest.mark.parametrize("unit", [1e-7, 1.0, 1e6])
def test_boundary_cache_tracks_every_reassigned_row(unit):
    X = make_random_matrix(6000, 3).round(1) * unit
    cache, centers, drift = (
        BoundaryCache(Points.prepare(X, False)),
        X[:4],
        make_random_matrix(4, 3) * unit / 400,
    )
    anchors = set()
    for _ in range(60):
        centers = centers + drift
        expected = np.square(X[:, None] - centers).sum(axis=2).argmin(axis=1)
        assert np.array_equal(cache.find_nearest_centroids(centers), expected)
        anchors.add(cache.anchor.tobytes())
    assert 2 < len(anchors) < 10


def test_a_long_lloyd_run_agrees_with_scikit_learn():
    X = make_random_matrix(20_000, 4)
    reference = KMeans(5, init=X[:5], tol=0, max_iter=1000).fit(X)
    assert reference.n_iter_ > 30
    assert fitscope.train("kmeans", X, init=X[:5]).labels == reference.labels_.tolist()


@pytest.mark.parametrize("perturb", [lambda X: X + 1e9, lambda X: np.vstack([1e8 * X[:1], X[1:]])])
@pytest.mark.parametrize("has_scatters", [True, False])
def test_class_moments_are_accurate_with_an_offset_or_an_outlier(perturb, has_scatters):
    X, labels = perturb(make_random_matrix(50_000, 3)), np.arange(50_000) % 2
    groups = ClassStatistics(X, labels, 2, scatters=has_scatters)
    for k in range(2):
        class_rows = X[labels == k].astype(np.longdouble)
        centered = (class_rows - class_rows[1]) - (class_rows - class_rows[1]).mean(axis=0)
        exact = (centered.T @ centered).astype(float)
        np.testing.assert_allclose(groups.compute_scatter(k), exact, 1e-9)
        np.testing.assert_allclose(groups.squares[k], exact.diagonal(), 1e-9)
        np.testing.assert_allclose(
            groups.means[k], class_rows.mean(axis=0).astype(float), 1e-11, 1e-13
        )


@pytest.mark.parametrize("p", [1, 2, 3, np.inf])
@pytest.mark.parametrize("d", [3, 5])
def test_neighbors_on_many_rows_match_scikit_learn(p, d):
    X = make_random_matrix(40_000, d)
    X, queries = X[X[:, 0].argsort()], 2 * X[:40]
    actual = np.empty((40, 7))
    for query_indices, indices, _ in NeighborSearch(X, 7, p).iterate_blocks(queries):
        actual[query_indices] = indices
    assert np.array_equal(
        actual, NearestNeighbors(n_neighbors=7, p=p).fit(X).kneighbors(queries)[1]
    )


@pytest.mark.parametrize("standardize", [False, True])
def test_batch_descent_on_compressed_design_matches_the_update_formula(standardize):
    X = make_random_matrix(20_000, 4) * [1, 2, 3, 0.5] + [0, 1, -2, 5]
    y = X @ [1, -2, 0, 3] + np.sin(np.arange(len(X)))
    Z = (X - X.mean(axis=0)) / X.std(axis=0) if standardize else X
    Z, w = np.column_stack([Z, np.ones(len(X))]), np.zeros(5)
    rate = 1 / np.linalg.eigvalsh(Z.T @ Z / len(Z))[-1]
    options = {"solver": "batch", "standardize": standardize}
    for state in fitscope.steps("linear_regression", X, y, max_steps=20, **options):
        assert state.problem.objective.compressed
        np.testing.assert_allclose(state.weights, w, rtol=1e-10)
        w = w - rate * Z.T @ (Z @ w - y) / len(Z)
    unstable = fitscope.train("linear_regression", X, y, learning_rate=2.05 * rate, **options)
    assert unstable.status == "diverged"


@pytest.mark.parametrize(("noise", "offset"), [(1, 0), (1e-6, 0), (0, 0), (1, 1e6)])
def test_compressed_design_gives_the_loss_of_all_rows(noise, offset):
    X = make_random_matrix(5000, 3) + offset
    y = X @ [1, -2, 3] + noise * np.sin(np.arange(len(X)))
    for state in fitscope.steps("linear_regression", X, y, solver="batch", standardize=True):
        errors = X.astype(np.longdouble) @ state.coef + state.intercept - y
        assert state.loss == pytest.approx(float((errors**2).mean() / 2), rel=1e-6, abs=1e-20)
    assert state.problem.objective.compressed and state.step > 5


def test_separation_among_many_rows():
    X = make_random_matrix(20_000, 2)
    noisy = X[:, 0] + np.random.RandomState(1).logistic(size=len(X)) > 0
    rare = np.column_stack([X, (np.arange(len(X)) % 1000 == 1) & noisy])  # not in the sample
    for features, y, status in [
        (X, noisy, "max_steps"),
        (X, X[:, 0] > 0, "separated"),
        (rare, noisy, "separated"),
    ]:
        result = fitscope.train("logistic_regression", features, y, solver="sgd", max_steps=10)
        assert result.status == status


@pytest.mark.parametrize("shape", [(2, 9), (2, 5000), (7, 5000), (40, 3000)])
def test_argmax_returns_the_first_index_of_a_tie(shape):
    scores = make_random_matrix(*shape).round(0)
    assert np.array_equal(argmax_columns(scores), scores.argmax(0))


@pytest.mark.parametrize("offset", [0, 3, 1e9])
def test_least_squares_on_many_rows_far_from_zero(offset):
    X = (make_random_matrix(9000, 12) * np.geomspace(0.1, 100, 12)).round(3) + offset
    centered = X - offset
    y = centered @ np.arange(12.0) + make_random_matrix(1, 9000)[0] ** 3
    expected = np.linalg.lstsq(np.column_stack([centered, np.ones(9000)]), y)[0]
    result = fitscope.train("linear_regression", X, y)
    assert result.fitted["coef"] == pytest.approx(expected[:-1], rel=1e-10, abs=1e-10)
    errors = centered @ expected[:-1] + expected[-1] - y
    assert result.metrics["mse"] == pytest.approx(np.mean(errors**2), rel=1e-10)


@pytest.mark.parametrize("model", ["linear_regression", "logistic_regression"])
@pytest.mark.parametrize(
    "extra_params", [{}, {"penalty": "l1", "lam": 0.05}, {"optimizer": "momentum"}]
)
def test_batch_descent_result_does_not_depend_on_history(model, extra_params):
    X = make_random_matrix(200, 3) * [1, 2, 0.5]
    y = X[:, 0] + make_random_matrix(1, 200)[0] ** 3
    params = {"solver": "batch", **extra_params}
    y = y if model == "linear_regression" else y > 0
    actual, with_history = (fitscope.train(model, X, y, history=h, **params) for h in (False, True))
    assert (actual.status, actual.steps) == ("converged", with_history.steps)
    assert actual.fitted == with_history.fitted


@pytest.mark.parametrize("seed", range(3))
def test_restart_pruning_preserves_the_best_result(seed, monkeypatch):
    X = make_random_matrix(6000, 4) + 4 * make_random_matrix(6, 4)[np.arange(6000) % 6]
    final_states = []
    original = model.run_unless_pruned
    monkeypatch.setattr(
        model,
        "run_unless_pruned",
        lambda *a: final_states.append(original(*a)) or final_states[-1],
    )
    actual = fitscope.train("kmeans", X, k=6, init="random", seed=seed)
    assert any(state is None for state in final_states)
    monkeypatch.setattr(model, "MIN_PRUNING_ROWS", np.inf)
    assert actual == fitscope.train("kmeans", X, k=6, init="random", seed=seed)


@pytest.mark.parametrize("solver", ["auto", "newton", "coordinate_descent"])
@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_loss_on_many_rows_decreases_monotonically_to_the_optimum(solver, classes):
    X = make_random_matrix(12_000, 4) + 0.7 * make_random_matrix(1, 12_000).T
    noisy = X @ [1, -2, 0.5, 0] + np.random.RandomState(1).logistic(size=12_000)
    y = np.digitize(noisy, [0, 1.5][: classes - 1])
    result = fitscope.train("logistic_regression", X, y, solver=solver, history=True)
    assert result.status == "converged"
    assert np.diff([frame["loss"] for frame in result.history]).max() < 1e-14
    reference = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-13).fit(X, y)
    assert result.predict_proba(X) == pytest.approx(reference.predict_proba(X), abs=1e-8)
