"""Requests that grow once they have arrived: those that are compressed, or packed narrowly."""

import gzip
import zlib

import grpc
import numpy as np
import pytest
from fastsep_server import compression, slices
from grpc_health.v1 import health_pb2, health_pb2_grpc

import fastsep as fs
from fastsep.backend.query import QUERIES
from fastsep.backend.request import Request
from fastsep.remote.codecs import codec_of
from fastsep.remote.columns import encode_batch
from fastsep.remote.rpcs import BY_QUERY, SERVICE
from fastsep.remote.status import TooLarge, error_of
from fastsep.v1 import columns_pb2
from fastsep.v1 import service_pb2 as pb
from tests.servers import Server, random_graph, random_rows

MiB = 2**20
N, ROWS = 40, slices._ROWS + 50_000
G = random_graph(N)
COMPRESSIONS = grpc.Compression.Gzip, grpc.Compression.Deflate


@pytest.fixture(scope="module")
def small():
    """To this server, a request of more than a MiB is too large to decode at once."""
    limits = {"max_queued_bytes": 8 * MiB, "max_message_bytes": 6 * MiB}
    with Server(**limits, max_answer_size=2 * ROWS) as server:
        yield server
        assert not server.events("call failed")


def batch_of(query, columns, named=False):
    request = Request.of(QUERIES[query], max(map(len, columns.values())), columns, {})
    batch = columns_pb2.Batch.FromString(b"".join(encode_batch(request)))
    if named:
        batch.names.extend(map(str, range(N)))
        for name in columns:
            getattr(batch, name).named.CopyFrom(getattr(batch, name).nodes)
            getattr(batch, name).ClearField("nodes")
    return batch


def ask(server, query, batch, g=G, **options):
    with fs.connect(server.address) as client:
        digest = client.put(g).digest
    rpc = BY_QUERY[QUERIES[query]]
    request = rpc.request(graph={"digest": digest}, batch=batch)
    assert request.ByteSize() > MiB
    try:
        response = getattr(server.stub(), rpc.name)(request, **options)
        return codec_of(QUERIES[query]).decode([response], None, None)
    except grpc.RpcError as failure:
        raise error_of(failure) from None


@pytest.fixture(scope="module")
def columns():
    return dict(zip(("x", "y", "given"), random_rows(N, ROWS), strict=True))


@pytest.mark.parametrize("named", [False, True])
def test_slices_give_the_answers_of_the_whole_and_its_first_bad_row(small, columns, named):
    answers = ask(small, "is_separated", batch_of("is_separated", columns, named))
    assert np.array_equal(answers, fs.batch.is_separated(G, **columns))
    x = columns["x"].indices.copy()
    x[-1], x[-7] = N, columns["y"].indices[-7]
    with pytest.raises(fs.InvalidQuery, match=f"row {ROWS - 7}: x and y must be disjoint"):
        ask(small, "is_separated", batch_of("is_separated", columns | {"x": fs.NodeSets(x)}, named))


@pytest.mark.parametrize("each_row_names_a_member", [False, True])
def test_slices_of_an_ensemble_come_in_the_order_of_the_whole(small, each_row_names_a_member):
    e = fs.Ensemble([fs.Graph.from_arrays(9, [v, v], [0, 1]) for v in (2, 3)])
    rng = np.random.default_rng(0)
    exclude = fs.NodeSets(rng.integers(2, 9, (3000, 1)).repeat(500), np.arange(3001) * 500)
    batch = batch_of(
        "find_separator", {"x": fs.NodeSets([0]), "y": fs.NodeSets([1]), "exclude": exclude}
    )
    member = rng.integers(2, size=3000, dtype=np.uint8) if each_row_names_a_member else None
    if each_row_names_a_member:
        batch.members.data, batch.members.width = member.tobytes(), 1
    found = ask(small, "find_separator", batch, e)
    expected = fs.batch.find_separator(e, 0, 1, exclude=exclude, graph=member)
    assert np.array_equal(found.found, expected.found.ravel()) and found.sets == expected.sets


