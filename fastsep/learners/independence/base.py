"""The interface that learners ask: a batch of (x, y, given) in, and verdicts out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsep.backend.arguments import batch_request
from fastsep.backend.query import QUERIES
from fastsep.core.arrays import Bools, Bytes, Int32s, first_outside
from fastsep.core.control import Control
from fastsep.core.errors import InvalidGraph, InvalidQuery, LimitExceeded, UnsupportedQuery
from fastsep.core.names import Name, Names, Nodes, each, listed, show
from fastsep.core.sets import NodeSets
from fastsep.core.spelling import spell, spell_list
from fastsep.graph import seam
from fastsep.queries.batches import NodeColumn
from fastsep.queries.functions import checked_threads
from fastsep.queries.separation import is_separated

# The verdicts. Any higher number says that the test could not be made, and why.
DEPENDENT = 0
INDEPENDENT = 1
# At this size the correlation matrix takes 7 GB.
MAX_NODES = 30_000


@dataclass
class Resample:
    """What a bootstrap shares with the searches on one resample, whichever function runs them.

    `control` stops the tests. A search sets the two flags, so that the bootstrap can warn once.
    """

    control: Control
    has_skipped: bool = False
    is_cut_short: bool = False


class IndependenceTest(ABC):
    """What `fs.pc` and `fs.fci` ask: the base of `Oracle`, `FisherZ`, `GSquared` and `OwnTest`.

    `tests(x, y, given)` makes one test, and `tests.batch(x, y, given)` one for each row of some
    columns. True means independent. `nodes` names the variables.

    >>> import fastsep as fs
    >>> tests = fs.Oracle(fs.Graph([("A", "B"), ("B", "C")]))
    >>> tests("A", "C", "B"), tests.batch("A", "C", [[], ["B"]]).tolist()
    (True, [False, True])
    """

    names: Names
    # A search asks at least this many tests at a time, if it has them. Smaller batches cost more
    # calls, and larger ones more tests of pairs that an earlier row has already separated.
    least_batch_rows = 8192
    # Set by a bootstrap. It has a thread for each resample, so the tests then start no more.
    resample: Resample | None = None

    @property
    def nodes(self) -> Sequence[Name]:
        """The variables, in the order that `NodeSets` positions refer to."""
        return self.names.nodes

    def __call__(self, x: Name, y: Name, given: Nodes = ()) -> bool:
        """Whether `x` is independent of `y` given the nodes `given`."""
        try:
            return bool(self.batch([x], [y], [list(each(given))])[0])
        except InvalidQuery as error:
            raise type(error)(error.reason) from None  # one question has no row to name

    def batch(
        self, x: NodeColumn, y: NodeColumn, given: NodeColumn = (), *, threads: int | None = None
    ) -> Bools:
        """A verdict for each row. The columns are as in `fs.batch.is_separated`.

        `x` and `y` have one node in each row. A test that cannot be made is an error.
        """
        checked_threads(threads)
        x, y, given = _columns(self.names, {"x": x, "y": y, "given": given})
        verdicts = np.empty(len(x), np.uint8)
        sizes = given.sizes
        for size in np.unique(sizes).tolist():
            rows = np.flatnonzero(sizes == size)
            sets = given.take(rows).indices.reshape(len(rows), size)
            table = np.column_stack([x.indices[rows], y.indices[rows], sets])
            self._require_distinct(table, rows)
            verdicts[rows] = self.decide(table, threads)
        if (verdicts > INDEPENDENT).any():
            row = int(np.argmax(verdicts > INDEPENDENT))
            test = np.concatenate([x[row], y[row], given[row]])
            raise InvalidQuery(self.why_undecided(test, int(verdicts[row])), row)
        return verdicts.view(np.bool_)

    @abstractmethod
    def decide(self, table: Int32s, threads: int | None) -> Bytes:
        """The verdict on each row of a valid table: the positions of x, y and the given nodes."""

    def why_undecided(self, test: Int32s, verdict: int) -> str:
        """Why a row of a table got neither verdict."""
        return f"the test of {self.spell(test)} gave no answer"

    def spell(self, test: Int32s) -> str:
        """A row of a table, in running text."""
        x, y, *given = (self.nodes[v] for v in test.tolist())
        pair = f"{spell(x)} and {spell(y)}"
        return f"{pair} given {spell_list(given)}" if given else pair

    @property
    def rows(self) -> int | None:
        """How many rows of data the tests rest on, if they rest on any."""
        return None

    def on_rows(self, rows: NDArray[np.intp]) -> Self:
        """The same tests on these rows of the data, which may repeat."""
        raise UnsupportedQuery(f"{self!r} has no rows of data to resample")

    def _in_slices(
        self, decide: Callable[[Int32s], Bytes], table: Int32s, rows: int, threads: int | None
    ) -> Bytes:
        """`decide` for each slice of so many rows, on threads. Ctrl-C stops it between slices."""
        control = self.resample.control if self.resample else Control()

        def decide_slice(start: int) -> Bytes:
            control.check()
            return decide(table[start : start + rows])

        if len(table) <= rows:
            return decide_slice(0)
        threads = 1 if self.resample else threads or seam.engine.cores()
        starts = range(0, len(table), rows)
        return np.concatenate(seam.engine.run_all(decide_slice, starts, threads, control.cancel))

    def _require_distinct(self, table: Int32s, rows: NDArray[np.intp]) -> None:
        ordered = np.sort(table, axis=1)
        for i, j in np.argwhere(ordered[:, 1:] == ordered[:, :-1])[:1].tolist():
            twice = show(self.nodes[ordered[i, j]])
            raise InvalidQuery(f"a test names {twice} more than once", int(rows[i]))


def _columns(names: Names, arguments: dict[str, Any]) -> list[NodeSets]:
    """The columns x, y and given as positions in range, with a row for each test."""
    request = batch_request(QUERIES[is_separated.__name__], names, arguments)
    if request.unreadable:
        raise request.unreadable
    columns = []
    for name in arguments:
        column = request.columns[name]
        if len(column) != request.rows:
            column = column.take(np.zeros(request.rows, np.intp))
        if (at := first_outside(column.indices, len(names))) is not None:
            reason = f"{name} holds position {column.indices[at]}, but there are {len(names)} nodes"
            raise InvalidQuery(reason, column.row_of(at))
        if name != "given" and (column.sizes != 1).any():
            row = int(np.argmax(column.sizes != 1))
            raise InvalidQuery(f"a test takes one node as {name}, not {column.sizes[row]}", row)
        columns.append(column)
    return columns


def sets_of(table: Int32s) -> tuple[NodeSets, NodeSets, NodeSets]:
    """A copy of a table's columns x, y and given."""
    offsets = np.arange(len(table) + 1) * (table.shape[1] - 2)
    return (
        NodeSets.adopt(table[:, 0].copy()),
        NodeSets.adopt(table[:, 1].copy()),
        NodeSets.adopt(table[:, 2:].flatten(), offsets),
    )


