"""Answering a batch: check all rows, solve slices side by side, and put the answers together."""

from collections.abc import Mapping
from functools import partial
from itertools import pairwise

import numpy as np

from fastsep.answers.rows import SetAnswers
from fastsep.backend.request import Request
from fastsep.core.arrays import Bools, Bytes, offsets_of
from fastsep.core.control import Control
from fastsep.core.errors import InvalidQuery
from fastsep.core.sets import NodeSets
from fastsep.engine import memory
from fastsep.engine.compiled import Compiled
from fastsep.engine.memory import COST_BITS, UNIT_COSTS
from fastsep.engine.solver import Solver
from fastsep.engine.threads import cores, run_all
from fastsep.engine.validate import find_fault
from fastsep.kernels.answers import AnswerBuffer
from fastsep.kernels.collect import collect
from fastsep.kernels.criteria.preconditions import rule_out
from fastsep.kernels.method import Method
from fastsep.kernels.questions import SetColumn

# A slice is long enough to fill many blocks with its hard rows, and short enough to share out.
_SLICE_ROWS = 65_536
# Handing work to another thread costs about as much as this many visits.
_WORTH_A_THREAD = 60_000
# A long batch is checked before any work is spent on it. One of up to this many visits, about a
# tenth of a second, is checked slice by slice, which avoids a barrier.
_BRIEF = 20_000_000
_POOL_A_ROW = 16


class Batch:
    """Rows on their way through the kernels. They are checked if a user's `request` holds them."""

    def __init__(
        self,
        compiled: Compiled,
        method: Method,
        columns: Mapping[str, NodeSets],
        threads: int | None,
        control: Control,
        request: Request | None = None,
    ) -> None:
        self.compiled, self.method, self.control = compiled, method, control
        self._columns, self._request = columns, request
        self.rows = request.rows if request else max(map(len, columns.values()))
        self.q = memory.questions_of(self.rows, columns, method, control.flag)
        # At most, since a row only gets a local search if that is cheaper than its lane.
        self._visits = self.rows * (4 + compiled.block_cost(method) / compiled.lanes(method))
        self.threads = self._useful(threads or cores())
        self.slices = self._slices()
        self._preconditions = compiled.preconditions(method)
        self._members: dict[int, int] = {}
        costs, names = request and request.costs, compiled.graph.names
        self._costs = costs.units(names, COST_BITS) if costs else UNIT_COSTS

    def _useful(self, threads: int) -> int:
        if self.compiled.plan.slice_rows:
            return threads
        return max(1, min(threads, self.rows // 64, int(self._visits / _WORTH_A_THREAD)))

    def _slices(self) -> list[range]:
        rows, most = self.rows, self.compiled.plan.slice_rows or _SLICE_ROWS
        if self.threads == 1 and rows <= most:
            return [range(rows)]
        count = max(1, -(-rows // (most * self.threads))) * self.threads
        return [range(*ends) for ends in pairwise(rows * i // count for i in range(count + 1))]

    def check(self) -> None:
        """Refuse the batch if any row is bad."""
        threads = self.threads if self.rows > _WORTH_A_THREAD else 1
        faults = run_all(self._fault, self.slices, threads, self.control.cancel)
        if fault := next(filter(None, faults), None):
            raise fault

    def _fault(self, rows: range) -> InvalidQuery | None:
        fault = find_fault(self.compiled, self._request, self.q, rows) if self._request else None
        self.control.check()  # a cancelled check may have stopped early
        return fault

    def verdicts(self) -> Bools:
        """The answers of a test."""
        answers = memory.new_answers(self.rows, pool=0)
        self._solve_all(answers)
        return answers.verdict.view(np.bool_)

    def sets(self) -> SetAnswers:
        """The answers of a search or a closure. A label of 1 says that a set is proven optimal."""
        found, sets, labels = self.labelled_sets()
        return SetAnswers(found, sets, labels.view(np.bool_) if self.method.has_labels else None)

    def labelled_sets(self) -> tuple[Bools, NodeSets, Bytes]:
        """Which rows have a set, the sets, and each row's label if the method gives any."""
        answers = memory.new_answers(self.rows, 1, self.method.has_labels)
        sets = self._collect(answers, self._solve_all(answers))
        return answers.verdict.view(np.bool_), sets, answers.label

    def _solve_all(self, answers: AnswerBuffer) -> list[Solver]:
        if self._visits > _BRIEF:
            self.check()
        solve = partial(self._solve, answers)
        try:
            return run_all(solve, self.slices, self.threads, self.control.cancel)
        except InvalidQuery:
            # An earlier slice may have a bad row too. The error has cancelled this batch's control.
            again = self.compiled, self.method, self._columns, self.threads
            Batch(*again, Control(), self._request).check()
            raise

    def rule_out(self, answers: AnswerBuffer, rows: range) -> None:
        """Answer no in those of some checked rows that fail the graph's preconditions."""
        if self._preconditions is not None:
            row = rows.start
            with self.compiled.scratch() as scratch:
                while row < rows.stop:
                    row = rule_out(self._preconditions, scratch, self.q, answers, row, rows.stop)
                    self.control.check()

    def _solve(self, answers: AnswerBuffer, rows: range) -> Solver:
        if self._visits <= _BRIEF and (bad := self._fault(rows)):
            raise bad
        self.rule_out(answers, rows)

        def admit(members: int) -> None:
            self._members[rows.start] = members
            self.control.admit(sum(list(self._members.values())))

        # Pages that are never touched cost nothing, and a pool that fills up costs a block.
        roomy = _POOL_A_ROW * len(rows) + len(self.compiled.graph.names)
        own = answers
        if len(answers.pool) or len(self.slices) > 1:
            own = memory.with_pool(answers, roomy if len(answers.pool) else 0)
        solver = Solver(
            self.compiled, self.method, self.q, own, rows, self.control, admit, self._costs
        )
        solver.solve()
        admit(solver.members)
        return solver

    def _collect(self, answers: AnswerBuffer, solvers: list[Solver]) -> NodeSets:
        offsets = offsets_of(answers.size)
        out = SetColumn(indices=np.empty(offsets[-1], np.int32), offsets=offsets)

        def fill(solver: Solver) -> None:
            with self.compiled.scratch() as scratch:
                g, rows = self.compiled.snapshot, solver.rows
                collect(g, scratch, self.q, solver.answers, out, rows.start, rows.stop)
            self.control.check()

        threads = self.threads if offsets[-1] > _WORTH_A_THREAD else 1
        run_all(fill, solvers, threads, self.control.cancel)
        return NodeSets.adopt(out.indices, out.offsets)
