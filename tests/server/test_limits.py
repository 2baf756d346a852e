import contextlib
import threading

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import fastsep as fs
from fastsep.remote import chunks
from fastsep.remote.rpcs import SERVICE
from fastsep.v1 import service_pb2 as pb
from tests.servers import Server, parallel_paths, random_graph, random_rows, until

MB = 1_000_000


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    path = tmp_path_factory.mktemp("tight") / "kept.csv"
    path.write_text("from,to\nA,B\n")
    flags = {
        "max_edges": 40_000,
        "max_rows": 1000,
        "max_answer_size": 50_000,
        "max_text_bytes": 1000,
        "max_nesting": 3,
        "max_message_bytes": 65536,
        "max_calls": 4,
        "max_queued_bytes": MB,
        "max_memory_bytes": 3 * MB,
    }
    with Server(path, env={"FASTSEP_MAX_NODES": "100000"}, **flags) as server:
        yield server


@pytest.fixture
def client(tight):
    with fs.connect(tight.address) as client:
        yield client
    until(lambda: not tight.metric("fastsep_open_calls"))
    assert not tight.metric("fastsep_queued_bytes")


@contextlib.contextmanager
def exhausted(words):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert caught.value.code().name == "RESOURCE_EXHAUSTED"
    assert words in caught.value.details()


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"graph": {"data": {"node_count": 2**32 - 1}}}, "100,000 (--max-nodes)"),
        ({"graph": {"data": {"node_count": 100_000}}}, "--max-memory-bytes"),
        ({"graph": {"text": "dag { A }" + " " * 1000}}, "--max-text-bytes"),
        ({"graph": {"text": "dag { { { { A } } } }"}}, "nesting is past the limit of 3"),
        ({"graph": {"alias": "kept"}, "x": ["A"] * 1000}, "--max-text-bytes"),
        ({"graph": {"alias": "kept"}, "batch": {"rows": 2**32 - 1}}, "1,000 (--max-rows)"),
        ({"batch": {"x": {"nodes": {"data": bytes(70_000)}}}}, "65536"),
    ],
)
def test_a_request_past_a_limit(tight, fields, words):
    with exhausted(words):
        tight.stub().GetAncestors(pb.GetAncestorsRequest(**fields))


def test_the_defaults_refuse_a_tiny_message_that_claims_too_much(server):
    with exhausted("--max-nodes"):
        server.stub().PutGraph(iter([pb.PutGraphRequest(data={"node_count": 200 * MB})]))
    groups = (" ".join(f"{side}{i}" for i in range(20_000)) for side in "ab")
    with exhausted("edges"):
        server.stub().PutGraph(
            iter([pb.PutGraphRequest(text="dag {{ {{{}}} -> {{{}}} }}".format(*groups))])
        )


def test_uploads_past_a_limit(tight, client):
    mark = {"name": "latent", "nodes": {"data": bytes(60_000), "width": 1}}
    with exhausted("nodes with one mark"):
        tight.stub().PutGraph(
            iter([pb.PutGraphRequest(data={"node_count": 1, "marks": [mark]})] * 2)
        )
    with pytest.raises(fs.LimitExceeded, match="--max-edges"):
        client.put(random_graph(20_000))
    with pytest.raises(fs.LimitExceeded, match="--max-queued-bytes"):
        client.put(fs.Graph(nodes=[f"{i:1000}" for i in range(2000)]))


def test_answers_past_the_limit(tight, client):
    digest = client.put(random_graph(1000)).digest
    batch = {"rows": 100, "x": {"nodes": {"data": bytes(400)}}}
    with exhausted("50,000 (--max-answer-size)"):
        tight.stub().GetDescendants(pb.GetDescendantsRequest(graph={"digest": digest}, batch=batch))
    with pytest.raises(fs.LimitExceeded, match="--max-answer-size"):
        fs.moralize(client.put(fs.Graph([(i, "hub") for i in range(1000)])))


def test_the_client_splits_a_batch_by_the_size_of_its_answer(client):
    g = fs.Graph.from_arrays(2000, range(1999), range(1, 2000))
    remote, x = client.put(g), [0] * 900 + list(range(1700, 2000)) + [1] * 900
    assert fs.batch.ancestors(remote, x) == fs.batch.ancestors(g, x)
    assert fs.batch.connected(remote, x[:200]) == fs.batch.connected(g, x[:200])
    there, here = (
        fs.batch.find_adjustment_set(each, range(1000, 1200), 1999, method="canonical")
        for each in (remote, g)
    )
    assert there.sets == here.sets and np.array_equal(there.found, here.found)
    with pytest.raises(fs.InvalidQuery, match="row 150: x and given must be disjoint"):
        fs.batch.connected(remote, [0] * 150 + [1999] * 50, given={1999})


def test_splitting_ends_at_one_row_and_at_the_limit_of_a_local_answer(monkeypatch):
    g = fs.Graph.from_arrays(300, range(299), range(1, 300))
    with Server(max_answer_size=280, max_queued_bytes=50_000) as server:
        remote = fs.connect(server.address).put(g)
        with pytest.raises(fs.LimitExceeded, match=r"280 \(--max-answer-size\)"):
            fs.batch.ancestors(remote, [0, 100, 299, 0])
        rows = random_rows(300, 20_000)  # more than the queue takes at once
        assert np.array_equal(fs.batch.is_separated(remote, *rows), fs.batch.is_separated(g, *rows))
        for basis in ("local", "pairwise"):
            there, here = (fs.batch.implied_independencies(each, basis) for each in (remote, g))
            assert sum(map(len, there)) == sum(map(len, here))
        monkeypatch.setattr(chunks, "MAX_MEMBERS", 1000)
        with pytest.raises(fs.LimitExceeded, match="1,000 members"):
            fs.batch.ancestors(remote, [100] * 10**5)


