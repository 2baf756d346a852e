"""How a learned graph differs from the true one."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias, overload

import numpy as np

from fastsep import batch
from fastsep.algorithms.drawn import require_same_nodes
from fastsep.backend.base import Backend
from fastsep.core.arrays import Int64s
from fastsep.core.errors import InvalidGraph
from fastsep.core.members import Members
from fastsep.core.names import Name, Names, show
from fastsep.core.sets import NodeSets
from fastsep.core.structure import SYMMETRIC, Structure
from fastsep.graph.graph import Graph
from fastsep.graph.learned import Between, Truth
from fastsep.graph.paired import Run, require_paired
from fastsep.graph.stacking import of_structures
from fastsep.interop.adjacency import Convention
from fastsep.learners.results import learned_graph
from fastsep.learners.scores import Comparisons, PrecisionAndRecall, compare_members, judge
from fastsep.queries.asking import EnsembleLike, GraphLike, backend_of, converted, structure_of
from fastsep.queries.independencies import Basis, Independence

Edge: TypeAlias = tuple[Name, str, Name]
_SHOWN = 10


@dataclass(frozen=True)
class Comparison(PrecisionAndRecall[float]):
    """What `compare` finds.

    `missing` has the true edges that the learned graph lacks, `extra` the converse, and
    `misoriented` a true edge with the learned edge that has other marks on the same two nodes.
    `between` says what was compared: `"cpdag"`, `"pag"` or `"drawn"`. If the learner's output is no
    valid graph of its kind, `fault` says why.
    """

    equivalent: bool
    between: Between
    missing: list[Edge]
    extra: list[Edge]
    misoriented: list[tuple[Edge, Edge]]
    fault: str | None
    _truth: GraphLike | None = field(repr=False, compare=False)
    _learned: GraphLike | None = field(repr=False, compare=False)

    @property
    def shd(self) -> int:
        """The structural Hamming distance: how many pairs of nodes differ in their edges."""
        return int(self._tally.differing_pairs[0])

    def _share(self, part: Int64s, whole: Int64s) -> float:
        return float(part[0] / whole[0]) if whole[0] else math.nan

    def lost(self, basis: Basis = "pairwise") -> Iterator[Independence]:
        """Those of the truth's `implied_independencies` that fail in the learned graph, lazily."""
        truth, learned = self._valid_graphs()
        return self._failing(truth, learned, basis)

    def spurious(self, basis: Basis = "pairwise") -> Iterator[Independence]:
        """Those of the learned graph's `implied_independencies` that fail in the truth, lazily."""
        truth, learned = self._valid_graphs()
        return self._failing(learned, truth, basis)

    def _valid_graphs(self) -> tuple[GraphLike, GraphLike]:
        if self._truth is None:
            raise InvalidGraph("the true graph implies nothing, as no kind of graph fits its marks")
        if self._learned is None:
            raise InvalidGraph(f"the learned graph implies nothing, as it is invalid: {self.fault}")
        return self._truth, self._learned

    def _failing(self, g: GraphLike, other: GraphLike, basis: Basis) -> Iterator[Independence]:
        chunks = batch.implied_independencies(g, basis)
        return _failing(() if self.equivalent else chunks, backend_of(g).names, backend_of(other))

    def __str__(self) -> str:
        between = "the graphs as drawn" if self.between == "drawn" else f"{self.between.upper()}s"
        verdict = "Equivalent" if self.equivalent else "Not equivalent"
        if self._truth is None:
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
            lines.append(f"The learned graph is invalid, so its edges count as drawn: {self.fault}")
        return "\n".join(lines)


@overload
def compare(truth: GraphLike, learned: EnsembleLike, *, as_drawn: bool = False) -> Comparisons: ...
@overload
def compare(
    truth: GraphLike, learned: Any, *, as_drawn: bool = False, convention: Convention | None = None
) -> Comparison: ...
@overload
def compare(
    truth: EnsembleLike,
    learned: Any,
    *,
    as_drawn: bool = False,
    convention: Convention | None = None,
) -> Comparisons: ...
def compare(
    truth: GraphLike | EnsembleLike,
    learned: Any,
    *,
    as_drawn: bool = False,
    convention: Convention | None = None,
) -> Comparison | Comparisons:
    """How `learned` differs from `truth` on their observed nodes, which must be the same.

    `learned` is a graph, a matrix in some `convention`, a networkx graph, or what a learner gives
    in pgmpy, causal-learn or gcastle. No learner can tell equivalent graphs apart, so edges are
    compared between the two CPDAGs (Tsamardinos, Brown and Aliferis 2006), or the PAGs if either
    graph allows for latent nodes. With `as_drawn`, and if the truth has neither, the edges are
    compared as they are. A result that states no kind, or an unchecked one, has the kind that its
    marks imply. `shd` is what `distance` gives for `"class_shd"`, or with `as_drawn` for `"shd"`.

    If either side is an `Ensemble`, the result is a `Comparisons`, with an array for each score.
    Two ensembles are compared in pairs.

    >>> report = compare(Graph([("A", "B"), ("B", "C")]), Graph([("A", "B"), ("C", "B")]))
    >>> print(report)
    Not equivalent. Structural Hamming distance between CPDAGs: 2.
    Misoriented: 'A' -> 'B' for 'A' -- 'B', 'C' -> 'B' for 'B' -- 'C'
    >>> print(*report.lost(), *report.spurious(), sep="; ")
    A _||_ C | B; A _||_ C
    >>> report.adjacency_recall, report.arrowhead_precision
    (1.0, 0.0)
    """
    if isinstance(truth, EnsembleLike) or isinstance(learned, EnsembleLike):
        return _compare_ensembles(truth, learned, as_drawn, convention)
    truth = converted(truth)
    true = Truth(truth.structure)
    learned = learned_graph(learned, true.drawn, convention)
    require_same_nodes(true.drawn, structure_of(learned))
    run = Run(true, structure_of(learned), 1, true.drawn.names)
    result, forms, counts, (equivalent,) = judge(run, as_drawn)
    true_edges = forms.true.edges_between(forms.true.names.nodes)
    learned_edges = forms.learned.edges_between(forms.learned.names.nodes)
    differences = _differences(true.drawn.names, true_edges, learned_edges)
    graphs = _to_ask(truth, true.valid), _to_ask(learned, result.valid)
    return Comparison(
        bool(equivalent), forms.between, *differences, result.fault, *graphs, _tally=counts
    )


def _compare_ensembles(
    truth: GraphLike | EnsembleLike, learned: Any, as_drawn: bool, convention: Convention | None
) -> Comparisons:
    truths = truth.members if isinstance(truth, EnsembleLike) else _as_members(truth)
    if not isinstance(learned, EnsembleLike):
        results = _as_members(learned_graph(learned, truths.structure(0), convention))
        return compare_members(truths, results, as_drawn)
    if convention is not None:
        raise InvalidGraph("a convention is for a matrix, not for an ensemble")
    if isinstance(truth, EnsembleLike):
        require_paired(truths, learned.members)
    return compare_members(truths, learned.members, as_drawn)


def _as_members(g: GraphLike) -> Members:
    return of_structures([structure_of(g)])


def _to_ask(given: GraphLike, valid: Structure | None) -> GraphLike | None:
    """The graph that answers questions: the one given, which may be on a server, if it is valid."""
    if valid is None:
        return None
    return given if valid is structure_of(given) else Graph.from_structure(valid)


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
