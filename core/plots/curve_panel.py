"""A plot of curves that are drawn solid up to the playhead."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fitscope.scene import Line, Mark, Plot, Text


class Curve[C](NamedTuple):
    line: Line
    get_vertex: Callable[[C], int]  # the point of `line` at which a cursor stands
    get_label: Callable[[C], Text | None] | None = None  # in place of `line.label`
    over: Callable[[C], Sequence[Mark]] = lambda _: ()  # drawn directly after this curve

    def make_line(self, cursor: C) -> Line:
        line = self.line
        label = self.get_label(cursor) if self.get_label else line.label
        vertex = self.get_vertex(cursor)
        return Line(line.xy, line.color, line.width, line.dash, line.opacity, 0.0, vertex, label)


@dataclass
class CurvePanel[C]:
    base: Plot
    curves: Sequence[Curve[C]]
    under: Callable[[C], Sequence[Mark]] = lambda _: ()
    over: Callable[[C], Sequence[Mark]] = lambda _: ()

    def get_layers(self, cursor: C, /) -> list[Mark]:
        layers = list(self.under(cursor))
        for curve in self.curves:
            layers += [curve.make_line(cursor), *curve.over(cursor)]
        return [*layers, *self.over(cursor)]
