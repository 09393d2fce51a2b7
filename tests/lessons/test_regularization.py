"""The ridge and lasso lesson: its answers, its geometry, and a user's table."""

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import ElasticNet, Lasso, Ridge
from sklearn.preprocessing import scale

from fitscope.scene import Bars, Ellipse, Handle, Label, Line, Points
from tests.lessons.scenes import (
    build_preset_scene,
    build_scene_on_data,
    find_layers,
    get_displayed_metrics,
    get_snapshot,
)
from tests.published import REFERENCE_DIRECTORY, needs_reference

SLUG = "regularization"


def find_tick(scene, lam):
    return list(scene.timeline.values).index(lam)


def get_path(scene, panel):
    return next(
        line.xy for line in find_layers(scene, scene.frame(0), panel, Line) if line.upto == 0
    )


def get_bar_weights(scene, tick):
    """The drawn weights, by name."""
    names = [str(name) for _, name in scene.panels["weights"].y.ticks]
    drawn = find_layers(scene, scene.frame(tick), "weights", Bars)[-1]
    return dict(zip(names, drawn.end[:, 0], strict=True))


def get_rows(scene):
    data = get_snapshot(scene, 0).model.data
    return data.X, data.y


def compute_loss(X, y, w):
    return np.var(y - np.atleast_2d(w) @ X.T, axis=1) / 2


def test_the_lasso_solution_is_at_a_corner_and_ridge_does_not():
    scene = build_preset_scene(SLUG, "corner")
    lasso, ridge, tick = get_path(scene, "left"), get_path(scene, "right"), find_tick(scene, 1)
    assert lasso[tick].tolist() == [0, approx(0.84)] and lasso[: find_tick(scene, 0.83)].all()
    assert (ridge > 0).all() and (ridge[-1] < ridge[0] / 2).all()
    assert "corner" in str(scene.frame(tick).say[0])
    assert get_displayed_metrics(scene.frame(tick))["Lasso: zeros"] == 1


def test_the_two_views_show_one_point_and_t_falls():
    scene = build_preset_scene(SLUG, "linked")
    assert (get_path(scene, "left") == get_path(scene, "right")).all()
    bounds = [get_displayed_metrics(scene.frame(tick))["Lasso: t"] for tick in scene.timeline.at]
    assert bounds == approx(abs(get_path(scene, "left")).sum(axis=1))
    assert (np.diff(bounds) <= 0).all()
    contour = find_layers(scene, scene.frame(find_tick(scene, 1)), "right", Line)[1].xy
    edges = np.diff(contour, axis=0)
    turns = np.diff(np.unwrap(np.arctan2(edges[:, 1], edges[:, 0])))
    assert abs(contour[1 + turns.argmax(), 0]) < 0.03 and turns.max() > 5 * np.median(turns)


def test_ridge_splits_the_weight_between_correlated_features():
    scene = build_preset_scene(SLUG, "correlated")
    assert get_path(scene, "right")[find_tick(scene, 1)] == approx([0.66, 0.78], abs=0.005)
    assert get_path(scene, "left")[find_tick(scene, 1)].tolist() == [0, approx(1.16)]


def test_the_lasso_keeps_three_of_twenty():
    scene = build_preset_scene(SLUG, "sparse")
    tick = find_tick(scene, 0.3)
    assert {name for name, w in get_bar_weights(scene, tick).items() if w} == {"x₁", "x₂", "x₃"}
    fractions = get_snapshot(scene, tick).fitted.coef[:3] / [3, -2, 1.5]
    assert ((fractions > 0.5) & (fractions < 1)).all()
    assert str(get_displayed_metrics(scene.frame(tick))["Exact zeros"]) == "17 of 20"
    ridge = build_preset_scene(SLUG, "sparse", {"penalty": "l2"})
    assert all(all(get_bar_weights(ridge, tick).values()) for tick in ridge.timeline.at)


def test_the_elastic_net_reaches_a_corner_after_the_lasso():
    net, lasso = (
        build_preset_scene(SLUG, "elastic"),
        build_preset_scene(SLUG, "elastic", {"penalty": "l1"}),
    )
    assert (get_path(net, "left")[find_tick(net, 1.1)] == 0).tolist() == [True, False]
    assert get_path(net, "left")[find_tick(net, 0.52)].all()
    assert get_path(lasso, "left")[find_tick(lasso, 0.52), 0] == 0


