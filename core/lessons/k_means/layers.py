"""The plots, layers and tables that the k-means views share."""

from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.models.kmeans.distances import compute_pairwise_squared_distances
from fitscope.models.kmeans.state import KMeansState
from fitscope.plots.distance_plot import make_distance_plot
from fitscope.scene import (
    Cell,
    Field,
    Formula,
    Handle,
    Mark,
    Plot,
    Points,
    Polynomial,
    Sample,
    Segments,
    Setup,
    Table,
    Text,
)
from fitscope.text import Message

from .settings import Settings, messages

MAX_ASSIGNMENT_SEGMENTS = 400
_LINEAR_POWERS = [(0, 0), (1, 0), (0, 1)]
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def format_centroid(cluster: int) -> str:
    return f"c{cluster + 1}".translate(_SUBSCRIPTS)


def make_cluster_plot(setup: Setup[Settings], title_key: str, **options: Any) -> Plot:
    return make_distance_plot(setup, messages(title_key), setup.controls.standardize, **options)


def make_notes(setup: Setup[Settings]) -> list[Message]:
    notes = [messages("standardised")] if setup.controls.standardize else []
    return notes + ([messages("projected", count=setup.data.d)] if setup.data.d > 2 else [])


def make_regions(state: KMeansState) -> list[Mark]:
    """The nearest centroid c maximizes cᵀz − ‖c‖²/2. There are no regions for more than two
    features, where they would contradict the points' colors."""
    if state.points.d > 2 or state.k == 1:
        return []
    scaling, origin = state.points.scaling, state.points.Z[0]
    center = scaling.apply_inverse(origin)
    scores = [
        Polynomial(_LINEAR_POWERS, [-c @ c / 2, *c], center, scaling.scale)
        for c in state.centers - origin
    ]
    return [Field(scores, color="muted", width=1.5)]


def make_assignment_segments(state: KMeansState, sample: Sample) -> list[Mark]:
    """From each row to its centroid. SSE is the sum of their squared lengths."""
    if sample.data.n > MAX_ASSIGNMENT_SEGMENTS:
        return []
    labels, xy = state.labels, sample.get_drawn_xy()
    ends = np.where(labels[:, None] < 0, xy, state.centroids[labels, :2])
    return [Segments(xy, ends, groups=labels, width=1, opacity=0.25)]


def make_cluster_points(state: KMeansState, sample: Sample) -> Points:
    return sample.points(groups=state.packed[sample.drawn_indices].astype(np.intp))


def make_centroid_handles(state: KMeansState) -> list[Mark]:
    return [
        Handle(str(j), xy, messages("centroid", number=j + 1), color=j, label=format_centroid(j))
        for j, xy in enumerate(state.centroids[:, :2])
    ]


def make_clustering(state: KMeansState, sample: Sample, is_draggable: bool = False) -> list[Mark]:
    """The regions, the rows and the centroids."""
    layers = [*make_regions(state), make_cluster_points(state, sample)]
    if is_draggable:
        return layers + make_centroid_handles(state)
    return [*layers, Points(state.centroids[:, :2], size=5.5, shape="cross")]


def make_sse_formula(state: KMeansState) -> Formula:
    tex = r"\mathrm{SSE} = \sum_i \lVert x_i - c_{a_i} \rVert^2 = "
    slots = {f"s{j}": sse for j, sse in enumerate(state.cluster_sse.tolist())}
    terms = " + ".join(f"#{name}" for name in slots) + " = " if state.k > 1 else ""
    return Formula(f"{tex}{terms}#sse", sse=state.loss, **slots)


def make_distance_table(
    state: KMeansState, sample: Sample, run_name: Text | None = None, centers: Floats | None = None
) -> Table | None:
    """The n×k squared distances to `centers` (by default the state's), with each row's minimum in
    bold. `run_name` goes in the header of a view that has several runs."""
    if not sample.is_small:
        return None
    d2 = compute_pairwise_squared_distances(
        state.points.Z, state.centers if centers is None else centers
    )
    rows = [
        [
            i + 1,
            sample.data.X[i],
            *(Cell(value, strong=value == min(squares)) for value in squares),
            Cell(label + 1, label) if label >= 0 else "",
        ]
        for i, (squares, label) in enumerate(zip(d2.tolist(), state.packed.tolist(), strict=True))
    ]
    row_header = Message("scene.row")
    if run_name:
        row_header = Message("scene.about", name=run_name, text=row_header)
    distance_headers = [f"‖x − {format_centroid(j)}‖²" for j in range(state.k)]
    header: list[Text] = [row_header, "x", *distance_headers, messages("cluster")]
    return Table(header, rows, [] if state.point is None else [state.point])
