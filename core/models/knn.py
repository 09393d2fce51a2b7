"""k nearest neighbors: store the rows, and let the k nearest to a query vote.

Its three elements are the distance (Minkowski, of order p), k, and the rule (one vote each).
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from fitscope.arrays import Floats, Ints, JsonArray
from fitscope.data.training_data import Data
from fitscope.engine.classifier import FittedClassifier, check_field
from fitscope.engine.model import Fitted, Model, Outcome, Prediction, State, StepBudget, Steps
from fitscope.errors import InputError, TooLargeError
from fitscope.limits import check_size
from fitscope.numerics.blockwise import to_nested_lists
from fitscope.numerics.neighbor_search import NeighborSearch
from fitscope.numerics.scaling import Scaling
from fitscope.numerics.seeded_random import draw_permutation
from fitscope.params import Params, param
from fitscope.text import Message

# Scoring all n rows would compute n² distances, so large inputs are scored on a sample.
MAX_SCORED_PAIRS = 100_000_000
MIN_SCORED_ROWS = 1_000
MAX_PREDICTED_PAIRS = 10_000_000_000

NormOrder = Annotated[float, Field(gt=0)] | Literal["inf"]


class KNNParams(Params):
    k: int = param(5, "How many neighbours vote.", ge=1)
    p: NormOrder = param(
        2.0, 'The order of the distance: 1 Manhattan, 2 Euclidean, "inf" Chebyshev.'
    )
    standardize: bool = param(False, "Measure each feature in its own standard deviations.")


@dataclass(frozen=True, kw_only=True)
class KNNState(State):
    scaling: Scaling


class Neighbors(NamedTuple):
    rows: Ints  # (n, k) nearest first
    distances: Floats  # (n, k) after scaling
    votes: Ints  # (n, K)


def count_votes(labels: Ints, K: int) -> Ints:
    """(n, K) how many of each query's neighbors are in each class, from their (n, k) labels."""
    bins = labels + K * np.arange(len(labels))[:, None]  # K bins for each query
    return np.bincount(bins.ravel(), minlength=K * len(labels)).reshape(-1, K)


class FittedKNN(FittedClassifier):
    k: int = Field(ge=1)
    p: NormOrder
    center: JsonArray  # distances are between values of (x − center) / scale
    scale: JsonArray
    X: JsonArray  # the training rows, in the units of the data
    labels: list[int]  # their indices into `classes`

    @model_validator(mode="after")
    def _validate_fields(self) -> Self:
        n, d = len(self.labels), self.count_features("indicators")
        self.check_shapes(X=(n, d), center=(d,), scale=(d,))
        check_field(self.k <= n, "k")
        check_field((self.scale > 0).all(), "scale")
        check_field(min(self.labels) >= 0 and max(self.labels) < len(self.classes), "labels")
        return self

    def model_dump(self, **options: Any) -> dict[str, Any]:
        # Pydantic would copy X again, which takes longer than the rest of the dump.
        return super().model_dump(**options, exclude={"X"}) | {"X": to_nested_lists(self.X)}

    @cached_property
    def _search(self) -> NeighborSearch:
        return NeighborSearch(self._scale_rows(self.X), self.k, float(self.p))

    @cached_property
    def _labels(self) -> Ints:
        return np.array(self.labels)

    def _scale_rows(self, X: Floats) -> Floats:
        return Scaling(self.center, self.scale).apply(X)

    def neighbours(self, X: Floats) -> Neighbors:
        check_size("X", len(X), self.k)
        rows, distances = np.empty((len(X), self.k), dtype=np.intp), np.empty((len(X), self.k))
        for queries, block_rows, block_distances in self._search.iterate_blocks(
            self._scale_rows(X)
        ):
            rows[queries], distances[queries] = block_rows, block_distances
        return Neighbors(rows, distances, count_votes(self._labels[rows], len(self.classes)))

    def _find_nearest_neighbors(self, X: Floats) -> Iterator[tuple[Ints | slice, Ints]]:
        """For each block of X, yield its row indices and the (m, k) indices of their neighbors."""
        if len(X) > (limit := MAX_PREDICTED_PAIRS // len(self.X)):
            raise TooLargeError("X", Message("knn.many_queries", rows=len(self.X), limit=limit))
        for queries, neighbors, _ in self._search.iterate_blocks(self._scale_rows(X)):
            yield queries, neighbors

    def predict(self, X: Floats) -> Prediction:
        """Each of the k nearest rows has one vote. A tie goes to the first class."""
        K = len(self.classes)
        votes = np.empty((len(X), K), dtype=np.intp)
        for queries, neighbors in self._find_nearest_neighbors(X):
            votes[queries] = count_votes(self._labels[neighbors], K)
        return Prediction(votes.argmax(1), votes / self.k)


class KNN(Model[KNNParams, KNNState]):
    """Lets the k nearest training rows vote."""

    name = "knn"
    task = "classification"
    params_type = KNNParams
    fitted_type = FittedKNN
    text_coding = "indicators"

    def __init__(
        self, data: Data, params: KNNParams, seed: int, previous: Self | None = None
    ) -> None:
        super().__init__(data, params, seed, previous)
        if params.k > data.n:
            raise InputError("params.k", Message("knn.few_rows", k=params.k, rows=data.n))

    @classmethod
    def estimate_cost(cls, row_count: int, column_count: int, params: Mapping[str, Any]) -> int:
        """Scoring computes the distance between every pair of rows."""
        return row_count * row_count * column_count

    def start(self) -> KNNState:
        return KNNState(scaling=Scaling.identity(self.data.d))

    def steps(self, state: KNNState, step_budget: StepBudget) -> Steps[KNNState]:
        state = state.replace(step=1, phase="store", samples_seen=self.data.n)
        yield state
        if self.params.standardize:
            yield state.replace(step=2, phase="scale", scaling=Scaling.fit_standard(self.data.X))
        return Outcome("converged", Message("knn.done", rows=self.data.n))

    def make_frame(self, state: KNNState) -> dict[str, Any]:
        return {"center": state.scaling.center, "scale": state.scaling.scale}

    def make_fitted(self, state: KNNState) -> FittedKNN:
        rows: dict[str, Any] = {"X": self.data.X, "labels": self.data.labels.tolist()}
        return FittedKNN(
            **self.make_common_fields(),
            **self.make_frame(state),
            **rows,
            k=self.params.k,
            p=self.params.p,
        )

    def score(self, fitted: Fitted, data: Data) -> dict[str, Any]:
        """Score a random sample of `data`, and add a note, if it has too many pairs of rows."""
        sample_size = max(MAX_SCORED_PAIRS // self.data.n, MIN_SCORED_ROWS)
        if data.n <= sample_size:
            return super().score(fitted, data)
        key = "knn.sampled" if data is self.data else "knn.sampled_test"
        self.notes = [note for note in self.notes if note.key != key]
        self.notes.append(Message(key, size=sample_size, rows=data.n))
        sample = draw_permutation(data.n, self.seed)[:sample_size]
        return super().score(fitted, data.select_rows(sample)) | {"rows_scored": sample_size}
