"""The moral graph, made explicit. Queries never need it; `moralize` does."""

from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import kernel
from fastsep.kernels.runtime.span import is_raised, window


class Cliques(Bundle):
    """The cliques that each node is in, and the members of each clique in ascending order."""

    clique_start: I64
    clique: I32
    member_start: I64
    member: I32
    joined_to: I32  # starts as -1
    stop: U8


class Edges(Bundle):
    """Two columns of ends. They may be empty, to count only."""

    source: I32
    target: I32


@kernel
def marry(c: Cliques, out: Edges, limit: int) -> int:
    """Write each pair that shares a clique once. Returns their number, or stops past `limit`."""
    edges = 0
    for u in range(len(c.joined_to)):
        if edges > limit or is_raised(c.stop):
            break
        for clique in window(c.clique, c.clique_start[u], c.clique_start[u + 1]):
            for v in window(c.member, c.member_start[clique], c.member_start[clique + 1]):
                if v >= u:
                    break
                if c.joined_to[v] != u:
                    c.joined_to[v] = u
                    if edges < len(out.source):
                        out.source[edges], out.target[edges] = v, u
                    edges += 1
    return edges
