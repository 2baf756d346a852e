"""Short batches, as a learner sends for one edge.

Setting up a `Batch` costs as much as searching for a hundred rows in a small graph. So the kernels'
arguments are made once, and each new batch is copied into them. Whatever is unusual, wrong or slow
to answer is left to a `Batch`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastsep.answers.rows import Answers, SetAnswers
from fastsep.backend.query import Query, Shape
from fastsep.backend.request import EMPTY
from fastsep.core.arrays import offsets_of
from fastsep.core.sets import NodeSets
from fastsep.engine import memory
from fastsep.engine.compiled import Compiled
from fastsep.engine.validate import rules_of
from fastsep.kernels.answers import OPEN, AnswerBuffer
from fastsep.kernels.checks import RowRules, first_bad_row
from fastsep.kernels.collect import collect
from fastsep.kernels.index.shortcuts import take_shortcuts
from fastsep.kernels.local.rows import over_rows
from fastsep.kernels.method import Method
from fastsep.kernels.questions import SLOTS, Questions, SetColumn
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.snapshot import Snapshot

MOST_ROWS = 64
_MOST_MEMBERS = 4096  # of a column, and of the answer
_MOST_VISITS = 20_000  # about what a `Batch` costs, which is all that a vain attempt can waste
_ALL_OPEN = bytes([OPEN]) * MOST_ROWS


def _roomy_column() -> SetColumn:
    return SetColumn(
        indices=memory.int32s(_MOST_MEMBERS), offsets=np.zeros(MOST_ROWS + 1, np.int64)
    )


class ShortBatch:
    """One thread's arguments for a query's kernels, on any graph. The method must have lanes."""

    def __init__(self, query: Query[Any], method: Method) -> None:
        slots = dict.fromkeys(SLOTS, memory.EMPTY_COLUMN)
        self._slots = []
        for name, role in query.columns.items():
            slots[name] = column = _roomy_column()
            arrays = column.indices.data.cast("B"), column.offsets.data.cast("B")
            self._slots.append((name, role.required, *arrays, column.lengths()))
        self._q = Questions(**slots, cut=method.cut, goal=method.goal, stop=np.zeros(1, np.uint8))
        self._rules, self._sets = rules_of(query), _roomy_column()
        self._has_sets, self._is_search = query.shape is not Shape.TEST, query.shape is Shape.SEARCH
        self._answers = memory.new_answers(MOST_ROWS, _MOST_MEMBERS)
        self._verdict_bytes = self._answers.verdict.data
        self._verdicts = self._answers.verdict.view(np.bool_)
        self._check = first_bad_row.entry(Snapshot, Scratch, Questions, RowRules, int, int)
        self._shortcuts = None
        if method.has_shortcuts:
            self._shortcuts = take_shortcuts.entry(Snapshot, Questions, AnswerBuffer, int, int, int)
        self._search = over_rows(method.local).entry(
            Snapshot, Scratch, Questions, AnswerBuffer, int, int, int, int
        )

    def load(self, columns: Mapping[str, Any], rows: int) -> int:
        """Copy columns of `NodeSets`. Gives how many rows they have, or 0 to decline them.

        If `rows` is known, a column of another length is shared by all rows.
        """
        may_share = rows > 0
        for name, is_required, index_bytes, offset_bytes, lengths in self._slots:
            sets = columns[name]
            if type(sets) is not NodeSets:
                if is_required or not (sets is None or (type(sets) is tuple and not sets)):
                    return 0
                sets = EMPTY
            indices, offsets = sets.arrays
            lengths[0] = members = len(indices)
            length = members if offsets is None else len(offsets) - 1
            if members > _MOST_MEMBERS or not 0 < length <= MOST_ROWS:
                return 0
            index_bytes[: 4 * members] = indices.tobytes()
            if sets is EMPTY or (may_share and length != rows):
                lengths[1] = 1
            elif length != (rows := rows or length):
                return 0
            elif offsets is None:
                lengths[1] = 0
            else:
                offset_bytes[: 8 * rows + 8], lengths[1] = offsets.tobytes(), rows + 1
        return rows

    @property
    def visits(self) -> int:
        """What the last searches cost."""
        return _MOST_VISITS - self._answers.credit

    def answer(self, compiled: Compiled, scratch: Scratch, rows: int) -> Answers | None:
        """The answers, or None if a row is bad or the searches take long."""
        g, q, answers = compiled.snapshot, self._q, self._answers
        self._verdict_bytes[:], answers.credit = _ALL_OPEN, _MOST_VISITS
        if self._check(g, scratch, q, self._rules, 0, rows) >= 0:
            return None
        if self._shortcuts and not compiled.is_bare:
            self._shortcuts(g, q, answers, 0, rows, _MOST_VISITS)
        if self._has_sets:
            answers.size[:] = answers.used = 0
            q.shortcuts = not compiled.is_bare
        self._search(g, scratch, q, answers, 0, rows, _MOST_VISITS, 0)
        if OPEN in self._verdict_bytes[:rows].tobytes():
            return None
        verdicts = self._verdicts[:rows].copy()
        if not self._has_sets:
            return verdicts
        self._sets.offsets[: rows + 1] = offsets = offsets_of(answers.size[:rows])
        collect(g, scratch, q, answers, self._sets, 0, rows)
        sets = NodeSets.adopt(self._sets.indices[: answers.used].copy(), offsets)
        return SetAnswers(verdicts, sets) if self._is_search else sets
