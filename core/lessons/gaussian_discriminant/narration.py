"""The sentence, formula, metrics and tables of each stage of Gaussian discriminant analysis."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.models.gda import FittedGDA
from fitscope.plots.class_densities import PENDING_CELL, format_exp, format_percent
from fitscope.scene import (
    Cell,
    Formula,
    Metric,
    Narration,
    Setup,
    Stage,
    Table,
    Text,
    Track,
    make_metrics,
    withhold_values,
)
from fitscope.text import Message, Messages, format_number

STAGES = ("start", "priors", "means", "covariances", "densities", "posterior", "samples")
# The stage that computes each column of the table of Bayes' rule.
COLUMN_STAGES = {
    "prior": "priors",
    "density": "densities",
    "joint": "densities",
    "posterior": "posterior",
}
MAX_VECTOR_ENTRIES = 3

text = Messages("gaussian-discriminant")


def format_vector(values: Floats) -> str:
    entries = [format_number(value) for value in values[:MAX_VECTOR_ENTRIES]]
    return f"({', '.join(entries + ['…'] * (len(values) > MAX_VECTOR_ENTRIES))})"


class Narrator:
    """Describes the fitted model and Bayes' rule at `query`. Examples use the last class."""

    def __init__(self, setup: Setup[Any], track: Track[Any], query: Floats) -> None:
        self.setup, self.track, self.query = setup, track, query
        self.data, self.names = setup.data, setup.class_names
        self.model: FittedGDA = track.fitted
        self.is_shared = len(self.model.covariances) == 1
        self.member_count = int(np.count_nonzero(self.data.labels == len(self.names) - 1))

    @cached_property
    def log_densities(self) -> Floats:
        return np.ravel(self.model.log_densities(self.query[None]))

    @cached_property
    def log_joint(self) -> Floats:
        return np.log(self.model.priors) + self.log_densities

    @cached_property
    def posterior(self) -> Floats:
        return np.ravel(np.asarray(self.model.predict(self.query[None]).probabilities))

    def narrate(self, stage: Stage) -> Narration:
        model, d = self.model, self.data.d
        covariance_count = len(model.covariances) * d * (d + 1) // 2
        parameter_count = len(model.priors) - 1 + model.means.size + covariance_count
        accuracy = self.track.metrics["accuracy"]
        scores = [Metric("accuracy", accuracy, text("accuracy"), format_percent(accuracy))]
        metrics = make_metrics(text, parameters=parameter_count)
        metrics += scores if "posterior" in stage.reached else withhold_values(scores)
        working = self._make_working_table(stage) if self.setup.sample.is_small else None
        return Narration(self._describe_stage(stage), self._make_formula(stage), metrics, working)

    def _describe_stage(self, stage: Stage) -> Message:
        key, winner = stage.name, int(self.posterior.argmax())
        if key == "priors" and self.setup.controls.set_prior:
            key = "priors_given"
        if key in ("covariances", "posterior"):
            key += "_shared" if self.is_shared else "_own"
        return text(
            f"say.{key}",
            name=self.names[-1],
            members=self.member_count,
            rows=self.data.n,
            prior=self.model.priors[-1],
            mean=format_vector(self.model.means[-1]),
            density=format_exp(self.log_densities[-1]),
            winner=self.names[winner],
            chance=format_percent(self.posterior[winner]),
            draws=self.setup.controls.draws,
        )

    def _make_formula(self, stage: Stage) -> Formula:
        model, name = self.model, self.names[-1]
        match stage.name:
            case "start":
                return Formula(r"P(c \mid x) = P(c)\, p(x \mid c) \,/\, p(x)")
            case "priors" if self.setup.controls.set_prior:
                return Formula("P(#c) = #p", c=name, p=model.priors[-1])
            case "priors":
                tex = "P(#c) = n_c / n = #k / #n = #p"
                return Formula(tex, c=name, k=self.member_count, n=self.data.n, p=model.priors[-1])
            case "means":
                tex = r"\mu_c = \frac{1}{#k} \sum_{i \in c} x_i = #m"
                return Formula(tex, k=self.member_count, m=format_vector(model.means[-1]))
            case "covariances":
                return self._make_covariance_formula()
            case "densities":
                tex = r"p(x \mid #c) = \mathcal{N}(#x;\ \mu_c, \Sigma_c) = #p"
                density = format_exp(self.log_densities[-1])
                return Formula(tex, c=name, x=format_vector(self.query), p=density)
            case "posterior":
                return self._make_posterior_formula()
        tex = r"c \;\sim\; #p, \quad x \;\sim\; \mathcal{N}(\mu_c, \Sigma_c)"
        return Formula(tex, p=format_vector(model.priors))

    def _make_covariance_formula(self) -> Formula:
        (a, b), (_, d) = self.model.covariances[-1, :2, :2]
        if self.is_shared:
            tex = r"\Sigma = \frac{1}{#n} \sum_i (x_i - \mu_{y_i})(x_i - \mu_{y_i})^\top"
            divisor = self.data.n - self.setup.controls.unbiased * len(self.names)
        else:
            tex = r"\Sigma_c = \frac{1}{#n} \sum_{i \in c} (x_i - \mu_c)(x_i - \mu_c)^\top"
            divisor = self.member_count - self.setup.controls.unbiased
        dots = r" & \cdots" if self.data.d > 2 else ""
        tex += rf" = \begin{{bmatrix}} #a & #b {dots} \\ #b & #d {dots} \end{{bmatrix}}"
        return Formula(tex, n=max(divisor, 1), a=a, b=b, d=d)

    def _make_posterior_formula(self) -> Formula:
        logs = self.log_joint
        if self.is_shared and len(logs) == 2:
            tex = r"P(#c \mid x) = \sigma(w^\top x + b) = \sigma(#a) = #p, \quad w = #w,\ b = #b"
            w, b = format_vector(np.asarray(self.model.coef)), self.model.intercept
            return Formula(tex, c=self.names[1], a=logs[1] - logs[0], p=self.posterior[1], w=w, b=b)
        k = int(self.posterior.argmax())
        return Formula(
            r"P(#c \mid x) = P(c)\, p(x \mid c) / p(x) = #prior \times #density \,/\, #sum = #p",
            c=self.names[k],
            prior=self.model.priors[k],
            density=format_exp(self.log_densities[k]),
            sum=format_exp(np.logaddexp.reduce(logs)),
            p=self.posterior[k],
        )

    def make_bayes_table(self, stage: Stage) -> list[Table]:
        """Bayes' rule at the query, with a row for each class and one for the sum."""
        columns: list[Sequence[object]] = [
            [*self.model.priors, 1],
            [*map(format_exp, self.log_densities), ""],
            [
                *map(format_exp, self.log_joint),
                format_exp(np.logaddexp.reduce(self.log_joint)),
            ],
            [*self.posterior, 1],
        ]
        titles = [*(Cell(name, k, True) for k, name in enumerate(self.names)), text("table.sum")]
        columns = [
            column if name in stage.reached else [PENDING_CELL] * len(titles)
            for column, name in zip(columns, COLUMN_STAGES.values(), strict=True)
        ]
        header = [text(f"table.{key}") for key in ("class", *COLUMN_STAGES)]
        current = [int(self.posterior.argmax())] if "posterior" in stage.reached else []
        return [Table(header, list(zip(titles, *columns, strict=True)), current, row_headers=True)]

    def _make_working_table(self, stage: Stage) -> Table:
        X, labels = self.data.X, self.data.labels
        header: list[Text] = [Message("scene.row"), text("table.class"), "x"]
        columns: list[Sequence[object]] = [
            range(1, len(X) + 1),
            [Cell(self.names[k], int(k)) for k in labels],
            [format_vector(row) for row in X],
        ]
        if "densities" in stage.reached:
            header += [text("table.joint_of", name=name) for name in self.names]
            columns += [[format_exp(log) for log in logs] for logs in self.model.log_joint(X).T]
            header.append(text("table.posterior_of", name=self.names[-1]))
            columns.append(np.asarray(self.model.predict(X).probabilities)[:, -1].tolist())
        elif "means" in stage.reached:
            D = X - self.model.means[labels]
            header += ["d = x − μ", "d₁²", "d₁d₂", "d₂²"]
            columns.append([format_vector(deviation) for deviation in D])
            columns += [(D[:, i] * D[:, j]).tolist() for i, j in ((0, 0), (0, 1), (1, 1))]
        return Table(header, list(zip(*columns, strict=True)), row_headers=True)
