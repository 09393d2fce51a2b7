"""The least-squares lesson: what its presets claim, and the numbers that it shows."""

import numpy as np
import pytest
from pytest import approx

from fitscope.scene import Bars, Contours, Formula, Handle, Rule, Surface
from tests.lessons.scenes import (
    build_preset_scene,
    build_scene_on_data,
    find_layers,
    get_displayed_metrics,
    get_last_frame,
)

SLUG = "least-squares"


def get_design_and_targets(scene, track="fit"):
    data = scene.tracks[track].models[0].data
    return np.column_stack([data.X, np.ones(data.n)]), data.y


def get_card_values(frame):
    """The numbers in the card's formulas."""
    formulas = [block for block in frame.layers["card"] if isinstance(block, Formula)]
    return {name: value for formula in formulas for name, value in formula.values.items()}


def get_line(scene, frame):
    (w, _, b), *_ = [r.abc for r in find_layers(scene, frame, "data", Rule) if r.color == "accent"]
    return w, b


def test_the_best_line_passes_through_the_means_and_no_point():
    scene = build_preset_scene(SLUG, "squares")
    X, y = get_design_and_targets(scene)
    frame = get_last_frame(scene)
    assert get_line(scene, frame) == approx((0.75, 1.25))
    assert (X[:, 0].mean(), y.mean(), len(y)) == (5, 5, 8)
    assert np.abs(X @ (0.75, 1.25) - y).min() > 0
    assert get_displayed_metrics(frame)["MSE"] == approx(1.28, abs=0.005)
    assert get_line(scene, scene.frame(1)) @ np.array([5, 1]) == approx(5)
    assert (get_card_values(scene.frame(2))["xy"], get_card_values(scene.frame(2))["xx"]) == (
        45,
        60,
    )


def test_the_squares_drawn_have_the_mean_area_shown():
    scene = build_preset_scene(SLUG, "squares")
    for frame in map(scene.frame, range(5)):
        [squares] = find_layers(scene, frame, "data", Bars)
        assert np.mean((squares.end - squares.start)[:, 1] ** 2) == approx(
            get_displayed_metrics(frame)["MSE"]
        )
        variance, mse = (bar.end[0][0] ** 2 for bar in find_layers(scene, frame, "areas", Bars))
        assert 1 - mse / variance == approx(get_displayed_metrics(frame)["R²"])


def test_kilograms_change_every_score_but_r2():
    scene = build_preset_scene(SLUG, "units")
    grams, kilograms = (scene.tracks[name].metrics for name in ("fit", "scaled"))
    assert grams["r2"] == approx(kilograms["r2"])
    assert grams["r2"] == approx(0.41, abs=0.005)
    assert [grams[name] / kilograms[name] for name in ("mse", "rmse", "mae")] == approx(
        [1e6, 1e3, 1e3]
    )
    for _, before, after, factor in get_last_frame(scene).layers["card"][0].rows:
        assert after == approx(before * factor)


def test_one_outlier_nearly_halves_the_slope():
    scene = build_preset_scene(SLUG, "outlier")
    before, after = (scene.tracks[name] for name in ("without", "fit"))
    assert (before.last.coef[0], after.last.coef[0]) == approx((1.41, 0.77), abs=0.005)
    assert (before.metrics["r2"], after.metrics["r2"]) == approx((0.92, 0.18), abs=0.005)
    X, y = get_design_and_targets(scene)
    squares = (after.last.compute_scores() - y) ** 2
    assert (len(X), squares[0] / squares.sum()) == approx((16, 0.76), abs=0.005)
    rmse, mae = (after.metrics[name] - before.metrics[name] for name in ("rmse", "mae"))
    assert rmse > mae


@pytest.mark.parametrize("tick", [0, 17, 40])
def test_each_line_as_the_outlier_moves_is_the_least_squares_line(tick):
    scene = build_preset_scene(SLUG, "outlier", edits=[{"at": 5, "moves": {"outlier": (-1, 7)}}])
    frame = scene.frame(tick)
    x, y = np.array([row[1:3] for row in frame.working.rows[:-1]]).T
    assert x[0] == -1
    assert get_line(scene, frame) == approx(np.polyfit(x, y, 1))


def test_anscombes_sets_share_a_line_and_little_else():
    scene = build_preset_scene(SLUG, "quartet")
    for number in range(1, 5):
        track = scene.tracks[f"set{number}"]
        actual = track.last.coef[0], track.last.intercept, track.metrics["r2"]
        assert actual == approx((0.5, 3, 0.67), abs=0.005)
    X, y = get_design_and_targets(scene, "set2")
    assert np.polyval(np.polyfit(X[:, 0], y, 2), X[:, 0]) == approx(y, abs=0.01)
    X, y = get_design_and_targets(scene, "set3")
    assert np.corrcoef(X[y < y.max(), 0], y[y < y.max()])[0, 1] > 0.9999
    assert np.unique(get_design_and_targets(scene, "set4")[0][:, 0], return_counts=True)[
        1
    ].tolist() == [10, 1]
    edited = build_preset_scene(SLUG, "quartet", rows=[{"id": 0, "values": {"0": 12}}])
    assert "changed" in str(get_last_frame(edited).say)


