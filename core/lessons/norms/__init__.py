"""Lp norms: the unit ball, the norm axioms, and their effect on k nearest neighbors."""

from fitscope.scene import Excerpt, Lesson, Preset, Scene, Setup, Source

from .ball_view import make_ball_scene
from .knn_views import make_order_scene, make_scaling_scene, make_votes_scene
from .settings import Settings

SCENE_BUILDERS = {
    "ball": make_ball_scene,
    "order": make_order_scene,
    "votes": make_votes_scene,
    "scaling": make_scaling_scene,
}

# From the origin, each of the first three is the nearest for some p.
_TWELVE_POINTS = {
    "X": [
        [3, 0], [-1, 2.4], [-2, -2], [5, 1.5], [4.5, -2.5], [6, -0.5],
        [-3, 4], [1, 4.5], [-5, 2], [-4.5, -2.5], [0.5, -4.5], [-2.5, -4.5],
    ],
    "y": [0, 1, 2, 0, 0, 0, 1, 1, 1, 2, 2, 2],
}  # fmt: skip


def make_scene(setup: Setup[Settings]) -> Scene:
    return SCENE_BUILDERS[setup.controls.view](setup)


def _make_source(view: str, k: int, query: tuple[float, float], /, **data: object) -> Source:
    """The "ball" view uses no data, so choosing a source also sets `view`."""
    controls = {"view": view, "k": k, "qx": query[0], "qy": query[1]}
    return Source(data, controls | {"standardize": view == "scaling"})


LESSON = Lesson(
    slug="norms",
    chapter="foundations",
    order=1,
    task="classification",
    controls=Settings,
    sources={
        "few": _make_source("order", 1, (0, 0), **_TWELVE_POINTS),
        "overlap": _make_source("votes", 5, (1.6, -1.2), dataset="blobs", n=160, separation=2.2),
        "moons": _make_source("votes", 5, (0, 0), dataset="moons", n=120, noise=0.25),
        "penguins": _make_source(
            "scaling", 5, (54, 4450), dataset="penguins", features=["bill_length_mm", "body_mass_g"]
        ),
        "iris": _make_source("order", 5, (4.9, 1.65), dataset="iris"),
    },
    presets={
        "ball": Preset(
            "few", {"view": "ball"}, correct=1, at=20, independent_of=["stretch", "cx", "cy"]
        ),
        "shortcut": Preset("few", {"view": "ball"}, independent_of=["stretch"]),
        "nearest": Preset("few", correct=2),
        "overfit": Preset("overlap", correct=1, at=1, independent_of=["qx", "qy"]),
        "penguins": Preset("penguins", correct=2, independent_of=["qx", "qy"]),
    },
    scene=make_scene,
    cover=("nearest", "data", 0.25),
    code=[
        Excerpt("numerics.norms:norm", {"sweep": ["**= p", "(1 / p))"]}),
        "numerics.norms:minkowski",
        "models.knn:count_votes",
    ],
    text_coding="indicators",
)
