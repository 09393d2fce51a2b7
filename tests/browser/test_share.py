"""Links, embedding and presenting."""

import base64
import html
import json
import re
import zlib

import numpy as np
import pytest
from playwright.sync_api import expect

from fitscope.lessons import SLUGS
from tests.browser.links import (
    build_state_scene,
    call_link_codec,
    get_frame_numbers,
    load_recorded_links,
)
from tests.browser.pages import LessonPage

UNPACKS = """async (fragments) => {
  const { decodeFragment } = await import("../static/js/lesson/link.js");
  return Promise.all(fragments.map((fragment) => decodeFragment(fragment).catch(() => null)));
}"""
NOTE_COPIES = (
    """addEventListener("copy", (e) => { window.copied = e.clipboardData.getData("text/plain") })"""
)


def encode_fragment(text):
    return "1." + base64.urlsafe_b64encode(zlib.compress(text.encode())).decode().rstrip("=")


def test_recorded_links_give_their_numbers(page):
    links = load_recorded_links()
    assert links, "run python -m tests.browser.links"
    opened = call_link_codec(page, "decodeFragment", [link["fragment"] for link in links])
    for link, saved in zip(links, opened, strict=True):
        assert saved == {"state": link["state"], "at": link["at"]}, link["name"]
        numbers = get_frame_numbers(build_state_scene(saved["state"]), saved["at"])
        assert numbers == pytest.approx(link["numbers"], rel=1e-6, abs=1e-9), link["name"]


def test_a_copied_link_and_its_embed_reproduce_the_experiment(page):
    lesson = LessonPage(page, "k-means")
    page.evaluate("""() => {
      const { editor, player, panelGrid } = shell;
      editor.incrementSeed();
      editor.addRow(panelGrid.plots[0].plot.editing, [3.25, 91.5]);
      editor.eraseRows([5]);
      player.seekPosition(2);
    }""")
    lesson.wait_until_drawn()
    handle = lesson.read(
        "panelGrid.plots[0].frameLayers.find((layer) => layer.kind === 'handle').name"
    )
    page.evaluate("(name) => shell.editor.moveModel(name, [4.5, 55])", handle)
    lesson.wait_until_drawn()
    lesson.press("Step")
    expression = "[editor.state, player.position, player.frame.stats, player.frame.say]"
    before = lesson.read(expression)
    assert before[0]["edits"][-1]["at"] == 2

    page.evaluate(NOTE_COPIES)
    page.get_by_role("button", name="Share").press("Enter")
    expect(page.get_by_role("button", name="Copy", exact=True)).to_be_focused()
    page.keyboard.press("Enter")
    link = page.evaluate("copied")
    assert re.fullmatch(r"http://fitscope\.test:\d+/lessons/k-means#1\.[\w-]{50,300}", link)
    assert page.get_by_alt_text("QR code").evaluate("(img) => img.decode().then(() => img.width)")
    page.get_by_text("Embed in").click()
    page.get_by_role("checkbox", name="Narration").uncheck()
    page.locator("dialog input[value=k]").uncheck()
    snippet = page.get_by_label("HTML to embed").input_value()

    page.goto("/join")
    page.goto(link)
    lesson.attach()
    assert lesson.read(expression) == before

    page.goto("/join")
    page.evaluate("(html) => { document.body.innerHTML = html }", snippet)
    frame = page.frame_locator("iframe")
    expect(frame.locator("#say")).to_have_text(" ".join(before[3]), timeout=20_000)
    for part in ("#top", "#narration", "#presets", "#reading", "[data-control=k]"):
        expect(frame.locator(part)).to_be_hidden()
    for part in ("#play", "[data-control=standardize]", ".panel >> nth=0"):
        expect(frame.locator(part)).to_be_in_viewport(ratio=1)


def test_the_default_embed_keeps_its_language_and_every_plot_legible(page):
    lesson = LessonPage(page, "k-means", "?lang=zh")
    page.locator("#share").click()
    snippet = page.locator("dialog textarea").input_value()
    page.goto(html.unescape(re.search(r'src="(.*?)"', snippet)[1]))
    lesson.attach()
    assert page.locator("html").get_attribute("lang") == "zh"
    expect(page.locator("#unembed")).to_have_attribute("href", re.compile(r"k-means\?lang=zh#1\."))

    page.set_viewport_size({"width": 760, "height": int(re.search(r'height="(\d+)"', snippet)[1])})
    lesson = LessonPage(page, "k-means", "?embed=1&lang=en")
    for slug in SLUGS:
        page.evaluate("(slug) => shell.urlState.navigateTo(slug)", slug)
        lesson.wait_for_lesson(slug)
        sizes = lesson.read("panelGrid.plots.map(({ view }) => [view.width, view.height])")
        assert all(width >= 120 and height >= 90 for width, height in sizes), slug
        expect(page.locator("#controls")).to_be_in_viewport(ratio=1)


