"""Texts in the forms that R, DoWhy, Hugin and GeNIe write."""

import networkx
import pytest

import fastsep as fs
from tests.corpus import graph_of

PLAIN = graph_of("u->x, u->y, x->y")
LATENT = graph_of("u->x, u->y, x->y", latent="u")
MODEL = "dag { u -> x -> y <- u }"
CLASS = """class Fork
{
  inputs = ();  node_size = (80 40);
  HR_Desc = "a; {fork}";
  discrete node u { states = ("a" "b"); position = (1 2); }
  decision x { }
  utility y { }
  potential (u) { data = (0.5 0.5); }
  potential (x | u) { }
  potential (y | x u) { data = ((1 0) (0 1)); }
} % class Fork
"""
XDSL = """<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="Fork"><nodes>
  <cpt id="u"><state id="a"/><probabilities>1</probabilities></cpt>
  <deterministic id="x"><parents>u</parents></deterministic>
  <noisymax id="y"><parents>u x</parents></noisymax>
</nodes><extensions><genie><submodel id="s">
  <node id="u"><name>A cause</name><position>1 2 3 4</position></node>
</submodel></genie></extensions></smile>"""
TEXTS = {
    "write.csv with a root": '"","child","parent"\n"1","u",NA\n"2","x","u"\n"3","y","x"\n'
    '"4","y","u"\n',
    "write.table with a root": '"child" "parent"\n"u" NA\n"x" "u"\n"y" "x"\n"y" "u"\n',
    "quoted names under bare titles": 'from;to\nNA;"u"\n"u";"x"\n"u";"y"\n"x";"y"\n"y";NULL',
    "dagitty's edges": '"v","w","e","x","y"\n"u","x","->",NA,NA\n"u","y","->",NA,NA\n'
    '"y","x","<-",NA,NA\n',
    "write.table of some of them": '"v" "w" "e" "x" "y"\n"2" "u" "x" "->" NA NA\n'
    '"3" "u" "y" "->" NA NA\n"7" "x" "y" "->" NA NA\n',
    "ggdag through readr": "name,x,y,direction,to,xend,yend\nu,0,1,->,x,1,1\nu,0,1,->,y,2,0\n"
    "x,1,1,->,y,2,0\ny,2,0,NA,NA,NA,NA\n",
    "node and parent": "node,parent\nx,u\ny,u\ny,x\nu,\n",
    "bnlearn's printed arcs": '     from to \n[1,] "u"  "x"\n[2,] "u"  "y"\n[3,] "x"  "y"\n',
    "a node before a group": "dagitty('u\n{x} -> y; u -> x; u -> y')",
    "igraph's DOT": "digraph { 0 [name=u] 1 [name=x] 2 [name=y] 0 -> 1 -> 2; 0 -> 2 }",
    "DoWhy's GML": 'graph[directed 1node[ id "u" label "u"]node[ id "x" label "x"] node[id "y"]'
    'edge[source "u" target "x"]edge[source "u" target "y"]edge[source "x" target "y"]]',
    "R script": f'g <- dagitty("{MODEL}")\ns <- adjustmentSets(g, "x", "y")[[1]]\n'
    "for (v in s) { print(v) }  # x -> y\n",
    "R script with an old graph": f"# g <- dagitty('dag {{ a }}')\ng = dagitty('\n{MODEL}\n') -> h",
    "R script with bare statements": 'g <- dagitty::dagitty("u -> x -> y <- u")\nk <- 1\n',
    "R's raw string": 'g <- dagitty(r"(dag { "u" -> x -> y <- u })")\nk <- 1\n',
    "dput": r'structure("dag {\n\"u\" # first\nu -> x\nu -> y\nx -> y\n}\n", class = "dagitty")',
    "Python script": 'graph = """digraph { "u" -> x -> y; u -> y }"""\nrows = [1]\n',
    "Hugin class": CLASS,
    "XDSL": XDSL,
}
MARKED = {
    "R's latents": f'g <- dagitty("{MODEL}")\nlatents(g) <- c("u")  # hidden\nlatents(g)\n',
    "R's latents, later": f's <- "{MODEL}"\ng <- dagitty(s)\nlatents(g) <<- "u"\n',
    "dagitty's short marks with values": "dag { u [u=1] u -> x -> y <- u }",
    "dagitty's empty value": 'dag { u [latent=""] u -> x -> y <- u }',
    "ggdag's status": '"name","direction","to","status"\n"u","->","x","latent"\n'
    '"u","->","y","latent"\n"x","->","y",NA\n"y",NA,NA,NA\n',
}


@pytest.mark.parametrize("name", TEXTS | MARKED)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_tools_write(name, line_end):
    text = (TEXTS | MARKED)[name].replace("\n", line_end)
    assert fs.parse(text) == (LATENT if name in MARKED else PLAIN)


def test_places_in_networks():
    assert fs.parse(CLASS).layout == fs.parse(XDSL).layout == {"u": (1, 2)}


