"""Single questions and short batches, as structure learners send them.

Setting up a `Batch` costs as much as searching for a hundred rows in a small graph. So the kernels'
arguments are made once, and each new call is copied into them. Whatever is unusual, wrong or slow
to answer is left to a `Batch`, which also has the error messages.
"""

from __future__ import annotations

import struct
from collections import defaultdict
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
from fastsep.kernels.questions import SLOTS, UNLIMITED, Questions, SetColumn
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.snapshot import Snapshot

MOST_ROWS = 64
_MOST_MEMBERS = 4096  # of a column
_MOST_FOUND = 1 << 16  # of the answer; only the pages that are written cost memory
_MOST_VISITS = 20_000  # about what a `Batch` costs, which is all that a vain attempt can waste
_ALL_OPEN = bytes([OPEN]) * MOST_ROWS
_idle: dict[tuple[Query[Any], int], list[ShortBatch]] = defaultdict(list)


def _roomy_column(members: int) -> SetColumn:
    return SetColumn(indices=memory.int32s(members), offsets=np.zeros(MOST_ROWS + 1, np.int64))


class ShortBatch:
    """One thread's arguments for a query's kernels, on any graph."""

    def __init__(self, query: Query[Any], method: Method) -> None:
        slots = dict.fromkeys(SLOTS, memory.EMPTY_COLUMN)
        self._slots = []
        for name, role in query.columns.items():
            slots[name] = column = _roomy_column(_MOST_MEMBERS)
            arrays = column.indices.data.cast("B"), column.offsets.data.cast("B")
            self._slots.append((name, role.required, *arrays, column.lengths()))
        self._q = Questions(**slots, cut=method.cut, goal=method.goal, stop=np.zeros(1, np.uint8))
        self._rules = rules_of(query)
        self._shape = query.shape
        self._has_sets = query.has_sets
        self._sets = _roomy_column(_MOST_FOUND)
        self._answers = memory.new_answers(MOST_ROWS, _MOST_FOUND)
        self._verdict_bytes = self._answers.verdict.data
        self._verdicts = self._answers.verdict.view(np.bool_)
        self._idle = _idle[query, id(method)]
        self._check = first_bad_row.entry(Snapshot, Scratch, Questions, RowRules, int, int)
        self._shortcuts = None
        if method.has_shortcuts:
            self._shortcuts = take_shortcuts.entry(Snapshot, Questions, AnswerBuffer, int, int, int)
        self._search = over_rows(method.local).entry(
            Snapshot, Scratch, Questions, AnswerBuffer, int, int, int, int
        )

    @staticmethod
    def take(query: Query[Any], method: Method) -> ShortBatch:
        """One that is this thread's alone until it is given back."""
        try:
            return _idle[query, id(method)].pop()
        except IndexError:
            return ShortBatch(query, method)

    def give_back(self) -> None:
        """Keep it for the next call."""
        self._idle.append(self)

    def load_columns(self, columns: Mapping[str, Any], rows: int) -> int:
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

    def answers(self, compiled: Compiled, rows: int) -> Answers | None:
        """The answers for the loaded columns, or None if a row is bad or the searches take long."""
        if self._has_sets:
            self._answers.size[:] = 0
        budget = UNLIMITED if compiled.plan.path == "short" else _MOST_VISITS
        if not self._settle(compiled, rows, budget):
            return None
        verdicts = self._verdicts[:rows].copy()
        if not self._has_sets:
            return verdicts
        offsets = offsets_of(self._answers.size[:rows])
        self._sets.offsets[: rows + 1] = offsets
        scratch = compiled.pool.take_scratch()
        collect(compiled.snapshot, scratch, self._q, self._answers, self._sets, 0, rows)
        compiled.pool.give_back(scratch)
        sets = NodeSets.adopt(self._sets.indices[: self._answers.used].copy(), offsets)
        return SetAnswers(verdicts, sets) if self._shape is Shape.SEARCH else sets

    def answer_row(self, compiled: Compiled, sets: dict[str, list[int]]) -> tuple[int, list[int]]:
        """The verdict and the set for one question. OPEN if it is bad or too large."""
        for name, _, index_bytes, _, lengths in self._slots:
            positions = sets[name]
            if len(positions) > _MOST_MEMBERS:
                return OPEN, []
            # Packing into an array is several times as quick as assigning a list to it.
            struct.pack_into(f"{len(positions)}i", index_bytes, 0, *positions)
            lengths[0] = len(positions)
            lengths[1] = 1  # one offset: the row is all of the indices
        if not self._settle(compiled, 1, UNLIMITED):
            return OPEN, []
        return self._verdict_bytes[0], self._answers.pool[: self._answers.used].tolist()

    def _settle(self, compiled: Compiled, rows: int, budget: int) -> bool:
        """Check the rows and search for each. False if any is left open."""
        g, q, answers = compiled.snapshot, self._q, self._answers
        self._verdict_bytes[:] = _ALL_OPEN
        answers.credit = budget
        answers.used = 0
        scratch = compiled.pool.take_scratch()
        if self._check(g, scratch, q, self._rules, 0, rows) < 0:
            # A search with no budget tries the shortcuts itself.
            if self._shortcuts and budget < UNLIMITED and compiled.plan.shortcuts:
                self._shortcuts(g, q, answers, 0, rows, _MOST_VISITS)
            self._search(g, scratch, q, answers, 0, rows, budget, 0)
        compiled.pool.give_back(scratch)
        return OPEN not in self._verdict_bytes[:rows].tobytes()
