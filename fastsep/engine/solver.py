"""Settling the rows of one slice, each by whichever path is cheaper.

A block of lanes costs the same whatever it is asked, while a local search costs anything from a
few visits to the whole graph, and which is not known in advance. So each row that has no shortcut
gets a local search whose budget is the price of a lane. The rows that run out are packed into
blocks. On a large graph a block first tries two steps, in which lanes only find the ancestors.
The few rows that the lanes give up on get a local search with no budget.
"""

from collections.abc import Callable

import numpy as np

from fastsep.core.arrays import Int64s
from fastsep.core.control import Control
from fastsep.engine import memory
from fastsep.engine.blocks import borrow_block
from fastsep.engine.compiled import Compiled
from fastsep.kernels.answers import AnswerBuffer
from fastsep.kernels.index.shortcuts import SHORTCUT_COST, find_empty_sets, take_shortcuts
from fastsep.kernels.lanes.rows import (
    BUCKETS,
    Queue,
    Sorting,
    Sweep,
    block_class,
    count_unsettled,
    list_open_rows,
    over_blocks,
    sort_rows,
)
from fastsep.kernels.local.rows import ROW_COST, VISITS_A_CALL, over_rows
from fastsep.kernels.method import Method
from fastsep.kernels.questions import NO_CUT, UNLIMITED, Questions

# What a call for lanes costs before any sweep, in visits.
_CALL_COST = 5000
# Local searches may waste the budget of this many rows; then the budget shrinks by `_BUDGET_RATIO`.
_PILOT_ROWS = 16
_BUDGET_RATIO = 8
# Sorting pays where a lane costs more visits than this.
_WORTH_SORTING = 3
# Two steps pay where a lane costs more visits than this. The first is about this share of a block.
_WORTH_TWO_STEPS, _FIRST_STEP = 100, 1 / 4
# The share of a block that the second step may waste: on one row, and in all.
_ROW_RISK, _RISK = 1 / 8, 1 / 3


