"""What a plot is drawn from. The browser knows these kinds of layer, and never an algorithm.

Coordinates are in the plot's own units: (n, 2), or (n, 3) in a plot with a z axis.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from fitscope.arrays import Floats, Ints
from fitscope.text import Message

# A str is the user's own text, or a symbol that needs no translation.
Text = Message | str
# A number is a class or series, and has a shape too.
Color = int | Literal["ink", "muted", "faint", "accent", "good", "bad"]
Shape = Literal["circle", "triangle", "square", "diamond", "down", "plus", "cross", "star"]
Range = tuple[float, float]


def _make_kind_field(name: str) -> Any:
    # A factory puts the name on the instance, where the JSON writer looks.
    return field(default_factory=lambda: name, init=False)


@dataclass
class Polynomial:
    """Σₜ coef[t] · u^powers[t, 0] · v^powers[t, 1], where (u, v) = ((x, y) − center) / scale."""

    powers: ArrayLike  # (T, 2); (0, 0) is the constant
    coef: ArrayLike  # (T,)
    center: ArrayLike = (0.0, 0.0)
    scale: ArrayLike = (1.0, 1.0)


@dataclass
class Grid:
    """z[row, column] at evenly spaced y and x, ends included. Nothing is drawn outside."""

    x: Range
    y: Range
    z: Floats
    columns: int = field(init=False)

    def __post_init__(self) -> None:
        self.columns = self.z.shape[1]


@dataclass
class Points:
    xy: ArrayLike
    color: Color = "ink"
    groups: Ints | None = None  # each point's class, for colour and shape; −1 is grey
    size: float | Floats | None = None  # radius in pixels; by default it suits the count
    shape: Shape | None = None
    hollow: bool = False
    opacity: float = 1.0
    label: Text | None = None  # beside the first point
    ids: Ints | None = None  # rows of the lesson's data: these can be hovered, moved and erased
    kind: str = _make_kind_field("points")


@dataclass
class Line:
    """Through the points in order; a row of NaN leaves a gap."""

    xy: ArrayLike
    color: Color = "ink"
    width: float = 2.5
    dash: bool = False
    opacity: float = 1.0
    fill: float = 0.0  # above 0, the opacity inside the closed outline
    upto: int | None = None  # a path: solid up to this point, which is marked, and faint after it
    label: Text | None = None  # at the last solid point that is in view
    kind: str = _make_kind_field("line")


@dataclass
class Rule:
    """The whole line a·x + b·y + c = 0."""

    abc: ArrayLike
    color: Color = "ink"
    width: float = 2.5
    dash: bool = False
    opacity: float = 1.0
    label: Text | None = None
    kind: str = _make_kind_field("rule")


@dataclass
class Segments:
    start: ArrayLike
    end: ArrayLike
    color: Color = "ink"
    groups: Ints | None = None
    width: float = 1.5
    dash: bool = False
    opacity: float = 1.0
    arrow: bool = False
    label: Text | None = None  # at the tip of the first arrow, or the middle of the first segment
    kind: str = _make_kind_field("segments")


@dataclass
class Ellipse:
    """center + cos t · axes[0] + sin t · axes[1]."""

    center: ArrayLike
    axes: ArrayLike  # (2, 2)
    color: Color = "ink"
    width: float = 2.0
    dash: bool = False
    opacity: float = 1.0
    fill: float = 0.0
    label: Text | None = None
    kind: str = _make_kind_field("ellipse")


@dataclass
class Bars:
    """Rectangles between opposite corners."""

    start: ArrayLike
    end: ArrayLike
    color: Color = "ink"
    groups: Ints | None = None
    fill: float = 0.6
    square: bool = False  # as wide on screen as high, from `start` towards the side of `end`
    kind: str = _make_kind_field("bars")


@dataclass
class Field:
    """Each point takes the colour of the class that scores highest. One score is class 1's margin
    over class 0. With `soft`, scores are log-probabilities, and uncertain colours fade."""

    scores: list[Polynomial] | list[Grid]
    soft: bool = False
    fill: bool = True
    color: Color = "ink"  # of the boundary
    width: float = 2.0
    dash: bool = False
    label: Text | None = None
    kind: str = _make_kind_field("field")


@dataclass
class Contours:
    source: Polynomial | Grid
    levels: ArrayLike  # rising
    color: Color = "muted"
    width: float = 1.0
    dash: bool = False
    opacity: float = 0.7
    fill: bool = False  # the bands, darkest where `source` is lowest
    label: Text | None = None
    kind: str = _make_kind_field("contours")


@dataclass
class Surface:
    """A surface in a plot with a z axis. About 30 × 30 is smooth enough."""

    source: Grid
    color: Color = "accent"
    opacity: float = 1.0
    kind: str = _make_kind_field("surface")


@dataclass
class Label:
    xy: ArrayLike
    label: Text
    color: Color = "ink"
    centered: bool = False  # exactly on `xy`; otherwise beside it, clear of other labels
    kind: str = _make_kind_field("label")


@dataclass
class Handle:
    """A mark to drag, by pointer or keyboard. It `sets` the controls named for x and y (None
    locks that axis); without `sets` it moves the model, in an edit under its `name`."""

    name: str
    xy: ArrayLike
    title: Text  # what a screen reader calls it
    sets: tuple[str | None, str | None] | None = None
    color: Color = "accent"
    shape: Shape | None = None
    label: Text | None = None
    locked_axis: Literal[0, 1] | None = None  # without `sets`: a coordinate that a move ignores
    kind: str = _make_kind_field("handle")


Mark = (
    Points | Line | Rule | Segments | Ellipse | Bars | Field | Contours | Surface | Label | Handle
)


def stack_xy(x: ArrayLike, y: ArrayLike) -> Floats:
    """(n, 2) coordinates. Either may be one number."""
    xy = np.empty((np.broadcast(x, y).size, 2))
    xy[:, 0], xy[:, 1] = x, y
    return xy


def make_vertical_rule(x: float, **style: Any) -> Rule:
    return Rule((1.0, 0.0, -float(x)), **style)


def make_horizontal_rule(y: float, **style: Any) -> Rule:
    return Rule((0.0, 1.0, -float(y)), **style)
