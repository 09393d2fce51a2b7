"""Logistic regression: probabilities from a line, and why cross-entropy is its loss."""

from fitscope.plots.feature_slice import require_two_classes
from fitscope.scene import (
    Excerpt,
    Formula,
    Lesson,
    LessonEdit,
    Preset,
    RowChange,
    Scene,
    Setup,
    Source,
)

from .comparison_views import make_line_scene, make_losses_scene
from .fit_views import make_fit_scene, make_growth_scene
from .runs import Settings, messages

VIEWS = {
    "fit": make_fit_scene,
    "losses": make_losses_scene,
    "line": make_line_scene,
    "growth": make_growth_scene,
}


def make_scene(setup: Setup[Settings]) -> Scene:
    require_two_classes(setup)
    scene = VIEWS[setup.controls.view](setup)
    if setup.controls.view == "losses":
        scene.elements = {"objective": messages("objectives.three")}
    elif any(moment.controls.penalty != "none" for moment in setup.moments):
        tex = r"J = #loss + \frac{\lambda}{2} \lVert w \rVert^2"
        scene.elements = {"objective": Formula(tex, loss=messages("marks.cross_entropy"))}
    return scene


def _make_source_controls(degree: int) -> dict[str, float]:
    """Choosing a source sets the degree that suits it, and resets the start."""
    return {"degree": degree, "start_w": 0.0, "start_w2": 0.0, "start_b": 0.0}


PENGUINS = {"dataset": "penguins", "classes": ["Adelie", "Chinstrap"]}
IRISES = {"dataset": "iris", "classes": ["setosa", "versicolor"], "features": ["petal_length"]}
LOW = (1.0, 1.5, 1.9, 2.3, 2.6, 3.0, 3.3, 3.7, 4.1, 6.1)
HIGH = (3.9, 5.8, 6.4, 6.7, 7.0, 7.3, 7.7, 8.1, 8.5, 9.0)
TWENTY = {"X": [[x] for x in LOW + HIGH], "y": [0] * 10 + [1] * 10, "features": ["x"]}

# The last point moves out to 30 standard deviations from the mean.
OUTLIER_EDITS = [
    LessonEdit(at=24 + 4 * index, rows=[RowChange(id=19, values={"0": x})])
    for index, x in enumerate((12, 16, 22, 30, 40, 52, 65, 80))
]
WRONG_START = {"start_w": -6.0, "start_b": 1.0}

LESSON = Lesson(
    slug="logistic-regression",
    chapter="classification",
    order=2,
    task="classification",
    binary_only=True,
    controls=Settings,
    sources={
        "penguins": Source(PENGUINS, _make_source_controls(1)),
        "bills": Source(PENGUINS | {"features": ["bill_length_mm"]}, _make_source_controls(1)),
        "twenty": Source(TWENTY, _make_source_controls(1)),
        "irises": Source(IRISES, _make_source_controls(1)),
        "blobs": Source({"dataset": "blobs", "n": 120, "separation": 3}, _make_source_controls(1)),
        "circles": Source(
            {"dataset": "circles", "n": 160, "noise": 0.17}, _make_source_controls(2)
        ),
        "moons": Source({"dataset": "moons", "n": 160, "noise": 0.22}, _make_source_controls(3)),
    },
    presets={
        "penguins": Preset("penguins", {"learning_rate": 0.3, "max_steps": 1000}, correct=1),
        "curve": Preset("bills", {"learning_rate": 2}, correct=2),
        "rings": Preset("circles", correct=1),
        "wrong": Preset(
            "twenty",
            {"view": "losses", "relief": True, "learning_rate": 0.3, "max_steps": 150}
            | WRONG_START,
        ),
        "far": Preset("twenty", {"view": "line", "max_steps": 40}, correct=1, edits=OUTLIER_EDITS),
        "separable": Preset(
            "irises",
            {"view": "growth", "penalty": "l2", "learning_rate": 3, "max_steps": 500},
            correct=2,
            at=1,
        ),
    },
    scene=make_scene,
    cover=("penguins", "data", 0.7),
    code=[
        Excerpt("models.linear.losses:sigmoid", {"start": ["return"], "update": ["return"]}),
        "models.linear.losses:compute_cross_entropy",
        Excerpt("models.linear.losses:compute_cross_entropy_residual", {"update": ["return"]}),
        Excerpt(
            "models.linear.kernel:compute_gradient",
            {"update": ["r = residual(", "add_weighted_rows("]},
        ),
        Excerpt("numerics.optimizers:take_plain_step", {"update": ["return"]}),
    ],
)
