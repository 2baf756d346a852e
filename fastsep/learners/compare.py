"""How a learned graph differs from the true one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from fastsep import batch
from fastsep.algorithms.drawn import observed_drawing, require_same_nodes
from fastsep.algorithms.equivalence import classes
from fastsep.algorithms.equivalence.comparison import are_equivalent
from fastsep.algorithms.equivalence.pdag import cpdag_of
from fastsep.backend.base import Backend
from fastsep.core.errors import InvalidGraph
from fastsep.core.names import Name, Names, show
from fastsep.core.sets import NodeSets
from fastsep.core.structure import SYMMETRIC, UNCHECKED, Structure
from fastsep.graph.graph import Graph
from fastsep.graph.kinds import UNFINISHED
from fastsep.learners.results import learned_graph
from fastsep.queries.asking import GraphLike, backend_of, structure_of
from fastsep.queries.independencies import Basis, Independence

Edge: TypeAlias = tuple[Name, str, Name]
_DAGS = ("dag", "cpdag", "mpdag", UNFINISHED)
_SHOWN = 10


@dataclass(frozen=True)
class Comparison:
    """What `compare` finds. `shd` counts the entries of the three lists.

    `missing` has the true edges that the learned graph lacks, `extra` the converse, and
    `misoriented` a true edge with the learned edge that has other marks on the same two nodes.
    `between` says what was compared: `"cpdag"`, `"pag"` or `"drawn"`. If the learner's output is no
    valid graph of its kind, `fault` says why.
    """

    equivalent: bool
    between: str
    missing: list[Edge]
    extra: list[Edge]
    misoriented: list[tuple[Edge, Edge]]
    fault: str | None
    _truth: GraphLike = field(repr=False, compare=False)
    _learned: GraphLike | None = field(repr=False, compare=False)

    @property
    def shd(self) -> int:
        """The structural Hamming distance: how many edges must be added, removed or re-marked."""
        return len(self.missing) + len(self.extra) + len(self.misoriented)

    def lost(self, basis: Basis = "pairwise") -> Iterator[Independence]:
        """Those of the truth's `implied_independencies` that fail in the learned graph, lazily."""
        return self._failing(self._truth, self._valid(), basis)

    def spurious(self, basis: Basis = "pairwise") -> Iterator[Independence]:
        """Those of the learned graph's `implied_independencies` that fail in the truth, lazily."""
        return self._failing(self._valid(), self._truth, basis)

    def _valid(self) -> GraphLike:
        if self._learned is None:
            raise InvalidGraph(f"the learned graph implies nothing, as it is invalid: {self.fault}")
        return self._learned

    def _failing(self, g: GraphLike, other: GraphLike, basis: Basis) -> Iterator[Independence]:
        chunks = batch.implied_independencies(g, basis)
        return _failing(() if self.equivalent else chunks, backend_of(g).names, backend_of(other))

    def __str__(self) -> str:
        between = "the graphs as drawn" if self.between == "drawn" else f"{self.between.upper()}s"
        verdict = "Equivalent" if self.equivalent else "Not equivalent"
        if UNCHECKED in (structure_of(g).kind for g in (self._truth, self._learned) if g):
            verdict = "The same marks" if self.equivalent else "Other marks"
        lines = [f"{verdict}. Structural Hamming distance between {between}: {self.shd:,}."]
        changes = [f"{_spell(new)} for {_spell(old)}" for old, new in self.misoriented]
        for title, items in (
            ("Missing", list(map(_spell, self.missing))),
            ("Extra", list(map(_spell, self.extra))),
            ("Misoriented", changes),
        ):
            if items:
                more = [f"and {len(items) - _SHOWN:,} more"] if len(items) > _SHOWN else []
                lines.append(f"{title}: {', '.join(items[:_SHOWN] + more)}")
        if self.fault:
            lines.append(f"The learned graph is invalid: {self.fault}")
        return "\n".join(lines)


