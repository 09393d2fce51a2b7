"""A loss over two parameters, as contours or in 3-D, with the paths and handles on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from fitscope.arrays import Floats
from fitscope.scene import (
    Color,
    Contours,
    Grid,
    Handle,
    Mark,
    Plot,
    Points,
    Polynomial,
    Range,
    Surface,
    Text,
)
from fitscope.text import Message

from .curve_panel import Curve

type Window = tuple[Range, Range]
type LossSurface = QuadraticLossSurface | SampledLossSurface


def make_mesh(window: Window, shape: tuple[int, int]) -> Floats:
    """(rows, columns, 2) evenly spaced points. `shape` is (columns, rows), like `window`."""
    x, y = (np.linspace(*bounds, count) for bounds, count in zip(window, shape, strict=True))
    return np.dstack(np.meshgrid(x, y))


def make_optimum_marker(xy: ArrayLike, size: float = 7) -> Points:
    return Points(np.array([xy]), shape="star", size=size, label=Message("scene.optimum"))


def make_start_handle(xy: ArrayLike, title: Text) -> Handle:
    return Handle("start", xy, title, ("start_w", "start_b"), "ink", label=Message("scene.start"))


@dataclass(eq=False)
class QuadraticLossSurface:
    """Exact contours of ½ dᵀHd, where d = (point − center) / scale."""

    center: ArrayLike
    hessian: Floats
    levels: Floats
    opacity: float = 0.7
    scale: ArrayLike = (1.0, 1.0)
    markers: Sequence[Mark] = ()  # drawn over the contours

    @cached_property
    def layers(self) -> list[Mark]:
        (a, b), (_, c) = self.hessian
        excess = Polynomial([(2, 0), (1, 1), (0, 2)], [a / 2, b, c / 2], self.center, self.scale)
        return [Contours(excess, self.levels, opacity=self.opacity, fill=True), *self.markers]


@dataclass(eq=False)
class SampledLossSurface:
    """`compute_loss` on a mesh, evaluated on first use. It is drawn as contours at
    `level_fractions` of its range, or without those as a 3-D surface."""

    compute_loss: Callable[[Floats], Floats]
    window: Window
    shape: tuple[int, int]
    level_fractions: Floats | None = None
    color: Color = "accent"
    opacity: float = 0.45  # of the contours
    markers: Sequence[Mark] = ()

    @cached_property
    def grid(self) -> Grid:
        return Grid(*self.window, self.compute_loss(make_mesh(self.window, self.shape)))

    @cached_property
    def layers(self) -> list[Mark]:
        if self.level_fractions is None:
            return [Surface(self.grid, self.color), *self.markers]
        levels = self.grid.z.min() + np.ptp(self.grid.z) * self.level_fractions
        contours = Contours(self.grid, levels, self.color, opacity=self.opacity, fill=True)
        return [contours, *self.markers]


@dataclass
class LossSurfacePanel[C]:
    """`surfaces` has one entry for each segment of a run. If all are the same object it is a
    static layer. At each tick, `under` (the optimum), `paths` and `over` (the handles) follow."""

    plot: Plot
    surfaces: Sequence[LossSurface]
    paths: Sequence[Curve[C]] = ()
    under: Callable[[C], Sequence[Mark]] = lambda _: ()
    over: Callable[[C], Sequence[Mark]] = lambda _: ()
    get_segment_index: Callable[[C], int] = lambda _: 0

    def __post_init__(self) -> None:
        self._is_static = len(set(self.surfaces)) == 1
        static_layers = self.surfaces[0].layers if self._is_static else ()
        self.base = replace(self.plot, layers=[*static_layers, *self.plot.layers])

    def get_layers(self, cursor: C, /) -> list[Mark]:
        surface = () if self._is_static else self.surfaces[self.get_segment_index(cursor)].layers
        paths = [path.make_line(cursor) for path in self.paths]
        return [*surface, *self.under(cursor), *paths, *self.over(cursor)]
