"""Generated links: a sound one comes back whole, and any other is refused or harmless."""

import json

from hypothesis import given
from hypothesis import strategies as st

from tests.app.test_fuzz import draw_corrupted_message, draw_lesson_state, make_fuzz_settings
from tests.browser.pages import LessonPage
from tests.browser.test_share import UNPACKS, encode_fragment

PACK = """async (text) => {
  const { encodeFragment } = await import("../static/js/lesson/link.js");
  return encodeFragment(JSON.parse(text));
}"""
OPEN = """async (fragment) => {
  location.hash = fragment;
  await new Promise((resolve) => setTimeout(resolve, 50));
}"""


def test_the_link_decoder(page):
    lesson = LessonPage(page, "k-means")
    start = lesson.read("editor.state")

    @make_fuzz_settings(25)
    @given(draw_lesson_state(), st.text() | st.text('`"\\!kn'), st.integers(0, 10**9))
    def assert_round_trip(state, name, at):
        for edit in state["edits"]:
            edit.setdefault("moves", {})
        text = json.dumps({"state": state | {"options": {name: name}}, "at": at})
        (opened,) = page.evaluate(UNPACKS, [page.evaluate(PACK, text)])
        assert opened == page.evaluate("(text) => JSON.parse(text)", text)

    rows = [[-1, {"0": 3, "1": 70}]]
    fields = [2, 1, "k-means", None, start["source"], 0, start["controls"], {}, rows]
    valid = st.just([*fields, [[1, {"k": 2}, rows, {}]]])

    @make_fuzz_settings(20)
    @given(
        draw_corrupted_message(draw_corrupted_message(draw_corrupted_message(valid)))
        .map(json.dumps)
        .map(encode_fragment)
        | st.text()
    )
    def assert_lesson_draws(fragment):
        page.evaluate(OPEN, fragment)
        lesson.wait_until_drawn()
        assert lesson.read("editor.state.lesson") == "k-means"
        assert lesson.get_text("say")

    assert_round_trip()
    assert_lesson_draws()
