"""A clique tree of each bucket of a CPDAG or an MPDAG, and the flowers of its separators.

Nodes are numbered by rank, a topological order of one member. Within a bucket that member has no
v-structure, so each node forms a clique with its parents there: its family.
"""

from fastsep.kernels.primitives import (
    build_adjacency,
    connected_components,
    fill,
    list_of,
    topological_order,
)
from fastsep.kernels.runtime.bundle import I32, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.snapshot import NONE


class CliqueTree(Bundle):
    """Starts as zeros. The *sets* are the maximal cliques, and then the distinct separators.

    A tree edge has the number of the clique below it, and two *links*: `2 * clique` leads down to
    that clique, and `2 * clique + 1` leads up from it. A root has the first of these only.
    """

    # The ends of the `--` edges, and of all arrows of one member, by position.
    left: I32
    right: I32
    tail: I32
    head: I32
    stop: U8

    bucket: I32  # for each position, the lowest one in its bucket
    rank: I32  # of each position
    family_start: I32
    family: I32  # each ascends
    ends_separator: U8  # beside `family`: whether its clique up to here is a separator above it

    cliques: int
    separators: int
    set_start: I32  # in `family`
    set_size: I32
    parent: I32  # of each clique, or NONE
    shared: I32  # how many nodes a clique shares with its parent; they are its first ones
    link_start: I32
    link: I32  # those that leave each clique, the largest separator first

    # Separators come largest first. The last ones are empty, and have a bucket as their one flower.
    first_flower: I32  # of each separator
    flowers: int
    flower_of: I32  # that each link leads into
    entry_start: I32  # of each flower
    entry: I32  # the sets in a flower
    entry_size: I32  # how many nodes each of them has beside the flower's separator
    entries: int  # if they are more than `entry` holds, the flowers are not finished

    # Working memory.
    order: I32
    spare: I32
    child_start: I32
    child: I32
    keys: I32
    values: I32
    clique_of: I32
    separator_of: I32  # each tree edge, as a set; 0 until it is known
    stamp: I32  # the last separator that held each node
    listed_in: I32  # the last flower that listed each separator, plus 1
    first_link: I32  # that leads into each flower
    queue: I32


@step
def nodes_of(t: CliqueTree, item: int) -> Span:
    """The nodes of a clique or a separator, in ascending order."""
    return window(t.family, t.set_start[item], t.set_start[item] + t.set_size[item])


@step
def clique_at(t: CliqueTree, link: int) -> int:
    """The clique that a link leads to."""
    return int(t.parent[link >> 1]) if link & 1 else link >> 1


@step
def _list_families(t: CliqueTree) -> None:
    connected_components(t.left, t.right, t.bucket)
    build_adjacency(t.tail, t.head, t.child_start, t.child)
    topological_order(t.tail, t.head, t.order, t.spare)
    for v in range(len(t.rank)):
        t.rank[t.order[v]] = v
    size = 0
    for v in range(len(t.rank)):
        position = t.order[v]
        t.keys[size] = v
        t.values[size] = v
        size += 1
        for child in list_of(t.child_start, t.child, position):
            if t.bucket[child] == t.bucket[position]:
                t.keys[size] = t.rank[child]
                t.values[size] = v
                size += 1
    build_adjacency(window(t.keys, 0, size), t.values, t.family_start, t.family)


@step
def _set_clique(t: CliqueTree, clique: int, v: int) -> None:
    """Make the clique the family of v."""
    t.clique_of[v] = clique
    t.set_start[clique] = t.family_start[v]
    t.set_size[clique] = t.family_start[v + 1] - t.family_start[v]


@step
def _add_clique(t: CliqueTree, v: int, parent: int) -> None:
    _set_clique(t, t.cliques, v)
    t.parent[t.cliques] = parent
    t.shared[t.cliques] = t.set_size[t.cliques] - 1
    t.cliques += 1


@step
def _find_cliques(t: CliqueTree) -> None:
    """A node's parents lie in the clique of the latest one. It extends that, or branches off."""
    fill(t.clique_of, NONE)
    for v in range(len(t.rank)):
        family = list_of(t.family_start, t.family, v)
        if len(family) == 1:
            continue
        latest = family[len(family) - 2]
        if t.clique_of[latest] == NONE:
            _add_clique(t, latest, NONE)
        clique = t.clique_of[latest]
        if len(family) > t.set_size[clique]:
            _set_clique(t, clique, v)
        else:
            _add_clique(t, v, clique)


