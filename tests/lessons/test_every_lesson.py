"""What holds for every lesson: being in core/lessons means being tested here."""

import re

import numpy as np
import orjson
import pytest

from fitscope.app.lesson.delta_encoding import DeltaEncoder
from fitscope.app.lesson.serialization import Packer
from fitscope.lessons import SLUGS, find_lesson
from fitscope.scene import Card, Handle, Plot, Points
from fitscope.scene.lesson_metadata import describe_lesson
from fitscope.text import get_entry
from tests.lessons.scenes import (
    build_preset_scene,
    build_preset_setup_and_scene,
    build_scene_on_data,
    find_layers,
)

pytestmark = pytest.mark.parametrize("slug", SLUGS)


def encode_scene(scene):
    """What the page would get for a spread of ticks, after checking the scene's structure."""
    at = list(scene.timeline.at)
    assert at == sorted(set(at))
    assert set(scene.layout.replace("/", " ").split()) == set(scene.panels)
    ticks = sorted({0, min(1, len(at) - 1), len(at) // 2, len(at) - 1})
    packer = Packer("en")
    frames = packer.pack_frames(scene, ticks)
    for packed in frames:
        frame = orjson.loads(packed.text)
        assert set(frame["layers"]) <= set(scene.panels)
        tex = packed.shared[frame["formula"]["math"]["$"]]
        assert set(re.findall(r"#([A-Za-z]\w*)", tex)) <= set(frame["formula"]["values"])
    for plot in scene.panels.values():
        for axis in () if isinstance(plot, Card) else (plot.x, plot.y):
            assert np.isfinite(axis.range).all() and axis.range[0] < axis.range[1]
            assert axis.range[0] > 0 or not axis.log
    message = orjson.loads(DeltaEncoder("en").encode({}, packer.pack_scene(scene), frames))
    formulas = [part for _, part in message["shared"] if isinstance(part, str)]
    assert not [math for math in formulas if "\\" in math], "TeX that was not understood"
    return message


def is_rejected(scene):
    return getattr(scene.frame(0).label, "key", "") == "scene.stopped"


def test_it_has_all_its_text(slug):
    metadata = describe_lesson(find_lesson(slug), "en")
    for part in ("title", "summary", "hint", "model", "objective", "algorithm", "idea"):
        assert get_entry(f"{slug}.{part}")
    assert all(control["label"] or control["place"] == "hidden" for control in metadata["controls"])
    assert all(source["label"] for source in metadata["sources"])
    assert len(metadata["presets"]) >= 3
    for preset in metadata["presets"]:
        assert preset["title"] and preset["question"] and preset["answer"]
        assert preset["correct"] < len(preset["choices"])
    assert get_entry(f"{slug}.derivations")
    for derivation in get_entry(f"{slug}.derivations").values():
        assert len(derivation["math"]) == len(derivation["why"])


def test_each_preset_draws_the_same_every_time(slug):
    lesson = find_lesson(slug)
    for preset in lesson.presets:
        scene = build_preset_scene(slug, preset)
        assert not is_rejected(scene)
        assert encode_scene(scene) == encode_scene(build_preset_scene(slug, preset))
        frame = scene.frame(0)
        for name, panel in scene.panels.items():
            layers = [*panel.layers, *frame.layers.get(name, [])]
            control_names = [layer.sets or () for layer in layers if isinstance(layer, Handle)]
            control_names += [panel.tap or (), [panel.hover]] if isinstance(panel, Plot) else []
            known = {None, "timeline", *lesson.controls.model_fields}
            assert {name for names in control_names for name in names} <= known


def list_strings(value):
    """The strings in a packed scene or frame, without those that the page never renders."""
    if isinstance(value, dict):
        value = [part for key, part in value.items() if key not in ("sets", "name", "layout")]
    if isinstance(value, list):
        return [string for part in value for string in list_strings(part)]
    return [value] if isinstance(value, str) else []


def iterate_scenes(slug):
    """Every preset and source, and the penguins in every view."""
    metadata = describe_lesson(find_lesson(slug), "en")
    yield from (build_preset_scene(slug, preset["name"]) for preset in metadata["presets"])
    views = [c["choices"] for c in metadata["controls"] if c["name"] == "view"]
    for source in metadata["sources"]:
        state = {"source": source["name"], "options": source["options"], "rows": [], "edits": []}
        for view in views[0] if views and source["name"] == "penguins" else [None]:
            controls = source["controls"] | ({"view": view["value"]} if view else {})
            yield build_preset_scene(slug, None, controls, **state)


def test_columns_are_shown_by_their_labels_and_handles_have_distinct_titles(slug):
    names = [name for name in get_entry("datasets.columns") if "_" in name]
    raw_name = re.compile(rf"{'|'.join(names)}|\bx\d+\b|\b[a-z]{{3,}}=[A-Za-z]")
    for scene in iterate_scenes(slug):
        ticks, packer = [0, len(scene.timeline.at) - 1], Packer("zh")
        for packed in (packer.pack_scene(scene), *packer.pack_frames(scene, ticks)):
            strings = list_strings(orjson.loads(packed.text))
            assert not [string for string in strings if raw_name.search(string)]
            assert not {"eruptions", "waiting", "weather", "island", "sex"} & set(strings)
        frame = scene.frame(ticks[-1])
        handles = [h for panel in scene.panels for h in find_layers(scene, frame, panel, Handle)]
        titles = {handle.name: str(handle.title) for handle in handles}
        assert len(set(titles.values())) == len(titles)


def test_a_plot_of_the_rows_has_their_labels_on_its_axes(slug):
    for preset in find_lesson(slug).presets:
        setup, scene = build_preset_setup_and_scene(slug, preset)
        for plot in scene.panels.values():
            if not isinstance(plot, Plot) or not plot.editing or setup.data.classes:
                continue
            for axis, column in zip((plot.x, plot.y), plot.editing.columns, strict=True):
                assert str(axis.label) == str(setup.get_column_label(column))


def test_a_preset_is_independent_only_of_names_that_exist(slug):
    lesson = find_lesson(slug)
    for preset in lesson.presets.values():
        assert set(preset.independent_of) <= {*lesson.controls.model_fields, "seed", "moves"}


def test_each_source_draws(slug):
    for source in describe_lesson(find_lesson(slug), "en")["sources"]:
        state = {"source": source["name"], "options": source["options"], "rows": [], "edits": []}
        scene = build_preset_scene(slug, None, source["controls"], **state)
        assert not is_rejected(scene), source["name"]
        encode_scene(scene)


def test_each_control_draws_at_its_extremes(slug):
    for control in describe_lesson(find_lesson(slug), "en")["controls"]:
        values = [choice["value"] for choice in control["choices"]]
        values += [True, False] if control["type"] == "boolean" else []
        values += [end for end in (control["min"], control["max"]) if end is not None]
        conditions = {name: allowed[0] for name, allowed in control.get("when", {}).items()}
        for value in values:
            scene = build_preset_scene(slug, None, conditions | {control["name"]: value})
            # The norms lesson opens on 12 rows, fewer than the largest k.
            exceeds_rows = (slug, control["name"], value) == ("norms", "k", control["max"])
            assert is_rejected(scene) == exceeds_rows, (control["name"], value)
            encode_scene(scene)


ONE_ROW_ACCEPTED = {"gradient-descent", "least-squares", "norms"}
# The first three rows of their opening data are of one class, or too few to split.
THREE_ROWS_REJECTED = {"compare-classifiers", "logistic-regression", "naive-bayes", "overfitting"}


@pytest.mark.parametrize("remaining_count", [0, 1, 3])
def test_erasing_rows_leaves_a_plot_to_add_to(slug, remaining_count):
    erased_rows = [{"id": row, "values": None} for row in range(remaining_count, 3000)]
    scene = build_preset_scene(slug, rows=erased_rows)
    encode_scene(scene)
    expected = {0: True, 1: slug not in ONE_ROW_ACCEPTED, 3: slug in THREE_ROWS_REJECTED}
    assert is_rejected(scene) == expected[remaining_count]
    if is_rejected(scene):
        assert scene.panels["data"].editing
        assert len(find_layers(scene, scene.frame(0), "data", Points)[0].ids) == remaining_count


@pytest.mark.parametrize(
    "kind", ["one", "many", "offset", "tiny", "twice", "constant", "text", "classes", "large"]
)
def test_own_data_draws_or_says_why_not(slug, kind):
    random = np.random.RandomState(0)
    n, d = 3500 if kind == "large" else 18, {"one": 1, "many": 5}.get(kind, 2)
    labels = np.arange(n) % (3 if kind == "classes" else 2)
    X = random.randn(n, d) + labels[:, None]
    y = X[:, 0] + random.randn(n) if find_lesson(slug).task == "regression" else labels
    if kind == "offset":
        X += 3e8
    if kind == "tiny":
        X *= 1e-7
    if kind == "twice":
        X[:, 1] = X[:, 0]
    if kind == "constant":
        X[:, -1] = 7
    if kind == "text":
        X = [[*row, "ab"[i % 3 == 0]] for i, row in enumerate(X.tolist())]
    scene = build_scene_on_data(
        slug, {"X": X, "y": y, "features": [f"f{j}" for j in range(len(X[0]))]}
    )
    encode_scene(scene)
    assert not is_rejected(scene) or kind in ("one", "constant", "classes")
