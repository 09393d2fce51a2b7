"""What the logistic regression lesson claims and shows."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from fitscope.lessons.logistic_regression.fit_views import format_likelihood
from fitscope.scene import Contours, Field, Handle, Label, Line, Points
from tests.lessons.scenes import (
    build_preset_scene,
    build_scene_on_data,
    find_layers,
    get_displayed_metrics,
    get_last_frame,
)

SLUG = "logistic-regression"


def get_frame_at_step(scene, step):
    return scene.frame(list(scene.timeline.at).index(step))


def evaluate_polynomial(polynomial, xy):
    uv = (xy - np.asarray(polynomial.center)) / polynomial.scale
    return np.prod(uv[:, None] ** polynomial.powers, axis=-1) @ polynomial.coef


def estimate_w_derivative(loss, weights):
    h = 1e-6 * np.eye(len(weights))[0]
    return (loss(weights + h) - loss(weights - h)) / 2e-6


def test_late_steps_increase_the_weight_norm():
    scene = build_preset_scene(SLUG, "penguins")
    track = scene.tracks["run"]
    early, late = (
        get_displayed_metrics(get_frame_at_step(scene, 40)),
        get_displayed_metrics(get_last_frame(scene)),
    )
    assert (track.models[0].data.n, track.last.step) == (219, 1000)
    assert (early["Mistakes"], late["Mistakes"]) == (10, 9)
    assert (early["Cross-entropy"], late["Cross-entropy"]) == approx((0.22, 0.10), abs=0.005)
    before, after = (np.linalg.norm(s.weights[:-1]) for s in (track.states[40], track.last))
    assert after / before == approx(3, abs=0.1)


def test_a_higher_likelihood_can_make_more_mistakes():
    scene = build_preset_scene(SLUG, "curve")
    track, end = scene.tracks["run"], get_last_frame(scene)
    assert (np.diff(track.get_series("loss")) < 0).all()
    assert (
        get_displayed_metrics(get_frame_at_step(scene, 20))["Mistakes"],
        get_displayed_metrics(end)["Mistakes"],
    ) == (9, 11)
    z, y = track.models[0].objective.design, track.models[0].data.y
    best = LogisticRegression(alpha=0, tol=1e-10).fit(z, y)
    assert (best.predict(z) != y).sum() == 11
    (star,) = [p for p in find_layers(scene, end, "map", Points) if p.shape == "star"]
    assert star.xy[0] == approx([best.coef_[0, 0], best.intercept_[0]], abs=1e-3)


def test_quadratic_features_give_an_elliptical_boundary():
    scene = build_preset_scene(SLUG, "rings")
    last = scene.tracks["run"].last
    a, b, c = last.coef[2:]
    assert b**2 < 4 * a * c
    assert set(np.argsort(np.abs(last.weights[:-1]))[-2:]) == {2, 4}
    assert (get_displayed_metrics(get_last_frame(scene))["Mistakes"], last.problem.data.n) == (
        5,
        160,
    )
    assert (
        get_displayed_metrics(get_last_frame(build_preset_scene(SLUG, "rings", {"degree": 1})))[
            "Mistakes"
        ]
        > 60
    )


def test_only_cross_entropy_recovers_from_a_wrong_start():
    scene = build_preset_scene(SLUG, "wrong", {"relief": False})
    start, end = scene.frame(0), get_last_frame(scene)
    assert list(get_displayed_metrics(start).values()) == [18, 18, 18]
    assert list(get_displayed_metrics(end).values()) == [2, 18, 18]
    assert scene.timeline.at[-1] == 150
    entropy, squared = (track.models[-1].objective for track in scene.tracks.values())
    initial, other = np.array([-6.0, 1.0]), np.array([1.0, 0.0])
    assert np.hypot(*entropy.compute_gradient(initial)) > 50 * np.hypot(
        *squared.compute_gradient(initial)
    )
    assert (
        squared.compute_value((initial + other) / 2)
        > squared.compute_value([initial, other]).mean()
    )
    assert find_layers(scene, end, "count", Handle)[0].xy == approx(initial)
    (grid,) = [layer.source for layer in find_layers(scene, end, "count", Contours)]
    assert grid.z * 20 == approx(np.round(grid.z * 20))


def test_an_outlier_degrades_only_least_squares():
    scene = build_preset_scene(SLUG, "far")
    assert list(get_displayed_metrics(get_frame_at_step(scene, 20)).values()) == [2, 2]
    assert list(get_displayed_metrics(get_last_frame(scene)).values()) == [2, 9]
    before, after = (scene.tracks["logistic"].models[i].data for i in (0, -1))
    assert (after.X.max() - before.X.mean()) / before.X.std() == approx(30, abs=1)
    (line,) = [
        m for m in find_layers(scene, get_last_frame(scene), "wide", Line) if m.color == "bad"
    ]
    fit = np.polyfit(after.X[:, 0], after.y, 1)
    assert line.xy[:, 1] == approx(np.polyval(fit, line.xy[:, 0]))


def test_weights_grow_until_a_penalty_stops_them():
    scene = build_preset_scene(SLUG, "separable")
    unpenalized, end = scene.tracks["free"], get_displayed_metrics(get_last_frame(scene))
    assert get_displayed_metrics(scene.frame(1))["Wrong: no penalty"] == 0
    assert unpenalized.outcome.status == "separated"
    assert (np.diff(unpenalized.get_series("weights")[:, 0]) > 0).all()
    assert get_displayed_metrics(get_frame_at_step(scene, 10))["‖w‖, no penalty"] == approx(
        3.5, abs=0.05
    )
    assert (unpenalized.last.step, end["‖w‖, no penalty"]) == approx((500, 8.6), abs=0.05)
    objective = unpenalized.models[0].objective
    penalized = LogisticRegression(alpha=100 * 0.02, tol=1e-10).fit(
        objective.design, objective.targets
    )
    assert [end["‖w‖, penalty"], penalized.coef_[0, 0]] == approx([2.86, 2.86], abs=0.005)


@pytest.mark.parametrize("penalty", ["none", "l2"])
def test_the_update_and_the_working_agree_with_finite_differences(penalty):
    scene = build_preset_scene(SLUG, "curve", {"penalty": penalty}, source="twenty")
    frame, track = scene.frame(3), scene.tracks["run"]
    weights, data = track.states[3].weights, track.models[0].data
    z, y = (data.X[:, 0] - data.X.mean()) / data.X.std(), data.y

    def compute_losses(wb):
        p = expit(wb[0] * z + wb[1])
        return -y * np.log(p) - (1 - y) * np.log(1 - p)

    slope = estimate_w_derivative(lambda wb: compute_losses(wb).mean(), weights)
    shrinkage = 0.02 * weights[0] * (penalty == "l2")
    assert frame.formula.values["next"][0] == approx(weights[0] - 2 * (slope + shrinkage))
    assert frame.formula.values["next"] == approx(track.states[4].weights)
    *rows, means = frame.working.rows
    s = weights[0] * z + weights[1]
    expected = [
        z,
        y,
        s,
        expit(s),
        compute_losses(weights),
        expit(s) - y,
        estimate_w_derivative(compute_losses, weights),
    ]
    assert approx(np.array(expected), abs=1e-8) == np.array(rows)[:, 1:].T
    assert means[-1] == approx(slope)
    displayed = float(get_displayed_metrics(frame)["Likelihood"].replace("−", "-"))
    assert displayed == approx(np.exp(-compute_losses(weights).sum()), rel=0.05)


def test_both_gradients_agree_with_finite_differences():
    scene = build_preset_scene(SLUG, "wrong")
    frame = get_frame_at_step(scene, 30)
    displayed = zip(frame.formula.values.values(), frame.working.rows[-1][4::2], strict=True)
    for track, derivatives in zip(scene.tracks.values(), displayed, strict=True):
        weights = track.states[track.index(30)].weights
        assert derivatives == approx(
            [estimate_w_derivative(track.models[-1].objective.compute_value, weights)] * 2
        )


def test_the_sigmoid_follows_the_hovered_row():
    scene = build_preset_scene(SLUG, "curve", {"row": 7})
    frame = scene.frame(5)
    s = scene.tracks["run"].states[5].compute_scores()[7]
    labels = [str(m.label).replace("−", "-") for m in find_layers(scene, frame, "sigmoid", Label)]
    slope = (expit(s + 1e-6) - expit(s - 1e-6)) / 2e-6
    assert [float(text.split()[-1]) for text in labels] == approx([s, expit(s), slope], rel=0.01)
    (x0, y0), (x1, y1) = find_layers(scene, frame, "sigmoid", Line)[-1].xy
    assert (y1 - y0) / (x1 - x0) == approx(slope)


@pytest.mark.parametrize("d", [1, 2])
def test_the_field_is_the_models_log_odds(d):
    random = np.random.RandomState(0)
    y = np.arange(40) % 2
    X = random.randn(40, d) + y[:, None] + 2000
    scene = build_scene_on_data(SLUG, {"X": X, "y": y}, degree=3, max_steps=30)
    (field,) = find_layers(scene, get_last_frame(scene), "data", Field)
    p = scene.tracks["run"].fitted.predict(X).probabilities[:, 1]
    assert expit(evaluate_polynomial(field.scores[0], np.column_stack([X, y])[:, :2])) == approx(p)


@pytest.mark.parametrize(
    ("source", "controls", "ending"),
    [
        ("twenty", {}, "arrived"),
        ("twenty", {"max_steps": 10}, "short"),
        ("twenty", {"penalty": "l2", "lam": 0.1, "learning_rate": 15}, "swinging"),
        ("twenty", {"penalty": "l2", "lam": 1, "learning_rate": 30}, "diverged"),
        ("irises", {}, "separated"),
    ],
)
def test_the_last_tick_says_how_the_run_ended(source, controls, ending):
    scene = build_preset_scene(SLUG, "curve", controls, source=source)
    assert get_last_frame(scene).say.key == f"{SLUG}.end.{ending}"


@pytest.mark.parametrize("view", ["fit", "losses", "line", "growth"])
@pytest.mark.parametrize("source", ["twenty", "penguins"])
def test_each_view_handles_edits_and_divergence(view, source):
    edits = [
        {"at": 3, "moves": {"model": (-2, 2)}},
        {"at": 6, "rows": [{"id": 0, "values": None}, {"id": -1, "values": {"0": 5, "y": 1}}]},
        {"at": 9, "controls": {"penalty": "l2", "lam": 1, "learning_rate": 30}},
    ]
    scene = build_preset_scene(
        SLUG, None, {"view": view, "max_steps": 40}, source=source, edits=edits
    )
    for tick, step in enumerate(scene.timeline.at):
        frame = scene.frame(tick)
        (rows,) = [p for p in find_layers(scene, frame, "data", Points) if p.ids is not None]
        assert (-1 in rows.ids) == (step >= 6)
        assert "undefined" not in str(frame.say)


def test_a_likelihood_that_underflows_is_still_formatted():
    assert format_likelihood(np.log(2), 10_000) == "5.0e−3011"


def test_an_edit_does_not_change_which_row_earlier_steps_follow():
    edit = {"at": 60, "rows": [{"id": -1, "values": {"0": 58.0, "y": 0}}]}
    before, after = (
        build_preset_scene(SLUG, "curve"),
        build_preset_scene(SLUG, "curve", edits=[edit]),
    )
    assert str(get_frame_at_step(before, 30).say) == str(get_frame_at_step(after, 30).say)


def test_a_row_added_in_mid_run_can_be_followed():
    edit = {"at": 20, "rows": [{"id": -1, "values": {"0": 58.0, "y": 0}}]}
    scene = build_preset_scene(SLUG, "curve", {"row": -1}, edits=[edit])
    assert str(get_frame_at_step(scene, 30).say).startswith("Row 220 ")
