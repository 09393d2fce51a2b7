"""More than two features: the rows projected on two directions, and the first one's weights."""

import numpy as np

from fitscope.arrays import Floats
from fitscope.scene import (
    Axis,
    Bars,
    CursorTimeline,
    FunctionPanel,
    Handle,
    Layers,
    LegendEntry,
    Moves,
    Panel,
    Plot,
    Points,
    compute_axis_range,
    stack_xy,
)

from .line_view import make_mean_markers
from .projection import Keyframe, LabeledData, Projection, messages

MAX_WEIGHTS = 6
MAX_ERROR_MARKERS = 100


class MapView:
    axis_label = messages("axes.first")

    def __init__(self, classes: LabeledData) -> None:
        self.classes, self.start = classes, np.eye(2, classes.data.d)
        self.feature_labels = [
            classes.setup.get_column_label(j) for j in range(classes.data.d)[:MAX_WEIGHTS]
        ]
        self.weight_count = len(self.feature_labels)

    def apply_moves(self, moves: Moves, w: Floats) -> Floats:
        """Handle j sets weight j, and the other weights are scaled to keep the length at 1."""
        v = self.classes.normalize_directions(w) * self.classes.unit
        for name, (value, _) in moves.items():
            if name in map(str, range(self.weight_count)):
                j, weight = int(name), float(np.clip(value, -1, 1))
                v[j] = 0
                if not v.any():
                    v[(j + 1) % self.weight_count] = 1
                v *= (1 - weight**2) ** 0.5 / np.linalg.norm(v)
                v[j] = weight
        return np.asarray(v / self.classes.unit)

    def scale_directions(self, directions: Floats) -> Floats:
        """Two directions, each with a within-class variance of 1."""
        scatter = self.classes.scatter
        if len(directions) < 2:  # two classes have only one discriminant direction
            return scatter.orthonormalize(np.vstack([directions, self.classes.pca_axes[1]]))
        return np.asarray(directions[:2] / np.sqrt(scatter.within_along(directions[:2]))[:, None])

    def make_probes(self, timeline: CursorTimeline[Keyframe]) -> Floats:
        """The directions that set the axis ranges: those of about 20 ticks, and of the last."""
        count = len(timeline.timeline.at)
        keyframes = map(timeline.get_cursor, [*range(0, count, count // 20 + 1), count - 1])
        return np.array([self.scale_directions(keyframe.directions) for keyframe in keyframes])

    def make_panels(self, probes: Floats) -> dict[str, Panel[Projection]]:
        classes, count = self.classes, self.weight_count
        max_x, max_y = (
            compute_axis_range(0, abs(probes[:, k] @ classes.centered_X.T), pad=0.03)[1]
            for k in (0, 1)
        )
        x, y = (
            Axis(self.axis_label, (-max_x, max_x)),
            Axis(messages("axes.second"), (-max_y, max_y)),
        )
        legend = [LegendEntry(name, k) for k, name in enumerate(classes.names)]
        legend.append(LegendEntry(messages("marks.wrong"), "bad", "hollow"))
        data_plot = Plot(messages("panels.map"), x, y, equal=True, legend=legend)
        title_key = "panels.weights" if count == classes.data.d else "panels.some_weights"
        labels = [(-float(j), label) for j, label in enumerate(self.feature_labels)]
        x, y = Axis("", (-1.15, 1.15)), Axis("", (0.4 - count, 0.6), ticks=labels)
        return {
            "data": FunctionPanel(data_plot, self._make_data_layers),
            "turn": FunctionPanel(Plot(messages(title_key, count=count), x, y), self._make_weights),
        }

    def _make_data_layers(self, projection: Projection) -> Layers:
        classes = self.classes
        xy = classes.centered_X @ projection.directions.T
        is_misclassified = (
            projection.predicted_labels[classes.sample.drawn_indices] != classes.labels
        )
        return [
            Points(xy, groups=classes.labels),
            Points(xy[is_misclassified][:MAX_ERROR_MARKERS], "bad", size=7.0, hollow=True),
            *make_mean_markers((classes.scatter.means - classes.origin) @ projection.directions.T),
        ]

    def _make_weights(self, projection: Projection) -> Layers:
        w = self.classes.normalize_directions(projection.w) * self.classes.unit
        y = -np.arange(self.weight_count)
        handles = [
            Handle(str(j), (w[j], -j), messages("handles.weight", name=label), locked_axis=1)
            for j, label in enumerate(self.feature_labels)
        ]
        return [Bars(stack_xy(0, y - 0.2), stack_xy(w[: len(y)], y + 0.2), "accent"), *handles]
