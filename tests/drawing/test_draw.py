"""Pictures, read back from what Graphviz makes of them."""

import json
import pickle
import random
import shutil
import sys
from itertools import combinations, pairwise
from xml.etree import ElementTree

import pytest

import fastsep as fs
from fastsep.drawing.graphviz import rendered
from tests import kinds
from tests.corpus import graph_of
from tests.servers import random_graph

BIASED = fs.parse("dag { x [exposure] y [outcome] u [latent] x -> m -> y  x <- u -> c -> y }")


class Drawn:
    """The nodes and edges that Graphviz finds in a picture, by the first line of a label."""

    def __init__(self, picture):
        document = json.loads(rendered(picture.dot, "json0"))
        self.nodes = {node["label"].split("\\n")[0]: node for node in document["objects"]}
        names = list(self.nodes)
        self.edges = [(names[e["tail"]], names[e["head"]], e) for e in document.get("edges", ())]

    def pairs(self, **attributes):
        return {
            frozenset((u, v)) for u, v, edge in self.edges if attributes.items() <= edge.items()
        }

    @property
    def path(self):
        return self.pairs(penwidth="2.6")

    @property
    def boxes(self):
        return {name for name, node in self.nodes.items() if node.get("shape") == "box"}


def arrow_of(edge):
    """The type of edge that a reader sees in the marks at its two ends."""
    direction = edge.get("dir", "forward")
    tail = {"normal": "<", "odot": "o"}[edge.get("arrowtail", "normal")]
    head = {"normal": ">", "odot": "o"}[edge.get("arrowhead", "normal")]
    return {"none": "--", "forward": f"-{head}", "both": f"{tail}-{head}"}[direction]


def steps(nodes):
    return set(map(frozenset, pairwise(nodes)))


def test_roles_differ_without_colour():
    g = fs.Graph(nodes=[*"xyzusp"], latent="u", selected="s")
    nodes = Drawn(fs.draw(g, "x", "y", "z", show="roles")).nodes.values()
    assert len({(n.get("shape"), n["style"], n.get("peripheries")) for n in nodes}) == 6


@pytest.mark.parametrize(
    ("question", "caption", "path", "boxes"),
    [
        ({}, "Biased", "xucy", ""),
        ({"given": "c"}, "The adjustment set is valid", "", "c"),
        ({"given": ["c", "m"]}, "The adjustment set is not valid", "", "cm"),
        ({"show": "adjustment"}, "A minimal adjustment set", "", "c"),
        ({"show": "adjustment", "given": "m"}, "No adjustment set holds", "", "m"),
        ({"show": "adjustment", "x": "u", "y": "c"}, "No adjustment is needed", "", ""),
        ({"show": "adjustment", "x": "x", "y": "c"}, "No causal path", "xuc", ""),
        ({"x": "x", "y": "y"}, "Not separated", "xmy", ""),
        ({"x": "x", "y": "y", "given": ["m", "c"]}, "Separated", "", "mc"),
    ],
    ids=str,
)
def test_what_is_highlighted(question, caption, path, boxes, client):
    picture = fs.draw(BIASED, **question)
    drawn = Drawn(picture)
    assert picture.caption.startswith(caption)
    assert (drawn.path, drawn.boxes) == (steps(path), set(boxes))
    assert fs.draw(client.put(BIASED), **question) == picture


def test_adjusted_marks_stay_out_of_another_question():
    g = fs.parse("dag { a [exposure] c [outcome] b [adjusted] a <- b -> c }")
    assert Drawn(fs.draw(g)).boxes == {"b"}
    assert Drawn(fs.draw(g, "a", "c")).path == steps("abc")


def test_the_path_takes_one_of_two_edges_on_a_pair():
    edges = Drawn(fs.draw(graph_of("x->y, x<->y"), "x", "y", show="bias")).edges
    assert {(e.get("dir") == "both", "penwidth" in e) for *_, e in edges} == {
        (True, True),
        (False, False),
    }


