"""What PC and FCI return."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fastsep.core.arrays import Bools, Int32s, Int64s
from fastsep.core.edges import keys_of
from fastsep.core.names import Name, Names
from fastsep.graph.graph import Graph

_CONFLICTS_SHOWN = 5
_MARKS_FROM_KNOWLEDGE = (
    "It has no conflict, but the knowledge adds marks that no PAG has. "
    "Queries take its equivalence_class, which is the PAG without them."
)


class Contradiction(NamedTuple):
    """A place where the tests contradict each other or the knowledge. It prints as its `reason`.

    `nodes` are those of the edge or the triple. They are empty for a fault of the whole graph, such
    as a cycle, which the reason spells out.
    """

    nodes: tuple[Name, ...]
    reason: str

    def __str__(self) -> str:
        return self.reason


class Separators(Mapping[tuple[Name, Name], frozenset[Name]]):
    """For each pair that a test found independent, a set that separates it.

    A pair is listed once, and can be looked up in either order.
    """

    def __init__(self, names: Names, is_separated: Bools, tables: Sequence[Int32s]) -> None:
        self._names = names
        self._is_separated = is_separated
        self._tables = tables  # a pair that is in none of them has the empty set

    @cached_property
    def _indexes(self) -> list[tuple[Int64s, Int64s]]:
        """For each table, its distinct pairs in order, and the first row of each."""
        ends = (np.sort(table[:, :2], axis=1) for table in self._tables)
        return [np.unique(keys_of((e[:, 0], e[:, 1])), return_index=True) for e in ends]

    def __getitem__(self, pair: Any) -> frozenset[Name]:
        is_pair = isinstance(pair, tuple | list | set | frozenset) and len(pair) == 2
        x, y = map(self._names.find, pair) if is_pair else (None, None)
        if x is None or y is None or not self._is_separated[x, y]:
            raise KeyError(pair)
        key = min(x, y) << 32 | max(x, y)
        for table, (keys, rows) in zip(self._tables, self._indexes, strict=True):
            at = keys.searchsorted(key)
            if at < len(keys) and keys[at] == key:
                return self._names.at(table[rows[at], 2:].tolist())
        return frozenset()

    def __iter__(self) -> Iterator[tuple[Name, Name]]:
        nodes = self._names.nodes
        for x, row in enumerate(self._is_separated):
            yield from ((nodes[x], nodes[y]) for y in np.flatnonzero(row).tolist() if y > x)

    def __len__(self) -> int:
        return int(np.count_nonzero(self._is_separated)) // 2

    def __repr__(self) -> str:
        return f"<Separators of {len(self):,} pairs>"


@dataclass(frozen=True, eq=False, repr=False)
class Learned:
    """The result of `fs.pc` or `fs.fci`. Printing it gives a summary.

    - `graph` has every mark that the tests and the knowledge give. It is of kind `"unchecked"` if
      there are `conflicts`, and is never repaired: `fs.repair` does that.
    - `equivalence_class` has the marks that the tests alone give those edges. Without knowledge
      it is `graph`.
    - `separators[a, b]` is a set that was found to separate a and b.
    - `tests` is how many tests were made. `skipped` could not be made, and removed no edge.
    - `cut_short` says that `max_given` left larger sets untried, which might remove more edges.

    >>> import fastsep as fs
    >>> learned = fs.pc(fs.Oracle(fs.Graph([("A", "B"), ("B", "C")])))
    >>> learned.graph.kind, learned.separators["C", "A"], learned.conflicts
    ('cpdag', frozenset({'B'}), ())
    """

    graph: Graph
    equivalence_class: Graph
    separators: Separators
    conflicts: tuple[Contradiction, ...]
    tests: int
    skipped: int
    cut_short: bool

    def __str__(self) -> str:
        graph = self.graph
        lines = [
            f"A graph of kind {graph.kind} with {len(graph.nodes):,} nodes and "
            f"{graph.structure.edge_count:,} edges, from {self.tests:,} tests."
        ]
        if self.cut_short:
            lines.append("The search was cut short: larger sets might remove more edges.")
        if self.skipped:
            lines.append(f"Tests that could not be made, and removed no edge: {self.skipped:,}.")
        if self.conflicts:
            lines.append(f"Conflicts: {len(self.conflicts):,}.")
            lines += [f"  {conflict}" for conflict in self.conflicts[:_CONFLICTS_SHOWN]]
            if len(self.conflicts) > _CONFLICTS_SHOWN:
                lines.append(f"  and {len(self.conflicts) - _CONFLICTS_SHOWN:,} more")
        elif graph.kind == "unchecked":
            lines.append(_MARKS_FROM_KNOWLEDGE)
        return "\n".join(lines)

    def __repr__(self) -> str:
        cut = ", cut short" if self.cut_short else ""
        counts = f"{self.tests:,} tests, {len(self.conflicts):,} conflicts{cut}"
        return f"<Learned: {self.graph!r}, {counts}>"
