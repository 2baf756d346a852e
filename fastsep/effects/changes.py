"""What an edit does to the effects of a graph.

The two graphs have the same nodes in the same order. Each has the nodes that it lacked as latent
ones without edges, which changes no answer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from fastsep import batch
from fastsep.answers import formula
from fastsep.answers.rows import MethodSets
from fastsep.core.arrays import Bools, Int32s
from fastsep.core.edges import among, mask_of, where
from fastsep.core.names import Name
from fastsep.core.sets import NodeSets
from fastsep.core.spelling import spell, spell_set
from fastsep.effects.formulas import formula_holds
from fastsep.effects.pairs import observed_nodes, pairs
from fastsep.graph.graph import Graph
from fastsep.graph.kinds import PLAIN

_Change = Literal["appeared", "vanished", "method", "set", "formula"]
_NO_PATH = formula.METHODS.index(formula.NO_CAUSAL_PATH)
_PREPOSITIONS = {
    formula.ADJUSTMENT: "for",
    formula.FRONT_DOOR: "through",
    formula.G_FORMULA: "over",
}


class EffectChange(NamedTuple):
    """How the effect of `x` on `y` differs between two graphs.

    `change` is `"appeared"`, `"vanished"`, `"method"`, `"set"` or `"formula"`. The methods and sets
    are those of `batch.identify`; a method is None where the graph does not observe both nodes.
    `holds` says whether the old graph's answer is still right in the new one.
    """

    x: Name
    y: Name
    change: _Change
    old_method: str | None
    old_set: tuple[Name, ...]
    new_method: str | None
    new_set: tuple[Name, ...]
    holds: bool

    def __str__(self) -> str:
        old = spell_method(self.old_method, self.old_set)
        new = spell_method(self.new_method, self.new_set)
        text = f"was {old}, now {new}"
        if self.change == "formula":
            text = "the formula of the ID algorithm differs"
        return f"{spell(self.x)} on {spell(self.y)}: {text}"


def spell_method(method: str | None, nodes: tuple[Name, ...]) -> str:
    """Such as `adjustment for {Age}`."""
    if method in _PREPOSITIONS:
        return f"{method} {_PREPOSITIONS[method]} {spell_set(nodes)}"
    return method or "not observed"


def effect_changes(old: Graph, new: Graph, x: Int32s, y: Int32s) -> Iterator[EffectChange]:
    """The changes among the effects of each treatment on each outcome."""
    seen_before, seen_now = (_is_observed(g) for g in (old, new))
    # The nodes below a new edge or a newly latent node: the new graph assumes less about them.
    weakened = np.ones(len(old.nodes), np.bool_)
    if old.kind in PLAIN and new.kind in PLAIN:  # then an effect depends on y's ancestors alone
        weakened = _below(old, _assumed_less(old, new))
        y = y[(weakened | _below(old, _assumed_less(new, old)))[y]]
    for xs, ys in pairs(x, y):
        before, now = _Answers(old, seen_before, xs, ys), _Answers(new, seen_now, xs, ys)
        works = _still_work(before, now, weakened)
        for row in np.flatnonzero((before.codes != now.codes) | ~works).tolist():
            yield _change(before, now, row, bool(works[row]))


class _Answers:
    """A graph's answers for some pairs. One that it does not observe counts as having no effect."""

    def __init__(self, graph: Graph, is_observed: Bools, x: Int32s, y: Int32s) -> None:
        self.graph, self.x, self.y = graph, x, y
        self.has_pair = is_observed[x] & is_observed[y]
        self._found: MethodSets = batch.identify(graph, *self.columns(self.has_pair))
        self._place = np.cumsum(self.has_pair) - 1
        self.codes = np.full(len(x), _NO_PATH, np.uint8)
        self.codes[self.has_pair] = self._found.codes

    def columns(self, chosen: Bools) -> tuple[NodeSets, NodeSets]:
        return NodeSets(self.x[chosen]), NodeSets(self.y[chosen])

    def use(self, method: str) -> Bools:
        return np.equal(self.codes, formula.METHODS.index(method))

    def sets(self, chosen: Bools) -> NodeSets:
        return self._found.sets.take(self._place[chosen])

    def pair(self, row: int) -> tuple[Name, Name]:
        return self.graph.nodes[self.x[row]], self.graph.nodes[self.y[row]]

    def answer(self, row: int) -> tuple[str | None, tuple[Name, ...]]:
        if not self.has_pair[row]:
            return None, ()
        nodes = self._found.sets[self._place[row]].tolist()
        return formula.METHODS[self.codes[row]], tuple(self.graph.nodes[v] for v in nodes)


def _still_work(before: _Answers, now: _Answers, weakened: Bools) -> Bools:
    """Whether each old answer is right in the new graph."""
    works: Bools = before.codes == now.codes
    remains = now.codes != _NO_PATH
    tests: dict[str, Callable[..., Any]] = {formula.ADJUSTMENT: batch.is_adjustment_set}
    if now.graph.kind in PLAIN:  # the front door is not defined for a class
        tests[formula.FRONT_DOOR] = batch.is_frontdoor_set
    for method, is_valid in tests.items():
        if (chosen := before.use(method) & remains).any():
            works[chosen] = is_valid(now.graph, *now.columns(chosen), before.sets(chosen))
    # Where no ancestor of y has gained an edge or become latent, every old formula holds.
    by_formula = before.use(formula.ID) & remains
    works[by_formula] = ~weakened[now.y[by_formula]]
    for row in np.flatnonzero(by_formula & ~works).tolist():
        works[row] = formula_holds(before.graph, now.graph, *before.pair(row))
    return works


def _change(before: _Answers, now: _Answers, row: int, works: bool) -> EffectChange:
    old, new = before.answer(row), now.answer(row)
    change: _Change
    if before.codes[row] == _NO_PATH:
        change = "appeared"
    elif now.codes[row] == _NO_PATH:
        change = "vanished"
    elif before.codes[row] != now.codes[row]:
        change = "method"
    else:
        change = "formula" if new[0] == formula.ID else "set"
    had_no_answer = not before.has_pair[row]
    return EffectChange(*now.pair(row), change, *old, *new, holds=bool(works or had_no_answer))


def _is_observed(g: Graph) -> Bools:
    return mask_of(len(g.nodes), observed_nodes(g.structure))


def _assumed_less(first: Graph, second: Graph) -> Int32s:
    """The nodes that have one more cause or confounder in `second`, or that only it hides."""
    nodes = [np.setdiff1d(second.structure.hidden, first.structure.hidden)]
    for edge_type, ends in second.structure.edges.items():
        sources, targets = where(ends, ~among(ends, first.structure.edges[edge_type]))
        nodes += [targets] if edge_type == "->" else [sources, targets]
    return np.concatenate(nodes)


def _below(g: Graph, nodes: Int32s) -> Bools:
    """Whether each node descends from one of `nodes`."""
    if not len(nodes):
        return np.zeros(len(g.nodes), np.bool_)
    return mask_of(len(g.nodes), batch.descendants(g, NodeSets(nodes, [0, len(nodes)])).indices)
