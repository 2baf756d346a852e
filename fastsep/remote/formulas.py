"""Formulas and hedges, to and from the messages of formula.proto."""

from collections.abc import Iterable
from typing import Any

from fastsep.answers.formula import Formula, Hedge, Probability, Product, Ratio, Sum, Term
from fastsep.core.names import Name, Names


class _Writer:
    def __init__(self, names: Names, by_name: bool) -> None:
        self._names, self._by_name = names, by_name
        self._places: dict[int, int] = {}
        self.terms: list[dict[str, Any]] = []

    def nodes(self, nodes: Iterable[Name]) -> dict[str, Any]:
        if self._by_name:
            return {"names": map(str, nodes)}
        return {"positions": map(self._names.position, nodes)}

    def fields(self, answer: Formula | Hedge, *titles: str) -> dict[str, Any]:
        return {title: self.nodes(self._in_order(getattr(answer, title))) for title in titles}

    def _in_order(self, nodes: Iterable[Name]) -> Iterable[Name]:
        return nodes if isinstance(nodes, tuple) else sorted(nodes, key=self._names.position)

    def place(self, term: Term) -> int:
        """Where the term is in `terms`. One that is shared is sent once."""
        if id(term) not in self._places:
            self.terms.append(self._message(term))
            self._places[id(term)] = len(self.terms) - 1
        return self._places[id(term)]

    def _message(self, term: Term) -> dict[str, Any]:
        match term:
            case Probability(nodes, given):
                return {"probability": {"nodes": self.nodes(nodes), "given": self.nodes(given)}}
            case Product(factors):
                return {"product": {"factors": list(map(self.place, factors))}}
            case Sum(over, body):
                return {"sum": {"over": self.nodes(over), "body": self.place(body)}}
            case Ratio(above, below):
                return {"ratio": {"numerator": self.place(above), "denominator": self.place(below)}}


def fields_of(answer: Formula | Hedge, names: Names, by_name: bool) -> dict[str, Any]:
    """The fields of an IdentifyResponse."""
    writer = _Writer(names, by_name)
    text = str(answer) if by_name else ""
    if isinstance(answer, Hedge):
        parts = ("x", "y", "inner", "outer", *(["undirected"] if answer.undirected else []))
        return {"hedge": writer.fields(answer, *parts), "text": text}
    writer.place(answer.expression)
    formula = writer.fields(answer, "x", "y", "given", "covariates")
    formula |= {"method": answer.method, "terms": writer.terms}
    return {"formula": formula, "text": text, "latex": answer.latex() if by_name else ""}


def read_answer(response: Any, names: Names) -> Formula | Hedge:
    """The answer in an IdentifyResponse by position."""

    def nodes(message: Any) -> tuple[Name, ...]:
        return tuple(names.nodes[v] for v in message.positions)

    if response.HasField("hedge"):
        hedge = response.hedge
        inner, outer = frozenset(nodes(hedge.inner)), frozenset(nodes(hedge.outer))
        return Hedge(nodes(hedge.x), nodes(hedge.y), inner, outer, nodes(hedge.undirected))
    formula, terms = response.formula, list[Term]()
    for term in formula.terms:
        if term.HasField("probability"):
            terms.append(Probability(nodes(term.probability.nodes), nodes(term.probability.given)))
        elif term.HasField("sum"):
            terms.append(Sum(nodes(term.sum.over), terms[term.sum.body]))
        elif term.HasField("ratio"):
            terms.append(Ratio(terms[term.ratio.numerator], terms[term.ratio.denominator]))
        else:
            terms.append(Product(tuple(terms[i] for i in term.product.factors)))
    x, y, given = map(nodes, (formula.x, formula.y, formula.given))
    return Formula(x, y, given, terms[-1], formula.method, nodes(formula.covariates))
