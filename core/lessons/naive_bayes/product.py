"""Naive Bayes' product for one query, one factor at a time.

Tick 0 is the start and tick 1 the prior. Each factor has a tick, and the last is the posterior.
"""

from typing import Any, NamedTuple

import numpy as np

from fitscope.arrays import Floats
from fitscope.models.gaussian.class_statistics import apply_bayes_rule, compute_quadratic_scores
from fitscope.models.naive_bayes import FittedNaiveBayes
from fitscope.plots.class_densities import PENDING_CELL, format_exp, format_percent
from fitscope.scene import Cell, Formula, Range, Setup, Stage, Table, Text, extend_range
from fitscope.text import Message, Messages, format_number

MAX_FACTORS = 8  # with more features, the last factor is the product of the remaining ones
FIRST_FACTOR_TICK = 2

text = Messages("naive-bayes")


class Factor(NamedTuple):
    columns: range
    name: Text
    value: Text  # in the query


class Product:
    def __init__(self, setup: Setup[Any], model: FittedNaiveBayes, query: Floats) -> None:
        self.setup, self.model, self.query, self.names = setup, model, query, setup.class_names
        self.tables = {table.column: table for table in model.tables}
        self._parabolas: dict[int, Floats] = {}
        self._ranges: dict[int, Range] = {}
        d = len(query)
        single_count = d if d <= MAX_FACTORS else MAX_FACTORS - 1
        self.factors = [
            Factor(
                range(j, j + 1),
                setup.get_column_label(j),
                setup.get_category_label(self.format_value(j)),
            )
            for j in range(single_count)
        ]
        if remaining := range(single_count, d):
            self.factors.append(Factor(remaining, text("rest", count=len(remaining)), "…"))
        self.log_terms = model.log_terms(query[None])[0]  # (K, d)
        sums = [self.log_terms[:, factor.columns].sum(1) for factor in self.factors]
        self.log_factors = np.column_stack([np.log(model.priors), *sums])  # (K, 1 + factors)
        self.log_products = self.log_factors.cumsum(1)
        log_joint = self.log_products[:, -1]
        self.posterior = np.ravel(np.asarray(apply_bayes_rule(log_joint[None], model.priors)[1]))
        self.winner = int(self.posterior.argmax())
        self.is_zero = not np.isfinite(log_joint).any()  # in every class

    def get_range(self, j: int) -> Range:
        """The range of column `j`, including the query."""
        if j not in self._ranges:
            self._ranges[j] = extend_range(self.setup.get_range(j), self.query[j])
        return self._ranges[j]

    def format_value(self, j: int) -> str:
        categories = self.model.columns[j].categories
        return categories[int(self.query[j])] if categories else format_number(self.query[j])

    def find_category(self, j: int) -> int | None:
        """The index of the query's category in column `j`'s table, or None if no row has it."""
        values: list[object] = [*self.tables[j].values]
        return values.index(value) if (value := self.format_value(j)) in values else None

    def get_parabolas(self, j: int) -> Floats:
        """(K, 3) log p(xⱼ | c) as coefficients of u², u and 1; u is 0 to 1 over `get_range(j)`."""
        if j not in self._parabolas:
            g, ends = self.model.gaussian_columns.index(j), np.array(self.get_range(j))
            means, variances = self.model.means[:, g, None], self.model.variances[:, g, None, None]
            parts = compute_quadratic_scores(
                np.ones(len(means)), means, variances, ends[:1], np.diff(ends)
            )
            self._parabolas[j] = np.column_stack([np.ravel(part) for part in parts])
        return self._parabolas[j]

    def compute_densities(self, j: int, count: int) -> tuple[Floats, Floats]:
        """`count` values of u and each class's mode, and (K, values) p(xⱼ | c) at them."""
        parabolas = self.get_parabolas(j)
        modes = (-parabolas[:, 1] / (2 * parabolas[:, 0])).clip(0, 1)
        u = np.sort(np.append(np.linspace(0, 1, count), modes))
        return u, np.exp(parabolas @ np.vander(u, 3).T)

    def describe_stage(self, stage: Stage) -> Message:
        match stage.name:
            case "start":
                return text("say.start")
            case "prior":
                k = int(self.model.priors.argmax())
                return text("say.prior", name=self.names[k], prior=self.model.priors[k])
            case "factor":
                return self._describe_factor(stage.tick - FIRST_FACTOR_TICK)
        key = "say.all_vetoed" if self.is_zero else "say.posterior"
        return text(
            key, name=self.names[self.winner], chance=format_percent(self.posterior[self.winner])
        )

    def _describe_factor(self, index: int) -> Message:
        factor, logs = self.factors[index], self.log_factors[:, index + 1]
        j, k, alpha = factor.columns[0], int(logs.argmax()), self.setup.controls.alpha
        values: dict[str, object] = {"feature": factor.name, "value": factor.value}
        if len(factor.columns) > 1:
            return text("say.rest", count=len(factor.columns))
        if j not in self.tables:
            return text("say.density", **values, name=self.names[k], factor=format_exp(logs[k]))
        if (category := self.find_category(j)) is None:
            return text("say.unseen", **values)
        counts = np.array(self.tables[j].counts)
        key = "say.smoothed" if alpha else "say.count"
        if not counts[:, category].all():
            k, key = int(counts[:, category].argmin()), "say.rescued" if alpha else "say.veto"
        values |= {"seen": counts[k, category], "rows": counts[k].sum(), "kinds": counts.shape[1]}
        return text(key, **values, name=self.names[k], alpha=alpha, factor=format_exp(logs[k]))

    def make_formula(self, stage: Stage) -> Formula:
        """The partial product of the class in which it is largest."""
        if stage.name == "start":
            return Formula(r"P(c, x) = P(c) \prod_j P(x_j \mid c)")
        if stage.is_last and not self.is_zero:
            k, logs = self.winner, self.log_products[:, -1]
            joint = [format_exp(log) for log in logs]
            total = " + ".join(joint) if len(joint) <= 3 else format_exp(np.logaddexp.reduce(logs))
            tex = r"P(#c \mid x) = #joint \,/\, (#total) = #p"
            return Formula(tex, c=self.names[k], joint=joint[k], total=total, p=self.posterior[k])
        count = stage.tick - stage.is_last  # of factors so far, including the prior
        k = int(self.log_products[:, count - 1].argmax())
        factors = " × ".join(map(format_exp, self.log_factors[k, :count]))
        if count == 1:
            return Formula("P(#c) = #p", c=self.names[k], p=factors)
        tex = "P(#c, x_1)" if count == 2 else r"P(#c, x_1, \ldots)"
        product = format_exp(self.log_products[k, count - 1])
        return Formula(tex + " = #factors = #p", c=self.names[k], factors=factors, p=product)

    def _make_cells(self, stage: Stage, k: int) -> list[object]:
        """The prior, factors, product and posterior of class `k`."""
        count = stage.tick - stage.is_last
        cells: list[object] = [
            Cell(format_exp(log), "bad", True) if log == -np.inf else format_exp(log)
            for log in self.log_factors[k, :count]
        ]
        cells += [PENDING_CELL] * (len(self.factors) + 1 - count)
        cells.append(format_exp(self.log_products[k, count - 1]) if count else PENDING_CELL)
        posterior = Cell(format_percent(self.posterior[k]), k, k == self.winner)
        return [*cells, posterior if stage.is_last else PENDING_CELL]

    def make_wide_table(self, stage: Stage) -> list[Table]:
        """A row for each class."""
        titles = [text("table.prior"), *(factor.name for factor in self.factors)]
        header = ["", *titles, text("table.product"), text("table.posterior")]
        values = [
            Cell(factor.value, "accent", tick == stage.tick)
            for tick, factor in enumerate(self.factors, FIRST_FACTOR_TICK)
        ]
        rows: list[list[object]] = [[Cell(text("table.query"), "accent"), "", *values, "", ""]]
        for k, name in enumerate(self.names):
            rows.append([Cell(name, k, True), *self._make_cells(stage, k)])
        return [Table(header, rows, [self.winner + 1] if stage.is_last else [], row_headers=True)]

    def make_tall_table(self, stage: Stage) -> list[Table]:
        """A column for each class."""
        factors = [
            text("table.factor", x=name, value=value) if len(columns) == 1 else name
            for columns, name, value in self.factors
        ]
        titles = [text("table.prior"), *factors, text("table.product"), text("table.posterior")]
        columns = [self._make_cells(stage, k) for k in range(len(self.names))]
        current = [stage.tick - 1 + stage.is_last] if stage.tick else []
        rows = list(zip(titles, *columns, strict=True))
        return [Table(["", *self.names], rows, current, row_headers=True)]

    def make_working_table(self) -> Table:
        """Every row's joint probabilities, and the posterior of its own class."""
        X, labels = self.setup.data.X, self.setup.data.labels.tolist()
        logs, posteriors = (
            self.model.log_joint(X),
            np.asarray(self.model.predict(X).probabilities),
        )
        header: list[Text] = [Message("scene.row"), text("table.class")]
        header += [*(text("table.joint_of", name=name) for name in self.names), text("table.own")]
        rows = [
            [i + 1, Cell(self.names[k], k), *map(format_exp, logs[i]), posteriors[i, k]]
            for i, k in enumerate(labels)
        ]
        return Table(header, rows, row_headers=True)
