"""Which method identifies each effect of a batch. `identify` takes its method from here too.

Each step is a batch of the rows that the steps before it left open. The quick ones come first.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np

from fastsep.answers import formula
from fastsep.answers.rows import MethodSets
from fastsep.backend.costs import Costs
from fastsep.backend.job import Job
from fastsep.backend.query import QUERIES
from fastsep.backend.request import Request
from fastsep.core.arrays import Bools, Int64s, offsets_of
from fastsep.core.sets import NodeSets

# With up to this many treatments, the g-formula is tried in each of their orders.
_EVERY_ORDER = 4


def methods_and_sets(job: Job) -> MethodSets:
    """See `fastsep.batch.identify`."""
    request = job.request
    choice = Choice(job, request.columns, request.rows)
    choice.choose(request.options["method"], request.costs)
    sets = choice.sets()
    job.control.admit(len(sets.indices))
    return MethodSets(choice.codes, sets, formula.METHODS, choice.guaranteed)


class Choice:
    """The method for each row of the columns x and y, as its place in `formula.METHODS`."""

    def __init__(self, job: Job, columns: Mapping[str, NodeSets], rows: int) -> None:
        self._job = job
        self._columns = columns
        self._open: Int64s = np.arange(rows)
        self._sets: list[tuple[Int64s, NodeSets]] = []
        self.codes = np.full(rows, formula.METHODS.index(formula.ID), np.uint8)
        self.guaranteed: Bools | None = None  # see `MethodSets`
        # For each row of the g-formula, its treatments and covariates in order of time.
        self.histories: dict[int, list[int]] = {}

    def choose(self, adjustment: str = "minimal", costs: Costs | None = None) -> None:
        """Try the methods in turn. `adjustment` and `costs` say which adjustment set to take."""
        if adjustment == "optimal":
            self.guaranteed = np.zeros(len(self.codes), np.bool_)
        if self._job.graph.kind in ("cpdag", "mpdag"):
            self._go_on_in_a_member()
        # With nothing given, rule 3 applies exactly if no directed path leads from x to y.
        self._settle(formula.NO_CAUSAL_PATH, self._ask("do_rule_applies", rule="3"))
        if len(self._open):
            answers = self._ask("find_adjustment_set", costs, method=adjustment)
            if self.guaranteed is not None:
                self.guaranteed[self._open] = answers.guaranteed
            self._settle(formula.ADJUSTMENT, answers.found, answers.sets)
        if len(self._open):
            self._settle(formula.NOT_IDENTIFIABLE, self._ask("find_hedge").found)
        if len(self._open):
            answers = self._ask("find_frontdoor_set")
            self._settle(formula.FRONT_DOOR, answers.found, answers.sets)
        # With one treatment, the g-formula is adjustment, which has failed already.
        if len(self._open) and not self._columns["x"].one_a_row:
            self._try_g_formula()

    def sets(self) -> NodeSets:
        """The covariates or the mediators of each row."""
        sizes = np.zeros(len(self.codes), np.int64)
        for rows, sets in self._sets:
            sizes[rows] += sets.sizes
        offsets = offsets_of(sizes)
        indices = np.empty(offsets[-1], np.int32)
        for rows, sets in self._sets:
            shifts = (offsets[rows] - sets.offsets[:-1]).repeat(sets.sizes)
            indices[shifts + np.arange(len(shifts))] = sets.indices
        return NodeSets.adopt(indices, offsets)

    def _go_on_in_a_member(self) -> None:
        """The members of a class agree on an effect exactly if the class is amenable."""
        self._settle(formula.NOT_IDENTIFIABLE, ~self._ask("is_amenable"))
        job = self._job
        member = job.engine.answer(Request.of(QUERIES["to_dag"], 1, {}, {}), 1, job.control)
        self._job = job.on(member)

    def _column(self, name: str, rows: Int64s) -> NodeSets:
        column = self._columns[name]
        return column if len(column) == 1 else column.take(rows)

    def _ask(self, query: str, costs: Costs | None = None, **options: str) -> Any:
        """The answers for the open rows."""
        columns = {name: self._column(name, self._open) for name in "xy"}
        request = Request.of(QUERIES[query], len(self._open), columns, options)
        request = request if costs is None else request.with_costs(costs)
        return self._job.engine.answer(request, self._job.threads, self._job.control)

    def _settle(self, method: str, applies: Bools, sets: NodeSets | None = None) -> None:
        """Give a method to some of the open rows. `sets` is empty where it does not apply."""
        self.codes[self._open[applies]] = formula.METHODS.index(method)
        if sets is not None:
            self._sets.append((self._open, sets))
        self._open = self._open[~applies]

    def _try_g_formula(self) -> None:
        treatments = {row: self._treatments(row) for row in self._open.tolist()}
        tries = [(row, order) for row, x in treatments.items() for order in self._orders(x)]
        if not tries:
            return
        rows, orders = zip(*tries, strict=True)
        y = self._column("y", np.array(rows))
        answers = self._job.ask("find_sequential_backdoor", x=NodeSets.from_rows(orders), y=y)
        for i in np.flatnonzero(answers.found).tolist():
            self.histories.setdefault(rows[i], answers.sets[i].tolist())
        covariates = NodeSets.from_rows(
            [v for v in self.histories.get(row, ()) if v not in x] for row, x in treatments.items()
        )
        self._settle(formula.G_FORMULA, np.isin(self._open, list(self.histories)), covariates)

    def _treatments(self, row: int) -> set[int]:
        return set(self._column("x", np.array([row])).indices.tolist())

    def _orders(self, x: set[int]) -> Iterable[Sequence[int]]:
        """The orders of time to try, which must not depend on how the graph was compiled."""
        self._job.control.check()
        if len(x) <= _EVERY_ORDER:
            return permutations(sorted(x)) if len(x) > 1 else ()
        # A cause has fewer ancestors than its effect.
        ancestors = self._job.ask("ancestors", x=NodeSets(sorted(x))).sizes
        return [np.array(sorted(x))[np.argsort(ancestors, kind="stable")].tolist()]
