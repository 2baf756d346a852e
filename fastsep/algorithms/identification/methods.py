"""Trying the methods in turn: adjustment, the front door, the g-formula, and ID."""

from collections.abc import Callable, Iterable, Sequence
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from fastsep.algorithms.identification import complete
from fastsep.algorithms.identification.algebra import Algebra, Product, divided, times
from fastsep.algorithms.identification.complete import Stuck
from fastsep.algorithms.identification.projection import Projection
from fastsep.answers.formula import NO_CAUSAL_PATH, Formula, Hedge
from fastsep.backend.job import Job
from fastsep.core.sets import NodeSets

# With up to this many treatments, the g-formula is tried in each of their orders.
_EVERY_ORDER = 4


class _Found(NamedTuple):
    expression: Product
    method: str
    covariates: Sequence[int] = ()


def identify(job: Job, as_good_as_set: Callable[[], set[int]]) -> Formula | Hedge:
    """The formula for P(y | do(x), given), or the proof that there is none.

    `as_good_as_set` finds the given nodes that rule 2 of do-calculus turns into interventions.
    Turning one changes nothing for the others.
    """
    names = job.graph.names
    x, y, given = (set(job.nodes(name).tolist()) for name in ("x", "y", "given"))
    search = _Search(job, x)
    algebra = search.algebra
    found = search.no_causal_path(x, y, given) or search.adjustment(x, y, given)
    if found is None:
        more_x = as_good_as_set() if given else set()
        more_y = given - more_x
        joint = search.effect(x | more_x, y | more_y, skip_adjustment=not more_x and not more_y)
        if isinstance(joint, Stuck):
            effect = algebra.named(x | more_x), algebra.named(y | more_y)
            return Hedge(*effect, *map(names.at, joint))
        found = joint
        if given:
            total = algebra.marginal(y, joint.expression) if more_y else {}
            found = _Found(divided(joint.expression, total), "ID")
    tree = algebra.averaged(found.expression, algebra.free(found.expression) - x - y - given)
    covariates = tuple(names.nodes[v] for v in found.covariates)
    named = algebra.named
    return Formula(named(x), named(y), named(given), tree, found.method, covariates)


class _Search:
    def __init__(self, job: Job, x: set[int]) -> None:
        self._g, self._ask, self._control = job.engine.prepare().snapshot, job.ask, job.control
        self._rank = self._g.rank.data.__getitem__
        self.algebra = Algebra(job.graph.names, x, self._rank, job.control)

    def _first(self, query: str, **sets: Any) -> list[int] | None:
        answers = self._ask(query, **sets)
        return answers.sets[np.argmax(answers.found)].tolist() if answers.found.any() else None

    def effect(self, x: set[int], y: set[int], skip_adjustment: bool) -> _Found | Stuck:
        """P(y | do(x))."""
        found = None if skip_adjustment else self.adjustment(x, y, set())
        if found := found or self._front_door(x, y) or self._g_formula(x, y):
            return found
        product = complete.effect(Projection(self._g, y, self._control), self.algebra, x, y)
        return product if isinstance(product, Stuck) else _Found(product, "ID")

    def no_causal_path(self, x: set[int], y: set[int], given: set[int]) -> _Found | None:
        """Setting x changes nothing, unless y or a given node that tells of y descends from it."""
        effects = set(self._ask("descendants", x=x).indices.tolist())
        if y & effects:
            return None
        affected, others = given & effects, given - effects
        question = {"x": affected, "y": y, "given": others, "do": x, "rule": "1"}
        if affected and not self._ask("do_rule_applies", **question)[0]:
            return None
        return _Found(self.algebra.probability(y, others), NO_CAUSAL_PATH)

    def adjustment(self, x: set[int], y: set[int], given: set[int]) -> _Found | None:
        """Within a stratum of `given`, adjustment needs a set that x has no effect on."""
        effects = set(self._ask("descendants", x=x).indices.tolist()) if given else set()
        if effects & given:
            return None
        found = self._first("find_adjustment_set", x=x, y=y, include=given, exclude=effects)
        if found is None:
            return None
        z, p = set(found) - given, self.algebra.probability
        body = times(p(y, x | z | given), p(z, given))
        return _Found(self.algebra.sum(z, body), "adjustment", sorted(z))

    def _front_door(self, x: set[int], y: set[int]) -> _Found | None:
        if (found := self._first("find_frontdoor_set", x=x, y=y)) is None:
            return None
        z, p = set(found), self.algebra.probability
        if not z:  # in a conditional effect, whose joint form has no causal path
            return _Found(p(y), NO_CAUSAL_PATH)
        onward = self.algebra.sum(x, times(p(y, x | z), p(x)))
        return _Found(self.algebra.sum(z, times(p(z, x), onward)), "front door", found)

    def _g_formula(self, x: set[int], y: set[int]) -> _Found | None:
        if len(x) == 1:  # then it is adjustment
            return None
        order = sorted(x, key=self._rank)
        orders: Iterable[Sequence[int]] = permutations(order) if len(x) <= _EVERY_ORDER else [order]
        rows = NodeSets.from_rows(orders)
        history = self._first("find_sequential_backdoor", x=rows, y=y)
        if history is None:
            return None
        p, stages, start = self.algebra.probability, [], 0
        for i, v in enumerate(history):
            if v in x:
                if start < i:  # else the factor is 1, and copying the history would be quadratic
                    stages.append(p(history[start:i], history[:start]))
                start = i + 1
        z = [v for v in history if v not in x]
        return _Found(self.algebra.sum(set(z), times(p(y, history), *stages)), "g-formula", z)
