"""Every lesson, in Chromium."""

import pytest

from fitscope.lessons import SLUGS
from tests.browser.pages import LessonPage

PICTURE = "panelGrid.plots.map((plot) => plot.canvasProxy.canvases[2].toDataURL()).join()"
OVERFLOWING = """() => [...document.querySelectorAll("#say, #formula, #lesson, #elements, .card")]
  .filter((e) => e.scrollWidth > e.clientWidth + 2 || e.scrollHeight > e.clientHeight + 6)
  .map((e) => e.id || e.parentElement.dataset.panel)"""


@pytest.mark.parametrize("slug", SLUGS)
def test_each_preset_fits_a_projector_and_the_lesson_plays(page, slug):
    lesson = LessonPage(page, slug)
    assert "\\" not in "".join(page.locator("math").all_text_contents())
    first, start = lesson.read(PICTURE), lesson.read("player.tick")
    page.get_by_role("button", name="Play", exact=True).click()
    page.wait_for_function("(start) => shell.player.tick !== start", arg=start)
    page.keyboard.press("End")
    lesson.wait_until_drawn()
    assert lesson.read(PICTURE) != first
    for preset in lesson.read("editor.outline.presets.map((preset) => preset.name)"):
        lesson.select_preset(preset)
        lesson.seek(1)
        assert lesson.get_text("say") and lesson.get_text("formula")
        assert page.evaluate(OVERFLOWING) == [], preset
        box = page.get_by_role("slider", name="Timeline").bounding_box()
        assert box["y"] + box["height"] < 768
