"""A class, on plain http under a host name."""

import re
from contextlib import ExitStack

from playwright.sync_api import expect

from fitscope.lessons import list_lessons
from tests.browser.pages import PHONE, LessonPage, open_visitor_page
from tests.serving import run_server

SHOWN = "[editor.state, player.position, player.playing, player.speed]"
OFFLINE_ERRORS = ["WebSocket connection"]  # Chromium reports each attempt to reconnect
LONG_TIMEOUT = {"timeout": 20_000}


def wait_until_synchronized(lecturer, *students):
    for student in students:
        student.page.wait_for_function(
            """(shown) => {
              const { editor, player } = shell;
              const { state } = editor;
              const same = (a, b) => a && typeof a === "object"
                ? Object.keys({ ...a, ...b }).every((key) => same(a[key], b?.[key])) : a === b;
              return same(shown, [state, player.position, player.playing, player.speed]);
            }""",
            arg=lecturer.read(SHOWN),
        )
        expect(student.page.locator("#say")).to_have_text(lecturer.get_text("say"))


def wait_until_joined(page):
    page.wait_for_url("**/lessons/*")
    return LessonPage(page)


def wait_for_follower_count(lecturer, following):
    expect(lecturer.page.locator("#room")).to_contain_text(
        f"· {following} following", **LONG_TIMEOUT
    )


def wait_for_guesses(lesson, count):
    marks = "shell.panelGrid.plots[0].guessLayers[0]?.xy.length ?? 0"
    lesson.page.wait_for_function(f"(count) => ({marks}) === 2 * count", arg=count)
    lesson.wait_until_drawn()


