"""Brute-force definitions of identification, and discrete models that give effects as numbers.

Each function takes a `reference.Model` and frozensets of names. Nothing here imports fastsep.
"""

from itertools import combinations, product

import numpy as np

from tests.reference import NONE, Model, subsets


def surgery(model, into=NONE, out_of=NONE):
    """The model less the edges with an arrowhead at some nodes, and the arrows out of others."""
    directed = [(u, v) for u, v in model.directed if v not in into and u not in out_of]
    bidirected = [edge for edge in model.bidirected if into.isdisjoint(edge)]
    return Model(model.nodes, directed, bidirected, model.latent)


def with_switches(model, x):
    """The intervention diagram, and its new nodes. Names must be integers from 0."""
    switches = [(-1 - v, v) for v in x]
    new = frozenset(switch for switch, _ in switches)
    return Model(model.nodes | new, model.directed + switches, model.bidirected), new


# Cheapest and best sets


def cheapest(family, costs):
    """The sets of a family whose costs add up to the least."""
    totals = {z: sum(costs.get(v, 1) for v in z) for z in family}
    return {z for z in family if totals[z] == min(totals.values())}


def valid_sets(model, x, y, include, exclude, effect):
    candidates = model.candidates(x, y, include, exclude)
    return [z for z in candidates if model.is_adjustment_set(x, y, z, effect)]


def is_no_worse(model, x, y, z, other):
    """The comparison of Henckel, Perković and Maathuis (2022), which holds in every model."""
    return model.is_separated(y, other - z, x | z) and model.is_separated(x, z - other, other)


def linear_covariance(model, rng):
    """The covariance of a random linear model, with a row for each node in ascending order."""
    n = len(model.nodes)
    weights, noise = np.zeros((n, n)), np.diag(rng.uniform(0.2, 2, n))
    for u, v in model.directed:
        weights[v, u] = rng.uniform(0.5, 2) * rng.choice([-1, 1])
    for edge in model.bidirected:
        loadings = np.zeros(n)
        loadings[list(edge)] = rng.uniform(0.5, 2, 2) * rng.choice([-1, 1], 2)
        noise += np.outer(loadings, loadings)
    effects = np.linalg.inv(np.eye(n) - weights)
    return effects @ noise @ effects.T, effects


def partial(covariance, u, v, given):
    """Cov(u, v | given)."""
    z = sorted(given)
    explained = covariance[u, z] @ np.linalg.solve(covariance[np.ix_(z, z)], covariance[z, v])
    return covariance[u, v] - explained


# Criteria


def is_frontdoor_set(model, x, y, z):
    return (
        not z & model.latent
        and all(z.intersection(path.nodes) for path in model.causal_paths(x, y))
        and surgery(model, out_of=x).is_separated(x, z)
        and surgery(model, out_of=z).is_separated(z, y, x)
    )


def frontdoor_sets(model, x, y, include, exclude):
    return [z for z in model.candidates(x, y, include, exclude) if is_frontdoor_set(model, x, y, z)]


def is_instrument(model, x, y, z, given=NONE):
    return (
        not (z | given) & (model.forbidden(x, y, "total") | model.latent)
        and not model.is_separated(z, x, given)
        and model.backdoor_graph(x, y, "total").is_separated(z, y, given)
    )


def conditioning_sets(model, x, y, z):
    """Every set that makes z an instrument."""
    return [w for w in subsets(model.observed - x - y - z) if is_instrument(model, x, y, z, w)]


def is_sequential_backdoor(model, x, y, history):
    def holds(i, v):
        earlier, later = frozenset(history[:i]), x.intersection(history[i + 1 :])
        cut = surgery(model, into=later, out_of={v})
        is_effect = earlier & model.descendants(later | {v})
        return not is_effect and cut.is_separated(frozenset({v}), y, earlier)

    stages = (holds(i, v) for i, v in enumerate(history) if v in x)
    return model.latent.isdisjoint(history) and all(stages)


def histories(model, order, y, exclude):
    """Every way to put each permitted node before one of the treatments, or to leave it out."""
    nodes = sorted(model.observed - set(order) - y - exclude)
    for stages in product(range(len(order) + 1), repeat=len(nodes)):
        yield tuple(
            event
            for j, treatment in enumerate(order)
            for event in [*(v for v, k in zip(nodes, stages, strict=True) if k == j), treatment]
        )


def do_rule_applies(model, x, y, given, do, rule):
    """With intervention nodes, which need no case for the ancestors of `given`."""
    cut = surgery(model, into=do)
    if rule == 1:
        return cut.is_separated(x, y, given | do)
    diagram, switches = with_switches(cut, x)
    return diagram.is_separated(switches, y, given | do | (x if rule == 2 else NONE))


