"""What the gradient-descent lesson claims, and that its panels agree with the numbers."""

from functools import partial

import numpy as np
import pytest
from pytest import approx

from fitscope.scene import Contours, Handle, Line, Points, Rule, Segments, Surface
from tests.lessons import scenes
from tests.lessons.scenes import find_layers, get_last_frame

build_lesson_scene = partial(scenes.build_preset_scene, "gradient-descent")
NEW_ROW = {"id": -1, "values": {"0": 180, "y": 6000}}


def compute_loss(data, weights, standardize=False):
    x = data.X[:, 0]
    scores = weights[0] * ((x - x.mean()) / x.std() if standardize else x) + weights[1]
    return np.mean(((1 / (1 + np.exp(-scores)) if data.classes else scores) - data.y) ** 2) / 2


def compute_distances(track):
    """From the least-squares weights, as a fraction of the start's."""
    objective = track.models[-1].objective
    best = np.linalg.lstsq(objective.augmented, objective.targets, rcond=None)[0]
    distances = np.linalg.norm(track.get_series("weights") - best, axis=1)
    return distances / distances[0]


def render_narration(frame):
    return " ".join(map(str, frame.say))


def get_labeled_points(scene, frame):
    return {str(mark.label): mark.xy[0] for mark in find_layers(scene, frame, "path", Points)}


def test_batch_is_lowest_by_step_and_the_others_fluctuate():
    scene = build_lesson_scene("race")
    losses = {name: track.get_series("loss") for name, track in scene.tracks.items()}
    assert losses["batch"][60] < losses["minibatch"][60] < losses["sgd"][60]
    assert (np.diff(losses["batch"]) < 0).all()
    assert all((np.diff(losses[name][40:]) > 0).sum() >= 5 for name in ("sgd", "minibatch"))
    samples_seen = {name: track.states[1].samples_seen for name, track in scene.tracks.items()}
    assert samples_seen == {"batch": 342, "sgd": 1, "minibatch": 8}
    assert "z = (x − 200.9) / 14.04" in str(scene.notes[0])
    assert render_narration(get_last_frame(scene)).startswith("Batch ends lowest")


def test_stochastic_descent_needs_the_fewest_samples():
    scene = build_lesson_scene("samples")
    samples_needed = {
        name: track.get_series("samples_seen")[compute_distances(track) <= 0.1]
        for name, track in scene.tracks.items()
    }
    assert (
        samples_needed["sgd"][0] <= 30
        and samples_needed["minibatch"][0] > 150
        and not samples_needed["batch"].size
    )
    steps = [[line.upto for line in scene.frame(tick).layers["loss"]] for tick in (341, 342)]
    assert steps == [[0, 341, 42], [1, 342, 43]]


def test_three_rates_are_too_slow_convergent_and_divergent():
    scene = build_lesson_scene("rates")
    slow, chosen, fast = (scene.tracks[name] for name in ("slower", "chosen", "faster"))
    assert [track.last.rate for track in (slow, chosen, fast)] == approx([0.01, 0.1, 1])
    assert compute_distances(chosen)[50] < 0.01 and compute_distances(slow)[50] > 0.5
    assert fast.outcome.status == "diverged" and (np.diff(fast.get_series("loss")[5:]) > 0).all()
    X = fast.models[0].objective.augmented
    limit = 2 * len(X) / np.linalg.norm(X, 2) ** 2
    assert -find_layers(scene, scene.frame(0), "limit", Rule)[-1].abc[2] == approx(limit)
    assert round(limit, 2) == 0.98


def test_an_ill_conditioned_run_oscillates_until_it_is_standardized():
    def compute_turn_cosines(track):
        steps = np.diff(track.get_series("weights")[:12], axis=0)
        steps /= np.linalg.norm(steps, axis=1, keepdims=True)
        return (steps[1:] * steps[:-1]).sum(axis=1)

    track = build_lesson_scene("zigzag").tracks["run"]
    assert round(np.linalg.cond(track.models[0].objective.augmented) ** 2) == 25
    assert round(2 / track.models[0].lipschitz, 2) == 0.31 and track.last.rate == 0.28
    assert (compute_turn_cosines(track)[:8] < 0).all()
    assert compute_turn_cosines(
        build_lesson_scene("zigzag", {"standardize": True}).tracks["run"]
    ) == approx(1)


