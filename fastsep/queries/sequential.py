"""The sequential back door: the g-formula for several treatments in time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack, cast

from fastsep.core.arguments import Rows
from fastsep.core.arrays import Bools
from fastsep.core.names import Name, Nodes
from fastsep.core.query import Answer, Column, Options, Query, Shape
from fastsep.core.sets import SetAnswers
from fastsep.core.structure import Structure
from fastsep.queries.asking import GraphLike, Running, ask, ask_rows, in_batch
from fastsep.queries.records import EXCLUDE, UNSELECTED, X, Y, verdict

IS_SEQUENTIAL_BACKDOOR = Query(
    "is_sequential_backdoor",
    (X, Y, Column("history", ordered=True, apart_from=("y",))),
    verdict(),
    UNSELECTED,
    rpc="TestSequentialBackdoors",
    kernels="fastsep.kernels.criteria.sequential:IS_HISTORY",
)


def is_sequential_backdoor(g: GraphLike, x: Nodes, y: Nodes, history: Sequence[Name]) -> bool:
    """Whether the g-formula over `history` gives the effect of `x` on `y` (Pearl and Robins 1995).

    `history` has the treatments `x` and some covariates in order of time, and ends with a
    treatment. It is observed, and nothing in it is an effect of a later treatment. What comes
    before each treatment separates it from `y`, once the edges out of it and into later
    treatments are deleted.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "L"), ("L", "B"), ("L", "R"), ("A", "R"), ("B", "R")])
    >>> is_sequential_backdoor(g, {"A", "B"}, "R", ["A", "L", "B"])
    True
    """
    return ask(g, IS_SEQUENTIAL_BACKDOOR, x, y, history)


@in_batch
def batch_is_sequential_backdoor(
    g: GraphLike, x: Rows, y: Rows, history: Rows, **running: Unpack[Running]
) -> Bools:
    """`fastsep.is_sequential_backdoor` for each row.

    >>> import fastsep as fs
    >>> g = fs.Graph([("C", "X"), ("C", "Y")])
    >>> fs.batch.is_sequential_backdoor(g, "X", "Y", [["X"], ["C", "X"]])
    array([False,  True])
    """
    return cast(Bools, ask_rows(g, IS_SEQUENTIAL_BACKDOOR, running, x, y, history))


def _history(graph: Structure, options: Options, answers: SetAnswers) -> tuple[Name, ...] | None:
    history = tuple(graph.names.nodes[v] for v in answers.sets.indices.tolist())
    return history if answers.found[0] else None


FIND_SEQUENTIAL_BACKDOOR = Query(
    "find_sequential_backdoor",
    (replace(X, ordered=True), Y, EXCLUDE),
    Answer(Shape.SEARCH, "nodes", _history),
    UNSELECTED,
    rpc="FindSequentialBackdoors",
    kernels="fastsep.kernels.criteria.sequential:FIND_HISTORY",
)


def find_sequential_backdoor(
    g: GraphLike, x: Name | Sequence[Name], y: Nodes, *, exclude: Nodes = ()
) -> tuple[Name, ...] | None:
    """A history for `is_sequential_backdoor` that has the treatments in the order of `x`.

    None if that order has none, though another may. Each treatment follows a minimal set of new
    covariates, none of which is in `exclude`.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "L"), ("L", "B"), ("L", "R"), ("A", "R"), ("B", "R")])
    >>> find_sequential_backdoor(g, ["A", "B"], "R")
    ('A', 'L', 'B')
    """
    return ask(g, FIND_SEQUENTIAL_BACKDOOR, x, y, exclude)


@in_batch
def batch_find_sequential_backdoor(
    g: GraphLike, x: Rows, y: Rows, *, exclude: Rows | None = None, **running: Unpack[Running]
) -> SetAnswers:
    """`fastsep.find_sequential_backdoor` for each row. The rows of `sets` are in order of time.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B"), ("A", "L"), ("L", "B"), ("L", "R")])
    >>> fs.batch.find_sequential_backdoor(g, [["A", "B"], ["B", "A"]], "R").sets.tolist()
    [[0, 2, 1], []]
    """
    return cast(SetAnswers, ask_rows(g, FIND_SEQUENTIAL_BACKDOOR, running, x, y, exclude))
