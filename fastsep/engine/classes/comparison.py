"""Whether two graphs are Markov equivalent."""

from collections.abc import Iterator

import numpy as np

from fastsep.algorithms.links import Relatives
from fastsep.backend.job import Job
from fastsep.core.control import Control
from fastsep.core.edges import Ends, distinct, ends_of
from fastsep.core.errors import UnsupportedQuery
from fastsep.core.structure import Structure
from fastsep.engine.classes.ensembles import stoppably
from fastsep.engine.classes.pags import shared_marks
from fastsep.engine.classes.pdags import cpdag_of_dag
from fastsep.engine.classes.transformations import observed_mag
from fastsep.kernels.classes.marked import HEAD


def run(job: Job) -> bool:
    """See `fastsep.are_equivalent`."""
    assert isinstance(job.request.other_graph, Structure)
    return are_equivalent(job.graph, job.request.other_graph, job.control)


def are_equivalent(g: Structure, h: Structure, control: Control | None = None) -> bool:
    """Whether two graphs have the same observed nodes, and the same separations among them."""
    control = control or Control()
    g, h = (_without_class(graph, control) for graph in (g, h))
    if "chain" in (g.kind, h.kind) and any(len(graph.edges["<->"][0]) for graph in (g, h)):
        raise UnsupportedQuery(
            "a chain graph cannot be compared with a graph that needs '<->' edges"
        )
    if (aligned := h.in_order_of(g.names)) is None or not _same(g.skeleton, aligned.skeleton):
        return False
    if "chain" in (g.kind, h.kind):
        return _same(*(ends_of(_complex_arrows(graph)) for graph in (g, aligned)))
    if all(graph.edge_count == len(graph.edges["->"][0]) for graph in (g, h)):
        return _same(*(cpdag_of_dag(graph).edges["->"] for graph in (g, aligned)))
    return stoppably(lambda: _share_arrowheads(g, aligned, control), g.edge_count, control)


def _same(these: Ends, those: Ends) -> bool:
    return np.array_equal(distinct(these), distinct(those))


def _share_arrowheads(g: Structure, h: Structure, control: Control) -> bool:
    """Whether the PAGs of two MAGs with one skeleton have the same arrowheads, and so are equal."""
    ours, theirs = (shared_marks(mag, control, with_all_tails=False).marks & HEAD for mag in (g, h))
    return np.array_equal(ours, theirs)


def _without_class(graph: Structure, control: Control) -> Structure:
    """A MAG or a chain graph, with no hidden nodes."""
    if graph.kind != "chain":
        return observed_mag(graph, control)
    if len(graph.hidden):
        raise UnsupportedQuery("a chain graph with latent or selected nodes cannot be compared")
    return graph


def _complex_arrows(graph: Structure) -> Iterator[tuple[int, int]]:
    """The arrows of chordless paths a -> c -- ... -- d <- b, which with the skeleton fix the class.

    See Frydenberg (1990) and Studený (1997).
    """
    links = Relatives(graph)
    for a in np.unique(graph.edges["->"][0]).tolist():
        near, known = links.adjacent[a] | {a}, dict[int, bool]()
        for c in links.children.row(a):
            beyond = (v for v in links.neighbours.row(c) if v not in near)
            if not links.parents[c] <= near or any(
                _leads_outside(v, near, links, known) for v in beyond
            ):
                yield a, c


def _leads_outside(start: int, near: set[int], links: Relatives, known: dict[int, bool]) -> bool:
    """Whether a `--` path that avoids `near` leads to a node with a parent outside it."""
    if start not in known:
        reached, seen, found = [start], {start}, False
        for v in reached:
            if found := known.get(v) or not links.parents[v] <= near:
                break
            more = [w for w in links.neighbours.row(v) if w not in seen and w not in near]
            reached += more
            seen.update(more)
        known.update(dict.fromkeys(reached, found))
    return known[start]
