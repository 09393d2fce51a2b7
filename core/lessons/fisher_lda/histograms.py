"""Each class's histogram along a direction, above its mean and standard deviation."""

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.scene import (
    Axis,
    Bars,
    Label,
    Layers,
    Mark,
    Plot,
    Points,
    Segments,
    Text,
    compute_axis_range,
    make_vertical_rule,
    remembered,
    stack_xy,
)

from .projection import LabeledData, Projection, messages

BIN_COUNT = 36


class HistogramPanel:
    def __init__(self, classes: LabeledData, probes: Floats, axis_label: Text) -> None:
        """The axes contain the projection on each of `probes`, (directions, axes, d)."""
        self.classes, arrays = classes, (classes.sample.drawn_indices, classes.origin, probes)
        key = classes.data.digest, *(array.tobytes() for array in arrays)
        self.edges, self.top = remembered(key, lambda: self._compute_limits(probes))
        labels = [(float(n), str(n)) for n in sorted({0, int(self.top / 2), int(self.top)})]
        x = Axis(axis_label, (self.edges[0], self.edges[-1]))
        y = Axis(messages("axes.count"), (-0.5 * self.top, self.top), ticks=labels)
        self.base = Plot(messages("panels.histograms"), x, y)

    def get_layers(self, projection: Projection, /) -> Layers:
        count, labels, means = self.classes.count, self.classes.labels, projection.means
        groups = np.arange(count)
        lefts, rights = np.tile(self.edges[:-1], count), np.tile(self.edges[1:], count)
        corners = stack_xy(lefts, 0), stack_xy(rights, self._count_bins(projection.z, self.edges))
        squares = np.bincount(labels, (projection.z - means[labels]) ** 2, count)
        spreads = np.sqrt(squares / np.maximum(np.bincount(labels, minlength=count) - 1, 1))
        y = -self.top * np.linspace(0.11, 0.23 if count == 2 else 0.4, count)
        marks: list[Mark] = [
            Bars(*corners, groups=np.repeat(groups, BIN_COUNT), fill=0.4),
            Segments(stack_xy(means - spreads, y), stack_xy(means + spreads, y), "ink", groups, 3),
            Points(stack_xy(means, y), groups=groups, size=6),
        ]
        if count == 2:
            ends = stack_xy(means, -0.39 * self.top)
            label_xy = means.min() - 0.12 * self.edges[-1], ends[0, 1]
            marks.append(Segments(np.tile(ends.mean(0), (2, 1)), ends, arrow=True))
            marks.append(Label(label_xy, messages("marks.gap"), centered=True))
            marks.append(make_vertical_rule(means.mean(), color="muted", width=1.5, dash=True))
        return marks

    def _compute_limits(self, probes: Floats) -> tuple[Floats, float]:
        """The bin edges, and the top of the count axis."""
        projections = probes[:, 0] @ self.classes.centered_X.T
        max_abs = compute_axis_range(0, np.abs(projections).max(), pad=0.02)[1]
        edges = np.linspace(-max_abs, max_abs, BIN_COUNT + 1)
        max_count = max(self._count_bins(z, edges).max() for z in projections)
        return edges, compute_axis_range(0, max_count, pad=0.05)[1]

    def _count_bins(self, z: Floats, edges: Floats) -> Ints:
        """(classes × bins,)"""
        classes, width = self.classes, (edges[-1] - edges[0]) / BIN_COUNT
        bins = np.clip(np.ceil((z - edges[0]) / width) - 1, 0, BIN_COUNT - 1).astype(np.intp)
        return np.bincount(classes.labels * BIN_COUNT + bins, minlength=classes.count * BIN_COUNT)
