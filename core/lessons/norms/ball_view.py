"""The unit ball, the distance between two points, and the norm axioms, as p sweeps."""

import math

import numpy as np

from fitscope.arrays import Floats
from fitscope.numerics.norms import norm, unit_circle
from fitscope.plots.curve_panel import Curve, CurvePanel
from fitscope.scene import (
    Axis,
    Card,
    Cell,
    Color,
    Formula,
    FunctionPanel,
    Handle,
    Layers,
    Layout,
    LegendEntry,
    Line,
    Mark,
    Metric,
    Narration,
    Panel,
    Plot,
    Scene,
    Segments,
    Setup,
    Table,
    Text,
    compose_scene,
    compute_axis_range,
    make_metrics,
    stack_xy,
)

from .settings import (
    NAMED_ORDERS,
    ORDERS,
    Settings,
    get_order_name,
    make_order_axis,
    make_order_timeline,
    messages,
)

RELATIVE_TOLERANCE = 1e-12
_UNIT_CIRCLES = {p: unit_circle(p, 160) for p in ORDERS}


def make_ball_scene(setup: Setup[Settings]) -> Scene:
    controls, t = setup.controls, setup.controls.stretch
    a, b, c = np.reshape(
        [getattr(controls, name + axis) for name in "abc" for axis in "xy"], (3, 2)
    )
    vectors = np.array([b - a, c - a, b - c, t * (b - a)])
    direct, first_leg, second_leg, stretched = np.array([norm(vectors, p) for p in ORDERS]).T
    detour = first_leg + second_leg
    is_shortcut = detour < direct * (1 - RELATIVE_TOLERANCE)
    named_lengths = {name: direct[ORDERS.index(p)] for p, name in NAMED_ORDERS.items()}
    named_metrics = make_metrics(messages.get_section("names"), **named_lengths)

    def make_point_layers(tick: int) -> Layers:
        p, length = ORDERS[tick], direct[tick]
        return [
            Line(a + length * _UNIT_CIRCLES[p], "accent", width=1.5, fill=0.08),
            Line([a, c, b], "bad" if is_shortcut[tick] else "muted", width=2, dash=True),
            *_make_axis_path(a, b, p),
            Segments([a], [b], "accent", width=3, label=messages("length", length=length)),
        ]

    def make_axiom_table(tick: int) -> Layers:
        length, left = direct[tick], stretched[tick]
        is_homogeneous = math.isclose(left, abs(t) * length)
        legs = {"out": first_leg[tick], "back": second_leg[tick]}
        rows = [
            _make_axiom_row("positive", length >= 0, length=length),
            _make_axiom_row(
                "homogeneous", is_homogeneous, t=t, left=left, size=abs(t), length=length
            ),
            _make_axiom_row("triangle", not is_shortcut[tick], length=length, **legs),
        ]
        return [Table(["", "", ""], rows, row_headers=True)]

    def narrate(tick: int) -> Narration:
        p, length = ORDERS[tick], direct[tick]
        key = NAMED_ORDERS.get(p, "concave" if p < 1 else "convex")
        say = messages(f"ball.{key}", p=p, length=length)
        return Narration(
            [say, messages("ball.shortcut", detour=detour[tick])] if is_shortcut[tick] else say,
            _make_formula(np.abs(b - a), p, length),
            [*named_metrics, Metric("distance", length, messages("order", p=p))],
            _make_length_table(vectors[:3], p),
        )

    handles = [
        _make_handle("A", a, "ink"),
        _make_handle("B", b, "accent"),
        _make_handle("C", c, "muted"),
    ]
    x1, x2 = Axis("x₁", (-7.5, 6.5)), Axis("x₂", (-7, 6.5))
    point_plot = Plot(messages("titles.points"), x1, x2, handles, equal=True)
    v1, v2 = Axis("v₁", (-1.2, 1.2)), Axis("v₂", (-1.2, 1.2))
    return compose_scene(
        {
            "points": FunctionPanel(point_plot, make_point_layers),
            "ball": FunctionPanel(Plot(messages("titles.ball"), v1, v2, equal=True), _make_ball),
            "curve": _make_length_panel(direct, detour),
            "rules": FunctionPanel(Card(messages("titles.rules")), make_axiom_table),
        },
        Layout("points ball curve / points rules rules", (1.5, 1, 1.1), (1.9, 1)),
        make_order_timeline(),
        narrate,
        idle=["data"],
        elements={name: messages(f"ball.{name}") for name in ("objective", "algorithm")},
    )


def _make_ball(tick: int) -> Layers:
    """The unit ball, over the outlines of the named norms with a smaller p."""
    p = ORDERS[tick]
    outlines = [Line(_UNIT_CIRCLES[q], "muted", width=1, dash=True) for q in NAMED_ORDERS if q < p]
    return [*outlines, Line(_UNIT_CIRCLES[p], "accent", width=3, fill=0.18)]


def _make_length_panel(direct: Floats, detour: Floats) -> Panel[int]:
    x, y = (
        np.arange(len(ORDERS)),
        Axis(messages("distance"), compute_axis_range(0, 15, direct, detour)),
    )
    legend = [
        LegendEntry(messages("direct"), "accent", "line"),
        LegendEntry(messages("detour"), "muted", "dash"),
    ]
    plot = Plot(
        messages("titles.curve"), make_order_axis(), y, legend=legend, tap=("timeline", None)
    )
    lines = Line(stack_xy(x, detour), "muted", dash=True), Line(stack_xy(x, direct), "accent")
    return CurvePanel(plot, [Curve(line, int) for line in lines])


def _make_handle(name: str, xy: Floats, color: Color) -> Handle:
    control_names = f"{name.lower()}x", f"{name.lower()}y"
    return Handle(name, xy, messages("point", name=name), control_names, color, "circle", name)


def _make_axiom_row(axiom: str, is_satisfied: bool, **values: float) -> list[object]:
    key = "holds" if is_satisfied else "fails"
    result = Cell(messages(key), "good" if is_satisfied else "bad", strong=True)
    return [messages(f"rules.{axiom}.name"), messages(f"rules.{axiom}.{key}", **values), result]


def _make_axis_path(a: Floats, b: Floats, p: float) -> list[Mark]:
    """The axis-parallel segments that are measured: both for p = 1, the longer for p = ∞."""
    corner = np.array([b[0], a[1]])
    if p == 1:
        return [Line([a, corner, b], "ink", width=3)]
    if p == math.inf:
        end = a if abs(b[0] - a[0]) >= abs(b[1] - a[1]) else b
        return [Segments([corner], [end], width=3, label=messages("ball.larger"))]
    return []


def _make_formula(gaps: Floats, p: float, length: float) -> Formula:
    tex = r"(\lvert b_1 - a_1 \rvert^p + \lvert b_2 - a_2 \rvert^p)^{1/p}"
    tex += r" = (#x^{#p} + #y^{#p})^{1/#p}"
    if p == math.inf:
        tex = r"\max_j \lvert b_j - a_j \rvert = \max(#x, #y)"
    return Formula(rf"\lVert b - a \rVert_{{#p}} = {tex} = #d", x=gaps[0], y=gaps[1], p=p, d=length)


def _make_length_table(vectors: Floats, p: float) -> Table:
    lengths = np.array([norm(vectors, q) for q in (*NAMED_ORDERS, p)]).T.tolist()
    names = ("B − A", "C − A", "B − C")
    rows = [[name, v, *row] for name, v, row in zip(names, vectors, lengths, strict=True)]
    header: list[Text] = ["", "v", *map(get_order_name, NAMED_ORDERS), messages("order", p=p)]
    return Table(header, rows, row_headers=True)
