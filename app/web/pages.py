"""The gallery and the lesson pages. Every URL in them is relative, so any prefix works."""

from functools import cache
from importlib.resources import files
from typing import Any

from fastapi import APIRouter, Request, Response
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fitscope.app.common.language import LANGUAGES, get_language
from fitscope.app.lesson.delta_encoding import DeltaEncoder
from fitscope.app.lesson.scene_cache import get_scene
from fitscope.app.lesson.serialization import Packer
from fitscope.errors import InputError
from fitscope.lessons import find_lesson, list_lessons
from fitscope.scene.lesson_metadata import describe_lesson
from fitscope.text import get_entry

from . import markup
from .assets import CONTENT_HASH, FILES, PLOTLY_URL, Asset

router = APIRouter(include_in_schema=False)

_templates = Environment(
    loader=FileSystemLoader(str(files("fitscope.templates"))),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "math": markup.render_math,
    "inline": markup.render_inline,
    "paragraphs": markup.render_paragraphs,
    "highlight_lines": markup.highlight_lines,
}


def _collect_entries(key: str, language: str) -> Any:
    """Return the text entries under `key`, with English for those that have no translation."""
    english = get_entry(key)
    if not isinstance(english, dict) or ("other" in english and len(english) <= 2):
        return get_entry(key, language)
    return {name: _collect_entries(f"{key}.{name}", language) for name in english}


def render_page(template: str, language: str, root: str, **values: Any) -> Asset:
    topics = ["page", "own_data", "export", "video", "classroom"]
    html = _templates.get_template(template).render(
        language=language,
        languages=LANGUAGES,
        root=root,
        static=f"{root}static-{CONTENT_HASH}/",
        t=lambda key, language=language: get_entry(key, language),
        english=lambda key: get_entry(key) or {},
        words={topic: _collect_entries(topic, language) for topic in topics},
        modules=[name for name in FILES if name.endswith(".js")],
        plotly=PLOTLY_URL,
        **values,
    )
    return Asset.from_bytes(html.encode(), "text/html")


@cache
def _render_gallery(language: str) -> Asset:
    return render_page("gallery.html", language, "./", lessons=list_lessons())


@cache
def _render_lesson(slug: str, language: str) -> Asset:
    lesson = find_lesson(slug)
    values = {
        "lesson": lesson,
        "lessons": list_lessons(),
        "outline": describe_lesson(lesson, language),
    }
    return render_page("lesson.html", language, "../", **values)


@cache
def _render_listing(slug: str) -> Asset:
    html = _templates.get_template("listing.html").render(lesson=find_lesson(slug))
    return Asset.from_bytes(html.encode(), "text/html")


@cache
def _render_cover(slug: str, language: str) -> Asset:
    lesson = find_lesson(slug)
    preset, panel, fraction = lesson.cover
    scene = get_scene(lesson.make_preset_state(preset)).scene
    frame = scene.frame(round(fraction * (len(scene.timeline.at) - 1)))
    cover = {"panel": scene.panels[panel], "layers": frame.layers.get(panel, [])}
    message = DeltaEncoder(language).encode({}, Packer(language).pack(cover))
    return Asset.from_bytes(message, "application/json")


@router.get("/")
def get_gallery(request: Request) -> Response:
    return _render_gallery(get_language(request)).make_response(request)


@router.get("/lessons/{slug}")
def get_lesson_page(request: Request, slug: str) -> Response:
    try:
        return _render_lesson(slug, get_language(request)).make_response(request)
    except InputError:
        page = render_page("missing.html", get_language(request), "../")
        return Response(page.body, 404, media_type=page.media_type)


@router.get("/listings/{slug}")
def get_listing(request: Request, slug: str) -> Response:
    return _render_listing(slug).make_response(request)


@router.get("/covers/{slug}")
def get_cover(request: Request, slug: str) -> Response:
    return _render_cover(slug, get_language(request)).make_response(request)
