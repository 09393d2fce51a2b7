"""The named numbers of a frame. The page displays those that have a label."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from fitscope.text import Messages

from .layers import Text

PENDING = "–"


class Metric(NamedTuple):
    name: str  # unique in its frame, and the same in every language
    value: Any  # a number, or the index of a class; None if it is undefined
    label: Text | None = None
    text: Text | None = None  # displayed in place of `value`: a percentage, a class name

    @property
    def displayed_value(self) -> object:
        return self.value if self.text is None else self.text


def make_metrics(labels: Messages, **values: object) -> list[Metric]:
    """One metric for each keyword, labeled by the entry of that name in `labels`."""
    return [Metric(name, value, labels(name)) for name, value in values.items()]


def withhold_values(metrics: Iterable[Metric]) -> list[Metric]:
    """The same metrics with no values, for a stage that has not computed them yet."""
    return [Metric(metric.name, None, metric.label, PENDING) for metric in metrics]
