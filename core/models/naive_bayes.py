"""Naive Bayes: assume that the features are independent within each class.

    P(c, x) = P(c) Π P(xⱼ | c)

For a number, P(xⱼ | c) is a Gaussian density. For a category it is (count + α) / (n_c + Vα),
where the column has V categories.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, StrictFloat, StrictStr, model_validator

from fitscope.arrays import Bools, Floats, Ints, JsonArray
from fitscope.data.training_data import Column, Data
from fitscope.engine.classifier import IGNORE_OVERFLOW, FittedClassifier, check_field
from fitscope.engine.model import Model, Outcome, Prediction, State, StepBudget, Steps
from fitscope.errors import InputError, TooLargeError
from fitscope.limits import MAX_CATEGORIES, check_size
from fitscope.models.gaussian.class_statistics import (
    LOG_2PI,
    ClassStatistics,
    Priors,
    QuadraticScores,
    apply_bayes_rule,
    check_priors,
    compute_log_posterior,
    compute_quadratic_scores,
    declare_priors_param,
)
from fitscope.numerics.blockwise import (
    apply_rowwise,
    find_distinct_values,
    find_sorted_indices,
    iterate_row_blocks,
    transpose_contiguous,
)
from fitscope.params import Params, StrictModel, param
from fitscope.text import Message


class NaiveBayesParams(Params):
    categorical: list[Annotated[int, Field(ge=0)]] = param(
        [], "Number columns to count as categories, numbered from 0. Text is always counted."
    )
    alpha: float = param(1.0, "Added to every count. 1 is Laplace smoothing.", ge=0, le=1e12)
    smooth_prior: bool = param(
        False, "Add alpha to the class counts as well.", when={"priors": [None]}
    )
    unbiased: bool = param(False, "Divide variances by n_k − 1 instead of n_k.")
    priors: Priors = declare_priors_param()


class CategoryTable(StrictModel):
    """The counts and probabilities of one categorical column."""

    column: int
    values: list[StrictStr] | list[StrictFloat]  # (V,) sorted
    counts: list[list[int]]  # (K, V)
    probabilities: JsonArray  # (K, V) P(value | class)

    def get_codes(self, column: Column) -> Floats:
        """(V,) `values` as they appear in X."""
        code_by_category: dict[object, int] = {
            category: i for i, category in enumerate(column.categories or [])
        }
        return np.array(
            [code_by_category.get(value, value) for value in self.values], dtype=np.float64
        )

    def log_terms(self, x: Floats, column: Column) -> Floats:
        """(K, n) log P(x | c). A value not seen in training is ignored: its factor is 1."""
        codes, x = self.get_codes(column), np.ascontiguousarray(x)
        indices = find_sorted_indices(codes, x)
        with np.errstate(divide="ignore"):  # a zero count gives -inf
            terms: Floats = np.log(self.probabilities).take(indices, axis=1)
        terms[:, np.flatnonzero(codes.take(indices) != x)] = 0
        return terms


def estimate_probabilities(counts: Ints, alpha: float) -> Floats:
    """P(value | c) = (count + α) / (n_c + Vα), from a column's (K, V) counts."""
    n_c, V = counts.sum(1, keepdims=True), counts.shape[1]
    return np.asarray((counts + alpha) / (n_c + V * alpha))


@dataclass(frozen=True, kw_only=True)
class NaiveBayesState(State):
    priors: Floats  # (K,)
    means: Floats  # (K, g), of the g columns that have no table
    variances: Floats  # (K, g)
    tables: tuple[CategoryTable, ...]


