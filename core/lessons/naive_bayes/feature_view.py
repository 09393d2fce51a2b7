"""Every column's distributions, the fitted parameters, and a strip that selects the query's row."""

from collections.abc import Mapping

import numpy as np

from fitscope.plots.class_densities import QUERY_CONTROLS
from fitscope.scene import (
    Axis,
    Card,
    Cell,
    FunctionPanel,
    Handle,
    Layout,
    Panel,
    Plot,
    Points,
    Sample,
    Stage,
    Table,
    stack_xy,
)
from fitscope.text import Message

from .graph import make_distribution_panel
from .product import Product, text

MAX_COUNT_ROWS = 1200
MAX_MOMENT_COLUMNS = 60


def make_feature_view(
    product: Product, row: int, picks: Mapping[str, str]
) -> tuple[dict[str, Panel[Stage] | Plot | Card], Layout]:
    sample, pair = product.setup.sample, product.model.gaussian_columns[:2]
    is_moved = not np.array_equal(product.query[pair], sample.data.X[row, pair])
    card = _make_count_card(product, row, picks) if product.tables else _make_moment_card(product)
    panels: dict[str, Panel[Stage] | Plot | Card] = {
        "graph": make_distribution_panel(product),
        "product": FunctionPanel(Card(text("panels.product")), product.make_wide_table),
        "counts": card,
        "rows": _make_reset_card() if is_moved else _make_row_strip(sample, row, bool(picks)),
    }
    areas = "counts graph / counts product / counts rows"
    if len(product.names) == 2:
        return panels, Layout(areas, (1.0, 2.6), (1.65, 1.25, 0.8))
    return panels, Layout(areas, (1.0, 1.7), (1.45, 1.45, 0.8))


def _make_count_card(product: Product, row: int, picks: Mapping[str, str]) -> Card:
    setup, rows, current = product.setup, list[list[object]](), []
    for j, table in product.tables.items():
        if rows and len(rows) + len(table.values) > MAX_COUNT_ROWS:
            rows.append(["…"] * (2 + len(table.counts)))
            break
        category, totals = product.find_category(j), [sum(counts) for counts in table.counts]
        current += [] if category is None else [len(rows) + category]
        for v, value in enumerate(table.values):
            sets = {"picks": {**picks, setup.data.features[j]: value}, "picked_row": row + 1}
            cells = [
                Cell(f"{counts[v]}/{total}", None if counts[v] else "bad", not counts[v])
                for counts, total in zip(table.counts, totals, strict=True)
            ]
            label = setup.get_category_label(value) if isinstance(value, str) else value
            button = Cell(label, "accent", v == category, sets)
            rows.append(["" if v else setup.get_column_label(j), button, *cells])
    return Card(text("panels.counts"), [Table(["", "", *product.names], rows, current)])


def _make_moment_card(product: Product) -> Card:
    setup, model, rows = product.setup, product.model, []
    for j in range(min(setup.data.d, MAX_MOMENT_COLUMNS)):
        rows.append([text("table.mean", feature=setup.get_column_label(j)), *model.means[:, j]])
        rows.append(
            [
                text("table.spread", feature=setup.get_column_label(j)),
                *np.sqrt(model.variances[:, j]),
            ]
        )
    return Card(text("panels.moments"), [Table(["", *product.names], rows, row_headers=True)])


def _make_reset_card() -> Card:
    """Replaces the strip of rows while the query is a point in the plane instead of a row."""
    button = Cell(text("table.use_row"), "accent", sets=dict.fromkeys(QUERY_CONTROLS))
    return Card(text("panels.moved"), [Table([""], [[button]])])


def _make_row_strip(sample: Sample, row: int, has_picks: bool) -> Plot:
    n, pad = sample.data.n, 0.5 + sample.data.n / 50
    points = Points(
        stack_xy(sample.drawn_indices + 1, 0), groups=sample.data.labels[sample.drawn_indices]
    )
    handle = Handle("row", (row + 1, 0), Message("scene.row"), ("row", None), shape="star")
    ticks = [(float(i), str(i)) for i in range(1, n + 1)] if sample.is_small else None
    title = text("panels.changed_row" if has_picks else "panels.row", row=row + 1)
    x, y = Axis("", (1 - pad, n + pad), ticks=ticks), Axis("", (-1, 1), ticks=[])
    return Plot(title, x, y, [points, handle], tap=("row", None))
