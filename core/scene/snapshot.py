"""The rows, model and state that one tick shows of one run. Every export is made from this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from fitscope.arrays import Bools, Floats, Ints
from fitscope.data.training_data import Data
from fitscope.engine.model import State
from fitscope.text import Message

from .track import Track

# "unscored" rows are held out, but are not part of the score on screen.
Subset = Literal["training", "validation", "held_out", "unscored"]


@dataclass(frozen=True)
class Snapshot:
    track: Track[Any]
    index: int = -1  # into `track.states`
    # Shown in place of that state, if the run never reaches it: a line dragged by hand, say.
    override: State | None = None
    data: Data | None = None  # the lesson's rows, if they differ from the model's training data
    model_X: Floats | None = None  # `data.X` as the model's features, if those are derived
    # Indices or masks into `data`. If any are given, a row in none of them is not shown.
    subsets: Mapping[Subset, Ints | Bools] = field(default_factory=dict)
    notes: Sequence[Message] = ()  # comments for the scripts

    @property
    def model(self) -> Any:
        return self.track.models[self.index]

    @property
    def state(self) -> Any:
        return self.override or self.track.states[self.index]

    @property
    def state_count(self) -> int:
        """The number of states up to and including `index`."""
        return self.index % len(self.track.states) + 1

    @property
    def is_final(self) -> bool:
        return self.state is self.track.last

    @property
    def fitted(self) -> Any:
        return self.model.make_fitted(self.state)


# From a tick to its snapshot, or to None if the run has no model at that tick.
SnapshotGetter = Callable[[int], Snapshot | None]


def make_final_getter(track: Track[Any]) -> SnapshotGetter:
    """For a run whose final state is shown at every tick."""
    return lambda _: Snapshot(track)
