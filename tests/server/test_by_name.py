"""The API as a client in another language sees it: generated stubs and default settings."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import grpc
import pytest
from google.protobuf.json_format import MessageToDict
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

import fastsep as fs
from fastsep.remote.rpcs import SERVICE
from fastsep.v1 import service_pb2 as pb
from tests.servers import parallel_paths, random_graph

SMOKING = {"alias": "smoking"}


@pytest.fixture(scope="module")
def ask(server):
    stub = server.stub()

    def ask(rpc, graph=SMOKING, **fields):
        response = getattr(stub, rpc)(getattr(pb, f"{rpc}Request")(graph=graph, **fields))
        if isinstance(response, grpc.Call):
            return [MessageToDict(each) for each in response]
        return MessageToDict(response)

    return ask


def test_tests_say_no_in_so_many_words(ask):
    assert ask("TestSeparation", x=["Age"], y=["Tar"]) == {"separated": False}
    assert ask("TestSeparation", x=["Age"], y=["Tar"], given=["Smoking"]) == {"separated": True}
    assert ask("TestAdjustmentSets", x=["Smoking"], y=["Cancer"], z=["Age"]) == {"valid": True}


def test_no_set_and_the_empty_set_differ(ask):
    assert ask("FindAdjustmentSets", x=["Age"], y=["Cancer"]) == {"found": True}
    assert ask("FindSeparators", x=["Age"], y=["Cancer"]) == {"found": False}
    found = ask("FindAdjustmentSets", x=["Tar"], y=["Cancer"], method="canonical")
    assert found == {"found": True, "nodes": ["Age", "Smoking"]}


def test_every_way_to_name_a_graph(ask, server):
    text = "dag { 0 -> 1 -> 2 }"
    pieces = (pb.PutGraphRequest(text=piece) for piece in (text[:8], text[8:]))
    edges = {
        "type": "->",
        "sources": {"data": b"\0\1", "width": 1},
        "targets": {"data": b"\1\2", "width": 1},
    }
    digest = server.stub().PutGraph(pieces).info.digest
    for graph in (
        {"text": text},
        {"digest": digest},
        {"data": {"node_count": 3, "edges": [edges]}},
    ):
        assert ask("GetAncestors", graph, x=["1"]) == {"nodes": ["0", "1"]}


def test_a_graph_as_an_answer(ask):
    assert ask("Moralize", {"text": "dag { A -> B; C [latent] }"}) == [
        {"nodes": ["A", "B", "C"], "kind": "undirected"},
        {"marks": [{"name": "latent", "nodes": ["C"]}]},
        {"edges": [{"source": "A", "type": "--", "target": "B"}]},
    ]


def test_statements(ask):
    messages = ask("ListImpliedIndependencies", {"text": "dag { A -> B -> C }"})
    statements = [each for message in messages for each in message.get("statements", ())]
    assert statements == [{"x": ["A"], "y": ["C"], "given": ["B"]}]


@pytest.mark.parametrize("limit", [0, 1, 63, 64, 65])
def test_a_limit_says_whether_it_cut_and_the_rest_can_follow(ask, client, limit):
    g = parallel_paths(6)
    graph = {"digest": client.put(g).digest}

    def listed(**fields):
        *messages, last = ask("ListMinimalSeparators", graph, x=["x"], y=["y"], **fields)
        assert last["progress"]["done"]
        assert not any(message["progress"].get("done") for message in messages)
        return [set(s["nodes"]) for m in messages for s in m.get("sets", ())], last["progress"]

    first, end = listed(limit=limit)
    assert len(first) == min(limit or 64, 64)
    assert end.get("truncated", False) == (0 < limit < 64)
    rest, _ = listed(resume_token=end["resumeToken"])
    assert first + rest == list(fs.minimal_separators(g, "x", "y"))


def test_a_long_listing_fits_a_default_client(server, client):
    g = random_graph(1500)
    request = pb.ListImpliedIndependenciesRequest(
        graph={"digest": client.put(g).digest}, basis="local", as_columns=True
    )
    rows = sum(each.batch.rows for each in server.stub().ListImpliedIndependencies(request))
    assert rows == sum(map(len, fs.batch.implied_independencies(g, "local")))


@pytest.mark.parametrize(
    ("rpc", "fields", "code", "message"),
    [
        ("GetAncestors", {"x": ["age"]}, "INVALID_ARGUMENT", "did you mean 'Age'"),
        ("GetAncestors", {"x": ["é" * 50_000]}, "INVALID_ARGUMENT", "unknown node"),
        ("GetAncestors", {}, "INVALID_ARGUMENT", "^x is empty"),
        ("GetAncestors", {"graph": {}}, "INVALID_ARGUMENT", "names no graph"),
        ("GetAncestors", {"graph": {"alias": "no"}}, "NOT_FOUND", "there are: 'smoking'"),
        ("GetAncestors", {"graph": {"text": "dag { A -> B -> A }"}}, "INVALID_ARGUMENT", "cycle"),
        ("GetAncestors", {"graph": {"text": __file__}}, "INVALID_ARGUMENT", "line 1"),
        ("GetAncestors", {"x": ["Age"], "batch": {}}, "INVALID_ARGUMENT", "not both"),
        ("GetAncestors", {"batch": {"y": {}}}, "INVALID_ARGUMENT", "takes x, not y"),
        ("FindSeparators", {"method": "best"}, "INVALID_ARGUMENT", "one of 'minimal'"),
        ("Moralize", {"batch": {"rows": 2}}, "INVALID_ARGUMENT", "1 row"),
        (
            "GetForbidden",
            {"graph": {"text": "dag { A [selected] }"}},
            "FAILED_PRECONDITION",
            "selection",
        ),
        ("ListImpliedIndependencies", {"resume_token": "x"}, "INVALID_ARGUMENT", "resume_token"),
        ("ListImpliedIndependencies", {"resume_token": "1@0.0"}, "ABORTED", "another version"),
    ],
)
def test_statuses(ask, rpc, fields, code, message):
    with pytest.raises(grpc.RpcError) as caught:
        ask(rpc, **fields)
    assert caught.value.code().name == code
    assert re.search(message, caught.value.details())


def test_health_and_reflection(server):
    channel = server.channel()
    for service in ("", SERVICE):
        reply = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(service=service)
        )
        assert reply.status == reply.SERVING
    assert SERVICE in ProtoReflectionDescriptorDatabase(channel).get_services()


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not on PATH")
def test_the_grpcurl_line_in_the_docs(server):
    page = (Path(__file__).parents[2] / "docs" / "wire.md").read_text(encoding="utf-8")
    line = re.search(r"^grpcurl (?:.*\\\n)*.*", page, re.MULTILINE)[0]
    line = line.replace("localhost:50051", server.address)
    done = subprocess.run(line, shell=True, capture_output=True, check=True)
    assert json.loads(done.stdout) == {"separated": True}


def test_a_rule_of_do_calculus_must_be_named(ask):
    assert ask("TestDoRules", x=["Age"], y=["Cancer"], rule="2") == {"applies": True}
    with pytest.raises(grpc.RpcError, match="rule must be one of"):
        ask("TestDoRules", x=["Age"], y=["Cancer"])


def test_adjustment_in_a_cyclic_graph_is_inconclusive(ask, client):
    loop = client.put(fs.Graph([("x", "w"), ("w", "x"), ("w", "y")], kind="cyclic"))
    question = {"graph": {"digest": loop.digest}, "x": ["x"], "y": ["y"]}
    assert ask("FindAdjustmentSets", **question) == {"found": False, "inconclusive": True}
    assert ask("TestAdjustmentSets", **question) == {"valid": False, "inconclusive": True}
    assert all(page["inconclusive"] for page in ask("ListAdjustmentSets", **question))
