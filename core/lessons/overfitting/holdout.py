"""What the overfitting views share: the split of the rows, the plot of fits, and the axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.data.splitting import held_out
from fitscope.data.training_data import Data
from fitscope.datasets import true_function
from fitscope.errors import InputError
from fitscope.plots.axis_limits import make_limit_rule
from fitscope.plots.feature_slice import complete_rows
from fitscope.scene import (
    Axis,
    Color,
    LegendEntry,
    Line,
    Mark,
    Plot,
    Points,
    Setup,
    Table,
    Text,
    stack_xy,
)
from fitscope.scene.sample import MAX_WORKING_ROWS
from fitscope.text import Message, format_number

from .polynomials import Fit, PolynomialFitter, messages

TRAINING_COLOR: Color = 0
HELD_OUT_COLOR: Color = 1


class Split:
    def __init__(self, setup: Setup[Any], held_out_fraction: float) -> None:
        self.setup, data, ids, source = setup, setup.data, setup.sample.ids, setup.original.data
        # The source's rows are split, so that adding or erasing a row moves no other.
        source_mask, mask = np.zeros(source.n, dtype=bool), np.zeros(data.n, dtype=bool)
        if source.n > 1 and round(held_out_fraction * source.n):
            source_mask = held_out(source, held_out_fraction, setup.seed)
        mask[ids >= 0] = source_mask[ids[ids >= 0]]
        self.training_rows: Ints = np.flatnonzero(~mask)
        self.held_out_rows: Ints = np.flatnonzero(mask)
        # Random draws are by these ids, which number the source's training rows from 0.
        self.source_training_count = int((~source_mask).sum())
        self.training_ids: Ints = ids[self.training_rows]
        is_source = self.training_ids >= 0
        self.training_ids[is_source] = (~source_mask).cumsum()[self.training_ids[is_source]] - 1
        if len(self.training_rows) < 3:
            raise InputError("rows", messages("few_rows", count=len(self.training_rows)))
        self.train, self.test = data.select_rows(self.training_rows), data.select_rows(mask)
        self._x = np.linspace(*setup.get_range(0), 241)
        self.curve_X = complete_rows(self._x[:, None], data.X.mean(axis=0))
        self._feature_labels = [setup.get_column_label(column) for column in range(data.d)]
        self.true_function = true_function(setup.spec)
        self._y_range = low, high = setup.get_range("y")
        self._curve_limits = low - 20 * (high - low), high + 20 * (high - low)

    def make_fitter(
        self, degree: int, train: Data | None = None, test: Data | None = None
    ) -> PolynomialFitter:
        train, test = train or self.train, test or self.test
        return PolynomialFitter(train, test, degree, self.curve_X, self._feature_labels)

    def make_line(self, curves: Floats, color: Color = "ink", **style: Any) -> Line:
        """One curve, or a stack of curves separated by NaN."""
        stride = curves.ndim  # a stack takes every second point, to keep frames small
        y = np.atleast_2d(np.clip(curves, *self._curve_limits))[:, ::stride]
        x = np.tile(np.append(self._x[::stride], np.nan), len(y))
        y = np.column_stack([y, np.full(len(y), np.nan)]).ravel()
        return Line(stack_xy(x, y)[:-1], color, **style)

    def make_points(self, rows: Ints, color: Color, **style: Any) -> Points:
        """Those of `rows` that are drawn."""
        sample = self.setup.sample
        rows = (
            rows[np.isin(rows, sample.drawn_indices)]
            if len(sample.drawn_indices) < sample.data.n
            else rows
        )
        xy = stack_xy(sample.data.X[rows, 0], sample.data.y[rows])
        size = float(np.clip(60 / np.sqrt(len(sample.drawn_indices)), 2, 5.5))
        return Points(xy, color, ids=sample.ids[rows], size=size, **style)

    def make_plot(
        self, title_key: str, layers: Sequence[Mark], legend: Sequence[LegendEntry]
    ) -> Plot:
        """The data plot, with the true function under `layers` if it is known."""
        if self.true_function:
            truth = self.make_line(self.true_function(self.curve_X), "muted", width=1.5, dash=True)
            layers, legend = (
                [truth, *layers],
                [*legend, LegendEntry(messages("truth"), "muted", "dash")],
            )
        low, high = self._y_range
        y = Axis(
            self.setup.get_column_label("y"), (low - (high - low) / 10, high + (high - low) / 10)
        )
        return self.setup.plot(messages(title_key), layers, (0, "y"), legend=legend, y=y)

    def make_residual_table(self, fit: Fit, rows: Ints) -> Table | None:
        """The training error of `fit`, for each of its `rows`."""
        if len(rows) > MAX_WORKING_ROWS:
            return None
        y = self.setup.data.y[rows]
        columns = y, fit.predicted, fit.predicted - y, (fit.predicted - y) ** 2
        header = self.setup.get_column_label("y"), "ŷ", "ŷ − y", "(ŷ − y)²"
        return self.make_row_table(rows, header, columns, [fit.training_mse])

    def make_row_table(
        self, rows: Ints, header: Sequence[Text], columns: Sequence[Floats], means: Sequence[float]
    ) -> Table:
        """Each row's number, x and `columns`, and then the `means` of the last columns."""
        cells = np.column_stack([self.setup.data.X[rows, 0], *columns]).tolist()
        body = [[row + 1, *values] for row, values in zip(rows.tolist(), cells, strict=True)]
        footer = [messages("mean"), *[""] * (1 + len(columns) - len(means)), *means]
        header = [Message("scene.row"), self.setup.get_column_label(0), *header]
        return Table(header, [*body, footer], current=[len(rows)])


