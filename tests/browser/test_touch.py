"""Every lesson under a finger, on a phone 390 px wide."""

from operator import itemgetter

import numpy as np
import pytest
from playwright.sync_api import expect

from fitscope.lessons import SLUGS
from tests.browser.pages import PHONE, LessonPage, open_visitor_page
from tests.browser.touch import drag_after_long_press, swipe

WIDTH = PHONE["viewport"]["width"]
_EXPERIMENT = "[editor.state, player.tick]"  # some handles move the playhead

# A handle if there is one, or else a row that can be moved, scrolled into view.
_GRIP = """() => {
  const handle = document.querySelector(".handle");
  const plot = shell.panelGrid.plots.find((p) =>
    handle ? p.element.contains(handle) : p.plot.editing && p.rowLayers.length);
  scrollTo(0, 0);
  plot.element.scrollIntoView({ block: "nearest" });
  const area = plot.canvasProxy.element.getBoundingClientRect();
  const middle = [area.x + area.width / 2, area.y + area.height / 2];
  if (handle) {
    const { x, y, width, height } = handle.getBoundingClientRect();
    return [[x + width / 2, y + height / 2], middle];
  }
  const [x, y] = plot.view.project(plot.rowLayers[0].xy);
  return [[area.x + x, area.y + y], middle];
}"""
_TOO_WIDE = """() => [...document.querySelectorAll("html, #formula, #stats, #say")]
  .filter((e) => e.scrollWidth > e.clientWidth + 1 || e.getBoundingClientRect().right > 390)
  .map((e) => e.id || e.tagName)"""
# Scrolls to each control, and lists those that are covered or that leave the main plot covered.
_LIST_OBSCURED_CONTROLS = """() => {
  const getOrder = (plot) => Number(plot.element.style.getPropertyValue("--order"));
  const [{ body }] = shell.panelGrid.plots.toSorted((a, b) => getOrder(a) - getOrder(b));
  const isExposed = (element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return [y + 3, y + height - 3].every((top) =>
      element.contains(document.elementFromPoint(x + width / 2, top)));
  };
  const controls = [...document.querySelectorAll("#side :is(input, select)")];
  return controls.filter((control) => control.checkVisibility()).reverse().filter((control) => {
    control.scrollIntoView({ block: "nearest" });
    return !(isExposed(control) && isExposed(body) && isExposed(play));
  }).map((control) => control.outerHTML);
}"""


@pytest.fixture(scope="module")
def phone(browser, server):
    with open_visitor_page(browser, server, **PHONE) as page:
        yield page


@pytest.mark.parametrize("slug", SLUGS)
def test_a_lesson_fits_plays_and_drags(phone, slug):
    lesson = LessonPage.open_lesson(phone, slug)
    plots = [plot.bounding_box() for plot in phone.locator(".plot").all()]
    picture = min(plots, key=itemgetter("y"))
    transport = phone.locator("#transport").bounding_box()
    assert picture["y"] + picture["height"] <= transport["y"]
    assert transport["y"] + transport["height"] <= PHONE["viewport"]["height"] + 1
    for width, height in lesson.read(
        "panelGrid.plots.map(({ view }) => [view.width, view.height])"
    ):
        assert width >= 200 and height >= 100

    start = lesson.read("player.tick")
    phone.locator("#play").tap()
    phone.wait_for_function("(start) => shell.player.tick !== start", arg=start)
    lesson.read("player.step(player.lastTick)")
    phone.evaluate("() => { for (const d of document.querySelectorAll('details')) d.open = true }")
    lesson.wait_until_drawn()
    assert phone.evaluate(_TOO_WIDE) == [] and phone.evaluate("innerWidth") == WIDTH

    assert phone.evaluate(_LIST_OBSCURED_CONTROLS) == []

    before = lesson.read(_EXPERIMENT)
    grip, middle = np.array(phone.evaluate(_GRIP))
    scrolled = phone.evaluate("scrollY")
    swipe(phone, grip, grip - (0, 60))
    lesson.wait_until_drawn()
    assert lesson.read(_EXPERIMENT) == before and phone.evaluate("scrollY") > scrolled

    grip, middle = np.array(phone.evaluate(_GRIP))
    scrolled = phone.evaluate("scrollY")
    drag_after_long_press(phone, grip, grip + np.where(grip < middle, 40, -40))
    lesson.wait_until_drawn()
    assert lesson.read(_EXPERIMENT) != before and phone.evaluate("scrollY") == scrolled