def test_the_slices_share_the_limit_on_the_answer(small):
    """Each of five slices has under the limit."""
    g, rows = fs.Graph.from_arrays(2, [0], [1]), 5 * slices._ROWS
    with pytest.raises(TooLarge, match="max-answer-size"):
        ask(small, "ancestors", batch_of("ancestors", {"x": fs.NodeSets(np.ones(rows, int))}), g)


@pytest.mark.parametrize("shared", [False, True])
def test_a_row_that_would_not_fit_once_decoded_is_refused(small, shared):
    x = fs.NodeSets(np.zeros(3 * MiB, int), [0, 3 * MiB] if shared else [0, 1, 3 * MiB])
    with pytest.raises(TooLarge, match="one row, at four a node"):
        ask(small, "ancestors", batch_of("ancestors", {"x": x}))


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("x", {"nodes": {"data": bytes(ROWS + 1), "width": 1}}, f"x has {ROWS + 1:,} rows"),
        ("y", {"sizes": {"data": b"\1" * ROWS, "width": 1}}, "the sizes of y add up to"),
        ("y", {"named": {"data": bytes(ROWS), "width": 1}}, "takes nodes, not named"),
        ("include", {"shared": True}, "not include"),
        ("members", {"data": bytes(ROWS - 1), "width": 1}, f"members has {ROWS - 1:,} rows"),
    ],
)
def test_a_malformed_batch_is_not_answered_in_slices(small, columns, field, value, message):
    batch = batch_of("is_separated", columns)
    batch.ClearField(field)
    batch.MergeFrom(columns_pb2.Batch(**{field: value}))
    with pytest.raises(fs.InvalidQuery, match=message):
        ask(small, "is_separated", batch, fs.Ensemble([G, G]))


@pytest.mark.parametrize("how", COMPRESSIONS)
def test_compressed_requests_of_any_size_are_answered(small, columns, how):
    answers = ask(small, "is_separated", batch_of("is_separated", columns), compression=how)
    assert np.array_equal(answers, fs.batch.is_separated(G, **columns))
    for size in 1000, 5 * MiB:
        x = {"nodes": {"data": bytes(size)}, "shared": True}
        request = pb.GetAncestorsRequest(graph={"text": "dag { A }"}, batch={"rows": 1, "x": x})
        assert small.stub().GetAncestors(request, compression=how).batch.rows == 1
    parts = (pb.PutGraphRequest(text=text + " " * 999) for text in ("dag { A", "-> B }"))
    assert small.stub().PutGraph(parts, compression=how).info.edge_count == 1
    check = health_pb2_grpc.HealthStub(small.channel()).Check
    for size, code in (1000, "NOT_FOUND"), (5000, "RESOURCE_EXHAUSTED"):
        request = health_pb2.HealthCheckRequest(service="a" * size)
        assert check.future(request, compression=how).code().name == code


@pytest.mark.parametrize("how", COMPRESSIONS)
def test_the_limit_on_a_message_holds_once_it_is_inflated(small, how):
    call = small.channel().unary_unary(f"/{SERVICE}/GetAncestors")
    with pytest.raises(grpc.RpcError, match=r"RESOURCE_EXHAUSTED(?s:.*)--max-message-bytes"):
        call(bytes(6 * MiB + 1), compression=how)


@pytest.mark.parametrize("compress", [gzip.compress, zlib.compress])
def test_only_a_whole_stream_is_inflated(compress):
    data = compress(b"a" * 100)
    assert compression.looks_compressed(data)
    assert compression.inflated(data, 100) == b"a" * 100
    assert compression.inflated(data, 99) is None
    for other in data[:-1], data + b"\0", data[:-1] + b"\xff", b"\x78\x01":
        assert compression.inflated(other, 100) == other
