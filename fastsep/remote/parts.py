"""A graph, to and from a run of `GraphData` messages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsep.core.errors import InvalidGraph
from fastsep.core.members import ENSEMBLE, Members
from fastsep.core.names import Name, Names, show
from fastsep.core.structure import ALL_KINDS, Structure
from fastsep.graph import stacking, validation
from fastsep.graph.kinds import KINDS, PLAIN
from fastsep.remote.columns import narrowed, read_integers
from fastsep.v1.columns_pb2 import Integers
from fastsep.v1.graph_pb2 import Edges, GraphData, Mark

PART_BYTES = 2**20
# Far more than there are edge types and marks. Each list costs Python time, even an empty one.
_LISTS_IN_A_PART = 64
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,3999}")


def parts_of(content: Structure | Members, size: int = PART_BYTES) -> Iterator[GraphData]:
    """A graph or an ensemble in parts of about `size` bytes. A small one is one part."""
    if isinstance(content, Members):
        part = GraphData(kind=ENSEMBLE, member_count=len(content), member_kinds=content.kinds)
        lists = _member_pieces(content, size)
    else:
        part, lists = GraphData(kind=content.kind), _pieces(content, size)
    part.node_count, used = len(content.names), 0
    for piece in chain(_all_name_pieces(content.names.nodes, size), lists):
        piece_size = piece.ByteSize()
        # Names, their flags and kinds go by position, so a part takes one run of them at most.
        if used and (
            used + piece_size > size or piece.names or piece.HasField("member_kind_index")
        ):
            yield part
            part, used = GraphData(), 0
        part.MergeFrom(piece)
        used += piece_size
    yield part


def named_parts(structure: Structure, step: int) -> Iterator[dict[str, Any]]:
    """The fields of the responses that spell a graph by name, `step` nodes or edges at a time."""
    nodes = structure.names.nodes
    yield {"kind": structure.kind, "nodes": map(str, nodes[:step])}
    for start in range(step, len(nodes), step):
        yield {"nodes": map(str, nodes[start : start + step])}
    for mark, at in structure.marks.items():
        for start in range(0, len(at), step):
            marked = [str(nodes[v]) for v in at[start : start + step].tolist()]
            yield {"marks": [{"name": mark, "nodes": marked}]}
    for edge_type, ends in structure.edges.items():
        for start in range(0, len(ends[0]), step):
            pairs = np.column_stack([end[start : start + step] for end in ends]).tolist()
            spelled = ((str(nodes[u]), str(nodes[v])) for u, v in pairs)
            yield {"edges": [{"source": u, "type": edge_type, "target": v} for u, v in spelled]}


def _all_name_pieces(nodes: Sequence[Name], size: int) -> Iterator[GraphData]:
    if not isinstance(nodes, range):
        for start in range(0, len(nodes), size // 32):
            yield from _name_pieces(nodes[start : start + size // 32], size)


def _pieces(structure: Structure, size: int) -> Iterator[GraphData]:
    step = size // 8
    for edge_type, (sources, targets) in structure.edges.items():
        for start in range(0, len(sources), step):
            ends = (_integers(end[start : start + step]) for end in (sources, targets))
            yield GraphData(edges=[Edges(type=edge_type, sources=next(ends), targets=next(ends))])
    for mark, marked in structure.marks.items():
        for start in range(0, len(marked), step):
            yield GraphData(marks=[Mark(name=mark, nodes=_integers(marked[start : start + step]))])


def _member_pieces(members: Members, size: int) -> Iterator[GraphData]:
    def runs(*columns: NDArray[Any]) -> Iterator[list[Integers]]:
        starts = range(0, len(columns[0]), step := size // 12)
        return ([_integers(column[at : at + step]) for column in columns] for at in starts)

    if len(members.kinds) > 1:
        yield from (GraphData(member_kind_index=index) for (index,) in runs(members.kind_index))
    edges, marks = members.tables
    for edge_type, table in edges.items():
        for member, u, v in runs(*table):
            yield GraphData(edges=[Edges(type=edge_type, sources=u, targets=v, members=member)])
    for mark, table in marks.items():
        for member, nodes in runs(*table):
            yield GraphData(marks=[Mark(name=mark, nodes=nodes, members=member)])


def _integers(values: NDArray[Any]) -> Integers:
    narrow = narrowed(values)
    return Integers(data=narrow.tobytes(), width=narrow.itemsize)


def _name_pieces(names: Sequence[Name], size: int) -> Iterator[GraphData]:
    integers = bytes(type(name) is int for name in names)
    try:
        piece = GraphData(names=map(str, names), integer_names=integers if any(integers) else b"")
    except UnicodeEncodeError as error:
        raise InvalidGraph(f"the name {show(error.object)} is not valid Unicode") from None
    if len(names) > 1 and piece.ByteSize() > size:
        yield from _name_pieces(names[: len(names) // 2], size)
        yield from _name_pieces(names[len(names) // 2 :], size)
    else:
        yield piece


class Assembly:
    """Collects untrusted parts. The counts let a server refuse a graph before it is built."""

    def __init__(self) -> None:
        self.node_count = 0
        self.member_count = 0
        self.edge_count = 0
        self.mark_counts = Counter[str]()
        self._kind: str | None = None
        # As objects, short names take ten times their bytes, so they stay serialized until the end.
        self._name_parts: list[bytes] = []
        self._name_count = 0
        self._sources: defaultdict[str, list[NDArray[Any]]] = defaultdict(list)
        self._targets: defaultdict[str, list[NDArray[Any]]] = defaultdict(list)
        self._marks: defaultdict[str, list[NDArray[Any]]] = defaultdict(list)
        self._member_kinds: list[str] = []
        self._kind_index: list[NDArray[Any]] = []
        # In an ensemble: by "edges" or "marks" and then by name, the member of each row.
        self._owners: defaultdict[tuple[str, str], list[NDArray[Any]]] = defaultdict(list)

    @property
    def all_nodes(self) -> int:
        """The number of nodes, which in an ensemble count once for each member."""
        return self.member_count * max(self.node_count, 1) or self.node_count

    @property
    def is_plain(self) -> bool:
        """Whether this is a DAG or an ADMG, which takes only linear time to check."""
        kinds = self._member_kinds if self._kind == ENSEMBLE else [self._kind]
        return set(kinds) <= {"", *PLAIN} and self._sources.keys() <= KINDS["admg"].edge_types

    def add(self, part: GraphData) -> None:
        """Take a part's content, and leave the part with only its names."""
        if self._kind is None:
            self._kind, self.node_count = part.kind, part.node_count
            self.member_count, self._member_kinds = part.member_count, list(part.member_kinds)
        elif part.kind not in ("", self._kind) or part.node_count not in (0, self.node_count):
            raise InvalidGraph("a later part of the graph changes its kind or node_count")
        if len(part.edges) + len(part.marks) > _LISTS_IN_A_PART:
            raise InvalidGraph(f"a part holds at most {_LISTS_IN_A_PART} lists of edges and marks")
        self._add_members(part)
        self._name_count += len(part.names)
        if self._name_count > self.node_count:
            raise InvalidGraph(f"there are more names than the node_count of {self.node_count:,}")
        for edges in part.edges:
            sources = read_integers(edges.sources, "sources", InvalidGraph)
            targets = read_integers(edges.targets, "targets", InvalidGraph)
            if len(sources) != len(targets):
                raise InvalidGraph(f"there are {len(sources)} sources but {len(targets)} targets")
            self._sources[edges.type].append(sources)
            self._targets[edges.type].append(targets)
            self.edge_count += len(sources)
        for mark in part.marks:
            self._marks[mark.name].append(read_integers(mark.nodes, "a mark", InvalidGraph))
            self.mark_counts[mark.name] += len(self._marks[mark.name][-1])
        if part.names or part.integer_names:
            part.ClearField("edges")
            part.ClearField("marks")
            part.ClearField("member_kind_index")
            self._name_parts.append(part.SerializeToString())

    def _add_members(self, part: GraphData) -> None:
        owned: list[tuple[str, str, Any]] = [("edges", each.type, each) for each in part.edges]
        owned += [("marks", each.name, each) for each in part.marks]
        if self._kind != ENSEMBLE:
            if part.member_count or any(each.HasField("members") for *_, each in owned):
                raise InvalidGraph(f"only the kind {ENSEMBLE!r} has members")
            return
        if len(part.member_kinds) > len(ALL_KINDS):
            raise InvalidGraph("member_kinds lists more kinds than there are")
        index = read_integers(part.member_kind_index, "member_kind_index", InvalidGraph)
        self._kind_index.append(index)
        self.mark_counts["a kind"] += len(index)
        for field, name, each in owned:
            member = read_integers(each.members, "members", InvalidGraph)
            rows = read_integers(
                each.sources if field == "edges" else each.nodes, name, InvalidGraph
            )
            if len(member) != len(rows):
                raise InvalidGraph(f"there are {len(member)} members for {len(rows)} {field}")
            self._owners[field, name].append(member)

    def content(self) -> Structure | Members:
        """The graph or the ensemble."""
        if self._kind != ENSEMBLE:
            return self.finish()
        index = np.concatenate(self._kind_index)
        if len(index) not in (0, self.member_count):
            raise InvalidGraph(f"there are {len(index):,} kinds for {self.member_count:,} members")
        stacking.check_size(self.member_count, self.node_count)
        edges = {
            t: [*map(np.concatenate, (self._owners["edges", t], sources, self._targets[t]))]
            for t, sources in self._sources.items()
        }
        marks = {
            mark: [*map(np.concatenate, (self._owners["marks", mark], runs))]
            for mark, runs in self._marks.items()
        }
        index = index if len(index) else np.zeros(self.member_count, np.uint8)
        return stacking.of_tables(self._names(), self._member_kinds, index, edges, marks)

    def _names(self) -> Names:
        if self._name_count not in (0, self.node_count):
            raise InvalidGraph(
                f"there are {self._name_count:,} names for {self.node_count:,} nodes"
            )
        spelled = [name for part in self._name_parts for name in _names_of(part)]
        return Names(spelled or range(self.node_count))

    def finish(self) -> Structure:
        """The graph."""
        edges = {
            edge_type: (np.concatenate(sources), np.concatenate(self._targets[edge_type]))
            for edge_type, sources in self._sources.items()
        }
        marks = {mark: np.concatenate(runs) for mark, runs in self._marks.items()}
        return validation.checked(self._names(), edges, marks, self._kind or None)


def _names_of(serialized: bytes) -> Sequence[Name]:
    part = GraphData.FromString(serialized)
    return typed_names(part.names, part.integer_names)


def typed_names(names: Sequence[str], flags: bytes) -> Sequence[Name]:
    """Names from the wire, of which those with a flag stand for integers."""
    if not flags:
        return names
    if len(flags) != len(names) or max(flags) > 1:
        raise InvalidGraph("integer_names must hold a 0 or a 1 for each of the names")
    return [_integer(name) if flag else name for name, flag in zip(names, flags, strict=True)]


def _integer(text: str) -> int:
    if not _INTEGER.fullmatch(text):
        raise InvalidGraph(f"the name {show(text)} is marked as an integer, but is not one")
    return int(text)
