"""Counting the bytes that open calls hold, against --max-queued-bytes."""

from fastsep.remote.settings import Limits
from fastsep.remote.status import ServerBusy, TooLarge

# A call that holds no more is never refused for what others hold. --max-calls bounds these.
SMALL_CALL = 16 * 2**10
# One listing can hold some 10 MB, however low the limit is.
_LEAST_FOR_STREAMS = 64 * 2**20


class Budget:
    """Streams are counted apart, so that those that nobody reads cannot shut out requests."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.held = 0
        self.streamed = 0

    def take(self, size: int, own: int = 0) -> None:
        """Count bytes for a call that holds `own` already."""
        limits = self._limits
        limits.require("max_queued_bytes", own + size, "bytes held by one call", TooLarge)
        if own + size > SMALL_CALL:
            total = self.held + size
            limits.require("max_queued_bytes", total, "bytes held by open calls", ServerBusy)
        self.held += size

    def give_back(self, size: int) -> None:
        self.held -= size

    def require_stream_room(self, own: int) -> None:
        """Stop a stream that holds more than its share, if the others hold all. Threads may ask."""
        room, others = max(self._limits.max_queued_bytes, _LEAST_FOR_STREAMS), self.streamed - own
        if others > room and own > room // self._limits.max_calls:
            what = f"{others:,} bytes in unread streams"
            raise self._limits.exceeded("max_queued_bytes", what, ServerBusy)
