"""The perceptron's geometry: the data, the plane of the weights, and the lifted points."""

from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.plots.data_panel import DataPanel
from fitscope.scene import (
    Axis,
    Color,
    Field,
    FunctionPanel,
    Grid,
    Handle,
    LegendEntry,
    Line,
    Mark,
    Panel,
    Plot,
    Points,
    Polynomial,
    Rule,
    Segments,
    Setup,
    Surface,
    compute_axis_range,
)

from .runs import SHUFFLED_RUN_COLORS, Cursor, Run, Settings, get_product_label, text

MAX_MARKED_ROWS = 150  # more rings or stems would hide the points, and slow the page
RING: dict[str, Any] = {"shape": "circle", "hollow": True}


class BoundaryPanel(DataPanel[Cursor]):
    def __init__(self, setup: Setup[Settings], shuffled_runs: list[Run]) -> None:
        self.shuffled_runs = list(zip(shuffled_runs, SHUFFLED_RUN_COLORS, strict=False))
        self.has_product = setup.controls.product
        self.fixed_features = setup.data.X[:, 2:].mean(axis=0)  # those that are not on the axes
        legend = [
            LegendEntry(text("signed_class", name=name, sign=sign), k)
            for k, (name, sign) in enumerate(zip(setup.class_names, ("−1", "+1"), strict=True))
        ]
        legend.append(LegendEntry(text("mistake"), "bad", "hollow"))
        plot = setup.plot(text("data"), equal=True, legend=legend)
        super().__init__(setup, plot, self._make_regions, self._make_overlay)
        ranges = plot.x.range, plot.y.range
        self.center, self.size = np.mean(ranges, axis=1), float(np.ptp(ranges, axis=1).max())

    def compute_coefficients(self, weights: Floats) -> Floats:
        """The score on the plot, as the coefficients of x₁, x₂, 1 and x₁x₂."""
        constant = weights[-1] + weights[2 : 2 + len(self.fixed_features)] @ self.fixed_features
        return np.array([*weights[:2], constant, weights[-2] if self.has_product else 0.0])

    def _make_field(self, weights: Floats, **style: Any) -> Field:
        powers = [(1, 0), (0, 1), (0, 0), (1, 1)]
        return Field([Polynomial(powers, self.compute_coefficients(weights))], **style)

    def _make_regions(self, cursor: Cursor) -> list[Mark]:
        return [self._make_field(cursor.weights, width=0)] if cursor.weights.any() else []

    def _make_boundary(self, weights: Floats, color: Color, **style: Any) -> list[Mark]:
        if not weights[:-1].any():
            return []
        if self.has_product:
            return [self._make_field(weights, fill=False, color=color, **style)]
        return [Rule(self.compute_coefficients(weights)[:3], color, **style)]

    def _make_overlay(self, cursor: Cursor) -> list[Mark]:
        marks: list[Mark] = []
        for run, color in self.shuffled_runs:
            weights = run.weights[run.find_index(cursor.position)]
            marks += self._make_boundary(weights, color, width=2)
        if (pocket := cursor.state.pocket) is not None:
            marks += self._make_boundary(pocket[0], "good", width=4, label=text("pocket"))
        if cursor.next_state and not self.shuffled_runs:
            weights = cursor.next_state.weights[0]
            marks += self._make_boundary(
                weights, "accent", width=1.5, dash=True, label=text("next")
            )
        marks += self._make_boundary(cursor.weights, "ink", width=2.5)
        return [*marks, *self._mark_mistakes(cursor), *self._make_normal(cursor)]

    def _mark_mistakes(self, cursor: Cursor) -> list[Mark]:
        X, drawn = cursor.data.X, cursor.sample.drawn_indices
        mistakes = drawn[cursor.is_mistake[drawn]]
        marks: list[Mark] = []
        if cursor.weights.any() and 0 < len(mistakes) <= MAX_MARKED_ROWS:
            marks.append(Points(X[mistakes, :2], "bad", size=9, **RING))
        if cursor.row is not None:
            x, label = X[cursor.row, :2], text("point", row=cursor.row + 1)
            marks.append(Points([x], "accent", size=13, label=label, **RING))
            if np.abs(self.center).max() < self.size:  # the origin is in or near the plot
                marks.append(Segments([(0, 0)], [x], "accent", width=1.5, arrow=True))
        return marks

    def _make_normal(self, cursor: Cursor) -> list[Mark]:
        """An arrow in the direction of w, from a handle on the boundary."""
        w, b = cursor.weights[:2], self.compute_coefficients(cursor.weights)[2]
        if self.has_product or not w @ w:
            return []
        unit = w / np.hypot(*w)
        xy = self.center - w * (w @ self.center + b) / (w @ w)
        xy += 0.32 * self.size * np.array([-unit[1], unit[0]])  # away from most points
        moment = cursor.run.setup.moment(cursor.position)
        if moment.at == cursor.position and "boundary" in moment.moves:
            xy = np.array(moment.moves["boundary"])  # so that typed coordinates stay as typed
        arrow = Segments([xy], [xy + 0.12 * self.size * unit], width=2.5, arrow=True, label="w")
        return [arrow, Handle("boundary", xy, text("slide"), color="ink")]


