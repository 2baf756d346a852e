"""The independencies that a graph implies among its observed nodes."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from fastsep.backend.query import Options
from fastsep.core.names import Name
from fastsep.core.sets import Independencies
from fastsep.core.structure import Structure
from fastsep.queries.asking import GraphLike
from fastsep.queries.functions import query
from fastsep.queries.records import ANY_GRAPH, listing

Basis = Literal["missing_edge", "pairwise", "local"]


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


@query(
    listing("statements", Independence, ("x", "y", "given"), _statement, table=Independencies),
    ANY_GRAPH,
    rpc="ListImpliedIndependencies",
    run="engine.drivers.independencies:independencies",
    batch_name="implied_independencies",
)
def implied_independencies(
    g: GraphLike,
    *,
    basis: Basis = "missing_edge",
) -> Iterator[Independence]:
    """Independencies among observed nodes that hold in every model of the graph, lazily.

    - `"missing_edge"`: every minimal separator of every pair, as dagitty lists them.
    - `"pairwise"`: one minimal separator for each pair that has one.
    - `"local"`: each node against its non-descendants, given its parents. With latent nodes or
      `<->` edges, it is given its district among those non-descendants, and that district's
      parents.

    No basis lists every true statement: ask `is_separated` about any other.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B"), ("B", "C"), ("D", "C")])
    >>> for statement in fs.implied_independencies(g):
    ...     print(statement)
    A _||_ C | B
    A _||_ D
    B _||_ D
    >>> [chunk.given.tolist() for chunk in fs.batch.implied_independencies(g)]
    [[[1], [], []]]
    """
