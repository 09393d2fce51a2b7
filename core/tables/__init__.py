"""User tables: reading files, inferring each column's role, and selecting training data."""

from pathlib import Path
from typing import IO, Any, Literal, get_args

from fitscope.errors import InputError, format_excerpt
from fitscope.text import Message

from .column import TableColumn
from .column_inference import Guess
from .dates import DateOrder
from .source import read_content
from .table import Selection, Table

__all__ = ["Guess", "Selection", "Table", "TableColumn", "read_table"]


def read_table(
    source: str | Path | bytes | IO[Any],
    *,
    header: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    date_order: DateOrder | None = None,
) -> Table:
    """Read delimited text, ARFF, LIBSVM, xlsx, xls or ods from a path, bytes or an open file.

    The keyword arguments override what is otherwise inferred from the file.
    """
    # Imported here because it loads pandas, which takes longer than the rest of the engine.
    from .dialect import check_encoding
    from .reader import read_bytes

    if decimal not in (None, ".", ","):
        raise InputError("decimal", Message("tables.bad_decimal", got=format_excerpt(decimal)))
    if date_order not in (None, *get_args(DateOrder)):
        raise InputError(
            "date_order", Message("tables.bad_date_order", got=format_excerpt(date_order))
        )
    if encoding is not None:
        check_encoding(encoding)
    return read_bytes(read_content(source), header, decimal, sheet, encoding, date_order)