def test_causal_learns_printed_edges():
    assert fs.parse("a o-> c\nb o-> c\nc --> d\n") == fs.parse("pag { a @-> c <-@ b  c -> d }")


def test_na_as_a_name():
    assert fs.parse('"child","parent"\n"a","NA"\n"b",NA\n') == fs.Graph([("NA", "a")], "b")
    assert fs.parse('"child","parent"\n1,NA\n2,1\n3,NA\n') == fs.Graph([("1", "2")], "3")
    assert fs.parse('child,parent\na,"NA"\nb,"NA"\n') == fs.Graph([("NA", "a"), ("NA", "b")])
    assert fs.parse('source,target\nNA,"a,b"\n').edges() == [("NA", "->", "a,b")]
    assert fs.parse('"from","to"\n"a,NA,b",NA\n').nodes == ("a,NA,b",)


def test_an_arc_each_way():
    arcs = [("a", "b"), ("b", "a"), ("b", "c"), ("d", "c")]
    expected, digraph = fs.parse("pdag { a -- b -> c <- d }"), networkx.DiGraph(arcs)
    assert fs.Graph.from_networkx(digraph, kind="cpdag") == expected
    for text in (
        "from,to\n" + "\n".join(map(",".join, arcs * 2)),
        "digraph { a -> b -> {a c}; d -> c }",
        "\n".join(networkx.generate_gml(digraph)),
        "\n".join(networkx.generate_graphml(digraph)),
    ):
        assert fs.parse(text, kind="cpdag") == fs.parse(text, kind="pdag") == expected
        with pytest.raises(fs.InvalidGraph, match=r"cycle: 'a' -> 'b' -> 'a'.*`kind`"):
            fs.parse(text)
        with pytest.raises(fs.InvalidGraph, match="cycle"):
            fs.parse(text, kind="mag")


def test_bidirected_edges_in_dagittys_old_syntax():
    text = "m 1\nx 1\ny 1\n\nm x y\nx m m y\ny x\n"
    assert fs.parse(text) == graph_of("x->m->y, x<->m, x<->y")


@pytest.mark.parametrize("delimiter", " ,")
def test_edge_types_in_the_lists_of_networkx(delimiter):
    edges = [("a", "b", {"w": 2, "type": "<->"}), ("b", "c", {})]
    text = "\n".join(networkx.generate_edgelist(networkx.DiGraph(edges), delimiter))
    assert fs.parse(text) == graph_of("a<->b, b->c")


def test_marks_by_keyword_add_to_the_files(tmp_path):
    expected = fs.Graph(PLAIN.edges(), latent=["u", "x"], selected="y")
    for name in ("g.dagitty", "g.npz"):
        fs.write(LATENT, tmp_path / name)
        assert fs.read(tmp_path / name, latent="x", selected=["y"]) == expected
    assert fs.parse("[u][x|u][y|u:x]", latent={"u"}) == LATENT
    with pytest.raises(fs.InvalidGraph, match="latent: unknown node 'U'; did you mean 'u'"):
        fs.parse(MODEL, latent="U")


