"""One question at a time, as structure learners ask them.

On a small graph the search takes a tenth of a microsecond, so what counts is the Python around
it. A batch of one row is therefore set up once, and then written over. Whatever is unusual or
wrong is left to the batch path, which knows the error messages.
"""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from fastsep.engine import memory
from fastsep.engine.compiled import Compiled
from fastsep.kernels.answers import OPEN
from fastsep.kernels.checks import RowRules, first_bad_row
from fastsep.kernels.local.rows import over_rows
from fastsep.kernels.local.single import separate_pair
from fastsep.kernels.method import Method
from fastsep.kernels.questions import SLOTS, UNLIMITED, Questions, SetColumn
from fastsep.kernels.runtime.positions import Positions
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.snapshot import Snapshot

# The most nodes that a question may have to be asked in this way.
ROOM = 256
PLAIN_COLLECTIONS = frozenset((tuple, list, set, frozenset))


class SingleQueryBuffers:
    """The memory for one question at a time, about any graph of a pool."""

    def __init__(self, pool: memory.Pool) -> None:
        self.scratch = pool.take_scratch()
        nodes, ends = memory.int32s(ROOM), np.zeros(len(SLOTS) + 1, np.int64)
        columns = {
            slot: SetColumn(indices=nodes, offsets=ends[i : i + 2]) for i, slot in enumerate(SLOTS)
        }
        self._q = Questions(**columns, stop=np.zeros(1, np.uint8))
        self._answers = memory.new_answers(1, pool.nodes + 1)
        self._ends = ends
        self._bytes = nodes.data
        self.separate_pair: Callable[[Snapshot, Scratch, Any], int] = self._first_pair

    def _first_pair(self, g: Snapshot, scratch: Scratch, nodes: Any) -> int:
        """Other questions should not wait for this kernel, nor later pairs for a look-up."""
        self.separate_pair = separate_pair.entry(Snapshot, Scratch, Positions)
        return self.separate_pair(g, scratch, nodes)

    def ask(
        self, compiled: Compiled, method: Method, rules: RowRules, sets: dict[str, list[int]]
    ) -> tuple[int, list[int]]:
        """The verdict and the set. OPEN if the question is bad or too large."""
        nodes: list[int] = []
        ends = [0]
        for slot in SLOTS:
            nodes += sets.get(slot, ())
            ends.append(len(nodes))
        if len(nodes) > ROOM:
            return OPEN, []
        g, scratch, q, answers = compiled.snapshot, self.scratch, self._q, self._answers
        # Packing into an array is several times as quick as assigning a list to it.
        struct.pack_into(f"{len(nodes)}i", self._bytes, 0, *nodes)
        struct.pack_into(f"{len(ends)}q", self._ends.data, 0, *ends)
        if first_bad_row(g, scratch, q, rules, 0, 1) >= 0:
            return OPEN, []
        q.cut, q.goal, q.shortcuts = method.cut, method.goal, compiled.plan.shortcuts
        answers.verdict[0] = OPEN
        answers.used = answers.credit = 0
        over_rows(method.local)(g, scratch, q, answers, 0, 1, UNLIMITED, 0)
        return int(answers.verdict[0]), answers.pool[: answers.used].tolist()
