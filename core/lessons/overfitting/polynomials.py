"""Polynomial fits to the training rows, scored on the held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import comb
from typing import Any

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.data.training_data import Data
from fitscope.metrics import scores
from fitscope.models.linear.path import solve_normal_equation, solve_penalized
from fitscope.models.linear.penalties import Penalty
from fitscope.models.linear.problem import Problem
from fitscope.numerics.polynomial_features import expand_polynomial
from fitscope.scene import Text, Track, make_model
from fitscope.text import Message, Messages, format_number

MAX_DEGREE = 12
MAX_TERMS = 400
MAX_MULTIPLICATIONS = 4e8  # for one scene
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")

messages = Messages("overfitting")


@dataclass(frozen=True)
class Fit:
    curve: Floats  # the predictions at `Split.curve_X`
    predicted: Floats  # at the training rows
    training_mse: float
    held_out_mse: float  # NaN if no rows are held out
    term_names: Sequence[Text]  # of the leading terms, which the equation shows
    coef: Floats  # in the data's units, with the intercept last

    def format_equation(self) -> Message:
        parts: list[Text] = [_format_coefficient(self.coef[-1])]
        for c, name in zip(self.coef, self.term_names, strict=False):
            parts += [f" {'−' if c < 0 else '+'}\u00a0{_format_coefficient(abs(c))}", name]
        key = "equation" if len(self.term_names) == len(self.coef) - 1 else "long_equation"
        return messages(key, sum=_concatenate(parts), count=len(self.coef))


class PolynomialFitter:
    """Fits polynomials of one degree. The design matrix of `train` is factored once."""

    def __init__(
        self, train: Data, test: Data, degree: int, curve_X: Floats, feature_labels: Sequence[Text]
    ) -> None:
        self.train, self.test, self.degree = train, test, degree
        self.problem: Problem = self._make_model(0.0).problem
        self.curve_terms, self.test_terms = self.expand_terms(curve_X), self.expand_terms(test.X)
        factors: list[Text] = ["x"]
        if train.d > 1:
            factors = [_concatenate(["·", label]) for label in feature_labels]
        leading_powers = self.problem.powers[: MAX_DEGREE if train.d == 1 else 7]
        self.term_names = [_format_term(factors, exponents) for exponents in leading_powers]

    def expand_terms(self, X: Floats) -> Floats:
        """(rows, terms + 1) the design matrix for the conditioned coefficients."""
        terms = expand_polynomial(self.problem.basis.scaling.apply(X), self.problem.powers)
        return np.column_stack([terms, np.ones(len(X))])

    def solve_ridge(self, y: Floats, lam: float = 0.0) -> tuple[Floats, Floats]:
        """The weights and the conditioned coefficients of the fit to `y`."""
        problem = self.problem
        if not lam:
            return problem.convert_conditioned(*solve_normal_equation(problem.basis, y))
        start = np.zeros(len(problem.powers))
        point, _ = solve_penalized(problem, problem.basis.project(y), Penalty(l2=lam), start)
        return problem.unpack_point(point, from_weights=True)

    def compute_fit(self, lam: float = 0.0) -> Fit:
        weights, c = self.solve_ridge(self.train.y, lam)
        predicted = self.problem.basis.compute_scores(c)
        errors = compute_mse(predicted, self.train.y), compute_mse(self.test_terms @ c, self.test.y)
        coef = np.append(*self.problem.to_data_units(weights))
        return Fit(self.curve_terms @ c, predicted, *errors, self.term_names, coef)

    def make_track(self, lam: float = 0.0) -> Track[Any]:
        return Track(self._make_model(lam))

    def _make_model(self, lam: float) -> Any:
        ridge = {"penalty": "l2", "lam": lam} if lam else {}
        params = {"degree": self.degree, "standardize": True, **ridge}
        return make_model("linear_regression", self.train, params)


def compute_mse(predicted: Floats, y: Floats) -> float:
    return scores.compute_mse(scores.compute_residuals(y, predicted)) if len(y) else np.nan


def find_max_degree(data: Data, repeat_count: int = 1) -> int:
    """The highest degree up to which `repeat_count` fits of every degree stay within
    MAX_MULTIPLICATIONS and MAX_TERMS, and no power of X overflows."""
    cost, digit_count = 0.0, np.log10(np.abs(data.X).max() + 1)
    for degree in range(1, MAX_DEGREE + 1):
        term_count = comb(data.d + degree, degree) - 1
        cost += repeat_count * data.n * term_count * (term_count + 40)
        if cost > MAX_MULTIPLICATIONS or term_count > MAX_TERMS or degree * digit_count > 150:
            return max(degree - 1, 1)
    return MAX_DEGREE


def _format_term(factors: Sequence[Text], exponents: Ints) -> Text:
    """The product of `factors`, each with its exponent as a superscript."""
    parts: list[Text] = []
    for factor, exponent in zip(factors, exponents.tolist(), strict=True):
        if exponent:
            parts += [factor, str(exponent).translate(_SUPERSCRIPTS) if exponent > 1 else ""]
    return _concatenate(parts)


def _concatenate(parts: Sequence[Text]) -> Text:
    """`parts` with no separator. A label remains a Message, to be translated when it is sent."""
    if all(isinstance(part, str) for part in parts):
        return "".join(map(str, parts))
    return reduce(lambda a, b: messages("concatenation", first=a, second=b), parts)


def _format_coefficient(value: float) -> str:
    """Four decimals, as statistics books print them, unless `value` is very small or very large."""
    return (
        f"{value:.4f}".replace("-", "−")
        if 1e-3 <= abs(value) < 1e4
        else format_number(float(value))
    )
