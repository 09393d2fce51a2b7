"""The claims and layers of the lesson that compares classifiers."""

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from fitscope.lessons.compare_classifiers.classifiers import CLASSIFIERS, ComparedClassifier
from fitscope.scene import Bars, Field, Grid, Points
from tests.lessons.fields import compute_field_scores
from tests.lessons.scenes import (
    build_preset_scene,
    build_scene_on_data,
    find_layers,
    get_displayed_metrics,
    get_last_frame,
)

SLUG = "compare-classifiers"
MODELS = ["perceptron", "fisher", "logistic", "knn", "gda", "naive_bayes"]


def get_bar_percentages(scene):
    bars = find_layers(scene, get_last_frame(scene), "scores", Bars)
    return {name: 100 * bar.end[0, 0] for name, bar in zip(MODELS, bars, strict=True)}


def compute_accuracies(preset, *names, **changes):
    percentages = get_bar_percentages(build_preset_scene(SLUG, preset, **changes))
    return [round(percentages[name]) for name in names or MODELS]


def test_unequal_covariances_favor_the_generative_models():
    *linear, knn, gda, naive = compute_accuracies("unequal")
    assert max(linear) < 80 and (knn, gda, naive) == (87, 94, 94)


def test_a_far_correct_point_hurts_the_models_built_from_means():
    names = "fisher", "gda", "logistic", "knn"
    assert compute_accuracies("outlier", *names) == [75, 73, 95, 95]
    assert compute_accuracies("outlier", *names, rows=[]) == pytest.approx([95] * 4, abs=1)


def test_three_points_are_too_few_for_a_covariance():
    assert get_displayed_metrics(get_last_frame(build_preset_scene(SLUG, "few")))["Training"] == 6
    gda, *others = compute_accuracies("few", "gda", "logistic", "knn")
    assert gda == 79 and min(others) > 90
    assert compute_accuracies("few", "gda", controls={"covariance": "shared"})[0] > 90
    averages = np.mean([compute_accuracies("few", seed=seed) for seed in range(20)], axis=0)
    assert MODELS[averages.argmin()] == "gda"


def test_only_naive_bayes_misses_the_correlation():
    *others, naive = compute_accuracies("correlated")
    assert naive == 88 and min(others) >= 98


def test_squared_features_separate_the_rings():
    assert min(compute_accuracies("features", "perceptron", "logistic")) >= 99
    assert max(compute_accuracies("features", "fisher", "gda")) <= 50


@pytest.mark.parametrize("preset", ["outlier", "features"])
@pytest.mark.parametrize("source", [{}, {"source": "penguins", "options": {}, "rows": []}])
def test_each_region_agrees_with_its_score_and_its_crosses(preset, source):
    scene = build_preset_scene(SLUG, preset, **source)
    for name in set(MODELS) - {"knn"}:
        held_out, _, crosses = find_layers(scene, get_last_frame(scene), name, Points)
        (field,) = find_layers(scene, get_last_frame(scene), name, Field)
        is_correct = compute_field_scores(field, held_out.xy).argmax(1) == held_out.groups
        assert 100 * is_correct.mean() == pytest.approx(get_bar_percentages(scene)[name])
        assert crosses.xy.tolist() == held_out.xy[~is_correct].tolist()


def test_held_out_rows_stay_held_out_and_do_not_affect_the_models():
    before = build_preset_scene(SLUG)
    held_out = before.panels["gda"].layers[0].ids.tolist()
    moved = [{"id": held_out[0], "values": {"0": 3.0}}, {"id": held_out[1], "values": None}]
    after = build_preset_scene(SLUG, rows=moved)
    assert after.panels["gda"].layers[0].ids.tolist() == [held_out[0], *held_out[2:]]
    for name in MODELS:
        assert after.tracks[name].fitted.model_dump() == before.tracks[name].fitted.model_dump()


def test_the_working_table_lists_each_models_prediction():
    y = np.arange(16) % 2
    X = np.random.RandomState(0).randn(16, 2) + y[:, None]
    table = get_last_frame(build_scene_on_data(SLUG, {"X": X, "y": y})).working
    train = np.array([str(row[1]) == "Training" for row in table.rows])
    expected = GaussianNB().fit(X[train], y[train]).predict(X)
    assert train.sum() == 8
    assert [str(row[-1].value) for row in table.rows] == [f"Class {k}" for k in expected]


def test_a_new_classifier_needs_only_an_entry(monkeypatch):
    entry = ComparedClassifier("hard", lambda split: split.fit_model("knn", k=1), "y")
    monkeypatch.setitem(CLASSIFIERS, "nearest", entry)
    scene = build_preset_scene(SLUG)
    assert set(scene.layout.replace("/", " ").split()) == set(scene.panels)
    (field,) = find_layers(scene, get_last_frame(scene), "nearest", Field)
    assert all(isinstance(grid, Grid) and np.isfinite(grid.z).all() for grid in field.scores)
    assert "nearest_accuracy" in {metric.name for metric in get_last_frame(scene).metrics}


def test_categorical_columns_give_naive_bayes_a_grid_of_its_predictions():
    random, y = np.random.RandomState(0), np.arange(80) % 2
    X = [[*(random.randn(2) + 2 * k).tolist(), "ab"[i % 3 == 0]] for i, k in enumerate(y)]
    scene = build_scene_on_data(SLUG, {"X": X, "y": y, "features": ["p", "q", "letter"]})
    first, second = find_layers(scene, get_last_frame(scene), "naive_bayes", Field)[0].scores
    x1, x2 = np.meshgrid(*(np.linspace(*bounds, first.columns) for bounds in (first.x, first.y)))
    grid_rows = np.column_stack([x1.ravel(), x2.ravel(), np.zeros(x1.size)])  # "a" is the mode
    expected = scene.tracks["naive_bayes"].fitted.predict(grid_rows).probabilities[:, 1]
    assert np.exp(second.z).ravel() == pytest.approx(expected)
