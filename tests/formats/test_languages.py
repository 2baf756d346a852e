"""The formats that have a grammar: what they say, and where they go wrong."""

import networkx
import pytest

import fastsep as fs
from tests.corpus import graph_of

FORK = graph_of("u->x, u->y, x->y", latent="u")
GRAPHML = '<graphml xmlns:y="y">{}<graph edgedefault="directed">{}</graph></graphml>'

SPELLINGS = {
    "dagitty": "dag { u [latent] u -> x -> y y <- u }",
    "short marks": "dag{u[u] u->{x->y}}",
    "bom, crlf and comments": "\ufeff# fork\r\ndag {\r\nu [unobserved] // u\r\nu->{x y} x->y }",
    "cr": "dag {\ru [latent] # hidden\ru -> x\ru -> y\rx -> y\r}",
    "in R code": "library(dagitty)\ng <- dagitty('dag { u [latent]; x <- u -> y <- x }')\n",
    "in prose": "Our model, it's this:\n```\ndag { u [l] u->{x->y} }\n```\nThat's all.",
    "bare": "u [latent]\nu -> x; u -> y\nx -> y\n",
    "bare, on one line": "u[latent] x -> y  x <- u -> y",
    "bare, after a comment": "# fork\nx; y; u [latent]; u -> {x y} x -> y",
    "bare, after names": "x y u; u -> x -> y <- u u [latent]",
    "old dagitty": "u U @0,0\nx 1 @1,1\ny 1 @2,1\n\nu x y @1,2\nx y\n",
    "old dagitty without places": "u U\nx 1\ny 1\n\nu x y\nx y\n",
    "dot": 'strict DiGraph "G" { u [observed="no"]; u -> x, y; x:e -> y:port:w [weight=1e-05] }',
    "dot defaults": "digraph { {node [latent=true] u} edge [dir=back] {x y} -> u; y -> x }",
    "dot subgraphs": "digraph { subgraph s {x} u [latent=1] u -> subgraph s {x -> y} }",
    "dot strings": 'digraph { "u" [latent=yes, label=<a<b>c</b>>]; "" + "u" -> {"\\\nx" -> y} }',
    "dot invisible": "digraph { u [latent=true]; u -> {x -> y}; y -> u [style=invis] }",
    "dot links": 'digraph { u [latent=true]; x [target="_top", latent=false]; u -> {x -> y} }',
    "dot unset": 'digraph { node [latent="", observed=""] u [latent=true] u -> {x -> y} }',
    "dot reopened": "digraph { subgraph s {edge [dir=back] x -> u} subgraph s {y -> {u x}} u [u] }",
    "dot strict": "strict digraph { u [u] x -> u -> y; x -> y; x -> u [dir=back] x -> u [w=1] }",
    "dot keys": "digraph { u [u] u -> {x y} y -> x [key=1, dir=both] y -> x [key=1, dir=back] }",
    "dot ignored": "digraph { u [u] u -> {x y} [DIR=back] x -> y [dir=sideways] }",
    "dot arrowheads": "graph { edge [dir=forward] u [u] u -- x -- y  u -- y }",
    "dot heading": 'digraph /* a fork */ "the \\"fork\\"" // of three\n{ u [u] u -> {x -> y} }',
    "dot numbered": "digraph {0 [label=u, latent=1] 1 [label=x] 2 [label=y] 0->1->2 0->2}",
    "tetrad": "Graph Nodes:\n(u),x,y\n\nGraph Edges:\n1. u --> x dd nl\n2. y <-- u\n3. x --> y\n",
    "gml": 'graph[directed 1 node[id 1 label "u" observed "no"] node[id "x"] node[id "y"]\n'
    'edge[source 1 target "x"] edge[source 1 target "y"] edge[source "x" target "y"]]',
    "gml from igraph": 'graph[directed 1 node[id "u" latent "yes"] node[id "x" latent ""]'
    'node[id "y"] edge[source "u" target "x" bidirected ""] edge[source "u" target "y"]'
    'edge[source "x" target "y" edge_type ""]]',
    "graphml": "\n<?xml version='1.0'?>"
    + GRAPHML.format(
        '<key id="d" for="node" attr.name="observed"><default>true</default></key>',
        '<node id="u"><data key="d">False</data></node><edge source="u" target="x"/>'
        '<node id="group"><graph><node id="x"/><node id="y"/><edge source="x" target="y"/></graph>'
        '</node><edge source="u" target="y"/>',
    ),
}
NETWORKS = {
    "bif": 'network "a b" {}\nvariable u { property "}"; } // }\nvariable x {type discrete[1]{%};}'
    'variable "y" {}\nprobability (u) {} probability (x | u) {} probability ("y" "u" "x") {}',
    "hugin": "net {}\n% nodes\nnode u {} discrete node x {} continuous node y {}\n"
    "potential (u |) {} potential (x | u) {} potential (y | u x) { data = ((1 0)); % }\n }",
    "xmlbif": "<BIF><NETWORK>"
    + "".join(f"<VARIABLE><NAME>{name}</NAME></VARIABLE>" for name in "uxy")
    + "<DEFINITION><FOR>x</FOR><GIVEN>u</GIVEN></DEFINITION>"
    "<DEFINITION><FOR>y</FOR><GIVEN>u</GIVEN><GIVEN>x</GIVEN></DEFINITION></NETWORK></BIF>",
    "model string": "[y|u:x][u][x|u]\n",
    "printed string": '[1] "[u][x|u][y|u:x]"\n',
    "printed network": "\n  Bayesian network\n\n  model:\n   [u][x|u]\n   [y|u:x]\n  nodes:   3\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_one_graph(spelling):
    assert fs.parse(SPELLINGS[spelling]) == FORK


@pytest.mark.parametrize("spelling", NETWORKS)
def test_spellings_of_one_network(spelling):
    assert fs.parse(NETWORKS[spelling]) == graph_of("u->x, u->y, x->y")


def test_content_counts_for_more_than_the_suffix(tmp_path):
    (tmp_path / "g.csv").write_text(SPELLINGS["dagitty"])
    assert fs.read(tmp_path / "g.csv") == FORK


def test_marks_and_places():
    g = fs.parse('dag { bb="0,0,1,1" x [e,pos="1.5,-2"] y [outcome] a [adjusted] s [selected] }')
    assert (g.exposure, g.outcome, g.adjusted, g.selected) == ({"x"}, {"y"}, {"a"}, {"s"})
    assert g.layout == {"x": (1.5, -2)}


def test_a_node_clicked_in_cytoscape_is_no_selection_node():
    data = '<data key="suid">7</data><data key="name">a</data><data key="selected">true</data>'
    assert fs.parse(GRAPHML.format("", f'<node id="7">{data}</node>')) == fs.Graph(nodes="a")


@pytest.mark.parametrize("type", ["dag", "digraph"])
def test_o_is_a_node_outside_a_pag(type):
    assert fs.parse(type + " { a -> b o-> c  d <-o e }") == fs.Graph(
        [("a", "b"), ("o", "c"), ("o", "d")], "e"
    )


def test_a_python_list_is_no_model_string():
    with pytest.raises(fs.InvalidGraph):
        fs.parse("[('a', 'b'), ('b', 'c')]")


def test_dagitty_names():
    g = fs.parse(r'dag { Größe -> A.1 -> 001 -> -1 -> "a \"b\" \c" -> edge -> dag  edge [u] }')
    assert g.nodes == ("Größe", "A.1", "001", "-1", r'a "b" \c', "edge", "dag")
    assert g.latent == {"edge"}
    assert fs.parse('dag { Y\u2032 -> "a" + "b" }').nodes == ("Y\u2032", "ab")


@pytest.mark.parametrize(
    "text",
    [
        "dag { a <-> b }",
        "digraph { a -> b [dir=both, style=dashed] }",
        "Graph Nodes:\na;b\nGraph Edges:\n1. b <-> a\n",
        'graph [directed 1 node [id "a"] node [id "b"] edge [source "a" target "b" '
        'graphics [sourceArrow "standard" targetArrow "standard"]]]',
        GRAPHML.format(
            "",
            "".join(
                f'<node id="n{i}"><data><y:ShapeNode><y:NodeLabel>{name}</y:NodeLabel>'
                "</y:ShapeNode></data></node>"
                for i, name in enumerate("ab")
            )
            + '<edge source="n0" target="n1"><data><y:ArcEdge>'
            '<y:Arrows source="standard" target="standard"/></y:ArcEdge></data></edge>',
        ),
    ],
)
def test_two_arrowheads_are_a_bidirected_edge(text):
    assert fs.parse(text) == graph_of("a<->b")


@pytest.mark.parametrize(
    "text",
    [
        "dag { a -- b }",
        "digraph { a -> b [dir=none] }",
        "digraph { a -> b [arrowhead=none] }",
        GRAPHML.format(
            "", '<node id="a"/><node id="b"/><edge source="a" target="b" directed="false"/>'
        ),
    ],
)
def test_an_undirected_edge_needs_a_kind(text):
    with pytest.raises(fs.InvalidGraph, match="`kind`"):
        fs.parse(text)
    assert fs.parse(text, kind="undirected") == fs.parse("graph { a -- b }")


@pytest.mark.parametrize("writer", [networkx.write_gml, networkx.write_graphml])
def test_what_networkx_writes(writer, tmp_path):
    digraph = networkx.DiGraph([('Größe & "x"', "NA"), ("NA", "001")])
    networkx.set_node_attributes(digraph, {"NA": True, "001": False}, "latent")
    writer(digraph, tmp_path / "g")
    assert fs.read(tmp_path / "g") == fs.Graph.from_networkx(digraph)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dag {\n  a -> \n}", "line 3, column 1: expected a name"),
        ("dag {\r\n a -> b\r\n", "line 3, column 1: expected '}', found the end"),
        ("dag { nv-b -> c }", "line 1, column 9: expected a name.*in quotes"),
        ("dag { a → b }", "line 1, column 9: .*'→'"),
        ("dag { “a b” -> c }", "line 1, column 7"),
        ("dag { a --> b }", "line 1, column 11"),
        ('dag { "a -> b }', "column 7: .*a quote that is never closed"),
        ("dag { a /* b }", "column 9: this comment is never closed"),
        ("dag { a [latent=maybe] }", "column 7: latent must be true or false"),
        ("dag { a -> b }\ndag { c }", "line 2, column 5: .*one graph to a file"),
        ("dag { a -> b }\nb -> c }", "line 2, column 3: more follows"),
        ("a -> b\nblood pressure -> c", "line 2, column 7: .*name with spaces in quotes"),
        ("blood pressure -> c", "line 1, column 7: .*name with spaces in quotes"),
        ("a -> lung cancer", "line 1, column 11: .*name with spaces in quotes"),
        ("dag { a -> b -> a }", "cycle: 'a' -> 'b' -> 'a'"),
        ("x E @0,0\ny O @1,1\n\nx z\n", "line 4, column 1: .*'z', which is not declared"),
        ("Graph Nodes:\na;b\n\nGraph Edges:\n1. a -> b", "line 5, column 1: expected an edge"),
        ("Graph Nodes:\na;b\n\nGraph Edges:\n1. a --> c", "line 5, column 1: .*'c'"),
        ("Graph Nodes:\na;b\n", "`Graph Edges:`"),
        ("graph [\n node [ id 1 ]\n edge [ source 1 target 2 ] ]", "line 3, column 2: .*'2'"),
        ("graph [ node [ id 1 ] node [ id 1 ] ]", "column 23: .*declared twice"),
        ("graph [ node [ id 1 ]", "column 22: expected a key or ']'"),
        ("[a][b|a][c|d]", "line 1, column 9: .*'d'"),
        ("[a][b|a][c|", "line 1, column 9: expected"),
        ("network n {}\nvariable a {}\nprobability (a | b) {}", "line 3, column 1: .*'b'"),
        (
            "network n {}\nvariable a {}\nvariable b {}",
            "ends without the `probability` or `potential` of 'a'",
        ),
        ("network n {}\nvariable a {", "line 2, column 12: this '{' is never closed"),
        ("<graphml>\n<graph></graphml>", "line 2, column 10: not valid XML"),
        (GRAPHML.format("", '\n<edge source="a" target="b"/>'), "line 2, column 1: .*'a'"),
        (GRAPHML.format("", "<hyperedge/>"), "hyperedges"),
        ("<?xml version='1.0'?><svg/>", "expected <graphml>"),
    ],
)
def test_errors_say_where(text, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.parse(text)


def test_an_unknown_format():
    with pytest.raises(fs.InvalidGraph, match=r"unknown format 'files'.*dagitty"):
        fs.parse("dag {}", format="files")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("pdag { a -- b }", "cpdag"),
        ("mag { a -> b }", "mag"),
        ("pag { a @-@ b }", "pag"),
        ("Graph Nodes:\na;b\nGraph Edges:\n1. a --- b", "cpdag"),
        ("Graph Nodes:\na;b\nGraph Edges:\n1. a o-o b", "pag"),
        ("graph [ node [id 1] node [id 2] edge [source 1 target 2] ]", "undirected"),
    ],
)
def test_the_kind_that_a_file_declares(text, kind):
    assert fs.parse(text).kind == kind


@pytest.mark.parametrize(
    "text",
    [
        "pag { a @-> c <-@ b }",
        "pag { a o-> c <-o b }",
        "a o-> c\nb o-> c",
        "from,to,type\na,c,o->\nc,b,<-o",
        "digraph { edge [dir=both]; a -> c [arrowtail=odot]; c -> b [arrowhead=odot] }",
    ],
)
def test_circles(text):
    assert fs.parse(text) == fs.Graph([("a", "o->", "c"), ("b", "o->", "c")])


def test_the_callers_kind_counts_for_more_than_the_files():
    text = "pdag { a -> b -> c }"
    with pytest.raises(fs.InvalidGraph, match="kind 'cpdag'"):
        fs.parse(text)
    assert fs.parse(text, kind="mpdag").kind == "mpdag"
