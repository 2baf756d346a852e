"""A DAG close to a partly directed graph that may stand for none."""

from collections import deque

from fastsep.algorithms.links import Links, adjacency
from fastsep.core.edges import Ends, among, both_ways, ends_of, flipped, joined, where
from fastsep.core.structure import Structure


def nearby_dag(graph: Structure) -> Structure:
    """A DAG with the skeleton of a graph of `->`, `--` and `<->` edges, which has no loops.

    This is Dor and Tarsi's (1992) search, which takes away one sink after another. It keeps every
    arrow and adds no v-structure if that is possible. Where it is stuck, it makes a sink of the
    node that reverses the fewest arrows, and then adds the fewest v-structures.
    """
    edges = with_opposite_arcs_joined(graph).edges
    arrows, lines = edges["->"], both_ways(joined(edges["--"], edges["<->"]))
    peeling = _Peeling(graph, arrows, where(lines, ~among(lines, both_ways(arrows))))
    return graph.with_edges("dag", {"->": peeling.run()})


class _Peeling:
    """The nodes that are `left`, with the edges among them."""

    def __init__(self, graph: Structure, arrows: Ends, lines: Ends) -> None:
        n = len(graph.names)
        self.adjacent, self.children = adjacency(graph), Links(n, arrows)
        self.neighbours, self.left = Links(n, lines), set(range(n))
        self.oriented: list[tuple[int, int]] = []

    def run(self) -> Ends:
        self._take_sinks(self.left)
        # Forcing a node upstream of the trouble would reverse arrows in vain. So the stuck nodes
        # wait in strong components, the most downstream on top.
        stuck = [sorted(self.left)]
        while stuck:
            parts = self._components([v for v in stuck.pop() if v in self.left])
            stuck += parts
            if len(parts) == 1:
                self._take_sinks(self._take(min(parts[0], key=self._harm)))
        return ends_of(self.oriented)

    def _take_sinks(self, candidates: set[int]) -> None:
        queue, waiting = deque(sorted(candidates, reverse=True)), set(candidates)
        while queue:
            waiting.remove(v := queue.popleft())
            if not self.children[v] and self._is_shielded(v):
                affected = self._take(v) - waiting
                queue += sorted(affected, reverse=True)
                waiting |= affected

    def _is_shielded(self, v: int) -> bool:
        """Whether pointing v's `--` edges at it makes no v-structure."""
        around = self.adjacent[v]
        return all(
            len(self.adjacent[u]) >= len(around) and len(around - self.adjacent[u]) == 1
            for u in self.neighbours[v]
        )

    def _harm(self, v: int) -> tuple[int, int]:
        around, turned = self.adjacent[v], self.children[v] | self.neighbours[v]
        unshielded = sum(len(around) - 1 - len(around & self.adjacent[u]) for u in turned)
        return len(self.children[v]), unshielded

    def _take(self, v: int) -> set[int]:
        """Point all of v's edges at it, and remove it. Returns the nodes that it was next to."""
        self.left.remove(v)
        for u in self.adjacent[v]:
            self.oriented.append((u, v))
            for links in (self.adjacent, self.children, self.neighbours):
                links[u].discard(v)
        return self.adjacent[v]

    def _components(self, nodes: list[int]) -> list[list[int]]:
        """The strong components among some nodes, with `--` both ways, from upstream down."""
        if not nodes:
            return []
        import rustworkx

        place, digraph = {v: i for i, v in enumerate(nodes)}, rustworkx.PyDiGraph[int, None]()
        digraph.add_nodes_from(nodes)
        digraph.add_edges_from_no_data(
            (i, place[w])
            for v, i in place.items()
            for w in self.children[v] | self.neighbours[v]
            if w in place
        )
        parts = rustworkx.strongly_connected_components(digraph)  # in postorder
        return [sorted(nodes[i] for i in part) for part in reversed(parts)]


def with_opposite_arcs_joined(graph: Structure) -> Structure:
    """The graph with one `--` edge for each two arrows that point both ways."""
    arcs = graph.edges["->"]
    is_two_way = among(arcs, flipped(arcs)) & (arcs[0] != arcs[1])
    lines = joined(graph.edges["--"], where(arcs, is_two_way))
    return graph.with_edges(
        graph.kind, {**graph.edges, "->": where(arcs, ~is_two_way), "--": lines}
    )
