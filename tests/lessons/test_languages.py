"""What holds for every language: being a directory of templates/text means being tested here."""

import re
from importlib.resources import files
from string import Formatter

import orjson
import pytest

from fitscope.app.common.language import LANGUAGES
from fitscope.app.lesson.delta_encoding import DeltaEncoder
from fitscope.app.lesson.serialization import Packer
from fitscope.lessons import SLUGS, find_lesson
from fitscope.text import ENGLISH, get_entry, load_catalog
from tests.lessons.scenes import build_preset_scene

TRANSLATED = [language for language in LANGUAGES if language != ENGLISH]
TEX = re.compile(r"\$[^$]+\$")
# Names that any language may keep. Abbreviations and words of under four letters may stay too.
NAMES = re.compile(
    r"Adam|Fisher|Hartigan-Wong|k-means\+\+|Lasso|Lloyd|MacQueen"
    r"|curl|Fitscope|Python|scikit-learn"
    r"|Ctrl|Delete|Enter|Home|PageDown|PageUp"
)


def list_topics(language):
    directory = files("fitscope.templates") / "text" / language
    return sorted(path.name.removesuffix(".toml") for path in directory.iterdir())


def flatten_entries(value, key=""):
    """Every string by its dotted key. An item of a list has its index, so lengths must agree."""
    if isinstance(value, str):
        return {key: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        path: text
        for name, part in parts
        for path, text in flatten_entries(part, f"{key}.{name}" if key else name).items()
    }


def find_placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(TEX.sub("", text)) if name}


def has_words(text):
    prose = re.sub(r"\{\w+\}", "", NAMES.sub("", TEX.sub("", text)))
    return bool(re.search(r"[A-Za-z][a-z]{3,}", prose))


def find_translation_problems(english, translation):
    """What is wrong with one topic's translation, as {key: fault}."""
    source, target = flatten_entries(english), flatten_entries(translation)
    problems = dict.fromkeys(target.keys() - source.keys(), "surplus")
    for key, original in source.items():
        if re.match(r"derivations\.[^.]+\.math\.", key):  # the same in every language
            problems |= {key: "surplus"} if key in target else {}
            continue
        plural = key.removesuffix(".one") + ".other"
        singular = key.endswith(".one") and plural in source
        if key not in target:
            problems |= {} if singular else {key: "missing"}
            continue
        text, required = target[key], find_placeholders(original)
        if not required <= find_placeholders(text) <= required | ({"count"} if singular else set()):
            problems[key] = "placeholders"
        elif sorted(TEX.findall(text)) != sorted(TEX.findall(original)):
            problems[key] = "TeX"
        elif original and not text:
            problems[key] = "missing"
        elif text == original and has_words(text):
            problems[key] = "English"
    return problems


@pytest.mark.parametrize("language", TRANSLATED)
@pytest.mark.parametrize("topic", list_topics(ENGLISH))
def test_a_topic_is_fully_translated(topic, language):
    assert (
        find_translation_problems(load_catalog(topic, ENGLISH), load_catalog(topic, language)) == {}
    )


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_language_has_the_english_topics(language):
    assert list_topics(language) == list_topics(ENGLISH)


ROWS = {"one": "1 row", "other": "{count} rows"}


@pytest.mark.parametrize(
    ("english", "translation", "expected"),
    [
        ({"a": {"b": "Step"}}, {"a": {"c": "步"}}, {"a.b": "missing", "a.c": "surplus"}),
        ({"a": "Step"}, {"a": ""}, {"a": "missing"}),
        ({"a": "Step {step}"}, {"a": "第 {steps} 步"}, {"a": "placeholders"}),
        ({"a": "Step {step}"}, {"a": "步"}, {"a": "placeholders"}),
        ({"a": "Find $x^{2}$"}, {"a": "求 $x^{3}$"}, {"a": "TeX"}),
        ({"a": ["Yes", "No"]}, {"a": ["是"]}, {"a.1": "missing"}),
        ({"a": [["Yes"]]}, {"a": [["是", "否"]]}, {"a.0.1": "surplus"}),
        ({"a": "Step {step}"}, {"a": "Step {step}"}, {"a": "English"}),
        ({"a": "Lloyd: {total} MSE"}, {"a": "Lloyd: {total} MSE"}, {}),
        ({"a": ROWS}, {"a": {"other": "{count} 行"}}, {}),
        ({"a": ROWS}, {"a": {"one": "{count} 行"}}, {"a.other": "missing"}),
        ({"derivations": {"a": {"math": ["x"]}}}, {}, {}),
    ],
)
def test_each_kind_of_problem_is_reported(english, translation, expected):
    assert find_translation_problems(english, translation) == expected


@pytest.mark.parametrize("language", TRANSLATED)
@pytest.mark.parametrize("slug", SLUGS)
def test_a_lessons_page_is_in_the_language(client, slug, language):
    page = client.get(f"/lessons/{slug}", params={"lang": language}).raise_for_status().text
    assert f'lang="{language}"' in page
    assert get_entry(f"{slug}.title", language) in page
    assert get_entry(f"{slug}.hint") not in page


@pytest.mark.parametrize("language", TRANSLATED)
@pytest.mark.parametrize("slug", SLUGS)
def test_each_preset_is_narrated_in_the_language(slug, language):
    for preset in find_lesson(slug).presets:
        scene = build_preset_scene(slug, preset)
        last = len(scene.timeline.at) - 1
        ticks = sorted({round(last * eighth / 8) for eighth in range(9)})
        english, translated = (render_narration(scene, ticks, name) for name in (ENGLISH, language))
        assert english, preset
        for original, sentence in zip(english, translated, strict=True):
            assert sentence and sentence != original, preset


def render_narration(scene, ticks, language):
    """What these ticks say, once all the words of the scene and its frames have rendered."""
    packer = Packer(language)
    message = DeltaEncoder(language).encode(
        {}, packer.pack_scene(scene), packer.pack_frames(scene, ticks)
    )
    return [sentence for frame in orjson.loads(message)["frames"] for sentence in frame["say"]]
