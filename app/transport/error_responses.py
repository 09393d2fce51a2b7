"""Every failure as {"code", "field", "message"}, with no traceback."""

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from fitscope.app.common.json_codec import dump_json
from fitscope.app.common.limits import RETRY_AFTER_SECONDS, BusyError
from fitscope.app.common.logs import log
from fitscope.errors import InputError, TooLargeError
from fitscope.text import Message

from .metrics import error_counter


def report_error(error: Exception) -> InputError:
    """Count `error` and return the InputError for the client. Log any other exception type."""
    if not isinstance(error, InputError):
        log.error("A request failed", exc_info=error)
        error = InputError("", Message("server.internal"))
    error_counter.labels(error.message.key).inc()
    return error


def make_error_response(error: Exception) -> Response:
    client_error = report_error(error)
    if isinstance(error, BusyError):
        return _make_response(client_error, 503, {"Retry-After": str(RETRY_AFTER_SECONDS)})
    if isinstance(error, TooLargeError):
        return _make_response(client_error, 413)
    return _make_response(client_error, 422 if client_error is error else 500)


async def handle_framework_error(request: Request, error: Exception) -> Response:
    """Convert FastAPI's and Starlette's exceptions to the API's error format."""
    if isinstance(error, RequestValidationError):
        first_error = error.errors()[0]
        message = Message("server.bad_request", reason=first_error["msg"])
        return make_error_response(InputError(str(first_error["loc"][-1]), message))
    if isinstance(error.__cause__, InputError):  # a limit was exceeded while parsing a form
        return make_error_response(error.__cause__)
    if not isinstance(error, HTTPException):
        return make_error_response(error)
    key = {404: "not_found", 405: "method"}.get(error.status_code, "bad_request")
    message = Message(f"server.{key}", method=request.method, reason=str(error.detail).rstrip("."))
    status = 422 if error.status_code == 400 else error.status_code  # as for any unusable input
    return _make_response(report_error(InputError("", message)), status, dict(error.headers or {}))


def _make_response(
    error: InputError, status: int, headers: dict[str, str] | None = None
) -> Response:
    return Response(dump_json(error.to_json()), status, headers, "application/json")
