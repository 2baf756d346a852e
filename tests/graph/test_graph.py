import copy
import itertools
import pickle

import numpy as np
import pytest

import fastsep as fs
from fastsep.graph import validation


def test_nodes_come_as_listed_and_then_as_met():
    g = fs.Graph([("C", "A"), ("D", "B")], nodes=["B", "lone"], bidirected=[("E", "A")])
    assert list(g.nodes) == ["B", "lone", "C", "A", "D", "E"]


def test_repeated_edges_count_once():
    g = fs.Graph([("A", "B")] * 2, bidirected=[("A", "B"), ("B", "A")])
    assert g.edges() == [("A", "->", "B"), ("A", "<->", "B")]


def test_edges_read_back():
    g = fs.Graph([("A", "B")], bidirected=[("B", "C")])
    assert fs.Graph(g.edges()) == g


def test_edges_may_be_any_iterable():
    expected = [(0, "->", 1), (1, "->", 2)]
    for edges in (np.array([[0, 1], [1, 2]]), ([i, i + 1] for i in range(2)), {(1, 2), (0, 1)}):
        assert fs.Graph(edges).edges() == expected


def test_a_string_is_one_name():
    g = fs.Graph(nodes="age", latent="age")
    assert (list(g.nodes), g.latent) == (["age"], {"age"})


def test_a_number_and_its_text_are_different_names():
    assert list(fs.Graph([(1, "1")]).nodes) == [1, "1"]


def test_numpy_scalars_become_plain_names():
    g = fs.Graph([(np.int64(5), np.str_("B"))])
    assert [type(name) for name in g.nodes] == [int, str]


def test_the_empty_graph():
    for g in (fs.Graph(), fs.Graph.from_arrays(0, [], [])):
        assert (len(g.nodes), g.edges(), g.kind) == (0, [], "dag")


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        ({"edges": [("A", "B")], "latent": "A"}, "dag"),
        ({"bidirected": [("A", "B")]}, "admg"),
        ({"edges": [("A", "B")], "kind": "admg"}, "admg"),
        ({"undirected": [("A", "B")], "kind": "undirected"}, "undirected"),
    ],
)
def test_kind(arguments, kind):
    assert fs.Graph(**arguments).kind == kind


@pytest.mark.parametrize("mark", ["latent", "selected", "exposure", "outcome", "adjusted"])
def test_marks(mark):
    assert getattr(fs.Graph([("A", "B")], **{mark: ["B", "B"]}), mark) == {"B"}
    assert fs.Graph([("A", "B")], **{mark: "B"}) != fs.Graph([("A", "B")])
    with pytest.raises(fs.InvalidGraph, match=f"{mark}: unknown node 'Agee'; did you mean 'Age'"):
        fs.Graph([("Age", "B")], **{mark: "Agee"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"edges": ["AB"]}, "an edge is"),
        ({"edges": [("A",)]}, "an edge is"),
        ({"edges": [("A", "=>", "B")]}, "an edge is"),
        ({"edges": [("A", "B", {"weight": 1})]}, "an edge is"),
        ({"edges": [{"A", "B"}]}, "which way"),
        ({"edges": [("A", 1.0)]}, "a str or an int, not 1.0"),
        ({"edges": [("A", True)]}, "a str or an int, not True"),
        ({"edges": [("A", None)]}, "a str or an int, not None"),
        ({"nodes": b"AB"}, "a str or an int"),
        ({"bidirected": [("A", "A")]}, "'A' <-> 'A'"),
        ({"undirected": [("A", "B")]}, "say which with `kind`"),
        ({"bidirected": [("A", "B")], "kind": "dag"}, "cannot hold '<->'"),
        ({"kind": "tree"}, "'tree' is not supported"),
    ],
)
def test_bad_graphs(arguments, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.Graph(**arguments)


def test_equality_ignores_order_but_not_direction():
    g = fs.Graph([("A", "B")], bidirected=[("B", "C")])
    same = fs.Graph([("A", "B")], nodes=["C", "B"], bidirected=[("C", "B")])
    assert g == same
    assert hash(g) == hash(same)
    assert g != fs.Graph([("B", "A")], bidirected=[("B", "C")])
    assert g != fs.Graph(g.edges(), nodes="D")


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))])
def test_copies_keep_order_and_stay_read_only(clone):
    g = fs.Graph([("B", "A")], bidirected=[("A", 3)], latent=3)
    twin = clone(g)
    assert (twin, twin.nodes) == (g, g.nodes)
    assert not twin.structure.edges["->"][0].flags.writeable


