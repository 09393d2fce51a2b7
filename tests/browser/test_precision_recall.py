"""The precision and recall lesson's own gestures."""

from playwright.sync_api import expect

from tests.browser.pages import LessonPage


def test_the_threshold_drags_and_a_cell_highlights_its_points(page):
    lesson = LessonPage(page, "precision-recall")
    lesson.select_preset("dip")
    lesson.drag("scores", (0.5, 1.62), (0.6, 1.62))
    expect(page.locator("#readout")).to_have_text("Threshold 0.6")  # words lag a drag
    assert lesson.count_pixels("scores", "accent", around=(0.6, 0.5))
    assert lesson.count_pixels("roc", "accent", around=(0.2, 0.6), radius=4) > 40
    page.get_by_role("button", name="2 false positives").click()
    lesson.wait_until_drawn()
    assert lesson.count_pixels("scores", "series-0", around=(0.86, 0))
    assert not lesson.count_pixels("scores", "series-0", around=(0.1, 0))
    lesson.click("scores", (0.99, 0.5))
    expect(page.locator("#stats")).to_contain_text("undefined")


def test_dragging_a_score_changes_the_area(page):
    lesson = LessonPage(page, "precision-recall")
    lesson.select_preset("dip")
    lesson.drag("scores", (0.86, 0), (0.18, 0))
    assert page.get_by_role("heading", name="ROC curve · AUC 0.92").is_visible()
