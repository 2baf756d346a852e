"""The searches behind a latent projection."""

from fastsep.kernels.classes.lists import Lists, NewEdges, Pairs, add_edge, listed
from fastsep.kernels.primitives import closure, enqueue
from fastsep.kernels.runtime.bundle import I32, U8, Bundle
from fastsep.kernels.runtime.jit import kernel
from fastsep.kernels.runtime.span import is_raised, window

# The flags of a node. A latent one is WANTED if the shown nodes below it are to be listed.
SHOWN, WANTED, _REACHED = 1, 2, 4


class Projection(Bundle):
    """A DAG, of which some nodes are `SHOWN` and the others latent."""

    parents: Lists
    flags: U8
    queue: I32
    stop: U8


@kernel
def find_paths_through_latents(p: Projection, found: NewEdges) -> None:
    """Add (u, y) for each path through latent nodes from a shown or wanted u to a shown y.

    Searching upward from each y walks a long latent path once, however many arrows enter it.
    """
    for y in range(len(p.flags)):
        if found.count > found.limit or is_raised(p.stop):
            return
        if not p.flags[y] & SHOWN:
            continue
        size = enqueue(p.queue, 0, p.flags, _REACHED, y)
        size = closure(p.parents.start, p.parents.items, p.queue, size, p.flags, _REACHED, SHOWN)
        for latent in window(p.queue, 1, size):
            for u in listed(p.parents, latent):
                size = enqueue(p.queue, size, p.flags, _REACHED, u)
        for u in window(p.queue, 0, size):
            p.flags[u] &= ~_REACHED
            if p.flags[u] & (SHOWN | WANTED) and u != y:
                add_edge(found, u, y)


@kernel
def find_ancestors(p: Projection) -> None:
    """Where the flags are 0 and 1, give the 1 to the ancestors of the nodes that have it."""
    size = 0
    for v in range(len(p.flags)):
        p.queue[size] = v
        size += p.flags[v]
    closure(p.parents.start, p.parents.items, p.queue, size, p.flags, 1, 0)


@kernel
def join_lists(lists: Lists, owners: Pairs, found: NewEdges) -> None:
    """For each pair of owners, join each node of one list with each other node of the other."""
    for i in range(len(owners.first)):
        is_one_list = owners.first[i] == owners.second[i]
        for u in listed(lists, owners.first[i]):
            for v in listed(lists, owners.second[i]):
                if u < v or (u > v and not is_one_list):
                    add_edge(found, u, v)
