"""The overfitting lesson: its answers, its scores, and a user's table."""

import numpy as np
import pytest
from numpy.polynomial import Polynomial
from pytest import approx
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from fitscope.scene import Line, Note, Points
from tests.lessons.scenes import (
    build_preset_scene,
    build_scene_on_data,
    find_layers,
    get_displayed_metrics,
    get_last_frame,
)
from tests.published import load_case, load_features_and_target, needs_reference

SLUG = "overfitting"


def list_metrics(scene, *names):
    metrics_by_tick = [
        get_displayed_metrics(scene.frame(tick)) for tick in range(len(scene.timeline.at))
    ]
    return [np.array([metrics[name] for metrics in metrics_by_tick]) for name in names]


def list_errors(scene):
    return list_metrics(scene, "Training MSE", "Held-out MSE")


def get_points_by_color(scene, tick=0):
    """The drawn rows by color: 0 training, 1 held out, 2 validation."""
    return {layer.color: layer for layer in find_layers(scene, scene.frame(tick), "fit", Points)}


def compute_sklearn_mse(train, test, degree, lam):
    steps = PolynomialFeatures(degree), StandardScaler(), Ridge(len(train) * lam, solver="svd")
    model = make_pipeline(*steps).fit(train[:, :1], train[:, 1])
    return np.mean((model.predict(test[:, :1]) - test[:, 1]) ** 2)


def test_the_held_out_error_is_u_shaped():
    scene = build_preset_scene(SLUG, "degree")
    training, held_out_errors = list_errors(scene)
    assert (np.diff(training) < 0).all() and held_out_errors.argmin() == 2
    assert [
        held_out_errors[0].round(2),
        held_out_errors[2].round(2),
        held_out_errors[11].round(),
    ] == [0.26, 0.07, 5]
    keys = [scene.frame(tick).say.key.rpartition(".")[2] for tick in (0, 2, 11)]
    assert keys == ["under", "best", "over"]


def test_the_curve_errors_and_table_match_a_fit_to_the_training_rows():
    scene = build_preset_scene(SLUG, "degree")
    frame, train, test = (
        scene.frame(6),
        get_points_by_color(scene)[0].xy,
        get_points_by_color(scene)[1].xy,
    )
    reference = Polynomial.fit(*train.T, 7)
    x, curve = find_layers(scene, frame, "fit", Line)[-1].xy.T
    assert curve[20:-20] == approx(reference(x[20:-20]))
    assert get_displayed_metrics(frame)["Held-out MSE"] == approx(
        np.mean((reference(test[:, 0]) - test[:, 1]) ** 2)
    )
    cells = np.array(frame.working.rows[:-1])
    assert cells[:, 3] == approx(reference(train[:, 0]))
    assert cells[:, 5].mean() == approx(frame.working.rows[-1][-1])
    assert scene.get_snapshot(6, "fit").fitted.coef == approx(reference.convert().coef[1:])


def test_bias_dominates_at_low_degree_and_variance_at_high_degree():
    scene = build_preset_scene(SLUG, "bias-variance")
    bias, variance = list_metrics(scene, "Bias²", "Variance")
    assert bias[0] > 10 * variance[0] and bias[-1] < 1e-6 and variance[-1] > 10 * 0.25**2
    assert (bias + variance).argmin() == 2


def test_the_parts_add_up_to_the_simulated_error():
    scene = build_preset_scene(SLUG, "bias-variance", {"held_out": 0})
    x, random = get_points_by_color(scene)["muted"].xy[:, 0], np.random.RandomState(1)
    first, second = np.sin(np.pi * x)[:, None] + 0.25 * random.randn(2, len(x), 2000)
    for degree in (1, 4, 9):
        predicted = np.vander(x, degree + 1) @ np.polyfit(x, first, degree)
        total = scene.frame(degree - 1).formula.values["total"]
        assert total == approx(np.mean((predicted - second) ** 2), rel=0.05)


def test_more_data_closes_the_gap():
    scene = build_preset_scene(SLUG, "more-data")
    training, held_out_errors = list_errors(scene)
    assert scene.timeline.values[[0, -1]].tolist() == [15, 240]
    assert training[[0, -1]].round(3).tolist() == [0.017, 0.055]
    assert (held_out_errors[0].round(-2), held_out_errors[-1].round(3)) == (500, 0.051)
    rows = get_points_by_color(scene, 5)
    assert held_out_errors[5] == approx(
        compute_sklearn_mse(rows[0].xy, rows[1].xy, 12, 0), rel=1e-5
    )


def test_a_moderate_penalty_is_best():
    scene = build_preset_scene(SLUG, "penalty")
    held_out_errors, lams = list_errors(scene)[1], scene.timeline.values
    assert (lams[held_out_errors.argmin()], lams[-1]) == (0.032, 10)
    assert [
        held_out_errors[0].round(),
        held_out_errors.min().round(2),
        held_out_errors[-1].round(2),
    ] == [5, 0.08, 0.47]
    assert held_out_errors.min() == approx(
        compute_sklearn_mse(
            get_points_by_color(scene)[0].xy, get_points_by_color(scene)[1].xy, 12, 0.032
        )
    )
    assert np.count_nonzero(scene.tracks["fit"].fitted.coef) == 12


def test_stopping_early_helps():
    scene = build_preset_scene(SLUG, "early-stopping")
    (training, held_out_errors), steps = list_errors(scene), scene.timeline.values
    assert (steps[held_out_errors.argmin()], steps[-1]) == (15, 2000)
    assert (held_out_errors.min().round(2), held_out_errors[-1].round(1)) == (0.09, 1.9)
    assert (np.diff(training) < 0).all() and "Legendre" in str(scene.notes[0])


