"""Two graphs side by side: their observed nodes, and their edges as they are drawn."""

from collections.abc import Callable, Sequence

import numpy as np

from fastsep.algorithms.pairs import edges_by_pair, ends_of_pairs
from fastsep.answers.distance import EdgeLists
from fastsep.core.arrays import Bools, Int32s, Int64s
from fastsep.core.edges import Ends, mask_of
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Name, Names, show
from fastsep.core.structure import Structure


def require_same_nodes(truth: Structure, learned: Structure) -> None:
    """Refuse graphs whose observed nodes differ by name."""
    if truth.names.nodes == learned.names.nodes and np.array_equal(truth.hidden, learned.hidden):
        return
    ours, theirs = _observed(truth), _observed(learned)
    if ours == theirs:
        return
    for name in (*learned.names.nodes, *truth.names.nodes):
        if (name in ours) != (name in theirs):
            raise InvalidQuery(
                "the graphs must have the same observed nodes, but only the "
                f"{'true' if name in ours else 'learned'} graph observes {show(name)}"
            )


def have_same_nodes(these: Names, those: Names) -> bool:
    """Whether two graphs have the same nodes, hidden ones too, in any order."""
    return these.nodes == those.nodes or set(these.nodes) == set(those.nodes)


def _observed(graph: Structure) -> set[Name]:
    return set(graph.names.nodes) - graph.names.at(graph.hidden.tolist())


def chosen_pairs(n: int, x: Int32s, y: Int32s) -> Callable[[Ends], Bools]:
    """The test of whether a pair has a node of x and a node of y."""
    in_x, in_y = mask_of(n, x), mask_of(n, y)
    return lambda ends: in_x[ends[0]] & in_y[ends[1]] | in_x[ends[1]] & in_y[ends[0]]


class Hamming:
    """Counts the pairs, of a node of `x` and one of `y`, whose edges differ from the true ones.

    Graphs come as a list of edges for each of `EDGE_TYPES`.
    """

    def __init__(self, n: int, truth: Sequence[EdgeLists], x: Int32s, y: Int32s) -> None:
        self._n = n
        self._is_chosen = chosen_pairs(n, x, y)
        pairs, marks = self._marks(truth)
        # The last entry is what a search finds for a pair beyond all the true ones.
        self._pairs, self._true_marks = np.append(pairs, n * n), np.append(marks, 0)

    def distances(self, guesses: Sequence[EdgeLists]) -> Int64s:
        """The count for each of some graphs."""
        keys, marks = self._marks(guesses)
        guess, pairs = np.divmod(keys, max(self._n * self._n, 1))
        at, count = np.searchsorted(self._pairs, pairs), len(guesses[0].start) - 1
        is_extra = self._pairs[at] != pairs
        is_right = ~is_extra & (self._true_marks[at] == marks)
        extra, right = (np.bincount(guess[each], minlength=count) for each in (is_extra, is_right))
        return np.asarray(len(self._pairs) - 1 - right + extra, np.int64)

    def _marks(self, graphs: Sequence[EdgeLists]) -> tuple[Int64s, Int64s]:
        """`edges_by_pair`, for the pairs that count."""
        pairs, marks = edges_by_pair(self._n, graphs)
        counts = self._is_chosen(ends_of_pairs(pairs, self._n))
        return pairs[counts], marks[counts]