def test_damaged_links_and_data_too_large_for_one(page):
    good = next(link for link in load_recorded_links() if link["name"] == "k-means: edited")[
        "fragment"
    ]
    lesson = LessonPage(page, "k-means", f"#{good[:-9]}")
    assert "damaged" in lesson.get_text("notice")
    assert lesson.read("editor.state === editor.outline.presets[0].state")
    cut = [good[:end] for end in range(len(good))]
    swapped = [good[:i] + "AB"[good[i] == "A"] + good[i + 1 :] for i in range(len(good) - 1)]
    odd = ["null", "[]", "{}", "[0,1,`\x7f]", json.dumps([0] * 10), " " * 5_000_000]
    whole, *damaged = page.evaluate(UNPACKS, [good, *cut, *swapped, *map(encode_fragment, odd)])
    assert whole and all(saved in (None, whole) for saved in damaged)

    points = np.random.default_rng(0).uniform([2, 50], [5, 90], (900, 2)).tolist()
    rows = [{"id": -1 - i, "values": {"0": x, "1": y}} for i, (x, y) in enumerate(points)]
    page.evaluate("(rows) => shell.editor.changeRows(rows)", rows)
    lesson.press("Share")
    expect(page.get_by_role("dialog")).to_contain_text("too much data for a link")
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save the experiment file").click()
    assert json.loads(saving.value.path().read_text())["state"]["rows"] == rows


def test_a_lecturer_on_localhost_gets_an_address_for_students_or_advice(browser, server):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{server}/lessons/k-means")
        page.get_by_role("button", name="Share").click()
        expect(page.get_by_role("dialog")).to_contain_text("--host 0.0.0.0", timeout=20_000)
        page.keyboard.press("Escape")
        networks = [{"network": f"net{i}", "url": f"http://net{i}.test:8000"} for i in (0, 1)]
        page.route("**/share/addresses", lambda route: route.fulfill(json=networks))
        page.get_by_role("button", name="Share").click()
        link = page.get_by_role("textbox", name="Link")
        expect(link).to_have_value(re.compile("^http://net0.test:8000/lessons/k-means#1"))
        page.get_by_label("Students’ network").select_option(index=1)
        expect(link).to_have_value(re.compile("^http://net1.test:8000/"))


def test_presenting(page):
    lesson = LessonPage(page, "k-means")
    panel = lesson.read("panelGrid.plots[0].element.dataset.panel")
    size = "parseFloat(getComputedStyle(document.documentElement).fontSize)"
    ink = lesson.count_pixels(panel, "series-0")
    lesson.press("Present")
    page.wait_for_function("() => document.fullscreenElement")
    lesson.wait_until_drawn()
    assert page.evaluate(size) >= 18
    assert lesson.count_pixels(panel, "series-0") > 1.3 * ink
    expect(page.locator("#transport")).to_be_in_viewport(ratio=1)
    expect(page.locator("#answer")).to_be_hidden()
    hint, panels = (page.locator(name).bounding_box() for name in ("#presenter-keys", "#panels"))
    assert hint["y"] >= panels["y"] + panels["height"] and not lesson.get_text("notice")

    page.locator("#timeline").focus()  # a slider has its own idea of these keys
    for key in ("PageDown", "PageDown", "PageDown", "PageUp"):
        page.keyboard.press(key)
    assert lesson.read("player.tick") == 2
    for key in ("d", "PageDown"):
        page.keyboard.press(key)
    expect(page.locator(".derivation li:visible")).to_have_count(2)
    assert lesson.read("player.tick") == 2
    for key, line_count in (("ArrowRight", 3), ("ArrowLeft", 2), ("Space", 3), ("Home", 1)):
        page.keyboard.press(key)
        expect(page.locator(".derivation li:visible")).to_have_count(line_count)
        assert lesson.read("[player.tick, player.playing]") == [2, False]

    page.keyboard.press("2")
    second = lesson.read("editor.outline.presets[1]")
    expect(page.locator("#question-text")).to_have_text(second["question"])
    page.keyboard.press("a")
    expect(page.locator("#answer-text")).to_have_text(second["answer"])
    expect(page.locator("#answer")).to_be_visible()
    field = page.locator("#go-to")
    field.press_sequentially("1adc")
    expect(field).to_have_value("1")
    expect(page.locator("#answer-text")).to_have_text(second["answer"])
    for selector in ("#answer", "#presets"):
        expect(page.locator(selector)).to_be_visible()
    field.clear()
    field.blur()

    page.keyboard.press("Escape")
    expect(page.locator("#panels")).to_be_visible()
    assert page.evaluate(size) == 16
    page.set_viewport_size({"width": 1920, "height": 1080})
    lesson.press("Present")
    assert page.evaluate(size) >= 26
    expect(page.locator("#transport")).to_be_in_viewport(ratio=1)
