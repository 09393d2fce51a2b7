"""Limits to which a curve is clipped, so that extreme values stay within a log axis."""

from typing import Literal

from fitscope.scene import Rule, make_horizontal_rule
from fitscope.text import format_number


def make_limit_rule(relation: Literal["≤", "≥"], limit: float) -> Rule:
    """The labeled line on which values at or beyond `limit` are drawn."""
    label = f"{relation} {format_number(limit)}"
    return make_horizontal_rule(limit, color="muted", width=1, dash=True, label=label)
