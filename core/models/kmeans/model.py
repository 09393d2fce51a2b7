"""k-means: split the rows into k clusters with a small SSE = Σᵢ ‖xᵢ − c(xᵢ)‖².

Finding the least SSE is NP-hard, so all three algorithms only descend to a local minimum.
Lloyd assigns every row to its nearest center, then moves every center to its cluster's mean.
MacQueen updates the means after each row. Hartigan-Wong moves a row whenever that lowers SSE.
"""

from collections.abc import Iterator, Mapping
from copy import copy
from typing import Any, Self

import numpy as np

from fitscope.arrays import Floats, Ints, to_json_value
from fitscope.data.training_data import Data
from fitscope.data.validation import MAX_MAGNITUDE
from fitscope.deadline import is_deadline_exceeded
from fitscope.engine.model import Fitted, Model, Outcome, StepBudget, Steps
from fitscope.engine.restarts import Restart, find_best_restart
from fitscope.errors import InputError, validate
from fitscope.limits import MAX_STEPS
from fitscope.text import Message

from .distances import Points, count_cluster_sizes
from .edits import match_labels, resume_state
from .fitted import FittedKMeans
from .initialization import Pick, draw_random_partition, draw_restart_numbers, select_seed_rows
from .lloyd import run_lloyd
from .params import RANDOM_STARTS, CentroidMove, KMeansParams
from .restart_pruning import MIN_PRUNING_ROWS, run_unless_pruned
from .state import KMeansState, make_state_from_centers, make_state_from_partition
from .transfers import run_transfers

MAX_PASSES = 10_000


