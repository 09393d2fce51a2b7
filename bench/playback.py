"""New pictures a second in play and under a drag, with the CPU slowed 4x, beside Plotly.react."""

import argparse
from collections.abc import Iterator
from math import inf
from statistics import median

from fitscope.lessons import list_lessons
from fitscope.scene import Lesson
from fitscope.scene.state import LessonState
from tests.browser.pages import LessonPage

from .browsing import (
    CPU_THROTTLE_RATE,
    get_worker_cpu_seconds,
    open_lesson,
    read_script,
    throttle_cpu,
)
from .devtools import Tab, start_chromium
from .report import format_ratio, format_verdict, print_heading, print_row
from .servers import start_fitscope_server

TARGET_RATE, TARGET_RATIO = 55, 10
REPEATS = 3


def make_states(lesson: Lesson, points: int) -> Iterator[LessonState]:
    """The presets on generated data, enlarged. A lesson that has none borrows a generator."""
    presets = [lesson.make_preset_state(name) for name in lesson.presets]
    if not points:
        yield from presets
        return
    generated = [state for state in presets if "n" in state.options]
    for name, source in lesson.sources.items():
        if not generated and "n" in (options := source.get_adjustable_options(lesson.task)):
            change = {"source": name, "options": options, "rows": [], "edits": []}
            generated.append(presets[0].model_copy(update=change))
    for state in generated:
        yield state.model_copy(update={"options": state.options | {"n": points}})


def measure_throttled_rate(page: Tab, action: str, seconds: float) -> float:
    """New pictures a second. The throttle does not reach the painting thread, so the rate is
    capped at what that thread would manage if it were slowed as much."""
    act = f"(seconds) => {action}"
    page.evaluate(act, 0.1)  # the browser compiles what it needs
    rates = []
    for _ in range(REPEATS):
        before = get_worker_cpu_seconds()
        page.evaluate(act, 0.2)
        spent = CPU_THROTTLE_RATE * (get_worker_cpu_seconds() - before)
        painted = page.evaluate("bench.painted.size")
        max_rate = painted / spent if painted else inf
        with throttle_cpu(page):
            rates.append(min(float(page.evaluate(act, seconds / REPEATS)), max_rate))
    return median(rates)


def measure_play(lesson_page: LessonPage, seconds: float, own_pace: bool = False) -> float | None:
    if not lesson_page.read("player.lastTick"):
        return None
    return measure_throttled_rate(
        lesson_page.page, f"bench.{'watch' if own_pace else 'play'}(seconds)", seconds
    )


def measure_drag(lesson_page: LessonPage, seconds: float) -> float | None:
    page = lesson_page.page
    lesson_page.read("player.step(-player.tick)")
    lesson_page.wait_until_drawn()
    if not (press_point := page.evaluate("bench.grip()")):
        return None
    page.dispatch_mouse_event("Moved", *press_point)
    page.dispatch_mouse_event("Pressed", *press_point)
    assert lesson_page.read("editor.dragging"), "the press started no drag"
    rate = measure_throttled_rate(page, f"bench.drag({press_point}, seconds)", seconds)
    page.dispatch_mouse_event("Released", *press_point)
    return rate


def compare_with_peer(
    lesson_page: LessonPage, rate: float | None, arguments: argparse.Namespace
) -> list[object]:
    """The peer draws the pictures that Fitscope has just drawn."""
    if rate is None:
        return ["–"] * 4
    lesson_page.wait_until_drawn()
    if arguments.alone or lesson_page.page.evaluate("pictures.length") < 2:
        return [rate, "–", "–", format_verdict(rate >= TARGET_RATE)]
    trace = "scattergl" if arguments.webgl else "scatter"
    with throttle_cpu(lesson_page.page):
        peer = lesson_page.page.evaluate(
            "(given) => bench.peer(...given)", [arguments.seconds / 4, trace]
        )
    assert peer["points"] == peer["wanted"], f"the two sides drew different points: {peer}"
    ratio = rate / peer["rate"]
    return [
        rate,
        peer["rate"],
        format_ratio(ratio),
        format_verdict(rate >= TARGET_RATE and ratio >= TARGET_RATIO),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lessons", nargs="+", metavar="SLUG")
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--points", type=int, default=3000, help="0 keeps each preset's own data")
    parser.add_argument("--every-preset", action="store_true", help="not only a lesson's first")
    parser.add_argument("--alone", action="store_true", help="without the peer")
    parser.add_argument("--own-pace", action="store_true", help="count refreshes, at speed 1×")
    parser.add_argument("--no-drag", action="store_true", help="only play")
    parser.add_argument("--webgl", action="store_true", help="the peer uses scattergl")
    arguments = parser.parse_args()
    print(f"Target: {TARGET_RATE} new pictures a second, and {TARGET_RATIO}× the peer.\n")
    compared = ("Plotly.react", "Ratio", "Target")
    print_heading("Lesson", "Preset", "Play", *compared, "Drag", *compared)
    with start_fitscope_server() as server, start_chromium() as browser:
        for lesson in list_lessons():
            if arguments.lessons and lesson.slug not in arguments.lessons:
                continue
            with browser.open_tab() as page:
                lesson_page = open_lesson(page, f"{server.url}/lessons/{lesson.slug}")
                page.evaluate(read_script("peers/react.js"))
                for state in list(make_states(lesson, arguments.points))[
                    : None if arguments.every_preset else 1
                ]:
                    lesson_page.read(f"editor.open({state.model_dump_json()})")
                    lesson_page.wait_until_drawn()
                    play = compare_with_peer(
                        lesson_page,
                        measure_play(lesson_page, arguments.seconds, arguments.own_pace),
                        arguments,
                    )
                    rate = (
                        None if arguments.no_drag else measure_drag(lesson_page, arguments.seconds)
                    )
                    drag = compare_with_peer(lesson_page, rate, arguments)
                    print_row(lesson.slug, state.preset, *play, *drag)


if __name__ == "__main__":
    main()
