"""Walking a formula from `identify`."""

from collections.abc import Iterator, Sequence

from fastsep.data.common import Name
from fastsep.formula import Formula, Probability, Product, Ratio, Sum, Term


def terms(root: Term) -> Iterator[Term]:
    """Each term once, after its parts. Shared terms would otherwise take exponential time."""
    seen: set[int] = set()

    def visit(term: Term) -> Iterator[Term]:
        if id(term) not in seen:
            seen.add(id(term))
            for part in parts_of(term):
                yield from visit(part)
            yield term

    return visit(root)


def parts_of(term: Term) -> Sequence[Term]:
    if isinstance(term, Ratio):
        return term.numerator, term.denominator
    if isinstance(term, Sum):
        return (term.body,)
    return term.factors if isinstance(term, Product) else ()


def nodes_of(formula: Formula) -> list[Name]:
    """The nodes whose columns the formula needs."""
    inner = (t.nodes + t.given for t in terms(formula.expression) if isinstance(t, Probability))
    return list(dict.fromkeys([*formula.x, *formula.y, *(v for each in inner for v in each)]))
