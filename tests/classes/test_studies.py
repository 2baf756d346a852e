"""Random DAGs, edge frequencies and the consensus graph."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import fastsep as fs
from tests.kinds import drawn


def ensemble(kind, *texts, **marks):
    return fs.Ensemble(fs.Graph(drawn(text), list("abc"), kind=kind, **marks) for text in texts)


@pytest.mark.parametrize("model", ["erdos_renyi", "scale_free"])
def test_random_dags_are_seeded_and_their_numbers_hide_the_order(model):
    e = fs.random_dags(2000, 10, 2, model=model, latent=3, seed=0)
    assert e[:20] == fs.random_dags(2000, 10, 2, model=model, latent=3, seed=0)[:20]
    assert e[:20] != fs.random_dags(2000, 10, 2, model=model, latent=3, seed=1)[:20]
    assert (len(e), set(e.kinds), e[5].latent) == (2000, {"dag"}, {7, 8, 9})
    counts = 2000 * np.array(list(e.edge_frequencies().values()))
    assert len(counts) == 90
    assert chisquare(counts).pvalue > 0.001
    assert counts.sum() / 2000 == pytest.approx(20 if model == "erdos_renyi" else 17, abs=0.3)


@pytest.mark.parametrize("n", [2, 3, 20])
def test_a_scale_free_dag_with_one_parent_a_node_is_a_tree(n):
    for g in fs.random_dags(5, n, 1, model="scale_free", seed=0):
        assert sorted(len(g.parents(v)) for v in g.nodes) == [0] + [1] * (n - 1)


def test_a_scale_free_dag_has_hubs():
    def most_children(model):
        (g,) = fs.random_dags(1, 3000, model=model, seed=0)
        return max(Counter(u for u, _, _ in g.edges()).values())

    assert most_children("erdos_renyi") < 20 < 50 < most_children("scale_free")


@pytest.mark.parametrize(("n", "density", "edges"), [(0, 2, 0), (1, 2, 0), (4, 2, 6), (5, 0, 0)])
def test_the_smallest_and_the_densest(n, density, edges):
    assert [len(g.edges()) for g in fs.random_dags(2, n, density)] == [edges] * 2


@pytest.mark.parametrize(
    "bad",
    [
        {"model": "ER"},
        {"latent": 6},
        {"seed": -1},
        {"edges_per_node": float("nan")},
        {"edges_per_node": 1.5, "model": "scale_free"},
    ],
)
def test_bad_options_are_named(bad):
    with pytest.raises(fs.InvalidQuery, match=f"{next(iter(bad))} must be"):
        fs.random_dags(3, 5, **bad)


def test_edge_frequencies_equal_a_loop():
    truths = fs.random_dags(40, 6, latent=2, seed=1)
    for make in (fs.to_cpdag, fs.to_pag, fs.latent_projection):
        e = fs.Ensemble(map(make, truths))
        counts = Counter(edge for g in e for edge in g.edges())
        found = e.edge_frequencies()
        assert found == {edge: count / 40 for edge, count in counts.items()}
        assert list(found.values()) == sorted(found.values(), reverse=True)


def test_a_repeated_edge_counts_once():
    e = fs.Ensemble.from_arrays(2, 2, [0, 0], [1, 1], [0, 0])
    assert e.edge_frequencies() == {(1, "->", 0): 0.5}


def test_consensus_takes_adjacency_first_and_then_the_commonest_edge():
    e = ensemble("dag", "b->a->c", "b->a, b->c", "a->b", "b->c", "a->c", latent="c")
    assert fs.consensus(e) == fs.Graph(drawn("b->a"), list("abc"), latent="c")
    assert set(fs.consensus(e, 0.4).edges()) == set(drawn("b->a->c, b->c"))
    assert fs.consensus(e, 1).edges() == []


def test_a_consensus_that_is_no_valid_graph_is_unchecked():
    cycle = fs.consensus(ensemble("dag", "a->b->c", "b->c->a", "c->a->b"))
    assert (cycle.kind, len(cycle.edges())) == ("unchecked", 3)
    assert fs.consensus(ensemble("dag", "a->b", "b->a")).edges() == drawn("a--b")
    assert fs.consensus(ensemble("mag", "a->b", "a<->b")).edges() == drawn("a o-o b")
    both = ensemble("admg", "a->b, a<->b", "a->b, a<->b", "a->b")
    assert fs.consensus(both) == both[0]
    with pytest.raises(fs.InvalidQuery, match="threshold must be a share"):
        fs.consensus(both, 50)
