"""The ID algorithm (Tian and Pearl 2002; Shpitser and Pearl 2006).

Q[S] is the distribution of S when all other nodes are set. The effect is a sum over a product of
such factors, one for each district of the nodes that reach y while avoiding x. Each is reached from
the observed distribution by two moves in turn: from an ancestral set to one of its districts, and
from a district to an ancestral part of it.
"""

from itertools import groupby
from typing import NamedTuple

from fastsep.algorithms.identification.algebra import Algebra, Product, divided, times
from fastsep.algorithms.identification.projection import Projection


class Stuck(NamedTuple):
    """A hedge: a district, and the larger set that neither move shrinks any further."""

    inner: set[int]
    outer: set[int]


def effect(graph: Projection, algebra: Algebra, x: set[int], y: set[int]) -> Product | Stuck:
    """P(y | do(x)). `graph` has the ancestors of y."""
    causes = graph.ancestors(y, graph.observed - x)
    whole = {frozenset(district) for district in graph.districts(graph.observed)}
    # All the routes come first, so that a hedge is found however large the formula would be.
    routes = []
    for district in sorted(graph.districts(causes), key=min):  # as `find_hedge` takes them
        route = [district] if district in whole else _route(graph, district)
        if route[-1] != district:
            return Stuck(district, route[-1])
        routes.append(route)
    factors = (_follow(graph, algebra, route) for route in routes)
    return algebra.marginal(causes - y, times(*factors))


def _route(graph: Projection, goal: set[int]) -> list[set[int]]:
    """Ever smaller sets around `goal`, a district first, until neither move makes a smaller."""
    route, ancestral, member = [], graph.ancestors(goal, graph.observed), min(goal)
    while True:
        district = next(each for each in graph.districts(ancestral) if member in each)
        route.append(district)
        ancestral = graph.ancestors(goal, district)
        if ancestral == district:
            return route
        route.append(ancestral)


def _follow(graph: Projection, algebra: Algebra, route: list[set[int]]) -> Product:
    """Q of the last set of a route."""
    q = times(*(algebra.probability([v], given) for v, given in graph.blankets(route[0])))
    for outer, ancestral, district in zip(route[::2], route[1::2], route[2::2], strict=False):
        q = _restrict(graph, algebra, algebra.marginal(outer - ancestral, q), ancestral, district)
    return q


def _restrict(
    graph: Projection, algebra: Algebra, q: Product, nodes: set[int], district: set[int]
) -> Product:
    """Q[district] from Q[nodes]: each run of its nodes, conditioned on all that comes before."""
    factors, left = [], len(district)
    for inside, run in groupby(reversed(graph.in_order(nodes)), district.__contains__):
        members = set(run)
        nodes = nodes - members
        earlier = algebra.marginal(members, q) if nodes else {}
        if inside:
            factors.append(divided(q, earlier))
            if not (left := left - len(members)):
                break
        q = earlier
    return times(*factors)
