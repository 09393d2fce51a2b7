"""Dragging the two points, and the query."""

import pytest

from tests.browser.pages import LessonPage


def test_the_ball_around_a_follows_b(page):
    lesson = LessonPage(page, "norms")
    lesson.drag("points", (2, 1.5), (-2, 0.5))
    outline = lesson.get_layers("points", "line")[0]["xy"]
    assert max(outline[::2]) == pytest.approx(0, abs=0.1)
    assert lesson.count_pixels("points", "accent", (-4, -1.5)) > 0
    assert "fails" not in page.locator("[data-panel=rules]").text_content()
    lesson.seek(0)
    lesson.drag("points", (-2, 0.5), (2, 1.5))
    page.locator("[data-panel=rules]").get_by_text("fails").wait_for()


def test_a_dragged_query_finds_another_neighbour(page):
    lesson = LessonPage(page, "norms")
    lesson.select_preset("nearest")
    assert lesson.get_layers("data", "segments")[0]["end"] == [3, 0]
    lesson.drag("data", (0, 0), (-4, -1.5))
    assert lesson.get_layers("data", "segments")[0]["end"] == [-4.5, -2.5]
    assert lesson.get_text("say").endswith("Class 2.")
