"""Cutting a batch into the chunks that the client sends, one call each."""

from collections import deque
from collections.abc import Mapping
from itertools import pairwise

from fastsep.answers.rows import Answers, members_in
from fastsep.backend.request import Request
from fastsep.core.control import MAX_MEMBERS, Control

# The fewest and the most rows of a chunk. On a small graph, one call costs as much as tens of
# thousands of tests, so chunks must be large. On a larger graph rows cost more, and smaller chunks
# spread better over replicas. Rows whose answers are sets cost more still, and the server limits
# the size of an answer.
_TEST_ROWS = 65_536, 524_288
_SET_ROWS = 8_192, 32_768
_ROWS_BY_GRAPH_SIZE = 2**31
CHUNK_BYTES = 16 * 2**20
_HEADER_BYTES = 1024

# Calls in flight to each replica.
IN_FLIGHT = 4
_CHUNK_MEMBERS = 2**24

Span = tuple[int, int]


class Cutter:
    """Hands out the rows of a batch in order, and learns from the answers how many fit a call."""

    def __init__(
        self, request: Request, graph_size: int, limits: Mapping[str, int], replicas: int
    ) -> None:
        self.left = deque(_spans(request, graph_size, limits, replicas))
        self._most_rows = request.rows
        self._members = 0
        fitting = limits["max-answer-size"] // 2, _share_of_queue(limits) // 4
        self._wanted_members = min(_CHUNK_MEMBERS, *fitting)

    def take(self) -> Span:
        start, stop = self.left.popleft()
        if stop - start > self._most_rows:
            self.left.appendleft((start + self._most_rows, stop))
            stop = start + self._most_rows
        return start, stop

    def answered(self, answers: Answers) -> None:
        members = members_in(answers)
        self._members += members
        Control(MAX_MEMBERS).admit(self._members)
        self._most_rows = min(2 * self._most_rows, _TEST_ROWS[1])
        if members:
            fitting = len(answers) * self._wanted_members // members
            self._most_rows = max(1, min(self._most_rows, fitting))

    def too_large(self, spans: list[Span]) -> None:
        """Take back a span that the server refused, and those that were taken after it."""
        self._most_rows = max(1, (spans[0][1] - spans[0][0]) // 4)
        self.left.extendleft(reversed(spans))


def _share_of_queue(limits: Mapping[str, int]) -> int:
    """Bytes for one request or answer, such that one client leaves room for others."""
    return limits["max-queued-bytes"] // (2 * IN_FLIGHT)


def _spans(
    request: Request, graph_size: int, limits: Mapping[str, int], replicas: int
) -> list[Span]:
    """The start and stop of each chunk, for a graph with that many nodes and edges."""
    is_test = not request.query.has_sets
    fewest, most = _TEST_ROWS if is_test else _SET_ROWS
    wanted = _ROWS_BY_GRAPH_SIZE // (graph_size + 1) // (1 if is_test else 32)
    if replicas > 1:
        wanted = min(wanted, request.rows // (2 * replicas))
    count = -(-request.rows // min(max(wanted, fewest), most, limits["max-rows"])) or 1

    by_row = [sets for sets in request.columns.values() if len(sets) > 1]
    shared = sum(sets.indices.nbytes for sets in request.columns.values() if len(sets) == 1)
    shared += request.costs.nbytes if request.costs else 0
    # Shared sets travel with every chunk, so large ones call for fewer chunks.
    wanted_bytes = max(min(CHUNK_BYTES, _share_of_queue(limits)), shared)
    room = min(wanted_bytes, limits["max-message-bytes"] - shared - _HEADER_BYTES)

    numbers_a_row = len(by_row) + (request.member is not None)

    def fitted(start: int, stop: int) -> list[Span]:
        members = sum(int(s.offsets[stop] - s.offsets[start]) for s in by_row if not s.one_a_row)
        if stop - start <= 1 or room <= 0 or 4 * (members + numbers_a_row * (stop - start)) <= room:
            return [(start, stop)]
        return fitted(start, (start + stop) // 2) + fitted((start + stop) // 2, stop)

    ends = pairwise(request.rows * i // count for i in range(count + 1))
    return [span for start, stop in ends for span in fitted(start, stop)]
