"""Records links that later releases must still open: `python -m tests.browser.links`.

It adds a link for each preset and data source that has none, and one with edits for each lesson.
Those already recorded stay as they are.
"""

import json
from numbers import Real
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from fitscope.app.lesson.scene_cache import find_tick
from fitscope.lessons import find_lesson, list_lessons
from fitscope.scene import Points
from fitscope.scene.build import build_scene
from fitscope.scene.state import LessonState
from tests.browser.pages import open_visitor_page
from tests.conftest import launch_chromium
from tests.serving import run_server

FOLDER = Path(__file__).parents[1] / "links"


def call_link_codec(page, function, values):
    """`encodeFragment` or `decodeFragment` of each value, by the page's own code."""
    page.goto("/join")
    each = (
        "async ([f, all]) => Promise.all(all.map((await import('./static/js/lesson/link.js'))[f]))"
    )
    return page.evaluate(each, [function, values])


def build_state_scene(state):
    return build_scene(find_lesson(state["lesson"]), LessonState.model_validate(state))


def get_frame_numbers(scene, at):
    """The headline numbers at a playhead, and the count and mean of the rows drawn."""
    frame = scene.frame(find_tick(scene, at))
    layers = [
        layer
        for name, panel in scene.panels.items()
        for layer in (*panel.layers, *frame.layers.get(name, []))
    ]
    rows = [layer.xy for layer in layers if isinstance(layer, Points) and layer.ids is not None]
    drawn = [len(rows[0]), *np.mean(rows[0], axis=0)] if rows and len(rows[0]) else []
    numbers = [*(m.displayed_value for m in frame.metrics if m.label is not None), *drawn]
    return [float(value) for value in numbers if isinstance(value, Real) and np.isfinite(value)]


def make_experiments(lesson):
    states = {
        name: lesson.make_preset_state(name).model_dump(mode="json") for name in lesson.presets
    }
    yield from ((f"preset {name}", state) for name, state in states.items())
    first = next(iter(states.values()))
    for name in sorted(lesson.sources.keys() - {state["source"] for state in states.values()}):
        source = lesson.sources[name]
        data = {
            "source": name,
            "options": source.get_adjustable_options(lesson.task),
            "rows": [],
            "edits": [],
        }
        controls = first["controls"] | dict(source.controls)
        yield f"source {name}", first | data | {"preset": None, "controls": controls}
    edit = {"at": 1, "controls": {}, "rows": [{"id": 2, "values": None}], "moves": {}}
    rows = [*first["rows"], {"id": 0, "values": None}, {"id": 1, "values": {"0": 2.5}}]
    edits = (
        [*first["edits"], edit] if build_state_scene(first).timeline.editable else first["edits"]
    )
    yield "edited", first | {"seed": 7, "rows": rows, "edits": sorted(edits, key=lambda e: e["at"])}


def load_recorded_links():
    files = sorted(FOLDER.glob("*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]


def record_links(page):
    new = []
    for lesson in list_lessons():
        for name, state in make_experiments(lesson):
            scene = build_state_scene(state)
            at = int(scene.timeline.at[len(scene.timeline.at) // 2])
            facts = {"state": state, "at": at, "numbers": get_frame_numbers(scene, at)}
            new.append({"name": f"{lesson.slug}: {name}", **facts})
    fragments = call_link_codec(page, "encodeFragment", new)
    known = {(link["name"], link["fragment"].partition(".")[0]) for link in load_recorded_links()}
    FOLDER.mkdir(exist_ok=True)
    for link, fragment in zip(new, fragments, strict=True):
        version = fragment.partition(".")[0]
        if (link["name"], version) not in known:
            with (FOLDER / f"format-{version}.jsonl").open("a", encoding="utf-8") as file:
                print(json.dumps(link | {"fragment": fragment}), file=file)
    lengths = sorted(map(len, fragments))
    median_length = lengths[len(new) // 2]
    print(f"{len(load_recorded_links())} links; the median fragment has {median_length} characters")


if __name__ == "__main__":
    with run_server() as server, sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        with open_visitor_page(browser, server.url) as opened:
            record_links(opened)