def checked_alpha(alpha: float) -> float:
    """The significance level of a test."""
    if not isinstance(alpha, Real) or not 0 < alpha < 1:
        raise InvalidQuery(f"alpha must be between 0 and 1, not {show(alpha)}")
    return float(alpha)


def names_from(nodes: Nodes) -> Names:
    """The names that a caller gives the variables."""
    try:
        return Names(listed(nodes))
    except InvalidGraph as error:
        raise InvalidQuery(str(error)) from None


def require_few_enough(names: Names) -> None:
    """Refuse more variables than a table of all their pairs can be kept for."""
    if len(names) > MAX_NODES:
        raise LimitExceeded(
            f"{len(names):,} variables are past the limit of {MAX_NODES:,}; "
            "the data must have a row for each observation, and a column for each variable"
        )


def checked_tests(tests: object) -> IndependenceTest:
    """The argument `tests` of a learner. There is no default, as each test assumes something."""
    if isinstance(tests, IndependenceTest):
        return tests
    if isinstance(tests, type) and issubclass(tests, IndependenceTest):
        raise InvalidQuery(f"a learner takes {tests.__name__}(...), and not the class itself")
    if callable(tests):
        raise InvalidQuery(
            "a function does not say which variables there are, so pass OwnTest(function, nodes); "
            "add batch=True if it takes many tests at once, and alpha= if it returns p-values"
        )
    raise InvalidQuery(
        f"a learner takes tests of independence, not {type(tests).__name__}: "
        "FisherZ(data) for numbers, GSquared(data) for categories, Oracle(graph), "
        "or OwnTest(function, nodes)"
    )
