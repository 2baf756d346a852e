"""Graphs from matrices and columns in memory."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fastsep as fs
from tests.graph.test_adjacency import CODED

DAG = fs.Graph([(0, 2), (1, 2)])
ONES = np.array([[0, 0, 1], [0, 0, 1], [0, 0, 0]])
FORMS = [np.array, np.asfortranarray, np.ndarray.tolist, sparse.csr_array, sparse.coo_matrix]


@pytest.mark.parametrize("form", FORMS)
def test_each_convention_reads_as_in_a_file(form):
    for convention, g, text in CODED:
        matrix = form(np.loadtxt(text.splitlines(), np.int8, delimiter=","))
        assert fs.Graph.from_adjacency(matrix, list("0123"), convention=convention) == g
        with pytest.raises(fs.InvalidGraph, match=convention):
            fs.Graph.from_adjacency(matrix)
    for matrix in (ONES, ONES > 0, ONES * -0.3):
        assert fs.Graph.from_adjacency(form(matrix)) == DAG
        assert fs.Graph.from_adjacency(form(matrix.T), convention="column_to_row") == DAG
    assert fs.Graph.from_adjacency(form(ONES), list("abc"), latent="b").latent == {"b"}
    lines = fs.Graph.from_adjacency(form(ONES + ONES.T), kind="cpdag")
    assert lines.edges() == [(0, "--", 2), (1, "--", 2)]


def test_a_sparse_matrix_means_its_dense_form_and_is_left_alone():
    matrix = sparse.coo_array(([1, 1, 0, 1, -1], ([0, 1, 2, 0, 0], [2, 2, 0, 1, 1])))
    assert fs.Graph.from_adjacency(matrix) == DAG
    assert matrix.nnz == 5


def test_a_data_frame_goes_by_its_names():
    frame, g = pd.DataFrame(ONES, list("abc"), list("abc")), fs.Graph([("a", "c"), ("b", "c")])
    assert fs.Graph.from_adjacency(frame[::-1]) == g
    assert fs.Graph.from_adjacency(frame.reset_index(drop=True)) == g


@pytest.mark.parametrize(
    ("matrix", "nodes", "message"),
    [
        ([[0, np.nan], [0, 0]], ["a", "b"], "NaN in row 'a' and column 'b'"),
        (sparse.csr_array([[0, np.nan], [0, 0]]), None, "NaN"),
        (np.ma.masked_equal(ONES, 1), None, "NaN"),
        ([[0, None], [0, 0]], None, "NaN"),
        (ONES[:2], None, "square"),
        ([[0, 1], [0]], None, "square"),
        ([["0", "1"], ["0", "0"]], None, "real numbers"),
        (ONES, ["a", "b"], "2 names for 3 nodes"),
        (ONES, {"a", "b", "c"}, "which row"),
        (np.eye(2), None, "cycle"),
        (pd.DataFrame(ONES, list("abd"), list("abc")), None, "named as its columns"),
    ],
)
def test_a_bad_matrix_is_refused(matrix, nodes, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.Graph.from_adjacency(matrix, nodes)


def test_arrays_take_every_edge_type():
    for _, g, _ in CODED:
        u, types, v = zip(*g.edges(), strict=True)
        made = fs.Graph.from_arrays(4, [*map(int, u)], [*map(int, v)], types=types, kind=g.kind)
        assert made == fs.Graph(
            [(int(a), t, int(b)) for a, t, b in g.edges()], range(4), kind=g.kind
        )
    line = fs.Graph(undirected=[(0, 1)], kind="cpdag")
    assert fs.Graph.from_arrays(2, [], [], undirected=([1], [0]), kind="cpdag") == line
    assert fs.Graph.from_arrays(2, [1], [0], types="--", kind="cpdag") == line
    for types, message in ((["->"] * 2, "2 types"), (["=>"], "no edge type"), ("<->", "not both")):
        with pytest.raises(fs.InvalidGraph, match=message):
            fs.Graph.from_arrays(2, [0], [1], types=types, bidirected=([0], [1]))


def test_a_one_each_way_is_a_loop_in_a_cyclic_graph():
    matrix = np.array([[0, 1, 0], [1, 0, 1], [0, 0, 0]])
    loop = fs.Graph([(0, 1), (1, 0), (1, 2)], kind="cyclic")
    for form in FORMS:
        assert fs.Graph.from_adjacency(form(matrix), kind="cyclic") == loop
    assert fs.Graph.from_adjacency(matrix.T, convention="column_to_row", kind="cyclic") == loop
    assert fs.Ensemble.from_adjacency([ONES, matrix], kind="cyclic")[1] == loop
    assert fs.parse("a,b\n0,1\n1,0", "matrix", kind="cyclic").edges()[1] == ("b", "->", "a")
    with pytest.raises(fs.InvalidGraph, match=r'a 1 each way.*kind="cyclic"'):
        fs.Graph.from_adjacency(matrix)
    with pytest.raises(fs.InvalidGraph, match="cannot hold '--'"):
        fs.Graph.from_adjacency([[0, 2], [2, 0]], convention="gadjid", kind="cyclic")
