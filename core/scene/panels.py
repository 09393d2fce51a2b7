"""A scene: panels with their static layers, and a timeline of frames with the moving ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from fitscope.arrays import Floats
from fitscope.data.training_data import Data
from fitscope.text import Message

from .cards import Block, Formula, Table
from .frame_metrics import Metric
from .layers import Color, Mark, Range, Text
from .snapshot import Snapshot, SnapshotGetter
from .track import Track


@dataclass
class Axis:
    label: Text
    range: Range  # in the data's units, on a log axis too
    log: bool = False
    ticks: Sequence[tuple[float, Text]] | None = None


@dataclass
class LegendEntry:
    """One entry of a legend."""

    label: Text
    color: Color
    mark: Literal["point", "hollow", "line", "dash", "area"] = "point"


@dataclass
class Editing:
    """Lets the learner add, drag and erase rows. Each axis shows a column of X, "y", or ""
    for something that dragging does not change."""

    columns: tuple[int | str, int | str]
    classes: Sequence[Text] = ()


@dataclass
class Plot:
    title: Text
    x: Axis
    y: Axis
    layers: Sequence[Mark] = ()
    z: Axis | None = None
    equal: bool = False  # one range is widened until both axes have the same scale
    aspect: float = 1.0  # with `equal`: this many units of y are as long as one of x
    legend: Sequence[LegendEntry] = ()
    editing: Editing | None = None
    tap: tuple[str | None, str | None] | None = None  # controls that a tap sets to its x and y
    hover: str | None = None  # a control that is set to the id of the row under the pointer
    place: Text | None = None  # names a tool whose taps put down the model's handles in turn


@dataclass
class Card:
    title: Text
    layers: Sequence[Block] = ()


@dataclass
class Frame:
    """One tick of the timeline."""

    label: Text  # beside the timeline: "Step 12"
    say: Text | Sequence[Text]  # one line of narration
    formula: Formula
    layers: Mapping[str, Sequence[Mark | Block]]  # by panel, drawn over its static layers
    metrics: Sequence[Metric] = ()  # at most four of them have a label
    working: Table | None = None  # for small data, to check homework against
    phase: str = ""  # selects the highlighted lines of the lesson's code


@dataclass
class Timeline:
    # Each tick's position, increasing: a step, for example. The playhead keeps its position
    # when the scene changes, and edits are stamped with it.
    at: Sequence[int]
    rate: float  # ticks a second at normal speed; below 8 the marks are interpolated between ticks
    editable: bool = False  # whether changes during play apply from the playhead on
    # Of a sweep: the swept number at each tick. A handle or tap that sets "timeline" seeks by it.
    values: Floats | None = None


@dataclass
class Scene:
    panels: Mapping[str, Plot | Card]
    layout: str  # rows of panel names: "path fit / path loss"
    timeline: Timeline
    frame: Callable[[int], Frame]  # pure, fast, and called in any order
    columns: Sequence[float] = ()  # relative widths and heights; equal by default
    rows: Sequence[float] = ()
    notes: Sequence[Message] = ()  # what the picture would otherwise hide, such as scaling
    on_drawn: bool = False  # whether, of large data, only the drawn rows were used
    # Whole runs by name. A tick shows each at the step `timeline.at[tick]`, unless `snapshots`
    # has an entry of that name.
    tracks: Mapping[str, Track[Any]] = field(default_factory=dict)
    # Where they differ from the lesson's text: "model", "objective" and "algorithm".
    elements: Mapping[str, Formula | Message] = field(default_factory=dict)
    idle: Sequence[str] = ()  # controls that have no effect here, and are hidden; or "data"
    # What each tick shows of each run, on a timeline of anything but steps.
    snapshots: Mapping[str, SnapshotGetter] = field(default_factory=dict)
    generated_data: Data | None = None  # rows made from the controls, in place of the source's

    @property
    def run_names(self) -> list[str]:
        """The runs that can be exported. The first is the default."""
        return list(dict.fromkeys([*self.snapshots, *self.tracks]))

    def get_snapshot(self, tick: int, run_name: str) -> Snapshot | None:
        if run_name in self.snapshots:
            return self.snapshots[run_name](tick)
        track = self.tracks[run_name]
        return Snapshot(track, track.index(self.timeline.at[tick]))


def extend_range(bounds: Range, *values: ArrayLike) -> Range:
    """`bounds`, extended with a margin on each side where one of `values` is outside it."""
    numbers = np.concatenate([np.ravel(part) for part in values])
    (low, high), (padded_low, padded_high) = bounds, compute_axis_range(bounds, numbers)
    return (
        padded_low if (numbers < low).any() else low,
        padded_high if (numbers > high).any() else high,
    )


def compute_axis_range(*values: ArrayLike, pad: float = 0.08) -> Range:
    """A range that holds the finite values. Its ends are round, so that it seldom changes."""
    numbers = np.concatenate([np.ravel(part) for part in values]).astype(np.float64)
    numbers = numbers[np.isfinite(numbers)]
    if not numbers.size:
        return -1.0, 1.0
    low, high = float(numbers.min()), float(numbers.max())
    if high - low <= 1e-12 * max(abs(low), abs(high)):
        half = abs(low) / 2 or 1.0
        return low - half, high + half
    margin = pad * (high - low)
    unit = 2.0 ** np.floor(np.log2((high - low) / 12))
    ends = np.floor((low - margin) / unit) * unit, np.ceil((high + margin) / unit) * unit
    return float(ends[0]), float(ends[1])
