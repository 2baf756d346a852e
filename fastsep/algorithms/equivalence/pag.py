"""Partial ancestral graphs: the marks that all equivalent MAGs share.

They are found by the orientation rules of FCI (Zhang 2008), with a MAG in the place of the data.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from fastsep.algorithms.chains import levels
from fastsep.algorithms.cycles import check_acyclic, ranks
from fastsep.algorithms.equivalence.chordal import Orient, orient_without_colliders
from fastsep.algorithms.equivalence.selection import selection_tails
from fastsep.algorithms.latents.mag import check_mag
from fastsep.algorithms.links import Links, adjacency, search
from fastsep.algorithms.quoting import spell
from fastsep.core.arrays import Bools, Int32s
from fastsep.core.edges import (
    NO_EDGES,
    Ends,
    among,
    both_ways,
    first_of,
    flipped,
    joined,
    mask_of,
    pairs_of,
    where,
)
from fastsep.core.errors import InvalidGraph
from fastsep.core.structure import Structure

_MAY_STAND_FOR = {"o->": ("o->", "->")}
_NOWHERE = -1


def member_mag(pag: Structure, orient: Orient = orient_without_colliders) -> Structure:
    """One of the MAGs that a PAG stands for: `o->` and `--o` become `->`.

    So does `o-o`, in directions that make no new collider.
    """
    chosen = orient(pag, "o-o", NO_EDGES)
    directed = joined(pag.edges["->"], pag.edges["o->"], pag.edges["--o"], chosen)
    kept = {edge_type: pag.edges[edge_type] for edge_type in ("<->", "--")}
    return pag.with_edges("mag", {"->": directed, **kept})


def visible_parents(y: int, parents: set[int], heads: Links, adjacent: Links) -> set[int]:
    """The parents of y at which a path of colliders arrives from a node not adjacent to y.

    The colliders must be parents of y too. `heads[v]` holds the nodes with an arrowhead into v.
    """
    start = [p for p in parents if not heads[p] <= adjacent[y]]
    return set(search(start, lambda p: [q for q in heads[p] & parents if p in heads[q]]))


def _evident_marks(mag: Structure, into: Ends) -> tuple[Bools, Bools]:
    """Which arrowheads of a MAG, and which tails, one try at each rule shows to be shared.

    `into` has the `->` edges, and then the `<->` edges both ways. Each node offers the lowest and
    the highest of the nodes that point at it, for an unshielded collider and then for rule 1. That
    settles most of a sparse graph in a few passes of numpy, and leaves few nodes to the full rules.
    """
    n, skeleton = len(mag.names), both_ways(joined(*mag.edges.values()))

    def is_unshielded(heads: Ends, at: Int32s, of: Int32s) -> Bools:
        """Whether a node that is not adjacent to `of` has one of the arrowheads into `at`."""
        found = np.zeros(len(at), np.bool_)
        for extreme, none in ((np.minimum, n), (np.maximum, -1)):
            offered = np.full(n, none, np.int32)
            extreme.at(offered, heads[1], heads[0])
            other = offered[at]
            tried = np.flatnonzero(~found & (other != none) & (other != of))
            found[tried] = ~among((of[tried], other[tried]), skeleton)
        return found

    has_head = is_unshielded(into, into[1], into[0])
    has_tail = is_unshielded(where(into, has_head), into[0], into[1])
    has_tail[len(mag.edges["->"][0]) :] = False
    return has_head | has_tail, has_tail


class SharedMarks:
    """The marks of a MAG that are known so far to be the same in its whole class.

    `heads[v]` holds the nodes whose edge is known to have an arrowhead at v, and `parents[v]`
    those of them whose own end is known to be a tail. All the arrowheads are found at once.
    """

    def __init__(self, mag: Structure) -> None:
        n, directed = len(mag.names), mag.edges["->"]
        self.mag, self.adjacent = mag, adjacency(mag)
        into = joined(directed, both_ways(mag.edges["<->"]))
        self._true_parents, self._true_heads = Links(n, flipped(directed)), Links(n, flipped(into))
        has_head, has_tail = _evident_marks(mag, into)
        self.heads = Links(n, flipped(where(into, has_head)))
        self.parents = Links(n, flipped(where(into, has_tail)))
        unsettled = np.flatnonzero(mask_of(n, into[1][~has_tail]))
        self._order: list[int] = unsettled[np.argsort(ranks(n, *directed)[unsettled])].tolist()
        for v in self._order:
            if len(others := self._true_heads[v]) > 1:
                most = len(others) - 1
                self.heads[v] |= {u for u in others if len(others & self.adjacent[u]) < most}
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
        return flipped(self.heads.ends())

    def pag(self) -> Structure:
        """Find the remaining tails too, and draw all that is shared."""
        n, heads = len(self.mag.names), self.arrowheads()
        is_mutual = among(flipped(heads), heads)
        one_way, skeleton = where(heads, ~is_mutual), joined(*self.mag.edges.values())
        headless = where(skeleton, ~among(skeleton, both_ways(heads)))
        doubtful = where(one_way, ~among(one_way, flipped(self.parents.ends())))
        forced = selection_tails(self.mag, headless, doubtful)
        for a, b in pairs_of(forced):
            self.parents[b].add(a)
        may_be_tail = among(doubtful, self.mag.edges["->"]) & ~among(doubtful, forced)
        if unsure := list(pairs_of(where(doubtful, may_be_tail))):
            either_way = both_ways(headless)
            steps = joined(one_way, where(either_way, ~among(either_way, flipped(forced))))
            _Tails(self, steps, levels(n, one_way, headless).tolist()).settle(unsure)
        tails = flipped(self.parents.ends())
        is_line = among(forced, flipped(forced))
        edges = {
            "->": where(tails, among(tails, one_way)) if len(forced[0]) else tails,
            "<->": where(heads, is_mutual),
            "--": where(forced, is_line),
            "o->": where(doubtful, ~among(doubtful, tails)),
            "o-o": where(headless, ~among(headless, both_ways(forced))),
            "--o": where(forced, ~is_line & ~among(forced, doubtful)),
        }
        return self.mag.with_edges("pag", edges)


class _Tails:
    """Rules 8 to 10, which turn a o-> c into a -> c. `steps` are the possibly directed edges.

    Rule 8 takes a --o b as it takes a -> b, so `parents` here holds every known tail.
    """

    def __init__(self, marks: SharedMarks, steps: Ends, level: list[int]) -> None:
        n = len(level)
        self._parents, self._adjacent, self._level = marks.parents, marks.adjacent, level
        self._onward, self._back = Links(n, steps), Links(n, flipped(steps))

    def settle(self, unsure: list[tuple[int, int]]) -> None:
        """A tail rests on those at later nodes, so one pass from the last node back nearly does."""
        left = sorted(unsure, key=lambda edge: (-self._level[edge[0]], self._level[edge[1]]))
        while True:
            for a, c in left:
                if self._has_tail(a, c):
                    self._parents[c].add(a)
            if len(still := [(a, c) for a, c in left if a not in self._parents[c]]) == len(left):
                return
            left = still

    def _has_tail(self, a: int, c: int) -> bool:
        parents, adjacent, onward = self._parents, self._adjacent, self._onward[a]
        if len(onward) == 1:
            return False
        if any(a in parents[b] for b in onward & parents[c]):
            return True
        tries_rule_9 = len(onward & adjacent[c]) < len(onward) - 1
        if tries_rule_9 and any(b != c and b not in adjacent[c] for b in self._starts(a, [c])):
            return True
        starts: set[int] = set()
        for b in self._starts(a, parents[c]):
            if b not in starts and not starts <= adjacent[b]:
                return True
            starts.add(b)
        return False

    def _starts(self, a: int, ends: Iterable[int]) -> Iterator[int]:
        """The second nodes of the possibly directed paths from a to `ends` that shield no triple.

        The search runs backward, since few nodes lie above a node where many may lie below it.
        """
        untried: dict[int, list[int]] = {}

        def steps_back(v: int, after: int) -> Iterator[tuple[int, int]]:
            before, untried[v] = untried.get(v, self._back.row(v)), []
            for u in before:
                if u == after or after in self._adjacent[u]:
                    untried[v].append(u)
                else:
                    yield u, v

        stack: list[Iterator[tuple[int, int]]] = [((v, _NOWHERE) for v in ends)]
        while stack:
            v, after = next(stack[-1], (_NOWHERE, _NOWHERE))
            if v == _NOWHERE:
                stack.pop()
            elif v != a and self._level[v] >= self._level[a]:
                if v in self._onward[a] and after not in self._adjacent[a]:
                    yield v
                stack.append(steps_back(v, after))


def check_pag(pag: Structure) -> None:
    """Refuse a graph that is not the PAG of any MAG, as what is learnt from a sample may not be.

    `o->` may stand where the PAG has `->`: many runs of FCI skip the rules that find only tails,
    and no answer depends on those.
    """
    _check_circles(pag)
    try:
        member = member_mag(pag)
    except InvalidGraph as error:
        raise InvalidGraph(f"{error}; under selection, such a cycle has '--' edges") from None
    check_acyclic(member, "with its circles as tails, the graph")
    check_mag(member, pag)
    true = SharedMarks(member).pag()
    for edge_type, edges in pag.edges.items():
        allowed = joined(*(true.edges[t] for t in _MAY_STAND_FOR.get(edge_type, (edge_type,))))
        if edge := first_of(edges, ~among(edges, allowed)):
            raise InvalidGraph(
                f"the graph has {spell(pag, *edge)}, but the PAG of the MAGs with these "
                f"adjacencies and colliders has {spell(true, *edge)}"
            )


def _check_circles(pag: Structure) -> None:
    """Refuse a circle that the marks beside it decide, before a member is made of it."""
    edges = pag.edges
    lines, circles = both_ways(edges["--"]), joined(both_ways(edges["o-o"]), edges["--o"])
    if edge := first_of(circles, mask_of(len(pag.names), lines[0])[circles[1]]):
        c = int(lines[1][np.argmax(lines[0] == edge[1])])
        raise InvalidGraph(
            f"the orientation rules are not complete at {spell(pag, *edge, c)}: in a PAG, "
            "every mark at an end of '--' is a tail"
        )
    into = joined(edges["->"], edges["o->"], both_ways(edges["<->"]))
    heads = Links(len(pag.names), flipped(into))
    for b, c in pairs_of(both_ways(edges["o-o"])):
        if only_into_b := heads[b] - heads[c]:
            a = min(only_into_b)
            raise InvalidGraph(
                f"the orientation rules are not complete at {spell(pag, a, b, c)}: in a PAG, "
                "a node with an arrowhead into one end of 'o-o' has one into the other"
            )
