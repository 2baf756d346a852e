"""Applying one transformation to a graph, or to each member of an ensemble."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fastsep.backend.job import Job
from fastsep.core.arrays import Bools, Int32s, Int64s, offsets_of
from fastsep.core.control import Control
from fastsep.core.edges import NO_EDGES, Ends, mask_of
from fastsep.core.errors import Cancelled, FastsepError, UnsupportedQuery
from fastsep.core.members import Members
from fastsep.core.names import show
from fastsep.core.sets import NodeSets
from fastsep.core.structure import EDGE_TYPES, Structure
from fastsep.engine.classes.marked import adjacency
from fastsep.engine.threads import cores, interruptibly, run_all

T = TypeVar("T")

# The nodes and edges of a union: enough to pay for the calls, and few enough for the cache.
_RUN_SIZE = 1 << 16
# With fewer edges the work is brief, and Ctrl-C can wait for it.
_BRIEF = 2000


def stoppably(work: Callable[[], T], edges: int, control: Control) -> T:
    """`work` on graphs with that many edges, which Ctrl-C can stop even within a kernel."""
    return work() if edges < _BRIEF else interruptibly(work, control.cancel)


class Narrowing(NamedTuple):
    """Where `holds(before, after, count)` is true of a member of a union, it gets this `kind`."""

    kind: str
    holds: Callable[[Structure, Structure, int], Bools]


@dataclass(frozen=True)
class Transformation:
    """`make` takes a loose graph or union, and gives one with no edge at a `dropped` node."""

    make: Callable[[Structure, Control], Structure]
    dropped: Callable[[Structure], Int32s] = lambda graph: NO_EDGES[0]
    narrowing: Narrowing | None = None

    def __call__(self, job: Job) -> Structure | Members:
        """As the `run` of a query."""
        if job.members is None:
            return self.of_graph(job.graph, job.control)
        return self.of_members(job.members, job.threads, job.control)

    def of_graph(self, graph: Structure, control: Control | None = None) -> Structure:
        """The result for one graph."""
        control = control or Control()
        made = stoppably(lambda: self.make(graph, control), graph.edge_count, control)
        kind = made.kind
        if self.narrowing and self.narrowing.holds(graph, made, 1)[0]:
            kind = self.narrowing.kind
        is_kept = ~mask_of(len(graph.names), self.dropped(graph))
        return graph.with_edges(kind, made.edges).restricted(is_kept)

    def of_members(self, members: Members, threads: int | None, control: Control) -> Members:
        """The result for each member. An error names the first member that has one."""
        work = _EnsembleWork(self, members, control)
        step = max(1, _RUN_SIZE * len(members) // members.size)
        runs = [
            group[at : at + step] for group in members.groups for at in range(0, len(group), step)
        ]
        # A run of small members is brief, and Ctrl-C gets its turn between runs.
        most_edges = sum(int(tails.sizes.max()) for tails, _ in members.edges.values())
        parts = stoppably(
            lambda: run_all(work.parts_of, runs, threads or cores(), control.cancel),
            most_edges,
            control,
        )
        if work.errors:
            member = min(work.errors)
            raise type(work.errors[member])(f"member {member}: {work.errors[member]}")
        return work.assembled([part for some in parts for part in some])


class _Part(NamedTuple):
    """The results for some members."""

    run: Int64s
    kinds: tuple[str, str]
    kind_index: Bools
    edges: dict[str, tuple[NodeSets, NodeSets]]


class _EnsembleWork:
    """One transformation of one ensemble, which threads share."""

    def __init__(self, transformation: Transformation, members: Members, control: Control) -> None:
        self.transformation, self.members, self.control = transformation, members, control
        self.errors: dict[int, FastsepError] = {}
        self.sizes: list[int] = []
        self.is_kept = ~mask_of(len(members.names), transformation.dropped(members.structure(0)))
        self.new_position = np.cumsum(self.is_kept, dtype=np.int32) - np.int32(1)

    def parts_of(self, run: Int64s) -> list[_Part]:
        """The results for a run. If that fails, halves are tried, down to the member at fault."""
        self.control.check()
        if any(member < run[0] for member in list(self.errors)):
            return []
        try:
            part = self._part_of(run)
        except Cancelled:
            raise
        except FastsepError as error:
            if len(run) == 1:
                self.errors[int(run[0])] = error
                return []
        else:
            self.sizes.append(sum(len(u.indices) for u, _ in part.edges.values()))
            self.control.admit(sum(self.sizes))
            return [part]
        return self.parts_of(run[: len(run) // 2]) + self.parts_of(run[len(run) // 2 :])

    def _part_of(self, run: Int64s) -> _Part:
        is_range = run[-1] - run[0] == len(run) - 1
        union = self.members.take(slice(run[0], run[-1] + 1) if is_range else run).loose_union()
        if len(run) == 1:  # so that errors name its nodes
            union = replace(union, names=self.members.names)
        self._require_same_nodes(union, len(run))
        made = self.transformation.make(union, self.control)
        edges = {t: self._split(ends, len(run)) for t, ends in made.edges.items() if len(ends[0])}
        if narrowing := self.transformation.narrowing:
            is_narrower = narrowing.holds(union, made, len(run))
            return _Part(run, (made.kind, narrowing.kind), is_narrower, edges)
        return _Part(run, (made.kind, made.kind), np.zeros(len(run), np.bool_), edges)

    def _require_same_nodes(self, union: Structure, count: int) -> None:
        is_dropped = mask_of(len(union.names), self.transformation.dropped(union))
        differs = is_dropped == np.tile(self.is_kept, count)
        if differs.any():
            node = self.members.names.nodes[differs.argmax() % len(self.is_kept)]
            raise UnsupportedQuery(
                f"its result would not have the same nodes as that of member 0, as only one of "
                f"the two hides {show(node)}; transform such members one by one"
            )

    def _split(self, edges: Ends, count: int) -> tuple[NodeSets, NodeSets]:
        """From the edges of a union to a row for each member."""
        n = np.int32(len(self.is_kept))
        member = edges[0] // n
        shift = member * n
        offsets: Any
        u, v = edges[0] - shift, edges[1] - shift
        if not self.is_kept.all():
            u, v = self.new_position.take(u), self.new_position.take(v)
        if (member[1:] >= member[:-1]).all():
            offsets = member.searchsorted(np.arange(count + 1, dtype=np.int32))
        else:
            firsts, seconds = adjacency(count, (member, u)), adjacency(count, (member, v))
            u, v, offsets = firsts.items, seconds.items, firsts.start
        offsets = offsets.astype(np.int64, copy=False)
        return NodeSets.adopt(u, offsets), NodeSets.adopt(v, offsets)

    def assembled(self, parts: list[_Part]) -> Members:
        """The results of all parts, in the order of the members."""
        numbers = np.concatenate([part.run for part in parts])
        order = None if (numbers[1:] > numbers[:-1]).all() else np.argsort(numbers)

        def column(edge_type: str, side: int) -> NodeSets:
            whole = NodeSets.concatenate(
                [
                    part.edges[edge_type][side] if edge_type in part.edges else _no_rows(part.run)
                    for part in parts
                ]
            )
            return whole if order is None else whole.take(order)

        present = [t for t in EDGE_TYPES if any(t in part.edges for part in parts)]
        edges = {t: (column(t, 0), column(t, 1)) for t in present}
        kinds = sorted({kind for part in parts for kind in part.kinds})
        kind_index = np.empty(len(numbers), np.intp)
        for part in parts:
            wider, narrower = map(kinds.index, part.kinds)
            kind_index[part.run] = np.where(part.kind_index, narrower, wider)
        marks = {mark: self._kept_marks(nodes) for mark, nodes in self.members.marks.items()}
        names = self.members.nodes_alone.restricted(self.is_kept).names
        return Members.of(names, kinds, kind_index, edges, marks)

    def _kept_marks(self, marked: NodeSets) -> NodeSets:
        stays = self.is_kept[marked.indices]
        offsets = offsets_of(stays)[marked.offsets]
        return NodeSets.adopt(self.new_position[marked.indices[stays]], offsets)


def _no_rows(run: Int64s) -> NodeSets:
    return NodeSets.adopt(NO_EDGES[0], np.zeros(len(run) + 1, np.int64))
