"""The ridge and lasso lesson's gestures."""

from pytest import approx

from tests.browser.pages import LessonPage


def test_dragging_the_optimum_and_the_correlation_moves_the_touching_point(page):
    lesson = LessonPage(page, "regularization")
    lesson.click("path", (1, 1.4))
    assert lesson.get_layers("left", "points")[0]["xy"] == approx([0, 0.84])
    lesson.drag("features", (1, 0.4), (1, 0))
    lesson.drag("left", (0.6, 1.6), (-1.8, 0.5))
    lasso, ridge = (lesson.get_layers(panel, "points")[0]["xy"] for panel in ("left", "right"))
    assert lasso == [approx(-0.8, abs=0.06), 0] and ridge == approx([-0.9, 0.25], abs=0.06)
    assert lesson.count_pixels("left", "ink", around=lasso) > 50


def test_a_tap_on_the_path_sets_lambda_and_counts_the_zeros(page):
    lesson = LessonPage(page, "regularization")
    lesson.select_preset("sparse")
    lesson.click("path", (0.3, 0.6))
    assert "At λ = 0.3, 17 of 20 weights are exactly 0" in lesson.get_text("say")
    assert len(lesson.get_layers("weights", "label")) == 17
