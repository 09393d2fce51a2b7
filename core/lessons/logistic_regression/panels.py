"""The panels of logistic regression's rows and model, and of its sigmoid."""

from collections.abc import Callable, Sequence
from math import log
from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.models.linear.losses import sigmoid
from fitscope.models.linear.state import LinearState
from fitscope.numerics.polynomial_features import expand_polynomial
from fitscope.plots.data_panel import DataPanel, HasSample
from fitscope.plots.feature_slice import make_slice_notes, slice_polynomial
from fitscope.scene import (
    Axis,
    Color,
    Contours,
    Field,
    Label,
    LegendEntry,
    Line,
    Mark,
    Plot,
    Points,
    Polynomial,
    Range,
    Segments,
    Setup,
    make_horizontal_rule,
    stack_xy,
)
from fitscope.text import Message, format_number

from .runs import LogisticRun, RunCursor, Settings, messages

MAX_LOG_ODDS = 8  # on the sigmoid's axis
MAX_SIGMOID_ROWS = 300
PROBABILITY_RANGE = -0.14, 1.14
PROBABILITY_TICKS = [(0.0, "0"), (0.5, "0.5"), (1.0, "1")]


class FeatureSpace:
    """Draws a model over the rows: a curve over one feature, or a field over two."""

    def __init__(self, setup: Setup[Settings], x_range: Range | None = None) -> None:
        self.setup, self.x_range = setup, x_range or setup.get_range(0)
        self.has_one_feature = setup.data.d == 1
        self.columns = (0, "y") if self.has_one_feature else (0, 1)
        self._x = np.linspace(*self.x_range, 241)
        self._means = setup.data.X.mean(axis=0)

    def make_panel[C: HasSample](
        self,
        under: Callable[[C], Sequence[Mark]],
        over: Callable[[C], Sequence[Mark]] = lambda _: (),
        title: Message | None = None,
        keys: Sequence[LegendEntry] = (),
        **plot_options: Any,
    ) -> DataPanel[C]:
        setup, layers = self.setup, list[Mark]()
        legend = [*(LegendEntry(name, k) for k, name in enumerate(setup.class_names)), *keys]
        options: dict[str, Any] = {
            "x": Axis(setup.get_column_label(0), self.x_range),
            "legend": legend,
        }
        if self.has_one_feature:
            label = messages("axes.chance", name=setup.class_names[1])
            options["y"] = Axis(label, PROBABILITY_RANGE, ticks=PROBABILITY_TICKS)
            layers.append(make_horizontal_rule(0.5, color="faint", width=1, dash=True))
        title = title or messages("panels.curve" if self.has_one_feature else "panels.field")
        plot = setup.plot(title, layers, self.columns, **options | plot_options)
        # The sigmoid curve would hide the rows, so a small sample is drawn over it.
        is_on_top = self.has_one_feature and setup.data.n <= MAX_SIGMOID_ROWS
        size = 4.5 if is_on_top else None
        return DataPanel(
            setup, plot, under, over, lambda rows: [rows.points(self.columns, size=size)], is_on_top
        )

    def _compute_scores(self, state: LinearState) -> Floats:
        problem, conditioned = state.problem, state.conditioned
        terms = expand_polynomial(problem.basis.scaling.apply(self._x[:, None]), problem.powers)
        return np.asarray(terms @ conditioned[:-1] + conditioned[-1])

    def _make_polynomial(self, state: LinearState, threshold: float = 0.0) -> Polynomial:
        """wᵀx + b − `threshold` over the plot."""
        powers, scaling = state.problem.powers, state.problem.basis.scaling
        coef, intercept = state.conditioned[:-1], state.conditioned[-1] - threshold
        if not self.has_one_feature:
            return slice_polynomial(powers, coef, intercept, scaling, self._means)
        powers = np.column_stack([np.append(powers, 0), np.zeros(len(powers) + 1, np.intp)])
        center, scale = (scaling.center[0], 0.0), (scaling.scale[0], 1.0)
        return Polynomial(powers, np.append(coef, intercept), center, scale)

    def make_model_layers(self, state: LinearState) -> list[Mark]:
        """The probability as a tint, with the sigmoid curve or the contours at 0.1 and 0.9."""
        score = self._make_polynomial(state)
        if self.has_one_feature:
            field = Field([score], soft=True, color="muted", width=1)
            return [field, self.make_logistic_outline(state, "accent")]
        bands = [
            Contours(score, [log(p / (1 - p))], dash=True, label=format_number(p))
            for p in (0.1, 0.9)
        ]
        return [Field([score], soft=True, color="accent", width=3, label="ŷ = 0.5"), *bands]

    def make_logistic_outline(self, state: LinearState, color: Color) -> Mark:
        """The sigmoid curve over one feature, or the boundary over two."""
        if self.has_one_feature:
            return Line(stack_xy(self._x, sigmoid(self._compute_scores(state))), color, 3)
        return Field([self._make_polynomial(state)], fill=False, color=color, width=2.5)

    def make_least_squares_layers(self, state: LinearState) -> list[Mark]:
        """A linear fit to the labels, thresholded at ½."""
        width = 1.5 if self.has_one_feature else 2.5
        boundary = Field([self._make_polynomial(state, 0.5)], fill=False, color="bad", width=width)
        if not self.has_one_feature:
            return [boundary]
        return [boundary, Line(stack_xy(self._x, self._compute_scores(state)), "bad", 3)]


