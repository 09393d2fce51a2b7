"""One feature: from a line drawn by hand to the best one, in stages."""

import numpy as np

from fitscope.scene import (
    Axis,
    Bars,
    FunctionPanel,
    Handle,
    Label,
    Layout,
    Mark,
    Moves,
    Plot,
    Points,
    Scene,
    Setup,
    compose_scene,
    extend_range,
    make_horizontal_rule,
    make_vertical_rule,
)
from fitscope.text import Message

from .cards import CARD_PANEL, narrate_fit
from .fit import (
    Fit,
    FitCursor,
    Settings,
    Solution,
    make_data_panel,
    make_data_plot,
    make_fit_timeline,
    messages,
    pad_axis,
)
from .loss_map import compute_symmetric_range, make_map_panel

STAGES = ("guess", "means", "slope", "matrices", "scores")
HANDLE_FRACTIONS = {"left": 0.08, "right": 0.92}  # of the x axis


def make_line_scene(setup: Setup[Settings]) -> Scene:
    solution = Solution(setup.sample)
    plot = make_data_plot(setup, messages("panels.line"), y=pad_axis(setup.make_axis("y"), 0.06))
    (left, right), (bottom, top) = plot.x.range, plot.y.range
    handle_xs = {name: left + part * (right - left) for name, part in HANDLE_FRACTIONS.items()}
    moves = {moment.at: moment.moves for moment in setup.moments if moment.moves}
    fit, fits, handles, stages = _make_initial_fit(solution, plot), [], [], []
    for tick, stage in enumerate(STAGES):
        if tick:
            fit = Fit(solution, fit.w, solution.mean_y) if stage == "means" else solution.best
        fit, positions = _apply_moves(fit, handle_xs, moves.get(tick, {}))
        fits.append(fit)
        handles.append(positions)
        stages.append(stage if tick not in moves else "moved" if tick > 1 else "guess")

    def make_handles(cursor: FitCursor) -> list[Mark]:
        center = solution.means[0], solution.mean_y
        marker = Points([center], "good", size=8, shape="diamond", label="(x̄, ȳ)")
        positions = handles[cursor.tick].items()
        marks: list[Mark] = [
            Handle(name, xy, messages(f"handles.{name}")) for name, xy in positions
        ]
        return [marker, *marks] if cursor.tick else marks

    xs, ys = np.transpose([xy for positions in handles for xy in positions.values()])
    plot.x.range, plot.y.range = extend_range(plot.x.range, xs), extend_range(plot.y.range, ys)
    slopes = compute_symmetric_range(1.6 * (top - bottom) / (right - left), solution.best.w[0])
    axes = (
        Axis(messages("axes.slope"), extend_range(slopes, *(fit.w for fit in fits))),
        Axis(messages("axes.height"), extend_range((bottom, top), [fit.height for fit in fits])),
    )
    curvature, title = np.diag([np.mean(solution.centered**2), 1.0]), messages("handles.weights")
    blank = Axis("", (-0.05, 1.55), ticks=[])
    areas_plot = Plot(messages("panels.areas"), blank, blank, equal=True)
    return compose_scene(
        {
            "data": make_data_panel(setup, plot, make_handles, _make_guides),
            "bowl": make_map_panel(solution, axes, curvature, lambda f: (f.w[0], f.height), title),
            "areas": FunctionPanel(areas_plot, _make_areas),
            "card": CARD_PANEL,
        },
        Layout("data bowl areas / data card card", (2.5, 1.3, 1), (1.1, 1)),
        make_fit_timeline(STAGES, fits, stages),
        lambda cursor: narrate_fit(_describe_stage(cursor), cursor.fit, setup),
        {"fit": lambda cursor: cursor.fit.make_snapshot()},
        tracks={"fit": solution.track},
        notes=solution.make_notes(),
    )


def _make_initial_fit(solution: Solution, plot: Plot) -> Fit:
    """A poor line with round numbers. It depends on the axes, so it stays as points move."""
    (left, right), (bottom, top) = plot.x.range, plot.y.range
    w = float(f"{0.25 * (top - bottom) / (right - left):.1g}")
    b = bottom + 0.58 * (top - bottom) - w * (left + right) / 2
    b = round(b, -int(np.floor(np.log10((top - bottom) / 4))))
    return Fit(solution, np.array([w]), b + w * solution.means[0])


def _apply_moves(fit: Fit, handle_xs: dict[str, float], moves: Moves) -> tuple[Fit, Moves]:
    """The line after each of `moves` in turn, and the positions of its two handles."""
    solution = fit.solution
    positions = {name: (x, fit.predict(x)) for name, x in handle_xs.items()}
    for name, xy in moves.items():
        if name == "weights":
            fit = Fit(solution, np.array(xy[:1]), xy[1])
            positions = {name: (x, fit.predict(x)) for name, x in handle_xs.items()}
        elif name in positions:
            positions[name] = xy
    (x0, y0), (x1, y1) = positions.values()
    if moves.keys() & positions.keys() and x0 != x1:
        w = (y1 - y0) / (x1 - x0)
        fit = Fit(solution, np.array([w]), float(y0 + w * (solution.means[0] - x0)))
    return fit, positions


def _make_guides(cursor: FitCursor) -> list[Mark]:
    solution = cursor.fit.solution
    match cursor.stage:
        case "means" | "slope":
            return [
                make_vertical_rule(solution.means[0], color="faint", width=1.5, dash=True),
                make_horizontal_rule(solution.mean_y, color="faint", width=1.5, dash=True),
            ]
        case "scores":
            return [solution.constant.make_rule("muted", 2, dash=True, label="ȳ")]
        case "moved":
            return [solution.best.make_rule("muted", 2, dash=True, label=messages("marks.best"))]
    return []


def _make_areas(cursor: FitCursor) -> list[Mark]:
    """The line's mean square over that of the constant ȳ. R² is the fraction left uncovered."""
    if (r2 := cursor.fit.scores["r2"]) is None:
        return [Label((0.75, 0.75), messages("marks.no_variance"), "muted", centered=True)]
    side_ratio = (1 - r2) ** 0.5
    # A poor line's square is the larger, and then both shrink to fit.
    mse, variance = np.array([side_ratio, 1.0]) * 1.25 / max(side_ratio, 1.0)
    inner = min(mse, variance)
    outer_y = (inner + 1.25) / 2 if inner < 0.9 else 1.38
    variance_xy, mse_xy = (variance / 2, outer_y), (mse / 2, max(mse / 2, 0.08))
    if side_ratio > 1:
        variance_xy, mse_xy = (max(variance / 2, 0.2), max(variance / 2, 0.08)), (mse / 2, outer_y)
    return [
        Bars([(0, 0)], [(variance, variance)], "muted", fill=0.12),
        Bars([(0, 0)], [(mse, mse)], "accent", fill=0.22),
        Label(variance_xy, messages("marks.variance"), "muted", centered=True),
        Label(mse_xy, messages("scores.mse"), "accent", centered=True),
    ]


def _describe_stage(cursor: FitCursor) -> Message:
    fit, solution, key = cursor.fit, cursor.fit.solution, cursor.stage
    if solution.is_singular and key in ("slope", "matrices"):
        key = "one_x"
    if key == "scores" and fit.scores["r2"] is None:
        key = "one_y"
    return messages(
        f"say.{key}",
        **fit.scores,
        least=solution.best.scores["mse"],
        variance=solution.constant.scores["mse"],
        w=float(fit.w[0]),
        b=fit.b,
        x=float(solution.means[0]),
        y=solution.mean_y,
    )
