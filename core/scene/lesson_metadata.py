"""What the page needs to know of a lesson before any scene: controls, sources and presets."""

from typing import Any

from fitscope.text import get_entry

from .build import build_setup
from .controls import describe_controls
from .lesson import Lesson
from .source import Options, Source


def describe_lesson(lesson: Lesson, language: str) -> dict[str, Any]:
    slug = lesson.slug
    return {
        "slug": slug,
        "title": get_entry(f"{slug}.title", language),
        "task": lesson.task,
        "features": build_setup(
            lesson, lesson.make_preset_state()
        ).data.d,  # in the first preset's data
        "seeded": lesson.seeded,
        "text_coding": lesson.text_coding,
        "binary_only": lesson.binary_only,
        "controls": describe_controls(lesson.controls, [f"{slug}.controls", "controls"], language),
        "sources": [_describe_source(lesson, *item, language) for item in lesson.sources.items()],
        "presets": [
            {
                "name": name,
                "at": preset.at,
                "correct": preset.correct,
                "independent_of": list(preset.independent_of),
                "state": lesson.make_preset_state(name).model_dump(mode="json"),
                **{
                    part: get_entry(f"{slug}.presets.{name}.{part}", language)
                    for part in ("title", "question", "choices", "answer")
                },
            }
            for name, preset in lesson.presets.items()
        ],
    }


def _describe_source(lesson: Lesson, name: str, source: Source, language: str) -> dict[str, Any]:
    options = source.get_adjustable_options(lesson.task)
    sliders = [
        c for c in describe_controls(Options, ["controls.data"], language) if c["name"] in options
    ]
    for slider in sliders:
        if slider["name"] == "noise":
            slider["max"] = 4 * options["noise"] or 1
    dataset = f"datasets.{source.data.get('dataset')}"
    return {
        "name": name,
        "label": get_entry(f"{lesson.slug}.sources.{name}", language)
        or get_entry(f"{dataset}.title", language),
        "credit": get_entry(f"{dataset}.credit", language),
        "controls": dict(source.controls),
        "options": options,
        "sliders": sliders,
    }
