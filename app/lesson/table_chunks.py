"""Assembles a user's table from lesson socket messages of at most MAX_CHUNK_BYTES each."""

from hashlib import sha256
from threading import Lock
from typing import Any
from weakref import WeakSet

from fitscope.app.common.limits import MAX_BODY_BYTES, MB, BusyError
from fitscope.errors import InputError, TooLargeError
from fitscope.scene.user_table import UserTable
from fitscope.tables import Table
from fitscope.text import Message

MAX_CHUNK_BYTES = 2 * MB
MAX_TABLE_CELLS = 5_000_000
MAX_TOTAL_TABLE_BYTES = 400 * MB  # the tables of all connections together
CELL_BYTES = 8
COLUMN_BYTES = 500  # overhead of one column in one chunk

_uploads: WeakSet[TableUpload] = WeakSet()
_lock = Lock()


class TableUpload:
    """One connection's table, freed when the connection closes or sends another."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.table: UserTable | None = None  # set by the last chunk
        self.size = 0
        self._chunks: list[Table] = []
        self._row_count = 0
        self._digest = sha256()

    def add_chunk(self, body: bytes, content: Any, first_row: int, is_last: bool) -> None:
        """Append the rows in `content` at index `first_row`. `body` is their raw message."""
        if self.table or first_row != self._row_count:
            raise InputError("first", Message("own_data.out_of_order", row=self._row_count))
        chunk = Table.from_json(content)
        if self._chunks and chunk.schema != self._chunks[0].schema:
            raise InputError("table.columns", Message("own_data.other_columns"))
        self._row_count += len(chunk)
        column_count = len(chunk.columns)
        self.size += max(len(body), column_count * (CELL_BYTES * len(chunk) + COLUMN_BYTES))
        if self._row_count * column_count > MAX_TABLE_CELLS or self.size > MAX_BODY_BYTES:
            limits = {"cells": MAX_TABLE_CELLS, "size": MAX_BODY_BYTES // MB}
            raise TooLargeError("table", Message("own_data.too_large", **limits))
        with _lock:
            _uploads.add(self)
            if sum(upload.size for upload in _uploads) > MAX_TOTAL_TABLE_BYTES:
                raise BusyError
        self._chunks.append(chunk)
        self._digest.update(body)
        if is_last:
            self.table = UserTable(Table.concatenate(self._chunks), self._digest.hexdigest())
            self._chunks = []