def make_log_axis(label: Text, low: float, high: float, max_tick_count: int = 5) -> Axis:
    """With ticks at round numbers, for a range of any length."""
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    for mantissas in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        values = np.outer(decades, mantissas).ravel()
        values = values[(values >= low) & (values <= high)]
        if len(values) <= max_tick_count:
            break
    values = values[:: len(values) // (max_tick_count + 1) + 1]
    return Axis(
        label, (low, high), log=True, ticks=[(v, format_number(v)) for v in values.tolist()]
    )


def clip_errors(errors: Floats, best_error: float, y: Floats) -> tuple[Floats, list[Mark]]:
    """`errors` clipped to limits around `best_error` and the variance of `y`, and a rule for each
    limit that they reach. An error of 0, or a huge one, would flatten the rest on a log axis."""
    variance = float(y.var()) or 1.0
    floor = 10 ** np.floor(np.log10(np.clip(best_error / 10, variance / 1e6, variance / 1e3)))
    ceiling = 10 ** np.ceil(np.log10(max(300 * variance, 10 * best_error)))
    rules: list[Mark] = [make_limit_rule("≤", floor)] if (errors < floor).any() else []
    rules += [make_limit_rule("≥", ceiling)] if (errors > ceiling).any() else []
    return np.clip(errors, floor, ceiling), rules


def make_error_axis(errors: Floats) -> Axis:
    """A log scale that holds `errors`, as `clip_errors` returns them."""
    ends = np.nanmin(errors), np.nanmax(errors)
    margin = 1.05 * (ends[1] / ends[0]) ** 0.06  # room for the handle
    low, high = np.floor(4 * np.log10(ends[0] / margin)), np.ceil(4 * np.log10(ends[1] * margin))
    return make_log_axis(messages("mse"), 10 ** (low / 4), 10 ** (high / 4))


def make_degree_axis(max_degree: int) -> Axis:
    ticks = [(degree, str(degree)) for degree in range(1, max_degree + 1)]
    return Axis(messages("degree"), (0.4, max_degree + 0.6), ticks=ticks)
