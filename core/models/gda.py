"""Gaussian discriminant analysis: fit one Gaussian to each class, then apply Bayes' rule.

    P(c | x) ∝ P(c) N(x; μ_c, Σ_c)

With one Σ for all classes the squares of x cancel, which leaves straight boundaries.
"""

from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from fitscope.arrays import Floats, Ints, JsonArray
from fitscope.data.training_data import Data
from fitscope.engine.classifier import (
    IGNORE_OVERFLOW,
    FittedClassifier,
    check_field,
    make_linear_terms,
)
from fitscope.engine.model import Model, Outcome, Prediction, State, StepBudget, Steps
from fitscope.models.gaussian.class_statistics import (
    ClassStatistics,
    Priors,
    QuadraticScores,
    apply_bayes_rule,
    check_covariance_size,
    check_priors,
    compute_log_density,
    compute_log_posterior,
    compute_quadratic_scores,
    compute_whitening_matrix,
    declare_priors_param,
)
from fitscope.numerics.blockwise import apply_rowwise, iterate_row_blocks
from fitscope.params import Params, param
from fitscope.text import Message


class GDAParams(Params):
    covariance: Literal["shared", "per_class"] = param(
        "shared", "One covariance for all classes (straight boundaries), or one each (curved)."
    )
    unbiased: bool = param(False, "Divide by n − K (shared) or n_k − 1, instead of n or n_k.")
    priors: Priors = declare_priors_param()


@dataclass(frozen=True, kw_only=True)
class GDAState(State):
    priors: Floats  # (K,)
    means: Floats  # (K, d)
    covariances: Floats  # (1, d, d) if shared, else (K, d, d)


class FittedGDA(FittedClassifier):
    priors: JsonArray
    means: JsonArray
    covariances: JsonArray
    # Informational, if the covariance is shared. For two classes, the log-odds of the second.
    terms: list[str] | None = None
    coef: JsonArray | None = None
    intercept: JsonArray | None = None

    @model_validator(mode="after")
    def _validate_fields(self) -> Self:
        K, d = len(self.classes), self.count_features("contrasts")
        self.check_shapes(priors=(K,), means=(K, d))
        check_field(self.covariances.shape in ((1, d, d), (K, d, d)), "covariances")
        check_field((self.priors > 0).all(), "priors")
        check_field((self.covariances.diagonal(axis1=1, axis2=2) > 0).all(), "covariances")
        return self

    @property
    def class_covariances(self) -> Floats:
        """(K, d, d), shared or not."""
        return np.broadcast_to(self.covariances, (len(self.means), *self.covariances.shape[1:]))

    def log_densities(self, X: Floats) -> Floats:
        """(n, K) log p(x | c)."""
        gaussians = zip(self.means, self.class_covariances, strict=True)
        return np.array([compute_log_density(X, mean, cov) for mean, cov in gaussians]).T

    def log_joint(self, X: Floats) -> Floats:
        """(n, K) log P(c) p(x | c)."""
        return np.log(self.priors) + self.log_densities(X)

    def compute_discriminants(self, X: Floats) -> Floats:
        """(n, K) `log_joint` up to a constant in each row: linear in x if Σ is shared."""
        if len(self.covariances) > 1:
            return self.log_joint(X)
        center, coef, intercept = _compute_linear_scores(
            self.priors, self.means, self.covariances[0]
        )
        scores = np.empty((len(coef), len(X)))
        for rows in iterate_row_blocks(*X.shape):
            scores[:, rows] = coef @ apply_rowwise(np.subtract, X[rows], center).T
        return np.asarray(scores + intercept[:, None]).T

    @IGNORE_OVERFLOW
    def predict(self, X: Floats) -> Prediction:
        return apply_bayes_rule(self.compute_discriminants(X), self.priors)

    @IGNORE_OVERFLOW
    def decision_scores(self, X: Floats) -> Floats:
        return compute_log_posterior(self.compute_discriminants(X), self.priors)

    def quadratic(self, center: Floats, scale: Floats) -> QuadraticScores:
        return compute_quadratic_scores(
            self.priors, self.means, self.class_covariances, center, scale
        )

    def sample(self, n: int, seed: int) -> tuple[Floats, Ints]:
        """Draw `n` rows and their labels: first a class, then a point from its Gaussian."""
        random = np.random.RandomState(seed)
        labels = random.choice(len(self.priors), n, p=self.priors / self.priors.sum())
        X = random.standard_normal((n, self.means.shape[1]))
        for k, covariance in enumerate(self.class_covariances):
            X[labels == k] = self.means[k] + X[labels == k] @ np.linalg.cholesky(covariance).T
        return X, labels


