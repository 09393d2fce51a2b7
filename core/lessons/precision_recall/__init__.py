"""Precision and recall: the timeline raises a threshold through the scores of two classes."""

from typing import Literal

from fitscope.plots.feature_slice import require_two_classes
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
    make_sweep_timeline,
)

from .narration import make_confusion_table, narrate
from .panels import make_cost_panel, make_precision_panel, make_roc_panel, make_score_panel
from .thresholds import Threshold, ThresholdSweep, text


class Settings(Controls):
    view: Literal["curves", "costs"] = control("curves")
    ratio: float = control(5.0, when={"view": ("costs",)}, ge=1, le=50, log=True)
    cell: Literal["none", "tp", "fp", "fn", "tn"] = control("none", change="view")


def build_scene(setup: Setup[Settings]) -> Scene:
    require_two_classes(setup)
    sweep = ThresholdSweep(setup)
    last_panel = "costs" if sweep.costs else "roc"

    def make_snapshot(threshold: Threshold) -> Snapshot:
        params = {"threshold": float(threshold.value)}
        return Snapshot(Track(make_model("logistic_regression", setup.data, params)))

    timeline = make_sweep_timeline(sweep.thresholds, 10, sweep.make_label)
    return compose_scene(
        {
            "scores": make_score_panel(sweep),
            "matrix": FunctionPanel(Card(text("panels.matrix")), make_confusion_table),
            "pr": make_precision_panel(sweep),
            last_panel: make_cost_panel(sweep) if sweep.costs else make_roc_panel(sweep),
        },
        Layout(f"scores scores scores / matrix pr {last_panel}", (1.35, 1, 1), (1, 1.08)),
        timeline.map_cursor(lambda tick: Threshold(sweep, tick)),
        narrate,
        {"scores": make_snapshot} if sweep.has_model else {},
        notes=[
            text("notes.model", count=setup.data.d) if sweep.has_model else text("notes.column")
        ],
    )


def make_blobs(separation: float, n: int, balance: float = 0.5) -> Source:
    return Source({"dataset": "blobs", "separation": separation, "n": n, "balance": balance})


NEGATIVES = (0.04, 0.1, 0.15, 0.22, 0.27, 0.33, 0.41, 0.48, 0.63, 0.86)
POSITIVES = (0.3, 0.44, 0.53, 0.58, 0.67, 0.71, 0.76, 0.81, 0.91, 0.96)
TWENTY = {"X": [[s] for s in NEGATIVES + POSITIVES], "y": [0] * 10 + [1] * 10, "features": ["s"]}
COST_CONTROLS = ("view", "ratio")

LESSON = Lesson(
    slug="precision-recall",
    chapter="classification",
    order=3,
    task="classification",
    binary_only=True,
    controls=Settings,
    sources={
        "even": make_blobs(1.6, 200),
        "clearer": make_blobs(2.2, 300),
        "rare": make_blobs(1.4, 1000, 0.01),
        "scarce": make_blobs(1.9, 1000, 0.03),
        "twenty": Source(TWENTY),
        "penguins": Source(
            {"dataset": "penguins", "target": "sex", "features": ["body_mass_g", "bill_depth_mm"]}
        ),
    },
    presets={
        "trade": Preset("even", correct=1, at=25, independent_of=COST_CONTROLS),
        "rare": Preset("rare", correct=2, independent_of=COST_CONTROLS),
        "costs": Preset("clearer", {"view": "costs"}),
        "flattering": Preset("scarce", correct=2),
        "dip": Preset("twenty", correct=1, at=50, independent_of=COST_CONTROLS),
    },
    scene=build_scene,
    cover=("trade", "scores", 0.5),
    code=[
        "metrics.threshold_curves:sweep_thresholds",
        Excerpt(
            "metrics.threshold_curves:ThresholdCurves.get_confusion_matrix",
            {"sweep": ["find_index(", "tp, fp =", "fn, tn ="]},
        ),
        Excerpt("metrics.scores:compute_precision", {"sweep": ["return"]}),
        Excerpt("metrics.scores:compute_recall", {"sweep": ["return"]}),
    ],
)
