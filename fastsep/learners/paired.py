"""Scoring many learned graphs at once, each against its own truth or all against one.

Pairs that are compared in the same way go through as two unions, so the code for one pair of graphs
serves them all. The other pairs, whose meaning depends on their very edges, go one at a time.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fastsep.algorithms.drawn import require_same_nodes
from fastsep.algorithms.pairs import Tally, tally
from fastsep.core.arrays import Bools, Int64s
from fastsep.core.errors import InvalidQuery, UnsupportedQuery
from fastsep.core.members import RUN_SIZE, Members
from fastsep.core.names import Names
from fastsep.core.structure import Structure
from fastsep.graph.learned import Truth
from fastsep.learners.scores import SHARES, PrecisionAndRecall, judged

# In these kinds, the form in which a graph is compared depends only on its types of edge and mark.
_CLASSES_OF_DAGS = ("dag", "cpdag", "mpdag")
_WITHOUT_LINES = ("admg", "mag", "pag")  # as long as it has no `--` edge


@dataclass(frozen=True, eq=False)
class Comparisons(PrecisionAndRecall[NDArray[np.float64]]):
    """What `compare` finds for an ensemble: the numbers of a `Comparison`, as arrays."""

    equivalent: Bools
    between: NDArray[np.str_]

    @property
    def shd(self) -> Int64s:
        """The structural Hamming distance of each member."""
        return self._tally.differing_pairs

    def __len__(self) -> int:
        return len(self.equivalent)

    def __str__(self) -> str:
        equivalent = int(self.equivalent.sum())
        lines = [f"{equivalent:,} of {len(self):,} are equivalent to the truth. On average:"]
        for name in ("shd", *SHARES):
            values = getattr(self, name)
            defined = values[~np.isnan(values)]
            lines.append(f"{name:20}{defined.mean() if len(defined) else np.nan:8.3f}")
        return "\n".join(lines)


def compare_members(truths: Members, results: Members, as_drawn: bool) -> Comparisons:
    """Member i with member i. A side that has only one member shares it among all pairs."""
    count = max(len(truths), len(results))
    of_truth, of_result = (np.arange(count) % len(side) for side in (truths, results))
    nodes = Names(dict.fromkeys((*truths.names.nodes, *results.names.nodes)))
    counts = np.zeros((len(Tally._fields), count), np.int64)
    equivalent, between = np.zeros(count, np.bool_), np.zeros(count, "U5")
    for run in _runs(truths, of_truth, results, of_result):
        true, learned = truths.take(of_truth[run]), results.take(of_result[run])
        try:
            found = _compare_run(true, learned, nodes, as_drawn)
        except (InvalidQuery, UnsupportedQuery):
            _name_the_first_bad(true, learned, run, as_drawn)
            raise
        counts[:, run], equivalent[run], between[run] = found
    return Comparisons(equivalent, between, _tally=Tally(*counts))


def _runs(
    truths: Members, of_truth: Int64s, results: Members, of_result: Int64s
) -> Iterator[Int64s]:
    """The pairs, in runs that are compared in the same way."""
    (true_form, is_truth_regular), (form, is_regular) = _forms(truths), _forms(results)
    keys = true_form[of_truth] << 32 | form[of_result]
    size = truths.size // len(truths) + results.size // len(results)
    for key in np.unique(keys):
        pairs = np.flatnonzero(keys == key)
        may_join = is_truth_regular[of_truth[pairs[0]]] and is_regular[of_result[pairs[0]]]
        step = max(1, RUN_SIZE // size) if may_join else 1
        yield from (pairs[at : at + step] for at in range(0, len(pairs), step))


def _forms(members: Members) -> tuple[Int64s, Bools]:
    """A number for each member's kind and types of edge and mark, and whether that is all."""
    form = members.kind_index.astype(np.int64)
    for column in (*(sources for sources, _ in members.edges.values()), *members.marks.values()):
        form = 2 * form + (column.sizes > 0)
    kinds = np.array(members.kinds)[members.kind_index]
    is_regular = np.isin(kinds, _WITHOUT_LINES)
    if "--" in members.edges:
        is_regular &= members.edges["--"][0].sizes == 0
    return form, is_regular | np.isin(kinds, _CLASSES_OF_DAGS)


def _compare_run(
    truths: Members, results: Members, nodes: Names, as_drawn: bool
) -> tuple[Tally, Bools | bool, str]:
    true, learned = Truth(_union(truths, nodes)), _union(results, nodes)
    require_same_nodes(true.drawn, learned)
    result = true.interpret(learned)
    if len(truths) == 1:
        forms, counts, is_equivalent = judged(true, result, as_drawn)
        return counts, is_equivalent, forms.between
    forms = true.classes(result)
    counts = _tally_of_each(forms.true, forms.learned, len(nodes), len(truths))
    equivalent = counts.differing_pairs == 0
    if as_drawn:
        forms = true.drawings(learned)
        counts = _tally_of_each(forms.true, forms.learned, len(nodes), len(truths))
    return counts, equivalent, forms.between


def _union(members: Members, nodes: Names) -> Structure:
    """All members as one graph, in which node p of `nodes` is named `i * n + p` in member i."""
    union = members.union()
    if members.names.nodes == nodes.nodes:
        return union
    places = np.array(nodes.positions(members.names.nodes), np.int64)
    names = np.arange(len(members))[:, None] * len(nodes) + places
    return replace(union, names=Names(names.ravel().tolist()))


def _tally_of_each(true: Structure, learned: Structure, n: int, count: int) -> Tally:
    return tally(true, learned, np.array(true.names.nodes, np.int64) // max(n, 1), count)


def _name_the_first_bad(truths: Members, results: Members, run: Int64s, as_drawn: bool) -> None:
    """An error about a union would name its nodes by number, so each pair is tried alone."""
    for i, member in enumerate(run.tolist()):
        true, learned = Truth(truths.structure(i)), results.structure(i)
        try:
            require_same_nodes(true.drawn, learned)
            judged(true, true.interpret(learned), as_drawn)
        except (InvalidQuery, UnsupportedQuery) as error:
            raise type(error)(f"member {member}: {error}") from None
