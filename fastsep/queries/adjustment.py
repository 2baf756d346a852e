"""Covariate adjustment: which sets remove confounding from the effect of x on y."""

from collections.abc import Iterator
from typing import cast

from fastsep import catalog
from fastsep.backend import GraphLike, backend_of
from fastsep.core.costs import CostsLike
from fastsep.core.names import Name, Nodes
from fastsep.queries.listing import list_sets


def is_adjustment_set(g: GraphLike, x: Nodes, y: Nodes, z: Nodes, *, effect: str = "total") -> bool:
    """Whether adjusting for `z` gives the effect of `x` on `y` in every model of the graph.

    This is the complete criterion (Shpitser, VanderWeele and Robins 2010): `z` is observed,
    holds no descendant of a node after `x` on a proper causal path, and separates `x` from `y`
    once the first edge of each such path is deleted.

    `effect="direct"` is Pearl's single-door criterion for linear models: `z` is observed, holds
    no descendant of `y`, and separates `x` from `y` once the edges from `x` to `y` are deleted.

    In a CPDAG, an MPDAG, a MAG or a PAG, `z` must serve in every graph that it stands for: see
    `is_amenable`. With selection nodes, it must serve on the selected sample alone. They are then
    given along with `z`, and for the total effect must be separated from `y` once those edges are
    deleted (Correa, Tian and Bareinboim 2018).

    >>> import fastsep as fs
    >>> g = fs.Graph([("C", "X"), ("C", "Y"), ("X", "M"), ("M", "Y")])
    >>> is_adjustment_set(g, "X", "Y", "C"), is_adjustment_set(g, "X", "Y", ["C", "M"])
    (True, False)
    """
    return backend_of(g).ask(catalog.IS_ADJUSTMENT_SET, (x, y, z), {"effect": effect}) is not None


def is_amenable(g: GraphLike, x: Nodes, y: Nodes) -> bool:
    """Whether the graph says enough of its edges out of `x` for any set to adjust for `y`.

    Every proper path from `x` to `y` that may be causal must start with a visible arrow: one that
    every member has, and that cannot hide a latent cause (Perković, Textor, Kalisch and Maathuis
    2018). A DAG or an ADMG is always amenable.

    >>> import fastsep as fs
    >>> is_amenable(fs.Graph([("X", "Y")], kind="mag"), "X", "Y")
    False
    >>> is_amenable(fs.Graph([("I", "X"), ("X", "Y")], kind="mag"), "X", "Y")
    True
    """
    return backend_of(g).ask(catalog.IS_AMENABLE, (x, y), {}) is not None


def is_backdoor_set(
    g: GraphLike, x: Nodes, y: Nodes, z: Nodes, *, criterion: str = "pearl"
) -> bool:
    """Whether `z` meets Pearl's back-door criterion (1993), which is sufficient but not necessary.

    `z` is observed, holds no descendant of `x`, and blocks every path from each node of `x` to
    `y` that starts with an arrowhead at that node.

    Lauritzen (2001) gives each node of `x` a parent F that can set it. `criterion="BD1"` asks if
    `z` is separated from those parents, `"BD2"` if `y` is given `x` and `z`, and `"lauritzen"`
    both. For one `x`, both together are Pearl's criterion; for several, they accept more sets.

    >>> import fastsep as fs
    >>> g = fs.Graph([("X", "Y"), ("X", "D")])
    >>> is_backdoor_set(g, "X", "Y", "D"), is_adjustment_set(g, "X", "Y", "D")
    (False, True)
    """
    return (
        backend_of(g).ask(catalog.IS_BACKDOOR_SET, (x, y, z), {"criterion": criterion}) is not None
    )


def find_adjustment_set(
    g: GraphLike,
    x: Nodes,
    y: Nodes,
    *,
    include: Nodes = (),
    exclude: Nodes = (),
    method: str = "minimal",
    effect: str = "total",
    costs: CostsLike | None = None,
) -> frozenset[Name] | None:
    """An adjustment set that holds `include` and avoids `exclude`, or None if there is none.

    - `"minimal"`: no node outside `include` can be dropped. Of such sets, the closest to `x`.
    - `"canonical"`: every permitted ancestor of `x`, `y` and `include` (van der Zander,
      Liśkiewicz and Textor 2019).
    - `"minimum"`: the fewest nodes, or the least sum of `costs`, as in `find_separator`. Of such
      sets, the closest to `y`, whose estimate has the least variance.
    - `"optimal"`: the least asymptotic variance (Henckel, Perković and Maathuis 2022). It is an
      `OptimalSet`, and not `guaranteed` where latent or excluded nodes leave that unproven.

    The empty set is an answer, so compare with None.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "C"), ("C", "X"), ("C", "Y"), ("X", "Y")])
    >>> find_adjustment_set(g, "X", "Y")
    frozenset({'C'})
    >>> sorted(find_adjustment_set(g, "X", "Y", method="canonical"))
    ['A', 'C']
    >>> find_adjustment_set(g, "X", "Y", method="optimal")
    OptimalSet({'C'}, guaranteed=True)
    """
    options = {"method": method, "effect": effect}
    return backend_of(g).ask(catalog.FIND_ADJUSTMENT_SET, (x, y, include, exclude), options, costs)


def adjustment_sets(
    g: GraphLike,
    x: Nodes,
    y: Nodes,
    *,
    include: Nodes = (),
    exclude: Nodes = (),
    effect: str = "total",
) -> Iterator[frozenset[Name]]:
    """Every minimal adjustment set, in the sense of `find_adjustment_set`, lazily and once each.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "X"), ("A", "B"), ("B", "Y"), ("X", "Y")])
    >>> list(adjustment_sets(g, "X", "Y"))
    [frozenset({'A'}), frozenset({'B'})]
    """
    return list_sets(g, catalog.ADJUSTMENT_SETS, (x, y, include, exclude), {"effect": effect})


def forbidden_nodes(g: GraphLike, x: Nodes, y: Nodes, *, effect: str = "total") -> frozenset[Name]:
    """The nodes that bias the effect if they are adjusted for, whatever else is.

    For the total effect, these are the nodes after `x` on its proper causal paths to `y`, with
    their descendants. For the direct effect, they are the descendants of `y`.

    >>> import fastsep as fs
    >>> sorted(forbidden_nodes(fs.Graph([("X", "M"), ("M", "Y"), ("X", "D")]), "X", "Y"))
    ['M', 'Y']
    """
    nodes = backend_of(g).ask(catalog.FORBIDDEN_NODES, (x, y), {"effect": effect})
    return cast(frozenset[Name], nodes)
