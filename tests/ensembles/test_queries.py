"""An ensemble's answers equal a loop over its members, on every path."""

import random

import numpy as np
import pytest

import fastsep as fs
from fastsep.backend.query import QUERIES
from fastsep.backend.request import Request
from fastsep.core.control import Control
from fastsep.engine import ensemble as engine
from fastsep.engine import member_loops
from fastsep.engine.ensemble import EnsembleEngine
from fastsep.engine.plan import Plan
from tests.ensembles.cases import KINDS, VARIANTS, check_against_a_loop, graphs_of, plain
from tests.kernels.questions import PLANS
from tests.kinds import random_edges


def on_each_path(e, names=("local", "local, no shortcuts", "lanes", "64 lanes", "handover")):
    return [e, *(EnsembleEngine(e.members, Plan(**PLANS[name])) for name in names)]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_answers_as_its_members_do(kind):
    graphs = graphs_of(kind, 6)
    answered = check_against_a_loop(graphs, on_each_path(fs.Ensemble(graphs)))
    assert answered == len(VARIANTS) if kind in ("dag", "admg") else answered >= 8


def test_members_may_differ_in_kind_and_selection():
    for kinds in KINDS, ("dag", "admg"):
        graphs = [g for kind in kinds for g in graphs_of(kind, 24 // len(kinds), selected=True)]
        random.Random(0).shuffle(graphs)
        check_against_a_loop(graphs, on_each_path(fs.Ensemble(graphs), ["lanes"]))


@pytest.mark.parametrize(("run_size", "numbers"), [(40, 1000), (1000, 12)])
def test_runs_and_tasks_of_any_size_give_the_same(monkeypatch, run_size, numbers):
    monkeypatch.setattr(engine, "RUN_SIZE", run_size)
    monkeypatch.setattr(engine, "_TASK_NUMBERS", numbers)
    monkeypatch.setattr(engine, "KEPT_BYTES", 3000)
    monkeypatch.setattr(member_loops, "_RUN_SIZE", run_size)
    graphs = graphs_of("admg", 3) + graphs_of("dag", 2) + graphs_of("admg", 2, seed=1)
    check_against_a_loop(graphs, [fs.Ensemble(graphs)], rows=7, variants=VARIANTS[::2])


@pytest.mark.parametrize("name", ["is_separated", "is_adjustment_set"])
def test_the_loop_over_members_agrees_on_larger_graphs(name):
    rng, n, ask = random.Random(name), 12, getattr(fs.batch, name)
    graphs = [
        fs.Graph(sorted(random_edges(rng, n, rng.randint(0, 20), i % 4)), range(n), latent=i % n)
        for i in range(150)
    ]
    e, orders = fs.Ensemble(graphs), [rng.sample(range(n), n) for _ in range(16)]
    cuts = [(1 + i % 2, 2 + i % 2 + i // 2 % 2, 4 + i % 5) for i in range(16)]
    rows = [(v[:a], v[a:b], v[b:c]) for v, (a, b, c) in zip(orders, cuts, strict=True)]
    columns = [fs.NodeSets.from_rows(column) for column in zip(*rows, strict=True)]
    looping = EnsembleEngine(e.members, Plan(path="members"))
    answers = ask(looping, *columns)
    assert not looping._kept and 0.05 < answers.mean() < 0.95
    assert answers.tolist() == [ask(g, *columns).tolist() for g in graphs]


CHAIN, COLLIDER = fs.Graph([("a", "b"), ("b", "c")]), fs.Graph([("a", "b"), ("c", "b")])
PAIR = fs.Ensemble([CHAIN, COLLIDER])


def test_columns_take_each_form():
    ask = fs.batch.is_separated
    assert ask(PAIR, "a", "c", {"b"}).tolist() == [[True], [False]]
    assert ask(PAIR, "a", "c", graph=np.array([1, 0, 1], np.uint8)).tolist() == [True, False, True]
    assert ask(PAIR, "a", "c", [[], ["b"]], graph=1).tolist() == [True, False]
    assert ask(PAIR, [], []).shape == fs.batch.find_separator(PAIR, [], []).found.shape == (2, 0)
    assert ask(PAIR, "a", "c", graph=[]).shape == (0,)
    assert fs.batch.ancestors(PAIR, {"a", "c"}).tolist() == [[0, 1, 2], [0, 2]]
    found = fs.batch.find_separator(PAIR, "a", ["b", "c"])
    assert found.found_sets().tolist() == [[1], []]
    assert fs.to_arrow(PAIR, found).to_pydict()["set"] == [None, ["b"], None, []]


BAD_ROWS = [
    ({"x": ["a", "b", "z"], "y": "b"}, "row 1: x and y must be disjoint, but both hold 'b'"),
    ({"x": ["a", "z"], "y": "b", "graph": [1, 1]}, "row 1: unknown node 'z'"),
    ({"x": fs.NodeSets([0, 3]), "y": "b"}, "row 1: x holds position 3, but the graph has 3"),
    ({"x": "a", "y": "b", "graph": [0, 3]}, "row 1: graph is 3, but there are 3 members"),
    ({"x": "a", "y": "b", "graph": [0, -1]}, "row 1: graph is -1"),
    ({"x": "a", "y": ["a", "b"], "graph": [0, 2**40]}, "row 0: x and y must be disjoint"),
    ({"x": "a", "y": ["b"], "graph": [0, 1]}, "y has 1, graph has 2"),
    ({"x": "a", "y": "b", "graph": [True, False]}, "graph must hold integers"),
    ({"x": "a", "y": ["b", "c", "a"]}, "row 1: in member 2, y holds 'c', which is a selection"),
    ({"x": "a", "y": ["c", "b", "c"], "graph": [0, 2, 2]}, "row 2: in member 2, y holds 'c'"),
    ({"x": "a", "y": "b", "include": "c", "graph": [0, 1]}, "row 1: in member 1, include holds"),
    ({"x": "a", "y": "b", "method": "minimum", "costs": {"c": -1}}, "the cost of 'c' is -1"),
]
MARKED = fs.Ensemble(fs.Graph(CHAIN.edges(), **m) for m in ({}, {"latent": "c"}, {"selected": "c"}))


@pytest.mark.parametrize(("arguments", "cause"), BAD_ROWS)
def test_the_first_bad_row_is_named(arguments, cause):
    with pytest.raises(fs.InvalidQuery, match=cause):
        fs.batch.find_separator(MARKED, **arguments)


def test_what_takes_one_graph_says_so():
    for call in (
        lambda: fs.is_separated(PAIR, "a", "c"),
        lambda: fs.minimal_separators(PAIR, "a", "c"),
        lambda: fs.batch.implied_independencies(PAIR),
        lambda: fs.intervene(PAIR, "a"),
        lambda: fs.are_equivalent(CHAIN, PAIR),
        lambda: fs.draw(PAIR),
        lambda: fs.Oracle(PAIR),
    ):
        with pytest.raises(fs.UnsupportedQuery, match=r"e\[i\] is one of its members"):
            call()
    with pytest.raises(fs.InvalidQuery, match="this is one graph"):
        fs.batch.is_separated(CHAIN, "a", "c", graph=[0])


def test_limits_and_cancelling_hold():
    many, x = fs.Ensemble.from_arrays(10**5, 2, [], [], []), fs.NodeSets(np.zeros(10**4, int))
    with pytest.raises(fs.LimitExceeded, match="1,000,000,000 answers"):
        fs.batch.ancestors(many, x)
    columns = {"x": fs.NodeSets([2]), "y": fs.NodeSets([0])}
    backend = EnsembleEngine(PAIR.members)
    request = Request.of(QUERIES["ancestors"], 1, columns, {})
    assert plain(backend.answer(request, 1, Control(4))) == [[0, 1, 2], [2]]
    with pytest.raises(fs.LimitExceeded):
        backend.answer(request, 1, Control(3))
    for name in "is_separated", "find_separator":
        (control := Control()).cancel()
        with pytest.raises(fs.Cancelled):
            backend.answer(Request.of(QUERIES[name], 1, columns, {}), 1, control)
