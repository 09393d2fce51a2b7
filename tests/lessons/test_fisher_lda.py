"""Fisher's lesson: its preset answers, layers and metrics."""

import numpy as np
import pytest
from pytest import approx

from fitscope.scene import Bars, Handle, Points, Rule, Segments
from tests.lessons.scenes import (
    build_preset_scene,
    build_scene_on_data,
    find_layers,
    get_displayed_metrics,
    get_last_frame,
)

SLUG = "fisher-lda"


def compute_reference(scene):
    """The rows, μ₁ − μ₀ and the pooled S_W, without the engine."""
    data = scene.tracks["fisher"].models[0].data
    first, second = (data.X[data.labels == k] for k in (0, 1))
    within = sum((len(rows) - 1) * np.cov(rows.T) for rows in (first, second)) / (data.n - 2)
    return data, second.mean(0) - first.mean(0), within


def get_angle(scene, frame):
    return find_layers(scene, frame, "turn", Handle)[0].xy[0]


def compute_degrees(w):
    return np.degrees(np.arctan2(w[1], w[0])) % 180


def list_metric(scene, name):
    return [
        get_displayed_metrics(scene.frame(tick))[name] for tick in range(len(scene.timeline.at))
    ]


def test_ascent_reduces_the_gap_and_converges_to_the_closed_form():
    scene = build_preset_scene(SLUG, "turn")
    _, gap, within = compute_reference(scene)
    frame = get_last_frame(scene)
    assert scene.tracks["ascent"].outcome.status == "converged"
    assert get_angle(scene, frame) == approx(
        compute_degrees(np.linalg.solve(within, gap)), abs=0.02
    )
    assert get_angle(scene, frame) == approx(102, abs=0.5)
    actual = (
        np.linalg.norm(gap),
        get_displayed_metrics(frame)["Gap"],
        get_displayed_metrics(frame)["Spread"],
    )
    assert actual == approx((2.84, 1.65, 0.48), abs=0.005)
    assert get_displayed_metrics(frame)["Criterion J"] == approx(11.9, abs=0.05)
    assert (np.diff(list_metric(scene, "Criterion J")) > 0).all()


def test_fisher_has_a_higher_criterion_than_the_mean_difference_and_pca():
    scene = build_preset_scene(SLUG, "rivals")
    data, gap, _ = compute_reference(scene)
    assert get_angle(scene, scene.frame(0)) == approx(compute_degrees(gap))
    principal_axis = np.linalg.svd(data.X - data.X.mean(0)).Vh[0]
    assert get_angle(scene, scene.frame(1)) == approx(compute_degrees(principal_axis))
    assert list_metric(scene, "Criterion J") == approx([2.9, 2.0, 11.9], abs=0.05)
    assert list_metric(scene, "Errors") == [22, 27, 5]


def test_the_formula_weights_depth_more():
    scene = build_preset_scene(SLUG, "formula")
    _, gap, within = compute_reference(scene)
    slot_values = scene.frame(3).formula.values
    assert [slot_values[name] for name in "abcpq"] == approx([*within[0], within[1, 1], *gap])
    assert (slot_values["u"], slot_values["v"]) == approx(np.linalg.solve(within, gap))
    assert (slot_values["u"], slot_values["v"], *gap) == approx((2.1, -5.3, 8.7, -3.4), abs=0.05)
    assert within[0, 0] > 5 * within[1, 1]
    assert list_metric(scene, "Errors")[1::3] == [6, 1]


def test_isotropic_classes_make_the_mean_difference_nearly_optimal():
    scene = build_preset_scene(SLUG, "round")
    assert get_angle(scene, scene.frame(0)) - get_angle(scene, scene.frame(2)) == approx(5, abs=0.5)
    assert list_metric(scene, "Criterion J")[::2] == approx([14.8, 14.9], abs=0.05)


def test_iris_needs_only_two_directions():
    scene = build_preset_scene(SLUG, "iris")
    features, _, pca, fisher = list_metric(scene, "Errors")
    assert (features, pca, fisher) == (30, 6, 3)
    track = scene.tracks["fisher"]
    assert track.fitted.proportion_of_trace[0] == approx(0.99, abs=0.005)
    data, scatter = track.models[0].data, track.last.scatter
    distances = (((data.X[:, None] - scatter.means) @ scatter.whitening_matrix) ** 2).sum(-1)
    assert (data.n, (distances.argmin(1) != data.labels).sum()) == (150, 3)
    [error_markers] = [
        p for p in find_layers(scene, get_last_frame(scene), "data", Points) if p.hollow
    ]
    assert len(error_markers.xy) == 3


