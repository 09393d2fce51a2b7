"""Classifiers on one data set, grouped by what they model and scored on held-out rows."""

from functools import partial

import numpy as np

from fitscope.plots.decision_field import make_decision_field
from fitscope.plots.feature_slice import make_slice_notes, require_features
from fitscope.scene import (
    Axis,
    Card,
    Excerpt,
    FunctionPanel,
    Layout,
    Lesson,
    Mark,
    Panel,
    Points,
    Preset,
    RowChange,
    Scene,
    Setup,
    Snapshot,
    Source,
    Stage,
    compose_scene,
    make_stage_timeline,
)

from .classifiers import CLASSIFIERS, Settings, Split, text
from .scores import Scores


def make_region_panel(split: Split, scores: Scores, name: str, rows: list[Mark]) -> Panel[Stage]:
    """The regions of classifier `name` and its held-out errors, from its stage on."""
    track, scaling = scores.runs[name]
    errors = Points(split.xy[scores.errors[name]], size=2.6, shape="cross", opacity=0.8)
    layers: list[Mark] = [make_decision_field(track.fitted, split.plane, scaling), errors]
    key = f"gda_{split.controls.covariance}" if name == "gda" else name
    x, y = (Axis("", bounds, ticks=[]) for bounds in split.plane.ranges)
    plot = split.setup.plot(text(f"models.{key}", k=split.k), rows, x=x, y=y, legend=[])
    return FunctionPanel(plot, lambda stage: layers if name in stage.reached else [])


def build_scene(setup: Setup[Settings]) -> Scene:
    require_features(setup, 2)
    data, drawn, split = setup.data, setup.sample.drawn_indices, Split(setup)
    scores, training_count = Scores(split), split.training_data.n
    rows = split.make_points()
    panels: dict[str, Panel[Stage] | Card] = {}
    columns: dict[str, list[str]] = {}  # by family: its title card, then its classifiers
    for name, classifier in CLASSIFIERS.items():
        family = classifier.family
        panels[family] = Card(text(f"families.{family}"))
        panels[name] = make_region_panel(split, scores, name, rows)
        columns.setdefault(family, [family]).append(name)
    panels["scores"] = scores.make_panel()
    height = max(map(len, columns.values()))
    areas = " / ".join(
        " ".join([*(names[min(row, len(names) - 1)] for names in columns.values()), "scores"])
        for row in range(height)
    )

    def make_snapshot(name: str | None, stage: Stage) -> Snapshot:
        track, scaling = scores.runs[name or scores.get_current_name(stage)]
        return Snapshot(
            track,
            data=data,
            model_X=scaling.apply(data.X) if scaling else None,
            subsets={
                "training": split.is_training,
                "held_out": drawn[split.is_scored],
                "unscored": np.setdiff1d(np.flatnonzero(~split.is_training), drawn),
            },
        )

    notes = make_slice_notes(setup) or [
        text("key", across=setup.get_column_label(0), up=setup.get_column_label(1))
    ]
    if setup.controls.k > training_count:
        notes.append(text("k_limited", count=training_count))
    if len(drawn) < data.n:
        notes.append(text("scored_on_drawn", trained=training_count, tested=scores.row_count))
    return compose_scene(
        panels,
        Layout(areas, [*[1] * len(columns), 0.8], [0.2, *[1] * (height - 1)]),
        make_stage_timeline(
            ["split", *CLASSIFIERS, "scores"],
            lambda stage: text(f"short.{stage.name}" if stage.name in CLASSIFIERS else stage.name),
            rate=0.7,
        ),
        scores.narrate,
        {name or "current": partial(make_snapshot, name) for name in (None, *CLASSIFIERS)},
        notes=notes,
        tracks={name: run.track for name, run in scores.runs.items()},
    )


OUTLIER = RowChange(id=-1, values={"0": 22, "1": 22, "y": 1})

LESSON = Lesson(
    slug="compare-classifiers",
    chapter="classification",
    order=7,
    task="classification",
    controls=Settings,
    sources={
        "unequal": Source({"dataset": "unequal_blobs", "n": 240, "noise": 0.5, "separation": 1.5}),
        "blobs": Source({"dataset": "blobs", "n": 200, "separation": 4.0}),
        "correlated": Source({"dataset": "correlated"}),
        "moons": Source({"dataset": "moons"}),
        "circles": Source({"dataset": "circles"}),
        "xor": Source({"dataset": "xor"}),
        "penguins": Source({"dataset": "penguins"}),
    },
    presets={
        "unequal": Preset("unequal", correct=2),
        "outlier": Preset("blobs", {"training": 0.1, "covariance": "shared"}, 1, rows=[OUTLIER]),
        "few": Preset("blobs", {"training": 0.03, "k": 3}, correct=2, seed=1),
        "correlated": Preset("correlated", correct=0),
        "features": Preset(
            "circles", {"degree": 2, "covariance": "shared"}, correct=1, independent_of=["k"]
        ),
    },
    scene=build_scene,
    cover=("unequal", "gda", 1.0),
    code=[
        Excerpt(
            "models.perceptron.model:FittedPerceptron.compute_linear_scores", {"perceptron": [""]}
        ),
        Excerpt("models.fisher_lda:FittedFisher.decision_scores", {"fisher": [""]}),
        Excerpt("models.linear.losses:sigmoid", {"logistic": [""]}),
        Excerpt("models.knn:FittedKNN.predict", {"knn": [""]}),
        Excerpt("models.gda:FittedGDA.log_joint", {"gda": [""]}),
        Excerpt("models.naive_bayes:FittedNaiveBayes.log_joint", {"naive_bayes": [""]}),
    ],
    seeded=True,
)