def test_a_lecturer_and_three_students(browser, capfd):
    with ExitStack() as running, ExitStack() as pages:
        server = running.enter_context(run_server())

        def open_page(**options):
            return pages.enter_context(
                open_visitor_page(browser, server.url, OFFLINE_ERRORS, **options)
            )

        lecturer = LessonPage(open_page(), "k-means")
        assert not lecturer.page.evaluate("isSecureContext")
        addresses = []
        lecturer.page.on("request", lambda request: addresses.append(request.url))
        lecturer.page.on("websocket", lambda socket: addresses.append(socket.url))
        lecturer.press("Room")
        expect(lecturer.page.get_by_alt_text("QR code for joining")).to_be_visible()
        code = lecturer.page.locator("#room-dialog .code").text_content()
        assert re.fullmatch(r"\w{3}-\w{3}-\w{3}", code)
        invitation = lecturer.page.locator("#room-dialog .qr").get_attribute("data-link")
        lecturer.page.keyboard.press("Escape")

        # Join: by typing the code, after a slip, and by the link in the QR code.
        typing, scanning = open_page(), open_page(**PHONE)
        typing.goto("/join")
        typing.get_by_role("textbox").fill("AAA-AAA-AAA")
        typing.keyboard.press("Enter")
        expect(typing.get_by_role("alert")).to_contain_text("No room is open")
        full_width_code = "".join(chr(ord(character) + 0xFEE0) for character in code.lower())
        typing.get_by_role("textbox").fill(full_width_code)
        typing.keyboard.press("Enter")
        scanning.goto(invitation)
        ada, bo = wait_until_joined(typing), wait_until_joined(scanning)
        wait_for_follower_count(lecturer, 2)
        assert ada.read("presets.futureHidden"), "the path to come would give the answer away"

        # Guess.
        lecturer.press("Ask the class")
        panel = lecturer.read("panelGrid.plots[0].element.dataset.panel")
        point = lecturer.read("panelGrid.plots[0].view.ranges.map(([a, b]) => 0.45 * a + 0.55 * b)")
        for student in (ada, bo):
            expect(student.page.locator("#ballot")).to_contain_text("anonymous")
            expect(student.page.locator("#reveal")).to_be_hidden()
            student.page.locator("#choices button").nth(1).click()
        bare = lecturer.count_pixels(panel, "accent", point)
        bo.page.touchscreen.tap(*bo.get_pixel(panel, point))
        ada.page.locator(".sheet").first.press("Shift+ArrowLeft")
        wait_for_guesses(lecturer, 2)
        assert lecturer.count_pixels(panel, "accent", point) > bare + 20
        votes = lecturer.page.locator("#choices button").nth(1)
        expect(votes).to_have_attribute("data-votes", "2")

        # A restart and a reload lose neither the room nor the guesses.
        server.stop()
        expect(ada.page.locator("#seat")).to_contain_text("Connecting")
        running.enter_context(run_server(port=server.port))
        lecturer.page.reload()
        lecturer.attach()
        wait_for_follower_count(lecturer, 2)
        assert code in lecturer.get_text("room")
        expect(votes).to_have_attribute("data-votes", "2")
        wait_for_guesses(lecturer, 2)

        # Follow: play and speed, then settings, data and playhead, with a late joiner.
        lecturer.page.select_option("#speed", "0.25")
        lecturer.press("Play")
        ada.page.wait_for_function("() => shell.player.playing && shell.player.speed === 0.25")
        expect(ada.page.locator(".sheet")).to_have_count(0)
        lecturer.page.evaluate("shell.player.pause()")
        lecturer.press("Answer")
        expect(ada.page.locator("#answer")).to_be_visible()
        lecturer.set(k=4)
        lecturer.page.evaluate("shell.editor.eraseRows([0, 1, 2])")
        lecturer.press("Step")
        late = open_page()
        late.goto(f"/join#{full_width_code}")
        cy = wait_until_joined(late)
        wait_until_synchronized(lecturer, ada, bo, cy)
        wait_for_follower_count(lecturer, 3)
        expect(cy.page.locator("#reveal")).to_be_hidden()  # the edits withdrew the question

        # Break away, by the button or by changing anything; then rejoin.
        ada.press("Break away")
        bo.set(k=2)
        cy.press("Back")
        wait_for_follower_count(lecturer, 0)
        cy.press("Rejoin")
        before = ada.read(SHOWN)
        lecturer.press("Step")
        wait_until_synchronized(lecturer, cy)
        assert ada.read(SHOWN) == before
        assert bo.read("editor.state.controls.k") == 2
        bo.press("Rejoin")
        wait_until_synchronized(lecturer, bo)
        wait_for_follower_count(lecturer, 2)
        cy.press("Leave")

        # Another lesson takes along those who follow, and the others when they rejoin.
        other = next(lesson.slug for lesson in list_lessons() if lesson.slug != "k-means")
        lecturer = LessonPage(lecturer.page, other)
        bo.wait_for_lesson(other)
        assert "k-means" in ada.page.url
        ada.page.get_by_role("button", name="Rejoin").click()
        ada.page.wait_for_url(f"**/lessons/{other}*")
        wait_until_synchronized(lecturer, ada, bo)
        wait_for_follower_count(lecturer, 2)
        bo.go_to_lesson("perceptron")
        wait_for_follower_count(lecturer, 1)
        lecturer.go_to_lesson("fisher-lda")
        wait_until_synchronized(lecturer, ada)
        assert bo.read("editor.state.lesson") == "perceptron"
        bo.page.get_by_role("button", name="Rejoin").click()
        wait_until_synchronized(lecturer, ada, bo)
        wait_for_follower_count(lecturer, 2)

        secret = lecturer.page.evaluate("JSON.parse(sessionStorage['fitscope.room.1.role']).secret")
        public = [lecturer.page.url, lecturer.page.content(), *addresses, *capfd.readouterr()]
        assert secret not in "".join(public)
        lecturer.page.locator("#room").click()
        lecturer.press("End the room")
        expect(ada.page.locator("#notice")).to_contain_text("ended the room")
        expect(ada.page.locator("#seat")).to_contain_text("The room has ended")
        ada.page.locator("#seat").get_by_role("button", name="Close").click()
        expect(ada.page.locator("#seat")).to_have_count(0)


def test_a_second_tab_takes_the_room_over(page):
    first = LessonPage(page, "k-means")
    first.press("Room")
    code = page.locator("#room-dialog .code").text_content()
    second = LessonPage(page.context.new_page(), "k-means")
    second.press("Room")
    expect(second.page.locator("#room-dialog .code")).to_have_text(code)
    expect(page.locator("#notice")).to_contain_text("Another tab")
    assert first.get_text("room") == "Room"
