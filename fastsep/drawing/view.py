"""What a page shows for a question: less than a picture at first, and more on demand."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastsep import batch
from fastsep.core.arrays import Bools
from fastsep.core.edges import both_ways, joined, mask_of
from fastsep.core.errors import LimitExceeded
from fastsep.core.names import Name, Nodes
from fastsep.core.sets import NodeSets
from fastsep.core.structure import PLAIN, UNCHECKED, Structure
from fastsep.drawing.draw import MAX_NODES
from fastsep.drawing.focus import focus
from fastsep.drawing.scene import Scene, answered, scene_of
from fastsep.drawing.sketch import Sketch, sketch_of
from fastsep.queries.asking import GraphLike, structure_of

MOST_EXPANDED = 30
# A graph that is too large to show whole starts with so many nodes, which can be read unzoomed.
_NODES_AT_FIRST = 24
_NEIGHBOURS_A_STEP = 10
_DEFAULT_SHOW = {"chain": "separation", "undirected": "separation", UNCHECKED: "roles"}


@dataclass(frozen=True)
class View:
    show: str  # what was asked for, or the default
    scene: Scene
    sketch: Sketch
    is_causal: list[bool]  # whether each of the sketch's edges is on a directed path from x to y

    @property
    def holds(self) -> bool:
        """Whether the given nodes adjust for the effect, or separate."""
        if self.show == "separation":
            return bool(self.scene.verdict) and not self.scene.paths
        return self.scene.adjusts


def view_of(
    g: GraphLike,
    x: Nodes | None = None,
    y: Nodes | None = None,
    given: Nodes | None = None,
    show: str | None = None,
    expanded: Sequence[Name] = (),
) -> View:
    """The part of the graph that shows the answer, and the surroundings of the `expanded` nodes.

    The question is read as by `draw`, but one that lacks `x` or `y` just has no answer yet.

    >>> from fastsep import Graph
    >>> view = view_of(Graph([("C", "X"), ("C", "Y"), ("X", "Y")]), "X", "Y", "C")
    >>> view.scene.verdict, view.is_causal
    ('The adjustment set is valid.', [False, False, True])
    """
    if len(expanded) > MOST_EXPANDED:
        raise LimitExceeded(f"{len(expanded):,} expansions are past the limit of {MOST_EXPANDED}")
    graph = structure_of(g)
    show = show or _DEFAULT_SHOW.get(graph.kind, "bias")
    scene = scene_of(graph, x, y, given)
    if scene.x and scene.y:
        scene = answered(g, scene, show, moral=False)
    keep = focus(scene, MAX_NODES if len(graph.names) <= MAX_NODES else _NODES_AT_FIRST)
    _expand(graph, keep, graph.names.positions(expanded))
    sketch = sketch_of(scene, keep)
    between = np.zeros(len(sketch.nodes), np.bool_)
    if show == "bias" and scene.verdict and graph.kind in PLAIN:
        between = _between(g, scene)[keep]
    is_causal = [e.type == "->" and bool(between[[e.source, e.target]].all()) for e in sketch.edges]
    return View(show, scene, sketch, is_causal)


def _expand(graph: Structure, keep: Bools, nodes: list[int]) -> None:
    """Keep each of the nodes too, and some of its neighbours that are not kept yet."""
    if not nodes:
        return
    sources, targets = both_ways(joined(*graph.edges.values()))
    for v in nodes:
        keep[v] = True
        neighbours = np.unique(targets[sources == v])
        keep[neighbours[~keep[neighbours]][:_NEIGHBOURS_A_STEP]] = True


def _between(g: GraphLike, scene: Scene) -> Bools:
    """Whether each node is on a directed path from x to y."""
    names = scene.graph.names
    x, y = (NodeSets.from_rows([names.positions(nodes)]) for nodes in (scene.x, scene.y))
    below_x = mask_of(len(names), batch.descendants(g, x).indices)
    return below_x & mask_of(len(names), batch.ancestors(g, y).indices)
