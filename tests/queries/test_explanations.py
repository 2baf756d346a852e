"""The reasons why adjustment fails, against the conditions of the criterion, one at a time."""

import random
from collections import Counter

import pytest

import fastsep as fs
from fastsep.backend.query import QUERIES
from fastsep.graph.kinds import PLAIN
from fastsep.queries.explanations import has_causal_path
from fastsep.v1 import service_pb2, service_pb2_grpc
from tests import kinds
from tests import reference_kinds as ref


def questions(kind):
    rng = random.Random(0)
    for _ in range(30):
        selected = rng.choice([0, 1]) if kind in PLAIN else 0
        model = kinds.random_model(rng, kind, 5, rng.choice([0, 1]), selected)
        if not (kind == "mag" and any(t == "--" for _, t, _ in model.edges)):
            g = kinds.graph_of(model)
            yield from ((model, g, *row) for row in kinds.random_rows(rng, model, 8))


@pytest.mark.parametrize("kind", QUERIES["is_adjustment_set"].scope.kinds)
def test_there_are_reasons_exactly_where_the_answer_is_no(kind):
    seen = Counter()
    for model, g, x, y, z, include, exclude in questions(kind):
        for effect in ("total", "direct") if kind in PLAIN else ("total",):
            bounds = {"include": include, "exclude": exclude, "effect": effect}
            reasons = fs.why_not_adjustment_set(g, x, y, z, effect=effect)
            assert (not reasons) == fs.is_adjustment_set(g, x, y, z, effect=effect), (
                model,
                x,
                y,
                z,
            )
            none = fs.find_adjustment_set(g, x, y, **bounds) is None
            assert bool(fs.why_no_adjustment(g, x, y, **bounds)) == none, (model, x, y, bounds)
            seen.update([("valid", not reasons), ("none", none)])
    assert len(seen) == 4


@pytest.mark.parametrize("kind", PLAIN)
def test_each_condition_that_fails_is_a_reason(kind):
    most = 0
    for model, g, x, y, z, _, _ in questions(kind):
        graph, selected = model.models[0], set(model.selected)
        forbidden, cut = graph.forbidden(x, y, "total"), graph.backdoor_graph(x, y, "total")
        fails = {
            "latent": z & set(model.latent),
            "forbidden": forbidden & (z | x | selected),
            "open_path": not cut.is_separated(x, y, z | selected),
            "selection": selected - forbidden and not cut.is_separated(y, selected - forbidden),
        }
        has_no_effect = not y & graph.descendants(x)
        fails["no_causal_path"] = any(fails.values()) and has_no_effect
        reasons = fs.why_not_adjustment_set(g, x, y, z)
        assert {each.cause for each in reasons} == set(filter(fails.get, fails)), (model, x, y, z)
        for cause in ("latent", "forbidden"):
            assert {v for each in reasons if each.cause == cause for v in each.nodes} == fails[
                cause
            ]
        most = max(most, sum(map(bool, fails.values())))
    assert most >= 3


def test_latent_and_excluded_nodes_that_are_needed_together_are_all_named(client):
    g = fs.parse("dag { u [latent]  x <- u -> y  x <- c -> d -> y  x -> m -> y }")
    reasons = fs.why_no_adjustment(g, "x", "y", include="m", exclude=["c", "d"])
    assert [(each.cause, each.nodes) for each in reasons] == [
        ("forbidden", ("m",)),
        ("open_path", ()),
        ("excluded", ("d",)),
        ("latent", ("u",)),
    ]
    assert reasons[1].path == fs.Path(("x", "u", "y"), ("<-", "->"))
    assert fs.why_no_adjustment(client.put(g), "x", "y", include="m", exclude=["c", "d"]) == reasons


def test_a_set_may_hold_the_exposure():
    (reason,) = fs.why_not_adjustment_set(fs.Graph([("x", "y")]), "x", "y", "x")
    assert (reason.cause, reason.nodes) == ("overlap", ("x",))


def test_a_client_that_asks_by_name_gets_the_sentences(server):
    request = {"graph": {"alias": "smoking"}, "x": ["Smoking"], "y": ["Cancer"], "z": ["Tar"]}
    stub = service_pb2_grpc.FastsepServiceStub(server.channel())
    responses = stub.ListReasonsAgainstSet(service_pb2.ListReasonsAgainstSetRequest(**request))
    first, second = (reason for response in responses for reason in response.reasons)
    assert (first.cause, first.nodes, first.HasField("path")) == ("forbidden", ["Tar"], False)
    assert second.text == "It leaves a biasing path open: Smoking <- Age -> Cancer"
    assert second.path.edges == ["<-", "->"]


@pytest.mark.parametrize("kind", ["dag", "admg", "cpdag", "mpdag", "mag", "pag"])
def test_the_first_reason_is_that_no_member_has_a_causal_path(kind):
    seen = set()
    for model, g, x, y, z, *_ in questions(kind):
        members = getattr(model, "members", None) or [model.edges]
        has_path = any(x & ref.upward({e for e in m if e[1] == "->"}, y) for m in members)
        assert has_causal_path(g, x, y) == has_path, (model, x, y)
        for reasons in (fs.why_not_adjustment_set(g, x, y, z), fs.why_no_adjustment(g, x, y)):
            if reasons:
                assert (reasons[0].cause == "no_causal_path") == (not has_path), (model, x, y)
                seen.add(has_path)
    assert seen == {True, False}


def test_no_causal_path_over_the_wire(client):
    g = fs.Graph(bidirected=[("x", "y")])
    remote = client.put(g)
    assert fs.identify(remote, "x", "y").method == "no causal path"
    causes = [reason.cause for reason in fs.why_no_adjustment(remote, "x", "y")]
    assert causes == ["no_causal_path", "open_path"]
