"""Every kind of graph crosses the wire, and is answered as in process."""

import random

import pytest

import fastsep as fs
from fastsep.graph.kinds import KINDS
from tests.kinds import drawn, graph_of, random_model
from tests.support import ask, calls


@pytest.mark.parametrize("kind", KINDS)
def test_every_query_on_every_kind(client, kind):
    rng = random.Random(kind)
    for selected in (0, 1):
        model = random_model(rng, kind, 6, latent=1, selected=selected)
        g, nodes = graph_of(model), rng.sample(sorted(model.observed), 3)
        remote = client.put(g)
        for query, options in calls():
            assert ask(remote, query, options, nodes) == ask(g, query, options, nodes), query.name


def test_equivalence(client):
    chain, fork, collider = (fs.Graph(drawn(t)) for t in ("a->b->c", "b->a, b->c", "a->b, c->b"))
    remote = client.put(chain)
    assert fs.are_equivalent(remote, fork) and fs.are_equivalent(fork, remote)
    assert not fs.are_equivalent(remote, client.put(collider))
    with pytest.raises(fs.UnsupportedQuery, match="chain graph"):
        fs.are_equivalent(remote, fs.Graph(drawn("a--b--c"), latent="a", kind="chain"))


def test_arrows_keep_their_order(client):
    remote = client.put(fs.Graph(drawn("a--b--c--a"), kind="cpdag"))
    assert fs.orient(remote, [("c", "b"), ("b", "a")]) == fs.Graph(
        drawn("c->b->a, c->a"), kind="mpdag"
    )


def test_a_pag_under_selection_and_a_window(client):
    mag = fs.Graph(drawn("a--b--c--d--a->e"), kind="mag")
    assert ("a", "--o", "e") in (pag := fs.to_pag(client.put(mag))).edges()
    assert fs.is_separated(client.put(pag), "e", "c", "a")
    window = client.put(fs.LaggedGraph([("U", "A", 1), ("U", "B", 1)]).window(0))
    assert not fs.is_separated(window, "A[t]", "B[t]")


def test_instruments_within_bounds(client):
    g = client.put(fs.Graph(drawn("u->y, u->w->i->x->y")))
    for bounds in ({"exclude": "u"}, {"include": "w"}):
        assert dict(fs.instruments(g, "x", "y", **bounds)) == {"i": {"w"}}