def test_bill_depth_changes_sign_beside_flipper_length():
    scene = build_preset_scene(SLUG, "plane")
    X, y = get_design_and_targets(scene)
    assert scene.tracks["fit"].last.coef[1] == approx(23, abs=0.5)
    assert np.polyfit(X[:, 1], y, 1)[0] == approx(-192, abs=0.5)
    correlations = np.corrcoef([X[:, 0], X[:, 1], y])[0]
    assert correlations[1] < -0.5 < 0.5 < correlations[2]


def test_collinear_features_leave_many_planes_until_a_point_is_moved():
    scene = build_preset_scene(SLUG, "collinear")
    frames = [scene.frame(tick) for tick in (2, 3, 4)]
    assert "rank 2, not 3" in str(frames[0].say)
    weights = np.array([[get_card_values(frame)[f"w{i}0"] for i in range(3)] for frame in frames])
    assert np.ptp(weights[:, 0]) > 1
    assert np.ptp(weights @ (1, 2, 0)) == approx(0)
    assert np.ptp([get_displayed_metrics(frame)["MSE"] for frame in frames]) == approx(0)
    assert len({find_layers(scene, f, "space", Surface)[0].source.z[0, -1] for f in frames}) == 3
    edited = build_preset_scene(SLUG, "collinear", rows=[{"id": 2, "values": {"1": 12}}])
    assert "one solution has" in str(edited.frame(2).say)


@pytest.mark.parametrize(("preset", "tick"), [("squares", 3), ("plane", 2), ("collinear", 3)])
def test_the_matrices_shown_are_the_normal_equation(preset, tick):
    scene = build_preset_scene(SLUG, preset)
    (X, y), displayed = get_design_and_targets(scene), get_card_values(scene.frame(tick))
    size = range(X.shape[1])
    gram = np.array([[displayed[f"a{i}{j}"] for j in size] for i in size])
    weights, moment = (np.array([displayed[f"{name}{i}0"] for i in size]) for name in "wc")
    assert gram == approx(X.T @ X)
    assert gram @ weights == approx(moment)
    assert moment == approx(X.T @ y)


@pytest.mark.parametrize("preset", ["squares", "plane"])
def test_the_gradient_and_contours_shown_are_those_of_the_loss(preset):
    scene = build_preset_scene(SLUG, preset, edits=[{"at": 0, "moves": {"weights": (-0.4, 7)}}])
    (X, y), frame = get_design_and_targets(scene), scene.frame(0)
    if preset == "squares":
        weights, displayed = get_line(scene, frame), [get_card_values(frame)[name] for name in "wb"]
    else:
        weights = (-0.4, 7, np.mean(y - X[:, :2] @ (-0.4, 7)))
        displayed = [get_card_values(frame)[f"g{i}0"] for i in range(3)]

    def compute_loss(h):
        return np.mean((X @ (weights + h) - y) ** 2) / 2

    slopes = [(compute_loss(h) - compute_loss(-h)) / 2e-3 for h in 1e-3 * np.eye(len(weights))]
    assert displayed == approx(slopes, abs=1e-5)
    polynomial = find_layers(scene, frame, "bowl", Contours)[0].source
    offset = (np.array([-0.4, 7]) - polynomial.center) / polynomial.scale
    excess = np.prod(offset ** np.array(polynomial.powers), axis=1) @ polynomial.coef
    assert get_displayed_metrics(frame)["MSE"] == approx(
        scene.tracks["fit"].metrics["mse"] + excess
    )


def test_the_working_tables_last_row_holds_the_column_sums():
    scene = build_preset_scene(
        SLUG, edits=[{"at": 0, "moves": {"left": (0, 1), "right": (10, 11)}}]
    )
    *rows, sums = scene.frame(0).working.rows
    assert rows[2] == approx([3, 3, 3, 4, 1, 1, 3])
    assert sums[1:] == approx(np.sum(rows, axis=0)[1:])
    assert get_last_frame(scene).working.rows[-1][4:] == [0, approx(10.25), 0]


def test_a_line_dragged_off_the_optimum_is_compared_with_it():
    scene = build_preset_scene(SLUG, edits=[{"at": 4, "moves": {"right": (9, 3)}}])
    frame = get_last_frame(scene)
    assert get_line(scene, frame) @ np.array([9, 1]) == approx(3)
    assert "No line can go below 1.281" in str(frame.say)
    assert find_layers(scene, frame, "data", Handle)[1].xy == (9, 3)


@pytest.mark.parametrize("view", ["solve", "units", "outlier", "quartet"])
@pytest.mark.parametrize("kind", ["offset", "one x", "one y", "wide", "one row"])
def test_degenerate_tables_show_the_engines_scores(view, kind):
    random = np.random.RandomState(0)
    X = random.randn(1 if kind == "one row" else 6, 9 if kind == "wide" else 1)
    y = np.full(6, 0.1) if kind == "one y" else X[:, 0] + random.randn(len(X))
    X = {"offset": X + 2e9, "one x": 0 * X + 0.1}.get(kind, X)
    scene = build_scene_on_data(SLUG, {"X": X, "y": y}, view=view)
    frames = [scene.frame(tick) for tick in range(len(scene.timeline.at))]
    assert all(str(frame.say) for frame in frames)
    track = scene.tracks["set4" if view == "quartet" else "fit"]
    assert get_displayed_metrics(frames[-1])["MSE"] == approx(
        track.metrics["mse"], rel=1e-5, abs=1e-12
    )
