"""What comes out of a graph: relatives, an order, networkx's graphs and matrices."""

from itertools import pairwise

import gadjid
import networkx
import numpy as np
import pytest

import fastsep as fs
from fastsep.interop.adjacency import CONVENTIONS
from tests.ensembles.cases import KINDS, graphs_of

GRAPHS = {kind: graphs_of(kind, 6, selected=True) for kind in KINDS}
ARROWS = ("row_to_column", "column_to_row")
LINES = (*ARROWS, "gadjid", "gadjid_column_to_row", "causal_learn", "pcalg_pag")
# The conventions that have a code for every edge of each kind.
ABLE = dict.fromkeys(("dag", "chain", "undirected", "cpdag", "mpdag"), LINES)
ABLE |= {"admg": ("causal_learn",), "mag": LINES[-2:], "pag": LINES[-2:], "cyclic": ARROWS}


def unmarked(g, name=int):
    """Without marks, and without the `<->` edges of a cyclic graph, which no matrix holds."""
    edges = [(name(u), t, name(v)) for u, t, v in g.edges() if g.kind != "cyclic" or t == "->"]
    return fs.Graph(edges, map(name, g.nodes), kind=g.kind)


@pytest.mark.parametrize("kind", KINDS)
def test_relatives_and_order_follow_the_edges(kind):
    for g in GRAPHS[kind]:
        arrows = [(u, v) for u, type, v in g.edges() if type == "->"]
        pairs = [pair for u, _, v in g.edges() for pair in ((u, v), (v, u))]
        for node in g.nodes:
            assert g.parents(node) == {u for u, v in arrows if v == node}
            assert g.children(node) == {v for u, v in arrows if u == node}
            assert g.neighbours(node) == {v for u, v in pairs if u == node}
        if networkx.is_directed_acyclic_graph(networkx.DiGraph(arrows)):
            order = g.topological_order()
            assert sorted(order) == sorted(g.nodes)
            assert all(order.index(u) < order.index(v) for u, v in arrows)
        else:
            with pytest.raises(fs.UnsupportedQuery, match=r"no topological order.* has a cycle"):
                g.topological_order()


def test_an_unknown_node_has_no_relatives():
    with pytest.raises(fs.InvalidQuery, match="did you mean 'Age'"):
        fs.Graph([("Age", "B")]).parents("age")


def test_a_graph_without_nodes():
    g = fs.Graph()
    assert (g.topological_order(), g.to_adjacency().shape, len(g.to_networkx())) == ([], (0, 0), 0)


@pytest.mark.parametrize("kind", KINDS)
def test_there_and_back_through_networkx(kind):
    for g in GRAPHS[kind]:
        back = fs.Graph.from_networkx(g.to_networkx())
        assert back == g and list(back.nodes) == list(g.nodes)


def test_what_networkx_gets():
    plain = fs.Graph([("U", "X")], bidirected=[("X", "Y")], latent="U").to_networkx()
    assert type(plain) is networkx.DiGraph and plain.nodes["U"] == {"latent": True}
    assert set(plain.edges) == {("U", "X"), ("X", "Y"), ("Y", "X")}
    assert fs.Graph([("X", "Y")], bidirected=[("X", "Y")]).to_networkx().is_multigraph()
    loop = fs.Graph([("X", "Y"), ("Y", "X")], kind="unchecked")
    assert fs.Graph.from_networkx(loop.to_networkx()) == loop


@pytest.mark.parametrize(("kind", "convention"), [(k, c) for k in KINDS for c in ABLE[k]])
def test_there_and_back_through_a_matrix(kind, convention):
    graphs = list(map(unmarked, GRAPHS[kind]))
    stack = fs.Ensemble(graphs).to_adjacency(convention)
    assert list(fs.Ensemble.from_adjacency(stack, convention=convention, kind=kind)) == graphs
    for g, matrix in zip(graphs, stack, strict=True):
        assert np.array_equal(g.to_adjacency(convention), matrix)


