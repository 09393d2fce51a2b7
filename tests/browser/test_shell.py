"""The lesson shell: transport, edits, the address, and changing course."""

import numpy as np
import pytest

from tests.browser.pages import PHONE, LessonPage, open_visitor_page
from tests.browser.touch import drag_after_long_press
from tests.serving import run_server

EMPTY_SPOT = (1.8, 92)  # of Old Faithful


def get_rows(lesson, panel="data"):
    """The drawn rows' coordinates, by id."""
    layer = next(layer for layer in lesson.get_layers(panel, "points") if layer["ids"] is not None)
    return dict(zip(layer["ids"], np.reshape(layer["xy"], (-1, 2)).tolist(), strict=True))


def get_centroids(lesson):
    return [handle["xy"] for handle in lesson.get_layers("data", "handle")]


def find_isolated_row(lesson):
    """A row that no other mark covers."""
    ids, xy = zip(*get_rows(lesson).items(), strict=True)
    scaled = np.divide([*xy, *get_centroids(lesson)], np.std(xy, axis=0))
    gaps = np.sort(np.linalg.norm(scaled[: len(xy), None] - scaled, axis=2), axis=1)[:, 1]
    return ids[gaps.argmax()], xy[gaps.argmax()]


def choose_tool(lesson, name):
    lesson.page.get_by_role("radio", name=name, exact=True).check()


def test_the_transport_and_its_keys_only_move_the_playhead(page):
    lesson = LessonPage(page, "k-means")
    start, state = get_centroids(lesson), lesson.read("editor.state")
    for name, tick in [("Step", 1), ("Step", 2), ("Back", 1), ("Reset", 0)]:
        lesson.press(name)
        assert page.get_by_role("slider", name="Timeline").input_value() == str(tick)
    last = lesson.read("player.lastTick")
    for key, tick in [("ArrowRight", 1), ("End", last), ("ArrowLeft", last - 1), ("r", 0)]:
        page.keyboard.press(key)
        lesson.wait_until_drawn()
        assert lesson.read("player.tick") == tick
    page.keyboard.press("Space")
    lesson.press("Pause")
    page.locator("#speed").select_option("8")
    lesson.press("Play")
    page.wait_for_function("() => !shell.player.playing")
    lesson.wait_until_drawn()
    assert lesson.read("player.tick") == last and get_centroids(lesson) != start
    lesson.press("Reset")
    assert get_centroids(lesson) == start and lesson.read("editor.state") == state


def test_points_are_dragged_added_and_erased_with_undo_and_the_playhead_stays(page):
    lesson = LessonPage(page, "k-means")
    lesson.press("Step")
    lesson.press("Step")
    original = get_rows(lesson)
    row, xy = find_isolated_row(lesson)
    lesson.drag("data", xy, EMPTY_SPOT)
    assert get_rows(lesson)[row] == pytest.approx(EMPTY_SPOT, rel=0.02)
    assert sum(lesson.count_pixels("data", f"series-{k}", EMPTY_SPOT, 5) for k in (0, 1)) > 8
    choose_tool(lesson, "Erase")
    lesson.click("data", EMPTY_SPOT)
    assert set(original) - set(get_rows(lesson)) == {row}
    choose_tool(lesson, "Add")
    lesson.drag("data", EMPTY_SPOT, (2.8, 92))
    painted = get_rows(lesson)
    assert len(painted) > len(original) + 1 and lesson.read("player.tick") == 2
    for _ in range(3):
        lesson.press("Undo")
    assert get_rows(lesson) == original
    for _ in range(3):
        page.keyboard.press("Control+y")
    lesson.wait_until_drawn()
    assert get_rows(lesson) == painted


