"""The parent sets that a node has in the DAGs of a class (Maathuis et al. 2009; Fang and He 2020).

A node's parents are its parents in the class, and some of its `--` neighbours. Those must form a
clique, and no arrow may point into that clique from one of the other neighbours.
"""

from collections.abc import Iterator

from fastsep.algorithms.cycles import ranks
from fastsep.algorithms.links import Relatives
from fastsep.core.structure import Structure


def parent_sets(graph: Structure, x: int) -> Iterator[list[int]]:
    """Each set once, in ascending order. The first has none of the `--` neighbours."""
    links = Relatives(graph)
    neighbours = links.neighbours[x]
    # Cliques grow along the arrows, so that a node's parents are decided before it is.
    rank = ranks(len(graph.names), *graph.edges["->"])
    stack = [(set[int](), sorted(neighbours, key=rank.__getitem__))]
    while stack:
        clique, candidates = stack.pop()
        yield sorted(links.parents[x] | clique)
        later = set(candidates)
        for v in candidates:
            later.remove(v)
            if links.parents[v] & neighbours <= clique:
                adjacent = sorted(later & links.adjacent[v], key=rank.__getitem__)
                stack.append((clique | {v}, adjacent))
