"""The queries about a graph as a whole. They need no snapshot and no kernel."""

from collections.abc import Callable, Generator, Iterator
from itertools import islice

import numpy as np

from fastsep import catalog
from fastsep.algorithms import factors, interventions
from fastsep.algorithms.equivalence import classes, pdag
from fastsep.algorithms.latents import projection as latents
from fastsep.algorithms.quoting import named
from fastsep.core.arrays import Int32s, first_outside
from fastsep.core.edges import pairs_of
from fastsep.core.errors import InvalidGraph, InvalidQuery
from fastsep.core.sets import NodeSets
from fastsep.core.structure import Structure
from fastsep.engine.control import Control
from fastsep.request import Request

_CHUNK_ROWS = 1024

_GROWING: dict[catalog.Query, Callable[[Structure, int], Structure]] = {
    catalog.LATENT_PROJECTION: latents.latent_projection,
    catalog.TO_MAG: classes.observed_mag,
    catalog.TO_PAG: classes.pag_of,
}
_AT_NODES: dict[catalog.Query, Callable[[Structure, Int32s], Structure]] = {
    catalog.INTERVENE: interventions.intervened,
    catalog.INTERVENTION_DIAGRAM: interventions.with_regimes,
}
LISTINGS: dict[catalog.Query, Callable[[Structure], Iterator[list[int]]]] = {
    catalog.CHAIN_COMPONENTS: factors.chain_components,
    catalog.FACTORIZATION: factors.factor_cliques,
}


def transformed(graph: Structure, request: Request, control: Control) -> Structure:
    """The answer to a query that makes another graph."""
    query = request.query
    nodes = {name: sets.indices for name, sets in request.columns.items()}
    for name, positions in nodes.items():
        if (bad := first_outside(positions, len(graph.names))) is not None:
            raise InvalidQuery(
                f"{name} holds position {positions[bad]}, but the graph has "
                f"{len(graph.names)} nodes"
            )
    if query in _GROWING:
        return _GROWING[query](graph, min(latents.MAX_NEW_EDGES, control.max_members))
    if query in _AT_NODES:
        return _AT_NODES[query](graph, _treatments(graph, nodes["x"]))
    if query is catalog.ORIENT:
        return _oriented(graph, nodes["x"], nodes["y"])
    dag = classes.member_of(graph)
    return pdag.cpdag_of(dag) if query is catalog.TO_CPDAG else dag


def _treatments(graph: Structure, x: Int32s) -> Int32s:
    if not len(x):
        raise InvalidQuery("x is empty")
    for v in np.intersect1d(x, graph.marks["selected"]).tolist():
        raise InvalidQuery(f"x holds {named(graph, v)}, which is a selection node")
    return x


def _oriented(graph: Structure, tails: Int32s, heads: Int32s) -> Structure:
    if len(tails) != len(heads):
        raise InvalidQuery(f"x has the tails of {len(tails)} arrows, but y has {len(heads)} heads")
    try:
        return pdag.with_knowledge(graph, pairs_of((tails, heads)))
    except InvalidGraph as error:
        raise InvalidQuery(f"the arrows contradict the graph: {error}") from None


def listed(graph: Structure, request: Request, control: Control) -> Generator[NodeSets, None, None]:
    """The sets of one of the `LISTINGS`, in chunks."""
    sets = LISTINGS[request.query](graph)
    while rows := list(islice(sets, _CHUNK_ROWS)):
        control.check()
        yield NodeSets.from_rows(rows)
