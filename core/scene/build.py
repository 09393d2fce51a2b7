"""From a lesson's state to its scene."""

from dataclasses import replace

import numpy as np

from fitscope.data.training_data import Column, Data
from fitscope.errors import InputError, make_unknown_name_error, validate
from fitscope.tables import Table
from fitscope.text import Message

from .cards import Formula, Note
from .controls import Controls
from .lesson import Lesson
from .panels import Card, Frame, Scene, Timeline
from .sample import MAX_DRAWN_ROWS, Sample
from .setup import Moment, Setup
from .state import LessonState
from .user_table import (
    USER_TABLE_SOURCE,
    SelectedData,
    TableSelection,
    UserTable,
    select_positive_class,
)

_NO_DATA = Data(np.zeros((0, 1)), np.zeros(0), ("x",), (Column(name="x"),))


class UnusableTableError(InputError):
    """The state is valid, but its table is absent or its columns do not suit the lesson."""


def build_scene(lesson: Lesson, state: LessonState, table: UserTable | None = None) -> Scene:
    """Raises InputError for an invalid state. Data that the model rejects gives a scene of only
    the rows and the reason, so that the learner can correct it. `table` is the one that the state
    names, unless the state carries it."""
    return build_setup_and_scene(lesson, state, table)[1]


def build_setup_and_scene(
    lesson: Lesson, state: LessonState, table: UserTable | None = None
) -> tuple[Setup[Controls] | None, Scene]:
    """The scene, and the setup that it was made from if there was data."""
    try:
        setup = build_setup(lesson, state, table)
    except UnusableTableError as error:
        return None, _make_error_scene(error.message)
    try:
        return setup, _call_lesson(lesson, setup)
    except InputError as error:
        if not lesson.sources:
            raise
        needs_two_classes = error.message.key == "scene.two_classes" and len(setup.data.classes) > 2
        if needs_two_classes and state.source == USER_TABLE_SOURCE:
            options = state.options | {"against_rest": True}
            return build_setup_and_scene(
                lesson, state.model_copy(update={"options": options}), table
            )
        return setup, _make_rows_scene(setup, error.message)


def _call_lesson(lesson: Lesson, setup: Setup[Controls]) -> Scene:
    if lesson.sources and not all(moment.sample.data.n for moment in setup.moments):
        raise InputError("rows", Message("scene.no_rows"))
    with np.errstate(all="ignore"):
        scene = lesson.scene(setup)
    notes = [*setup.notes, *scene.notes]
    if setup.data.n > MAX_DRAWN_ROWS:
        key = "own_data.sampled_only" if scene.on_drawn else "scene.sampled"
        notes.append(Message(key, drawn=MAX_DRAWN_ROWS, rows=setup.data.n))
    return replace(scene, notes=notes)


def build_setup(
    lesson: Lesson, state: LessonState, table: UserTable | None = None
) -> Setup[Controls]:
    (data, notes), spec, task = SelectedData(_NO_DATA, []), {}, lesson.task
    if lesson.sources and state.source == USER_TABLE_SOURCE:
        data, notes = _load_user_data(
            lesson, validate(TableSelection, state.options, "options"), table
        )
    elif lesson.sources:
        if state.source not in lesson.sources:
            raise make_unknown_name_error("source", state.source, lesson.sources)
        source = lesson.sources[state.source]
        data = source.load_data(state.options, lesson.task, lesson.text_coding)
        spec, task = source.make_spec(state.options), source.task or task
    original = Sample(data, np.arange(data.n))
    values = state.controls
    moments = [
        Moment(0, validate(lesson.controls, values, "controls"), original.apply_changes(state.rows))
    ]
    for edit in sorted(state.edits, key=lambda edit: edit.at):
        values = values | edit.controls
        controls = validate(lesson.controls, values, "edits.controls")
        moments.append(
            Moment(edit.at, controls, moments[-1].sample.apply_changes(edit.rows), edit.moves)
        )
    return Setup(state.source, spec, original, state.seed, moments, task, notes)


def _load_user_data(
    lesson: Lesson, choice: TableSelection, table: UserTable | None
) -> SelectedData:
    if choice.table is not None:
        table = UserTable(Table.from_json(choice.table, "options.table"))
    if table is None:
        raise UnusableTableError("options.id", Message("own_data.absent", name=choice.name))
    try:
        selection = table.select_data(choice, lesson.task, lesson.text_coding)
        return select_positive_class(selection, choice.positive, choice.against_rest)
    except InputError as error:
        reason = Message("own_data.unusable", reason=error.message)
        raise UnusableTableError("options", reason) from None


def _make_rows_scene(setup: Setup[Controls], reason: Message) -> Scene:
    data = setup.data
    is_regression = not data.classes and setup.original.data.y.any()
    columns = (0, "y") if is_regression or data.d == 1 else (0, 1)
    rows = setup.moments[-1].sample.points(columns)
    frame = Frame(Message("scene.stopped"), [reason, Message("scene.mend")], Formula(""), {})
    plot = setup.plot(Message("scene.data"), [rows], columns)
    return Scene({"data": plot}, "data", Timeline([0], 1), lambda _: frame, notes=setup.notes)


def _make_error_scene(reason: Message) -> Scene:
    frame = Frame(Message("scene.stopped"), Message("own_data.nothing_lost"), Formula(""), {})
    card = Card(Message("scene.data"), [Note(reason)])
    return Scene({"reason": card}, "reason", Timeline([0], 1), lambda _: frame)
