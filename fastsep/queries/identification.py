"""Identification by formula, and the rules of do-calculus."""

from typing import Annotated, Literal

from fastsep.answers.formula import Formula, Hedge
from fastsep.backend.query import NodeArgument
from fastsep.core.names import Nodes
from fastsep.queries.asking import GraphLike
from fastsep.queries.functions import query
from fastsep.queries.records import FORMULA, UNSELECTED, Given, X, Y, verdict


@query(FORMULA, UNSELECTED, rpc="Identify", run="engine.drivers.identification:identify")
def identify(
    g: GraphLike,
    x: Annotated[Nodes, NodeArgument(required=True, observed=True)],
    y: Annotated[Nodes, NodeArgument(required=True, observed=True, apart_from=("x",))],
    given: Annotated[Nodes, NodeArgument(observed=True, apart_from=("x", "y"))] = (),
) -> Formula | Hedge:
    """P(y | do(x), given) in terms of the observed distribution, or the proof that there is no way.

    The formula is from the first method that applies: "no causal path" if `x` has no effect,
    adjustment, the front door, the g-formula, or the ID algorithm, which is complete (Shpitser and
    Pearl 2006). All three sets must be observed.

    >>> import fastsep as fs
    >>> print(identify(fs.Graph([("X", "M"), ("M", "Y")], bidirected=[("X", "Y")]), "X", "Y"))
    P(Y | do(X)) = Σ_{M} P(M | X) Σ_{X'} P(Y | X', M) P(X')
    >>> print(identify(fs.Graph([("X", "Y")], bidirected=[("X", "Y")]), "X", "Y"))
    P(Y | do(X)) is not identifiable: {Y} and {X, Y} form a hedge
    """


@query(verdict("applies"), UNSELECTED, rpc="TestDoRules", kernels="criteria.do_calculus:RULES")
def do_rule_applies(
    g: GraphLike,
    x: X,
    y: Y,
    given: Given = (),
    *,
    rule: Literal[1, 2, 3],
    do: Annotated[Nodes, NodeArgument(apart_from=("x", "y", "given"))] = (),
) -> bool:
    """Whether a rule of do-calculus (Pearl 1995) applies to `x`, with `do` set and `given` seen.

    1. Seeing `x` does not matter: P(y | do(do), x, given) = P(y | do(do), given).
    2. Setting `x` is like seeing it: P(y | do(do, x), given) = P(y | do(do), x, given).
    3. Setting `x` does not matter: P(y | do(do, x), given) = P(y | do(do), given).

    The four sets must be disjoint, and may hold latent nodes.

    >>> import fastsep as fs
    >>> g = fs.Graph([("C", "X"), ("C", "Y"), ("X", "Y")])
    >>> fs.do_rule_applies(g, "X", "Y", rule=2), fs.do_rule_applies(g, "X", "Y", "C", rule=2)
    (False, True)
    >>> fs.batch.do_rule_applies(g, "X", "Y", [[], ["C"]], rule=2)
    array([False,  True])
    """
