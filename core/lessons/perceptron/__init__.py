"""The perceptron, one update at a time."""

from fitscope.plots.feature_slice import make_slice_notes, require_features, require_two_classes
from fitscope.scene import (
    Excerpt,
    Layout,
    Lesson,
    Preset,
    Scene,
    Setup,
    Source,
    compose_scene,
    make_step_timeline,
)

from .charts import make_bound_panel, make_history_panel, make_profile_panel
from .geometry import BoundaryPanel, make_lift_panel, make_weight_panel
from .narration import narrate
from .runs import Cursor, Settings, make_runs, text


def build_scene(setup: Setup[Settings]) -> Scene:
    require_features(setup, 2)
    require_two_classes(setup)
    controls = setup.controls
    run, shuffled_runs = make_runs(setup)
    boundaries = BoundaryPanel(setup, shuffled_runs)
    if controls.view == "bound":
        side_name, side_panel = "bound", make_bound_panel(run)
    elif controls.product:
        side_name, side_panel = "lift", make_lift_panel(boundaries, run)
    else:
        side_name, side_panel = "weights", make_weight_panel(setup, run, shuffled_runs)
    charts = {
        name: make_history_panel(run, shuffled_runs, name)
        if controls.along == "updates"
        else make_profile_panel(run, name)
        for name in ("mistakes", "criterion")
    }
    runs = {"run": run} | {f"shuffled_{k}": other for k, other in enumerate(shuffled_runs, 1)}
    timeline = make_step_timeline(runs, lambda tick_count: max(0.8, tick_count / 20))
    widths = (1.5, 1.55, 1) if side_name == "lift" else (1.75, 1.2, 1)
    return compose_scene(
        {"data": boundaries, side_name: side_panel, **charts},
        Layout(f"data {side_name} mistakes / data {side_name} criterion", widths),
        timeline.map_cursor(lambda step: Cursor(run, step.position)),
        lambda cursor: narrate(cursor, shuffled_runs),
        notes=make_slice_notes(setup) or ([text("orders")] if shuffled_runs else []),
    )


STRIPES = {"dataset": "stretched_blobs", "separation": 2, "angle": -10, "stretch": 5}
# Multiples of 0.5 add without rounding error, so the weights repeat exactly.
XOR = [
    (-1, -0.5), (0.5, -0.5), (2, 0.5), (1.5, -0.5), (2, 1.5), (-0.5, 1),
    (-1.5, -0.5), (-1.5, 2), (0.5, 1.5), (2, -2), (-2, -1), (-0.5, 1.5),
]  # fmt: skip

LESSON = Lesson(
    slug="perceptron",
    chapter="classification",
    order=1,
    task="classification",
    binary_only=True,
    controls=Settings,
    sources={
        "stripes": Source(STRIPES | {"n": 20, "noise": 0.25, "seed": 4}),
        "overlap": Source({"dataset": "blobs", "n": 40, "separation": 2.6, "seed": 0}),
        "xor": Source({"X": XOR, "y": [0, 1] * 6, "features": ["x1", "x2"]}),
        "three": Source({"X": [(3, 3), (4, 3), (1, 1)], "y": [1, 1, 0], "features": ["x1", "x2"]}),
        "iris": Source({"dataset": "iris", "classes": ["setosa", "versicolor"]}),
    },
    presets={
        "mistakes": Preset("stripes", correct=1, at=1, independent_of=["view", "pocket", "seed"]),
        "bound": Preset(
            "stripes",
            {"view": "bound", "along": "intercept"},
            correct=0,
            options={"seed": 31},
            independent_of=["pocket", "seed"],
        ),
        "order": Preset(
            "stripes",
            {"order": "compare"},
            correct=2,
            options={"seed": 36, "noise": 0.17},
            seed=3,
            independent_of=["view"],
        ),
        "xor": Preset(
            "xor", {"max_steps": 33}, correct=2, independent_of=["view", "pocket", "seed"]
        ),
        "product": Preset("xor", {"product": True}, correct=0, independent_of=["pocket", "seed"]),
        "pocket": Preset("overlap", {"pocket": True}, correct=1, independent_of=["view", "seed"]),
    },
    scene=build_scene,
    cover=("mistakes", "data", 0.4),
    code=[
        Excerpt("models.perceptron.kernel:is_mistake", {"start": ["return"], "update": ["return"]}),
        Excerpt(
            "models.perceptron.kernel:correct_next_mistake",
            {"update": ["find_next_mistake(", "+="]},
        ),
    ],
    seeded=True,
)