@pytest.mark.parametrize(
    ("convention", "expected"),
    [
        ("row_to_column", [[0, 1, 0], [0, 0, 1], [0, 1, 0]]),
        ("column_to_row", [[0, 0, 0], [1, 0, 1], [0, 1, 0]]),
        ("gadjid", [[0, 1, 0], [0, 0, 2], [0, 2, 0]]),
        ("gadjid_column_to_row", [[0, 0, 0], [1, 0, 2], [0, 2, 0]]),
        ("causal_learn", [[0, -1, 0], [1, 0, -1], [0, -1, 0]]),
        ("pcalg_pag", [[0, 2, 0], [3, 0, 3], [0, 3, 0]]),
    ],
)
def test_the_codes_of_each_tool(convention, expected):
    g = fs.Graph([("a", "b")], undirected=[("b", "c")], kind="chain")
    assert g.to_adjacency(convention=convention).tolist() == expected


def test_gadjid_takes_the_matrices_as_they_are():
    dag = fs.Graph([(0, 1), (1, 2)])
    assert gadjid.shd(dag.to_adjacency("gadjid"), fs.to_cpdag(dag).to_adjacency("gadjid"))[1] == 2


@pytest.mark.parametrize(
    ("edges", "convention", "message"),
    [
        ([(0, "<->", 1)], "row_to_column", "for 0 <-> 1; use causal_learn or pcalg_pag"),
        ([(0, "o->", 1)], "gadjid", "for 0 o-> 1"),
        ([(0, 1), (0, "<->", 1)], "pcalg_pag", "0 -> 1 beside 0 <-> 1; use causal_learn$"),
        ([(0, 1), (1, 0)], "row_to_column", "0 -> 1 beside 1 -> 0; nor has any other"),
    ],
)
def test_an_edge_without_a_code_is_refused(edges, convention, message):
    g = fs.Graph(edges, kind="unchecked")
    with pytest.raises(fs.UnsupportedQuery, match=message):
        g.to_adjacency(convention)
    with pytest.raises(fs.UnsupportedQuery, match="member 1: "):
        fs.Ensemble([fs.Graph(nodes=[0, 1]), g]).to_adjacency(convention)


def test_a_matrix_too_large_for_memory_is_refused():
    with pytest.raises(fs.LimitExceeded, match="cells of a matrix"):
        fs.Graph.from_arrays(100_000, [0], [1]).to_adjacency()


@pytest.mark.parametrize("kind", KINDS)
def test_a_written_matrix_comes_back_or_asks_for_its_kind(tmp_path, kind):
    path, written = tmp_path / "g.csv", 0
    for g in (unmarked(g, "v{}".format) for g in GRAPHS[kind]):
        for convention in CONVENTIONS:
            try:
                fs.write(g, path, convention=convention)
            except fs.InvalidGraph:
                continue
            written += 1
            assert fs.read(path, kind=kind, convention=convention) == g
            try:
                guess = fs.read(path, convention=convention)
            except fs.InvalidGraph:
                continue
            assert guess.edges() == g.edges()
            assert guess.kind == kind or kind in ("admg", "mpdag")
    assert written


@pytest.mark.parametrize(
    "names",
    [["a"], ["0", "1"], ["1", "0", "2"], ["from", "to"], ["NA", "", " x", "=1", "a,b", '"', "#c"]],
)
@pytest.mark.parametrize("file", ["g.csv", "g.tsv", "g.txt"])
def test_a_written_matrix_keeps_any_name(tmp_path, names, file):
    g = fs.Graph(pairwise(names), names)
    fs.write(g, tmp_path / file, format="matrix")
    back = fs.read(tmp_path / file)
    assert back == g and list(back.nodes) == names


@pytest.mark.parametrize(
    ("g", "file", "convention", "message"),
    [
        (fs.Graph([("a", "b")], latent="a"), "g.csv", "gadjid", "the latent mark of 'a'"),
        (fs.Graph([("a", "b")], kind="mag"), "g.csv", "gadjid", "the kind mag"),
        (fs.Graph(bidirected=[("a", "b")]), "g.csv", "pcalg_pag", "the kind admg"),
        (fs.Graph([("a", "b")]), "g.dot", "gadjid", "a convention is for an adjacency matrix"),
    ],
)
def test_a_matrix_that_would_lose_something_is_not_written(tmp_path, g, file, convention, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.write(g, tmp_path / file, convention=convention)
    assert not list(tmp_path.iterdir())
