"""Separation, and the sets that separate."""

from collections.abc import Iterator
from typing import cast

from fastsep import catalog
from fastsep.backend import GraphLike, backend_of
from fastsep.core.costs import CostsLike
from fastsep.core.names import Name, Nodes
from fastsep.queries.listing import list_sets


def is_separated(g: GraphLike, x: Nodes, y: Nodes, given: Nodes = ()) -> bool:
    """Whether `given` blocks every path between `x` and `y`: d-separation, or m-separation.

    A path is open if each collider on it is in `given` or has a descendant there, and no other
    node on it is in `given` (Pearl 1988; Richardson 2003). The three sets must be disjoint, and
    may hold latent nodes. Selection nodes are always given. A chain graph is read as Frydenberg
    (1990) does, and an equivalence class as any of its members.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "C"), ("B", "C")])
    >>> is_separated(g, "A", "B"), is_separated(g, "A", "B", given="C")
    (True, False)
    """
    return backend_of(g).is_separated(x, y, given)


def connected(g: GraphLike, x: Nodes, given: Nodes = ()) -> frozenset[Name]:
    """Every node outside `x` and `given` that is not separated from `x`, in one search.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "C"), ("B", "C")])
    >>> connected(g, "A"), connected(g, "A", given="C")
    (frozenset({'C'}), frozenset({'B'}))
    """
    return cast(frozenset[Name], backend_of(g).ask(catalog.CONNECTED, (x, given), {}))


def find_separator(
    g: GraphLike,
    x: Nodes,
    y: Nodes,
    *,
    include: Nodes = (),
    exclude: Nodes = (),
    method: str = "minimal",
    costs: CostsLike | None = None,
) -> frozenset[Name] | None:
    """A minimal set of observed nodes that separates `x` from `y`, or None if no set does.

    The set holds `include` and avoids `exclude`, and no other node can be dropped from it. Of
    all such sets it is the one closest to `x` (van der Zander and Liśkiewicz 2020). The empty
    set is an answer, so compare with None.

    With `method="minimum"` it has the fewest nodes, or the least sum of `costs`, and is the closest
    to `x` of those. `costs` maps names to positive numbers, and other nodes cost 1; or it has a
    number for each node of `g.nodes`.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B"), ("B", "C"), ("C", "D")])
    >>> find_separator(g, "A", "D"), find_separator(g, "A", "D", exclude="B")
    (frozenset({'B'}), frozenset({'C'}))
    >>> find_separator(g, "A", "D", method="minimum", costs={"B": 2.5})
    frozenset({'C'})
    >>> find_separator(g, "A", "B") is None
    True
    """
    nodes = (x, y, include, exclude)
    return backend_of(g).ask(catalog.FIND_SEPARATOR, nodes, {"method": method}, costs)


def is_minimal_separator(
    g: GraphLike, x: Nodes, y: Nodes, z: Nodes, *, include: Nodes = (), exclude: Nodes = ()
) -> bool:
    """Whether `z` is one of the sets that `minimal_separators` lists.

    That is, `z` separates `x` from `y`, holds `include`, holds no excluded or latent node, and
    has no smaller subset of which all this is true.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B"), ("B", "C"), ("C", "D")])
    >>> is_minimal_separator(g, "A", "D", "B"), is_minimal_separator(g, "A", "D", ["B", "C"])
    (True, False)
    """
    nodes = (x, y, z, include, exclude)
    return backend_of(g).ask(catalog.IS_MINIMAL_SEPARATOR, nodes, {}) is not None


def minimal_separators(
    g: GraphLike, x: Nodes, y: Nodes, *, include: Nodes = (), exclude: Nodes = ()
) -> Iterator[frozenset[Name]]:
    """Every minimal separator, in the sense of `find_separator`, once each.

    There may be exponentially many, so they come lazily, with polynomial delay (Takata 2010).

    >>> import fastsep as fs
    >>> list(minimal_separators(fs.Graph([("A", "B"), ("B", "C"), ("C", "D")]), "A", "D"))
    [frozenset({'B'}), frozenset({'C'})]
    """
    return list_sets(g, catalog.MINIMAL_SEPARATORS, (x, y, include, exclude), {})
