"""Handles, axes and splits of the closed-form lessons agree with the values in use."""

import numpy as np
import pytest
from pytest import approx

from fitscope.lessons import find_lesson
from fitscope.scene import Handle, Line, Table
from tests.lessons.scenes import (
    build_preset_scene,
    find_layers,
    get_displayed_metrics,
    get_last_frame,
)


def get_handle(scene, panel, name, tick=0):
    return next(h for h in find_layers(scene, scene.frame(tick), panel, Handle) if h.name == name)


def assert_within_axes(plot, xy):
    for axis, values in zip((plot.x, plot.y), np.reshape(xy, (-1, 2)).T, strict=True):
        assert axis.range[0] <= values.min() and values.max() <= axis.range[1]


@pytest.mark.parametrize(
    ("slug", "preset", "panel", "name", "controls"),
    [
        ("norms", "nearest", "data", "query", {"qx": 9.25, "qy": -8.0}),
        ("gaussian-discriminant", "penguins", "data", "query", {"query_x": 70.0, "query_y": 160.0}),
        ("naive-bayes", "product", "data", "query", {"query_x": 70.0, "query_y": 160.0}),
        ("regularization", "corner", "left", "optimum", {"w1": 0.3, "w2": -0.7}),
    ],
)
def test_a_typed_control_is_its_handles_exact_position(slug, preset, panel, name, controls):
    scene = build_preset_scene(slug, preset, controls)
    xy = get_handle(scene, panel, name).xy
    assert list(xy) == list(controls.values())
    assert_within_axes(scene.panels[panel], xy)


@pytest.mark.parametrize(
    ("slug", "preset", "panel", "name", "xy"),
    [
        ("fisher-lda", "turn", "data", "tip", (1.0, 9.0)),
        ("least-squares", "squares", "data", "left", (-3.0, 20.0)),
        ("least-squares", "squares", "bowl", "weights", (9.0, -4.0)),
        ("least-squares", "plane", "bowl", "weights", (900.0, -4.0)),
        ("least-squares", "outlier", "data", "outlier", (30.0, 50.0)),
    ],
)
def test_a_typed_move_is_its_handles_exact_position(slug, preset, panel, name, xy):
    scene = build_preset_scene(slug, preset, edits=[{"at": 0, "moves": {name: xy}}])
    assert tuple(get_handle(scene, panel, name).xy) == xy
    assert_within_axes(scene.panels[panel], xy)


@pytest.mark.parametrize(
    ("slug", "preset", "expected"),
    [
        ("precision-recall", "trade", {0.2, 0.35, 0.5}),
        ("precision-recall", "dip", {0.2, 0.35, 0.5}),
        ("regularization", "corner", {0.1, 1}),
        ("regularization", "sparse", {0.3}),
    ],
)
def test_round_values_are_ticks(slug, preset, expected):
    values = build_preset_scene(slug, preset).timeline.values
    assert expected <= set(values.tolist())
    assert (np.diff(values) > 0).all()


@pytest.mark.parametrize("lam", [1e-4, 0.35, 0.5, 1e4])
def test_the_sweep_ends_at_a_typed_lambda(lam):
    scene = build_preset_scene(
        "regularization", "corner", {"set_lam": True, "lam": lam, "correlation": 0}
    )
    assert (np.diff(scene.timeline.values) > 0).all()
    assert get_handle(scene, "path", "lam", -1).xy[0] == lam
    # With uncorrelated standardized features, the lasso soft-thresholds each weight.
    expected = np.maximum(np.array([0.6, 1.6]) - lam, 0)
    assert scene.get_snapshot(-1, "lasso").fitted.coef == approx(expected)


def test_p_can_be_3():
    scene = build_preset_scene("norms", "nearest")
    assert "p = 3" in [str(scene.frame(tick).label) for tick in scene.timeline.at]
    assert build_preset_scene("norms", "overfit", {"p": "3"}).get_snapshot(0, "knn").fitted.p == 3


@pytest.mark.parametrize(
    ("slug", "preset", "panel", "controls"),
    [
        ("precision-recall", "costs", "costs", {}),
        ("precision-recall", "costs", "costs", {"ratio": 50}),
        ("precision-recall", "rare", "costs", {"view": "costs", "ratio": 1}),
        ("norms", "nearest", "curve", {}),
        ("norms", "overfit", "curve", {"view": "order", "k": 9}),
    ],
)
def test_curves_stay_within_their_axes(slug, preset, panel, controls):
    scene = build_preset_scene(slug, preset, controls)
    lines = find_layers(scene, get_last_frame(scene), panel, Line)
    assert len(lines) >= 2
    assert_within_axes(scene.panels[panel], np.vstack([line.xy for line in lines]))


def test_the_confusion_matrix_names_its_rows():
    (matrix,) = build_preset_scene("precision-recall").frame(20).layers["matrix"]
    assert matrix.row_headers and len(matrix.header) == 3
    assert [(str(row[0]), str(row[2].value).split("\n")[1]) for row in matrix.rows] == [
        ("Actually positive", "true positives"),
        ("Actually negative", "false positives"),
    ]


def test_naive_bayes_keeps_its_query_in_both_views():
    plane, features = (
        build_preset_scene("naive-bayes", "product", {"view": v}) for v in ("plane", "features")
    )
    for tick in plane.timeline.at:
        assert str(plane.frame(tick).say) == str(features.frame(tick).say)
    (table,) = find_layers(features, features.frame(0), "rows", Table)
    by_row = build_preset_scene(
        "naive-bayes", "product", {"view": "features", **table.rows[0][0].sets}
    )
    assert get_handle(by_row, "rows", "row").xy == (1, 0)


def test_adding_a_row_keeps_the_split_and_the_perceptrons_order():
    added = [{"id": -1, "values": {"0": 0.1, "1": 0.2, "y": 1}}]
    before, after = (
        build_preset_scene("compare-classifiers", rows=rows).get_snapshot(0, "perceptron")
        for rows in ([], added)
    )
    assert after.subsets["held_out"].tolist() == before.subsets["held_out"].tolist()
    assert after.model.data.y[:-1].tolist() == before.model.data.y.tolist()


def test_adding_a_row_keeps_the_rows_that_score_the_neighbors():
    options = find_lesson("norms").make_preset_state("overfit").options | {"n": 1500}
    added = [{"id": -1, "values": {"0": 50, "1": 50, "y": 1}}]
    scenes = [
        build_preset_scene("norms", "overfit", options=options, rows=rows) for rows in ([], added)
    ]
    for tick in range(4):
        before, after = (
            get_displayed_metrics(scene.frame(tick))["Left out"].values["value"] for scene in scenes
        )
        assert after == approx(before, abs=0.31)  # one of 400 rows, rounded
    assert "random 400" in str(scenes[0].notes[-1])


@pytest.mark.parametrize("learning_rate", [0.05, 1])
@pytest.mark.parametrize("angle", [0, 60, 170])
def test_fishers_answer_is_independent_of_the_rate_and_the_start(learning_rate, angle):
    edits = [{"at": 0, "moves": {"angle": (angle, 0)}}]
    scene = build_preset_scene("fisher-lda", "turn", {"learning_rate": learning_rate}, edits=edits)
    assert round(get_handle(scene, "turn", "angle", -1).xy[0]) == 102
    assert round(get_displayed_metrics(get_last_frame(scene))["Criterion J"], 1) == 11.9
