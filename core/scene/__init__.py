"""What a lesson is written with. A lesson is a pure function from its `Setup` to a `Scene`."""

from .cache import remembered
from .cards import Block, Cell, Formula, Note, Table, bracketed, signed
from .code_excerpt import Excerpt
from .compose import FunctionPanel, Layers, Layout, Narration, Panel, compose_scene
from .controls import Controls, control
from .edited_track import EditedTrack, TrackCursor
from .frame_metrics import Metric, make_metrics, withhold_values
from .layers import (
    Bars,
    Color,
    Contours,
    Ellipse,
    Field,
    Grid,
    Handle,
    Label,
    Line,
    Mark,
    Points,
    Polynomial,
    Range,
    Rule,
    Segments,
    Surface,
    Text,
    horizontal,
    pairs,
    vertical,
)
from .lesson import Lesson, Preset
from .panels import Axis, Card, Editing, Frame, Key, Plot, Scene, Timeline, extend_range, span
from .sample import Sample
from .setup import Moment, Moves, Setup
from .snapshot import Snapshot, make_final_getter
from .source import Source
from .state import LessonEdit, RowChange
from .timelines import (
    CursorTimeline,
    Stage,
    Step,
    make_stage_timeline,
    make_step_timeline,
    make_sweep_timeline,
)
from .track import Track, make_model, ticks

__all__ = [
    "Axis", "Bars", "Block", "Card", "Cell", "Color", "Contours", "Controls", "CursorTimeline",
    "EditedTrack", "Editing", "Ellipse", "Excerpt", "Field", "Formula", "Frame", "FunctionPanel",
    "Grid", "Handle", "Key", "Label", "Layers", "Layout", "Lesson", "LessonEdit", "Line", "Mark",
    "Metric", "Moment", "Moves", "Narration", "Note", "Panel", "Plot", "Points", "Polynomial",
    "Preset", "Range", "RowChange", "Rule", "Sample", "Scene", "Segments", "Setup", "Snapshot",
    "Source", "Stage", "Step", "Surface", "Table", "Text", "Timeline", "Track", "TrackCursor",
    "bracketed", "compose_scene", "control", "extend_range", "horizontal", "make_final_getter",
    "make_metrics", "make_model", "make_stage_timeline", "make_step_timeline",
    "make_sweep_timeline", "pairs", "remembered", "signed", "span", "ticks", "vertical",
    "withhold_values",
]  # fmt: skip
