"""The edit of a remote graph: what travels, and replicas that lack the old graph."""

from collections import Counter
from contextlib import ExitStack

import grpc
import numpy as np
import pytest

import fastsep as fs
from fastsep.formats.native import digest_of
from fastsep.v1 import service_pb2 as pb
from tests.servers import Server, random_graph, random_rows

CHAIN = fs.Graph([("A", "B"), ("B", "C")], latent="B")
LONG = [(v, "--", v + 1) for v in range(200)]


def calls_of(client):
    """From now on: the calls by RPC, and the bytes of those that are no stream."""
    counts, call = Counter(), client.call

    def counted(rpc, request, **options):
        counts.update({rpc.name: 1, "bytes": len(request) if isinstance(request, bytes) else 0})
        return call(rpc, request, **options)

    client.call = counted
    return counts


@pytest.mark.parametrize(
    ("g", "change"),
    [
        (CHAIN, {}),
        (CHAIN, {"add": [("C", "B")], "remove": [("B", "C")]}),
        (CHAIN, {"add": [("A", "<->", "C"), (7, "7"), (np.int8(3), "A")]}),
        (CHAIN, {"add": [("C", "A")], "kind": "cyclic"}),
        (CHAIN, {"add": [("C", "o->", "A")], "kind": "unchecked"}),
        (fs.Graph([(7, "7"), ("7", 7)], kind="cyclic"), {"remove": [(7, "7")]}),
        (fs.Graph.from_arrays(2, [0], [1]), {"add": np.array([[1, 2]])}),
        # Large enough to be checked in a worker process.
        (fs.Graph(LONG, kind="cpdag"), {"remove": LONG[:1], "add": [(0, 1)], "kind": "pdag"}),
    ],
)
def test_the_server_makes_the_graph_that_an_upload_would(server, g, change):
    with fs.connect(server.address) as client:
        remote, calls = client.put(g), calls_of(client)
        edited, expected = remote.edit(**change), g.edit(**change)
        assert (calls["EditGraph"], calls["PutGraph"]) == (1, 0)
        assert edited.digest == digest_of(expected.structure)
        assert edited.graph == client.get(edited.digest).graph == expected


def test_only_changes_travel_and_replicas_recover(tmp_path):
    g, rows = random_graph(5000), random_rows(5000, 50)
    with ExitStack() as stack:
        replicas = [stack.enter_context(s) for s in (Server(store=tmp_path), Server())]
        client = stack.enter_context(fs.connect([each.address for each in replicas], timeout=60))
        remote, calls = client.put(g), calls_of(client)

        def walk(steps):
            nonlocal g, remote
            for u, _, v in g.edges()[:steps]:
                g, remote = (each.edit(iter([(u, 4999)]), iter([(u, v)])) for each in (g, remote))
                answers = (fs.batch.is_separated(each, *rows) for each in (g, remote))
                assert np.array_equal(*answers)

        while not all(each.metric("fastsep_graphs") for each in replicas):
            walk(2)  # one replica never got the upload
        calls.clear()
        walk(10)
        assert not calls["PutGraph"]
        assert calls["bytes"] < 10 * 1000
        assert fs.read(tmp_path / f"{remote.digest}.npz") == g
        replicas[0].kill()
        replicas[1].kill()
        stack.enter_context(Server(port=replicas[1].port))
        walk(2)
        assert calls["PutGraph"]


def test_limits_and_large_changes():
    with Server(max_edges=5000, max_message_bytes=2**16) as server:
        client = fs.connect(server.address)
        remote, calls = client.put(fs.Graph.from_arrays(5002, [], [])), calls_of(client)
        full = remote.edit([(v, v + 1) for v in range(5000)])
        assert (calls["EditGraph"], calls["PutGraph"]) == (0, 1)
        with pytest.raises(fs.LimitExceeded, match="max-edges"):
            full.edit([(5000, 5001)])
        with pytest.raises(fs.InvalidGraph, match="not valid Unicode"):
            remote.edit([(0, "\ud800")])


def test_by_name(server, client):
    def edit(graph, **fields):
        return server.stub().EditGraph(pb.EditGraphRequest(graph=graph, **fields)).info

    numbered = {"digest": client.put(fs.Graph.from_arrays(2, [0], [1])).digest}
    info = edit(numbered, add=[{"source": "1", "target": "2"}])
    assert client.get(info.digest).edges() == [(0, "->", 1), (1, "->", "2")]
    back = [{"source": "Tar", "target": "Age"}]
    for fields, cause in (
        ({"add": back}, "cycle"),
        ({"remove": back}, "has no edge"),
        ({"add": [{"source": "a", "type": "=>", "target": "b"}]}, "with a type among"),
        ({"add": back, "integer_names": b"\1"}, "a 0 or a 1"),
        ({"add": back, "integer_names": b"\1\0"}, "is not one"),
        ({"kind": "tree"}, "not supported"),
    ):
        with pytest.raises(grpc.RpcError, match=f"(?s)INVALID_ARGUMENT.*{cause}"):
            edit({"alias": "smoking"}, **fields)
    with pytest.raises(grpc.RpcError, match="FAILED_PRECONDITION"):
        edit({"digest": client.put(fs.Ensemble([CHAIN])).digest})
