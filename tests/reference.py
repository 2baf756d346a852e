"""Brute-force definitions: list every path, try every subset. Nothing here imports fastsep.

The methods of `Model` are named after the public queries, and take frozensets of names.
"""

from itertools import combinations, product
from typing import NamedTuple

NONE = frozenset()


def subsets(nodes):
    """Every subset, the smaller ones first."""
    nodes = sorted(nodes)
    return [frozenset(c) for size in range(len(nodes) + 1) for c in combinations(nodes, size)]


def least(family):
    """The sets of a family that hold no other one."""
    return {z for z in family if not any(other < z for other in family)}


class Path(NamedTuple):
    """A path without repeats. `steps[i]` is "->", "<-" or "<->", from node i to the next."""

    nodes: tuple
    steps: tuple
    colliders: frozenset
    non_colliders: frozenset

    @property
    def is_causal(self):
        return set(self.steps) == {"->"}


class Model:
    """A DAG or an ADMG, from pairs of names."""

    def __init__(self, nodes, directed=(), bidirected=(), latent=()):
        self.nodes = frozenset(nodes)
        self.directed = sorted(set(directed))
        self.bidirected = sorted({tuple(sorted(edge)) for edge in bidirected})
        self.latent = frozenset(latent)
        self.observed = self.nodes - self.latent
        self._paths = {}

    def __repr__(self):
        parts = sorted(self.nodes), self.directed, self.bidirected, sorted(self.latent)
        return f"Model{parts}"

    def without(self, edges):
        """The model with some directed edges deleted."""
        return Model(self.nodes, set(self.directed) - set(edges), self.bidirected, self.latent)

    # Paths

    def paths(self, x, y):
        """Every path from a node of x to a node of y."""
        for v in x - self._paths.keys():
            self._paths[v] = list(self._extensions(Path((v,), (), NONE, NONE)))
        return [path for v in x for path in self._paths[v] if path.nodes[-1] in y]

    def _extensions(self, path):
        here = path.nodes[-1]
        moves = [("->", v) for u, v in self.directed if u == here]
        moves += [("<-", u) for u, v in self.directed if v == here]
        moves += [("<->", v if u == here else u) for u, v in self.bidirected if here in (u, v)]
        for step, there in moves:
            if there in path.nodes:
                continue
            colliders, others = path.colliders, path.non_colliders
            if path.steps and path.steps[-1].endswith(">") and step.startswith("<"):
                colliders |= {here}
            elif path.steps:
                others |= {here}
            longer = Path((*path.nodes, there), (*path.steps, step), colliders, others)
            yield longer
            yield from self._extensions(longer)

    def proper_paths(self, x, y):
        """The paths that never come back to x."""
        return [path for path in self.paths(x, y) if x.isdisjoint(path.nodes[1:])]

    def blocks(self, z, paths):
        """Whether each path has a non-collider in z, or a collider that is no ancestor of z."""
        above = self.ancestors(z)
        return all(path.non_colliders & z or path.colliders - above for path in paths)

    # Closures

    def ancestors(self, x):
        return _closure(x, [(v, u) for u, v in self.directed])

    def descendants(self, x):
        return _closure(x, self.directed)

    def family(self, v, among):
        """The district of v among some nodes, with the parents of that district."""
        inner = [(a, b) for a, b in self.bidirected if a in among and b in among]
        district = _closure({v}, inner + [(b, a) for a, b in inner])
        return district | {u for u, child in self.directed if child in district}

    def moralize(self, within):
        """The nodes, and the edges as sets: two nodes are joined by a path of colliders alone."""
        area = self.ancestors(within)
        paths = [path for path in self.paths(area, area) if area.issuperset(path.nodes)]
        return area, {frozenset((p.nodes[0], p.nodes[-1])) for p in paths if not p.non_colliders}

    # Separation

    def is_separated(self, x, y, given=NONE):
        return self.blocks(given, self.paths(x, y))

    def connected(self, x, given=NONE):
        return frozenset(v for v in self.nodes - x - given if not self.is_separated(x, {v}, given))

    def candidates(self, x, y, include, exclude):
        """Every set of observed nodes that holds include, and avoids x, y and exclude."""
        return [include | more for more in subsets(self.observed - x - y - include - exclude)]

    def minimal_separators(self, x, y, include=NONE, exclude=NONE):
        paths = self.paths(x, y)
        return least([z for z in self.candidates(x, y, include, exclude) if self.blocks(z, paths)])

    def is_minimal_separator(self, x, y, z, include=NONE, exclude=NONE):
        return z in self.minimal_separators(x, y, include, exclude)

    def closest(self, x, family):
        """The set that separates x from what is left of every other one; None if there is none."""
        if not family:
            return None
        (best,) = (z for z in family if all(self.is_separated(x, o - z, z) for o in family))
        return best

    def find_separator(self, x, y, include=NONE, exclude=NONE):
        return self.closest(x, self.minimal_separators(x, y, include, exclude))

    # Adjustment

    def causal_paths(self, x, y):
        return [path for path in self.proper_paths(x, y) if path.is_causal]

    def forbidden(self, x, y, effect):
        if effect == "direct":
            return self.descendants(y)
        return self.descendants({v for path in self.causal_paths(x, y) for v in path.nodes[1:]})

    def backdoor_graph(self, x, y, effect):
        """The model without the edges that carry the effect out of x."""
        if effect == "direct":
            return self.without(product(x, y))
        return self.without(path.nodes[:2] for path in self.causal_paths(x, y))

    def _adjustment_test(self, x, y, effect):
        banned = self.forbidden(x, y, effect) | self.latent
        if effect == "direct":
            model = self.backdoor_graph(x, y, effect)
            paths = model.paths(x, y)
        else:
            # As Shpitser, VanderWeele and Robins state it, which needs no back-door graph.
            model, paths = self, [path for path in self.proper_paths(x, y) if not path.is_causal]
        return lambda z: not z & banned and model.blocks(z, paths)

    def is_adjustment_set(self, x, y, z, effect="total"):
        return self._adjustment_test(x, y, effect)(z)

    def is_backdoor_set(self, x, y, z):
        doors = [path for path in self.paths(x, y) if path.steps[0].startswith("<")]
        return not z & (self.descendants(x) | self.latent) and self.blocks(z, doors)

    def adjustment_sets(self, x, y, include=NONE, exclude=NONE, effect="total"):
        is_valid = self._adjustment_test(x, y, effect)
        return least([z for z in self.candidates(x, y, include, exclude) if is_valid(z)])

    def find_adjustment_set(
        self, x, y, include=NONE, exclude=NONE, method="minimal", effect="total"
    ):
        minimal = self.adjustment_sets(x, y, include, exclude, effect)
        if method == "minimal":
            return self.backdoor_graph(x, y, effect).closest(x, minimal)
        if not minimal:
            return None
        banned = x | y | exclude | self.latent | self.forbidden(x, y, effect)
        canonical = self.ancestors(x | y | include) - banned
        assert self.is_adjustment_set(x, y, canonical, effect), "it is valid if any set is"
        return canonical

    # Implied independencies

    def missing_edge_basis(self):
        """Every (pair, minimal separator)."""
        return {
            (frozenset((u, v)), z)
            for u, v in combinations(self.observed, 2)
            for z in self.minimal_separators(frozenset({u}), frozenset({v}))
        }

    def projection(self):
        """The model on the observed nodes: collider-free paths of latent nodes become edges."""
        directed, bidirected = [], []
        for path in self.paths(self.observed, self.observed):
            if not path.colliders and path.non_colliders <= self.latent:
                ends = path.nodes[0], path.nodes[-1]
                if path.is_causal:
                    directed.append(ends)
                elif path.steps[0].startswith("<") and path.steps[-1].endswith(">"):
                    bidirected.append(ends)
        return Model(self.observed, directed, bidirected)

    def local_basis(self):
        """Every (x, y, given) of the local basis."""
        projected, statements = self.projection(), set()
        for v in projected.nodes:
            earlier = projected.nodes - projected.descendants({v})
            given = projected.family(v, earlier | {v}) - {v}
            if earlier - given:
                statements.add((frozenset({v}), earlier - given, given))
        return statements


def _closure(start, steps):
    reached = frozenset(start)
    while more := {v for u, v in steps if u in reached and v not in reached}:
        reached |= more
    return reached
