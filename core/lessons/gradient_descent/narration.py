"""The next step of the selected run: as a sentence, a formula, metrics and a table."""

from math import dist, hypot

import numpy as np

from fitscope.models.linear.losses import sigmoid
from fitscope.plots.run_status import append_stop
from fitscope.scene import Cell, Formula, Metric, Narration, Table, Text
from fitscope.text import Message, format_number

from .comparison import ComparisonCursor
from .runs import RunCursor
from .settings import PLANE, messages
from .verdicts import describe_end, explain_divergence, get_diverged_runs, list_diverged_runs

_UPDATE_TEX = {
    "plain": r"\alpha \nabla GRAD",
    "normalized": r"\eta \nabla GRAD / \lVert \nabla GRAD \rVert",
    "momentum": r"\alpha (0.9 v + \nabla GRAD)",
    "adam": r"\eta \hat{m} / \sqrt{\hat{s}}",
}


def narrate(cursor: ComparisonCursor) -> Narration:
    say = describe_end(cursor) if cursor.is_last else _describe_tick(cursor)
    formula, phase = _make_formula(cursor), cursor.selected.state.phase
    return Narration(say, formula, _make_metrics(cursor), _make_working(cursor), phase)


def _describe_tick(cursor: ComparisonCursor) -> list[Text]:
    diverged = get_diverged_runs(cursor)
    for item in diverged:
        if item is cursor.selected or item.run.positions[item.index] == cursor.position:
            return explain_divergence(item, diverged)
    return [*_describe_step(cursor.selected), *list_diverged_runs(diverged, "earlier")]


def _describe_step(cursor: RunCursor) -> list[Text]:
    run, next_state = cursor.run, cursor.next_state
    if not next_state or next_state.gradient is None:
        key = "waits" if run.setup.controls.is_by_samples else "stopped"
        return [messages(key, name=cursor.label, count=cursor.state.step)]
    loss, next_loss = run.losses[cursor.index : cursor.index + 2].tolist()
    change, length = (
        abs(next_loss - loss),
        dist(next_state.weights.tolist(), cursor.weights.tolist()),
    )
    trend = "stays" if change <= 1e-9 * loss else "rises" if next_loss > loss else "falls"
    effect = messages(
        f"moves.{trend}", length=format_number(length, 3), change=format_number(change, 3)
    )
    if cursor.state.phase == "edit" and run.positions[cursor.index] == cursor.position:
        return [_describe_edit(cursor), effect]
    if trend == "rises" and cursor.has_rate_limit:
        return [messages("past_limit", limit=cursor.rate_limit), effect]
    norm, batch, n = hypot(*next_state.gradient.tolist()), next_state.batch, cursor.data.n
    slope = format_number(norm, 3)
    if cursor.model.params.optimizer == "normalized" and norm and next_state.rate:
        return [messages("normalised", slope=slope, rate=next_state.rate / norm), effect]
    if batch is None:
        return [messages("reads.all", count=n, slope=slope), effect]
    if len(batch) == 1:
        return [messages("reads.one", row=int(batch[0]) + 1, slope=slope), effect]
    return [messages("reads.some", count=len(batch), rows=n, slope=slope), effect]


def _describe_edit(cursor: RunCursor) -> Message:
    if cursor.moment.moves:
        return messages("edit.moved")
    if cursor.sample is not cursor.run.setup.moments[cursor.segment_index - 1].sample:
        return messages("edit.rows", count=cursor.data.n)
    return messages("edit.settings")


def _make_formula(cursor: ComparisonCursor) -> Formula:
    weights, next_state = cursor.selected.weights.take(PLANE), cursor.selected.next_state
    names = "(w, b)" if cursor.sample.data.d == 1 else "(w_1, b)"
    if not next_state or not next_state.rate:
        tex = rf"{names} = #here \qquad \nabla J = #slope"
        return Formula(tex, here=weights, slope=cursor.gradient[PLANE])
    optimizer, rate = cursor.selected.model.params.optimizer, next_state.rate
    next_weights = next_state.weights.take(PLANE)
    update = _UPDATE_TEX[optimizer].replace("GRAD", "J" if next_state.batch is None else "J_B")
    gradient = next_state.gradient if optimizer == "plain" else None
    direction = (weights - next_weights) / rate if gradient is None else gradient.take(PLANE)
    tex = rf"{names} - {update} = #here - #rate \cdot #direction = #there"
    return Formula(tex, here=weights, rate=rate, direction=direction, there=next_weights)


def _make_metrics(cursor: ComparisonCursor) -> list[Metric]:
    if len(cursor.runs) > 1:
        return [
            Metric(f"loss_{name}", r.loss, append_stop(messages("loss_of", name=r.label), r.stop))
            for name, r in cursor.runs.items()
        ]
    selected = cursor.selected
    metrics = [
        Metric("loss", selected.loss, append_stop("J", selected.stop)),
        Metric("samples_seen", selected.state.samples_seen, messages("samples")),
    ]
    if selected.has_rate_limit:
        metrics.append(Metric("rate_limit", 2 / cursor.landscape.model.lipschitz, "2/L"))
    return metrics


def _make_working(cursor: ComparisonCursor) -> Table | None:
    """Each row's term of the gradient, and their mean over the next batch."""
    if not cursor.sample.is_small:
        return None
    setup, data = cursor.comparison.setup, cursor.sample.data
    objective, next_state = cursor.landscape.model.objective, cursor.selected.next_state
    scores, x, y = objective.compute_scores(cursor.selected.weights), objective.design[:, 0], data.y
    predicted, r = sigmoid(scores) if data.classes else scores, objective.loss.residual(scores, y)
    batch = [] if not next_state or next_state.batch is None else next_state.batch.tolist()
    cells = np.column_stack((x, y, predicted, predicted - y, r * x, r)).tolist()
    rows: list[list[object]] = [[k + 1, *row] for k, row in enumerate(cells)]
    means = [Cell(float(term[batch or slice(None)].mean()), strong=True) for term in (r * x, r)]
    rows.append([messages("mean_of_batch" if batch else "mean"), "", "", "", "", *means])
    subscript = "" if data.d == 1 else "₁"
    feature = f"z{subscript}" if setup.controls.standardize else setup.get_column_label(0)
    header: list[Text] = [Message("scene.row"), feature, setup.get_column_label("y"), "ŷ", "ŷ − y"]
    return Table([*header, f"∂ℓ/∂w{subscript}", "∂ℓ/∂b"], rows, batch)
