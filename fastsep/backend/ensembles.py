"""What answers batches on an ensemble, and the checks that need no engine.

A request on an ensemble is a list of *pairs* of a member and a row. With `Request.member` there is
one for each row. Without it there is one for each row of each member, member after member.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np

from fastsep.answers.rows import Answers, by_member
from fastsep.backend.request import Request
from fastsep.backend.rules import fault_of
from fastsep.core.arrays import Bools, Int64s, first_outside
from fastsep.core.control import MAX_MEMBERS
from fastsep.core.errors import InvalidQuery, LimitExceeded, UnsupportedQuery
from fastsep.core.members import Members
from fastsep.core.sets import NodeSets

MAX_PAIRS = MAX_MEMBERS
ONE_GRAPH_ONLY = (
    "an ensemble is for transformations such as to_cpdag and for fastsep.batch, and this takes "
    "one graph; e[i] is one of its members"
)


class EnsembleBackend(ABC):
    """An ensemble that can be asked: in this process, on a server, or on a cluster."""

    def __init__(self, members: Members) -> None:
        self.members, self.names = members, members.names

    @abstractmethod
    def answer(self, request: Request, threads: int | None = None) -> Any:
        """An answer for each pair, or the whole answer of a query that has no rows."""

    def check(self, request: Request) -> None:
        """Raise the error of a batch's first bad row, if it has one."""
        self.answer(request)

    def ask(self, request: Request, threads: int | None) -> Answers:
        """What a batch function returns: flags have a row for each member that got every row."""
        if request.unreadable:
            self.check(request)
            raise request.unreadable
        answers: Answers = self.answer(request, threads)
        if request.member is not None:
            return answers
        return by_member(answers, len(self.members), request.rows)

    def pair_count(self, request: Request) -> int:
        """How many answers a request has."""
        return request.rows * (len(self.members) if request.member is None else 1)

    def rows_a_member(self, request: Request) -> int:
        """How many rows a member gets on average, if it gets any. The request is checked."""
        if request.member is None or not request.rows:
            return request.rows
        return -(-request.rows // int(np.count_nonzero(np.bincount(request.member.astype(int)))))

    def admit(self, request: Request) -> None:
        """Refuse a request that is too large, or asks a member that is missing or unsupported."""
        if not (request.query.has_rows or request.query.takes_ensembles):
            raise UnsupportedQuery(f"{request.query.name}: {ONE_GRAPH_ONLY}")
        if (pairs := self.pair_count(request)) > MAX_PAIRS:
            raise LimitExceeded(
                f"{pairs:,} answers are past the limit of {MAX_PAIRS:,}; ask in parts, or say "
                "which member each row is for with `graph=`"
            )
        members, asked = self.members, request.member
        if asked is not None and (bad := first_outside(asked, len(members))) is not None:
            self.check(request.part(0, bad))
            raise InvalidQuery(no_such_member(members, asked[bad]), bad)
        for member in self._examples(asked):
            try:
                request.query.require_support(members.structure(member), request.options)
            except UnsupportedQuery as error:
                raise UnsupportedQuery(f"member {member}: {error}") from None

    def _examples(self, asked: Any) -> list[int]:
        """The first member of each group that is asked."""
        groups = self.members.groups
        if asked is not None:
            is_asked = np.zeros(len(self.members), np.bool_)
            is_asked[asked] = True
            groups = [group[is_asked[group]] for group in groups]
        return sorted(int(group[0]) for group in groups if len(group))

    def first_fault(self, request: Request, row: int | None) -> InvalidQuery | None:
        """The error of the first bad row, given one that is bad if any is for other than a mark."""
        bad = [] if row is None else [(row, 0 if request.member is None else request.member[row])]
        for name, column in request.query.columns.items():
            for mark, is_barred in ("latent", column.observed), ("selected", column.unselected):
                if is_barred and mark in self.members.marks and request.rows:
                    bad += self._first_marked(request, request.columns[name], mark)
        for row, member in sorted(bad):
            if reason := reason_in_member(self.members, request, row, member):
                return InvalidQuery(reason, row)
        return None

    def _first_marked(self, request: Request, sets: NodeSets, mark: str) -> list[tuple[int, int]]:
        """The first row that holds a node with that mark, and the member in which it has it."""
        marked, n = self.members.marks[mark], len(self.names)
        owner = np.arange(len(marked)).repeat(marked.sizes)
        if request.member is None:
            if not (hits := np.isin(sets.indices, marked.indices)).any():
                return []
            row = sets.row_of(int(hits.argmax()))
            return [(row, int(owner[np.isin(marked.indices, sets[row]).argmax()]))]
        asked = request.member.astype(np.int64)
        if len(sets) == 1:
            rows: Bools = np.isin(asked, owner[np.isin(marked.indices, sets.indices)])
            return [(row := int(rows.argmax()), int(asked[row]))] if rows.any() else []
        hits = np.isin(asked.repeat(sets.sizes) * n + sets.indices, owner * n + marked.indices)
        return [(row := sets.row_of(int(hits.argmax())), int(asked[row]))] if hits.any() else []


def no_such_member(members: Members, member: int) -> str:
    """The fault of a row that asks a member that is not there."""
    return f"graph is {member}, but there are {len(members):,} members"


def reason_in_member(members: Members, request: Request, row: int, member: int) -> str | None:
    """The fault of a row in one member, which is named if its marks are the cause."""
    reason = fault_of(members.structure(member), request, row)
    is_of_all = reason is None or reason == fault_of(members.nodes_alone, request, row)
    return reason if is_of_all else f"in member {member}, {reason}"


def width_of(request: Request) -> int:
    """About how many numbers one row takes, if the shared columns are repeated in each row."""
    return 1 + sum(-(-len(sets.indices) // max(len(sets), 1)) for sets in request.columns.values())


def pairs_of(request: Request, start: int, stop: int) -> Request:
    """A range of the (member, row) pairs of a request, as a request with one row per pair."""
    member: Int64s
    member, row = np.divmod(np.arange(start, stop), max(request.rows, 1))
    columns = {
        name: sets if len(sets) == 1 else sets.take(row) for name, sets in request.columns.items()
    }
    return replace(request, rows=stop - start, columns=columns, member=member)
