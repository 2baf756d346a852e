"""An edge whose weight or flag is zero, or whose mark is unknown, never becomes an arrow."""

from dataclasses import dataclass
from enum import Enum

import networkx
import pandas as pd
import pytest
import rustworkx

import fastsep as fs

CHAIN = fs.Graph([("G1", "G2"), ("G2", "G3")], nodes=["G4"])
GML = "graph [ directed 1 node [id 1] node [id 2] edge [source 1 target 2 {}] ]"
GRAPHML = (
    '<graphml><key id="k" for="edge" attr.name="weight">{}</key><graph edgedefault="directed">'
    '<node id="a"/><node id="b"/><edge source="a" target="b">{}</edge></graph></graphml>'
)


def pairs(title, yes, no):
    return f"{title}\nG1;G2;{yes}\nG2;G3;{yes}\nG1;G3;{no}\nG4;G4;{no}\n"


def digraph_with(payload):
    digraph = rustworkx.PyDiGraph()
    digraph.add_nodes_from("ab")
    digraph.add_edge(0, 1, payload)
    return digraph


@pytest.mark.parametrize(
    ("title", "yes", "no"),
    [
        ("weight", "1", "0"),
        ("Edge Weight", "-0,5", "0,0"),
        ("coefficient", "1e-300", "-0.000000e+00"),
        ("edge", "1", "0"),
        ("is_edge", "TRUE", "FALSE"),
        ("present", "yes", "no"),
    ],
)
def test_a_row_whose_weight_is_zero_is_no_edge(title, yes, no):
    assert fs.parse(pairs(f"from;to;{title}", yes, no)) == CHAIN


@pytest.mark.parametrize(
    "weights", [[0.5, -1.0, 0.0, -0.0], [1, 2, 0, 0], [True] * 2 + [False] * 2]
)
def test_zero_weights_in_parquet(tmp_path, weights):
    ends = {"from": ["G1", "G2", "G1", "G4"], "to": ["G2", "G3", "G3", "G4"]}
    pd.DataFrame(ends | {"weight": weights}).to_parquet(tmp_path / "g.parquet")
    assert fs.read(tmp_path / "g.parquet") == CHAIN


def test_a_flag_of_an_unknown_title_in_parquet(tmp_path):
    frame = pd.DataFrame({"from": ["a", "a"], "to": ["b", "c"], "interacts": [True, False]})
    frame.to_parquet(tmp_path / "g.parquet")
    with pytest.raises(fs.InvalidGraph, match="column 'interacts': does 'false' mean"):
        fs.read(tmp_path / "g.parquet")


def test_zero_weights_beside_lags(tmp_path):
    (tmp_path / "g.csv").write_text("from,to,lag,weight\na,b,0,0.5\na,b,1,0\na,a,1,2\n")
    assert fs.read_lagged(tmp_path / "g.csv") == fs.LaggedGraph([("a", "b", 0), ("a", "a", 1)])


@pytest.mark.parametrize(
    "title", ["", "from;to;strength", "from;to;Score", "from;to;V3", "from;to;interacts"]
)
def test_a_zero_that_may_mean_something_else_is_refused(title):
    with pytest.raises(fs.InvalidGraph, match=r"line 4, column 3: does '0' mean .* no edge"):
        fs.parse(pairs(title, 1, 0))


@pytest.mark.parametrize("title", ["edgeStrength", "influence", "corr", "partial_correlation"])
def test_a_zero_among_other_amounts_is_refused(title):
    with pytest.raises(fs.InvalidGraph, match=r"does '0' mean .* no edge"):
        fs.parse(pairs(f"from;to;{title}", 0.4, 0))


@pytest.mark.parametrize("title", ["id", "p_value", "x", "lag"])
def test_other_columns_may_hold_zeros(title):
    assert len(fs.parse(f"from,to,{title}\na,b,0\nb,c,0\n").edges()) == 2


