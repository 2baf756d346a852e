"""Answering a batch: check all rows, solve slices side by side, and put the answers together."""

from functools import partial
from itertools import pairwise
from typing import cast

import numpy as np

from fastsep.backend import Answers
from fastsep.catalog import Shape
from fastsep.core.arrays import Bools, offsets_of
from fastsep.core.errors import InvalidQuery
from fastsep.core.sets import NodeSets, SetAnswers
from fastsep.engine import memory
from fastsep.engine.compiled import Compiled
from fastsep.engine.control import Control
from fastsep.engine.memory import COST_BITS, UNIT_COSTS
from fastsep.engine.plan import Method
from fastsep.engine.solver import Solver
from fastsep.engine.threads import cores, run_all
from fastsep.engine.validate import find_fault
from fastsep.kernels.collect import collect, collect_in_order
from fastsep.kernels.criteria.preconditions import rule_out
from fastsep.kernels.questions import AnswerBuffer, Column
from fastsep.request import Request

# A slice is long enough to fill many blocks with its hard rows, and short enough to share out.
_SLICE_ROWS = 65_536
# Handing work to another thread costs about as much as this many visits.
_WORTH_A_THREAD = 60_000
# A long batch is checked before any work is spent on it. One of up to this many visits, about a
# tenth of a second, is checked slice by slice, which spares the threads a meeting.
_BRIEF = 20_000_000
_POOL_A_ROW = 16


class Batch:
    """One request on its way through the kernels."""

    def __init__(
        self,
        compiled: Compiled,
        request: Request,
        method: Method,
        threads: int | None,
        control: Control,
    ) -> None:
        self.compiled, self.request, self.method, self.control = compiled, request, method, control
        self.q = memory.questions_of(request, method, compiled.plan, control.flag)
        # At most, since a row only gets a local search if that is cheaper than its lane.
        self._visits = request.rows * (4 + compiled.block_cost(method) / compiled.lanes)
        self.threads = self._useful(threads or cores())
        self.slices = self._slices()
        self._gate = compiled.gate(method)
        self._members: dict[int, int] = {}
        costs, names = request.costs, compiled.graph.names
        self._costs = UNIT_COSTS if costs is None else costs.units(names, COST_BITS)

    def _useful(self, threads: int) -> int:
        if self.compiled.plan.slice_rows:
            return threads
        return max(1, min(threads, self.request.rows // 64, int(self._visits / _WORTH_A_THREAD)))

    def _slices(self) -> list[range]:
        rows, most = self.request.rows, self.compiled.plan.slice_rows or _SLICE_ROWS
        count = max(1, -(-rows // (most * self.threads))) * self.threads
        return [range(*ends) for ends in pairwise(rows * i // count for i in range(count + 1))]

    def check(self) -> None:
        """Refuse the batch if any row is bad."""
        threads = self.threads if self.request.rows > _WORTH_A_THREAD else 1
        for fault in filter(None, run_all(self._fault, self.slices, threads, self.control.cancel)):
            raise fault

    def _fault(self, rows: range) -> InvalidQuery | None:
        fault = find_fault(self.compiled, self.request, self.q, rows)
        self.control.check()  # a cancelled check may have stopped early
        return fault

    def answer(self) -> Answers:
        """The answers, in the query's shape."""
        if self._visits > _BRIEF:
            self.check()
        shape = self.request.query.shape
        sheet = memory.new_answers(self.request.rows, pool=0 if shape is Shape.TEST else 1)
        solve = partial(self._solve, sheet)
        try:
            solvers = run_all(solve, self.slices, self.threads, self.control.cancel)
        except InvalidQuery:
            # An earlier slice may have a bad row too. The error has cancelled this batch's control.
            Batch(self.compiled, self.request, self.method, self.threads, Control()).check()
            raise
        verdicts = sheet.verdict.view(np.bool_)
        if shape is Shape.TEST:
            return verdicts
        sets = self._collect(sheet, solvers)
        return sets if shape is Shape.CLOSURE else SetAnswers(verdicts, sets, self._guaranteed())

    def _guaranteed(self) -> Bools | None:
        if (proof := self.method.guarantee) is None:
            return None
        batch = Batch(self.compiled, self.request, proof, self.threads, self.control)
        return cast(SetAnswers, batch.answer()).found

    def rule_out(self, sheet: AnswerBuffer, rows: range) -> None:
        """Answer no in those of some checked rows that do not pass the graph's gate."""
        if self._gate is not None:
            row = rows.start
            with self.compiled.scratch() as scratch:
                while row < rows.stop:
                    row = rule_out(self._gate, scratch, self.q, sheet, row, rows.stop)
                    self.control.check()

    def _solve(self, sheet: AnswerBuffer, rows: range) -> Solver:
        if self._visits <= _BRIEF and (bad := self._fault(rows)):
            raise bad
        self.rule_out(sheet, rows)

        def admit(members: int) -> None:
            self._members[rows.start] = members
            self.control.admit(sum(list(self._members.values())))

        # Pages that are never touched cost nothing, and a pool that fills up costs a block.
        roomy = _POOL_A_ROW * len(rows) + len(self.compiled.graph.names)
        own = memory.with_pool(sheet, roomy if len(sheet.pool) else 0)
        solver = Solver(
            self.compiled, self.method, self.q, own, rows, self.control, admit, self._costs
        )
        solver.solve()
        admit(solver.members)
        return solver

    def _collect(self, sheet: AnswerBuffer, solvers: list[Solver]) -> NodeSets:
        offsets = offsets_of(sheet.size)
        out = Column(indices=np.empty(offsets[-1], np.int32), offsets=offsets)
        gather = collect_in_order if self.request.query.sequence else collect

        def fill(solver: Solver) -> None:
            with self.compiled.scratch() as scratch:
                g, rows = self.compiled.snapshot, solver.rows
                gather(g, scratch, self.q, solver.answers, out, rows.start, rows.stop)
            self.control.check()

        threads = self.threads if offsets[-1] > _WORTH_A_THREAD else 1
        run_all(fill, solvers, threads, self.control.cancel)
        return NodeSets.adopt(out.indices, out.offsets)
