"""The argument of a lesson's scene function: its validated controls, data and edits."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fitscope.data.training_data import Data, Task
from fitscope.datasets import column_label
from fitscope.engine.driver import Edit, StepSampler, sample_logarithmically
from fitscope.text import Message, get_entry

from .controls import Controls
from .layers import Mark, Range, Text
from .panels import Axis, Editing, LegendEntry, Plot, compute_axis_range
from .sample import Sample
from .track import Track, make_model
from .user_table import USER_TABLE_SOURCE

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")

Moves = Mapping[str, tuple[float, float]]  # where each dragged handle was put


@dataclass(frozen=True)
class Moment[C: Controls]:
    """The controls and the data from one position of the timeline on."""

    at: int
    controls: C
    sample: Sample
    moves: Moves = field(default_factory=dict)


@dataclass(frozen=True)
class Setup[C: Controls]:
    source: str  # its name among the lesson's sources
    spec: Mapping[str, Any]  # its {"dataset", ...options}, if it is built in
    original: Sample  # before any row was changed
    seed: int
    moments: Sequence[Moment[C]]  # the start, then one for each edit
    task: Task = "clustering"  # what the data was loaded for
    notes: Sequence[Message] = ()  # about a user's table, such as the rows that were dropped

    @property
    def controls(self) -> C:
        return self.moments[0].controls

    @property
    def sample(self) -> Sample:
        return self.moments[0].sample

    @property
    def data(self) -> Data:
        return self.sample.data

    def moment(self, position: int) -> Moment[C]:
        return next(moment for moment in reversed(self.moments) if moment.at <= position)

    def run(
        self,
        model: str,
        params: Callable[[C], Mapping[str, Any]],
        move: Callable[[Moves, Any], Mapping[str, Any]] | None = None,
        step_at: Callable[[int], int] = int,
        sampling: StepSampler = sample_logarithmically,
    ) -> Track[Any]:
        """Run `model` through the edits. `move(moves, state)` turns dragged handles into the
        model's move, and `step_at` turns a position on the timeline into this run's step."""
        edits = [
            Edit(
                step_at(moment.at),
                params(moment.controls),
                partial(move, moment.moves) if move and moment.moves else {},
                moment.sample.data,
            )
            for moment in self.moments[1:]
        ]
        first_model = make_model(model, self.data, params(self.controls), self.seed)
        return Track(first_model, edits, sampling)

    def get_column_label(self, column: int | str) -> Text:
        name = self.data.target if isinstance(column, str) else self.data.features[column]
        if self.source == USER_TABLE_SOURCE:
            return name
        if re.fullmatch(r"x\d+", name):
            return name.translate(_SUBSCRIPTS)
        column_name, _, category = name.partition("=")  # a 0/1 column that codes text
        if category and self.spec:
            return Message(
                "scene.about",
                name=column_label(column_name),
                text=self.get_category_label(category),
            )
        return column_label(name)

    def get_range(self, column: int | str) -> Range:
        """The source's range, widened only for a row that was put outside it."""
        low, high = compute_axis_range(self.original.get_column(column))
        columns = [moment.sample.get_column(column) for moment in self.moments]
        outside = [values[(values < low) | (values > high)] for values in columns]
        if not any(part.size for part in outside):
            return low, high
        return compute_axis_range(self.original.get_column(column), *outside)

    def make_axis(self, column: int | str) -> Axis:
        return Axis(self.get_column_label(column), self.get_range(column))

    @property
    def class_names(self) -> list[Text]:
        """A numeric label reads "Class 0"."""
        return [
            self.get_category_label(label)
            if isinstance(label, str)
            else Message("scene.class", label=label)
            for label in self.data.classes
        ]

    def get_category_label(self, value: str) -> Text:
        """Built-in classes and categories are translated; a user's own stay as they are."""
        key = f"scene.classes.{value}"
        return Message(key) if self.spec and get_entry(key) else value

    def plot(
        self,
        title: Text,
        layers: Sequence[Mark] = (),
        columns: tuple[int | str, int | str] = (0, 1),
        **options: Any,
    ) -> Plot:
        """A plot of two columns in the data's units, whose rows can be edited.
        Draw them with `sample.points(columns)`."""
        names = self.class_names
        defaults: dict[str, Any] = {
            "x": self.make_axis(columns[0]),
            "y": self.make_axis(columns[1]),
            "legend": [LegendEntry(name, k) for k, name in enumerate(names)],
            "editing": Editing(columns, names),
        }
        return Plot(title, layers=layers, **defaults | options)
