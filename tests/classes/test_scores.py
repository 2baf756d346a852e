"""Precision and recall in `compare`, for graphs and for ensembles."""

import math
import random
from contextlib import suppress
from itertools import combinations
from unittest.mock import Mock

import numpy as np
import pytest

import fastsep as fs
from fastsep.graph import validation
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
    with pytest.raises(fs.InvalidGraph, match=r"Ensemble\.from_adjacency"):
        fs.compare(truths, truths.to_adjacency())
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


def random_drawings(count, types, seed):
    """Unchecked graphs on five nodes. A few have a loop, or two edges between the same nodes."""
    rng, graphs = random.Random(seed), []
    for _ in range(count):
        pairs = rng.sample(list(combinations(range(5), 2)), rng.randrange(9))
        pairs += pairs[:1] * (rng.random() < 0.1)
        ends = [rng.sample(pair, 2) for pair in pairs]
        edges = [(u, rng.choice(types), v) for u, v in ends] + [(0, 0)] * (rng.random() < 0.05)
        graphs.append(fs.Graph(edges, range(5), kind="unchecked"))
    return fs.Ensemble(graphs)


@pytest.mark.parametrize("latent", [0, 2])
def test_unchecked_members_equal_a_loop(latent):
    results = random_drawings(150, ["->"] * 12 + ["--"] * 12 + ["<->", "o->"], seed=latent)
    truths = fs.random_dags(150, 5 + latent, 1, latent=latent, seed=0)
    assert_equals_a_loop(truths, results)
    assert_equals_a_loop(results[:50], results[50:100])


@pytest.mark.parametrize("metric", [*AIDS, "separation"])
def test_distances_of_unchecked_members_equal_a_loop(metric):
    dags = fs.random_dags(80, 5, 1.2, seed=0)
    truths = fs.Ensemble(fs.to_cpdag(g) if i % 2 else g for i, g in enumerate(dags))
    guesses, loop = [], []
    for drawing in random_drawings(80, ["->", "--", "--"], seed=0):
        with suppress(fs.UnsupportedQuery):
            loop.append(fs.distance(truths[len(loop)], drawing, metric).count)
            guesses.append(drawing)
    assert len(loop) > 20
    assert fs.distance(truths[: len(loop)], fs.Ensemble(guesses), metric).count.tolist() == loop
    guesses[7] = fs.Graph([(0, 1), (1, 0)], range(5), kind="unchecked")
    with pytest.raises(fs.UnsupportedQuery, match="member 7"):
        fs.distance(truths[: len(loop)], fs.Ensemble(guesses), metric)


def test_a_truth_that_the_metric_does_not_take_is_named():
    dag, admg = fs.Graph([(0, 1)]), fs.Graph(bidirected=[(0, 1)])
    with pytest.raises(fs.UnsupportedQuery, match="member 2"):
        fs.distance(fs.Ensemble([dag, dag, admg]), fs.Ensemble([dag] * 3), "parent_aid")


def test_pairs_that_are_graded_in_several_parts():
    truths, guesses = (fs.random_dags(400, 300, seed=seed) for seed in (0, 1))
    found = fs.distance(truths, guesses, "parent_aid").count
    for i in range(0, 400, 57):
        assert found[i] == fs.distance(truths[i], guesses[i], "parent_aid").count


@pytest.mark.parametrize("mark", ["latent", "selected"])
def test_unchecked_pags_equal_a_loop(mark):
    dags = fs.random_dags(100, 7, 1.2, seed=0)
    truths = fs.Ensemble.from_adjacency(dags.to_adjacency(), **{mark: [5, 6]})
    rng, results = random.Random(0), []
    for pag in fs.to_pag(truths):
        edges = pag.edges()
        if edges and rng.random() < 0.6:
            u, _, v = edges.pop(rng.randrange(len(edges)))
            edges.append((u, rng.choice(["->", "o->", "o-o", "<->", "--", "--o"]), v))
        results.append(fs.Graph(edges, range(5), kind="unchecked"))
    assert_equals_a_loop(truths, fs.Ensemble(results))


@pytest.mark.parametrize("types", [["->", "--"], ["o->", "o-o"]])
def test_unchecked_members_are_not_checked_one_by_one(monkeypatch, types):
    truths, results = fs.random_dags(400, 5, seed=0), random_drawings(400, types, seed=0)
    checked = Mock(wraps=validation.checked)
    monkeypatch.setattr(validation, "checked", checked)
    fs.compare(truths, results)
    assert 0 < checked.call_count < 20
