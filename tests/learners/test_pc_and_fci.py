"""PC and FCI: exact with an oracle, and true to their definitions with tests that err."""

import pickle
import random
from itertools import combinations, compress, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsep as fs
from fastsep.learners.search import asking, direct, pairs
from fastsep.learners.search.colliders import LARGEST_VOTING_SET
from tests import corpus, reference_kinds, reference_learning
from tests.corpus import graph_of
from tests.kinds import random_edges
from tests.reference_learning import linear_data

LEARNERS = pytest.mark.parametrize("learner", [fs.pc, fs.fci])
SEARCHES = pytest.mark.parametrize("try_subsets", [False, True])
QUICK = settings(max_examples=60, deadline=None, derandomize=True)
# The edge between x and y survives PC's levels, since it takes m to remove it.
NEEDS_DSEP = "m->a, m->b, a->y, b->x, x<->a, b<->y"


def pairs_of(graph):
    return {frozenset((u, v)) for u, _, v in graph.edges()}


def marks_of(graph):
    return reference_kinds.marks_of(graph.edges())


def stated(nodes, *independencies):
    """Tests that find only these independencies, such as "ac|b"."""
    holds = {(frozenset(s[:2]), frozenset(s[3:])) for s in independencies}
    return fs.OwnTest(lambda x, y, z: (frozenset((x, y)), frozenset(z)) in holds, list(nodes))


def erratic(seed):
    """A test that follows no graph, but always gives one question the same answer."""

    def independent(x, y, given):
        return random.Random(repr((seed, sorted((x, y)), sorted(given)))).random() < 0.15

    return independent


def hidden_truth(rng, n):
    nodes = rng.sample(range(n), n)
    latent, selected = rng.randint(0, 2), rng.randint(0, 2)
    edges = random_edges(rng, n, rng.randint(n - 2, 2 * n), rng.randint(0, 4))
    marks = {"latent": nodes[:latent], "selected": nodes[latent : latent + selected]}
    return fs.Graph(sorted(edges), range(n), **marks)


def check_separators(learned, independent):
    nodes = learned.graph.nodes
    absent = set(map(frozenset, combinations(nodes, 2))) - pairs_of(learned.graph)
    assert set(map(frozenset, learned.separators)) == absent
    assert len(learned.separators) == len(absent)
    for (x, y), separator in learned.separators.items():
        assert independent(x, y, separator)
        assert learned.separators[y, x] == separator


@SEARCHES
def test_pc_finds_every_class_of_four_nodes(try_subsets):
    for cpdag, members in reference_kinds.all_cpdags(4).items():
        truth = fs.Graph(sorted(members[0]), range(4))
        learned = fs.pc(fs.Oracle(truth), try_subsets=try_subsets)
        assert (
            learned.graph == fs.Graph(sorted(cpdag), range(4), kind="cpdag") == fs.to_cpdag(truth)
        )


@SEARCHES
def test_both_find_the_class_of_every_dag_of_five_nodes(try_subsets):
    """Up to the names of the nodes, each DAG is one whose arrows all go from low to high."""
    rng = random.Random(0)
    for chosen in product([False, True], repeat=10):
        truth = fs.Graph(compress(combinations(range(5), 2), chosen), range(5))
        oracle = fs.Oracle(truth, rng.sample(range(5), 5))
        assert fs.pc(oracle, try_subsets=try_subsets).graph == fs.to_cpdag(truth)
        assert fs.fci(oracle, try_subsets=try_subsets).graph == fs.to_pag(truth)


@SEARCHES
def test_fci_finds_every_class_of_four_nodes(try_subsets):
    for pag, members in reference_kinds.all_pags(4, ("->", "<->", "--")).items():
        truth = fs.Graph(sorted(members[0]), range(4), kind="mag")
        learned = fs.fci(fs.Oracle(truth), try_subsets=try_subsets)
        assert learned.graph == fs.Graph(sorted(pag), range(4), kind="pag") == fs.to_pag(truth)


@SEARCHES
@QUICK
@given(st.randoms(use_true_random=True), st.integers(5, 12))
def test_pc_equals_to_cpdag(try_subsets, rng, n):
    truth = fs.Graph(sorted(random_edges(rng, n, rng.randint(n - 2, 3 * n))), range(n))
    learned = fs.pc(oracle := fs.Oracle(truth), try_subsets=try_subsets)
    assert learned.graph == fs.to_cpdag(truth)
    assert (learned.conflicts, learned.cut_short) == ((), False)
    check_separators(learned, oracle)


@SEARCHES
@QUICK
@given(st.randoms(use_true_random=True), st.integers(6, 13))
def test_fci_equals_to_pag(try_subsets, rng, n):
    truth = hidden_truth(rng, n)
    learned = fs.fci(oracle := fs.Oracle(truth), try_subsets=try_subsets)
    assert learned.graph == fs.to_pag(truth)
    assert (learned.conflicts, learned.cut_short) == ((), False)
    check_separators(learned, oracle)


