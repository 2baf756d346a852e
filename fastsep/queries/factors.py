"""The components of a chain graph, and how its distribution factorizes over them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from fastsep.algorithms import factors
from fastsep.backend.query import Options, Scope
from fastsep.core.names import Name
from fastsep.core.sets import Chunk
from fastsep.core.structure import Structure
from fastsep.queries.asking import GraphLike
from fastsep.queries.functions import query
from fastsep.queries.records import SETS, at_once

_CHAINS = ("dag", "chain", "undirected", "cpdag")


class Factor(NamedTuple):
    """The density of `component` given `parents`.

    It is the product of a potential on each of `cliques`, normalised for each value of the parents.
    """

    component: frozenset[Name]
    parents: frozenset[Name]
    cliques: tuple[frozenset[Name], ...]

    def __str__(self) -> str:
        def spell(nodes: frozenset[Name]) -> str:
            return ", ".join(sorted(map(str, nodes)))

        outer = f"f({' | '.join(map(spell, filter(None, (self.component, self.parents))))})"
        inner = " ".join(sorted(f"phi({spell(clique)})" for clique in self.cliques))
        return f"{outer} ~ {inner}" if len(self.cliques) > 1 else outer


@query(
    at_once(SETS, node_bytes=64),
    Scope(_CHAINS, _CHAINS),
    rpc="ListChainComponents",
    run=lambda job: job.chunks(factors.chain_components(job.graph)),
)
def chain_components(g: GraphLike) -> list[frozenset[Name]]:
    """The sets of nodes that `--` edges connect, single nodes too, with parents before children.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B")], undirected=[("B", "C")], kind="chain")
    >>> [sorted(component) for component in chain_components(g)]
    [['A'], ['B', 'C']]
    """


def _factors(graph: Structure, options: Options, chunks: Iterable[Chunk]) -> Iterator[Factor]:
    cliques = SETS.decode(graph, options, chunks)
    components = list(map(graph.names.at, factors.chain_components(graph)))
    place = {v: i for i, component in enumerate(components) for v in component}
    # A clique belongs to the last component that it meets.
    for i, group in groupby(cliques, lambda clique: max(map(place.__getitem__, clique))):
        own = tuple(group)
        yield Factor(components[i], frozenset[Name]().union(*own) - components[i], own)


@query(
    replace(SETS, decode=_factors, node_bytes=512),
    Scope(_CHAINS),
    rpc="ListFactorCliques",
    run=lambda job: job.chunks(factors.factor_cliques(job.graph)),
)
def factorization(g: GraphLike) -> Iterator[Factor]:
    """The factors whose product is the joint density of all nodes, one a chain component, lazily.

    The outer factorization has each component given its parents. The inner one splits that over
    the maximal cliques of the component and its parents, with the parents joined and directions
    dropped (Frydenberg 1990). A clique of parents alone is part of the normalisation.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "C"), ("B", "D")], undirected=[("C", "D")], kind="chain")
    >>> for factor in factorization(g):
    ...     print(factor)
    f(A)
    f(B)
    f(C, D | A, B) ~ phi(A, C) phi(B, D) phi(C, D)
    """
