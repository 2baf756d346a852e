"""`fastsep.diff`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeAlias

import numpy as np

from fastsep.backend.query import QUERIES
from fastsep.core.arrays import Int32s, frozen
from fastsep.core.edges import among, where
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Name, Names, Nodes, show
from fastsep.core.spelling import spell, spell_list
from fastsep.core.structure import MARKS, Structure
from fastsep.effects.changes import EffectChange, effect_changes
from fastsep.effects.pairs import observed_nodes
from fastsep.graph.graph import Graph
from fastsep.queries.asking import GraphLike, structure_of

Edge: TypeAlias = tuple[Name, str, Name]
_TITLES = {
    "appeared": "Effects that appeared",
    "vanished": "Effects that vanished",
    "method": "Effects whose method changed",
    "set": "Effects whose old set no longer works",
    "formula": "Effects whose old formula may no longer hold",
}


@dataclass(frozen=True)
class Diff:
    """What `diff` finds. It is false if there is no difference.

    `added_marks` and `removed_marks` map a mark, such as `"latent"`, to its nodes. `kinds` are
    those of the old and the new graph.
    """

    kinds: tuple[str, str]
    added_nodes: list[Name]
    removed_nodes: list[Name]
    added_edges: list[Edge]
    removed_edges: list[Edge]
    added_marks: Mapping[str, list[Name]]
    removed_marks: Mapping[str, list[Name]]
    effects: list[EffectChange]

    @property
    def holds(self) -> bool:
        """Whether each of the old graph's answers is still right in the new one."""
        return all(effect.holds for effect in self.effects)

    def __bool__(self) -> bool:
        return any(self._edits())

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> Iterator[str]:
        """The report: the edits, the effects under the way in which they changed, and a verdict."""
        if not self:
            yield "The graphs are the same."
            return
        yield from self._edits()
        for change, title in _TITLES.items():
            if effects := [each for each in self.effects if each.change == change]:
                yield from ("", f"{title} ({len(effects):,}):")
                for effect in effects:
                    still_works = effect.holds and change == "method"
                    yield f"  {effect}{'; the old way still works' if still_works else ''}"
        broken = sum(not effect.holds for effect in self.effects)
        yield ""
        yield (
            f"Old answers that no longer hold: {broken:,}." if broken else "Every old answer holds."
        )

    def _edits(self) -> Iterator[str]:
        if self.kinds[0] != self.kinds[1]:
            yield "Kind: was {}, now {}".format(*self.kinds)
        for sign, nodes, edges, marks in (
            ("-", self.removed_nodes, self.removed_edges, self.removed_marks),
            ("+", self.added_nodes, self.added_edges, self.added_marks),
        ):
            yield from (f"{sign} node {spell(name)}" for name in nodes)
            yield from (f"{sign} {spell(u)} {edge_type} {spell(v)}" for u, edge_type, v in edges)
            yield from (f"{sign} {mark}: {spell_list(names)}" for mark, names in marks.items())


def diff(old: GraphLike, new: GraphLike, x: Nodes | None = None, y: Nodes | None = None) -> Diff:
    """What an edit does: the nodes, edges and marks that changed, and the effects that did.

    The effects are those of each node of `x` on each node of `y`, by default of all observed
    pairs. One is listed if it appeared, vanished or changed its method, or if its old set or
    formula no longer gives it. Another set, where the old one still works, is no change.

    >>> old = Graph([("Age", "Dose"), ("Dose", "Pain")])
    >>> changes = diff(old, old.edit(add=[("Age", "Pain")]))
    >>> print(changes)
    + Age -> Pain
    <BLANKLINE>
    Effects whose old set no longer works (1):
      Dose on Pain: was adjustment for {}, now adjustment for {Age}
    <BLANKLINE>
    Old answers that no longer hold: 1.
    >>> changes.holds, changes.effects[0].new_set
    (False, ('Age',))
    """
    graphs = structure_of(old), structure_of(new)
    for graph in graphs:
        QUERIES["identification_method"].require_support(graph, {})
    names = all_names(*graphs)
    before, after = (_on(names, graph) for graph in graphs)
    to_ask = [Graph.from_structure(_hiding_absent(names, graph)) for graph in graphs]
    observed = np.union1d(*(observed_nodes(g.structure) for g in to_ask))
    treatments, outcomes = _chosen(names, observed, "x", x), _chosen(names, observed, "y", y)
    return Diff(
        kinds=(before.kind, after.kind),
        added_nodes=_absent(names, graphs[0]),
        removed_nodes=_absent(names, graphs[1]),
        added_edges=_edges_only_in(after, before),
        removed_edges=_edges_only_in(before, after),
        added_marks=_marks_only_in(after, before),
        removed_marks=_marks_only_in(before, after),
        effects=list(effect_changes(to_ask[0], to_ask[1], treatments, outcomes)),
    )


def all_names(old: Structure, new: Structure) -> Names:
    """The nodes of the old graph, and then those that only the new one has."""
    if old.names.nodes == new.names.nodes:
        return old.names
    return Names(dict.fromkeys(chain(old.names.nodes, new.names.nodes)))


def _absent(names: Names, graph: Structure) -> list[Name]:
    return [name for name in names.nodes if graph.names.find(name) is None]


def _on(names: Names, graph: Structure) -> Structure:
    """The graph with the nodes `names`. Those that it lacks have no edge."""
    padded = replace(graph, names=Names([*graph.names.nodes, *_absent(names, graph)]), layout=None)
    aligned = padded.in_order_of(names)
    assert aligned is not None
    return aligned


def _hiding_absent(names: Names, graph: Structure) -> Structure:
    aligned = _on(names, graph)
    absent = np.array(names.positions(_absent(names, graph)), np.int32)
    latent = frozen(np.union1d(aligned.marks["latent"], absent))
    return replace(aligned, marks={**aligned.marks, "latent": latent})


def _chosen(names: Names, observed: Int32s, argument: str, nodes: Nodes | None) -> Int32s:
    if nodes is None:
        return observed
    positions = np.unique(np.array(names.positions(nodes), np.int32))
    if not len(positions):
        raise InvalidQuery(f"{argument} is empty; for all nodes, leave it out")
    if len(hidden := np.setdiff1d(positions, observed)):
        name = show(names.nodes[hidden[0]])
        raise InvalidQuery(f"{argument} holds {name}, which neither graph observes")
    return positions


def _edges_only_in(graph: Structure, other: Structure) -> list[Edge]:
    edges = {t: where(ends, ~among(ends, other.edges[t])) for t, ends in graph.edges.items()}
    return list(replace(graph, edges=edges).edges_between(graph.names.nodes))


def _marks_only_in(graph: Structure, other: Structure) -> dict[str, list[Name]]:
    positions = {mark: np.setdiff1d(graph.marks[mark], other.marks[mark]) for mark in MARKS}
    nodes = graph.names.nodes
    return {mark: [nodes[v] for v in at.tolist()] for mark, at in positions.items() if len(at)}
