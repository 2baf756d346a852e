"""One rule reads marks and edge types, whatever the format or the library."""

import networkx
import numpy as np
import pytest
import rustworkx
from pgmpy import base, models

import fastsep as fs
from tests.corpus import graph_of


def digraph(of_u, of_edge):
    result = networkx.DiGraph([("u", "x", of_edge)])
    result.nodes["u"].update(of_u)
    return result


def braces(type):
    def read(of_u, of_edge):
        u, edge = (",".join(f'{k}="{v}"' for k, v in each.items()) for each in (of_u, of_edge))
        return fs.parse(f"{type} {{ u [{u}] u -> x [{edge}] }}")

    return read


def table(of_u, of_edge):
    row = {"name": "u", "to": "x", **of_u, **of_edge}
    return fs.parse("\n".join(",".join(map(str, cells)) for cells in (row, row.values())))


OBJECTS = {
    "networkx": lambda *a: fs.Graph.from_networkx(digraph(*a)),
    "rustworkx": lambda *a: fs.Graph.from_rustworkx(
        rustworkx.networkx_converter(digraph(*a), True)
    ),
}
FILES = {
    "gml": lambda *a: fs.parse("\n".join(networkx.generate_gml(digraph(*a)))),
    "graphml": lambda *a: fs.parse("\n".join(networkx.generate_graphml(digraph(*a)))),
    "dot": braces("digraph"),
    "dagitty": braces("dag"),
    "table": table,
}
READERS = OBJECTS | FILES
everywhere = pytest.mark.parametrize("read", READERS.values(), ids=READERS)


@everywhere
def test_marks(read):
    for attributes in [
        {"observed": "no"},
        {"observed": False},
        {"Observed": 0},
        {"latent": "Yes"},
        {"latent": 2},
        {"hidden": True},
        {"is_latent": True},
        {"isObserved": False},
        {"observable": False},
        {"nodeType": "Latent"},
        {"unobserved": 1.0},
        {"status": "latent"},
        {"latent": True, "observed": ""},
    ]:
        assert read(attributes, {}) == graph_of("u->x", latent="u"), attributes
    for attributes in [
        {"observed": "yes"},
        {"latent": "false"},
        {"latent": "0"},
        {"latent": float("nan")},
        {"latency": 1},
        {"status": "done"},
    ]:
        assert read(attributes, {}) == graph_of("u->x"), attributes
    assert read({"selected": "TRUE", "exposure": 1}, {}).selected == {"u"}


@everywhere
def test_edge_types(read):
    for attributes in [
        {"edge_type": "<->"},
        {"type": "bidirected"},
        {"Direction": "<-->"},
        {"bidirected": True},
        {"is_bidirected": True},
        {"bidirectional": "TRUE"},
        {"directed": False, "type": "<->"},
        {"type": "directed", "bidirected": 1},
        {"description": "U"},
    ]:
        assert read({}, attributes) == graph_of("u<->x"), attributes
    assert read({}, {"type": "<-"}) == graph_of("x->u")
    for attributes in [{"type": "inhibits"}, {"bidirected": False}, {"lag": 0}, {"flag": 1}]:
        assert read({}, attributes) == graph_of("u->x"), attributes
    assert read({}, {"tau": 0.4, "arrows": "to", "confounded": False}) == graph_of("u->x")


@everywhere
@pytest.mark.parametrize(
    ("of_u", "of_edge", "message"),
    [
        ({}, {"lag": 1}, "time lags"),
        ({}, {"time_lag": 2}, "time lags"),
        ({}, {"timeLag": -1}, "time lags"),
        ({}, {"lagDays": 1}, "time lags"),
        ({}, {"sourceLag": 1}, "time lags"),
        ({}, {"tau": 2}, "time lags"),
        ({}, {"confounded": True}, "an edge of the type <->"),
        ({}, {"arrows": "from"}, "'from' is no type of edge"),
        ({}, {"isDirected": False}, "`kind`"),
        ({}, {"type": "confounded"}, "'confounded' is no type of edge"),
        ({}, {"type": "bidrected"}, "'bidrected' is no type of edge"),
        ({}, {"directed": False}, "`kind`"),
        ({"latnet": True}, {}, "did you mean 'latent'"),
        ({"latent": "maybe"}, {}, "latent must be true or false"),
    ],
)
def test_what_would_be_misread_is_refused(read, of_u, of_edge, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        read(of_u, of_edge)


@pytest.mark.parametrize("read", OBJECTS.values(), ids=OBJECTS)
def test_values_that_only_objects_hold(read):
    for attributes in [{"observed": np.False_}, {"observed": '"no"'}, {"roles": {"latents"}}]:
        assert read(attributes, {}).latent == {"u"}
    assert read({"observed": None, 7: 7}, {"dir": "both", "type": None}) == graph_of("u<->x")
    with pytest.raises(fs.InvalidGraph, match="time lags"):
        read({}, {"time_lag": (0, 1)})


def test_pgmpy_has_the_same_rule():
    model = base.DAG([("u", "x")])
    model.nodes["u"]["observed"] = "no"
    assert fs.Graph.from_pgmpy(model).latent == {"u"}
    assert fs.Graph.from_networkx(networkx.DiGraph(base.DAG(model.edges, latents={"x"}))).latent
    assert fs.Graph.from_pgmpy(models.DiscreteMarkovNetwork([("u", "x")], ["u"])).latent == {"u"}


def test_the_defaults_of_a_graphml_file_count_through_networkx():
    source = networkx.DiGraph([("u", "x")], node_default={"latent": True})
    source.nodes["x"]["latent"] = False
    assert fs.Graph.from_networkx(source).latent == {"u"}
