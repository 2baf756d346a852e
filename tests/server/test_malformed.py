"""Seeded malformed requests: each gets a proper status, or the answer to what it really asks.

FASTSEP_MALFORMED sets how many are sent.
"""

import os
import random
import struct
from collections import Counter
from itertools import cycle, islice, repeat

import grpc
import psutil
import pytest

import fastsep as fs
from fastsep.backend.query import QUERIES, Shape
from fastsep.graph.kinds import KINDS
from fastsep.queries.asking import backend_of
from fastsep.remote.parts import parts_of
from fastsep.remote.rpcs import BY_QUERY, EDIT_GRAPH, GET_GRAPH, GET_SERVER_INFO, PUT_GRAPH
from fastsep.v1 import service_pb2
from tests.servers import Server

COUNT = int(os.environ.get("FASTSEP_MALFORMED", "3000"))
MEMORY_CAP = 2 * 2**30
PROPER = {"INVALID_ARGUMENT", "NOT_FOUND", "FAILED_PRECONDITION", "RESOURCE_EXHAUSTED", "ABORTED"}

TEXTS = [
    'dag { a; b; c; d; e; f; g; h [latent]; a -> { b c } -> d -> "e"; h -> { c f }; e <-> g }',
    "dag { a -> b -> c -> d; a -> c; e -> d -> f; g }",
    "pdag { a -- { b c g }; b -- c; { c e } -> d -> f }",
    'pdag { kind="chain"; a -> b -- c -- d <- e; f -- g }',
    "pag { a @-> c <-@ b; c -> d; e @-@ f @-@ g }",
]
NUMBERS = [0, 1, 2, 3, 4, 7, 8, 9, 255, 256, 65535, 65536, 2**31 - 1, 2**31, 2**32 - 1]
WORDS = [
    *("", "a", "h", "z", "1", "-0", "->", "<->", "--", "o->", "latent", "selected"),
    *("dag", "admg", "undirected", "pdag", "mag", "pag", "direct", "canonical", "local"),
    *("../x", "\0", "é" * 9000, "9" * 5000, "{" * 999),
    *("{", "}", "[", '"', "\\", "/*", "\n", "<", "=", "@", "pos", "%ff", "1@", "digraph"),
]
TEST_EQUIVALENCE = BY_QUERY[QUERIES["are_equivalent"]]
RPCS = {rpc: query for query, rpc in BY_QUERY.items()}
RPCS |= dict.fromkeys((PUT_GRAPH, EDIT_GRAPH, GET_GRAPH, GET_SERVER_INFO, TEST_EQUIVALENCE))


def some_graph(rng, query, known):
    """A graph, mostly of a kind that the query takes, and a way to name it."""
    kinds = query.scope.kinds if query and rng.random() < 0.9 else KINDS
    digest = rng.choice([digest for digest, (g, _) in known.items() if g.kind in kinds])
    graph, text = known[digest]
    inline = [{"text": text}, {"data": next(parts_of(graph.structure))}]
    return graph, rng.choice([*inline, *[{"digest": digest}] * 3])


def valid_request(rng, rpc, known):
    graph, source = some_graph(rng, query := RPCS[rpc], known)
    if rpc is GET_SERVER_INFO:
        return rpc.request()
    if rpc is PUT_GRAPH:
        return rpc.request(
            **{"text": known[source["digest"]][1]} | source if "digest" in source else source
        )
    message = rpc.request(graph=source, **rng.choice(query.variants()) if query else {})
    for name in query.numbers if query else ():
        setattr(message, name, 3)
    if rpc is TEST_EQUIVALENCE:
        message.MergeFrom(rpc.request(other=some_graph(rng, None, known)[1]))
    elif query and query.shape is Shape.DISTANCE:
        message.MergeFrom(rpc.request(other=source))
    elif rpc is EDIT_GRAPH:
        for edges in (message.add, message.remove):
            u, edge_type, v = rng.choice(graph.edges())
            edges.add(source=u, type=edge_type, target=v if edges is message.remove else "new")
    if query and query.columns:
        rows = rng.randint(1, 4) if query.has_rows else 1
        by_name, draws = rng.random() < 0.3, [rng.sample(range(7), 7) for _ in range(rows)]
        for i, name in enumerate(query.columns):
            # A history must end with x, and a tier must start with one of the tiers' nodes.
            nodes = [draw[{"history": 0, "tier_starts": i - 1}.get(name, i)] for draw in draws]
            if by_name:
                getattr(message, name).append(graph.nodes[nodes[0]])
                continue
            message.batch.rows, column = rows, getattr(message.batch, name)
            column.nodes.data = struct.pack(f"<{rows}I", *nodes)
            if rng.random() < 0.5:
                column.sizes.data, column.sizes.width = b"\1" * rows, 1
    return message


