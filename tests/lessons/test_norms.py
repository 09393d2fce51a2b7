"""The norms lesson: its preset answers, layers and metrics."""

from itertools import groupby
from unittest.mock import patch

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from fitscope.app.lesson.serialization import Packer
from fitscope.lessons import find_lesson
from fitscope.lessons.norms.settings import ORDERS
from fitscope.scene import Field, Line, Points, RowChange, cache
from fitscope.scene.build import build_scene
from fitscope.text import get_entry
from tests.lessons.scenes import (
    build_preset_scene,
    build_scene_on_data,
    find_layers,
    get_displayed_metrics,
    get_last_frame,
    get_snapshot,
)

SLUG = "norms"


def get_answer(preset):
    return get_entry(f"{SLUG}.presets.{preset}.answer")


def compute_leave_one_out_accuracy(X, y, k):
    """In percent, by scikit-learn."""
    return 100 * np.mean(KNeighborsClassifier(k).fit(X, y).predict(None) == y)


def test_ball_outlines_have_the_expected_norm_at_every_p():
    scene = build_preset_scene(SLUG, "ball")
    for tick, p in enumerate(ORDERS):
        frame, length = scene.frame(tick), np.linalg.norm([4, 3], p)
        assert np.linalg.norm(frame.layers["ball"][-1].xy, p, axis=1) == pytest.approx(1)
        offsets = frame.layers["points"][0].xy - (-2, -1.5)
        assert np.linalg.norm(offsets, p, axis=1) == pytest.approx(length)
        assert frame.working.rows[0][2:] == pytest.approx([7, 5, 4, length])
    assert get_displayed_metrics(frame) == {
        "Manhattan": 7,
        "Euclidean": 5,
        "Chebyshev": 4,
        "p = ∞": 4,
    }


def test_only_the_triangle_inequality_fails_and_only_below_one():
    scene = build_preset_scene(SLUG, "shortcut", {"stretch": -1.7})
    for tick, p in enumerate(ORDERS):
        colors = [row[2].color for row in scene.frame(tick).layers["rules"][0].rows]
        assert colors == ["good", "good", "bad" if p < 1 else "good"]
    detour, direct = (line.xy[:, 1] for line in scene.frame(0).layers["curve"])
    assert detour == pytest.approx(7) and f"{direct[0]:.1f}" in get_answer("shortcut")


def test_the_nearest_row_changes_twice_as_p_increases():
    scene = build_preset_scene(SLUG, "nearest")
    nearest = []
    for tick, p in enumerate(ORDERS):
        frame = scene.frame(tick)
        rows, neighbors = find_layers(scene, frame, "data", Points)
        lengths = np.linalg.norm(rows.xy, p, axis=1)
        assert [row[3] for row in frame.working.rows] == pytest.approx(lengths)
        assert (neighbors.xy == rows.xy[lengths.argmin()]).all()
        ball = find_layers(scene, frame, "data", Line)[0]
        assert np.linalg.norm(ball.xy, p, axis=1) == pytest.approx(lengths.min())
        nearest.append((*neighbors.xy[0], neighbors.groups[0]))
    assert [point for point, _ in groupby(nearest)] == [(3, 0, 0), (-1, 2.4, 1), (-2, -2, 2)]
    assert nearest[ORDERS.index(2)] == (-1, 2.4, 1)


def test_one_neighbor_overfits():
    scene = build_preset_scene(SLUG, "overfit")
    data = scene.tracks["knn"].models[0].data
    training_errors, leave_one_out_errors = (line.xy for line in scene.frame(0).layers["curve"])
    assert (
        training_errors[0, 1] == 0
        and leave_one_out_errors[0, 1] > leave_one_out_errors[1:, 1].max()
    )
    for k, error in leave_one_out_errors[[0, 4]]:
        assert error == pytest.approx(
            100 - compute_leave_one_out_accuracy(data.X, data.labels, int(k))
        )
        assert f"{error:.1f}%" in get_answer("overfit") and f"k = {k:.0f}" in get_answer("overfit")


def test_standardizing_raises_penguin_accuracy():
    scene = build_preset_scene(SLUG, "penguins")
    data = scene.tracks["knn"].models[0].data
    for frame, X in (
        (scene.frame(0), data.X),
        (get_last_frame(scene), data.X / data.X.std(axis=0)),
    ):
        accuracy = get_displayed_metrics(frame)["Accuracy"]
        assert str(accuracy) in get_answer("penguins")
        # scikit-learn may break distance ties differently.
        assert accuracy.values["value"] == pytest.approx(
            compute_leave_one_out_accuracy(X, data.labels, 5), abs=0.7
        )
    (adelie, chinstrap) = (data.X[data.labels == c].mean(axis=0) for c in (0, 1))
    assert abs(adelie[1] - chinstrap[1]) < 50 and chinstrap[0] - adelie[0] > 9


@pytest.mark.parametrize(("classes", "p"), [(2, "1"), (3, "2"), (3, "4")])
def test_regions_match_sklearn_on_a_slice(classes, p):
    random = np.random.RandomState(1)
    X, y = random.randn(60, 3) * (1, 50, 2), np.arange(60) % classes
    scene = build_scene_on_data(SLUG, {"X": X, "y": y}, view="votes", p=p, standardize=True)
    grids = find_layers(scene, scene.frame(2), "data", Field)[0].scores
    z = np.array([grid.z for grid in grids])
    xs, ys = np.meshgrid(np.linspace(*grids[0].x, z.shape[2]), np.linspace(*grids[0].y, z.shape[1]))
    nodes = np.column_stack([xs.ravel(), ys.ravel(), np.full(xs.size, X[:, 2].mean())])
    model = KNeighborsClassifier(5, p=int(p)).fit(X / X.std(axis=0), y)
    drawn_labels = z[0] > 0 if classes == 2 else z.argmax(axis=0)
    assert (drawn_labels.ravel() == model.predict(nodes / X.std(axis=0))).all()


def test_the_exported_model_is_the_one_under_the_playhead():
    assert get_snapshot(build_preset_scene(SLUG, "nearest"), 40).fitted.p == "inf"
    assert get_snapshot(build_preset_scene(SLUG, "overfit"), 4).fitted.k == 9
    assert get_snapshot(build_preset_scene(SLUG, "penguins"), 0).fitted.scale.tolist() == [1, 1]


@pytest.mark.parametrize("preset", list(find_lesson("norms").presets))
def test_cache_entries_from_other_scenes_change_no_frame(preset):
    lesson = find_lesson("norms")
    preset_state = lesson.make_preset_state(preset)
    changes = [{"qx": 0.5}, {"k": 3}, {"p": "1"}, {"standardize": True}, {"standardize": False}]
    states = [
        preset_state.model_copy(update={"controls": preset_state.controls | c}) for c in changes
    ]
    row_changes = [RowChange(id=0, values={"0": 0.25}), RowChange(id=1, values={"y": 1})]
    states += [preset_state.model_copy(update={"rows": [change]}) for change in row_changes]

    def serialize_frames(state):
        scene = build_scene(lesson, state)
        return [packed.text for packed in Packer("en").pack_frames(scene, [0, 2])]

    serialize_frames(preset_state)
    cached_frames = list(map(serialize_frames, states))
    cache._cache.clear()
    with patch.object(cache, "MAX_CACHE_BYTES", 0):
        assert list(map(serialize_frames, states)) == cached_frames
