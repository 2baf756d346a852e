"""Why two sets are not separated: the open paths between them."""

from collections.abc import Iterator
from typing import NamedTuple, cast

from fastsep import catalog
from fastsep.backend import GraphLike, backend_of
from fastsep.core.names import Name, Nodes
from fastsep.core.sets import Paths


class Path(NamedTuple):
    """`edges[i]` is `"->"`, `"<-"`, `"<->"` or `"--"`, from `nodes[i]` to the next node."""

    nodes: tuple[Name, ...]
    edges: tuple[str, ...]


def open_paths(
    g: GraphLike, x: Nodes, y: Nodes, given: Nodes = (), *, effect: str = "none"
) -> Iterator[Path]:
    """Every path from `x` to `y` that is open given `given`, and has no other node in either.

    There is none exactly if `is_separated`. The first is a shortest one, and takes linear time.
    The rest, which may be exponentially many, come lazily with polynomial delay.

    With `effect="total"` or `"direct"`, the edges that carry that effect out of `x` are deleted
    first, so the paths are those that bias it if `given` is adjusted for. One of the
    `forbidden_nodes` biases it without any such path.

    In an equivalence class, they are the paths of the member that `to_dag` or `to_mag` gives. In
    a chain graph they are routes (Studený 1998), which may come back to a node: a run of `--`
    edges must hold a given node if it has an arrowhead at both ends, and must hold none otherwise.

    >>> import fastsep as fs
    >>> g = fs.Graph([("C", "X"), ("C", "Y"), ("X", "Y")])
    >>> [path.nodes for path in open_paths(g, "X", "Y")]
    [('X', 'Y'), ('X', 'C', 'Y')]
    >>> list(open_paths(g, "X", "Y", effect="total"))
    [Path(nodes=('X', 'C', 'Y'), edges=('<-', '->'))]
    """
    backend = backend_of(g)
    request = backend.request(catalog.OPEN_PATHS, (x, y, given), {"effect": effect})
    return (
        Path(tuple(backend.names.nodes[v] for v in nodes), tuple(Paths.EDGES[k] for k in edges))
        for chunk in cast(Iterator[Paths], backend.stream(request))
        for nodes, edges in zip(chunk.nodes.tolist(), chunk.edges.tolist(), strict=True)
    )
