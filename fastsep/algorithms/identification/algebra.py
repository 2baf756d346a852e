"""Building formulas, and simplifying them on the way.

Nodes are positions. Each distinct term is made once and known by a number. A *product* is a dict
from those numbers to their powers, so equal factors cancel.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from typing import NamedTuple, TypeAlias

from fastsep.answers import formula
from fastsep.core.control import Control
from fastsep.core.errors import LimitExceeded
from fastsep.core.names import Name, Names

Product: TypeAlias = Mapping[int, int]

# The limits of a formula: how many node names it has when written out, and how deep its sums nest.
MAX_SYMBOLS = 5_000_000
MAX_DEPTH = 50
_TOO_LARGE = "the effect is identifiable, but its formula is past the limit of"


class Term(NamedTuple):
    """P(nodes | given) if the body is empty, and otherwise the sum of the body over the nodes."""

    nodes: frozenset[int]
    given: frozenset[int]
    body: tuple[tuple[int, int], ...] = ()


def times(*products: Product) -> Product:
    """The product of products."""
    powers: dict[int, int] = defaultdict(int)
    for product in products:
        for term, power in product.items():
            powers[term] += power
    return {term: power for term, power in powers.items() if power}


def divided(numerator: Product, denominator: Product) -> Product:
    """One product over another."""
    return times(numerator, {term: -power for term, power in denominator.items()})


class Algebra:
    """The terms of a formula for the effect of `x`. `rank` gives a topological order."""

    def __init__(
        self, names: Names, x: Set[int], rank: Callable[[int], int], control: Control
    ) -> None:
        self._names, self._x, self._rank, self._control = names, x, rank, control
        self._numbers: dict[Term, int] = {}
        self._terms: list[Term] = []
        self._sizes: list[int] = []
        self._depths: list[int] = []
        self._stored = 0
        self._public: dict[int, formula.Term] = {}

    def probability(self, nodes: Iterable[int], given: Iterable[int] = ()) -> Product:
        """P(nodes | given), which is 1 if there are no nodes."""
        self._control.check()
        term = Term(frozenset(nodes), frozenset(given))
        return {self._number(term): 1} if term.nodes else {}

    def term(self, number: int) -> Term:
        """The term that has this number."""
        return self._terms[number]

    def causes_first(self, product: Product) -> list[int]:
        """The numbers of a product's terms, in the reverse of the order in which it is written."""
        return sorted(product, key=self._place, reverse=True)

    def free(self, product: Product) -> set[int]:
        """The nodes that a product depends on."""
        return {v for term in product for v in self._free(term)}

    def sum(self, over: Set[int], product: Product) -> Product:
        """The sum as it is written, with nothing simplified."""
        if not over:
            return product
        term = Term(frozenset(over), frozenset(self.free(product) - over), tuple(product.items()))
        return {self._number(term): 1}

    def marginal(self, over: Set[int], product: Product) -> Product:
        """The sum, simplified.

        The chain rule removes some nodes, and the sum over each other node is moved as far inward
        as possible.
        """
        powers, users = dict[int, int](), {v: set[int]() for v in over}
        self._replace(set(), product, powers, users)
        for v in sorted(over, key=self._rank, reverse=True):
            self._control.check()
            if (merged := self._without(v, users[v], powers)) is not None:
                self._replace(users.pop(v), merged, powers, users)
        sums = []
        for nodes, terms in self._groups(users):
            body = {term: powers.pop(term) for term in sorted(terms)}
            inner = self._terms[min(terms)]
            if list(body.values()) == [1] and inner.body:
                sums.append(self.marginal(nodes | inner.nodes, dict(inner.body)))
            else:
                sums.append(self.sum(nodes, body))
        return times(powers, *sums)

    def _free(self, number: int) -> frozenset[int]:
        self._control.check()
        term = self._terms[number]
        return term.given if term.body else term.nodes | term.given

    def _without(self, v: int, users: set[int], powers: Product) -> Product | None:
        """The sum over v of the terms that hold it, if it is that of P(v | g) P(h | g, v)."""
        if len(users) > 2 or any(powers[term] != 1 or self._terms[term].body for term in users):
            return None
        first, *rest = sorted((self._terms[term] for term in users), key=lambda t: v in t.given)
        if v not in first.nodes or any(t.given != first.nodes | first.given for t in rest):
            return None
        return self.probability(first.nodes.union(*(t.nodes for t in rest)) - {v}, first.given)

    def _replace(
        self, old: set[int], new: Product, powers: dict[int, int], users: dict[int, set[int]]
    ) -> None:
        """Change the terms of a product, and with them the terms that hold each summed node."""
        changes = {**dict.fromkeys(old, -1), **new}
        for term, change in changes.items():
            powers[term] = powers.get(term, 0) + change
            for v in self._free(term):
                if v in users:
                    (users[v].add if powers[term] else users[v].discard)(term)
            if not powers[term]:
                del powers[term]

    def _groups(self, users: dict[int, set[int]]) -> Iterable[tuple[set[int], set[int]]]:
        """The nodes that must be summed over together, with their terms. Empties `users`."""
        for first in sorted(users):
            nodes, terms, todo = set[int](), set[int](), [first]
            while todo:
                if (v := todo.pop()) in users:
                    nodes.add(v)
                    for term in users.pop(v) - terms:
                        terms.add(term)
                        todo += self._free(term)
            if nodes:
                yield nodes, terms

    def _size(self, product: Iterable[tuple[int, int]]) -> int:
        return sum(abs(power) * self._sizes[term] for term, power in product)

    def _number(self, term: Term) -> int:
        if term not in self._numbers:
            self._control.check()
            size = len(term.nodes) + (self._size(term.body) if term.body else len(term.given))
            depth = max((self._depths[part] + 1 for part, _ in term.body), default=0)
            self._stored += len(term.nodes) + len(term.given) + len(term.body)
            self._admit(max(size, self._stored))
            if depth > MAX_DEPTH:
                raise LimitExceeded(f"{_TOO_LARGE} {MAX_DEPTH} sums within one another")
            self._numbers[term] = len(self._terms)
            self._terms.append(term)
            self._sizes.append(size)
            self._depths.append(depth)
        return self._numbers[term]

    def _admit(self, symbols: int) -> None:
        if symbols > MAX_SYMBOLS:
            raise LimitExceeded(f"{_TOO_LARGE} {MAX_SYMBOLS:,} symbols")
        self._control.admit(symbols)

    def named(self, nodes: Iterable[int]) -> tuple[Name, ...]:
        """Nodes by name, in the order of the graph, but those of x first."""
        return tuple(
            self._names.nodes[v] for v in sorted(nodes, key=lambda v: (v not in self._x, v))
        )

    def tree(self, product: Product) -> formula.Term:
        """A product as an expression of `fastsep.formula`."""
        self._admit(self._size(product.items()))
        terms = sorted(product, key=self._place)
        above, below = (
            tuple(self._tree(term) for term in terms for _ in range(sign * product[term]))
            for sign in (1, -1)
        )
        top, bottom = (
            each[0] if len(each) == 1 else formula.Product(each) for each in (above, below)
        )
        return formula.Ratio(top, bottom) if below else top

    def averaged(self, product: Product, over: Set[int]) -> formula.Term:
        """`tree`, averaged over free nodes whose values make no difference to it."""
        tree = self.tree(product)
        if not over:
            return tree
        factors = tree.factors if isinstance(tree, formula.Product) else (tree,)
        weight = formula.Probability(self.named(over))
        return formula.Sum(weight.nodes, formula.Product((weight, *factors)))

    def _place(self, number: int) -> tuple[bool, int]:
        """Effects go before their causes, and sums last, where they need no brackets."""
        nodes, _, body = self._terms[number]
        return bool(body), -max(map(self._rank, nodes))

    def _tree(self, number: int) -> formula.Term:
        if number not in self._public:
            self._control.check()
            nodes, given, body = self._terms[number]
            self._public[number] = (
                formula.Sum(self.named(nodes), self.tree(dict(body)))
                if body
                else formula.Probability(self.named(nodes), self.named(given))
            )
        return self._public[number]
