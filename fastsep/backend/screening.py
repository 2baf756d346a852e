"""Finding every bad row of a batch, so that the others can be answered.

`rules.py` defines the rules, and words a fault. Here they are applied to whole columns in numpy,
since a client of a remote graph has no kernels.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import TypeAlias

import numpy as np

from fastsep.answers.rows import Errors
from fastsep.backend.ensembles import no_such_member, reason_in_member
from fastsep.backend.query import NodeArgument
from fastsep.backend.request import Request
from fastsep.backend.rules import fault_of
from fastsep.core.arrays import Bools, Int64s
from fastsep.core.members import Members
from fastsep.core.sets import NodeSets
from fastsep.core.structure import Structure
from fastsep.core.waiting import computed

# The rows that break one rule, each with a number that its message depends on, such as a node.
# If a row comes more than once, its least number counts.
Breaches: TypeAlias = tuple[Int64s, Int64s]


@computed
def good_rows(graph: Structure | Members, request: Request, errors: Errors) -> Request:
    """Add to `errors` each row that breaks a rule, and return the request for the good rows."""
    is_open = ~errors.astype(np.bool_)
    if isinstance(graph, Structure):
        _note_faults(graph, request, errors, is_open)
    else:
        _note_faults_in_members(graph, request, errors, is_open)
    if is_open.all():
        return request
    rows = np.flatnonzero(is_open)
    columns = {
        name: sets.take(rows) if len(sets) == request.rows else sets
        for name, sets in request.columns.items()
    }
    member = None if request.member is None else request.member[rows]
    return replace(request, rows=len(rows), columns=columns, member=member)


def _note_faults(graph: Structure, request: Request, errors: Errors, is_open: Bools) -> None:
    """Rows that break the same rules with the same nodes share a message, which is made once."""
    group, groups = np.zeros(request.rows, np.int64), 1
    for rows, numbers in _breaches(graph, request):
        if len(rows):
            least = np.full(request.rows, 2**32 - 1)
            np.minimum.at(least, rows, numbers)
            rows = np.flatnonzero(least < 2**32 - 1)
            distinct, own = np.unique(group[rows] << 32 | least[rows], return_inverse=True)
            group[rows], groups = groups + own, groups + len(distinct)
    bad = np.flatnonzero(is_open & (group > 0))
    _, first, own = np.unique(group[bad], return_index=True, return_inverse=True)
    reasons = [fault_of(graph, request, row) for row in bad[first].tolist()]
    errors[bad], is_open[bad] = np.array(reasons, object)[own], False


def _breaches(graph: Structure, request: Request) -> Iterator[Breaches]:
    count, columns = request.rows, request.columns
    for name, rules in request.query.columns.items():
        sets = columns[name]
        if (rules.required or rules.single) and not sets.one_a_row:
            sizes = np.broadcast_to(sets.sizes, count)
            rows = np.flatnonzero(sizes != 1 if rules.single else sizes == 0)
            yield rows, sizes[rows]
        if sets.indices.max(initial=-1) >= len(graph.names):
            rows, nodes = _where(sets, sets.indices >= len(graph.names), count)
            yield rows, rows if len(sets) == count else nodes
        for other in rules.apart_from:
            if other in columns:
                yield _in_both(sets, columns[other], count)
        for mark in _barred(rules):
            if len(graph.marks[mark]):
                yield _where(sets, np.isin(sets.indices, graph.marks[mark]), count)
        if rules.ordered:
            yield (rows := _out_of_order(sets, columns["x"], count)), rows


def _barred(rules: NodeArgument) -> list[str]:
    marks = {"latent": rules.observed, "selected": rules.unselected}
    return [mark for mark, is_barred in marks.items() if is_barred]


def _where(sets: NodeSets, is_hit: Bools, count: int) -> Breaches:
    """The row and the node of each entry that `is_hit`.

    A hit in a shared column counts for all rows, each with the lowest node that is hit.
    """
    at = np.flatnonzero(is_hit)
    if len(sets) != count and len(at):
        return np.arange(count), np.full(count, sets.indices[at].min(), np.int64)
    rows = at if sets.one_a_row or not len(at) else np.searchsorted(sets.offsets, at, "right") - 1
    return rows, sets.indices[at].astype(np.int64)


def _in_both(a: NodeSets, b: NodeSets, count: int) -> Breaches:
    if len(a) != count or (a.one_a_row and len(b) == count):
        a, b = b, a
    if not len(b.indices):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    return _where(a, _is_in(a, b, count), count)


def _is_in(a: NodeSets, b: NodeSets, count: int) -> Bools:
    """Whether each member of `a` is in its row of `b`. If `a` is shared, so is `b`."""
    if len(b) != count:
        return np.isin(a.indices, b.indices)
    if b.one_a_row:
        is_same: Bools = a.indices == (b.indices if a.one_a_row else b.indices.repeat(a.sizes))
        return is_same
    return np.isin(_pairs(a), _pairs(b))


def _pairs(sets: NodeSets) -> Int64s:
    """A number for each member, which tells its row and its node."""
    return np.arange(len(sets)).repeat(sets.sizes) << 32 | sets.indices


def _out_of_order(sequences: NodeSets, x: NodeSets, count: int) -> Int64s:
    """The rows whose sequence has a repeat, lacks a node of x, or does not end with one."""
    if not count:
        return np.empty(0, np.int64)
    first = np.zeros(count, np.int64)
    sequences, x = (sets if len(sets) == count else sets.take(first) for sets in (sequences, x))
    pairs = np.sort(_pairs(sequences))
    filled = np.flatnonzero(sequences.sizes)
    last = filled << 32 | sequences.indices[sequences.offsets[1:][filled] - 1]
    repeated, of_x = pairs[1:][pairs[1:] == pairs[:-1]], _pairs(x)
    faults: Int64s = np.r_[repeated, of_x[~np.isin(of_x, pairs)], last[~np.isin(last, of_x)]]
    return faults >> 32


def _note_faults_in_members(
    members: Members, request: Request, errors: Errors, is_open: Bools
) -> None:
    """A row that asks every member is bad if it is bad in any one member."""
    if (asked := request.member) is not None:
        for row in np.flatnonzero(is_open & ((asked < 0) | (asked >= len(members)))).tolist():
            errors[row], is_open[row] = no_such_member(members, asked[row]), False
    _note_faults(members.nodes_alone, request, errors, is_open)
    marked = chain.from_iterable(
        zip(*_marked(members.marks[mark], request.columns[name], request), strict=True)
        for name, rules in request.query.columns.items()
        for mark in _barred(rules)
        if mark in members.marks
    )
    for row, member in sorted(marked):
        if is_open[row]:
            errors[row], is_open[row] = reason_in_member(members, request, row, member), False


def _marked(marked: NodeSets, sets: NodeSets, request: Request) -> tuple[list[int], list[int]]:
    """The rows that hold a node with a mark, and a member in which it has that mark."""
    owners, count = np.arange(len(marked)).repeat(marked.sizes), request.rows
    if request.member is None:
        rows, nodes = _where(sets, np.isin(sets.indices, marked.indices), count)
        distinct, first = np.unique(marked.indices, return_index=True)
        return rows.tolist(), owners[first[np.searchsorted(distinct, nodes)]].tolist()
    asked = request.member.astype(np.int64)
    if len(sets) != count:
        rows = np.flatnonzero(np.isin(asked, owners[np.isin(marked.indices, sets.indices)]))
    else:
        is_hit = np.isin(asked.repeat(sets.sizes) << 32 | sets.indices, _pairs(marked))
        rows = _where(sets, is_hit, count)[0]
    return rows.tolist(), asked[rows].tolist()
