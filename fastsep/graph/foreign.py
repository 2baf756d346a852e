"""pgmpy's and causal-learn's graph objects, read without importing either library."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastsep.core.errors import InvalidGraph
from fastsep.core.names import Name, Names, Nodes, as_name, show
from fastsep.graph import convert
from fastsep.graph.kinds import UNFINISHED
from fastsep.graph.structure import Structure

# The type of an edge from the marks at its two ends: tail, arrowhead or circle.
_TYPES = {"->": "->", ">>": "<->", "--": "--", "o>": "o->", "oo": "o-o", "o-": "o--"}
# causal-learn's codes for an end. 4 and 5 are the ends of an edge that has a `<->` beside it.
_ENDS = {-1: "-", 1: ">", 2: "o", 4: "-", 5: ">"}
_PGMPY_ROLES = {
    "latent": "latents",
    "exposure": "exposures",
    "outcome": "outcomes",
    "adjusted": "adjustment",
}


@dataclass(frozen=True)
class Sketch:
    """A graph as another library holds it. From a finite sample, it may break its kind's rules."""

    nodes: Sequence[Name]
    edges: Sequence[tuple[Name, str, Name]]
    marks: Mapping[str, Nodes]
    kind: str | None  # None if the object does not say, and its edges do not either

    def renamed(self, nodes: Sequence[Name]) -> Sketch:
        """The same graph with another name for each node."""
        if len(nodes) != len(self.nodes):
            raise InvalidGraph(f"there are {len(nodes):,} names for {len(self.nodes):,} nodes")
        new = dict(zip(self.nodes, Names(nodes).nodes, strict=True))
        edges = [(new[u], edge_type, new[v]) for u, edge_type, v in self.edges]
        marks = {m: [new[v] for v in convert.listed(at)] for m, at in self.marks.items()}
        return replace(self, nodes=list(new.values()), edges=edges, marks=marks)

    def checked(self, kind: str | None = None) -> Structure:
        """The graph, of the caller's kind if one is given."""
        if (kind := kind or self.kind) is None:
            raise InvalidGraph(
                "'<->' means different things in an ADMG, a MAG and a PAG, and marks a conflict "
                "in PC's result; say which with `kind`, or pass the learner's whole result"
            )
        for u, edge_type, v in self.edges:
            if edge_type == "o--" or (kind == UNFINISHED and edge_type == "<->"):
                cause = "means selection bias" if edge_type == "o--" else "marks a conflict"
                raise InvalidGraph(
                    f"the edge {show(u)} {edge_type} {show(v)} {cause}, and fits no kind of graph"
                )
        return convert.from_edges(self.nodes, {"->": self.edges}, self.marks, kind)


def _classes(value: object, library: str) -> set[str]:
    """The names of a library's classes that `value` is an instance of."""
    return {c.__name__ for c in type(value).__mro__ if c.__module__.partition(".")[0] == library}


def _edge(u: Name, at_u: str, at_v: str, v: Name) -> tuple[Name, str, Name]:
    return (u, _TYPES[at_u + at_v], v) if at_u + at_v in _TYPES else (v, _TYPES[at_v + at_u], u)


def is_pgmpy(value: object) -> bool:
    """Whether the value is one of pgmpy's objects."""
    return bool(_classes(value, "pgmpy"))


def of_pgmpy(model: Any) -> Sketch:
    """See `Graph.from_pgmpy`."""
    model = getattr(model, "causal_graph_", model)
    kind, edges = _pgmpy_edges(model, _classes(model, "pgmpy"))
    roles = model.get_role_dict() if hasattr(model, "get_role_dict") else {}
    marks = {mark: roles.get(role, ()) for mark, role in _PGMPY_ROLES.items()}
    nodes = list(map(as_name, model.nodes))
    # A PDAG takes the order of its nodes from a set, and so from the hash seed.
    return Sketch(sorted(nodes, key=repr) if kind == UNFINISHED else nodes, edges, marks, kind)


def _pgmpy_edges(model: Any, classes: set[str]) -> tuple[str, list[tuple[Name, str, Name]]]:
    if "DAG" in classes:
        return "dag", [(u, "->", v) for u, v in model.edges()]
    if "PDAG" in classes:
        return UNFINISHED, [
            (u, "--" if model.has_edge(v, u) else "->", v) for u, v in model.edges()
        ]
    if "ADMG" in classes:
        types = {"directed": "->", "bidirected": "<->"}
        return "admg", [(u, types[word], v) for u, v, word in model.edges(data="type")]
    if "AncestralBase" in classes:
        edges = [_edge(u, at[u], at[v], v) for u, v, at in model.edges(data="marks")]
        return "pag" if any("o" in edge_type for _, edge_type, _ in edges) else "mag", edges
    if "UndirectedGraph" in classes:
        return "undirected", [(u, "--", v) for u, v in model.edges()]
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


def of_causallearn(result: Any) -> Sketch:
    """See `Graph.from_causallearn`."""
    if not is_causallearn(result):
        raise InvalidGraph(
            "expected causal-learn's GeneralGraph, or what its pc, fci or ges returns, "
            f"not {type(result).__name__}"
        )
    graph = _unwrapped(result)
    nodes = Names(node.get_name() for node in graph.get_nodes()).nodes
    types = (str(node.get_node_type()) for node in graph.get_nodes())
    latent = [name for name, node_type in zip(nodes, types, strict=True) if node_type == "LATENT"]
    edges = _causallearn_edges(nodes, graph.graph)
    present = {edge_type for _, edge_type, _ in edges}
    kind: str | None
    # Only some of the library's graphs have the attribute that its `is_pag` reads.
    if getattr(graph, "pag", False) or any("o" in edge_type for edge_type in present):
        kind = "pag"
    elif "<->" in present and "CausalGraph" not in _classes(result, "causallearn"):
        kind = None
    else:
        kind = "dag" if graph is result and "--" not in present else UNFINISHED
    return Sketch(nodes, edges, {"latent": latent}, kind)


def _causallearn_edges(nodes: Sequence[Name], matrix: Any) -> list[tuple[Name, str, Name]]:
    """`matrix[i, j]` is the mark at i of the edge between i and j."""
    edges = []
    for i, j in np.argwhere(np.triu((matrix != 0) | (matrix.T != 0))).tolist():
        u, v, at_u, at_v = nodes[i], nodes[j], int(matrix[i, j]), int(matrix[j, i])
        if at_u not in _ENDS or at_v not in _ENDS:
            raise InvalidGraph(f"the marks {at_u} and {at_v} of {show(u)}, {show(v)} are no edge")
        edges.append(_edge(u, _ENDS[at_u], _ENDS[at_v], v))
        if at_u >= 4:
            edges.append((u, "<->", v))
    return edges
