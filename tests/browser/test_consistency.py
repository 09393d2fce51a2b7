"""Everything on the page describes one experiment and one step, also after a reload."""

import re

import pytest

from tests.browser.pages import LessonPage

# Samples the page after every task that changed it, which includes every state that is painted.
RECORD_TEXT = """(selectors) => {
  window.samples = [];
  const readAll = (selector) =>
    [...document.querySelectorAll(selector)].map((node) => node.textContent).join("|");
  const observer = new MutationObserver(() => samples.push(selectors.map(readAll)));
  observer.observe(lesson, {subtree: true, characterData: true, childList: true});
}"""


def is_question_shown(page):
    is_shown = page.locator("#choices button").count() > 0
    assert page.locator("#reveal").is_visible() == is_shown
    assert page.locator("#restore-preset").is_visible() != is_shown
    assert page.locator("#presets [aria-pressed=true]").count() == is_shown
    return is_shown


def test_a_change_withdraws_the_question_and_a_button_restores_it(page):
    lesson = LessonPage(page, "gradient-descent")
    question, state = lesson.get_text("question-text"), lesson.read("editor.state")
    changes = [
        "editor.setControls({learning_rate: 2.5})",
        "editor.setControls({start_w: 1, start_b: 2})",
        "editor.eraseRows([0])",
        "editor.incrementSeed()",
        "editor.moveModel('weights', [1, 2])",
    ]
    for change in changes:
        lesson.press("Answer")
        lesson.read(change)
        lesson.wait_until_drawn()
        assert not is_question_shown(page) and not page.locator("#answer").is_visible()
        assert lesson.get_text("question-text") != question
        lesson.press("Back to the question")
        assert is_question_shown(page) and lesson.get_text("question-text") == question
        assert lesson.read("editor.state") == state and lesson.read("presets.futureHidden")
    lesson.press("Undo")
    assert not is_question_shown(page) and lesson.read("editor.state.edits.length") == 1


def test_a_view_control_and_a_reload_keep_the_question(page):
    lesson = LessonPage(page, "gradient-descent")
    lesson.press("Answer")
    lesson.set(excess=False)
    assert page.locator("#answer").is_visible()
    page.wait_for_url("**#1.*")
    address = page.url
    page.goto("/healthz")
    page.evaluate("sessionStorage.clear()")
    page.goto(address)
    lesson.attach()
    assert is_question_shown(page) and not lesson.read("editor.state.controls.excess")


def test_a_drag_that_the_question_asks_for_keeps_it(page):
    lesson = LessonPage(page, "least-squares")
    start = lesson.get_layers("data", "handle")[0]["xy"]
    lesson.drag("data", start, (start[0], start[1] + 1))
    assert lesson.read("editor.state.edits.length") == 1 and is_question_shown(page)


def test_a_drag_withdraws_the_answer_at_once_without_moving_the_plots(page):
    lesson = LessonPage(page, "gradient-descent")
    lesson.press("Answer")
    slider = page.get_by_role("slider", name="Learning rate").first
    boxes = slider.bounding_box(), page.locator("#panels").bounding_box()
    page.mouse.move(boxes[0]["x"] + boxes[0]["width"] - 20, boxes[0]["y"] + 10)
    page.mouse.down()
    lesson.wait_until_drawn()
    assert not page.locator("#answer").is_visible()
    assert not page.locator("#question-text").is_visible()
    assert (slider.bounding_box(), page.locator("#panels").bounding_box()) == boxes
    page.mouse.up()
    assert not is_question_shown(page)


def test_the_plots_label_and_the_text_show_one_threshold_throughout_play(page):
    lesson = LessonPage(page, "precision-recall")
    selectors = ["#readout", ".labels span", ".card td", "#stats dd", "#say"]
    page.evaluate(RECORD_TEXT, selectors)
    page.locator("#speed").select_option("4")
    lesson.read("player.step(-player.lastTick)")
    lesson.press("Play")
    page.wait_for_function("() => !shell.player.playing")
    lesson.wait_until_drawn()
    samples = page.evaluate("samples")
    by_readout = {readout: rest for readout, *rest in samples}
    assert len(by_readout) > 3
    for readout, labels, *_ in samples:
        threshold = re.search(r"[\d.]+", readout)[0]
        assert f"Threshold {threshold}" in labels.split("|")
    for readout in list(by_readout)[:: len(by_readout) // 3]:
        page.locator("#go-to").fill(re.search(r"[\d.]+", readout)[0])
        page.keyboard.press("Enter")
        lesson.wait_until_drawn()
        assert page.evaluate("samples.at(-1)") == [readout, *by_readout[readout]]


@pytest.mark.parametrize("action", ["reload", "language"])
def test_a_reload_during_play_continues_from_the_same_step_and_speed(page, action):
    lesson = LessonPage(page, "logistic-regression")
    page.locator("#speed").select_option("0.5")
    lesson.press("Play")
    page.wait_for_url("**#1.*")
    page.wait_for_function("() => shell.player.tick >= 15")
    position = lesson.read("player.position")
    if action == "reload":
        page.reload()
    else:
        page.locator("#languages [lang=zh]").click()
        page.wait_for_url("**lang=zh*")
    page.wait_for_function("() => readout.textContent")
    assert int(re.search(r"\d+", lesson.get_text("readout"))[0]) >= position
    lesson.attach()
    assert lesson.read("[player.playing, player.speed]") == [True, 0.5]
    assert page.locator("#speed").input_value() == "0.5"


def test_a_link_opens_as_it_was_shared_after_its_experiment_was_changed(page):
    lesson = LessonPage(page, "k-means")
    lesson.set(k=3)
    page.wait_for_url("**#1.*")
    link = page.url
    lesson.set(k=4)
    page.wait_for_url(lambda url: url != link)
    page.goto("/healthz")
    page.goto(link)
    lesson.attach()
    assert len(lesson.get_layers("data", "handle")) == 3