def test_a_change_during_play_applies_from_there_and_marks_the_timeline(page):
    lesson = LessonPage(page, "k-means")
    lesson.press("Step")
    lesson.press("Step")
    page.locator("#speed").select_option("0.25")
    choose_tool(lesson, "Add")
    lesson.press("Play")
    lesson.click("data", EMPTY_SPOT)
    lesson.press("Pause")
    assert page.locator("#marks i").count() == 1 and -1 in get_rows(lesson)
    lesson.seek(0)
    assert -1 not in get_rows(lesson)
    lesson.press("Reset")
    assert page.locator("#marks i").count() == 0 and -1 in get_rows(lesson)


def test_the_address_holds_the_experiment(page):
    lesson = LessonPage(page, "k-means")
    lesson.seek(0.5)
    lesson.drag("data", get_centroids(lesson)[0], EMPTY_SPOT)
    lesson.press("Step")
    before = lesson.get_text("say"), get_centroids(lesson), lesson.read("player.tick")
    page.wait_for_timeout(500)
    page.reload()
    lesson.attach()
    assert (lesson.get_text("say"), get_centroids(lesson), lesson.read("player.tick")) == before


def test_other_data_in_mid_run_leaves_no_stale_frame(page):
    lesson = LessonPage(page, "k-means")
    lesson.press("Play")
    other = lesson.read("editor.outline.sources.find((source) => source.options.n)")
    page.get_by_label("Data", exact=True).select_option(label=other["label"])
    lesson.wait_until_drawn()
    assert len(get_rows(lesson)) == other["options"]["n"]
    assert "Eruption" not in page.locator("[data-panel=data]").text_content()


def test_erasing_every_point_gives_a_hint_and_a_plot_to_draw_on(page):
    lesson = LessonPage(page, "k-means")
    lesson.read(f"editor.eraseRows({list(get_rows(lesson))})")
    lesson.wait_until_drawn()
    assert "Add points" in lesson.get_text("say") and not get_centroids(lesson)
    choose_tool(lesson, "Add")
    lesson.click("data", (2, 60))
    lesson.click("data", (4, 80))
    lesson.click("data", (4, 60))
    assert len(get_rows(lesson)) == 3 and len(get_centroids(lesson)) == 2


def test_zoom_and_resize_keep_the_marks_on_the_axes(page):
    lesson = LessonPage(page, "k-means")
    _, xy = find_isolated_row(lesson)

    def is_aligned_with_axes():
        plotly = lesson.read(f"""((chart) => ["x", "y"].map((name, i) => {{
          const axis = chart._fullLayout[name + "axis"];
          return chart.getBoundingClientRect()[name] + axis._offset + axis.d2p({xy}[i]);
        }}))(panelGrid.panels.get("data").axes.element)""")
        return plotly == pytest.approx(lesson.get_pixel("data", xy), abs=1)

    assert is_aligned_with_axes()
    page.mouse.move(*lesson.get_pixel("data", xy))
    page.wait_for_timeout(200)
    page.mouse.move(*np.add(lesson.get_pixel("data", xy), 1))
    assert f"{xy[1]:.0f}" in page.locator("[data-panel=data] .hovertext").text_content()
    wide = lesson.read("panelGrid.panels.get('data').view.ranges[0]")
    lesson.drag("data", EMPTY_SPOT, (4, 50))
    assert np.ptp(lesson.read("panelGrid.panels.get('data').view.ranges[0]")) < np.ptp(wide)
    assert is_aligned_with_axes()
    lesson.press("Zoom out")
    page.set_viewport_size({"width": 1100, "height": 700})
    lesson.wait_until_drawn()
    assert is_aligned_with_axes()


def test_points_and_handles_move_by_keyboard(page):
    lesson = LessonPage(page, "k-means")
    before, start = get_rows(lesson), get_centroids(lesson)
    page.locator("[data-panel=data] .cursor").focus()
    for key in (".", "Shift+ArrowUp", "Enter", ",", "Delete"):
        page.keyboard.press(key)
        lesson.wait_until_drawn()
    after = get_rows(lesson)
    assert len(after) == len(before) and -1 in after and lesson.read("player.tick") == 0
    assert (
        lesson.read("editor.state.rows[0].values['1']")
        > before[lesson.read("editor.state.rows[0].id")][1]
    )
    start = get_centroids(lesson)
    page.locator("[data-panel=data] .handle").first.press("ArrowRight")
    lesson.wait_until_drawn()
    assert get_centroids(lesson)[0][0] > start[0][0]


