"""Textbook exercises, entered as a learner enters them and read from the frames."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from fitscope.lessons import find_lesson
from fitscope.scene import Handle, Source
from fitscope.scene.build import build_scene
from fitscope.scene.state import LessonEdit
from fitscope.text import format_value
from tests.lessons.scenes import (
    build_preset_scene,
    build_scene_on_data,
    find_layers,
    get_displayed_metrics,
    get_last_frame,
)
from tests.published import load_case, load_features_and_target, needs_reference

SIX_X = [[1], [2], [3], [4], [5], [6]]
SLUGS = ["gradient-descent", "logistic-regression", "perceptron"]


def get_handles(scene, frame, panel):
    return {str(handle.title): handle for handle in find_layers(scene, frame, panel, Handle)}


def test_the_first_step_of_gradient_descent():
    controls = {"race": "none", "solver": "batch", "learning_rate": 0.05, "standardize": False}
    data = {"X": SIX_X, "y": [2, 3, 5, 4, 6, 8]}
    scene = build_scene_on_data("gradient-descent", data, start_w=0, start_b=0, **controls)
    assert format_value(scene.frame(0).formula.values["there"]) == "(0.975, 0.2333)"
    handles = get_handles(scene, scene.frame(1), "path")
    assert handles["The current weights"].xy == approx((0.05 * 117 / 6, 0.05 * 28 / 6))
    assert list(handles["The starting weights"].xy) == [0, 0]


def test_the_first_step_of_logistic_regression():
    # At w = b = 0 each ŷ is ½, so Σ(ŷ − y)x = ½(1 + 2) − ½(3 + 4 + 5 + 6) and Σ(ŷ − y) = −1.
    data = {"X": SIX_X, "y": [0, 0, 1, 1, 1, 1]}
    scene = build_scene_on_data("logistic-regression", data, learning_rate=0.05, standardize=False)
    assert format_value(scene.frame(0).formula.values["next"]) == "(0.0625, 0.008333)"
    assert scene.frame(0).working.rows[-1][-2:] == approx([-1 / 6, -7.5 / 6])
    handles = get_handles(scene, scene.frame(1), "map")
    assert handles["The current weights"].xy == approx((0.0625, 0.05 / 6))
    assert handles["The starting weights"].sets == ("start_w", "start_b")
    assert not scene.notes and scene.idle == ["start_w2"]


def test_logistic_regression_from_a_typed_start_with_two_features():
    # The log-odds are ln 3 and −ln 3, so ŷ − y is −¼ and ¼.
    data = {"X": [[2, 1], [0, 1]], "y": [1, 0]}
    start = {"start_w": np.log(3), "start_w2": 1 - np.log(3), "start_b": -1}
    scene = build_scene_on_data(
        "logistic-regression", data, learning_rate=1, standardize=False, **start
    )
    frame = scene.frame(0)
    assert frame.formula.values["next"] == approx([np.log(3) + 0.25, 1 - np.log(3), -1])
    assert frame.working.rows[-1][-3:] == approx([0, -0.25, 0]) and not scene.idle


def test_a_stored_move_at_step_0_still_sets_the_logistic_start():
    edits = [{"at": 0, "moves": {"model": (-6, 1)}}]
    stored = build_preset_scene(
        "logistic-regression", "wrong", {"start_w": 0, "start_b": 0}, edits=edits
    )
    assert get_displayed_metrics(get_last_frame(stored)) == get_displayed_metrics(
        get_last_frame(build_preset_scene("logistic-regression", "wrong"))
    )
    assert {"start_w", "start_b"} <= set(stored.idle)


def test_gradient_descent_from_a_typed_start_with_two_features():
    data = {"X": [[1, 2], [3, 1], [0, 1]], "y": [1, 2, 0]}
    scene = build_scene_on_data(
        "gradient-descent", data, standardize=False, start_w=1, start_w2=2, start_b=3
    )
    assert scene.tracks["batch"].states[0].weights.tolist() == [1, 2, 3]


def test_the_perceptron_from_a_typed_start():
    # With (w; b) = (1, −2; 0.5), the point (3, 3) scores −2.5, so η = 0.1 adds (0.3, 0.3; 0.1).
    controls = {"start_w": 1, "start_w2": -2, "start_b": 0.5, "learning_rate": 0.1}
    scene = build_preset_scene("perceptron", None, controls, source="three", options={})
    frame = scene.frame(0)
    assert frame.formula.values["here"].tolist() == [1, -2, 0.5]
    assert frame.formula.values["there"] == approx([1.3, -1.7, 0.6])
    handle = get_handles(scene, frame, "weights")["The starting weights"]
    assert handle.xy.tolist() == [1, -2] and handle.sets == ("start_w", "start_w2")
    assert "R/γ" not in format_value(get_last_frame(scene).say)  # the bound assumes a zero start


def test_a_typed_point_on_the_perceptrons_boundary_stays_as_typed():
    scene = build_preset_scene("perceptron", edits=[{"at": 2, "moves": {"boundary": (0.25, -1.0)}}])
    handle = get_handles(scene, scene.frame(2), "data")["A point on the boundary"]
    assert handle.xy.tolist() == [0.25, -1.0]
    assert scene.frame(2).formula.values["here"] @ (0.25, -1.0, 1) == approx(0)


@needs_reference
def test_the_perceptron_resumes_the_textbook_run_from_a_typed_start():
    reference = load_case("lihang_perceptron")
    X, y = load_features_and_target(reference)
    # Table 2.1 after its fourth update, from which the next mistake is the first row.
    scene = build_scene_on_data("perceptron", {"X": X, "y": y}, start_b=-2)
    actual = [scene.frame(tick).formula.values["there"][:2].tolist() for tick in range(3)]
    assert actual == reference["published"]["coef_after_update"][4:]


@needs_reference
@pytest.mark.parametrize("name", ["lihang_kmeans", "lihang_kmeans_other_start"])
def test_typed_centroids_give_the_textbook_clusters(name):
    reference, lesson = load_case(name), find_lesson("k-means")
    X = np.asarray(load_features_and_target(reference)[0], dtype=float)
    start = X[np.subtract(reference["model"]["init_rows"], 1)].tolist()
    edits = [LessonEdit(at=0, moves={str(j): xy for j, xy in enumerate(start)})]
    controls = {"k": 2, "standardize": False}
    state = lesson.make_preset_state().model_copy(
        update={"source": "given", "controls": controls, "edits": edits}
    )
    scene = build_scene(replace(lesson, sources={"given": Source({"X": X})}), state)
    first, last = (
        get_handles(scene, frame, "data") for frame in (scene.frame(0), get_last_frame(scene))
    )
    assert [first[title].xy.tolist() for title in ("Centroid 1", "Centroid 2")] == start
    centroids = np.array([handle.xy for handle in last.values()])
    assert centroids == approx(np.array(reference["published"]["centers"]), abs=0.005)
    labels = scene.tracks["run"].last.labels
    clusters = [(np.flatnonzero(labels == j) + 1).tolist() for j in (0, 1)]
    assert clusters == reference["published"]["clusters"]


@pytest.mark.parametrize("slug", SLUGS)
@pytest.mark.parametrize("rate", [1e-4, 0.0123456, 1, 10])
def test_a_typed_rate_is_used_as_it_is(slug, rate):
    scene = build_preset_scene(slug, None, {"learning_rate": rate, "max_steps": 2})
    assert scene.frame(0).formula.values["rate"] == rate


@pytest.mark.parametrize("slug", SLUGS)
def test_controls_that_keep_a_presets_answer_do_not_change_its_runs(slug):
    lesson = find_lesson(slug)
    other_values = {"view": ["limit" if slug == SLUGS[0] else "bound"], "solver": ["batch", "sgd"]}
    other_values |= {"batch_size": [3], "excess": [False, True], "relief": [False, True]}
    other_values |= {"along": ["intercept"], "row": [3], "pocket": [True]}
    fields = lesson.controls.model_fields
    view_controls = [
        name for name in fields if lesson.controls.get_schema_extra(name, "change") == "view"
    ]
    for name, preset in lesson.presets.items():
        expected = build_preset_scene(slug, name).tracks
        # The answer about standardising describes both of its values.
        controls = {*view_controls, *preset.independent_of} - {"seed", "standardize"}
        scenes = [
            build_preset_scene(slug, name, {c: value})
            for c in controls
            for value in other_values[c]
        ]
        scenes += (
            [build_preset_scene(slug, name, seed=9)] if "seed" in preset.independent_of else []
        )
        for scene in scenes:
            for run_name, track in expected.items():
                assert scene.tracks[run_name].last.weights == approx(track.last.weights), name