def malformed_request(rng, rpc, known):
    if rpc is GET_SERVER_INFO:  # it has no field to spoil
        return rng.randbytes(rng.randrange(3))
    request = valid_request(rng, rpc, known)
    valid = data = request.SerializeToString()
    while data == valid:
        for _ in range(rng.choice([0, 1, 1, 1, 2, 3])):
            spoil(rng, request)
        data = request.SerializeToString()
        if rng.random() < 0.1:
            data = spliced(rng, data, rng.randbytes(rng.randrange(3)))
    return data


def spliced(rng, value, insert):
    at = rng.randint(0, len(value))
    return value[:at] + insert + value[at + rng.choice([0, len(insert), 1, len(value)]) :]


def spoil(rng, message):
    """Change one field, at any depth, and mostly one that is set."""
    # A spoilt graph hides whatever else is wrong, so it mostly stays whole.
    present = [f for f, _ in message.ListFields() if f.name != "graph" or rng.random() < 0.4]
    field = rng.choice(
        present if present and rng.random() < 0.8 else list(message.DESCRIPTOR.fields)
    )
    value = getattr(message, field.name)
    is_list = hasattr(value, "extend")
    if rng.random() < 0.1:
        message.ClearField(field.name)
    elif hasattr(value, "keys"):
        value[rng.choice(WORDS)] = rng.choice([*NUMBERS, -1, float("nan")])
    elif field.message_type:
        spoil(rng, rng.choice([*value] or [value.add()]) if is_list else value)
    elif is_list:
        value.insert(rng.randint(0, len(value)), rng.choice(WORDS))
        del value[: rng.randrange(2)]
    elif isinstance(value, bytes):
        setattr(
            message,
            field.name,
            spliced(rng, value, struct.pack("<I", rng.choice(NUMBERS))[: rng.choice([1, 4])]),
        )
    elif isinstance(value, str):
        setattr(
            message, field.name, rng.choice([word := rng.choice(WORDS), spliced(rng, value, word)])
        )
    else:
        setattr(message, field.name, not value if isinstance(value, bool) else rng.choice(NUMBERS))


# What a message means, decoded here without the product's codec.


def integers(message):
    return [
        v
        for (v,) in struct.iter_unpack(
            {0: "<I", 1: "B", 2: "<H", 4: "<I"}[message.width], message.data
        )
    ]


def rows_of(column, rows):
    nodes = integers(column.nodes)
    if column.shared:
        return [nodes] * rows
    sizes, rest = integers(column.sizes) if column.HasField("sizes") else [1] * rows, iter(nodes)
    assert len(sizes) == rows and sum(sizes) == len(nodes)
    return [list(islice(rest, size)) for size in sizes]


def graph_of(source, known):
    if source.HasField("text"):
        return fs.parse(source.text, "dagitty")
    if not source.HasField("data"):
        return known[source.digest][0]
    data = source.data
    flags = data.integer_names or bytes(len(data.names))
    names = [int(n) if f else n for n, f in zip(data.names, flags, strict=True)] or range(
        data.node_count
    )
    assert len(set(names)) == data.node_count
    edges = [
        (names[u], each.type, names[v])
        for each in data.edges
        for u, v in zip(integers(each.sources), integers(each.targets), strict=True)
    ]
    marks = {}
    for mark in data.marks:
        marks.setdefault(mark.name, []).extend(names[v] for v in integers(mark.nodes))
    return fs.Graph(edges, names, kind=data.kind or None, **marks)


def costs_of(request, g):
    """The keyword for the costs that a request holds, if it holds any."""
    if getattr(request, "costs", None):
        named = {str(node): node for node in g.nodes}
        return {"costs": {named[text]: cost for text, cost in request.costs.items()}}
    if not (hasattr(request, "costs") and request.batch.HasField("costs")):
        return {}
    nodes, values = integers(request.batch.costs.nodes), request.batch.costs.values
    pairs = zip(nodes, struct.iter_unpack("<d", values), strict=True)
    return {"costs": {g.nodes[v]: cost for v, (cost,) in pairs}}


