"""A finished run with all its states, so that any of them can be drawn."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np

from fitscope.arrays import Floats
from fitscope.data.training_data import Data
from fitscope.engine.driver import Edit, Run, StepSampler, sample_logarithmically
from fitscope.engine.model import Model, State
from fitscope.errors import validate
from fitscope.models.registry import find_model

Clock = Literal["step", "samples_seen"]


def make_model(name: str, data: Data, params: Mapping[str, Any], seed: int = 0) -> Any:
    model = find_model(name)
    return model(data, validate(model.params_type, params, "params"), seed)


class Track[S: State]:
    def __init__(
        self,
        model: Model[Any, S],
        edits: Sequence[Edit] = (),
        sampling: StepSampler = sample_logarithmically,
    ) -> None:
        run = Run(model, edits)
        self.states: list[S] = []
        self.models: list[Any] = []  # the model that produced each state
        for state in run.iterate_states(sampling):
            self.states.append(state)
            self.models.append(run.model)
        self.edits = edits
        self.outcome = run.outcome

    @property
    def last(self) -> S:
        return self.states[-1]

    @cached_property
    def fitted(self) -> Any:
        return self.models[-1].make_fitted(self.last)

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return dict(self.models[-1].compute_metrics(self.last, self.fitted))

    def get_series(self, name: str) -> Floats:
        """One attribute of every state."""
        return np.array([getattr(state, name) for state in self.states], dtype=np.float64)

    def index(self, position: int, clock: Clock = "step") -> int:
        """The latest state at `position`. Past the end of the run, its last."""
        after = bisect_right(self.states, position, key=lambda state: getattr(state, clock))
        return max(after - 1, 0)


def ticks(tracks: Sequence[Track[Any]], clock: Clock = "step") -> list[int]:
    """Every position at which one of the tracks changes."""
    return sorted({getattr(state, clock) for track in tracks for state in track.states})
