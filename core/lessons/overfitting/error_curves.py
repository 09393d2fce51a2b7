"""A sweep of fits, beside their training and held-out errors."""

from collections.abc import Sequence

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.plots.curve_panel import Curve, CurvePanel
from fitscope.scene import (
    Block,
    Card,
    Cell,
    Formula,
    FunctionPanel,
    Handle,
    Layers,
    Layout,
    LegendEntry,
    Line,
    Mark,
    Narration,
    Note,
    Panel,
    Plot,
    Scene,
    Snapshot,
    Table,
    compose_scene,
    make_metrics,
    make_sweep_timeline,
    make_vertical_rule,
    stack_xy,
)
from fitscope.scene.snapshot import Subset
from fitscope.text import Message

from .fit_sweeps import FitSweep
from .holdout import HELD_OUT_COLOR, TRAINING_COLOR, Split, clip_errors, make_error_axis
from .polynomials import Fit, messages

NEAR_BEST_RATIO = 1.25  # a held-out error within this factor of the best is called close to it
MAX_LOST_FRACTION = 0.25  # of the variance that the best fit explains; a greater loss underfits
WIDE_GAP_RATIO = 2  # of the held-out error to the training error
MIN_RELATIVE_ERROR = 1e-12  # of the variance of y; a smaller error is rounding error


def make_degree_picker(degree: int, max_degree: int) -> Table:
    """A row of buttons for the degrees up to `max_degree`, with `degree` selected."""
    choices = [Cell(d, strong=d == degree, sets={"degree": d}) for d in range(1, max_degree + 1)]
    return Table([], [[messages("degree"), *choices]], row_headers=True)


def make_sweep_scene(split: Split, sweep: FitSweep, card_header: Sequence[Block] = ()) -> Scene:
    data, fits, has_held_out = split.setup.data, sweep.fits, split.test.n > 0
    errors = np.array([(fit.training_mse, fit.held_out_mse) for fit in fits])
    floored_errors = np.maximum(errors, MIN_RELATIVE_ERROR * data.y.var())
    best_tick = int(floored_errors[:, 1].argmin()) if has_held_out else len(fits) - 1
    y_variance = float(split.train.y.var())

    def get_label(tick: int) -> Message:
        return messages(f"at.{sweep.name}", value=sweep.values[tick])

    def make_equations(tick: int) -> Layers:
        row_count = len(sweep.get_training_rows(tick))
        key = "fitted" if row_count < data.n else "fitted_all"
        notes = [Note(messages(key, count=row_count, fit=fits[tick].format_equation()))]
        if has_held_out and sweep.refit_all_rows:
            equation = sweep.refit_all_rows(tick).format_equation()
            notes.append(Note(messages("refitted", count=data.n, fit=equation)))
        return notes

    def narrate(tick: int) -> Narration:
        fit, rows = fits[tick], sweep.get_training_rows(tick)
        key = (
            _classify_fit(sweep.name, floored_errors, tick, y_variance)
            if has_held_out
            else "untested"
        )
        values = {"training": fit.training_mse, "held_out": fit.held_out_mse}
        metrics = make_metrics(
            messages, training_mse=fit.training_mse, held_out_mse=fit.held_out_mse
        )
        return Narration(
            messages(f"say.{key}", at=get_label(tick), **values),
            _make_formula(fit, len(rows), split.test.n),
            metrics[: 1 + has_held_out],
            split.make_residual_table(fit, rows),
        )

    def make_snapshot(tick: int) -> Snapshot:
        model_X = sweep.make_features(data.X) if sweep.make_features else None
        subsets: dict[Subset, Ints] = {"training": sweep.get_training_rows(tick)}
        subsets["held_out"] = split.held_out_rows
        return Snapshot(sweep.make_track(tick), data=data, model_X=model_X, subsets=subsets)

    card = Card(messages("legendre_sum" if sweep.name == "steps" else "polynomial"), card_header)
    rate, at = min(6, len(fits) / 8), range(len(fits))
    if sweep.name == "degree":
        rate, at = 1.2, range(1, len(fits) + 1)
    return compose_scene(
        {
            "fit": _make_fit_panel(split, sweep),
            "errors": _make_error_panel(split, sweep, errors[:, : 1 + has_held_out], best_tick),
            "polynomial": FunctionPanel(card, make_equations),
        },
        Layout("fit errors / fit polynomial", (1.25, 1), (1.4, 1)),
        make_sweep_timeline(sweep.values, rate, get_label, at),
        narrate,
        {"fit": make_snapshot},
        tracks={"fit": sweep.make_track(best_tick)},
    )


