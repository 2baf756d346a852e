"""Shortening a formula by the chain rule: P(a | g) P(b | a, g) is P(a, b | g).

The ID algorithm gives a factor for each node, and each repeats most of the nodes before it. The
factors leave out what they are independent of, so the graph must confirm each use of the rule.
"""

from collections.abc import Set
from typing import NamedTuple

from fastsep.algorithms.identification.algebra import Algebra, Product, times
from fastsep.backend.job import Job

# Each attempt takes up to two tests of separation. After this many, factors stay as they are.
_MOST_ATTEMPTS = 2000


class _Factor(NamedTuple):
    """P(nodes | given)."""

    nodes: frozenset[int]
    given: frozenset[int]


class Merger:
    """Merges the factors of products, within sums too."""

    def __init__(self, job: Job, algebra: Algebra) -> None:
        self._job = job
        self._algebra = algebra
        self._attempts_left = _MOST_ATTEMPTS
        self._sums: dict[int, Product] = {}

    def merged(self, product: Product) -> Product:
        """A product of the same value, with fewer factors."""
        parts: list[Product] = []
        by_power: dict[int, list[_Factor]] = {}
        for number in self._algebra.causes_first(product):
            nodes, given, body = self._algebra.term(number)
            if body:
                parts.append(_raised(self._merged_sum(number), product[number]))
            else:
                self._add(_Factor(nodes, given), by_power.setdefault(product[number], []))
        for power, factors in by_power.items():
            parts += (_raised(self._algebra.probability(*each), power) for each in factors)
        return times(*parts)

    def _merged_sum(self, number: int) -> Product:
        if number not in self._sums:
            over, _, body = self._algebra.term(number)
            self._sums[number] = self._algebra.marginal(over, self.merged(dict(body)))
        return self._sums[number]

    def _add(self, factor: _Factor, earlier: list[_Factor]) -> None:
        """Put a factor after the earlier ones, merged with each that it is conditioned on."""
        for i in reversed(range(len(earlier))):
            if not self._attempts_left:
                break
            if earlier[i].nodes & factor.given and (joint := self._joint(earlier[i], factor)):
                factor = joint
                del earlier[i]
        earlier.append(factor)

    def _joint(self, first: _Factor, second: _Factor) -> _Factor | None:
        """The two as one factor, if each may be conditioned on what the chain rule needs."""
        if second.nodes & (first.nodes | first.given):
            return None
        self._attempts_left -= 1
        given = (first.given | second.given) - first.nodes
        if self._may_add(first, given) and self._may_add(second, given | first.nodes):
            return _Factor(first.nodes | second.nodes, given)
        return None

    def _may_add(self, factor: _Factor, given: Set[int]) -> bool:
        more = given - factor.given
        question = {"x": factor.nodes, "y": more, "given": factor.given}
        return not more or bool(self._job.ask("is_separated", None, **question)[0])


def _raised(product: Product, power: int) -> Product:
    return {term: own * power for term, own in product.items()}
