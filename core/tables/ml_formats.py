"""Weka's ARFF and LIBSVM's sparse format, the text formats of machine learning data sets."""

import csv
import io
import re
from itertools import islice
from typing import NamedTuple

import numpy as np

from fitscope.errors import format_excerpt
from fitscope.text import Message

from .column import TableColumn
from .dialect import SAMPLE_BYTES, Dialect
from .source import check_shape, make_file_error

_ARFF_START = re.compile(rb"(?i)(?:\s|%[^\n]*+)*+@relation\b")
_ARFF_DATA = re.compile(rb"(?im)^[ \t]*@data\b.*")
_ARFF_ATTRIBUTE = re.compile(
    r"""(?im)^[ \t]*@attribute[ \t]+(?:'([^'\n]*)'|"([^"\n]*)"|([^\s{]+))[ \t]*(\{?)"""
)
_NUMBER = rb"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?"
_LIBSVM_LINE = re.compile(rb"\s*%b(?:[ \t]+(?:qid|\d{1,9}):%b)*+\s*" % (_NUMBER, _NUMBER))
_TIME_OF_DAY = re.compile(rb"[012]?\d:[0-5]\d")
_PROBE_LINE_COUNT = 20


class ArffFile(NamedTuple):
    content: bytes  # as CSV with a header; each row keeps its line number
    dialect: Dialect
    nominal_indices: set[int]


def convert_arff(content: bytes) -> ArffFile | None:
    """Rewrite `content` as CSV, or return None if it is not ARFF."""
    if not _ARFF_START.match(content, 0, SAMPLE_BYTES):
        return None
    marker = _ARFF_DATA.search(content)
    declarations = content[: marker.start()].decode() if marker else ""
    attributes = _ARFF_ATTRIBUTE.findall(declarations)
    if not marker or not attributes:
        raise make_file_error("no_rows")
    body = re.sub(rb"(?m)^[ \t]*%.*", b"", content[marker.end() :])
    if re.search(rb"(?m)^[ \t]*\{", body):
        raise make_file_error("other_format", kind=Message("tables.formats.sparse_arff"))
    quote = '"' if re.search(rb'(?m)(^|[,\t]) ?"', body) else "'"
    dialect = Dialect("," if b"," in body else " ", quote)
    header = io.StringIO()
    csv.writer(header, delimiter=dialect.delimiter, quotechar=quote, lineterminator="").writerow(
        "".join(attribute[:3]) for attribute in attributes
    )
    padding = b"\n" * declarations.count("\n")
    nominal_indices = {j for j, attribute in enumerate(attributes) if attribute[3]}
    return ArffFile(padding + header.getvalue().encode() + body, dialect, nominal_indices)


def is_libsvm(content: bytes) -> bool:
    """Whether the first lines are a label followed by index:value pairs."""
    lines = [line.partition(b"#")[0] for line in islice(io.BytesIO(content), _PROBE_LINE_COUNT)]
    lines = [line for line in lines if line.strip()]
    if not all(map(_LIBSVM_LINE.fullmatch, lines)):
        return False
    return not all(_TIME_OF_DAY.fullmatch(pair) for line in lines for pair in line.split()[1:])


def read_libsvm(content: bytes) -> list[TableColumn]:
    """Return a column named label, and a column for each index. An absent index means 0."""
    labels: list[float] = []
    row_indices, feature_indices, values = [], [], []
    for line_number, raw_line in enumerate(io.BytesIO(content), 1):
        if not (line := raw_line.partition(b"#")[0].strip()):
            continue
        if not _LIBSVM_LINE.fullmatch(line):
            raise make_file_error("bad_libsvm", line=line_number, got=format_excerpt(line.decode()))
        label, *pairs = line.split()
        for index, _, value in (pair.partition(b":") for pair in pairs):
            if index != b"qid":
                row_indices.append(len(labels))
                feature_indices.append(int(index))
                values.append(float(value))
        labels.append(float(label))
    indices = range(min(1, min(feature_indices, default=1)), max(feature_indices, default=0) + 1)
    check_shape("file", len(labels), len(indices) + 1)
    matrix = np.zeros((len(indices) + 1, len(labels)))
    matrix[0] = labels
    matrix[np.array(feature_indices, dtype=np.intp) - indices.start + 1, row_indices] = values
    if not np.isfinite(matrix).all():
        raise make_file_error("not_table")
    names = ["label", *(f"x{index}" for index in indices)]
    return [TableColumn(name, "number", row) for name, row in zip(names, matrix, strict=True)]
