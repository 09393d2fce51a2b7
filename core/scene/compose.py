"""A scene assembled from panels, a timeline and a narrator that all read the same cursor."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from .cards import Block, Formula, Table
from .frame_metrics import Metric
from .layers import Mark, Text
from .panels import Card, Frame, Plot, Scene
from .snapshot import Snapshot, SnapshotGetter
from .timelines import CursorTimeline

type Layers = Sequence[Mark | Block]


class Panel[C](Protocol):
    @property
    def base(self) -> Plot | Card:
        """The title, the axes and the layers that are the same at every tick."""

    def get_layers(self, cursor: C, /) -> Layers:
        """The layers that are drawn over `base` at `cursor`."""


@dataclass
class FunctionPanel[C]:
    """A panel that needs no class of its own."""

    base: Plot | Card
    make_layers: Callable[[C], Layers]

    def get_layers(self, cursor: C, /) -> Layers:
        return self.make_layers(cursor)


class Layout(NamedTuple):
    areas: str  # rows of panel names: "path fit / path loss"
    columns: Sequence[float] = ()  # relative widths and heights; equal by default
    rows: Sequence[float] = ()


class Narration(NamedTuple):
    say: Text | Sequence[Text]
    formula: Formula
    metrics: Sequence[Metric] = ()
    working: Table | None = None
    phase: str | None = None  # in place of the timeline's


def compose_scene[C](
    panels: Mapping[str, Panel[C] | Plot | Card],
    layout: Layout,
    timeline: CursorTimeline[C],
    narrate: Callable[[C], Narration],
    snapshots: Mapping[str, Callable[[C], Snapshot | None]] | None = None,
    **options: Any,
) -> Scene:
    """A bare `Plot` or `Card` has no moving layers. `snapshots` gives what a cursor shows of each
    run that can be exported, unless the timeline does. `options` are other fields of `Scene`."""
    bases: dict[str, Plot | Card] = {}
    moving: dict[str, Panel[C]] = {}
    for name, panel in panels.items():
        if isinstance(panel, Plot | Card):
            bases[name] = panel
        else:
            bases[name], moving[name] = panel.base, panel

    def make_frame(tick: int) -> Frame:
        cursor = timeline.get_cursor(tick)
        say, formula, metrics, working, phase = narrate(cursor)
        layers = {name: panel.get_layers(cursor) for name, panel in moving.items()}
        label, phase = timeline.get_label(tick), phase or timeline.get_phase(tick)
        return Frame(label, say, formula, layers, metrics, working, phase)

    def index_by_tick(get_snapshot: Callable[[C], Snapshot | None]) -> SnapshotGetter:
        return lambda tick: get_snapshot(timeline.get_cursor(tick))

    getters = {name: index_by_tick(getter) for name, getter in (snapshots or {}).items()}
    options = {"tracks": timeline.tracks, "snapshots": getters or timeline.snapshots} | options
    areas, columns, rows = layout
    return Scene(bases, areas, timeline.timeline, make_frame, columns, rows, **options)
