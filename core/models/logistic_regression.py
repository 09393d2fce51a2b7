"""Logistic regression: the log-odds are linear, ŷ = σ(wᵀx + b); softmax for more classes.

J = (1/n) Σ [−yᵢ log ŷᵢ − (1 − yᵢ) log(1 − ŷᵢ)] + λR(w) has no closed-form minimum.

By Newton:   w ← w − H⁻¹∇J, with the Hessian H = (1/n) Xᵀ diag(ŷ(1 − ŷ)) X + λI.
By sweeps:   as Newton, but approach each quadratic model's minimum one weight at a time.
By descent:  w ← w − α[(1/|B|) X_Bᵀ(ŷ − y) + λ∇R], on all the rows, a batch B of them, or one.
"""

from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import Field

from fitscope.arrays import Floats, Ints
from fitscope.engine.model import Outcome, Prediction, StepBudget, Steps
from fitscope.errors import InputError
from fitscope.models.linear.convergence import ConvergenceTest
from fitscope.models.linear.fitted import LinearFitted
from fitscope.models.linear.losses import (
    CROSS_ENTROPY,
    SIGMOID_SQUARED,
    SOFTMAX,
    Loss,
    sigmoid,
    softmax,
)
from fitscope.models.linear.model import LinearModel
from fitscope.models.linear.newton import (
    QuadraticApproximation,
    center_classes,
    iterate_newton,
    iterate_newton_on_sample,
    warm_start_on_sample,
)
from fitscope.models.linear.params import DESCENT, LinearParams
from fitscope.models.linear.problem import Problem
from fitscope.models.linear.separation import detect_separation
from fitscope.models.linear.state import LinearState
from fitscope.numerics.blockwise import argmax_columns
from fitscope.params import param
from fitscope.text import Message

MAX_NEWTON_STEPS = 200
SWEEPS_PER_STEP = 5  # of coordinate descent, on each quadratic model


class LogisticRegressionParams(LinearParams):
    solver: Literal["auto", "newton", "coordinate_descent", "batch", "sgd", "minibatch"] = param(
        "auto", "How to find the minimum. auto is Newton's method, under every penalty."
    )
    loss: Literal["cross_entropy", "squared"] = param(
        "cross_entropy", "squared is ½(ŷ − y)², which is not convex. It takes two classes only."
    )
    threshold: float = param(
        0.5, "Of two classes, predict the second when its probability is at least this.", ge=0, le=1
    )


class LogisticRegressionFitted(LinearFitted):
    threshold: float | None = Field(None, ge=0, le=1, description="For two classes; 0.5 if absent.")

    def predict_from_scores(self, scores: Floats) -> Ints:
        return (
            argmax_columns(scores) if scores.ndim == 2 else self._apply_threshold(sigmoid(scores))
        )

    def make_prediction(self, scores: Floats) -> Prediction:
        if scores.ndim == 2:
            return Prediction(self.predict_from_scores(scores), softmax(scores).T)
        probabilities = sigmoid(np.array((-scores, scores)))
        return Prediction(self._apply_threshold(probabilities[1]), probabilities.T)

    def _apply_threshold(self, probabilities: Floats) -> Ints:
        return (probabilities >= (0.5 if self.threshold is None else self.threshold)).astype(
            np.intp
        )


