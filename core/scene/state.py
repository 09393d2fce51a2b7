"""Everything that determines a scene. A link, an experiment file and a room each hold one."""

from typing import Annotated, Any, Literal

from pydantic import Field

from fitscope.limits import MAX_EDITS
from fitscope.params import StrictModel

MAX_ROW_CHANGES = 10_000

Coordinate = Annotated[float, Field(ge=-1e150, le=1e150)]


class RowChange(StrictModel):
    """A row moved, added or erased by hand. Rows of the source count from 0; added ones from −1
    downwards. `values` are by column index, with "y" for the target or the class's index."""

    id: int = Field(gt=-(2**31), lt=2**31)
    values: dict[str, Coordinate] | None  # None erases the row


class LessonEdit(StrictModel):
    """What changed while the playhead stood `at` a position."""

    at: int = Field(ge=0, lt=2**53)
    controls: dict[str, Any] = Field(default_factory=dict)
    rows: list[RowChange] = Field(default_factory=list, max_length=MAX_ROW_CHANGES)
    moves: dict[str, tuple[Coordinate, Coordinate]] = Field(default_factory=dict, max_length=100)


class LessonState(StrictModel):
    format: Literal[1] = 1
    lesson: str
    preset: str | None = None
    controls: dict[str, Any] = Field(default_factory=dict)
    source: str = ""
    options: dict[str, Any] = Field(default_factory=dict)  # a generator's, or see user_table.py
    rows: list[RowChange] = Field(default_factory=list, max_length=MAX_ROW_CHANGES)
    seed: int = Field(0, ge=0, lt=2**32)
    edits: list[LessonEdit] = Field(default_factory=list, max_length=MAX_EDITS)
