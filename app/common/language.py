"""Language negotiation."""

from importlib.resources import files

from starlette.requests import HTTPConnection

from fitscope.text import ENGLISH

_TEXT_DIRECTORY = files("fitscope.templates") / "text"
LANGUAGES = sorted(directory.name for directory in _TEXT_DIRECTORY.iterdir() if directory.is_dir())


def get_language(request: HTTPConnection) -> str:
    """Return the first supported language in `?lang=`, the `lang` cookie and Accept-Language."""
    accepted = request.headers.get("accept-language", "").split(",")
    for tag in [request.query_params.get("lang", ""), request.cookies.get("lang", ""), *accepted]:
        if (language := tag.split(";")[0].split("-")[0].strip().lower()) in LANGUAGES:
            return language
    return ENGLISH