def test_the_moral_graph():
    g = graph_of("a->c<-b, c->d, b->e")
    drawn = Drawn(fs.draw(g, "a", "b", "d", moral=True))
    assert drawn.nodes.keys() == set("abcd")
    assert drawn.pairs(style="dotted") == drawn.path == steps("ab")
    assert Drawn(fs.draw(g, "a", "b", moral=True)).edges == []
    assert len(Drawn(fs.draw(g, moral=True)).pairs(dir="none")) == 5


@pytest.mark.parametrize(
    "form", [fs.to_cpdag, fs.to_pag, fs.to_mag, fs.latent_projection, fs.moralize]
)
def test_every_type_of_edge_is_drawn_as_itself(form):
    g = form(graph_of("f->e->a->b<-u->c<-d, c->g", latent="u"))
    drawn = Drawn(fs.draw(g, "f", "d")).edges
    assert sorted((u, arrow_of(edge), v) for u, v, edge in drawn) == sorted(g.edges())


def test_names_stay_text():
    plain = [
        'a"b',
        "a\\",
        "\\N\\n\\l",
        "<b>x</b>",
        "&amp;",
        "&lt",
        "a;}",
        "node",
        "charset=latin1",
        "]]>",
        "Größe",
        "1",
        1,
    ]
    shown = {"": '""', " a": '" a"', "a\nb": "a\\nb", "\0\x1b": "\\x00\\x1b", "\ud800": "\\ud800"}
    svg = ElementTree.fromstring(fs.draw(fs.Graph(pairwise([*plain, *shown]))).render())
    labels = [
        "".join(node.itertext()).split("\n")[-2] for node in svg.iterfind(".//*[@class='node']")
    ]
    assert sorted(labels) == sorted([*map(str, plain), *shown.values()])
    assert len(fs.draw(fs.Graph(nodes="x" * 100_000)).render()) < 5_000


def test_a_large_graph_shows_the_answer_and_counts_the_rest():
    g, rng = random_graph(3000, window=200), random.Random(0)
    for _ in range(5):
        x, y, *given = rng.sample(range(3000), 5)
        drawn = Drawn(fs.draw(g, x, y, given, max_nodes=25))
        kept = set(map(int, drawn.nodes))
        assert {x, y, *given} <= kept <= fs.ancestors(g, [x, y, *given])
        assert len(kept) == 25
        assert drawn.path == steps(map(str, next(fs.open_paths(g, x, y, given)).nodes))
        assert drawn.pairs() == {
            frozenset((str(u), str(v))) for u, _, v in g.edges() if {u, v} <= kept
        }
        cut = sum(x in (u, v) and not {u, v} <= kept for u, _, v in g.edges())
        assert drawn.nodes[str(x)]["label"] == (f"{x}\\n(+{cut})" if cut else str(x))


def test_a_long_path_loses_its_middle_and_a_dense_graph_its_layers():
    drawn = Drawn(fs.draw(fs.Graph(pairwise(range(1000))), 0, 999, max_nodes=6))
    assert drawn.path == steps(["0", "1", "2", "997", "998", "999"])
    assert drawn.pairs(label=" 994 more") == steps(["2", "997"])
    assert len(Drawn(fs.draw(fs.Graph(combinations(range(60), 2)))).edges) == 1770
    assert len(Drawn(fs.draw(fs.Graph(nodes=range(1000)))).nodes) == 60


def test_the_files_places_are_kept():
    g = fs.parse('dag { a [pos="0,0.2"] b [pos="0.1,0"] c [pos="0.2,0.1"] a -> b -> c }')

    def from_the_top(**options):
        nodes = Drawn(fs.draw(g, **options)).nodes
        return sorted(nodes, key=lambda name: -float(nodes[name]["pos"].split(",")[1]))

    assert (from_the_top(), from_the_top(places=False)) == ([*"bca"], [*"abc"])


@pytest.mark.parametrize("b", ["0,0", "0.001,0"])
def test_places_on_top_of_each_other_are_set_aside(b):
    g = fs.parse(f'dag {{ a [pos="0,0"] b [pos="{b}"] c [pos="2,2"] a -> c }}')
    assert fs.draw(g) == fs.draw(g, places=False)


