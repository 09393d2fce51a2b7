"""One extra point moves away from the line, and the least-squares line follows it."""

from dataclasses import replace
from operator import attrgetter

import numpy as np

from fitscope.arrays import Floats
from fitscope.plots.curve_panel import Curve, CurvePanel
from fitscope.scene import (
    Axis,
    Color,
    CursorTimeline,
    Handle,
    Layout,
    Line,
    Mark,
    Narration,
    Plot,
    Points,
    Sample,
    Scene,
    Segments,
    Setup,
    Snapshot,
    Timeline,
    compose_scene,
    compute_axis_range,
    extend_range,
    stack_xy,
)

from .cards import narrate_fit
from .fit import (
    SCORE_LABELS,
    Fit,
    FitCursor,
    Settings,
    Solution,
    make_data_panel,
    make_data_plot,
    messages,
)

FRACTIONS = np.linspace(0, 1, 41)  # of the distance from the line to the handle, by tick


def make_outlier_scene(setup: Setup[Settings]) -> Scene:
    clean = Solution(setup.sample)
    (left, right), (bottom, top) = setup.get_range(0), setup.get_range("y")
    height, is_rising = top - bottom, clean.best.w[0] >= 0
    moves = [moment.moves["outlier"] for moment in setup.moments if "outlier" in moment.moves]
    x, y = moves[-1] if moves else (right if is_rising else left, bottom - 0.4 * height)
    start_y = clean.best.predict(x)
    X = np.vstack([np.append(x, clean.means[1:]), clean.data.X])
    data = replace(clean.data, X=X, y=np.append(y, clean.data.y))
    # A point on the line does not change it, and the solution is linear in y, so the line at each
    # tick is interpolated between two fits.
    final = Solution(Sample(data, np.append(-(2**31), setup.sample.ids)))
    ys = start_y + FRACTIONS * (y - start_y)

    def get_cursor(tick: int) -> FitCursor:
        w = clean.best.w + FRACTIONS[tick] * (final.best.w - clean.best.w)
        solution = final.replace_targets(np.append(ys[tick], clean.data.y))
        return FitCursor(tick, "outlier", Fit(solution, w, solution.mean_y), setup.sample)

    def make_snapshot(cursor: FitCursor) -> Snapshot:
        return Snapshot(Solution(Sample(cursor.fit.solution.data, final.sample.ids)).track)

    distances = np.abs(ys - start_y)
    first, last = get_cursor(0).fit.residuals, get_cursor(-1).fit.residuals
    rmse, mae, percent = np.transpose(
        [_score_residuals((1 - t) * first + t * last) for t in FRACTIONS]
    )

    def make_outlier(cursor: FitCursor) -> list[Mark]:
        color: Color = "bad" if FRACTIONS[cursor.tick] == 1 else "faint"
        return [
            Handle("outlier", (x, y), messages("handles.outlier"), color=color),
            Points([(x, ys[cursor.tick])], "bad", size=7, label=messages("marks.outlier")),
        ]

    def make_curve(values: Floats, color: Color, name: str = "") -> Curve[FitCursor]:
        line = Line(stack_xy(distances, values), color, label=SCORE_LABELS.get(name))
        return Curve(line, attrgetter("tick"))

    def narrate(cursor: FitCursor) -> Narration:
        distance, fit = distances[cursor.tick], cursor.fit
        values = {"gone": distance, "before": clean.best.w[0], "share": percent[cursor.tick]}
        say = messages("say.outlier" if distance else "say.inlier", w=fit.w[0], **values)
        return narrate_fit(say, fit, setup)

    plot = make_data_plot(setup, messages("panels.line"))
    margins = (right - left) * np.array([0.08, 1.0] if is_rising else [1.0, 0.08])  # for its square
    plot.x.range = extend_range((left - margins[0], right + margins[1]), x)
    plot.y.range = extend_range((bottom - 0.5 * height, top), y, start_y)
    plot.layers = [
        clean.best.make_rule("muted", 2, dash=True, label=messages("marks.without")),
        Segments([(x, start_y)], [(x, y)], "faint", dash=True),
    ]
    x_axis = Axis(
        messages("axes.gone"), (0, compute_axis_range(distances, 1.3 * height, pad=0.02)[1])
    )
    return compose_scene(
        {
            "data": make_data_panel(setup, plot, make_outlier),
            "errors": CurvePanel(
                Plot(
                    messages("panels.errors"),
                    x_axis,
                    Axis("", (0, compute_axis_range(0, rmse, pad=0.2)[1])),
                ),
                [make_curve(rmse, "accent", "rmse"), make_curve(mae, "muted", "mae")],
            ),
            "share": CurvePanel(
                Plot(messages("panels.share"), x_axis, Axis("%", (0, 100))),
                [make_curve(percent, "bad")],
            ),
        },
        Layout("data errors / data share", (1.8, 1)),
        CursorTimeline(
            Timeline(range(len(FRACTIONS)), 10),
            get_cursor,
            lambda tick: messages("moved", gone=distances[tick]),
            lambda _: "outlier",
        ),
        narrate,
        {"fit": make_snapshot, "without": lambda _: Snapshot(clean.track)},
        tracks={"fit": final.track, "without": clean.track},
        notes=clean.make_notes(),
    )


def _score_residuals(r: Floats) -> tuple[float, float, float]:
    """From the residuals: RMSE, MAE, and the outlier's percentage of the sum of squares."""
    total = float(r @ r)
    percent = round(100 * r.item(0) ** 2 / (total or 1.0), 1)
    return (total / len(r)) ** 0.5, np.abs(r).sum() / len(r), percent
