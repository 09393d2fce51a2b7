"""k-nearest-neighbor votes: for any queries, for the training rows, and on a grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.data.training_data import Data
from fitscope.models.knn import FittedKNN, KNNState, count_votes
from fitscope.numerics.norms import minkowski
from fitscope.numerics.scaling import Scaling
from fitscope.plots.feature_slice import complete_rows
from fitscope.scene import Field, Grid, Plot, Range, Sample, make_model, remembered

EXTRA_NEIGHBOR_COUNT = 6  # beyond the k-th; they give a grid node's margin
MAX_GRID_COMPARISONS = 1_500_000  # coordinates compared for one grid
MAX_SCORED_ROWS = 400


def encode_order(p: float) -> float | str:
    """`p` as the model's parameter."""
    return "inf" if p == np.inf else p


@dataclass
class NeighborRanking:
    """Each query's nearest rows, nearest first."""

    rows: Ints  # (queries, neighbors), like the next two
    distances: Floats
    labels: Ints
    class_count: int

    def count_votes(self, k: int) -> Ints:
        """(queries, classes)."""
        return count_votes(self.labels[:, :k], self.class_count)

    def predict_labels(self, k: int) -> Ints:
        return np.asarray(self.count_votes(k).argmax(axis=1), dtype=np.intp)


class NeighborSearch:
    """The rows under one distance. One search serves every k up to `max_k`."""

    def __init__(self, sample: Sample, max_k: int, p: float, scaling: Scaling) -> None:
        data = sample.data
        self.data, self.ids, self.p, self.scaling = data, sample.ids, p, scaling
        params = {"k": min(max_k + EXTRA_NEIGHBOR_COUNT, data.n), "p": encode_order(p)}
        self.fitted: FittedKNN = make_model("knn", data, params).make_fitted(
            KNNState(scaling=scaling)
        )
        arrays = sample.ids, scaling.center, scaling.scale
        self.cache_key = data.digest, max_k, p, *(array.tobytes() for array in arrays)

    def rank_neighbors(self, queries: Floats) -> NeighborRanking:
        rows, distances, _ = self.fitted.neighbours(queries)
        return NeighborRanking(rows, distances, self.data.labels[rows], len(self.data.classes))

    def compute_distances(self, query: Floats) -> Floats:
        return minkowski(self.scaling.apply(self.data.X), self.scaling.apply(query), self.p)

    def compute_error_percents(self, ks: Sequence[int]) -> Floats:
        """(len(ks), 2): the training error and the leave-one-out error."""
        # Selected by a hash of the id, so that adding or erasing one row replaces at most one.
        rows = np.sort(np.argsort(self.ids * 2246822519 % 2**32)[:MAX_SCORED_ROWS])
        training, labels = self.rank_neighbors(self.data.X[rows]), self.data.labels[rows]
        others = np.argsort(training.rows == rows[:, None], axis=1, kind="stable")[:, :-1]
        other_rows = np.take_along_axis(training.rows, others, 1)
        distances = np.take_along_axis(training.distances, others, 1)
        left_out = NeighborRanking(
            other_rows, distances, self.data.labels[other_rows], training.class_count
        )
        rankings = training, left_out
        return np.array(
            [[100 * np.mean(r.predict_labels(k) != labels) for r in rankings] for k in ks]
        )


class RegionGrid:
    """The nodes at which decision regions are evaluated. They cover `plot` at any aspect ratio."""

    def __init__(self, plot: Plot, data: Data) -> None:
        (left, right), (bottom, top) = plot.x.range, plot.y.range
        width, height = right - left, (top - bottom) / plot.aspect
        width, height = max(width, 2 * height), max(height, width / 1.1)
        self.x = _make_centered_range((left + right) / 2, width)
        self.y = _make_centered_range((bottom + top) / 2, height * plot.aspect)
        node_count = np.clip(MAX_GRID_COMPARISONS / data.X.size, 200, 3600)
        column_count = round(float(node_count * width / height) ** 0.5)
        self.shape = int(node_count / column_count), column_count
        self._data = data
        self._rank_neighbors = lru_cache(1)(lambda search: search.rank_neighbors(self.nodes))

    @cached_property
    def nodes(self) -> Floats:
        xs, ys = np.meshgrid(
            np.linspace(*self.x, self.shape[1]), np.linspace(*self.y, self.shape[0])
        )
        return complete_rows(np.column_stack([xs.ravel(), ys.ravel()]), self._data.X.mean(axis=0))

    def get_regions(self, search: NeighborSearch, k: int) -> Field:
        key = search.cache_key, k, self.x, self.y, self.shape
        return remembered(key, lambda: self._compute_regions(self._rank_neighbors(search), k))

    def _compute_regions(self, ranking: NeighborRanking, k: int) -> Field:
        """The predicted class scores the margin between its last voting neighbor and the first
        non-voting row of another class. That is 0 on a boundary, so boundaries interpolate well."""
        predicted, d = ranking.predict_labels(k), ranking.distances
        is_predicted = ranking.labels == predicted[:, None]
        last_voter = np.where(is_predicted[:, :k], d[:, :k], 0).max(axis=1)
        first_other = np.where(is_predicted[:, k:], np.inf, d[:, k:]).min(axis=1, initial=np.inf)
        margin = (np.minimum(first_other, d[:, -1]) - last_voter) / (d.max() or 1.0) + 1e-6
        scores = [np.where(predicted == c, margin, 0) for c in range(ranking.class_count)]
        if len(scores) == 2:
            scores = [scores[1] - scores[0]]
        grids = [Grid(self.x, self.y, z.reshape(self.shape)) for z in scores]
        return Field(grids, color="muted", width=1.2)


def _make_centered_range(center: float, length: float) -> Range:
    return center - length / 2, center + length / 2
