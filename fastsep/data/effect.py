"""Identify an effect from the graph, and then estimate it from the data."""

from __future__ import annotations

from typing import Any, get_args

import fastsep as fs
from fastsep.answers.formula import NO_CAUSAL_PATH
from fastsep.data import common
from fastsep.data.common import GraphLike, Name, Nodes, NotEstimable, listed, progress, show
from fastsep.data.effects.analysis import Analysis
from fastsep.data.effects.contrast import Among, contrast_of
from fastsep.data.effects.intervals import Scale
from fastsep.data.effects.outcome import auxiliaries_of, outcome_of
from fastsep.data.effects.result import Effect
from fastsep.data.effects.routes import Route, routes
from fastsep.data.learning.learner import Learner, one_blas_thread
from fastsep.data.missingness import require_fair_sample
from fastsep.data.samples import Dataset


def estimate_effect(
    g: GraphLike,
    frame: Any,
    x: Nodes,
    y: Name,
    *,
    treated: object = None,
    control: object = None,
    event: object = None,
    among: Among = "all",
    scale: Scale = "difference",
    adjust_for: Nodes | None = None,
    instrument: Name | None = None,
    learner: Any = None,
    level: float = 0.95,
    categorical: Nodes = (),
    continuous: Nodes = (),
    missing: Any = None,
    drop_incomplete: bool = False,
    cluster: Name | None = None,
    seed: int = 0,
) -> Effect:
    """The average total effect of `x` on `y`, or `NotEstimable` with the reason.

    For a continuous `x` it is the average slope. For a categorical one it compares do(`treated`)
    with do(`control`) on a `scale`, `among` all or the treated. The outcome is the mean of `y`, or
    the probability that it equals `event`. Columns with two values in a natural order, such as 0
    and 1 or no and yes, need none of the three. Adjustment, for the optimal set or for
    `adjust_for`, is doubly robust. `learner` may be a scikit-learn estimator, or `"linear"`.

    Missing outcomes are weighted for. Rows that lack another needed value are dropped, but if they
    differ from the rest, that takes `drop_incomplete=True`.

    >>> from fastsep.data import LinearModel
    >>> g = fs.Graph([("C", "X"), ("C", "Y"), ("X", "Y")])
    >>> model = LinearModel(g, {("C", "X"): 1, ("C", "Y"): 1, ("X", "Y"): 2})
    >>> effect = estimate_effect(g, model.simulate(5000, seed=1), "X", "Y")
    >>> round(effect.estimate, 1), effect.method, effect.covariates
    (2.0, 'doubly robust', ('C',))
    """
    common.require_fraction("level", level)
    common.require_count("seed", seed)
    common.require_choice("among", among, get_args(Among))
    common.require_choice("scale", scale, get_args(Scale))
    graph = common.as_graph(g)
    xs = tuple(listed(x))
    y = _one_observed_outcome(graph, xs, y)
    own = None if adjust_for is None else tuple(listed(adjust_for))
    dataset = Dataset(frame, common.observed(graph), categorical, continuous, missing, cluster)

    def estimated(route: Route) -> Effect:
        names = listed([*xs, y, *route.nodes()])
        auxiliaries = () if route.method == NO_CAUSAL_PATH else auxiliaries_of(dataset, y, names)
        required = [name for name in (*names, *auxiliaries) if name != y]
        sample = dataset.sample(names, required)
        treatments = [sample[name] for name in xs]
        contrast = contrast_of(treatments, treated, control, among)
        outcome = outcome_of(sample, y, event, auxiliaries)
        if scale != "difference" and contrast is None:
            raise fs.InvalidQuery(f"scale={show(scale)} takes a categorical treatment")
        if scale == "odds_ratio" and not outcome.is_event:
            raise fs.InvalidQuery("scale='odds_ratio' takes a categorical outcome")
        with one_blas_thread(), progress("Fitting", "models") as bar:
            if not drop_incomplete and route.method != NO_CAUSAL_PATH:
                require_fair_sample(sample, required, xs)
            fitter = Learner.for_sample(sample, learner, seed, bar.update)
            return Analysis(
                route, sample, treatments, contrast, outcome, fitter, level, scale
            ).run()

    refusals = []
    for route in routes(graph, xs, y, own, instrument, dataset):
        try:
            return estimated(route)
        except NotEstimable as refusal:
            refusals.append(refusal)
    raise refusals[-1]


def _one_observed_outcome(graph: fs.Graph, xs: tuple[Name, ...], y: Nodes) -> Name:
    ys = listed(y)
    if len(ys) != 1:
        raise fs.InvalidQuery(f"y must be one node, not {len(ys)}")
    common.require_nodes(graph, [*xs, *ys])
    for mark, nodes in ("latent", graph.latent), ("selected", graph.selected):
        if hidden := listed(nodes.intersection([*xs, *ys])):
            raise fs.InvalidQuery(f"{show(hidden[0])} is {mark}, so there are no data on it")
    return ys[0]
