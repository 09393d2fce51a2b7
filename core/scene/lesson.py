"""What a lesson declares. Its text is in templates/text/<language>/<slug>.toml."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from fitscope.data.training_data import Task, TextCoding

from .code_excerpt import Excerpt
from .controls import Controls
from .panels import Scene
from .setup import Setup
from .source import Source
from .state import LessonEdit, LessonState, RowChange

Chapter = Literal["foundations", "regression", "classification", "clustering"]


@dataclass(frozen=True)
class Preset:
    """A question to guess, and the experiment that answers it."""

    source: str = ""
    controls: Mapping[str, Any] = field(default_factory=dict)
    correct: int = 0  # which of the text's `choices`
    options: Mapping[str, Any] = field(default_factory=dict)
    rows: Sequence[RowChange] = ()
    edits: Sequence[LessonEdit] = ()
    seed: int = 0
    at: int = 0  # where the playhead starts
    # Any change withdraws the question and answer, except one to a "view" control or to these:
    # names of controls, "seed", or "moves" for drags of the model's handles.
    independent_of: Sequence[str] = ()


@dataclass(frozen=True)
class Lesson:
    """Stored links name a lesson's slug, controls, sources and handles: keep those names."""

    slug: str
    chapter: Chapter
    order: int  # within the chapter
    task: Task
    controls: type[Controls]
    sources: Mapping[str, Source]
    presets: Mapping[str, Preset]  # the first opens the lesson
    scene: Callable[[Setup[Any]], Scene]
    cover: tuple[str, str, float]  # the gallery's picture: preset, panel, share of the timeline
    code: Sequence[Excerpt | str]  # the engine code to list; a string is an excerpt's name
    seeded: bool = False  # whether the seed changes anything
    text_coding: TextCoding = "contrasts"
    binary_only: bool = False  # whether a table's classes are merged into two

    @property
    def excerpts(self) -> list[Excerpt]:
        return [Excerpt(entry) if isinstance(entry, str) else entry for entry in self.code]

    def make_preset_state(self, preset: str | None = None) -> LessonState:
        """A preset's state, with every control's value written out."""
        name = preset or next(iter(self.presets))
        selected = self.presets[name]
        source = self.sources.get(selected.source)
        controls = {**(source.controls if source else {}), **selected.controls}
        return LessonState(
            lesson=self.slug,
            preset=name,
            controls=self.controls(**controls).model_dump(mode="json"),
            source=selected.source,
            options={**source.get_adjustable_options(self.task), **selected.options}
            if source
            else {},
            rows=list(selected.rows),
            seed=selected.seed,
            edits=list(selected.edits),
        )
