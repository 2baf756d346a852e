"""From graphs, columns or a stack of matrices to checked `Members`.

A union is a valid graph of a kind exactly if each of its members is, so the checks for one graph
serve a run of members at once. Only a run that fails is taken apart, to name the first bad member.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsep.core.arrays import Int32s, Int64s, first_outside, flat_integers, integers
from fastsep.core.errors import InvalidGraph, LimitExceeded
from fastsep.core.members import RUN_SIZE, Members, shifted
from fastsep.core.names import Names, show
from fastsep.core.sets import NodeSets
from fastsep.core.structure import ALL_KINDS, EDGE_TYPES, MARKS, UNFINISHED, Structure
from fastsep.graph import seam, validation
from fastsep.graph.building import finish
from fastsep.graph.kinds import KINDS, PLAIN, kind_of
from fastsep.interop.adjacency import add_entries, add_matrix, implied_kind
from fastsep.interop.builder import GraphBuilder

T = TypeVar("T")
Edges = Mapping[str, tuple[NodeSets, NodeSets]]

MAX_MEMBERS = 100_000_000
# The rows of matrices that are read at a time.
_MATRIX_ROWS = 1 << 13


@contextmanager
def in_member(member: int) -> Iterator[None]:
    """Name the member in what is wrong with it."""
    try:
        yield
    except InvalidGraph as error:
        raise InvalidGraph(f"member {member}: {error}") from None


def check_size(count: object, n: object) -> None:
    """Refuse numbers of members and of nodes that are no such thing, or are past the limits."""
    for what, number, limit in ("members", count, MAX_MEMBERS), ("nodes", n, validation.MAX_NODES):
        if not isinstance(number, int | np.integer) or isinstance(number, bool) or number < 0:
            raise InvalidGraph(f"the number of {what} must be a whole number, not {show(number)}")
        if number > limit:
            raise LimitExceeded(f"{number:,} {what} are past the limit of {limit:,}")
    if not count:
        raise InvalidGraph("an ensemble needs at least one member")


def of_structures(graphs: Sequence[Structure]) -> Members:
    """Graphs that are checked already, with their nodes in the order of the first."""
    check_size(len(graphs), 0)
    names, aligned = graphs[0].names, []
    for i, graph in enumerate(graphs):
        if (same := graph.in_order_of(names)) is None:
            odd = min(set(graph.names.nodes) ^ set(names.nodes), key=repr)
            raise InvalidGraph(
                f"member {i}: its nodes differ from those of member 0, as only one of them has "
                f"{show(odd)}; list a node that has no edge in `nodes=`, and remove latent nodes "
                "that differ with `latent_projection`"
            )
        aligned.append(same)
    return Members.of_unions(names, aligned, [graph.kind for graph in graphs])


def by_type(
    count: int, n: int, columns: Sequence[ArrayLike], types: ArrayLike | None
) -> dict[str, tuple[NodeSets, NodeSets]]:
    """From a member, a source and a target for each edge to each member's ends of each type."""
    if len(columns) != 3:
        raise InvalidGraph("edges must be three columns: the members, the sources and the targets")
    member = flat_integers(columns[0], "member", InvalidGraph)
    u, v = (
        integers(columns[1], "sources", InvalidGraph),
        integers(columns[2], "targets", InvalidGraph),
    )
    if not len(member) == len(u) == len(v):
        raise InvalidGraph(
            f"member has {len(member):,} rows, sources {len(u):,} and targets {len(v):,}"
        )
    starts, owners = _runs(member)  # which is all that is kept of the caller's column
    if (bad := first_outside(owners, count)) is not None:
        raise InvalidGraph(
            f"member[{starts[bad]}] is {owners[bad]}, but there are {count:,} members"
        )
    for what, ends in ("sources", u), ("targets", v):
        if (bad := first_outside(ends, n)) is not None:
            raise InvalidGraph(
                f"member {member[bad]}: {what}[{bad}] is {ends[bad]}, but there are {n:,} nodes"
            )
    owners, u, v = (column.astype(np.int32, copy=False) for column in (owners, u, v))
    if types is None or isinstance(types, str):
        return {"->" if types is None else types: _by_member(count, starts, owners, u, v)}
    if (spelled := np.asarray(types, str)).shape != member.shape:
        raise InvalidGraph(f"there are {len(member):,} edges but {spelled.size:,} types")
    member, found = owners.repeat(np.diff(starts)), {}
    for each in np.unique(spelled):
        rows = spelled == each
        found[str(each)] = _by_member(count, *_runs(member[rows]), u[rows], v[rows])
    return found