def test_validation_selects_the_model_independently_of_the_test_rows():
    scene = build_preset_scene(SLUG, "k-fold")
    metrics = get_displayed_metrics(get_last_frame(scene))
    assert [round(value, 3) for value in metrics.values()] == [5, 0.001, 0.066, 0.086]
    folds = [get_points_by_color(scene, tick) for tick in range(1, 6)]
    scores = [compute_sklearn_mse(rows[0].xy, rows[2].xy, 5, 0.001) for rows in folds]
    assert metrics["Validation MSE"] == approx(np.mean(scores))
    train, test = get_points_by_color(scene)[0], get_points_by_color(scene)[1]
    assert sorted(np.concatenate([rows[2].ids for rows in folds])) == sorted(train.ids)
    fitted = {
        (p, lam): compute_sklearn_mse(train.xy, train.xy, p, lam)
        for p in (5, 12)
        for lam in (0, 1e-3)
    }
    assert min(fitted, key=fitted.get) == (12, 0)
    row_changes = [{"id": int(row), "values": {"y": 3}} for row in test.ids]
    after = get_displayed_metrics(
        get_last_frame(build_preset_scene(SLUG, "k-fold", rows=row_changes))
    )
    assert after["Validation MSE"] == metrics["Validation MSE"] and after["Test MSE"] > 4


def test_cross_validation_scores_match_sklearn_on_the_same_folds():
    scene = build_preset_scene(SLUG, "k-fold")
    folds = [get_points_by_color(scene, tick)[2].xy for tick in range(1, 6)]
    x, y = np.vstack(folds).T
    splitter = PredefinedSplit(np.repeat(range(5), [len(rows) for rows in folds]))
    assert [len(rows) for rows in folds] == [6] * 5

    def compute_fold_errors(degree, lam):
        model = make_pipeline(
            PolynomialFeatures(degree), StandardScaler(), Ridge(24 * lam, solver="svd")
        )
        scoring = "neg_mean_squared_error"
        return -cross_val_score(model, x[:, None], y, cv=splitter, scoring=scoring)

    frame = get_last_frame(scene)
    assert [frame.formula.values[f"e{i}"] for i in range(5)] == approx(compute_fold_errors(5, 1e-3))
    for curve, lam in zip(find_layers(scene, frame, "errors", Line), (0, 1e-3, 0.1), strict=True):
        expected = [compute_fold_errors(degree, lam).mean() for degree in (1, 3, 7)]
        assert curve.xy[[0, 2, 6], 1] == approx(expected)


def test_adding_and_erasing_rows_keeps_the_split():
    before = get_points_by_color(build_preset_scene(SLUG))
    rows = [{"id": int(before[0].ids[0]), "values": None}, {"id": -1, "values": {"0": 0, "y": 0}}]
    after = get_points_by_color(build_preset_scene(SLUG, rows=rows))
    assert after[1].ids.tolist() == before[1].ids.tolist() and -1 in after[0].ids


def test_many_features_limit_the_degree_and_add_a_note():
    X = np.random.RandomState(0).randn(200, 11)
    scene = build_scene_on_data(SLUG, {"X": X, "y": X[:, 0] ** 2})
    assert list(scene.timeline.at) == [1, 2, 3] and "stops at 3" in str(scene.notes[-1])


@needs_reference
@pytest.mark.parametrize("held_out_fraction", [0, 0.4])
def test_auto_gives_the_books_quadratic(held_out_fraction):
    X, y = load_features_and_target(load_case("islr_auto_quadratic"))
    scene = build_scene_on_data(SLUG, {"X": X, "y": y}, held_out=held_out_fraction)
    text = str(find_layers(scene, scene.frame(1), "polynomial", Note)[-1].text)
    assert " ".join(text.split()).endswith("all 392 rows: ŷ = 56.9001 − 0.4662x + 0.0012x²")


def list_verdicts(scene):
    return [scene.frame(tick).say.key.split(".")[-1] for tick in range(len(scene.timeline.at))]


def test_an_overfit_below_the_best_degree_is_not_called_underfitting():
    verdicts = list_verdicts(build_preset_scene(SLUG, source="line", options={"seed": 7}))
    assert verdicts.index("best") > 5 and verdicts[5] == "over"
    assert list_verdicts(build_preset_scene(SLUG, "degree"))[:3] == ["under", "under", "best"]


def test_rounding_error_is_not_called_overfitting():
    noiseless = {"source": "line", "options": {"noise": 0}}
    assert list_verdicts(build_preset_scene(SLUG, **noiseless)) == ["best", *["close"] * 11]
    assert set(
        list_verdicts(build_preset_scene(SLUG, None, {"view": "rows", "degree": 3}, **noiseless))
    ) == {"no_gap"}


def test_the_bias_variance_table_averages_to_the_metrics():
    frame = build_preset_scene(SLUG, "bias-variance", options={"n": 20}).frame(0)
    *rows, means = frame.working.rows
    _, _, truth, mean_fit, bias, variance = np.array(rows).T
    assert len(rows) == 20 and bias == approx((mean_fit - truth) ** 2)
    assert means[-2:] == approx([bias.mean(), variance.mean()])
    assert means[-2:] == approx(
        [get_displayed_metrics(frame)["Bias²"], get_displayed_metrics(frame)["Variance"]]
    )
