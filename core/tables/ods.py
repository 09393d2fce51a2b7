"""The size and merged cells of an ods workbook, which Calamine neither limits nor reports."""

from dataclasses import dataclass, field
from typing import IO
from xml.parsers import expat

# The zero-based (row, column) of a range's first and last cell.
CellRange = tuple[tuple[int, int], tuple[int, int]]

_CELL_TAGS = ("table:table-cell", "table:covered-table-cell")
_VALUE_ATTRIBUTES = {
    *("office:value-type", "office:value", "office:string-value", "office:boolean-value"),
    *("office:date-value", "office:time-value", "table:formula"),
}


@dataclass
class OdsSheet:
    name: str
    height: int = 0  # of the values, counted from cell A1
    width: int = 0
    text_size: int = 0  # characters, with repeated cells, rows and spaces expanded
    merged_ranges: list[CellRange] = field(default_factory=list)


class _Scanner:
    """Expat handlers that track the position of each cell through the repeat counts."""

    def __init__(self) -> None:
        self.sheets: list[OdsSheet] = []
        self.row_start = self.row_end = self.column_end = self.copy_count = self.table_depth = 0

    def start_element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.table_depth += 1
            if self.table_depth == 1:
                self.sheets.append(OdsSheet(attributes.get("table:name", "")))
                self.row_end = 0
        elif tag == "table:table-row":
            self.row_start, self.column_end = self.row_end, 0
            self.row_end += _get_count(attributes, "table:number-rows-repeated")
        elif tag in _CELL_TAGS:
            self._start_cell(attributes)
        elif tag == "text:s" and self.copy_count:
            self.sheets[-1].text_size += self.copy_count * _get_count(attributes, "text:c")

    def end_element(self, tag: str) -> None:
        self.table_depth -= tag == "table:table"
        if tag in _CELL_TAGS:
            self.copy_count = 0

    def count_text(self, text: str) -> None:
        if self.copy_count:
            self.sheets[-1].text_size += self.copy_count * len(text)

    def _start_cell(self, attributes: dict[str, str]) -> None:
        row, column, sheet = self.row_start, self.column_end, self.sheets[-1]
        self.column_end += _get_count(attributes, "table:number-columns-repeated")
        if _VALUE_ATTRIBUTES.isdisjoint(attributes):
            return
        sheet.height, sheet.width = self.row_end, max(sheet.width, self.column_end)
        self.copy_count = (self.row_end - row) * (self.column_end - column)
        for name in ("office:string-value", "table:formula"):
            self.count_text(attributes.get(name, ""))
        if (row_span := _get_count(attributes, "table:number-rows-spanned")) > 1:
            sheet.merged_ranges.append(((row, column), (row + row_span - 1, column)))


def scan_ods_sheets(xml: IO[bytes]) -> list[OdsSheet]:
    """Describe each sheet in `xml`, the workbook's content.xml."""
    scanner, parser = _Scanner(), expat.ParserCreate()
    parser.StartElementHandler = scanner.start_element
    parser.EndElementHandler = scanner.end_element
    parser.CharacterDataHandler = scanner.count_text
    parser.ParseFile(xml)
    return scanner.sheets


def _get_count(attributes: dict[str, str], name: str) -> int:
    return max(1, int(attributes.get(name, 1)))