def test_only_stochastic_descent_escapes_the_local_minimum():
    scene = build_lesson_scene("trap")
    final_w = {name: track.last.weights[0] for name, track in scene.tracks.items()}
    assert (
        round(final_w["batch"], 3) == -0.048 and final_w["minibatch"] < 0 and final_w["sgd"] > 1.7
    )
    points = get_labeled_points(scene, scene.frame(0))
    assert points["optimum"] == approx([2.08, 0], abs=0.005)
    assert points["local minimum"] == approx([-0.048, 0], abs=0.001)
    assert "Batch ends in a local minimum" in render_narration(get_last_frame(scene))


def test_stochastic_descent_adapts_to_added_rows():
    scene = build_lesson_scene("online")
    track = scene.tracks["run"]
    before, after = track.states[80:82]
    assert after.phase == "edit" and (after.weights == before.weights).all()
    assert {int(state.batch[0]) for state in track.states[82:]} == set(range(20))
    slopes = [get_labeled_points(scene, scene.frame(tick))["optimum"][0] for tick in (79, 80)]
    assert np.round(slopes, 1).tolist() == [1.7, 0.6]
    assert [before.weights[0], track.last.weights[0]] == approx(slopes, abs=0.15)
    counts = [len(find_layers(scene, scene.frame(tick), "fit", Points)[0].xy) for tick in (79, 80)]
    assert counts == [14, 20]


@pytest.mark.parametrize("preset", ["zigzag", "trap", "online"])
def test_arrows_formula_and_working_agree_with_finite_differences(preset):
    scene = build_lesson_scene(preset)
    track, frame = next(iter(scene.tracks.values())), scene.frame(3)
    data, weights, batch = track.models[0].data, track.states[3].weights, track.states[4].batch

    def estimate_gradient(rows):
        return (
            np.array(
                [
                    compute_loss(rows, weights + h) - compute_loss(rows, weights - h)
                    for h in 1e-6 * np.eye(2)
                ]
            )
            / 2e-6
        )

    full_gradient, batch_gradient = (
        estimate_gradient(data),
        estimate_gradient(data if batch is None else data.select_rows(batch)),
    )
    arrows = find_layers(scene, frame, "path", Segments)
    for arrow, slope in ((arrows[-1], full_gradient), (arrows[0], batch_gradient)):
        direction = np.subtract(arrow.end, arrow.start)[0]
        assert direction / np.linalg.norm(direction) == approx(
            -slope / np.linalg.norm(slope), abs=1e-5
        )
    values = frame.formula.values
    assert values["direction"] == approx(batch_gradient, abs=1e-7)
    assert values["there"] == approx(weights - values["rate"] * batch_gradient, abs=1e-7)
    *rows, mean = frame.working.rows
    assert [cell.value for cell in mean[-2:]] == approx(batch_gradient, abs=1e-7)
    for k, (_, x, y, fitted, residual, *terms) in enumerate(rows):
        assert (x, y, residual) == approx((data.X[k, 0], data.y[k], fitted - y))
        assert residual**2 / 2 == approx(compute_loss(data.select_rows([k]), weights))
        assert terms == approx(estimate_gradient(data.select_rows([k])), abs=1e-7)


