"""The distances equal their definitions, the worked examples and gadjid."""

import random
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest

import fastsep as fs
from fastsep.backend.query import QUERIES
from fastsep.backend.request import Request
from fastsep.core.control import Control
from fastsep.core.structure import EDGE_TYPES
from fastsep.engine.drivers import aid
from fastsep.graph import distances
from fastsep.graph.kinds import KINDS
from fastsep.queries.asking import backend_of
from fastsep.queries.distances import AIDS, METRICS
from tests import reference_distances as reference
from tests import reference_kinds as ref
from tests.kinds import drawn, graph_of, random_edges, random_model

FAN = "a->c, a->d, a->e, b->c, b->d, b->e"


def graph(text, nodes="abc"):
    return fs.Graph(drawn(text), list(nodes), kind="cpdag" if "--" in text else None)


@pytest.mark.parametrize(
    ("truth", "guess", "counts"),
    [
        ("a->b->c", "", [2, 3, 3, 3]),
        ("a->b->c, a->c", "a->b->c", [1, 1, 0, 1]),
        ("a->b->c", "a--b--c", [2, 6, 6, 6]),
        ("a--b--c", "a->b->c", [2, 6, 6, 6]),
        (f"a->b, {FAN}", f"b->a, {FAN}", [1, 8, 8, 8]),
    ],
)
def test_worked_examples(truth, guess, counts):
    assert [fs.distance(graph(truth), graph(guess), m).count for m in ("shd", *AIDS)] == counts


@pytest.mark.parametrize(("guess", "share"), [("a->b, c->b", 1 / 3), ("", 1), ("a->b->c, a->c", 0)])
def test_worked_separation_distances(guess, share):
    assert fs.distance(graph("a->b->c"), graph(guess), "separation").share == share


def check(truth, guess, metric, wrong, rng):
    """For all pairs, and for some; with the guess's nodes in another order."""
    g, nodes = graph_of(truth), sorted(truth.observed)
    marks = {"latent": guess.latent, "selected": guess.selected}
    order = rng.sample(sorted(guess.nodes), len(guess.nodes))
    h = fs.Graph(sorted(guess.edges), order, kind=guess.kind, **marks)
    for x, y in ((None, None), (rng.choices(nodes, k=2), rng.choices(nodes, k=3))):
        pairs = set(product(x or nodes, y or nodes))
        if metric == "shd":
            pairs = {tuple(sorted(pair)) for pair in pairs}
        found = fs.distance(g, h, metric, treatments=x, outcomes=y)
        assert found == fs.Distance(len(wrong & pairs), sum(u != v for u, v in pairs)), (
            g.edges(),
            h.edges(),
            x,
            y,
        )


def shape(g):
    """What is left of a graph on three nodes without their names."""
    renamed = (ref.edge_set((p[u], t, p[v]) for u, t, v in g.edges) for p in permutations(range(3)))
    return g.kind, frozenset(renamed)


@pytest.mark.parametrize("metric", AIDS)
def test_aid_equals_its_definition(metric):
    rng = random.Random(metric)
    tiny = [ref.Drawn(range(3), dag, "dag") for dag in ref.all_mags(3, ("->",))]
    tiny += [ref.Drawn(range(3), c, "cpdag", members=dags) for c, dags in ref.all_cpdags(3).items()]
    larger = [random_model(rng, kind, 5) for kind in ("dag", "cpdag") * 5]
    for truth, guess in (
        *product({shape(g): g for g in tiny}.values(), tiny),
        *product(larger, larger),
    ):
        check(truth, guess, metric, reference.aid(truth, guess, metric), rng)


@pytest.mark.parametrize("kind", KINDS)
def test_separation_and_shd_equal_their_definitions(kind, monkeypatch):
    monkeypatch.setattr(distances, "_MOST_ROWS", 7)
    rng = random.Random(kind)
    for other in ("dag", "admg", "cpdag", "chain", "mag"):
        pair = random_model(rng, kind, 5), random_model(rng, other, 5)
        for truth, guess in (pair, pair[::-1]):
            check(truth, guess, "separation", reference.separation(truth, guess), rng)
            check(truth, guess, "shd", reference.shd(truth, guess), rng)


def test_separation_of_ensembles_equals_a_loop(monkeypatch):
    monkeypatch.setattr(distances, "_MOST_ROWS", 70)
    rng = random.Random(0)
    truths, guesses = (
        [
            fs.Graph(sorted(random_model(rng, k, 5).edges), order, kind=k)
            for k in rng.choices(kinds, k=14)
        ]
        for order, kinds in (
            (range(5), ["dag", "admg"]),
            ([3, 1, 0, 4, 2], ["dag", "cpdag", "chain"]),
        )
    )
    for truth, each in (truths[0], [truths[0]] * 14), (fs.Ensemble(truths), truths):
        expected = [
            fs.distance(*pair, "separation").count for pair in zip(each, guesses, strict=True)
        ]
        assert len(set(expected)) > 3
        assert fs.distance(truth, fs.Ensemble(guesses), "separation").count.tolist() == expected
    guesses[9] = fs.Graph(nodes=range(5), latent=2)
    with pytest.raises(fs.InvalidQuery, match=r"member 9: .* only the true graph observes 2"):
        fs.distance(truths[0], fs.Ensemble(guesses), "separation")