@pytest.mark.parametrize("tick", [0, 5])
def test_the_gradient_shown_agrees_with_finite_differences(tick):
    scene = build_preset_scene(SLUG, "turn")
    (_, gap, within), frame = compute_reference(scene), scene.frame(tick)
    w = frame.formula.values["w"]

    def compute_criterion(v):
        return (v @ gap) ** 2 / (v @ within @ v)

    gradient = np.array(
        [(compute_criterion(w + h) - compute_criterion(w - h)) / 2e-6 for h in 1e-6 * np.eye(2)]
    )
    assert frame.formula.values["slope"] == approx(gradient)
    [arrow] = [layer for layer in find_layers(scene, frame, "data", Segments) if layer.arrow]
    arrow_vector = arrow.end[0] - arrow.start[0]
    assert arrow_vector / np.linalg.norm(arrow_vector) == approx(
        gradient / np.linalg.norm(gradient)
    )


def test_the_table_and_histograms_follow_a_dragged_angle():
    edits = [{"at": 0, "moves": {"angle": (90, 0)}}]
    scene = build_preset_scene(SLUG, source="ten", options={}, edits=edits)
    frame = scene.frame(0)
    assert frame.working.rows[0][2:6] == approx([2, 3.6, -1.6, 2.56])
    assert sum(row[5] for row in frame.working.rows) / 8 == approx(
        get_displayed_metrics(frame)["Spread"] ** 2
    )
    assert frame.working.current == [0, 1, 2, 9]
    [bars] = find_layers(scene, frame, "histograms", Bars)
    assert np.bincount(bars.groups, bars.end[:, 1]).tolist() == [5, 5]


def test_ascent_continues_from_a_dragged_angle():
    scene = build_preset_scene(SLUG, edits=[{"at": 10, "moves": {"angle": (125, 0)}}])
    assert get_angle(scene, scene.frame(10)) == approx(125)
    assert 102 < get_angle(scene, scene.frame(11)) < 125
    assert get_angle(scene, get_last_frame(scene)) == approx(102, abs=0.5)


def test_a_dragged_weight_takes_the_requested_value():
    scene = build_preset_scene(SLUG, "iris", edits=[{"at": 3, "moves": {"1": (0.6, 0)}}])
    weights = [handle.xy[0] for handle in find_layers(scene, get_last_frame(scene), "turn", Handle)]
    assert (weights[1], np.linalg.norm(weights)) == approx((0.6, 1))
    assert get_displayed_metrics(get_last_frame(scene))["Criterion J"] < 94


def test_the_decision_boundary_is_correct_with_mixed_units():
    data = compute_reference(build_preset_scene(SLUG))[0]
    scene = build_scene_on_data(
        SLUG, {"X": data.X * (1e6, 1) + 3e8, "y": data.labels}, view="solve"
    )
    frame = get_last_frame(scene)
    assert "standard deviations" in str(scene.notes[0])
    [(a, b, c)] = [rule.abc for rule in find_layers(scene, frame, "data", Rule) if rule.dash]
    sides = compute_reference(scene)[0].X @ (a, b) + c > 0
    assert (sides != data.labels).sum() == get_displayed_metrics(frame)["Errors"] == 5


@pytest.mark.parametrize("view", ["climb", "solve", "compare"])
@pytest.mark.parametrize(("n", "d", "classes"), [(30, 2, 3), (30, 8, 2), (30, 3, 5), (2, 2, 2)])
def test_any_table_ends_at_the_engines_best_direction(view, n, d, classes):
    y = np.arange(n) % classes
    X = np.random.RandomState(1).randn(n, d) + y[:, None]
    scene = build_scene_on_data(SLUG, {"X": X, "y": y}, view=view)
    assert all(str(scene.frame(tick).say) for tick in range(len(scene.timeline.at)))
    state = scene.tracks["fisher"].last
    best = state.scatter.criterion(state.directions[0])
    assert get_displayed_metrics(get_last_frame(scene))["Criterion J"] == approx(best, rel=1e-4)
