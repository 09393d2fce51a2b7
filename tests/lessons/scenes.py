"""Scenes for tests, from a preset or from any data."""

from dataclasses import replace

from fitscope.lessons import find_lesson
from fitscope.scene import Source
from fitscope.scene.build import build_scene, build_setup_and_scene


def build_preset_scene(slug, preset=None, controls=None, **state):
    return build_preset_setup_and_scene(slug, preset, controls, **state)[1]


def build_preset_setup_and_scene(slug, preset=None, controls=None, **state):
    """A preset's setup and scene, with some controls or other parts of its state changed."""
    lesson = find_lesson(slug)
    default_state = lesson.make_preset_state(preset).model_dump()
    changed = default_state | {"controls": default_state["controls"] | (controls or {})} | state
    return build_setup_and_scene(lesson, type(lesson.make_preset_state()).model_validate(changed))


def build_scene_on_data(slug, data, **controls):
    """A lesson on the given {"X", "y", "features"}, as a user's own table would give them."""
    lesson = find_lesson(slug)
    default_state = lesson.make_preset_state()
    changes = {"source": "given", "options": {}, "rows": [], "edits": []}
    state = default_state.model_copy(
        update=changes | {"controls": default_state.controls | controls}
    )
    return build_scene(replace(lesson, sources={"given": Source(data)}), state)


def get_last_frame(scene):
    return scene.frame(len(scene.timeline.at) - 1)


def get_snapshot(scene, tick):
    """The default run's snapshot."""
    return scene.get_snapshot(tick, scene.run_names[0])


def get_displayed_metrics(frame):
    """A frame's displayed metrics, by their English names."""
    return {str(m.label): m.displayed_value for m in frame.metrics if m.label is not None}


def find_layers(scene, frame, panel, kind):
    layers = [*scene.panels[panel].layers, *frame.layers.get(panel, [])]
    return [layer for layer in layers if isinstance(layer, kind)]
