"""Marks where a formula may break across lines, which browsers do not do for MathML."""

from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

RELATIONS = {*"=≈←→≤≥<>⇒⟹⇔⟺∝"}
SIGNS = {*"+−"}
OPENING, CLOSING = {*"([{⟨"}, {*")]}⟩"}
SCRIPTS = {"msub", "msup", "msubsup"}


def insert_line_breaks(markup: str) -> str:
    """The same formula as nested rows: statements, their clauses ("= a + b"), and their terms
    ("+ b"). A narrow page wraps at the outermost first, and never inside brackets."""
    parts = list(fromstring(markup.replace(' xmlns="http://www.w3.org/1998/Math/MathML"', ""))[0])
    math = Element("math")
    statement = SubElement(math, "mrow")
    clause = SubElement(statement, "mrow")
    term, depth, has_relation = SubElement(clause, "mrow"), 0, False
    term.extend(parts[:1])
    for previous, part in pairwise(parts):
        # In (a + b)², the closing bracket is the base of the power.
        base = previous[0] if previous.tag in SCRIPTS else previous
        depth += (base.text in OPENING) - (base.text in CLOSING)
        after_operand = previous.tag != "mo" or previous.text in CLOSING
        is_gap = previous.tag == "mspace" and previous.get("width") in ("1em", "2em")
        is_factor = previous.text == ")" and part.tag == "mi"
        if not depth and (
            is_gap or is_factor or (after_operand and part.text in RELATIONS | SIGNS)
        ):
            if is_gap:
                statement = SubElement(math, "mrow")
            # A left-hand side stays with its first relation.
            if is_gap or (has_relation and part.text in RELATIONS):
                clause = SubElement(statement, "mrow")
            has_relation = part.text in RELATIONS or (has_relation and not is_gap)
            if part.tag == "mo" and not is_gap:
                part.set("form", "infix")  # first in its row, it would lose its spaces
            term = SubElement(clause, "mrow")
        term.append(part)
    for term in math.findall("mrow/mrow/mrow"):
        # A row of one operator and text would count as an operator, and be spaced as one.
        SubElement(term, "mn")
    return tostring(math, "unicode", short_empty_elements=False)
