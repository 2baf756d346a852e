"""Replicas that die, restart and lose graphs, and clients that are copied."""

import copy
import math
import pickle
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count, islice

import grpc
import numpy as np
import pytest

import fastsep as fs
from fastsep.remote.rpcs import SERVICE
from fastsep.v1 import service_pb2 as pb
from tests.servers import Server, parallel_paths, random_graph, random_rows, until

CHAIN = fs.Graph([("A", "B"), ("B", "C")])


def test_three_replicas_share_a_batch_and_finish_it_when_one_is_killed():
    g, rows = random_graph(20_000, window=150), random_rows(20_000, 600_000)
    expected = fs.batch.is_separated(g, *rows)
    with ExitStack() as stack:
        replicas = [stack.enter_context(s) for s in [Server(max_rows=8192) for _ in range(3)]]
        client = stack.enter_context(fs.connect([each.address for each in replicas]))
        remote, call = client.put(g), client.call

        def all_have_answered():
            fs.batch.is_separated(remote, *(column[:50_000] for column in rows))
            return all(each.metric("fastsep_rows_total") for each in replicas)

        # One replica got the upload, so the others can only have been cured by the client.
        until(all_have_answered)
        calls = count()

        def call_and_kill(*args, **options):
            if next(calls) == 30:  # of 74, with 12 in flight
                replicas[1].kill()
            return call(*args, **options)

        client.call = call_and_kill
        assert np.array_equal(fs.batch.is_separated(remote, *rows), expected)
        assert replicas[1].process.returncode

        # With two left, a plain upload and retry would take turns and miss each other for ever.
        for seed in range(3):
            remote = client.put(random_graph(30, seed))
            assert all(fs.ancestors(remote, v) == fs.ancestors(remote.graph, v) for v in range(5))


def test_a_listing_resumes_after_a_restart_and_fails_loudly_without_one():
    g = parallel_paths(60)
    expected = fs.minimal_separators(g, "x", "y")
    with Server() as first, fs.connect(first.address, timeout=60) as client:
        listing = fs.minimal_separators(client.put(g), "x", "y")
        assert list(islice(listing, 100)) == list(islice(expected, 100))
        first.kill()
        with Server(port=first.port) as second:
            while not second.metric("fastsep_rows_total"):
                assert list(islice(listing, 5000)) == list(islice(expected, 5000))
            assert list(islice(listing, 5000)) == list(islice(expected, 5000))
        client.timeout = 0.2
        with pytest.raises(fs.ServerUnavailable, match=first.address):
            for _ in listing:
                pass


def test_a_stream_that_just_stops_does_not_look_complete():
    replies = {
        "GetServerInfo": pb.GetServerInfoResponse(limits={"max-message-bytes": 2**20}),
        "PutGraph": pb.PutGraphResponse(),
        "ListImpliedIndependencies": pb.ListImpliedIndependenciesResponse(),
    }
    handlers = {
        name: grpc.stream_stream_rpc_method_handler(
            lambda *_, r=reply: iter([r.SerializeToString()])
        )
        for name, reply in replies.items()
    }
    mock = grpc.server(
        ThreadPoolExecutor(), [grpc.method_handlers_generic_handler(SERVICE, handlers)]
    )
    port = mock.add_insecure_port("127.0.0.1:0")
    mock.start()
    with (
        fs.connect(f"127.0.0.1:{port}") as client,
        pytest.raises(fs.ServerUnavailable, match="before it was"),
    ):
        list(fs.implied_independencies(client.put(CHAIN)))
    mock.stop(0)


@pytest.mark.parametrize(
    "form", ["localhost:{0}", "dns:///localhost:{0}", "localhost:{0}, 127.0.0.1:{0}"]
)
def test_forms_of_address(server, form):
    with fs.connect(form.format(server.port)) as client:
        assert "smoking" in client.aliases()


@pytest.mark.parametrize(
    "address",
    [
        "",
        "http://localhost:1",
        "localhost:99999",
        "a b",
        [],
        50051,
        "50051",
        None,
        [("localhost", 1)],
    ],
)
def test_what_is_no_address(address):
    with pytest.raises(fs.ServerUnavailable, match="not an address"):
        fs.connect(address)


def test_times_may_be_endless_but_must_be_numbers(server):
    with fs.connect(server.address, math.inf, deadline=math.inf) as client:
        assert fs.ancestors(client.put(CHAIN), "B") == {"A", "B"}
    for wrong in ({"timeout": None}, {"timeout": -1}, {"deadline": "1"}, {"deadline": math.nan}):
        with pytest.raises(fs.InvalidQuery, match="must be a number of seconds"):
            fs.connect(server.address, **wrong)


@pytest.mark.parametrize("name", ["smokin", 5, "\ud800"])
def test_an_unknown_alias_lists_the_known_ones(client, name):
    with pytest.raises(fs.GraphNotFound, match="aliases: 'smoking'"):
        client.get(name)


def test_no_server_and_a_proxy_that_must_not_be_used(server, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(fs.ServerUnavailable, match=f"no server was ready at {address}"):
            fs.connect(address, timeout=0.1)
        monkeypatch.setenv("http_proxy", f"http://{address}")
        monkeypatch.setenv("no_proxy", "")
        assert fs.connect([address, server.address]).aliases()
        assert fs.connect(server.address).aliases()


def test_a_server_that_never_answers_is_no_server():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(fs.ServerUnavailable, match=f"no server was ready at {address}"):
            fs.connect(address, timeout=0.1)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))])
def test_a_copy_outlives_its_client(server, clone):
    with fs.connect(server.address) as client:
        remote = client.put(CHAIN)
        twin = clone(remote)
    assert fs.is_separated(twin, "A", "C", "B")
    with pytest.raises(fs.ServerUnavailable, match="closed"):
        fs.is_separated(remote, "A", "C", "B")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_forked_child_opens_its_own_connection(server):
    script = f"""
import multiprocessing, fastsep as fs
remote = fs.connect("{server.address}").put(fs.Graph([("A", "B"), ("B", "C")]))
def ask(given):
    return fs.is_separated(remote, "A", "C", given)
assert ask("B") and fs.batch.is_separated(remote, ["A"] * 600_000, "C", "B").all()
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(ask, ["B", ()] * 4) == [True, False] * 4
assert ask("B")
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
