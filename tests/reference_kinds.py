"""Brute-force definitions for the other kinds of graph. Nothing here imports fastsep.

A graph is a frozenset of edges `(u, type, v)`, with the lower name first in a symmetric one.
"""

from functools import cache
from itertools import combinations, product

from tests.reference import NONE, subsets

SYMMETRIC = ("<->", "--", "o-o")
# The marks at the first and at the second end of each type of edge.
_ENDS = {"->": "->", "<->": ">>", "--": "--", "o->": "o>", "o-o": "oo"}


def edge_set(edges):
    return frozenset((v, t, u) if t in SYMMETRIC and v < u else (u, t, v) for u, t, v in edges)


def of_type(edges, edge_type):
    return [(u, v) for u, t, v in sorted(edges) if t == edge_type]


def all_graphs(n, types):
    """Every graph on the nodes 0..n-1 with at most one edge, of these types, on each pair."""
    choices = [
        [None, *dict.fromkeys(e for t in types for e in sorted(edge_set([(u, t, v), (v, t, u)])))]
        for u, v in combinations(range(n), 2)
    ]
    return [frozenset(filter(None, edges)) for edges in product(*choices)]


def marks_of(edges):
    """The mark at v on its edge with u, by (u, v)."""
    marks = {}
    for u, edge_type, v in edges:
        marks[v, u], marks[u, v] = _ENDS[edge_type]
    return marks


def from_marks(marks):
    types = {ends: edge_type for edge_type, ends in _ENDS.items()}
    pairs = {(u, v): marks[v, u] + marks[u, v] for u, v in marks}
    return edge_set((u, types[ends], v) for (u, v), ends in pairs.items() if ends in types)


def upward(edges, start, types=("->",)):
    """The nodes with a path into `start` along edges of these types."""
    steps = [(v, u) for u, t, v in edges if t in types]
    steps += [(u, v) for u, t, v in edges if t in types and t in SYMMETRIC]
    reached = frozenset(start)
    while more := {b for a, b in steps if a in reached} - reached:
        reached |= more
    return reached


def anterior(edges, start):
    return upward(edges, start, ("->", "--"))


def is_chain_graph(edges):
    return not any(v in anterior(edges, {u}) for u, v in of_type(edges, "->"))


def is_ancestral(edges):
    """No arrowhead points at an anterior node, or at an end of an undirected edge."""
    heads = [pair for pair, mark in marks_of(edges).items() if mark == ">"]
    lined = {v for pair in of_type(edges, "--") for v in pair}
    return not any(v in lined or v in anterior(edges, {u}) for u, v in heads)


@cache
def _paths(edges, x, y):
    """The colliders and the other inner nodes of each path from x to y."""
    moves = [(a, m, n, b) for u, t, v in edges for m, n in [_ENDS[t]] for a, b in [(u, v)]]
    moves += [(b, n, m, a) for a, m, n, b in moves]

    def extend(nodes, arrived, colliders):
        if nodes[-1] == y:
            yield colliders, frozenset(nodes[1:-1]) - colliders
            return
        for a, leaving, arriving, b in moves:
            if a == nodes[-1] and b not in nodes:
                more = {a} if arrived == leaving == ">" else NONE
                yield from extend((*nodes, b), arriving, colliders | more)

    return set(extend((x,), "-", NONE))


def m_separated(edges, x, y, given):
    """Separation by paths, in DAGs, ADMGs and ancestral graphs."""
    above = upward(edges, given)
    paths = (path for a in x for b in y for path in _paths(edges, a, b))
    return all(others & given or colliders - above for colliders, others in paths)


def separations(nodes, edges, separated=m_separated, selected=NONE):
    """Every true statement about two of the nodes, given others of them and the selected ones."""
    return frozenset(
        (a, b, z)
        for a, b in combinations(sorted(nodes), 2)
        for z in subsets(set(nodes) - {a, b})
        if separated(edges, {a}, {b}, z | selected)
    )


def is_mag(nodes, edges):
    if not is_ancestral(edges):
        return False
    separable = {(a, b) for a, b, _ in separations(nodes, edges)}
    return all(p in separable or p in marks_of(edges) for p in combinations(sorted(nodes), 2))


@cache
def all_mags(n, types=("->", "<->")):
    return [edges for edges in all_graphs(n, types) if is_mag(range(n), edges)]


def shared(members, otherwise):
    """The marks on which all the members agree, with another mark in the other places."""
    tables = [marks_of(edges) for edges in members]
    seen = {pair: {table[pair] for table in tables} for pair in tables[0]}
    return from_marks({p: min(m) if len(m) == 1 else otherwise for p, m in seen.items()})


def _classes(n, graphs):
    classes = {}
    for edges in graphs:
        classes.setdefault(separations(range(n), edges), []).append(edges)
    return classes.values()


@cache
def all_cpdags(n):
    """Each CPDAG with its members."""
    return {shared(dags, "-"): dags for dags in _classes(n, all_mags(n, ("->",)))}


@cache
def all_pags(n):
    """Each PAG with its members."""
    return {shared(mags, "o"): mags for mags in _classes(n, all_mags(n))}


@cache
def all_mpdags(n):
    """Each class of equivalent DAGs that have some given arrows, with its members."""
    found = {}
    for dags in all_cpdags(n).values():
        for known in {known for dag in dags for known in subsets(dag)}:
            members = [dag for dag in dags if known <= dag]
            found[shared(members, "-")] = members
    return found
