"""How far a guess is from the true graph."""

from typing import Annotated, Literal, get_args

from fastsep.answers.distance import Distance
from fastsep.backend.query import Answer, NodeArgument, Scope, Shape
from fastsep.backend.request import EMPTY, Request
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Names, Nodes
from fastsep.core.sets import NodeSets
from fastsep.core.structure import ALL_KINDS
from fastsep.graph import seam
from fastsep.graph.graph import Graph
from fastsep.graph.kinds import KINDS
from fastsep.graph.learned import WITHOUT_CLASS
from fastsep.queries.asking import (
    EnsembleLike,
    GraphLike,
    backend_of,
    ensemble_backend_of,
    structure_of,
)
from fastsep.queries.functions import OTHER_GRAPH, Narrower, checked_threads, record_of

Metric = Literal["shd", "class_shd", "parent_aid", "ancestor_aid", "oset_aid", "separation"]
METRICS: tuple[Metric, ...] = get_args(Metric)
AIDS: tuple[Metric, ...] = ("parent_aid", "ancestor_aid", "oset_aid")

_BETWEEN: dict[str, Literal["classes", "drawn"]] = {"shd": "drawn", "class_shd": "classes"}
_WITH_CLASS = tuple(kind for kind in KINDS if kind not in WITHOUT_CLASS)
_Chosen = Annotated[Nodes, NodeArgument(observed=True, unselected=True)]
_Metric = Annotated[
    Metric,
    Narrower(
        **dict.fromkeys(AIDS, Scope(("dag", "cpdag"))),
        class_shd=Scope(_WITH_CLASS, _WITH_CLASS),
        separation=Scope(tuple(KINDS), tuple(KINDS)),
    ),
]


def _distance(
    g: GraphLike, h: Annotated[GraphLike, OTHER_GRAPH], metric: _Metric, x: _Chosen, y: _Chosen
) -> None:
    """`g` is the truth, and `x` and `y` the treatments and outcomes. An empty set means all."""


_DISTANCE = record_of(
    _distance,
    Answer(Shape.DISTANCE, "counts", lambda graph, options, answer: answer),
    Scope(ALL_KINDS, ALL_KINDS),
    rpc="GetDistance",
    run="graph.distances:distance",
    takes_ensembles=True,
)


def distance(
    truth: GraphLike | EnsembleLike,
    guess: GraphLike | EnsembleLike,
    metric: Metric,
    threads: int | None = None,
    *,
    treatments: Nodes | None = None,
    outcomes: Nodes | None = None,
) -> Distance:
    """How many pairs of nodes a guess gets wrong, by some metric. Nodes are matched by name.

    - `"shd"`: the unordered pairs whose edges differ as they are drawn.
    - `"class_shd"`: those whose edges differ between the CPDAGs, or the PAGs, as in `compare`.
    - `"parent_aid"`, `"ancestor_aid"`, `"oset_aid"`: the ordered pairs for which the guess
      misleads one who adjusts for the treatment's parents, its ancestors, or the optimal set
      (Henckel, Würtzen and Weichwald 2024). They take DAGs and CPDAGs. On DAGs the first is the
      structural intervention distance (Peters and Bühlmann 2015).
    - `"separation"`: the ordered pairs whose `find_separator` in the guess is no separator in the
      truth (Wahl and Runge 2025).

    With `treatments` or `outcomes`, only the pairs of one of each count. If `guess` is an
    `Ensemble`, `count` and `share` are arrays, and if `truth` is one too, they are scored in
    pairs. An unchecked guess has the kind that its marks imply, and only the first two metrics
    take one that no kind fits.

    >>> from fastsep import Graph
    >>> truth = Graph([("A", "B"), ("B", "C"), ("A", "C")])
    >>> distance(truth, Graph([("A", "B"), ("B", "C")]), "parent_aid")
    Distance(count=1, pairs=6)
    >>> distance(truth, Graph(nodes=["A", "B", "C"]), "oset_aid", treatments="A").share
    1.0
    """
    threads, is_whole = checked_threads(threads), treatments is None and outcomes is None
    if is_whole and metric in AIDS and type(truth) is Graph and type(guess) is Graph:
        count = seam.engine.of_small_pair(truth.structure, guess.structure, metric)
        if count is not None:
            return Distance(count, len(truth.nodes) * (len(truth.nodes) - 1))
    backend = ensemble_backend_of(truth) if isinstance(truth, EnsembleLike) else backend_of(truth)
    x = _column(backend.names, "treatments", treatments)
    y = _column(backend.names, "outcomes", outcomes)
    other = guess.members if isinstance(guess, EnsembleLike) else structure_of(guess)
    options = _DISTANCE.settle({"metric": metric})
    request = Request(_DISTANCE, 1, {"x": x, "y": y}, options, other_graph=other)
    answer: Distance = backend.answer(request, threads)
    return Distance(answer.count, answer.pairs, _BETWEEN.get(metric))


def _column(names: Names, argument: str, nodes: Nodes | None) -> NodeSets:
    if nodes is None:
        return EMPTY
    if not (positions := names.positions(nodes)):
        raise InvalidQuery(f"{argument} is empty; for all nodes, leave it out")
    return NodeSets.from_rows([positions])
