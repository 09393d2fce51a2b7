"""Stepping through a mistake, and dragging the model."""

import numpy as np
from pytest import approx

from tests.browser.pages import LessonPage


def get_boundary(lesson):
    return next(rule["abc"] for rule in lesson.get_layers("data", "rule") if rule["color"] == "ink")


def test_a_step_lands_on_the_dashed_boundary(page):
    lesson = LessonPage(page, "perceptron")
    lesson.press("Step")
    promised = next(rule["abc"] for rule in lesson.get_layers("data", "rule") if rule["dash"])
    point = lesson.get_layers("data", "points")[-1]["xy"]
    assert lesson.count_pixels("data", "bad", around=np.ravel(point), radius=12) > 10
    lesson.press("Step")
    assert get_boundary(lesson) == promised
    assert lesson.count_pixels("weights", "ink", around=promised[:2]) > 50


def test_the_weights_and_the_boundary_can_be_dragged(page):
    lesson = LessonPage(page, "perceptron")
    lesson.seek(1)
    assert "(R/γ)²" in lesson.get_text("say")
    lesson.drag("weights", get_boundary(lesson)[:2], (-1, 2))
    assert get_boundary(lesson)[:2] == approx((-1, 2), abs=0.05)
    lesson.drag("data", lesson.get_layers("data", "handle")[0]["xy"], (0, 1))
    assert get_boundary(lesson) == approx((-1, 2, -2), abs=0.1)
    lesson.seek(1)
    assert "no mistake" in lesson.get_text("say") and "(R/γ)²" not in lesson.get_text("say")
