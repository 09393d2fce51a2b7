"""Dragging the line and the points of the least-squares lesson."""

from pytest import approx

from tests.browser.pages import LessonPage


def get_line(lesson):
    [(w, _, b)] = [r["abc"] for r in lesson.get_layers("data", "rule") if r["color"] == "accent"]
    return w, b


def test_the_line_follows_its_handles_and_the_best_line_follows_a_point(page):
    lesson = LessonPage(page, "least-squares")
    for end, point in enumerate([(0, 2), (10, 9)]):
        lesson.drag("data", lesson.get_layers("data", "handle")[end]["xy"], point)
    assert get_line(lesson) == approx((0.7, 2), abs=0.05)
    assert lesson.count_pixels("data", "accent", (5, 5.5))
    lesson.seek(1)
    assert get_line(lesson) == approx((0.75, 1.25))
    lesson.drag("data", (7, 8), (7, 2))
    assert get_line(lesson) == approx((0.55, 1.5), abs=0.03)


def test_moving_one_point_ends_the_collinearity(page):
    lesson = LessonPage(page, "least-squares")
    lesson.select_preset("collinear")
    lesson.seek(0.4)
    assert "no inverse" in lesson.get_text("say")
    assert not lesson.get_layers("bowl", "handle")[0]["label"]
    lesson.drag("above", (3, 6), (3, 14))
    assert lesson.get_layers("bowl", "handle")[0]["label"] == "optimum"