def test_a_screen_reader_hears_the_step_stopped_at_and_not_each_one(page):
    lesson = LessonPage(page, "gradient-descent")
    page.evaluate("""() => {
      window.spoken = [];
      const listener = new MutationObserver(() => spoken.push(speech.textContent));
      listener.observe(speech, { childList: true });
    }""")
    lesson.press("Play")
    page.wait_for_function("() => shell.player.tick > 15")
    lesson.press("Pause")
    page.wait_for_function("() => speech.textContent.includes(say.textContent)")
    assert page.evaluate("spoken.length") <= 4


def test_the_answer_and_the_path_ahead_wait_for_a_guess(page):
    lesson = LessonPage(page, "gradient-descent")
    assert not page.locator("#answer").is_visible() and lesson.read("presets.futureHidden")
    lesson.press("Answer")
    assert page.locator("#answer").is_visible() and not lesson.read("presets.futureHidden")
    page.locator(".derivation summary").first.click()
    page.get_by_role("button", name="Next line").click()
    assert page.locator(".derivation li:visible").count() == 2


def test_a_finger_drags_a_point_without_scrolling(browser, server):
    with open_visitor_page(browser, server, **PHONE) as page:
        lesson = LessonPage(page, "k-means")
        row, xy = find_isolated_row(lesson)
        drag_after_long_press(page, lesson.get_pixel("data", xy), lesson.get_pixel("data", (3, 55)))
        lesson.wait_until_drawn()
        assert get_rows(lesson)[row] == pytest.approx((3, 55), rel=0.02)
        assert page.evaluate("scrollY") == 0


def test_points_drawn_while_the_server_is_away_are_not_lost(browser):
    with (
        run_server() as first,
        open_visitor_page(browser, first.url, allowed=["ERR_CONNECTION"]) as page,
    ):
        lesson = LessonPage(page, "k-means")
        lesson.press("Step")
        first.stop()
        page.get_by_text("out of reach").wait_for()
        choose_tool(lesson, "Add")
        page.mouse.click(*lesson.get_pixel("data", EMPTY_SPOT))
        with run_server(port=first.port):
            lesson.wait_until_drawn()
            assert -1 in get_rows(lesson) and lesson.read("player.tick") == 1
            assert lesson.get_text("notice") == ""


def test_the_axes_follow_a_control_before_and_after_a_hover(page):
    lesson = LessonPage(page, "k-means")
    drawn = """panelGrid.plots.map(({ axes, view }) =>
      [view.ranges, ["xaxis", "yaxis"].map((name) => axes.element._fullLayout[name].range)])"""
    seen = set()
    for k in (3, 5, 2):
        lesson.set(k=k)
        expected, actual = zip(*lesson.read(drawn), strict=True)
        assert np.allclose(expected, actual)
        seen.add(str(actual))
        _, xy = find_isolated_row(lesson)
        page.mouse.move(*lesson.get_pixel("data", xy))
        page.wait_for_timeout(200)
        page.mouse.move(*np.add(lesson.get_pixel("data", xy), 1))
        assert f"{xy[1]:.0f}" in page.locator("[data-panel=data] .hovertext").text_content()
    assert len(seen) == 3


def test_sweeping_the_timeline_fetches_the_ticks_on_both_sides(page):
    lesson = LessonPage(page, "logistic-regression")
    lesson.read("[player.step(99), player.step(1)]")
    around = "Array.from({length: 121}, (_, i) => 40 + i)"
    page.wait_for_function(f"() => {around}.every((tick) => shell.player.client.frames.has(tick))")
    assert lesson.read("player.client.frames.get(45).label") == "Step 45"
    assert not lesson.read("player.client.frames.has(190)")
