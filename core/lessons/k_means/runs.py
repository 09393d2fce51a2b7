"""The k-means runs that the controls specify, with random starts that survive row changes."""

from dataclasses import replace
from typing import Any

import numpy as np

from fitscope.data.training_data import Data
from fitscope.engine.driver import StepSampler, sample_final_step
from fitscope.models.kmeans.distances import Points
from fitscope.models.kmeans.params import RANDOM_STARTS
from fitscope.models.kmeans.state import KMeansState
from fitscope.plots.distance_plot import restrict_to_drawn_rows, select_drawn_rows
from fitscope.scene import Moment, Moves, Sample, Setup, Track, make_model

from .settings import Settings

TEXTBOOK_INITS = {"lloyd": "random", "macqueen": "first_k", "hartigan_wong": "random_partition"}

type Params = dict[str, Any]


def move_centroids(moves: Moves, state: KMeansState) -> Params:
    """A handle sets its centroid's first two coordinates and leaves the others."""
    centroids = state.centroids.tolist()
    for j, centroid in enumerate(centroids):
        centroid[:2] = moves.get(str(j), centroid[:2])
    return {"centroids": centroids}


def subsample_rows(setup: Setup[Settings]) -> Setup[Settings]:
    """`restrict_to_drawn_rows`, also for the source rows, from which random starts are drawn."""
    return replace(restrict_to_drawn_rows(setup), original=select_drawn_rows(setup.original))


def has_row_changes(setup: Setup[Settings]) -> bool:
    """Whether rows were added, moved or erased before step 1."""
    return not np.array_equal(setup.original.data.X, setup.moment(0).sample.data.X)


def get_start_sample(setup: Setup[Settings], k: int) -> Sample:
    """The rows from which a random start is drawn: the source's, so that a row change cannot redraw
    it. If fewer than `k` of those are distinct, the first `k` distinct rows of the changed data."""
    source, sample = setup.original, setup.moment(0).sample
    if Points.prepare(source.data.X, False).count_distinct(k) >= k:
        return source
    rows = np.sort(np.unique(sample.data.X, axis=0, return_index=True)[1])[:k]
    return Sample(sample.data.select_rows(rows), sample.ids[rows])


def make_params(controls: Settings, **overrides: Any) -> Params:
    return {"n_init": 1, **controls.pick("k", "standardize"), **overrides}


def make_start_state(data: Data, params: Params, seed: int) -> KMeansState:
    state: KMeansState = make_model("kmeans", data, params, seed).start()
    return state


def resolve_init(controls: Settings, algorithm: str) -> str:
    return TEXTBOOK_INITS[algorithm] if controls.init == "textbook" else controls.init


def resolve_start(
    setup: Setup[Settings], algorithm: str, init: str
) -> tuple[Setup[Settings], Params]:
    """`setup` with its edits at step 0 merged, and the parameters that fix the start. Centroids
    placed at step 0 become `init`, so that each algorithm runs its own first phase from them."""
    first = setup.moment(0)
    moments = [first, *(moment for moment in setup.moments if moment.at)]
    params = make_params(first.controls, init=init, algorithm=algorithm)
    uses_source_start = init in RANDOM_STARTS and has_row_changes(setup)
    if first.moves or uses_source_start:
        sample = get_start_sample(setup, first.controls.k) if uses_source_start else first.sample
        start = make_start_state(sample.data, params, setup.seed)
        if start.sizes.any() and not first.moves:
            # `init` cannot hold memberships, but an edit at step 0 carries them to the new rows.
            moments.insert(0, Moment(0, first.controls, sample))
        else:
            params["init"] = move_centroids(first.moves, start)["centroids"]
    return replace(setup, moments=moments), params


def make_step_sampler(dense_step_count: int) -> StepSampler:
    """Every step up to `dense_step_count`, and then geometrically spaced steps."""
    return lambda step: step + 1 if step < dense_step_count else step + 1 + step // 16


def run_lloyd(setup: Setup[Settings], seed: int, **overrides: Any) -> Track[KMeansState]:
    """A track with only the first and the last state."""
    model = make_model("kmeans", setup.data, make_params(setup.controls, **overrides), seed)
    return Track(model, sampling=sample_final_step)


def run_from_source_start(setup: Setup[Settings], seed: int, init: str) -> Track[KMeansState]:
    """`run_lloyd` from the centroids that `init` draws from `get_start_sample`."""
    if not has_row_changes(setup):
        return run_lloyd(setup, seed, init=init)
    data = get_start_sample(setup, setup.controls.k).data
    start = make_start_state(data, make_params(setup.controls, init=init), seed)
    return run_lloyd(setup, seed, init=start.centroids.tolist())
