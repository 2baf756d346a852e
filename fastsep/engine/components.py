"""The strong components of a graph with feedback."""

import numpy as np

from fastsep.core.arrays import Int32s, offsets_of
from fastsep.core.structure import Structure
from fastsep.kernels.strong_components import ComponentSearch, number_components


def strong_components(graph: Structure) -> Int32s:
    """The number of each node's component, in topological order.

    rustworkx would take several times as long as all the rest of compiling the graph.
    """
    n, (sources, targets) = len(graph.names), graph.edges["->"]
    start = offsets_of(np.bincount(sources, minlength=n))
    arrays = {name: np.zeros(n, np.int32) for name in ("component", "low", "stack", "path")}
    search = ComponentSearch(child_start=start, child=targets, next_edge=start.copy(), **arrays)
    number_components(search)
    return arrays["component"]
