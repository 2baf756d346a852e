"""Counting, listing and sampling the DAGs of a class, and a node's possible parent sets."""

import math
import random
from collections import Counter
from itertools import combinations, islice, pairwise

import numpy as np
import pytest
from scipy.stats import chi2

import fastsep as fs
from fastsep.algorithms.class_members import counting, linear_extensions
from fastsep.engine.drivers import class_members
from tests import reference_classes as ref
from tests.classes.cases import chordal_edges, random_classes, small_classes

DIAMOND = fs.Graph(undirected=map(tuple, ["AB", "AC", "BC", "BD", "CD"]), kind="cpdag")


def undirected(edges):
    return fs.Graph(undirected=edges, kind="cpdag")


def clique(n):
    return undirected(combinations(range(n), 2))


def frequencies(samples):
    """How often each distinct member was drawn. All members list their edges in the same order."""
    heads = samples.members.edges["->"][1].indices.reshape(len(samples), -1)
    return list(Counter(map(bytes, heads)).values())


@pytest.mark.parametrize("classes", [small_classes, random_classes])
def test_counts_listings_and_parent_sets_equal_brute_force(classes):
    for g, dags in classes():
        assert fs.count_dags(g) == len(dags), g.edges()
        assert Counter(frozenset(dag.edges()) for dag in fs.member_dags(g)) == Counter(dags)
        for x in g.nodes:
            assert Counter(fs.possible_parent_sets(g, x)) == Counter({*ref.parent_sets(dags, x)})


def larger_classes(count):
    """Too large for the brute force, and with deeper clique trees. The listing is the oracle."""
    rng = random.Random(2)
    for _ in range(count):
        arrows = chordal_edges(rng, rng.randint(8, 12), rng.randint(2, 4))
        g = undirected(arrows)
        yield from (g, fs.orient(g, rng.sample(arrows, 2)))


def test_the_count_is_the_length_of_the_listing():
    for g in larger_classes(25):
        assert fs.count_dags(g) == sum(1 for _ in fs.member_dags(g)), g.edges()


def test_known_counts():
    assert fs.count_dags(DIAMOND) == 10
    assert fs.count_dags(fs.orient(DIAMOND, [("A", "B")])) == 3
    assert fs.count_dags(fs.orient(DIAMOND, [("B", "C")])) == 5
    assert fs.count_dags(fs.Graph([("A", "B")])) == fs.count_dags(fs.Graph([])) == 1
    assert fs.count_dags(undirected(pairwise(range(5000)))) == 5000
    assert fs.count_dags(undirected((0, v) for v in range(1, 5000))) == 5000
    assert fs.count_dags(undirected((v, v + 1) for v in range(0, 4000, 2))) == 2**2000
    assert fs.count_dags(clique(200)) == math.factorial(200)
    assert fs.count_dags(fs.orient(clique(40), pairwise(range(30)))) == math.perm(40, 10)


def test_the_two_directions_of_an_edge_share_out_a_large_class():
    rng = random.Random(3)
    arrows = chordal_edges(rng, 300, 8)
    g = undirected(arrows)
    for u, v in rng.sample(arrows, 5):
        parts = (fs.count_dags(fs.orient(g, [arrow])) for arrow in [(u, v), (v, u)])
        assert sum(parts) == fs.count_dags(g)


def test_samples_are_members_and_uniform():
    statistic, freedom = 0, 0
    for seed, g in enumerate([*(g for g, _ in random_classes()), *larger_classes(20)]):
        size = fs.count_dags(g)
        samples = fs.sample_dags(g, 50 * size, seed)
        seen = np.array(frequencies(samples))
        assert len(seen) == size
        assert fs.to_cpdag(samples[0]) == fs.to_cpdag(g)
        own = ((seen - 50) ** 2 / 50).sum()
        assert size == 1 or chi2.sf(own, size - 1) > 1e-6, g.edges()
        statistic, freedom = statistic + own, freedom + size - 1
    assert 0.001 < chi2.sf(statistic, freedom) < 0.999


def test_samples_are_exactly_the_members():
    for g, dags in random_classes()[:24]:
        if len(dags) < 30:
            assert {frozenset(d.edges()) for d in fs.sample_dags(g, 15 * len(dags), 0)} == {*dags}


def test_a_seed_decides_the_samples(monkeypatch):
    monkeypatch.setattr(class_members, "_BLOCK_SIZE", 100)
    samples = fs.sample_dags(DIAMOND, 50, seed=7, threads=1)
    assert fs.sample_dags(DIAMOND, 50, seed=7, threads=3) == samples
    assert fs.sample_dags(DIAMOND, 27, seed=7) == samples[:27]
    assert fs.sample_dags(DIAMOND, 50, seed=8) != samples
    assert fs.sample_dags(DIAMOND, 50) != fs.sample_dags(DIAMOND, 50)


def test_members_keep_the_marks():
    g = fs.Graph([], ["A", "B", "C"], undirected=[("A", "B")], kind="cpdag", latent="C")
    for dag in (*fs.member_dags(g), *fs.sample_dags(g, 3)):
        assert (dag.kind, dag.latent) == ("dag", {"C"})
    assert list(fs.sample_dags(fs.Graph([], ["A", "B"]), 2)) == [fs.Graph([], ["A", "B"])] * 2


def test_listings_are_lazy():
    assert len(set(islice(fs.member_dags(clique(60)), 50))) == 50
    assert len(set(islice(fs.possible_parent_sets(clique(60), 0), 50))) == 50


def test_a_tree_with_more_entries_than_expected(monkeypatch):
    monkeypatch.setattr(class_members, "_FIRST_ENTRIES_A_NODE", 1)
    assert fs.count_dags(DIAMOND) == 10


@pytest.mark.parametrize(
    ("module", "limits"),
    [
        (class_members, {"MAX_ENTRIES": 4}),
        (counting, {"MAX_WEIGHT_BITS": 2, "_LARGE_FLOWER": 1}),
        (linear_extensions, {"MAX_STATES": 2, "_STATES_A_CLIQUE": 0}),
    ],
)
def test_limits_are_named(monkeypatch, module, limits):
    for name, value in limits.items():
        monkeypatch.setattr(module, name, value)
    with pytest.raises(fs.LimitExceeded, match="the limit of"):
        fs.count_dags(fs.orient(DIAMOND, [("B", "C")]))


def test_bad_questions():
    with pytest.raises(fs.UnsupportedQuery, match="not pag"):
        fs.count_dags(fs.to_pag(DIAMOND))
    with pytest.raises(fs.InvalidQuery, match="count must be a whole number from 1"):
        fs.sample_dags(DIAMOND, 0)
    with pytest.raises(fs.LimitExceeded):
        fs.sample_dags(DIAMOND, 100_000_000)
    with pytest.raises(fs.InvalidQuery, match="takes one node"):
        fs.possible_parent_sets(DIAMOND, ["A", "B"])


def test_on_a_server(client):
    g = fs.orient(DIAMOND, [("B", "C")])
    remote = client.put(g)
    assert fs.count_dags(client.put(clique(30))) == math.factorial(30)
    assert list(fs.member_dags(remote)) == list(fs.member_dags(g))
    assert fs.sample_dags(remote, 20, seed=1) == fs.sample_dags(g, 20, seed=1)
    assert list(fs.possible_parent_sets(remote, "B")) == list(fs.possible_parent_sets(g, "B"))
    assert list(fs.member_dags(client.put(dag := fs.to_dag(g)))) == [dag]
