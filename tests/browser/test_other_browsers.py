"""A smoke test in Firefox and WebKitGTK, judged from screenshots."""

import io
import shutil
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fitscope.text import get_entry
from tests.app.test_load import wait_until
from tests.browser.other_browsers import open_firefox, open_webkit, reserve_closed_port
from tests.browser.pages import _ATTACH, _WAIT_UNTIL_DRAWN

OS_RELEASE = Path("/etc/os-release")
IS_DEBIAN = OS_RELEASE.exists() and "ID=debian" in OS_RELEASE.read_text().splitlines()
BROWSERS = {"firefox-esr": open_firefox, "WebKitWebDriver": open_webkit}
# Firefox logs this if it lays a formula out before all of its HTML has been parsed.
PARTIAL_FORMULA_ERROR = "Invalid markup: Incorrect number of children"

GET_ACCENTS = """() => [...document.querySelectorAll("#elements mover, [data-panel] mover")].map(
  (accent) => [accent.textContent, accent.getBoundingClientRect()])"""

GET_POINT_BOXES = """() => {
  const [plot] = shell.panelGrid.plots;
  const { x, y } = plot.canvasProxy.element.getBoundingClientRect();
  const { xy } = [...plot.plot.layers, ...plot.frameLayers].find(({ kind }) => kind === "points");
  return Array.from({ length: xy.length / 2 }, (_, index) => {
    const [left, top] = plot.view.project(xy.slice(2 * index, 2 * index + 2));
    return new DOMRect(x + left - 2, y + top - 2, 4, 4);
  });
}"""


@pytest.fixture(scope="module", params=BROWSERS)
def tab(request, server, tmp_path_factory):
    """The least-squares lesson in each browser."""
    program = request.param
    if not IS_DEBIAN and not shutil.which(program):
        pytest.skip(f"{program} is not on PATH, and scripts/test can install it only on Debian")
    with (
        reserve_closed_port() as proxy_port,
        BROWSERS[program](tmp_path_factory.mktemp(program), proxy_port) as browser,
    ):
        browser.goto(f"{server}/lessons/least-squares")
        browser.evaluate(_ATTACH)
        browser.evaluate(_WAIT_UNTIL_DRAWN)
        yield browser
        assert [error for error in browser.get_errors() if PARTIAL_FORMULA_ERROR not in error] == []


def get_ink_masks(tab, boxes):
    """For each DOMRect in `boxes`, which of its pixels on the screen are dark."""
    image = Image.open(io.BytesIO(tab.take_screenshot())).convert("L")
    sides = ("left", "top", "right", "bottom")
    return [np.array(image.crop([box[side] for side in sides])) < 190 for box in boxes]


def count_ink_bands(mask):
    return sum(has_ink for has_ink, _ in groupby(mask.any(axis=1)))


def test_the_points_are_drawn(tab):
    boxes = tab.evaluate(GET_POINT_BOXES)
    assert len(boxes) == 8
    wait_until(lambda: all(mask.all() for mask in get_ink_masks(tab, boxes)))


def test_the_run_plays(tab):
    tab.evaluate("() => { shell.player.speed = 8; document.getElementById('play').click(); }")
    wait_until(lambda: tab.evaluate("() => shell.player.tick === shell.player.lastTick"))
    tab.evaluate(_WAIT_UNTIL_DRAWN)
    assert "1.281" in tab.evaluate("() => document.getElementById('stats').textContent")


def test_each_accent_is_visible_above_its_letter(tab):
    tab.evaluate("() => shell.player.step(2 - shell.player.tick)")
    tab.evaluate(_WAIT_UNTIL_DRAWN)
    tab.evaluate("async () => { await document.fonts.ready; }")
    wait_until(lambda: {"x¯", "y¯", "yˆ", "X˜"} <= dict(tab.evaluate(GET_ACCENTS)).keys())
    names, boxes = zip(*tab.evaluate(GET_ACCENTS), strict=True)
    band_counts = map(count_ink_bands, get_ink_masks(tab, boxes))
    assert list(zip(names, band_counts, strict=True)) == [(name, 2) for name in names]


def test_video_starts_recording_or_says_that_it_cannot(tab):
    can_record = tab.evaluate(
        "() => ['video/webm', 'video/mp4'].some((type) => MediaRecorder.isTypeSupported(type))"
    )
    tab.evaluate("() => document.querySelector('[data-action=video]').click()")
    if can_record:
        wait_until(lambda: tab.evaluate("() => shell.player.playing"))
    expected = get_entry("export.recording" if can_record else "video.unsupported")
    wait_until(
        lambda: expected in tab.evaluate("() => document.getElementById('notice').textContent")
    )
