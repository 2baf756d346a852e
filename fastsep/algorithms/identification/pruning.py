"""The nodes that a formula can do without.

The ID algorithm sums over every ancestor of the outcome. A formula for the graph in which some
nodes are latent holds in the whole graph too, so nodes are hidden as long as there still is one.
"""

from fastsep.algorithms.identification.projection import Projection
from fastsep.backend.job import Job

# The nodes and edges that the tests may visit in all. After that, the other nodes are kept.
_VISITS = 100_000_000
_COST_OF_A_CALL = 10_000


def needless_nodes(job: Job, graph: Projection, x: set[int], y: set[int]) -> set[int]:
    """Observed ancestors of y without which an identifiable effect is still identifiable."""
    # The districts of x with their parents are enough: hiding the rest does not change them.
    # `diff` relies on a formula having no other nodes.
    confounded = set().union(*(each for each in graph.districts(graph.observed) if each & x))
    enough = confounded | graph.parents(confounded)
    hidden = graph.observed - enough - y
    # Try to hide a whole group of nodes at once, and split it in two if the effect is then not
    # identifiable. Remote causes are tried first.
    parts = [graph.in_order(enough - x - y)]
    for _ in range(_VISITS // (graph.size + _COST_OF_A_CALL)):
        if not parts:
            break
        part = parts.pop()
        if not job.ask("find_hedge", x=x, y=y, exclude=hidden.union(part)).found[0]:
            hidden.update(part)
        elif len(part) > 1:
            middle = len(part) // 2
            parts += part[middle:], part[:middle]
    return hidden
