"""From a learner's invalid output to a valid graph, with a list of what that took."""

from collections import defaultdict
from typing import NamedTuple

from fastsep.algorithms.equivalence.pdag import cpdag_of
from fastsep.algorithms.equivalence.repair import nearby_dag
from fastsep.algorithms.quoting import named, spell
from fastsep.core import spelling
from fastsep.core.edges import first_of, pairs_of
from fastsep.core.errors import InvalidQuery, UnsupportedQuery
from fastsep.core.names import Name, show
from fastsep.core.structure import UNCHECKED, Structure
from fastsep.graph.graph import Graph
from fastsep.queries.asking import GraphLike, structure_of

_KINDS = (UNCHECKED, "dag", "cpdag", "mpdag")
_TYPES = ("->", "--", "<->")


class Change(NamedTuple):
    """The edge between u and v, as it reads from u: `"->"`, `"<-"`, `"--"` or `"<->"`.

    Where the pair had several edges, `before` has them all, with a comma between.
    """

    u: Name
    v: Name
    before: str
    after: str

    def __str__(self) -> str:
        u, v = spelling.spell(self.u), spelling.spell(self.v)
        return f"{u} {self.before} {v} becomes {u} {self.after} {v}"


class Repair(NamedTuple):
    """A valid `graph`, and each edge whose marks differ from those that were drawn."""

    graph: Graph
    changes: list[Change]


def repair(g: GraphLike, kind: str = "cpdag") -> Repair:
    """A CPDAG, or with `kind="dag"` a DAG, on the skeleton of a learner's output.

    If some DAG has all of the arrows and no other v-structure, the result is that DAG or its
    class. Otherwise arrows are reversed and v-structures added, each time where that does the
    least harm; in all, there may be more changes than the fewest possible. `<->`, which is how PC
    marks a conflict, counts as `--`, and so do two opposite arrows.

    >>> drawn = Graph([("A", "B"), ("B", "C"), ("C", "A")], kind="unchecked")
    >>> graph, changes = repair(drawn, "dag")
    >>> graph.kind, *map(str, changes)
    ('dag', 'A -> B becomes A <- B')
    """
    graph = structure_of(g)
    if kind not in ("cpdag", "dag"):
        raise InvalidQuery(f"a repair gives the kind 'cpdag' or 'dag', not {show(kind)}")
    _require_repairable(graph)
    dag = nearby_dag(graph)
    valid = dag if kind == "dag" else cpdag_of(dag)
    before, after, nodes = _by_pair(graph), _by_pair(valid), graph.names.nodes
    changes = [
        Change(nodes[u], nodes[v], before[u, v], after[u, v])
        for u, v in sorted(before)
        if before[u, v] != after[u, v]
    ]
    return Repair(Graph.from_structure(valid), changes)


def _require_repairable(graph: Structure) -> None:
    if graph.kind not in _KINDS:
        raise UnsupportedQuery(
            f"repair takes graphs of kind {' or '.join(_KINDS)}, not {graph.kind}"
        )
    for edge_type, (u, v) in graph.edges.items():
        if len(u) and edge_type not in _TYPES:
            raise UnsupportedQuery(f"repair takes no circles, as in {spell(graph, u[0], v[0])}")
        if loop := first_of((u, v), u == v):
            raise UnsupportedQuery(
                f"no valid graph has an edge from {named(graph, loop[0])} to itself; remove it"
            )


def _by_pair(graph: Structure) -> dict[tuple[int, int], str]:
    arrows = defaultdict(list)
    for edge_type in _TYPES:
        for u, v in pairs_of(graph.edges[edge_type]):
            arrows[min(u, v), max(u, v)].append(edge_type if u < v else "<-")
    return {pair: ", ".join(each) for pair, each in arrows.items()}
