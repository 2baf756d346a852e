"""Why two sets are not separated: the open paths between them."""

from collections.abc import Iterator
from itertools import chain
from typing import Annotated, Literal, NamedTuple

from fastsep.backend.query import Options, Scope
from fastsep.core.names import Name
from fastsep.core.spelling import spell
from fastsep.core.structure import Structure
from fastsep.graph.kinds import PLAIN
from fastsep.queries.asking import GraphLike
from fastsep.queries.functions import Narrower, query
from fastsep.queries.records import ANY_GRAPH, WITH_SELECTION, Given, X, Y, listing

# What the numbers in the column `edges` stand for.
_STEPS = ("->", "<-", "<->", "--")
_TOTAL = Scope((*PLAIN, "cyclic"), PLAIN)
DeletedEffect = Literal["none", "total", "direct"]
_Effect = Annotated[DeletedEffect, Narrower(total=_TOTAL, direct=WITH_SELECTION)]


class Path(NamedTuple):
    """`edges[i]` is `"->"`, `"<-"`, `"<->"` or `"--"`, from `nodes[i]` to the next node."""

    nodes: tuple[Name, ...]
    edges: tuple[str, ...]


def spell_path(path: Path) -> str:
    """Such as `X <- A -> Y`."""
    steps = chain.from_iterable(zip(path.edges, map(spell, path.nodes[1:]), strict=True))
    return " ".join([spell(path.nodes[0]), *steps])


def whose(kind: str) -> str:
    """Words to print with a path. In an equivalence class, the path is that of one member."""
    return f" in one member of the {kind.upper()}" if kind in ("cpdag", "mpdag", "pag") else ""


def path_of(graph: Structure, options: Options, nodes: list[int], edges: list[int]) -> Path:
    """A row of a listing of paths, by name."""
    return Path(tuple(graph.names.nodes[v] for v in nodes), tuple(_STEPS[k] for k in edges))


@query(
    listing("paths", Path, ("nodes", "edges"), path_of, node_bytes=72),
    ANY_GRAPH,
    rpc="ListOpenPaths",
    run="engine.drivers.paths:open_paths",
)
def open_paths(
    g: GraphLike, x: X, y: Y, given: Given = (), *, effect: _Effect = "none"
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
    In a cyclic graph, a given node blocks a path only by an arrow that leaves its feedback loop.

    >>> import fastsep as fs
    >>> g = fs.Graph([("C", "X"), ("C", "Y"), ("X", "Y")])
    >>> [path.nodes for path in open_paths(g, "X", "Y")]
    [('X', 'Y'), ('X', 'C', 'Y')]
    >>> list(open_paths(g, "X", "Y", effect="total"))
    [Path(nodes=('X', 'C', 'Y'), edges=('<-', '->'))]
    """