def _compute_linear_scores(
    priors: Floats, means: Floats, covariance: Floats
) -> tuple[Floats, Floats, Floats]:
    """Scores coef·(x − center) + intercept: μᵀΣ⁻¹x − ½μᵀΣ⁻¹μ + log P(c), about `center`."""
    center, A = means[0] + (means - means[0]).mean(0), compute_whitening_matrix(covariance)
    whitened_means = (means - center) @ A
    return center, whitened_means @ A.T, np.log(priors) - 0.5 * (whitened_means**2).sum(1)


class GDA(Model[GDAParams, GDAState]):
    """Fits a Gaussian to each class and classifies by Bayes' rule."""

    name = "gda"
    task = "classification"
    params_type = GDAParams
    fitted_type = FittedGDA

    def __init__(
        self, data: Data, params: GDAParams, seed: int, previous: Self | None = None
    ) -> None:
        super().__init__(data, params, seed, previous)
        check_priors(params.priors, data)
        self.matrix_count = 1 if params.covariance == "shared" else len(data.classes)
        check_covariance_size(self.matrix_count, data.d)
        self.groups = ClassStatistics(data.X, data.labels, len(data.classes))

    def start(self) -> GDAState:
        """Every class starts with the same prior, mean and covariance."""
        K = len(self.data.classes)
        return GDAState(
            priors=np.full(K, 1 / K),
            means=np.tile(self.groups.mean, (K, 1)),
            covariances=np.tile(np.diag(self.groups.variance), (self.matrix_count, 1, 1)),
        )

    def steps(self, state: GDAState, step_budget: StepBudget) -> Steps[GDAState]:
        priors = np.array(self.params.priors or self.groups.proportions)
        state = state.replace(step=1, phase="priors", samples_seen=self.data.n, priors=priors)
        yield state
        state = state.replace(step=2, phase="means", means=self.groups.means)
        yield state
        covariances = self._regularize(self.estimate_covariances())
        yield state.replace(step=3, phase="covariances", covariances=covariances)
        return Outcome("converged", Message("gda.done"))

    def estimate_covariances(self) -> list[Floats]:
        """Σ = Σᵢ (xᵢ − μ)(xᵢ − μ)ᵀ / n, over all the classes or for each one."""
        groups, counts, ddof = self.groups, self.groups.counts.tolist(), int(self.params.unbiased)
        if self.params.covariance == "shared":
            return [groups.compute_pooled_scatter() / max(self.data.n - ddof * len(counts), 1)]
        return [groups.compute_scatter(k) / max(n_k - ddof, 1) for k, n_k in enumerate(counts)]

    def _regularize(self, covariances: list[Floats]) -> Floats:
        """Make each matrix invertible, and note those that were singular."""
        regularized, is_singular = zip(*map(self.groups.make_invertible, covariances), strict=True)
        labels = list(compress(self.data.classes, is_singular))
        if not labels:
            self.notes = []
        elif self.matrix_count == 1:
            self.notes = [Message("gaussian.singular")]
        else:
            self.notes = [Message("gda.singular", count=len(labels), labels=labels)]
        return np.array(regularized)

    def make_frame(self, state: GDAState) -> dict[str, Any]:
        fields = {"priors": state.priors, "means": state.means, "covariances": state.covariances}
        if self.matrix_count > 1:
            return fields
        center, coef, intercept = _compute_linear_scores(
            state.priors, state.means, state.covariances[0]
        )
        return fields | make_linear_terms(coef, intercept - coef @ center)

    def make_fitted(self, state: GDAState) -> FittedGDA:
        terms = list(self.data.features) if self.matrix_count == 1 else None
        return FittedGDA(**self.make_common_fields(), **self.make_frame(state), terms=terms)
