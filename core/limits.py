"""The stated limits on size, checked before memory is allocated."""

from fitscope.errors import TooLargeError
from fitscope.text import Message

MAX_ROWS = 1_000_000
MAX_CELLS = 50_000_000  # of any one matrix, after one-hot or polynomial expansion
MAX_CLASSES = 100
MAX_CATEGORIES = 1_000
MAX_EDITS = 200
MAX_HISTORY_NUMBERS = 5_000_000
MAX_STEPS = 1_000_000_000


def check_size(field: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise TooLargeError(field, Message("data.too_many_rows", rows=rows, limit=MAX_ROWS))
    if rows * columns > MAX_CELLS:
        message = Message("data.too_many_cells", rows=rows, columns=columns, limit=MAX_CELLS)
        raise TooLargeError(field, message)
