"""The front door: mediators that give an effect which no adjustment does."""

from typing import Unpack, cast

from fastsep.core.arguments import Rows
from fastsep.core.arrays import Bools
from fastsep.core.names import Name, Nodes
from fastsep.core.query import Query
from fastsep.core.sets import SetAnswers
from fastsep.queries.asking import GraphLike, Running, ask, ask_rows, in_batch
from fastsep.queries.records import BOUNDED, SEARCH, UNSELECTED, X, Y, Z, verdict

IS_FRONTDOOR_SET = Query(
    "is_frontdoor_set",
    (X, Y, Z),
    verdict(),
    UNSELECTED,
    rpc="TestFrontdoorSets",
    kernels="fastsep.kernels.criteria.frontdoor:IS_SET",
)


def is_frontdoor_set(g: GraphLike, x: Nodes, y: Nodes, z: Nodes) -> bool:
    """Whether `z` meets the front-door criterion (Pearl 1995).

    `z` is observed and meets every directed path from `x` to `y`. No path from `x` to `z` is open
    once the edges out of `x` are deleted, and `x` blocks every path from `z` to `y` once the
    edges out of `z` are.

    >>> import fastsep as fs
    >>> g = fs.Graph([("X", "M"), ("M", "Y")], bidirected=[("X", "Y")])
    >>> is_frontdoor_set(g, "X", "Y", "M"), is_frontdoor_set(g, "X", "Y", [])
    (True, False)
    """
    return ask(g, IS_FRONTDOOR_SET, x, y, z)


@in_batch
def batch_is_frontdoor_set(
    g: GraphLike, x: Rows, y: Rows, z: Rows | None, **running: Unpack[Running]
) -> Bools:
    """`fastsep.is_frontdoor_set` for each row.

    >>> import fastsep as fs
    >>> fs.batch.is_frontdoor_set(fs.Graph([("X", "M"), ("M", "Y")]), "X", "Y", [[], ["M"]])
    array([False,  True])
    """
    return cast(Bools, ask_rows(g, IS_FRONTDOOR_SET, running, x, y, z))


FIND_FRONTDOOR_SET = Query(
    "find_frontdoor_set",
    BOUNDED,
    SEARCH,
    UNSELECTED,
    rpc="FindFrontdoorSets",
    kernels="fastsep.kernels.criteria.frontdoor:FIND_SET",
    options={"method": ("minimal", "maximal")},
)


def find_frontdoor_set(
    g: GraphLike,
    x: Nodes,
    y: Nodes,
    *,
    include: Nodes = (),
    exclude: Nodes = (),
    method: str = "minimal",
) -> frozenset[Name] | None:
    """A front-door set that holds `include` and avoids `exclude`, or None if there is none.

    It takes linear time (Wienöbst, van der Zander and Liśkiewicz 2024).

    - `"minimal"`: no smaller subset that holds `include` is a front-door set.
    - `"maximal"`: the one that holds all the others.

    If no directed path leads from `x` to `y`, the empty set is an answer, so compare with None.

    >>> import fastsep as fs
    >>> g = fs.Graph([("X", "A"), ("A", "B"), ("B", "Y")], bidirected=[("X", "Y")])
    >>> find_frontdoor_set(g, "X", "Y"), sorted(find_frontdoor_set(g, "X", "Y", method="maximal"))
    (frozenset({'B'}), ['A', 'B'])
    """
    return ask(g, FIND_FRONTDOOR_SET, x, y, include, exclude, method=method)


@in_batch
def batch_find_frontdoor_set(
    g: GraphLike,
    x: Rows,
    y: Rows,
    *,
    include: Rows | None = None,
    exclude: Rows | None = None,
    method: str = "minimal",
    **running: Unpack[Running],
) -> SetAnswers:
    """`fastsep.find_frontdoor_set` for each row.

    >>> import fastsep as fs
    >>> fs.batch.find_frontdoor_set(fs.Graph([("X", "M"), ("M", "Y")]), ["X", "M"], "Y").found
    array([ True, False])
    """
    return cast(
        SetAnswers, ask_rows(g, FIND_FRONTDOOR_SET, running, x, y, include, exclude, method=method)
    )
