"""Sweeps of the training lessons' controls and sources: within each frame, the narration agrees
with the numbers, each curve lies within its chart, and columns appear by their labels."""

import re
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

from fitscope.lessons import find_lesson
from fitscope.scene import Handle, Line, Note, Plot, Points, Table
from fitscope.text import format_value
from tests.lessons.scenes import (
    build_preset_scene,
    build_scene_on_data,
    find_layers,
    get_displayed_metrics,
    get_last_frame,
)

RACES = ["kinds", "samples", "rates", "rules", "none"]
# By lesson, groups of controls. Every source meets every combination within each group.
SWEEPS = {
    "gradient-descent": [
        {"race": RACES, "max_samples": [60], "max_steps": [30], "learning_rate": [0.003, 1, 10]},
        {"race": ["none"], "solver": ["batch"], "view": ["limit"], "max_steps": [1, 200]},
        {"excess": [False], "learning_rate": [0.6], "standardize": [True, False]},
    ],
    "logistic-regression": [
        {"view": ["fit", "losses", "line", "growth"], "max_steps": [20], "standardize": [False]},
        {"view": ["fit", "growth"], "penalty": ["l2"], "learning_rate": [30], "lam": [0.05, 1]},
        {"start_w": [-30], "max_steps": [1]},
    ],
    "perceptron": [
        {"order": ["given", "compare"], "product": [False, True], "max_steps": [1, 30]},
        {"view": ["bound"], "along": ["intercept"], "start_b": [0, 2]},
    ],
    "k-means": [
        {"view": ["run"], "algorithm": ["lloyd", "hartigan_wong"], "k": [1, 4]},
        {"view": ["race", "seeding"], "k": [1, 2]},
    ],
    "overfitting": [
        {"view": ["degree", "resample"], "held_out": [0.04]},
        {"view": ["rows", "penalty", "steps"], "degree": [3], "held_out": [0, 0.4]},
    ],
}
CHARTS = {"loss", "norm", "mistakes", "criterion", "errors", "odds", "bound"}
SINGULAR_COUNT_WITH_PLURAL = re.compile(
    r"(?<![\d.,−e=] )(?<![\d.,−e])1 (test |training )?(rows|steps|updates|points|visits|samples)"
)


@cache
def build_sweep(slug):
    """(case description, scene, a few of its frames) for each case of the lesson's sweep."""
    cases = []
    for (name, source), group in product(find_lesson(slug).sources.items(), SWEEPS[slug]):
        for values in product(*group.values()):
            controls = {**source.controls, **dict(zip(group, values, strict=True))}
            scene = build_preset_scene(slug, None, controls, source=name, options={}, edits=[])
            last_tick = len(scene.timeline.at) - 1
            frames = [scene.frame(tick) for tick in sorted({0, min(1, last_tick), last_tick})]
            cases.append((f"{name} {controls}", scene, frames))
    return cases


def get_narration_keys(frame):
    messages = frame.say if isinstance(frame.say, list) else [frame.say]
    return [message.key.partition(".")[2] for message in messages]


def get_layers(scene, frame):
    return [
        (name, layer)
        for name, panel in scene.panels.items()
        for layer in (*panel.layers, *frame.layers.get(name, []))
    ]


def render_texts(scene, frame):
    texts = [frame.say, frame.label, *scene.notes, *get_displayed_metrics(frame)]
    texts += frame.working.header if frame.working else []
    for plot in (panel for panel in scene.panels.values() if isinstance(panel, Plot)):
        texts += [axis.label for axis in (plot.x, plot.y, plot.z) if axis]
    for _, layer in get_layers(scene, frame):
        texts.append(layer.text if isinstance(layer, Note) else getattr(layer, "label", None) or "")
    return [format_value(text) for text in texts]


def is_within(values, axis):
    values = np.asarray(values, dtype=float)
    return not ((values < axis.range[0]) | (values > axis.range[1])).any()


@pytest.mark.parametrize("slug", SWEEPS)
def test_texts_use_labels_and_agree_in_number(slug):
    for case, scene, frames in build_sweep(slug):
        for text in (text for frame in frames for text in render_texts(scene, frame)):
            assert not re.search(r"[a-z]_[a-z]|undefined|\bnan\b", text), (case, text)
            assert not SINGULAR_COUNT_WITH_PLURAL.search(text), (case, text)


