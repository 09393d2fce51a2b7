"""The perceptron: visit the rows in turn, and correct each mistake. With y = ±1,

    if y(wᵀx + b) ≤ 0:    w ← w + ηyx,    b ← b + ηy

More than two classes get one binary classifier (a "machine") each, one versus the rest. They update
in round-robin order, so that one that never converges does not starve the others.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import comb
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from fitscope.arrays import Floats, Ints, JsonArray
from fitscope.compiled import run_kernel
from fitscope.data.training_data import Data
from fitscope.engine.classifier import IGNORE_OVERFLOW, FittedClassifier, get_moved_value
from fitscope.engine.model import Model, Outcome, Prediction, State, StepBudget, Steps
from fitscope.errors import InputError
from fitscope.limits import MAX_STEPS, check_size
from fitscope.numerics.blockwise import append_column, compute_column_max_abs
from fitscope.numerics.polynomial_features import (
    expand_polynomial,
    make_exponent_table,
    make_term_names,
)
from fitscope.numerics.seeded_random import draw_permutation
from fitscope.params import Params, param
from fitscope.text import Message

from .kernel import count_mistakes, run_updates

MAX_DEGREE = 20
MAX_TERM_MAGNITUDE = 1e100  # so that a score, a long sum of products of two terms, cannot overflow
DEFAULT_MAX_STEPS = 100_000
MAX_POCKET_CELLS = 2_000_000_000  # cells that the pocket may read with the default `max_steps`


class PerceptronParams(Params):
    learning_rate: float = param(
        1.0, "η. From a zero start it only scales the weights.", ge=1e-12, le=1e12
    )
    shuffle: bool = param(False, "Visit the rows in one random order, drawn from the seed.")
    pocket: bool = param(False, "Report the weights with the fewest mistakes so far.")
    degree: int = param(
        1, "Use all products of the features up to this degree.", ge=1, le=MAX_DEGREE, fixed=True
    )
    max_steps: int | None = param(
        None,
        "The most updates to make. By default 100,000, or fewer with a pocket on large data.",
        ge=0,
        le=MAX_STEPS,
    )


@dataclass(frozen=True, kw_only=True)
class PerceptronState(State):
    weights: Floats  # (M, m + 1) each machine's (w, b); two classes need one machine
    cursors: Ints  # (M,) each machine's next index in the visiting order
    row: int | None = None  # the misclassified row that this step corrected
    machine: int = -1  # the machine that this step updated
    pocket: Floats | None = None  # (M, m + 1) the best weights so far
    pocket_mistakes: Ints | None = None  # (M,)

    @property
    def coef(self) -> Floats:
        return split_weights(self.weights)[0]

    @property
    def intercept(self) -> Floats:
        return split_weights(self.weights)[1]


def split_weights(weights: Floats) -> tuple[Floats, Floats]:
    """Split into `coef` and `intercept`, which for one machine are a vector and a scalar."""
    weights = weights[0] if len(weights) == 1 else weights
    return weights[..., :-1], weights.T[-1]


class FittedPerceptron(FittedClassifier):
    degree: int = Field(ge=1, le=MAX_DEGREE)
    terms: list[str]
    coef: JsonArray
    intercept: JsonArray

    @model_validator(mode="after")
    def _validate_fields(self) -> Self:
        machine_shape = () if len(self.classes) == 2 else (len(self.classes),)
        m = comb(self.count_features("contrasts") + self.degree, self.degree) - 1
        self.check_shapes(coef=(*machine_shape, m), intercept=machine_shape)
        return self

    @IGNORE_OVERFLOW
    def compute_linear_scores(self, X: Floats) -> Floats:
        """wᵀx + b. For two classes, a positive score predicts the second."""
        return np.asarray(_expand_terms(X, self.degree) @ self.coef.T + self.intercept)

    def decision_scores(self, X: Floats) -> Floats:
        scores = self.compute_linear_scores(X)
        return scores if scores.ndim == 2 else np.column_stack([np.zeros(len(X)), scores])

    def predict(self, X: Floats) -> Prediction:
        """A point on a boundary goes to the first class."""
        scores = self.compute_linear_scores(X)
        return Prediction(scores.argmax(1) if scores.ndim == 2 else (scores > 0).astype(np.intp))


def _expand_terms(X: Floats, degree: int) -> Floats:
    return X if degree == 1 else expand_polynomial(X, make_exponent_table(X.shape[1], degree))


class Perceptron(Model[PerceptronParams, PerceptronState]):
    """Corrects one mistake at a time, until a whole pass finds none."""

    name = "perceptron"
    task = "classification"
    params_type = PerceptronParams
    fitted_type = FittedPerceptron

    def __init__(
        self, data: Data, params: PerceptronParams, seed: int, previous: Self | None = None
    ) -> None:
        super().__init__(data, params, seed, previous)
        K, n = len(data.classes), data.n
        check_size("data.y", n, K)
        self.order = draw_permutation(n, seed) if params.shuffle else np.arange(n)
        ordered_data = data.select_rows(self.order) if params.shuffle else data
        with np.errstate(over="ignore", invalid="ignore"):
            self.X = append_column(_expand_terms(ordered_data.X, params.degree), 1)  # (x, 1)
        self.max_abs = compute_column_max_abs(self.X)
        if not self.max_abs.max() <= MAX_TERM_MAGNITUDE:
            raise InputError("data.X", Message("perceptron.huge", degree=params.degree))
        positive_classes = np.arange(1 if K == 2 else 0, K)
        self.signs = np.where(ordered_data.labels == positive_classes[:, None], 1.0, -1.0)  # (M, n)

    @property
    def max_steps(self) -> int:
        if self.params.max_steps is not None:
            return self.params.max_steps
        # The pocket evaluates every update on all the rows.
        step_limit = MAX_POCKET_CELLS // self.X.size if self.params.pocket else DEFAULT_MAX_STEPS
        return min(step_limit, DEFAULT_MAX_STEPS)

    def start(self) -> PerceptronState:
        M = len(self.signs)
        zeros = np.zeros((M, self.X.shape[1]))
        return self._update_pocket(
            PerceptronState(weights=zeros, cursors=np.zeros(M, dtype=np.intp))
        )

    def steps(self, state: PerceptronState, step_budget: StepBudget) -> Steps[PerceptronState]:
        problem = self.X, self.signs, self.max_abs, self.params.learning_rate
        is_converged = np.zeros(len(self.signs), dtype=np.bool_)
        while not is_converged.all():
            weights, cursors = state.weights.copy(), state.cursors.copy()
            max_updates = 1 if self.params.pocket else step_budget(state.step)
            buffers = weights, cursors, is_converged
            update_count, visit_count, machine = run_kernel(
                run_updates, *problem, *buffers, state.machine, max_updates
            )
            if update_count:
                state = state.replace(
                    step=state.step + update_count,
                    phase="update",
                    samples_seen=state.samples_seen + visit_count,
                    weights=weights,
                    cursors=cursors,
                    row=int(self.order[cursors[machine] - 1]),
                    machine=machine,
                )
                state = self._update_pocket(state, machine)
                yield state
        return self._make_converged_outcome(state)

    def _make_converged_outcome(self, state: PerceptronState) -> Outcome:
        return Outcome("converged", Message("perceptron.converged", count=state.step))

    def get_step_limit_outcome(self, state: PerceptronState) -> Outcome:
        if not self.mistakes(state.weights).any():
            return self._make_converged_outcome(state)
        key = "perceptron.max_steps_pocket" if self.params.pocket else "perceptron.max_steps"
        return Outcome("max_steps", Message(key, steps=state.step))

    def mistakes(self, weights: Floats) -> Ints:
        """(M,) how many rows each machine misclassifies."""
        pairs = zip(self.signs, weights, strict=True)
        return np.array([count_mistakes(self.X, y, self.max_abs, w) for y, w in pairs])

    def criterion(self, weights: Floats) -> float:
        """The perceptron criterion: the mean of max(0, −y(wᵀx + b)), summed over the machines."""
        margins = self.signs * weights.dot(self.X.T)
        return 0.0 - float(np.minimum(margins, 0, out=margins).sum()) / self.data.n

    def _update_pocket(self, state: PerceptronState, machine: int | None = None) -> PerceptronState:
        """Store the weights of `machine` (None: of all) if they misclassify fewer rows."""
        if not self.params.pocket:
            return state
        if state.pocket is None or state.pocket_mistakes is None:
            counts = self.mistakes(state.weights)
            return state.replace(pocket=state.weights, pocket_mistakes=counts)
        pocket, counts = state.pocket, state.pocket_mistakes
        for k in range(len(pocket)) if machine is None else [machine]:
            if (
                count := count_mistakes(self.X, self.signs[k], self.max_abs, state.weights[k])
            ) < counts[k]:
                pocket, counts = pocket.copy(), counts.copy()
                pocket[k], counts[k] = state.weights[k], count
                state = state.replace(pocket=pocket, pocket_mistakes=counts)
        return state

    def resume(self, state: PerceptronState, move: Mapping[str, Any]) -> PerceptronState:
        coef, intercept = (
            get_moved_value(move, "coef", state.coef),
            get_moved_value(move, "intercept", state.intercept),
        )
        pocket = state.pocket if self.params.pocket else None
        state = state.replace(
            weights=np.column_stack([np.atleast_2d(coef), np.atleast_1d(intercept)]),
            cursors=np.where(state.cursors < self.data.n, state.cursors, 0),
            row=None,
            pocket=pocket,
            pocket_mistakes=None if pocket is None else self.mistakes(pocket),
        )
        return self._update_pocket(state)

    def make_frame(self, state: PerceptronState) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "coef": state.coef,
            "intercept": state.intercept,
            "row": state.row,
        }
        fields["loss"] = self.criterion(state.weights)
        fields["mistakes"] = self.mistakes(state.weights).sum()
        if len(self.signs) > 1:
            fields["machine"] = None if state.row is None else state.machine
        if state.pocket is not None and state.pocket_mistakes is not None:
            fields["pocket_coef"], fields["pocket_intercept"] = split_weights(state.pocket)
            fields["pocket_mistakes"] = state.pocket_mistakes.sum()
        return fields

    def make_fitted(self, state: PerceptronState) -> FittedPerceptron:
        coef, intercept = split_weights(state.weights if state.pocket is None else state.pocket)
        degree = self.params.degree
        terms = make_term_names(self.data.features, make_exponent_table(self.data.d, degree))
        return FittedPerceptron(
            **self.make_common_fields(), degree=degree, terms=terms, coef=coef, intercept=intercept
        )