@step
def _mark_separators_above(t: CliqueTree, clique: int) -> None:
    """Those on the way to the root that lie within the clique. Its parent is marked already."""
    own, parents = t.set_start[clique], t.set_start[t.parent[clique]]
    i = 0
    while i < t.shared[clique] and t.family[own + i] == t.family[parents + i]:
        t.ends_separator[own + i] = t.ends_separator[parents + i]
        i += 1
    t.ends_separator[own + t.shared[clique] - 1] = 1


@step
def _sort_edges(t: CliqueTree) -> Span:
    """The tree edges, with the largest separator first."""
    for clique in range(t.cliques):
        t.keys[clique] = len(t.rank) - 1 - t.shared[clique]
        t.values[clique] = clique
    build_adjacency(window(t.keys, 0, t.cliques), t.values, t.child_start, t.order)
    return window(t.order, 0, t.cliques)


@step
def _list_links(t: CliqueTree, edges: Span) -> None:
    size = 0
    for clique in edges:
        if t.parent[clique] != NONE:
            t.keys[size] = t.parent[clique]
            t.values[size] = 2 * clique
            t.keys[size + 1] = clique
            t.values[size + 1] = 2 * clique + 1
            size += 2
    build_adjacency(window(t.keys, 0, size), t.values, t.link_start, t.link)


@step
def _add_flower(t: CliqueTree, link: int) -> None:
    t.first_link[t.flowers] = link
    t.flower_of[link] = t.flowers
    t.flowers += 1


@step
def _add_entry(t: CliqueTree, item: int, separator: int) -> None:
    if t.entries < len(t.entry):
        t.entry[t.entries] = item
        t.entry_size[t.entries] = t.set_size[item] - t.set_size[separator]
    t.entries += 1


@step
def _contains(t: CliqueTree, edge: int, separator: int) -> bool:
    """Whether the separator of a tree edge has all nodes of the one that is stamped."""
    found = 0
    for i in range(t.set_start[edge], t.set_start[edge] + t.shared[edge]):
        found += t.stamp[t.family[i]] == separator
    return bool(found == t.set_size[separator])


@step
def _list_flower(t: CliqueTree, flower: int, separator: int) -> None:
    """Follow the edges that hold more than the separator. One that equals it starts a flower."""
    t.queue[0] = t.first_link[flower]
    done, size = 0, 1
    while done < size:
        arrival = t.queue[done]
        done += 1
        _add_entry(t, clique_at(t, arrival), separator)
        for link in list_of(t.link_start, t.link, clique_at(t, arrival)):
            edge = link >> 1
            if t.shared[edge] < t.set_size[separator]:
                break
            if edge == arrival >> 1 or not _contains(t, edge, separator):
                continue
            if t.shared[edge] == t.set_size[separator]:
                t.separator_of[edge] = separator
                t.flower_of[link ^ 1] = flower
                _add_flower(t, link)
                continue
            t.queue[size] = link
            size += 1
            larger = t.separator_of[edge]
            if t.listed_in[larger] != flower + 1:
                t.listed_in[larger] = flower + 1
                _add_entry(t, larger, separator)
    t.entry_start[flower + 1] = t.entries


@step
def _add_separator(t: CliqueTree, edge: int) -> None:
    """The separator of a tree edge, with all its flowers."""
    separator = t.cliques + t.separators
    t.separator_of[edge] = separator
    t.set_start[separator] = t.set_start[edge]
    t.set_size[separator] = t.shared[edge]
    for v in nodes_of(t, separator):
        t.stamp[v] = separator
    flower = t.flowers
    _add_flower(t, 2 * edge)
    if t.parent[edge] != NONE:
        _add_flower(t, 2 * edge + 1)
    while flower < t.flowers:
        _list_flower(t, flower, separator)
        flower += 1
    t.separators += 1
    t.first_flower[t.separators] = t.flowers


@kernel
def build_clique_tree(t: CliqueTree) -> None:
    """Fill in the tree. It stops early once the flowers have more entries than it has room for."""
    _list_families(t)
    _find_cliques(t)
    for clique in range(t.cliques):
        if t.parent[clique] != NONE:
            _mark_separators_above(t, clique)
    edges = _sort_edges(t)
    _list_links(t, edges)
    for edge in edges:
        if t.entries > len(t.entry) or is_raised(t.stop):
            return
        if not t.separator_of[edge]:
            _add_separator(t, edge)
