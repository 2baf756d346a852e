"""A user's own function as a learner's test."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsep.core.arrays import Bytes, Int32s
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Nodes, show
from fastsep.learners.independence.base import (
    INDEPENDENT,
    IndependenceTest,
    checked_alpha,
    names_from,
    sets_of,
)
from fastsep.learners.independence.columns import titled_columns

_NO_ANSWER = INDEPENDENT + 1


class OwnTest(IndependenceTest):
    """A function of your own as a test of independence.

    `function(x, y, given)` gets two of `nodes` and a list of others. It returns True if they are
    independent; or, with `alpha`, a p-value. None and NaN say that it could not tell.

    With `data`, the call is `function(data, x, y, given)`, the nodes are the data's columns unless
    `nodes` names them, and `fs.bootstrap` can resample the rows.

    With `batch=True`, x, y and given are `NodeSets` of positions in `nodes`, and it returns an
    array with an answer for each row. The given sets of one call all have the same size.

    >>> import fastsep as fs
    >>> tests = OwnTest(lambda x, y, given: {x, y} == {"A", "B"} and not given, ["A", "B", "C"])
    >>> fs.pc(tests).graph.edges()
    [('A', '->', 'C'), ('B', '->', 'C')]
    """

    def __init__(
        self,
        function: Callable[..., Any],
        nodes: Nodes | None = None,
        *,
        data: Any = None,
        alpha: float | None = None,
        batch: bool = False,
    ) -> None:
        if not callable(function):
            raise InvalidQuery(f"the test must be a function, not {show(function)}")
        if nodes is None and data is None:
            raise InvalidQuery("say which variables there are, with `nodes` or with `data`")
        self.function = function
        self.data = data
        self.alpha = None if alpha is None else checked_alpha(alpha)
        self.names = titled_columns(data)[0] if nodes is None else names_from(nodes)
        self._is_batch = batch
        if not batch:
            self.least_batch_rows = 16

    @property
    def rows(self) -> int | None:
        """How many rows `data` has, if there is any."""
        return None if self.data is None else len(titled_columns(self.data)[1][0])

    def on_rows(self, rows: NDArray[np.intp]) -> Self:
        if self.data is None:
            return super().on_rows(rows)
        tests = copy.copy(self)
        tests.data = _take(self.data, rows)
        return tests

    def decide(self, table: Int32s, threads: int | None) -> Bytes:
        # The function need not be safe for threads, so it runs on the caller's.
        return self._in_slices(self._decide, table, len(table) if self._is_batch else 1, 1)

    def _decide(self, table: Int32s) -> Bytes:
        data = () if self.data is None else (self.data,)
        if self._is_batch:
            answers = self.function(*data, *sets_of(table))
        else:
            x, y, *given = (self.nodes[v] for v in table[0].tolist())
            answers = [self.function(*data, x, y, given)]
        if not hasattr(answers, "__len__") or len(answers) != len(table):
            raise InvalidQuery(
                f"the test must return an answer for each of {len(table):,} rows, "
                f"not {show(answers)}"
            )
        if isinstance(answers, np.ndarray) and answers.ndim == 1:
            if self.alpha is None and answers.dtype == np.bool_:
                return answers.astype(np.uint8)
            if self.alpha and answers.dtype.kind == "f" and ((answers >= 0) & (answers <= 1)).all():
                return np.asarray(answers > self.alpha, np.uint8)
        return np.array(list(map(self._verdict, table, answers)), np.uint8)

    def _verdict(self, test: Int32s, answer: Any) -> int:
        is_bool = isinstance(answer, bool | np.bool_)
        is_number = isinstance(answer, int | float | np.integer | np.floating) and not is_bool
        if answer is None or (is_number and answer != answer):
            return _NO_ANSWER
        if self.alpha is None and is_bool:
            return int(answer)
        if self.alpha is not None and is_number and 0 <= answer <= 1:
            return int(answer > self.alpha)
        wanted = "a p-value" if self.alpha else "True or False; for p-values, give `alpha`"
        raise InvalidQuery(
            f"the test of {self.spell(test)} returned {show(answer)}, but must return {wanted}"
        )

    def __repr__(self) -> str:
        name = getattr(self.function, "__name__", type(self.function).__name__)
        return f"<OwnTest by {name} on {len(self.names):,} nodes>"


def _take(data: Any, rows: NDArray[np.intp]) -> Any:
    """Some rows of the data, in a table of the same library."""
    if isinstance(data, Mapping):
        return {title: np.asarray(column)[rows] for title, column in data.items()}
    if isinstance(data, list | tuple):
        return [data[i] for i in rows]
    if hasattr(data, "iloc"):
        return data.iloc[rows].reset_index(drop=True)
    return data.take(rows) if hasattr(data, "column_names") else data[rows]
