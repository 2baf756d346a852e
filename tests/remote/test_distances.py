"""A server gives the distances of a local graph, and holds an unchecked one."""

import numpy as np
import pytest

import fastsep as fs
from fastsep.queries.distances import METRICS
from fastsep.remote.rpcs import BY_QUERY
from tests.queries.test_distances import random_graph


@pytest.mark.parametrize("metric", METRICS)
def test_one_guess_and_an_ensemble(client, metric):
    rng = np.random.default_rng(0)
    truth, *guesses = (random_graph(rng, 20, 2, kind) for kind in ("dag", "cpdag") * 2)
    remote, chosen = client.put(truth), {"treatments": [3, 4], "outcomes": range(10)}
    for pairs in ({}, chosen):
        found = fs.distance(remote, guesses[0], metric, **pairs)
        assert found == fs.distance(truth, guesses[0], metric, **pairs)
    ours, theirs = (fs.distance(g, fs.Ensemble(guesses), metric) for g in (truth, remote))
    assert (ours.count.tolist(), ours.pairs) == (theirs.count.tolist(), theirs.pairs)


def test_by_name(client):
    rpc = next(rpc for query, rpc in BY_QUERY.items() if query.name == "distance")
    graphs = {"graph": {"text": "dag { a -> b -> c }"}, "other": {"text": "dag { c b a }"}}
    message = rpc.request(**graphs, metric="oset_aid", y=["b"])
    response = client.call(rpc, message.SerializeToString())
    assert (response.counts, response.shares, response.pairs) == ([1], [0.5], 2)


def test_an_unchecked_graph(client):
    cycle = fs.Graph([("a", "b"), ("b", "c"), ("c", "a")], kind="unchecked")
    remote = client.put(cycle)
    assert client.get(remote.digest).graph == cycle
    assert fs.distance(remote, fs.Graph([("a", "b"), ("b", "c")]), "shd").count == 1
    for ask in (fs.is_separated, fs.find_separator, fs.minimal_separators):
        with pytest.raises(fs.UnsupportedQuery, match="unchecked"):
            ask(remote, "a", "b")