def test_xml_names_its_own_encoding(tmp_path):
    text = XDSL.replace("8859-1", "8859-2").replace('"y"', '"łoś"')
    (tmp_path / "g").write_text(text, "iso-8859-2")
    assert fs.read(tmp_path / "g").nodes == ("u", "x", "łoś")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target,lag\nrain,flow,1\nrain,silt,1\n", "line 2, column 3: 'lag' is '1'"),
        ("node1,node2,time_lag\na,b,0\nb,a,3\n", "line 3, column 3: 'time_lag' is '3'"),
        ("From;Lag (days);To\na;0,5;b\n", "time lags"),
        ("a b {'lag': 1}\nb c {}\n", "time lags"),
        (XDSL.replace("<extensions>", "<dynamic/><extensions>"), "time lags"),
        ("child,parent\na,NA\nb,a\nc,NA\n", "line 2, column 2: is 'NA' a node, or no value"),
        ("child,parent\na,NA\nb,NA\nc,d\n", "is 'NA' a node, or no value"),
        ("from,to,is_latent\na,b,TRUE\n", "'is_latent' is not read.*--latent"),
        ("from,to,tau\nrain,flow,1\n", "time lags"),
        ("node,parents\nc,a;b\n", "is 'a;b' one node"),
        ("from,to,source_observed\na,b,no\n", "'source_observed' is not read.*--latent"),
        ("  model:\n    [partially directed graph]\n  nodes: 5\n", r"arcs\(g\)"),
        ("  model:\n    [undirected graph]\n  nodes: 5\n", r"arcs\(g\)"),
        ("[partially directed graph]\n", r"arcs\(g\)"),
        (f'g <- dagitty("{MODEL}")\nlatents(g) <- hidden\n', "line 2, column 1: this code marks"),
        (f'g <- dagitty("{MODEL}")\n"u" -> latents(g)\n', "this code marks"),
        ("0,-1,0\n1,0,1\n0,-1,0\n", "convention.*causal_learn"),
        ("a,b,c\n0,2,0\n3,0,3\n0,2,0\n", "convention.*pcalg_pag"),
        ("[[0 1]\n [0 0]]", "NumPy"),
        (f'g <- dagitty("{MODEL}")\nlatents(h) <- "u"\n', "this code marks"),
        (f'g <- dagitty("{MODEL}")\nlatents(g) <- "v"\n', "no node 'v'"),
        (f'g <- dagitty("{MODEL}")\nh <- dagitty("{MODEL}")\n', "line 2.*a second graph"),
        ("g <- dagitty('dag { a -> b } b -> c }')", "more follows"),
        ('g <- dagitty(paste("dag { a -> b", "b -> c }"))', "expected '}'"),
        (CLASS.replace("decision x", "instance x : Other ()"), "`instance` nodes are not read"),
        (CLASS + CLASS, "one class to a file"),
        (CLASS[: CLASS.index("potential (y")], "found the end of the text"),
        ("dga { a -> b }", "'dga' is no type of graph; did you mean `dag`"),
        ("dgraph G\n{\na -> b\n}", "did you mean `digraph`"),
        ("admg {\na <-> b\n}", "'admg' is no type of graph"),
        ("netwrok n {\n}\nvariable a {}", "did you mean `network`"),
        ("dag { u [latnet] }", "column 7: 'latnet' is no mark; did you mean 'latent'"),
        ("dag { u [adjust] }", "did you mean 'adjusted'"),
        ("grpah [ directed 1 ]", "did you mean `graph`"),
        ("graph [ directd 1 ]", "did you mean `directed`"),
        ("graph [ node [id 1] node [id 2] egde [source 1 target 2] ]", "did you mean `edge`"),
        ("<graphml><graph><egde/></graph></graphml>", "did you mean <edge>"),
        ("Graph Node:\na;b\n\nGraph Edges:\n1. a --> b\n", "`Graph Nodes:`"),
        ("g <- dagify(y ~ x + u,\n  x ~ u)\n", "ggdag's dagify"),
        ("# a model\nu=~x\nu=~y\ny~x\n", "lavaan"),
        ("y ~ x + u\nx ~ u\n", "lavaan"),
        ("y ~ x\nx ~ u\n", "lavaan"),
        ("\\node (v0) at (3,-3) {L};\n\\draw [->] (v1) edge (v2);\n", "TikZ"),
        ("[('u','x'),('u','y')]", "Python list"),
        ("[('u','x')]", "Python list"),
        ('{"nodes": [{"id": 1}], "edges": []}', "JSON"),
        ('[["u", "x"], ["u", "y"]]', "JSON"),
        ("*Vertices 3\n*Arcs\n1 2\n1 3\n", "Pajek"),
        ("graph TD\n  a --> b\n  b --> c\n", "Mermaid"),
        ("<!DOCTYPE html>\n<html><br></html>", "web page"),
    ],
)
def test_the_cause_is_named(text, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.parse(text)


@pytest.mark.parametrize(
    "g",
    [
        graph_of("a->b, a<->b, b<->c", latent="c"),
        fs.parse("pdag { a -- b -> c <- d }"),
        fs.parse("mag { a -> b <-> c }"),
        fs.parse("pag { a o-> c <-o b  d o-o e }"),
        fs.parse("graph { a -- b }"),
        fs.Graph([("a\nb", "c")], selected="c"),
    ],
    ids=repr,
)
def test_networkx_reads_our_graphml_whole(g, tmp_path):
    fs.write(g, path := tmp_path / "g.graphml")
    theirs = networkx.read_graphml(path)
    assert fs.Graph.from_networkx(theirs) == g
    if any(type in ("<->", "--") for _, type, _ in g.edges()):
        assert not networkx.is_directed_acyclic_graph(theirs)
    networkx.write_graphml(theirs, path)
    assert fs.read(path) == g


@pytest.mark.parametrize(
    "text", ["  from to\n1 a <NA>\n2 b <NA>\n3 c a\n", "from\tto\n\\N\ta\n\\N\tb\nc\ta\n"]
)
def test_what_r_prints_and_databases_dump_for_no_value(text):
    assert fs.parse(text) == fs.Graph([("c", "a")], nodes=["a", "b", "c"])


def test_a_name_that_looks_like_no_value_is_written_as_a_name(tmp_path):
    g = fs.Graph([("<NA>", "\\N"), ("'<NA>'", "NA")])
    fs.write(g, tmp_path / "g.csv")
    assert fs.read(tmp_path / "g.csv") == g


def test_prose_after_a_graph_may_cite():
    assert fs.parse("dag { a -> b }\nSee [1].") == fs.Graph([("a", "b")])
    with pytest.raises(fs.InvalidGraph, match="more follows"):
        fs.parse("dag { a -> b } a [latent]")
