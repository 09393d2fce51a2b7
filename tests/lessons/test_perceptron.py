"""The perceptron lesson's claims, and the agreement of its layers with its numbers."""

from functools import partial
from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linprog, minimize

from fitscope.lessons.perceptron.margin import compute_max_margin
from fitscope.scene import Label, Line, Points, Rule, Segments, Surface
from tests.lessons import scenes
from tests.lessons.scenes import find_layers, get_displayed_metrics, get_last_frame
from tests.published import load_case, needs_reference

build_lesson_scene = partial(scenes.build_preset_scene, "perceptron")


def get_signed_rows(track):
    data = track.models[0].data
    return np.column_stack((data.X, np.ones(data.n))) * (2 * data.y - 1)[:, None]


def count_mistakes(track):
    return (track.get_series("weights")[:, 0] @ get_signed_rows(track).T <= 0).sum(axis=1).tolist()


def is_separable(Z):
    return linprog(np.zeros(Z.shape[1]), -Z, -np.ones(len(Z)), bounds=(None, None)).success


def solve_max_margin(Z):
    constraint = {"type": "ineq", "fun": lambda w: Z @ w - 1, "jac": lambda w: Z}
    solution = minimize(lambda w: w @ w, np.zeros(Z.shape[1]), constraints=constraint, tol=1e-10)
    return 1 / np.linalg.norm(solution.x)


def render_narration(frame):
    return " ".join(map(str, frame.say))


def test_an_update_can_add_mistakes_and_yet_the_run_stops():
    scene = build_lesson_scene("mistakes")
    mistakes = count_mistakes(scene.tracks["run"])
    assert mistakes[2:4] == [2, 6] and mistakes[8:] == [0]
    assert [get_displayed_metrics(scene.frame(tick))["Mistakes"] for tick in range(9)] == mistakes


def test_the_run_stays_inside_the_bound():
    scene = build_lesson_scene("bound")
    track, metrics = scene.tracks["run"], get_displayed_metrics(get_last_frame(scene))
    Z = get_signed_rows(track)
    R, gamma = np.linalg.norm(Z, axis=1).max(), solve_max_margin(Z)
    assert (metrics["R"], metrics["γ"]) == approx((R, gamma), rel=1e-5)
    assert round((R / gamma) ** 2) == 31 and track.last.step == 8 and count_mistakes(track)[-1] == 0
    k, length = find_layers(scene, get_last_frame(scene), "bound", Line)[-1].xy[1:].T
    assert length == approx(np.linalg.norm(track.get_series("weights")[1:, 0], axis=1))
    assert (gamma * k <= length).all() and (length <= R * np.sqrt(k) + 1e-9).all()


@pytest.mark.parametrize("seed", range(12))
def test_the_margin_is_maximal_or_none(seed):
    random = np.random.RandomState(seed)
    Z = random.randn(25, 2 + seed % 4) + 0.9
    margin = compute_max_margin(Z)
    assert (margin is not None) == is_separable(Z)
    assert margin is None or margin.gamma == approx(solve_max_margin(Z), rel=1e-4)


@pytest.mark.parametrize(
    "edit",
    [
        {"moves": {"w": (3, -1)}},
        {"controls": {"learning_rate": 2}},
        {"rows": [{"id": 0, "values": None}]},
    ],
)
def test_the_bound_is_hidden_after_an_edit(edit):
    scene = build_lesson_scene("bound", edits=[{"at": 3} | edit])
    assert "γ" in get_displayed_metrics(scene.frame(2)) and "γ" not in get_displayed_metrics(
        scene.frame(3)
    )
    assert all(isinstance(mark, Label) for mark in scene.frame(3).layers["bound"])
    assert "R/γ" not in render_narration(get_last_frame(scene))


def test_four_orders_give_four_lines():
    scene = build_lesson_scene("order")
    assert [count_mistakes(track)[-1] for track in scene.tracks.values()] == [0] * 4
    lines = find_layers(scene, get_last_frame(scene), "data", Rule)
    angles = [np.degrees(np.arctan2(line.abc[1], line.abc[0])) for line in lines]
    assert len(angles) == 4 and min(abs(a - b) for a, b in combinations(angles, 2)) > 5


