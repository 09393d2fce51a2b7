"""User-facing text as a key and values, so that a new language needs only a translation.

The key "kmeans.empty_cluster" is the entry `empty_cluster` of templates/text/en/kmeans.toml.
"""

import math
import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import numpy as np

ENGLISH = "en"

_PLURAL_CHOICE = re.compile(r"\{(\w+):([^{}|]*)\|([^{}|]*)\}")


class Message:
    """A text key and its values, which fill the entry's {names}.

    `count` selects the entry's `one` or `other` form. Within a sentence, {n:row|rows} is the first
    word if the value `n` is 1, and otherwise the second.
    """

    __slots__ = ("key", "values")

    def __init__(self, key: str, /, **values: object) -> None:
        self.key = key
        self.values = values

    def __repr__(self) -> str:
        return f"Message({self.key!r}, {self.values!r})"

    def __str__(self) -> str:
        return self.render()

    def render(self, language: str = ENGLISH) -> str:
        template = get_entry(self.key, language)
        if template is None:
            raise KeyError(f"no text for {self.key}")
        if isinstance(template, dict):
            template = template.get("one" if self.values["count"] == 1 else "", template["other"])
        if "|" in template:
            template = _PLURAL_CHOICE.sub(self._select_plural_form, template)
        formatted_values = self.values and {
            k: format_value(value, language) for k, value in self.values.items()
        }
        return template.format_map(formatted_values)  # type: ignore[no-any-return]

    def _select_plural_form(self, match: re.Match[str]) -> str:
        name, singular, plural = match.groups()
        return singular if self.values[name] == 1 else plural


class Messages:
    """Makes messages under one key prefix: Messages("k-means")("sse") has the key "k-means.sse"."""

    __slots__ = ("prefix",)

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix

    def __call__(self, key: str, /, **values: object) -> Message:
        return Message(f"{self.prefix}.{key}", **values)

    def get_section(self, name: str) -> Messages:
        return Messages(f"{self.prefix}.{name}")


@cache
def load_catalog(topic: str, language: str) -> dict[str, Any]:
    path = files("fitscope.templates") / "text" / language / f"{topic}.toml"
    return tomllib.loads(path.read_text("utf-8")) if path.is_file() else {}


@lru_cache(maxsize=8192)
def get_entry(key: str, language: str = ENGLISH) -> Any:
    """The raw entry for `key`: in English if it has no translation, None if there is none."""
    topic, *path = key.split(".")
    node: Any = load_catalog(topic, language)
    for name in path:
        node = node.get(name) if isinstance(node, dict) else None
    return get_entry(key) if not node and language != ENGLISH else node


def format_value(value: object, language: str = ENGLISH) -> str:
    """`value` as text. An array is a vector in parentheses; a list is joined with commas."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return format_number(value) if not math.isnan(value) else format_value(None, language)
    if isinstance(value, Message):
        return value.render(language)
    if value is None:
        return Message("common.undefined").render(language)
    if isinstance(value, np.ndarray):
        joined = format_value(value.tolist(), language)
        return f"({joined})" if value.ndim else joined
    if isinstance(value, (list, tuple)):
        is_text_list = value and isinstance(value[0], (str, Message))
        separator: str = get_entry("common.separator", language) if is_text_list else ", "
        return separator.join([format_value(item, language) for item in value])
    return str(value)


def format_number(value: float, digits: int = 4) -> str:
    """`digits` significant digits, without an exponent from 1e-4 to 1e7."""
    value = float(value) + 0.0  # −0 + 0 is 0
    text = f"{value:.{digits}g}"
    if "e" in text and 1 <= abs(value) < 1e7:
        text = f"{value:.0f}"
    elif "e" in text or "i" in text:
        text = text.replace("e-0", "e-").replace("e+0", "e").replace("+", "").replace("inf", "∞")
    return text.replace("-", "−")