@pytest.mark.parametrize("penalty", ["l1", "l2", "elastic_net"])
@pytest.mark.parametrize("lam", [0.1, 0.63, 1.3])
def test_the_geometry_is_that_of_the_rows(penalty, lam):
    controls = {"view": "linked", "penalty": penalty, "correlation": -0.6, "w1": -1.2, "w2": 2.1}
    scene = build_preset_scene(SLUG, None, controls)
    (X, y), frame = get_rows(scene), scene.frame(find_tick(scene, lam))
    assert np.corrcoef(X.T)[0, 1] == approx(-0.6)
    assert find_layers(scene, frame, "left", Handle)[0].xy == approx([-1.2, 2.1])
    l1_ratio = {"l1": 1, "l2": 0, "elastic_net": 0.5}[penalty]
    reference = (
        ElasticNet(alpha=lam, l1_ratio=l1_ratio, tol=1e-12)
        if l1_ratio
        else Ridge(alpha=len(y) * lam)
    )
    (w,) = find_layers(scene, frame, "left", Points)[0].xy
    assert w == approx(reference.fit(X, y).coef_, abs=1e-8)

    def R(points):
        return (l1_ratio * abs(points) + (1 - l1_ratio) * points**2 / 2).sum(axis=-1)

    outline = find_layers(scene, frame, "left", Line)[0].xy
    (tangent_contour,) = find_layers(scene, frame, "left", Ellipse)
    assert (
        R(outline) == approx(R(w))
        and compute_loss(X, y, outline).min() >= compute_loss(X, y, w)[0] - 1e-12
    )
    assert compute_loss(X, y, tangent_contour.center + tangent_contour.axes) == approx(
        compute_loss(X, y, w)[0]
    )
    assert frame.formula.values["J"] == approx(compute_loss(X, y, w)[0] + lam * R(w))
    for contour in find_layers(scene, frame, "right", Line)[:6]:
        assert np.ptp(compute_loss(X, y, contour.xy) + lam * R(contour.xy)) < 1e-9


def test_the_working_and_the_gradient_agree_with_finite_differences():
    scene = build_preset_scene(SLUG, "corner")
    (X, y), tick = get_rows(scene), find_tick(scene, 1.3)
    w, frame, h = get_path(scene, "left")[tick], scene.frame(tick), 1e-6 * np.eye(2)
    slope = (compute_loss(X, y, w + h) - compute_loss(X, y, w - h)) / 2e-6
    cells = np.array(frame.working.rows[:-1])
    assert cells[:, 4] == approx(Lasso(alpha=1.3, tol=1e-12).fit(X, y).predict(X))
    assert cells[:, -2:].mean(axis=0) == approx(slope)
    assert frame.working.rows[-1][-2:] == approx(slope)
    assert frame.say[0].values["pull"] == approx(abs(slope[0]))


def test_typed_rows_are_fitted_as_they_are():
    scene = build_preset_scene(SLUG, rows=[{"id": 0, "values": {"y": 9}}])
    assert get_rows(scene)[1][0] == 9 and "correlation" in scene.idle


@needs_reference
def test_a_wide_table_opens_on_its_named_lasso_path():
    file = REFERENCE_DIRECTORY / "wild" / "winequality-red.csv"
    names = file.read_text().splitlines()[0].replace('"', "").split(";")[:-1]
    table = np.loadtxt(file, delimiter=";", skiprows=1)
    scene = build_scene_on_data(SLUG, {"X": table[:, :-1], "y": table[:, -1], "features": names})
    labels = find_layers(scene, scene.frame(0), "path", Label)
    assert {label.label for label in labels} == set(names)
    heights = np.sort([label.xy[1] for label in labels])
    assert np.diff(heights).min() > np.ptp(scene.panels["path"].y.range) / 16
    reference = Lasso(alpha=scene.timeline.values[50], tol=1e-12).fit(
        scale(table[:, :-1]), table[:, -1]
    )
    assert get_bar_weights(scene, 50) == approx(
        dict(zip(names, reference.coef_, strict=True)), abs=1e-8
    )
    assert (
        str(get_displayed_metrics(scene.frame(50))["Exact zeros"])
        == f"{(reference.coef_ == 0).sum()} of 11"
    )