class FittedNaiveBayes(FittedClassifier):
    priors: JsonArray
    means: JsonArray
    variances: JsonArray
    tables: list[CategoryTable]

    @model_validator(mode="after")
    def _validate_fields(self) -> Self:
        K, g = len(self.classes), len(self.gaussian_columns)
        check_field(g + len(self.tables) == len(self.columns), "tables")
        self.check_shapes(priors=(K,), means=(K, g), variances=(K, g))
        check_field((self.priors > 0).all(), "priors")
        check_field((self.variances > 0).all(), "variances")
        for table in self.tables:
            check_field(
                table.values and table.probabilities.shape == (K, len(table.values)), "tables"
            )
            check_field((table.probabilities >= 0).all(), "tables")
            check_field((np.diff(table.get_codes(self.columns[table.column])) > 0).all(), "tables")
        return self

    @property
    def gaussian_columns(self) -> list[int]:
        """The columns that `means` and `variances` describe."""
        return sorted(set(range(len(self.columns))) - {table.column for table in self.tables})

    def log_terms(self, X: Floats) -> Floats:
        """(n, K, d) log P(xⱼ | c): the log of each factor."""
        terms = np.empty((len(X), len(self.priors), X.shape[1]))
        squares = (X[:, None, self.gaussian_columns] - self.means) ** 2 / self.variances
        terms[:, :, self.gaussian_columns] = -0.5 * (LOG_2PI + np.log(self.variances) + squares)
        for table in self.tables:
            j = table.column
            terms[:, :, j] = table.log_terms(X[:, j], self.columns[j]).T
        return terms

    def log_joint(self, X: Floats) -> Floats:
        """(n, K) log P(c, x) = log P(c) + Σⱼ log P(xⱼ | c)."""
        # A numeric feature adds −½ log(2πσ²) − (x − μ)² / 2σ².
        constants = np.log(self.priors) - 0.5 * (LOG_2PI + np.log(self.variances)).sum(1)
        log_joint = constants[:, None] - self._sum_squared_deviations(X, 0.5 / self.variances)
        for log_probabilities in self._iterate_categorical_terms(X):
            log_joint += log_probabilities
        return np.asarray(log_joint.T)

    @IGNORE_OVERFLOW
    def _sum_squared_deviations(self, X: Floats, weights: Floats) -> Floats:
        """(K, n) Σⱼ weightsⱼ (xⱼ − μⱼ)² over the Gaussian columns, in blocks of rows."""
        numeric = X[:, self.gaussian_columns] if self.tables else X
        sums = np.empty((len(weights), len(X)))
        for rows, k in product(iterate_row_blocks(*X.shape), range(len(weights))):
            deviations = apply_rowwise(np.subtract, numeric[rows], self.means[k])
            sums[k, rows] = np.square(deviations, out=deviations) @ weights[k]
        return sums

    def _iterate_categorical_terms(self, X: Floats) -> Iterator[Floats]:
        """Yield (K, n) log P(xⱼ | c) for each categorical column j."""
        by_column = transpose_contiguous(X) if self.tables else X.T
        for table in self.tables:
            yield table.log_terms(by_column[table.column], self.columns[table.column])

    def predict(self, X: Floats) -> Prediction:
        return apply_bayes_rule(self.log_joint(X), self.priors)

    def decision_scores(self, X: Floats) -> Floats:
        return compute_log_posterior(self.log_joint(X), self.priors)

    def find_ignored_values(self, X: Floats) -> dict[int, Bools]:
        return {
            table.column: ~np.isin(X[:, table.column], table.get_codes(self.columns[table.column]))
            for table in self.tables
        }

    def quadratic(self, center: Floats, scale: Floats) -> QuadraticScores:
        """The class scores over the Gaussian columns."""
        covariances = np.array([np.diag(variances) for variances in self.variances])
        return compute_quadratic_scores(self.priors, self.means, covariances, center, scale)

    def sample(self, n: int, seed: int) -> tuple[Floats, Ints]:
        """Draw `n` rows (text as codes) and their labels: a class, then each feature."""
        random = np.random.RandomState(seed)
        labels = random.choice(len(self.priors), n, p=self.priors / self.priors.sum())
        X = np.empty((n, len(self.columns)))
        X[:, self.gaussian_columns] = random.normal(
            self.means[labels], np.sqrt(self.variances[labels])
        )
        for table in self.tables:
            codes = table.get_codes(self.columns[table.column])
            for k, probabilities in enumerate(table.probabilities):
                X[labels == k, table.column] = random.choice(
                    codes, (labels == k).sum(), p=probabilities
                )
        return X, labels


