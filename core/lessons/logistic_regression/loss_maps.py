"""A loss over the (w, b) plane of a model with one feature, as contours or in 3-D."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from fitscope.arrays import Floats
from fitscope.models.linear.objective import Objective
from fitscope.plots.curve_panel import Curve
from fitscope.plots.loss_surface import (
    LossSurfacePanel,
    SampledLossSurface,
    Window,
    make_start_handle,
)
from fitscope.scene import Axis, Color, Handle, Line, Mark, Plot, Points, Text
from fitscope.text import Message, format_number

from .runs import LogisticRun, RunCursor, messages

MAX_MAP_ROWS = 500  # from which a surface is computed


def compute_window(runs: Sequence[LogisticRun], offset: float = 0.0) -> Window:
    """Ranges of w and b that hold the runs, except a diverging one, and seldom change. The center
    is `offset` from w = 0, on the side of the optimum."""
    model = runs[0].segments[0].model
    x, y = model.objective.design[:, 0], model.objective.targets
    center = offset if (x - x.mean()) @ y > 0 else -offset
    w_unit = b_unit = 1.0  # the changes of w and b that change the log-odds by about 1
    if not model.params.standardize:
        scaling = model.problem.basis.scaling
        units = np.array([1, max(scaling.scale[0], abs(scaling.center[0]))]) / scaling.scale[0]
        w_unit, b_unit = (2 ** np.round(np.log2(units))).tolist()
    weights = np.vstack([run.weights[: 1 if run.has_diverged else None] for run in runs])
    max_abs = np.abs(weights / (w_unit, b_unit) - (center, 0)).max()
    radius = next((radius for radius in (8.0, 12.0) if max_abs <= radius + 0.01), None)
    radius = radius or float(20 * 2 ** np.ceil(np.log2(max_abs / 20.01)))
    w_range = (center - radius) * w_unit, (center + radius) * w_unit
    return w_range, (-radius * b_unit, radius * b_unit)


def make_map_notes(run: LogisticRun) -> list[Message]:
    is_sampled = run.segments[0].data.n > MAX_MAP_ROWS
    return [messages("notes.map_sample", rows=MAX_MAP_ROWS)] if is_sampled else []


def _subsample_objective(objective: Objective) -> Objective:
    """The objective on MAX_MAP_ROWS rows at evenly spaced quantiles of each class."""
    design, y = objective.design, objective.targets
    if len(y) <= MAX_MAP_ROWS:
        return objective
    ranks = ((np.arange(MAX_MAP_ROWS) + 0.5) * len(y) / MAX_MAP_ROWS).astype(np.intp)
    rows = np.lexsort((design[:, 0], y))[ranks]
    return Objective(design[rows], y[rows], objective.loss, objective.penalty)


def _compute_loss(objective: Objective, is_zero_one: bool, weights: Floats) -> Floats:
    if is_zero_one:
        return np.asarray(
            ((objective.compute_scores(weights) >= 0) != objective.targets).mean(axis=-1)
        )
    return np.asarray(objective.compute_value(weights))


def compute_zero_one_weights(run: LogisticRun) -> Floats:
    """The path under the 0-1 loss. Its gradient is 0, so only a drag changes the weights."""
    source_indices = np.zeros(len(run.weights), np.intp)
    for index in run.segment_starts[1:]:
        if (run.weights[index] != run.weights[index - 1]).any():
            source_indices[index:] = index
    return run.weights[source_indices]


def make_map_panel[C](
    run: LogisticRun,
    get_run_cursor: Callable[[C], RunCursor],
    title: Text,
    window: Window,
    color: Color = "accent",
    under: Callable[[C], Sequence[Mark]] = lambda _: (),
    is_zero_one: bool = False,
) -> LossSurfacePanel[C]:
    """The run's own loss with its path, or the 0-1 loss."""
    is_comparison = run.setup.controls.view == "losses"
    is_3d = is_comparison and run.setup.controls.relief
    surfaces = _make_surfaces(run, window, color, is_zero_one, is_3d)
    weights = points = compute_zero_one_weights(run) if is_zero_one else run.weights
    plot = Plot(title, Axis("w", window[0]), Axis("b", window[1]))
    if is_3d:
        segments = zip(surfaces, np.split(weights, run.segment_starts[1:]), strict=True)
        losses = np.concatenate([surface.compute_loss(part) for surface, part in segments])
        points = np.column_stack([weights, losses])
        top = float(2 ** np.ceil(np.log2(max(surfaces[0].grid.z.max(), 0.5))))
        plot.z = Axis("J", (0, top), ticks=[(0, "0"), (top, format_number(top))])
    path, first_index = run.make_path(points), run.segments[0].index

    def make_title(key: str) -> Text:
        """Handles of several maps in one scene need distinct titles."""
        text = messages(key)
        return Message("scene.about", name=title, text=text) if is_comparison else text

    start: Mark = make_start_handle(weights[0], make_title("marks.start"))
    if is_3d or run.is_start_overridden:
        start = Points(points[first_index, None], "muted", size=3, label=Message("scene.start"))
    model_title = make_title("marks.model")

    def make_handles(cursor: C) -> list[Mark]:
        index = get_run_cursor(cursor).index
        if is_3d or not (index > first_index or run.is_start_overridden):
            return [start]
        return [start, Handle("model", weights[index], model_title, color=color)]

    curve = Curve[C](Line(path.xy, color), lambda c: path.get_vertex(get_run_cursor(c).index))
    return LossSurfacePanel(
        plot, surfaces, [curve], under, make_handles, lambda c: get_run_cursor(c).segment_index
    )


def _make_surfaces(
    run: LogisticRun, window: Window, color: Color, is_zero_one: bool, is_3d: bool
) -> list[SampledLossSurface]:
    """One for each segment, shared by those with the same rows and penalty."""
    keys = [(id(segment.sample), segment.model.objective.penalty) for segment in run.segments]
    # A discontinuous loss needs a finer grid, which is affordable only for a static layer.
    size = 32 if is_3d else 110 if is_zero_one and len(set(keys)) == 1 else 48
    # The levels of a smooth loss are denser near its minimum, which would otherwise be blank.
    fractions = None if is_3d else np.linspace(0, 1, 16)[1:-1] ** (1 if is_zero_one else 2.2)
    surfaces = {}
    for key, segment in dict(zip(keys, run.segments, strict=True)).items():
        loss = partial(_compute_loss, _subsample_objective(segment.model.objective), is_zero_one)
        surfaces[key] = SampledLossSurface(loss, window, (size, size), fractions, color)
    return [surfaces[key] for key in keys]
