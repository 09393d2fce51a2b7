"""Gaussian discriminant analysis: a Gaussian density for each class, and Bayes' rule."""

from typing import Any, Literal

import numpy as np

from fitscope.plots.class_densities import QUERY_CONTROLS
from fitscope.plots.feature_slice import make_slice_notes, require_features
from fitscope.scene import (
    Card,
    Controls,
    Excerpt,
    FunctionPanel,
    Layout,
    Lesson,
    Preset,
    Scene,
    Setup,
    Snapshot,
    Source,
    Track,
    compose_scene,
    control,
    make_model,
    make_stage_timeline,
)

from .narration import STAGES, Narrator, text
from .panels import GaussianPanels


class Settings(Controls):
    covariance: Literal["shared", "per_class"] = control("shared")
    set_prior: bool = control(False)
    prior: float = control(0.5, when={"set_prior": [True]}, ge=0.01, le=0.99, step=0.01)
    draws: int = control(0, ge=0, le=500, step=10)
    unbiased: bool = control(False, place="more")
    query_x: float | None = control(None, place="hidden")
    query_y: float | None = control(None, place="hidden")


def fit_model(setup: Setup[Settings], prior: float | None) -> Track[Any]:
    """`prior` is the last class's. The others divide 1 − `prior` in proportion to their rows."""
    params = setup.controls.pick("covariance", "unbiased")
    counts = np.bincount(setup.data.labels, minlength=len(setup.data.classes))
    if prior is not None and counts.all() and len(counts) > 1:
        params["priors"] = [*((1 - prior) * counts[:-1] / counts[:-1].sum()).tolist(), prior]
    return Track(make_model("gda", setup.data, params))


def build_scene(setup: Setup[Settings]) -> Scene:
    require_features(setup, 2)
    controls = setup.controls
    track = fit_model(setup, controls.prior if controls.set_prior else None)
    panels = GaussianPanels(setup, track)
    narrator = Narrator(setup, track, panels.query)
    return compose_scene(
        {
            "data": panels.make_data_panel(fit_model(setup, None) if controls.set_prior else None),
            "bells": panels.make_density_panel(),
            "posterior": panels.make_posterior_panel(),
            "rule": FunctionPanel(Card(text("panels.rule")), narrator.make_bayes_table),
        },
        Layout("data bells posterior / data rule rule", (1.8, 1, 1), (1.25, 1)),
        make_stage_timeline(STAGES if controls.draws else STAGES[:-1], text.get_section("stages")),
        narrator.narrate,
        {"gda": lambda stage: Snapshot(track, min(stage.tick, len(track.states) - 1))},
        notes=[*track.models[-1].notes, *make_slice_notes(setup)],
        tracks={"gda": track},
    )


def make_source(dataset: str, **options: object) -> Source:
    return Source({"dataset": dataset, **options}, dict.fromkeys(QUERY_CONTROLS))


# No answer depends on these: each is about the form of the fitted model.
INCIDENTAL = (*QUERY_CONTROLS, "unbiased", "seed")
PRIOR = ("set_prior", "prior")

LESSON = Lesson(
    slug="gaussian-discriminant",
    chapter="classification",
    order=5,
    task="classification",
    controls=Settings,
    sources={
        "alike": make_source(
            "stretched_blobs", n=160, noise=1.0, stretch=1.6, angle=-20.0, separation=2.6
        ),
        "unequal": make_source("unequal_blobs", n=160, noise=0.6, ratio=3.0, separation=2.5),
        "crossed": make_source("stretched_blobs", n=160, stretch=4.0, twist=80.0, separation=2.0),
        "few": make_source("blobs", n=10, separation=3.0),
        "moons": make_source("moons", n=200, noise=0.08),
        "penguins": make_source("penguins"),
        "iris": make_source("iris"),
    },
    presets={
        "shared": Preset("alike", correct=1, independent_of=[*INCIDENTAL, *PRIOR, "draws"]),
        "separate": Preset(
            "unequal", {"covariance": "per_class"}, correct=2, independent_of=[*INCIDENTAL, "draws"]
        ),
        "prior": Preset(
            "alike", {"set_prior": True, "prior": 0.95}, independent_of=[*INCIDENTAL, "draws"]
        ),
        "samples": Preset(
            "moons", {"covariance": "per_class", "draws": 200}, correct=1, independent_of=INCIDENTAL
        ),
        "penguins": Preset("penguins", correct=0, independent_of=[*INCIDENTAL, *PRIOR, "draws"]),
    },
    scene=build_scene,
    cover=("separate", "data", 1.0),
    code=[
        Excerpt(
            "models.gda:GDA.steps",
            {"priors": ["priors"], "means": ["means"], "covariances": ["covariances"]},
        ),
        Excerpt("models.gda:GDA.estimate_covariances", {"covariances": [""]}),
        Excerpt("models.gaussian.class_statistics:compute_log_density", {"densities": [""]}),
        Excerpt("models.gda:FittedGDA.log_joint", {"densities": [""]}),
        Excerpt("models.gaussian.class_statistics:apply_bayes_rule", {"posterior": [""]}),
    ],
    seeded=True,
)
