"""The state of a linear model after a step."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.engine.model import State

from .problem import Point, Problem


@dataclass(frozen=True, kw_only=True)
class LinearState(State):
    problem: Problem = field(repr=False, compare=False)
    weights: Floats  # (w; b), of standardized terms if requested; (K, m + 1) for softmax
    exact_conditioned: Floats | None = None  # an exact solver's conditioned coefficients

    # The last descent step.
    gradient: Floats | None = None  # of the batch, at the previous weights
    batch: Ints | None = None  # None is all the rows
    rate: float | None = None

    # The state from which descent continues.
    optimizer_state: Floats | None = None  # see `numerics.optimizers`
    update_count: int = 0  # updates made with `optimizer_state`
    l1_totals: Floats | None = None  # see `apply_cumulative_l1`
    passes: int = 0  # completed passes over the rows
    position: int = 0  # rows used in this pass

    @cached_property
    def coef(self) -> Floats:
        """In the units of the data."""
        return self.problem.to_data_units(self.weights)[0]

    @cached_property
    def intercept(self) -> Any:
        return self.problem.to_data_units(self.weights)[1]

    @cached_property
    def loss(self) -> float:
        """J on all the rows, penalty included."""
        problem = self.problem
        if self.exact_conditioned is None:
            return float(problem.objective.compute_value(self.weights))
        with np.errstate(over="ignore"):
            penalty = problem.penalty.compute_value(self.weights[..., :-1]).sum()
            return float(
                problem.loss.compute_value(self.compute_scores(), problem.targets).mean() + penalty
            )

    def compute_scores(self) -> Floats:
        """wᵀx + b for each row: (n,), or (K, n) for softmax."""
        return self.problem.basis.compute_scores(self.conditioned)

    @property
    def conditioned(self) -> Floats:
        return (
            self.problem.to_conditioned(self.weights)
            if self.exact_conditioned is None
            else self.exact_conditioned
        )

    @property
    def point(self) -> Point:
        return self.problem.make_point(self.weights, self.conditioned)

    def advance_to(self, point: Point, phase: str) -> LinearState:
        """The next state, for a solver that uses all the rows in each step."""
        from_weights = self.problem.penalty.is_active or phase == "sweep"
        return self.make_next_state(*self.problem.unpack_point(point, from_weights), phase)

    def make_next_state(self, weights: Floats, conditioned: Floats, phase: str) -> LinearState:
        return LinearState(
            step=self.step + 1,
            phase=phase,
            samples_seen=self.samples_seen + self.problem.data.n,
            problem=self.problem,
            weights=weights,
            exact_conditioned=conditioned,
        )
