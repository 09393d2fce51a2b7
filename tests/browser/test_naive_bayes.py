"""The ways to choose naive Bayes' query."""

from playwright.sync_api import expect

from tests.browser.pages import LessonPage


def test_the_query_is_a_place_a_category_or_a_row(page):
    lesson = LessonPage(page, "naive-bayes")
    lesson.seek(1)
    lesson.drag("data", (45, 197), (48, 220))
    expect(page.locator("#say")).to_contain_text("Gentoo")
    assert (
        lesson.count_pixels("side", "series-2", lesson.get_layers("side", "points")[0]["xy"][4:])
        > 40
    )

    lesson.select_preset("zero")
    lesson.seek(1)
    winner = page.locator("[data-panel='product'] tr.current")
    expect(winner).to_contain_text("bus")
    lesson.press("sun")
    expect(winner).to_contain_text("bike")
    lesson.click("rows", (4, 0))
    expect(page.locator("[data-panel='product']")).to_contain_text("rainfarbag")
