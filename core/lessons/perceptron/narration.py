"""The perceptron's next update as sentences, a formula, metrics and a table."""

import numpy as np

from fitscope.scene import Cell, Formula, Metric, Narration, Table, Text
from fitscope.text import Message

from .runs import Cursor, Run, get_product_label, text

MAX_FEATURES = 3  # in a formula or a table


def narrate(cursor: Cursor, shuffled_runs: list[Run]) -> Narration:
    row = cursor.row
    return Narration(
        _describe_end(cursor, shuffled_runs) if row is None else _describe_update(cursor, row),
        _make_formula(cursor),
        _make_metrics(cursor),
        _make_working_table(cursor) if cursor.sample.is_small else None,
    )


def _describe_update(cursor: Cursor, row: int) -> list[Text]:
    margin = float(cursor.signs[row] * cursor.scores[row])
    if cursor.index in cursor.run.repeats:
        cause = text("again", row=row + 1, step=cursor.run.repeats[cursor.index])
    elif not cursor.weights.any():
        cause = text("blank", row=row + 1)
    else:
        cause = text("wrong" if margin < 0 else "on_boundary", row=row + 1, margin=margin)
    x, b = cursor.data.X[row], float(cursor.model.params.learning_rate * cursor.signs[row])
    return [
        cause,
        text("moves_many", b=b) if len(x) > MAX_FEATURES else text("moves", w=b * x, b=b),
    ]


def _describe_end(cursor: Cursor, shuffled_runs: list[Run]) -> list[Text]:
    run, state, margin = cursor.run, cursor.state, cursor.margin
    if not cursor.mistake_count:
        summary = text("converged", count=state.step)
        if any(other.seek(cursor.position).next_state for other in shuffled_runs):
            return [summary, text("others_go_on")]
        return [summary, text("allowed", bound=margin.bound)] if margin else [summary]
    summary = text("remain", count=cursor.mistake_count, step=state.step)
    if state.pocket_mistakes is not None:
        return [summary, text("kept", count=int(state.pocket_mistakes[0]))]
    if cursor.index in run.repeats:
        return [summary, text("cycle", count=state.step - run.repeats[cursor.index])]
    if margin:
        return [summary, text("will_stop", bound=margin.bound)]
    is_separable = run.margin and cursor.sample is run.setup.sample
    return [summary, text("separable" if is_separable else "may_not_stop")]


def _make_formula(cursor: Cursor) -> Formula:
    w, x, indices = r"(w;\, b)", r"(x;\, 1)", list(range(len(cursor.weights)))
    if cursor.data.d > MAX_FEATURES:
        w, x, indices = r"(w_1, w_2;\, b)", r"(x_1, x_2;\, 1)", [0, 1, -1]
    if cursor.row is None:
        tex = rf"{w} = #here \qquad \min_i \, y_i (w^\top x_i + b) = #least"
        min_margin = float((cursor.signs * cursor.scores).min())
        return Formula(tex, here=cursor.weights[indices], least=min_margin)
    return Formula(
        rf"{w} + \eta y {x} = #here #sign #rate \cdot #x = #there",
        here=cursor.weights[indices],
        sign="\u2005+\u2005" if cursor.signs[cursor.row] > 0 else "\u2005−\u2005",
        rate=cursor.model.params.learning_rate,
        x=np.append(cursor.data.X[cursor.row], 1)[indices],
        there=cursor.run.weights[cursor.index + 1, indices],
    )


def _make_metrics(cursor: Cursor) -> list[Metric]:
    criterion = float(cursor.run.series["criterion"][cursor.index])
    metrics = [
        Metric("mistakes", cursor.mistake_count, text("mistakes_axis")),
        Metric("criterion", criterion, text("criterion_stat")),
    ]
    if cursor.run.setup.controls.view == "bound" and (margin := cursor.margin):
        metrics += [Metric("radius", margin.radius, "R"), Metric("margin", margin.gamma, "γ")]
    elif (pocket_mistakes := cursor.state.pocket_mistakes) is not None:
        metrics.append(Metric("pocket_mistakes", int(pocket_mistakes[0]), text("pocket_stat")))
    return metrics


def _make_working_table(cursor: Cursor) -> Table:
    X, setup = cursor.data.X[:, :MAX_FEATURES], cursor.run.setup
    names = [setup.get_column_label(column) for column in range(X.shape[1])]
    if setup.controls.product and cursor.data.d == MAX_FEATURES:
        names[-1] = get_product_label(setup)
    values = np.column_stack((X, cursor.signs, cursor.scores, cursor.signs * cursor.scores))
    verdicts = Cell(text("right")), Cell(text("mistake"), "bad", strong=True)
    is_mistake = cursor.is_mistake.tolist()
    rows = [[i + 1, *row, verdicts[is_mistake[i]]] for i, row in enumerate(values.tolist())]
    header = [Message("scene.row"), *names, "y", "wᵀx + b", "y(wᵀx + b)", text("verdict")]
    return Table(header, rows, [] if cursor.row is None else [cursor.row])
