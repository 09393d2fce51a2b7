"""Fisher's discriminant: rotate a line until the classes' projections on it are best separated."""

from fitscope.plots.feature_slice import require_features
from fitscope.scene import (
    Excerpt,
    Layout,
    Lesson,
    Preset,
    Scene,
    Setup,
    Snapshot,
    Source,
    compose_scene,
)

from .histograms import HistogramPanel
from .line_view import LineView
from .map_view import MapView
from .narration import narrate_projection
from .projection import Keyframe, LabeledData, Projection, Settings
from .timelines import make_ascent_timeline, make_direction_timeline


def make_scene(setup: Setup[Settings]) -> Scene:
    require_features(setup, 2)
    classes = LabeledData(setup)
    view = LineView(classes) if setup.data.d == 2 else MapView(classes)
    is_ascent = setup.controls.view == "climb"
    make_timeline = make_ascent_timeline if is_ascent else make_direction_timeline
    timeline = make_timeline(classes, view.start, view.apply_moves)
    probes = view.make_probes(timeline)

    def project(keyframe: Keyframe) -> Projection:
        return Projection(classes, keyframe, view.scale_directions(keyframe.directions))

    return compose_scene(
        {
            **view.make_panels(probes),
            "histograms": HistogramPanel(classes, probes, view.axis_label),
        },
        Layout("data histograms / data turn", (1.35, 1), (1.15, 1)),
        timeline.map_cursor(project),
        narrate_projection,
        {
            "ascent" if is_ascent else "current": Projection.make_snapshot,
            "fisher": lambda _: Snapshot(classes.solution),
        },
        notes=classes.make_notes(),
        idle=["drops"] if setup.data.d > 2 else [],
        tracks={**timeline.tracks, "fisher": classes.solution},
    )


_TEN_POINTS = {
    "X": [[1, 2], [2, 3], [3, 3], [4, 5], [5, 5], [3, 1], [4, 1], [5, 3], [6, 3], [7, 5]],
    "y": [0] * 5 + [1] * 5,
    "features": ["x1", "x2"],
}
_PENGUIN_BILLS = {"features": ["bill_length_mm", "bill_depth_mm"], "classes": ["Adelie", "Gentoo"]}
_IRIS_FEATURES = ["sepal_length", "sepal_width", "petal_length", "petal_width"]

LESSON = Lesson(
    slug="fisher-lda",
    chapter="classification",
    order=4,
    task="classification",
    controls=Settings,
    sources={
        "stretched": Source({"dataset": "stretched_blobs", "n": 120, "stretch": 4, "angle": 15}),
        "round": Source({"dataset": "blobs", "n": 200, "separation": 4}),
        "ten": Source(_TEN_POINTS),
        "penguins": Source({"dataset": "penguins", **_PENGUIN_BILLS}),
        "petals": Source({"dataset": "iris"}),
        "iris": Source({"dataset": "iris", "features": _IRIS_FEATURES}),
    },
    presets={
        "turn": Preset("stretched", correct=1, independent_of=["moves", "learning_rate"]),
        "rivals": Preset("stretched", {"view": "compare"}, correct=2),
        "formula": Preset("penguins", {"view": "solve"}, correct=1),
        "round": Preset("round", {"view": "compare"}, correct=0),
        "iris": Preset("iris", {"view": "compare"}, correct=0),
    },
    scene=make_scene,
    cover=("turn", "data", 1.0),
    code=[
        Excerpt(
            "models.gaussian.scatter:Scatter.criterion",
            dict.fromkeys(["features", "joining", "pca", "fisher"], ("return",)),
        ),
        Excerpt(
            "models.gaussian.scatter:Scatter.compute_best_directions",
            {"direction": ["axes"], "fisher": ["axes"]},
        ),
        Excerpt(
            "models.fisher_lda:FisherLDA.solve_closed_form",
            {"means": ["means"], "scatter": ['phase="scatter"'], "direction": ["directions"]},
        ),
        Excerpt("models.gaussian.scatter:Scatter.gradient", {"ascend": ["return"]}),
        Excerpt(
            "models.fisher_lda:FisherLDA.ascend_gradient",
            {"ascend": [".gradient(", "_rotate_directions("]},
        ),
    ],
)
