"""Running the kernels of `kernels/members.py`, which read an ensemble's edges where they lie."""

import numpy as np

from fastsep.core.members import Members
from fastsep.core.sets import NodeSets
from fastsep.kernels.local.rows import VISITS_A_CALL
from fastsep.kernels.members import Lists, Peeling, all_acyclic
from fastsep.kernels.questions import Column


def _column(sets: NodeSets) -> Column:
    return Column(indices=sets.indices, offsets=sets.offsets)


def _lists(nodes: int, edges: int) -> Lists:
    return Lists(first=np.empty(nodes, np.int32), next=np.empty(edges, np.int32))


def are_acyclic(members: Members) -> bool:
    """Whether no member has a cycle of `->` edges."""
    if "->" not in members.edges:
        return True
    (sources, targets), n = members.edges["->"], len(members.names)
    peeling = Peeling(
        sources=_column(sources),
        targets=_column(targets),
        out=_lists(n, int(sources.sizes.max())),
        waiting=np.empty(n, np.int32),
        queue=np.empty(n + 1, np.int32),
    )
    return all(all_acyclic(peeling, run.start, run.stop) for run in members.runs(VISITS_A_CALL))
