"""Two features: the projection line among the points, and the criterion at every angle."""

from dataclasses import replace
from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.plots.data_panel import DataPanel
from fitscope.scene import (
    Axis,
    CursorTimeline,
    Ellipse,
    FunctionPanel,
    Handle,
    Layers,
    Line,
    Mark,
    Moves,
    Panel,
    Plot,
    Points,
    Rule,
    Segments,
    compute_axis_range,
    extend_range,
    stack_xy,
)

from .projection import Keyframe, LabeledData, Projection, messages

START_DEGREES = 20.0
MAX_PROJECTED_POINTS = 300
ANGLE_TICKS = [(float(angle), f"{angle}°") for angle in range(0, 181, 45)]


class LineView:
    axis_label = messages("axes.along")

    def __init__(self, classes: LabeledData) -> None:
        self.classes, self.origin, self.unit = classes, classes.origin, classes.unit
        self.start = self._make_directions(np.array([START_DEGREES]))
        widths = [np.ptp(compute_axis_range(column)) for column in classes.setup.original.data.X.T]
        self.radius = 0.3 * float(np.max(widths / self.unit))
        angles = np.sort(np.append(np.linspace(0, 180, 361), self._compute_angle(classes.best_w)))
        self.curve = stack_xy(angles, classes.scatter.criterion(self._make_directions(angles)))

    def apply_moves(self, moves: Moves, w: Floats) -> Floats:
        for name, xy in moves.items():
            if name == "angle":
                w = self._make_directions(np.clip(xy[:1], 0, 179.9))[0]
            elif name == "tip" and not np.array_equal(xy, self.origin):
                w = (xy - self.origin) / self.unit**2
        return np.asarray(w / np.abs(w).max())

    def scale_directions(self, directions: Floats) -> Floats:
        return self.classes.normalize_directions(directions[:1])

    def make_probes(self, timeline: CursorTimeline[Keyframe]) -> Floats:
        """The directions that set the axis ranges: every angle, whatever `timeline` shows."""
        best = self.classes.normalize_directions(self.classes.best_w)
        return np.vstack([self._make_directions(np.arange(0.0, 360, 10)), best, -best])[:, None]

    def make_panels(self, probes: Floats) -> dict[str, Panel[Projection]]:
        setup, aspect = self.classes.setup, float(self.unit[1] / self.unit[0])
        plot = setup.plot(messages("panels.line"), equal=True, aspect=aspect)
        for axis, center, unit in zip((plot.x, plot.y), self.origin, self.unit, strict=True):
            radius = 1.15 * self.radius * unit
            axis.range = min(axis.range[0], center - radius), max(axis.range[1], center + radius)
        for moment in setup.moments:
            for axis, value in zip((plot.x, plot.y), moment.moves.get("tip", ()), strict=False):
                axis.range = extend_range(axis.range, value)
        data_panel = DataPanel(
            replace(setup, moments=setup.moments[:1]),  # the lesson ignores mid-run row edits
            plot,
            over=self._make_data_layers,
            make_rows=lambda sample: [sample.points(opacity=0.55)],
        )
        x = Axis(messages("axes.angle"), (0, 180), ticks=ANGLE_TICKS)
        y = Axis("J", (0, compute_axis_range(0, self.curve[:, 1], pad=0.25)[1]))
        angle_panel = FunctionPanel(Plot(messages("panels.turn"), x, y), self._make_angle_layers)
        return {"data": data_panel, "turn": angle_panel}

    def _make_data_layers(self, projection: Projection) -> list[Mark]:
        classes, keyframe, w = self.classes, projection.keyframe, projection.w
        scatter = classes.scatter
        unit_step = w * self.unit**2  # a step along the line that adds 1 to wᵀx
        tip = self.origin + self.radius * unit_step
        if list(keyframe.moves)[-1:] == ["tip"]:
            tip = np.array(keyframe.moves["tip"])  # so that its x and y can be typed in turn
        rows = slice(None, None, -(-len(projection.z) // MAX_PROJECTED_POINTS))
        projected, labels = self.origin + projection.z[rows, None] * unit_step, classes.labels[rows]
        marks: list[Mark] = [
            self._make_rule(v, color="muted", width=1.2, label=messages(f"marks.{name}"))
            for name, v in keyframe.references.items()
            if not keyframe.ascent and abs(self._compute_angle(v) - self._compute_angle(w)) > 1e-6
        ]
        if classes.setup.controls.drops:
            xy = self.origin + classes.centered_X[rows]
            marks.append(Segments(xy, projected, groups=labels, width=1, opacity=0.22))
        if keyframe.name.startswith(("scatter", "direction")):
            axes = 2 * (scatter.within @ scatter.whitening_matrix).T
            marks += [Ellipse(mean, axes, k, fill=0.1) for k, mean in enumerate(scatter.means)]
        elif not keyframe.name.startswith(("data", "means")):
            marks += self._make_thresholds(projection)
        marks += [self._make_rule(w, color="accent"), Points(projected, groups=labels, size=3.0)]
        if keyframe.name != "data":
            marks += make_mean_markers(scatter.means)
        if keyframe.ascent:
            marks += self._make_gradient_arrow(w, tip)
        return [*marks, Handle("tip", tip, messages("handles.tip"), label="w")]

    def _make_angle_layers(self, projection: Projection) -> Layers:
        references = projection.keyframe.references
        marks: list[Mark] = [
            Points([self._locate_on_curve(v)], "ink", size=4.5, label=messages(f"marks.{name}"))
            for name, v in references.items()
        ]
        # Before Fisher's stage of a comparison, the curve would reveal the best direction.
        if projection.keyframe.name == "turned" or not references or "fisher" in references:
            marks.insert(0, Line(self.curve, "muted", width=2))
        xy = self._locate_on_curve(projection.w)
        return [*marks, Handle("angle", xy, messages("handles.angle"), locked_axis=1)]

    def _make_directions(self, degrees: Floats) -> Floats:
        return stack_xy(np.cos(np.radians(degrees)), np.sin(np.radians(degrees))) / self.unit

    def _compute_angle(self, w: Floats) -> float:
        """In degrees from 0 to 180, since w and −w give the same line."""
        x, y = w * self.unit
        return float(np.degrees(np.arctan2(y, x)) % 180)

    def _locate_on_curve(self, w: Floats) -> tuple[float, float]:
        return round(self._compute_angle(w), 10), float(self.classes.scatter.criterion(w))

    def _make_rule(self, w: Floats, **style: Any) -> Rule:
        x, y = self.classes.normalize_directions(w) * self.unit**2
        return Rule((y, -x, x * self.origin[1] - y * self.origin[0]), **style)

    def _make_thresholds(self, projection: Projection) -> list[Rule]:
        """The decision boundaries, midway between adjacent projected means."""
        w, means = projection.w, np.sort(projection.means)
        return [
            Rule((*w, -midpoint - w @ self.origin), "ink", 1.5, True, label=messages("marks.cut"))
            for midpoint in (means[1:] + means[:-1]) / 2
        ]

    def _make_gradient_arrow(self, w: Floats, tip: Floats) -> list[Mark]:
        """∇J, which is perpendicular to `w`. tanh limits its length to half of `radius`."""
        scatter = self.classes.scatter
        gradient = scatter.gradient(w) / (scatter.trace or 1.0)
        length = float(np.linalg.norm(gradient / self.unit))
        if length < 0.02:
            return []
        end = tip + gradient * self.radius * 0.5 * np.tanh(4 * length) / length
        return [Segments([tip], [end], "good", width=2.5, arrow=True, label="∇J")]


def make_mean_markers(means: Floats) -> list[Mark]:
    outlines = Points(means, "ink", size=10.0, shape="circle")
    return [outlines, Points(means, groups=np.arange(len(means)), size=6.5)]
