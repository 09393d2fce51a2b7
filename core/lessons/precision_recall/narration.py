"""The sentence, formula, metrics and tables at one threshold."""

import numpy as np

from fitscope.metrics.scores import compute_classification_metrics
from fitscope.scene import Cell, Color, Formula, Metric, Narration, Table, Text, make_metrics
from fitscope.text import Message, format_number

from .thresholds import CELL_NAMES, Threshold, text

RATIOS_TEX = (
    r"#precision = \frac{#TP}{#TP + #FP} = \frac{#tp}{#tp + #fp} = #p \qquad"
    r" #recall = \frac{#TP}{#TP + #FN} = \frac{#tp}{#tp + #fn} = #r"
)
SYMBOLS = {name: text(f"symbols.{name}") for name in ("precision", "recall", "TP", "FP", "FN")}
METRIC_LABELS = text.get_section("stats")


def get_cell_color(true: int, predicted: int) -> Color:
    return "good" if true == predicted else "bad"


def narrate(threshold: Threshold) -> Narration:
    sweep, tick = threshold.sweep, threshold.tick
    (_, fp), (fn, tp) = threshold.confusion.tolist()
    if not sweep.costs:
        counts = {"found": tp, "positives": tp + fn, "alarms": fp, "count": tp + fp}
        key = "say.called" if tp + fp else "say.nothing"
        sentence = text(key, value=sweep.format_threshold(tick), **counts)
    elif tick == len(sweep.thresholds) - 1:
        cheapest = {use: sweep.format_threshold(t) for use, t in sweep.cheapest_ticks.items()}
        sentence = text("say.cheapest", **cheapest)
    else:
        costs = {use: format_number(values[tick]) for use, values in sweep.costs.items()}
        sentence = text("say.costs", missed=fn, alarms=fp, **costs)
    scores = compute_classification_metrics(threshold.confusion)
    scores = {name: scores[name] for name in ("precision", "recall", "f1", "accuracy")}
    p, r = scores["precision"], scores["recall"]
    return Narration(
        sentence,
        Formula(RATIOS_TEX, **SYMBOLS, tp=tp, fp=fp, fn=fn, p=p, r=r),
        [*make_metrics(METRIC_LABELS, **scores), Metric("threshold", float(threshold.value))],
        make_working_table(threshold) if sweep.setup.sample.is_small else None,
    )


def make_confusion_table(threshold: Threshold) -> list[Table]:
    """A click on a cell selects it, or clears the selection."""

    def make_cell(true: int, predicted: int) -> Cell:
        name = CELL_NAMES[true][predicted]
        is_selected = name == threshold.sweep.setup.controls.cell
        label = text(f"cells.{name}", count=int(threshold.confusion[true, predicted]))
        sets = {"cell": "none" if is_selected else name}
        return Cell(label, get_cell_color(true, predicted), is_selected, sets)

    header: list[Text] = ["", text("marks.called_negative"), text("marks.called_positive")]
    rows = [
        [text(f"marks.actually_{name}"), make_cell(true, 0), make_cell(true, 1)]
        for true, name in ((1, "positive"), (0, "negative"))
    ]
    return [Table(header, rows, large=True, row_headers=True)]


def make_working_table(threshold: Threshold) -> Table:
    """The rows by decreasing score, with those of the selected cell highlighted."""
    setup, scores = threshold.sweep.setup, threshold.sweep.scores
    names, labels, rows, current = setup.class_names, setup.data.labels, [], []
    for rank, row in enumerate(np.argsort(-scores, kind="stable").tolist()):
        true, predicted = labels[row], int(scores[row] >= threshold.value)
        name = CELL_NAMES[true][predicted]
        verdict = Cell(text(f"verdicts.{name}"), get_cell_color(true, predicted))
        rows.append([row + 1, scores[row], names[true], names[predicted], verdict])
        current += [rank] if name == setup.controls.cell else []
    header = [text(f"working.{name}") for name in ("score", "true", "called", "verdict")]
    return Table([Message("scene.row"), *header], rows, current, row_headers=True)