def _runs(column: NDArray[Any]) -> tuple[Int64s, NDArray[Any]]:
    """Where each run of equal values starts, and then where the last ends; and their values."""
    is_start = np.ones(len(column) + 1, np.bool_)
    np.not_equal(column[1:], column[:-1], out=is_start[1:-1])
    starts = is_start.nonzero()[0].astype(np.int64, copy=False)
    return starts, column[starts[:-1]]


def _by_member(
    count: int, starts: Int64s, owners: Int32s, u: Int32s, v: Int32s
) -> tuple[NodeSets, NodeSets]:
    """The ends of edges whose members are given as `_runs`."""
    if (owners[1:] <= owners[:-1]).any():
        order = np.argsort(member := owners.repeat(np.diff(starts)))
        (starts, owners), u, v = _runs(member[order]), u[order], v[order]
    if len(owners) < count:
        starts = starts[owners.searchsorted(np.arange(count + 1, dtype=np.int32))]
    return NodeSets.adopt(u, starts), NodeSets.adopt(v, starts)


def of_edges(names: Names, count: int, edges: Edges, kind: str | None) -> Members:
    """Check edges whose ends are in range. As in a `Graph`, an ADMG needs `<->` or a `kind`."""
    if unknown := edges.keys() - EDGE_TYPES:
        raise InvalidGraph(f"{min(map(show, unknown))} is no edge type that fastsep knows")
    edges = {t: ends for t, ends in edges.items() if len(ends[0].indices)}
    try:
        whole = kind_of(set(edges), kind)
    except InvalidGraph:
        if kind is None:
            raise
        whole = kind_of(set(), kind)  # the check will say which member has such an edge
    drawn = Members.of(names, [whole], np.zeros(count, np.uint8), edges, {})
    members = _checked(drawn) if whole != UNFINISHED else _completed(drawn)
    return members if kind else _with_dags(members)


def of_tables(
    names: Names,
    kinds: Sequence[str],
    kind_index: ArrayLike,
    edges: Mapping[str, Sequence[ArrayLike]],
    marks: Mapping[str, Sequence[ArrayLike]],
) -> Members:
    """Check what a file or a message holds: `Members.tables`, and the kind of each member."""
    index, n = integers(kind_index, "the members' kinds", InvalidGraph), len(names)
    check_size(count := len(index), n)
    if (
        unknown := (edges.keys() - EDGE_TYPES)
        | (marks.keys() - MARKS)
        | (set(kinds) - {*ALL_KINDS})
    ):
        raise InvalidGraph(
            f"{min(map(show, unknown))} is no edge type, mark or kind that fastsep knows"
        )
    if (bad := first_outside(index, len(kinds))) is not None:
        raise InvalidGraph(f"member {bad}: it has no kind")
    ends = {t: by_type(count, n, table, t)[t] for t, table in edges.items()}
    marked = {}
    for mark, (member, nodes) in marks.items():
        column = by_type(count, n, (member, nodes, nodes), mark)[mark][0]
        marked[mark] = _marks_of(np.unique(_keys(column, n)), count, n)
    members = Members.of(names, kinds, index.astype(np.intp), ends, marked)
    for i in range(len(members.kinds)):
        numbers = np.flatnonzero(members.kind_index == i)
        _checked(members if len(numbers) == count else members.take(numbers), numbers)
    return members


def _keys(marked: NodeSets, n: int) -> Int64s:
    return np.arange(len(marked)).repeat(marked.sizes) * n + marked.indices


def _marks_of(keys: Int64s, count: int, n: int) -> NodeSets:
    offsets = keys.searchsorted(np.arange(count + 1) * n).astype(np.int64)
    return NodeSets.adopt((keys % max(n, 1)).astype(np.int32), offsets)


def with_marks(members: Members, marks: Mapping[str, Sequence[int]]) -> Members:
    """Give every member these marks, beside its own."""
    columns, count, n = dict(members.marks), len(members), len(members.names)
    for mark, positions in marks.items():
        if mark not in MARKS:
            raise InvalidGraph(f"{show(mark)} is no mark; the marks are {', '.join(MARKS)}")
        if len(positions):
            keys = (np.arange(count)[:, None] * n + np.unique(positions)).ravel()
            if mark in columns:
                keys = np.union1d(keys, _keys(columns[mark], n))
            columns[mark] = _marks_of(keys, count, n)
    return Members.of(members.names, members.kinds, members.kind_index, members.edges, columns)


def _with_dags(members: Members) -> Members:
    """Where no kind was stated, a member without `<->` edges is a DAG."""
    if "admg" not in members.kinds:
        return members
    is_admg = (members.edges["<->"][0].sizes > 0).view(np.uint8)
    return Members.of(members.names, PLAIN, is_admg, members.edges, members.marks)


