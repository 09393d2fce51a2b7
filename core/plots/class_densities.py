"""Layers and formatting for the lessons on generative classifiers."""

import math

import numpy as np

from fitscope.arrays import Floats
from fitscope.scene import Handle, Line, Mark, Range, stack_xy
from fitscope.text import Message, format_number

PENDING_CELL = "·"  # a table cell that a later stage computes
QUERY_CONTROLS = ("query_x", "query_y")


def compute_ellipse_axes(covariance: Floats) -> Floats:
    """The axes of the ellipse at one standard deviation, over the first two features."""
    return np.asarray(np.linalg.cholesky(covariance[:2, :2]).T)


def format_exp(log: float) -> str:
    """exp(`log`) as text, even where a float would underflow."""
    if not abs(log) > 700 or not math.isfinite(log):
        return format_number(float(np.exp(log)))
    if abs(log) > 1e9:  # the mantissa would be rounding error
        return f"exp({format_number(log)})"
    exponent, fraction = divmod(log / math.log(10), 1)
    return f"{format_number(10**fraction, 3)}e{int(exponent)}".replace("-", "−")


def format_subscript(index: int) -> str:
    return "".join("₀₁₂₃₄₅₆₇₈₉"[int(digit)] for digit in str(index))


def format_percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}%"


def make_filled_curve(x: Floats, heights: Floats, k: int, transpose: bool = False) -> list[Mark]:
    """The curve of class `k`, shaded down to zero."""
    vertices = np.concatenate(([(x[0], 0)], stack_xy(x, heights), [(x[-1], 0)]))
    outline = vertices[:, ::-1] if transpose else vertices
    return [Line(outline, k, 0, fill=0.15), Line(outline[1:-1], k)]


def resolve_query_coordinate(value: float | None, bounds: Range, default: float) -> float:
    """A query's coordinate: `value`, or `default` if it is None or further outside `bounds` than
    their length, as after a change of data."""
    low, high = bounds
    if value is None or not 2 * low - high <= value <= 2 * high - low:
        return float(default)
    return value


def make_query_handle(xy: Floats) -> Handle:
    title = Message("gaussian-discriminant.query")
    return Handle("query", xy, title, QUERY_CONTROLS, shape="star", label=title)
