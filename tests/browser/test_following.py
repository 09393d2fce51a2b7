"""What a following student sees, and what keeps a poll's guesses. The tests share one room."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.app.test_rooms import SHORT_ABSENCE_COMMAND
from tests.browser.pages import PHONE, LessonPage, open_visitor_page
from tests.browser.test_room import LONG_TIMEOUT, wait_until_joined, wait_until_synchronized
from tests.serving import run_server

SURFACE_ANGLES = (
    "((view) => [view.azimuth, view.elevation])(shell.panelGrid.panels.get('surface').view)"
)
LOSS_RANGES = "shell.panelGrid.panels.get('loss').axes.element.layout?.xaxis.range"


@pytest.fixture(scope="module")
def room(browser):
    with ExitStack() as stack:
        server = stack.enter_context(run_server(SHORT_ABSENCE_COMMAND))
        lecturer = LessonPage(
            stack.enter_context(open_visitor_page(browser, server.url)), "gradient-descent"
        )
        lecturer.press("Room")
        expect(lecturer.page.get_by_alt_text("QR code for joining")).to_be_visible()
        invitation = lecturer.page.locator("#room-dialog .qr").get_attribute("data-link")
        lecturer.page.keyboard.press("Escape")
        page = stack.enter_context(open_visitor_page(browser, server.url, **PHONE))
        page.goto(invitation)
        yield lecturer, wait_until_joined(page)


def wait_until_equal(lecturer, student, expression):
    lecturer.wait_until_drawn()
    student.page.wait_for_function(
        f"(expected) => JSON.stringify({expression}) === expected",
        arg=lecturer.page.evaluate(f"JSON.stringify({expression})"),
    )


def expect_status(student, text):
    status = student.page.locator("#seat [role=status]")
    expect(status).to_have_text(text, **LONG_TIMEOUT)
    expect(status).to_be_in_viewport(ratio=1)


def drag_across(lesson, panel):
    box = lesson.page.locator(f"[data-panel={panel}] .planes").bounding_box()
    mouse = lesson.page.mouse
    mouse.move(box["x"] + 0.4 * box["width"], box["y"] + 0.3 * box["height"])
    mouse.down()
    mouse.move(box["x"] + 0.7 * box["width"], box["y"] + 0.7 * box["height"], steps=3)
    mouse.up()
    lesson.wait_until_drawn()


def test_zoom_and_rotation_follow(room):
    lecturer, student = room
    for panel, expression in (("loss", LOSS_RANGES), ("surface", SURFACE_ANGLES)):
        before = lecturer.page.evaluate(expression)
        drag_across(lecturer, panel)
        assert lecturer.page.evaluate(expression) != before
        wait_until_equal(lecturer, student, expression)

    student.page.locator("[data-panel=surface] .cursor").press("ArrowLeft")
    expect_status(student, "On your own")
    student.page.locator("[data-panel=loss] .unzoom").click()
    student.press("Rejoin")
    for expression in (LOSS_RANGES, SURFACE_ANGLES):
        wait_until_equal(lecturer, student, expression)

    student.page.reload()  # receives the same messages as a late joiner
    student.attach()
    for expression in (LOSS_RANGES, SURFACE_ANGLES):
        wait_until_equal(lecturer, student, expression)
    expect_status(student, "Following")


def test_derivations_follow(room):
    lecturer, student = room
    lines = student.page.locator(".derivation li:visible")
    derivation = lecturer.page.locator(".derivation").last
    derivation.locator("summary").click()
    derivation.get_by_role("button", name="Next line").click()
    expect(lines).to_have_count(2)
    expect(lines.last).to_be_in_viewport()
    expect_status(student, "Following")

    student.page.get_by_role("button", name="Next line").click()
    expect_status(student, "On your own")
    student.press("Rejoin")
    expect(lines).to_have_count(2)

    lecturer.press("Present")
    for key in ("d", "ArrowRight", "ArrowRight"):
        lecturer.page.keyboard.press(key)
    expect(student.page.locator(".derivation").first.locator("li:visible")).to_have_count(3)
    expect(lines.last).to_be_in_viewport()
    lecturer.page.keyboard.press("Escape")
    expect(lines).to_have_count(0)
    expect(student.page.locator("#question")).to_be_in_viewport()


def test_only_the_dialog_clears_guesses(room):
    lecturer, student = room
    keyboard, ask = lecturer.page.keyboard, lecturer.page.locator("#ask")
    choice = lecturer.page.locator("#choices button").nth(1)
    first, second = lecturer.read("editor.outline.presets.slice(0, 2).map(({ name }) => name)")
    ballot = student.page.locator("#ballot")
    ask.press("Enter")
    expect(ballot).to_contain_text("anonymous")
    student.page.locator("#choices button").nth(1).click()
    expect(choice).to_have_attribute("data-votes", "1")

    lecturer.select_preset(first)
    expect(choice).to_have_attribute("data-votes", "1")
    lecturer.set(learning_rate=2.5)
    expect(ask).to_have_text("Ask the class")
    expect(ballot).to_be_empty()
    lecturer.page.locator("#restore-preset").click()
    expect(choice).to_have_attribute("data-votes", "1")
    expect(ballot).to_contain_text("Your guess is in")

    keyboard.press("Space")
    expect(ballot).to_be_empty()
    ask.click()
    lecturer.press("Take more guesses")
    expect(ballot).to_contain_text("Your guess is in")

    lecturer.select_preset(second)
    ask.press("Enter")
    expect(choice).to_have_attribute("data-votes", "0")
    keyboard.press("Space")
    assert lecturer.read("player.playing") and lecturer.get_text("ask") == "0 guesses"
    lecturer.select_preset(first)
    expect(choice).to_have_attribute("data-votes", "1")
    ask.click()
    lecturer.press("Clear the guesses")
    expect(ask).to_have_text("Ask the class")


def test_a_reload_keeps_the_room_playing_and_an_absence_is_shown(room):
    lecturer, student = room
    lecturer.seek(0.3)
    wait_until_synchronized(lecturer, student)
    start_position = lecturer.read("player.position")
    lecturer.page.select_option("#speed", "0.25")
    lecturer.press("Play")
    student.page.wait_for_function("() => shell.player.playing")
    student.page.evaluate("""() => {
      const { player } = shell;
      window.samples = [];
      player.transportChanged.on(() => samples.push([player.position, player.speed]));
    }""")
    lecturer.page.reload()
    lecturer.attach()
    expect(lecturer.page.locator("#room")).to_contain_text("1 following", **LONG_TIMEOUT)
    lecturer.press("Pause")
    wait_until_synchronized(lecturer, student)
    samples = student.page.evaluate("samples")
    assert samples and all(at >= start_position and speed == 0.25 for at, speed in samples)

    url = lecturer.page.url
    lecturer.page.goto("/healthz")
    expect_status(student, "The lecturer has gone")
    lecturer.page.goto(url)
    lecturer.attach()
    expect_status(student, "Following")


def test_the_picked_row_follows_and_another_link_breaks_away(room):
    lecturer, student = room
    lecturer.go_to_lesson("logistic-regression")
    student.wait_for_lesson("logistic-regression")
    lecturer.page.wait_for_url("**#1.*")
    first_link = lecturer.page.url
    lecturer.press("Step")
    expect(lecturer.page).not_to_have_url(first_link)
    second_link = lecturer.page.url.replace("#", "?lang=en#")
    xy = lecturer.read("[...panelGrid.panels.get('data').rowLayers[0].xy]")
    lecturer.page.mouse.move(*lecturer.get_pixel("data", xy[:2]))
    assert lecturer.read("editor.state.controls.row") is not None
    lecturer.wait_until_drawn()
    wait_until_synchronized(lecturer, student)
    student.page.mouse.move(*student.get_pixel("data", xy[-2:]))
    student.wait_until_drawn()
    assert student.read("editor.state.controls.row") == lecturer.read("editor.state.controls.row")
    expect_status(student, "Following")

    for url in (first_link, second_link):  # a fragment change, then a page load
        student.page.goto(url)
        student.attach()
        expect_status(student, "On your own")
        assert student.read("editor.state.controls.row") is None
        student.press("Rejoin")
        wait_until_synchronized(lecturer, student)
