"""Least squares: the line or plane whose squared residuals have the least total area."""

from fitscope.scene import Excerpt, Lesson, Preset, Scene, Setup, Source

from .fit import Settings
from .line_view import make_line_scene
from .outlier_view import make_outlier_scene
from .plane_view import make_plane_scene
from .quartet_view import make_quartet_scene
from .units_view import make_units_scene


def make_scene(setup: Setup[Settings]) -> Scene:
    views = {
        "solve": make_line_scene if setup.data.d == 1 else make_plane_scene,
        "units": make_units_scene,
        "outlier": make_outlier_scene,
        "quartet": make_quartet_scene,
    }
    return views[setup.controls.view](setup)


# Small whole numbers, so that every sum can be checked by hand.
EIGHT = {
    "X": [[1], [2], [3], [4], [6], [7], [8], [9]],
    "y": [3, 2, 3, 5, 4, 8, 6, 9],
    "features": ["x"],
}
DOUBLED = {
    "X": [[x, 2 * x] for x in range(1, 9)],
    "y": [2, 4, 3, 6, 5, 8, 7, 9],
    "features": ["x1", "x2"],
}
BILLS = {"dataset": "penguins", "features": ["flipper_length_mm", "bill_depth_mm"]}
SOLVE = {"view": "solve"}

LESSON = Lesson(
    slug="least-squares",
    chapter="regression",
    order=1,
    task="regression",
    controls=Settings,
    sources={
        "eight": Source(EIGHT, SOLVE),
        "line": Source({"dataset": "line", "n": 15, "noise": 0.6, "seed": 1}, SOLVE),
        "chinstrap": Source({"dataset": "penguins", "classes": ["Chinstrap"]}, SOLVE),
        "faithful": Source({"dataset": "faithful"}, SOLVE),
        **{f"anscombe{k}": Source({"dataset": "anscombe", "set": k}, SOLVE) for k in (1, 2, 3, 4)},
        "penguins": Source(BILLS, SOLVE),
        "correlated": Source({"dataset": "correlated", "n": 20, "correlation": 0.5}, SOLVE),
        "doubled": Source(DOUBLED, SOLVE),
    },
    presets={
        "squares": Preset("eight", correct=1, independent_of=["moves"]),
        "units": Preset("chinstrap", {"view": "units"}, correct=0),
        "outlier": Preset("line", {"view": "outlier"}, correct=2),
        "quartet": Preset("anscombe4", {"view": "quartet"}, correct=0),
        "plane": Preset("penguins", correct=1, independent_of=["moves"]),
        "collinear": Preset("doubled", correct=2, independent_of=["moves"]),
    },
    scene=make_scene,
    cover=("squares", "data", 0.5),
    code=[
        Excerpt(
            "models.linear.path:solve_normal_equation",
            {
                "means": ["y_mean ="],
                "matrices": ["Qt_y ="],
                "system": ["Qt_y ="],
                "slope": ["    w = "],
                "solve": ["    w = "],
            },
        ),
        Excerpt(
            "metrics.scores:compute_residuals",
            dict.fromkeys(["guess", "tilt", "moved", "outlier"], ("return",)),
        ),
        Excerpt(
            "metrics.scores:compute_mse",
            dict.fromkeys(["guess", "tilt", "moved", "scores", "mse", "rmse"], ("return",)),
        ),
        Excerpt("metrics.scores:compute_r2", {"scores": ["return"], "r2": ["return"]}),
    ],
)