class Solver:
    """Fills in a range of rows of a buffer, which it replaces when the pool is full."""

    def __init__(
        self,
        compiled: Compiled,
        method: Method,
        q: Questions,
        answers: AnswerBuffer,
        rows: range,
        control: Control,
        on_growth: Callable[[int], None],
        costs: Int64s,
    ) -> None:
        self.compiled, self.method, self.q, self.control = compiled, method, q, control
        self.answers, self.rows, self._on_growth = answers, rows, on_growth
        self._costs = costs
        self._block_cost = compiled.block_cost(method)
        self._lanes = compiled.lanes(method)
        self._open, self._hard = len(rows), 0
        if compiled.preconditions(method):
            self._recount()

    @property
    def members(self) -> int:
        """How many members the sets of the settled rows have."""
        return self.answers.used

    def solve(self) -> None:
        """Settle every row."""
        path, sweep = self.compiled.plan.path, self.method.lanes
        if sweep is not None and path in ("lanes", "two_step"):
            self._sweep((path == "two_step" and self.method.two_step) or sweep, self._open)
        elif sweep is not None and path != "local":
            self._mix(sweep)
        else:
            self._take_shortcuts(VISITS_A_CALL)
        if self._open or self._hard:
            self._search(UNLIMITED, 0, UNLIMITED)

    def _mix(self, sweep: Sweep) -> None:
        lanes, cost = self._lanes, self._block_cost
        price = int(cost / lanes)
        self._take_shortcuts(price)
        # In a shallow graph floods end soon, so they cost no more than the passes of a cut.
        spares_enough = self.method.cut == NO_CUT or not self.compiled.is_shallow
        two_step = self.method.two_step if price > _WORTH_TWO_STEPS and spares_enough else None
        if two_step is not None and not over_blocks(two_step).is_deferred:
            if self._open >= lanes:
                self._search_while_it_pays(int(price * _FIRST_STEP))
            if self._open >= lanes or not self._avoid_last_block(cost * _FIRST_STEP):
                self._sweep(two_step, self._open)
        if self._open >= lanes:
            self._search_while_it_pays(price)
            # In a shallow graph a block that is not full costs less, so there is none to avoid.
            spare = 0 if self.compiled.is_shallow or cost < _CALL_COST else self._open % lanes
            self._sweep(sweep, self._open - spare)
        if not self._avoid_last_block(cost):
            self._sweep(sweep, self._open)

    def _take_shortcuts(self, price: int) -> None:
        """A pass of its own, so that what shortcuts earn does not pay for searches that fail."""
        if not self.compiled.plan.shortcuts:
            return
        g, start, stop = self.compiled.snapshot, self.rows.start, self.rows.stop
        if self.method.has_shortcuts and price > 2 * SHORTCUT_COST:
            self._open -= take_shortcuts(g, self.q, self.answers, start, stop, price)
        elif self.method.finds_empty_sets:
            self._open -= find_empty_sets(g, self.q, self.answers, start, stop)
            if price > 2 * ROW_COST:  # with no budget, a search tries only its own shortcuts
                self._search(0, price, _PILOT_ROWS * price)
        self.control.check()

    def _search_while_it_pays(self, price: int) -> None:
        """Search locally for as long as it pays: at the full price, then for cheap rows only."""
        for budget in (price - ROW_COST, (price - ROW_COST) // _BUDGET_RATIO):
            if budget <= 0 or self._search(budget, price, _PILOT_ROWS * (budget + ROW_COST)):
                return

    def _avoid_last_block(self, block_cost: float) -> bool:
        """Try to do without a last block that is not full. True if it is no longer needed.

        It costs as much for few rows as for many, so this pays only if every row is settled:
        budgets are generous, and a few failures end the attempt. One row is always left to the
        local search, which is linear and so no dearer than a block.
        """
        cost = int(block_cost + _CALL_COST)
        while (before := self._open) > 1:
            price = cost // before
            budget = min(_BUDGET_RATIO * price, cost // 4)
            if price < 2 * ROW_COST or not self._search(budget, price, 2 * budget):
                return False
            if 2 * self._open > before:
                return False
        return True

    def _search(self, budget: int, price: int, credit: int) -> bool:
        """Try each unsettled row. False if the credit ran out first."""
        run, g = over_rows(self.method.local), self.compiled.snapshot
        row, stop = self.rows.start, self.rows.stop
        self.answers.credit, self.answers.settled = credit, 0
        with self.compiled.scratch() as scratch:
            s = scratch
            if self.method.flows:
                s = memory.flow_scratch(g, scratch, self._costs, self.q.stop)
            while row < stop and self.answers.credit >= 0:
                row = run(g, s, self.q, self.answers, row, stop, budget, price)
                self._between_calls()
        self._open -= self.answers.settled
        if self._hard:
            self._recount()
        return row == stop

    def _sweep(self, sweep: Sweep, count: int) -> None:
        """Give `count` of the open rows to the lanes. Two steps stop once they no longer pay."""
        if not count:
            return
        compiled, run, queue, done = self.compiled, over_blocks(sweep), self._queue(), 0
        g, plan, cost = compiled.snapshot, compiled.plan, self._block_cost
        rows_a_call = self._lanes * max(1, int(VISITS_A_CALL / (cost + _CALL_COST)))
        with borrow_block(block_class(sweep), g, plan, self.control) as block:
            is_forced = plan.path == "two_step"
            self.answers.credit = UNLIMITED if is_forced else int(cost * _RISK)
            if sweep is self.method.two_step:
                block.budget = plan.max_visits if is_forced else int(cost * _ROW_RISK)
            while done < count and self.answers.credit >= 0:
                stop = min(count, done + rows_a_call)
                done = run(g, block, self.q, self.answers, queue, done, stop)
                self._between_calls()
        self._recount()

    def _queue(self) -> Queue:
        """The open rows, in the order in which they get a lane."""
        lanes, count = self._lanes, self._open
        pays = count > lanes and self._block_cost > _WORTH_SORTING * lanes
        # Rows with a set gain nothing, as its ancestors may be anywhere.
        has_sets = len(self.q.z.indices) or len(self.q.given.indices)
        queue = Queue(rows=np.empty(count + 1, np.int64))
        list_open_rows(self.answers, queue, self.rows.start, self.rows.stop)
        if has_sets or not (pays or self.compiled.plan.path in ("lanes", "two_step")):
            return queue
        rows = queue.rows[:count]
        sorting = Sorting(
            rows=rows,
            bucket=np.empty(len(rows), np.uint8),
            start=np.empty(BUCKETS + 1, np.int64),
            into=np.empty_like(rows),
        )
        sort_rows(self.compiled.snapshot, self.q, sorting)
        return Queue(rows=sorting.into)

    def _recount(self) -> None:
        counts = count_unsettled(self.answers, self.rows.start, self.rows.stop)
        self._hard, self._open = divmod(counts, 1 << 32)

    def _between_calls(self) -> None:
        """Between kernel calls: stop if cancelled, and grow the pool if the kernel asked."""
        self.control.check()
        if wanted := self.answers.wanted:
            self._on_growth(wanted)
            size = min(4 * wanted, max(wanted, self.control.max_members))
            self.answers = memory.with_pool(self.answers, size)
