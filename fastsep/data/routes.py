"""The ways in which a graph identifies an effect."""

from typing import NamedTuple

import fastsep as fs
from fastsep.data.common import Name, NotEstimable, show, spell_list
from fastsep.formula import Probability, Product, Sum

Names = tuple[Name, ...]


class Route(NamedTuple):
    method: str
    covariates: Names = ()
    formula: fs.Formula | None = None
    instrument: Names = ()


def routes(g: fs.Graph, x: Names, y: Name, own: Names | None) -> list[Route]:
    """The optimal set comes first. It may ask too much of the rows, so a minimal one follows."""
    is_causal = g.kind in ("dag", "admg")
    if own is not None and not fs.is_adjustment_set(g, x, y, own):
        verb = "is not known to make" if g.kind == "cyclic" else "does not make"
        raise NotEstimable(f"the graph {verb} {{{spell_list(own)}}} an adjustment set")
    if is_causal and not g.selected and y not in fs.descendants(g, x):
        return [Route("no causal path")]
    if own is not None:
        return [_adjusting(x, y, _in_order(g, own))]
    if (minimal := fs.find_adjustment_set(g, x, y)) is not None:
        # No set is known to be optimal under selection.
        best = None if g.selected else fs.find_adjustment_set(g, x, y, method="optimal")
        sets = dict.fromkeys(_in_order(g, z) for z in (best, minimal) if z is not None)
        return [_adjusting(x, y, z) for z in sets]
    if not is_causal or g.selected:
        case = "a graph with selection" if g.selected else f"the kind {g.kind}"
        verb = "was found" if g.kind == "cyclic" else "exists"
        raise NotEstimable(f"no adjustment set {verb}, and that is the only method for {case}")
    if isinstance(answer := fs.identify(g, x, y), fs.Hedge):
        found = next(fs.instruments(g, x, y), None) if len(x) == 1 else None
        hint = f"; if effects are linear, try instrument={show(found.node)}" if found else ""
        raise NotEstimable(f"{answer}{hint}")
    return [Route(answer.method, answer.covariates, answer)]


def by_instrument(g: fs.Graph, x: Names, y: Name, z: Name, own: Names | None) -> Route:
    is_valid = fs.is_instrument(g, x, y, z, own or ())
    found = {z: own or ()} if is_valid else dict(fs.instruments(g, x, y))
    if is_valid or (own is None and z in found):
        return Route("Wald ratio", _in_order(g, found[z]), instrument=(z,))
    others = f"given some set, its instruments are {spell_list([*found][:10]) or 'none'}"
    given = f"given {{{spell_list(own or ())}}}"
    raise NotEstimable(f"the graph does not make {show(z)} an instrument {given}; {others}")


def _adjusting(x: Names, y: Name, z: Names) -> Route:
    body = Probability((y,), x + z)
    expression = Sum(z, Product((body, Probability(z)))) if z else body
    return Route("adjustment", z, fs.Formula(x, (y,), (), expression, "adjustment", z))


def _in_order(g: fs.Graph, nodes: Names | frozenset[Name]) -> Names:
    return tuple(v for v in g.nodes if v in nodes)