def _make_fit_panel(split: Split, sweep: FitSweep) -> Panel[int]:
    """The training rows are a moving layer only in a sweep of the row count."""
    has_moving_rows = sweep.name == "rows"
    if has_moving_rows:
        rows = [split.make_points(split.held_out_rows, HELD_OUT_COLOR, opacity=0.55)]
        legend = [LegendEntry(messages("training"), TRAINING_COLOR)]
    else:
        rows = [split.make_points(split.training_rows, TRAINING_COLOR)]
        rows.append(split.make_points(split.held_out_rows, HELD_OUT_COLOR))
        legend = [LegendEntry(messages("rows.training", count=split.train.n), TRAINING_COLOR)]
    if split.test.n:
        legend.append(LegendEntry(messages("rows.held_out", count=split.test.n), HELD_OUT_COLOR))

    def make_layers(tick: int) -> Layers:
        line = split.make_line(sweep.fits[tick].curve, width=3)
        if has_moving_rows:
            return [split.make_points(sweep.get_training_rows(tick), TRAINING_COLOR), line]
        return [line]

    return FunctionPanel(split.make_plot("fit", rows, legend), make_layers)


def _make_error_panel(split: Split, sweep: FitSweep, errors: Floats, best_tick: int) -> Panel[int]:
    """`errors` has a column of training errors, and one of held-out errors if there are any."""
    errors, limit_rules = clip_errors(errors, errors[:, -1].min(), split.setup.data.y)
    series = [("training", TRAINING_COLOR), ("held_out", HELD_OUT_COLOR)][: errors.shape[1]]
    x, is_learning_curve = np.array(sweep.values, dtype=float), sweep.name == "rows"
    best_rule = make_vertical_rule(
        x[best_tick], color="good", width=1.5, dash=True, label=messages("best")
    )
    best_rules = [best_rule] if split.test.n and not is_learning_curve else []

    def make_handle(tick: int) -> list[Mark]:
        xy = x[tick], float(errors[tick, -1])
        return [Handle("sweep", xy, sweep.axis.label, ("timeline", None), series[-1][1])]

    title = messages("learning_curve" if is_learning_curve else "errors")
    legend = [LegendEntry(messages(key), color, "line") for key, color in series]
    y = make_error_axis(errors)
    return CurvePanel[int](
        Plot(title, sweep.axis, y, limit_rules, legend=legend, tap=("timeline", None)),
        [Curve(Line(stack_xy(x, errors[:, j]), color), int) for j, (_, color) in enumerate(series)],
        under=lambda tick: best_rules if tick >= best_tick else [],
        over=make_handle,
    )


def _classify_fit(sweep_name: str, errors: Floats, tick: int, y_variance: float) -> str:
    """The entry under `say` for the fit at `tick`. `errors` is (ticks, 2): training, held out."""
    training, held_out = errors.T
    best, has_wide_gap = int(held_out.argmin()), held_out[tick] > WIDE_GAP_RATIO * training[tick]
    if sweep_name == "rows":
        return "gap" if has_wide_gap else "no_gap"
    if tick == best:
        return "best"
    if held_out[tick] <= NEAR_BEST_RATIO * held_out[best]:
        # In noisy data even a constant is near the best held-out error, so test the training error.
        tolerance = max(MAX_LOST_FRACTION * (y_variance - training[best]), 0.1 * training[best])
        return "under" if training[tick] - training[best] > tolerance else "close"
    # The curve need not be U-shaped: by chance, the best fit can be more flexible than an overfit.
    less_flexible = held_out[tick + 1 :] if sweep_name == "lam" else held_out[:tick]
    is_past_best = tick < best if sweep_name == "lam" else tick > best
    is_worse = held_out[tick] > NEAR_BEST_RATIO * less_flexible.min(initial=np.inf)
    return "over" if is_past_best or (has_wide_gap and is_worse) else "under"


def _make_formula(fit: Fit, training_count: int, held_out_count: int) -> Formula:
    tex = r"\mathrm{MSE} = \tfrac{1}{n}\sum (\hat{y} - y)^2 \qquad #training \; #a / #n = #A"
    values = {"a": fit.training_mse * training_count, "n": training_count, "A": fit.training_mse}
    if held_out_count:
        tex += r" \qquad #held \; #b / #m = #B"
        values |= {
            "b": fit.held_out_mse * held_out_count,
            "m": held_out_count,
            "B": fit.held_out_mse,
        }
    return Formula(tex, **values, training=messages("on_training"), held=messages("on_held"))