def test_shd_of_any_marks():
    rng = random.Random(0)
    for _ in range(50):
        ends = [rng.sample(range(4), 2) for _ in range(14)]
        edges = [(u, rng.choice(EDGE_TYPES), v) for u, v in ends]
        truth, guess = (ref.Drawn(range(4), e, "unchecked") for e in (edges[:12], edges[2:]))
        check(truth, guess, "shd", reference.shd(truth, guess), rng)


def test_hidden_nodes():
    rng = random.Random(0)
    for mark in ("latent", "selected") * 5:
        truth = ref.Drawn(range(6), random_edges(rng, 6, 7), "dag", **{mark: {5}})
        guess = random_model(rng, "dag", 5)
        for pair in ((truth, guess), (guess, truth)):
            check(*pair, "separation", reference.separation(*pair), rng)
        mag = ref.Drawn(range(5), ref.mag_of(range(6), truth.edges, **{mark: {5}}), "mag")
        check(truth, guess, "shd", reference.shd(mag, guess), rng)


def random_graph(rng, n, degree, kind):
    ends = np.sort(rng.integers(n, size=(int(degree * n), 2)), axis=1)
    dag = fs.Graph.from_arrays(n, *rng.permutation(n)[ends[ends[:, 0] < ends[:, 1]]].T)
    return fs.to_cpdag(dag) if kind == "cpdag" else dag


def matrix_of(g):
    matrix = np.zeros((len(g.nodes),) * 2, np.int8)
    for u, edge_type, v in g.edges():
        matrix[u, v] = 1 if edge_type == "->" else 2
    return matrix


@pytest.mark.parametrize("kinds", list(product(("dag", "cpdag"), repeat=2)))
@pytest.mark.parametrize(("n", "degree"), [(40, 5), (530, 1.3)])
def test_gadjid_agrees(kinds, n, degree, monkeypatch):
    gadjid = pytest.importorskip("gadjid")
    rng = np.random.default_rng(n)
    truth, guess = (random_graph(rng, n, degree, kind) for kind in kinds)
    matrices = matrix_of(truth), matrix_of(guess)
    found = fs.distance(truth, guess, "shd")
    assert (found.share, found.count) == gadjid.shd(*matrices)
    for metric in AIDS:
        expected = getattr(gadjid, metric)(*matrices, edge_direction="from row to column")
        for work, threads in ((1 << 30, 1), (1, 2)):
            monkeypatch.setattr(aid, "_WORK", work)
            monkeypatch.setattr(aid, "_SMALL_NODES", min(work, 256))
            found = fs.distance(truth, guess, metric, threads)
            assert (found.share, found.count) == expected


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("work", [1, 200, 1 << 30])
def test_an_ensemble_equals_a_loop(metric, work, monkeypatch):
    monkeypatch.setattr(aid, "_WORK", work)
    rng = np.random.default_rng(0)
    guesses = [random_graph(rng, 12, i % 4, kind) for i, kind in enumerate(("dag", "cpdag") * 6)]
    truth = fs.Graph(guesses[3].edges(), range(11, -1, -1), kind="cpdag")
    found = fs.distance(truth, fs.Ensemble(guesses), metric, 2, outcomes=[1, 5, 7])
    each = [fs.distance(truth, guess, metric, outcomes=[1, 5, 7]) for guess in guesses]
    assert found.count.tolist() == [one.count for one in each]
    assert found.share.tolist() == [one.share for one in each]
    assert found.count[3] == 0 < found.count.max()


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("n", [0, 1])
def test_no_pairs(metric, n):
    found = fs.distance(g := fs.Graph(nodes=range(n)), g, metric)
    assert (found.count, found.share) == (0, 0)


@pytest.mark.parametrize("metric", METRICS)
def test_cancelling(metric):
    g, control = graph("a->b->c"), Control()
    request = Request.of(QUERIES["distance"], 1, {}, {"metric": metric})
    control.cancel()
    with pytest.raises(fs.Cancelled):
        backend_of(g).answer(replace(request, other_graph=g.structure), 1, control)


def test_refusals():
    g, cycle = graph("a->b->c"), fs.Graph(drawn("a->b->c->a"), kind="unchecked")
    latent = fs.Graph(g.edges(), latent="b")
    for metric in METRICS:
        with pytest.raises(fs.InvalidQuery, match="only the learned graph observes 'd'"):
            fs.distance(g, graph("a->d"), metric)
    for guess, metric, message in (
        (cycle, "separation", "the guess: a graph of kind unchecked"),
        (fs.Ensemble([g, cycle]), "oset_aid", "member 1: a graph of kind unchecked"),
        (graph("a<->b"), "parent_aid", "dag or cpdag, not admg"),
        (fs.Ensemble([g, g, latent]), "parent_aid", "member 2: .* latent nodes, such as 'b'"),
    ):
        with pytest.raises(fs.UnsupportedQuery, match=message):
            fs.distance(g, guess, metric)
    with pytest.raises(fs.InvalidQuery, match="metric must be one of"):
        fs.distance(g, g, "sid")
    with pytest.raises(fs.InvalidQuery, match="treatments is empty"):
        fs.distance(g, g, "shd", treatments=[])
