"""A graph as a file or another library has it, on its way to being checked."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import ArrayLike

from fastsep.core.arrays import Bools, frozen
from fastsep.core.edges import NO_EDGES, among, both_ways, joined, where
from fastsep.core.errors import InvalidGraph, InvalidQuery
from fastsep.core.names import NO_NODES, Name, Names, Nodes, each, show
from fastsep.core.structure import UNCHECKED, Structure
from fastsep.graph import validation
from fastsep.graph.attributes import Attributes, arrow_of, edge_type, is_weighted, marks_of
from fastsep.graph.kinds import AS_DRAWN, FEEDBACK_ADVICE, UNFINISHED

# The attribute that holds a node's name, percent-encoded, where a format cannot spell it.
EXACT_NAME = "fastsep_name"
# The kinds in which two opposite arcs can only mean `--`. In a MAG they could also mean `<->`.
PARTLY_DIRECTED = ("chain", "undirected", "cpdag", "mpdag", UNFINISHED)


class GraphBuilder:
    """Nodes are numbered as they come, under their source's own identifiers.

    `kind` is what the source says, if anything. Until `finish`, the graph may break its rules, as a
    learner's output from a finite sample does. `is_text` says that the names were typed or saved
    as text, where one name can come in two spellings.
    """

    def __init__(
        self, kind: str | None = None, names: Iterable[Name] = (), is_text: bool = True
    ) -> None:
        self.kind, self._is_text = kind, is_text
        # Set where the source writes MAGs and ADMGs alike, so that `<->` needs a stated kind.
        self.needs_kind = False
        # Set where each `--` was written as an arc each way, which in a cyclic graph is a loop.
        self.lines_are_arcs = False
        # Cleared where two opposite arrows are not the source's way to write `--`: where they
        # carry weights, for example.
        self.arcs_may_be_lines = True
        # Set for a matrix, whose rows may be numbered for want of names.
        self.is_matrix = False
        self.ids: dict[Name, int] = {}
        self.names: list[Any] = list(names)
        self.edges: dict[str, tuple[Any, Any]] = defaultdict(lambda: ([], []))
        self.marks: dict[str, set[int]] = defaultdict(set)
        self.layout: dict[int, tuple[float, float]] = {}

    def node(self, id: Name) -> int:
        """The number of a node, which is added if it is new."""
        number = self.ids.setdefault(id, len(self.names))
        if number == len(self.names):
            self.names.append(id)
        return number

    def declare(self, id: Name) -> int:
        """Add a node, from a source that lists each node once."""
        if id in self.ids:
            raise InvalidGraph(f"the node {show(id)} is declared twice")
        return self.node(id)

    def declared(self, id: Name) -> int:
        """The number of a node, in a source whose edges may only join the nodes that it lists."""
        if id not in self.ids:
            raise InvalidGraph(f"an edge has the node {show(id)}, which is not declared")
        return self.ids[id]

    def edge(self, u: int, arrow: str, v: int, attributes: Attributes | None = None) -> None:
        """Add an edge, with its arrow as the source spells it, unless attributes give another."""
        if attributes and self.arcs_may_be_lines and is_weighted(attributes):
            self.arcs_may_be_lines = False
        if spelled := arrow_of(attributes, arrow) if attributes else arrow:
            type, is_swapped = _type_of(spelled)
            sources, targets = self.edges[type]
            sources.append(v if is_swapped else u)
            targets.append(u if is_swapped else v)

    def columns(self, u: ArrayLike, arrow: str, v: ArrayLike) -> None:
        """Add many edges with one arrow. No single `edge` of that type may follow."""
        type, is_swapped = _type_of(arrow)
        new = (v, u) if is_swapped else (u, v)
        if type in self.edges:
            new = np.r_[self.edges[type][0], new[0]], np.r_[self.edges[type][1], new[1]]
        if np.size(u):
            self.edges[type] = new

    def family(self, child: str, parents: Iterable[str]) -> None:
        """Add the edges into a declared node of a Bayesian network, from its declared parents."""
        v = self.declared(child)
        for parent in parents:
            self.edge(self.declared(parent), "->", v)

    def mark(self, v: int, attributes: Attributes) -> None:
        """Take a node's marks and exact name from its attributes."""
        for mark, is_marked in marks_of(attributes).items():
            (self.marks[mark].add if is_marked else self.marks[mark].discard)(v)
        if EXACT_NAME in attributes:
            self.names[v] = _unquote(str(attributes[EXACT_NAME]).strip('"'))

    def describe(self, v: int, attributes: Mapping[str, str]) -> None:
        """Take a node's place from a file's attributes, and all that `mark` takes."""
        self.mark(v, attributes)
        if "pos" in attributes:
            self.place(v, *f"{attributes['pos'].rstrip('!')},".split(",")[:2])
        if "x" in attributes and "y" in attributes:
            self.place(v, attributes["x"], attributes["y"])

    def place(self, v: int, x: str, y: str) -> None:
        """Note where a node is drawn. No answer depends on that, so a bad place is just dropped."""
        try:
            place = float(x), float(y)
        except ValueError:
            return
        if all(map(math.isfinite, place)):
            self.layout[v] = place

    def rename(self, labels: Mapping[int, str]) -> None:
        """Name nodes by their labels, unless two nodes would then share a name."""
        names = [labels.get(v) or name for v, name in enumerate(self.names)]
        if len(set(names)) == len(names):
            self.names = names

    def named_edges(self) -> list[tuple[Name, str, Name]]:
        """Every edge so far, as `(u, type, v)`."""
        return [
            (self.names[u], type, self.names[v])
            for type, ends in self.edges.items()
            for u, v in zip(*ends, strict=True)
        ]

    def finish(self, kind: str | None = None, marks: Mapping[str, Nodes] = {}) -> Structure:
        """The checked graph. The caller's `kind` and `marks` replace the source's."""
        names, edges = Names(self.names), dict(self.edges)
        if self._is_text:
            refuse_lookalikes(self.names)
        self._refuse_unclear_edges(kind or self.kind)
        if kind in PARTLY_DIRECTED or (kind == UNCHECKED and self._writes_lines_as_arcs()):
            edges |= self._with_opposite_arcs_joined()
        elif kind == "cyclic" and self.lines_are_arcs:
            edges["->"] = joined(edges.get("->", NO_EDGES), both_ways(edges.pop("--")))
        layout = None
        if self.layout:
            layout = np.full((len(names), 2), np.nan)
            layout[list(self.layout)] = list(self.layout.values())
        marked = {mark: list(at) for mark, at in self.marks.items()} | positions_of(names, marks)
        try:
            return validation.checked(names, edges, marked, kind or self.kind, layout)
        except InvalidGraph as error:
            if self.lines_are_arcs and not (kind or self.kind):
                raise InvalidGraph(f"{error}. Here it is a 1 each way{FEEDBACK_ADVICE}") from None
            if kind is not None or not (opposite := self._opposite_arcs()).any():
                raise
        u, v = (show(self.names[end[np.argmax(opposite)]]) for end in self.edges["->"])
        raise InvalidGraph(
            f"the graph has a cycle: {u} -> {v} -> {u}{FEEDBACK_ADVICE}. If two opposite arcs "
            "stand for an undirected edge, say what that means with `kind` (or --kind), such as "
            f"cpdag. {AS_DRAWN}"
        )

    def join_opposite_arcs(self) -> None:
        """Make one `--` edge of each two arrows that point both ways."""
        self.edges.update(self._with_opposite_arcs_joined())

    def _writes_lines_as_arcs(self) -> bool:
        """Whether the source has plain arrows and no kind, as a CPDAG has in networkx."""
        return self.arcs_may_be_lines and self.kind is None and self.edges.keys() <= {"->"}

    def _refuse_unclear_edges(self, kind: str | None) -> None:
        if kind is None and self.needs_kind:
            raise InvalidGraph(
                "'<->' means different things in an ADMG, a MAG and a PAG, and marks a conflict "
                "in PC's result; say which with `kind`, or pass the learner's whole result"
            )
        if kind == UNFINISHED and "<->" in self.edges:
            u, v = (show(self.names[end[0]]) for end in self.edges["<->"])
            raise InvalidGraph(
                f"the edge {u} <-> {v} marks a conflict, and fits no kind of graph. {AS_DRAWN}"
            )

    def _opposite_arcs(self) -> Bools:
        u, v = np.array(self.edges.get("->", ((), ())), np.int32)
        return among((u, v), where((v, u), u != v))

    def _with_opposite_arcs_joined(self) -> dict[str, tuple[Any, Any]]:
        arcs, lines = (np.array(self.edges.get(t, ((), ())), np.int32) for t in ("->", "--"))
        opposite = self._opposite_arcs()
        arcs, lines = arcs[:, ~opposite], np.c_[lines, arcs[:, opposite]]
        return {"->": (arcs[0], arcs[1]), "--": (lines[0], lines[1])}


