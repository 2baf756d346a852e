"""What `identify` answers with: a formula, as a tree, or a hedge.

A tree has four kinds of term. Each is a function of the values of its `free` nodes, so it can be
evaluated as a table with an axis for each of them. A `Sum` binds its nodes within its body, and
hides any outer value of the same node there. Equal terms are often one object.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeAlias

from fastsep.core.names import Name, printable
from fastsep.core.spelling import spell

# The methods of identification, in the order in which they are tried. A response has their names as
# well as their codes.
METHODS = ("no causal path", "adjustment", "front door", "g-formula", "ID", "not identifiable")
NO_CAUSAL_PATH, ADJUSTMENT, FRONT_DOOR, G_FORMULA, ID, NOT_IDENTIFIABLE = METHODS
WITH_SETS = (ADJUSTMENT, FRONT_DOOR, G_FORMULA)


class _Term:
    @cached_property
    def free(self) -> frozenset[Name]:
        """The nodes whose values the term depends on."""
        if isinstance(self, Probability):
            return frozenset(self.nodes + self.given)
        if isinstance(self, Sum):
            return self.body.free.difference(self.over)
        if isinstance(self, Ratio):
            return self.numerator.free | self.denominator.free
        assert isinstance(self, Product)
        return frozenset().union(*(factor.free for factor in self.factors))


@dataclass(frozen=True)
class Probability(_Term):
    """P(nodes | given) in the observed distribution. `given` may be empty."""

    nodes: tuple[Name, ...]
    given: tuple[Name, ...] = ()


@dataclass(frozen=True)
class Product(_Term):
    """The product of the factors. With none, it is 1."""

    factors: tuple[Term, ...]


@dataclass(frozen=True)
class Sum(_Term):
    """The sum of `body` over all values of the nodes `over`, each of which is free in it."""

    over: tuple[Name, ...]
    body: Term


@dataclass(frozen=True)
class Ratio(_Term):
    """One term divided by another."""

    numerator: Term
    denominator: Term


Term: TypeAlias = Probability | Product | Sum | Ratio


@dataclass(frozen=True)
class Formula:
    """P(y | do(x), given) = `expression`, in every model whose observed distribution is positive.

    The expression's free nodes are all of `y`, and those of `x` and `given` that matter.
    `method` and `covariates` say how it was found:

    - `"no causal path"`: none, as x has no effect and is not in the expression;
    - `"adjustment"`: the adjustment set, less `given`;
    - `"front door"`: the mediators;
    - `"g-formula"`: the covariates in order of time;
    - `"ID"`: none.

    >>> body = Product((Probability(("Y",), ("X", "Z")), Probability(("Z",))))
    >>> formula = Formula(("X",), ("Y",), (), Sum(("Z",), body), "adjustment", ("Z",))
    >>> print(formula)
    P(Y | do(X)) = Σ_{Z} P(Y | X, Z) P(Z)
    >>> print(formula.latex())
    P(Y \\mid \\mathrm{do}(X)) = \\sum_{Z} P(Y \\mid X, Z) \\, P(Z)
    """

    x: tuple[Name, ...]
    y: tuple[Name, ...]
    given: tuple[Name, ...]
    expression: Term
    method: str
    covariates: tuple[Name, ...] = ()

    def __str__(self) -> str:
        return _TEXT.equation(self)

    def latex(self) -> str:
        """The equation for LaTeX's math mode, with amsmath."""
        return _LATEX.equation(self)

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"


@dataclass(frozen=True)
class Hedge:
    """The proof that P(y | do(x)) is not identifiable (Shpitser and Pearl 2006).

    In the graph with its latent nodes projected out, `inner` and `outer` are each connected by
    bidirected edges. `outer` holds `inner` and some of `x`, and all of it has directed paths to
    `inner` within it. All of `inner` has directed paths to `y` that avoid `x`.

    For a conditional effect, `x` and `y` are those of the joint effect that it is equivalent to:
    each given node is in one of them.

    In a CPDAG or an MPDAG the proof may instead be an `undirected` edge out of `x`, which starts a
    possibly causal path to `y`. The effect depends on its direction, and both sets are empty.
    """

    x: tuple[Name, ...]
    y: tuple[Name, ...]
    inner: frozenset[Name]
    outer: frozenset[Name]
    undirected: tuple[Name, ...] = ()

    def __str__(self) -> str:
        effect = _TEXT.effect(self.x, self.y, ())
        if self.undirected:
            edge = " -- ".join(map(_spell, self.undirected))
            return f"{effect} is not identifiable: it depends on the direction of {edge}"
        inner, outer = (
            _TEXT.names(sorted(nodes, key=str), {}) for nodes in (self.inner, self.outer)
        )
        return f"{effect} is not identifiable: {{{inner}}} and {{{outer}}} form a hedge"


