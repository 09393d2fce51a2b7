"""The next step of logistic regression, as a formula and as a table of each row's terms."""

from collections.abc import Sequence

import numpy as np

from fitscope.models.linear.losses import sigmoid
from fitscope.scene import Formula, Table, Text, format_factor
from fitscope.text import Message

from .runs import RunCursor, messages

MAX_WRITTEN_WEIGHTS = 3  # in one formula, the intercept included


def make_update_formula(cursor: RunCursor) -> Formula:
    """The next step: for all the weights if there are at most MAX_WRITTEN_WEIGHTS, else for w₁."""
    weights, gradient, rate = cursor.state.weights, cursor.gradient.round(12), cursor.model.rate
    x, is_whole = cursor.feature_symbol, len(weights) <= MAX_WRITTEN_WEIGHTS
    name, row = ("(w, b)", f"({x}_i, 1)") if is_whole else ("w_1", f"{x}_{{i1}}")
    tex = rf"\frac{{1}}{{n}}\sum (\hat{{y}}_i - y_i) {row}"
    if cursor.model.objective.penalty.is_active:
        # Written out beside three vectors, the penalty would shrink the formula's font.
        tex = r"\nabla J" if is_whole else rf"[{tex} + \lambda w_1]"
    tex = rf"{name} - \alpha \cdot {tex} = #w - #rate \cdot #slope = #next"
    updated = weights - rate * gradient
    if is_whole:
        return Formula(tex, w=weights, rate=rate, slope=gradient, next=updated)
    return Formula(tex, w=weights[0], rate=rate, slope=format_factor(gradient[0]), next=updated[0])


def make_working(cursor: RunCursor, current: Sequence[int] = ()) -> Table | None:
    """Each row's term of the gradient, for the same weights as `make_update_formula`."""
    if not cursor.sample.is_small:
        return None
    objective, s = cursor.model.objective, cursor.scores
    feature_count = 2 if len(cursor.state.weights) == MAX_WRITTEN_WEIGHTS else 1
    z, y = objective.design[:, :feature_count], objective.targets
    loss, residual = objective.loss.compute_value(s, y), objective.loss.residual(s, y)
    terms = np.column_stack([loss, residual, residual[:, None] * z])
    columns = np.column_stack([z, y, s, sigmoid(s), terms])
    rows: list[list[object]] = [[i + 1, *row] for i, row in enumerate(columns.tolist())]
    rows.append([messages("working.mean"), *[""] * (feature_count + 3), *terms.mean(axis=0)])
    symbols = [cursor.feature_symbol + subscript for subscript in "₁₂"[:feature_count]]
    header: list[Text] = [Message("scene.row"), *symbols, "y", messages("working.log_odds"), "ŷ"]
    header += [messages("working.loss"), "ŷ − y", *(f"(ŷ − y) {symbol}" for symbol in symbols)]
    return Table(header, rows, current)