@pytest.mark.parametrize("slug", SWEEPS)
def test_only_a_divergent_curve_leaves_its_chart(slug):
    for case, scene, frames in build_sweep(slug):
        statuses = [track.outcome.status for track in scene.tracks.values()]
        for name in CHARTS & scene.panels.keys():
            plot = scene.panels[name]
            curves = [
                line for line in find_layers(scene, frames[-1], name, Line) if line.upto is not None
            ]
            drawn_parts = [np.asarray(line.xy)[: line.upto + 1] for line in curves]
            drawn_parts = [xy[~np.isnan(xy).any(axis=1)] for xy in drawn_parts]
            assert all(is_within(xy[:, 0], plot.x) for xy in drawn_parts), (case, name)
            escaped_count = sum(not is_within(xy[:, 1], plot.y) for xy in drawn_parts)
            assert escaped_count <= statuses.count("diverged"), (case, name)
            for points in find_layers(scene, frames[-1], name, Points):
                assert is_within(np.asarray(points.xy)[:, 1], plot.y), (case, name)


@pytest.mark.parametrize("slug", SWEEPS)
def test_handles_have_unique_titles(slug):
    for case, scene, frames in build_sweep(slug):
        for frame in frames:
            handles = [layer for _, layer in get_layers(scene, frame) if isinstance(layer, Handle)]
            assert len({str(handle.title) for handle in handles}) == len(handles), case


def test_descent_verdicts_agree_with_the_distance_to_the_optimum():
    seen_keys = set()
    for case, scene, frames in build_sweep("gradient-descent"):
        key = get_narration_keys(frames[-1])[0]
        seen_keys.add(key)
        stars = [p for p in find_layers(scene, frames[-1], "path", Points) if p.shape == "star"]
        if key in ("end.arrived", "end.near", "end.short"):
            (path,) = find_layers(scene, frames[-1], "path", Line)
            width = np.ptp(scene.panels["path"].x.range)
            offset = np.linalg.norm(path.xy[path.upto] - stars[0].xy[0]) / width
            assert offset > 0.01 if key == "end.short" else offset < 0.03, case
        if key == "end.lowest":
            assert frames[-1].say[0].values["loss"] == min(
                get_displayed_metrics(frames[-1]).values()
            ), case
    assert {"end.arrived", "end.short", "end.lowest", "diverged.past_limit"} <= seen_keys
    assert get_narration_keys(get_last_frame(build_preset_scene("gradient-descent", "zigzag"))) == [
        "end.near"
    ]


def test_every_divergent_run_is_named_in_narration_stats_and_chart():
    for case, scene, frames in build_sweep("gradient-descent"):
        steps = [
            snapshot.state.step
            for snapshot in (get(len(scene.timeline.at) - 1) for get in scene.snapshots.values())
            if snapshot.is_final and snapshot.track.outcome.status == "diverged"
        ]
        expected = sorted(f"diverged at step {step}" for step in steps)
        markers = find_layers(scene, frames[-1], "loss", Points)
        labels = " ".join(str(marker.label) for marker in markers)
        assert sorted(re.findall(r"diverged at step \d+", labels)) == expected, case
        assert " ".join(get_displayed_metrics(frames[-1])).count("(diverged)") == len(steps), case
        assert not steps or "overshoot" in format_value(frames[-1].say), case


def test_divergence_is_explained_at_the_step_where_it_happens():
    scene = build_preset_scene(
        "gradient-descent", "race", {"race": "rates", "solver": "batch", "learning_rate": 1}
    )
    before, at_divergence, later = (scene.frame(tick) for tick in (0, 1, 30))
    assert "diverged" not in " ".join([format_value(before.say), *get_displayed_metrics(before)])
    assert format_value(at_divergence.say).startswith(
        "α = 10 diverged at step 1: its rate is above 2/L = 2,"
    )
    assert "diverged: α = 10" in format_value(later.say)
    assert "J, α = 10 (diverged)" in get_displayed_metrics(later)


def test_a_divergence_is_still_marked_after_an_edit_resumes_the_run():
    controls = {"race": "rates", "solver": "batch", "learning_rate": 1}
    edits = [{"at": 20, "controls": {"learning_rate": 0.05}}]
    scene = build_preset_scene("gradient-descent", "race", controls, edits=edits)
    assert "J, α = 10 (diverged)" in get_displayed_metrics(scene.frame(19))
    assert "J, α = 0.5" in get_displayed_metrics(scene.frame(20))


