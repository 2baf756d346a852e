"""Evaluating a formula from `identify`, on any representation of a distribution."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from fastsep.data.common import Name, listed
from fastsep.formula import Formula, Probability, Ratio, Sum, Term

T = TypeVar("T")


class Algebra(Protocol[T]):
    """The three operations that a formula needs."""

    def margin(self, nodes: Sequence[Name]) -> T:
        """The joint distribution of some nodes."""

    def quotient(self, numerator: T, denominator: T) -> T: ...

    def summed(self, factors: Sequence[T], kept: Sequence[Name], over: Sequence[Name]) -> T:
        """The product of the factors, summed `over` some nodes, as a function of those `kept`."""


def evaluated(formula: Formula, algebra: Algebra[T]) -> T:
    known: dict[int, list[T]] = {}  # terms are shared, and would otherwise take exponential time

    def value(term: Term, over: Sequence[Name] = ()) -> T:
        return algebra.summed(factors(term), listed(term.free.difference(over)), over)

    def factors(term: Term) -> list[T]:
        """A product stays a list until it is summed, so that no table is larger than it must be."""
        if id(term) in known:
            return known[id(term)]
        if isinstance(term, Probability):
            joint = algebra.margin(term.nodes + term.given)
            found = [algebra.quotient(joint, algebra.margin(term.given))]
        elif isinstance(term, Ratio):
            found = [algebra.quotient(value(term.numerator), value(term.denominator))]
        elif isinstance(term, Sum):
            found = [value(term.body, term.over)]
        else:
            found = [each for factor in term.factors for each in factors(factor)]
        known[id(term)] = found
        return found

    return value(formula.expression)


def probabilities(formula: Formula) -> list[Probability]:
    """The conditional probabilities in a formula."""
    found = []
    seen = set()
    pending = [formula.expression]
    while pending:
        term = pending.pop()
        if id(term) in seen:
            continue
        seen.add(id(term))
        if isinstance(term, Probability):
            found.append(term)
        elif isinstance(term, Ratio):
            pending += [term.denominator, term.numerator]
        elif isinstance(term, Sum):
            pending.append(term.body)
        else:
            pending += reversed(term.factors)
    return found
