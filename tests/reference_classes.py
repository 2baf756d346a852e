"""Brute-force definitions for the members of a class of DAGs. Nothing here imports fastsep.

A graph is a frozenset of edges, as in `reference_kinds`. A class is the list of its DAGs.
"""

from functools import cache
from itertools import combinations, permutations

from tests.reference import subsets


def v_structures(dag):
    adjacent = {frozenset((u, v)) for u, _, v in dag}
    return {
        (a, c, b)
        for a, _, c in dag
        for b, _, d in dag
        if c == d and a < b and {a, b} not in adjacent
    }


def equivalent_dags(n, dag):
    """Those with the same skeleton and v-structures (Verma and Pearl 1990), from every order."""
    oriented = {
        frozenset((u, "->", v) if place[u] < place[v] else (v, "->", u) for u, _, v in dag)
        for place in permutations(range(n))
    }
    colliders = v_structures(dag)
    return sorted((each for each in oriented if v_structures(each) == colliders), key=sorted)


@cache
def classes_up_to_names(n):
    """Every Markov equivalence class on n nodes is one of these, once its nodes are renamed."""
    found, seen = [], set()
    for dag in subsets([(u, "->", v) for u, v in combinations(range(n), 2)]):
        if dag not in seen:
            found.append(equivalent_dags(n, dag))
            seen.update(found[-1])
    return found


def with_arrows(dags, arrows):
    return [dag for dag in dags if arrows <= dag]


def parent_sets(dags, x):
    """The parents of x in each of the DAGs."""
    return [frozenset(u for u, _, v in dag if v == x) for dag in dags]


def effect(n, dag, probability, x, y, given):
    """P(y | do(x), given) by the truncated factorization, with an axis for each node.

    `probability(nodes, given)` is the observed distribution, which all members of a class share.
    """
    joint = 1
    for v in set(range(n)) - x:
        joint = joint * probability({v}, parent_sets([dag], v)[0])
    kept = joint.sum(tuple(set(range(n)) - x - y - given), keepdims=True)
    return kept / kept.sum(tuple(y), keepdims=True)
