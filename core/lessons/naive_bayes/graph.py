"""The graph y → x₁ … x_p, alone or with each feature's distributions below its node."""

from collections.abc import Sequence

import numpy as np

from fitscope.arrays import Floats
from fitscope.plots.class_densities import format_subscript
from fitscope.scene import (
    Axis,
    Bars,
    Color,
    FunctionPanel,
    Label,
    LegendEntry,
    Line,
    Mark,
    Panel,
    Plot,
    Points,
    Segments,
    Stage,
    stack_xy,
)

from .product import FIRST_FACTOR_TICK, Product, text

CHART_BOTTOM, CHART_HEIGHT = 0.16, 0.29
MAX_BARS = 60

type Chart = tuple[list[Mark], list[Mark]]  # the distributions, and their values at the query


def _make_plot(name: str, layers: Sequence[Mark] = (), legend: Sequence[LegendEntry] = ()) -> Plot:
    axis = Axis("", (0, 1), ticks=[])
    return Plot(text(f"panels.{name}"), axis, axis, layers, legend=legend)


def _make_graph(
    product: Product, stage: Stage, root_y: float, children: Floats, gap: float
) -> list[Mark]:
    """The node of this stage is highlighted, and those of later stages are muted."""
    root, marks = np.array([0.5, root_y]), list[Mark]()
    names = [
        f"x{format_subscript(c[0] + 1)}" if len(c) == 1 else "…" for c, _, _ in product.factors
    ]
    for tick, (xy, name) in enumerate(zip([root, *children], ["y", *names], strict=True), 1):
        color: Color = "accent" if tick == stage.tick else "ink" if tick < stage.tick else "muted"
        if tick >= FIRST_FACTOR_TICK:
            ends = root[None] - (0, gap), xy[None] + (0, gap)
            width = 2.5 if tick == stage.tick else 1.2
            marks.append(Segments(*ends, color, width=width, arrow=True))
        marks.append(Points(xy[None], color, size=13, shape="circle", hollow=True))
        marks.append(Label(xy, name, color, centered=True))
    return marks


def make_graph_panel(product: Product) -> Panel[Stage]:
    count = len(product.factors)
    children = stack_xy(0.5 + 0.12 * (np.arange(count) - (count - 1) / 2), 0.2)
    return FunctionPanel(
        _make_plot("graph"), lambda stage: _make_graph(product, stage, 0.8, children, 0.15)
    )


def make_distribution_panel(product: Product) -> Panel[Stage]:
    count = len(product.factors)
    centers, width = (np.arange(count) + 0.5) / count, min(0.84 / count, 0.25)
    layers: list[Mark] = []
    query_marks: list[tuple[int, Mark]] = []  # each with the tick at which it appears
    for i, (columns, name, _) in enumerate(product.factors):
        if isinstance(name, str) and len(name) > (max_length := 88 // count):
            name = name[: max_length - 1] + "…"
        layers.append(Label((centers[i], 0.055), name, "muted", centered=True))
        if len(columns) == 1:
            left = centers[i] - width / 2
            make_chart = _make_bar_chart if columns[0] in product.tables else _make_density_chart
            chart, marks = make_chart(product, columns[0], left, width)
            layers += [Line(stack_xy([left, left + width], CHART_BOTTOM), "faint", 1), *chart]
            query_marks += [(i + FIRST_FACTOR_TICK, mark) for mark in marks]

    def make_layers(stage: Stage) -> list[Mark]:
        graph = _make_graph(product, stage, 0.89, stack_xy(centers, 0.57), 0.085)
        return graph + [mark for tick, mark in query_marks if tick <= stage.tick]

    legend = [LegendEntry(name, k) for k, name in enumerate(product.names)]
    return FunctionPanel(_make_plot("wide_graph", layers, legend), make_layers)


def _make_density_chart(product: Product, j: int, left: float, width: float) -> Chart:
    low, high = product.get_range(j)
    u, densities = product.compute_densities(j, 50)
    scale = CHART_HEIGHT / densities.max()
    chart: list[Mark] = [
        Line(stack_xy(left + width * u, CHART_BOTTOM + scale * density), k, 1.8)
        for k, density in enumerate(densities)
    ]
    x = left + width * (product.query[j] - low) / (high - low)
    chart.append(Line(stack_xy(x, [CHART_BOTTOM, CHART_BOTTOM + CHART_HEIGHT]), "accent", 1.2))
    heights = CHART_BOTTOM + scale * np.exp(product.log_terms[:, j])
    return chart, [Points(stack_xy(x, heights), groups=np.arange(len(heights)), size=4.5)]


def _make_bar_chart(product: Product, j: int, left: float, width: float) -> Chart:
    probabilities, category = product.tables[j].probabilities, product.find_category(j)
    if probabilities.size > MAX_BARS and category is not None:
        probabilities, category = probabilities[:, category : category + 1], 0
    K, V = probabilities.shape
    group_width = width / V
    classes, categories = np.indices((K, V)).reshape(2, -1)
    x = left + group_width * (categories + 0.14 + 0.72 * classes / K)
    start = stack_xy(x, CHART_BOTTOM)
    end = stack_xy(x + 0.72 * group_width / K, CHART_BOTTOM + CHART_HEIGHT * probabilities.ravel())
    bars = Bars(start, end, groups=classes, fill=0.2)
    if category is None:
        return [bars], []
    xy = stack_xy(left + group_width * (category + np.array([0.05, 0.95])), CHART_BOTTOM - 0.015)
    mask = categories == category
    query_bars = Bars(start[mask], end[mask], groups=classes[mask], fill=0.9)
    return [bars, Line(xy, "accent", 3)], [query_bars]
