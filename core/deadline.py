"""A deadline for every run inside a `with` block. Another thread can expire it early."""

from contextvars import ContextVar
from time import monotonic
from typing import Self

_current: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._expires_at = monotonic() + seconds

    @property
    def is_exceeded(self) -> bool:
        return monotonic() >= self._expires_at

    def expire(self) -> None:
        self._expires_at = float("-inf")

    def __enter__(self) -> Self:
        self._token = _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)


def get_remaining_seconds() -> float:
    deadline = _current.get()
    return float("inf") if deadline is None else deadline._expires_at - monotonic()


def is_deadline_exceeded() -> bool:
    deadline = _current.get()
    return deadline is not None and deadline.is_exceeded
