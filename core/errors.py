"""Input errors that name the field and the cause."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from itertools import takewhile
from typing import Any

from pydantic import BaseModel, ValidationError

from fitscope.text import ENGLISH, Message, get_entry


class InputError(ValueError):
    """Input that cannot be used. `field` is its path in the experiment, such as "params.k"."""

    def __init__(self, field: str, message: Message) -> None:
        super().__init__(field, message)
        self.field = field
        self.message = message

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else str(self.message)

    def to_json(self, language: str = ENGLISH) -> dict[str, str]:
        message = self.message.render(language)
        return {"code": self.message.key, "field": self.field, "message": message}


class TooLargeError(InputError):
    """Input past a stated limit."""


def format_excerpt(value: object) -> str:
    """The `repr` of a user's value, truncated for a message."""
    text = repr(value)
    return text if len(text) <= 40 else text[:39] + "…"


def make_unknown_name_error(field: str, name: object, known: Collection[str]) -> InputError:
    """The error for a `name` that is not in `known`, with the closest match if there is one."""
    close_matches = get_close_matches(str(name)[:100], list(known), n=1)
    key = "errors.misspelt" if close_matches else "errors.unknown"
    return InputError(
        field, Message(key, name=format_excerpt(name), close=close_matches, known=list(known))
    )


def validate[M: BaseModel](schema: type[M], value: object, field: str = "") -> M:
    """`value` as an instance of `schema`, or an InputError for its first validation error."""
    try:
        return schema.model_validate(value)
    except ValidationError as exception:
        raise _make_validation_error(schema, exception.errors(include_url=False), field) from None


def _is_past_size_limit(error: Mapping[str, Any]) -> bool:
    """Whether a list or a dict is too long. A tuple that is too long has the wrong shape."""
    return bool(error["type"] == "too_long" and error["ctx"]["field_type"] != "Tuple")


def _make_validation_error(schema: type[BaseModel], errors: list[Any], parent: str) -> InputError:
    error = errors[0]
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return cause
    if too_long := next(filter(_is_past_size_limit, errors), None):
        # Within a union, the path ends in the name of a member type.
        parts = [str(part)[:60] for part in (parent, *too_long["loc"]) if part != ""]
        parts = list(takewhile(lambda part: "[" not in part, parts))
        limit = too_long["ctx"]["max_length"]
        message = Message("errors.schema.too_long", name="".join(parts[-1:]), max_length=limit)
        return TooLargeError(".".join(parts), message)
    path = error["loc"]
    # A union fails once for each of its members, under paths that name types, not fields.
    siblings = [other for other in errors if other["loc"][:1] == path[:1]]
    field_schema = schema.model_json_schema().get("properties", {}).get(path[0], {}) if path else {}
    if len(siblings) > 1 and "anyOf" in field_schema:
        path = path[:1]
    else:
        siblings = [error]
    field = ".".join(str(part)[:60] for part in (parent, *path) if part != "")
    if error["type"] == "extra_forbidden" and len(path) == 1:
        return make_unknown_name_error(field, path[0], schema.model_fields)
    values = {"got": format_excerpt(error["input"]), "name": field.rpartition(".")[2]}
    key = f"errors.schema.{error['type']}"
    if len(siblings) == 1 and get_entry(key):
        return InputError(field, Message(key, **{**error.get("ctx", {}), **values}))
    reasons = dict.fromkeys(other["msg"].removeprefix("Value error, ") for other in siblings[:4])
    return InputError(field, Message("errors.invalid", reason="; or ".join(reasons), **values))
