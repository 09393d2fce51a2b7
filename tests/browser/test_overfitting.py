"""The overfitting lesson's gestures."""

import numpy as np
from pytest import approx

from tests.browser.pages import LessonPage


def test_the_fit_follows_a_training_point_and_ignores_a_held_out_one(page):
    lesson = LessonPage(page, "overfitting")
    lesson.click("errors", (3, 1))
    assert "Degree 3 fits best" in lesson.get_text("say")

    def lower_top_point(layer):
        xy = np.reshape(lesson.get_layers("fit", "points")[layer]["xy"], (-1, 2))
        x, y = xy[xy[:, 1].argmax()]
        lesson.drag("fit", (x, y), (x, -1))
        moved = np.reshape(lesson.get_layers("fit", "points")[layer]["xy"], (-1, 2))
        assert moved[xy[:, 1].argmax(), 1] == approx(-1, abs=0.03)
        return lesson.get_layers("fit", "line")[-1]["xy"]

    before = lesson.get_layers("fit", "line")[-1]["xy"]
    assert lower_top_point(1) == approx(before, abs=1e-5)
    assert lower_top_point(0) != approx(before, abs=0.05)
