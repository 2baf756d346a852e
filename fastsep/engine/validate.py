"""Checking the rows of a request, and saying what is wrong with a bad one."""

from fastsep.engine.compiled import Compiled
from fastsep.errors import InvalidQuery
from fastsep.graph import Structure
from fastsep.graph.names import show
from fastsep.kernels.checks import first_bad_row
from fastsep.kernels.questions import Questions
from fastsep.request import Request

_DISJOINT = [
    ("x", "y"),
    *((end, other) for other in ("given", "z", "include") for end in ("x", "y")),
    ("include", "exclude"),
]


def find_fault(
    compiled: Compiled, request: Request, q: Questions, rows: range
) -> InvalidQuery | None:
    """The error for the first bad row of a range, if it has one."""
    needs_y = int("y" in request.columns)
    with compiled.scratch() as scratch:
        row = first_bad_row(compiled.snapshot, scratch, q, rows.start, rows.stop, needs_y)
    if row < 0:
        return None
    sets = {name: column[0].tolist() for name, column in request.part(row, row + 1).columns.items()}
    return InvalidQuery(_reason(compiled.graph, sets), row)


def _reason(graph: Structure, sets: dict[str, list[int]]) -> str:
    nodes = graph.names.nodes
    for name, members in sets.items():
        if not members and name in ("x", "y"):
            return f"{name} is empty"
        if members and max(members) >= len(nodes):
            return f"{name} holds position {max(members)}, but the graph has {len(nodes)} nodes"
    for one, other in _DISJOINT:
        if shared := set(sets.get(one, ())) & set(sets.get(other, ())):
            return f"{one} and {other} must be disjoint, but both hold {show(nodes[min(shared)])}"
    latent = min(set(sets["include"]) & set(graph.marks["latent"].tolist()))
    return f"include holds {show(nodes[latent])}, which is latent"
