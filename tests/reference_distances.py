"""The distances between graphs, from their definitions. Each gives the pairs that are wrong."""

from itertools import combinations_with_replacement, permutations

from tests.reference import Model
from tests.reference_kinds import of_type


def shd(truth, guess):
    def between(graph, pair):
        return {edge for edge in graph.edges if {edge[0], edge[2]} == set(pair)}

    pairs = combinations_with_replacement(sorted(truth.nodes), 2)
    return {pair for pair in pairs if between(truth, pair) != between(guess, pair)}


def _may_affect(graph, t, y):
    return any(y in model.descendants({t}) for model in graph.models)


def _is_wrong(truth, guess, metric, t, y):
    arrows = Model(guess.nodes, of_type(guess.edges, "->"))

    def parents(nodes):
        return {u for u, v in arrows.directed if v in nodes}

    if y in parents({t}) if metric == "parent_aid" else not _may_affect(guess, t, y):
        return _may_affect(truth, t, y)
    if not guess.is_amenable({t}, {y}):
        return truth.is_amenable({t}, {y})
    mediators = {v for path in arrows.causal_paths({t}, {y}) for v in path.nodes[1:]}
    z = {
        "parent_aid": parents({t}),
        "ancestor_aid": arrows.ancestors({t}) - {t},
        "oset_aid": parents(mediators) - arrows.descendants({t}),
    }[metric]
    return not truth.is_adjustment_set({t}, {y}, frozenset(z))


def aid(truth, guess, metric):
    return {pair for pair in permutations(truth.nodes, 2) if _is_wrong(truth, guess, metric, *pair)}


def separation(truth, guess):
    found = {(x, y): guess.find_separator({x}, {y}) for x, y in permutations(truth.observed, 2)}
    return {
        (x, y)
        for (x, y), z in found.items()
        if z is not None and not truth.is_separated({x}, {y}, z)
    }
