"""Turning the line of Fisher's lesson by hand."""

from pytest import approx

from tests.browser.pages import LessonPage


def test_either_handle_turns_the_line_and_the_ascent_carries_on(page):
    lesson = LessonPage(page, "fisher-lda")

    def get_handle(panel):
        return lesson.get_layers(panel, "handle")[0]["xy"]

    before = lesson.get_layers("histograms", "bars")
    lesson.drag("data", get_handle("data"), (-0.3, 3))
    assert get_handle("turn")[0] == approx(90, abs=2)
    assert lesson.count_pixels("data", "accent", (-0.3, -3.5))
    assert lesson.get_layers("histograms", "bars") != before
    lesson.drag("turn", get_handle("turn"), (45, 3))
    assert get_handle("turn")[0] == approx(45, abs=1)
    lesson.drag("data", get_handle("data"), (-0.3, 3))
    assert get_handle("turn")[0] == approx(90, abs=2)
    lesson.seek(1)
    assert get_handle("turn") == approx([102.1, 11.87], abs=0.1)