def test_controls_and_the_main_plot_are_visible_together_in_landscape(phone):
    phone.set_viewport_size({"width": 844, "height": 390})
    try:
        for slug in ("gradient-descent", "compare-classifiers"):
            LessonPage.open_lesson(phone, slug)
            phone.locator("#more").evaluate("(details) => { details.open = true }")
            assert phone.evaluate(_LIST_OBSCURED_CONTROLS) == []
            assert phone.evaluate("document.documentElement.scrollWidth") == 844
    finally:
        phone.set_viewport_size(PHONE["viewport"])


def test_a_tap_sets_the_query_and_a_swipe_does_not(phone):
    lesson = LessonPage.open_lesson(phone, "gaussian-discriminant")
    before = lesson.read("editor.state")
    for offset in ((0, -60), (-60, 0)):
        start = np.array(lesson.get_pixel("data", (1, 1)))
        swipe(phone, start, start + offset)
        lesson.wait_until_drawn()
    assert lesson.read("editor.state") == before and phone.evaluate("scrollY") > 0

    phone.touchscreen.tap(*lesson.get_pixel("data", (-1.5, -1)))
    phone.wait_for_function("() => shell.editor.undoStack.length")
    lesson.wait_until_drawn()
    assert lesson.get_layers("data", "handle")[-1]["xy"] == pytest.approx([-1.5, -1], abs=0.1)


def test_tools_act_on_a_tap_or_after_a_long_press_but_not_on_a_swipe(phone):
    lesson = LessonPage.open_lesson(phone, "k-means")

    def count_rows():
        lesson.wait_until_drawn()
        return lesson.read(
            "panelGrid.panels.get('data').rowLayers.flatMap((l) => [...l.ids]).length"
        )

    row_count, empty_position = count_rows(), (4.9, 47)
    for tool, change in (("Add", 1), ("Erase", -1)):
        phone.get_by_role("radio", name=tool, exact=True).check()
        start = np.array(lesson.get_pixel("data", empty_position))
        swipe(phone, start, start + np.array([0, 60]))
        assert count_rows() == row_count
        phone.touchscreen.tap(*lesson.get_pixel("data", empty_position))
        row_count += change
        assert count_rows() == row_count
    drag_after_long_press(
        phone, lesson.get_pixel("data", (4, 80)), lesson.get_pixel("data", (4.6, 80))
    )
    assert count_rows() < row_count - 10


def test_a_3d_view_rotates_only_after_a_long_press(phone):
    lesson = LessonPage.open_lesson(phone, "gradient-descent")
    surface = phone.locator("[data-panel=surface] .plot")

    def get_center():
        surface.evaluate("(plot) => plot.scrollIntoView({ block: 'end' })")
        box = surface.bounding_box()
        return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])

    view_key = "panelGrid.panels.get('surface').view.key"
    before, center = lesson.read(view_key), get_center()
    scroll_y = phone.evaluate("scrollY")
    swipe(phone, center, center - (10, 60))
    lesson.wait_until_drawn()
    assert lesson.read(view_key) == before and phone.evaluate("scrollY") > scroll_y
    center = get_center()
    phone.touchscreen.tap(*center)
    expect(surface).to_contain_text("Press and hold")
    drag_after_long_press(phone, center, center + 50)
    lesson.wait_until_drawn()
    assert lesson.read(view_key) != before


def test_a_slider_moves_on_a_tap_or_a_horizontal_drag_but_not_on_a_scroll(phone):
    lesson = LessonPage.open_lesson(phone, "gradient-descent")
    slider = phone.locator("[data-control=learning_rate] [type=range]")

    def get_point(fraction):
        slider.evaluate("(input) => input.scrollIntoView({ block: 'nearest' })")
        box = slider.bounding_box()
        return np.array([box["x"] + fraction * box["width"], box["y"] + box["height"] / 2])

    def get_rate():
        lesson.wait_until_drawn()
        return lesson.read("editor.state.controls.learning_rate")

    initial_rate, initial_value, start = get_rate(), slider.input_value(), get_point(0.2)
    swipe(phone, start, start - (3, 60))
    assert (get_rate(), slider.input_value()) == (initial_rate, initial_value)
    phone.touchscreen.tap(*get_point(0.2))
    tapped_rate = get_rate()
    swipe(phone, get_point(0.2), get_point(0.5))
    assert tapped_rate < get_rate() < initial_rate


def test_the_answer_shows_without_scrolling(phone):
    LessonPage(phone, "least-squares")
    phone.locator("#reveal").tap()
    answer = phone.locator("#answer").bounding_box()
    assert (
        0
        < answer["y"]
        < answer["y"] + answer["height"]
        < phone.locator("#play").bounding_box()["y"]
    )


def test_the_gallery_fits(phone):
    phone.goto("/")
    assert phone.evaluate(_TOO_WIDE) == []
    phone.locator("#gallery a").first.tap()
    phone.wait_for_url("**/lessons/*")
