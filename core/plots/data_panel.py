"""A plot of the editable rows, with a model's layers under and over them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol

from fitscope.scene import Mark, Plot, Sample, Setup


class HasSample(Protocol):
    @property
    def sample(self) -> Sample: ...


def has_static_rows(setup: Setup[Any]) -> bool:
    """Whether no mid-run edit changes the rows."""
    return all(moment.sample is setup.sample for moment in setup.moments)


class DataPanel[C: HasSample]:
    """Static rows are a layer of `base`, which the page draws once, under every moving layer.
    Rows that an edit changes, or all rows with `rows_on_top`, are drawn at each tick between the
    layers of `under` and `over`."""

    def __init__(
        self,
        setup: Setup[Any],
        plot: Plot,
        under: Callable[[C], Sequence[Mark]] = lambda _: (),
        over: Callable[[C], Sequence[Mark]] = lambda _: (),
        make_rows: Callable[[Sample], Sequence[Mark]] = lambda sample: [sample.points()],
        rows_on_top: bool = False,
    ) -> None:
        self._under, self._over, self._make_rows = under, over, make_rows
        self._is_static = has_static_rows(setup) and not rows_on_top
        rows = make_rows(setup.sample) if self._is_static else ()
        self.base = replace(plot, layers=[*plot.layers, *rows])

    def get_layers(self, cursor: C, /) -> list[Mark]:
        rows = () if self._is_static else self._make_rows(cursor.sample)
        return [*self._under(cursor), *rows, *self._over(cursor)]
