"""An ensemble holds the graphs that it is given, in whatever form, and names a bad one."""

import pickle
import random
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest

import fastsep as fs
from fastsep.algorithms import cycles
from fastsep.core.members import Members
from fastsep.core.names import Names
from fastsep.engine.member_loops import are_acyclic
from fastsep.graph import stacking
from tests.kinds import drawn, graph_of, random_model

KINDS = ("dag", "admg", "chain", "undirected", "cpdag", "mpdag", "mag", "pag", "cyclic")


def graphs_of(kind, count=12, n=5, **marks):
    rng = random.Random(kind)
    return [graph_of(random_model(rng, kind, n, **marks)) for _ in range(count)]


def from_rows(graphs, seed=None, n=5, **keywords):
    """By `from_arrays`, from lists of edges. With a seed, the rows are shuffled and some repeat."""
    rows = [(i, u, v, t) for i, edges in enumerate(graphs) for u, t, v in edges]
    if seed is not None:
        rows = random.Random(seed).sample(rows + rows[::3], len(rows + rows[::3]))
    *columns, types = zip(*rows, strict=True)
    return fs.Ensemble.from_arrays(len(graphs), n, *columns, types=types, **keywords)


@pytest.fixture(params=["compiled", "numpy", "numpy in short runs"])
def each_check(request, monkeypatch):
    import_module("fastsep.engine.engine")
    if request.param != "compiled":
        monkeypatch.setattr(stacking, "_has_plain_edges", lambda *_: False)
    if "short" in request.param:
        monkeypatch.setattr(stacking, "RUN_SIZE", 40)
        monkeypatch.setattr(stacking, "_MATRIX_ROWS", 40)


def test_members_keep_their_kinds_and_marks():
    graphs = [g for kind in KINDS for g in graphs_of(kind, 3, latent=1, selected=1)]
    graphs.append(fs.Graph([(4, 1)], nodes=[3, 0, 2], exposure=4))
    e = fs.Ensemble(iter(graphs))
    assert (len(e), list(e.nodes), list(e)) == (28, [0, 1, 2, 3, 4], graphs)
    assert e.kinds.tolist() == [g.kind for g in graphs]
    assert (e[-1], e[np.int64(3)]) == (graphs[-1], graphs[3])
    assert list(e[20:2:-3]) == graphs[20:2:-3]
    assert list(e[e.kinds == "pag"]) == list(e[[21, 22, 23]]) == graphs[21:24]
    assert pickle.loads(pickle.dumps(e)) == e != e[::-1]
    with pytest.raises(IndexError, match="no member 28"):
        e[28]


@pytest.mark.parametrize("kind", KINDS)
def test_columns_give_the_same_members(kind, each_check):
    edges = [g.edges() for g in graphs_of(kind)] + [[]]
    expected = [fs.Graph(each, range(5), kind=kind, latent=[3, 1]) for each in edges]
    for seed in None, 0:
        assert list(from_rows(edges, seed, kind=kind, latent=[3, 1])) == expected


def test_kinds_are_told_as_for_one_graph(each_check):
    e = fs.Ensemble.from_arrays(2, 2, [0], [0], [1], bidirected=([1], [1], [0]), nodes=["a", "b"])
    assert list(e) == [fs.Graph([("a", "b")]), fs.Graph(bidirected=[("a", "b")])]
    unfinished = [[(0, "->", 1), (1, "--", 2)], [(0, "--", 1)], [(0, "->", 1), (2, "->", 1)]] * 3
    e = from_rows(unfinished, kind="pdag")
    assert list(e) == [fs.Graph(each, range(5), kind="pdag") for each in unfinished]
    assert e.kinds.tolist() == ["mpdag", "cpdag", "cpdag"] * 3


@pytest.mark.parametrize(
    ("kind", "convention", "codes"),
    [
        ("dag", None, {"->": (1, 0)}),
        ("dag", "column_to_row", {"->": (0, -0.5)}),
        ("cpdag", "gadjid", {"->": (1, 0), "--": (2, 2)}),
        ("cpdag", "causal_learn", {"->": (-1, 1), "--": (-1, -1)}),
        ("pag", "pcalg_pag", {"->": (2, 3), "<->": (2, 2), "o->": (2, 1), "o-o": (1, 1)}),
    ],
)
def test_a_stack_gives_the_same_members(kind, convention, codes, each_check):
    graphs = [*graphs_of(kind), fs.Graph(nodes=range(5), kind=kind)]
    stack = np.zeros((len(graphs), 5, 5))
    for matrix, g in zip(stack, graphs, strict=True):
        for u, t, v in g.edges():
            matrix[u, v], matrix[v, u] = codes[t]
    assert list(fs.Ensemble.from_adjacency(stack, convention=convention)) == graphs


