"""One question at a time, as structure learners ask them.

On a small graph the search takes a tenth of a microsecond, so what counts is the Python around
it. A desk is a one-row batch that is set up once and then written over. Whatever is unusual or
wrong is left to the batch path, which knows the error messages.
"""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from fastsep.core.errors import InvalidQuery
from fastsep.engine import memory
from fastsep.engine.compiled import Compiled
from fastsep.engine.plan import Method
from fastsep.kernels.checks import RowRules, first_bad_row
from fastsep.kernels.local.rows import over_rows
from fastsep.kernels.local.single import PairArguments, separate_pair
from fastsep.kernels.questions import OPEN, SLOTS, UNLIMITED, YES, Column, Questions

# The most nodes that a question may have to be asked at a desk.
ROOM = 256
_PACKERS = [struct.Struct(f"{3 + given}i").pack_into for given in range(ROOM - 3)]
_PLAIN_COLLECTIONS = frozenset((tuple, list, set, frozenset))


class Desk:
    """The memory for one question at a time."""

    def __init__(self, compiled: Compiled) -> None:
        self._g, self._plan = compiled.snapshot, compiled.plan
        self._scratch = memory.new_scratch(self._g)
        self.nodes, ends = memory.int32s(ROOM), np.zeros(len(SLOTS) + 1, np.int64)
        shortcuts = self._plan.shortcuts
        columns = {
            slot: Column(indices=self.nodes, offsets=ends[i : i + 2])
            for i, slot in enumerate(SLOTS)
        }
        self._q = Questions(**columns, shortcuts=shortcuts, stop=np.zeros(1, np.uint8))
        self._sheet = memory.new_answers(1, len(compiled.graph.names) + 1)
        self._ends = ends
        self.slip = PairArguments(g=self._g, s=self._scratch, shortcuts=shortcuts, nodes=self.nodes)
        self.buffer = self.nodes.data

    def ask(
        self, method: Method, rules: RowRules, sets: dict[str, list[int]]
    ) -> tuple[int, list[int]]:
        """The verdict and the set. OPEN if the question is bad or too large."""
        nodes: list[int] = []
        ends = [0]
        for slot in SLOTS:
            nodes += sets.get(slot, ())
            ends.append(len(nodes))
        if len(nodes) > ROOM:
            return OPEN, []
        g, scratch, q, sheet = self._g, self._scratch, self._q, self._sheet
        # Packing into an array is several times as quick as assigning a list to it.
        struct.pack_into(f"{len(nodes)}i", self.buffer, 0, *nodes)
        struct.pack_into(f"{len(ends)}q", self._ends.data, 0, *ends)
        if first_bad_row(g, scratch, q, rules, 0, 1) >= 0:
            return OPEN, []
        q.cut, q.goal = method.cut, method.goal
        sheet.verdict[0] = OPEN
        sheet.used = sheet.credit = 0
        over_rows(method.local)(g, scratch, q, sheet, 0, 1, UNLIMITED, 0)
        return int(sheet.verdict[0]), sheet.pool[: sheet.used].tolist()


def separation_test(
    compiled: Compiled, desks: list[Desk], otherwise: Callable[[Any, Any, Any], bool]
) -> Callable[[Any, Any, Any], bool]:
    """`is_separated` for one x and one y, as a closure: its variables are the quickest to read."""
    names = compiled.graph.names
    numbered = isinstance(names.nodes, range)
    # True and 1.0 are no names, but a bare look-up would take them for the name 1.
    position = names.index if numbered or int not in map(type, names.nodes) else names.position
    run = separate_pair.entry(PairArguments)

    def is_separated(x: Any, y: Any, given: Any) -> bool:
        if type(given) not in _PLAIN_COLLECTIONS:
            return otherwise(x, y, given)
        try:
            desk = desks.pop()
        except IndexError:
            desk = Desk(compiled)
        try:
            size = len(given)
            if numbered:
                nodes = (x, y, *given)
                for node in nodes:
                    if type(node) is bool:
                        raise TypeError
                _PACKERS[size](desk.buffer, 0, size, *nodes)
            else:
                _PACKERS[size](
                    desk.buffer, 0, size, position(x), position(y), *map(position, given)
                )
            verdict = run(desk.slip)
        except (InvalidQuery, LookupError, TypeError, struct.error):
            verdict = OPEN
        desks.append(desk)
        return otherwise(x, y, given) if verdict == OPEN else verdict == YES

    return is_separated
