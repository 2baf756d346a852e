"""The independencies that a graph implies among its observed nodes."""

from collections.abc import Iterator
from typing import NamedTuple, cast

from fastsep import catalog
from fastsep.backend import GraphLike, backend_of
from fastsep.core.names import Name
from fastsep.core.sets import Independencies


class Independence(NamedTuple):
    """The statement that `x` is independent of `y` given `given`."""

    x: frozenset[Name]
    y: frozenset[Name]
    given: frozenset[Name]

    def __str__(self) -> str:
        x, y, given = (", ".join(sorted(map(str, nodes))) for nodes in self)
        return f"{x} _||_ {y} | {given}" if given else f"{x} _||_ {y}"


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
    backend = backend_of(g)
    request = backend.request(catalog.IMPLIED_INDEPENDENCIES, (), {"basis": basis})
    return (
        Independence(*map(backend.names.at, row))
        for chunk in cast(Iterator[Independencies], backend.stream(request))
        for row in zip(chunk.x.tolist(), chunk.y.tolist(), chunk.given.tolist(), strict=True)
    )
