"""Files that do not change while the server runs: compressed once, and cached by the browser."""

import gzip
import re
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.metadata import distribution, version
from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

router = APIRouter(include_in_schema=False)

STATIC_DIRECTORY = Path(str(files("fitscope.static")))
# Not `mimetypes`: the Windows registry can map .js to text/plain, which browsers reject.
MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
    ".txt": "text/plain",
}
FILES = {
    path.relative_to(STATIC_DIRECTORY).as_posix(): path
    for path in sorted(STATIC_DIRECTORY.rglob("*"))
    if path.suffix in MEDIA_TYPES
}
# These style sheets are concatenated, in this order, into css/lesson-page.css.
LESSON_STYLES = (
    "theme", "base", "lesson", "panels", "controls", "reading", "phone",
    "own_data_grid", "own_data", "course", "export", "classroom", "modes",
)  # fmt: skip
ASSET_SOURCES = {name: (path,) for name, path in FILES.items()} | {
    "css/lesson-page.css": tuple(FILES[f"css/{name}.css"] for name in LESSON_STYLES)
}
# Static URLs contain this hash, so that browsers can cache the files without revalidation.
CONTENT_HASH = sha256(b"".join(path.read_bytes() for path in FILES.values())).hexdigest()[:10]
CACHE_IMMUTABLE = "max-age=31536000, immutable"
PLOTLY_URL = f"vendor/plotly.min.js?v={version('plotly')}"
# Plotly's bundle is one factory function. In parentheses V8 compiles it eagerly, instead of parsing
# its 5 MB twice. Measured in Chromium 156: about 30% less main-thread time to load it.
_PLOTLY_FACTORY = re.compile(rb"\A(.{,999}? self : this, )(\(\) => \{.*\})(\)\);\s*)\Z", re.DOTALL)


@dataclass(frozen=True)
class Asset:
    body: bytes
    gzipped_body: bytes
    media_type: str
    etag: str

    @classmethod
    def from_bytes(cls, body: bytes, media_type: str) -> Asset:
        return cls(body, gzip.compress(body), media_type, f'W/"{sha256(body).hexdigest()[:20]}"')

    def make_response(self, request: Request, cache_control: str = "no-cache") -> Response:
        headers = {"Cache-Control": cache_control, "Vary": "Accept-Encoding"}
        # Immutable assets do not vary by language, or a language change would refetch Plotly.
        if cache_control != CACHE_IMMUTABLE:
            headers |= {"ETag": self.etag, "Vary": "Accept-Encoding, Accept-Language, Cookie"}
        if request.headers.get("if-none-match") == self.etag:
            return Response(status_code=304, headers=headers)
        if "gzip" not in request.headers.get("accept-encoding", ""):
            return Response(self.body, headers=headers, media_type=self.media_type)
        headers["Content-Encoding"] = "gzip"
        return Response(self.gzipped_body, headers=headers, media_type=self.media_type)


@cache
def _load_asset(name: str) -> Asset:
    return Asset.from_bytes(
        b"".join(map(Path.read_bytes, ASSET_SOURCES[name])), MEDIA_TYPES[Path(name).suffix]
    )


@cache
def _load_plotly() -> Asset:
    path = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    script = Path(str(path)).read_bytes()
    return Asset.from_bytes(_PLOTLY_FACTORY.sub(rb"\1(\2)\3", script), MEDIA_TYPES[".js"])


@router.get("/static/{name:path}")
@router.get("/static-{release}/{name:path}")
async def get_static_file(request: Request, name: str, release: str = "") -> Response:
    if name not in ASSET_SOURCES:
        raise HTTPException(404)
    return _load_asset(name).make_response(
        request, CACHE_IMMUTABLE if release == CONTENT_HASH else "no-cache"
    )


@router.get("/vendor/plotly.min.js")
def get_plotly(request: Request) -> Response:
    return _load_plotly().make_response(request, CACHE_IMMUTABLE)
