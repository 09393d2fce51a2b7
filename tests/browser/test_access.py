"""axe-core on every page and dialog in both themes, the keyboard, and reduced motion."""

import subprocess
from pathlib import Path

import pytest

from fitscope.lessons import SLUGS
from tests.browser.pages import PHONE, LessonPage, open_visitor_page

ROOT = Path(__file__).parents[2]

# A theme changes only colours, so the second one needs only the rules about colour.
_AUDIT = """async ([context, recoloured]) => {
  const found = [];
  const colours = { runOnly: ["color-contrast", "link-in-text-block"] };
  for (const [theme, part, only] of [["light", context], ["dark", recoloured, colours]]) {
    document.documentElement.dataset.theme = theme;
    if (context === "html") dispatchEvent(new Event("restyle")); // a dialog has no plot to redraw
    const { violations, passes } = await axe.run(part, { resultTypes: ["violations"], ...only });
    if (!passes.length) throw new Error("axe checked nothing");
    for (const { id, impact, nodes } of violations) {
      if (!["serious", "critical"].includes(impact)) continue;
      found.push(...nodes.map((n) => `${theme} ${id} ${n.html} ${n.any[0]?.message}`));
    }
  }
  return found;
}"""
_UNFOLD = """() => {
  for (const fold of document.querySelectorAll("details")) fold.open = true;
  for (const button of document.querySelectorAll("[data-by='99']")) button.click();
}"""
# The coloured words of the listings are most of a page's elements, and slow down every rule.
_REMOVE_COLORS = "(listings) => listings.forEach((code) => code.replaceChildren(code.textContent))"
_UNREACHED = """() => [...document.querySelectorAll("a, button, input, select, summary, .cursor")]
  .filter((e) => e.checkVisibility() && !e.disabled && !e.matches("[type=radio]:not(:checked)"))
  .filter((e) => !ringed.has(e)).map((e) => e.outerHTML)"""


@pytest.fixture(scope="module")
def audit():
    """Asserts that a page, or the part of it that `context` selects, has no serious violation."""
    subprocess.run([ROOT / "scripts/npm-install"], check=True)
    source = (ROOT / "node_modules/axe-core/axe.min.js").read_text("utf-8")

    def check(page, context="html", recolored=None):
        if not page.evaluate("'axe' in window"):
            page.evaluate(f"() => {{ {source} }}")
        violations = page.evaluate(_AUDIT, [context, recolored or context])
        assert not violations, "\n".join(violations)

    return check


@pytest.fixture(scope="module")
def tab(browser, server):
    """One page for all the lessons, which then share its cache."""
    with open_visitor_page(browser, server) as page:
        yield page


@pytest.mark.parametrize("slug", SLUGS)
def test_a_lesson_with_everything_unfolded(tab, audit, slug):
    lesson = LessonPage.open_lesson(tab, slug)
    lesson.read("player.seek(player.lastTick), reveal.click()")
    tab.evaluate(_UNFOLD)
    tab.locator("#listing pre").first.wait_for()
    lesson.wait_until_drawn()
    # Listings and prose have the same colours everywhere, so one lesson stands for all.
    whole = slug == "k-means"
    tab.locator("#code pre ~ pre code" if whole else "#code code").evaluate_all(_REMOVE_COLORS)
    audit(tab, recolored=None if whole else "#lesson")


@pytest.mark.parametrize(("path", "ready"), [("/", ".cover canvas"), ("/join", "#code")])
def test_the_gallery_and_the_join_page(tab, audit, path, ready):
    tab.goto(path)
    tab.locator(ready).first.wait_for()
    audit(tab)


def test_the_api_explorer_with_a_route_tried(tab, audit):
    tab.goto("/docs")
    tab.locator(".opblock-summary-control", has_text="/api/train").first.click()
    tab.get_by_role("button", name="Execute").click()
    tab.locator(".live-responses-table").wait_for()
    audit(tab)


def test_each_dialog_opens_and_closes_by_keyboard(page, audit):
    LessonPage(page, "k-means")

    def open_dialog(button, dialog):
        page.locator(button).press("Enter")
        page.locator(dialog).wait_for()
        page.locator(f"{dialog} details").evaluate_all("(all) => all.map((d) => d.open = true)")
        audit(page, dialog)

    def close_dialog(button, dialog):
        page.keyboard.press("Escape")
        page.locator(dialog).wait_for(state="hidden")
        assert page.locator(f"{button}:focus").count() == 1

    dialogs = {"#export": "#export-menu", "#share": ".handout", "#room": "#room-dialog"}
    for button, dialog in dialogs.items():
        open_dialog(button, dialog)
        close_dialog(button, dialog)
    open_dialog("#own-data", "#table-dialog")
    open_dialog("text=Empty sheet", "#table-dialog[data-step=sheet]")
    close_dialog("#own-data", "#table-dialog")
    page.locator("#own-data").press("Enter")
    table = {"name": "t.csv", "mimeType": "text/csv", "buffer": b"a,b,c\n1,2,x\n3,,y\n5,7,x\n"}
    page.locator("#table-dialog input[type=file]").set_input_files(table)
    page.locator("#table-dialog figure").wait_for()
    audit(page, "#table-dialog")
    close_dialog("#own-data", "#table-dialog")
    # axe does not know that a popover is on top, and would leave its colours unchecked.
    page.add_style_tag(content="#top { position: relative; z-index: 9 }")
    open_dialog("#lessons", "#course")
    close_dialog("#lessons", "#course")
    open_dialog("#present", "#top:has(#presenter)")
    close_dialog("#present", "#presenter")


def test_a_phone_where_formulas_and_tables_may_scroll(browser, server, audit):
    with open_visitor_page(browser, server, **PHONE) as page:
        LessonPage(page, "least-squares", "?lang=zh")
        page.evaluate(_UNFOLD)
        page.locator("#listing pre").first.wait_for()
        page.locator("#code code").evaluate_all(_REMOVE_COLORS)
        audit(page)


def test_tab_reaches_every_control_and_shows_where_it_is(tab):
    LessonPage(tab, "k-means")
    tab.evaluate("""() => {
      window.ringed = new Set();
      addEventListener("focusin", ({ target }) => {
        if (getComputedStyle(target).outlineStyle !== "none") ringed.add(target);
      });
    }""")
    for _ in range(len(tab.evaluate(_UNREACHED)) + 5):
        tab.keyboard.press("Tab")
    assert tab.evaluate(_UNREACHED) == []


def test_reduced_motion_steps_without_gliding(tab):
    lesson = LessonPage(tab, "k-means")
    assert not lesson.read("player.playing")
    lesson.read("player.drawRequested.on((draw) => { window.glided ||= !!draw.previousFrame })")
    for motion, glides in [("reduce", False), ("no-preference", True)]:
        tab.emulate_media(reduced_motion=motion)
        lesson.press("Step")
        assert tab.evaluate("glided") == glides
    tab.emulate_media(reduced_motion="reduce")