def test_fci_removes_the_edges_that_pc_cannot():
    rng, needed = random.Random(0), 0
    core = graph_of(NEEDS_DSEP)
    order = ["m", "a", "b", "x", "y"]
    for _ in range(40):
        for extra in "pqr":
            order.insert(rng.randint(0, len(order)), extra)
        more = [(u, rng.choice(["->", "<->"]), v) for u, v in combinations(order, 2)]
        more = [edge for edge in more if not set(edge).isdisjoint("pqr")]
        oracle = fs.Oracle(truth := fs.Graph(core.edges() + rng.sample(more, 5)))
        pag = fs.fci(oracle, try_subsets=True).graph
        assert pag == fs.to_pag(truth)
        needed += pairs_of(pag) != pairs_of(fs.pc(oracle, try_subsets=True).graph)
        order = [v for v in order if v not in "pqr"]
    assert needed > 15
    assert fs.fci(fs.Oracle(core), try_subsets=True).separators["x", "y"] == {"a", "m", "b"}


@corpus.needs_corpus
def test_both_recover_munin():
    truth = fs.read(corpus.ROOT / "networks" / "munin.csv")
    assert fs.pc(fs.Oracle(truth)).graph == fs.to_cpdag(truth)
    assert fs.fci(fs.Oracle(truth)).graph == fs.to_pag(truth)


@LEARNERS
@SEARCHES
def test_an_oracle_on_a_server_and_with_nodes_left_out(learner, try_subsets, client):
    truth = graph_of("u->a->c<-b, c->d->e, u->f")
    seen = ["e", "d", "c", "b", "a", "f"]
    learned = learner(fs.Oracle(client.put(truth), seen), try_subsets=try_subsets)
    assert list(learned.graph.nodes) == seen
    assert learned.graph == learner(fs.Oracle(fs.Graph(truth.edges(), latent="u"))).graph
    assert learned.separators["f", "c"] == {"a"}


@QUICK
@given(st.integers(), st.integers(3, 8), st.sampled_from([None, 0, 1, 2]))
def test_the_skeleton_of_tests_that_err(seed, n, max_given):
    independent, asked, lines = erratic(seed), [], []

    def record(x, y, z):
        asked.append((frozenset((x, y)), frozenset(z)))
        return independent(x, y, z)

    def progress(line):
        lines.append((line, len(asked)))

    learned = fs.pc(fs.OwnTest(record, range(n)), max_given=max_given, progress=progress)
    edges, levels = reference_learning.skeleton(range(n), independent, max_given)
    assert pairs_of(learned.graph) == edges
    check_separators(learned, independent)
    assert learned.tests == len(asked)
    assert max_given is None or max(len(z) for _, z in asked) <= max_given
    in_levels = asked[: max(made for line, made in lines if line.startswith("sets of"))]
    assert len(set(in_levels)) == len(in_levels)
    assert set(in_levels) <= set().union(*levels)
    if len(reference_learning.skeleton(range(n), independent)[1]) > len(levels):
        assert learned.cut_short


@QUICK
@given(st.integers(0, 10**6), st.integers(5, 10))
def test_colliders_are_those_of_the_majority(seed, n):
    tests = fs.FisherZ(linear_data(seed, n, 300, 2)[1], alpha=0.05)
    learned = fs.pc(tests)
    marks, in_conflict = marks_of(learned.graph), {c.nodes for c in learned.conflicts}
    margins = reference_learning.margins(
        range(n), pairs_of(learned.graph), tests, LARGEST_VOTING_SET
    )
    for (a, b, c), margin in margins.items():
        is_collider = marks[a, b] == marks[c, b] == ">"
        if margin:
            assert is_collider == (margin < 0 or (a, b, c) in in_conflict)
    assert (learned.graph.kind == "unchecked") == bool(learned.conflicts)


@LEARNERS
@pytest.mark.parametrize("seed", [*range(8), 108, 178, 278, 290])
def test_the_order_of_the_columns_plays_no_part(learner, seed):
    """With the last four seeds, the separators of two discriminating paths disagree."""
    columns = list(enumerate(linear_data(seed, 25, 400, 2)[1].T))
    first = learner(fs.FisherZ(dict(columns)))
    random.Random(seed).shuffle(columns)
    assert learner(fs.FisherZ(dict(columns))).graph == first.graph


def test_threads_and_batches_play_no_part(monkeypatch):
    tests = fs.FisherZ(linear_data(0, 300, 300)[1])
    alone, together = fs.pc(tests, threads=1), fs.pc(tests, threads=3)
    assert (alone.graph, alone.tests) == (together.graph, together.tests)
    assert alone.separators == together.separators
    monkeypatch.setattr(asking, "MOST_BATCH_ROWS", 500)
    monkeypatch.setattr(direct, "MOST_BATCH_ROWS", 20)
    tests.least_batch_rows = 1
    assert fs.pc(tests).graph == alone.graph
    truth = fs.Graph(linear_data(0, 30, 1)[0], range(30))
    assert fs.pc(fs.Oracle(truth)).graph == fs.to_cpdag(truth)


