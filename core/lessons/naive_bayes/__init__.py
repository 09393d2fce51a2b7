"""Naive Bayes: the prior times one factor for each feature, computed for a query."""

from collections.abc import Mapping
from typing import Literal

from fitscope.arrays import Floats
from fitscope.data.training_data import Data
from fitscope.models.naive_bayes import FittedNaiveBayes
from fitscope.plots.class_densities import format_percent, resolve_query_coordinate
from fitscope.scene import (
    Card,
    Controls,
    Excerpt,
    Lesson,
    Metric,
    Narration,
    Panel,
    Plot,
    Preset,
    Scene,
    Setup,
    Snapshot,
    Source,
    Stage,
    Track,
    compose_scene,
    control,
    make_model,
    make_stage_timeline,
    remembered,
    withhold_values,
)

from .feature_view import make_feature_view
from .plane_view import make_overlay, make_plane_view
from .product import Product, text


class Settings(Controls):
    view: Literal["auto", "plane", "features"] = control("auto")
    alpha: float = control(1.0, ge=0, le=5, step=0.1)
    unbiased: bool = control(False)
    overlay: Literal["none", "full", "pooled"] = control("none")
    smooth_prior: bool = control(False, place="more")
    # The query is a row, counted from 1, with some categories or its position in the plane changed.
    row: int = control(1, place="hidden", ge=1)
    picks: dict[str, str] = control({}, place="hidden", max_length=200)
    picked_row: int = control(1, place="hidden")  # `picks` apply only to this row
    query_x: float | None = control(None, place="hidden")
    query_y: float | None = control(None, place="hidden")


def apply_picks(data: Data, row: int, picks: Mapping[str, str]) -> tuple[Floats, dict[str, str]]:
    """Row `row` with the categories of `picks`, and the picks that differ from its own."""
    query, changes = data.X[row].copy(), {}
    for j, column in enumerate(data.columns):
        categories, pick = column.categories or [], picks.get(column.name)
        if pick in categories and pick != categories[int(query[j])]:
            query[j], changes[column.name] = categories.index(pick), pick
    return query, changes


def build_scene(setup: Setup[Settings]) -> Scene:
    controls, data = setup.controls, setup.data
    params = controls.pick("alpha", "unbiased", "smooth_prior")
    track = Track(make_model("naive_bayes", data, params))
    model: FittedNaiveBayes = track.fitted
    row = min(controls.row, data.n) - 1
    query, picks = apply_picks(data, row, controls.picks if controls.picked_row == row + 1 else {})
    pair = model.gaussian_columns[:2]
    if has_plane := len(pair) == 2:
        for j, value in zip(pair, (controls.query_x, controls.query_y), strict=True):
            query[j] = resolve_query_coordinate(value, setup.get_range(j), query[j])
    product = Product(setup, model, query)
    notes = [note for note in track.models[-1].notes if note.key == "naive_bayes.flat"]
    default_view = "features" if model.tables else "plane"
    is_plane = has_plane and (default_view if controls.view == "auto" else controls.view) == "plane"
    panels: Mapping[str, Panel[Stage] | Plot | Card]
    if is_plane:
        key = data.digest, *pair, controls.overlay, controls.unbiased
        overlay, overlay_metrics = remembered(key, lambda: make_overlay(setup, pair))
        panels, layout = make_plane_view(product, overlay)
        notes += [text("slice", count=data.d, row=row + 1)] if data.d > 2 else []
    else:
        (panels, layout), overlay_metrics = make_feature_view(product, row, picks), []
    accuracy, posterior = track.metrics["accuracy"], float(product.posterior.max())
    posterior_label = text("stats.posterior") if len(overlay_metrics) < 3 else None  # 4 fit
    metrics = [
        Metric("accuracy", accuracy, text("stats.accuracy"), format_percent(accuracy)),
        Metric("posterior", posterior, posterior_label, format_percent(posterior)),
        *overlay_metrics,
    ]
    working = product.make_working_table() if setup.sample.is_small else None

    def narrate(stage: Stage) -> Narration:
        stage_metrics = metrics if stage.is_last else withhold_values(metrics)
        sentence, formula = product.describe_stage(stage), product.make_formula(stage)
        return Narration(sentence, formula, stage_metrics, working)

    is_active = {
        "view": has_plane,
        "alpha": bool(model.tables) or controls.smooth_prior,
        "unbiased": bool(pair),
        "overlay": is_plane,
    }
    stages = ["start", "prior", *["factor"] * len(product.factors), "posterior"]
    return compose_scene(
        panels,
        layout,
        make_stage_timeline(stages, lambda s: text(f"stages.{s.name}", number=s.tick - 1)),
        narrate,
        {"naive_bayes": lambda _: Snapshot(track)},
        notes=notes,
        tracks={"naive_bayes": track},
        idle=[name for name in is_active if not is_active[name]],
    )


def make_source(dataset: str, **options: object) -> Source:
    controls = {"view": "auto", "row": 1, "picks": {}, "query_x": None, "query_y": None}
    return Source({"dataset": dataset, **options}, controls)


QUERY = ("query_x", "query_y", "row")
VIEW = ("view", "overlay")

LESSON = Lesson(
    slug="naive-bayes",
    chapter="classification",
    order=6,
    task="classification",
    controls=Settings,
    sources={
        "penguins": make_source("penguins"),
        "correlated": make_source("correlated", n=300),
        "blobs": make_source("blobs", n=300),
        "commute": make_source("commute"),
        "mixed": make_source(
            "penguins", features=["bill_length_mm", "body_mass_g", "sex", "island"]
        ),
        "iris": make_source(
            "iris", features=["petal_length", "petal_width", "sepal_length", "sepal_width"]
        ),
    },
    presets={
        "product": Preset(
            "penguins", {"query_x": 45.0, "query_y": 197.0}, correct=1, independent_of=VIEW
        ),
        "correlated": Preset(
            "correlated",
            {"overlay": "full", "query_x": 1.0, "query_y": 2.0},
            correct=2,
            independent_of=QUERY,
        ),
        "independent": Preset(
            "blobs",
            {"overlay": "pooled", "query_x": 0.5, "query_y": -0.2},
            correct=1,
            independent_of=[*QUERY, "overlay", "unbiased"],
        ),
        "zero": Preset("commute", {"alpha": 0.0, "row": 6}),
        "smoothed": Preset("commute", {"row": 6}, correct=2),
        "mixed": Preset("mixed", {"row": 68}, independent_of=VIEW),
    },
    scene=build_scene,
    cover=("product", "data", 1.0),
    code=[
        Excerpt("models.naive_bayes:estimate_probabilities", {"factor": ["return"]}),
        Excerpt(
            "models.naive_bayes:FittedNaiveBayes.log_joint",
            {"prior": ["np.log(self.priors)"], "factor": ["log_joint =", "log_probabilities"]},
        ),
        Excerpt("models.gaussian.class_statistics:apply_bayes_rule", {"posterior": [""]}),
    ],
    text_coding="codes",
)