def listed(nodes: object) -> list[Any]:
    """A node argument as a list. A set is sorted, or the hash seed would decide the order."""
    if isinstance(nodes, set | frozenset):
        return sorted(nodes, key=repr)
    return list(each(nodes))


def positions_of(names: Names, marks: Mapping[str, Nodes]) -> dict[str, list[int]]:
    """The positions of the nodes that carry each mark."""
    positions: dict[str, list[int]] = {}
    for mark, nodes in marks.items():
        try:
            positions[mark] = [] if nodes is NO_NODES else names.positions(listed(nodes))
        except InvalidQuery as error:
            raise InvalidGraph(f"{mark}: {error}") from None
    return positions


def with_more_marks(graph: Structure, marks: Mapping[str, Nodes]) -> Structure:
    """The graph with these marks beside its own."""
    more = {
        mark: frozen(np.union1d(graph.marks[mark], np.array(positions, np.int32)))
        for mark, positions in positions_of(graph.names, marks).items()
        if positions
    }
    return replace(graph, marks={**graph.marks, **more}) if more else graph


def refuse_lookalikes(names: Sequence[str]) -> None:
    """Refuse names that are one text to Unicode and the eye, and would split a node in two."""
    spellings: dict[str, str] = {}
    for name in filterfalse(str.isascii, names):
        if (other := spellings.setdefault(unicodedata.normalize("NFC", name), name)) != name:
            raise InvalidGraph(
                f"{show(name)} is spelled in two ways that look the same, "
                f"{other[:80]!a} and {name[:80]!a}; use one of them"
            )


def _type_of(arrow: str) -> tuple[str, bool]:
    if (found := edge_type(arrow)) is None:
        raise InvalidGraph(f"{show(arrow)} is no type of edge")
    return found


def _unquote(value: str) -> str:
    try:
        return unquote(value, errors="surrogatepass")
    except UnicodeError:
        raise InvalidGraph(f"{EXACT_NAME} is not percent-encoded UTF-8: {show(value)}") from None
