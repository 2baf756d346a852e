"""What stands for a graph that is answered elsewhere: on a server, or on a cluster."""

from typing import Any

from fastsep.backend.base import Backend
from fastsep.graph.graph import Graph


class GraphHandle(Backend):
    """Stands for `graph` in every query, and has its attributes, such as `nodes` and `kind`."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph.structure)
        self.graph = graph
        self._size = len(self.names) + self.structure.edge_count

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "graph":
            raise AttributeError(name)
        return getattr(self.graph, name)
