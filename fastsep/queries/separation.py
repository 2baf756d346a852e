"""Separation, and the sets that separate."""

from collections.abc import Iterator
from typing import Unpack, cast

from fastsep.core.arguments import Rows
from fastsep.core.arrays import Bools
from fastsep.core.costs import CostsLike
from fastsep.core.loading import late
from fastsep.core.names import Name, Nodes
from fastsep.core.query import Query
from fastsep.core.sets import NodeSets, SetAnswers
from fastsep.queries.asking import (
    GraphLike,
    Running,
    ask,
    ask_rows,
    backend_of,
    in_batch,
)
from fastsep.queries.records import (
    ANY_GRAPH,
    BOUNDED,
    CLOSURE,
    EXCLUDE,
    GIVEN,
    INCLUDE,
    SEARCH,
    SETS,
    X,
    Y,
    Z,
    verdict,
)

IS_SEPARATED = Query(
    "is_separated",
    (X, Y, GIVEN),
    verdict("separated"),
    ANY_GRAPH,
    rpc="TestSeparation",
    kernels="fastsep.kernels.separation:IS_SEPARATED",
)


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
    backend = backend_of(g)
    quick = backend.separates(x, y, given)
    return backend.ask(IS_SEPARATED, (x, y, given), {}) if quick is None else quick


@in_batch
def batch_is_separated(
    g: GraphLike, x: Rows, y: Rows, given: Rows | None = None, **running: Unpack[Running]
) -> Bools:
    """`fastsep.is_separated` for each row.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B"), ("B", "C")])
    >>> fs.batch.is_separated(g, ["A", "A"], ["C", "C"], [[], ["B"]])
    array([False,  True])
    """
    return cast(Bools, ask_rows(g, IS_SEPARATED, running, x, y, given))


CONNECTED = Query(
    "connected",
    (X, GIVEN),
    CLOSURE,
    ANY_GRAPH,
    rpc="GetConnected",
    kernels="fastsep.kernels.criteria.closures:CONNECTED",
)


def connected(g: GraphLike, x: Nodes, given: Nodes = ()) -> frozenset[Name]:
    """Every node outside `x` and `given` that is not separated from `x`, in one search.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "C"), ("B", "C")])
    >>> connected(g, "A"), connected(g, "A", given="C")
    (frozenset({'C'}), frozenset({'B'}))
    """
    return ask(g, CONNECTED, x, given)


@in_batch
def batch_connected(
    g: GraphLike, x: Rows, given: Rows | None = None, **running: Unpack[Running]
) -> NodeSets:
    """`fastsep.connected` for each row.

    >>> import fastsep as fs
    >>> fs.batch.connected(fs.Graph([("A", "B"), ("B", "C")]), "A", [[], ["B"]]).tolist()
    [[1, 2], []]
    """
    return cast(NodeSets, ask_rows(g, CONNECTED, running, x, given))


FIND_SEPARATOR = Query(
    "find_separator",
    BOUNDED,
    SEARCH,
    ANY_GRAPH,
    rpc="FindSeparators",
    kernels="fastsep.kernels.separation:SEPARATOR",
    options={"method": ("minimal", "minimum")},
    takes_costs=True,
)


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
    return ask(g, FIND_SEPARATOR, x, y, include, exclude, method=method, costs=costs)


@in_batch
def batch_find_separator(
    g: GraphLike,
    x: Rows,
    y: Rows,
    *,
    include: Rows | None = None,
    exclude: Rows | None = None,
    method: str = "minimal",
    costs: CostsLike | None = None,
    **running: Unpack[Running],
) -> SetAnswers:
    """`fastsep.find_separator` for each row.

    >>> import fastsep as fs
    >>> answers = fs.batch.find_separator(fs.Graph([("A", "B"), ("B", "C")]), "A", ["B", "C"])
    >>> answers.found.tolist(), answers.sets.tolist()
    ([False, True], [[], [1]])
    """
    return cast(
        SetAnswers,
        ask_rows(g, FIND_SEPARATOR, running, x, y, include, exclude, method=method, costs=costs),
    )


IS_MINIMAL_SEPARATOR = Query(
    "is_minimal_separator",
    (X, Y, Z, INCLUDE, EXCLUDE),
    verdict("minimal"),
    ANY_GRAPH,
    rpc="TestMinimalSeparators",
    kernels="fastsep.kernels.separation:IS_MINIMAL",
)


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
    return ask(g, IS_MINIMAL_SEPARATOR, x, y, z, include, exclude)


@in_batch
def batch_is_minimal_separator(
    g: GraphLike,
    x: Rows,
    y: Rows,
    z: Rows | None,
    *,
    include: Rows | None = None,
    exclude: Rows | None = None,
    **running: Unpack[Running],
) -> Bools:
    """`fastsep.is_minimal_separator` for each row.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B"), ("B", "C"), ("C", "D")])
    >>> fs.batch.is_minimal_separator(g, "A", "D", [["B"], ["B", "C"]])
    array([ True, False])
    """
    return cast(Bools, ask_rows(g, IS_MINIMAL_SEPARATOR, running, x, y, z, include, exclude))


MINIMAL_SEPARATORS = Query(
    "minimal_separators",
    BOUNDED,
    SETS,
    ANY_GRAPH,
    rpc="ListMinimalSeparators",
    run=late("fastsep.engine.drivers.minimal_sets:separators"),
)


def minimal_separators(
    g: GraphLike, x: Nodes, y: Nodes, *, include: Nodes = (), exclude: Nodes = ()
) -> Iterator[frozenset[Name]]:
    """Every minimal separator, in the sense of `find_separator`, once each.

    There may be exponentially many, so they come lazily, with polynomial delay (Takata 2010).

    >>> import fastsep as fs
    >>> list(minimal_separators(fs.Graph([("A", "B"), ("B", "C"), ("C", "D")]), "A", "D"))
    [frozenset({'B'}), frozenset({'C'})]
    """
    return ask(g, MINIMAL_SEPARATORS, x, y, include, exclude)
