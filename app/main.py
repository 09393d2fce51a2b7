"""The FastAPI application: routers and middleware."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from starlette.exceptions import HTTPException

from fitscope.app.api import routes, train_socket, uploads
from fitscope.app.common.settings import get_settings
from fitscope.app.lesson import socket
from fitscope.app.rooms import routes as rooms
from fitscope.app.transport import metrics
from fitscope.app.transport.error_responses import handle_framework_error
from fitscope.app.transport.middleware import RequestLimitMiddleware, add_security_headers
from fitscope.app.web import assets, pages, share, swagger_ui


def create_app(host: str = "") -> FastAPI:
    """`host` is the address that the server listens on, if that is known."""
    app = FastAPI(
        title="Fitscope",
        version=version("fitscope"),
        summary="Classical machine learning, one step at a time.",
        servers=[{"url": "."}],  # relative, so that /docs works under any path prefix
        openapi_url=None,  # FastAPI's own pages load from a CDN; see swagger_ui.py
        exception_handlers=dict.fromkeys(
            [HTTPException, RequestValidationError], handle_framework_error
        ),
    )
    app.state.host = host
    services = (routes, uploads, swagger_ui, train_socket, socket, rooms, share, metrics)
    for module in (*services, assets, pages):
        app.include_router(module.router)
    app.add_middleware(RequestLimitMiddleware)
    if origins := get_settings().allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            expose_headers=["Retry-After"],
        )
    app.add_middleware(add_security_headers)
    app.add_middleware(metrics.add_request_metrics)
    return app
