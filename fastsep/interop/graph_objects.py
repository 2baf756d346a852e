"""The graph objects of networkx, pgmpy and causal-learn, which are read without importing them."""

from collections.abc import Iterable, Mapping
from typing import Any

from fastsep.core.errors import InvalidGraph
from fastsep.core.extras import require
from fastsep.core.names import as_name, show
from fastsep.core.structure import ALL_KINDS, SYMMETRIC, UNFINISHED, Structure
from fastsep.interop.adjacency import add_matrix
from fastsep.interop.attributes import EDGE_TYPE, Attributes
from fastsep.interop.builder import GraphBuilder


def _classes(value: object, library: str) -> set[str]:
    """The names of a library's classes that `value` is an instance of."""
    return {c.__name__ for c in type(value).__mro__ if c.__module__.partition(".")[0] == library}


def _with_nodes(kind: str | None, nodes: Iterable[tuple[Any, Attributes]]) -> GraphBuilder:
    builder = GraphBuilder(kind, is_text=False)
    for name, attributes in nodes:
        v = builder.declare(as_name(name))
        try:
            if attributes:
                builder.mark(v, attributes)
        except InvalidGraph as error:
            raise InvalidGraph(f"the node {show(name)}: {error}") from None
    return builder


def _add_edges(builder: GraphBuilder, edges: Iterable[tuple[Any, str, Any, Attributes]]) -> None:
    for u, arrow, v, attributes in edges:
        try:
            builder.edge(builder.ids[u], arrow, builder.ids[v], attributes)
        except InvalidGraph as error:
            raise InvalidGraph(f"the edge {show(u)}, {show(v)}: {error}") from None


def of_networkx(graph: Any, kind: str | None) -> GraphBuilder:
    """See `Graph.from_networkx`."""
    if is_pgmpy(graph):  # its latent nodes and edge types are not networkx's
        return of_pgmpy(graph)
    own = graph.graph if "Graph" in _classes(graph, "networkx") else None
    own_kind = None
    if own is not None:
        # From a DOT file, the graph's attributes are one level down.
        inner = own.get("graph")
        stated = str((inner if isinstance(inner, Mapping) else own).get("kind")).strip('"')
        own_kind = stated if stated in ALL_KINDS and stated != "dag" else None
    if own is None or not (graph.is_directed() or kind or own_kind):
        raise InvalidGraph(
            f"expected a networkx DiGraph, or a Graph and its `kind`, not {type(graph).__name__}"
        )
    # From a GraphML file, the defaults of attributes are kept apart.
    for_nodes, for_edges = own.get("node_default", {}), own.get("edge_default", {})
    builder = _with_nodes(own_kind, ((v, for_nodes | data) for v, data in graph.nodes(data=True)))
    arrow = "->" if graph.is_directed() else "--"
    _add_edges(builder, ((u, arrow, v, for_edges | data) for u, v, data in graph.edges(data=True)))
    return builder


def to_networkx(graph: Structure) -> Any:
    """See `Graph.to_networkx`."""
    networkx = require("networkx", "to_networkx", "networkx")
    names = graph.names.nodes
    arcs = list(graph.edges_between(names))
    if graph.kind == "undirected":
        result = networkx.Graph(kind=graph.kind)
    else:
        # With an arc each way, code that ignores the type does not take the edge for a cause.
        arcs += [(v, type, u) for u, type, v in arcs if type in SYMMETRIC]
        has_parallel_arcs = len({(u, v) for u, _, v in arcs}) < len(arcs)
        result = (networkx.MultiDiGraph if has_parallel_arcs else networkx.DiGraph)(kind=graph.kind)
    result.add_nodes_from(names)
    for mark, positions in graph.marks.items():
        for position in positions.tolist():
            result.nodes[names[position]][mark] = True
    result.add_edges_from((u, v, {EDGE_TYPE: type}) for u, type, v in arcs)
    return result


