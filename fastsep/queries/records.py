"""The scopes, parameters and answers that several queries share."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastsep.answers.formula import Formula, Hedge
from fastsep.answers.rows import OptimalSet, SetAnswers
from fastsep.backend.costs import CostsLike
from fastsep.backend.query import Answer, ListingAnswer, NodeArgument, Options, Scope, Shape
from fastsep.core.members import Members
from fastsep.core.names import Name, Nodes
from fastsep.core.sets import Chunk
from fastsep.core.structure import Structure
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Graph
from fastsep.graph.kinds import CLASSES, KINDS, PLAIN
from fastsep.queries.functions import COSTS, THREADS, Narrower

ANY_GRAPH = Scope(tuple(KINDS), tuple(KINDS))
UNSELECTED = Scope(PLAIN)
WITH_SELECTION = Scope(PLAIN, PLAIN)
ADJUSTABLE = Scope((*PLAIN, "cyclic", *CLASSES), PLAIN, causal=True)
ADJUSTABLE_UNSELECTED = Scope((*PLAIN, "cyclic", *CLASSES), causal=True)

X = Annotated[Nodes, NodeArgument(required=True, unselected=True)]
Y = Annotated[Nodes, NodeArgument(required=True, unselected=True, apart_from=("x",))]
Z = Annotated[Nodes, NodeArgument(apart_from=("x", "y"))]
Given = Annotated[Nodes, NodeArgument(apart_from=("x", "y", "z"))]
Include = Annotated[Nodes, NodeArgument(observed=True, unselected=True, apart_from=("x", "y"))]
Exclude = Annotated[Nodes, NodeArgument(apart_from=("include",))]
Effect = Annotated[Literal["total", "direct"], Narrower(direct=WITH_SELECTION)]
NodeCosts = Annotated[CostsLike | None, COSTS]
Threads = Annotated[int | None, THREADS]


def verdict(field: str = "valid") -> Answer[bool]:
    """The answer of a test. `field` is its field in a response that uses node names."""
    return Answer(Shape.TEST, field, lambda graph, options, answers: bool(answers[0]))


def _set_found(graph: Structure, options: Options, answers: SetAnswers) -> frozenset[Name] | None:
    if not answers.found[0]:
        return None
    found = graph.names.at(answers.sets.indices.tolist())
    return found if answers.guaranteed is None else OptimalSet(found, bool(answers.guaranteed[0]))


def _graph_or_ensemble(graph: Structure, options: Options, answer: Structure | Members) -> Any:
    if isinstance(answer, Members):
        return Ensemble.from_members(answer)
    return Graph.from_structure(answer)


def listing(
    field: str, item: type, columns: tuple[str, ...], make: Callable[..., Any], **record: Any
) -> ListingAnswer[Any]:
    """An answer that comes lazily. `make(graph, options, *row)` gives each `item`."""

    def items(graph: Structure, options: Options, chunk: Chunk) -> Iterator[Any]:
        return (make(graph, options, *row) for row in chunk.rows())

    def decode(graph: Structure, options: Options, chunks: Iterable[Chunk]) -> Iterator[Any]:
        return (each for chunk in chunks for each in items(graph, options, chunk))

    return ListingAnswer(Shape.LISTING, field, decode, columns, item, items, **record)


def at_once(lazy: ListingAnswer[Any], node_bytes: int) -> ListingAnswer[Any]:
    """A listing that is short, as a list."""
    return replace(lazy, decode=lambda *answer: list(lazy.decode(*answer)), node_bytes=node_bytes)


SEARCH = Answer(Shape.SEARCH, "nodes", _set_found)
CLOSURE = Answer(Shape.CLOSURE, "nodes", lambda g, _, sets: g.names.at(sets.indices.tolist()))
SETS = listing("sets", frozenset, ("sets",), lambda g, _, row: g.names.at(row))
GRAPH = Answer(Shape.GRAPH, "data", _graph_or_ensemble)
FORMULA: Answer[Formula | Hedge] = Answer(Shape.FORMULA, "formula", lambda g, _, answer: answer)
