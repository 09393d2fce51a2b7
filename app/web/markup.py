"""Jinja filters that render a lesson's text and code as HTML. Not safe for user input."""

import re

from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from fitscope.scene.cards import render_mathml


def render_math(tex: str) -> Markup:
    return Markup(render_mathml(tex))


def render_inline(text: str) -> Markup:
    """Text with $TeX$ and **strong** words."""
    parts = text.split("$")
    html = "".join(render_math(part) if i % 2 else escape(part) for i, part in enumerate(parts))
    return Markup(re.sub(r"\*\*(.+?)\*\*", r"<strong>\1</strong>", html, flags=re.DOTALL))


def render_paragraphs(text: str) -> Markup:
    return Markup().join(
        Markup("<p>%s</p>") % render_inline(part) for part in text.strip().split("\n\n")
    )


def highlight_lines(lines: list[str]) -> list[Markup]:
    """Python source as HTML, line by line."""
    html = highlight("\n".join(lines), PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    return [Markup(line) for line in html.splitlines()]
