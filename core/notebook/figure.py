"""A scene of points, lines and gridded fields as an animated Plotly figure, for a notebook."""

from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from fitscope.scene.layers import Color, Field, Grid, Line, Points, Text
from fitscope.scene.panels import Plot, Scene
from fitscope.text import Message

# The page's light theme.
SERIES_COLORS = [
    "#0072b2",
    "#d36a00",
    "#00916a",
    "#bf5596",
    "#3aa3dd",
    "#9a8400",
    "#7a4b2a",
    "#3d4250",
]
NAMED_COLORS = {"ink": "#1e2230", "accent": "#4a43c4", -1: "#9a9fac"}
SYMBOLS = ["circle", "triangle-up", "square", "diamond", "triangle-down", "cross", "x", "star"]


def to_figure(scene: Scene) -> go.Figure:
    plots = {name: panel for name, panel in scene.panels.items() if isinstance(panel, Plot)}
    frames = [scene.frame(tick) for tick in range(len(scene.timeline.at))]
    figure = make_subplots(
        cols=len(plots), subplot_titles=[_escape_text(p.title) for p in plots.values()]
    )
    traces: list[list[Any]] = [[] for _ in frames]
    for column, (name, plot) in enumerate(plots.items(), 1):
        for update, axis in ((figure.update_xaxes, plot.x), (figure.update_yaxes, plot.y)):
            update(title=_escape_text(axis.label), range=axis.range, col=column)
        axes = {"xaxis": f"x{column}", "yaxis": f"y{column}", "showlegend": False}
        for frame_traces, frame in zip(traces, frames, strict=True):
            frame_traces += [
                _make_trace(layer).update(axes) for layer in (*plot.layers, *frame.layers[name])
            ]
    figure.add_traces(traces[-1])
    for entry in (entry for plot in plots.values() for entry in plot.legend):
        marker = {
            "color": _resolve_color(entry.color),
            "symbol": SYMBOLS[int(entry.color) % len(SYMBOLS)],
        }
        figure.add_scatter(
            x=[None], y=[None], mode="markers", marker=marker, name=_escape_text(entry.label)
        )
    figure.update_layout(template="simple_white", height=480)
    if len(frames) > 1:
        figure.frames = [
            go.Frame(data=frame_traces, name=str(i)) for i, frame_traces in enumerate(traces)
        ]
        labels = [_escape_text(frame.label) for frame in frames]
        figure.update_layout(_make_playback_controls(labels, 1000 / scene.timeline.rate))
    return figure


def _escape_text(text: Text) -> str:
    """Escape `text`, because Plotly parses HTML tags in labels."""
    return escape(str(text), quote=False)


def _resolve_color(color: Color) -> str:
    return NAMED_COLORS.get(color) or SERIES_COLORS[int(color) % len(SERIES_COLORS)]


def _make_trace(layer: object) -> Any:
    if isinstance(layer, Points):
        x, y = np.transpose(layer.xy)
        marker: dict[str, Any] = {"color": _resolve_color(layer.color), "symbol": layer.shape}
        if layer.groups is not None:
            groups = layer.groups.tolist()
            symbols = [SYMBOLS[max(group, 0) % len(SYMBOLS)] for group in groups]
            marker = {"color": [_resolve_color(group) for group in groups], "symbol": symbols}
        size = 7 if layer.size is None else 2 * layer.size
        return go.Scatter(x=x, y=y, mode="markers", marker=marker | {"size": size})
    if isinstance(layer, Line):
        x, y = np.asarray(layer.xy)[: None if layer.upto is None else layer.upto + 1].T
        return go.Scatter(x=x, y=y, mode="lines", line={"color": _resolve_color(layer.color)})
    assert isinstance(layer, Field)
    grids = [score for score in layer.scores if isinstance(score, Grid)]
    top_classes = np.argmax([grid.z for grid in grids], axis=0).astype(np.int16)
    return go.Heatmap(
        x=np.linspace(*grids[0].x, top_classes.shape[1]),
        y=np.linspace(*grids[0].y, top_classes.shape[0]),
        z=top_classes,
        zmin=0,
        zmax=len(grids) - 1,
        colorscale=[_resolve_color(k) for k in range(len(grids))],
        opacity=0.18,
        showscale=False,
        hoverinfo="skip",
    )


def _make_playback_controls(labels: list[str], frame_duration_ms: float) -> dict[str, Any]:
    def make_animation_control(label: str, frames: object, duration: float) -> dict[str, Any]:
        timing = {"frame": {"duration": duration}, "transition": {"duration": 0}}
        return {
            "label": label,
            "method": "animate",
            "args": [frames, timing | {"mode": "immediate"}],
        }

    buttons = [
        make_animation_control(str(Message("page.play")), None, frame_duration_ms),
        make_animation_control(str(Message("page.pause")), [None], 0),
    ]
    steps = [make_animation_control(label, [str(i)], 0) for i, label in enumerate(labels)]
    anchor = {"y": -0.2, "yanchor": "top", "xanchor": "left"}
    return {
        "updatemenus": [
            {"type": "buttons", "direction": "left", "buttons": buttons, "x": 0} | anchor
        ],
        "sliders": [{"steps": steps, "active": len(steps) - 1, "x": 0.2, "len": 0.8} | anchor],
    }
