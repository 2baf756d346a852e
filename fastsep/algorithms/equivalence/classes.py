"""From a graph to its Markov equivalence class, and back to a member."""

from dataclasses import replace

from fastsep.algorithms.equivalence.chordal import Orient, orient_without_colliders
from fastsep.algorithms.equivalence.pag import SharedMarks, member_mag
from fastsep.algorithms.equivalence.pdag import member_dag
from fastsep.algorithms.feedback import components_without_compiling, hub_graph
from fastsep.algorithms.latents.projection import MAX_NEW_EDGES, mag_of
from fastsep.backend.query import require_checked
from fastsep.core.edges import mask_of
from fastsep.core.errors import UnsupportedQuery
from fastsep.core.structure import Structure


def member_of(graph: Structure, orient: Orient = orient_without_colliders) -> Structure:
    """One graph of the class that a CPDAG, an MPDAG or a PAG stands for. Other kinds are one."""
    require_checked(graph)
    if graph.kind in ("cpdag", "mpdag"):
        return member_dag(graph, orient)
    return member_mag(graph, orient) if graph.kind == "pag" else graph


def observed_mag(graph: Structure, limit: int = MAX_NEW_EDGES) -> Structure:
    """A MAG with the graph's separations among its observed nodes, given its selection nodes."""
    graph = member_of(graph)
    if graph.kind == "cyclic":  # its arrowheads within a loop say nothing of ancestors
        mag = mag_of(hub_graph(graph, components_without_compiling(graph)), limit)
        names = graph.restricted(~mask_of(len(graph.names), graph.hidden)).names
        return replace(mag, names=names)
    if graph.kind in ("dag", "mag", "undirected") and not len(graph.hidden):
        return graph.with_edges("mag", graph.edges)
    if graph.kind == "chain" or len(graph.edges["--"][0]):
        marks = "" if graph.kind == "chain" else " with '--' edges and latent or selected nodes"
        raise UnsupportedQuery(f"fastsep makes no MAG of a graph of kind {graph.kind}{marks}")
    return mag_of(graph, limit)


def pag_of(graph: Structure, limit: int = MAX_NEW_EDGES) -> Structure:
    """The PAG of the graph's observed nodes."""
    return SharedMarks(observed_mag(graph, limit)).pag()
