"""A scene for any run of any model: the data, what the model predicts, and the loss."""

from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.engine.model import Fitted
from fitscope.scene.cards import Formula
from fitscope.scene.layers import Field, Grid, Line, Mark, Points, stack_xy
from fitscope.scene.panels import (
    Axis,
    Frame,
    LegendEntry,
    Plot,
    Scene,
    Timeline,
    compute_axis_range,
)
from fitscope.scene.sample import Columns, Sample
from fitscope.scene.track import Track
from fitscope.text import Message

MAX_FRAMES = 40
GRID_SIZE = 70  # points along each axis of the prediction grid


def build_overview_scene(track: Track[Any]) -> Scene:
    data = track.models[0].data
    is_curve = track.models[0].task == "regression" or data.d == 1
    columns: Columns = (0, "y") if is_curve else (0, 1)
    initial_sample = Sample(data, np.arange(data.n))
    names = data.features[0], data.target if is_curve else data.features[1]
    x, y = (
        Axis(name, compute_axis_range(initial_sample.get_column(c)))
        for name, c in zip(names, columns, strict=True)
    )
    plotted_feature_count = 1 if is_curve else 2
    title = Message("scene.slice_title" if data.d > plotted_feature_count else "scene.data")
    legend = [LegendEntry(str(label), k) for k, label in enumerate(data.classes)]
    panels = {"data": Plot(title, x, y, legend=legend)}

    # Sample the states geometrically, because descent changes fastest in its first steps.
    state_count = len(track.states)
    sampled_indices = (
        np.geomspace(1, state_count, MAX_FRAMES).round() - 1
        if state_count > MAX_FRAMES
        else range(state_count)
    )
    indices = sorted({int(index) for index in sampled_indices})
    frames = [track.models[i].make_frame(track.states[i]) for i in indices]
    steps = [track.states[i].step for i in indices]
    losses = stack_xy(steps, np.array([frame.get("loss") for frame in frames], dtype=np.float64))
    if state_count > 1 and np.isfinite(losses[:, 1]).any():
        loss, step = Message("scene.loss"), Message("scene.steps")
        panels["loss"] = Plot(
            loss,
            Axis(step, compute_axis_range(steps)),
            Axis(loss, compute_axis_range(losses[:, 1])),
        )

    def make_frame(tick: int) -> Frame:
        model, state = track.models[indices[tick]], track.states[indices[tick]]
        sample = Sample(model.data, np.arange(model.data.n))
        clusters = model.get_labels(state)
        style = {} if clusters is None else {"groups": clusters[sample.drawn_indices]}
        marks: list[Mark] = [sample.points(columns, **style)]
        if model.fitted_type.has_method("predict") and (not is_curve or clusters is None):
            fitted = model.make_fitted(state)
            marks.insert(0, _make_prediction_layer(fitted, sample, x, None if is_curve else y))
        if (centroids := frames[tick].get("centroids")) is not None:
            centroid_xy = stack_xy(centroids[:, 0], 0 if is_curve else centroids[:, 1])
            marks.append(Points(centroid_xy, size=8, shape="cross"))
        curves: list[Mark] = [Line(losses, "accent", upto=tick)]
        layers = {"data": marks, "loss": curves}
        return Frame(Message("scene.step", step=state.step), "", Formula(""), layers)

    return Scene(panels, " ".join(panels), Timeline(range(len(indices)), 5), make_frame)


def _make_prediction_layer(fitted: Fitted, sample: Sample, x: Axis, y: Axis | None) -> Mark:
    """Plot predictions along `x`, or over `x` and `y`, with other features at their medians."""
    medians = np.quantile(sample.data.X, 0.5, axis=0, method="lower")
    xs = np.linspace(*x.range, GRID_SIZE if y else 200)
    points: Floats = xs[:, None]
    if y:
        points = np.dstack(np.meshgrid(xs, np.linspace(*y.range, GRID_SIZE))).reshape(-1, 2)
    rows = np.tile(medians, (len(points), 1))
    rows[:, : points.shape[1]] = points
    for j, column in enumerate(fitted.columns[: points.shape[1]]):
        if column.categories:
            rows[:, j] = rows[:, j].round().clip(0, sample.data.X[:, j].max())
    values, probabilities = fitted.predict(rows)
    if not y:
        is_binary = probabilities is not None and probabilities.shape[1] == 2
        return Line(
            stack_xy(xs, probabilities[:, 1] if is_binary and probabilities is not None else values)
        )
    if probabilities is None:
        probabilities = np.eye(max(int(values.max()) + 1, 2))[values.astype(np.intp)]
    return Field([Grid(x.range, y.range, p.reshape(GRID_SIZE, GRID_SIZE)) for p in probabilities.T])
