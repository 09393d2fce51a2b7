"""The base class of linear and logistic regression."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from math import prod
from typing import Any, Self, cast

import numpy as np

from fitscope.arrays import Floats, JsonArray
from fitscope.data.training_data import Data
from fitscope.deadline import is_deadline_exceeded
from fitscope.engine.model import Fitted, Model, Outcome
from fitscope.errors import InputError, validate
from fitscope.metrics.scores import compute_metrics
from fitscope.numerics.polynomial_features import make_term_names
from fitscope.numerics.scaling import Scaling
from fitscope.params import StrictModel
from fitscope.text import Message

from .descent import Descent
from .fitted import Basis, LinearFitted
from .losses import Loss
from .objective import Objective
from .params import DESCENT, LinearParams
from .problem import Problem
from .state import LinearState

DEFAULT_MAX_STEPS = 10_000


class Move(StrictModel):
    """Weights set by an edit: `weights`, or `coef` and `intercept` in the data's units."""

    weights: JsonArray | None = None
    coef: JsonArray | None = None
    intercept: JsonArray | None = None


class LinearModel[P: LinearParams](Model[P, LinearState]):
    def __init__(self, data: Data, params: P, seed: int, before: Self | None = None) -> None:
        super().__init__(data, params, seed, before)
        # Keep the scaling across an edit, so that the weights keep their meaning.
        self.problem = Problem(data, params, self.choose_loss(), before.scaling if before else None)
        self.scaling: Scaling = self.problem.scaling
        self.to_data_units = self.problem.to_data_units
        self.from_data_units = self.problem.from_data_units
        self._previous_params: LinearParams = before.params if before else params
        self.notes += _make_rank_notes(self.problem)
        is_exact_solver = (
            params.solver in ("auto", "closed_form", "newton") and params.init == "zeros"
        )
        if params.standardize and is_exact_solver and params.penalty == "none":
            self.notes.append(Message("linear.idle_standardize", solver=params.solver))

    @abstractmethod
    def choose_loss(self) -> Loss: ...

    @abstractmethod
    def compute_gap(self, state: LinearState) -> float:
        """The distance from `state` to the optimum, independent of the data's units."""

    @property
    def objective(self) -> Objective:
        return self.problem.objective

    @property
    def lipschitz(self) -> float:
        return self.objective.lipschitz

    @cached_property
    def descent(self) -> Descent:
        return Descent(self.problem, self.params, self.seed)

    @property
    def rate(self) -> float:
        """The learning rate: as given, or the default for this data."""
        return self.descent.rate

    @property
    def max_steps(self) -> int | None:
        steps_per_pass = self.descent.steps_per_pass if self.params.solver in DESCENT else 1
        return self.params.max_steps or max(DEFAULT_MAX_STEPS, steps_per_pass)

    def start(self) -> LinearState:
        weights = np.zeros(self.problem.shape)
        if self.params.init != "zeros" and not self.params.find_disabling_param("init"):
            weights = _validate_shape(self.params.init, self.problem.shape, "params.init")
        return LinearState(problem=self.problem, weights=weights)

    def make_converged_outcome(self, state: LinearState) -> Outcome:
        return Outcome("converged", Message("linear.converged", count=state.step))

    def make_stalled_outcome(self, state: LinearState) -> Outcome:
        """The outcome when a solver cannot progress and has not verified the optimum."""
        if is_deadline_exceeded():
            return Outcome("timeout", Message("run.timeout", count=state.step))
        return Outcome("max_steps", Message("linear.imprecise"))

    def get_step_limit_outcome(self, state: LinearState) -> Outcome:
        tol, uses_descent = self.params.tol, self.params.solver in DESCENT
        if (
            tol
            and not (uses_descent and self.descent.is_far_from_optimum(state))
            and self.compute_gap(state) <= tol
        ):
            return self.make_converged_outcome(state)
        if uses_descent:
            return self.descent.get_step_limit_outcome(state)
        return super().get_step_limit_outcome(state)

    def resume(self, state: LinearState, move: Mapping[str, Any]) -> LinearState:
        params, previous_params = self.params, self._previous_params
        changes: dict[str, Any] = {"gradient": None, "batch": None, "rate": None}
        has_same_rows = np.array_equal(self.data.X, state.problem.data.X)
        if move:
            changes["weights"] = self._compute_moved_weights(
                state, validate(Move, dict(move), "edits.move")
            )
        if move or not has_same_rows:
            changes["exact_conditioned"] = None
        if move or params.optimizer != previous_params.optimizer:
            changes |= {"optimizer_state": None, "update_count": 0}
        if move or not has_same_rows or params.resolved_penalty != previous_params.resolved_penalty:
            changes["l1_totals"] = None
        is_stochastic = params.solver in DESCENT and self.descent.is_stochastic
        if state.position and not (is_stochastic and self.data.n == state.problem.data.n):
            changes |= {"passes": state.passes + 1, "position": 0}
        return state.replace(problem=self.problem, **changes)

    def _compute_moved_weights(self, state: LinearState, move: Move) -> Floats:
        shape = self.problem.shape
        if move.weights is not None:
            if move.coef is not None or move.intercept is not None:
                raise InputError("edits.move", Message("linear.move_twice"))
            return _validate_shape(move.weights, shape, "edits.move.weights")
        coef, intercept = state.coef, state.intercept
        if move.coef is not None:
            coef = _validate_shape(move.coef, coef.shape, "edits.move.coef")
        if move.intercept is not None:
            intercept = _validate_shape(move.intercept, shape[:-1], "edits.move.intercept")
        return _validate_shape(self.from_data_units(coef, intercept), shape, "edits.move")

    def make_frame(self, state: LinearState) -> dict[str, Any]:
        return {"loss": state.loss, "coef": state.coef, "intercept": state.intercept}

    def compute_metrics(self, state: LinearState, fitted: Fitted) -> dict[str, Any]:
        # Reuse the terms of the training rows instead of expanding them again.
        return compute_metrics(
            self.data, cast(LinearFitted, fitted).predict_from_scores(state.compute_scores())
        )

    def make_fitted_fields(self, state: LinearState) -> dict[str, Any]:
        scaling, conditioned = self.problem.basis.scaling, state.conditioned
        basis = Basis(
            degree=self.params.degree,
            center=scaling.center,
            scale=scaling.scale,
            coef=conditioned[..., :-1],
            intercept=conditioned[..., -1],
        )
        terms = make_term_names(self.data.features, self.problem.powers)
        coef, intercept = self.to_data_units(state.weights)
        in_data_units = {"terms": terms, "coef": coef, "intercept": intercept}
        return self.make_common_fields() | in_data_units | {"basis": basis}


