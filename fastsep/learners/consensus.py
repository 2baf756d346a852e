"""One graph that sums up an ensemble."""

from contextlib import suppress
from numbers import Real

import numpy as np

from fastsep.algorithms.pairs import Votes
from fastsep.core.errors import InvalidGraph, InvalidQuery
from fastsep.core.names import show
from fastsep.core.structure import UNCHECKED
from fastsep.graph import validation
from fastsep.graph.graph import Graph
from fastsep.queries.asking import EnsembleLike

_WITH_LATENTS = {"admg", "mag", "pag"}


def consensus(e: EnsembleLike, threshold: float = 0.5) -> Graph:
    """The graph of the pairs that are adjacent in at least a share `threshold` of the members.

    Each pair gets the edge that it has most often. A tie gives `--`, or `o-o` where the members
    allow for latent nodes. The marks are those that all members have. Edges that are each likely
    need not fit together: if they break the rules of the members' kind, the result is of kind
    `"unchecked"`, and `repair` makes a valid graph of it.

    >>> import fastsep as fs
    >>> graphs = [[("A", "B"), ("B", "C")], [("A", "B"), ("A", "C")], [("B", "A"), ("B", "C")]]
    >>> consensus(fs.Ensemble(map(fs.Graph, graphs))).edges()
    [('A', '->', 'B'), ('B', '->', 'C')]
    """
    if not isinstance(e, EnsembleLike):
        raise InvalidGraph(f"a consensus is of an Ensemble, not of {type(e).__name__}")
    if not isinstance(threshold, Real) or not 0 <= threshold <= 1:
        raise InvalidQuery(f"threshold must be a share from 0 to 1, not {show(threshold)}")
    members = e.members
    has_circles = any("o" in edge_type for edge_type in members.edges)
    undecided = "o-o" if has_circles or _WITH_LATENTS & set(members.kinds) else "--"
    edges = Votes(members).winners(threshold, undecided)
    marks = {
        mark: np.flatnonzero(np.bincount(column.indices) == len(members))
        for mark, column in members.marks.items()
    }
    most_common_first = np.argsort(-np.bincount(members.kind_index), kind="stable")
    for kind in (members.kinds[i] for i in most_common_first):
        with suppress(InvalidGraph):
            return Graph.from_structure(validation.checked(members.names, edges, marks, kind))
    return Graph.from_structure(validation.checked(members.names, edges, marks, UNCHECKED))
