"""Ridge, lasso and elastic net, as the weight λ of the penalty grows."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from fitscope.arrays import Floats
from fitscope.models.linear.penalties import Penalty
from fitscope.plots.penalty_sweep import LeastSquaresLoss, PenaltySweep, make_lambda_grid, messages
from fitscope.scene import (
    Controls,
    Excerpt,
    Lesson,
    Panel,
    Plot,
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

from .geometry import (
    GEOMETRY_LAYOUT,
    W1_RANGE,
    W2_RANGE,
    make_correlation_plot,
    make_geometry_panels,
    narrate_geometry,
)
from .paths import MAX_BARS, PATHS_LAYOUT, make_path_panels, narrate_paths, shorten_name

RUN_NAMES = {"l1": "lasso", "l2": "ridge", "elastic_net": "elastic_net"}


class Settings(Controls):
    view: Literal["compare", "linked", "paths"] = control("compare")
    penalty: Literal["l1", "l2", "elastic_net"] = control("l1")
    l1_ratio: float = control(0.5, when={"penalty": ("elastic_net",)}, ge=0.05, le=0.95, step=0.05)
    correlation: float = control(0.4, ge=-0.95, le=0.95, step=0.05)
    set_lam: bool = control(False)
    lam: float = control(1.0, when={"set_lam": (True,)}, ge=1e-4, le=1e4, log=True)
    w1: float = control(0.6, place="hidden", ge=W1_RANGE[0], le=W1_RANGE[1])
    w2: float = control(1.6, place="hidden", ge=W2_RANGE[0], le=W2_RANGE[1])
    standardize: bool = control(True, place="more")


def generate_rows(controls: Settings, n: int = 16) -> dict[str, Floats]:
    """Standardized rows with exactly the chosen correlation and least-squares weights."""
    draws = np.column_stack([np.ones(n), np.random.RandomState(3).uniform(-1, 1, (n, 3))])
    Q, R = np.linalg.qr(draws)
    _, first, orthogonal, noise = (np.sqrt(n) * Q * np.sign(R.diagonal())).T
    rho = controls.correlation
    X = np.column_stack([first, rho * first + np.sqrt(1 - rho**2) * orthogonal])
    return {"X": X, "y": X @ (controls.w1, controls.w2) + 0.5 * noise}


def make_scene(setup: Setup[Settings]) -> Scene:
    controls, data = setup.controls, setup.data
    # Once the learner has edited a row, the rows no longer follow the handles.
    is_generated = setup.source == "designed" and setup.sample is setup.original
    if is_generated:
        rows = generate_rows(controls)
        data = replace(data, X=rows["X"], y=rows["y"])
    loss = LeastSquaresLoss(data, controls.standardize)
    names = [setup.get_column_label(column) for column in range(data.d)]
    is_planar = data.d == 2 and np.linalg.cond(loss.hessian) < 1e12
    view = controls.view if is_planar else "paths"
    kinds: list[str] = [controls.penalty]
    if view == "compare":
        kinds.append("l1" if controls.penalty == "l2" else "l2")
    lams = (
        make_lambda_grid(0.039, 6.3, 56) if is_generated else _choose_lambdas(loss, kinds, controls)
    )
    if controls.set_lam:
        lams = _end_sweep_at(lams, controls.lam)
    sweeps = [PenaltySweep(loss, kind, controls.l1_ratio, lams) for kind in kinds]

    panels: dict[str, Panel[int] | Plot] = {}
    if view == "paths":
        names = list(map(shorten_name, names))
        panels |= make_path_panels(sweeps[0], names)
        layout, narrate = PATHS_LAYOUT, partial(narrate_paths, sweeps[0], names)
    else:
        optimum_xy = (controls.w1, controls.w2) if is_generated else None
        panels |= make_geometry_panels(sweeps, names, optimum_xy)
        if is_generated:
            panels["features"] = make_correlation_plot(loss, controls.correlation)
        else:
            panels["features"] = setup.plot(messages("features"), [setup.sample.points()])
        layout, narrate = GEOMETRY_LAYOUT, partial(narrate_geometry, sweeps, names)

    def make_snapshot(kind: str, tick: int) -> Snapshot:
        params = controls.pick("l1_ratio", "standardize") | {
            "penalty": kind,
            "lam": lams.item(tick),
        }
        return Snapshot(Track(make_model("linear_regression", data, params)))

    notes = [messages("standardised" if controls.standardize else "raw")]
    if data.d > MAX_BARS:
        notes.append(messages("some", count=MAX_BARS, total=data.d))
    inactive_controls = ["correlation"] if is_planar else ["correlation", "view"]
    rate = min(7.0, len(lams) / 8)
    return compose_scene(
        panels,
        layout,
        make_sweep_timeline(lams, rate, lambda tick: messages("label", lam=lams.item(tick))),
        narrate,
        {RUN_NAMES[kind]: partial(make_snapshot, kind) for kind in kinds},
        notes=[] if is_generated else notes,
        idle=["standardize"] if is_generated else inactive_controls,
        generated_data=data if is_generated else None,
    )


def _end_sweep_at(lams: Floats, last: float) -> Floats:
    """A sweep of about the same length and at least two decades, whose last λ is exactly `last`."""
    values = make_lambda_grid(min(lams[0], last / 100), last, len(lams))
    return np.append(values[values < last], last)


def _choose_lambdas(loss: LeastSquaresLoss, kinds: list[str], controls: Settings) -> Floats:
    l1_ratios = [Penalty.from_name(kind, 1.0, controls.l1_ratio).l1 for kind in kinds]
    bounds = np.array([loss.compute_lambda_range(l1_ratio) for l1_ratio in l1_ratios])
    count = 76 if loss.data.d <= 60 else 26 if loss.data.d <= 200 else 11
    return make_lambda_grid(bounds.min(), bounds.max(), count)


PENGUIN_FEATURES = [
    "bill_length_mm",
    "bill_depth_mm",
    "flipper_length_mm",
    "sex",
    "species",
    "year",
]

LESSON = Lesson(
    slug="regularization",
    chapter="regression",
    order=4,
    task="regression",
    controls=Settings,
    sources={
        "designed": Source(
            {**generate_rows(Settings()), "features": ["x1", "x2"]}, {"view": "compare"}
        ),
        "correlated": Source({"dataset": "correlated", "n": 60}, {"view": "compare"}),
        "sparse": Source({"dataset": "sparse_linear"}, {"view": "paths"}),
        "penguins": Source(
            {"dataset": "penguins", "features": PENGUIN_FEATURES}, {"view": "paths"}
        ),
    },
    presets={
        "corner": Preset("designed", correct=0),
        "linked": Preset("designed", {"view": "linked"}, correct=2, independent_of=["correlation"]),
        "correlated": Preset("designed", {"correlation": 0.9, "w1": 0.4, "w2": 1.8}, correct=1),
        "sparse": Preset("sparse", correct=1, independent_of=["penalty", "l1_ratio"]),
        "elastic": Preset(
            "designed", {"penalty": "elastic_net", "correlation": 0, "w1": 0.5}, correct=0
        ),
    },
    scene=make_scene,
    cover=("corner", "left", 0.65),
    code=[
        Excerpt("models.linear.penalties:Penalty.compute_value", {"sweep": ["terms: "]}),
        Excerpt("models.linear.path:solve_penalized", {"sweep": [".minimize("]}),
        "models.linear.quadratic:Quadratic.minimize",
    ],
)