@pytest.mark.parametrize(
    ("kind", "bad", "cause"),
    [
        ("dag", "a->b->c->a", "the graph has a cycle: '.' ->"),
        ("dag", "e->e", "the graph has a cycle: 'e' -> 'e'"),
        ("dag", "a<->b", "a graph of kind 'dag' cannot hold '<->'"),
        ("admg", "b<->b", "an edge joins a node to itself: 'b'"),
        ("cpdag", "a->b", "an equivalent DAG reverses 'a' -> 'b'"),
        ("mag", "a->b->c<->a", "almost directed cycle"),
        ("pag", "a o-> b o-o c", "not a valid graph of kind 'pag'"),
    ],
)
def test_the_first_bad_member_is_named(kind, bad, cause, each_check):
    edges = [g.edges() for g in graphs_of(kind)]
    edges[7] = edges[10] = [("abcde".index(u), t, "abcde".index(v)) for u, t, v in drawn(bad)]
    with pytest.raises(fs.InvalidGraph, match=f"^member 7: .*{cause}"):
        from_rows(edges, kind=kind, nodes=list("abcde"))


def test_the_compiled_check_finds_just_the_cycles():
    rng, found = np.random.default_rng(0), []
    for edges in range(300):
        u, v = rng.integers(7, size=(2, edges % 9)).astype(np.int32)
        # A member that is known to be good goes first, and leaves its lists behind.
        ends = [fs.NodeSets.from_rows([[end] * 9, each]) for end, each in enumerate((u, v))]
        drawn = Members.of(Names(range(7)), ["dag"], np.zeros(2, int), {"->": ends}, {})
        found.append(
            np.linalg.matrix_power(np.bincount(7 * u + v, None, 49).reshape(7, 7), 7).any()
        )
        assert are_acyclic(drawn) == cycles.are_acyclic(drawn) != found[-1]
    assert 0.2 < np.mean(found) < 0.8


ARRAYS, STACK = fs.Ensemble.from_arrays, fs.Ensemble.from_adjacency
NONE, LINE = [[0, 0], [0, 0]], [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: fs.Ensemble([]), "at least one member"),
        (lambda: fs.Ensemble(fs.Graph()), "a list of graphs"),
        (lambda: fs.Ensemble([fs.Graph(), NONE]), "member 1: expected a fastsep Graph"),
        (lambda: fs.Ensemble([fs.Graph([(0, 1)]), fs.Graph([(0, 2)])]), "member 1: its nodes"),
        (lambda: ARRAYS(2, 3, [0, 2], [0, 0], [1, 1]), r"member\[1\] is 2"),
        (lambda: ARRAYS(2, 3, [1, -1, 0], [0] * 3, [1] * 3), r"member\[1\] is -1"),
        (lambda: ARRAYS(2, 3, [0, 1], [0, 0], [1, 2**32 + 1]), r"member 1: targets\[1\]"),
        (lambda: ARRAYS(2, 3, [0, 1], [0], [1]), "member has 2 rows"),
        (lambda: ARRAYS(2.0, 3, [], [], []), "number of members"),
        (lambda: ARRAYS(1, 3, [0], [0], [1], types="=>"), "no edge type"),
        (lambda: ARRAYS(1, 3, [0], [0], [1], types="--"), "say which with `kind`"),
        (lambda: ARRAYS(1, 3, [0], [0], [1], latnet=0), "'latnet' is no mark"),
        (lambda: STACK(NONE), "shape"),
        (lambda: STACK([NONE, [[0]]]), "same shape"),
        (lambda: STACK([NONE, NONE, [[0, np.nan], [0, 0]]]), "member 2: .*NaN"),
        (lambda: STACK([NONE, LINE], ["a", "b"], convention="gadjid"), "member 1: between 'a'"),
        (lambda: STACK([NONE], convention="mine"), "^unknown convention"),
    ],
)
def test_bad_input_gets_its_cause(make, cause):
    with pytest.raises(fs.InvalidGraph, match=cause):
        make()


def test_the_callers_arrays_are_copied():
    member, u, v = np.array([[0, 1], [0, 1], [1, 0]], np.int32)
    e = ARRAYS(2, 2, member, u, v)
    member[:] = u[:] = v[:] = 7
    assert [g.edges() for g in e] == [[(0, "->", 1)], [(1, "->", 0)]]


def test_building_compiles_nothing():
    program = (
        "import fastsep as fs, sys; fs.Ensemble(fs.Ensemble.from_arrays(2, 2, [1], [1], [0]));"
        "fs.Ensemble.from_adjacency([[[0, 1], [0, 0]]]); assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
