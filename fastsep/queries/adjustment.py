"""Covariate adjustment: which sets remove confounding from the effect of x on y."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal

from fastsep.core.names import Name
from fastsep.queries.asking import GraphLike
from fastsep.queries.functions import Narrower, query
from fastsep.queries.records import (
    ADJUSTABLE,
    ADJUSTABLE_UNSELECTED,
    CLOSURE,
    SEARCH,
    SETS,
    UNSELECTED,
    Effect,
    Exclude,
    Include,
    NodeCosts,
    X,
    Y,
    Z,
    verdict,
)

_ADJUSTING = replace(ADJUSTABLE, inconclusive=("cyclic",))
AdjustmentMethod = Literal["minimal", "canonical", "minimum", "optimal"]
BackdoorCriterion = Literal["pearl", "lauritzen", "BD1", "BD2"]
_Method = Annotated[AdjustmentMethod, Narrower(optimal=ADJUSTABLE_UNSELECTED)]


@query(verdict(), _ADJUSTING, rpc="TestAdjustmentSets", kernels="separation:ADJUSTS")
def is_adjustment_set(g: GraphLike, x: X, y: Y, z: Z, *, effect: Effect = "total") -> bool:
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

    In a cyclic graph the criterion is Forré and Mooij's (2019). It is sufficient, but not known to
    be necessary, so False there means only that the graph does not show `z` to work.

    >>> import fastsep as fs
    >>> g = fs.Graph([("C", "X"), ("C", "Y"), ("X", "M"), ("M", "Y")])
    >>> fs.is_adjustment_set(g, "X", "Y", "C"), fs.is_adjustment_set(g, "X", "Y", ["C", "M"])
    (True, False)
    >>> fs.batch.is_adjustment_set(g, "X", "Y", [[], ["C"]])
    array([False,  True])
    """


@query(
    verdict("amenable"),
    ADJUSTABLE_UNSELECTED,
    rpc="TestAmenability",
    kernels="separation:IS_AMENABLE",
)
def is_amenable(g: GraphLike, x: X, y: Y) -> bool:
    """Whether the graph says enough of its edges out of `x` for any set to adjust for `y`.

    Every proper path from `x` to `y` that may be causal must start with a visible arrow: one that
    every member has, and that cannot hide a latent cause (Perković, Textor, Kalisch and Maathuis
    2018). A DAG or an ADMG is always amenable. In a cyclic graph, every proper causal path must
    start with an arrow that is on no cycle.

    >>> import fastsep as fs
    >>> fs.is_amenable(fs.Graph([("X", "Y")], kind="mag"), "X", "Y")
    False
    >>> fs.is_amenable(fs.Graph([("I", "X"), ("X", "Y")], kind="mag"), "X", "Y")
    True
    >>> fs.batch.is_amenable(fs.Graph([("I", "X"), ("X", "Y")], kind="mag"), ["I", "X"], "Y")
    array([False,  True])
    """


@query(verdict(), UNSELECTED, rpc="TestBackdoorSets", kernels="separation:IS_BACK_DOOR")
def is_backdoor_set(
    g: GraphLike,
    x: X,
    y: Y,
    z: Z,
    *,
    criterion: BackdoorCriterion = "pearl",
) -> bool:
    """Whether `z` meets Pearl's back-door criterion (1993), which is sufficient but not necessary.

    `z` is observed, holds no descendant of `x`, and blocks every path from each node of `x` to
    `y` that starts with an arrowhead at that node.

    Lauritzen (2001) gives each node of `x` a parent F that can set it. `criterion="BD1"` asks if
    `z` is separated from those parents, `"BD2"` if `y` is given `x` and `z`, and `"lauritzen"`
    both. For one `x`, both together are Pearl's criterion; for several, they accept more sets.

    >>> import fastsep as fs
    >>> g = fs.Graph([("X", "Y"), ("X", "D")])
    >>> fs.is_backdoor_set(g, "X", "Y", "D"), fs.is_adjustment_set(g, "X", "Y", "D")
    (False, True)
    >>> fs.batch.is_backdoor_set(g, "X", "Y", [[], ["D"]])
    array([ True, False])
    """


@query(SEARCH, _ADJUSTING, rpc="FindAdjustmentSets", kernels="separation:ADJUSTMENT_SET")
def find_adjustment_set(
    g: GraphLike,
    x: X,
    y: Y,
    *,
    include: Include = (),
    exclude: Exclude = (),
    method: _Method = "minimal",
    effect: Effect = "total",
    costs: NodeCosts = None,
) -> frozenset[Name] | None:
    """An adjustment set that holds `include` and avoids `exclude`.

    - `"minimal"`: no node outside `include` can be dropped. Of such sets, the closest to `x`.
    - `"canonical"`: every permitted ancestor of `x`, `y` and `include` (van der Zander,
      Liśkiewicz and Textor 2019).
    - `"minimum"`: the fewest nodes, or the least sum of `costs`, as in `find_separator`. Of such
      sets, the closest to `y`, whose estimate has the least variance.
    - `"optimal"`: the least asymptotic variance (Henckel, Perković and Maathuis 2022). It is an
      `OptimalSet`, and not `guaranteed` where latent or excluded nodes leave that unproven.

    If there is no such set, the answer is None. The empty set is an answer too, so compare with
    None. In a cyclic graph, None does not prove that there is no set: see `is_adjustment_set`.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "C"), ("C", "X"), ("C", "Y"), ("X", "Y")])
    >>> fs.find_adjustment_set(g, "X", "Y")
    frozenset({'C'})
    >>> sorted(fs.find_adjustment_set(g, "X", "Y", method="canonical"))
    ['A', 'C']
    >>> fs.find_adjustment_set(g, "X", "Y", method="optimal")
    OptimalSet({'C'}, guaranteed=True)
    >>> fs.batch.find_adjustment_set(g, ["X", "C"], "Y").sets.tolist()
    [[1], []]
    """


@query(
    SETS, _ADJUSTING, rpc="ListAdjustmentSets", run="engine.drivers.minimal_sets:adjustment_sets"
)
def adjustment_sets(
    g: GraphLike,
    x: X,
    y: Y,
    *,
    include: Include = (),
    exclude: Exclude = (),
    effect: Effect = "total",
) -> Iterator[frozenset[Name]]:
    """Every minimal adjustment set, in the sense of `find_adjustment_set`, lazily and once each.

    In a cyclic graph they are the sets that can be shown to work, and others may work too.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "X"), ("A", "B"), ("B", "Y"), ("X", "Y")])
    >>> list(adjustment_sets(g, "X", "Y"))
    [frozenset({'A'}), frozenset({'B'})]
    """


@query(CLOSURE, UNSELECTED, rpc="GetForbidden", kernels="criteria.optimal:FORBIDDEN_NODES")
def forbidden_nodes(g: GraphLike, x: X, y: Y, *, effect: Effect = "total") -> frozenset[Name]:
    """The nodes that bias the effect if they are adjusted for, whatever else is.

    For the total effect, these are the nodes after `x` on its proper causal paths to `y`, with
    their descendants. For the direct effect, they are the descendants of `y`.

    >>> import fastsep as fs
    >>> sorted(fs.forbidden_nodes(fs.Graph([("X", "M"), ("M", "Y"), ("X", "D")]), "X", "Y"))
    ['M', 'Y']
    >>> fs.batch.forbidden_nodes(fs.Graph([("A", "B"), ("B", "C")]), ["A", "B"], "C").tolist()
    [[1, 2], [2]]
    """
