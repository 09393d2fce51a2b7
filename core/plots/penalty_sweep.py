"""The weights of a penalized linear model along a sweep of λ."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fitscope.arrays import Floats
from fitscope.data.training_data import Data
from fitscope.errors import InputError
from fitscope.models.linear.path import compute_penalty_path, make_least_squares_quadratic
from fitscope.models.linear.penalties import Penalty
from fitscope.scene import Axis, Formula, Range, Table, Text, make_model
from fitscope.scene.sample import MAX_WORKING_ROWS
from fitscope.text import Message, Messages, format_number

MAX_FEATURES = 500
LAMBDAS_PER_DECADE = 25

messages = Messages("regularization")


class LeastSquaresLoss:
    """The unpenalized loss as a function of w, with b at its optimum."""

    def __init__(self, data: Data, standardize: bool) -> None:
        if data.d > MAX_FEATURES:
            raise InputError("data", messages("too_wide", count=data.d, limit=MAX_FEATURES))
        self.data = data
        self.problem = make_model("linear_regression", data, {"standardize": standardize}).problem
        projection = self.problem.basis.project(data.y)
        self.A, self.z, _, _ = make_least_squares_quadratic(self.problem, projection, Penalty())
        self.hessian: Floats = self.A.T @ self.A
        self.covariances: Floats = self.z @ self.A  # of each feature with y: −∇ at w = 0
        self.minimum = max(float(data.y.var() - self.z @ self.z) / 2, 0.0)

    @cached_property
    def optimum(self) -> Floats:
        return np.asarray(compute_penalty_path(self.problem, [Penalty()])[0, :-1])

    def compute_value(self, w: Floats) -> float:
        return self.minimum + float(np.square(self.A @ w - self.z).sum()) / 2

    def compute_gradient(self, w: Floats) -> Floats:
        return self.hessian @ w - self.covariances

    def compute_lambda_range(self, l1_ratio: float) -> Range:
        """From a λ that barely changes the weights to one that shrinks them to about 0."""
        max_covariance, curvature = float(np.abs(self.covariances).max()), self.hessian.diagonal()
        if not max_covariance > 1e-12 * self.problem.spread * np.sqrt(curvature.max()):
            raise InputError("data", messages("unrelated"))
        ridge_low = 0.01 * float(curvature[curvature > 0].min())
        if not l1_ratio:
            return ridge_low, 100 * float(curvature.max())
        high = 1.2 * max_covariance / l1_ratio  # above λρ = max_covariance, every weight is 0
        return (high / 1000 if l1_ratio == 1 else min(high / 1000, ridge_low)), high


def make_lambda_grid(low: float, high: float, count: int) -> Floats:
    """Evenly spaced on a log scale, and rounded to two digits so that they can be copied."""
    first, last = np.ceil(LAMBDAS_PER_DECADE * np.log10([low, high]) - 1e-9) / LAMBDAS_PER_DECADE
    return np.unique([float(f"{lam:.2g}") for lam in np.logspace(first, last, count)])


def make_lambda_axis(lams: Floats, gutter: float = 0.03) -> Axis:
    """`gutter` is the fraction of the axis that is left empty before the first λ."""
    low, high = np.log10(lams[[0, -1]])
    width = (high - low) / (0.97 - gutter)
    powers = np.arange(np.ceil(low), high + 1e-9, np.ceil((high - low) / 5))
    bounds = float(10 ** (low - gutter * width)), float(10 ** (high + 0.03 * width))
    return Axis(
        "λ", bounds, log=True, ticks=[(10**power, format_number(10**power)) for power in powers]
    )


class PenaltySweep:
    """The solution under one kind of penalty at each of `lams`."""

    def __init__(self, loss: LeastSquaresLoss, kind: str, l1_ratio: float, lams: Floats) -> None:
        self.loss, self.kind, self.lams, self.name = loss, kind, lams, messages(f"names.{kind}")
        self.unit_penalty = Penalty.from_name(kind, 1.0, l1_ratio)  # R itself
        descending = [Penalty.from_name(kind, lam, l1_ratio) for lam in lams[::-1]]
        self.weights = compute_penalty_path(loss.problem, descending)[::-1] + 0.0  # (w; b)
        self.w = self.weights[:, :-1]
        self.zero_counts: list[int] = (self.w == 0).sum(axis=1).tolist()

    def compute_bound(self, tick: int) -> float:
        """The t for which the constrained problem has this tick's solution."""
        w = self.w[tick]
        return float(np.linalg.norm(w) if self.kind == "l2" else self.unit_penalty.compute_value(w))

    def make_formula(self, tick: int) -> Formula:
        w, lam = self.w[tick], float(self.lams[tick])
        loss, penalty = self.loss.compute_value(w), float(self.unit_penalty.compute_value(w))
        term = {"l1": r"\lVert w\rVert_1", "l2": r"\tfrac12\lVert w\rVert_2^2"}.get(self.kind)
        tex = rf"J = \tfrac{{1}}{{2n}}\lVert \hat{{y}} - y\rVert^2 + \lambda\,{term or 'R(w)'}"
        values = {"loss": loss, "lam": lam, "size": penalty, "J": loss + lam * penalty}
        return Formula(tex + r" = #loss + #lam \times #size = #J", **values)

    def make_working(self, tick: int, names: Sequence[Text]) -> Table | None:
        """Each row's term of the gradient of the loss, for the first four features."""
        data, objective, names = self.loss.data, self.loss.problem.objective, names[:4]
        if data.n > MAX_WORKING_ROWS:
            return None
        predicted = objective.compute_scores(self.weights[tick])
        x, residual = objective.design[:, : len(names)], predicted - data.y
        cells = np.column_stack([x, data.y, predicted, residual, residual[:, None] * x])
        gradient = self.loss.compute_gradient(self.w[tick])[: len(names)].tolist()
        rows: list[list[object]] = [[i + 1, *row] for i, row in enumerate(cells.tolist())]
        rows.append([messages("mean"), *[""] * (len(names) + 3), *gradient])
        terms = [messages("term", name=name) for name in names]
        header = [Message("scene.row"), *names, "y", "ŷ", "r = ŷ − y", *terms]
        return Table(header, rows, current=[data.n], row_headers=True)
