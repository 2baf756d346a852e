"""Covariate adjustment: which sets remove confounding from the effect of x on y."""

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
    in_batch,
)
from fastsep.queries.records import (
    ADJUSTABLE,
    ADJUSTABLE_UNSELECTED,
    BOUNDED,
    CLOSURE,
    EFFECT,
    SEARCH,
    SETS,
    UNSELECTED,
    WITH_SELECTION,
    X,
    Y,
    Z,
    verdict,
)

DIRECT = {"direct": WITH_SELECTION}


IS_ADJUSTMENT_SET = Query(
    "is_adjustment_set",
    (X, Y, Z),
    verdict(),
    ADJUSTABLE,
    rpc="TestAdjustmentSets",
    kernels="fastsep.kernels.separation:ADJUSTS",
    options=EFFECT,
    narrower=DIRECT,
)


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
    return ask(g, IS_ADJUSTMENT_SET, x, y, z, effect=effect)


@in_batch
def batch_is_adjustment_set(
    g: GraphLike,
    x: Rows,
    y: Rows,
    z: Rows | None,
    *,
    effect: str = "total",
    **running: Unpack[Running],
) -> Bools:
    """`fastsep.is_adjustment_set` for each row.

    >>> import fastsep as fs
    >>> g = fs.Graph([("C", "X"), ("C", "Y"), ("X", "Y")])
    >>> fs.batch.is_adjustment_set(g, "X", "Y", [[], ["C"]])
    array([False,  True])
    """
    return cast(Bools, ask_rows(g, IS_ADJUSTMENT_SET, running, x, y, z, effect=effect))


IS_AMENABLE = Query(
    "is_amenable",
    (X, Y),
    verdict("amenable"),
    ADJUSTABLE_UNSELECTED,
    rpc="TestAmenability",
    kernels="fastsep.kernels.separation:IS_AMENABLE",
)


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
    return ask(g, IS_AMENABLE, x, y)


@in_batch
def batch_is_amenable(g: GraphLike, x: Rows, y: Rows, **running: Unpack[Running]) -> Bools:
    """`fastsep.is_amenable` for each row.

    >>> import fastsep as fs
    >>> fs.batch.is_amenable(fs.Graph([("I", "X"), ("X", "Y")], kind="mag"), ["I", "X"], "Y")
    array([False,  True])
    """
    return cast(Bools, ask_rows(g, IS_AMENABLE, running, x, y))


IS_BACKDOOR_SET = Query(
    "is_backdoor_set",
    (X, Y, Z),
    verdict(),
    UNSELECTED,
    rpc="TestBackdoorSets",
    kernels="fastsep.kernels.separation:IS_BACK_DOOR",
    options={"criterion": ("pearl", "lauritzen", "BD1", "BD2")},
)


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
    return ask(g, IS_BACKDOOR_SET, x, y, z, criterion=criterion)


@in_batch
def batch_is_backdoor_set(
    g: GraphLike,
    x: Rows,
    y: Rows,
    z: Rows | None,
    *,
    criterion: str = "pearl",
    **running: Unpack[Running],
) -> Bools:
    """`fastsep.is_backdoor_set` for each row.

    >>> import fastsep as fs
    >>> fs.batch.is_backdoor_set(fs.Graph([("X", "Y"), ("X", "D")]), "X", "Y", [[], ["D"]])
    array([ True, False])
    """
    return cast(Bools, ask_rows(g, IS_BACKDOOR_SET, running, x, y, z, criterion=criterion))


FIND_ADJUSTMENT_SET = Query(
    "find_adjustment_set",
    BOUNDED,
    SEARCH,
    ADJUSTABLE,
    rpc="FindAdjustmentSets",
    kernels="fastsep.kernels.separation:ADJUSTMENT_SET",
    options={"method": ("minimal", "canonical", "minimum", "optimal"), **EFFECT},
    narrower={**DIRECT, "optimal": ADJUSTABLE_UNSELECTED},
    takes_costs=True,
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
    return ask(
        g, FIND_ADJUSTMENT_SET, x, y, include, exclude, method=method, effect=effect, costs=costs
    )


@in_batch
def batch_find_adjustment_set(
    g: GraphLike,
    x: Rows,
    y: Rows,
    *,
    include: Rows | None = None,
    exclude: Rows | None = None,
    method: str = "minimal",
    effect: str = "total",
    costs: CostsLike | None = None,
    **running: Unpack[Running],
) -> SetAnswers:
    """`fastsep.find_adjustment_set` for each row.

    >>> import fastsep as fs
    >>> g = fs.Graph([("C", "X"), ("C", "Y"), ("X", "Y")])
    >>> answers = fs.batch.find_adjustment_set(g, ["X", "C", "Y"], ["Y", "Y", "X"])
    >>> answers.found.tolist(), answers.sets.tolist()
    ([True, True, False], [[0], [], []])
    """
    return cast(
        SetAnswers,
        ask_rows(
            g,
            FIND_ADJUSTMENT_SET,
            running,
            x,
            y,
            include,
            exclude,
            method=method,
            effect=effect,
            costs=costs,
        ),
    )


ADJUSTMENT_SETS = Query(
    "adjustment_sets",
    BOUNDED,
    SETS,
    ADJUSTABLE,
    rpc="ListAdjustmentSets",
    run=late("fastsep.engine.drivers.minimal_sets:adjustment_sets"),
    options=EFFECT,
    narrower=DIRECT,
)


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
    return ask(g, ADJUSTMENT_SETS, x, y, include, exclude, effect=effect)


FORBIDDEN_NODES = Query(
    "forbidden_nodes",
    (X, Y),
    CLOSURE,
    UNSELECTED,
    rpc="GetForbidden",
    kernels="fastsep.kernels.criteria.optimal:FORBIDDEN_NODES",
    options=EFFECT,
)


def forbidden_nodes(g: GraphLike, x: Nodes, y: Nodes, *, effect: str = "total") -> frozenset[Name]:
    """The nodes that bias the effect if they are adjusted for, whatever else is.

    For the total effect, these are the nodes after `x` on its proper causal paths to `y`, with
    their descendants. For the direct effect, they are the descendants of `y`.

    >>> import fastsep as fs
    >>> sorted(forbidden_nodes(fs.Graph([("X", "M"), ("M", "Y"), ("X", "D")]), "X", "Y"))
    ['M', 'Y']
    """
    return ask(g, FORBIDDEN_NODES, x, y, effect=effect)


@in_batch
def batch_forbidden_nodes(
    g: GraphLike, x: Rows, y: Rows, *, effect: str = "total", **running: Unpack[Running]
) -> NodeSets:
    """`fastsep.forbidden_nodes` for each row.

    >>> import fastsep as fs
    >>> fs.batch.forbidden_nodes(fs.Graph([("A", "B"), ("B", "C")]), ["A", "B"], "C").tolist()
    [[1, 2], [2]]
    """
    return cast(NodeSets, ask_rows(g, FORBIDDEN_NODES, running, x, y, effect=effect))
