"""An ensemble on a server and on a cluster answers as it does here."""

import copy
import pickle
import random

import grpc
import numpy as np
import pytest
from distributed import Client, LocalCluster

import fastsep as fs
from fastsep.formats.native import digest_of
from fastsep.graph import ensemble_handle
from fastsep.remote.parts import Assembly, parts_of
from fastsep.v1 import service_pb2 as pb
from tests.ensembles.cases import KINDS, VARIANTS, check_against_a_loop, graphs_of
from tests.ensembles.test_queries import BAD_ROWS, MARKED, PAIR
from tests.servers import Server

MIXED = [g for kind in KINDS for g in graphs_of(kind, 2, selected=True)]
random.Random(0).shuffle(MIXED)


def check_bad_rows(stand_in):
    for arguments, cause in BAD_ROWS:
        with pytest.raises(fs.InvalidQuery, match=cause):
            fs.batch.find_separator(stand_in, **arguments)
    with pytest.raises(fs.UnsupportedQuery, match="is one of its members"):
        fs.is_separated(stand_in, "a", "b")


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_on_a_server(client, kind):
    graphs = graphs_of(kind, 4)
    assert check_against_a_loop(graphs, [client.put(fs.Ensemble(graphs))]) >= 8


def test_mixed_members_in_many_calls(client, monkeypatch):
    monkeypatch.setattr(ensemble_handle, "_NUMBERS_AT_ONCE", 150)
    remote = client.put(e := fs.Ensemble(MIXED))
    assert (remote.digest, len(remote), remote[3]) == (digest_of(e.members), 18, MIXED[3])
    assert client.get(remote.digest).ensemble == e
    check_against_a_loop(MIXED, [remote], variants=VARIANTS[::3])
    for copied in pickle.loads(pickle.dumps(remote)), copy.deepcopy(remote):
        with copied.client:
            assert fs.batch.ancestors(copied, 0) == fs.batch.ancestors(e, 0)
    assert fs.batch.is_separated(remote, [], []).shape == (18, 0)
    check_bad_rows(client.put(MARKED))


def test_distances_from_a_server_can_be_subtracted(client):
    truth = client.put(chain := fs.Graph([(0, 1), (1, 2)]))
    guesses = fs.Ensemble([chain, fs.Graph([(2, 1), (1, 0)])])
    by_class, as_drawn = (fs.distance(truth, guesses, m).count for m in ("class_shd", "shd"))
    assert (by_class - as_drawn).tolist() == [0, -2]


def test_parts_of_any_size_hold_it_all():
    e, assembly = fs.Ensemble(MIXED), Assembly()
    for part in (parts := list(parts_of(e.members, 64))):
        assembly.add(part)
    assert len(parts) > 20 and fs.Ensemble.from_members(assembly.content()) == e


def integers(*values):
    return {"data": bytes(values), "width": 1}


def arrows(members, sources, targets):
    columns = {"members": members, "sources": sources, "targets": targets}
    return [{"type": "->", **{name: integers(*values) for name, values in columns.items()}}]


def test_another_client_needs_only_the_protos(server):
    stub = server.stub()
    data = {"kind": "ensemble", "node_count": 2, "member_count": 3, "member_kinds": ["dag"]}
    data["edges"] = arrows([2, 0], [0, 1], [1, 0])
    batch = {"rows": 1, "x": {"nodes": integers(0)}, "y": {"nodes": integers(1)}}

    def ask(data, **request):
        return stub.TestSeparation(pb.TestSeparationRequest(graph={"data": data}, **request))

    assert ask(data, batch=batch).batch.flags == bytes([0b010])
    assert ask(data, batch={**batch, "members": integers(1)}).batch.flags == bytes([1])
    for changed, request, cause in [
        ({}, {"x": ["0"], "y": ["1"]}, "only in a batch"),
        ({}, {"batch": {**batch, "members": integers(3)}}, "there are 3 members"),
        ({}, {"batch": {**batch, "members": integers(0, 0)}}, "members has 2 rows"),
        ({"edges": arrows([1, 1], [0, 1], [1, 0])}, {}, "member 1: the graph has a cycle"),
        ({"edges": arrows([1], [0, 1], [1, 0])}, {}, "1 members for 2 edges"),
        ({"edges": arrows([3], [0], [1])}, {}, "there are 3 members"),
        ({"member_kinds": []}, {}, "it has no kind"),
        ({"member_kind_index": integers(0)}, {}, "1 kinds for 3 members"),
        ({"member_count": 0}, {}, "at least one member"),
        ({"member_count": 2**31, "node_count": 0}, {}, "max-nodes"),
        ({"kind": "dag"}, {}, "only the kind 'ensemble' has members"),
        (
            {"kind": "dag", "member_count": 0, "edges": []},
            {"batch": {**batch, "members": integers(0)}},
            "this is one graph",
        ),
    ]:
        with pytest.raises(grpc.RpcError, match=cause):
            ask(data | changed, **request or {"batch": batch})
    with pytest.raises(grpc.RpcError, match="not an ensemble"):
        list(stub.Moralize(pb.MoralizeRequest(graph={"data": data})))


def test_limits_the_store_and_recovery_apply(tmp_path):
    fs.write(PAIR, tmp_path / "pair.npz")
    store, e = tmp_path / "store", fs.Ensemble(MIXED)
    flags = {"max_nodes": 110, "max_rows": 10, "max_memory_bytes": 200_000, "store": store}
    with Server(tmp_path / "pair.npz", **flags) as server, fs.connect(server.address) as client:
        assert fs.batch.is_separated(client.get("pair"), "a", "c").tolist() == [[False], [True]]
        with pytest.raises(fs.LimitExceeded, match="114 nodes"):
            client.put(fs.Ensemble([*MIXED, MIXED[0]]))
        remote, expected = client.put(e), fs.batch.is_separated(e, 0, [1, 2])
        path = store / f"{remote.digest}.npz"
        assert fs.read(path) == e
        batch = {"rows": 1, "x": {"nodes": integers(0)}}
        request = pb.GetAncestorsRequest(graph={"digest": remote.digest}, batch=batch)
        with pytest.raises(grpc.RpcError, match="18 rows, counted once for each member"):
            server.stub().GetAncestors(request)
        for is_stored in True, False:
            before = server.metric("fastsep_evictions_total")
            client.put(e[::-1])  # which leaves no room for the other in memory
            assert server.metric("fastsep_evictions_total") > before
            if is_stored:
                assert client.get(remote.digest).ensemble == e
            else:
                path.unlink()
            assert np.array_equal(fs.batch.is_separated(remote, 0, [1, 2]), expected)
        assert path.exists()


def test_on_a_cluster():
    local = {"host": "127.0.0.1", "processes": True, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=2, **local) as made, Client(made) as dask:
        graphs = graphs_of("admg", 2) + graphs_of("cpdag", 1) + graphs_of("cyclic", 1)
        spread = fs.distribute(fs.Ensemble(graphs), dask, rows_a_task=8)
        assert check_against_a_loop(graphs, [spread], variants=VARIANTS[::4])
        check_bad_rows(fs.distribute(MARKED, dask, rows_a_task=2))
        turned = fs.distribute(PAIR[0], dask).edit([("c", "b")], [("b", "c")])
        assert (turned.client, turned.graph) == (dask, PAIR[1])
        assert fs.distance(turned, PAIR, "parent_aid").count.tolist() == [3, 0]
