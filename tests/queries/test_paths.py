"""Open paths against the list of all paths, in every kind of graph."""

import random
from collections import Counter
from itertools import islice, pairwise

import pytest

import fastsep as fs
from fastsep.backend.arguments import single_request
from fastsep.backend.query import QUERIES
from fastsep.core.control import Control
from fastsep.graph.kinds import CLASSES, KINDS
from fastsep.queries.asking import backend_of
from tests import kinds
from tests import reference_identification as reference
from tests.corpus import graph_of as parse
from tests.queries.cases import cases
from tests.reference_feedback import sigma_open_paths


def check(found, expected, where):
    assert Counter(found) == Counter(expected), where
    assert not found or len(found[0].nodes) == min(len(nodes) for nodes, _ in expected), where


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind(kind):
    rng, counts = random.Random(0), Counter()
    for _ in range(60):
        n = rng.randint(4, 6 if kind in (*CLASSES, "chain") else 7)
        model = kinds.random_model(rng, kind, n, rng.choice([0, 1]), rng.choice([0, 0, 1]))
        g = kinds.graph_of(model)
        member = {"cpdag": fs.to_dag, "mpdag": fs.to_dag, "pag": fs.to_mag}.get(kind, lambda g: g)
        edges = member(fs.Graph(sorted(model.edges), range(n), kind=kind)).edges()
        definition = reference.open_routes if kind == "chain" else reference.open_paths
        if kind == "cyclic":
            definition, edges = sigma_open_paths, model.edges
        for x, y, z, *_ in kinds.random_rows(rng, model, 10):
            found = list(fs.open_paths(g, x, y, z))
            check(found, definition(edges, x, y, z | model.selected), (model, x, y, z))
            assert (not found) == model.is_separated(x, y, z), (model, x, y, z)
            counts[min(len(found), 3)] += 1
    assert min(counts[k] for k in range(4)) > 5


@pytest.mark.parametrize("effect", ["total", "direct"])
def test_the_paths_that_bias_an_effect(effect):
    for model, g, rows in cases(150, 6):
        for x, y, z, *_ in rows:
            cut = model.backdoor_graph(x, y, effect)
            edges = [(u, "->", v) for u, v in cut.directed] + [
                (u, "<->", v) for u, v in cut.bidirected
            ]
            found = list(fs.open_paths(g, x, y, z, effect=effect))
            check(found, reference.open_paths(edges, x, y, z), (model, x, y, z))


def test_known_paths():
    g = parse("x->c<-a->y")
    assert list(fs.open_paths(g, "x", "y")) == []
    assert list(fs.open_paths(g, "x", "y", "c")) == [(tuple("xcay"), ("->", "<-", "->"))]
    g = parse("2<-1->3, 2->4, 2->5<-3, 3->6<-5, 4->7<-5, 6->7")
    assert {path.nodes for path in fs.open_paths(g, "4", "6", "5")} == {
        tuple("42536"),
        tuple("42136"),
    }


def test_a_route_in_a_chain_graph_may_have_to_come_back():
    g = fs.Graph(kinds.drawn("a->c--d->y, p->d"), kind="chain")
    assert [path.nodes for path in fs.open_paths(g, "a", "y", "c")] == [tuple("acdpdy")]


def diamonds(count):
    """2**count paths from 0 to 3 * count."""
    steps = [(0, 1), (0, 2), (1, 3), (2, 3)]
    return fs.Graph([(3 * i + u, 3 * i + v) for i in range(count) for u, v in steps])


def test_an_endless_listing_is_lazy_and_can_be_cancelled():
    g = diamonds(60)
    assert len(set(islice(fs.open_paths(g, 0, 180), 10_000))) == 10_000
    engine, control = backend_of(g), Control()
    chunks = engine.answer(
        single_request(QUERIES["open_paths"], engine.names, {"x": 0, "y": 180, "given": ()}),
        control=control,
    )
    assert len(next(chunks)) == 1
    control.cancel()
    with pytest.raises(fs.Cancelled):
        next(chunks)


def test_dead_ends_are_not_walked():
    """Each of the 2**60 ways through the diamonds ends at a given node."""
    g = fs.Graph([*diamonds(60).edges(), (180, "y"), (0, "y")])
    assert [path.nodes for path in fs.open_paths(g, 0, "y", 180)] == [(0, "y")]


def test_a_long_path():
    (path,) = fs.open_paths(fs.Graph(pairwise(range(100_000))), 99_999, 0)
    assert path == (tuple(reversed(range(100_000))), ("<-",) * 99_999)


def test_bad_input_is_refused_at_the_call():
    with pytest.raises(fs.InvalidQuery, match=r"^x and given must be disjoint"):
        fs.open_paths(parse("x->y"), "x", "y", "x")
