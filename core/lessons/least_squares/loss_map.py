"""The mean squared error as contours over two of a model's parameters."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from fitscope.arrays import Floats
from fitscope.plots.loss_surface import LossSurfacePanel, QuadraticLossSurface, make_optimum_marker
from fitscope.scene import Axis, Handle, Mark, Plot, Range, Text
from fitscope.text import Message

from .fit import Fit, FitCursor, Solution, messages


def compute_symmetric_range(radius: float, value: float) -> Range:
    """±`radius`, doubled until it holds `value`, so that it seldom changes during a drag."""
    radius *= 2.0 ** np.ceil(np.log2(max(1.15 * abs(value) / radius, 1.0)))
    return -float(radius), float(radius)


def make_map_panel(
    solution: Solution,
    axes: tuple[Axis, Axis],
    curvature: Floats,
    get_xy: Callable[[Fit], ArrayLike],
    handle_title: Text,
) -> LossSurfacePanel[FitCursor]:
    """A step Δ from the optimum adds exactly Δᵀ·curvature·Δ to the MSE."""
    optimum, widths = get_xy(solution.best), np.ptp([axis.range for axis in axes], axis=1)
    scaled = curvature * widths * widths[:, None]
    levels = (scaled.trace() or 1.0) * np.linspace(0.035, 0.6, 9) ** 2

    def make_markers(cursor: FitCursor) -> list[Mark]:
        """The model as a handle, and the optimum if it is unique."""
        handle = Handle("weights", get_xy(cursor.fit), handle_title)
        if solution.is_singular:
            return [handle]
        if np.array_equal(handle.xy, optimum):
            handle.label = Message("scene.optimum")
            return [handle]
        return [make_optimum_marker(optimum, size=6), handle]

    surface = QuadraticLossSurface(optimum, 2 * scaled, levels, scale=widths)
    return LossSurfacePanel(Plot(messages("panels.bowl"), *axes), [surface], over=make_markers)
