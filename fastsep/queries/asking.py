"""From the `g` of a public query to the backend that answers it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias, Union

from typing_extensions import TypeAliasType

from fastsep.backend.base import Backend
from fastsep.backend.ensembles import ONE_GRAPH_ONLY, EnsembleBackend
from fastsep.core.errors import InvalidGraph, UnsupportedQuery
from fastsep.core.loading import load
from fastsep.core.names import Names
from fastsep.core.structure import Structure
from fastsep.graph import seam
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Graph
from fastsep.graph.lagged import LaggedGraph

if TYPE_CHECKING:
    import rustworkx


GraphLike = TypeAliasType("GraphLike", Union[Graph, Backend, "rustworkx.PyDiGraph[Any, Any]"])
EnsembleLike: TypeAlias = Ensemble | EnsembleBackend


def backend_of(g: GraphLike) -> Backend:
    """The backend behind the `g` of a public query."""
    graph = g if isinstance(g, Graph) else converted(g)
    if not isinstance(graph, Graph):
        return graph
    if graph._engine is None:  # it loads numba, which remote clients do without
        graph._engine = seam.engine.Engine(graph.structure)
    return graph._engine


def ensemble_backend_of(e: EnsembleLike) -> EnsembleBackend:
    """The backend behind an ensemble."""
    if isinstance(e, EnsembleBackend):
        return e
    if e._engine is None:
        e._engine = seam.engine.EnsembleEngine(e.members)
    return e._engine


def names_of(g: GraphLike | EnsembleLike) -> Names:
    """The nodes of a graph or an ensemble, with no engine loaded."""
    return g.members.names if isinstance(g, EnsembleLike) else structure_of(g).names


def structure_of(g: GraphLike) -> Structure:
    """The arrays behind the `g` of a public query, with no engine loaded."""
    return converted(g).structure


def converted(g: GraphLike) -> Graph | Backend:
    """The `g` of a public query, for a caller that asks it more than once."""
    if isinstance(g, (Graph, Backend)):
        return g
    if isinstance(g, load("rustworkx:PyDiGraph")):
        return Graph.from_rustworkx(g)
    if isinstance(g, EnsembleLike):
        raise UnsupportedQuery(ONE_GRAPH_ONLY)
    if isinstance(g, LaggedGraph):
        raise InvalidGraph("a LaggedGraph is endless; `window(p)` gives a Graph of its last steps")
    raise InvalidGraph(
        f"expected a fastsep Graph, a remote graph or a rustworkx PyDiGraph, not {type(g).__name__}"
        "; Graph.from_networkx, Graph.from_pgmpy, Graph.from_adjacency and fastsep.read make one"
    )
