"""Homework is entered exactly: sliders, starts, centroids and queries have typed fields."""

import pytest

from fitscope.lessons import SLUGS
from tests.browser.pages import LessonPage

HOMEWORK_ROWS = "x,y\n1,2\n2,3\n3,5\n4,4\n5,6\n6,8\n"


def type_value(lesson, name, value):
    field = lesson.page.get_by_role("spinbutton", name=name).first
    field.fill(str(value))
    field.press("Enter")
    lesson.wait_until_drawn()
    return field


def test_every_slider_and_handle_has_a_typed_field(page):
    list_names = "(selector) => [...document.querySelectorAll(selector)].map(getName).sort()"
    get_name = "(input) => input.ariaLabel ?? input.labels[0].textContent"
    list_names = list_names.replace("getName", get_name)
    for slug in SLUGS:
        LessonPage.open_lesson(page, slug)
        sliders = page.evaluate(list_names, "#lesson [type=range]")
        fields = page.evaluate(list_names, "#lesson [type=number]:not(#positions *)")
        assert sliders == fields, slug
        coordinates = page.evaluate(list_names, "#positions [type=number]")
        assert len(set(coordinates)) == len(coordinates), slug
        for title in page.evaluate(list_names, ".handle"):
            assert any(name.startswith(title) for name in coordinates), (slug, title)


def test_a_first_step_of_homework_is_reproduced(page):
    lesson = LessonPage(page, "gradient-descent")
    page.locator("#own-data").click()
    upload = {"name": "homework.csv", "mimeType": "text/csv", "buffer": HOMEWORK_ROWS.encode()}
    page.locator("dialog [type=file]").set_input_files(upload)
    page.locator("dialog footer .primary").click()
    page.wait_for_function("() => shell.editor.state.source === 'own_table'")
    lesson.set(race="none", solver="batch", standardize=False)
    page.locator("#positions summary").click()
    type_value(lesson, "Learning rate", 0.05)
    for index in (0, 1):
        field = page.get_by_role("spinbutton", name="The starting weights").nth(index)
        field.fill("0")
        field.press("Tab")
    lesson.wait_until_drawn()
    type_value(lesson, "Timeline", 1)
    weights = next(
        layer for layer in lesson.get_layers("path", "handle") if layer["name"] == "weights"
    )
    assert weights["xy"] == pytest.approx([0.975, 0.7 / 3])
    values = [field.input_value() for field in page.locator("#positions input").all()]
    assert values[:4] == ["0", "0", "0.975", "0.233333"]


def test_typed_centroids_are_drawn_where_they_were_typed(page):
    lesson = LessonPage(page, "k-means")
    page.locator("#positions summary").click()
    expected = [[2.125, 55.5], [4.375, 80.25]]
    page.locator("#positions input").first.focus()
    for value in (*expected[0], *expected[1]):
        page.keyboard.type(str(value))
        page.keyboard.press("Tab")
    lesson.wait_until_drawn()
    assert [handle["xy"] for handle in lesson.get_layers("data", "handle")] == expected
    assert lesson.count_pixels("data", "series-1", expected[1]) > 20


@pytest.mark.parametrize(
    ("text", "message"),
    [("2.5", "needs a whole number"), ("0", "at least 1"), ("999", "at most"), ("", "a number")],
)
def test_an_invalid_entry_is_refused_and_the_value_stays(page, text, message):
    lesson = LessonPage(page, "k-means")
    field = page.locator("[data-control=k] [type=number]")
    field.fill(text)
    field.press("Enter")
    assert message in lesson.get_text("notice")
    assert field.input_value() == "2" and lesson.read("editor.state.controls.k") == 2
