"""The immutable graph, and its conversions. Nothing here needs compiled code."""

from fastsep.core.names import Name, Names, Nodes
from fastsep.graph.graph import Graph
from fastsep.graph.structure import Structure

__all__ = ["Graph", "Name", "Names", "Nodes", "Structure"]