def test_a_graph_cannot_be_changed():
    sources, targets, latent = (np.array(a, np.int32) for a in ([0, 1], [1, 2], [1]))
    g = fs.Graph.from_arrays(3, sources, targets, latent)
    sources[:] = targets[:] = latent[:] = 0
    g.edges().clear()
    assert (g.edges(), g.latent) == ([(0, "->", 1), (1, "->", 2)], {1})
    with pytest.raises(AttributeError):
        g.latent = ()
    with pytest.raises(ValueError, match="read-only"):
        g.structure.edges["->"][0][0] = 2


@pytest.mark.parametrize("dtype", ["i1", "u1", "i4", ">i4", "i8", "u8"])
def test_from_arrays_takes_any_integer_type(dtype):
    edges = np.array([[2, 0], [2, 1]], dtype)
    g = fs.Graph.from_arrays(4, edges[:, 0], edges[:, 1], {2}, bidirected=([3], [0]))
    assert g == fs.Graph([(2, 0), (2, 1)], bidirected=[(0, 3)], latent=2)
    assert list(g.nodes) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((3, [0, 3], [1, 2]), r"sources\[1\] is 3"),
        ((3, [0], [-1]), r"targets\[0\] is -1"),
        ((3, [0], [2**32 + 1]), "4294967297"),
        ((3, [0], np.array([2**64 - 1], np.uint64)), "18446744073709551615"),
        ((3, [0], [2**70]), "integers"),
        ((3, [0.0], [1.5]), "integers"),
        ((3, [False], [True]), "integers"),
        ((3, [[0]], [[1]]), "flat"),
        ((3, [0, 1], [2]), "2 sources but 1 targets"),
        ((3, [0], [1], [3]), r"latent\[0\] is 3"),
        ((3, [0], [1], np.array([True, False, True])), "integers"),
        ((-1, [], []), "number of nodes"),
        ((2.5, [], []), "number of nodes"),
    ],
)
def test_bad_arrays(arguments, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.Graph.from_arrays(*arguments)


@pytest.mark.parametrize("n", [validation.MAX_NODES + 1, 2**40])
def test_too_many_nodes_are_refused_before_any_is_made(n):
    with pytest.raises(fs.LimitExceeded, match="limit"):
        fs.Graph.from_arrays(n, [], [])


def test_a_table_of_edges_is_refused_with_the_way_to_give_it():
    table = pytest.importorskip("pandas").DataFrame({"from": ["a"], "to": ["b"]})
    with pytest.raises(fs.InvalidGraph, match="zip"):
        fs.Graph(table)


def test_names_that_only_look_alike_are_told_apart_in_errors():
    with pytest.raises(fs.InvalidQuery, match=r"'Gro\\u0308\\xdfe'; did you mean 'Größe'"):
        fs.ancestors(fs.Graph([("Größe", "b")]), "Gro\u0308ße")


@pytest.mark.parametrize("nodes", [range(4), "abcd"])
def test_hashes_tell_graphs_apart_whatever_the_order_of_nodes(nodes):
    pairs, hashes = list(itertools.combinations(nodes, 2)), set()
    for types in itertools.product((None, "->", "<->"), repeat=len(pairs) - 1):
        edges = [(u, type, v) for (u, v), type in zip(pairs, types, strict=False) if type]
        for latent in ((), nodes[0], nodes[1]):
            g, same = (fs.Graph(edges, list(n), latent=latent) for n in (nodes, nodes[::-1]))
            assert hash(g) == hash(same)
            hashes.add(hash(g))
    assert len(hashes) == 3**6
    assert hash(fs.Graph([pairs[0]])) != hash(fs.Graph([pairs[0][::-1]]))
    assert hash(fs.Graph.from_arrays(2, [1], [0])) == hash(fs.Graph([(1, 0)]))
