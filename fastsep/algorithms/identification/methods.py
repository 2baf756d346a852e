"""Trying the methods in turn: adjustment, the front door, the g-formula, and ID."""

from collections.abc import Callable, Iterable, Sequence
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from fastsep import catalog
from fastsep.algorithms.identification import complete
from fastsep.algorithms.identification.algebra import Algebra, Product, divided, times
from fastsep.algorithms.identification.complete import Stuck
from fastsep.algorithms.identification.projection import Projection
from fastsep.backend import Answers
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import show
from fastsep.core.sets import NodeSets
from fastsep.engine.compiled import Compiled
from fastsep.engine.control import Control
from fastsep.formula import Formula, Hedge
from fastsep.request import Request

# With up to this many treatments, the g-formula is tried in each of their orders.
_EVERY_ORDER = 4


class _Found(NamedTuple):
    expression: Product
    method: str
    covariates: Sequence[int] = ()


def identify(
    compiled: Compiled, request: Request, answer: Callable[[Request], Answers], control: Control
) -> Formula | Hedge:
    """The answer to a checked request. `answer` answers other requests on the same graph."""
    names = compiled.graph.names
    sets = {name: set(column.indices.tolist()) for name, column in request.columns.items()}
    for name, nodes in sets.items():
        for v in sorted(nodes.intersection(compiled.graph.marks["latent"].tolist())):
            raise InvalidQuery(f"{name} holds {show(names.nodes[v])}, which is latent")
    x, y, given = sets["x"], sets["y"], sets["given"]
    search = _Search(compiled, x, answer, control)
    algebra = search.algebra
    found = search.adjustment(x, y, given)
    if found is None:
        more_x = search.as_good_as_set(x, y, given)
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
    def __init__(
        self,
        compiled: Compiled,
        x: set[int],
        answer: Callable[[Request], Answers],
        control: Control,
    ) -> None:
        self._g, self._answer, self._control = compiled.snapshot, answer, control
        self._rank = self._g.rank.data.__getitem__
        self.algebra = Algebra(compiled.graph.names, x, self._rank, control)

    def _ask(self, query: catalog.Query, rows: int = 1, rule: str = "", **sets: Any) -> Any:
        """Each column is a set that all rows share, or a `NodeSets`."""
        columns = {
            name: nodes if isinstance(nodes, NodeSets) else NodeSets.from_rows([list(nodes)])
            for name, nodes in sets.items()
        }
        return self._answer(Request.of(query, rows, columns, {"rule": rule}))

    def _first(self, query: catalog.Query, rows: int = 1, **sets: Any) -> list[int] | None:
        answers = self._ask(query, rows, **sets)
        return answers.sets[np.argmax(answers.found)].tolist() if answers.found.any() else None

    def as_good_as_set(self, x: set[int], y: set[int], given: set[int]) -> set[int]:
        """The given nodes that rule 2 of do-calculus turns into interventions.

        Turning one changes nothing for the others, so each is tested once.
        """
        moved = set()
        for v in sorted(given):
            if self._ask(catalog.DO_RULE_APPLIES, rule="2", x=[v], y=y, do=x, given=given - {v})[0]:
                moved.add(v)
        return moved

    def effect(self, x: set[int], y: set[int], skip_adjustment: bool) -> _Found | Stuck:
        """P(y | do(x))."""
        found = None if skip_adjustment else self.adjustment(x, y, set())
        if found := found or self._front_door(x, y) or self._g_formula(x, y):
            return found
        product = complete.effect(Projection(self._g, y, self._control), self.algebra, x, y)
        return product if isinstance(product, Stuck) else _Found(product, "ID")

    def adjustment(self, x: set[int], y: set[int], given: set[int]) -> _Found | None:
        """Within a stratum of `given`, adjustment needs a set that x has no effect on."""
        effects = set(self._ask(catalog.DESCENDANTS, x=x).indices.tolist()) if given else set()
        if effects & given:
            return None
        found = self._first(catalog.FIND_ADJUSTMENT_SET, x=x, y=y, include=given, exclude=effects)
        if found is None:
            return None
        z, p = set(found) - given, self.algebra.probability
        body = times(p(y, x | z | given), p(z, given))
        return _Found(self.algebra.sum(z, body), "adjustment", sorted(z))

    def _front_door(self, x: set[int], y: set[int]) -> _Found | None:
        if (found := self._first(catalog.FIND_FRONTDOOR_SET, x=x, y=y)) is None:
            return None
        z, p = set(found), self.algebra.probability
        if not z:  # x has no directed path to y
            return _Found(p(y), "front door")
        onward = self.algebra.sum(x, times(p(y, x | z), p(x)))
        return _Found(self.algebra.sum(z, times(p(z, x), onward)), "front door", found)

    def _g_formula(self, x: set[int], y: set[int]) -> _Found | None:
        if len(x) == 1:  # then it is adjustment
            return None
        order = sorted(x, key=self._rank)
        orders: Iterable[Sequence[int]] = permutations(order) if len(x) <= _EVERY_ORDER else [order]
        rows = NodeSets.from_rows(orders)
        history = self._first(catalog.FIND_SEQUENTIAL_BACKDOOR, len(rows), x=rows, y=y)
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
