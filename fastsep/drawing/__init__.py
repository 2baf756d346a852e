"""Pictures: what a query finds, the part of the graph that shows it, DOT, and Graphviz."""

from fastsep.drawing.draw import MAX_NODES, draw
from fastsep.drawing.picture import Picture

__all__ = ["MAX_NODES", "Picture", "draw"]
