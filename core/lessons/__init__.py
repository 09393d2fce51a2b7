"""Each module or package here is a lesson: k_means holds the `LESSON` whose slug is k-means."""

from importlib import import_module
from pkgutil import iter_modules
from typing import get_args

from fitscope.errors import make_unknown_name_error
from fitscope.scene.lesson import Chapter, Lesson

SLUGS = {module.name.replace("_", "-"): module.name for module in iter_modules(__path__)}


def find_lesson(slug: str) -> Lesson:
    if slug not in SLUGS:
        raise make_unknown_name_error("lesson", slug, SLUGS)
    lesson: Lesson = import_module(f".{SLUGS[slug]}", __package__).LESSON
    return lesson


def list_lessons() -> list[Lesson]:
    """Every lesson, in teaching order."""
    chapters = get_args(Chapter)
    lessons = map(find_lesson, SLUGS)
    return sorted(lessons, key=lambda lesson: (chapters.index(lesson.chapter), lesson.order))
