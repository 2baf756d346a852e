"""The independencies that a graph implies among its observed nodes."""

from collections.abc import Iterator
from typing import NamedTuple, Unpack

from fastsep.core.loading import late
from fastsep.core.names import Name
from fastsep.core.query import Options, Query
from fastsep.core.sets import Independencies
from fastsep.core.structure import Structure
from fastsep.queries.asking import GraphLike, Running, ask, ask_rows, in_batch
from fastsep.queries.records import ANY_GRAPH, lazily, listing


class Independence(NamedTuple):
    """The statement that `x` is independent of `y` given `given`."""

    x: frozenset[Name]
    y: frozenset[Name]
    given: frozenset[Name]

    def __str__(self) -> str:
        x, y, given = (", ".join(sorted(map(str, nodes))) for nodes in self)
        return f"{x} _||_ {y} | {given}" if given else f"{x} _||_ {y}"


def _statement(graph: Structure, options: Options, *sets: list[int]) -> Independence:
    return Independence(*map(graph.names.at, sets))


IMPLIED_INDEPENDENCIES = Query(
    "implied_independencies",
    (),
    listing("statements", Independence, ("x", "y", "given"), _statement, lazily),
    ANY_GRAPH,
    rpc="ListImpliedIndependencies",
    run=late("fastsep.engine.drivers.independencies:independencies"),
    options={"basis": ("missing_edge", "pairwise", "local")},
)


def implied_independencies(g: GraphLike, *, basis: str = "missing_edge") -> Iterator[Independence]:
    """Independencies among observed nodes that hold in every model of the graph, lazily.

    - `"missing_edge"`: every minimal separator of every pair, as dagitty lists them.
    - `"pairwise"`: one minimal separator for each pair that has one.
    - `"local"`: each node against its non-descendants, given its parents. With latent nodes or
      `<->` edges, it is given its district among those non-descendants, and that district's
      parents.

    No basis lists every true statement: ask `is_separated` about any other.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B"), ("B", "C"), ("D", "C")])
    >>> for statement in implied_independencies(g):
    ...     print(statement)
    A _||_ C | B
    A _||_ D
    B _||_ D
    """
    return ask(g, IMPLIED_INDEPENDENCIES, basis=basis)


@in_batch
def batch_implied_independencies(
    g: GraphLike, basis: str = "missing_edge", **running: Unpack[Running]
) -> Iterator[Independencies]:
    """`fastsep.implied_independencies`, lazily, in chunks of columns.

    >>> import fastsep as fs
    >>> for chunk in fs.batch.implied_independencies(fs.Graph([("A", "B"), ("B", "C")])):
    ...     print(chunk.x.tolist(), chunk.y.tolist(), chunk.given.tolist())
    [[0]] [[2]] [[1]]
    """
    chunks = ask_rows(g, IMPLIED_INDEPENDENCIES, running, basis=basis)
    return (Independencies(**vars(chunk)) for chunk in chunks)
