"""The log: one JSON object a line, on standard error."""

import logging
from datetime import UTC, datetime
from traceback import extract_tb
from typing import Any

import orjson

log = logging.getLogger("fitscope")


class WorkerError(RuntimeError):
    """An exception in a worker process. `args` is its `format_trace`: tracebacks do not pickle."""


def format_trace(error: BaseException) -> list[str]:
    """Return the stack frames and type of `error`, without its text, which can quote user data."""
    if isinstance(error, WorkerError):
        return list(error.args)
    frames = extract_tb(error.__traceback__)
    lines = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
    cause = error.__cause__
    return [*(format_trace(cause) if cause else []), *lines, type(error).__name__]


class JsonLinesFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            # asyncio's further lines quote the task and its exception.
            "message": record.getMessage().partition("\n")[0],
            **getattr(record, "log_fields", {}),
        }
        if record.exc_info and record.exc_info[1]:
            line["trace"] = format_trace(record.exc_info[1])
        return orjson.dumps(line).decode()


def configure_logging(level: str) -> None:
    """Libraries log at WARNING and above only: their INFO lines contain addresses and paths."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLinesFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    log.setLevel(level.upper())
