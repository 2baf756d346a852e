"""What is written reads back the same, here and in other tools, or is not written."""

import csv
import re
from itertools import combinations, pairwise

import networkx
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

import fastsep as fs
from fastsep.core.structure import MARKS
from tests.corpus import graph_of

WHOLE = [".dagitty", ".dot", ".graphml"]
ALL = [*WHOLE, ".csv", ".tsv", ".tetrad"]
AWKWARD = ["", " ", "NA", "001", "source", "target", "node", "graph", "edge", "strict", "dag {"]
AWKWARD += [
    "a\\",
    'a\\"',
    "a_",
    "\\n",
    "=1+1",
    "'=1'",
    "'",
    "#",
    "sep=;",
    "->",
    "o",
    "(a)",
    "dd",
    "1.",
]
AWKWARD += ["\ufeff", "n0", "&amp;", "a\rb", "a\n", "-1", "kind", "%41", "a ", "\x85", "Größe", "0"]

COLLIDER = [("a", "c"), ("b", "c")]
KINDS = [
    fs.Graph(COLLIDER, kind="cyclic"),
    fs.Graph([*COLLIDER, ("c", "a"), ("b", "b")], bidirected=[("a", "c")], kind="cyclic"),
    *(fs.Graph(COLLIDER, kind=kind) for kind in ("chain", "cpdag", "mpdag", "mag")),
    *(fs.Graph(undirected=COLLIDER, kind=kind) for kind in ("chain", "cpdag", "mpdag", "mag")),
    fs.Graph([("a", "o->", "c"), ("b", "o->", "c"), ("c", "d"), ("e", "o-o", "f")]),
    fs.Graph([("a", "--o", "e")], undirected=[("a", "b"), ("b", "c"), ("c", "d"), ("d", "a")]),
]

names = (
    st.sampled_from(AWKWARD) | st.text("ab \\\"',;\t\n=#[]<>-o:", max_size=4) | st.text(max_size=5)
)


@st.composite
def graphs(draw, marks=()):
    nodes = draw(st.lists(names, max_size=6, unique=True))
    pairs = list(combinations(nodes, 2))

    def some(items):
        return draw(st.lists(st.sampled_from(items), max_size=5)) if items else []

    return fs.Graph(some(pairs), nodes, some(pairs), **{mark: some(nodes) for mark in marks})


@pytest.fixture(scope="module")
def again(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")

    def write_and_read(g, suffix):
        fs.write(g, folder / f"g{suffix}")
        return fs.read(folder / f"g{suffix}")

    return write_and_read


@settings(derandomize=True, deadline=None, max_examples=200)
@given(graphs(MARKS))
@example(fs.Graph(pairwise(AWKWARD), ["\0", "\ud800", "\uffff"]))
def test_any_names_and_marks_survive(again, g):
    for suffix in WHOLE:
        back = again(g, suffix)
        assert back == g
        assert back.nodes == g.nodes


@settings(derandomize=True, deadline=None, max_examples=200)
@given(graphs())
@example(fs.Graph(pairwise(AWKWARD)))
@example(fs.Graph([("source", "target")]))
def test_any_names_survive_an_edge_list(again, g):
    assume("\0" not in "".join(g.nodes))
    assert again(g, ".csv") == again(g, ".tsv.gz") == g


@settings(derandomize=True, deadline=None, max_examples=300)
@given(graphs(["latent"]))
def test_tetrad_keeps_a_name_or_refuses_it(again, g):
    try:
        back = again(g, ".tetrad")
    except fs.InvalidGraph as error:
        assert "cannot hold the name" in str(error)
        assert not all(re.fullmatch(r"[\w.]+", name) for name in g.nodes)
    else:
        assert back == g


@pytest.mark.parametrize("suffix", WHOLE)
def test_places_survive(again, suffix):
    g = fs.parse('dag { a [pos="-0.125,1e-07"] b c [pos="3,4"] }')
    assert again(g, suffix).layout == {"a": (-0.125, 1e-7), "c": (3, 4)}


@pytest.mark.parametrize("suffix", [*WHOLE, ".tetrad"])
@pytest.mark.parametrize(
    "g",
    [
        fs.Graph([("a", "b")], kind="admg"),
        fs.Graph(undirected=[("a", "b")], kind="undirected"),
        fs.Graph([("a", "b")], latent="a", selected="b"),
        *KINDS,
    ],
    ids=repr,
)
def test_kinds_and_selection_survive(again, suffix, g):
    assert again(g, suffix) == g


@pytest.mark.parametrize("g", KINDS, ids=repr)
def test_an_edge_list_never_comes_back_as_another_kind(g, tmp_path):
    path, types = tmp_path / "g.csv", {type for _, type, _ in g.edges()}
    if types == {"->"}:
        with pytest.raises(fs.InvalidGraph, match="cannot hold the kind"):
            fs.write(g, path)
        return
    fs.write(g, path)
    assert fs.read(path, kind=g.kind) == g
    if g.kind == "cyclic" or ("--" in types and g.kind != "pag"):
        with pytest.raises(fs.InvalidGraph, match="`kind`"):
            fs.read(path)


@pytest.mark.parametrize("suffix", ALL)
def test_integer_names_come_back_as_text(again, suffix):
    assert again(fs.Graph.from_arrays(2, [0], [1]), suffix) == fs.Graph([("0", "1")])
    with pytest.raises(fs.InvalidGraph, match="1 and '1' would be one node"):
        again(fs.Graph([(1, "1")]), suffix)


@pytest.mark.parametrize(
    ("g", "name", "message"),
    [
        (graph_of("u->x", latent="u"), "g.csv", "latent mark of 'u'"),
        (fs.Graph([("x", "s")], selected="s"), "g.csv", "selected mark of 's'"),
        (fs.Graph([("a b", "c")]), "g.tetrad", "the name 'a b'"),
        (graph_of("a->b"), "g.bif", "bif is only read"),
        (graph_of("a->b"), "g.txt", "no suffix of a format"),
    ],
)
def test_a_refused_write_leaves_the_old_file(g, name, message, tmp_path):
    (tmp_path / name).write_text("old")
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.write(g, tmp_path / name)
    assert (tmp_path / name).read_text() == "old"


def test_no_cell_is_a_formula(tmp_path):
    fs.write(
        fs.Graph([("=1+1", "@x"), ("+a", "-b")], bidirected=[("-1", "\tc")]), tmp_path / "g.csv"
    )
    with (tmp_path / "g.csv").open(newline="") as file:
        assert list(csv.reader(file))[1:] == [
            ["'=1+1'", "'@x'", "directed"],
            ["'+a'", "'-b'", "directed"],
            ["-1", "'\tc'", "bidirected"],
        ]


def test_networkx_reads_the_graphml(tmp_path):
    g = fs.Graph([("<u>", 'Größe & "x"')], latent="<u>")
    fs.write(g, tmp_path / "g.graphml")
    assert fs.Graph.from_networkx(networkx.read_graphml(tmp_path / "g.graphml")) == g
