"""Two graphs side by side: their observed nodes, and their edges as they are drawn."""

from fastsep.algorithms.equivalence.classes import observed_mag
from fastsep.core.edges import mask_of
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Name, show
from fastsep.core.structure import UNCHECKED, Structure


def require_same_nodes(truth: Structure, learned: Structure) -> None:
    """Refuse graphs whose observed nodes differ by name."""
    ours, theirs = _observed(truth), _observed(learned)
    for name in (*learned.names.nodes, *truth.names.nodes):
        if (name in ours) != (name in theirs):
            raise InvalidQuery(
                "the graphs must have the same observed nodes, but only the "
                f"{'true' if name in ours else 'learned'} graph observes {show(name)}"
            )


def _observed(graph: Structure) -> set[Name]:
    return set(graph.names.nodes) - graph.names.at(graph.hidden.tolist())


def observed_drawing(graph: Structure) -> Structure:
    """The graph, or its MAG if it has hidden nodes. An unchecked one just loses those."""
    if not len(graph.marks["latent"]) and not len(graph.marks["selected"]):
        return graph
    if graph.kind == UNCHECKED:
        return graph.restricted(~mask_of(len(graph.names), graph.hidden))
    return observed_mag(graph)
