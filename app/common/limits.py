"""Limits on requests and messages. Limits on data are in fitscope.limits."""

from typing import Self

from fitscope.errors import InputError
from fitscope.text import Message

MB = 1_000_000
MAX_BODY_BYTES = 100 * MB
MAX_TOTAL_BODY_BYTES = 4 * MAX_BODY_BYTES  # of all large request bodies in memory
MAX_MESSAGE_BYTES = 16 * MB
MAX_TOTAL_MESSAGE_BYTES = 400 * MB  # of all large socket messages in memory
MAX_DEPTH = 32
MAX_LISTS = 3_000_000  # in one request: its rows, and those of its edits
SMALL_BODY_BYTES = 256_000  # parses in 1-2 ms, so it may be parsed on the event loop
RETRY_AFTER_SECONDS = 5
CLIENT_TIMEOUT_SECONDS = 60  # disconnect a client that neither reads nor responds for this long


class BusyError(InputError):
    """The input is valid, but the server is overloaded (HTTP 503)."""

    def __init__(self) -> None:
        super().__init__("", Message("server.busy", seconds=RETRY_AFTER_SECONDS))

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        """Unpickle without the arguments of InputError, so a worker process can raise it."""
        return type(self), ()