class KMeans(Model[KMeansParams, KMeansState]):
    """k-means clustering by Lloyd's, MacQueen's or Hartigan and Wong's algorithm."""

    name = "kmeans"
    task = "clustering"
    params_type = KMeansParams
    fitted_type = FittedKMeans
    text_coding = "indicators"

    def __init__(
        self, data: Data, params: KMeansParams, seed: int, previous: Self | None = None
    ) -> None:
        super().__init__(data, params, seed)
        self.points = Points.prepare(data.X, params.standardize)
        if (distinct_count := self.points.count_distinct(params.k)) < params.k:
            raise InputError(
                "params.k", Message("kmeans.too_few", k=params.k, count=distinct_count)
            )
        if params.standardize:
            self.notes.append(Message("kmeans.standardized"))
        restart_count = params.n_init if params.init in RANDOM_STARTS else 1
        self._draws = draw_restart_numbers(seed, params.k, restart_count)
        self._previous_inputs = (previous.data.X, previous.params) if previous else (data.X, params)
        self._best_restart: Restart[KMeansState] | None = None

    def steps(self, state: KMeansState, step_budget: StepBudget) -> Steps[KMeansState]:
        if self._best_restart and self._best_restart.is_replay_skippable(state, step_budget):
            state = self._best_restart.final_state
            yield state
        algorithm = self.params.algorithm
        if algorithm == "lloyd":
            state = yield from run_lloyd(state)
        else:
            state = yield from run_transfers(state, algorithm == "hartigan_wong", step_budget)
        if state.refill_count:
            self.notes.append(Message("kmeans.refilled", count=state.refill_count))
        return Outcome("converged", Message(f"kmeans.{algorithm}", count=state.passes))

    def start(self) -> KMeansState:
        """The initial state of the restart that ends with the least SSE; on a tie, the first."""
        if len(self._draws) == 1:
            return self._make_initial_state(self._draws[0])
        is_prunable = self.params.algorithm == "lloyd" and self.points.n >= MIN_PRUNING_ROWS
        best = find_best_restart(
            map(self._copy_for_restart, range(len(self._draws))),
            lambda state, other: (
                state.loss < other.loss * (1 - self.points.relative_rounding_error)
            ),
            run_unless_pruned if is_prunable else None,
        )
        self._best_restart = best
        # After the deadline the driver takes no step, so return the final state.
        return best.final_state if is_deadline_exceeded() else best.initial_state

    def _copy_for_restart(self, index: int) -> Self:
        model = copy(self)
        model.notes, model._draws, model._best_restart = [], self._draws[index : index + 1], None
        return model

    def iterate_seed_picks(self) -> Iterator[Pick]:
        """Yield each row that the initialization selects, with the D² that selected it.

        There are none for a random partition or provided centers. If `n_init` > 1, call `start`
        first: it selects the restart.
        """
        index = self._best_restart.restart_index if self._best_restart else 0
        return self._iterate_picks(self._draws[index])

    def _iterate_picks(self, draws: Floats) -> Iterator[Pick]:
        init = self.params.init
        if not isinstance(init, list) and init != "random_partition":
            yield from select_seed_rows(self.points, init, draws)

    def _make_initial_state(self, draws: Floats) -> KMeansState:
        init, points = self.params.init, self.points
        is_online = self.params.algorithm == "macqueen"
        if init == "random_partition":
            return make_state_from_partition(
                points, draw_random_partition(points.n, draws), self.params.k
            )
        if isinstance(init, list):
            return make_state_from_centers(
                points, self._scale_centroids(init, "params.init"), [], is_online
            )
        rows = [pick.row for pick in self._iterate_picks(draws)]
        return make_state_from_centers(points, points.Z[rows], rows, is_online)

    def _scale_centroids(self, centroids: list[Any], field: str) -> Floats:
        """Validate `centroids`, in the data's units, and convert them to the units of `points`."""
        k, d = self.params.k, self.data.d
        if len(centroids) != k or any(np.size(row) != d for row in centroids):
            raise InputError(field, Message("kmeans.shape", k=k, d=d, names=self.data.features))
        with np.errstate(over="ignore"):
            centers = self.points.scaling.apply(np.reshape(centroids, (k, d)))
        if np.abs(centers).max() > MAX_MAGNITUDE:
            raise InputError(field, Message("kmeans.too_far"))
        return centers

    def resume(self, state: KMeansState, move: Mapping[str, Any]) -> KMeansState:
        centroids = validate(CentroidMove, to_json_value(dict(move)), "edits.move").centroids
        X, params = self._previous_inputs
        has_same_points = params.standardize == self.params.standardize and np.array_equal(
            X, self.data.X
        )
        if has_same_points and centroids is None:
            next_phase = state.next_phase if params.algorithm == self.params.algorithm else "assign"
            return state.advance("edit", 0, next_phase=next_phase)
        centers = self._scale_centroids(
            centroids or state.centroids.tolist(), "edits.move.centroids"
        )
        labels = match_labels(state.labels, X, self.data.X)
        algorithm = self.params.algorithm
        is_visiting = algorithm == "macqueen" and state.next_phase in ("visit", "end")
        # Assigning every row would discard a starting partition.
        has_start_partition = algorithm != "lloyd" and not state.step and state.is_centered
        is_online = params.algorithm == algorithm and centroids is None
        is_online &= is_visiting or has_start_partition
        return resume_state(state, self.points, labels, centers, is_online)

    @property
    def max_steps(self) -> int:
        if self.params.max_steps is not None:
            return self.params.max_steps
        return min(MAX_PASSES * (2 if self.params.algorithm == "lloyd" else self.data.n), MAX_STEPS)

    def make_frame(self, state: KMeansState) -> dict[str, Any]:
        names = ("loss", "centroids", "sizes", "passes", "distances", "changed")
        frame = {name: getattr(state, name) for name in names}
        for name in ("point", "source", "target", "gain"):
            if (value := getattr(state, name)) is not None:
                frame[name] = value
        if state.refilled:
            frame["refilled"] = [
                refill_empty_clusters._asdict() for refill_empty_clusters in state.refilled
            ]
        return frame

    def make_fitted(self, state: KMeansState) -> FittedKMeans:
        return FittedKMeans(
            **self.make_common_fields(), centroids=state.centroids, **vars(self.points.scaling)
        )

    def get_labels(self, state: KMeansState) -> Ints:
        return state.completed_labels

    def compute_metrics(self, state: KMeansState, fitted: Fitted) -> dict[str, Any]:
        return _make_metrics(state.completed_labels, state.cluster_sse)

    def score(self, fitted: Fitted, data: Data) -> dict[str, Any]:
        assert isinstance(fitted, FittedKMeans)
        points, centers = fitted.scale_inputs(data.X)
        labels = points.find_nearest_centroids(centers)
        return _make_metrics(labels, points.compute_cluster_sse(centers, labels))


def _make_metrics(labels: Ints, cluster_sse: Floats) -> dict[str, Any]:
    sizes = count_cluster_sizes(labels, len(cluster_sse))
    return {"sse": float(cluster_sse.sum()), "sizes": sizes, "cluster_sse": cluster_sse}