def questions_of(query, request, g):
    if query.columns and request.HasField("batch"):
        batch, rows = request.batch, request.batch.rows
        columns = [
            rows_of(getattr(batch, c), rows) if batch.HasField(c) else [[]] * rows
            for c in query.columns
        ]
        questions = [
            [[g.nodes[v] for v in row] for row in rows] for rows in zip(*columns, strict=True)
        ]
    else:
        named = {str(node): node for node in g.nodes}
        questions = [[[named[text] for text in getattr(request, c)] for c in query.columns]]
    return questions


def edited(g, request):
    if request.add_nodes or request.remove_nodes:
        nodes = [v for v in g.nodes if str(v) not in request.remove_nodes]
        edges = [(u, t, v) for u, t, v in g.edges() if u in nodes and v in nodes]
        g = fs.Graph(edges, [*nodes, *request.add_nodes], kind=g.kind)
    flags = iter(request.integer_names or repeat(0))
    add, remove = (
        [
            (
                int(e.source) if next(flags) else e.source,
                e.type or "->",
                int(e.target) if next(flags) else e.target,
            )
            for e in edges
        ]
        for edges in (request.add, request.remove)
    )
    return g.edit(add, remove, kind=request.kind or None)


def expected_rows(query, request, g):
    """The library's answer to each question that the request holds."""
    options = {name: value for name in query.options if (value := getattr(request, name))}
    numbers = {name: getattr(request, name) for name in query.numbers if request.HasField(name)}
    options = query.settle(options) | numbers | costs_of(request, g)
    questions = questions_of(query, request, g)
    if query.name == "moralize":
        return [fs.moralize(g, within or None) for (within,) in questions]
    if query.name == "orient":  # whose public function takes a Knowledge, and not these columns
        columns = (dict(zip(query.columns, q, strict=True)) for q in questions)
        return [backend_of(g).ask(query, each | options) for each in columns]
    if query.name == "factorization":
        return [[clique for factor in fs.factorization(g) for clique in factor.cliques]]
    ask = getattr(fs, query.name)
    return [ask(g, **dict(zip(query.columns, q, strict=True)), **options) for q in questions]


def sets_of(answers, name, g):
    return [{str(g.nodes[v]) for v in row} for row in rows_of(getattr(answers, name), answers.rows)]


def check(query, request, responses, g):
    expected, first = expected_rows(query, request, g), responses[0]
    if query.shape is Shape.COUNT:
        assert first.count == str(expected[0])
    elif query.name == "sample_dags":
        assert first.data.member_count == len(expected[0])
    elif query.name == "member_dags":
        count = sum(len(r.members) + r.batch.rows for r in responses)
        assert count == len(list(page(expected[0], request)))
    elif query.shape is Shape.GRAPH:
        nodes = list(map(str, expected[0].nodes))
        edges = [(e.source, e.type, e.target) for r in responses for e in r.edges] + [
            (nodes[u], e.type, nodes[v])
            for r in responses
            for e in r.data.edges
            for u, v in zip(integers(e.sources), integers(e.targets), strict=True)
        ]
        assert sorted(edges) == sorted(tuple(map(str, edge)) for edge in expected[0].edges())
    elif query.answer.field == "sets":
        listed = [
            s
            for r in responses
            for s in sets_of(r.batch, "sets", g) + [set(s.nodes) for s in r.sets]
        ]
        assert listed == [set(map(str, s)) for s in page(expected[0], request)]
    elif query.answer.field == "paths":
        listed = [
            s
            for r in responses
            for s in sets_of(r.batch, "nodes", g) + [set(p.nodes) for p in r.paths]
        ]
        assert listed == [set(map(str, path.nodes)) for path in page(expected[0], request)]
    elif query.answer.field == "reasons":
        # "no_causal_path" has no row of its own, but comes with the first.
        opening = [reason for reason in expected[0] if reason.cause == "no_causal_path"]
        reasons = list(page(expected[0][len(opening) :], request))
        if request.HasField("batch"):
            listed = [s for r in responses for s in sets_of(r.batch, "sets", g)]
            assert listed == [set(map(str, reason.nodes)) for reason in reasons]
        else:
            reasons = opening + reasons if reasons[:1] == expected[0][1:2] else reasons
            listed = [(s.cause, s.text, s.path.edges) for r in responses for s in r.reasons]
            assert listed == [
                (s.cause, s.text, list(s.path.edges if s.path else ())) for s in reasons
            ]
    elif query.shape is Shape.METHODS:
        found = [(first.method, set(first.nodes))]
        if first.HasField("batch"):
            methods = [first.batch.methods[code] for code in integers(first.batch.method)]
            found = list(zip(methods, sets_of(first.batch, "sets", g), strict=True))
        assert found == [(method, set(map(str, nodes))) for method, nodes in expected]
    elif query.shape is Shape.FORMULA:
        assert first.formula.method == getattr(expected[0], "method", "")
        assert first.text == ("" if request.HasField("batch") else str(expected[0]))
    elif query.answer.field in ("statements", "instruments"):
        listed = [
            s
            for r in responses
            for s in sets_of(r.batch, "given", g)
            + [set(s.given) for s in getattr(r, query.answer.field)]
        ]
        assert listed == [set(map(str, s.given)) for s in page(expected[0], request)]
    else:
        if first.HasField("batch"):
            flags = [bool(byte >> i & 1) for byte in first.batch.flags for i in range(8)][
                : first.batch.rows
            ]
            sets = sets_of(first.batch, "sets", g) if first.batch.HasField("sets") else []
        else:
            flags, sets = [v for _, v in first.ListFields()[:1]], [set(getattr(first, "nodes", ()))]
        if query.shape is not Shape.CLOSURE:
            assert flags == [each not in (None, False) for each in expected]
        if query.shape is not Shape.TEST:
            assert sets == [set(map(str, each or ())) for each in expected]


