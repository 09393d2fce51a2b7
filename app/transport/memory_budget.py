"""A limit on the total size of the large messages that all clients hold in memory."""

from fitscope.app.common.limits import SMALL_BODY_BYTES, BusyError


class MemoryBudget:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._reserved_bytes: dict[object, int] = {}

    def reserve(self, owner: object, size: int) -> None:
        """Set the reservation of `owner` to `size` bytes. Raise BusyError if the total would
        exceed `limit`. A size of at most SMALL_BODY_BYTES is not counted."""
        if size <= SMALL_BODY_BYTES:
            self.release(owner)
            return
        growth = size - self._reserved_bytes.get(owner, 0)
        if growth > 0 and sum(self._reserved_bytes.values()) + growth > self.limit:
            raise BusyError
        self._reserved_bytes[owner] = size

    def release(self, owner: object) -> None:
        self._reserved_bytes.pop(owner, None)
