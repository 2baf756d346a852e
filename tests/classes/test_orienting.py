"""`orient` and `repair` with background knowledge."""

import random
from collections import Counter
from itertools import permutations

import pytest

import fastsep as fs
from fastsep.backend.query import QUERIES
from fastsep.queries.asking import backend_of
from tests import reference_kinds
from tests.classes.cases import random_classes, small_classes
from tests.kinds import drawn

CHAIN = fs.Graph(drawn("a--b--c--d"), kind="cpdag")


def random_knowledge(rng, n):
    pairs = list(permutations(range(n), 2))
    while True:
        tier = [rng.choice([None, None, 0, 1, 2]) for _ in range(n)]
        try:
            return fs.Knowledge(
                [[v for v in range(n) if tier[v] == each] for each in range(3)],
                required=rng.sample(pairs, rng.choice([0, 0, 1])),
                forbidden=rng.sample(pairs, rng.randint(0, 2)),
                no_edges_within=rng.choice([[], [], [], [1]]),
                next_tier_only=rng.choice([[], [], [], [0]]),
            )
        except fs.InvalidQuery:
            continue


def violations(knowledge, dag):
    tier = {v: i for i, group in enumerate(knowledge.tiers) for v in group}
    arrows = {(u, v) for u, _, v in dag}
    found = (set(knowledge.required) - arrows) | (set(knowledge.forbidden) & arrows)
    for u, v in arrows:
        if u in tier and v in tier:
            is_within = tier[u] == tier[v] and tier[u] in knowledge.no_edges_within
            skips = tier[v] > tier[u] + 1 and tier[u] in knowledge.next_tier_only
            found |= {(u, v)} if tier[u] > tier[v] or is_within or skips else set()
    return found


def test_orient_gives_the_members_that_agree_or_names_what_they_all_break():
    rng, seen = random.Random(0), Counter()
    for g, dags in [*small_classes()[20::2], *random_classes()]:
        knowledge = random_knowledge(rng, len(g.nodes))
        agreeing = [dag for dag in dags if not violations(knowledge, dag)]
        oriented, conflicts = fs.orient(g, knowledge, on_conflict="skip")
        assert bool(conflicts) != bool(agreeing)
        seen[bool(conflicts)] += 1
        if agreeing:
            assert frozenset(oriented.edges()) == reference_kinds.shared(agreeing, "-")
            continue
        arrows = {edge for edge in oriented.edges() if edge[1] == "->"}
        kept = [dag for dag in dags if arrows <= dag]
        assert frozenset(oriented.edges()) == reference_kinds.shared(kept, "-")
        for dag in kept:
            assert set(map(frozenset, violations(knowledge, dag))) == {
                frozenset(conflict[:2]) for conflict in conflicts
            }
    assert min(seen[True], seen[False]) > 100


def test_the_error_names_every_conflict():
    g = fs.Graph(drawn("a->c, b->c, d--e--f, g--h"), kind="cpdag")
    knowledge = fs.Knowledge(
        ["c", "b"],
        required=[("a", "b"), ("c", "a"), ("d", "e"), ("f", "e")],
        forbidden=[("g", "h"), ("h", "g")],
    )
    texts = [
        "no DAG fits 'a' -> 'b': there is no edge",
        "no DAG fits 'c' -> 'a': the edge points the other way",
        "no DAG fits 'f' -> 'e': other knowledge reverses the edge",
        "'b' -> 'c' is forbidden, but the graph has that arrow",
        "'g' -> 'h' is forbidden, but the graph has that edge, and its reverse is forbidden too",
    ]
    assert list(map(str, fs.orient(g, knowledge, on_conflict="skip").conflicts)) == texts
    with pytest.raises(fs.InvalidQuery, match="; ".join(texts)):
        fs.orient(g, knowledge)
    with pytest.raises(fs.InvalidQuery, match="unknown node 'z'"):
        fs.orient(g, fs.Knowledge(["z"]))
    with pytest.raises(fs.InvalidQuery, match="on_conflict must be one of"):
        fs.orient(g, knowledge, on_conflict="ignore")


def test_an_ensemble_equals_a_loop(client):
    rng, e = random.Random(1), fs.to_cpdag(fs.random_dags(40, 6, 1.3, seed=0))
    remote = client.put(e)
    for _ in range(4):
        knowledge = random_knowledge(rng, 6)
        graphs, conflicts = zip(
            *(fs.orient(g, knowledge, on_conflict="skip") for g in e), strict=True
        )
        for each in (e, remote):
            found = fs.orient(each, knowledge, on_conflict="skip")
            assert found == (fs.Ensemble(graphs), list(conflicts))
        first = next(i for i, some in enumerate(conflicts) if some)
        with pytest.raises(fs.InvalidQuery, match=f"member {first}: the known arrows contradict"):
            fs.orient(e, knowledge)


def test_a_request_takes_tiers_and_refuses_conflicts_by_itself(client):
    def ask(**columns):
        arguments = dict.fromkeys(QUERIES["orient"].columns, ()) | columns
        return backend_of(client.put(CHAIN)).ask(QUERIES["orient"], arguments).edges()

    assert ask(tiers=list("bacd"), tier_starts=list("ba")) == drawn("b->a, b->c->d")
    assert ask(forbidden_x="d", forbidden_y="c") == drawn("c->d, a--b--c")
    with pytest.raises(fs.InvalidQuery, match="'b' -> 'c' is forbidden"):
        ask(tiers=list("acb"), tier_starts=list("ab"))
    for starts in ([], ["b"], ["a", "d"]):
        with pytest.raises(fs.InvalidQuery, match="tier_starts must hold the first"):
            ask(tiers=list("ab"), tier_starts=starts)


def test_a_repair_agrees_with_all_the_knowledge():
    rng, pairs = random.Random(2), list(permutations(range(6), 2))
    for _ in range(30):
        knowledge = random_knowledge(rng, 6)
        e = fs.Ensemble(
            fs.Graph(
                [(u, rng.choice(["->", "->", "--"]), v) for u, v in rng.sample(pairs, 8)],
                range(6),
                kind="unchecked",
            )
            for _ in range(4)
        )
        repairs = [fs.repair(g, knowledge=knowledge) for g in e]
        assert fs.repair(e, knowledge=knowledge).graph == fs.Ensemble(r.graph for r in repairs)
        for graph, _ in repairs:
            assert fs.Graph(graph.edges(), range(6), kind=graph.kind) == graph
            assert not any(violations(knowledge, dag.edges()) for dag in fs.member_dags(graph))
            assert fs.repair(graph, knowledge=knowledge) == (graph, [])


def test_what_a_repair_keeps_adds_and_removes():
    known = fs.orient(CHAIN, [("b", "c")])
    assert fs.repair(known).graph == CHAIN
    assert fs.repair(known, "mpdag") == (known, [])
    knowledge = fs.Knowledge(required=[("a", "c")], forbidden=[("c", "d"), ("d", "c")])
    changes = fs.repair(CHAIN, knowledge=knowledge).changes
    assert list(map(str, changes)) == ["a -> c is added", "c -- d is removed"]
    triangle = fs.Graph(drawn("a--b--c--a"), kind="cpdag")
    with pytest.raises(fs.InvalidQuery, match=r"no repair of the graph fits: .* has a cycle"):
        fs.repair(triangle, knowledge=fs.Knowledge(forbidden=map(tuple, ["ab", "bc", "ca"])))
