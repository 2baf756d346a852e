"""The front door: mediators that give an effect which no adjustment does."""

from typing import Literal

from fastsep.core.names import Name
from fastsep.queries.asking import GraphLike
from fastsep.queries.functions import query
from fastsep.queries.records import SEARCH, UNSELECTED, Exclude, Include, X, Y, Z, verdict


@query(verdict(), UNSELECTED, rpc="TestFrontdoorSets", kernels="criteria.frontdoor:IS_SET")
def is_frontdoor_set(g: GraphLike, x: X, y: Y, z: Z) -> bool:
    """Whether `z` meets the front-door criterion (Pearl 1995).

    `z` is observed and meets every directed path from `x` to `y`. No path from `x` to `z` is open
    once the edges out of `x` are deleted, and `x` blocks every path from `z` to `y` once the
    edges out of `z` are.

    >>> import fastsep as fs
    >>> g = fs.Graph([("X", "M"), ("M", "Y")], bidirected=[("X", "Y")])
    >>> fs.is_frontdoor_set(g, "X", "Y", "M"), fs.is_frontdoor_set(g, "X", "Y", [])
    (True, False)
    >>> fs.batch.is_frontdoor_set(g, "X", "Y", [[], ["M"]])
    array([False,  True])
    """


@query(SEARCH, UNSELECTED, rpc="FindFrontdoorSets", kernels="criteria.frontdoor:FIND_SET")
def find_frontdoor_set(
    g: GraphLike,
    x: X,
    y: Y,
    *,
    include: Include = (),
    exclude: Exclude = (),
    method: Literal["minimal", "maximal"] = "minimal",
) -> frozenset[Name] | None:
    """A front-door set that holds `include` and avoids `exclude`.

    It takes linear time (Wienöbst, van der Zander and Liśkiewicz 2024).

    - `"minimal"`: no smaller subset that holds `include` is a front-door set.
    - `"maximal"`: the one that holds all the others.

    If there is no such set, the answer is None. If no directed path leads from `x` to `y`, the
    empty set is an answer, so compare with None.

    >>> import fastsep as fs
    >>> g = fs.Graph([("X", "A"), ("A", "B"), ("B", "Y")], bidirected=[("X", "Y")])
    >>> fs.find_frontdoor_set(g, "X", "Y")
    frozenset({'B'})
    >>> sorted(fs.find_frontdoor_set(g, "X", "Y", method="maximal"))
    ['A', 'B']
    >>> fs.batch.find_frontdoor_set(g, ["X", "B"], "Y").found
    array([ True, False])
    """