def test_a_full_queue_lets_small_calls_pass_and_has_the_client_wait(tight, client):
    g, go_on = random_graph(1000), threading.Event()
    remote = client.put(g)
    until(lambda: not tight.metric("fastsep_open_calls"))

    def filler():
        for _ in range(16):
            yield pb.PutGraphRequest(data={"node_count": 99, "names": ["a" * 60_700]})
        go_on.wait()

    upload = tight.stub().PutGraph.future(filler())
    try:
        until(lambda: tight.metric("fastsep_queued_bytes") > 0.99 * MB, 20)
        assert fs.ancestors(remote, 0) == {0}
        client.timeout = 0.1
        with pytest.raises(fs.LimitExceeded, match="held by open calls"):
            fs.batch.descendants(remote, [0] * 30)
        client.timeout = 60
        threading.Timer(0.2, upload.cancel).start()
        assert fs.batch.descendants(remote, [0] * 30) == fs.batch.descendants(g, [0] * 30)
    finally:
        go_on.set()


def test_a_listing_counts_as_queued(client):
    with pytest.raises(fs.LimitExceeded, match="--max-queued-bytes"):
        fs.factorization(client.put(random_graph(5000)))


def test_long_names_make_no_huge_message(tight, server, client):
    a, b, c = (letter * 20_000 for letter in "abc")
    graph = {"digest": client.put(fs.Graph([(a, "x"), (a, "y"), ("x", "y")])).digest}
    with exhausted("--max-answer-size"):
        tight.stub().Identify(pb.IdentifyRequest(graph=graph, x=["x"], y=["y"]))
    children = " ".join(f"v{i}" for i in range(100))
    request = pb.MoralizeRequest(graph={"text": f"dag {{ {{{a} {b} {c}}} -> {{{children}}} }}"})
    assert sum(len(part.edges) for part in server.stub().Moralize(request)) == 303


def test_the_client_cuts_its_requests_to_the_servers_limits(client):
    g, rows = random_graph(10_000), random_rows(10_000, 5000)
    remote = client.put(g)
    assert np.array_equal(fs.batch.is_separated(remote, *rows), fs.batch.is_separated(g, *rows))
    wide = ([0] * 600, [1] * 600, np.tile(np.arange(300, 800), (600, 1)))
    assert np.array_equal(fs.batch.is_separated(remote, *wide), fs.batch.is_separated(g, *wide))


def test_too_many_calls_are_refused_but_health_checks_are_not(tight, client):
    remote = client.put(parallel_paths(60))
    until(lambda: not tight.metric("fastsep_open_calls"))
    idle = [fs.minimal_separators(remote, "x", "y") for _ in range(4)]
    with pytest.raises(fs.LimitExceeded, match="--max-calls"):
        fs.ancestors(remote, "x")
    reply = health_pb2_grpc.HealthStub(tight.channel()).Check(health_pb2.HealthCheckRequest())
    assert reply.status == reply.SERVING
    idle.clear()
    until(lambda: not tight.metric("fastsep_open_calls"))
    assert fs.ancestors(remote, "x") == {"x"}


def test_eviction_spares_recent_busy_and_preloaded_graphs(tight, client):
    stub = tight.stub()

    def holds(digest):
        try:
            return bool(list(stub.GetGraph(pb.GetGraphRequest(graph={"digest": digest}))))
        except grpc.RpcError as error:
            assert error.code().name == "NOT_FOUND"
            return False

    busy = client.put(parallel_paths(60))
    listing = fs.minimal_separators(busy, "x", "y")
    old, recent = (client.put(random_graph(5000, seed)) for seed in (0, 1))
    for seed in range(2, 12):
        client.put(random_graph(5000, seed))
        assert holds(recent.digest)
        assert tight.metric("fastsep_graph_bytes") <= 3 * MB
    assert not holds(old.digest)
    assert holds(busy.digest) and holds(client.aliases()["kept"])
    assert len(next(listing)) == 60
    assert fs.ancestors(old, 4000) == fs.ancestors(old.graph, 4000)


def test_an_answer_counts_as_queued_until_it_is_read(server):
    digest = fs.connect(server.address).put(fs.Graph([(0, i) for i in range(1, 1000)])).digest
    request = pb.GetDescendantsRequest(
        graph={"digest": digest}, batch={"rows": 20_000, "x": {"nodes": {"data": bytes(80_000)}}}
    )
    unread = server.channel().unary_stream(f"/{SERVICE}/GetDescendants")(
        request.SerializeToString()
    )
    until(lambda: server.metric("fastsep_queued_bytes") > 40 * MB)
    unread.cancel()
    until(lambda: not server.metric("fastsep_queued_bytes"))


def test_a_graph_counts_as_queued_until_it_is_read(server):
    parents = " ".join(f"v{i}" for i in range(2000))
    request = pb.MoralizeRequest(graph={"text": f"dag {{ {{{parents}}} -> hub }}"})
    unread = server.stub().Moralize(request)
    until(lambda: server.metric("fastsep_queued_bytes") > 16 * MB)
    unread.cancel()
    until(lambda: not server.metric("fastsep_queued_bytes"))


def test_a_graph_for_one_call_is_not_kept(tight):
    until(lambda: not tight.metric("fastsep_open_calls"))
    before = tight.metric("fastsep_graphs")
    tight.stub().GetAncestors(pb.GetAncestorsRequest(graph={"text": "dag { Z }"}, x=["Z"]))
    assert tight.metric("fastsep_graphs") == before
