"""Memory for maximum flows."""

import numpy as np

from fastsep.core.arrays import Bytes, Int64s
from fastsep.engine.memory import int32s
from fastsep.kernels.local.flow import VERTICES_A_NODE, Network
from fastsep.kernels.local.scratch import Scratch
from fastsep.kernels.snapshot import Snapshot

# The costs of all nodes add up to at most 2 to this power, well under an unbounded arc's capacity.
COST_BITS = 60
UNIT_COSTS = np.zeros(0, np.int64)


def network_of(g: Snapshot, scratch: Scratch, cost: Int64s, stop: Bytes) -> Network:
    """The scratch, with empty room for a flow. Only the pages that a query touches cost memory."""
    nodes = len(g.position)
    by_vertex = ("level", "cursor", "queue", "route")
    return Network(
        **{name: getattr(scratch, name) for name in Scratch.numba_type.fields},
        **{name: int32s(VERTICES_A_NODE * nodes) for name in by_vertex},
        cost=cost,
        flow=np.zeros(nodes + 2 * (nodes + len(g.parent)), np.int64),
        stop=stop,
    )