def test_files_and_notebooks(tmp_path):
    for name, start in {
        "a.PNG": b"\x89PNG",
        "a.pdf": b"%PDF",
        "a.svg": b"<?xml",
        "a.gv": b"digraph",
    }.items():
        assert fs.draw(BIASED).save(tmp_path / name).read_bytes().startswith(start)
    assert "Biased" in fs.draw(BIASED)._repr_svg_()
    assert "<svg" in BIASED._repr_svg_()
    assert "<svg" in fs.Graph()._repr_svg_()
    assert random_graph(61)._repr_svg_() is None


def test_pip_alone_is_enough(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert fs.draw(BIASED).render("png").startswith(b"\x89PNG")


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz's dot on the PATH")
def test_so_is_graphviz_on_the_path(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert b"Biased" in fs.draw(BIASED).render()


def texts_of(picture):
    svg = ElementTree.fromstring(rendered(picture.dot, "svg"))
    return [text.text for text in svg.iterfind(".//{*}text")]


def test_the_caption_and_the_key_can_be_left_out():
    verdict, key = fs.draw(BIASED).caption, "hexagon: x, the exposure"
    assert {verdict, key} <= {*texts_of(fs.draw(BIASED))}
    assert {verdict, key} & {*texts_of(fs.draw(BIASED, key=False))} == {verdict}
    assert {verdict, key} & {*texts_of(fs.draw(BIASED, caption=False))} == {key}
    bare = fs.draw(BIASED, caption=False, key=False)
    assert (sorted(texts_of(bare)), bare.caption) == ([*"cmuxy"], verdict)


@pytest.mark.parametrize(
    "text",
    [
        'dag { bmi [label="Body \\"mass\\" <18"] bmi -> y }',
        'digraph { bmi [label="Body\\n\\"mass\\" <18"] y [label=<<b>Y</b>>] bmi -> y }',
    ],
)
def test_labels_are_drawn_and_kept(text, tmp_path):
    g = fs.parse(text)
    fs.write(g, tmp_path / "g.dagitty")
    copies = g, fs.read(tmp_path / "g.dagitty"), pickle.loads(pickle.dumps(g)), fs.to_mag(g)
    for copy in copies:
        assert copy.nodes == ("bmi", "y")
        assert texts_of(fs.draw(copy, caption=False)) == ['Body "mass" <18', "y"]
    assert texts_of(fs.draw(g.edit(add=[("y", "z")]))) == ['Body "mass" <18', "y", "z"]
    assert texts_of(fs.draw(g, labels=False)) == ["bmi", "y"]


def test_a_new_node_leaves_the_others_in_their_places():
    g = fs.parse('dag { a [pos="0,0.2"] b [pos="0.1,0"] c [pos="0.2,0.1"] a -> b -> c -> d }')
    nodes = Drawn(fs.draw(g)).nodes
    assert sorted("abc", key=lambda name: float(nodes[name]["pos"].split(",")[1])) == [*"acb"]


def test_without_graphviz(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    monkeypatch.setenv("PATH", str(tmp_path))
    picture = fs.draw(BIASED)
    with pytest.warns(UserWarning, match=r"fastsep\[draw]"):
        assert picture.save(tmp_path / "a.svg").read_text() == picture.dot
    assert [path.name for path in tmp_path.iterdir()] == ["a.svg.dot"]
    assert picture._repr_svg_() is BIASED._repr_svg_() is None
    assert "fastsep[draw]" in repr(picture)
    with pytest.raises(fs.FastsepError, match=r"fastsep\[draw]"):
        picture.render()


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"x": "X"}, "did you mean 'x'"),
        ({"show": "path"}, "one of separation"),
        ({"x": "m", "show": "bias"}, "name x and y"),
        ({"show": "bias", "moral": True}, "shows separation"),
        ({"max_nodes": 1}, "from 2"),
    ],
)
def test_bad_questions(question, message):
    with pytest.raises(fs.InvalidQuery, match=message):
        fs.draw(BIASED, **question)


def test_a_reason_in_the_caption_keeps_its_names_as_text():
    name = '</b><i>\\N & "m"'
    picture = fs.draw(fs.Graph([("x", name), (name, "y")]), "x", "y", name, show="bias")
    (reason,) = fs.why_not_adjustment_set(fs.Graph([("x", name), (name, "y")]), "x", "y", name)
    assert picture.caption.endswith(reason.text)
    drawn = " ".join(ElementTree.fromstring(picture._repr_svg_()).itertext())
    assert reason.text.split(" may not")[0] in drawn


