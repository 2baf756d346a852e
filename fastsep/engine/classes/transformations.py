"""From a graph to its class, a member or its observed nodes; and the checks of each kind."""

from collections.abc import Callable

import numpy as np

from fastsep.backend.query import require_checked
from fastsep.core.arrays import Bools, Int32s
from fastsep.core.control import Control
from fastsep.core.errors import UnsupportedQuery
from fastsep.core.names import Names
from fastsep.core.structure import Structure
from fastsep.engine.classes import latents, pags, pdags
from fastsep.engine.classes.ensembles import Narrowing, Transformation, stoppably
from fastsep.engine.classes.marked import loose
from fastsep.engine.encoding import with_causes
from fastsep.engine.feedback import with_hubs


def _member(graph: Structure, control: Control) -> Structure:
    require_checked(graph)
    if graph.kind in ("cpdag", "mpdag"):
        return pdags.member_dag(graph)
    return pags.member_mag(graph) if graph.kind == "pag" else graph


def _cpdag(graph: Structure, control: Control) -> Structure:
    return graph if graph.kind == "cpdag" else pdags.cpdag_of_dag(_member(graph, control))


def _hidden(graph: Structure) -> Int32s:
    return graph.hidden


def _mag(graph: Structure, control: Control) -> Structure:
    graph = _member(graph, control)
    if graph.kind == "cyclic":  # its arrowheads within a loop say nothing of ancestors
        return loose(graph, "mag", latents.mag_of(_hub_graph(graph), control).edges)
    if graph.kind in ("dag", "mag", "undirected") and not len(graph.hidden):
        return loose(graph, "mag", graph.edges)
    if graph.kind == "chain" or len(graph.edges["--"][0]):
        marks = "" if graph.kind == "chain" else " with '--' edges and latent or selected nodes"
        raise UnsupportedQuery(f"fastsep makes no MAG of a graph of kind {graph.kind}{marks}")
    return latents.mag_of(graph, control)


def _hub_graph(graph: Structure) -> Structure:
    """A DAG with the separations of a cyclic graph, and with further nodes that are latent."""
    nodes, arrows = with_hubs(*with_causes(graph))
    added = np.arange(len(graph.names), nodes, dtype=np.int32)
    marks = {**graph.marks, "latent": np.concatenate((graph.marks["latent"], added))}
    return loose(Structure(Names(range(nodes)), "dag", {}, marks), "dag", {"->": arrows})


def _lost_all_latents(graph: Structure, projected: Structure, count: int) -> Bools:
    """Whether each member lost latent nodes, and has no `<->` edge to show for them."""
    if projected is graph:
        return np.zeros(count, np.bool_)
    n = len(graph.names) // count
    return np.asarray(np.bincount(projected.edges["<->"][0] // n, minlength=count) == 0)


# One graph of the class that a CPDAG, an MPDAG or a PAG stands for. Other kinds are one.
TO_MEMBER = Transformation(_member)
TO_CPDAG = Transformation(_cpdag)
# A MAG with the graph's separations among its observed nodes, given its selection nodes.
TO_MAG = Transformation(_mag, _hidden)
TO_PAG = Transformation(
    lambda graph, control: pags.pag_of_mag(_mag(graph, control), control), _hidden
)
PROJECTION = Transformation(
    latents.projection_of, latents.projected_away, Narrowing("dag", _lost_all_latents)
)
# An MPDAG that is a whole class is a CPDAG.
WHOLE_CLASS = Narrowing("cpdag", lambda _, mpdags, count: pdags.are_whole_classes(mpdags, count))

member_of, cpdag_of = TO_MEMBER.of_graph, TO_CPDAG.of_graph
observed_mag, pag_of = TO_MAG.of_graph, TO_PAG.of_graph


_CHECKS: dict[str, Callable[[Structure, Control], None]] = {
    "cpdag": pdags.check_cpdag,
    "mpdag": pdags.check_mpdag,
    "mag": latents.check_mag,
    "pag": pags.check_pag,
}


def check_class(graph: Structure) -> None:
    """Refuse a CPDAG, an MPDAG, a MAG or a PAG that is none.

    It must be known to have no cycle of `->` edges, and at most one edge for each two nodes.
    """
    control = Control()
    stoppably(lambda: _CHECKS[graph.kind](graph, control), graph.edge_count, control)


def completed(graph: Structure) -> Structure:
    """A graph of which the same is known, with Meek's rules applied: a CPDAG, or else an MPDAG."""
    control = Control()
    return stoppably(lambda: pdags.completed(graph, control), graph.edge_count, control)
