"""Fisher's discriminant: project onto the direction that best separates the classes.

    maximize  J(w) = (wᵀ(μ₁ − μ₀))² / wᵀS_W w,    which gives  w ∝ S_W⁻¹(μ₁ − μ₀)

K classes have up to K − 1 directions. A point goes to the nearest projected mean, so the
threshold is midway between two means regardless of the class sizes.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import atan2, cos, sin, sqrt
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from fitscope.arrays import Floats, JsonArray
from fitscope.data.training_data import Data
from fitscope.engine.classifier import (
    IGNORE_OVERFLOW,
    FittedClassifier,
    get_moved_value,
    make_linear_terms,
)
from fitscope.engine.model import Model, Outcome, Prediction, State, StepBudget, Steps
from fitscope.errors import InputError
from fitscope.limits import MAX_STEPS
from fitscope.models.gaussian.class_statistics import ClassStatistics, check_covariance_size
from fitscope.models.gaussian.scatter import Scatter
from fitscope.numerics.blockwise import apply_rowwise, argmax_columns, iterate_row_blocks
from fitscope.params import Params, param
from fitscope.text import Message

GRADIENT_SOLVER = {"solver": ["gradient"]}


class FisherParams(Params):
    solver: Literal["closed_form", "gradient"] = param(
        "closed_form", "Solve for the direction, or climb to it by gradient ascent.", fixed=True
    )
    within: Literal["pooled", "unweighted"] = param(
        "pooled", "S_W: the pooled covariance, or the sum of the classes' own (Σ₀ + Σ₁)."
    )
    learning_rate: float = param(
        0.3,
        "The share of the best turn uphill that one step takes.",
        when=GRADIENT_SOLVER,
        gt=0,
        le=1,
    )
    max_steps: int = param(
        5000, "The most turns to make.", when=GRADIENT_SOLVER, ge=0, le=MAX_STEPS
    )
    tol: float = param(
        1e-8,
        "Stop when the gradient is this small beside J. 0 never stops.",
        when=GRADIENT_SOLVER,
        ge=0,
    )


@dataclass(frozen=True, kw_only=True)
class FisherState(State):
    scatter: Scatter  # the means, S_W and S_B as estimated so far
    directions: Floats  # (min(K − 1, d), d), each with wᵀS_W w = 1


class FittedFisher(FittedClassifier):
    means: JsonArray
    directions: JsonArray
    # Informational: `predict` does not use these.
    proportion_of_trace: JsonArray
    terms: list[str]
    coef: JsonArray
    intercept: JsonArray

    @model_validator(mode="after")
    def _validate_fields(self) -> Self:
        K, d = len(self.classes), self.count_features("contrasts")
        self.check_shapes(means=(K, d), directions=(min(K - 1, d), d))
        return self

    def project(self, X: Floats) -> Floats:
        """(n, directions) wᵀ(x − m), where m is the average of the class means."""
        origin, Z = _average_means(self.means), np.empty((len(X), len(self.directions)))
        for rows in iterate_row_blocks(*X.shape):
            Z[rows] = apply_rowwise(np.subtract, X[rows], origin) @ self.directions.T
        return Z

    @IGNORE_OVERFLOW
    def decision_scores(self, X: Floats) -> Floats:
        """The nearest projected mean m has the largest mᵀz − ½‖m‖², where z is x projected."""
        means, Z = self.project(self.means), self.project(X)
        return np.asarray(means.dot(Z.T) - 0.5 * (means**2).sum(1, keepdims=True)).T

    @IGNORE_OVERFLOW
    def predict(self, X: Floats) -> Prediction:
        """A tie goes to the first class."""
        return Prediction(argmax_columns(self.decision_scores(X).T))


def _average_means(means: Floats) -> Floats:
    return np.asarray(means[0] + (means - means[0]).mean(0))


class FisherLDA(Model[FisherParams, FisherState]):
    """Projects onto the directions that best separate the class means from their spread."""

    name = "fisher_lda"
    task = "classification"
    params_type = FisherParams
    fitted_type = FittedFisher

    def __init__(
        self, data: Data, params: FisherParams, seed: int, previous: Self | None = None
    ) -> None:
        super().__init__(data, params, seed, previous)
        check_covariance_size(1, data.d)
        K = len(data.classes)
        self.groups = groups = ClassStatistics(data.X, data.labels, K)
        if params.within == "pooled":
            within, shares = (
                groups.compute_pooled_scatter() / max(data.n - K, 1),
                groups.proportions,
            )
        else:
            within = np.asarray(
                sum(groups.compute_scatter(k) / n for k, n in enumerate(groups.counts))
            )
            shares = np.full(K, 1 / K)
        within, is_singular = groups.make_invertible(within)
        self.scatter = Scatter(groups.means, shares, within)
        # Ascent runs on standardized features, so that units do not matter. If S_W was singular,
        # it uses the total variances, as the floor does, or it would drift along the null space.
        self.variances = groups.variance if is_singular else within.diagonal()
        if is_singular:
            self.notes.append(Message("gaussian.singular"))
        if self.scatter.trace < 1e-24:
            self.notes.append(Message("fisher_lda.same_means"))

    @property
    def max_steps(self) -> int | None:
        return self.params.max_steps if self.params.solver == "gradient" else None

    def _make_diagonal_state(self, means: Floats, variances: Floats) -> FisherState:
        """The state for a diagonal S_W: the line through the standardized means."""
        scatter = Scatter(means, self.scatter.proportions, np.diag(variances))
        return FisherState(scatter=scatter, directions=scatter.compute_best_directions())

    def _apply_within_scatter(
        self, state: FisherState, directions: Floats | None = None
    ) -> FisherState:
        """`state` with the full S_W, and its directions orthonormalized under it."""
        directions = state.directions if directions is None else directions
        return state.replace(
            scatter=self.scatter, directions=self.scatter.orthonormalize(directions)
        )

    def start(self) -> FisherState:
        groups = self.groups
        if self.params.solver == "gradient":
            return self._apply_within_scatter(
                self._make_diagonal_state(groups.means, self.variances)
            )
        return self._make_diagonal_state(
            np.tile(groups.mean, (len(groups.means), 1)), groups.variance
        )

    def steps(self, state: FisherState, step_budget: StepBudget) -> Steps[FisherState]:
        if self.params.solver == "gradient":
            return self.ascend_gradient(state)
        return self.solve_closed_form()

    def solve_closed_form(self) -> Steps[FisherState]:
        state = self._make_diagonal_state(self.groups.means, self.groups.variance)
        state = state.replace(step=1, phase="means", samples_seen=self.data.n)
        yield state
        state = self._apply_within_scatter(state).replace(step=2, phase="scatter")
        yield state
        w = self.scatter.compute_best_directions()
        yield state.replace(step=3, phase="direction", directions=w)
        return Outcome("converged", Message("fisher_lda.solved"))

    def ascend_gradient(self, state: FisherState) -> Steps[FisherState]:
        """Rotate w toward ∇J(w) until J is at its maximum."""
        while not self._is_at_maximum(state, gradient := self.scatter.gradient(state.directions)):
            w, n = self._rotate_directions(state.directions, gradient), self.data.n
            state = state.replace(step=state.step + 1, phase="ascend", samples_seen=n, directions=w)
            yield state
        return self.get_step_limit_outcome(state)

    def _rotate_directions(self, directions: Floats, gradients: Floats) -> Floats:
        directions = directions.copy()
        for i in range(min(len(directions), self.data.d - 1)):
            directions[i] = self._rotate_last_direction(directions[: i + 1], gradients[i])
        if len(directions) == self.data.d:  # orthogonality to the others determines the last
            return self.scatter.orthonormalize(directions)
        return directions

    def _rotate_last_direction(self, directions: Floats, gradient: Floats) -> Floats:
        """The last of `directions`, rotated toward `gradient`, orthogonal to the others."""
        scatter = self.scatter
        ascent_direction = gradient / self.variances
        if not np.count_nonzero(ascent_direction):  # the gradient is also zero at a minimum
            ascent_direction = self.start().directions[0]
        stacked = np.concatenate((directions, ascent_direction[None]))
        plane = scatter.orthonormalize(stacked)[-2:]  # w, u
        # J(w cos θ + u sin θ) is a sinusoid in 2θ, so the angle of its maximum is known.
        gaps = plane.dot(scatter.weighted_offsets.T)
        (ww, wu), (_, uu) = gaps.dot(gaps.T).tolist()
        angle = self.params.learning_rate * atan2(2 * wu, ww - uu) / 2
        return np.asarray(np.dot((cos(angle), sin(angle)), plane))

    def _is_at_maximum(self, state: FisherState, gradients: Floats) -> bool:
        scatter, tol = self.scatter, self.params.tol
        whitened = gradients @ scatter.whitening_matrix
        if not tol or not sqrt(np.vdot(whitened, whitened)) <= tol * scatter.trace:
            return False
        return bool(scatter.criterion(state.directions).sum() >= (1 - tol**0.5) * scatter.trace)

    def get_step_limit_outcome(self, state: FisherState) -> Outcome:
        if self._is_at_maximum(state, self.scatter.gradient(state.directions)):
            return Outcome("converged", Message("fisher_lda.arrived", count=state.step))
        return super().get_step_limit_outcome(state)

    def resume(self, state: FisherState, move: Mapping[str, Any]) -> FisherState:
        """`coef` sets the first direction. `intercept` is ignored: the threshold is midway."""
        if self.params.solver != "gradient":
            return super().resume(state, move)
        direction = get_moved_value(move, "coef", state.directions[0])
        if not direction.any():
            raise InputError("edits.move.coef", Message("fisher_lda.no_direction"))
        directions = np.vstack([direction / np.abs(direction).max(), state.directions[1:]])
        return self._apply_within_scatter(state, directions)

    def make_frame(self, state: FisherState) -> dict[str, Any]:
        criterion = state.scatter.criterion(state.directions[0])
        fields = {"means": state.scatter.means, "directions": state.directions}
        return fields | {"criterion": criterion} | _compute_linear_terms(state)

    def make_fitted(self, state: FisherState) -> FittedFisher:
        scatter = state.scatter
        criteria = scatter.criterion(state.directions)
        order = np.argsort(-criteria, kind="stable")
        return FittedFisher(
            **self.make_common_fields(),
            **_compute_linear_terms(state),
            terms=list(self.data.features),
            means=scatter.means,
            directions=scatter.orient_directions(state.directions[order]),
            proportion_of_trace=criteria[order] / (scatter.trace or 1),
        )


def _compute_linear_terms(state: FisherState) -> dict[str, Any]:
    """The nearest projected mean, as linear scores. At the optimum, `coef` is S_W⁻¹(μ₁ − μ₀)."""
    origin = _average_means(state.scatter.means)
    projected = (state.scatter.means - origin) @ state.directions.T
    coef = projected @ state.directions
    return make_linear_terms(coef, -0.5 * (projected**2).sum(1) - coef @ origin)
