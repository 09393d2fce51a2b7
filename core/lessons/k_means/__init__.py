"""k-means: one run by steps, three algorithms compared, initialization, and the choice of k."""

from fitscope.plots.feature_slice import require_features
from fitscope.scene import Excerpt, Lesson, LessonEdit, Preset, Scene, Setup, Source

from .race_view import make_race_scene
from .run_view import make_run_scene
from .seeding_view import make_seeding_scene
from .settings import Settings
from .sweep_views import make_elbow_scene, make_seeds_scene

SCENE_BUILDERS = {
    "run": make_run_scene,
    "race": make_race_scene,
    "seeding": make_seeding_scene,
    "seeds": make_seeds_scene,
    "elbow": make_elbow_scene,
}


def make_scene(setup: Setup[Settings]) -> Scene:
    require_features(setup, 2)
    return SCENE_BUILDERS[setup.controls.view](setup)


def _make_source(k: int, standardize: bool = False, **data: object) -> Source:
    return Source(data, {"k": k, "standardize": standardize})


def _place_centroids(*centroids: tuple[float, float]) -> list[LessonEdit]:
    return [LessonEdit(at=0, moves={str(j): xy for j, xy in enumerate(centroids)})]


LESSON = Lesson(
    slug="k-means",
    chapter="clustering",
    order=1,
    task="clustering",
    controls=Settings,
    sources={
        "faithful": _make_source(2, True, dataset="faithful"),
        "blobs": _make_source(3, dataset="blobs", n=150, noise=0.7),
        "five_blobs": _make_source(5, dataset="blobs", n=150, noise=0.5, classes=5),
        "unequal": _make_source(3, dataset="unequal_blobs", n=180, balance=0.8, ratio=5.5),
        "rings": _make_source(2, dataset="circles", n=200, noise=0.05, radius=0.35),
        "five_points": _make_source(2, X=[[0, 2], [0, 0], [1, 0], [5, 0], [5, 2]]),
        "penguins": _make_source(3, True, dataset="penguins"),
        "iris": _make_source(3, dataset="iris"),
    },
    presets={
        "faithful": Preset("faithful", correct=2, edits=_place_centroids((2.0, 88.0), (4.8, 52.0))),
        "stuck": Preset("five_blobs", correct=1, seed=2),
        "hartigan": Preset(
            "five_points",
            {"init": "first_k"},
            edits=[LessonEdit(at=3, controls={"algorithm": "hartigan_wong"})],
            at=3,
        ),
        "seeds": Preset("five_blobs", {"view": "seeds"}, correct=1),
        "rings": Preset("rings", correct=2, edits=_place_centroids((0.0, 0.0), (0.75, 0.65))),
        "unequal": Preset("unequal", {"view": "race"}, correct=2),
    },
    scene=make_scene,
    cover=("faithful", "data", 1.0),
    code=[
        "models.kmeans.lloyd:run_lloyd",
        Excerpt("models.kmeans.lloyd:assign_rows", {"assign": [""]}),
        Excerpt("models.kmeans.distances:find_nearest_centroids", {"assign": [""]}),
        Excerpt("models.kmeans.lloyd:move_centroids", {"move": [""]}),
        Excerpt("models.kmeans.transfers:compute_transfer_gain", {"transfer": [""]}),
    ],
    seeded=True,
    text_coding="indicators",
)
