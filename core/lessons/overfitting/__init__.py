"""Underfitting and overfitting of polynomials: how to detect them, and four remedies."""

from dataclasses import replace
from typing import Literal

from fitscope.scene import Controls, Excerpt, Lesson, Preset, Scene, Setup, Source, control

from .bias_variance import make_bias_variance_scene
from .cross_validation import make_cross_validation_scene
from .error_curves import make_degree_picker, make_sweep_scene
from .fit_sweeps import sweep_degree, sweep_penalty, sweep_row_count, sweep_steps
from .holdout import Split
from .polynomials import MAX_DEGREE, find_max_degree, messages

FIXED_DEGREE_VIEWS = ("rows", "penalty", "steps")


class Settings(Controls):
    view: Literal["degree", "resample", "rows", "penalty", "steps", "folds"] = control(
        "degree", change="restart"
    )
    degree: int = control(MAX_DEGREE, when={"view": FIXED_DEGREE_VIEWS}, ge=1, le=MAX_DEGREE)
    held_out: float = control(0.4, ge=0, le=0.8, step=0.05)
    folds: int = control(5, when={"view": ("folds",)}, ge=2, le=10)
    ridge: bool = control(False, when={"view": ("degree", "rows")})
    lam: float = control(0.001, when={"ridge": (True,)}, ge=1e-10, le=100, log=True)


def make_scene(setup: Setup[Settings]) -> Scene:
    controls, view = setup.controls, setup.controls.view
    split = Split(setup, controls.held_out)
    max_degree = find_max_degree(setup.data, controls.folds if view == "folds" else 1)
    degree, lam = (
        min(controls.degree, max_degree),
        0.0 if controls.find_disabling_param("lam") else controls.lam,
    )
    # A slider's bounds are fixed, so buttons replace it if `max_degree` is below its maximum.
    has_picker = max_degree < MAX_DEGREE and view in FIXED_DEGREE_VIEWS
    picker = [make_degree_picker(degree, max_degree)] if has_picker else []
    if view == "resample":
        scene = make_bias_variance_scene(split, max_degree)
    elif view == "folds":
        scene = make_cross_validation_scene(split, max_degree, controls.folds)
    elif view == "rows":
        scene = make_sweep_scene(split, sweep_row_count(split, degree, lam), picker)
    elif view == "penalty":
        scene = make_sweep_scene(split, sweep_penalty(split, degree), picker)
    elif view == "steps":
        scene = make_sweep_scene(split, sweep_steps(split, degree), picker)
    else:
        scene = make_sweep_scene(split, sweep_degree(split, max_degree, lam))

    notes = list(scene.notes)
    if setup.data.d > 1:
        notes.append(messages("slice", count=setup.data.d, name=setup.get_column_label(0)))
    if max_degree < MAX_DEGREE:
        notes.append(messages("capped", degree=max_degree))
    if view == "steps":
        notes.append(messages("legendre"))
        scene.elements = {"algorithm": messages("descent")}
    elif lam or view in ("penalty", "folds"):
        notes.append(messages("standardised"))
    return replace(scene, notes=notes, idle=["degree"] if has_picker else [])


_PENGUIN_FEATURES = ["flipper_length_mm", "bill_length_mm", "bill_depth_mm"]

LESSON = Lesson(
    slug="overfitting",
    chapter="regression",
    order=3,
    task="regression",
    controls=Settings,
    sources={
        "sine": Source({"dataset": "sine", "n": 30, "noise": 0.25, "seed": 409}),
        "cubic": Source({"dataset": "cubic", "n": 30}),
        "line": Source({"dataset": "line", "n": 30}),
        "faithful": Source({"dataset": "faithful"}),
        "penguins": Source({"dataset": "penguins", "features": _PENGUIN_FEATURES}),
    },
    presets={
        "degree": Preset("sine", correct=1),
        "bias-variance": Preset("sine", {"view": "resample"}, correct=1),
        "more-data": Preset("sine", {"view": "rows"}, options={"n": 400}, correct=2),
        "penalty": Preset("sine", {"view": "penalty"}, correct=0),
        "early-stopping": Preset("sine", {"view": "steps"}, correct=1),
        "k-fold": Preset(
            "sine", {"view": "folds", "held_out": 0.25}, options={"n": 40, "seed": 9}, correct=2
        ),
    },
    scene=make_scene,
    cover=("degree", "fit", 1.0),
    code=[
        "numerics.polynomial_features:expand_polynomial",
        Excerpt("models.linear.path:solve_normal_equation", {"sweep": ["Qt_y"], "fold": ["Qt_y"]}),
        Excerpt(
            "metrics.scores:compute_residuals",
            dict.fromkeys(["sweep", "fold", "test"], ("return",)),
        ),
        Excerpt(
            "metrics.scores:compute_mse",
            dict.fromkeys(["sweep", "fold", "choose", "test"], ("return",)),
        ),
    ],
    seeded=True,
)
