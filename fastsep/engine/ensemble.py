"""Batches on an ensemble in this process.

A run of like members is compiled as their union, and each row is moved to its member's copy of the
nodes. No path joins two copies, so the kernels for one graph give each member's own answers.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fastsep.answers.rows import Answers, join, members_in, take, with_sets
from fastsep.backend.costs import Costs
from fastsep.backend.ensembles import EnsembleBackend, width_of
from fastsep.backend.job import Job
from fastsep.backend.request import EMPTY, Request
from fastsep.backend.rules import fault_of
from fastsep.core.arrays import Int32s, Int64s, offsets_of
from fastsep.core.control import Control
from fastsep.core.errors import InvalidQuery
from fastsep.core.members import RUN_SIZE, Members, shifted
from fastsep.core.names import Names
from fastsep.core.sets import NodeSets
from fastsep.engine import member_loops
from fastsep.engine.engine import Engine
from fastsep.engine.plan import Plan
from fastsep.engine.threads import cores, run_all

# Compiled unions are kept for later batches up to this size.
KEPT_BYTES = 256 << 20
# The rows of a task hold about this many numbers, so a run is short where each member has many.
_TASK_NUMBERS = 1 << 19
# What a task costs in Python, in the visits of a kernel.
_TASK_COST = 100_000


class _Task(NamedTuple):
    """A run of members, and either a range of the rows for each, or rows that name one of them."""

    run: Int64s
    rows: range | Int64s


@dataclass(frozen=True)
class _CostsOfEach(Costs):
    """The same costs in each member of a union, rounded as they are in one, so that ties agree."""

    names: Names

    def units(self, names: Names, bits: int) -> Int64s:
        return np.tile(super().units(self.names, bits), len(names) // max(len(self.names), 1))


class EnsembleEngine(EnsembleBackend):
    """Any number of threads may share it."""

    def __init__(self, members: Members, plan: Plan | None = None) -> None:
        super().__init__(members)
        self.plan = plan
        self._nodes_alone = Engine(members.nodes_alone)
        self._kept: dict[tuple[int, int], Engine] = {}
        self._kept_bytes = 0

    @property
    def nbytes(self) -> int:
        """About the most memory that the members and their kept snapshots take, names aside."""
        members = self.members
        columns = [
            *members.marks.values(),
            *(end for ends in members.edges.values() for end in ends),
        ]
        stored = sum(column.indices.nbytes + 8 * len(column) for column in columns)
        return stored + 9 * len(members) + self._room

    @property
    def _room(self) -> int:
        return min(KEPT_BYTES, 512 * self.members.size)

    def check(self, request: Request) -> None:
        """See `EnsembleBackend.check`. Rules about marks aside, rows are alike in all members."""
        self.admit(request)
        row = None
        try:
            self._nodes_alone.check(replace(request, member=None))
        except InvalidQuery as error:
            if (row := error.row) is None:
                raise
        if fault := self.first_fault(request, row):
            raise fault

    def answer(
        self, request: Request, threads: int | None = None, control: Control | None = None
    ) -> Any:
        """See `EnsembleBackend.answer`."""
        if request.query.run and not request.query.has_rows:
            self.admit(request)
            nodes = self._nodes_alone.structure
            if fault := fault_of(nodes, request):
                raise InvalidQuery(fault)
            job = Job(
                self._nodes_alone, nodes, request, control or Control(), threads, self.members
            )
            return request.query.run(job)
        self.check(request)
        threads, control = threads or cores(), control or Control()
        if not request.rows:
            return self._nodes_alone.answer(replace(request, member=None))
        rows_a_member = self.rows_a_member(request)
        if member_loops.serves(self.members, request, rows_a_member, self.plan):
            return member_loops.verdicts(self.members, request, threads, control)
        tasks = list(self._tasks(request, rows_a_member))
        threads_a_task = max(1, threads // len(tasks))
        is_test, sizes = not request.query.has_sets, [0]
        verdicts = np.empty(self.pair_count(request) if is_test else 0, np.bool_)

        def work(task: _Task) -> Any:
            answers = self._answer(request, task, threads_a_task, control)
            if is_test:
                verdicts[_places(request, task)] = answers
                return None
            sizes.append(members_in(answers))
            control.admit(sum(sizes))
            return answers

        parts = run_all(work, tasks, threads, control.cancel)
        if is_test:
            return verdicts
        return _in_order(join(parts), np.concatenate([_places(request, task) for task in tasks]))

    def _tasks(self, request: Request, rows_a_member: int) -> Iterator[_Task]:
        most_rows = max(1, _TASK_NUMBERS // width_of(request))
        runs = []
        for group in self.members.groups:
            step = self._run_length(request, int(group[0]), rows_a_member, most_rows)
            runs += [group[at : at + step] for at in range(0, len(group), step)]
        if request.member is None:
            parts = _cut(range(request.rows), most_rows)
            return (_Task(run, rows) for run in runs for rows in parts)
        run_of = np.empty(len(self.members), np.min_scalar_type(len(runs)))  # narrow keys sort fast
        run_of[np.concatenate(runs)] = np.arange(len(runs)).repeat([len(run) for run in runs])
        asked = run_of[request.member]
        order, starts = np.argsort(asked, kind="stable"), offsets_of(np.bincount(asked))
        return (
            _Task(runs[i], rows)
            for i in np.flatnonzero(np.diff(starts))
            for rows in _cut(order[starts[i] : starts[i + 1]], most_rows)
        )

    def _run_length(self, request: Request, example: int, rows: int, most_rows: int) -> int:
        """How many members like `example` make a union, if each is asked that many rows."""
        members = self.members
        size = members.size / len(members)
        length = min(RUN_SIZE / size, most_rows / rows)
        # Every search visits all selection nodes, and this one all nodes, in whichever member.
        has_selection = "selected" in members.marks and len(members.marks["selected"][example])
        if has_selection or request.options.get("method") == "maximal":
            length = min(length, math.sqrt(_TASK_COST / (size * rows)))
        return 1 << max(0, int(length).bit_length() - 1)  # so that other batches find the unions

    def _engine(self, run: Int64s) -> Engine:
        key = int(run[0]), len(run)
        if (engine := self._kept.get(key)) is None:
            engine = Engine(self.members.take(run).union(), self.plan)
            if self._kept_bytes + (nbytes := engine.nbytes) <= self._room:
                self._kept[key], self._kept_bytes = engine, self._kept_bytes + nbytes
        return engine

    def _answer(self, request: Request, task: _Task, threads: int, control: Control) -> Any:
        run, rows = task
        control.check()
        if isinstance(rows, range):
            place = np.arange(len(run), dtype=np.int32).repeat(len(rows))
            rows = np.tile(np.arange(rows.start, rows.stop), len(run))
        else:
            place = run.searchsorted(np.asarray(request.member)[rows]).astype(np.int32)
        shifts = place * np.int32(len(self.names))
        columns = {name: _moved(sets, rows, shifts) for name, sets in request.columns.items()}
        costs = request.costs and _CostsOfEach(
            request.costs.nodes, request.costs.values, self.names
        )
        moved = replace(request, rows=len(rows), columns=columns, costs=costs, member=None)
        own = Control()  # the bound on an answer is for what is left of it below
        own.flag = control.flag
        answers = self._engine(run).answer(moved, threads, own)
        return with_sets(answers, lambda sets: self._moved_back(sets, shifts))

    def _moved_back(self, sets: NodeSets, shifts: Int32s) -> NodeSets:
        """A set that is as large as can be may take in other members' nodes, which are dropped."""
        positions = shifted(sets, -shifts)
        is_own = positions.view(np.uint32) < len(self.names)
        if is_own.all():
            return NodeSets.adopt(positions, sets.offsets)
        return NodeSets.adopt(positions[is_own], offsets_of(is_own)[sets.offsets])


def _cut(rows: Any, most: int) -> list[Any]:
    return [rows[at : at + most] for at in range(0, len(rows), most)]


def _moved(sets: NodeSets, rows: Int64s, shifts: Int32s) -> NodeSets:
    """Some rows of a column, each with its shift added."""
    if not len(sets.indices):
        return EMPTY
    if len(sets) > 1:
        taken = sets.take(rows)
        return NodeSets.adopt(shifted(taken, shifts), None if sets.one_a_row else taken.offsets)
    size, positions = len(sets.indices), (shifts[:, None] + sets.indices).ravel()
    return NodeSets.adopt(positions, None if size == 1 else np.arange(len(rows) + 1) * size)


def _places(request: Request, task: _Task) -> Int64s:
    """Where a task's answers go among those of the whole request."""
    if not isinstance(rows := task.rows, range):
        return rows
    return (task.run[:, None] * request.rows + np.arange(rows.start, rows.stop)).ravel()


def _in_order(answers: Answers, places: Int64s) -> Answers:
    """Sets that belong at those places, put there."""
    if (places[1:] > places[:-1]).all():
        return answers
    order = np.empty_like(places)
    order[places] = np.arange(len(places))
    return take(answers, order)
