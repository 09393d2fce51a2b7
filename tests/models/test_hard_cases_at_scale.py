"""Inputs that break other tools, at 100 times their rows: rounding error grows with the count."""

import json

import numpy as np
import pandas as pd
import pytest

import fitscope

REPEAT_COUNT = 100
RANDOM = np.random.RandomState(0)
X = RANDOM.randn(60, 2)
Y = X @ [2, -1] + 1 + 0.5 * RANDOM.randn(60)
LABELS = (Y + RANDOM.randn(60) > 1).astype(int)
CLASSIFIERS = ["logistic_regression", "fisher_lda", "gda", "naive_bayes"]


def repeat_rows(rows):
    return None if rows is None else np.repeat(rows, REPEAT_COUNT, axis=0)


def train(model, rows, y=None, **params):
    result = fitscope.train(model, repeat_rows(rows), repeat_rows(y), **params)
    json.dumps(result.to_json(), allow_nan=False)
    return result


def get_note_codes(result):
    return [note["code"] for note in result.notes]


@pytest.mark.parametrize("row_count", [1000, 10_000, 30_000])
@pytest.mark.parametrize("solver", ["auto", "coordinate_descent", "batch"])
@pytest.mark.parametrize("model", ["linear_regression", "logistic_regression"])
def test_redundant_indicator_columns(model, solver, row_count):
    i = np.arange(row_count)
    indicator = (i % 7 == 0) * 1.0
    y = 2 * indicator + np.sin(i) if model == "linear_regression" else np.sin(i) + indicator > 0.5
    result = fitscope.train(model, np.c_[indicator, 1 - indicator], y, solver=solver)
    means = np.array([y[indicator == 1].mean(), y[indicator == 0].mean()])
    scores = means if model == "linear_regression" else np.log(means / (1 - means))
    assert (result.status, get_note_codes(result)) == ("converged", ["linear.collinear"])
    coef, difference = result.fitted["coef"], scores[0] - scores[1]
    assert coef[0] - coef[1] == pytest.approx(difference) and np.abs(coef).max() < 3
    if solver == "auto":
        assert coef == pytest.approx([difference / 2, -difference / 2])


@pytest.mark.parametrize(("row_count", "city_count"), [(20_000, 6), (5000, 40), (1500, 200)])
@pytest.mark.parametrize("model", ["linear_regression", "logistic_regression"])
def test_nested_text_columns(model, row_count, city_count):
    cities = np.arange(row_count) * city_count // row_count
    frame = pd.DataFrame(
        {"city": [f"c{k}" for k in cities], "country": [f"k{k % 3}" for k in cities]}
    )
    y = (np.arange(row_count) % (2 + cities % 5) == 0) * 1.0
    y[np.diff(cities, prepend=-1) > 0], y[np.diff(cities, append=city_count) > 0] = 0, 1
    result = fitscope.train(model, frame, y)
    assert (result.status, get_note_codes(result)) == ("converged", ["linear.collinear"])
    assert f"only {city_count - 1} of" in result.notes[0]["message"]
    assert np.abs(result.fitted["coef"]).max() < 10
    is_linear = model == "linear_regression"
    actual = result.predict(frame) if is_linear else result.predict_proba(frame)[:, 1]
    np.testing.assert_allclose(actual, pd.Series(y).groupby(cities).transform("mean"), atol=1e-8)


def test_nearly_equal_columns_stay_independent():
    near_duplicates = np.column_stack((X[:, 0], X[:, 0] + 1e-12 * X[:, 1]))
    result = train("linear_regression", near_duplicates, Y)
    assert result.notes == []
    expected = train("linear_regression", X, Y).metrics["r2"]
    assert result.metrics["r2"] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("model", ["fisher_lda", "gda"])
