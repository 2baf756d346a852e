"""Adding and removing nodes and marks. `editing.py` does that for edges."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fastsep.core.arrays import frozen
from fastsep.core.edges import mask_of
from fastsep.core.errors import InvalidGraph
from fastsep.core.names import Name, positions_of, show
from fastsep.core.structure import MARKS, PLAIN, Structure
from fastsep.graph.building import with_more_marks
from fastsep.graph.editing import with_new_nodes

Marks = Mapping[str, Sequence[Name]]


def with_nodes_changed(
    graph: Structure, add: Sequence[Name], remove: Sequence[Name], mark: Marks, unmark: Marks
) -> Structure:
    """The graph without the nodes `remove` and their edges, with new nodes, and with other marks.

    A DAG or an ADMG stays valid. The caller must check a graph of any other kind again.
    """
    if unknown := {*mark, *unmark}.difference(MARKS):
        raise InvalidGraph(f"a mark is one of {', '.join(MARKS)}, not {show(min(unknown))}")
    if remove:
        removed = positions_of(graph.names, {"remove": remove})["remove"]
        graph = graph.restricted(~mask_of(len(graph.names), removed))
        if graph.kind in PLAIN:
            graph = replace(graph, kind="admg" if len(graph.edges["<->"][0]) else "dag")
    if add:
        if taken := [name for name in add if graph.names.find(name) is not None]:
            raise InvalidGraph(f"the graph has a node {show(taken[0])} already")
        names, layout = with_new_nodes(graph, add)
        graph = replace(graph, names=names, layout=layout)
    fewer = {
        name: frozen(np.setdiff1d(graph.marks[name], np.array(positions, np.int32)))
        for name, positions in positions_of(graph.names, unmark).items()
    }
    return with_more_marks(replace(graph, marks={**graph.marks, **fewer}), mark)