def page(listing, request):
    start = int(request.resume_token.partition("@")[0] or 0)
    return islice(listing, start, start + request.limit if request.limit else None)


def check_any(rpc, request, responses, known):
    first = responses[0]
    if (query := RPCS[rpc]) and query.shape is Shape.DISTANCE:
        truth, guess = (graph_of(source, known) for source in (request.graph, request.other))
        ((x, y),) = questions_of(query, request, truth)
        distance = fs.distance(
            truth, guess, request.metric, treatments=x or None, outcomes=y or None
        )
        assert first.counts == [distance.count]
    elif query:
        check(query, request, responses, graph_of(request.graph, known))
    elif rpc is TEST_EQUIVALENCE:
        pair = (graph_of(source, known) for source in (request.graph, request.other))
        assert first.equivalent == fs.are_equivalent(*pair)
    elif rpc is GET_SERVER_INFO:
        assert first.limits["max-rows"] == 300
    elif not getattr(first, "already_held", False):
        g = graph_of(getattr(request, "graph", request), known)
        if rpc is EDIT_GRAPH:
            g = edited(g, request)
        assert (first.info.node_count, first.info.edge_count) == (len(g.nodes), len(g.edges()))


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_DATA"), reason="the memory cap needs Linux")
def test_malformed_requests():
    rng = random.Random(0)
    methods = service_pb2.DESCRIPTOR.services_by_name["FastsepService"].methods
    # tests/page/test_rpcs.py spoils the requests of the others.
    names = {each.name for each in methods if each.input_type.file is service_pb2.DESCRIPTOR}
    assert {rpc.name for rpc in RPCS} == names
    # The limits keep whatever is answered small enough to check one question at a time.
    with Server(max_nodes=300, max_rows=300, threads=2) as server:
        psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        channel, client = server.channel(), fs.connect(server.address)
        known = {client.put(g := fs.parse(text)).digest: (g, text) for text in TEXTS}

        def status(rpc, data):
            try:
                replies = list(channel.unary_stream(rpc.path)(data, timeout=120))
            except grpc.RpcError as error:
                assert error.code().name in PROPER, (data, error, server.log_text())
                assert "out of memory" not in error.details()
                return error.code().name
            responses = [*map(rpc.response.FromString, replies)]
            check_any(rpc, rpc.request.FromString(data), responses, known)
            return "OK"

        for rpc in RPCS:  # what gets spoilt would have been answered
            requests = (valid_request(rng, rpc, known).SerializeToString() for _ in range(100))
            assert any(status(rpc, data) == "OK" for data in requests), rpc.name
        seen = Counter(
            status(rpc, malformed_request(rng, rpc, known)) for rpc in islice(cycle(RPCS), COUNT)
        )
        assert not server.events("call failed")
    print(dict(seen))
    assert seen.keys() >= {"OK", "INVALID_ARGUMENT", "NOT_FOUND", "RESOURCE_EXHAUSTED"}