def test_gaussian_models_note_redundant_indicator_columns(model):
    indicator = X[:, 1] > 0
    redundant = np.c_[X[:, 0], indicator, 1 - indicator]
    result = train(model, redundant, LABELS)
    expected = train(model, redundant[:, :2], LABELS).predict(redundant[:, :2])
    assert get_note_codes(result) == ["gaussian.singular"]
    assert result.predict(redundant).tolist() == expected.tolist()
    assert np.abs(result.fitted["coef"]).max() < 10


@pytest.mark.parametrize("multiple", [2.05, 100])
def test_divergence(multiple):
    lipschitz = np.linalg.norm(np.c_[X, np.ones(60)], 2) ** 2 / 60
    result = train("linear_regression", X, Y, solver="batch", learning_rate=multiple / lipschitz)
    assert result.status == "diverged" and f"{2 / lipschitz:.4g}" in result.message


def test_fewer_distinct_points_than_k():
    with pytest.raises(fitscope.InputError, match=r"only 2 distinct points.*k = 3"):
        train("kmeans", [[0, 0]] * 5 + [[1, 1]] * 5, k=3)


@pytest.mark.parametrize("algorithm", ["lloyd", "macqueen", "hartigan_wong"])
@pytest.mark.parametrize("init", ["first_k", [[0, 0], [1, 1], [1e6, 1e6]]])
def test_equal_or_distant_starting_centers(init, algorithm):
    result = train("kmeans", X[:20], k=3, init=init, algorithm=algorithm)
    assert result.status == "converged" and min(result.metrics["sizes"]) > 0


def test_hartigan_wong_ends_on_tied_rows():
    points = np.random.RandomState(1).randn(200_000, 2).round(1)
    points[::2] += 6
    result = fitscope.train("kmeans", points, k=2, algorithm="hartigan_wong", n_init=1)
    assert result.status == "converged"


def test_a_large_offset():
    grid, y, labels = (X[:15] * 4).round(), Y[:15], LABELS[:15]
    assert train("kmeans", grid + 3e8, k=3).labels == train("kmeans", grid, k=3).labels
    near, far = (train("knn", grid + offset, labels, k=101) for offset in (0, 3e8))
    assert far.predict_proba(grid + 3e8).tolist() == near.predict_proba(grid).tolist()
    slope = train("linear_regression", grid[:, 0] + 2e9, y).fitted["coef"][0]
    assert slope == pytest.approx(np.polyfit(grid[:, 0], y, 1)[0], rel=1e-10)


@pytest.mark.parametrize("factors", [[1e-7, 1e-7], [1, 1e6]])
@pytest.mark.parametrize("model", ["linear_regression", *CLASSIFIERS])
def test_tiny_or_mixed_units(model, factors):
    y = Y if model == "linear_regression" else LABELS
    result = train(model, X * factors, y)
    assert result.notes == []
    assert result.predict(X * factors) == pytest.approx(fitscope.train(model, X, y).predict(X))


def test_degree_eight_on_raw_years():
    years = np.arange(1990.0, 2021)
    expected = np.polynomial.Chebyshev.fit(years, Y[:31], 8)(years)
    result = train("linear_regression", years, Y[:31], degree=8)
    assert result.notes == [] and result.predict(years) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("rows", "code"),
    [
        (np.c_[X[:, 0], 2 * X[:, 0]], "linear.collinear"),
        (np.c_[X[:, 0], np.full(60, 0.1)], "linear.constant"),
        (np.random.RandomState(2).randn(12, 30), "linear.collinear"),
    ],
)
def test_collinear_constant_and_surplus_columns(rows, code):
    y, design = Y[: len(rows)], np.c_[rows, np.ones(len(rows))]
    result = train("linear_regression", rows, y)
    assert get_note_codes(result) == [code] and np.abs(result.fitted["coef"]).max() < 10
    assert result.predict(rows) == pytest.approx(design @ np.linalg.lstsq(design, y)[0])


