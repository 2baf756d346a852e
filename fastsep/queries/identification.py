"""Identification by formula, and the rules of do-calculus."""

from typing import Annotated, Literal, NamedTuple

from fastsep.algorithms.identification.choice import methods_and_sets
from fastsep.answers.formula import ADJUSTMENT, Formula, Hedge
from fastsep.answers.rows import MethodSets, OptimalSet
from fastsep.backend.query import Answer, NodeArgument, Options, Scope, Shape
from fastsep.core.names import Name, Nodes
from fastsep.core.structure import Structure
from fastsep.graph.kinds import PLAIN
from fastsep.queries.adjustment import AdjustmentMethod
from fastsep.queries.asking import GraphLike
from fastsep.queries.functions import query
from fastsep.queries.records import FORMULA, SEARCH, UNSELECTED, Given, NodeCosts, X, Y, verdict

_WITH_CLASSES = Scope((*PLAIN, "cpdag", "mpdag"))
_X = Annotated[Nodes, NodeArgument(required=True, observed=True)]
_Y = Annotated[Nodes, NodeArgument(required=True, observed=True, apart_from=("x",))]


@query(FORMULA, _WITH_CLASSES, rpc="Identify", run="engine.drivers.identification:identify")
def identify(
    g: GraphLike,
    x: _X,
    y: _Y,
    given: Annotated[Nodes, NodeArgument(observed=True, apart_from=("x", "y"))] = (),
) -> Formula | Hedge:
    """P(y | do(x), given) in terms of the observed distribution, or the proof that there is no way.

    The formula is from the first method that applies: "no causal path" if `x` has no effect,
    adjustment, the front door, the g-formula, or the ID algorithm, which is complete (Shpitser and
    Pearl 2006). All three sets must be observed. In a CPDAG or an MPDAG, there is a formula only if
    all its DAGs agree on the effect (Perković 2020).

    >>> import fastsep as fs
    >>> print(identify(fs.Graph([("X", "M"), ("M", "Y")], bidirected=[("X", "Y")]), "X", "Y"))
    P(Y | do(X)) = Σ_{M} P(M | X) Σ_{X'} P(Y | X', M) P(X')
    >>> print(identify(fs.Graph([("X", "Y")], bidirected=[("X", "Y")]), "X", "Y"))
    P(Y | do(X)) is not identifiable: {Y} and {X, Y} form a hedge
    """


class Identification(NamedTuple):
    """The `method` that identifies an effect, and its covariates or mediators."""

    method: str
    nodes: frozenset[Name]


def _identification(graph: Structure, options: Options, answers: MethodSets) -> Identification:
    method, nodes = answers.method[0], graph.names.at(answers.sets.indices.tolist())
    if answers.guaranteed is not None and method == ADJUSTMENT:
        nodes = OptimalSet(nodes, bool(answers.guaranteed[0]))
    return Identification(method, nodes)


@query(
    Answer(Shape.METHODS, "method", _identification),
    _WITH_CLASSES,
    rpc="FindIdentificationMethods",
    run=methods_and_sets,
    batch_name="identify",
)
def identification_method(
    g: GraphLike, x: _X, y: _Y, *, method: AdjustmentMethod = "minimal", costs: NodeCosts = None
) -> Identification:
    """The method and the set that `identify` takes for the effect of `x` on `y`, with no formula.

    The method is "no causal path", "adjustment", "front door", "g-formula", "ID" or
    "not identifiable". The options `method` and `costs` choose the adjustment set, as in
    `find_adjustment_set`, so an optimal one is an `OptimalSet`. Its batch form is
    `fastsep.batch.identify`.

    >>> import fastsep as fs
    >>> g = fs.Graph([("C", "X"), ("C", "M"), ("X", "M"), ("M", "Y")], bidirected=[("M", "Y")])
    >>> identification_method(g, "X", "Y")
    Identification(method='adjustment', nodes=frozenset({'C'}))
    >>> fs.batch.identify(g, ["X", "M", "Y"], ["Y", "Y", "X"]).method.tolist()
    ['adjustment', 'not identifiable', 'no causal path']
    """


@query(SEARCH, UNSELECTED, rpc="FindHedges", kernels="criteria.hedges:FIND_HEDGE")
def find_hedge(
    g: GraphLike,
    x: _X,
    y: _Y,
    *,
    exclude: Annotated[Nodes, NodeArgument(apart_from=("x", "y"))] = (),
) -> frozenset[Name] | None:
    """The nodes whose confounding keeps the effect from being identified, or None if it is.

    They are the `outer` set of the `Hedge` that `identify` gives. The nodes of `exclude` count as
    latent, which tells whether the effect can be identified without measuring them.

    >>> import fastsep as fs
    >>> g = fs.Graph([("X", "M"), ("M", "Y")], bidirected=[("X", "Y")])
    >>> print(find_hedge(g, "X", "Y"), sorted(find_hedge(g, "X", "Y", exclude="M")))
    None ['X', 'Y']
    >>> fs.batch.find_hedge(g, "X", "Y", exclude=[[], ["M"]]).found
    array([False,  True])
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