def test_a_level_comes_in_batches_of_bounded_size(monkeypatch):
    monkeypatch.setattr(asking, "MOST_BATCH_ROWS", 100)
    sizes = []

    def never(x, y, given):
        sizes.append(len(x))
        return np.zeros(len(x), bool)

    tests = fs.OwnTest(never, range(10), batch=True)
    tests.least_batch_rows = 1
    assert fs.pc(tests).tests == sum(sizes) == 45 * 2**8
    assert max(sizes) < 110


@LEARNERS
@SEARCHES
def test_max_given_says_when_it_cuts_the_search_short(learner, try_subsets):
    oracle = fs.Oracle(graph_of("a->b->d, a->c->d"))
    short, whole = (learner(oracle, max_given=k, try_subsets=try_subsets) for k in (1, 2))
    assert (short.cut_short, whole.cut_short) == (True, False)
    assert pairs_of(short.graph) - pairs_of(whole.graph) == {frozenset("ad")}
    assert "cut short" in str(short)
    assert "cut short" in repr(short)


@pytest.mark.parametrize(
    ("tests", "edges", "nodes", "reason"),
    [
        (
            stated("abcd", "ac|", "bd|", "ad|"),
            "a -> b, b <-> c, d -> c",
            ("b", "c"),
            "arrowhead at each end",
        ),
        (stated("abc", "ac|", "ac|b"), "a -- b, b -- c", ("a", "b", "c"), "leave open whether b"),
        (
            stated("abcd", "ac|bd", "bd|ac"),
            "a -- b, a -- d, b -- c, c -- d",
            (),
            "cycle",
        ),
    ],
)
def test_contradictions_are_reported_and_not_repaired(tests, edges, nodes, reason):
    learned = fs.pc(tests)
    expected = [tuple(edge.split()) for edge in edges.split(",")]
    assert learned.graph == fs.Graph(expected, kind="unchecked")
    (conflict,) = learned.conflicts
    assert conflict.nodes == nodes
    assert reason in str(conflict)
    assert str(conflict) in str(learned)


@LEARNERS
def test_no_rule_rests_on_an_undecided_triple(learner):
    # a -> c <- b is clear, but the tests are split on whether c is a collider on the way to d.
    split = [f"{v}d|{z}" for v in "ab" for z in ("", "c")]
    learned = learner(stated("abcd", "ab|", *split))
    assert marks_of(learned.graph)["c", "d"] != ">"
    assert {conflict.nodes for conflict in learned.conflicts} == {tuple("acd"), tuple("bcd")}


@LEARNERS
@SEARCHES
@pytest.mark.parametrize("n", [0, 1, 2])
def test_the_smallest_graphs(learner, try_subsets, n):
    learned = learner(fs.Oracle(fs.Graph(nodes=range(n))), try_subsets=try_subsets)
    assert (len(learned.graph.nodes), learned.graph.edges(), learned.conflicts) == (n, [], ())


def test_the_result():
    learned = pickle.loads(pickle.dumps(fs.pc(fs.Oracle(graph_of("a->b->c")))))
    assert dict(learned.separators) == {("a", "c"): {"b"}}
    assert learned.separators[frozenset("ac")] == {"b"}
    for key in [("a", "b"), ("a", "a"), ("a", "z"), "ac", None]:
        assert key not in learned.separators
    assert str(learned) == "A graph of kind cpdag with 3 nodes and 2 edges, from 3 tests."


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tests": np.eye(3)}, "FisherZ.data. for numbers"),
        ({"tests": len}, r"which variables there are, so pass OwnTest\(function, nodes\)"),
        ({"tests": fs.FisherZ}, "not the class itself"),
        ({"max_given": -1}, "max_given must be"),
        ({"max_given": 1.5}, "max_given must be"),
        ({"knowledge": [("a", "b")]}, "must be a fastsep Knowledge"),
        ({"knowledge": fs.Knowledge(required=[("a", "z")])}, "unknown node 'z'"),
        ({"threads": 0}, "threads must be"),
        ({"progress": True}, "progress must be a function"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(fs.InvalidQuery, match=message):
        fs.pc(**{"tests": fs.Oracle(graph_of("a->b")), **options})


def test_fci_on_data_finds_a_separator_beyond_the_neighbours():
    m, u, v, a, b, x, y = np.random.default_rng(0).normal(size=(7, 50_000))
    a += m + u
    b += m + v
    tests = fs.FisherZ({"m": m, "a": a, "b": b, "x": x + b - 2 * u, "y": y + a - 2 * v})
    assert fs.fci(tests).graph == fs.to_pag(graph_of(NEEDS_DSEP))


def test_a_result_can_be_scored():
    truth = graph_of("a->c<-b")
    assert fs.compare(truth, fs.pc(fs.Oracle(truth))).equivalent


def test_the_limits(monkeypatch):
    monkeypatch.setattr(pairs, "MAX_TRIPLES", 11)
    with pytest.raises(fs.LimitExceeded, match="too dense to orient: its 12 triples"):
        fs.pc(stated("abcd"))
    with pytest.raises(fs.LimitExceeded, match="30,000"):
        fs.pc(fs.OwnTest(print, range(30_001)))
