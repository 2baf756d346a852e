"""The passes that serve many treatments, given nodes, candidates or branches at once.

Each must agree with asking one at a time, on graphs too large for brute force.
"""

import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import fastsep as fs
from fastsep.core.control import Control
from fastsep.engine.batches import Batch
from fastsep.engine.engine import Engine
from fastsep.kernels.criteria.do_calculus import EXCHANGEABLE
from fastsep.kernels.criteria.instruments import CANDIDATES, FIND_GIVEN


def band(rng, n, width, parents):
    return {(rng.randrange(max(0, v - width), v), v) for v in range(1, n) for _ in range(parents)}


def graphs(count, n=14, latent=0):
    rng = random.Random(0)
    for _ in range(count):
        arrows = [e for e in band(rng, n, rng.choice([2, 4, n]), 2) if rng.random() < 0.65]
        hidden = rng.sample(sorted(band(rng, n, 4, 1)), rng.randint(0, 3))
        order = rng.sample(range(n), n)
        yield rng, fs.Graph(arrows, range(n), hidden, latent=order[:latent]), arrows, order[latent:]


def ask(g, method, **columns):
    sets = {name: fs.NodeSets.from_rows(rows) for name, rows in columns.items()}
    return Batch(Engine(g.structure).prepare(), method, sets, 1, Control()).sets()


def test_pearls_criterion_holds_for_a_set_if_it_does_for_each_member():
    seen = Counter()
    for rng, g, _, nodes in graphs(400):
        x, y = nodes[: rng.randint(2, 5)], nodes[5 : rng.randint(6, 7)]
        permitted = sorted(set(nodes) - {*y} - fs.descendants(g, x))
        sets = [[v for v in permitted if rng.random() < share] for share in (0, 0.3, 0.6, 0.9)]
        for z in [*sets, nodes[7:9]]:
            valid = fs.is_backdoor_set(g, x + x, y, z)
            assert valid == all(fs.is_backdoor_set(g, v, y, z) for v in x), (g, x, y, z)
            seen[valid] += 1
    assert min(seen[True], seen[False]) > 100


def test_one_search_finds_the_nodes_that_rule_2_applies_to():
    seen = Counter()
    for _, g, _, nodes in graphs(200, latent=2):
        x, y, given = nodes[:2], nodes[2:4], set(nodes[4:9])
        expected = {v for v in given if fs.do_rule_applies(g, v, y, given - {v}, do=x, rule=2)}
        assert set(ask(g, EXCHANGEABLE, y=[y], do=[x], given=[given]).sets.indices) == expected
        seen[len(expected)] += 1
    assert len(seen) > 4


def test_no_instrument_is_missed_and_no_ancestor_of_y_is_tried_in_vain():
    seen = Counter()
    for rng, g, arrows, nodes in graphs(600, latent=4):
        (x, y), include = sorted(nodes[:2]), nodes[2 : rng.randint(2, 3)]
        others, shared = nodes[2 + len(include) :], {"x": [[x]], "y": [[y]], "given": [include]}
        works = ask(g, FIND_GIVEN, z=[[v] for v in others], **shared).found
        expected = set(np.compress(works, others))
        candidates = set(ask(g, CANDIDATES, **shared).sets.indices)
        above_y = fs.ancestors(fs.Graph([e for e in arrows if e[0] != x], g.nodes), [y, *include])
        assert expected <= candidates <= set(others), (g, x, y, include)
        assert candidates & above_y <= expected, (g, x, y, include)
        seen.update(v in above_y for v in expected)
    assert min(seen[True], seen[False]) > 100


def test_each_stage_of_a_history_is_separated_in_its_own_graph():
    def by_stages(g, x, y, history):
        for i, v in enumerate(history):
            later, past = {*history[i + 1 :]} & {*x}, history[:i]
            if v in x and (
                fs.descendants(g, [v, *later]) & {*past}
                or not fs.do_rule_applies(g, v, y, past, do=later, rule=2)
            ):
                return False
        return True

    seen = Counter()
    for rng, g, _, nodes in graphs(300):
        y, x = max(nodes[:6]), sorted(nodes[:6])[:5]
        some = sorted(v for v in range(x[-1] + 1) if v in x or rng.random() < 0.6)
        for history in (x, some, rng.sample(x, 5), fs.find_sequential_backdoor(g, x, y) or some):
            valid = fs.is_sequential_backdoor(g, x, y, history)
            assert valid == by_stages(g, x, y, history), (g, x, y, history)
            seen[valid, len(history) > len(x)] += 1
        assert valid == (fs.find_sequential_backdoor(g, x, y) is not None)
    assert len(seen) == 4


@pytest.mark.parametrize("trend", [-1, 0, 1])
def test_least_costs_along_a_band_equal_the_flow_of_networkx(trend):
    """A trend puts a bottleneck at every step, whose excess must be left behind."""
    rng, n = random.Random(trend), 200
    for width in (2, 4, 7):
        dag = nx.DiGraph(sorted(band(rng, n, width, 3)))
        costs = {v: rng.randint(1, 99) + n + trend * v for v in dag}
        latent = rng.sample(range(20, n - 20), 30)
        x, y = range(width), range(n - width, n)
        network = nx.DiGraph(((u, 1), (v, 0)) for u, v in nx.moral_graph(dag).to_directed().edges)
        network.add_edges_from(
            ((v, 0), (v, 1), {} if v in latent else {"capacity": costs[v]}) for v in dag
        )
        network.add_edges_from([*(("x", (v, 1)) for v in x), *(((v, 0), "y") for v in y)])
        g = fs.Graph(dag.edges, latent=latent)
        found = fs.find_separator(g, x, y, method="minimum", costs=costs)
        assert fs.is_separated(g, x, y, found)
        assert sum(costs[v] for v in found) == nx.maximum_flow_value(network, "x", "y")


def test_whole_costs_are_exact_up_to_the_stated_sum():
    g = fs.Graph.from_arrays(5000, range(4999), range(1, 5000))
    costs = np.full(5000, 10**15 // 5000)
    costs[7] -= 1
    assert fs.find_separator(g, 0, 4999, method="minimum", costs=costs) == {7}


@pytest.mark.parametrize(
    ("costs", "cause"),
    [
        (pd.Series([5, 1], [1, 1]), "gives 1 two different costs"),
        (np.ma.array([1, 2, 1, 1], mask=[0, 1, 0, 0]), "not masked"),
        (np.array(3.0), "must map names to numbers"),
        ({1: Fraction(10**400)}, "a number below 1e308"),
        ({1: Decimal("sNaN")}, "a number below 1e308"),
        ({1: 1e-20, 2: 2e-20}, "from 1e-20 for 1 to 1 for 0"),
    ],
)
def test_unclear_costs_are_refused_by_their_cause(costs, cause):
    with pytest.raises(fs.InvalidQuery, match=cause):
        fs.find_separator(fs.Graph([(0, 1), (1, 2), (2, 3)]), 0, 3, method="minimum", costs=costs)


@pytest.mark.parametrize("listing", [fs.minimal_separators, fs.adjustment_sets])
def test_nodes_next_to_y_take_no_search_each(listing):
    """With one each, this would take minutes."""
    forks = range(6, 200_000)
    arrows = [(2, 0), (2, 3), (3, 1), (4, 0), (4, 5), (5, 1), *product(forks, (0, 1))]
    sets = list(listing(fs.Graph(arrows), 0, 1))
    assert sorted(sorted(z.difference(forks)) for z in sets) == [[2, 4], [2, 5], [3, 4], [3, 5]]
    assert all(len(z) == len(forks) + 2 for z in sets)
