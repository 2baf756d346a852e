"""Batches by name, as a client in another language sends them."""

import random
from itertools import chain

import grpc
import numpy as np
import pytest

import fastsep as fs
from fastsep.backend.query import QUERIES
from fastsep.remote.columns import read_column
from fastsep.remote.rpcs import BY_QUERY

EDGES = [("A", "B"), ("B", "é"), ("é", 7), ("A", "E"), ("E", 7), ("F", "A"), ("G", "F")]
G = fs.Graph(EDGES)


def integers(values):
    return {"data": np.array(values, "<u4").tobytes()}


def column(*indices, **more):
    return {"named": integers(indices), **more}


@pytest.fixture(scope="module")
def ask(server):
    stub = server.stub()
    with fs.connect(server.address) as client:

        def ask(query, batch, g=G, **options):
            rpc = BY_QUERY[QUERIES[query]]
            request = rpc.request(graph={"digest": client.put(g).digest}, batch=batch, **options)
            response = getattr(stub, rpc.name)(request)
            return list(response) if isinstance(response, grpc.Call) else response.batch

        yield ask


def flags(answers):
    bits = np.unpackbits(np.frombuffer(answers.flags, np.uint8), bitorder="little")
    return bits[: answers.rows].astype(bool).tolist()


def sets(answers):
    assert not answers.sets.HasField("nodes")
    rows = read_column(answers.sets, answers.rows, "sets", "named").tolist()
    assert {i for row in rows for i in row} == set(range(len(answers.names)))
    return [[answers.names[i] for i in row] for row in rows]


@pytest.mark.parametrize("query", ["is_separated", "find_separator", "ancestors"])
def test_the_answers_are_those_of_the_library(ask, query):
    rng, titles = random.Random(0), list(QUERIES[query].columns)[:3]
    names = [*rng.sample(G.nodes, len(G.nodes)), "unknown, but not used"]
    rows = [rng.sample(range(len(G.nodes)), 4) for _ in range(50)]
    cells = {"x": [[r[0]] for r in rows], "y": [[r[1]] for r in rows]}
    cells[titles[-1]] = [r[2 : rng.randint(3, 4)] for r in rows]
    batch = {
        title: column(*chain(*cells[title]), sizes=integers(list(map(len, cells[title]))))
        for title in titles
    }
    answers = ask(query, {"rows": 50, "names": list(map(str, names)), **batch})
    arguments = {title: [[names[i] for i in row] for row in cells[title]] for title in titles}
    expected = fs.to_frame(G, getattr(fs.batch, query)(G, **arguments))
    if query != "ancestors":
        assert flags(answers) == expected.iloc[:, 0].tolist()
    if query != "is_separated":
        assert sets(answers) == [list(map(str, row or ())) for row in expected["set"]]


def test_shared_columns_and_costs(ask):
    batch = {
        "rows": 2,
        "names": ["7", "A", "B", "é"],
        "x": column(1, shared=True),
        "y": column(0, 2),
    }
    for dear, cheap in (2, "é"), (3, "B"):
        costs = {"named": integers([dear]), "values": np.array([5.0], "<f8").tobytes()}
        answers = ask("find_separator", batch | {"costs": costs}, method="minimum")
        assert (flags(answers), sets(answers)) == ([True, False], [[cheap, "E"], []])


def test_an_ensemble(ask):
    e = fs.Ensemble([G, G.edit(remove=[("F", "A")])])
    batch = {"rows": 1, "names": ["G", "A"], "x": column(0), "y": column(1)}
    assert flags(ask("is_separated", batch, e)) == [False, True]
    with pytest.raises(grpc.RpcError, match="unknown node 'Q'"):
        ask("is_separated", batch | {"names": ["G", "Q"]}, e)


@pytest.mark.parametrize(
    ("change", "message", "row"),
    [
        ({"y": column(1, 2, 1), "x": column(0, 0, 2)}, "unknown node 'e'; did you mean 'E'", "1"),
        ({"y": column(0, 2, 1)}, "must be disjoint", "0"),
        ({"y": column(1, 1, 3)}, "y holds the index 3, but the batch has 3 names", "2"),
        ({"y": column(1, 1, 2**32 - 1)}, "is not a node position", "2"),
        ({"given": column(2, 2, sizes=integers([0, 0, 2]))}, "unknown node 'e'", "2"),
        ({"given": column(2, shared=True)}, "unknown node 'e'", None),
        ({"given": {"nodes": integers([3]), "shared": True}}, "takes named, not nodes", None),
        ({"names": []}, "has no names, so x takes nodes, not named", None),
    ],
)
def test_a_bad_batch(ask, change, message, row):
    batch = {"rows": 3, "names": ["A", "B", "e"], "x": column(0, 0, 0), "y": column(1, 1, 1)}
    with pytest.raises(grpc.RpcError, match=message) as raised:
        ask("is_separated", batch | change)
    assert raised.value.code() is grpc.StatusCode.INVALID_ARGUMENT
    assert dict(raised.value.trailing_metadata()).get("fastsep-row") == row


def test_a_listing_takes_no_batch_by_name(ask):
    batch = {"rows": 1, "names": ["A", "7"], "x": column(0), "y": column(1)}
    with pytest.raises(grpc.RpcError, match="takes its names in the request"):
        ask("minimal_separators", batch)


def test_the_names_count_against_the_limit_on_text(ask):
    with pytest.raises(grpc.RpcError, match="--max-text-bytes"):
        ask("ancestors", {"rows": 1, "names": ["A", "n" * 2**23], "x": column(0)})
