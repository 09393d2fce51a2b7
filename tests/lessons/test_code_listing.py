"""The code that a lesson lists is short, is the code that runs, and follows the playhead."""

import inspect
import sys
from pkgutil import resolve_name

import pytest

from fitscope.lessons import SLUGS, find_lesson
from tests.lessons.scenes import build_preset_scene

MAX_LINE_COUNT = 42
# The functions that no preset reaches, and controls that do.
EXTRA_CONTROLS = {
    "gradient-descent": {"race": "rules"},
    "fisher-lda": {"view": "solve"},
}


@pytest.mark.parametrize("slug", SLUGS)
def test_the_listed_functions_run_and_their_phases_occur(slug):
    lesson, called_code, phases = find_lesson(slug), set(), set()
    cases = [(preset, None) for preset in lesson.presets] + [(None, EXTRA_CONTROLS.get(slug))]
    sys.setprofile(lambda frame, *_: called_code.add(frame.f_code))
    try:
        for preset, controls in cases:
            scene = build_preset_scene(slug, preset, controls)
            phases |= {scene.frame(tick).phase for tick in range(len(scene.timeline.at))[:12]}
    finally:
        sys.setprofile(None)
    assert sum(len(excerpt.read_lines()) for excerpt in lesson.excerpts) <= MAX_LINE_COUNT
    assert any(excerpt.phases for excerpt in lesson.excerpts)
    for excerpt in lesson.excerpts:
        function = inspect.unwrap(resolve_name(f"fitscope.{excerpt.name}"))
        assert function.__code__ in called_code, excerpt.name
        assert excerpt.phases.keys() <= phases | {"moved"}, excerpt.name  # "moved" needs a drag
        for pattern in (pattern for patterns in excerpt.phases.values() for pattern in patterns):
            assert any(pattern in line for line in excerpt.read_lines()), (excerpt.name, pattern)
