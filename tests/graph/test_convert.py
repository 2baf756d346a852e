import copy
import pickle

import networkx
import pytest
import rustworkx

import fastsep as fs


def digraph(payloads, edges):
    result = rustworkx.PyDiGraph()
    result.add_nodes_from(payloads)
    result.add_edges_from_no_data(edges)
    return result


@pytest.mark.parametrize(
    "g",
    [
        fs.Graph(),
        fs.Graph.from_arrays(4, [2, 0], [0, 1], latent=[2]),
        fs.Graph([("B", "A")], [7], [("A", "B")], latent=7, selected="A", exposure="B"),
        fs.Graph(undirected=[("A", "B")], kind="undirected"),
    ],
    ids=repr,
)
def test_rustworkx_round_trip(g):
    back = fs.Graph.from_rustworkx(g.to_rustworkx())
    assert back == g
    assert list(back.nodes) == list(g.nodes)


@pytest.mark.parametrize(
    ("payloads", "names"),
    [(list("ABCD"), "ACD"), ([None] * 4, [0, 2, 3]), ([3, 2, 1, 0], [3, 1, 0])],
)
def test_holes_in_rustworkx_indices(payloads, names):
    source = digraph(payloads, [(0, 1), (0, 2), (3, 2)])
    source.remove_node(1)
    a, c, d = names
    g = fs.Graph.from_rustworkx(source)
    assert (list(g.nodes), g.edges()) == ([a, c, d], [(a, "->", c), (d, "->", c)])


def test_edge_types_follow_their_edges_past_a_removed_one():
    source = digraph(list("ABC"), [(0, 1), (1, 2)])
    source.add_edge(0, 2, "<->")
    source.remove_edge(0, 1)
    assert fs.Graph.from_rustworkx(source).edges() == [("B", "->", "C"), ("A", "<->", "C")]


def test_parallel_edges_and_other_payloads():
    source = digraph(list("AB"), [(0, 1), (0, 1)])
    source.add_edges_from([(0, 1, 0.5), (0, 1, {"weight": 2}), (1, 0, "<->")])
    assert fs.Graph.from_rustworkx(source).edges() == [("A", "->", "B"), ("A", "<->", "B")]


def test_editing_a_copy():
    g = fs.Graph([("U", "A"), ("A", "B")], latent="U")
    editable = g.to_rustworkx()
    editable.remove_node(0)
    editable.add_edge(1, 2, "<->")
    assert fs.Graph.from_rustworkx(editable) == fs.Graph([("A", "B")], bidirected=[("A", "B")])
    assert g == fs.Graph([("U", "A"), ("A", "B")], latent="U")


def test_keywords_replace_stored_marks():
    editable = fs.Graph([("A", "B")], latent="A").to_rustworkx()
    assert fs.Graph.from_rustworkx(editable, latent="B").latent == {"B"}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (digraph(["A", "A"], []), "two nodes are named 'A'"),
        (digraph(["A", None], []), "a str or an int, not None"),
        (digraph([{"weight": "A"}], []), "a str or an int"),
        (digraph(["A", "B"], [(0, 1), (1, 0)]), "cycle"),
        (rustworkx.PyGraph(), "not PyGraph"),
    ],
)
def test_bad_rustworkx_graphs(source, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.Graph.from_rustworkx(source)


@pytest.mark.parametrize("kind", [networkx.DiGraph, networkx.MultiDiGraph])
def test_networkx(kind):
    source = kind()
    source.add_nodes_from([("lone", {"latent": False}), ("U", {"latent": True})])
    source.add_edges_from([("U", 1), ("U", 1)], weight=2)
    g = fs.Graph.from_networkx(source)
    assert (list(g.nodes), g.edges(), g.latent) == (["lone", "U", 1], [("U", "->", 1)], {"U"})


@pytest.mark.parametrize(
    ("source", "marks", "message"),
    [
        (networkx.Graph([("A", "B")]), {}, "expected a networkx DiGraph"),
        ([("A", "B")], {}, "not list"),
        (networkx.DiGraph([((0, 0), (0, 1))]), {}, "a str or an int"),
        (networkx.DiGraph([("A", "B")]), {"hidden": "A"}, "'hidden' is no edge type or mark"),
    ],
)
def test_bad_networkx_graphs(source, marks, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.Graph.from_networkx(source, **marks)


COPIES = {
    "subgraph": lambda d: d.subgraph([0, 1, 2]),
    "edge subgraph": lambda d: d.edge_subgraph([(0, 1), (0, 2), (1, 2)]),
    "copied subgraph": lambda d: d.copy().subgraph([2, 1, 0]).copy(),
    "pickled subgraph": lambda d: pickle.loads(pickle.dumps(d.subgraph([0, 1, 2]))),
    "union": lambda d: rustworkx.union(rustworkx.PyDiGraph(), d.subgraph([0, 1, 2])),
}


@pytest.mark.parametrize("part", COPIES.values(), ids=COPIES)
@pytest.mark.parametrize("names", ["UXYW", [7, 0, 1, 2]])
def test_marks_stay_with_their_nodes(part, names):
    u, x, y, w = names
    edges = [(u, x), (u, y), (x, y)]
    editable = fs.Graph([*edges, (x, w)], latent=u, exposure=x).to_rustworkx()
    assert editable.nodes() == list(names)
    assert fs.Graph.from_rustworkx(part(editable)) == fs.Graph(edges, latent=u, exposure=x)
    assert fs.find_adjustment_set(part(editable), editable[1], editable[2]) is None


def test_composed_graphs_keep_the_marks_of_both():
    first = fs.Graph([("A", "B")], selected="B").to_rustworkx()
    first.compose(fs.Graph([("U", "X")], latent="U").to_rustworkx(), {0: (1, "<->")})
    expected = fs.Graph([("A", "B"), ("U", "X"), ("A", "<->", "X")], latent="U", selected="B")
    assert fs.Graph.from_rustworkx(first) == expected


def test_marks_are_edited_in_attrs():
    editable = fs.Graph([("A", "B")], latent="A").to_rustworkx()
    editable.attrs["latent"] = ["B"]
    for each in (editable, editable.subgraph([0, 1]), copy.deepcopy(editable)):
        assert fs.Graph.from_rustworkx(each).latent == {"B"}


def test_a_subgraph_keeps_its_kind():
    mag = fs.parse("mag { X -> Y -> W }").to_rustworkx()
    assert fs.Graph.from_rustworkx(mag.subgraph([0, 1])) == fs.parse("mag { X -> Y }")
    arrow = fs.parse("pdag { A -> C <- B }").to_rustworkx().subgraph([0, 1])
    with pytest.raises(fs.InvalidGraph, match="kind 'cpdag'"):
        fs.Graph.from_rustworkx(arrow)
    assert fs.Graph.from_rustworkx(arrow, kind="mpdag").kind == "mpdag"
    mag.compose(fs.Graph([("A", "B")]).to_rustworkx(), {})
    with pytest.raises(fs.InvalidGraph, match="kinds dag and mag"):
        fs.Graph.from_rustworkx(mag)
