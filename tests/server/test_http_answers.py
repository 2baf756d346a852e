"""Over HTTP, questions get the answers of the corpus, of the library and of gRPC."""

import base64
import gzip
import json
import random
from collections import Counter

import numpy as np
import pytest
from fastsep_server.web import documents
from google.protobuf import json_format

import fastsep as fs
from fastsep.remote.parts import Assembly, parts_of
from fastsep.remote.rpcs import BY_QUERY, GET_GRAPH
from tests import corpus
from tests.servers import parallel_paths, until
from tests.web import SMOKING, Http

ROW_QUERIES = [query for query in BY_QUERY if query.has_rows]


@pytest.fixture(scope="module")
def web(server):
    return Http(server)


@pytest.fixture
def put(client):
    return lambda g: {"digest": client.put(g).digest}


def items(web, method, field, graph, **fields):
    return [item for page in web.pages(method, graph, **fields) for item in page[field]]


def sets(rows):
    return Counter(map(frozenset, rows))


@pytest.mark.parametrize("path", corpus.answer_files())
def test_corpus_answers(web, path):
    known = json.loads(path.read_text(encoding="utf-8"))
    nodes = {"text": "dag {}"}
    edges = [dict(zip(("source", "type", "target"), e, strict=True)) for e in known["edges"]]
    if known["acyclic"]:
        unjoined = fs.Graph([], known["nodes"], latent=known["latent"])
        nodes = {"data": json_format.MessageToDict(next(parts_of(unjoined.structure)))}
    upload = web.post("EditGraph", {"graph": nodes, "add": edges})
    if not known["acyclic"]:
        assert upload.error[:2] == (400, "invalid_argument") and "cycle" in upload.error[2]
        return
    graph = {"digest": upload.body["info"]["digest"]}

    rows = [{"x": row["x"], "y": row["y"], "given": row["z"]} for row in known["separation"]]
    expected = [{"separated": row["separated"]} for row in known["separation"]]
    assert web.ask("TestSeparation", graph, rows=rows) == {"rows": expected}
    assert [web.ask("TestSeparation", graph, **row) for row in rows[:5]] == expected[:5]

    if "implied_missing_edge" in known:
        listed = items(web, "ListImpliedIndependencies", "statements", graph, limit=5000)
        assert Counter(
            (frozenset(s["x"] + s["y"]), frozenset(s["given"])) for s in listed
        ) == Counter(
            (frozenset((s["x"], s["y"])), frozenset(s["z"])) for s in known["implied_missing_edge"]
        )

    for row in known.get("adjustment", ()):
        pair = {"x": row["x"], "y": row["y"]}
        for effect in ("total", "direct"):
            if f"minimal_{effect}" in row:
                listed = items(web, "ListAdjustmentSets", "sets", graph, **pair, effect=effect)
                assert sets(each["nodes"] for each in listed) == sets(row[f"minimal_{effect}"])
    canonical = [row for row in known.get("adjustment", ()) if "canonical" in row]
    pairs = [{"x": row["x"], "y": row["y"]} for row in canonical]
    answers = web.ask("FindAdjustmentSets", graph, rows=pairs, method="canonical")["rows"]
    assert [sorted(each["nodes"]) if each["found"] else None for each in answers] == [
        row["canonical"] and sorted(row["canonical"]) for row in canonical
    ]


@pytest.mark.parametrize("query", ROW_QUERIES, ids=lambda query: query.name)
def test_a_row_is_answered_as_its_question_alone(web, server, put, query):
    rng, names = random.Random(0), [*"abcdef", "<b>", 'é "\\', "", 7]
    pairs = [(u, v) for i, u in enumerate(names) for v in names[i + 1 :]]
    graph = put(fs.Graph(rng.sample(pairs, 14), names, rng.sample(pairs, 2)))
    over_grpc, rpc = getattr(server.stub(), query.rpc), BY_QUERY[query]
    for options in query.variants():
        rows = []
        for _ in range(4):
            drawn = list(map(str, rng.sample(names, 10)))
            row = {name: [drawn[i]] for i, name in enumerate(query.columns)}
            rows.append(row | ({"history": row["x"]} if "history" in row else {}))
        alone = [web.post(query.rpc, {"graph": graph, **row, **options}) for row in rows]
        together = web.post(query.rpc, {"graph": graph, "rows": rows, **options})
        assert together.status == max(reply.status for reply in alone)
        if together.status != 200:
            continue
        for row, reply, answer in zip(rows, alone, together.body["rows"], strict=True):
            expected = over_grpc(rpc.request(graph=graph, **row, **options))
            assert json_format.ParseDict(reply.body, rpc.response()) == expected
            reply.body.pop("inconclusive", None)
            assert answer == reply.body


