"""Learners' real output: held as drawn, refused by queries, compared and repaired."""

import importlib
import pickle
import random
import sys
import types
from itertools import combinations

import networkx
import numpy as np
import pandas
import pytest
import scipy.sparse

import fastsep as fs
from fastsep.core.structure import EDGE_TYPES
from fastsep.remote.parts import Assembly, parts_of
from tests import reference_kinds as ref
from tests import support
from tests.kinds import drawn, random_edges

CYCLE = drawn("a->b->c->a, c--d")
ANY_MARKS = fs.Graph(
    [*CYCLE, ("b", "a"), ("d", "d"), *(("d", t, "e") for t in EDGE_TYPES)],
    kind="unchecked",
    latent="e",
)
TRUTH = fs.Graph(drawn("a->b->c->d"))


@pytest.mark.parametrize("format", ["dagitty", "dot", "graphml", "tetrad", "native"])
def test_files_hold_any_marks(format, tmp_path):
    fs.write(ANY_MARKS, tmp_path / "g", format)
    assert fs.read(tmp_path / "g") == ANY_MARKS == fs.read(tmp_path / "g", kind="unchecked")


def test_the_wire_and_copies_hold_any_marks():
    assembly = Assembly()
    for part in parts_of(ANY_MARKS.structure):
        assembly.add(part)
    assert fs.Graph.from_structure(assembly.finish()) == ANY_MARKS
    assert pickle.loads(pickle.dumps(ANY_MARKS)) == ANY_MARKS
    assert fs.Graph.from_rustworkx(ANY_MARKS.to_rustworkx()) == ANY_MARKS


def test_it_is_drawn_whole():
    marked = fs.Graph(ANY_MARKS.edges(), kind="unchecked", exposure="a", outcome="d")
    assert fs.draw(marked, show="roles").dot.count(" -> ") == len(marked.edges())
    assert "unchecked" in fs.draw(marked).dot


def test_every_query_refuses_it():
    g = fs.Graph(CYCLE, kind="unchecked")
    for query, options in support.calls():
        if options.get("metric") != "shd":
            error, message = support.ask(g, query, options, "abc")
            assert (error, "repair" in message) == (fs.UnsupportedQuery, True)
    for ask in (
        lambda: fs.is_separated(g, "a", "d", ["c"]),
        lambda: fs.batch.is_separated(g, ["a"], ["d"]),
        lambda: fs.are_equivalent(TRUTH, g),
    ):
        with pytest.raises(fs.UnsupportedQuery, match="unchecked"):
            ask()


@pytest.mark.parametrize("text", ["dag { a -> b -> a }", "pdag { a -> b -- c }", "pag { a -> b }"])
def test_a_refusal_points_to_it(text):
    with pytest.raises(fs.InvalidGraph, match="'unchecked' holds it as drawn"):
        fs.parse(text)
    assert fs.parse(text, kind="unchecked").kind == "unchecked"


def test_its_edges_count_as_drawn():
    g = fs.Graph(CYCLE, kind="unchecked")
    report = fs.compare(TRUTH, g, as_drawn=True)
    assert (report.between, report.shd, report.extra) == ("drawn", 2, [("c", "->", "a")])
    report = fs.compare(TRUTH, g)
    assert (report.between, report.shd, "cycle" in report.fault) == ("cpdag", 3, True)
    assert fs.compare(ANY_MARKS, ANY_MARKS).equivalent


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        list,
        scipy.sparse.csr_array,
        pandas.DataFrame,
        lambda m: pandas.DataFrame(m, [*"abcd"], [*"abcd"]).iloc[::-1, ::-1],
        lambda m: networkx.from_numpy_array(
            np.array(m), create_using=networkx.DiGraph, nodelist="abcd"
        ),
    ],
)
def test_matrices_and_networkx_graphs(form):
    chain = [[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 0]]
    assert fs.compare(TRUTH, form(chain)).equivalent
    report = fs.compare(TRUTH, form([[0, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 1], [0, 0, 1, 0]]))
    assert (report.between, report.shd, "cycle" in report.fault) == ("cpdag", 3, True)


