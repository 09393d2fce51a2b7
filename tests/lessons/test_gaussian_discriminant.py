"""The claims and layers of the lesson on Gaussian discriminant analysis."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from fitscope.plots.class_densities import format_exp
from fitscope.scene import Ellipse, Field, Handle, Line, Points
from tests.lessons.fields import compute_field_scores
from tests.lessons.scenes import (
    build_preset_scene,
    build_scene_on_data,
    find_layers,
    get_last_frame,
)

SLUG = "gaussian-discriminant"


def get_fitted(scene):
    return scene.tracks["gda"].fitted


def get_training_rows(scene):
    data = scene.tracks["gda"].models[-1].data
    return data.X, data.labels


def get_final_marks(scene, panel, kind):
    return find_layers(scene, get_last_frame(scene), panel, kind)


def test_a_shared_covariance_draws_a_line_and_exactly_a_sigmoid():
    scene = build_preset_scene(SLUG, "shared")
    first, second = get_final_marks(scene, "data", Field)[0].scores
    assert second.coef[:3] == pytest.approx(first.coef[:3])
    reference = LinearDiscriminantAnalysis(solver="lsqr").fit(*get_training_rows(scene))
    x, probabilities = get_final_marks(scene, "posterior", Line)[1].xy.T
    query, direction = (
        get_final_marks(scene, "data", Handle)[0].xy,
        np.diff(reference.means_, axis=0)[0],
    )
    j = int("x₂" in str(scene.panels["posterior"].x.label))
    line = query + np.outer(x - query[j], direction / direction[j])
    assert probabilities == pytest.approx(expit(reference.decision_function(line)))
    assert get_last_frame(scene).formula.values["p"] == pytest.approx(
        reference.predict_proba([query])[0, 1]
    )


def test_separate_covariances_enclose_the_tight_class():
    scene = build_preset_scene(SLUG, "separate")
    field = get_final_marks(scene, "data", Field)[0]
    a, b, c = np.subtract(field.scores[1].coef, field.scores[0].coef)[:3]
    assert a > 0 and b * b < 4 * a * c  # an ellipse, with the wide class outside
    assert compute_field_scores(field, get_fitted(scene).means).argmax(1).tolist() == [0, 1]


def test_the_prior_shifts_the_boundary_without_rotating_it():
    even, uneven = (get_fitted(build_preset_scene(SLUG, preset)) for preset in ("shared", "prior"))
    assert even.priors.tolist() == [0.5, 0.5]
    assert uneven.coef == pytest.approx(even.coef)
    assert uneven.intercept - even.intercept == pytest.approx(2.94, abs=0.005)
    adjusted, empirical = get_final_marks(build_preset_scene(SLUG, "prior"), "data", Field)
    point = [0.6 * even.means[0] + 0.4 * even.means[1]]
    assert (
        compute_field_scores(empirical, point).argmax(),
        compute_field_scores(adjusted, point).argmax(),
    ) == (
        0,
        1,
    )


def test_samples_match_the_moments_and_fill_the_concavity_of_a_moon():
    scene = build_preset_scene(SLUG, "samples")
    X, y = get_training_rows(scene)
    (samples,) = (points for points in get_final_marks(scene, "data", Points) if points.hollow)
    assert len(samples.xy) == 200
    for k, mean in enumerate(get_fitted(scene).means):
        real, sampled = X[y == k], samples.xy[samples.groups == k]
        assert sampled.mean(0) == pytest.approx(mean, abs=0.2)
        assert np.cov(sampled.T) == pytest.approx(np.cov(real.T), abs=0.15)
        assert (
            np.linalg.norm(sampled - mean, axis=1).min()
            < 0.15
            < np.linalg.norm(real - mean, axis=1).min()
        )


def test_three_straight_boundaries_meet_in_view():
    scene = build_preset_scene(SLUG, "penguins")
    model, plot = get_fitted(scene), scene.panels["data"]
    point = np.linalg.solve(
        model.coef[1:] - model.coef[0], model.intercept[0] - model.intercept[1:]
    )
    assert model.predict(point[None]).probabilities[0] == pytest.approx([1 / 3] * 3)
    assert np.ptp(compute_field_scores(get_final_marks(scene, "data", Field)[0], [point])) < 1e-8
    assert (
        plot.x.range[0] < point[0] < plot.x.range[1]
        and plot.y.range[0] < point[1] < plot.y.range[1]
    )


def test_the_tables_and_ellipses_agree_with_scipy():
    X = np.array([[0, 0], [2, 1], [1, 3], [4, 4], [6, 3], [5, 7], [3, 5.0]])
    y = np.array([0, 0, 0, 1, 1, 1, 1])
    controls = {"covariance": "per_class", "unbiased": True, "query_x": 2.5, "query_y": 3.0}
    scene = build_scene_on_data(SLUG, {"X": X, "y": y}, **controls)
    densities = [multivariate_normal(X[y == k].mean(0), np.cov(X[y == k].T)) for k in (0, 1)]
    joint = np.array([density.pdf([*X, (2.5, 3)]) for density in densities]).T * [3 / 7, 4 / 7]
    frame = get_last_frame(scene)
    for k, row in enumerate(frame.layers["rule"][0].rows[:2]):
        expected = [densities[k].pdf((2.5, 3)), joint[-1, k], joint[-1, k] / joint[-1].sum()]
        assert [float(cell) for cell in row[2:]] == pytest.approx(expected, rel=1e-3)
        axes = get_final_marks(scene, "data", Ellipse)[k].axes
        assert axes.T @ axes == pytest.approx(4 * densities[k].cov)
    assert [row[-1] for row in frame.working.rows] == pytest.approx(
        (joint[:, 1] / joint.sum(1))[:-1]
    )
    products = np.sum([row[-3:] for row in scene.frame(3).working.rows[3:]], axis=0)
    assert products / 3 == pytest.approx(densities[1].cov.ravel()[[0, 1, 3]])


def test_the_field_of_many_features_is_the_slice_at_the_means():
    X = np.random.RandomState(0).randn(60, 4) + np.arange(60)[:, None] % 3 + 3e8
    scene = build_scene_on_data(SLUG, {"X": X, "y": np.arange(60) % 3}, covariance="per_class")
    slice_rows = np.column_stack([X[:, :2], np.tile(X.mean(0)[2:], (60, 1))])
    scores = compute_field_scores(get_final_marks(scene, "data", Field)[0], X[:, :2])
    assert scores == pytest.approx(get_fitted(scene).log_joint(slice_rows))


def test_a_density_too_small_for_a_float_is_formatted():
    assert format_exp(np.log(2.5) - 1000 * np.log(10)) == "2.5e−1000"
    assert format_exp(-np.inf) == "0"
