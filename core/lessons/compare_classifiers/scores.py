"""Each classifier's accuracy, as a bar chart, a narration and a table."""

from collections.abc import Sequence

import numpy as np

from fitscope.arrays import Ints
from fitscope.plots.class_densities import format_percent
from fitscope.scene import (
    Axis,
    Bars,
    Cell,
    Formula,
    FunctionPanel,
    Label,
    LegendEntry,
    Mark,
    Metric,
    Narration,
    Panel,
    Plot,
    Points,
    Stage,
    Table,
    stack_xy,
    withhold_values,
)
from fitscope.text import Message

from .classifiers import CLASSIFIERS, Split, text


class Scores:
    """Fits every classifier and scores it on the drawn rows. Dictionaries are by its name."""

    def __init__(self, split: Split) -> None:
        self.split, self.class_names = split, split.setup.class_names
        self.runs = {name: classifier.fit_model(split) for name, classifier in CLASSIFIERS.items()}
        X, is_scored = split.setup.data.X[split.setup.sample.drawn_indices], split.is_scored
        self.predictions: dict[str, Ints] = {
            name: track.fitted.predict(scaling.apply(X) if scaling else X).values
            for name, (track, scaling) in self.runs.items()
        }
        is_correct = {name: y == split.labels for name, y in self.predictions.items()}
        self.row_count = int(np.count_nonzero(is_scored))
        self.errors = {name: ~mask & is_scored for name, mask in is_correct.items()}
        self.hits = {name: int(mask[is_scored].sum()) for name, mask in is_correct.items()}
        self.training_accuracy = {name: m[~is_scored].mean() for name, m in is_correct.items()}
        self.max_hits = max(self.hits.values())
        best = self.max_hits / self.row_count
        self.best_metric = [Metric("best_accuracy", best, text("top"), format_percent(best))]
        self.count_metrics = [
            Metric("training_rows", split.training_data.n, text("trained")),
            Metric("held_out_rows", self.row_count, text("tested")),
        ]
        self.accuracy_metrics = [
            Metric(f"{name}_accuracy", hits / self.row_count) for name, hits in self.hits.items()
        ]

    def format_accuracy(self, hits: int) -> str:
        return format_percent(hits / self.row_count)

    def get_current_name(self, stage: Stage) -> str:
        """The stage's classifier: at the split the first, and at the last stage the best."""
        if stage.is_last:
            return max(self.hits, key=self.hits.__getitem__)
        return stage.name if stage.tick else next(iter(CLASSIFIERS))

    def make_panel(self) -> Panel[Stage]:
        titles = [
            Label((0.5, -0.7 - i), text(f"short.{name}"), "muted", centered=True)
            for i, name in enumerate(CLASSIFIERS)
        ]
        x = Axis("", (0, 1.08), ticks=[(0, "0"), (0.5, "50%"), (1, "100%")])
        y = Axis("", (-0.45 - len(CLASSIFIERS), -0.45), ticks=[])
        legend = [LegendEntry(name, k) for k, name in enumerate(self.class_names)]
        return FunctionPanel(Plot(text("accuracy"), x, y, titles, legend=legend), self._make_bars)

    def _make_bars(self, stage: Stage) -> list[Mark]:
        """A diamond marks the training accuracy."""
        marks: list[Mark] = []
        for i, (name, hits) in enumerate(self.hits.items()):
            length = hits / self.row_count if name in stage.reached else 0
            fill = 0.5 if stage.is_last and hits == self.max_hits else 0.18
            marks.append(
                Bars(stack_xy(0, -1.3 - i), stack_xy(length, -0.9 - i), "accent", fill=fill)
            )
            if name in stage.reached:
                xy = stack_xy(self.training_accuracy[name], -1.1 - i)
                marks.append(Label((0.2, -1.1 - i), format_percent(length), centered=True))
                marks.append(Points(xy, size=4, shape="diamond"))
        return marks

    def narrate(self, stage: Stage) -> Narration:
        names = stage.reached[1 : len(CLASSIFIERS) + 1]
        best = self.best_metric if stage.is_last else withhold_values(self.best_metric)
        metrics = [*self.count_metrics, *best, *self.accuracy_metrics[: len(names)]]
        working = self._make_working_table(names) if self.split.setup.sample.is_small else None
        return Narration(*self._describe_stage(stage), metrics, working)

    def _describe_stage(self, stage: Stage) -> tuple[Message, Formula]:
        if stage.name == "split":
            n = self.split.training_data.n
            held_out_count = self.split.setup.data.n - n
            a, b = text("train_rows", rows=n), text("held_rows", rows=held_out_count)
            return text("say.split", train=n, held=held_out_count), Formula("n = #a + #b", a=a, b=b)
        hits = self.hits.get(stage.name, self.max_hits)
        accuracy, counts = self.format_accuracy(hits), {"hits": hits, "rows": self.row_count}
        if stage.is_last:
            tex = "#name = #hits / #rows = #share"
            formula = Formula(tex, name=text("best"), share=accuracy, **counts)
            return self._describe_ranking(), formula
        _, _, rule, multiclass_rule = CLASSIFIERS[stage.name]
        tex = multiclass_rule if multiclass_rule and len(self.class_names) > 2 else rule
        formula = Formula(tex + r", \qquad #name = #hits / #rows", name=text("accuracy"), **counts)
        return text(f"say.{stage.name}", share=accuracy), formula

    def _describe_ranking(self) -> Message:
        extremes = self.max_hits, min(self.hits.values())
        top, bottom = (
            [text(f"short.{name}") for name, hits in self.hits.items() if hits == extreme]
            for extreme in extremes
        )
        best, worst = map(self.format_accuracy, extremes)
        key = "say.level" if extremes[0] == extremes[1] else "say.verdict"
        return text(key, top=top, bottom=bottom, best=best, worst=worst)

    def _make_working_table(self, names: Sequence[str]) -> Table:
        """Each row's prediction by each of the classifiers `names`."""
        header = [Message("scene.row"), text("role"), text("class")]
        header += [text(f"short.{name}") for name in names]
        rows = []
        for i, k in enumerate(self.split.labels.tolist()):
            predictions = [int(self.predictions[name][i]) for name in names]
            cells = [
                Cell(self.class_names[p], None if p == k else "bad", p != k) for p in predictions
            ]
            role = text("tested" if self.split.is_scored[i] else "trained")
            rows.append([i + 1, role, Cell(self.class_names[k], k), *cells])
        return Table(header, rows, row_headers=True)