def test_other_comparisons_mark_their_stopped_runs():
    assert "J, Batch (out of steps)" in get_displayed_metrics(
        get_last_frame(build_preset_scene("gradient-descent", "samples"))
    )
    assert "Lloyd (converged)" in get_displayed_metrics(
        get_last_frame(build_preset_scene("k-means", "unequal"))
    )
    assert "Lloyd" in get_displayed_metrics(build_preset_scene("k-means", "unequal").frame(1))
    scene = build_preset_scene("perceptron", "order")
    markers = find_layers(scene, get_last_frame(scene), "mistakes", Points)
    assert sorted(marker.xy[0][0] for marker in markers) == sorted(
        t.last.step for t in scene.tracks.values()
    )
    scene = build_preset_scene("logistic-regression", "separable", {"lam": 1, "learning_rate": 30})
    step = scene.tracks["held"].last.step
    assert format_value(scene.frame(step).say).startswith(f"Diverged at step {step}:")
    assert "‖w‖, penalty (diverged)" in get_displayed_metrics(get_last_frame(scene))
    assert "diverged" not in " ".join(get_displayed_metrics(scene.frame(step - 1)))


def test_separability_verdicts_agree_with_linear_programming_and_the_mistakes():
    tied_rows = {"X": [[1], [2], [2], [3]], "y": [0, 0, 1, 1]}
    scenes = {
        "end.separable": build_preset_scene(
            "logistic-regression", None, {"degree": 3}, source="moons"
        ),
        "end.separated": build_preset_scene("logistic-regression", source="irises"),
        "end.partly_separated": build_scene_on_data("logistic-regression", tied_rows),
    }
    for key, scene in scenes.items():
        frame, objective = get_last_frame(scene), scene.tracks["run"].models[0].objective
        Z = objective.augmented * (2 * objective.targets - 1)[:, None]
        is_separable = linprog(0 * Z[0], -Z, -np.ones(len(Z)), bounds=(None, None)).success
        assert get_narration_keys(frame) == [key]
        assert is_separable == (key != "end.partly_separated")
        assert (get_displayed_metrics(frame)["Mistakes"] == 0) == (key == "end.separated")
    assert "8 rows are still wrong" in str(get_last_frame(scenes["end.separable"]).say)


def test_perceptron_verdicts_agree_with_the_mistakes():
    for case, _, frames in build_sweep("perceptron"):
        key, mistake_count = (
            get_narration_keys(frames[-1])[0],
            get_displayed_metrics(frames[-1])["Mistakes"],
        )
        assert key == ("remain" if mistake_count else "converged"), case


def test_overfitting_verdicts_agree_with_the_errors():
    for case, scene, _ in build_sweep("overfitting"):
        frames = [scene.frame(tick) for tick in range(len(scene.timeline.at))]
        keys = [get_narration_keys(frame)[0] for frame in frames]
        if "say.best" not in keys:
            continue
        errors = np.array([list(get_displayed_metrics(frame).values()) for frame in frames])
        best_training, best_held_out = errors[keys.index("say.best")]
        for key, (training, held_out) in zip(keys, errors, strict=True):
            assert held_out >= best_held_out, case
            assert key != "say.close" or held_out <= 1.25 * best_held_out, case
            assert key != "say.under" or training >= best_training, case


def test_a_flat_fit_to_noisy_data_is_called_an_underfit():
    random = np.random.RandomState(0)
    x = random.randn(400)
    data = {"X": x[:, None], "y": 0.5 * x + random.randn(400)}
    scene = build_scene_on_data("overfitting", data, view="penalty", degree=1)
    held_out = [
        get_displayed_metrics(scene.frame(tick))["Held-out MSE"] for tick in scene.timeline.at
    ]
    assert held_out[-1] < 1.25 * min(held_out)
    assert str(get_last_frame(scene).say).startswith("λ = 10 underfits")


def test_a_capped_degree_is_chosen_among_those_that_are_fitted():
    X = np.random.RandomState(0).randn(60, 11)
    scene = build_scene_on_data("overfitting", {"X": X, "y": X[:, 0]}, view="steps", degree=12)
    (picker,) = find_layers(scene, scene.frame(0), "polynomial", Table)
    choices = [(cell.sets["degree"], cell.strong) for cell in picker.rows[0][1:]]
    assert choices == [(1, False), (2, False), (3, True)] and "degree" in scene.idle
    assert scene.tracks["fit"].models[0].data.d == 363  # C(11 + 3, 3) − 1 terms
    assert not build_preset_scene("overfitting", "penalty").idle


def test_the_lifted_plot_and_the_polynomial_name_their_columns():
    lift = build_preset_scene("perceptron", "product", source="iris").panels["lift"]
    assert str(lift.z.label) == f"{lift.x.label} × {lift.y.label}" and "(cm)" in str(lift.x.label)
    scene = build_preset_scene(
        "overfitting", "penalty", {"degree": 2}, source="penguins", options={}
    )
    equation = find_layers(scene, scene.frame(0), "polynomial", Note)[0].text
    assert "·Flipper length (mm)²" in str(equation) and "鳍" in equation.render("zh")
