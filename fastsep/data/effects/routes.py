"""The ways in which a graph identifies an effect, with the ones that lose no rows first."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import fastsep as fs
from fastsep.answers.formula import NO_CAUSAL_PATH
from fastsep.data.common import Name, NotEstimable, listed, show, spell_list
from fastsep.data.effects.formulas import probabilities
from fastsep.data.missingness import MissingnessTest
from fastsep.data.samples import Dataset
from fastsep.formula import Probability, Product, Sum
from fastsep.queries.explanations import has_causal_path

Names = tuple[Name, ...]
_INSTRUMENTS_SHOWN = 10


class Route(NamedTuple):
    """A `method`, with its adjustment set, its mediators or its instrument's conditioning set."""

    method: str
    covariates: Names = ()
    formula: fs.Formula | None = None
    instrument: Name | None = None

    def nodes(self) -> list[Name]:
        """Those whose columns it needs, besides the treatments and the outcome or with them."""
        if self.formula is not None:
            return listed(v for p in probabilities(self.formula) for v in (*p.nodes, *p.given))
        return (
            [*self.covariates] if self.instrument is None else [self.instrument, *self.covariates]
        )


def routes(
    g: fs.Graph, x: Names, y: Name, own: Names | None, instrument: Name | None, dataset: Dataset
) -> Iterator[Route]:
    """At least one route. Each further one is for when the data cannot support those before it.

    `own` is the caller's adjustment set or conditioning set, if any.
    """
    # This also refuses the kinds of graph in which an effect is not defined.
    can_adjust = fs.find_adjustment_set(g, x, y) is not None
    if not has_causal_path(g, x, y):
        yield Route(NO_CAUSAL_PATH)
    elif instrument is not None:
        yield _by_instrument(g, x, y, instrument, own, dataset)
    elif own is not None:
        if not fs.is_adjustment_set(g, x, y, own):
            verb = "is not known to make" if g.kind == "cyclic" else "does not make"
            raise NotEstimable(f"the graph {verb} {{{spell_list(own)}}} an adjustment set")
        yield _by_adjustment(x, y, _in_graph_order(g, own))
    elif can_adjust:
        for covariates in _adjustment_sets(g, x, y, dataset):
            yield _by_adjustment(x, y, covariates)
    else:
        yield _by_formula(g, x, y)


def _adjustment_sets(g: fs.Graph, x: Names, y: Name, dataset: Dataset) -> Iterator[Names]:
    """The optimal set, and then a minimal one, as the first may ask too much of the rows.

    Both leave out every incomplete column that they can. If one that they need is not missing
    completely at random, the sets that do without it follow.
    """
    incomplete = _incomplete_covariates(x, y, dataset)
    missingness = MissingnessTest(dataset)
    tried = set()
    informative: list[Name] = []
    while True:
        excluded = _avoidable(g, x, y, listed([*informative, *incomplete]))
        # No set is known to be optimal under selection.
        best = None
        if not g.selected:
            best = fs.find_adjustment_set(g, x, y, method="optimal", exclude=excluded)
        minimal = fs.find_adjustment_set(g, x, y, exclude=excluded)
        for found in (best, minimal):
            if found is not None and found not in tried:
                tried.add(found)
                yield _in_graph_order(g, found)
        needed = [v for v in incomplete if v not in excluded and v not in informative]
        more = [v for v in needed if missingness.causes(dataset.is_present(v), modifiers=x)]
        if not more:
            return
        informative += more


def _incomplete_covariates(x: Names, y: Name, dataset: Dataset) -> list[Name]:
    """The columns that would cost rows, the costliest first."""
    has_treatment = dataset.complete_rows(x)
    others = (v for v in dataset.nodes if v != y)
    lost = {v: (has_treatment & ~dataset.is_present(v)).sum() for v in others}
    return sorted((v for v in lost if lost[v]), key=lambda v: -lost[v])


def _avoidable(g: fs.Graph, x: Names, y: Name, unwanted: Sequence[Name]) -> list[Name]:
    """Greedily, in their order, as many of the nodes as an adjustment set can do without."""
    if not unwanted or fs.find_adjustment_set(g, x, y, exclude=unwanted) is not None:
        return list(unwanted)
    excluded: list[Name] = []
    for node in unwanted:
        if fs.find_adjustment_set(g, x, y, exclude=[*excluded, node]) is not None:
            excluded.append(node)
    return excluded


def _by_adjustment(x: Names, y: Name, covariates: Names) -> Route:
    expression: Probability | Sum = Probability((y,), x + covariates)
    if covariates:
        expression = Sum(covariates, Product((expression, Probability(covariates))))
    formula = fs.Formula(x, (y,), (), expression, "adjustment", covariates)
    return Route("adjustment", covariates, formula)


def _by_formula(g: fs.Graph, x: Names, y: Name) -> Route:
    if g.kind not in ("dag", "admg", "cpdag", "mpdag") or g.selected:
        case = "a graph with selection" if g.selected else f"the kind {g.kind}"
        verb = "was found" if g.kind == "cyclic" else "exists"
        raise NotEstimable(f"no adjustment set {verb}, and that is the only method for {case}")
    answer = fs.identify(g, x, y)
    if isinstance(answer, fs.Hedge) and answer.undirected:
        hint = "; fastsep.data.possible_effects gives the effect for each" if len(x) == 1 else ""
        raise NotEstimable(f"{answer}{hint}")
    if isinstance(answer, fs.Hedge):
        takes_instruments = len(x) == 1 and g.kind in ("dag", "admg")
        found = next(fs.instruments(g, x, y), None) if takes_instruments else None
        hint = f"; if effects are linear, try instrument={show(found.node)}" if found else ""
        raise NotEstimable(f"{answer}{hint}")
    return Route(answer.method, answer.covariates, answer)


def _by_instrument(
    g: fs.Graph, x: Names, y: Name, z: Name, own: Names | None, dataset: Dataset
) -> Route:
    if fs.is_instrument(g, x, y, z, own or ()):
        return Route("Wald ratio", _in_graph_order(g, own or ()), instrument=z)
    incomplete = [v for v in _incomplete_covariates(x, y, dataset) if v != z]
    instruments = dict(fs.instruments(g, x, y))
    if own is None and z in instruments:
        without_gaps = dict(fs.instruments(g, x, y, exclude=incomplete))
        covariates = without_gaps.get(z, instruments[z])
        return Route("Wald ratio", _in_graph_order(g, covariates), instrument=z)
    others = spell_list(list(instruments)[:_INSTRUMENTS_SHOWN]) or "none"
    raise NotEstimable(
        f"the graph does not make {show(z)} an instrument given {{{spell_list(own or ())}}}; "
        f"given some set, its instruments are {others}"
    )


def _in_graph_order(g: fs.Graph, nodes: Iterable[Name]) -> Names:
    members = set(nodes)
    return tuple(v for v in g.nodes if v in members)
