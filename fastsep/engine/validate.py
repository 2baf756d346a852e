"""Checking the rows of a request, and saying what is wrong with a bad one."""

import functools
from collections import Counter

from fastsep.catalog import Query
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import show
from fastsep.core.structure import Structure
from fastsep.engine.compiled import Compiled
from fastsep.engine.memory import row_rules
from fastsep.kernels import checks
from fastsep.kernels.questions import Questions
from fastsep.request import Request

_DISJOINT = [
    ("x", "y"),
    *((end, other) for other in ("given", "z", "include", "do") for end in ("x", "y")),
    *(("given", other) for other in ("z", "do")),
    ("y", "history"),
    ("include", "exclude"),
]


@functools.cache
def rules_of(query: Query) -> checks.RowRules:
    """What a query asks of its rows."""
    return row_rules(
        _DISJOINT,
        (checks.NON_EMPTY | checks.UNSELECTED, {"x", "y"}.intersection(query.columns)),
        (checks.OBSERVED | checks.UNSELECTED, ["include"]),
        (checks.SINGLE, query.single),
        (checks.ORDERED, [query.sequence] if query.sequence else []),
    )


def find_fault(
    compiled: Compiled, request: Request, q: Questions, rows: range
) -> InvalidQuery | None:
    """The error for the first bad row of a range, if it has one."""
    rules = rules_of(request.query)
    with compiled.scratch() as scratch:
        row = checks.first_bad_row(compiled.snapshot, scratch, q, rules, rows.start, rows.stop)
    if row < 0:
        return None
    sets = {name: column[0].tolist() for name, column in request.part(row, row + 1).columns.items()}
    return InvalidQuery(_reason(compiled.graph, request.query, sets), row)


def _reason(graph: Structure, query: Query, sets: dict[str, list[int]]) -> str:
    nodes = graph.names.nodes
    for name, members in sets.items():
        if not members and name in ("x", "y"):
            return f"{name} is empty"
        if members and max(members) >= len(nodes):
            return f"{name} holds position {max(members)}, but the graph has {len(nodes)} nodes"
    for one, other in _DISJOINT:
        if shared := set(sets.get(one, ())) & set(sets.get(other, ())):
            return f"{one} and {other} must be disjoint, but both hold {show(nodes[min(shared)])}"
    for name in ("x", "y", "include"):
        if selected := set(sets.get(name, ())) & set(graph.marks["selected"].tolist()):
            return (
                f"{name} holds {show(nodes[min(selected)])}, which is a selection node, "
                "and so is conditioned on in every query"
            )
    for name in query.single:
        if len(sets[name]) != 1:
            return f"{query.name} takes one node as {name}, not {len(sets[name])}"
    if query.sequence:
        return _out_of_sequence(graph, query.sequence, sets)
    latent = min(set(sets["include"]) & set(graph.marks["latent"].tolist()))
    return f"include holds {show(nodes[latent])}, which is latent"


def _out_of_sequence(graph: Structure, name: str, sets: dict[str, list[int]]) -> str:
    nodes = graph.names.nodes
    for v in sorted(set(sets["x"]) - set(sets[name])):
        return f"{name} must hold all of x, but lacks {show(nodes[v])}"
    v, times = Counter(sets[name]).most_common(1)[0]
    if times > 1:
        return f"{name} holds {show(nodes[v])} more than once"
    return f"{name} must end with a node of x, not with {show(nodes[sets[name][-1]])}"
