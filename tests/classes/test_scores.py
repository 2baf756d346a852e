"""Precision and recall in `compare`, for graphs and for ensembles."""

import math
import random

import numpy as np
import pytest

import fastsep as fs
from fastsep.queries.distances import AIDS, METRICS
from tests.kinds import drawn, graph_of, random_model
from tests.reference_kinds import marks_of

SHARES = ("adjacency_precision", "adjacency_recall", "arrowhead_precision", "arrowhead_recall")
NUMBERS = ("shd", "equivalent", "between", *SHARES)


def shares_by_definition(true, learned):
    old, new = marks_of(true.edges()), marks_of(learned.edges())
    heads = [{end for end, mark in marks.items() if mark == ">"} for marks in (old, new)]
    return [
        len(a & b) / len(whole) if whole else math.nan
        for a, b in [(set(old), set(new)), heads]
        for whole in (b, a)
    ]


@pytest.mark.parametrize(("latent", "form"), [(0, fs.to_cpdag), (2, fs.to_pag)])
def test_precision_and_recall_equal_their_definitions(latent, form):
    graphs = list(fs.random_dags(60, 7, 1, latent=latent, seed=0))
    for true, learned in zip(graphs[::2], graphs[1::2], strict=True):
        report = fs.compare(true, learned)
        expected = shares_by_definition(form(true), form(learned))
        np.testing.assert_equal([getattr(report, name) for name in SHARES], expected)


def assert_equals_a_loop(truths, results):
    for as_drawn in (False, True):
        found = fs.compare(truths, results, as_drawn=as_drawn)
        sides = [e if isinstance(e, fs.Ensemble) else [e] * len(found) for e in (truths, results)]
        reports = [fs.compare(*pair, as_drawn=as_drawn) for pair in zip(*sides, strict=True)]
        for name in NUMBERS:
            expected = [getattr(report, name) for report in reports]
            np.testing.assert_array_equal(getattr(found, name), expected, name)


def test_ensembles_of_all_kinds_equal_a_loop():
    rng = random.Random(0)
    kinds = ["dag", "cpdag", "mpdag", "admg", "mag", "pag"]
    graphs = [graph_of(random_model(rng, kind, 4)) for kind in kinds for _ in range(2)]
    cycle = fs.Graph(drawn("a->b->c->a, c--d"), kind="unchecked")
    graphs.append(fs.Graph.from_arrays(4, [0, 1, 2], [1, 2, 0], kind="unchecked"))
    truths, results = (fs.Ensemble(rng.choices(graphs, k=120)) for _ in range(2))
    assert_equals_a_loop(truths, results)
    assert_equals_a_loop(graphs[0], results[:30])
    assert_equals_a_loop(truths[:30], graphs[2])
    assert fs.compare(fs.Ensemble([cycle] * 2), cycle).equivalent.all()


def test_truths_with_latent_nodes_and_results_in_another_order():
    truths = fs.random_dags(30, 7, 1.2, latent=2, seed=1)
    pags = [fs.to_pag(g) for g in truths]
    results = fs.Ensemble(fs.Graph(g.edges(), [4, 2, 3, 0, 1], kind="pag") for g in pags)
    assert fs.compare(truths, results).equivalent.all()
    assert_equals_a_loop(truths, results[::-1])
    assert_equals_a_loop(truths, truths[::-1])
    assert "30 of 30 are equivalent" in str(fs.compare(truths, results))


def test_ensembles_that_do_not_fit():
    truths = fs.random_dags(3, 4, seed=0)
    with pytest.raises(fs.InvalidQuery, match="3 true graphs and 2 learned"):
        fs.compare(truths, truths[:2])
    results = fs.Ensemble([truths[0], fs.Graph(truths[1].edges(), latent=2), truths[2]])
    with pytest.raises(fs.InvalidQuery, match=r"member 1: .* only the true graph observes 2"):
        fs.compare(truths, results)


@pytest.mark.parametrize("metric", METRICS)
def test_distances_in_pairs_equal_a_loop(client, metric):
    latent = 0 if metric in AIDS else 2
    truths, guesses = (fs.random_dags(12, 7, 1.3, latent=latent, seed=seed) for seed in (0, 1))
    guesses = (fs.to_pag if latent else fs.to_cpdag)(guesses)
    for chosen in ({}, {"treatments": [0, 1], "outcomes": [1, 2, 3]}):
        loop = [fs.distance(*pair, metric, **chosen) for pair in zip(truths, guesses, strict=True)]
        for each in (truths, client.put(truths)):
            found = fs.distance(each, guesses, metric, **chosen)
            assert found.count.tolist() == [one.count for one in loop]
            assert found.pairs == loop[0].pairs
    with pytest.raises(fs.InvalidQuery, match="a guess for each"):
        fs.distance(truths, guesses[0], metric)
