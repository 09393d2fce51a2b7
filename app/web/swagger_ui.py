"""/docs: Swagger UI from our own origin, with no inline script and only relative URLs."""

from functools import cache
from importlib.resources import files
from typing import Any

from fastapi import APIRouter, FastAPI, HTTPException, Request
from fastapi.responses import FileResponse, HTMLResponse
from jinja2 import Template

from fitscope.app.api.routes import describe_request_bodies
from fitscope.text import get_entry

router = APIRouter(include_in_schema=False)

_ASSETS = {
    "swagger-ui-bundle.js": "text/javascript",
    "swagger-ui.css": "text/css",
    "favicon-32x32.png": "image/png",
}


@router.get("/docs")
def get_docs_page() -> HTMLResponse:
    source = (files("fitscope.templates") / "api_docs.html").read_text("utf-8")
    return HTMLResponse(Template(source, autoescape=True).render(t=get_entry))


@router.get("/docs/{name}")
def get_docs_asset(name: str) -> FileResponse:
    if name not in _ASSETS:
        raise HTTPException(404)
    return FileResponse(str(files("fastapi_swagger.resources") / name), media_type=_ASSETS[name])


@router.get("/openapi.json", response_model=None)
def get_openapi(request: Request) -> dict[str, Any]:
    return _build_openapi(request.app)


@cache
def _build_openapi(app: FastAPI) -> dict[str, Any]:
    document = app.openapi()
    for path, body in describe_request_bodies().items():
        document["paths"][path]["post"] |= body
    return document
