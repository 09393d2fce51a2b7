"""The blocks of a card: formulas, tables and sentences."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from latex2mathml.converter import convert

from fitscope.text import format_number

from .layers import Color, Text
from .mathml_line_breaks import insert_line_breaks


class Formula:
    r"""TeX with slots: Formula(r"w \leftarrow #w - #rate \cdot #g", w=1.0, rate=0.1, g=2.0).

    The TeX is converted and sent once, so numbers and all text belong in slots.
    """

    def __init__(self, tex: str, /, **values: object) -> None:
        self.tex = tex
        self.values = values


@dataclass
class Cell:
    value: object
    color: Color | None = None
    strong: bool = False
    sets: Mapping[str, object] | None = None  # controls that a click sets


class Table:
    """Rows of numbers, text or Cells. `current` rows are highlighted; `large` cells fill a card.
    With `row_headers`, each row's first cell is its header."""

    def __init__(
        self,
        header: Sequence[Text],
        rows: Sequence[Sequence[object]],
        current: Sequence[int] = (),
        large: bool = False,
        row_headers: bool = False,
    ) -> None:
        self.header = header
        self.rows = rows
        self.current = [int(row) for row in current]
        self.large = large
        self.row_headers = row_headers


@dataclass
class Note:
    text: Text
    color: Color = "ink"
    kind: str = field(default_factory=lambda: "note", init=False)


Block = Formula | Table | Note


def format_signed_term(value: float) -> str:
    """A term that follows another: "+ 2" or "− 2"."""
    return f"{'−' if value < 0 else '+'} {format_number(abs(value))}"


def format_factor(value: float) -> str:
    """A factor: "2" or "(−2)"."""
    return f"({format_number(value)})" if value < 0 else format_number(value)


_PLAIN_BAR = r'<mo stretchy="false" lspace="0" rspace="0">\1</mo>'
# WebKit draws a stretchy accent inside its letter, and any other far above it. Every browser
# agrees on an explicit box, with the glyph lowered into it.
_ACCENT = (
    '<mpadded height="0.27em" depth="0" lspace="0.06em" voffset="-0.43em">'
    '<mo stretchy="false" lspace="0" rspace="0">{}</mo></mpadded></mover>'
)


@lru_cache(maxsize=2048)
def render_mathml(tex: str) -> str:
    """Only for the project's own TeX: the converter does not escape text."""
    markup = convert(re.sub(r"#([A-Za-z][A-Za-z0-9]*)", r"{\\text{@\1}}", tex))
    markup = re.sub(r"<mtext>@(\w+)</mtext>", r'<mtext data-slot="\1"></mtext>', markup)
    # A bar stretches only where \left or \right asks, and an accent takes its small form.
    markup = re.sub(r"<mo>(&#x02016;|&#x0007C;)</mo>", _PLAIN_BAR, markup)
    # A function's name needs a thin space on each side, but none before a bracket.
    markup = re.sub(
        r"<m[io]>([a-z]{2,})</m[io]>(?=(<mo[^>]*>&#x00028;)?)", _format_function_name, markup
    )
    for entity, glyph in (("&#x0005E;", "ˆ"), ("&#x0007E;", "˜"), ("&#x000AF;", "¯")):
        markup = re.sub(f"<mo[^>]*>{entity}</mo></mover>", _ACCENT.format(glyph), markup)
    markup = markup.replace("<mover>", '<mover accent="true">')
    # WebKit spaces an operator even in a superscript.
    markup = markup.replace("<mo>&#x022A4;</mo>", '<mo lspace="0" rspace="0">⊤</mo>')
    return insert_line_breaks(markup)


def _format_function_name(match: re.Match[str]) -> str:
    return f'<mo lspace="0.17em" rspace="{0 if match[2] else 0.17}em">{match[1]}</mo>'
