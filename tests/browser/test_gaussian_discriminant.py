"""The query of Gaussian discriminant analysis."""

from playwright.sync_api import expect

from tests.browser.pages import LessonPage


def test_dragging_the_query_across_the_boundary_changes_the_winner(page):
    lesson = LessonPage(page, "gaussian-discriminant")
    lesson.seek(1)
    winner = page.locator("[data-panel='rule'] tr.current")
    expect(winner).to_contain_text("Class 1")
    lesson.drag("data", lesson.get_layers("data", "handle")[0]["xy"], (-2, -2))
    expect(winner).to_contain_text("Class 0")
    x, probability = lesson.get_layers("posterior", "points")[0]["xy"][:2]
    assert abs(x + 2) < 0.1 and probability > 0.95
    assert lesson.count_pixels("posterior", "series-0", (x, probability)) > 40