def meets_lauritzen(model, x, y, z, criterion):
    diagram, switches = with_switches(model, x)
    first, second = diagram.is_separated(switches, z), diagram.is_separated(switches, y, x | z)
    holds = {"BD1": first, "BD2": second, "lauritzen": first and second}[criterion]
    return holds and not z & model.latent


# Hedges


def _within(model, nodes):
    directed, bidirected = (
        [e for e in edges if nodes >= set(e)] for edges in (model.directed, model.bidirected)
    )
    return Model(nodes, directed, bidirected)


def _is_district(model, nodes):
    spouses = Model(nodes, (), _within(model, nodes).bidirected)
    return spouses.family(min(nodes), nodes) == nodes


def is_hedge(projection, x, y, inner, outer):
    return bool(
        inner < outer
        and outer & x
        and inner <= _within(projection, projection.nodes - x).ancestors(y)
        and _within(projection, outer).ancestors(inner) == outer
        and _is_district(projection, inner)
        and _is_district(projection, outer)
    )


def has_hedge(model, x, y):
    projection = model.projection()
    pairs = combinations(subsets(projection.nodes)[1:], 2)
    return any(is_hedge(projection, x, y, inner, outer) for inner, outer in pairs)


def joint_effect(model, x, y, given):
    """The x and y of the effect that is identifiable just when the conditional one is."""
    for v in sorted(given):
        if do_rule_applies(model, frozenset({v}), y, given - {v}, x, 2):
            return joint_effect(model, x | {v}, y, given - {v})
    return x, y | given


# Numbers


class DiscreteModel:
    """Random tables on a model whose nodes are 0..n-1, with a hidden cause for each `<->`.

    Every array has an axis for each node, which is of length 1 if the array does not depend on it.
    """

    def __init__(self, model, rng):
        n = len(model.nodes)
        hidden = list(enumerate(model.bidirected, n))
        edges = model.directed + [(h, v) for h, ends in hidden for v in ends]
        self.levels = [*rng.choice([2, 2, 3], n), *[2] * len(hidden)]
        self.tables = []
        for v in range(len(self.levels)):
            family = {v} | {u for u, child in edges if child == v}
            table = rng.random([k if u in family else 1 for u, k in enumerate(self.levels)])
            table = table**3 + 0.02
            self.tables.append(table / table.sum(v, keepdims=True))

    def probability(self, y, given=NONE, do=NONE):
        """P(y | do(do), given), by the truncated factorization."""
        joint = np.ones([1] * len(self.levels))
        for v, table in enumerate(self.tables):
            joint = joint if v in do else joint * table
        others = set(range(len(self.levels))).difference(y, given, do)
        joint = joint.sum(tuple(others), keepdims=True)
        return joint / joint.sum(tuple(y), keepdims=True)


# Open paths, in graphs given as edges `(u, type, v)`


def _steps_from(edges, here):
    yield from ((t, v) for u, t, v in edges if u == here)
    yield from (("<-" if t == "->" else t, u) for u, t, v in edges if v == here)


def open_paths(edges, x, y, given):
    """Each (nodes, steps) without repeats whose colliders are ancestors of `given`."""
    above = Model(given, [(u, v) for u, t, v in edges if t == "->"]).ancestors(given)

    def is_open(nodes, steps):
        turns = zip(nodes[1:], steps, steps[1:], strict=False)
        return all(v in above if a[-1] + b[0] == "><" else v not in given for v, a, b in turns)

    def extend(nodes, steps):
        if nodes[-1] in y:
            yield from [(nodes, steps)] * is_open(nodes, steps)
            return
        for step, v in _steps_from(edges, nodes[-1]):
            if v not in nodes and v not in x:
                yield from extend((*nodes, v), (*steps, step))

    return [path for v in x for path in extend((v,), ())]


def open_routes(edges, x, y, given):
    """Studený's routes in a chain graph that never stand twice at a node in the same situation.

    A situation is whether an arrowhead led into the present run of `--` edges, and whether that
    run holds a given node so far. Standing at x with neither is where all routes start.
    """

    def extend(nodes, steps, seen):
        _, entered, hit = seen[-1]
        if nodes[-1] in y and not hit:
            yield nodes, steps
            return
        for step, v in _steps_from(edges, nodes[-1]):
            is_collider = entered and step == "<-"
            if step != "--" and hit != is_collider:
                continue
            there = (
                (v, entered, hit or v in given) if step == "--" else (v, step == "->", v in given)
            )
            if there not in seen and (there[1] or not (there[2] or v in x)):
                yield from extend((*nodes, v), (*steps, step), (*seen, there))

    return [route for v in x for route in extend((v,), (), ((v, False, False),))]
