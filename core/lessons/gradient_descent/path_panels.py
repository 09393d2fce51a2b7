"""The runs' paths on the contours of J and on its 3-D surface."""

from math import hypot
from operator import attrgetter

import numpy as np

from fitscope.arrays import Floats
from fitscope.plots.loss_surface import LossSurfacePanel, make_start_handle
from fitscope.scene import (
    Axis,
    Color,
    Handle,
    Mark,
    Panel,
    Plot,
    Segments,
    Text,
    compute_axis_range,
)

from .comparison import ComparisonCursor, RunComparison, make_path_curve
from .settings import PLANE, messages

_get_segment_index = attrgetter("selected.segment_index")


def make_contour_panel(comparison: RunComparison) -> Panel[ComparisonCursor]:
    setup, window, landscapes = comparison.setup, comparison.window, comparison.landscapes
    start_gradient = landscapes[0].model.objective.compute_gradient(comparison.default_start)
    start_norm = float(np.hypot(*start_gradient[PLANE])) or 1.0
    estimate_label, handle_title = messages("estimate"), messages("weights")

    def make_arrow(w: float, b: float, gradient: Floats, color: Color, label: Text) -> Mark:
        """Its length grows with a root of the gradient's norm, so that a small one is visible."""
        dw, db = gradient.item(0), gradient.item(-1)
        norm, (left, right) = hypot(dw, db) or 1.0, window[0]
        fraction = min((norm / start_norm) ** 0.3, 1.1)
        length = fraction * 0.22 * (right - left)
        tip = w - dw / norm * length, b - db / norm * length
        text = label if fraction > 0.55 else None
        return Segments([(w, b)], [tip], color, None, 2, color != "ink", arrow=True, label=text)

    def make_overlay(cursor: ComparisonCursor) -> list[Mark]:
        selected, marks = cursor.selected, list[Mark]()
        w, b = selected.weights.item(0), selected.weights.item(-1)
        color, next_state = selected.run.color, selected.next_state
        if next_state and next_state.batch is not None and next_state.gradient is not None:
            marks.append(make_arrow(w, b, next_state.gradient, color, estimate_label))
        marks.append(make_arrow(w, b, cursor.gradient, "ink", "−∇J"))
        if cursor.position or selected.index:
            marks.append(Handle("weights", (w, b), handle_title, color=color))
        return marks

    weight_key = "weight.standard" if setup.controls.standardize else "weight.raw"
    plot = Plot(
        messages("contours" if setup.data.d == 1 else "contours_slice"),
        Axis(messages(weight_key, symbol="w" if setup.data.d == 1 else "w₁"), window[0]),
        Axis(messages("intercept"), window[1]),
        [make_start_handle(comparison.start[PLANE], messages("start"))],
        equal=True,
        legend=comparison.legend,
    )
    contours = {landscape: landscape.make_contours(window) for landscape in set(landscapes)}
    return LossSurfacePanel(
        plot,
        [contours[landscape] for landscape in landscapes],
        [make_path_curve(run, run.weights[:, PLANE]) for run in comparison.runs],
        over=make_overlay,
        get_segment_index=_get_segment_index,
    )


def make_surface_panel(comparison: RunComparison) -> Panel[ComparisonCursor]:
    data, window, landscapes = comparison.setup.data, comparison.window, comparison.landscapes
    size = 23 if comparison.has_static_rows else 15  # a changing surface is redrawn in every frame
    surfaces = {landscape: landscape.make_surface(window, size) for landscape in set(landscapes)}
    top = landscapes[0].min_loss + 1.15 * comparison.initial_excess
    if data.classes:
        top = surfaces[landscapes[0]].grid.z.max()
    z = Axis(
        "J", compute_axis_range(min(landscape.min_loss for landscape in landscapes), top, pad=0)
    )
    w, b = Axis("w" if data.d == 1 else "w₁", window[0]), Axis("b", window[1])
    paths = [np.column_stack((run.weights[:, PLANE], run.losses)) for run in comparison.runs]
    return LossSurfacePanel(
        Plot(messages("surface"), w, b, z=z),
        [surfaces[landscape] for landscape in landscapes],
        list(map(make_path_curve, comparison.runs, paths, strict=True)),
        get_segment_index=_get_segment_index,
    )
