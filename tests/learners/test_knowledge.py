"""PC and FCI with background knowledge."""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

import fastsep as fs
from tests.corpus import graph_of
from tests.learners.test_pc_and_fci import LEARNERS, QUICK, SEARCHES, marks_of


def true_knowledge(rng, truth, order):
    """Tiers of some of the nodes, and required and forbidden arrows, all of which hold."""
    arrows = [(u, v) for u, kind, v in truth.edges() if kind == "->"]
    others = [(u, v) for u in order for v in order if u != v and (u, v) not in arrows]
    first, second = sorted(rng.sample(range(len(order)), 2))
    tiers = order[:first], order[first:second], order[second:]
    return fs.Knowledge(
        tiers=[[v for v in tier if rng.random() < 0.7] for tier in tiers],
        required=[arrow for arrow in arrows if rng.random() < 0.15],
        forbidden=rng.sample(others, len(others) // 3),
    )


@SEARCHES
@QUICK
@given(st.randoms(use_true_random=True), st.integers(4, 9))
def test_pc_with_true_knowledge_equals_orient(try_subsets, rng, n):
    order = rng.sample(range(n), n)
    truth = fs.Graph(rng.sample(list(combinations(order, 2)), n + 1), range(n))
    knowledge = true_knowledge(rng, truth, order)
    learned = fs.pc(fs.Oracle(truth), knowledge=knowledge, try_subsets=try_subsets)
    assert learned.conflicts == ()
    assert learned.equivalence_class == fs.to_cpdag(truth)
    tier = {v: i for i, nodes in enumerate(knowledge.tiers) for v in nodes}
    known = [
        (u, v)
        for u, _, v in truth.edges()
        if (u, v) in knowledge.required
        or (v, u) in knowledge.forbidden
        or tier.get(u, 3) < tier.get(v, -1)
    ]
    assert learned.graph == fs.orient(fs.to_cpdag(truth), known)


@SEARCHES
@QUICK
@given(st.randoms(use_true_random=True), st.integers(5, 9))
def test_fci_with_true_knowledge_has_only_true_marks(try_subsets, rng, n):
    order = rng.sample(range(n), n)
    ends = list(combinations(order, 2))
    mag = fs.to_mag(fs.Graph(rng.sample(ends, n), range(n), bidirected=rng.sample(ends, 3)))
    knowledge = true_knowledge(rng, mag, order)
    spouses = {frozenset((u, v)) for u, kind, v in mag.edges() if kind == "<->"}
    forbidden = [arrow for arrow in knowledge.forbidden if frozenset(arrow) not in spouses]
    knowledge = fs.Knowledge(knowledge.tiers, knowledge.required, forbidden)
    learned = fs.fci(fs.Oracle(mag), knowledge=knowledge, try_subsets=try_subsets)
    assert learned.conflicts == ()
    assert learned.equivalence_class == fs.to_pag(mag)
    marks, shared, true = marks_of(learned.graph), marks_of(fs.to_pag(mag)), marks_of(mag)
    assert all(mark in (true[end], shared[end]) for end, mark in marks.items())
    assert all(marks[v, u] == ">" for u, v in forbidden if (v, u) in marks)
    assert all((marks[u, v], marks[v, u]) == (">", "-") for u, v in knowledge.required)


@LEARNERS
def test_knowledge_spares_tests(learner):
    oracle = fs.Oracle(graph_of("a->b->c->d->e->f, a->c, d->f"))
    tiers = fs.Knowledge(tiers=[["a", "b"], ["c", "d"], ["e", "f"]], next_tier_only=[0])
    with_tiers, without = (learner(oracle, knowledge=k, try_subsets=True) for k in (tiers, None))
    assert with_tiers.tests < without.tests
    assert with_tiers.equivalence_class == without.graph
    assert ("a", "f") in without.separators
    assert ("a", "f") not in with_tiers.separators


@LEARNERS
@SEARCHES
def test_a_forbidden_pair_is_not_taken_for_marginally_independent(learner, try_subsets):
    knowledge = fs.Knowledge(forbidden=[("a", "c"), ("c", "a")])

    def learn(text):
        return learner(fs.Oracle(graph_of(text)), knowledge=knowledge, try_subsets=try_subsets)

    chain, collider, triangle = map(learn, ["a->b->c", "a->b<-c", "a->b->c, a->c"])
    assert chain.separators["a", "c"] == {"b"}
    assert ">" not in marks_of(chain.graph).values()
    assert marks_of(collider.graph)["a", "b"] == ">"
    assert marks_of(triangle.graph) == marks_of(chain.graph)
    assert ["no set was found" in conflict.reason for conflict in triangle.conflicts] == [True]


@LEARNERS
def test_knowledge_against_the_tests_is_kept_and_reported(learner):
    oracle = fs.Oracle(graph_of("a->c<-b"))
    learned = learner(oracle, knowledge=fs.Knowledge(required=[("c", "a")]))
    assert ("c", "->", "a") in learned.graph.edges()
    assert learned.graph.kind == "unchecked"
    assert learned.conflicts[0].nodes == ("a", "c")
    assert "against the knowledge" in learned.conflicts[0].reason


def test_the_kinds_that_knowledge_gives_fci():
    oracle = fs.Oracle(graph_of("a->b->c"))
    partly = fs.fci(oracle, knowledge=fs.Knowledge(tiers=[["a"], ["b"]]))
    assert partly.graph.edges() == [("b", "->", "c"), ("a", "o->", "b")]
    assert (partly.graph.kind, partly.equivalence_class.kind) == ("unchecked", "pag")
    assert "no conflict" in str(partly)
    assert fs.fci(oracle, knowledge=fs.Knowledge(required=[("a", "b")])).graph.kind == "mag"


def test_an_almost_directed_cycle_from_knowledge_is_a_conflict():
    knowledge = fs.Knowledge(required=[("a", "b"), ("b", "c")], forbidden=[("a", "c")])
    learned = fs.fci(fs.Oracle(graph_of("a->b->c, a->c, d->e")), knowledge=knowledge)
    (conflict,) = learned.conflicts
    assert conflict.nodes == ("c", "a")
    assert "arrows lead from a to c" in conflict.reason
