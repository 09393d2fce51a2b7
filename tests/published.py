"""Published reference results, read from a directory beside the checkout."""

import csv
import json
from pathlib import Path

import pytest

REFERENCE_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "reference"
needs_reference = pytest.mark.skipif(
    not REFERENCE_DIRECTORY.is_dir(), reason="../shared/reference is absent"
)


def load_case(name):
    cases = json.loads((REFERENCE_DIRECTORY / "answers.json").read_text("utf-8"))["cases"]
    return next(reference for reference in cases if reference["id"] == name)


def read_records(file_name):
    """Each row as a dict, by header name or, in a .txt file, by column number."""
    with (REFERENCE_DIRECTORY / file_name).open(encoding="utf-8", newline="") as lines:
        rows = [[_parse_cell(text) for text in row] for row in csv.reader(lines) if row]
    header = range(len(rows[0])) if file_name.endswith(".txt") else rows.pop(0)
    return [dict(zip(header, row, strict=True)) for row in rows]


def load_features_and_target(reference):
    """The features and target of a case, as lists, without rows that have missing values."""
    column_names = [
        *reference["features"],
        *([] if reference["target"] is None else [reference["target"]]),
    ]
    rows = [
        row
        for row in read_records(reference["file"])
        if all(row[name] is not None for name in column_names)
    ]
    y = None if reference["target"] is None else [row[reference["target"]] for row in rows]
    return [[row[name] for name in reference["features"]] for row in rows], y


def _parse_cell(text):
    if text in ("NA", "?", ""):
        return None
    try:
        return float(text)
    except ValueError:
        return text
