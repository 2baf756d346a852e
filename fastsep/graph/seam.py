"""The one way from graphs and queries to the engine, which is loaded at its first use.

Importing the engine imports numba. That takes a good part of a second, and a client of a server
does not need it. So `seam.engine` is the module `fastsep.engine.entry`, imported when first read.
"""

from types import ModuleType
from typing import TYPE_CHECKING, Protocol

from fastsep.algorithms import cycles
from fastsep.core.arrays import Integers
from fastsep.core.edges import SortedEdges
from fastsep.core.loading import LOADING
from fastsep.core.members import Members


class EdgeRoutines(Protocol):
    """The work on arrays that validating any graph needs. It states no rule and words no error."""

    def sorted_edges(
        self, nodes: int, sources: Integers, targets: Integers, is_symmetric: bool
    ) -> SortedEdges | None:
        """A read-only copy of the edges, sorted and without repeats, and whether it has a cycle.

        A symmetric edge gets its lower end first, and makes no cycle. None if an end is no node.
        Only the compiled routine gives an order, and only for a large graph.
        """

    def are_acyclic(self, members: Members) -> bool:
        """Whether no member has a cycle of `->` edges."""


# numpy's, until `load_engine` puts the compiled ones here. Both give the same graphs.
edge_routines: EdgeRoutines = cycles


def load_engine() -> ModuleType:
    """Import the engine, and use its kernels for `edge_routines` from now on."""
    global engine, edge_routines
    with LOADING:
        from fastsep.engine import entry
    engine = entry
    edge_routines = entry
    return entry


if TYPE_CHECKING:
    from fastsep.engine import entry

    engine = entry
else:

    def __getattr__(name: str) -> ModuleType:
        if name != "engine":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return load_engine()
