"""The lightest calls are answered on the event loop, and no others are."""

import asyncio
import random

import pytest
from fastsep_server.calls import Admission, Failure
from fastsep_server.graphs import Graphs
from fastsep_server.grpc_calls import GrpcCall
from fastsep_server.memory import Loaded
from fastsep_server.service import Service
from fastsep_server.settings import Limits
from fastsep_server.workers import Workers

import fastsep as fs
from fastsep.backend.query import QUERIES, Shape
from fastsep.remote.rpcs import BY_QUERY
from tests.servers import random_graph

TESTS = [query for query in QUERIES.values() if query.shape is Shape.TEST]
ONE_ROW = {"x": {"nodes": {"data": b"\1", "width": 1}, "shared": True}}


class Watched(GrpcCall):
    """A call that notes whether it used a thread. It is its own gRPC context."""

    def __init__(self, admission, rpc, request):
        super().__init__(admission, rpc, context=self)
        self.request, self.used_a_thread = request, False

    async def read(self):
        return self.request.SerializeToString()

    async def run(self, tier, work):
        self.used_a_thread = True
        return await super().run(tier, work)


async def served(nodes, name, fields):
    admission = Admission(Limits(), Workers(1))
    admission.start()
    admission.compiled.set()
    (graph := Loaded(random_graph(nodes).structure)).prepare()
    rpc = BY_QUERY[QUERIES[name]]
    call = Watched(admission, rpc, rpc.request(graph={"digest": graph.digest}, **fields))
    with admission.memory.hold(graph):
        body = Service(admission, Graphs(admission, None)).bodies()[rpc]
        outcome = await admission.serve(call, body)
    return "refused" if isinstance(outcome, Failure) else "answered", call.used_a_thread


@pytest.mark.parametrize(
    ("nodes", "name", "fields", "expected"),
    [
        (50, "is_separated", {"x": ["1"], "y": ["2"]}, ("answered", False)),
        (50, "find_separator", {"x": ["1"], "y": ["2"]}, ("answered", False)),
        (50, "ancestors", {"batch": {"rows": 5, **ONE_ROW}}, ("answered", False)),
        (50, "ancestors", {"batch": {"rows": 500, **ONE_ROW}}, ("answered", True)),
        (5000, "is_separated", {"x": ["1"], "y": ["2"]}, ("answered", True)),
        (50, "is_separated", {"x": ["1"] * 100, "y": ["2"] * 100}, ("answered", True)),
        (50, "find_separator", {"x": ["1"], "y": ["2"], "method": "minimum"}, ("answered", True)),
        (50, "is_separated", {"x": ["1"], "y": ["unknown"]}, ("refused", True)),
    ],
)
def test_which_calls_need_a_thread(nodes, name, fields, expected):
    assert asyncio.run(served(nodes, name, fields)) == expected


def outcome(ask, g, columns, options):
    try:
        return ask(g, **{name: iter(nodes) for name, nodes in columns.items()}, **options)
    except fs.FastsepError as error:
        return type(error), str(error)


@pytest.mark.parametrize(
    "names",
    [range(8), ["7", "", "é", *"abcde"], [7, "7", *"abcdef"], [c * 600 for c in "abcdefgh"]],
    ids=["positions", "text", "mixed", "long"],
)
def test_a_single_test_has_the_local_answer_or_error(client, names):
    rng = random.Random(0)
    pairs = [(u, v) for i, u in enumerate(names) for v in names[i + 1 :]]
    dag = fs.Graph(rng.sample(pairs, 9), names)
    seen = set()
    for g in (dag, fs.to_cpdag(dag)):
        remote = client.put(g)
        for query in TESTS:
            for options in [*query.variants() * 3, dict.fromkeys(query.options, "wrong")]:
                # Of two faults, either may be the one that is named.
                has_fault = g is not dag or "wrong" in options.values()
                nodes = [*names] if has_fault else [*names, "unknown"]
                columns = {c: rng.sample(nodes, rng.choice([0, 1, 1, 1, 2])) for c in query.columns}
                ask = getattr(fs, query.name)
                expected = outcome(ask, g, columns, options)
                assert outcome(ask, remote, columns, options) == expected
                seen.add(expected if isinstance(expected, bool) else expected[0])
    assert seen == {True, False, fs.InvalidQuery, fs.UnsupportedQuery}
