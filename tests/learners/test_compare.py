import random
from itertools import combinations

import networkx
import numpy as np
import pytest
from pgmpy.base import PDAG

import fastsep as fs
from tests import reference_kinds as brute
from tests.corpus import graph_of

NODES = range(4)


def random_graph(rng, types):
    order = rng.sample(NODES, len(NODES))
    edges = [(u, rng.choice(types), v) for u, v in combinations(order, 2) if rng.random() < 0.55]
    return fs.Graph(edges, rng.sample(NODES, len(NODES)))


def holds(g, statement):
    return brute.m_separated(brute.edge_set(g.edges()), *statement)


@pytest.mark.parametrize("types", [["->"], ["->", "->", "<->"]], ids=["dags", "admgs"])
def test_against_the_separations(types):
    rng, verdicts = random.Random(0), set()
    for _ in range(250):
        g, h = random_graph(rng, types), random_graph(rng, types)
        if rng.random() < 0.5:  # the same skeleton, which makes equivalence likely
            rank = rng.sample(NODES, len(NODES)).index
            h = fs.Graph(
                [(min(u, v, key=rank), t, max(u, v, key=rank)) for u, t, v in g.edges()], h.nodes
            )
        report = fs.compare(g, h)
        ours, theirs = (brute.separations(NODES, brute.edge_set(k.edges())) for k in (g, h))
        assert report.equivalent == (ours == theirs) == (report.shd == 0)
        assert report.shd == fs.compare(h, g).shd
        for failing, source, other in ((report.lost, g, h), (report.spurious, h, g)):
            statements = fs.implied_independencies(source, basis="missing_edge")
            assert list(failing("missing_edge")) == [s for s in statements if not holds(other, s)]
        assert report.equivalent == (not [*report.lost(), *report.spurious()])
        verdicts.add(report.equivalent)
    assert verdicts == {True, False}


def test_each_kind_of_difference():
    report = fs.compare(graph_of("a->c<-b, c->d"), graph_of("a->c->b, d->b"))
    assert (report.between, report.shd, report.fault) == ("cpdag", 4, None)
    assert report.missing == [("c", "->", "d")]
    assert report.extra == [("d", "->", "b")]
    assert report.misoriented == [
        (("a", "->", "c"), ("a", "--", "c")),
        (("b", "->", "c"), ("c", "->", "b")),
    ]


def test_as_drawn_counts_what_no_learner_could_know():
    g, h = graph_of("a->b, b<->c, b->c"), graph_of("a<-b->c")
    report = fs.compare(g, h, as_drawn=True)
    assert (report.between, report.missing, report.shd) == ("drawn", [("b", "<->", "c")], 2)
    reverse = fs.compare(graph_of("a->b"), graph_of("b->a"), as_drawn=True)
    assert (reverse.equivalent, reverse.shd) == (True, 1)


def test_latent_nodes_call_for_pags(client):
    truth = graph_of("a->b<-u->c<-d", latent="u")
    report = fs.compare(client.put(truth), graph_of("a->b->c<-d"))
    assert (report.between, report.equivalent) == ("pag", False)
    assert list(map(str, report.lost())) == ["a _||_ c"]
    assert list(map(str, report.spurious())) == ["a _||_ c | b"]
    assert fs.compare(truth, fs.to_mag(truth)).shd == 0


@pytest.mark.parametrize(
    ("truth", "between"),
    [
        (fs.Graph([("a", "s"), ("b", "s"), ("b", "t"), ("c", "t")], selected=["s", "t"]), "pag"),
        (fs.Graph(undirected=[("a", "b"), ("b", "c")], kind="chain"), "drawn"),
        (fs.Graph([("a", "b"), ("b", "c")]), "cpdag"),
    ],
)
def test_an_undirected_result(truth, between):
    report = fs.compare(truth, fs.Graph(undirected=[("c", "b"), ("b", "a")], kind="undirected"))
    assert (report.between, report.equivalent, report.shd) == (between, True, 0)


def test_an_invalid_result_still_has_a_distance():
    square = PDAG(undirected_ebunch=[("a", "b"), ("b", "c"), ("c", "d"), ("d", "a")])
    report = fs.compare(graph_of("a->b->c->d"), square)
    assert (report.equivalent, report.shd, report.extra) == (False, 1, [("a", "--", "d")])
    assert report.fault in str(report)
    with pytest.raises(fs.InvalidGraph, match="implies nothing"):
        report.spurious()


def test_the_observed_nodes_must_agree():
    with pytest.raises(fs.InvalidQuery, match="only the learned graph observes 'u'"):
        fs.compare(graph_of("a<-u->b", latent="u"), graph_of("a<-u->b"))
    with pytest.raises(fs.InvalidQuery, match="only the true graph observes 'c'"):
        fs.compare(graph_of("a->b->c"), graph_of("a->b"))


def test_selection_calls_for_pags():
    truth = fs.Graph([("p", "kept"), ("q", "kept"), ("q", "r")], selected="kept")
    report = fs.compare(truth, fs.to_pag(truth))
    assert (report.between, report.equivalent, report.shd) == ("pag", True, 0)
    assert fs.compare(truth, graph_of("p->q<-r")).shd == 2


def test_a_cyclic_truth():
    ring = np.roll(np.eye(3), 1, axis=1)
    truth = fs.Graph.from_adjacency(ring, kind="cyclic")
    for learned in (ring, networkx.DiGraph(ring), ring.T):
        report = fs.compare(truth, learned)
        assert (report.equivalent, report.fault) == (True, None)
    assert fs.compare(truth, ring.T, as_drawn=True).shd == 3
    for learned in (ring + ring.T, networkx.DiGraph(ring + ring.T)):
        with pytest.raises(fs.InvalidGraph, match="could be feedback or an undirected edge"):
            fs.compare(truth, learned)
    hidden = fs.Graph([*truth.edges(), ("u", 0)], kind="cyclic", latent="u")
    assert fs.compare(hidden, truth).equivalent
    with pytest.raises(fs.UnsupportedQuery, match="no drawing of its observed nodes"):
        fs.distance(hidden, truth, "shd")