def compare(
    truth: GraphLike, learned: Any, *, as_drawn: bool = False, convention: str | None = None
) -> Comparison:
    """How `learned` differs from `truth` on their observed nodes, which must be the same.

    `learned` is a graph, a matrix in some `convention`, a networkx graph, or what a learner gives
    in pgmpy, causal-learn or gcastle. No learner can tell equivalent graphs apart, so edges are
    compared between the two CPDAGs (Tsamardinos, Brown and Aliferis 2006), or the PAGs if either
    graph allows for latent nodes. With `as_drawn`, and for graphs that have neither, such as
    unchecked ones, they are compared as they are, but for hidden nodes (see `to_mag`).

    >>> report = compare(Graph([("A", "B"), ("B", "C")]), Graph([("A", "B"), ("C", "B")]))
    >>> print(report)
    Not equivalent. Structural Hamming distance between CPDAGs: 2.
    Misoriented: 'A' -> 'B' for 'A' -- 'B', 'C' -> 'B' for 'B' -- 'C'
    >>> print(*report.lost(), *report.spurious(), sep="; ")
    A _||_ C | B; A _||_ C
    """
    true = structure_of(truth)
    graph, kind, fault = learned_graph(learned, true, convention)
    other = structure_of(graph)
    require_same_nodes(true, other)
    as_drawn = as_drawn or UNCHECKED in (true.kind, kind)
    wide = not (_is_dag_class(true, true.kind) and _is_dag_class(other, kind))
    between, forms = _forms([true] if fault else [true, other], as_drawn, wide)
    if fault:
        forms.append(observed_drawing(other))
    differences = _differences(true.names, *(Graph.from_structure(g).edges() for g in forms))
    if between == "drawn" and UNCHECKED not in (true.kind, other.kind):
        equivalent = are_equivalent(true, other)
    else:
        equivalent = not (fault or any(differences))
    return Comparison(equivalent, between, *differences, fault, truth, None if fault else graph)


def _is_dag_class(graph: Structure, kind: str) -> bool:
    return kind in _DAGS and not len(graph.hidden)


def _forms(graphs: list[Structure], as_drawn: bool, wide: bool) -> tuple[str, list[Structure]]:
    """What is compared, and each graph in that form. It is PAGs if the class is `wide`."""
    if not (as_drawn or wide):
        return "cpdag", [cpdag_of(classes.member_of(g)) for g in graphs]
    if not as_drawn and all(g.kind not in ("chain", "undirected") for g in graphs):
        return "pag", list(map(classes.pag_of, graphs))
    return "drawn", list(map(observed_drawing, graphs))


def _by_pair(names: Names, edges: Iterable[Edge]) -> dict[tuple[int, int], set[Edge]]:
    pairs: dict[tuple[int, int], set[Edge]] = defaultdict(set)
    for u, edge_type, v in edges:
        i, j = names.position(u), names.position(v)
        edge = (v, edge_type, u) if j < i and edge_type in SYMMETRIC else (u, edge_type, v)
        pairs[min(i, j), max(i, j)].add(edge)
    return pairs


def _differences(
    names: Names, true_edges: Iterable[Edge], learned_edges: Iterable[Edge]
) -> tuple[list[Edge], list[Edge], list[tuple[Edge, Edge]]]:
    true, learned = _by_pair(names, true_edges), _by_pair(names, learned_edges)
    missing, extra, misoriented = [], [], list[tuple[Edge, Edge]]()
    for pair in sorted(pair for pair in {*true, *learned} if true[pair] != learned[pair]):
        # In an ADMG, a pair may have two edges.
        old = sorted(true[pair] - learned[pair], key=repr)
        new = sorted(learned[pair] - true[pair], key=repr)
        misoriented += zip(old, new, strict=False)
        missing += old[len(new) :]
        extra += new[len(old) :]
    return missing, extra, misoriented


def _failing(chunks: Iterable[Any], names: Names, other: Backend) -> Iterator[Independence]:
    # Only hidden nodes may be absent from the other graph, and no statement holds one.
    there = np.array([other.names.find(name) or 0 for name in names.nodes], np.int32)
    for chunk in chunks:
        columns = chunk.x, chunk.y, chunk.given
        moved = (NodeSets.adopt(there[sets.indices], sets.offsets) for sets in columns)
        for row in np.flatnonzero(~batch.is_separated(other, *moved)).tolist():
            yield Independence(*(names.at(sets[row].tolist()) for sets in columns))


def _spell(edge: Edge) -> str:
    return f"{show(edge[0])} {edge[1]} {show(edge[2])}"
