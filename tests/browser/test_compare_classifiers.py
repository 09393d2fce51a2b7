"""Editing the data that six classifiers share."""

from tests.browser.pages import LessonPage


def test_dragging_the_outlier_home_in_one_panel_mends_another(page):
    lesson = LessonPage(page, "compare-classifiers")
    lesson.select_preset("outlier")
    lesson.seek(1)
    assert lesson.get_layers("scores", "bars")[1]["end"][0] < 0.8
    assert lesson.count_pixels("fisher", "series-1", (22, 22)) > 5
    lesson.drag("logistic", (22, 22), (2, 2))
    assert lesson.get_layers("scores", "bars")[1]["end"][0] > 0.9
    assert max(lesson.get_layers("fisher", "points")[1]["xy"]) < 6
