"""The tails of a PAG that only selection explains: rules 5 to 7 of FCI (Zhang 2008).

A pair (a, b) here is a tail at a, on its edge with b. All three rules rest on one step: an
arrowhead from u into v forces v -> w for each neighbour w of v that is not adjacent to u.
"""

from collections import deque

import numpy as np

from fastsep.algorithms.links import Links
from fastsep.core.edges import NO_EDGES, Ends, both_ways, ends_of, joined
from fastsep.core.structure import Structure


def selection_tails(mag: Structure, circles: Ends, half_arrows: Ends) -> Ends:
    """The shared tails on the edges that rules 1 to 4 leave as `o-o` and as `o->`."""
    if not len(mag.edges["--"][0]):
        return NO_EDGES
    n = len(mag.names)
    itself = np.arange(n, dtype=np.int32)
    near = Links(n, both_ways(joined(*mag.edges.values())), (itself, itself))
    headless, unmarked = Links(n, both_ways(circles)), Links(n, both_ways(circles), half_arrows)
    tails = _on_endless_walks(n, mag.edges["--"], near)
    for a, b in tails:
        unmarked[a].remove(b)

    def put_tails(a: int, others: set[int]) -> None:
        tails.extend((a, b) for b in others)
        unmarked[a] = unmarked[a] - others

    for a, b in tails:
        if b not in headless[a]:
            continue
        if a in unmarked[b]:  # rule 7: any of these arrowheads into b would force b -> a
            put_tails(b, unmarked[b] - near[a])
        else:  # rule 6: no arrowhead meets a -- b
            put_tails(a, unmarked[a])
            put_tails(b, unmarked[b])
    return ends_of(tails)


def _on_endless_walks(n: int, lines: Ends, near: Links) -> list[tuple[int, int]]:
    """Rule 5: the ends at which an arrowhead would force arrows without end, and so a cycle.

    Such a cycle is undirected in every member, so only the `--` edges need to be tried. The steps
    after which nothing more is forced are taken away until none is left.
    """
    onward, back = Links(n, both_ways(lines)), Links(n, both_ways(lines))
    nodes = np.unique(np.concatenate(lines)).tolist()
    queue, is_queued = deque(nodes), set(nodes)
    while queue:
        is_queued.remove(v := queue.popleft())
        for u in [u for u in back[v] if onward[v] <= near[u]]:
            back[v].remove(u)
            onward[u].remove(v)
            if u not in is_queued:
                is_queued.add(u)
                queue.append(u)
    return [(v, u) for v in nodes for u in back[v]]
