"""Linear regression: the weights that minimize J = (1/n) Σ ½(wᵀxᵢ + b − yᵢ)² + λR(w).

Exactly:     without L1, ∇J = 0 is the normal equation (XᵀX + nλI)w = Xᵀy, for centered X and y.
By sweeps:   set each weight in turn to its best value, given the others.
By descent:  w ← w − α[(1/|B|) X_Bᵀ(ŷ − y) + λ∇R], on all the rows, a batch B of them, or one.
"""

from functools import cached_property
from typing import Literal

import numpy as np

from fitscope.arrays import Floats
from fitscope.engine.model import Outcome, StepBudget, Steps
from fitscope.limits import MAX_STEPS
from fitscope.models.linear.convergence import ConvergenceTest
from fitscope.models.linear.fitted import LinearFitted
from fitscope.models.linear.losses import SQUARED, Loss
from fitscope.models.linear.model import LinearModel
from fitscope.models.linear.params import (
    DESCENT,
    INIT_HELP,
    MAX_STEPS_HELP,
    TOL_HELP,
    Init,
    LinearParams,
)
from fitscope.models.linear.path import (
    make_least_squares_quadratic,
    solve_normal_equation,
    solve_penalized,
)
from fitscope.models.linear.problem import Point
from fitscope.models.linear.state import LinearState
from fitscope.numerics.blockwise import append_column
from fitscope.params import param
from fitscope.text import Message

ITERATIVE = {"solver": ("coordinate_descent", *DESCENT)}


class LinearRegressionParams(LinearParams):
    solver: Literal["auto", "closed_form", "coordinate_descent", "batch", "sgd", "minibatch"] = (
        param("auto", "How to find the minimum. auto is exact under every penalty.")
    )
    max_steps: int | None = param(None, MAX_STEPS_HELP, when=ITERATIVE, ge=1, le=MAX_STEPS)
    tol: float = param(1e-8, TOL_HELP, when=ITERATIVE, ge=0, lt=1)
    init: Init = param("zeros", INIT_HELP, when=ITERATIVE)


class LinearRegressionFitted(LinearFitted):
    def predict_from_scores(self, scores: Floats) -> Floats:
        return scores


class LinearRegression(LinearModel[LinearRegressionParams]):
    """Least squares for a line or a polynomial, with ridge, lasso or elastic net."""

    name = "linear_regression"
    task = "regression"
    params_type = LinearRegressionParams
    fitted_type = LinearRegressionFitted

    def steps(self, state: LinearState, pace: StepBudget) -> Steps[LinearState]:
        if self.params.solver in DESCENT:
            return self.descent.steps(state, pace, self.compute_gap)
        if self.params.solver == "coordinate_descent":
            return self._run_coordinate_descent(state)
        return self._solve_exactly(state)

    def _solve_exactly(self, state: LinearState) -> Steps[LinearState]:
        problem, is_certain = self.problem, True
        if problem.penalty.is_active:
            optimum, is_certain = self._optimum
            state = state.advance_to(optimum, "solve")
        else:
            solution = solve_normal_equation(problem.basis, problem.targets)
            state = state.make_next_state(*problem.convert_conditioned(*solution), "solve")
        yield state
        if not is_certain:
            return self.make_stalled_outcome(state)
        return Outcome("converged", Message("linear.solved"))

    def _run_coordinate_descent(self, state: LinearState) -> Steps[LinearState]:
        quadratic = make_least_squares_quadratic(
            self.problem, self.problem.projection, self.problem.penalty
        )
        convergence = ConvergenceTest(self.compute_gap, self.params.tol)
        w, u = state.point
        sweeps = quadratic.iterate_sweeps(w)
        while True:
            w = next(sweeps)
            u, previous_u = append_column(quadratic.A @ w, self.problem.projection[-1]), u
            state = state.advance_to(Point(w, u), "sweep")
            yield state
            if convergence.has_converged(state, np.abs(u - previous_u).max() / self.problem.spread):
                return self.make_converged_outcome(state)

    @cached_property
    def _optimum(self) -> tuple[Point, bool]:
        """The minimum of J, and whether it is certain."""
        problem, zeros = self.problem, np.zeros(len(self.problem.powers))
        return solve_penalized(problem, problem.projection, problem.penalty, zeros)

    @np.errstate(over="ignore", invalid="ignore")
    def compute_gap(self, state: LinearState) -> float:
        """The root-mean-square distance from the best predictions, over the spread of y."""
        (optimum, is_certain), current = self._optimum, state.point
        gap = float(np.linalg.norm((current.u - optimum.u) / self.problem.spread))
        return (
            max(gap, self.problem.compute_penalty_gap(current.w, optimum.w))
            if is_certain
            else np.inf
        )

    def choose_loss(self) -> Loss:
        return SQUARED

    @property
    def max_steps(self) -> int | None:
        return None if self.params.find_disabling_param("max_steps") else super().max_steps

    def make_fitted(self, state: LinearState) -> LinearRegressionFitted:
        return LinearRegressionFitted(**self.make_fitted_fields(state))