def is_networkx(value: object) -> bool:
    """Whether the value is one of networkx's graphs."""
    return "Graph" in _classes(value, "networkx")


def is_rustworkx(value: object) -> bool:
    """Whether the value is a rustworkx digraph."""
    return "PyDiGraph" in _classes(value, "rustworkx")


def is_pgmpy(value: object) -> bool:
    """Whether the value is one of pgmpy's objects."""
    return bool(_classes(value, "pgmpy"))


def of_pgmpy(model: Any) -> GraphBuilder:
    """See `Graph.from_pgmpy`."""
    model = getattr(model, "causal_graph_", model)
    if "DynamicBayesianNetwork" in _classes(model, "pgmpy"):
        raise InvalidGraph("a dynamic network has time lags; read it with LaggedGraph.from_pgmpy")
    kind, edges = _pgmpy_edges(model, _classes(model, "pgmpy"))
    nodes = list(model.nodes(data=True))
    if kind == UNFINISHED:  # A PDAG takes the order of its nodes from a set, which varies by run.
        nodes.sort(key=lambda node: repr(as_name(node[0])))
    builder = _with_nodes(kind, nodes)
    _add_edges(builder, edges)
    # A Markov network lists its latent nodes, and gives them no attribute.
    builder.marks["latent"].update(map(builder.declared, getattr(model, "latents", ())))
    if any("o" in type for type in builder.edges):
        builder.kind = "pag"
    return builder


def _pgmpy_edges(model: Any, classes: set[str]) -> tuple[str, list[tuple[Any, str, Any, Any]]]:
    def edges(arrow: str) -> list[tuple[Any, str, Any, Any]]:
        return [(u, arrow, v, data) for u, v, data in model.edges(data=True)]

    if "DAG" in classes:
        return "dag", edges("->")
    if "PDAG" in classes:
        return UNFINISHED, [
            (u, "--" if model.has_edge(v, u) else "->", v, data) for u, _, v, data in edges("->")
        ]
    if "ADMG" in classes:
        return "admg", edges("->")  # each has its `type`
    if "AncestralBase" in classes:
        return "mag", [
            (u, f"{data['marks'][u].replace('>', '<')}-{data['marks'][v]}", v, data)
            for u, _, v, data in edges("--")
        ]
    if "UndirectedGraph" in classes:
        return "undirected", edges("--")
    raise InvalidGraph(
        "expected pgmpy's DAG, Bayesian or Markov network, PDAG, ADMG or MAG, or a learner "
        f"after its fit, not {type(model).__name__}"
    )


def _unwrapped(result: Any) -> Any:
    """The graph in what `pc`, `fci` or `ges` returns."""
    if isinstance(result, tuple) and result:
        return result[0]
    return result.get("G") if isinstance(result, dict) else getattr(result, "G", result)


def is_causallearn(value: object) -> bool:
    """Whether the value is one of causal-learn's graphs, or a learner's result that holds one."""
    return "GeneralGraph" in _classes(_unwrapped(value), "causallearn")


def of_causallearn(result: Any) -> GraphBuilder:
    """See `Graph.from_causallearn`."""
    if not is_causallearn(result):
        raise InvalidGraph(
            "expected causal-learn's GeneralGraph, or what its pc, fci or ges returns, "
            f"not {type(result).__name__}"
        )
    graph = _unwrapped(result)
    nodes = (
        (node.get_name(), {**node.get_all_attributes(), "node_type": node.get_node_type()})
        for node in graph.get_nodes()
    )
    builder = _with_nodes(None, nodes)
    add_matrix(builder, graph.graph, "causal_learn")
    # Only some of the library's graphs have the attribute that its `is_pag` reads.
    if getattr(graph, "pag", False):
        builder.kind = "pag"
    elif "CausalGraph" in _classes(result, "causallearn"):
        builder.kind = builder.kind or UNFINISHED
    elif not builder.needs_kind:
        builder.kind = builder.kind or ("dag" if graph is result else UNFINISHED)
    return builder
