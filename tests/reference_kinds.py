"""Brute-force definitions for the other kinds of graph. Nothing here imports fastsep.

A graph is a frozenset of edges `(u, type, v)`, with the lower name first in a symmetric one.
"""

from functools import cache
from itertools import combinations, permutations, product

from tests.reference import NONE, Model, least, subsets

SYMMETRIC = ("<->", "--", "o-o")
# The marks at the first and at the second end of each type of edge.
_ENDS = {"->": "->", "<->": ">>", "--": "--", "o->": "o>", "o-o": "oo", "--o": "-o"}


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
def all_pags(n, types=("->", "<->")):
    """Each PAG with its members."""
    return {shared(mags, "o"): mags for mags in _classes(n, all_mags(n, types))}


@cache
def all_mpdags(n):
    """Each class of equivalent DAGs that have some given arrows, with its members."""
    found = {}
    for dags in all_cpdags(n).values():
        for known in {known for dag in dags for known in subsets(dag)}:
            members = [dag for dag in dags if known <= dag]
            found[shared(members, "-")] = members
    return found


def components(nodes, edges):
    return {upward(edges, {v}, ("--",)) for v in nodes}


def parents(edges, nodes):
    return frozenset(u for u, v in of_type(edges, "->") if v in nodes)


def moral_edges(edges, area):
    """Adjacent nodes, the parents of one component, and the ends of a path of colliders."""
    inside = frozenset(edge for edge in edges if edge[0] in area and edge[2] in area)
    pairs = {frozenset(pair) for pair in marks_of(inside)}
    for component in components(area, inside):
        pairs |= set(map(frozenset, combinations(parents(inside, component), 2)))
    if of_type(inside, "<->"):
        ends = combinations(area, 2)
        pairs |= {frozenset(p) for p in ends if any(not rest for _, rest in _paths(inside, *p))}
    return pairs


def chain_separated(edges, x, y, given):
    """Frydenberg's separation: in the moral graph of the anterior set."""
    moral = _moral(edges, anterior(edges, x | y | given))
    return not upward([(u, "--", v) for u, v in moral if not {u, v} & given], x, ("--",)) & y


_moral = cache(moral_edges)


def mag_of(nodes, edges, latent=NONE, selected=NONE):
    """Adjacent if nothing observed separates them; a tail at an ancestor of the other, or of S."""
    observed = frozenset(nodes) - latent - selected
    apart = {(a, b) for a, b, _ in separations(observed, edges, selected=selected)}
    pairs = [p for p in permutations(observed, 2) if tuple(sorted(p)) not in apart]
    return from_marks(
        {(u, v): "-" if v in upward(edges, selected | {u}) else ">" for u, v in pairs}
    )


def equivalents(nodes, edges, types):
    """All the ancestral graphs, with edges of these types, that have the same separations."""

    def colliders(graph):
        marks = marks_of(graph)
        heads = [pair for pair, mark in marks.items() if mark == ">"]
        return {
            (a, c, b) for a, c in heads for b, d in heads if c == d and a < b if (a, b) not in marks
        }

    choices = [edge_set(e for t in types for e in [(u, t, v), (v, t, u)]) for u, _, v in edges]
    true, unshielded = separations(nodes, edges), colliders(edges)
    alike = (graph for graph in map(frozenset, product(*choices)) if colliders(graph) == unshielded)
    return [graph for graph in alike if is_ancestral(graph) and separations(nodes, graph) == true]


def pag_of(nodes, mag):
    """The marks that all the MAGs with the same separations share, `--` edges allowed.

    It is `shared(equivalents(...))` for larger graphs: each mark that is not yet known to vary is
    changed, and the other edges are drawn in every way until a member turns up.
    """
    marks, true = marks_of(mag), separations(nodes, mag)
    around = {v: [u for u in nodes if (u, v) in marks] for v in nodes}
    pairs = sorted((p for p in marks if p[0] < p[1]), key=max)

    def fits(new, v):
        """Whether the edges so far at v have the unshielded colliders that they must."""
        known = [u for u in around[v] if (u, v) in new]
        ends = {new[v, u] + new[u, v] for u in known}
        return not ("--" in ends and ends & {"->", ">>"}) and all(
            (new[a, v] == new[b, v] == ">") == (marks[a, v] == marks[b, v] == ">")
            for a, b in combinations(known, 2)
            if (a, b) not in marks
        )

    def members(new, left, changed):
        if not left:
            if is_ancestral(edges := from_marks(new)) and separations(nodes, edges) == true:
                yield new
            return
        (u, v), rest = left[0], left[1:]
        for at_u, at_v in product("->", repeat=2):
            more = {**new, (v, u): at_u, (u, v): at_v}
            if more[changed] != marks[changed] and fits(more, u) and fits(more, v):
                yield from members(more, rest, changed)

    varying = set()
    for pair in sorted(marks):
        if pair not in varying:
            order = sorted(pairs, key=lambda p: -len(set(p) & set(pair)))
            other = next(members({}, order, pair), marks)
            varying |= {p for p in marks if other[p] != marks[p]}
    return from_marks({p: "o" if p in varying else mark for p, mark in marks.items()})


