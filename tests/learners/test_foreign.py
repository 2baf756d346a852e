"""Graphs from pgmpy's and causal-learn's own objects."""

import numpy as np
import pytest
from causallearn.graph.Dag import Dag
from causallearn.graph.Edge import Edge
from causallearn.graph.Endpoint import Endpoint
from causallearn.graph.GeneralGraph import GeneralGraph
from causallearn.graph.GraphClass import CausalGraph
from causallearn.graph.GraphNode import GraphNode
from causallearn.graph.NodeType import NodeType
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.ScoreBased.GES import ges
from causallearn.utils.DAG2CPDAG import dag2cpdag
from pgmpy import base, models
from pgmpy.causal_discovery import PC

import fastsep as fs
from tests.corpus import graph_of

ENDS = {"-": Endpoint.TAIL, ">": Endpoint.ARROW, "o": Endpoint.CIRCLE}


def general(*edges, of=GeneralGraph):
    """A graph on a, b and c, from edges such as "a o> b"."""
    nodes = {name: GraphNode(name) for name in "abc"}
    graph = of(list(nodes.values()))
    for u, marks, v in map(str.split, edges):
        graph.add_edge(Edge(nodes[u], nodes[v], *map(ENDS.get, marks)))
    return graph


@pytest.mark.parametrize("convert", [fs.Graph.from_pgmpy, fs.Graph.from_networkx])
@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (
            base.DAG([("u", "x"), ("x", "y")], latents={"u"}, exposures={"x"}, outcomes={"y"}),
            fs.Graph([("u", "x"), ("x", "y")], latent="u", exposure="x", outcome="y"),
        ),
        (models.DiscreteBayesianNetwork([(2, 1)], latents={2}), fs.Graph([(2, 1)], latent=2)),
        (base.PDAG([], [("a", "b")]), fs.Graph([("a", "--", "b")], kind="cpdag")),
        (base.PDAG([("a", "b")]), fs.Graph([("a", "b")], kind="mpdag")),
        (base.ADMG([("a", "b")], [("a", "b")]), graph_of("a->b, a<->b")),
        (
            base.MAG([("b", "a", ">", "-"), ("b", "c", ">", ">"), ("a", "d", "-", "-")]),
            fs.Graph([("a", "b"), ("b", "<->", "c"), ("a", "--", "d")], kind="mag"),
        ),
        (
            base.AncestralBase([("b", "a", ">", "o"), ("c", "b", "o", ">")]),
            fs.Graph([("a", "o->", "b"), ("c", "o->", "b")]),
        ),
        (
            models.DiscreteMarkovNetwork([("a", "b")]),
            fs.Graph([("a", "--", "b")], kind="undirected"),
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_pgmpys_graphs(convert, model, expected):
    assert convert(model) == expected


@pytest.mark.parametrize(
    ("graph", "kind", "expected"),
    [
        (general("c -> a", of=Dag), None, fs.Graph([("c", "a")], "b")),
        (general("c -> a", "a -> b"), None, graph_of("c->a->b")),
        (general("c -- a"), None, fs.Graph([("a", "--", "c")], "b", kind="cpdag")),
        (general("c o> a", "b o> a"), None, fs.Graph([("c", "o->", "a"), ("b", "o->", "a")])),
        (general("c oo a"), None, fs.Graph([("c", "o-o", "a")], "b")),
        (general("c -> a", "a >> c", "a -> b"), "admg", graph_of("c->a->b, a<->c")),
        (general("a >> c", "a -> c", "a -> b"), "admg", graph_of("c<-a->b, a<->c")),
        (dag2cpdag(general("c -> a", "a -> b", of=Dag)), None, fs.to_cpdag(graph_of("c->a->b"))),
    ],
)
def test_causal_learns_graphs(graph, kind, expected):
    assert fs.Graph.from_causallearn(graph, kind) == expected


def test_latent_nodes_and_new_names():
    graph = general("a -> b", "a -> c")
    graph.nodes[0].set_node_type(NodeType.LATENT)
    assert fs.Graph.from_causallearn(graph, nodes=[5, 3, 4]) == fs.Graph([(5, 3), (5, 4)], latent=5)
    for nodes, message in (([1, 2], "2 names for 3 nodes"), ([1, 2, 2], "two nodes are named 2")):
        with pytest.raises(fs.InvalidGraph, match=message):
            fs.Graph.from_causallearn(graph, nodes=nodes)


@pytest.mark.parametrize("learn", [lambda data: pc(data, 0.001, show_progress=False), ges])
def test_results_from_data(learn):
    data = np.random.default_rng(0).normal(size=(2000, 4))
    data[:, 2] += data[:, 0] + data[:, 1]
    data[:, 3] += data[:, 2]
    expected = fs.to_cpdag(graph_of("X1->X3<-X2, X3->X4"))
    assert fs.Graph.from_causallearn(learn(data)) == expected


def test_compare_knows_integer_names_by_their_text():
    g = fs.Graph([(2, 1), (0, 1)])
    assert fs.compare(g, pc(**fs.Oracle(g).for_pc(), show_progress=False)).equivalent


def test_a_conflict_in_pcs_result_is_not_read_as_confounding():
    result = CausalGraph(3)
    result.G = general("a -> b", "b >> c")
    with pytest.raises(fs.InvalidGraph, match="'b' <-> 'c' marks a conflict"):
        fs.Graph.from_causallearn(result)
    with pytest.raises(fs.InvalidGraph, match="say which with `kind`"):
        fs.Graph.from_causallearn(result.G)
    report = fs.compare(graph_of("a->b<-c"), result)
    assert report.misoriented == [(("c", "->", "b"), ("b", "<->", "c"))]


def test_what_is_no_graph():
    with pytest.raises(fs.InvalidGraph, match="after its fit, not PC"):
        fs.Graph.from_pgmpy(PC())
    with pytest.raises(fs.InvalidGraph, match="not ndarray"):
        fs.Graph.from_causallearn(np.zeros((2, 2)))
    with pytest.raises(fs.InvalidGraph, match="has 'a' --o 'b', but the PAG"):
        fs.Graph.from_causallearn(general("a -o b"))
