"""Evaluating a formula from `identify`, on any kind of distribution."""

from collections.abc import Callable, Sequence
from typing import Any

from fastsep.data.common import Name, listed
from fastsep.formula import Formula, Probability, Ratio, Sum, Term

Step = Callable[..., Any]


def evaluated(formula: Formula, margin: Step, quotient: Step, summed: Step) -> Any:
    """From `margin(nodes)`, `quotient(above, below)` and `summed(factors, nodes left, over)`."""
    known: dict[int, list[Any]] = {}  # shared terms would otherwise take exponential time

    def value(term: Term, over: Sequence[Name] = ()) -> Any:
        return summed(factors(term), listed(term.free.difference(over)), over)

    def factors(term: Term) -> list[Any]:  # products stay lists until a sum
        if id(term) in known:
            return known[id(term)]
        if isinstance(term, Probability):
            own = [quotient(margin(term.nodes + term.given), margin(term.given))]
        elif isinstance(term, Ratio):
            own = [quotient(value(term.numerator), value(term.denominator))]
        elif isinstance(term, Sum):
            own = [value(term.body, term.over)]
        else:
            own = [each for factor in term.factors for each in factors(factor)]
        return known.setdefault(id(term), own)

    return value(formula.expression)


def probabilities(formula: Formula) -> list[tuple[tuple[Name, ...], tuple[Name, ...]]]:
    """For each probability in the formula, all its nodes and then the given ones."""
    found: list[Any] = []
    evaluated(formula, tuple, lambda *both: found.append(both), lambda *_: ())
    return found
