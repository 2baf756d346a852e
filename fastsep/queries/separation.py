"""Separation, and the sets that separate."""

from collections.abc import Iterator
from typing import Literal

from fastsep.core.names import Name
from fastsep.graph.graph import Graph
from fastsep.queries.asking import GraphLike, backend_of
from fastsep.queries.functions import query, record_of
from fastsep.queries.records import (
    ANY_GRAPH,
    CLOSURE,
    SEARCH,
    SETS,
    Exclude,
    Given,
    Include,
    NodeCosts,
    X,
    Y,
    Z,
    verdict,
)


def is_separated(g: GraphLike, x: X, y: Y, given: Given = ()) -> bool:
    """Whether `given` blocks every path between `x` and `y`: d-separation, or m-separation.

    A path is open if each collider on it is in `given` or has a descendant there, and no other
    node on it is in `given` (Pearl 1988; Richardson 2003). The three sets must be disjoint, and
    may hold latent nodes. Selection nodes are always given. A chain graph is read as Frydenberg
    (1990) does, and an equivalence class as any of its members.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "C"), ("B", "C")])
    >>> fs.is_separated(g, "A", "B"), fs.is_separated(g, "A", "B", given="C")
    (True, False)
    >>> fs.batch.is_separated(g, "A", "B", [[], ["C"]])
    array([ True, False])
    """
    # Even the call of `backend_of` would show, at a tenth of the time on a small graph.
    backend = (type(g) is Graph and g._engine) or backend_of(g)
    if (quick := backend.separates(x, y, given)) is not None:
        return quick
    return bool(backend.ask(_IS_SEPARATED, {"x": x, "y": y, "given": given}))


# Learners ask this millions of times, so it has a body of its own.
_IS_SEPARATED = record_of(
    is_separated,
    verdict("separated"),
    ANY_GRAPH,
    rpc="TestSeparation",
    kernels="separation:IS_SEPARATED",
)


@query(CLOSURE, ANY_GRAPH, rpc="GetConnected", kernels="criteria.closures:CONNECTED")
def connected(g: GraphLike, x: X, given: Given = ()) -> frozenset[Name]:
    """Every node outside `x` and `given` that is not separated from `x`, in one search.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "C"), ("B", "C")])
    >>> fs.connected(g, "A"), fs.connected(g, "A", given="C")
    (frozenset({'C'}), frozenset({'B'}))
    >>> fs.batch.connected(g, "A", [[], ["C"]]).tolist()
    [[1], [2]]
    """


@query(SEARCH, ANY_GRAPH, rpc="FindSeparators", kernels="separation:SEPARATOR")
def find_separator(
    g: GraphLike,
    x: X,
    y: Y,
    *,
    include: Include = (),
    exclude: Exclude = (),
    method: Literal["minimal", "minimum"] = "minimal",
    costs: NodeCosts = None,
) -> frozenset[Name] | None:
    """A minimal set of observed nodes that separates `x` from `y`.

    The set holds `include` and avoids `exclude`, and no other node can be dropped from it. Of
    all such sets it is the one closest to `x` (van der Zander and Liśkiewicz 2020). If no set
    separates them, the answer is None. The empty set is an answer too, so compare with None.

    With `method="minimum"` it has the fewest nodes, or the least sum of `costs`, and is the closest
    to `x` of those. `costs` maps names to positive numbers, and other nodes cost 1; or it has a
    number for each node of `g.nodes`.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B"), ("B", "C"), ("C", "D")])
    >>> fs.find_separator(g, "A", "D"), fs.find_separator(g, "A", "D", exclude="B")
    (frozenset({'B'}), frozenset({'C'}))
    >>> fs.find_separator(g, "A", "D", method="minimum", costs={"B": 2.5})
    frozenset({'C'})
    >>> fs.find_separator(g, "A", "B") is None
    True
    >>> fs.batch.find_separator(g, "A", ["B", "C"]).found
    array([False,  True])
    """


@query(verdict("minimal"), ANY_GRAPH, rpc="TestMinimalSeparators", kernels="separation:IS_MINIMAL")
def is_minimal_separator(
    g: GraphLike, x: X, y: Y, z: Z, *, include: Include = (), exclude: Exclude = ()
) -> bool:
    """Whether `z` is one of the sets that `minimal_separators` lists.

    That is, `z` separates `x` from `y`, holds `include`, holds no excluded or latent node, and
    has no smaller subset of which all this is true.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B"), ("B", "C"), ("C", "D")])
    >>> fs.is_minimal_separator(g, "A", "D", "B"), fs.is_minimal_separator(g, "A", "D", ["B", "C"])
    (True, False)
    >>> fs.batch.is_minimal_separator(g, "A", "D", [["B"], ["B", "C"]])
    array([ True, False])
    """


@query(SETS, ANY_GRAPH, rpc="ListMinimalSeparators", run="engine.drivers.minimal_sets:separators")
def minimal_separators(
    g: GraphLike, x: X, y: Y, *, include: Include = (), exclude: Exclude = ()
) -> Iterator[frozenset[Name]]:
    """Every minimal separator, in the sense of `find_separator`, once each.

    There may be exponentially many, so they come lazily, with polynomial delay (Takata 2010).

    >>> import fastsep as fs
    >>> list(minimal_separators(fs.Graph([("A", "B"), ("B", "C"), ("C", "D")]), "A", "D"))
    [frozenset({'B'}), frozenset({'C'})]
    """
