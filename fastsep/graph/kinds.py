"""The kinds of graph: which edges each may hold, and what else it must satisfy."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fastsep.core.errors import InvalidGraph
from fastsep.core.names import show
from fastsep.graph.chain import check_chain
from fastsep.graph.links import arrows, joined, keys_of, named
from fastsep.graph.mag import check_mag
from fastsep.graph.pag import check_pag
from fastsep.graph.pdag import Meek, check_cpdag, check_mpdag

if TYPE_CHECKING:
    from fastsep.graph.structure import Structure

EDGE_TYPES = ("->", "<->", "--", "o->", "o-o")
SYMMETRIC = ("<->", "--", "o-o")
# The edge types that each kind of graph may hold.
KINDS = {
    "dag": {"->"},
    "admg": {"->", "<->"},
    "chain": {"->", "--"},
    "undirected": {"--"},
    "cpdag": {"->", "--"},
    "mpdag": {"->", "--"},
    "mag": {"->", "<->", "--"},
    "pag": {"->", "<->", "o->", "o-o"},
}
# No graph has this kind. It asks for Meek's rules to make a CPDAG, or else an MPDAG.
UNFINISHED = "pdag"
_CHECKS = {
    "chain": check_chain,
    "cpdag": check_cpdag,
    "mpdag": check_mpdag,
    "mag": check_mag,
    "pag": check_pag,
}


def kind_of(present: set[str], kind: str | None) -> str:
    """The kind of a graph with edges of these types, where the caller may have stated one."""
    if kind is None and present & {"o->", "o-o"}:
        kind = "pag"
    if kind is None and "--" in present:
        fitting = ", ".join(kind for kind, types in KINDS.items() if present <= types)
        raise InvalidGraph(
            "'--' means different things in different kinds of graph, so say which with `kind`; "
            f"these edges fit {fitting}"
        )
    if kind is None:
        return "admg" if "<->" in present else "dag"
    if not isinstance(kind, str) or kind not in (*KINDS, UNFINISHED):
        raise InvalidGraph(f"kind {show(kind)} is not supported; the kinds are {', '.join(KINDS)}")
    for edge_type in sorted(present - KINDS["mpdag" if kind == UNFINISHED else kind]):
        cause = ": PAGs with selection bias are not supported" if kind == "pag" else ""
        raise InvalidGraph(f"a graph of kind {kind!r} cannot hold {edge_type!r} edges{cause}")
    return kind


def conforming(graph: Structure) -> Structure:
    """A graph free of directed cycles, once it meets the other rules of its kind."""
    if graph.kind not in (*_CHECKS, UNFINISHED):
        return graph
    try:
        _check_one_edge_a_pair(graph)
        if graph.kind == UNFINISHED:
            return Meek(graph).close()
        _CHECKS[graph.kind](graph)
    except InvalidGraph as error:
        raise InvalidGraph(f"not a valid graph of kind {graph.kind!r}: {error}") from None
    return graph


def _check_one_edge_a_pair(graph: Structure) -> None:
    """Refuse two edges between the same nodes, which only an ADMG may have."""
    u, v = joined(*graph.edges.values())
    keys = np.sort(keys_of((np.minimum(u, v), np.maximum(u, v))))
    for key in keys[1:][keys[1:] == keys[:-1]].tolist():
        a, b = divmod(key, 1 << 32)
        edges = (f"{named(graph, a)} {arrow} {named(graph, b)}" for arrow in arrows(graph, a, b))
        raise InvalidGraph(f"two nodes share more than one edge: {' and '.join(edges)}")
