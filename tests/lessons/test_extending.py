"""The lesson in docs/extending.md runs as written."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from fitscope.scene import Line, Points, Rule
from fitscope.scene.build import build_scene
from tests.lessons.scenes import find_layers, get_last_frame

PAGE = Path(__file__).parents[2] / "docs" / "extending.md"


@pytest.fixture(scope="module")
def namespace():
    names = {"__name__": "tiny"}
    for code in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL):
        exec(code, names)
    return names


@pytest.mark.parametrize("function_name", ["scene", "build_scene"])
def test_the_example_lesson_separates_its_blobs(namespace, function_name):
    lesson = replace(namespace["LESSON"], scene=namespace[function_name])
    scene = build_scene(lesson, lesson.make_preset_state())
    frame = get_last_frame(scene)
    [rule], [rows] = (find_layers(scene, frame, "data", kind) for kind in (Rule, Points))
    assert ((rows.xy @ rule.abc[:2] + rule.abc[2] > 0) == rows.groups).all()
    if function_name == "build_scene":
        [curve] = find_layers(scene, frame, "history", Line)
        assert curve.xy[curve.upto, 1] == frame.metrics[0].value == rule.abc[2]


def test_the_example_lesson_lists_its_model(namespace):
    [excerpt] = namespace["LESSON"].excerpts
    assert any(line.startswith("class Perceptron(") for line in excerpt.read_lines())
