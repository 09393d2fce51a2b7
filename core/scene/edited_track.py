"""A run through the learner's edits, and a cursor at one position of it."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fitscope.arrays import Floats, Ints
from fitscope.data.training_data import Data
from fitscope.engine.model import Outcome, State

from .layers import stack_xy
from .sample import Sample
from .setup import Moment, Setup
from .snapshot import Snapshot
from .track import Clock, Track


@dataclass
class EditedTrack[S: State]:
    """`track` has one segment of states for each of `setup.moments`. Arrays are by state index."""

    setup: Setup[Any]
    track: Track[S]
    clock: Clock = "step"

    @cached_property
    def clock_values(self) -> Ints:
        return self.track.get_series(self.clock).astype(np.intp)

    @cached_property
    def segment_indices(self) -> Ints:
        return np.cumsum([state.phase == "edit" for state in self.track.states])

    @cached_property
    def segment_starts(self) -> list[int]:
        """The index of each segment's first state."""
        return [0, *(np.flatnonzero(np.diff(self.segment_indices)) + 1).tolist()]

    @cached_property
    def positions(self) -> list[int]:
        """Where each state is first shown. A run that ended before an edit resumes at the edit."""
        starts = np.array([moment.at for moment in self.setup.moments])[self.segment_indices]
        return list(np.maximum(self.clock_values, starts).tolist())

    @cached_property
    def outcomes(self) -> dict[int, Outcome]:
        """Why the run stopped, at its last state and at each state that a later edit resumed."""
        states, models, positions = self.track.states, self.track.models, self.positions
        resumed = [i - 1 for i in self.segment_starts[1:] if positions[i] > positions[i - 1]]
        outcomes = {i: models[i].get_step_limit_outcome(states[i]) for i in resumed}
        return outcomes | {len(states) - 1: self.track.outcome}

    @property
    def has_diverged(self) -> bool:
        return any(outcome.status == "diverged" for outcome in self.outcomes.values())

    def find_index(self, position: int) -> int:
        """The index of the state that is shown at `position`."""
        return bisect_right(self.positions, position) - 1

    def seek(self, position: int) -> TrackCursor[S]:
        return TrackCursor(self, self.find_index(position), position)

    def get_cursor(self, index: int) -> TrackCursor[S]:
        return TrackCursor(self, index, self.positions[index])

    def map_segments(self, function: Callable[[Any, Any], ArrayLike], values: Floats) -> Floats:
        """`function(model, segment_values)` for each segment of `values`, concatenated."""
        segments = np.split(values, self.segment_starts[1:])
        models = [self.track.models[index] for index in self.segment_starts]
        return np.concatenate(list(map(function, models, segments, strict=True)))

    def make_series(self, values: ArrayLike) -> Floats:
        """(clock value, value) for each state."""
        return stack_xy(self.clock_values, values)

    def make_path(self, points: Floats, moves_only: bool = False) -> Path:
        """A line through one point for each state, with a gap at each edit, or with `moves_only`
        at each edit that dragged the model."""
        edits = zip(self.segment_starts[1:], self.setup.moments[1:], strict=False)
        gaps = [index for index, moment in edits if moment.moves or not moves_only]
        return Path(np.insert(points, gaps, np.nan, axis=0), gaps)


@dataclass(frozen=True)
class Path:
    xy: Floats  # with a row of NaN at each gap
    gaps: list[int]  # the indices of the states that follow a gap

    def get_vertex(self, state_index: int) -> int:
        return state_index + bisect_right(self.gaps, state_index)


class TrackCursor[S: State]:
    """The state of a run at one position, with the model and the rows that it belongs to."""

    def __init__(self, run: EditedTrack[S], index: int, position: int) -> None:
        self.run, self.index, self.position = run, index, position
        self.state: S = run.track.states[index]
        self.model: Any = run.track.models[index]
        self.segment_index: int = run.segment_indices.item(index)
        self.moment: Moment[Any] = run.setup.moments[self.segment_index]
        self.sample: Sample = self.moment.sample
        self.data: Data = self.sample.data

    @property
    def next_state(self) -> S | None:
        """The state after one more step, or None at the end of a segment."""
        following = self.run.track.states[self.index + 1 : self.index + 2]
        return following[0] if following and following[0].phase != "edit" else None

    @property
    def stop(self) -> Outcome | None:
        """The outcome, if the run has diverged here or ended before this position."""
        outcome = self.run.outcomes.get(self.index)
        is_behind = self.run.positions[self.index] < self.position
        return outcome if outcome and (is_behind or outcome.status == "diverged") else None

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.run.track, self.index)