@pytest.mark.parametrize(
    "read",
    [
        lambda zero: fs.parse(f"digraph {{ a -> b [weight={zero}] }}"),
        lambda zero: fs.parse(f"digraph {{ edge [weight={zero}] a -> b }}"),
        lambda zero: fs.parse(f"dag {{ a -> b [beta={zero}] }}"),
        lambda zero: fs.parse(GML.format(f"value {zero}")),
        lambda zero: fs.parse(GRAPHML.format("", f'<data key="k">{zero}</data>')),
        lambda zero: fs.parse(GRAPHML.format(f"<default>{zero}</default>", "")),
        lambda zero: fs.parse(f"a b {{'weight': {zero}}}\n", header=False),
        lambda zero: fs.Graph.from_networkx(networkx.DiGraph([("a", "b", {"weight": zero})])),
        lambda zero: fs.Graph.from_networkx(networkx.DiGraph([("a", "b", {"exists": zero > 0})])),
        lambda zero: fs.Graph.from_rustworkx(digraph_with(zero)),
        lambda zero: fs.Graph.from_rustworkx(digraph_with({"strength": zero})),
    ],
)
def test_a_graph_that_holds_an_edge_of_weight_zero_is_refused(read):
    assert len(read(0.5).edges()) == 1
    with pytest.raises(fs.InvalidGraph, match="may mean that there is no edge"):
        read(0.0)


@pytest.mark.parametrize("mark", ["o?o", "-?>", "+->", "*-*", "⇄", "?", "no edge", "undetermined"])
def test_an_unknown_mark_is_refused(mark):
    for read in (
        lambda: fs.parse(f"from,to,type\na,b,{mark}\n"),
        lambda: fs.Graph.from_networkx(networkx.DiGraph([("a", "b", {"mark": mark})])),
        lambda: fs.Graph.from_rustworkx(digraph_with(mark)),
    ):
        with pytest.raises(fs.InvalidGraph, match="no type of edge"):
            read()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to,result\na,b,x-x\n", "'x-x' is no type of edge"),
        ("from,to,endpoint1,endpoint2\na,b,TAIL,WEDGE\n", "'endpoint2' is 'WEDGE'"),
        ("digraph { a -> b [arrowhead=dot] }", "the shape 'dot'"),
        ("digraph { a -> b [dir=both, arrowtail=obox] }", "the shape 'obox'"),
        (GML.format('graphics [ targetArrow "diamond" ]'), "the shape 'diamond'"),
        (GML.format('graphics [ arrow "middle" ]'), "the `arrow` 'middle'"),
        (GRAPHML.format("", "").replace("directed", "undirect"), "not 'undirect'"),
    ],
)
def test_an_unknown_mark_in_a_format_s_own_terms_is_refused(text, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.parse(text)


@pytest.mark.parametrize(
    "text", ["from,to,type\na,b,+\n", "from,to,type\na,b,-\n", "digraph { a -> b [arrowhead=tee] }"]
)
def test_the_sign_of_an_effect_leaves_an_arrow(text):
    assert fs.parse(text).edges() == [("a", "->", "b")]


class Type(Enum):
    BIDIRECTED = 0


@dataclass(slots=True)
class Link:
    type: str


@pytest.mark.parametrize("payload", [Type.BIDIRECTED, Link("<->"), (0.5, "<->")])
def test_a_type_inside_a_payload_of_rustworkx(payload):
    assert fs.Graph.from_rustworkx(digraph_with(payload)).edges() == [("a", "<->", "b")]


@pytest.mark.parametrize(("weight", "types"), [(1, ["--"]), (0.3, ["->", "->"])])
def test_opposite_arcs_with_weights_are_a_cycle(weight, types):
    loop = networkx.DiGraph([("a", "b", {"weight": weight}), ("b", "a", {"weight": 1})])
    for g in (
        fs.parse(f"from,to,weight\na,b,{weight}\nb,a,1\n", kind="unchecked"),
        fs.parse(f"from,to,strength\na,b,{weight}\nb,a,1\n", kind="unchecked"),
        fs.parse("\n".join(networkx.generate_edgelist(loop)), kind="unchecked"),
        fs.parse("\n".join(networkx.generate_edgelist(loop, data=["weight"])), kind="unchecked"),
        fs.Graph.from_networkx(loop, "unchecked"),
        fs.Graph.from_rustworkx(rustworkx.networkx_converter(loop), "unchecked"),
        fs.Graph.from_rustworkx(
            rustworkx.PyDiGraph.from_adjacency_matrix(networkx.to_numpy_array(loop)), "unchecked"
        ),
    ):
        assert [type for _, type, _ in g.edges()] == types
