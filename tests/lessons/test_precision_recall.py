"""The claims and layers of the lesson on precision and recall."""

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score

from fitscope.scene import Line, Points
from fitscope.text import format_value
from tests.lessons.scenes import (
    build_preset_scene,
    build_scene_on_data,
    find_layers,
    get_displayed_metrics,
    get_last_frame,
)

SLUG = "precision-recall"


def get_counts(frame):
    """False negatives, true positives, true negatives and false positives."""
    rows = frame.layers["matrix"][0].rows
    return [cell.value.values["count"] for _, *cells in rows for cell in cells]


def get_rates(scene, tick):
    metrics = get_displayed_metrics(scene.frame(tick))
    return round(metrics["Precision"], 2), round(metrics["Recall"], 2)


def test_recall_alone_never_rises():
    scene = build_preset_scene(SLUG, "trade")
    sweep = [get_displayed_metrics(scene.frame(tick)) for tick in range(101)]
    assert (np.diff([metrics["Recall"] for metrics in sweep]) <= 0).all()
    assert (get_rates(scene, 25), get_rates(scene, 75)) == ((0.66, 0.92), (0.86, 0.54))
    assert sweep[25]["Accuracy"] < sweep[50]["Accuracy"] > sweep[75]["Accuracy"]


def test_rare_positives_give_accuracy_without_recall():
    frame = build_preset_scene(SLUG, "rare").frame(50)
    assert get_counts(frame) == [10, 0, 990, 0]
    assert get_displayed_metrics(frame) == {
        "Precision": None,
        "Recall": 0,
        "F1": 0,
        "Accuracy": 0.99,
    }
    assert format_value(frame.formula.values["p"]) == "undefined"
    assert not frame.layers["pr"]


def test_screening_and_spam_have_opposite_optimal_thresholds():
    scene = build_preset_scene(SLUG, "costs")
    fn, _, _, fp = np.transpose([get_counts(scene.frame(tick)) for tick in range(101)])
    assert (np.argmin(5 * fn + fp), np.argmin(fn + 5 * fp)) == (10, 83)
    assert get_last_frame(scene).say.values == {"screening": "0.1", "spam": "0.83"}
    assert (get_rates(scene, 10), get_rates(scene, 83)) == ((0.67, 0.98), (0.97, 0.69))


def test_a_good_roc_hides_a_poor_precision():
    scene = build_preset_scene(SLUG, "flattering")
    assert float(scene.panels["roc"].title.values["area"]) == approx(0.92, abs=0.005)
    assert get_counts(scene.frame(5)) == [6, 24, 872, 98]
    assert get_rates(scene, 5) == (0.2, 0.8)
    assert scene.frame(5).layers["roc"][0].xy[0] == approx((0.1, 0.8), abs=0.005)


def test_a_stricter_threshold_can_lower_precision():
    scene = build_preset_scene(SLUG, "dip")
    assert (get_rates(scene, 50)[0], get_rates(scene, 85)[0]) == (0.8, 0.67)
    assert get_counts(scene.frame(85))[1::2] == [2, 1]


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-7, 0), (1, 3e8)])
def test_counts_and_shaded_areas_match_scikit_learn_with_ties(unit, offset):
    y = np.arange(90) % 3 == 0
    scores = np.round(np.random.RandomState(0).randn(90) + y, 1) * unit + offset
    scene = build_scene_on_data(SLUG, {"X": scores[:, None], "y": y})
    thresholds = scene.timeline.values
    for tick in range(0, len(thresholds), 9):
        expected = confusion_matrix(y, scores >= thresholds[tick])
        assert get_counts(scene.frame(tick)) == expected[::-1].ravel().tolist()
    assert len({str(scene.frame(t).label) for t in scene.timeline.at}) == len(thresholds)
    for panel, area in (("pr", average_precision_score), ("roc", roc_auc_score)):
        (shaded,) = [
            line.xy for line in find_layers(scene, scene.frame(0), panel, Line) if line.fill
        ]
        assert np.trapezoid(shaded[:, 1], shaded[:, 0]) == approx(area(y, scores))
        assert float(scene.panels[panel].title.values["area"]) == approx(area(y, scores), abs=5e-4)


def test_a_selected_cell_highlights_its_points_and_its_working():
    scene = build_preset_scene(SLUG, "dip", {"cell": "fp"})
    frame = scene.frame(48)
    assert find_layers(scene, frame, "scores", Points)[-1].xy[:, 0].tolist() == [0.48, 0.63, 0.86]
    rows = frame.working.rows
    assert [rows[index][1] for index in frame.working.current] == [0.86, 0.63, 0.48]
    verdicts = [str(row[-1].value) for row in rows]
    names = ("false negative", "true positive", "true negative", "false positive")
    assert [verdicts.count(name) for name in names] == get_counts(frame) == [2, 8, 7, 3]


@pytest.mark.parametrize("view", ["curves", "costs"])
def test_without_positives_recall_is_undefined(view):
    erased = [{"id": row, "values": None} for row in range(10, 20)]
    scene = build_preset_scene(SLUG, "dip", {"view": view}, rows=erased)
    assert get_displayed_metrics(scene.frame(50))["Recall"] is None
    assert str(scene.panels["pr"].title).endswith("undefined")
