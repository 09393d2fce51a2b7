"""Two features or more: the normal equation gives a plane, or many if X̃ᵀX̃ is singular."""

import numpy as np

from fitscope.arrays import Floats
from fitscope.scene import (
    Axis,
    FunctionPanel,
    Grid,
    Layout,
    Mark,
    Plot,
    Points,
    Range,
    Scene,
    Segments,
    Setup,
    Surface,
    compose_scene,
    extend_range,
)
from fitscope.text import Message

from .cards import CARD_PANEL, narrate_fit
from .fit import Fit, FitCursor, Settings, Solution, make_fit_timeline, messages, pad_axis
from .loss_map import compute_symmetric_range, make_map_panel


def make_plane_scene(setup: Setup[Settings]) -> Scene:
    solution = Solution(setup.sample)
    best, x, y, z = (
        solution.best,
        setup.make_axis(0),
        setup.make_axis(1),
        pad_axis(setup.make_axis("y"), 0.1),
    )

    def make_fit(first_weights: tuple[float, float]) -> Fit:
        return Fit(solution, np.append(first_weights, best.w[2:]), best.height)

    moved = {m.at: make_fit(m.moves["weights"]) for m in setup.moments if "weights" in m.moves}
    initial = moved.get(0) or make_fit((0, 0))
    stage_fits = {"tilt": initial, "system": initial, "solve": best}
    if solution.is_singular:
        null_vector = _compute_null_vector(solution)
        stage_fits["second"] = Fit(solution, best.w + null_vector, best.height)
        stage_fits["third"] = Fit(solution, best.w - null_vector, best.height)
    stage_fits["scores"] = best
    fits = [moved.get(tick, fit) for tick, fit in enumerate(stage_fits.values())]
    stages = [
        "tilt" if t in moved and name != "system" else name for t, name in enumerate(stage_fits)
    ]

    def make_weight_axis(j: int, feature_axis: Axis) -> Axis:
        radius = 1.6 * np.ptp(z.range) / np.ptp(feature_axis.range)
        bounds = compute_symmetric_range(radius, best.w[j])
        return Axis(("w₁", "w₂")[j], extend_range(bounds, [fit.w[j] for fit in fits]))

    X, axes = solution.centered[:, :2], (make_weight_axis(0, x), make_weight_axis(1, y))
    space_plot, title = Plot(messages("panels.plane"), x, y, z=z), messages("handles.tilt")
    notes = solution.make_notes(2) or [messages("notes.plane")]
    if (x.label, y.label) != ("x₁", "x₂"):
        notes.insert(0, messages("notes.symbols", first=x.label, second=y.label))
    return compose_scene(
        {
            "space": FunctionPanel(space_plot, lambda c: _make_plane(c.fit, x.range, y.range)),
            "above": setup.plot(messages("panels.above"), [setup.sample.points()]),
            "bowl": make_map_panel(solution, axes, X.T @ X / len(X), lambda fit: fit.w[:2], title),
            "card": CARD_PANEL,
        },
        Layout("space above bowl / space card card", (2.2, 1, 1), (1.1, 1)),
        make_fit_timeline(list(stage_fits), fits, stages),
        lambda cursor: narrate_fit(_describe_stage(cursor), cursor.fit, setup),
        {"fit": lambda cursor: cursor.fit.make_snapshot()},
        tracks={"fit": solution.track},
        notes=notes,
        idle=["squares"],
    )


def _compute_null_vector(solution: Solution) -> Floats:
    """A change of w that changes no prediction, large enough to see."""
    problem, basis = solution.model.problem, solution.model.problem.basis
    unit = np.arange(solution.data.d) == basis.find_collinear_terms().argmax()
    vector = unit - basis.solve_coefficients(basis.root @ unit)
    return np.asarray(0.85 * problem.spread * vector / np.abs(vector).max() / basis.scaling.scale)


def _make_plane(fit: Fit, x: Range, y: Range) -> list[Mark]:
    solution, rows = fit.solution, fit.solution.residual_rows
    dx, dy = np.linspace(*x, 9) - solution.means[0], np.linspace(*y, 9) - solution.means[1]
    z = fit.height + fit.w[0] * dx + fit.w[1] * dy[:, None]
    X = solution.data.X[rows, :2]
    start, end = (np.column_stack([X, values[rows]]) for values in (solution.data.y, fit.predicted))
    width, opacity, size = (2, 1, None) if len(rows) <= 30 else (1, 0.5, 2.0)
    return [
        Surface(Grid(x, y, z), opacity=0.6),
        Segments(start, end, "accent", width=width, opacity=opacity),
        Points(solution.sample.get_drawn_xy((0, 1, "y")), size=size),
    ]


def _describe_stage(cursor: FitCursor) -> Message:
    fit, solution, key = cursor.fit, cursor.fit.solution, cursor.stage
    if key == "solve" and solution.is_singular:
        key = "singular"
    if key == "scores":
        key = "one_y" if fit.scores["r2"] is None else "plane_scores"
    return messages(
        f"say.{key}",
        **fit.scores,
        variance=solution.constant.scores["mse"],
        w1=float(fit.w[0]),
        w2=float(fit.w[1]),
        b=fit.b,
        size=solution.data.d + 1,
        rank=solution.model.problem.basis.rank + 1,
    )
