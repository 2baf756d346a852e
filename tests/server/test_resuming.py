"""A resume token belongs to one graph and one question."""

import grpc
import pytest

from fastsep.v1 import service_pb2 as pb
from tests.servers import Server

TEXT = "dag { i -> x; j -> x; x <- a <- b -> y; x <- c <- d -> y; x -> y }"
GRAPH, EDITED = {"text": TEXT}, {"text": TEXT.replace("}", "; e }")}
ENDS = {"x": ["x"], "y": ["y"]}
# Each listing, a question with several items, and changes that make it another question.
LISTINGS = {
    "ListOpenPaths": (ENDS, [{"given": ["a"]}, {"effect": "total"}]),
    "ListMinimalSeparators": ({"x": ["i"], "y": ["y"]}, [{"x": ["j"]}, {"exclude": ["a"]}]),
    "ListAdjustmentSets": (ENDS, [{"include": ["a"]}, {"exclude": ["a"]}, {"effect": "direct"}]),
    "ListInstruments": (ENDS, [{"x": ["a"]}]),
    "ListImpliedIndependencies": ({}, [{"basis": "pairwise"}]),
    "ListChainComponents": ({}, []),
    "ListFactorCliques": ({}, []),
    "ListReasonsAgainstSet": ({**ENDS, "z": ["x", "y"]}, [{"z": ["x"]}, {"effect": "direct"}]),
    "ListReasonsAgainstAdjustment": (
        {**ENDS, "exclude": ["a", "b"]},
        [{"include": ["c"]}, {"exclude": ["c", "d"]}],
    ),
    "ListMemberDags": ({}, []),
    "ListPossibleParentSets": ({"x": ["x"]}, [{"x": ["y"]}]),
}
# A DAG has only one item in these listings, so they ask a class.
TEXTS = dict.fromkeys(("ListMemberDags", "ListPossibleParentSets"), "pdag { x -- y -- z }")


def listed(server, rpc, **fields):
    """The items by name, and the last token."""
    messages = list(getattr(server.stub(), rpc)(getattr(pb, f"{rpc}Request")(**fields)))
    (field,) = (each.name for each in messages[0].DESCRIPTOR.fields if each.is_repeated)
    return [i for m in messages for i in getattr(m, field)], messages[-1].progress.resume_token


def assert_refused(server, rpc, **fields):
    with pytest.raises(grpc.RpcError, match=r"ABORTED(?s:.*)another graph, another question"):
        listed(server, rpc, **fields)


def test_every_listing_is_covered():
    messages = pb.DESCRIPTOR.message_types_by_name.items()
    resumable = {name for name, each in messages if "resume_token" in each.fields_by_name}
    assert resumable - {"Progress"} == {f"{rpc}Request" for rpc in LISTINGS}


@pytest.mark.parametrize("rpc", LISTINGS)
def test_a_token_resumes_its_own_listing_and_no_other(server, rpc):
    question, changes = LISTINGS[rpc]
    graph = {"text": TEXTS.get(rpc, TEXT)}
    first, token = listed(server, rpc, graph=graph, limit=1, **question)
    digest = server.stub().PutGraph(iter([pb.PutGraphRequest(**graph)])).info.digest
    rest, _ = listed(server, rpc, graph={"digest": digest}, resume_token=token, **question)
    assert rest and first + rest == listed(server, rpc, graph=graph, **question)[0]
    for change in [{"graph": EDITED}, *changes]:
        assert_refused(server, rpc, resume_token=token, **{"graph": graph, **question, **change})
    for other in LISTINGS.keys() - {rpc}:
        assert_refused(server, other, graph=GRAPH, resume_token=token, **LISTINGS[other][0])


def test_an_alias_resumes_on_another_server_only_if_its_file_is_the_same(server, tmp_path):
    rpc, graph = "ListImpliedIndependencies", {"alias": "smoking"}
    whole, (first, token) = (
        listed(server, rpc, graph=graph)[0],
        listed(server, rpc, graph=graph, limit=1),
    )
    text = "dag { Age -> Smoking -> Tar -> Cancer; Age -> Cancer }"
    (same := tmp_path / "same.dagitty").write_text(text)
    (edited := tmp_path / "smoking.dagitty").write_text(text.replace("; Age -> Cancer", ""))
    with Server(same, edited) as restarted:
        assert_refused(restarted, rpc, graph=graph, resume_token=token)
        assert (
            first + listed(restarted, rpc, graph={"alias": "same"}, resume_token=token)[0] == whole
        )