def _checked(drawn: Members, numbers: Int64s | None = None) -> Members:
    """Members of one kind, whose edges may break its rules. Errors call them by `numbers`."""
    kind = drawn.kind_of(0)
    if _has_plain_edges(drawn, kind) and seam.edge_routines.are_acyclic(drawn):
        return drawn
    for run in drawn.runs(RUN_SIZE):
        _naming_the_first_bad(run, drawn.names, _union_checker(drawn), numbers)
    return drawn


def _has_plain_edges(drawn: Members, kind: str) -> bool:
    """Whether these are DAGs or ADMGs with which only a cycle could be wrong."""
    others = [ends for edge_type, ends in drawn.edges.items() if edge_type != "->"]
    has_loop = any((u.indices == v.indices).any() for u, v in others)
    return kind in PLAIN and drawn.edges.keys() <= KINDS[kind].edge_types and not has_loop


def _union_checker(drawn: Members) -> Callable[[slice, Names], Structure]:
    def check(run: slice, names: Names) -> Structure:
        shifts = np.arange(run.stop - run.start, dtype=np.int32) * np.int32(len(drawn.names))
        edges = {
            edge_type: (shifted(u[run], shifts), shifted(v[run], shifts))
            for edge_type, (u, v) in drawn.edges.items()
        }
        return validation.checked(names, edges, {}, drawn.kind_of(0))

    return check


def _completed(drawn: Members) -> Members:
    """Apply Meek's rules to each member."""
    check, runs = _union_checker(drawn), list(drawn.runs(RUN_SIZE))
    unions = [_naming_the_first_bad(run, drawn.names, check) for run in runs]
    return _of_runs(drawn.names, runs, unions, was_unfinished=True)


def _of_runs(
    names: Names, runs: Iterable[slice], unions: list[Structure], was_unfinished: bool
) -> Members:
    kinds: list[str] = []
    for run, union in zip(runs, unions, strict=True):
        kinds += kinds_in(union, run.stop - run.start, was_unfinished)
    return Members.of_unions(names, unions, kinds)


def kinds_in(union: Structure, count: int, was_unfinished: bool) -> list[str]:
    """The kind of each member. Where Meek's rules made the union an MPDAG, some may be CPDAGs."""
    if was_unfinished and union.kind == "mpdag":
        return [
            "cpdag" if whole else "mpdag" for whole in seam.engine.are_whole_classes(union, count)
        ]
    return [union.kind] * count


def _naming_the_first_bad(
    run: slice, names: Names, make: Callable[[slice, Names], T], numbers: Int64s | None = None
) -> T:
    """What `make` gives for a run and the names of its union. If it fails, halves are tried."""
    start, stop = run.start, run.stop
    if stop - start == 1:
        with in_member(start if numbers is None else numbers[start]):
            return make(run, names)
    try:
        return make(run, Names(range((stop - start) * len(names))))
    except InvalidGraph as error:
        failure = error
    for half in slice(start, middle := (start + stop) // 2), slice(middle, stop):
        _naming_the_first_bad(half, names, make, numbers)
    raise failure


def of_matrices(
    names: Names, stack: NDArray[Any], convention: str | None, kind: str | None
) -> Members:
    """Check a stack of adjacency matrices, of shape (count, n, n)."""
    count, n = len(stack), len(names)
    add_matrix(GraphBuilder(), np.zeros((0, 0)), convention)  # no member is to blame for these two
    kind_of(set(), kind)

    def read(run: slice, union_names: Names) -> GraphBuilder:
        member, rows, columns = np.nonzero(matrices := stack[run])
        values = matrices[member, rows, columns]
        if np.isnan(values).any():
            raise InvalidGraph("the matrix holds NaN, which is neither an edge nor none")
        builder = GraphBuilder(is_text=False)
        builder.names = union_names.nodes  # type: ignore[assignment]
        add_entries(builder, member * n + rows, member * n + columns, values, convention)
        return builder

    step = max(1, _MATRIX_ROWS // max(n, 1))
    runs = [slice(at, min(at + step, count)) for at in range(0, count, step)]
    edge_types = {each for run in runs for each in _naming_the_first_bad(run, names, read).edges}
    whole = implied_kind(edge_types, convention)

    def check(run: slice, union_names: Names) -> Structure:
        builder = read(run, union_names)
        builder.kind = whole
        return finish(builder, kind)

    unions = [_naming_the_first_bad(run, names, check) for run in runs]
    members = _of_runs(names, runs, unions, (kind or whole) == UNFINISHED)
    return members if kind else _with_dags(members)
