"""Brute-force definitions for graphs with feedback and with lags. Nothing here imports fastsep."""

from functools import cache
from itertools import combinations, permutations, product

import numpy as np

from tests.reference import NONE, subsets
from tests.reference_kinds import Drawn, edge_set, of_type, upward

_MOVES = {"->": ("->", "<-"), "<->": ("<->", "<->")}


def all_cyclic(n, bidirected):
    """Every graph on n nodes without self-loops, once for all the ways to number its nodes."""
    possible = [(u, "->", v) for u, v in permutations(range(n), 2)]
    if bidirected:
        possible += [(u, "<->", v) for u, v in combinations(range(n), 2)]
    codes = np.arange(1 << len(possible))
    is_first = np.ones(len(codes), bool)
    for name in permutations(range(n)):
        moved = [possible.index(min(edge_set([(name[u], t, name[v])]))) for u, t, v in possible]
        is_first &= codes <= sum((codes >> i & 1) << j for i, j in enumerate(moved))
    return [frozenset(e for i, e in enumerate(possible) if c >> i & 1) for c in codes[is_first]]


@cache
def loop_of(edges, v):
    """The strongly connected component of v."""
    return frozenset(u for u in upward(edges, {v}) if v in upward(edges, {u}))


@cache
def _moves(edges):
    """Each edge from both of its ends, as (here, step, there)."""
    forward = [(u, _MOVES[t][0], v) for u, t, v in edges]
    return forward + [(v, _MOVES[t][1], u) for u, t, v in edges]


def _passes(edges, before, step_in, v, step_out, after, given, open_colliders):
    """Whether a walk is sigma-open at its inner node v."""
    if step_in.endswith(">") and step_out.startswith("<"):
        return v in open_colliders
    children = [before] * (step_in == "<-") + [after] * (step_out == "->")
    return v not in given or all(child in loop_of(edges, v) for child in children)


@cache
def sigma_connected(edges, x, given):
    """The ends of the walks from x whose colliders are given, and whose other inner nodes are
    either not given or point along the walk only into their own component (Forré and Mooij)."""
    lasts = [move for move in _moves(edges) if move[0] in x]
    for before, step_in, v in lasts:
        lasts += [
            (v, step, after)
            for here, step, after in _moves(edges)
            if here == v and (v, step, after) not in lasts
            if _passes(edges, before, step_in, v, step, after, given, given)
        ]
    return frozenset(v for _, _, v in lasts)


def sigma_open_paths(edges, x, y, given, without=NONE):
    """The open paths that meet x and y only at their ends, as (nodes, steps). Colliders may be
    ancestors of given nodes. The paths avoid the edges `without`."""
    above = upward(edges, given)

    def extend(nodes, steps):
        if nodes[-1] in y:
            yield nodes, steps
            return
        for here, step, after in _moves(edges - without):
            if here != nodes[-1] or after in nodes or after in x:
                continue
            if not steps or _passes(edges, nodes[-2], steps[-1], here, step, after, given, above):
                yield from extend((*nodes, after), (*steps, step))

    return {path for v in x for path in extend((v,), ())}


class Cyclic(Drawn):
    """A graph with feedback. Adjustment is by Forré and Mooij's (2019) criterion."""

    def __init__(self, nodes, edges, latent=NONE, selected=NONE):
        super().__init__(nodes, edges, "cyclic", latent, selected)

    def is_separated(self, x, y, given=NONE):
        return not sigma_connected(self.edges, frozenset(x), frozenset(given | self.selected)) & y

    def is_amenable(self, x, y):
        """No other node in a loop with a node of x is in y, or leads there around x."""
        leading = upward(frozenset(edge for edge in self.edges if edge[0] not in x), y)
        return not any(leading & loop_of(self.edges, v) for v in x)

    def is_adjustment_set(self, x, y, z, effect="total"):
        """Some split of z, and some other nodes that may be hidden, meet the three conditions."""
        regimes = frozenset(-1 - v for v in x)
        edges = self.edges | edge_set((-1 - v, "->", v) for v in x)

        def apart(a, b, given):
            return not sigma_connected(edges, a - given, given) & (b - given) and not a & b - given

        return not z & self.latent and any(
            apart(first | more, regimes, NONE)
            and apart(y, regimes | (z - first), x | first | more)
            and apart(more, x, z)
            for first, more in product(subsets(z), subsets(self.nodes - x - z))
        )


def linear_bias(rng, n, edges, x, y, z):
    """In a random linear model on 0..n-1: how far the regression of y on x and z is from do(x)."""
    x, y, z = sorted(x), sorted(y), sorted(z)
    weights, noise = np.zeros((n, n)), np.eye(n)
    for u, v in of_type(edges, "->"):
        weights[v, u] = rng.uniform(0.2, 0.9) * rng.choice([-1, 1])
    for pair in of_type(edges, "<->"):
        loading = np.zeros(n)
        loading[list(pair)] = rng.uniform(0.5, 1), rng.uniform(0.5, 1)
        noise += np.outer(loading, loading)
    solved = np.linalg.inv(np.eye(n) - weights)
    covariance = solved @ noise @ solved.T
    slopes = np.linalg.solve(covariance[np.ix_(x + z, x + z)], covariance[np.ix_(x + z, y)])
    weights[x] = 0
    effects = np.linalg.inv(np.eye(n) - weights)[np.ix_(y, x)]
    return np.abs(slopes[: len(x)].T - effects).max()


def unrolled(variables, links, steps):
    """The nodes and edges of the last steps of a lagged graph, with links (u, type, v, lag)."""

    def name(variable, lag):
        return f"{variable}[t-{lag}]" if lag else f"{variable}[t]"

    nodes = [name(v, lag) for lag in range(steps) for v in variables]
    edges = [(name(u, at + k), t, name(v, at)) for u, t, v, k in links for at in range(steps - k)]
    return nodes, edges
