"""Starting, stopping, cancelling, and what an operator sees."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import fastsep as fs
from fastsep.v1 import service_pb2 as pb
from tests.servers import (
    Server,
    command,
    confounded_treatments,
    parallel_paths,
    random_graph,
    random_rows,
    until,
)


def endless_batch(client):
    """A tiny request for hours of work, unless it is stopped."""
    n = 200_000
    remote = client.put(random_graph(n, window=400))
    ends = {"x": n // 2, "y": n - 1}
    batch = {
        k: {"nodes": {"data": v.to_bytes(4, "little")}, "shared": True} for k, v in ends.items()
    }
    return pb.FindSeparatorsRequest(graph={"digest": remote.digest}, batch={"rows": 10**7, **batch})


def is_idle(server):
    return psutil.Process(server.process.pid).cpu_percent(0.1) < 20


def test_a_taken_port_is_a_clear_failure(server):
    for flag in ("port", "metrics_port"):
        done = subprocess.run(
            command(**{flag: server.port}), capture_output=True, text=True, timeout=60
        )
        assert done.returncode == 2
        assert f"{server.address}: Address already in use" in done.stderr


def test_small_calls_pass_heavy_ones_and_cancelling_frees_the_cores(server, client):
    stub, request = server.stub(), endless_batch(client)
    heavy = [stub.FindSeparators.future(request) for _ in range(2 * psutil.cpu_count() + 2)]
    until(lambda: server.metric("fastsep_open_calls") >= len(heavy))
    g, rows = random_graph(100), random_rows(100, 5000)
    answers = fs.batch.is_separated(client.put(g), *rows)
    assert np.array_equal(answers, fs.batch.is_separated(g, *rows))
    assert not fs.is_separated(client.get(request.graph.digest), 0, 1)
    assert not any(call.done() for call in heavy)
    for call in heavy:
        call.cancel()
    until(lambda: not server.metric("fastsep_open_calls") and is_idle(server))


def test_a_long_sequence_of_treatments_holds_up_no_small_question(server, client):
    g, x = confounded_treatments(n := 100_000)
    g = client.put(g)
    request = pb.FindSequentialBackdoorsRequest(
        graph={"digest": g.digest}, x=map(str, x), y=[str(n - 1)]
    )
    stub = server.stub()
    long = [stub.FindSequentialBackdoors.future(request) for _ in range(psutil.cpu_count() + 2)]
    until(lambda: server.metric("fastsep_open_calls") >= len(long) and not is_idle(server))
    assert fs.ancestors(g, 1) == {0, 1}
    assert not any(call.done() for call in long)
    for call in long:
        call.cancel()
    until(lambda: not server.metric("fastsep_open_calls"))


def test_names_of_numbered_nodes_are_not_searched_for(server, client):
    n = 200_000  # a search for each name would take many minutes
    digest, names = client.put(fs.Graph.from_arrays(n, [], [])).digest, list(map(str, range(n)))
    request = pb.GetAncestorsRequest(graph={"digest": digest}, x=names[::2])
    assert server.stub().GetAncestors(request, timeout=60).nodes == names[::2]
    for unknown in ("200000", "01", "-1", "a"):
        request = pb.GetAncestorsRequest(graph={"digest": digest}, x=[unknown])
        with pytest.raises(grpc.RpcError, match=f"unknown node '{unknown}'"):
            server.stub().GetAncestors(request)


def test_a_deadline_stops_the_kernels(server, client):
    request = endless_batch(client)
    with pytest.raises(grpc.RpcError, match="DEADLINE_EXCEEDED"):
        server.stub().FindSeparators(request, timeout=0.3)
    until(lambda: not server.metric("fastsep_open_calls") and is_idle(server))
    with fs.connect(server.address) as hasty:
        remote, hasty.deadline = hasty.put(parallel_paths(60)), 0.3
        with pytest.raises(fs.ServerUnavailable, match="DEADLINE"):
            list(fs.minimal_separators(remote, "x", "y"))


def test_idle_streams_wait_for_their_readers_and_hold_no_thread(server, client):
    remote = client.put(parallel_paths(60))
    listings = [fs.minimal_separators(remote, "x", "y") for _ in range(2 * psutil.cpu_count() + 6)]
    until(lambda: is_idle(server) and server.metric("fastsep_open_calls") == len(listings))
    assert len(list(fs.minimal_separators(client.put(parallel_paths(3)), "x", "y"))) == 8
    listings.clear()
    until(lambda: not server.metric("fastsep_open_calls"))
    assert not server.events("call failed")


def test_metrics_count_calls_and_rows(server, client):
    remote, rpc = client.put(random_graph(100)), "TestBackdoorSets"

    def counts():
        calls = (
            server.metric("fastsep_calls_total", rpc=rpc, code=c)
            for c in ("OK", "INVALID_ARGUMENT")
        )
        return np.array([*calls, server.metric("fastsep_rows_total", rpc=rpc)])

    before = counts()
    fs.batch.is_backdoor_set(remote, *random_rows(100, 70))
    with pytest.raises(fs.InvalidQuery):
        fs.is_backdoor_set(remote, 1, 1, ())
    until(lambda: (counts() - before).tolist() == [1, 1, 70])


def test_a_listing_that_is_read_to_its_end_counts_as_ok(server, client):
    remote, labels = (
        client.put(fs.Graph([("A", "B")])),
        {"rpc": "ListChainComponents", "code": "OK"},
    )
    until(lambda: not server.metric("fastsep_open_calls"))
    before = server.metric("fastsep_calls_total", **labels)
    for _ in range(20):
        assert len(list(fs.chain_components(remote))) == 2
    until(lambda: server.metric("fastsep_calls_total", **labels) >= before + 20)


def test_sigterm_lets_calls_finish_and_exits_0():
    with (
        Server(grace=600) as server,
        fs.connect(server.address) as client,
        ThreadPoolExecutor() as pool,
    ):
        watch = health_pb2_grpc.HealthStub(server.channel()).Watch(health_pb2.HealthCheckRequest())
        assert next(watch).status == health_pb2.HealthCheckResponse.SERVING
        g = random_graph(4000)
        listing = fs.batch.implied_independencies(client.put(g), "local")
        server.process.terminate()
        assert next(watch).status == health_pb2.HealthCheckResponse.NOT_SERVING
        assert server.events("draining")[0]["calls"] == 1
        expected = pool.submit(lambda: sum(map(len, fs.batch.implied_independencies(g, "local"))))
        assert sum(map(len, listing)) == expected.result()
        assert server.process.wait(120) == 0


@pytest.mark.parametrize(("grace", "signals"), [(0.2, 1), (600, 2)])
def test_the_grace_period_or_a_second_signal_ends_the_drain(grace, signals):
    with Server(grace=grace) as server, fs.connect(server.address) as client:
        stub = server.stub()
        call = stub.FindSeparators.future(endless_batch(client))
        until(lambda: server.metric("fastsep_open_calls"))
        for _ in range(signals):
            server.process.send_signal(signal.SIGINT)
            until(lambda: server.events("draining"))
        assert server.process.wait(120) == 0
        assert call.code().name in ("UNAVAILABLE", "CANCELLED")


def test_a_clients_text_stays_text_in_the_log():
    with Server(log_level="debug") as server:
        request = pb.GetAncestorsRequest(graph={"alias": '\n{"event": "forged"}\x1b[2J'})
        with pytest.raises(grpc.RpcError):
            server.stub().GetAncestors(request)
        (call,) = until(lambda: server.events("call"))
        assert call["code"] == "NOT_FOUND" and "forged" in call["message"]
        assert not server.events("forged") and "\x1b" not in server.log_text()
