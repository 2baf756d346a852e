"""Partial ancestral graphs without selection: the marks that all equivalent MAGs share.

They are found by the orientation rules of FCI (Zhang 2008), with a MAG in the place of the data.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from fastsep.arrays import Bools
from fastsep.errors import InvalidGraph
from fastsep.graph.chain import levels
from fastsep.graph.chordal import orient_without_colliders
from fastsep.graph.cycles import ranks
from fastsep.graph.links import (
    Ends,
    Links,
    adjacency,
    among,
    both_ways,
    ends_of,
    flipped,
    joined,
    pairs_of,
    spell,
    where,
)
from fastsep.graph.mag import check_mag

if TYPE_CHECKING:
    from fastsep.graph.structure import Structure

_MAY_STAND_FOR = {"o->": ("o->", "->")}


def member_mag(pag: Structure) -> Structure:
    """One of the MAGs that a PAG stands for: circles become tails, and make no new collider."""
    chosen = orient_without_colliders(pag, "o-o", ends_of(()))
    directed = joined(pag.edges["->"], pag.edges["o->"], chosen)
    return pag.with_edges("mag", {"->": directed, "<->": pag.edges["<->"]})


def visible_parents(y: int, parents: set[int], heads: Links, adjacent: Links) -> set[int]:
    """The parents of y at which a path of colliders arrives from a node not adjacent to y.

    The colliders must be parents of y too. `heads[v]` holds the nodes with an arrowhead into v.
    """
    reached = [p for p in parents if not heads[p] <= adjacent[y]]
    visible = set(reached)
    for p in reached:
        more = [q for q in heads[p] & parents if q not in visible and p in heads[q]]
        visible.update(more)
        reached += more
    return visible


def visible_arrows(graph: Structure, arrows: Ends) -> Bools:
    """Which `->` and `o->` edges of a MAG or a PAG are unconfounded in all that it stands for."""
    n, adjacent = len(graph.names), adjacency(graph)
    parents = Links(n, flipped(arrows))
    heads = Links(n, flipped(arrows), both_ways(graph.edges["<->"]))
    children = np.unique(arrows[1]).tolist()
    visible = ((x, y) for y in children for x in visible_parents(y, parents[y], heads, adjacent))
    return among(arrows, ends_of(visible))


class SharedMarks:
    """The marks of a MAG that are known so far to be the same in its whole class.

    `heads[v]` holds the nodes whose edge is known to have an arrowhead at v, and `parents[v]`
    those of them whose own end is known to be a tail. All the arrowheads are found at once.
    """

    def __init__(self, mag: Structure) -> None:
        n, directed = len(mag.names), mag.edges["->"]
        self.mag, self.adjacent = mag, adjacency(mag)
        self._true_parents = Links(n, flipped(directed))
        self._true_heads = Links(n, flipped(directed), both_ways(mag.edges["<->"]))
        self.heads, self.parents = Links(n, ends_of(())), Links(n, ends_of(()))
        self._order: list[int] = np.argsort(ranks(n, *directed)).tolist()
        for v in self._order:
            into = self._true_heads[v]
            self.heads[v] = {u for u in into if len(into & self.adjacent[u]) < len(into) - 1}
        while sum(map(self._learn_at, self._order)):
            pass

    def _learn_at(self, c: int) -> bool:
        """Apply rules 1 to 4 to the edges into c. Returns whether anything was new."""
        heads, parents, adjacent = self.heads, self.parents, self.adjacent
        known = len(heads[c]) + len(parents[c])
        if known == len(self._true_heads[c]) + len(self._true_parents[c]) and not self._doubts(c):
            return False
        for a in self._true_parents[c] - parents[c]:
            if not heads[a] <= adjacent[c]:
                self._learn_tail(a, c)
        for a in self._true_heads[c] - heads[c]:
            beside = heads[c] & adjacent[a]
            by_rule_2 = any(a in parents[b] or (a in heads[b] and b in parents[c]) for b in beside)
            if by_rule_2 or adjacent.gap(beside - heads[a]):
                heads[c].add(a)
        return self._discriminate(c) or known < len(heads[c]) + len(parents[c])

    def _doubts(self, c: int) -> bool:
        """Whether c has a spouse, at whose end rule 4 may yet find an arrowhead."""
        return len(self._true_heads[c]) > len(self._true_parents[c])

    def _learn_tail(self, a: int, c: int) -> None:
        self.heads[c].add(a)
        self.parents[c].add(a)

    def _discriminate(self, c: int) -> bool:
        """Rule 4: a discriminating path that ends in a, b, c shows whether b is a collider."""
        heads, is_new = self.heads, False
        for a in visible_parents(c, self.parents[c], heads, self.adjacent):
            for b in heads[a] & self.adjacent[c]:
                if b in self._true_parents[c]:
                    self._learn_tail(b, c)
                elif not (b in heads[c] and {a, c} <= heads[b]):
                    heads[c].add(b)
                    heads[b] |= {a, c}
                    is_new = True
        return is_new

    def arrowheads(self) -> Ends:
        """Each shared arrowhead, as the node at the other end and the node that it points at."""
        return ends_of((u, v) for v, others in self.heads.items() for u in others)

    def pag(self) -> Structure:
        """Find the remaining tails too, and draw all that is shared."""
        n, heads = len(self.mag.names), self.arrowheads()
        directed = self.mag.edges["->"]
        one_way = where(heads, ~among(flipped(heads), heads))
        skeleton = joined(directed, self.mag.edges["<->"])
        circles = where(skeleton, ~among(skeleton, both_ways(heads)))
        self._find_tails(
            Links(n, one_way, both_ways(circles)), levels(n, one_way, circles).tolist()
        )
        tails = ends_of((u, v) for v, others in self.parents.items() for u in others)
        edges = {
            "->": tails,
            "<->": where(heads, among(flipped(heads), heads)),
            "o->": where(one_way, ~among(one_way, tails)),
            "o-o": circles,
        }
        return self.mag.with_edges("pag", edges)

    def _find_tails(self, steps: Links, level: list[int]) -> None:
        """Rules 8 to 10, which turn a o-> c into a -> c.

        They rest on the tails at later nodes, so one pass from the last node back nearly does.
        """
        is_new = True
        while is_new:
            is_new = False
            for a in reversed(self._order):
                unsure = [
                    c
                    for c in steps.row(a)
                    if a in self.heads[c] and a in self._true_parents[c]
                    if a not in self.parents[c]
                ]
                if unsure and len(steps.row(a)) > 1:
                    last = max(level[c] for c in unsure)
                    reach = {b: self._uncovered(a, b, steps, level, last) for b in steps.row(a)}
                    for c in sorted(unsure, key=level.__getitem__):
                        if self._has_tail(a, c, reach):
                            self.parents[c].add(a)
                            is_new = True

    def _uncovered(self, a: int, b: int, steps: Links, level: list[int], last: int) -> set[int]:
        """Where possibly directed paths that start a, b lead, with no triple on them shielded."""
        untried, stack = dict[int, list[int]](), [(a, b)]
        while stack:
            before, v = stack.pop()
            if level[v] <= last:
                shields, onward = self.adjacent[before], untried.get(v, steps.row(v))
                untried[v] = [w for w in onward if w == before or w in shields]
                stack += ((v, w) for w in onward if w != before and w not in shields)
        return set(untried)

    def _has_tail(self, a: int, c: int, reach: Mapping[int, set[int]]) -> bool:
        parents = self.parents[c]
        if any(a in self.parents[b] for b in parents):
            return True
        if any(c in nodes and b != c and b not in self.adjacent[c] for b, nodes in reach.items()):
            return True
        starts = {b for b, nodes in reach.items() if not nodes.isdisjoint(parents)}
        return self.adjacent.gap(starts) is not None


def check_pag(pag: Structure) -> None:
    """Refuse a graph that is not the PAG of any MAG, as what is learnt from a sample may not be.

    `o->` may stand where the PAG has `->`: many runs of FCI skip the rules that find only tails,
    and no answer depends on those.
    """
    _check_circles(pag)
    member = member_mag(pag)
    member.check_acyclic("with its circles as tails, the graph")
    check_mag(member, pag)
    true = SharedMarks(member).pag()
    for edge_type, edges in pag.edges.items():
        allowed = joined(*(true.edges[t] for t in _MAY_STAND_FOR.get(edge_type, (edge_type,))))
        for a, b in pairs_of(where(edges, ~among(edges, allowed))):
            raise InvalidGraph(
                f"the graph has {spell(pag, a, b)}, but the PAG of the MAGs with these adjacencies "
                f"and colliders has {spell(true, a, b)}"
            )


def _check_circles(pag: Structure) -> None:
    """An arrowhead into one end of `o-o` needs one into the other, or members would disagree."""
    edges = pag.edges
    into = joined(edges["->"], edges["o->"], both_ways(edges["<->"]))
    heads = Links(len(pag.names), flipped(into))
    for b, c in pairs_of(both_ways(edges["o-o"])):
        for a in sorted(heads[b] - heads[c]):
            raise InvalidGraph(
                f"the orientation rules are not complete at {spell(pag, a, b, c)}: in a PAG, "
                "a node with an arrowhead into one end of 'o-o' has one into the other"
            )