def test_a_path_takes_one_arrow_of_a_loop():
    g = fs.Graph([("x", "a"), ("a", "b"), ("b", "a"), ("a", "a"), ("b", "y")], kind="cyclic")
    path = next(fs.open_paths(g, "x", "y", "a"))
    edges = Drawn(fs.draw(g, x="x", y="y", given="a")).edges
    middle = ("a", "b") if path.edges[1] == "->" else ("b", "a")
    assert len(edges) == 5
    assert {(u, v) for u, v, e in edges if "penwidth" in e} == {("x", "a"), middle, ("b", "y")}


@pytest.mark.parametrize(("show", "caption"), [("adjustment", "was found"), ("bias", "Not shown")])
def test_feedback_is_not_drawn_as_a_proof(show, caption):
    g = fs.Graph([("x", "w"), ("w", "x"), ("w", "y")], kind="cyclic")
    text = fs.draw(g, x="x", y="y", show=show).render("dot").decode()
    assert caption in text and "no proof" in text and "exists" not in text


def test_a_tail_and_a_circle():
    g = fs.Graph([("a", "--o", "e")], undirected=[("a", "b"), ("b", "c"), ("c", "d"), ("d", "a")])
    (style,) = (e for u, v, e in Drawn(fs.draw(g)).edges if (u, v) == ("a", "e"))
    assert (style["arrowhead"], style.get("dir")) == ("odot", None)


def test_the_path_that_rules_out_adjustment_is_drawn_and_marked():
    path = ["x", *(f"u{i}" for i in range(12)), "y"]
    edges = [("x", "y"), ("u0", "x"), *pairwise(path[1:])]
    edges += [(f"p{i}", end) for i in range(100) for end in "xy"]
    picture = fs.draw(fs.Graph(edges, latent=path[1:-1]), "x", "y", show="adjustment", max_nodes=16)
    assert "x <- u0 -> u1" in picture.caption
    assert Drawn(picture).path == steps(path)


@pytest.mark.parametrize("show", ["bias", "adjustment"])
def test_the_path_to_selection_is_drawn_and_marked(show):
    edges = [("x", "y"), ("a", "y"), ("a", "b"), ("b", "s"), *((i, "y") for i in range(100))]
    picture = fs.draw(fs.Graph(edges, range(100), selected="s"), "x", "y", show=show, max_nodes=6)
    assert Drawn(picture).path == steps("yabs")


@pytest.mark.parametrize("show", ["bias", "adjustment"])
@pytest.mark.parametrize("graph", ["x<-c->y", "x<->y", "y->x"])
def test_no_causal_path_comes_first(graph, show):
    caption = fs.draw(graph_of(graph), "x", "y", show=show).caption
    assert caption.startswith("No causal path")
    assert caption.count("No causal path") == 1


def test_a_moral_picture_needs_no_whole_moral_graph():
    g = fs.Graph([(i, "child") for i in range(20_000)])  # which has 200 million edges
    picture = fs.draw(g, 0, 1, "child", moral=True, max_nodes=5)
    assert (picture.dot.count(" -> "), picture.dot.count("(+19,996)")) == (10, 5)
    assert "Not separated" in picture.caption


@pytest.mark.parametrize("kind", ["admg", "chain", "cpdag", "mag"])
def test_a_moral_picture_is_that_of_moralize(kind):
    rng = random.Random(0)
    for _ in range(6):
        hidden = (1, 1) if kind == "admg" else (0, 0)
        model = kinds.random_model(rng, kind, 6, *hidden)
        g = kinds.graph_of(model)
        x, y, z = rng.sample(sorted(model.observed), 3)
        moral, drawn = fs.moralize(g, [x, y, z]), Drawn(fs.draw(g, x, y, z, moral=True))
        assert drawn.pairs() == {frozenset((str(u), str(v))) for u, _, v in moral.edges()}
        shortest = next(fs.open_paths(moral, x, y, z), fs.Path((), ()))
        assert len(drawn.path) == len(shortest.edges)
