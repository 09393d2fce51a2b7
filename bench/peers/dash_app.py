"""Two of the lessons as one would write them with Dash and scikit-learn.

Each page has its figures in its layout, so a first picture needs no callback. A link leads to the
other lesson without a page load.
"""

import logging
import socket
import sys
from typing import Any

import numpy as np
from dash import Dash, Input, Output, dcc, html
from flask import has_request_context, request
from sklearn.cluster import KMeans
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import StandardScaler
from waitress import serve

from fitscope.datasets import load_dataset

Figure = dict[str, Any]  # plain dictionaries spare plotly.py's validation

FAITHFUL = np.asarray(load_dataset({"dataset": "faithful"}, "clustering", 0)["X"])
PENGUINS = load_dataset(
    {"dataset": "penguins", "classes": ["Adelie", "Chinstrap"]}, "classification", 0
)
NODES = 60


def make_figure(*traces: dict[str, Any]) -> Figure:
    margin = {"l": 50, "r": 10, "t": 4, "b": 40}
    return {"data": list(traces), "layout": {"margin": margin, "showlegend": False}}


def make_markers(x: Any, y: Any, **marker: Any) -> dict[str, Any]:
    return {"x": x, "y": y, "mode": "markers", "marker": marker}


def make_heatmap(X: Any, value: Any) -> dict[str, Any]:
    x, y = np.linspace(X.min(0), X.max(0), NODES).T.copy()
    z = value(np.stack(np.meshgrid(x, y), -1).reshape(-1, 2)).reshape(NODES, NODES)
    return {"type": "heatmap", "x": x, "y": y, "z": z, "opacity": 0.2, "showscale": False}


def make_k_means_figures(k: int) -> tuple[Figure, Figure, Figure, float]:
    """Lloyd's run from the first k rows: the clusters, SSE by round, and each cluster's bowl."""
    scaler = StandardScaler().fit(FAITHFUL)
    Z = scaler.transform(FAITHFUL)
    path, losses = [Z[:k]], []
    while len(path) < 2 or not np.allclose(path[-1], path[-2]):
        model = KMeans(k, init=path[-1], n_init=1, max_iter=1).fit(Z)
        path.append(model.cluster_centers_)
        losses.append(model.inertia_)
    centers, labels = path[-1], model.labels_
    clusters = make_figure(
        make_heatmap(FAITHFUL, lambda X: pairwise_distances_argmin(scaler.transform(X), centers)),
        make_markers(*FAITHFUL.T.copy(), color=labels),
        make_markers(*scaler.inverse_transform(centers).T.copy(), size=14, color="black"),
    )
    gap = np.linspace(-1, 1, 41)
    squares = ((Z - centers[labels]) ** 2).sum(1)
    sizes, least = np.bincount(labels), np.bincount(labels, squares)
    bowls = [{"x": gap, "y": sse + n * gap**2} for n, sse in zip(sizes, least, strict=True)]
    return clusters, make_figure({"y": losses}), make_figure(*bowls), losses[-1]


def make_logistic_figures() -> list[Figure]:
    """Probabilities over the data, the sigmoid, and the loss in 20 epochs of descent."""
    X, y = np.asarray(PENGUINS["X"]), np.unique(PENGUINS["y"], return_inverse=True)[1]
    scaler = StandardScaler().fit(X)
    Z, losses = scaler.transform(X), []
    model = SGDClassifier("log_loss", learning_rate="constant", eta0=0.01, random_state=0)
    for _ in range(20):
        scores = model.partial_fit(Z, y, [0, 1]).decision_function(Z)
        losses.append(np.mean(np.logaddexp(0, scores) - y * scores))
    probabilities = make_heatmap(X, lambda X: model.predict_proba(scaler.transform(X))[:, 1])
    z = np.linspace(scores.min(), scores.max(), 100)
    return [
        make_figure(probabilities, make_markers(*X.T.copy(), color=y)),
        make_figure({"x": z, "y": 1 / (1 + np.exp(-z))}, make_markers(scores, y, color=y)),
        make_figure({"y": losses}),
    ]


def make_lesson(address: str) -> list[Any]:
    if "logistic" in address:
        figures, sse = make_logistic_figures(), None
    else:
        *figures, sse = make_k_means_figures(2)
    sizes = [(620, 460), (360, 230), (360, 230)]
    graphs = [
        dcc.Graph(id=f"panel{i}", figure=drawn, style={"width": w, "height": h, "float": "left"})
        for i, (drawn, (w, h)) in enumerate(zip(figures, sizes, strict=True))
    ]
    k = dcc.RadioItems(list(range(1, 9)), 2, id="k", inline=True)
    return [k, html.P(sse, id="sse"), *graphs]


def make_layout() -> html.Div:
    first = make_lesson((has_request_context() and request.referrer) or "")
    link = dcc.Link("Next", href="/logistic-regression")
    return html.Div([dcc.Location("address"), link, html.Div(first, id="lesson")])


if __name__ == "__main__":
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    app = Dash(__name__, update_title="")
    app.layout = make_layout
    round_index = Output("lesson", "children"), Input("address", "pathname")
    app.callback(*round_index, prevent_initial_call=True)(make_lesson)
    outputs = [*(Output(f"panel{i}", "figure") for i in range(3)), Output("sse", "children")]
    app.callback(outputs, Input("k", "value"), prevent_initial_call=True)(make_k_means_figures)
    serve(app.server, sockets=[socket.socket(fileno=int(sys.argv[1]))], threads=8)