def model_of(nodes, edges, latent=NONE):
    return Model(nodes, of_type(edges, "->"), of_type(edges, "<->"), latent)


@cache
def _ordered_admgs(n):
    """The ADMGs whose arrows all ascend, by their MAG."""
    pairs, by_mag = subsets(combinations(range(n), 2)), {}
    for directed, bidirected in product(pairs, pairs):
        edges = frozenset(
            [*((u, "->", v) for u, v in directed), *((u, "<->", v) for u, v in bidirected)]
        )
        by_mag.setdefault(mag_of(range(n), edges), []).append(edges)
    return by_mag


def admgs_of(n, mag):
    """All the ADMGs that a MAG on the nodes 0..n-1 stands for."""
    order = sorted(range(n), key=lambda v: len(upward(mag, {v})))
    ascending = edge_set((order.index(u), t, order.index(v)) for u, t, v in mag)
    return [
        edge_set((order[u], t, order[v]) for u, t, v in e) for e in _ordered_admgs(n)[ascending]
    ]


class Drawn:
    """A graph of any kind. Its methods are named after the public queries.

    `members` are the graphs of an equivalence class, and `models` the DAGs or ADMGs in all of
    which an adjustment set must be valid.
    """

    def __init__(self, nodes, edges, kind, latent=NONE, selected=NONE, members=(), models=()):
        self.nodes, self.edges, self.kind = frozenset(nodes), edge_set(edges), kind
        self.latent, self.selected = frozenset(latent), frozenset(selected)
        self.observed = self.nodes - self.latent - self.selected
        self.members = list(members) or [self.edges]
        self.models = [model_of(nodes, each, latent) for each in models or self.members]

    def __repr__(self):
        marks = f"latent {set(self.latent)}, selected {set(self.selected)}"
        return f"{self.kind} {sorted(self.edges)}, {marks}"

    def ancestors(self, x):
        return upward(self.edges, x)

    def descendants(self, x):
        return frozenset(v for v in self.nodes if self.ancestors({v}) & x)

    def anterior(self, x):
        return anterior(self.edges, x)

    def is_separated(self, x, y, given=NONE):
        separated = chain_separated if self.kind in ("chain", "undirected") else m_separated
        return separated(self.members[-1], x, y, given | self.selected)

    def connected(self, x, given=NONE):
        others = self.nodes - x - given - self.selected
        return frozenset(v for v in others if not self.is_separated(x, {v}, given))

    def markov_blanket(self, x):
        others = self.observed - x
        (blanket,) = least([z for z in subsets(others) if self.is_separated(x, others - z, z)])
        return blanket

    def _candidates(self, x, y, include, exclude):
        return [include | more for more in subsets(self.observed - x - y - include - exclude)]

    def minimal_separators(self, x, y, include=NONE, exclude=NONE):
        candidates = self._candidates(x, y, include, exclude)
        return least([z for z in candidates if self.is_separated(x, y, z)])

    def is_minimal_separator(self, x, y, z, include=NONE, exclude=NONE):
        return z in self.minimal_separators(x, y, include, exclude)

    def find_separator(self, x, y, include=NONE, exclude=NONE):
        family = self.minimal_separators(x, y, include, exclude)
        closest = (z for z in family if all(self.is_separated(x, o - z, z) for o in family))
        return next(closest, None)

    def missing_edge_basis(self):
        pairs = combinations(self.observed, 2)
        return {(frozenset((u, v)), z) for u, v in pairs for z in self.minimal_separators({u}, {v})}

    def is_adjustment_set(self, x, y, z, effect="total"):
        if not self.selected:
            return all(model.is_adjustment_set(x, y, z, effect) for model in self.models)
        (model,) = self.models
        cut = model.backdoor_graph(x, y, effect)
        unbiased = effect == "direct" or cut.is_separated(y, self.selected)
        return unbiased and model.is_adjustment_set(x, y, z | self.selected, effect)

    def adjustment_sets(self, x, y, include=NONE, exclude=NONE, effect="total"):
        candidates = self._candidates(x, y, include, exclude)
        return least([z for z in candidates if self.is_adjustment_set(x, y, z, effect)])

    def is_amenable(self, x, y):
        """No model has a proper causal path whose first edge another model lacks or confounds."""
        firsts = {path.nodes[:2] for model in self.models for path in model.causal_paths(x, y)}
        return self.kind in ("dag", "admg") or all(
            edge in model.directed and tuple(sorted(edge)) not in model.bidirected
            for edge in firsts
            for model in self.models
        )