@dataclass(frozen=True)
class _Notation:
    """A way to write terms. `primes` counts, for each node, the variables that stand for it."""

    name: Callable[[Name], str]
    bar: str
    do: str
    times: str
    sum: str
    ratio: str
    brackets: str
    stacks_ratios: bool

    def names(self, nodes: Iterable[Name], primes: Mapping[Name, int]) -> str:
        return ", ".join(self.name(v) + "'" * (primes.get(v, 1) - 1) for v in nodes)

    def effect(self, x: Iterable[Name], y: Iterable[Name], given: Iterable[Name]) -> str:
        conditions = filter(None, (f"{self.do}({self.names(x, {})})", self.names(given, {})))
        return f"P({self.names(y, {})}{self.bar}{', '.join(conditions)})"

    def equation(self, formula: Formula) -> str:
        primes = dict.fromkeys(formula.x + formula.y + formula.given, 1)
        left = self.effect(formula.x, formula.y, formula.given)
        return f"{left} = {self.term(formula.expression, primes)}"

    def term(self, term: Term, primes: dict[Name, int]) -> str:
        if isinstance(term, Probability):
            given = self.bar + self.names(term.given, primes) if term.given else ""
            return f"P({self.names(term.nodes, primes)}{given})"
        if isinstance(term, Sum):
            return self._sum(term, primes)
        if isinstance(term, Ratio):
            parts = term.numerator, term.denominator
            bare = [self.stacks_ratios or isinstance(part, Probability) for part in parts]
            return self.ratio % tuple(
                self._part(*each, primes) for each in zip(parts, bare, strict=True)
            )
        # A sum reaches to the end of its product, so only the last factor can do without brackets.
        last = len(term.factors) - 1
        factors = (
            self._part(each, self._is_tight(each) or (i == last and isinstance(each, Sum)), primes)
            for i, each in enumerate(term.factors)
        )
        return self.times.join(factors) or "1"

    def _sum(self, term: Sum, primes: dict[Name, int]) -> str:
        for v in term.over:
            primes[v] = primes.get(v, 0) + 1
        body = self._part(term.body, self.stacks_ratios or not isinstance(term.body, Ratio), primes)
        text = self.sum % (self.names(term.over, primes), body)
        for v in term.over:
            primes[v] -= 1
        return text

    def _is_tight(self, term: Term) -> bool:
        return isinstance(term, Probability) or (self.stacks_ratios and isinstance(term, Ratio))

    def _part(self, term: Term, bare: bool, primes: dict[Name, int]) -> str:
        text = self.term(term, primes)
        return text if bare else self.brackets % text


# Primes, brackets and signs mean something here, so fewer names go without quotes.
_spell = partial(spell, bare=re.compile(r"-?\d+|\w[\w.]*"))
_SPECIAL = {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{character: "\\" + character for character in "#$%&_{}"},
}


def _latex_name(name: Name) -> str:
    text = str(name)
    if re.fullmatch(r"[A-Za-z]|[0-9]+", text):
        return text
    return rf"\text{{{printable(text).translate(str.maketrans(_SPECIAL))}}}"


_TEXT = _Notation(_spell, " | ", "do", " ", "Σ_{%s} %s", "%s / %s", "[%s]", False)
_LATEX = _Notation(
    name=_latex_name,
    bar=r" \mid ",
    do=r"\mathrm{do}",
    times=r" \, ",
    sum=r"\sum_{%s} %s",
    ratio=r"\frac{%s}{%s}",
    brackets=r"\left[ %s \right]",
    stacks_ratios=True,
)
