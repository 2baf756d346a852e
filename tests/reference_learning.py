"""PC-stable's skeleton and the majority rule, from their definitions, and data to try them on."""

from itertools import combinations, count

import numpy as np


def _subsets(pools, size):
    return {frozenset(given) for pool in pools for given in combinations(pool, size)}


def skeleton(nodes, independent, max_given=None):
    """The edges, and for each level the distinct tests that it has."""
    edges, levels = set(map(frozenset, combinations(nodes, 2))), []
    for size in count() if max_given is None else range(max_given + 1):
        around = {v: {u for u in nodes if {u, v} in edges} for v in nodes}
        level = {
            (edge, given)
            for edge in edges
            for given in _subsets([around[v] - edge for v in edge], size)
        }
        if not level:
            break
        levels.append(level)
        edges -= {edge for edge, given in level if independent(*edge, given)}
    return edges, levels


def margins(nodes, edges, independent, largest):
    """For each unshielded (a, b, c): the voting separators with b, less those without it."""
    around = {v: {u for u in nodes if {u, v} in edges} for v in nodes}
    found = {}
    for a, c in combinations(nodes, 2):
        if c not in around[a] and around[a] & around[c]:
            voters = []
            for size in range(len(nodes)):
                if size <= largest or not voters:
                    sets = _subsets([around[a], around[c]], size)
                    voters += [given for given in sets if independent(a, c, given)]
            for b in around[a] & around[c]:
                found[a, b, c] = sum(1 if b in given else -1 for given in voters)
    return found


def linear_data(seed, n, rows, edges_per_node=1.5):
    """The edges of a random DAG, and normal data from it, in no causal order of the columns."""
    rng = np.random.default_rng(seed)
    is_edge = np.triu(rng.random((n, n)) < 2 * edges_per_node / (n - 1), 1)
    weights = is_edge * rng.uniform(0.4, 0.9, (n, n)) * rng.choice([-1, 1], (n, n))
    order = rng.permutation(n)
    weights = weights[np.ix_(order, order)]
    data = rng.normal(size=(rows, n)) @ np.linalg.inv(np.eye(n) - weights)
    return np.argwhere(weights).tolist(), data
