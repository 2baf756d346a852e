"""`fastsep.draw`."""

from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Nodes
from fastsep.drawing.dot import dot_of
from fastsep.drawing.focus import focus
from fastsep.drawing.picture import Picture
from fastsep.drawing.scene import Show, answered, scene_of
from fastsep.drawing.sketch import sketch_of
from fastsep.graph.graph import Graph
from fastsep.queries.asking import GraphLike, converted

MAX_NODES = 60


def draw(
    g: GraphLike,
    x: Nodes | None = None,
    y: Nodes | None = None,
    given: Nodes | None = None,
    *,
    show: Show | None = None,
    moral: bool = False,
    max_nodes: int = MAX_NODES,
    places: bool = True,
    labels: bool = True,
    caption: bool = True,
    key: bool = True,
) -> Picture:
    """A picture of the graph, and of the answer to a question about `x`, `y` and `given`.

    `show` is one of:

    - `"separation"`: a shortest open path, or that there is none. The default with `x` and `y`.
    - `"bias"`: whether `given` adjusts for the total effect, or else a path that biases it. The
      default without `x` and `y`, when the graph's exposure, outcome and adjusted marks stand in.
    - `"adjustment"`: a minimal adjustment set that holds `given`.
    - `"roles"`: only which node is which.

    `moral` draws the moral graph of the question's ancestors. Of a graph with more than
    `max_nodes`, the part that the question touches is drawn. `places=False` sets aside the places
    at which a file draws its nodes, and `labels=False` draws names where it gives labels. For a
    paper, `caption=False` and `key=False` leave out the text under the graph.

    >>> from fastsep import Graph
    >>> g = Graph([("C", "X"), ("C", "Y"), ("X", "Y")])
    >>> draw(g, "X", "Y", show="bias").caption
    'Biased: the thick path is open, and is not causal.'
    """
    if not isinstance(max_nodes, int) or max_nodes < 2:
        raise InvalidQuery(f"max_nodes must be a whole number from 2, not {max_nodes!r}")
    g = converted(g)
    scene = answered(g, scene_of(g.structure, x, y, given), show, moral)
    sketch = sketch_of(scene, focus(scene, max_nodes), places, labels)
    return Picture(dot_of(sketch, caption, key), " ".join(scene.captions))


def notebook_svg(g: Graph) -> str | None:
    """What a notebook displays for a graph, unless it is large."""
    return draw(g, show="roles")._repr_svg_() if len(g.nodes) <= MAX_NODES else None
