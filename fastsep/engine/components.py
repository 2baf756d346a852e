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
    start = offsets_of(np.bincount(sources, minlength=n)).astype(np.int32)
    names = "next_edge", "component", "low", "stack", "path"
    arrays = {name: np.empty(n, np.int32) for name in names}
    number_components(ComponentSearch(start=start, target=targets, **arrays))
    return arrays["component"]
