"""The table of effects: a row for each treatment with each outcome."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsep import batch
from fastsep.answers.formula import METHODS, NOT_IDENTIFIABLE, WITH_SETS
from fastsep.answers.rows import MethodSets
from fastsep.core.arrays import Int32s
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Name, show
from fastsep.core.sets import NodeSets
from fastsep.core.spelling import spell_set
from fastsep.core.structure import PLAIN
from fastsep.effects.pairs import numbered_pairs
from fastsep.queries.asking import GraphLike, structure_of

# A page examines at most this many pairs, so it is quick even if few have the methods asked for.
_PAIRS_A_PAGE = 1 << 14


class Row(NamedTuple):
    x: Name
    y: Name
    method: str
    nodes: list[Name] | None  # the covariates or the mediators, if the method has any
    why: str | None  # the reason, if the effect is not identifiable


def page_of(
    g: GraphLike,
    treatments: Int32s,
    outcomes: Int32s,
    methods: Collection[str],
    start: int,
    limit: int | None,
) -> tuple[list[Row], int]:
    """Up to `limit` rows that have one of the `methods`, and the `start` of the next page.

    Pairs are numbered from 0, up to the number of treatments times that of outcomes.
    """
    if unknown := set(methods).difference(METHODS):
        raise InvalidQuery(f"a method is one of {', '.join(METHODS)}, not {show(min(unknown))}")
    stop = min(start + _PAIRS_A_PAGE, len(treatments) * len(outcomes))
    numbers, x, y = numbered_pairs(treatments, outcomes, min(start, stop), stop)
    answers = batch.identify(g, NodeSets(x), NodeSets(y))
    chosen = np.flatnonzero(np.isin(answers.codes, [METHODS.index(each) for each in methods]))
    if limit is not None and len(chosen) > limit:
        stop = int(numbers[chosen[limit]])
        chosen = chosen[:limit]
    x, y = x[chosen], y[chosen]
    answers = MethodSets(answers.codes[chosen], answers.sets.take(chosen), answers.methods)
    columns = answers.method, answers.sets.tolist(), why_not_identifiable(g, x, y, answers)
    nodes = structure_of(g).names.nodes
    rows = []
    for u, v, method, members, why in zip(x.tolist(), y.tolist(), *columns, strict=True):
        named = [nodes[w] for w in members] if method in WITH_SETS else None
        rows.append(Row(nodes[u], nodes[v], method, named, why))
    return rows, stop


def why_not_identifiable(
    g: GraphLike, x: Int32s, y: Int32s, answers: MethodSets, threads: int | None = None
) -> NDArray[np.object_]:
    """For each effect that is not identifiable, why; None for the others."""
    graph = structure_of(g)
    rows = np.flatnonzero(answers.codes == METHODS.index(NOT_IDENTIFIABLE))
    reasons = np.full(len(x), None, object)
    if graph.kind not in PLAIN:
        reasons[rows] = f"the members of the {graph.kind.upper()} disagree on the effect"
    elif len(rows):
        hedges = batch.find_hedge(g, NodeSets(x[rows]), NodeSets(y[rows]), threads=threads)
        named = (map(graph.names.nodes.__getitem__, hedge) for hedge in hedges.sets.tolist())
        reasons[rows] = [f"hidden causes confound {spell_set(each)}: a hedge" for each in named]
    return reasons
