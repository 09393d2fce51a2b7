"""Where a formula may break."""

from xml.etree.ElementTree import fromstring

import pytest
from latex2mathml.converter import convert

from fitscope.scene.mathml_line_breaks import insert_line_breaks


@pytest.mark.parametrize(
    ("tex", "clauses"),
    [
        ("y = -a + b < c", [["y", "=−a", "+b"], ["<c"]]),
        ("p(a + b = c) - d", [["p(a+b=c)", "−d"]]),
        ("(a - b)^2 = c", [["(a−b)2", "=c"]]),
        ("P(a) P(b)", [["P(a)", "P(b)"]]),
        (r"\frac{a + b}{c} \quad d", [["a+bc"], ["d"]]),
    ],
)
def test_only_at_relations_signs_factors_and_gaps_outside_brackets(tex, clauses):
    math = fromstring(insert_line_breaks(convert(tex)))
    actual_clauses = math.findall("mrow/mrow")
    assert [["".join(term.itertext()) for term in clause] for clause in actual_clauses] == clauses
    assert len(math) == 1 + tex.count("quad")
