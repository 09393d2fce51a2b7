"""The logistic regression lesson's own gestures."""

from pytest import approx

from tests.browser.pages import LessonPage


def test_pointing_at_a_penguin_puts_it_on_the_sigmoid(page):
    lesson = LessonPage(page, "logistic-regression")
    lesson.seek(0.2)
    page.mouse.move(*lesson.get_pixel("data", (32.1, 188)))
    lesson.wait_until_drawn()
    assert lesson.get_layers("data", "points")[-1]["xy"] == [32.1, 188]
    point = lesson.get_layers("sigmoid", "points")[-2]["xy"]
    assert point[0] < -2 and point[1] < 0.12
    assert lesson.count_pixels("sigmoid", "ink", around=point, radius=4) > 20


def test_dragging_the_model_turns_the_curve_round_and_descent_goes_on(page):
    lesson = LessonPage(page, "logistic-regression")
    lesson.select_preset("curve")
    lesson.drag("map", (0, 0), (-3, 2))
    assert lesson.get_layers("map", "handle")[0]["xy"] == approx([-3, 2], abs=0.1)
    assert lesson.count_pixels("data", "accent", around=(31, 1))
    lesson.seek(1)
    assert lesson.count_pixels("data", "accent", around=(31, 0))
    assert not lesson.count_pixels("data", "accent", around=(31, 1))


def test_a_typed_start_and_rate_give_the_first_step(page):
    lesson = LessonPage(page, "logistic-regression")
    lesson.select_preset("curve")
    page.get_by_text("More settings").click()
    for name, value in (("Starting intercept b", "-1.2345"), ("Learning rate α", "0.0001")):
        page.get_by_role("spinbutton", name=name).fill(value)
        page.keyboard.press("Enter")
        lesson.wait_until_drawn()
    assert lesson.get_layers("map", "handle")[0]["xy"] == approx([0, -1.2345])
    assert "0.0001" in lesson.get_text("formula")
