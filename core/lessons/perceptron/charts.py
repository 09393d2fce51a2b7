"""Charts of the perceptron's two error measures, and of its convergence bound."""

import numpy as np

from fitscope.arrays import Floats
from fitscope.plots.curve_panel import Curve, CurvePanel
from fitscope.scene import (
    Axis,
    Color,
    FunctionPanel,
    Label,
    LegendEntry,
    Line,
    Mark,
    Panel,
    Plot,
    Points,
    Segments,
    compute_axis_range,
    stack_xy,
)
from fitscope.text import format_number

from .runs import SHUFFLED_RUN_COLORS, Cursor, Run, text


def make_step_curve(x: Floats, y: Floats) -> Floats:
    """Each y holds until the next x. Point i becomes vertex 2i."""
    return stack_xy(np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1])


def make_history_panel(run: Run, shuffled_runs: list[Run], measure: str) -> Panel[Cursor]:
    """`measure` after each update."""
    is_count = measure == "mistakes"
    legend = [LegendEntry(text("stopped"), "ink", "hollow")] if shuffled_runs and is_count else []

    def make_curve(source: Run, color: Color, width: float) -> Curve[Cursor]:
        values = source.series[measure]
        # The zero weights before a move at step 0 are never shown.
        values = values[np.maximum(np.arange(len(values)), source.find_index(0))]
        xy = (make_step_curve if is_count else stack_xy)(source.clock_values.astype(float), values)

        def make_stop_marker(cursor: Cursor) -> list[Mark]:
            if legend and (index := source.find_index(cursor.position)) in source.outcomes:
                return [Points([xy[2 * index]], color, size=9, shape="circle", hollow=True)]
            return []

        return Curve(
            Line(xy, color, width),
            lambda cursor: source.find_index(cursor.position) * (2 if is_count else 1),
            over=make_stop_marker,
        )

    counts = [np.nan if (c := s.pocket_mistakes) is None else c[0] for s in run.track.states]
    pocket_xy = make_step_curve(run.clock_values.astype(float), np.array(counts, dtype=float))

    def make_pocket_line(cursor: Cursor) -> list[Mark]:
        has_pocket = is_count and cursor.state.pocket is not None
        return [Line(pocket_xy, "good", 3, upto=2 * cursor.index)] if has_pocket else []

    others = zip(shuffled_runs, SHUFFLED_RUN_COLORS, strict=False)
    curves = [
        *(make_curve(other, color, 1.5) for other, color in others),
        make_curve(run, "ink", 2),
    ]
    max_step, max_value = np.vstack([curve.line.xy for curve in curves]).max(0)
    end = 10 * max(np.ceil(max_step / 10), 1)  # rounded up, so as not to reveal the last step
    top = max_value or 1.0
    x = Axis(text("updates"), (-0.04 * end, 1.04 * end))
    y = Axis(text(f"{measure}_axis"), (-0.06 * top, 1.1 * top))
    return CurvePanel(Plot(text(measure), x, y, legend=legend), curves, make_pocket_line)


def make_profile_panel(run: Run, measure: str) -> Panel[Cursor]:
    """`measure` as a function of the intercept, with w fixed."""
    is_count, values = measure == "mistakes", run.series[measure]
    states = zip(run.track.models, run.weights, strict=True)
    max_score = max(np.abs(model.data.X @ w[:-1]).max() for model, w in states) or 1.0
    low, high = compute_axis_range(-max_score * 0.8, max_score * 0.8, run.weights[:, -1])
    b = np.linspace(low, high, 241)

    def make_layers(cursor: Cursor) -> list[Mark]:
        counts, totals = np.zeros(len(b)), np.zeros(len(b))
        for y in (-1, 1):
            # With the margins sorted and b left out, the mistakes at each b are a prefix.
            margins = np.sort(y * (cursor.scores[cursor.signs == y] - cursor.weights[-1]))
            class_counts = margins.searchsorted(-y * b, "right")
            counts += class_counts
            totals -= np.append(0, margins.cumsum())[class_counts] + class_counts * y * b
        xy = make_step_curve(b, counts) if is_count else stack_xy(b, totals / cursor.data.n)
        return [
            Line(xy, "muted", 2),
            Points([(cursor.weights[-1], values[cursor.index])], size=5.5),
        ]

    ticks = [float(f"{end * 0.6:.1g}") for end in (low, 0, high)]
    row_count = max(moment.sample.data.n for moment in run.setup.moments)
    top = row_count if is_count else max(0.45 * high, 1.1 * values.max())
    x = Axis(text("intercept"), (low, high), ticks=[(tick, format_number(tick)) for tick in ticks])
    y = Axis(text(f"{measure}_axis"), (-0.06 * top, 1.05 * top))
    return FunctionPanel(Plot(text(f"{measure}_profile"), x, y), make_layers)


def make_bound_panel(run: Run) -> Panel[Cursor]:
    """After k updates, kγ ≤ ‖w̃‖/η ≤ R√k. The two limits meet at k = (R/γ)²."""
    margin = run.margin
    low, high = (margin.gamma / 2, 2.5 * margin.gamma * margin.bound) if margin else (1, 100)
    x = Axis(text("updates_k"), (0.8, 1.8 * (margin.bound if margin else 100)), log=True)
    xy = run.make_series(np.linalg.norm(run.weights, axis=1) / run.setup.controls.learning_rate)
    xy[run.unedited_state_count :] = xy[run.clock_values == 0] = np.nan

    def make_layers(cursor: Cursor) -> list[Mark]:
        if not cursor.margin:
            keys = "none", "edited" if margin else "no_margin"
            lines = zip(np.geomspace(high, low, 16)[7:9], keys, strict=True)
            center = np.sqrt(np.prod(x.range))
            return [Label((center, y), text(f"why.{key}"), "muted", True) for y, key in lines]
        (R, gamma, _), bound = cursor.margin, cursor.margin.bound
        vertices, k = [(1, gamma), (bound, gamma * bound), (1, R)], bound**0.45
        return [
            Line(vertices, "accent", 2, fill=0.1),
            Label((k / 1.3, 1.45 * R * np.sqrt(k)), "R√k", "accent", centered=True),
            Label((k * 1.3, gamma * k / 1.15), "γk", "accent", centered=True),
            Segments([vertices[1]], [(bound, gamma / 1.3)], "bad", dash=True),
            Label((bound, gamma / 1.5), text("bound_is", bound=bound), "bad", centered=True),
            Line(xy, "ink", 2.5, upto=cursor.index),
        ]

    plot = Plot(text("bound"), x, Axis(text("length"), (low, high), log=True))
    return FunctionPanel(plot, make_layers)
