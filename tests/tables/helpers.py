"""Helpers that several table tests share."""

import io

from fitscope import read_table


def read_text(text, **options):
    return read_table(text.encode(), **options)


def get_codes(table):
    """Return the codes of the table's notes, without the "tables." prefix."""
    return [note["code"].removeprefix("tables.") for note in table.notes]


def save_workbook(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
