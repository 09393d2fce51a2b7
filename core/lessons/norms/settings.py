"""The norms lesson's controls, text and sweep of p."""

import math
from typing import Any, Literal

import numpy as np

from fitscope.scene import Axis, Controls, CursorTimeline, control, make_sweep_timeline
from fitscope.text import Message, Messages, format_number

MAX_K = 45
MAX_COORDINATE = 6.0  # absolute, of the points A, B and C

# Ten ticks between consecutive values of 0.5, 1, 2, 4 and ∞.
ORDERS = [
    *(np.arange(10, 20) / 20).tolist(),
    *(np.arange(10, 20) / 10).tolist(),
    *(np.arange(10, 20) / 5).tolist(),
    *(4.0, 4.5, 5.0, 6.0, 7.0, 8.0, 10.0, 14.0, 20.0, 40.0, math.inf),
]
NAMED_ORDERS = {1.0: "manhattan", 2.0: "euclidean", math.inf: "chebyshev"}

messages = Messages("norms")


def _make_coordinate_control(default: float) -> Any:
    return control(default, place="hidden", ge=-MAX_COORDINATE, le=MAX_COORDINATE)


class Settings(Controls):
    view: Literal["ball", "order", "votes", "scaling"] = control("ball", change="restart")
    k: int = control(1, when={"view": ["order", "scaling"]}, ge=1, le=MAX_K)
    p: Literal["0.5", "1", "2", "3", "4", "inf"] = control("2", when={"view": ["votes", "scaling"]})
    standardize: bool = control(False, when={"view": ["order", "votes"]})
    stretch: float = control(2.0, when={"view": ["ball"]}, ge=-3, le=3, step=0.1)
    ax: float = _make_coordinate_control(-2.0)
    ay: float = _make_coordinate_control(-1.5)
    bx: float = _make_coordinate_control(2.0)
    by: float = _make_coordinate_control(1.5)
    cx: float = _make_coordinate_control(2.0)
    cy: float = _make_coordinate_control(-1.5)
    # The query, in the data's units. None selects the mean of the data.
    qx: float | None = control(None, place="hidden")
    qy: float | None = control(None, place="hidden")


def get_order_name(p: float) -> Message:
    return messages(f"names.{NAMED_ORDERS.get(p, 'minkowski')}")


def make_order_axis() -> Axis:
    """The coordinate is the index into ORDERS, so that p = ∞ has a finite position."""
    labels = [(tick, format_number(ORDERS[tick])) for tick in range(0, len(ORDERS), 10)]
    return Axis("p", (-2, len(ORDERS) + 1), ticks=labels)


def make_order_timeline() -> CursorTimeline[int]:
    return make_sweep_timeline(range(len(ORDERS)), 4, lambda i: messages("order", p=ORDERS[i]))
