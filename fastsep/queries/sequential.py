"""The sequential back door: the g-formula for several treatments in time."""

from collections.abc import Sequence
from typing import Annotated

from fastsep.answers.rows import SetAnswers
from fastsep.backend.query import Answer, NodeArgument, Options, Shape
from fastsep.core.names import Name
from fastsep.core.structure import Structure
from fastsep.queries.asking import GraphLike
from fastsep.queries.functions import query
from fastsep.queries.records import UNSELECTED, Exclude, X, Y, verdict

_History = Annotated[Sequence[Name], NodeArgument(ordered=True, apart_from=("y",))]
_Treatments = Annotated[Name | Sequence[Name], NodeArgument(required=True, ordered=True)]


@query(
    verdict(), UNSELECTED, rpc="TestSequentialBackdoors", kernels="criteria.sequential:IS_HISTORY"
)
def is_sequential_backdoor(g: GraphLike, x: X, y: Y, history: _History) -> bool:
    """Whether the g-formula over `history` gives the effect of `x` on `y` (Pearl and Robins 1995).

    `history` has the treatments `x` and some covariates in order of time, and ends with a
    treatment. It is observed, and nothing in it is an effect of a later treatment. What comes
    before each treatment separates it from `y`, once the edges out of it and into later
    treatments are deleted.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "L"), ("L", "B"), ("L", "R"), ("A", "R"), ("B", "R")])
    >>> fs.is_sequential_backdoor(g, {"A", "B"}, "R", ["A", "L", "B"])
    True
    >>> fs.batch.is_sequential_backdoor(g, "B", "R", [["B"], ["A", "L", "B"]])
    array([False,  True])
    """


def _history(graph: Structure, options: Options, answers: SetAnswers) -> tuple[Name, ...] | None:
    history = tuple(graph.names.nodes[v] for v in answers.sets.indices.tolist())
    return history if answers.found[0] else None


@query(
    Answer(Shape.SEARCH, "nodes", _history),
    UNSELECTED,
    rpc="FindSequentialBackdoors",
    kernels="criteria.sequential:FIND_HISTORY",
)
def find_sequential_backdoor(
    g: GraphLike, x: _Treatments, y: Y, *, exclude: Exclude = ()
) -> tuple[Name, ...] | None:
    """A history for `is_sequential_backdoor` that has the treatments in the order of `x`.

    None if that order has none, though another may. Each treatment follows a minimal set of new
    covariates, none of which is in `exclude`.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "L"), ("L", "B"), ("L", "R"), ("A", "R"), ("B", "R")])
    >>> fs.find_sequential_backdoor(g, ["A", "B"], "R")
    ('A', 'L', 'B')
    >>> fs.batch.find_sequential_backdoor(g, [["A", "B"], ["B", "A"]], "R").sets.tolist()
    [[0, 1, 2], []]
    """
