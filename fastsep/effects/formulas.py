"""Whether a formula of the ID algorithm is still right after an edit."""

from collections import Counter
from collections.abc import Hashable, Set
from dataclasses import replace

import numpy as np

from fastsep.answers import formula
from fastsep.answers.formula import Formula, Probability, Product, Sum, Term
from fastsep.core.arrays import frozen
from fastsep.core.edges import among
from fastsep.core.errors import LimitExceeded
from fastsep.core.names import Name
from fastsep.core.structure import PLAIN, Structure
from fastsep.graph.graph import Graph
from fastsep.queries.closures import ancestors, markov_blanket
from fastsep.queries.identification import identification_method, identify
from fastsep.queries.transformations import latent_projection


def formula_holds(old: Graph, new: Graph, x: Name, y: Name) -> bool:
    """Whether the old graph's formula for an effect is known to be right in the new graph.

    The two graphs have the same nodes in the same order.
    """
    if new.kind not in PLAIN:
        return False
    try:
        return _gains_no_edge_near(old, new, x, y) or _has_same_formula(old, new, x, y)
    except LimitExceeded:
        return False


def _gains_no_edge_near(old: Graph, new: Graph, x: Name, y: Name) -> bool:
    """A sufficient test that needs no formula.

    The old formula was derived with all nodes latent but y, the district of x and its parents (see
    `pruning.py`). So it holds if the latent projection on those nodes, or on more, gains no edge.
    """
    near = {x, y} | (markov_blanket(old, x) & ancestors(old, y))
    if not near.isdisjoint(new.latent):
        return False
    before, after = _projection_on(old, near), _projection_on(new, near)
    return all(among(ends, before.edges[kind]).all() for kind, ends in after.edges.items())


def _projection_on(g: Graph, nodes: Set[Name]) -> Structure:
    graph = g.structure
    everything = np.arange(len(graph.names), dtype=np.int32)
    others = frozen(np.delete(everything, graph.names.positions(nodes)))
    hiding = replace(graph, marks={**graph.marks, "latent": others})
    return latent_projection(Graph.from_structure(hiding)).structure


def _has_same_formula(old: Graph, new: Graph, x: Name, y: Name) -> bool:
    if identification_method(new, x, y).method != formula.ID:
        return False
    before, after = identify(old, x, y), identify(new, x, y)
    assert isinstance(before, Formula) and isinstance(after, Formula)
    return _unordered(before.expression) == _unordered(after.expression)


def _unordered(term: Term) -> Hashable:
    """A term in a form that compares equal whatever the order of its nodes and factors."""
    if isinstance(term, Probability):
        return "P", frozenset(term.nodes), frozenset(term.given)
    if isinstance(term, Product):
        return "product", frozenset(Counter(map(_unordered, term.factors)).items())
    if isinstance(term, Sum):
        return "sum", frozenset(term.over), _unordered(term.body)
    return "ratio", _unordered(term.numerator), _unordered(term.denominator)