def test_xor_cycles():
    scene = build_lesson_scene("xor")
    weights = scene.tracks["run"].get_series("weights")
    assert not is_separable(get_signed_rows(scene.tracks["run"]))
    assert (weights[13:] == weights[3:-10]).all()
    assert "back where it was at step 3" in render_narration(scene.frame(13))
    assert "every 10 updates" in render_narration(get_last_frame(scene))


def test_the_product_separates_xor_by_a_plane():
    scene = build_lesson_scene("product")
    track = scene.tracks["run"]
    assert track.last.step == 5 and count_mistakes(track)[-1] == 0
    points = find_layers(scene, get_last_frame(scene), "lift", Points)[0]
    assert points.xy[:, 2] == approx(points.xy[:, 0] * points.xy[:, 1])
    assert ((points.xy[:, 2] < 0) == points.groups).all()
    plane = find_layers(scene, get_last_frame(scene), "lift", Surface)[0].source
    assert track.last.weights[0] @ (plane.x[1], plane.y[0], plane.z[0, -1], 1) == approx(0)


def test_the_pocket_beats_the_last_weights():
    scene = build_lesson_scene("pocket")
    track = scene.tracks["run"]
    Z, mistakes = get_signed_rows(track), count_mistakes(track)
    assert not is_separable(Z) and (len(Z), track.last.step, mistakes[-1], min(mistakes)) == (
        40,
        60,
        7,
        1,
    )
    pocket = find_layers(scene, get_last_frame(scene), "data", Rule)[0]
    assert (
        (Z @ pocket.abc <= 0).sum()
        == 1
        == get_displayed_metrics(get_last_frame(scene))["In the pocket"]
    )


def test_the_added_vector_is_a_step_down_the_criterion():
    scene = build_lesson_scene("mistakes", {"learning_rate": 0.5})
    track, frame = scene.tracks["run"], scene.frame(2)
    Z, w, row = get_signed_rows(track), track.states[2].weights[0], track.states[3].row
    slope = [
        (max(0, -Z[row] @ (w + h)) - max(0, -Z[row] @ (w - h))) / 2e-6 for h in 1e-6 * np.eye(3)
    ]
    step = -0.5 * np.array(slope)
    added = find_layers(scene, frame, "weights", Segments)[1]
    assert added.start[0] == approx(w[:2]) and added.end[0] == approx((w + step)[:2])
    assert frame.formula.values["there"] == approx(w + step)
    assert [line.abc for line in find_layers(scene, frame, "data", Rule)] == [
        approx(w + step),
        approx(w),
    ]
    assert frame.working.current == [
        row
    ] and f"Point {row + 1} is on the wrong" in render_narration(frame)
    assert [cells[-2] for cells in frame.working.rows] == approx(Z @ w)
    assert [cells[-1].strong for cells in frame.working.rows] == (Z @ w <= 0).tolist()


def test_the_profiles_give_the_mistakes_and_criterion_at_each_intercept():
    scene = build_lesson_scene("bound")
    Z, w = get_signed_rows(scene.tracks["run"]), scene.tracks["run"].states[2].coef
    count, criterion = (scene.frame(2).layers[name][0].xy for name in ("mistakes", "criterion"))
    margins = Z[:, :2] @ w + criterion[:, :1] * Z[:, 2]
    assert count[::2, 1] == approx((margins <= 0).sum(axis=1))
    assert criterion[:, 1] == approx(np.maximum(-margins, 0).mean(axis=1))


@needs_reference
def test_three_points_follow_the_textbook():
    scene, published = (
        build_lesson_scene(source="three", options={}),
        load_case("lihang_perceptron")["published"],
    )
    frames = [scene.frame(tick) for tick in range(7)]
    assert [frame.working.current[0] + 1 for frame in frames] == published["update_rows"]
    weights = np.array([frame.formula.values["there"] for frame in frames])
    assert weights[:, :2].tolist() == published["coef_after_update"]
    assert weights[:, 2].tolist() == published["intercept_after_update"]