@pytest.mark.parametrize("solver", ["auto", "coordinate_descent", "batch"])
@pytest.mark.parametrize("x", [[1, 2, 3, 4], [1, 2, 2, 3]])
def test_separable_classes(x, solver):
    result = train("logistic_regression", x, [0, 0, 1, 1], solver=solver, max_steps=300)
    assert result.status == "separated" and result.predict([x[0], x[-1]]).tolist() == [0, 1]


def test_huge_scores():
    params = {"solver": "batch", "init": [800, 0], "max_steps": 1, "history": True}
    result = train("logistic_regression", [-1, 1, -1, 1], [0, 1, 1, 0], **params)
    assert result.history[0]["loss"] == pytest.approx(400)


@pytest.mark.parametrize("class_rows", [[[0.1, 0.3], [0.2, 0.6], [0.7, 2.1]], [[0.1, 0.3]]])
def test_a_singular_class_covariance(class_rows):
    rows, y = np.vstack((X + 9, class_rows)), ["wide"] * 60 + ["flat"] * len(class_rows)
    result = train("gda", rows, y, covariance="per_class")
    assert get_note_codes(result) == ["gda.singular"] and "flat" in result.notes[0]["message"]
    assert result.predict(rows).tolist() == y


def test_zero_variance_and_many_features():
    y = np.arange(10) % 2
    rows = np.random.RandomState(3).randn(10, 2000) + y[:, None]
    rows[y == 0, 0] = 0.1
    result = train("naive_bayes", rows, y)
    assert get_note_codes(result) == ["naive_bayes.flat"]
    assert result.predict_proba(rows) == pytest.approx(np.eye(2)[y])


def test_an_unseen_category():
    fitted = train("naive_bayes", ["a", "a", "b"], [0, 0, 1]).fitted
    reply = fitscope.predict(fitted, ["c"] * REPEAT_COUNT)
    np.testing.assert_allclose(reply["probabilities"], [[2 / 3, 1 / 3]] * REPEAT_COUNT)
    assert "in 100 rows" in reply["notes"][0]["message"]


@pytest.mark.parametrize("p", [900, "inf"])
def test_large_p(p):
    result = train("knn", [[2, 3, 5], [5.1, 0, 0]], ["near", "far"], p=p)
    assert result.predict([[0, 0, 0]]).tolist() == ["near"]


def test_nothing_predicted_positive():
    metrics = train("logistic_regression", X, LABELS, threshold=1).metrics
    assert metrics["confusion"] == [[REPEAT_COUNT * count, 0] for count in np.bincount(LABELS)]
    assert metrics["precision"] is None


@pytest.mark.parametrize("pair", [(-1, 1), (1, 2), (False, True), ("否", "是")])
def test_labels_round_trip(pair):
    fitted = train("gda", [0, 1, 8, 9], [pair[0], pair[0], pair[1], pair[1]]).fitted
    assert repr(fitscope.predict(fitted, [0, 9])["predictions"]) == repr(list(pair))


@pytest.mark.parametrize(
    ("last_row", "labels", "cause"),
    [
        ([1, 2], [0] * 400, "one class"),
        ([1], [0, 1] * 200, "Row 400 has length 1"),
        ([1, None], [0, 1] * 200, "Row 400, column x2 has a missing"),
        ([1, "a"], [0, 1] * 200, "Row 400, column x2 holds 'a'"),
        ([1, 2], [0, 1] * 199, "400 rows but y has 398"),
    ],
)
def test_input_errors_name_the_cause(last_row, labels, cause):
    with pytest.raises(fitscope.InputError, match=cause):
        fitscope.train("gda", [[0.5, 1.5]] * 399 + [last_row], labels)


def test_data_edit_during_a_run():
    edit = {"step": 5, "data": {"X": repeat_rows(X[:, [0, 0]]), "y": repeat_rows(-Y)}}
    result = train("linear_regression", X, Y, solver="batch", edits=[edit])
    assert (result.status, get_note_codes(result)) == ("converged", ["linear.collinear"])
    assert sum(result.fitted["coef"]) == pytest.approx(np.polyfit(X[:, 0], -Y, 1)[0])
