"""Settling the rows of one slice, each by whichever path is cheaper.

A block of lanes costs the same whatever it is asked, while a local search costs anything from a
few visits to the whole graph, and which is not known in advance. So each row first gets a local
search whose budget is the price of a lane. The rows that run out are packed into blocks, and the
few that the lanes give up on get a local search with no budget.
"""

from collections.abc import Callable

import numpy as np

from fastsep.arrays import Bytes, Int64s
from fastsep.engine import memory
from fastsep.engine.compiled import Compiled
from fastsep.engine.control import Control
from fastsep.engine.network import network_of
from fastsep.engine.plan import Method
from fastsep.kernels.lanes.rows import Sweep, over_blocks
from fastsep.kernels.local.rows import VISITS_A_CALL, over_rows
from fastsep.kernels.questions import OPEN, USED, WANTED, WORK, Questions, Sheet

UNLIMITED = 1 << 62
# In visits: what starting and clearing up a local search costs, and what a call for lanes costs.
_ROW_COST = 12
_CALL_COST = 5000
# Rows tried before judging whether local searches pay, and how the budget shrinks if they do not.
_PILOT_ROWS = 32
_THRIFT = 8


class Solver:
    """Fills in a range of rows of a sheet, which it replaces when the pool is full."""

    def __init__(
        self,
        compiled: Compiled,
        method: Method,
        q: Questions,
        sheet: Sheet,
        rows: range,
        control: Control,
        on_growth: Callable[[int], None],
        costs: Int64s,
    ) -> None:
        self.compiled, self.method, self.q, self.control = compiled, method, q, control
        self.sheet, self.rows, self._on_growth = sheet, rows, on_growth
        self._costs = costs
        self._block_cost = compiled.block_cost(method)

    @property
    def members(self) -> int:
        """How many members the sets of the settled rows have."""
        return int(self.sheet.tally[USED])

    def solve(self) -> None:
        """Settle every row."""
        path, sweep = self.compiled.plan.path, self.method.lanes
        if sweep is not None and path == "lanes":
            self._sweep(sweep, len(self.rows))
        elif sweep is not None and path == "auto":
            self._mix(sweep)
        if self._unsettled(self.rows):
            self._search(self.rows, UNLIMITED)

    def _mix(self, sweep: Sweep) -> None:
        lanes, tried = self.compiled.lanes, 0.0
        if len(self.rows) >= lanes:
            self._try_searching(tried := self._block_cost / lanes)
            blocks, rest = divmod(self._unsettled(self.rows), lanes)
            self._sweep(sweep, blocks + (rest > 0 and self._block_cost < _CALL_COST))
        # The last block is not full, so the fewer its rows, the more each of them costs. One row
        # is left to the local search, which is linear and so no dearer than a block.
        while (left := int(np.count_nonzero(self._verdicts(self.rows) == OPEN))) > 1:
            price = (self._block_cost + _CALL_COST) / left
            if price < 2 * max(tried, _ROW_COST):
                self._sweep(sweep, 1)
            else:
                self._try_searching(tried := price)

    def _try_searching(self, price: float) -> None:
        """Search locally, with the larger of two budgets that pays on a few rows, if one does."""
        rows = self.rows
        for budget in (int(price) - _ROW_COST, (int(price) - _ROW_COST) // _THRIFT):
            if budget <= 0 or not rows:
                return
            end = self._end_of(rows, _PILOT_ROWS)
            pilot, rows = range(rows.start, end), range(end, rows.stop)
            tried, work = self._unsettled(pilot), self.sheet.tally[WORK]
            self._search(pilot, budget)
            spent = self.sheet.tally[WORK] - work + tried * _ROW_COST
            if spent <= (tried - self._unsettled(pilot)) * price:
                self._search(rows, budget)
                return

    def _verdicts(self, rows: range) -> Bytes:
        return self.sheet.verdict[rows.start : rows.stop]

    def _unsettled(self, rows: range) -> int:
        return int(np.count_nonzero(self._verdicts(rows) >= OPEN))

    def _search(self, rows: range, budget: int) -> None:
        run, g, row = over_rows(self.method.local), self.compiled.snapshot, rows.start
        with self.compiled.scratch() as scratch:
            s = network_of(g, scratch, self._costs, self.q.stop) if self.method.flows else scratch
            while row < rows.stop:
                row = run(g, s, self.q, self.sheet, row, rows.stop, budget)
                self._attend()

    def _sweep(self, sweep: Sweep, blocks: int) -> None:
        if not blocks:
            return
        run, g = over_blocks(sweep), self.compiled.snapshot
        # Fix the end now, since a call that stops for room does not say how many blocks it did.
        row, stop = self.rows.start, self._end_of(self.rows, blocks * self.compiled.lanes)
        at_once = max(1, int(VISITS_A_CALL / (self._block_cost + 1000)))
        with memory.borrow_block(g, self.compiled.plan) as block:
            while row < stop:
                row = run(g, block, self.q, self.sheet, row, stop, at_once)
                self._attend()

    def _end_of(self, rows: range, count: int) -> int:
        """The row of a range before which there are `count` open rows, or all that there are."""
        if count >= len(rows) or (self._verdicts(rows[:count]) == OPEN).all():
            return rows[:count].stop
        is_open = np.flatnonzero(self._verdicts(rows) == OPEN)
        return rows.start + int(is_open[count]) if count < len(is_open) else rows.stop

    def _attend(self) -> None:
        """Between kernel calls: stop if cancelled, and grow the pool if the kernel asked."""
        self.control.check()
        tally = self.sheet.tally
        if wanted := int(tally[WANTED]):
            self._on_growth(wanted)
            size = min(4 * wanted, max(wanted, self.control.max_members))
            self.sheet = memory.with_pool(self.sheet, size, self.members)
            self.sheet.tally[WORK] = tally[WORK]
