"""Timelines that give each tick a label and a cursor: the value that panels and narration read."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fitscope.text import Message, Messages

from .edited_track import EditedTrack
from .layers import Text
from .panels import Timeline
from .snapshot import Snapshot, SnapshotGetter
from .track import Track


@dataclass
class CursorTimeline[C]:
    timeline: Timeline
    get_cursor: Callable[[int], C]  # by tick, like the next two
    get_label: Callable[[int], Text]
    get_phase: Callable[[int], str]  # see `Frame.phase`
    tracks: Mapping[str, Track[Any]] = field(default_factory=dict)
    snapshots: Mapping[str, SnapshotGetter] = field(default_factory=dict)

    def map_cursor[D](self, function: Callable[[C], D]) -> CursorTimeline[D]:
        """The same timeline with `function(cursor)` as its cursor."""
        return CursorTimeline(
            self.timeline,
            lambda tick: function(self.get_cursor(tick)),
            self.get_label,
            self.get_phase,
            self.tracks,
            self.snapshots,
        )


class Step(NamedTuple):
    tick: int
    position: int
    is_last: bool


class Stage(NamedTuple):
    tick: int
    name: str
    is_last: bool
    reached: Sequence[str]  # the names so far, this one included


def make_step_timeline(
    runs: Mapping[str, EditedTrack[Any]],
    rate: float | Callable[[int], float],
    end: float = np.inf,
    get_label: Callable[[int], Text] = lambda position: Message("scene.step", step=position),
) -> CursorTimeline[Step]:
    """A tick at each position up to `end` where one of `runs` changes; the first run is exported by
    default. `rate` is in ticks a second, or a function of the tick count."""
    at = sorted(
        {position for run in runs.values() for position in run.positions if position <= end}
    )

    first_run = next(iter(runs.values()))

    def get_snapshot(run: EditedTrack[Any], tick: int) -> Snapshot:
        return run.seek(at[tick]).snapshot

    return CursorTimeline(
        Timeline(at, rate(len(at)) if callable(rate) else rate, editable=True),
        lambda tick: Step(tick, at[tick], tick == len(at) - 1),
        lambda tick: get_label(at[tick]),
        lambda tick: first_run.track.states[first_run.find_index(at[tick])].phase,
        {name: run.track for name, run in runs.items()},
        {name: partial(get_snapshot, run) for name, run in runs.items()},
    )


def make_stage_timeline(
    names: Sequence[str], titles: Messages | Callable[[Stage], Text], rate: float = 0.6
) -> CursorTimeline[Stage]:
    """A tick for each named stage. Its title is the entry of that name in `titles`, or
    `titles(stage)`."""

    def get_stage(tick: int) -> Stage:
        return Stage(tick, names[tick], tick == len(names) - 1, names[: tick + 1])

    def get_label(tick: int) -> Text:
        title = titles(names[tick]) if isinstance(titles, Messages) else titles(get_stage(tick))
        return Message("scene.stage", number=tick + 1, total=len(names), name=title)

    return CursorTimeline(
        Timeline(range(len(names)), rate), get_stage, get_label, names.__getitem__
    )


def make_sweep_timeline(
    values: Iterable[float],
    rate: float,
    get_label: Callable[[int], Text],
    at: Sequence[int] | None = None,
) -> CursorTimeline[int]:
    """A tick for each of `values`, by which a handle or a tap can seek. The cursor is the tick."""
    swept = np.fromiter(values, np.float64)
    timeline = Timeline(at or range(len(swept)), rate, values=swept)
    return CursorTimeline(timeline, int, get_label, lambda _: "sweep")