def test_rows_go_by_number_where_names_are_numbers():
    truth, matrix = fs.Graph([(2, 0), (1, 0)]), np.array([[0, 0, 0], [1, 0, 0], [1, 0, 0]])
    assert fs.compare(truth, matrix).equivalent
    assert fs.compare(truth, matrix.T * 0.5, convention="column_to_row").equivalent


@pytest.fixture
def gcastle_pc(monkeypatch):
    """gcastle's own PC, without the package's other learners, which need torch."""
    spec = importlib.util.find_spec("castle")
    for name in ("castle", "castle.algorithms"):
        package = types.ModuleType(name)
        package.__path__ = [spec.submodule_search_locations[0] + name[6:].replace(".", "/")]
        monkeypatch.setitem(sys.modules, name, package)
    return importlib.import_module("castle.algorithms.pc").PC


def test_gcastle_with_the_oracle(gcastle_pc):
    rng = random.Random(0)
    for _ in range(15):
        truth = fs.Graph(sorted(random_edges(rng, 6, 7)), rng.sample(range(6), 6))
        oracle = fs.Oracle(truth)
        learner = gcastle_pc(**oracle.for_gcastle())
        with pytest.raises(fs.InvalidGraph, match="no result yet"):
            fs.compare(truth, learner)
        learner.learn(oracle.frame())
        assert fs.compare(truth, learner).equivalent
        assert fs.compare(truth, learner.causal_matrix).equivalent


def colliders(edges):
    pairs = {frozenset((u, v)) for u, _, v in edges}
    arrows = combinations(ref.of_type(edges, "->"), 2)
    return {(a, c, b) for (a, c), (b, d) in arrows if c == d and {a, b} not in pairs}


def marks(edges):
    return {(min(u, v), max(u, v)): t if u < v or t != "->" else "<-" for u, t, v in edges}


def check_repair(n, edges):
    g = fs.Graph(sorted(edges), range(n), kind="unchecked")
    repairs = [fs.repair(g, kind) for kind in ("dag", "cpdag")]
    for graph, changes in repairs:
        assert fs.Graph(graph.edges(), range(n), kind=graph.kind) == graph
        before, after = marks(edges), marks(graph.edges())
        assert before.keys() == after.keys()
        assert changes == [
            (*p, before[p], after[p]) for p in sorted(before) if before[p] != after[p]
        ]
    return [ref.edge_set(graph.edges()) for graph, _ in repairs]


def test_a_repair_keeps_all_that_some_dag_can():
    by_skeleton = {}
    for cpdag, dags in ref.all_cpdags(4).items():
        by_skeleton.setdefault(frozenset(marks(cpdag)), []).extend((dag, cpdag) for dag in dags)
    for edges in random.Random(0).sample(ref.all_graphs(4, ("->", "--")), 400):
        arrows = {edge for edge in edges if edge[1] == "->"}
        alike = by_skeleton[frozenset(marks(edges))]
        fitting = [(d, c) for d, c in alike if arrows <= d and colliders(d) == colliders(edges)]
        assert tuple(check_repair(4, edges)) in (fitting or alike)


def test_a_repair_reverses_no_arrow_that_is_on_no_cycle():
    rng = random.Random(1)
    for _ in range(40):
        pairs = rng.sample(list(combinations(range(14), 2)), 24)
        edges = ref.edge_set((u, "->", v) if rng.random() < 0.5 else (v, "->", u) for u, v in pairs)
        dag, _ = check_repair(14, edges)
        assert all(v in ref.upward(edges, {u}) for u, _, v in edges - dag)


def test_conflicts_count_as_undirected_and_the_rest_is_refused():
    graph, changes = fs.repair(fs.Graph(drawn("a<->b->c->b"), kind="unchecked"))
    assert graph == fs.Graph(drawn("a--b--c"), kind="cpdag")
    assert changes == [("a", "b", "<->", "--"), ("b", "c", "->, <-", "--")]
    for text, cause in (("a o-> b", "no circles"), ("a->a", "to itself")):
        with pytest.raises(fs.UnsupportedQuery, match=cause):
            fs.repair(fs.Graph(drawn(text), kind="unchecked"))