def make_notes(run: LogisticRun) -> list[Message]:
    scaling_notes = [messages("notes.standardised")] if run.setup.controls.standardize else []
    return [*scaling_notes, *make_slice_notes(run.setup), *run.notes]


def make_sigmoid_plot() -> Plot:
    limit = MAX_LOG_ODDS
    s = np.linspace(-limit, limit, 129)
    ticks = [(-limit, f"≤−{limit}"), (-4, "−4"), (0, "0"), (4, "4"), (limit, f"≥{limit}")]
    return Plot(
        messages("panels.sigmoid"),
        Axis(messages("axes.log_odds"), (-limit - 0.7, limit + 0.7), ticks=ticks),
        Axis("ŷ", PROBABILITY_RANGE, ticks=PROBABILITY_TICKS),
        [
            Line(stack_xy(s, sigmoid(s) * sigmoid(-s)), "muted", 1.5, dash=True),
            Line(stack_xy(s, sigmoid(s)), "accent"),
        ],
        legend=[LegendEntry("σ", "accent", "line"), LegendEntry("σ′", "muted", "dash")],
        hover="row",
    )


def make_sigmoid_layers(cursor: RunCursor, row: int) -> list[Mark]:
    """Each row at its log-odds, and the sigmoid's value and tangent for `row`."""
    sample, score, limit = cursor.sample, float(cursor.scores[row]), MAX_LOG_ODDS
    rows = sample.drawn_indices[:: -(-len(sample.drawn_indices) // MAX_SIGMOID_ROWS) | 1]
    # Rounded to a tenth of a pixel. Further digits would be most of a frame's bytes.
    log_odds = np.rint(np.minimum(np.maximum(cursor.scores[rows], -limit), limit) * 256) / 256
    classes = sample.data.y[rows].astype(np.intp)
    x, y = min(max(score, -limit), limit), sample.data.y.item(row)
    p, q = sigmoid(np.array((score, -score))).tolist()
    # The labels go in a corner that the curve does not cross.
    label_x, label_ys = (-4.6, (0.8, 0.6, 0.4)) if score >= 0 else (4.6, (0.66, 0.46, 0.26))
    values = {"marks.log_odds": score, "marks.chance": p, "marks.slope": p * q}
    return [
        Points(stack_xy(log_odds, classes), groups=classes, size=3, ids=sample.ids[rows]),
        Segments([(x, y)], [(x, p)], "muted", width=1),
        Line([(x + dx, p + p * q * dx) for dx in (-1.8, 1.8)], "ink", 1.5),
        Points([(x, p)], "ink", size=4.5),
        Points([(x, y)], "ink", size=7, hollow=True),
        *(
            Label((label_x, label_y), messages(key, value=format_number(value, 3)), centered=True)
            for label_y, (key, value) in zip(label_ys, values.items(), strict=True)
        ),
    ]
