"""Identification by formula, and the rules of do-calculus."""

from dataclasses import replace
from typing import Unpack, cast

from fastsep.core.arguments import Rows
from fastsep.core.arrays import Bools
from fastsep.core.formula import Formula, Hedge
from fastsep.core.loading import late
from fastsep.core.names import Nodes
from fastsep.core.query import Column, Query
from fastsep.queries.asking import GraphLike, Running, ask, ask_rows, in_batch
from fastsep.queries.records import FORMULA, GIVEN, UNSELECTED, X, Y, verdict

IDENTIFY = Query(
    "identify",
    tuple(replace(column, observed=True) for column in (X, Y, GIVEN)),
    FORMULA,
    UNSELECTED,
    rpc="Identify",
    run=late("fastsep.algorithms.identification.methods:identify"),
)


def identify(g: GraphLike, x: Nodes, y: Nodes, given: Nodes = ()) -> Formula | Hedge:
    """P(y | do(x), given) in terms of the observed distribution, or the proof that there is no way.

    The formula is from the first method that applies: adjustment, the front door, the g-formula,
    or the ID algorithm, which is complete (Shpitser and Pearl 2006). All three sets must be
    observed.

    >>> import fastsep as fs
    >>> print(identify(fs.Graph([("X", "M"), ("M", "Y")], bidirected=[("X", "Y")]), "X", "Y"))
    P(Y | do(X)) = Σ_{M} P(M | X) Σ_{X'} P(Y | X', M) P(X')
    >>> print(identify(fs.Graph([("X", "Y")], bidirected=[("X", "Y")]), "X", "Y"))
    P(Y | do(X)) is not identifiable: {Y} and {X, Y} form a hedge
    """
    return ask(g, IDENTIFY, x, y, given)


DO_RULE_APPLIES = Query(
    "do_rule_applies",
    (X, Y, GIVEN, Column("do", apart_from=("x", "y", "given"))),
    verdict("applies"),
    UNSELECTED,
    rpc="TestDoRules",
    kernels="fastsep.kernels.criteria.do_calculus:RULES",
    options={"rule": ("1", "2", "3")},
    required=("rule",),
)


def do_rule_applies(
    g: GraphLike, x: Nodes, y: Nodes, given: Nodes = (), *, rule: int, do: Nodes = ()
) -> bool:
    """Whether a rule of do-calculus (Pearl 1995) applies to `x`, with `do` set and `given` seen.

    1. Seeing `x` does not matter: P(y | do(do), x, given) = P(y | do(do), given).
    2. Setting `x` is like seeing it: P(y | do(do, x), given) = P(y | do(do), x, given).
    3. Setting `x` does not matter: P(y | do(do, x), given) = P(y | do(do), given).

    The four sets must be disjoint, and may hold latent nodes.

    >>> import fastsep as fs
    >>> g = fs.Graph([("C", "X"), ("C", "Y"), ("X", "Y")])
    >>> do_rule_applies(g, "X", "Y", rule=2), do_rule_applies(g, "X", "Y", "C", rule=2)
    (False, True)
    """
    return ask(g, DO_RULE_APPLIES, x, y, given, do, rule=rule)


@in_batch
def batch_do_rule_applies(
    g: GraphLike,
    x: Rows,
    y: Rows,
    given: Rows | None = None,
    *,
    rule: int,
    do: Rows | None = None,
    **running: Unpack[Running],
) -> Bools:
    """`fastsep.do_rule_applies` for each row.

    >>> import fastsep as fs
    >>> fs.batch.do_rule_applies(fs.Graph([("A", "B")]), ["A", "B"], ["B", "A"], rule=3)
    array([False,  True])
    """
    return cast(Bools, ask_rows(g, DO_RULE_APPLIES, running, x, y, given, do, rule=rule))