def make_weight_panel(setup: Setup[Settings], run: Run, shuffled_runs: list[Run]) -> Panel[Cursor]:
    """The update as a sum of vectors."""
    is_moved_at_start = bool(setup.moment(0).moves)  # which overrides the start controls
    path, *other_paths = paths = [each.weights[:, :2] for each in (run, *shuffled_runs)]

    def make_layers(cursor: Cursor) -> list[Mark]:
        w = path[cursor.index]
        marks: list[Mark] = [Line(path[: cursor.index + 1][-40:], "muted", 1, opacity=0.6)]
        for other, xy, color in zip(shuffled_runs, other_paths, SHUFFLED_RUN_COLORS, strict=False):
            marks.append(Line(xy, color, 1.5, upto=other.find_index(cursor.position)))
        if cursor.next_state and not shuffled_runs:
            next_w = path[cursor.index + 1]
            marks += [
                Segments([(0, 0)], [next_w], "accent", width=1.5, dash=True, opacity=0.7),
                Segments([w], [next_w], "accent", width=3, arrow=True, label=text("added")),
            ]
        marks.append(Segments([(0, 0)], [w], width=3, arrow=True))
        if cursor.position or is_moved_at_start:
            return [*marks, Handle("w", w, text("turn"), color="ink", label="w")]
        sets = ("start_w", "start_w2")
        return [*marks, Handle("start", w, text("start"), sets, "ink", label="w")]

    W = np.vstack(paths)
    pad = 0.12 * (np.abs(W).max() or 1.0)
    x, y = (compute_axis_range(W[:, j] - pad, W[:, j] + pad, pad=0) for j in (0, 1))
    plot = Plot(text("weights"), Axis("w₁", x), Axis("w₂", y), equal=True)
    return FunctionPanel(plot, make_layers)


def make_lift_panel(boundaries: BoundaryPanel, run: Run) -> Panel[Cursor]:
    """With x₁x₂ on the z axis, the curved boundary is a plane."""
    x, y = boundaries.base.x, boundaries.base.y
    mesh_x, mesh_y = np.meshgrid(np.linspace(*x.range, 9), np.linspace(*y.range, 9))

    def make_layers(cursor: Cursor) -> list[Mark]:
        w1, w2, b, w3 = boundaries.compute_coefficients(cursor.weights)
        drawn = cursor.sample.drawn_indices
        xyz, groups = cursor.data.X[drawn][:, [0, 1, -1]], cursor.data.labels[drawn]
        if not w3:
            return [Points(xyz, groups=groups)]
        plane = Grid(x.range, y.range, -(w1 * mesh_x + w2 * mesh_y + b) / w3)
        marks: list[Mark] = [Surface(plane, "muted", 0.55)]
        if len(xyz) <= MAX_MARKED_ROWS:  # a stem from each point to the plane shows its side
            on_plane = np.column_stack([xyz[:, :2], -(xyz[:, :2] @ (w1, w2) + b) / w3])
            marks.append(Segments(on_plane, xyz, groups=groups))
        return [*marks, Points(xyz, groups=groups)]

    z_range = compute_axis_range(
        *(moment.sample.data.X[:, -1] for moment in run.setup.moments), pad=0.2
    )
    z = Axis(get_product_label(run.setup), z_range)
    return FunctionPanel(Plot(text("lift"), x, y, z=z), make_layers)
