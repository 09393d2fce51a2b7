"""Gradient descent: solvers, learning rates and optimizers compared in four linked panels."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from fitscope.scene import (
    Excerpt,
    Formula,
    Layout,
    Lesson,
    LessonEdit,
    Preset,
    RowChange,
    Scene,
    Setup,
    Source,
    compose_scene,
    format_signed_term,
    make_step_timeline,
)
from fitscope.text import Message

from .charts import make_fit_panel, make_limit_panel, make_loss_panel
from .comparison import ComparisonCursor, RunComparison
from .narration import narrate
from .path_panels import make_contour_panel, make_surface_panel
from .settings import Settings, messages


def make_scene(setup: Setup[Settings]) -> Scene:
    controls, data, comparison = setup.controls, setup.data, RunComparison(setup)
    runs = sorted(comparison.runs, key=lambda run: run.name != controls.selected_run_name)
    rate = min(max(controls.run_length / 16, 3), 60)
    timeline = make_step_timeline({run.name: run for run in runs}, rate, comparison.end)
    if controls.is_by_samples:
        timeline.get_label = lambda tick: messages("seen", count=timeline.timeline.at[tick])
    x = "z" if controls.standardize else "x"
    score = f"w {x} + b" if data.d == 1 else rf"w^\top {x} + b"
    prediction = rf"\sigma({score})" if data.classes else score
    return compose_scene(
        {
            "path": make_contour_panel(comparison),
            "surface": make_surface_panel(comparison),
            controls.view: (make_fit_panel if controls.view == "fit" else make_limit_panel)(
                comparison
            ),
            "loss": make_loss_panel(comparison),
        },
        Layout(f"path surface {controls.view} / path loss loss", (1.42, 1, 1), (1.3, 1)),
        timeline.map_cursor(partial(ComparisonCursor, comparison)),
        narrate,
        notes=_make_notes(setup, comparison.landscapes[0].model),
        elements={"model": Formula(rf"\hat{{y}} = {prediction}")},
        idle=["excess"] * bool(data.classes) + ["start_w2"] * (data.d == 1),
    )


def _make_notes(setup: Setup[Settings], model: Any) -> list[Message]:
    standardize = setup.controls.standardize
    if setup.data.d > 1:
        key = "note.slice_standard" if standardize else "note.slice"
        return [messages(key, count=setup.data.d, name=setup.get_column_label(0))]
    if not standardize:
        return []
    shift, scale = format_signed_term(-model.scaling.center[0]), float(model.scaling.scale[0])
    return [messages("note.standard", name=setup.get_column_label(0), shift=shift, scale=scale)]


def _make_source_controls(standardize: bool, rate: float, length: float) -> dict[str, Any]:
    """The control values that suit a source."""
    rates = {"learning_rate": rate, "step_length": length}
    return {"standardize": standardize, "start_w": None, "start_b": None} | rates


def _make_table(x: Sequence[float], y: Sequence[float]) -> dict[str, Any]:
    return {"X": [[value] for value in x], "y": y, "features": ["x"], "target": "y"}


NINE = _make_table([0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4], [1.5, 1, 3, 3.5, 3, 5, 6, 5.5, 7.5])
# Two far points contradict the rest, and create a local minimum near w = 0.
TRAP = _make_table([-10, 10] + [-1] * 9 + [1] * 9, [1, 0] + [0] * 8 + [1] + [1] * 8 + [0])
NEW_ROWS = [(1.1, -1.2), (1.3, -2.0), (1.5, -1.4), (1.6, -2.3), (1.8, -1.7), (1.9, -2.4)]
ADD_ROWS = LessonEdit(
    at=80, rows=[RowChange(id=-k, values={"0": x, "y": y}) for k, (x, y) in enumerate(NEW_ROWS, 1)]
)

LESSON = Lesson(
    slug="gradient-descent",
    chapter="regression",
    order=2,
    task="regression",
    controls=Settings,
    sources={
        "penguins": Source({"dataset": "penguins"}, _make_source_controls(True, 0.1, 60)),
        "faithful": Source({"dataset": "faithful"}, _make_source_controls(True, 0.1, 1)),
        "line": Source({"dataset": "line", "n": 14}, _make_source_controls(False, 0.1, 0.2)),
        "nine": Source(NINE, _make_source_controls(False, 0.05, 0.3)),
        "trap": Source(TRAP, _make_source_controls(False, 0.5, 0.1), task="classification"),
    },
    presets={
        "race": Preset(
            "penguins", {"solver": "minibatch"}, correct=0, independent_of=["solver", "view"]
        ),
        "samples": Preset(
            "penguins",
            {"race": "samples", "solver": "sgd"},
            correct=1,
            independent_of=["solver", "view"],
        ),
        "rates": Preset(
            "line",
            {"race": "rates", "view": "limit", "excess": False, "max_steps": 50},
            correct=1,
            independent_of=["batch_size", "seed"],
        ),
        "zigzag": Preset(
            "nine",
            {"race": "none", "learning_rate": 0.28},
            correct=2,
            independent_of=["standardize", "view", "batch_size", "seed"],
        ),
        "trap": Preset(
            "trap",
            {"solver": "sgd", "batch_size": 10, "max_steps": 300},
            correct=1,
            independent_of=["solver", "view"],
        ),
        "online": Preset(
            "line",
            {"race": "none", "solver": "sgd", "learning_rate": 0.05, "max_steps": 100},
            correct=2,
            edits=[ADD_ROWS],
            independent_of=["batch_size"],
        ),
    },
    scene=make_scene,
    cover=("zigzag", "path", 1.0),
    code=[
        Excerpt(
            "models.linear.kernel:descend",
            {"update": ["select_batch(", "compute_gradient(", "update_weights("]},
        ),
        Excerpt(
            "models.linear.kernel:compute_gradient",
            {"update": ["r = residual(", "add_weighted_rows("]},
        ),
        "numerics.optimizers:take_plain_step",
        "numerics.optimizers:take_momentum_step",
        "numerics.optimizers:take_adam_step",
    ],
    seeded=True,
)
