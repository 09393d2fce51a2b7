"""Points changed by hand survive changes of cells, columns and data source."""

import pytest
from playwright.sync_api import expect

from fitscope.export.rows import decode_columns, decode_targets, transpose_columns
from fitscope.lessons import find_lesson, list_lessons
from fitscope.scene.build import build_setup_and_scene
from fitscope.scene.lesson_metadata import describe_lesson
from fitscope.scene.state import LessonState
from tests.browser.pages import LessonPage
from tests.browser.test_own_data import drop_file, press_button, request_export, use_table
from tests.browser.test_stored_tables import select_table

_TRANSLATE_ROWS = """async ([outline, table, choices, rows]) => {
  const { src } = document.querySelector('script[src$="js/main.js"]');
  const { decodeRows, encodePoints } = await import(new URL("user_data/row_coding.js", src));
  return choices.slice(1).map((choice, index) => {
    const points = decodeRows(outline, table, choices[index], rows);
    rows = encodePoints(outline, table, choice, points).rows;
    return rows;
  });
}"""

TYPES = {"a": "number", "town": "text", "size": "number", "b": "number", "kind": "text"}
TABLE = {
    "columns": [{"name": name, "type": kind} for name, kind in TYPES.items()],
    "rows": [
        [0, "north", 2, None, "u"],
        [1, "𠀀", 10, 5, "v"],
        [2, "Ａ", 2, 3, "w"],
        [3, "north", 10, 8, "u"],
        [4, "𠀀", 2, 1, "v"],
        [5, "Ａ", 10, 9, "w"],
    ],
}


def make_choice(features, **options):
    return {"features": features, "target": "kind", **options}


def build_data(slug, choice, rows):
    lesson = find_lesson(slug)
    options = choice | {"id": "table", "table": TABLE}
    changes = {"source": "own_table", "preset": None, "options": options, "rows": rows, "edits": []}
    return build_setup_and_scene(
        lesson, LessonState.model_validate(lesson.make_preset_state().model_dump() | changes)
    )[0].data


def build_records(slug, choice, rows):
    """The rows that the server trains on, by column name, in the order of column a."""
    data = build_data(slug, choice, rows)
    names, columns = decode_columns(data)
    cells = transpose_columns([*columns, decode_targets(data, data.classes)])
    records = [dict(zip([*names, data.target], row, strict=True)) for row in cells]
    return sorted(records, key=lambda record: record["a"])


@pytest.mark.parametrize("lesson", list_lessons(), ids=lambda lesson: lesson.slug)
def test_the_outline_tells_the_page_how_a_table_is_encoded(lesson):
    description = describe_lesson(lesson, "en")
    assert description["text_coding"] == lesson.text_coding
    if lesson.task == "classification":
        classes = build_data(lesson.slug, make_choice(["a", "b"]), []).classes
        assert description["binary_only"] == (len(classes) == 2)


def test_translated_changes_give_the_server_the_same_rows(page):
    LessonPage(page, "least-squares")
    for slug, category_values in {
        "gaussian-discriminant": {"1": 0, "2": 1, "3": 1},
        "perceptron": {"1": 0, "2": 1, "3": 1},
        "norms": {"1": 0, "2": 0, "3": 1, "4": 0, "5": 1},
        "naive-bayes": {"1": 2, "2": 1},
    }.items():
        first = make_choice(["a", "town", "size"], categories=["size"])
        reordered = make_choice(["size", "town", "a"], categories=["size"])
        numeric = make_choice(["size", "a", "town"])
        other_target = make_choice(["a", "size"], target="town", positive="north")
        merged = make_choice(["a", "size"], positive="u", against_rest=True)
        with_gap = make_choice(["b", "a"])
        choices = [first, reordered, numeric, other_target, merged, with_gap, first]
        rows = [
            {"id": 0, "values": {"0": -1}},
            {"id": 2, "values": None},
            {"id": 3, "values": {"0": 3.5}},
            {"id": -1, "values": {"0": 7, "y": 1} | category_values},
        ]
        arguments = [describe_lesson(find_lesson(slug), "en"), TABLE, choices, rows]
        translated = page.evaluate(_TRANSLATE_ROWS, arguments)
        results = [build_records(slug, *pair) for pair in zip(choices[1:], translated, strict=True)]

        expected = build_records(slug, first, rows)
        is_binary = slug == "perceptron"
        assert expected[-1] == {"a": 7, "town": "𠀀", "size": "2", "kind": "vw"[is_binary]}
        assert results[0] == results[5] == expected
        assert results[1] == [record | {"size": int(record["size"])} for record in expected]
        assert results[2][-1] == {"a": 7, "size": 2, "town": "≠ north" if is_binary else "𠀀"}
        assert results[3][-1] == {"a": 7, "size": 2, "kind": "≠ u"}
        assert [record["a"] for record in results[4]] == [1, 3.5, 4, 5]


def test_drawn_points_survive_cells_columns_and_another_table(page):
    def list_drawn_points():
        layer = next(layer for layer in lesson.get_layers("fit", "points") if layer.get("ids"))
        return [round(value) for value in layer["xy"]]

    lesson = LessonPage(page, "gradient-descent")
    drop_file(page, "first.csv", b"x,z,y\n10,1,20\n20,4,30\n30,2,50\n40,8,40\n50,5,60\n")
    use_table(lesson)
    lesson.drag("fit", (30, 50), (30, 55))
    page.locator("#tools").get_by_text("Add", exact=True).click()
    lesson.click("fit", (15, 45))
    mid_run = "{at: 2, controls: {}, moves: {}, rows: [{id: 4, values: null}]}"
    lesson.read(f"editor.commit({{...editor.state, edits: [{mid_run}]}})")

    page.locator("#own-data").click()
    press_button(page, "Edit cells")
    page.get_by_label("Row 4, column 3", exact=True).fill("41")
    page.get_by_label("Name of column 1").fill("width")
    page.wait_for_timeout(300)  # for the address
    page.reload()
    lesson.attach()
    page.locator("#own-data").click()
    press_button(page, "Edit cells")
    press_button(page, "Delete row 1")
    press_button(page, "Next: choose columns")
    use_table(lesson)
    expected = [20, 30, 30, 55, 40, 41, 15, 45]
    assert list_drawn_points() == expected

    page.locator("#own-data").click()
    page.get_by_label("Horizontal axis").select_option("z")
    message = "1 added point has no usable value in z"
    expect(page.locator("#table-dialog")).to_contain_text(message)
    use_table(lesson)
    assert list_drawn_points() == [4, 30, 2, 55, 8, 41]
    assert message in lesson.get_text("notes")

    select_table(lesson, "first.csv")
    assert list_drawn_points()[:8] == [10, 20, 20, 30, 30, 55, 40, 40]
    select_table(lesson, "first.csv (edited)")
    page.locator("#own-data").click()
    page.get_by_label("Horizontal axis").select_option("width")
    use_table(lesson)
    assert list_drawn_points() == expected
    assert message not in lesson.get_text("notes")

    page.locator("#source select").select_option(index=0)
    lesson.wait_until_drawn()
    original_rows = request_export(lesson, "table")["rows"]
    lesson.read("editor.eraseRows([0])")
    select_table(lesson, "first.csv (edited)")
    assert list_drawn_points() == expected
    page.locator("#source select").select_option(index=0)
    lesson.wait_until_drawn()
    assert request_export(lesson, "table")["rows"] == original_rows[1:]
    page.locator("#more summary").click()
    lesson.press("Discard my changes to the points")
    assert request_export(lesson, "table")["rows"] == original_rows
