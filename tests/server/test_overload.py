"""A server with a 64 MiB queue, under far more than that."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import numpy as np
import pytest

import fastsep as fs
from benchmarks import service_memory
from benchmarks.service_memory import MB, QUEUE, TARGET_MB, measure, memory_mb
from fastsep.remote.rpcs import SERVICE
from fastsep.v1 import service_pb2 as pb
from tests.servers import Server, random_graph, random_rows, until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads memory from /proc")


@pytest.fixture(scope="module")
def started():
    with Server(max_queued_bytes=QUEUE) as server:
        yield server


@pytest.fixture
def small(started):
    yield started
    started.wait_until_idle()
    assert not started.events("call failed") and "Traceback" not in started.log_text()


@pytest.mark.parametrize(
    ("load", "passed"),
    [("burst", "OK"), ("narrow", "OK"), ("stalled", "open"), ("listings", "open")],
)
def test_memory_follows_the_limit_and_tiny_calls_pass(small, load, passed):
    outcome = measure(small, load)
    assert outcome.growth_mb < TARGET_MB
    assert outcome.queued_mb > 30
    assert outcome.slowest_tiny_call < float("inf")
    assert {passed} <= outcome.statuses.keys() <= {passed, "RESOURCE_EXHAUSTED"}


def test_health_checks_need_no_token_and_cannot_fill_the_server_either(small):
    outcome = measure(small, "health")
    assert outcome.growth_mb < TARGET_MB
    assert outcome.statuses.keys() == {"RESOURCE_EXHAUSTED"}


def test_clients_get_their_answers_beside_stalled_links(small):
    g, rows = random_graph(1000), random_rows(1000, 1_200_000)
    expected = fs.batch.is_separated(g, *rows)

    def ask(_):
        with fs.connect(small.address, timeout=60) as client:
            return fs.batch.is_separated(client.put(g), *rows)

    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
        link = stack.enter_context(service_memory.stalling_link(small.port, 20 * MB))
        calls = service_memory.send_all(stack, link, service_memory.large_request(small))
        until(lambda: any(call.done() for call in calls))
        assert all(np.array_equal(answers, expected) for answers in pool.map(ask, range(4)))


def test_idle_uploads_are_not_refused_while_there_is_memory(server):
    go_on, stub = threading.Event(), server.stub()

    def parts():
        yield pb.PutGraphRequest(text="dag { A ")
        go_on.wait()
        yield pb.PutGraphRequest(text="}")

    uploads = [stub.PutGraph.future(parts()) for _ in range(60)]
    try:
        until(lambda: server.metric("fastsep_open_calls") >= 60)
        assert stub.GetAncestors(pb.GetAncestorsRequest(graph={"alias": "smoking"}, x=["Age"]))
    finally:
        go_on.set()
    assert all(upload.result().info.node_count == 1 for upload in uploads)


def nested(numbers, content):
    """`content` as the innermost of some fields within fields."""
    for number in reversed(numbers):
        size = bytes(len(content) >> 7 * i & 0x7F | 0x80 * (i < 4) for i in range(5))
        content = bytes([number << 3 | 2]) + size + content
    return content


SIZE = 30 * MB
# The RPC, the fields around the repeated bytes, those bytes, and words of the refusal.
SWELLING = {
    "names": ("TestSeparation", (), b"\x1a\x00", "262,144"),
    "longer names": ("TestSeparation", (), b"\x1a\x13" + b"a" * 19, "--max-text-bytes"),
    "overlong tags": ("TestSeparation", (), b"\x9a\x00\x00", "262,144"),
    "costs": ("FindSeparators", (), b"\x42\x00", "262,144"),
    "a graph's names": ("PutGraph", (1,), b"\x1a\x01a", "262,144"),
    "its longer names": ("PutGraph", (1,), b"\x1a\x03abc", "--max-queued-bytes"),
    "edge lists": ("GetGraph", (1, 4), b"\x2a\x04\x12\x00\x1a\x00", "262,144"),
    "marks": ("TestEquivalence", (2, 4), b"\x32\x00", "262,144"),
}


@pytest.mark.parametrize("case", SWELLING)
def test_a_message_that_would_swell_is_refused_unparsed(small, case):
    rpc, around, unit, words = SWELLING[case]
    request = nested(around, unit * (SIZE // len(unit)))
    before = service_memory.reset_peak(small)
    with pytest.raises(grpc.RpcError, match=rf"RESOURCE_EXHAUSTED(?s:.*){words}"):
        list(small.channel().unary_stream(f"/{SERVICE}/{rpc}")(request))
    assert memory_mb(small, "VmHWM") - before < 4 * SIZE / MB


def test_sizes_are_counted_before_they_are_widened(small):
    batch = {"rows": 1, "x": {"sizes": {"data": bytes(SIZE), "width": 1}}}
    before = service_memory.reset_peak(small)
    with pytest.raises(grpc.RpcError, match="x has 30,000,000 rows"):
        small.stub().GetAncestors(pb.GetAncestorsRequest(graph={"text": "dag { A }"}, batch=batch))
    assert memory_mb(small, "VmHWM") - before < 6 * SIZE / MB


def test_many_names_that_are_valid_pass(small):
    names = [f"{i:x}" for i in range(100_000)]
    graph = {"data": {"node_count": len(names), "names": names}}
    assert small.stub().GetAncestors(pb.GetAncestorsRequest(graph=graph, x=names)).nodes == names
    with fs.connect(small.address) as client:
        assert client.put(fs.Graph(nodes=map(str, range(600_000)))).digest
