"""Cutting a batch into the chunks that the client sends, one call each."""

from collections.abc import Mapping
from itertools import pairwise

from fastsep.catalog import Shape
from fastsep.request import Request

# The fewest and the most rows of a chunk. A call costs as much as tens of thousands of tests on a
# small graph, so there chunks must be large. Rows cost more on a larger graph, where smaller chunks
# spread better over replicas. Answers that are sets cost more again, and their size has a limit.
_TEST_ROWS = 65_536, 524_288
_SET_ROWS = 8_192, 32_768
_ROWS_BY_GRAPH_SIZE = 2**31
CHUNK_BYTES = 16 * 2**20
_HEADER_BYTES = 1024

Span = tuple[int, int]


def spans_of(
    request: Request, graph_size: int, limits: Mapping[str, int], replicas: int
) -> list[Span]:
    """The start and stop of each chunk, for a graph with that many nodes and edges."""
    is_test = request.query.shape is Shape.TEST
    fewest, most = _TEST_ROWS if is_test else _SET_ROWS
    wanted = _ROWS_BY_GRAPH_SIZE // (graph_size + 1) // (1 if is_test else 32)
    if replicas > 1:
        wanted = min(wanted, request.rows // (2 * replicas))
    count = -(-request.rows // min(max(wanted, fewest), most, limits["max-rows"])) or 1

    by_row = [sets for sets in request.columns.values() if len(sets) > 1]
    shared = sum(sets.indices.nbytes for sets in request.columns.values() if len(sets) == 1)
    shared += request.costs.nbytes if request.costs else 0
    # Shared sets travel with every chunk, so large ones call for fewer chunks.
    room = min(max(CHUNK_BYTES, shared), limits["max-message-bytes"] - shared - _HEADER_BYTES)

    def fitted(start: int, stop: int) -> list[Span]:
        members = sum(int(s.offsets[stop] - s.offsets[start]) for s in by_row if not s.one_a_row)
        if stop - start <= 1 or room <= 0 or 4 * (members + len(by_row) * (stop - start)) <= room:
            return [(start, stop)]
        return fitted(start, (start + stop) // 2) + fitted((start + stop) // 2, stop)

    ends = pairwise(request.rows * i // count for i in range(count + 1))
    return [span for start, stop in ends for span in fitted(start, stop)]
