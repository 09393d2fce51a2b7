"""The race, its two handles, and its surface without WebGL."""

import numpy as np
from pytest import approx

from tests.browser.pages import LessonPage

NO_WEBGL = """for (const canvas of [HTMLCanvasElement, OffscreenCanvas]) {
  const real = canvas.prototype.getContext;
  canvas.prototype.getContext = function (kind, ...rest) {
    return kind.includes("webgl") ? null : real.call(this, kind, ...rest);
  };
}"""

SHEET_PIXELS = """() => {
  const [, still] = shell.panelGrid.panels.get("surface").canvasProxy.canvases;
  const copy = new OffscreenCanvas(still.width, still.height).getContext("2d");
  copy.drawImage(still, 0, 0);
  const { data } = copy.getImageData(0, 0, still.width, still.height);
  return data.filter((value, i) => i % 4 === 3 && value === 255).length;
}"""


def get_path_ends(lesson, panel, width=2):
    return [
        np.reshape(line["xy"], (-1, width))[line["upto"]]
        for line in lesson.get_layers(panel, "line")
    ]


def test_three_kinds_race_on_the_penguins_without_webgl(page):
    page.add_init_script(NO_WEBGL)
    lesson = LessonPage(page, "gradient-descent")
    assert page.evaluate("document.createElement('canvas').getContext('webgl')") is None
    assert "Standardised" in lesson.get_text("notes") and "Flipper length" in lesson.get_text(
        "notes"
    )
    page.get_by_role("button", name="Play", exact=True).click()
    page.wait_for_function("() => shell.player.tick > 1")
    lesson.press("Pause")
    lesson.seek(0.15)
    points = get_path_ends(lesson, "path")
    assert len({tuple(point) for point in points}) == 3
    for k, (point, surface_point) in enumerate(
        zip(points, get_path_ends(lesson, "surface", 3), strict=True)
    ):
        assert surface_point[:2] == approx(point)
        assert lesson.count_pixels("path", f"series-{k}") > 50
        assert lesson.count_pixels("surface", f"series-{k}") > 10
    assert lesson.count_pixels("surface", "series-2", around=surface_point) > 20
    assert page.evaluate(SHEET_PIXELS) > 5000


def test_the_start_and_the_weights_can_be_dragged(page):
    lesson = LessonPage(page, "gradient-descent")
    lesson.drag("path", get_path_ends(lesson, "path")[0], (1400, 2700))
    assert np.array(get_path_ends(lesson, "path")) == approx(np.tile((1400, 2700), (3, 1)), abs=20)
    lesson.seek(0.2)
    before = lesson.get_layers("path", "line")[0]["xy"][:24]
    lesson.drag("path", get_path_ends(lesson, "path")[2], (-500, 5000))
    assert lesson.get_layers("path", "line")[0]["xy"][:24] == before
    assert lesson.count_pixels("path", "series-2", around=(-500, 5000)) > 20
    lesson.seek(1)
    assert get_path_ends(lesson, "path")[0] == approx((698, 4202), abs=5)


def test_the_working_is_fetched_when_it_is_opened_and_follows_the_step(page):
    lesson = LessonPage(page, "gradient-descent")
    lesson.select_preset("trap")
    assert lesson.read("player.frame.working") is True
    page.locator("#working summary").click()
    row = page.locator("#working-table tbody tr").first
    row.wait_for()
    before = row.locator("td").all_text_contents()
    # At the start (w, b) = (−1, 1), so the row at x = −10 has ŷ = σ(11).
    assert before[:4] == ["1", "−10", "1", "1"]
    assert page.locator("#working-table tbody tr").count() == 21
    lesson.seek(1)
    assert row.locator("td").all_text_contents()[3] != before[3]
