"""From a skeleton and its colliders to a graph, and to the places where they do not fit one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fastsep.core.arrays import Bools, Int32s, offsets_of
from fastsep.core.edges import (
    NO_EDGES,
    Ends,
    among,
    both_ways,
    distinct,
    flipped,
    joined,
    keys_of,
    where,
)
from fastsep.core.errors import InvalidGraph
from fastsep.core.sets import NodeSets
from fastsep.core.spelling import spell
from fastsep.core.structure import NO_MARKS, UNCHECKED, UNFINISHED, Structure
from fastsep.graph import seam, validation
from fastsep.graph.graph import Graph
from fastsep.graph.kinds import AS_DRAWN
from fastsep.learners.search.colliders import Votes
from fastsep.learners.search.pairs import Triples, ancestors_along, matrix_of, pairs_in
from fastsep.learners.search.result import Contradiction
from fastsep.learners.search.skeleton import Skeleton

Edges = Mapping[str, Ends]
_Outcome = tuple[Graph, list[Contradiction]]

_BOTH_HEADS = "there are reasons for an arrowhead at each end of the edge between {0} and {1}"
_BOTH_MARKS = "there are reasons for both an arrowhead and a tail at {0}, on its edge with {1}"
_FORCED_COLLIDER = "{1} ends up as a collider between {0} and {2}, but the tests say it is none"
_UNDECIDED = "the tests leave open whether {1} is a collider between {0} and {2}"
_NO_SEPARATOR = (
    "the knowledge allows no edge between {0} and {2}, but no set was found to separate them, "
    "so {1} may or may not be a collider"
)
_AGAINST_HEAD = "the tests put an arrowhead at {1} on its edge with {0}, against the knowledge"
_AGAINST_TAIL = "the tests put a tail at {1} on its edge with {0}, against the knowledge"
_HEAD_AT_ANCESTOR = "{1} has an arrowhead on its edge with {0}, but arrows lead from {1} to {0}"


class _Marked(NamedTuple):
    """The outcome of the rules. [u, v] in a matrix is the mark at v on its edge with u."""

    edges: Edges
    heads: Bools
    tails: Bools
    conflicts: list[Contradiction]


class Orienter(ABC):
    """What PC's orientation and FCI's have in common."""

    def __init__(self, skeleton: Skeleton, votes: Votes) -> None:
        self.skeleton = skeleton
        self.votes = votes
        self.names = skeleton.asker.tests.names
        adjacent = skeleton.adjacent()
        self.ends = pairs_in(adjacent)  # (u, v) stands for the end at v of its edge with u
        self.colliders, self.non_colliders, self.undecided = votes.unshielded(adjacent)

    def graphs(self) -> tuple[Graph, Graph, list[Contradiction]]:
        """The graph of the tests alone, the one with the knowledge too, and its conflicts."""
        a, b, c = self.colliders
        is_head = matrix_of(self.skeleton.n, joined((a, b), (c, b)))[self.ends]
        plain = self._marked(is_head, np.zeros_like(is_head))
        equivalence_class, conflicts = self._graph(plain.edges, plain.conflicts)
        if self.skeleton.knowledge is None:
            return equivalence_class, equivalence_class, conflicts

        must_be_head = ~self.skeleton.may_cause[flipped(self.ends)]
        must_be_tail = self._tails_by_knowledge()
        known = self._marked((is_head | must_be_head) & ~must_be_tail, must_be_tail)
        wrong_heads = where(self.ends, plain.heads[self.ends] & must_be_tail)
        wrong_tails = where(self.ends, plain.tails[self.ends] & must_be_head)
        # An arrow that points the wrong way is one conflict, and not one for each of its ends.
        wrong_tails = where(wrong_tails, ~among(flipped(wrong_tails), wrong_heads))
        found = [
            *self.conflicts(_AGAINST_HEAD, *wrong_heads),
            *self.conflicts(_AGAINST_TAIL, *wrong_tails),
            *known.conflicts,
        ]
        return equivalence_class, *self._graph_with_knowledge(known.edges, found, conflicts)

    def _marked(self, is_head: Bools, is_tail: Bools) -> _Marked:
        """Apply the rules to the marks that are given for `ends`, and check the triples."""
        n = self.skeleton.n
        has_other_head = matrix_of(n, where(self.ends, is_head))[flipped(self.ends)]
        has_other_tail = matrix_of(n, where(self.ends, is_tail))[flipped(self.ends)]
        is_upward = self.ends[0] < self.ends[1]
        is_one_way = is_head & ~has_other_head
        edges, tails, conflicts = self._apply_rules(
            {
                "->": where(self.ends, is_one_way & has_other_tail),
                "o->": where(self.ends, is_one_way & ~has_other_tail),
                "<->": where(self.ends, is_upward & is_head & has_other_head),
                "o-o": where(self.ends, is_upward & ~is_head & ~has_other_head),
            }
        )
        marked = _Marked(edges, matrix_of(n, _arrowheads(edges)), matrix_of(n, tails), conflicts)
        conflicts += self._conflicts_of_triples(marked)
        return marked

    def _conflicts_of_triples(self, marked: _Marked) -> list[Contradiction]:
        def are_colliders(triples: Triples) -> Bools:
            return np.asarray(
                marked.heads[triples.a, triples.b] & marked.heads[triples.c, triples.b]
            )

        forced = self.non_colliders.take(are_colliders(self.non_colliders))
        a, b, c = self.undecided
        is_settled = are_colliders(self.undecided) | marked.tails[a, b] | marked.tails[c, b]
        lacks_separator = self.skeleton.lacks_separator[a, c]
        return [
            *self.conflicts(_FORCED_COLLIDER, *forced),
            *self.conflicts(_UNDECIDED, *self.undecided.take(~is_settled & ~lacks_separator)),
            *self.conflicts(_NO_SEPARATOR, *self.undecided.take(~is_settled & lacks_separator)),
        ]

    def conflicts(self, reason: str, *columns: Int32s) -> list[Contradiction]:
        """A conflict for each row of some columns of nodes, whose names fill in the reason."""
        rows = zip(*(column.tolist() for column in columns), strict=True)
        named = (tuple(self.names.nodes[v] for v in row) for row in rows)
        return [Contradiction(nodes, reason.format(*map(spell, nodes))) for nodes in named]

    def graph_of_kind(self, kind: str, edges: Edges, conflicts: list[Contradiction]) -> _Outcome:
        """The graph of that kind. With conflicts, or if it is not valid, it is unchecked."""
        if not conflicts:
            try:
                return Graph.from_structure(validation.checked(self.names, edges, {}, kind)), []
            except InvalidGraph as error:
                conflicts = [Contradiction((), str(error).removesuffix(f". {AS_DRAWN}"))]
        blank = Structure(self.names, UNCHECKED, edges, NO_MARKS)
        return Graph.from_structure(blank.with_edges(UNCHECKED, edges)), conflicts

    @abstractmethod
    def _apply_rules(self, edges: Edges) -> tuple[Edges, Ends, list[Contradiction]]:
        """From edges in which a circle is an open mark: the edges, their tails, and conflicts."""

    @abstractmethod
    def _tails_by_knowledge(self) -> Bools:
        """Which of `ends` must be tails."""

    @abstractmethod
    def _graph(self, edges: Edges, conflicts: list[Contradiction]) -> _Outcome:
        """`graph_of_kind`, for the learner's own kind."""

    def _graph_with_knowledge(
        self, edges: Edges, conflicts: list[Contradiction], of_class: list[Contradiction]
    ) -> _Outcome:
        """The same with the knowledge's marks. `of_class` has the conflicts without them."""
        return self._graph(edges, conflicts)