def test_fields_beside_the_rows_hold_for_all(web):
    rows = [{"y": "Tar"}, {"y": ["Tar"], "given": "Smoking"}]
    assert web.ask("TestSeparation", x="Age", rows=rows)["rows"] == [
        {"separated": False},
        {"separated": True},
    ]
    assert web.ask("TestSeparation", rows=[]) == {"rows": []}
    chain = {"text": "dag { x -> a -> b -> y }"}
    for costly, cheap in ("ab", "ba"):
        question = {"rows": [{"x": "x", "y": "y"}], "method": "minimum", "costs": {costly: 5}}
        assert web.ask("FindSeparators", chain, **question)["rows"][0]["nodes"] == [cheap]


def test_many_rows(web):
    rows = [{"x": name} for name in ("Age", "Smoking", "Tar") * 400]
    ancestors = [{"nodes": ["Age", "Smoking", "Tar"][:size]} for size in (1, 2, 3)]
    assert web.ask("GetAncestors", rows=rows)["rows"] == ancestors * 400


def test_rows_on_an_ensemble_and_on_a_cyclic_graph(web, put):
    graph = put(fs.Ensemble([fs.Graph([("a", "b")]), fs.Graph([], ["a", "b"])]))
    every = web.ask("TestSeparation", graph, rows=[{"x": "a", "y": "b"}])
    assert every["rows"] == [{"separated": False}, {"separated": True}]
    chosen = web.ask("TestSeparation", graph, x="a", y="b", rows=[{"member": 1}, {"member": 0}])
    assert chosen["rows"] == every["rows"][::-1]
    loop = put(fs.Graph([("x", "w"), ("w", "x"), ("w", "y")], kind="cyclic"))
    answer = web.ask("FindAdjustmentSets", loop, rows=[{"x": "x", "y": "y"}])
    assert answer == {"rows": [{"found": False, "nodes": []}], "inconclusive": True}


def test_a_listing_comes_in_pages(web, put):
    g = parallel_paths(11)
    expected = list(fs.minimal_separators(g, "x", "y"))
    for fields, sizes in (({}, [1000, 1000, 48]), ({"limit": 1024}, [1024, 1024])):
        pages = web.pages("ListMinimalSeparators", put(g), x="x", y="y", **fields)
        assert [len(page["sets"]) for page in pages] == sizes
        assert [frozenset(s["nodes"]) for page in pages for s in page["sets"]] == expected


def test_a_page_of_long_items_ends_early_and_loses_none(web, put):
    paths = [("x", f"a{i}" * 1000, f"b{i}" * 1000, "y") for i in range(7)]
    g = fs.Graph([(path[i], path[i + 1]) for path in paths for i in range(3)])
    pages = web.pages("ListMinimalSeparators", put(g), x="x", y="y")
    assert len(pages) == 2 and all(page["sets"] for page in pages)
    listed = [frozenset(s["nodes"]) for page in pages for s in page["sets"]]
    assert listed == list(fs.minimal_separators(g, "x", "y"))


def test_a_page_in_columns_is_one_message(web, put):
    g = fs.Graph([], range(600))
    question = {"basis": "pairwise", "as_columns": True, "limit": 10**6}
    pages = web.pages("ListImpliedIndependencies", put(g), **question)
    assert len(pages) > 1 and sum(page["batch"]["rows"] for page in pages) == 600 * 599 // 2
    for page in pages:
        nodes = page["batch"]["x"]["nodes"]
        assert len(base64.b64decode(nodes["data"])) == page["batch"]["rows"] * nodes["width"]


def test_a_graph_comes_as_one_object(web, put):
    g = fs.Graph.from_arrays(5000, np.arange(4999), np.arange(1, 5000))
    answer = web.ask("Intervene", put(g), x="1")
    assert (answer["kind"], answer["nodes"]) == ("dag", list(map(str, g.nodes)))
    edges = [(int(e["source"]), e["type"], int(e["target"])) for e in answer["edges"]]
    assert edges == g.edges()[1:]


def test_parts_of_arrays_merge_into_the_same_graph():
    names = [*"abcdef", 1, 2, *"ghij", 3, *"klmnop"]
    dag, mixed = fs.Graph([("a", 1)], names), fs.Graph([("a", 2)], names, [(1, "p")])
    members = fs.Ensemble([dag, mixed, mixed] * 9).members
    parts = [GET_GRAPH.response(data=part).SerializeToString() for part in parts_of(members, 96)]
    assert len(parts) > 9
    (assembly := Assembly()).add(documents.merged(GET_GRAPH, parts).data)
    merged = fs.Ensemble.from_members(assembly.content())
    assert list(merged.nodes) == names and list(merged) == [dag, mixed, mixed] * 9


