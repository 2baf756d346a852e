"""Adding and removing a few edges, with no new sort and as little checking as the kind allows."""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fastsep.algorithms.links import search
from fastsep.core.edges import Ends, Pair
from fastsep.core.errors import InvalidGraph
from fastsep.core.names import Name, Names, as_name, show
from fastsep.core.structure import SYMMETRIC, Structure
from fastsep.graph import validation
from fastsep.graph.convert import typed_edges
from fastsep.graph.kinds import KINDS, PLAIN

# A search in Python costs about this many times as much per node as checking the whole graph.
_SEARCH_COST = 64
_REMOVE, _ADD = 1, 2  # what is asked for an edge, as bits
_INT32 = np.dtype(np.int32)
_int32 = struct.Struct("i").pack


class Edit:
    """A change to a graph. `removed` and `added` have the edges that do change, by type."""

    def __init__(
        self, graph: Structure, add: Iterable[Any], remove: Iterable[Any], kind: str | None
    ) -> None:
        self._graph = graph
        self._new_nodes: dict[Name, int] = {}
        self.removed: dict[str, list[Pair]] = {}
        self.added: dict[str, list[Pair]] = {}
        wishes: dict[str, dict[Pair, int]] = {}
        for wish, edges in ((_REMOVE, remove), (_ADD, add)):
            for a, edge_type, b in typed_edges(edges, "->"):
                u, v = self._position(a, wish), self._position(b, wish)
                pair = (v, u) if v < u and edge_type in SYMMETRIC else (u, v)
                pairs = wishes.setdefault(edge_type, {})
                pairs[pair] = pairs.get(pair, 0) | wish
        ends, names, layout = {**graph.edges}, graph.names, graph.layout
        for edge_type, pairs in wishes.items():
            ends[edge_type] = self._spliced(edge_type, pairs)
        if kind is None:
            kind = graph.kind
            if kind in PLAIN and ("<->" in self.added or "<->" in self.removed):
                kind = "admg" if len(ends["<->"][0]) else "dag"
        if self._new_nodes:
            names, layout = with_new_nodes(graph, list(self._new_nodes))
        self.unchecked = Structure(names, kind, ends, graph.marks, layout)
        # Whether nothing changes but the `->` edges of a DAG or an ADMG.
        self.is_of_arrows = (
            kind == graph.kind in PLAIN and not self._new_nodes and len(wishes) == ("->" in wishes)
        )

    def _position(self, name: Any, wish: int) -> int:
        names = self._graph.names
        if (position := names.find(name)) is not None:
            return position
        if wish == _REMOVE:
            raise InvalidGraph(f"remove: {names.unknown(name)}")
        return self._new_nodes.setdefault(as_name(name), len(names) + len(self._new_nodes))

    def _spliced(self, edge_type: str, wishes: dict[Pair, int]) -> Ends:
        """The sorted columns, put together from the runs between the changes."""
        old = self._graph.edges[edge_type]
        sources, targets, done = old[0].data, old[1].data, 0
        new_sources: list[Any] = []
        new_targets: list[Any] = []
        for (u, v), wish in sorted(wishes.items()):
            stop = bisect_right(sources, u, done)
            at = bisect_left(targets, v, bisect_left(sources, u, done, stop), stop)
            is_there, add = at < stop and targets[at] == v, wish & _ADD != 0
            if wish & _REMOVE and not is_there:
                a, b = (show(self._graph.names.nodes[end]) for end in (u, v))
                raise InvalidGraph(f"remove: the graph has no edge {a} {edge_type} {b}")
            if add != is_there:
                new_sources += sources[done:at], _int32(u) if add else b""
                new_targets += targets[done:at], _int32(v) if add else b""
                (self.added if add else self.removed).setdefault(edge_type, []).append((u, v))
                done = at + is_there
        if not new_sources:
            return old
        new_sources.append(sources[done:])
        new_targets.append(targets[done:])
        return (
            np.frombuffer(b"".join(new_sources), _INT32),
            np.frombuffer(b"".join(new_targets), _INT32),
        )

    def checked(self) -> Structure:
        """The new graph, if it meets the rules of its kind."""
        graph = self.unchecked
        if self._is_surely_valid():
            return graph
        return validation.checked(graph.names, graph.edges, graph.marks, graph.kind, graph.layout)

    def _is_surely_valid(self) -> bool:
        """In a DAG or an ADMG, only a new edge can break a rule. A short search may tell."""
        graph, old_kind = self.unchecked, self._graph.kind
        if graph.kind not in PLAIN or old_kind not in PLAIN or self._new_nodes:
            return False
        allowed = KINDS[graph.kind].edge_types
        if any(len(ends[0]) for edge_type, ends in graph.edges.items() if edge_type not in allowed):
            return False
        if any(u == v for u, v in self.added.get("<->", ())):
            return False
        sources, targets = (end.data for end in graph.edges["->"])
        budget = (len(graph.names) + len(sources)) // _SEARCH_COST + 4

        def children(u: int) -> Sequence[int]:
            nonlocal budget
            below = targets[bisect_left(sources, u) : bisect_right(sources, u)]
            budget -= 1 + len(below)
            return below if budget >= 0 else ()

        added = self.added.get("->", ())
        closes_cycle = any(tail in search([head], children, [tail]) for tail, head in added)
        return budget >= 0 and not closes_cycle


def with_new_nodes(graph: Structure, new: Sequence[Name]) -> tuple[Names, Any]:
    """The graph's names and its layout, with more nodes at the end."""
    nodes, layout = graph.names.nodes, graph.layout
    if layout is not None:
        layout = np.vstack((layout, np.full((len(new), 2), np.nan)))
    if isinstance(nodes, range) and all(name == at for at, name in enumerate(new, len(nodes))):
        return Names(range(len(nodes) + len(new))), layout
    return Names((*nodes, *new), labels=graph.names.labels), layout