class PdagOrienter(Orienter):
    """PC's: an arrowhead at one end makes a tail at the other, and Meek's rules follow."""

    def _apply_rules(self, edges: Edges) -> tuple[Edges, Ends, list[Contradiction]]:
        # The rules read `<->` as a mere adjacency. So with one between the ends of an undecided
        # triple, they do not take that triple for a non-collider.
        shields = distinct(self.undecided.ends)
        oriented = seam.engine.after_meeks_rules(
            self.skeleton.n,
            {
                "->": joined(edges["->"], edges["o->"]),
                "<->": joined(edges["<->"], shields),
                "--": edges["o-o"],
            },
        )
        oriented["<->"] = where(oriented["<->"], ~among(oriented["<->"], shields))
        return oriented, flipped(oriented["->"]), self.conflicts(_BOTH_HEADS, *oriented["<->"])

    def _tails_by_knowledge(self) -> Bools:
        return np.asarray(~self.skeleton.may_cause[self.ends])

    def _graph(self, edges: Edges, conflicts: list[Contradiction]) -> _Outcome:
        return self.graph_of_kind(UNFINISHED, edges, conflicts)


class PagOrienter(Orienter):
    """FCI's: each mark stands alone, and Zhang's rules follow."""

    def _apply_rules(self, edges: Edges) -> tuple[Edges, Ends, list[Contradiction]]:
        oriented, contested = seam.engine.after_fci_rules(self.skeleton.n, edges, *self._sets())
        tails = joined(flipped(oriented["->"]), flipped(oriented["--o"]), both_ways(oriented["--"]))
        return oriented, tails, self.conflicts(_BOTH_MARKS, *contested)

    def _sets(self) -> tuple[Ends, NodeSets, Ends]:
        """Pairs, the nodes that half or more of their separators hold, and undecided pairs."""
        unknown = distinct(self.undecided.ends)
        held = self.votes.triples.take(self.votes.margins() >= 0)
        held = held.take(~among(held.ends, unknown))
        pairs = distinct(held.ends)
        sizes = np.unique(keys_of(held.ends), return_counts=True)[1]
        return pairs, NodeSets.adopt(held.b, offsets_of(sizes)), unknown

    def _tails_by_knowledge(self) -> Bools:
        knowledge = self.skeleton.knowledge
        return among(flipped(self.ends), knowledge.required if knowledge else NO_EDGES)

    def _graph(self, edges: Edges, conflicts: list[Contradiction]) -> _Outcome:
        return self.graph_of_kind("pag", edges, conflicts)

    def _graph_with_knowledge(
        self, edges: Edges, conflicts: list[Contradiction], of_class: list[Contradiction]
    ) -> _Outcome:
        """A PAG with further marks is unchecked without any conflict, unless it is a MAG."""
        graph, faults = self.graph_of_kind("pag", edges, conflicts)
        if conflicts or not faults:
            return graph, faults
        if not any(len(edges[edge_type][0]) for edge_type in ("o->", "o-o", "--o")):
            return self.graph_of_kind("mag", edges, [])
        # No kind checks these marks, but a cycle or an almost directed cycle fits no MAG.
        heads = _arrowheads(edges)
        is_at_ancestor = ancestors_along(self.skeleton.n, edges["->"])[heads]
        return graph, self.conflicts(_HEAD_AT_ANCESTOR, *where(heads, is_at_ancestor)) or of_class


def _arrowheads(edges: Edges) -> Ends:
    """The pairs (u, v) whose edge has an arrowhead at v."""
    return joined(edges["->"], edges["o->"], both_ways(edges["<->"]))
