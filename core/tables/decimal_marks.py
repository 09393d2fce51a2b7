"""Infer the decimal mark (point or comma) when cells such as 1.100 are valid with both."""

from collections.abc import Collection, Iterable, Sequence
from math import log10
from statistics import median
from typing import NamedTuple

from .cells import ParsedNumber

_THOUSANDS_SEPARATORS = {",": ",", ";": "."}  # the conventional one for each delimiter


class MarkEvidence(NamedTuple):
    mark: str | None  # the decimal mark that one column indicates
    proof_count: int  # its distinct cells that are numbers with `mark` only
    ambiguous_text: str | None  # its first cell whose value depends on the mark
    # Whether the cells that prove a mark are a minority, as 2,5 is among 1.125 and 2.375.
    has_outliers: bool = False


def collect_mark_evidence(
    texts: Sequence[str], numbers: Sequence[ParsedNumber | None], delimiter: str
) -> MarkEvidence:
    """Return what one column's distinct cells `texts`, parsed as `numbers`, indicate."""
    proofs: list[str] = []
    ambiguous: dict[str, float] = {}  # the value if the separator is a decimal mark
    magnitudes: list[float] = []  # of the other cells
    for text, number in zip(texts, numbers, strict=True):
        if number is None:
            continue
        point, comma, _ = number
        if point is None or comma is None:
            proofs.append("," if point is None else ".")
        elif point != comma:
            ambiguous[text] = min(abs(point), abs(comma))
            continue
        if value := point or comma:
            magnitudes.append(abs(value))
    mark = proofs[0] if len(set(proofs)) == 1 else None
    if not ambiguous:
        return MarkEvidence(mark, len(proofs), None)
    text = next(iter(ambiguous))
    separator, other_mark = (".", ",") if "." in text else (",", ".")
    has_thousands_groups = _fits_thousands(ambiguous.values(), magnitudes)
    if mark == other_mark and not has_thousands_groups and len(proofs) * 2 <= len(ambiguous):
        return MarkEvidence(None, 0, text, has_outliers=True)
    if not proofs and has_thousands_groups:
        # A program that writes 950 without decimals does not write 1.1 as 1.100.
        is_padded = any(cell.endswith("0") for cell in ambiguous)
        if is_padded or _THOUSANDS_SEPARATORS.get(delimiter) == separator:
            mark = other_mark
    return MarkEvidence(mark, len(proofs), text)


def infer_file_mark(columns: Collection[MarkEvidence], delimiter: str) -> str | None:
    """Return the decimal mark that `columns` prove, if they prove one and not the other."""
    proven = [column for column in columns if column.mark and column.proof_count]
    marks = {column.mark for column in proven}
    # Between commas, a single decimal comma is more likely a typing error than a convention.
    if marks == {","} and delimiter == "," and sum(column.proof_count for column in proven) < 2:
        return None
    return marks.pop() if len(marks) == 1 else None


def _fits_thousands(ambiguous_values: Iterable[float], magnitudes: list[float]) -> bool:
    """Whether 1,000 times `ambiguous_values` is nearer to the column's other values."""
    return bool(magnitudes) and log10(median(magnitudes)) - log10(median(ambiguous_values)) > 1.5