def test_forms_that_a_request_may_take(web, client):
    question = {"graph": SMOKING, "x": ["Age"], "y": "Tar", "given": None}
    text = json.dumps(question).encode()
    for body, headers in (
        (b"\xef\xbb\xbf" + text + b"\r\n", {"Content-Type": "Application/JSON; charset=utf-8"}),
        (gzip.compress(text), {"Content-Encoding": "gzip"}),
        (iter([text[:9], text[9:]]), {"Connect-Protocol-Version": "1"}),  # in chunks
    ):
        reply = web.post("TestSeparation", body, headers)
        assert reply.body == {"separated": False}
        assert reply.headers["trailer-fastsep-digest"] == client.aliases()["smoking"]
    assert web.post("PutGraph", {"text": "dag { a }", "memoryOnly": True}).status == 200


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ('"x": "Age", "y": "Tar", "givn": "Smoking"', "no field 'givn'; it takes the fields"),
        ('"rows": [{"x": "Age", "y": "Tar"}, {"givn": []}]', "row 1: a row has no field 'givn'"),
        ('"batch": {"x": {"nodez": 1}}', "x has no field 'nodez'"),
        ('"given": "Tar", "given": []', "'given' is given twice"),
        ('"rows": [{"x": "Age", "x": "Tar"}]', "'x' is given twice"),
        ('"x": "Age", "rows": [{"x": "Tar"}]', "x either in the rows or beside them"),
        ('"batch": {"rows": 1}, "rows": []', "either rows or batch"),
        ('"batch": "rows"', "batch must be an object"),
        ('"batch": {"rows": -1}', "rows"),
        ('"x": [7]', "x must be a name or a list of names, each in quotes"),
        ('"rows": [{"x": "Age", "y": "Tar", "given": null}]', "row 0: given must be a name"),
        ('"rows": [["Age", "Tar"]]', "row 0: a row must be an object"),
        ('"rows": {"x": ["Age"]}', "rows must be a list"),
        ('"rows": [{"member": 0}, {}]', "row 1: member must be a whole number"),
        ('"rows": [{"x": "\\ud800", "y": "Tar"}]', "not valid Unicode"),
        ('"x": "\\ud800", "y": "Tar"', "surrogate"),
        ('"x": "age", "y": "Tar"', "unknown node 'age'; did you mean 'Age'?"),
        ('"x": "Age,Tar", "y": "Cancer"', "unknown node 'Age,Tar'"),
        ('"x": "Age",', "not JSON"),
    ],
)
def test_a_malformed_request_names_its_fault(web, fields, says):
    status, code, message = web.post(
        "TestSeparation", f'{{"graph": {{"alias": "smoking"}}, {fields}}}'
    ).error
    assert (status, code) == (400, "invalid_argument") and says in message


def test_no_value_in_any_field_fails_the_server(web, server):
    values = [True, -1, 1.5, 1e308, 10**30, "", "é", [], [None], [[]], [{}], {}, {"a": None}]
    failures = len(server.events("call failed"))
    for method in ("FindSeparators", "ListOpenPaths", "EditGraph"):
        for field in GET_GRAPH.request.DESCRIPTOR.file.message_types_by_name[
            f"{method}Request"
        ].fields:
            for value in values:
                reply = web.post(method, {"graph": SMOKING, field.name: value})
                assert reply.status in (200, 400), (method, field.name, value)
    for body in (
        b"",
        b"[]",
        b"\xff",
        "{}".encode("utf-16"),
        b'{"limit": NaN}',
        b'{"limit": 1e999}',
    ):
        assert web.post("ListOpenPaths", body).status == 400
    assert len(server.events("call failed")) == failures


def test_errors_follow_connect(web):
    bad_row = web.post("GetAncestors", {"graph": SMOKING, "rows": [{"x": "Age"}, {"x": "no"}]})
    assert bad_row.error == (400, "invalid_argument", "row 1: unknown node 'no'")
    assert bad_row.headers["trailer-fastsep-row"] == "1"
    assert bad_row.headers["trailer-fastsep-error"] == "InvalidQuery"
    listing = {"graph": SMOKING, "resume_token": "1@a@b"}
    undefined = {"graph": {"text": "pag { a @-@ b }"}}
    assert [
        reply.error[:2]
        for reply in (
            web.post("GetGraph", {"graph": {"alias": "none"}}),
            web.post("CountDags", undefined),
            web.post("ListImpliedIndependencies", listing),
            web.post("NoSuchMethod", {}),
            web.request("GET", "/fastsep.v1.FastsepService/GetServerInfo"),
            web.post("GetServerInfo", {}, {"Content-Type": "text/plain"}),
            web.post("GetServerInfo", {}, {"Content-Encoding": "br"}),
            web.post("GetServerInfo", {}, {"Connect-Timeout-Ms": "1.5"}),
        )
    ] == [
        (404, "not_found"),
        (400, "failed_precondition"),
        (409, "aborted"),
        (404, "unimplemented"),
        (405, "unimplemented"),
        (415, "invalid_argument"),
        (501, "unimplemented"),
        (400, "invalid_argument"),
    ]


def test_calls_and_rows_are_counted(web, server):
    def counts():
        rpc = "GetMarkovBlankets"
        calls = (server.metric("fastsep_calls_total", rpc=rpc, code=c) for c in ("OK", "NOT_FOUND"))
        return np.array([*calls, server.metric("fastsep_rows_total", rpc=rpc)])

    before = counts()
    web.ask("GetMarkovBlankets", rows=[{"x": "Age"}] * 3)
    web.post("GetMarkovBlankets", {"graph": {"alias": "none"}})
    until(lambda: (counts() - before).tolist() == [1, 1, 3])