class LogisticRegression(LinearModel[LogisticRegressionParams]):
    """Class probabilities whose log-odds are linear, or polynomial, in the features."""

    name = "logistic_regression"
    task = "classification"
    params_type = LogisticRegressionParams
    fitted_type = LogisticRegressionFitted

    def choose_loss(self) -> Loss:
        K = len(self.data.classes)
        if K == 2:
            return SIGMOID_SQUARED if self.params.loss == "squared" else CROSS_ENTROPY
        if self.params.loss == "squared":
            raise InputError("params.loss", Message("logistic.squared_many", count=K))
        if "threshold" in self.params.model_fields_set:
            self.notes.append(Message("logistic.threshold_many", count=K))
        return SOFTMAX

    def steps(self, state: LinearState, pace: StepBudget) -> Steps[LinearState]:
        if self.params.solver in DESCENT:
            outcome = yield from self.descent.steps(state, pace, self.compute_gap)
        elif self.params.solver == "coordinate_descent":
            outcome = yield from self._run_coordinate_descent(state)
        else:
            return self._mark_local_minimum((yield from self._run_newton(state)))
        return self._check_separation(outcome)

    def _run_newton(self, state: LinearState) -> Steps[LinearState]:
        current = self._approximate_at(state)
        if self.params.solver == "auto" and (candidate := warm_start_on_sample(current)):
            current, state = candidate, state.advance_to(candidate.point, "sample")
            yield state
        while not (message := detect_separation(current)):
            has_converged = self.params.tol > 0 and current.gap <= self.params.tol
            if candidate := current.search_line(current.newton_step):
                current, state = candidate, state.advance_to(candidate.point, "newton")
                yield state
            if has_converged:
                return self.make_converged_outcome(state)
            if not candidate:
                return self._check_separation(self.make_stalled_outcome(state))
        return Outcome("separated", message)

    def _run_coordinate_descent(self, state: LinearState) -> Steps[LinearState]:
        current = self._approximate_at(state)
        convergence = ConvergenceTest(lambda _: current.gap, self.params.tol)
        has_finite_optimum = self.problem.penalty.is_active
        while has_finite_optimum or not (message := detect_separation(current)):
            has_finite_optimum = has_finite_optimum or current.is_near_optimum
            step = current.compute_sweep_step(SWEEPS_PER_STEP)
            if not (candidate := current.search_line(step)):
                return self.make_stalled_outcome(state)
            current, state = candidate, state.advance_to(candidate.point, "sweep")
            yield state
            if convergence.has_converged(state, step.length):
                return self.make_converged_outcome(state)
        return Outcome("separated", message)

    def _approximate_at(self, state: LinearState) -> QuadraticApproximation:
        return QuadraticApproximation(self.problem, center_classes(self.problem, state.point))

    def compute_gap(self, state: LinearState) -> float:
        return self._approximate_at(state).gap

    def get_step_limit_outcome(self, state: LinearState) -> Outcome:
        outcome = super().get_step_limit_outcome(state)
        if outcome.status == "max_steps" and self._is_newton_exhausted(state):
            outcome = self.make_stalled_outcome(state)
        return self._check_separation(outcome)

    def _is_newton_exhausted(self, state: LinearState) -> bool:
        return state.phase == "newton" and state.step >= MAX_NEWTON_STEPS and self.params.tol > 0

    def _check_separation(self, outcome: Outcome) -> Outcome:
        """Report `separated` if the data is separable, wherever the run stopped."""
        # Convergence on the cross-entropy proves that a finite optimum exists.
        has_finite_optimum = (
            outcome.status == "converged" and self.problem.loss is not SIGMOID_SQUARED
        )
        if (
            outcome.status in ("converged", "max_steps")
            and not has_finite_optimum
            and self._separation_message
        ):
            return Outcome("separated", self._separation_message)
        return self._mark_local_minimum(outcome)

    def _mark_local_minimum(self, outcome: Outcome) -> Outcome:
        if outcome.status == "converged" and self.problem.loss is SIGMOID_SQUARED:
            return Outcome("converged", Message("logistic.local", **outcome.message.values))
        return outcome

    @cached_property
    def _separation_message(self) -> Message | None:
        if self.problem.penalty.is_active:
            return None
        problem = self.problem
        if problem.loss is SIGMOID_SQUARED:  # the same data is separated under either loss
            problem = Problem(self.data, self.params, CROSS_ENTROPY, self.scaling)
        zeros = np.zeros(problem.shape)
        start = problem.make_point(zeros, zeros)
        if any(current.is_near_optimum for current in iterate_newton_on_sample(problem, start)):
            return None  # classes that overlap in a sample overlap in the whole
        for current in iterate_newton(QuadraticApproximation(problem, start), MAX_NEWTON_STEPS):
            if (message := detect_separation(current)) or current.is_near_optimum:
                return message
        return None

    @property
    def max_steps(self) -> int | None:
        if self.params.solver in ("auto", "newton"):
            return self.params.max_steps or MAX_NEWTON_STEPS
        return super().max_steps

    def make_fitted(self, state: LinearState) -> LogisticRegressionFitted:
        threshold = None if self.problem.loss is SOFTMAX else self.params.threshold
        return LogisticRegressionFitted(**self.make_fitted_fields(state), threshold=threshold)