class NaiveBayes(Model[NaiveBayesParams, NaiveBayesState]):
    """Multiplies each class's prior by one likelihood for each feature."""

    name = "naive_bayes"
    task = "classification"
    params_type = NaiveBayesParams
    fitted_type = FittedNaiveBayes
    text_coding = "codes"

    def __init__(
        self, data: Data, params: NaiveBayesParams, seed: int, previous: Self | None = None
    ) -> None:
        super().__init__(data, params, seed, previous)
        check_priors(params.priors, data)
        if (max_index := max(params.categorical, default=0)) >= data.d:
            message = Message("naive_bayes.no_column", column=max_index, last=data.d - 1)
            raise InputError("params.categorical", message)
        text_columns = {j for j, column in enumerate(data.columns) if column.categories}
        categorical = text_columns | set(params.categorical)
        self.categorical_columns = sorted(categorical)
        self.gaussian_columns = [j for j in range(data.d) if j not in categorical]
        numeric = data.X[:, self.gaussian_columns] if categorical else data.X
        self.row_labels = data.labels
        self.groups = ClassStatistics(numeric, self.row_labels, len(data.classes), scatters=False)
        self.by_column = transpose_contiguous(data.X) if categorical else data.X.T
        self.values = {j: self._find_distinct_values(j) for j in self.categorical_columns}
        check_size("data.X", len(data.classes), sum(map(len, self.values.values())))

    def _find_distinct_values(self, j: int) -> Floats:
        values = find_distinct_values(self.by_column[j])
        if len(values) > MAX_CATEGORIES:
            sizes = {"count": len(values), "limit": MAX_CATEGORIES}
            message = Message("naive_bayes.many_values", column=self.data.features[j], **sizes)
            raise TooLargeError("params.categorical", message)
        return values

    def start(self) -> NaiveBayesState:
        """Every class starts with the same prior and likelihoods."""
        K = len(self.data.classes)
        return NaiveBayesState(
            priors=np.full(K, 1 / K),
            means=np.tile(self.groups.mean, (K, 1)),
            variances=np.tile(self.groups.variance, (K, 1)),
            tables=tuple(self._count_categories(j, slice(0), 1) for j in self.categorical_columns),
        )

    def steps(self, state: NaiveBayesState, step_budget: StepBudget) -> Steps[NaiveBayesState]:
        alpha = self.params.alpha
        counts = self.groups.counts + alpha * self.params.smooth_prior
        priors = np.array(self.params.priors or counts / counts.sum())
        state = state.replace(step=1, phase="priors", samples_seen=self.data.n, priors=priors)
        yield state
        if self.gaussian_columns:
            state = state.replace(step=2, phase="means", means=self.groups.means)
            yield state
            state = state.replace(step=3, phase="variances", variances=self._estimate_variances())
            yield state
        if self.categorical_columns:
            tables = tuple(
                self._count_categories(j, slice(None), alpha) for j in self.categorical_columns
            )
            yield state.replace(step=state.step + 1, phase="counts", tables=tables)
        self.notes = self._make_notes()
        return Outcome("converged", Message("naive_bayes.done"))

    def _estimate_variances(self) -> Floats:
        divisors = np.maximum(self.groups.counts - self.params.unbiased, 1)
        return np.asarray(np.maximum(self.groups.squares / divisors[:, None], self.groups.floor))

    def _count_categories(self, j: int, rows: slice, alpha: float) -> CategoryTable:
        values, categories = self.values[j], self.data.columns[j].categories
        K, V = len(self.data.classes), len(values)
        cell_indices = self.row_labels[rows] * V + find_sorted_indices(
            values, self.by_column[j, rows]
        )
        counts = np.bincount(cell_indices, minlength=K * V).reshape(K, V)
        return CategoryTable(
            column=j,
            values=[categories[int(code)] for code in values] if categories else values.tolist(),
            counts=counts.tolist(),
            probabilities=estimate_probabilities(counts, alpha),
        )

    def _make_notes(self) -> list[Message]:
        notes, provided = [], self.params.model_fields_set
        if len(floored := np.argwhere(self._estimate_variances() == self.groups.floor)):
            label, column = self.data.classes[floored[0, 0]], self.gaussian_columns[floored[0, 1]]
            location = {"label": label, "column": self.data.features[column]}
            notes.append(Message("naive_bayes.flat", count=len(floored), **location))
        is_prior_smoothed = self.params.smooth_prior and not self.params.priors
        if "alpha" in provided and not self.categorical_columns and not is_prior_smoothed:
            notes.append(Message("naive_bayes.idle_alpha"))
        if "unbiased" in provided and not self.gaussian_columns:
            notes.append(Message("naive_bayes.idle_unbiased"))
        return notes

    def make_frame(self, state: NaiveBayesState) -> dict[str, Any]:
        fields = {"priors": state.priors, "means": state.means, "variances": state.variances}
        return fields | {"tables": [table.model_dump() for table in state.tables]}

    def make_fitted(self, state: NaiveBayesState) -> FittedNaiveBayes:
        return FittedNaiveBayes(**self.make_common_fields(), **self.make_frame(state))
