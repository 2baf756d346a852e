"""Work that can be far out of proportion to its request is stopped, bounded and kept apart."""

import sys

import grpc
import numpy as np
import psutil
import pytest

import fastsep as fs
from fastsep.remote.rpcs import SERVICE
from fastsep.v1 import service_pb2 as pb
from tests.servers import Server, parallel_paths, random_graph, random_rows, until


def group(letter, size):
    return "{" + " ".join(f"{letter}{i}" for i in range(size)) + "}"


# Each takes from many seconds to hours, unless it is stopped.
CONFOUNDED = {"text": f"dag {{ L [latent]; L -> {group('a', 3000)} }}"}
COSTLY = {
    "GetPag": {"graph": CONFOUNDED},
    "TestEquivalence": {"graph": CONFOUNDED, "other": CONFOUNDED},
    "PutGraph": {"data": {"node_count": 20_000_000, "kind": "pag"}},
    "GetAncestors": {"graph": {"text": f"pag {{ {group('a', 1400)} @-> {group('b', 1400)} }}"}},
}


def start(server, rpc, fields):
    request = getattr(pb, f"{rpc}Request")(**fields).SerializeToString()
    return server.channel().unary_stream(f"/{SERVICE}/{rpc}")(request)


def seconds_worked(server):
    children = psutil.Process(server.process.pid).children()
    return {each: sum(each.cpu_times()[:2]) for each in children}


def busy_process(server, before):
    """The process of the server that has taken up heavy work, which runs at a lower priority."""
    worked = seconds_worked(server).items()
    busy = (each for each, seconds in worked if seconds > before.get(each, 0) + 0.1)
    return next((each for each in busy if each.nice() > psutil.Process().nice()), None)


def assert_small_calls_pass(server, client):
    g, rows = random_graph(100), random_rows(100, 100)
    remote = client.put(g)
    assert np.array_equal(fs.batch.is_separated(remote, *rows), fs.batch.is_separated(g, *rows))
    assert fs.ancestors(remote, 50) == fs.ancestors(g, 50)
    assert len(list(fs.minimal_separators(client.put(parallel_paths(3)), "x", "y"))) == 8
    request = pb.GetCpdagRequest(graph={"text": "dag { A -> B }"})
    assert [e.type for part in server.stub().GetCpdag(request) for e in part.edges] == ["--"]


@pytest.mark.parametrize("rpc", COSTLY)
def test_costly_work_lets_small_calls_pass_and_ends_when_cancelled(server, client, rpc):
    before, call = seconds_worked(server), start(server, rpc, COSTLY[rpc])
    process = until(lambda: busy_process(server, before))
    process.suspend()  # so that nothing but a kill can end the job
    assert_small_calls_pass(server, client)
    call.cancel()
    until(lambda: not server.metric("fastsep_open_calls") and not process.is_running())
    assert not server.events("call failed")


def test_skipping_to_a_far_resume_token_lets_other_listings_pass(server, client):
    fields = {"graph": {"digest": client.put(parallel_paths(60)).digest}, "x": ["x"], "y": ["y"]}
    first = next(server.stub().ListMinimalSeparators(pb.ListMinimalSeparatorsRequest(**fields)))
    fields["resume_token"] = first.progress.resume_token.replace("0@", f"{10**15}@")
    calls = [start(server, "ListMinimalSeparators", fields) for _ in range(psutil.cpu_count() + 2)]
    for call in calls:
        next(call)
    assert_small_calls_pass(server, client)
    for call in calls:
        call.cancel()
    until(lambda: not server.metric("fastsep_open_calls"))


def test_answers_and_errors_from_a_process_are_the_local_ones(client):
    g = fs.Graph([(f"n{u}", f"n{v}") for u, _, v in random_graph(200).edges()], latent="n7")
    remote, cpdag = client.put(g), fs.to_cpdag(g)
    assert fs.to_cpdag(remote) == cpdag and fs.to_pag(remote) == fs.to_pag(g)
    assert fs.are_equivalent(remote, cpdag) and fs.moralize(remote, "n99") == fs.moralize(g, "n99")
    assert fs.find_separator(client.put(cpdag), "n198", "n199") == fs.find_separator(
        cpdag, "n198", "n199"
    )
    with pytest.raises(fs.InvalidQuery, match="no DAG fits 'n198' -> 'n0'"):
        fs.orient(client.put(cpdag), [("n198", "n0")])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux bounds a process's memory")
def test_work_past_its_memory_is_refused_and_a_killed_server_leaves_no_process():
    with Server(max_work_bytes=2**29) as server:
        with pytest.raises(grpc.RpcError, match=r"RESOURCE_EXHAUSTED(?s:.*)--max-work-bytes"):
            list(start(server, "PutGraph", COSTLY["PutGraph"]))
        assert list(start(server, "PutGraph", {"text": f"dag {group('a', 1000)}"}))
        processes = psutil.Process(server.process.pid).children()
        assert processes
        server.kill()
        until(lambda: all(map(has_ended, processes)))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
