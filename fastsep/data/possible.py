"""The effects that the DAGs of a class allow: IDA (Maathuis, Kalisch and Bühlmann 2009).

Once each edge of the treatment has a direction, all remaining DAGs agree on its effect. So there is
a case for each possible set of parents. Cases that have the same optimal adjustment set have the
same effect, which is estimated once (Witte, Henckel, Maathuis and Didelez 2020).
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

import fastsep as fs
from fastsep.data import common
from fastsep.data.common import GraphLike, Name, Nodes, NotEstimable, progress, show, spell_list
from fastsep.data.effect import estimate_effect
from fastsep.data.effects.contrast import Among
from fastsep.data.effects.intervals import Scale
from fastsep.data.effects.result import Effect, spell_interval, spell_number
from fastsep.queries.asking import EnsembleLike

MAX_PARENT_SETS = 10_000


class PossibleEffect(NamedTuple):
    """The `effect` in a `share` of the DAGs, where the treatment has one of the `parent_sets`."""

    estimate: float
    interval: tuple[float, float]
    share: float
    parent_sets: tuple[frozenset[Name], ...]
    effect: Effect


class PossibleEffects(tuple[PossibleEffect, ...]):
    """Each `PossibleEffect`, with the largest share first. It prints as a table."""

    def __repr__(self) -> str:
        first = self[0].effect
        lines = [f"{'Share':>6}  {'Effect':>8}  {f'{100 * first.level:g}% interval':20}  Method"]
        for each in self:
            covariates = each.effect.covariates
            method = each.effect.method + (
                f", with {{{spell_list(covariates)}}}" if covariates else ""
            )
            numbers = f"{spell_number(each.estimate):>8}  {spell_interval(each.interval):20}"
            lines.append(f"{each.share:6.1%}  {numbers}  {method}")
        return "\n".join(lines)


@dataclass
class _Case:
    """The DAGs that have one effect, with a graph in which to estimate it."""

    graph: fs.Graph
    share: Fraction = Fraction(0)
    parent_sets: dict[frozenset[Name], None] = field(default_factory=dict)


def possible_effects(
    g: GraphLike | EnsembleLike,
    frame: Any,
    x: Name,
    y: Name,
    *,
    treated: object = None,
    control: object = None,
    event: object = None,
    among: Among = "all",
    scale: Scale = "difference",
    learner: Any = "linear",
    level: float = 0.95,
    categorical: Nodes = (),
    continuous: Nodes = (),
    missing: Any = None,
    drop_incomplete: bool = False,
    cluster: Name | None = None,
    seed: int = 0,
) -> PossibleEffects:
    """Each total effect of `x` on `y` that some DAG of a CPDAG or an MPDAG has.

    Each comes with its interval, and with the share of the DAGs that have it. That share is no
    probability, since the data cannot tell these DAGs apart. In an ensemble of classes, such as a
    bootstrap's, each member has the same weight. No cause may be hidden.

    Each effect is from `estimate_effect`, which gets the keywords. As in IDA, the models are
    linear by default; `learner=None` takes the flexible ones.

    >>> from fastsep.data import LinearModel
    >>> truth = fs.Graph([("A", "B"), ("B", "C")])
    >>> frame = LinearModel(truth, {("A", "B"): 1, ("B", "C"): 2}).simulate(5000, seed=1)
    >>> effects = possible_effects(fs.to_cpdag(truth), frame, "B", "C")
    >>> [(round(each.estimate, 1), round(each.share, 2)) for each in effects]
    [(2.0, 0.67), (0.0, 0.33)]
    """
    classes = Counter(_classes(g))
    cases: dict[frozenset[Name] | None, _Case] = {}
    for graph, times in progress("Orienting", "graphs", classes.items()):
        weight = Fraction(times, classes.total() * fs.count_dags(graph))
        for parents, oriented in _orientations(graph, x):
            case = cases.setdefault(_adjustment_set(oriented, x, y), _Case(oriented))
            case.share += weight * fs.count_dags(oriented)
            case.parent_sets[parents] = None
    found = []
    for case in sorted(cases.values(), key=lambda case: -case.share):
        try:
            effect = estimate_effect(
                case.graph,
                frame,
                x,
                y,
                treated=treated,
                control=control,
                event=event,
                among=among,
                scale=scale,
                learner=learner,
                level=level,
                categorical=categorical,
                continuous=continuous,
                missing=missing,
                drop_incomplete=drop_incomplete,
                cluster=cluster,
                seed=seed,
            )
        except NotEstimable as error:
            parents = next(iter(case.parent_sets))
            error.add_note(
                f"This is where x has the parents {{{spell_list(common.listed(parents))}}}."
            )
            raise
        share, parent_sets = float(case.share), tuple(case.parent_sets)
        found.append(PossibleEffect(effect.estimate, effect.interval, share, parent_sets, effect))
    return PossibleEffects(found)


def _classes(g: GraphLike | EnsembleLike) -> Iterator[fs.Graph]:
    if isinstance(g, EnsembleLike):
        members = fs.Ensemble.from_members(g.members)
        graphs = {f"member {i}": member for i, member in enumerate(members)}
    else:
        graphs = {"the graph": fs.Graph.from_structure(common.as_graph(g).structure)}
    for title, graph in graphs.items():
        if graph.kind not in ("dag", "cpdag", "mpdag"):
            advice = "; fastsep.repair makes a class of it" if graph.kind == "unchecked" else ""
            raise NotEstimable(
                f"possible_effects takes DAGs, CPDAGs and MPDAGs, but {title} is of kind "
                f"{graph.kind}{advice}"
            )
        if hidden := common.listed(graph.latent | graph.selected):
            raise NotEstimable(
                "possible_effects takes no latent or selected node, but "
                f"{title} has {show(hidden[0])}"
            )
        yield graph


def _orientations(g: fs.Graph, x: Name) -> Iterator[tuple[frozenset[Name], fs.Graph]]:
    """Each possible set of parents, with the class of the DAGs in which x has it."""
    parent_sets = list(islice(fs.possible_parent_sets(g, x), MAX_PARENT_SETS + 1))
    if len(parent_sets) > MAX_PARENT_SETS:
        raise fs.LimitExceeded(
            f"{show(x)} has more than the limit of {MAX_PARENT_SETS:,} possible parent sets; "
            "orient some of its edges with background knowledge"
        )
    for parents in parent_sets:
        arrows = [(v, x) if v in parents else (x, v) for v in common.listed(g.neighbours(x))]
        yield parents, g if len(parent_sets) == 1 else fs.orient(g, arrows)


def _adjustment_set(g: fs.Graph, x: Name, y: Name) -> frozenset[Name] | None:
    """The optimal one, or None if there is no effect."""
    if fs.descendants(g, x).isdisjoint(common.listed(y)):
        return None
    return fs.find_adjustment_set(g, x, y, method="optimal")