def _validate_shape(values: Any, shape: tuple[int, ...], field: str) -> Floats:
    """`values`, nested or flat, as an array of `shape`. Raise InputError for `field` otherwise."""
    cells = np.array(values, dtype=object)
    if cells.shape not in (shape, (prod(shape),)) or any(isinstance(c, list) for c in cells.flat):
        key = "linear.weights_shape" if field.endswith(("init", "weights")) else "linear.shape"
        raise InputError(field, Message(key, shape=" × ".join(map(str, shape)) or "1"))
    array = cells.astype(np.float64).reshape(shape)
    if np.abs(array).max() > 1e150:
        raise InputError(field, Message("linear.huge"))
    return array


def _make_rank_notes(problem: Problem) -> list[Message]:
    """Notes on the cause of a rank-deficient design; none if it has full rank."""
    data, basis, m = problem.data, problem.basis, len(problem.powers)
    if basis.rank == m:
        return []
    notes = []
    if names := [
        name for name, is_constant in zip(data.features, basis.constant, strict=True) if is_constant
    ]:
        notes.append(Message("linear.constant", names=names[:10], count=len(names)))
    varying_count = int((problem.powers[:, basis.constant].sum(axis=1) == 0).sum())
    if basis.rank < varying_count and not problem.penalty.l2:
        if data.n <= varying_count:
            notes.append(Message("linear.few_rows", count=data.n, weights=m + 1))
        else:
            is_collinear = basis.find_collinear_terms() & (
                problem.powers[:, basis.constant].sum(axis=1) == 0
            )
            names = make_term_names(data.features, problem.powers[is_collinear][:10])
            notes.append(Message("linear.collinear", names=names, rank=basis.rank, terms=m))
    return notes