def test_the_four_panels_show_one_state():
    scene = build_lesson_scene("race")
    frame, track = scene.frame(9), scene.tracks["batch"]
    data, weights = track.models[0].data, track.states[9].weights
    J = partial(compute_loss, data, standardize=True)
    path, surface_path, fit, curve = (
        find_layers(scene, frame, name, Line)[0] for name in scene.panels
    )
    min_loss = J(get_labeled_points(scene, frame)["optimum"])
    assert path.xy[path.upto] == approx(weights)
    assert surface_path.xy[surface_path.upto] == approx([*weights, J(weights)])
    assert curve.xy[curve.upto] == approx([9, J(weights) - min_loss])
    assert np.mean((np.interp(data.X[:, 0], *fit.xy.T) - data.y) ** 2) / 2 == approx(J(weights))
    grid = find_layers(scene, frame, "surface", Surface)[0].source
    assert grid.z[0, -1] == approx(J([grid.x[1], grid.y[0]]))
    polynomial = find_layers(scene, frame, "path", Contours)[0].source
    assert np.prod(
        (weights - polynomial.center) ** polynomial.powers, 1
    ) @ polynomial.coef == approx(J(weights) - min_loss)
    batch = scene.tracks["minibatch"].states[10].batch
    assert find_layers(scene, frame, "fit", Points)[-1].xy[:, 1] == approx(data.y[batch])


@pytest.mark.parametrize("rate", [2.05, 10])
def test_divergence_keeps_the_axes_and_names_the_limit(rate):
    stable, divergent = (
        build_lesson_scene("race", {"race": "none", "solver": "batch", "learning_rate": r})
        for r in (0.1, rate)
    )
    for name, plot in stable.panels.items():
        assert plot.x.range == divergent.panels[name].x.range
        assert plot.y.range[1] == divergent.panels[name].y.range[1]
    assert "2/L = 2," in render_narration(get_last_frame(divergent))


def test_a_divergence_within_one_epoch_is_reported():
    scene = build_lesson_scene("race", {"race": "none", "solver": "sgd", "learning_rate": 2})
    assert "overshoot" in render_narration(get_last_frame(scene))


@pytest.mark.parametrize(
    ("preset", "controls"),
    [
        ("trap", {}),
        ("zigzag", {"solver": "sgd", "learning_rate": 0.01}),
        ("zigzag", {"optimizer": "momentum"}),
        ("zigzag", {"schedule": "decay"}),
    ],
)
def test_the_limit_is_marked_only_where_it_is_sharp(preset, controls):
    scene = build_lesson_scene(preset, controls | {"view": "limit"})
    assert not find_layers(scene, scene.frame(0), "limit", Rule)
    assert "2/L" not in scenes.get_displayed_metrics(scene.frame(0))


@pytest.mark.parametrize("preset", ["race", "samples", "rates"])
def test_an_edit_changes_only_later_frames(preset):
    edits = [
        {"at": 30, "controls": {"optimizer": "normalized", "step_length": 0.5}, "rows": [NEW_ROW]},
        {"at": 45, "moves": {"weights": (1, 2)}},
    ]
    unedited, edited = build_lesson_scene(preset), build_lesson_scene(preset, edits=edits)

    def get_path_positions(scene, tick):
        return np.array(
            [line.xy[line.upto] for line in find_layers(scene, scene.frame(tick), "path", Line)]
        )

    assert (get_path_positions(unedited, 29) == get_path_positions(edited, 29)).all()
    assert (get_path_positions(edited, 45) == (1, 2)).all()
    assert find_layers(edited, edited.frame(45), "path", Handle)[-1].xy == approx((1, 2))
    for track in edited.tracks.values():
        assert np.linalg.norm(track.last.weights - track.states[-2].weights) == approx(
            track.last.rate
        )


def test_many_features_are_a_labeled_slice():
    random = np.random.RandomState(0)
    X = random.randn(200, 3)
    scene = scenes.build_scene_on_data(
        "gradient-descent", {"X": X, "y": X @ [2, -1, 3] + 5}, max_steps=300
    )
    assert "All 3 features" in str(scene.notes[0])
    assert get_labeled_points(scene, scene.frame(0))["optimum"] == approx(
        scene.tracks["batch"].last.weights[[0, -1]]
    )


@pytest.mark.parametrize(("rate", "ending"), [(1e-4, "short"), (0.1, "noisy"), (0.6, "noisy")])
def test_a_slow_stochastic_run_is_not_reported_as_noisy(rate, ending):
    scene = build_lesson_scene("race", {"race": "none", "solver": "sgd", "learning_rate": rate})
    assert get_last_frame(scene).say[0].key == f"gradient-descent.end.{ending}"
