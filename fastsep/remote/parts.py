"""A graph, to and from a run of `GraphData` messages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsep.core.errors import InvalidGraph
from fastsep.core.names import Name, Names, show
from fastsep.core.structure import Structure
from fastsep.graph import validation
from fastsep.graph.kinds import KINDS, PLAIN
from fastsep.remote.columns import narrowed, read_integers
from fastsep.v1.columns_pb2 import Integers
from fastsep.v1.graph_pb2 import Edges, GraphData, Mark

PART_BYTES = 2**20
# Far more than there are edge types and marks. Each list costs Python time, even an empty one.
_LISTS_IN_A_PART = 64
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,3999}")


def parts_of(structure: Structure, size: int = PART_BYTES) -> Iterator[GraphData]:
    """The graph in parts of about `size` bytes. A small graph is one part."""
    part, used = GraphData(kind=structure.kind, node_count=len(structure.names)), 0
    for piece in _pieces(structure, size):
        piece_size = piece.ByteSize()
        # Names and their flags go by position, so a part takes one run of them at most.
        if used and (used + piece_size > size or piece.names):
            yield part
            part, used = GraphData(), 0
        part.MergeFrom(piece)
        used += piece_size
    yield part


def _pieces(structure: Structure, size: int) -> Iterator[GraphData]:
    nodes = structure.names.nodes
    if not isinstance(nodes, range):
        for start in range(0, len(nodes), size // 32):
            yield from _name_pieces(nodes[start : start + size // 32], size)
    step = size // 8
    for edge_type, (sources, targets) in structure.edges.items():
        for start in range(0, len(sources), step):
            ends = (_integers(end[start : start + step]) for end in (sources, targets))
            yield GraphData(edges=[Edges(type=edge_type, sources=next(ends), targets=next(ends))])
    for mark, marked in structure.marks.items():
        for start in range(0, len(marked), step):
            yield GraphData(marks=[Mark(name=mark, nodes=_integers(marked[start : start + step]))])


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
        self.edge_count = 0
        self.mark_counts = Counter[str]()
        self._kind: str | None = None
        # As objects, short names take ten times their bytes, so they stay serialized until the end.
        self._name_parts: list[bytes] = []
        self._name_count = 0
        self._sources: defaultdict[str, list[NDArray[Any]]] = defaultdict(list)
        self._targets: defaultdict[str, list[NDArray[Any]]] = defaultdict(list)
        self._marks: defaultdict[str, list[NDArray[Any]]] = defaultdict(list)

    @property
    def is_plain(self) -> bool:
        """Whether this is a DAG or an ADMG, which takes only linear time to check."""
        return self._kind in ("", *PLAIN) and self._sources.keys() <= KINDS["admg"].edge_types

    def add(self, part: GraphData) -> None:
        """Take a part's content, and leave the part with only its names."""
        if self._kind is None:
            self._kind, self.node_count = part.kind, part.node_count
        elif part.kind not in ("", self._kind) or part.node_count not in (0, self.node_count):
            raise InvalidGraph("a later part of the graph changes its kind or node_count")
        if len(part.edges) + len(part.marks) > _LISTS_IN_A_PART:
            raise InvalidGraph(f"a part holds at most {_LISTS_IN_A_PART} lists of edges and marks")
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
            self._name_parts.append(part.SerializeToString())

    def finish(self) -> Structure:
        if self._name_count not in (0, self.node_count):
            raise InvalidGraph(
                f"there are {self._name_count:,} names for {self.node_count:,} nodes"
            )
        edges = {
            edge_type: (np.concatenate(sources), np.concatenate(self._targets[edge_type]))
            for edge_type, sources in self._sources.items()
        }
        marks = {mark: np.concatenate(runs) for mark, runs in self._marks.items()}
        spelled = [name for part in self._name_parts for name in _names_of(part)]
        names = Names(spelled or range(self.node_count))
        return validation.checked(names, edges, marks, self._kind or None)


def _names_of(serialized: bytes) -> Sequence[Name]:
    part = GraphData.FromString(serialized)
    names, flags = part.names, part.integer_names
    if not flags:
        return names
    if len(flags) != len(names) or max(flags) > 1:
        raise InvalidGraph("integer_names must hold a 0 or a 1 for each of the part's names")
    return [_integer(name) if flag else name for name, flag in zip(names, flags, strict=True)]


def _integer(text: str) -> int:
    if not _INTEGER.fullmatch(text):
        raise InvalidGraph(f"the name {show(text)} is marked as an integer, but is not one")
    return int(text)
