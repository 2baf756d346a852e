"""Test a graph's implied independencies against data."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import fastsep as fs
from fastsep.data.artefacts import artefact
from fastsep.data.columns import Data, Sample
from fastsep.data.common import (
    Array,
    Nodes,
    as_graph,
    observed,
    require_fraction,
    show,
    spell_all,
)
from fastsep.data.report import ModelCheck
from fastsep.data.statements import Results, Statements, given_parents, implied
from fastsep.data.testers import OwnTest, Tester, built_in, own

if TYPE_CHECKING:
    from fastsep.queries.asking import GraphLike

CORRECTIONS = ("holm", "fdr", "none")


def check_model(
    g: GraphLike,
    frame: Any,
    *,
    basis: str | None = None,
    alpha: float = 0.05,
    correction: str = "holm",
    test: OwnTest | None = None,
    categorical: Nodes = (),
    continuous: Nodes = (),
) -> ModelCheck:
    """Test the independencies that `g` implies among its observed nodes, on the complete rows.

    Continuous columns get a test of their partial correlation, and categorical ones a stratified
    G test. `test(frame, x, y, given)` replaces both: it returns a p-value, or None if it has none.
    A statement is untested if its partial correlation comes only from curves or extreme values.
    With Holm's correction, a true graph is rejected with a probability of at most `alpha`.

    The default basis is `"missing_edge"`, or `"pairwise"` if that has over 20,000 statements.

    >>> from fastsep.data import LinearModel
    >>> truth = fs.Graph([("A", "B"), ("B", "C"), ("A", "C")])
    >>> frame = LinearModel.random(truth, seed=1).simulate(500, seed=1)
    >>> check = check_model(fs.Graph([("A", "B"), ("B", "C")]), frame)
    >>> check.rejected, check.missing_edge
    (True, ('A', 'C'))
    """
    require_fraction("alpha", alpha)
    if correction not in CORRECTIONS:
        raise fs.InvalidQuery(f"correction must be one of {CORRECTIONS}, not {show(correction)}")
    graph = as_graph(g)
    nodes = observed(graph)
    data = Data(frame, nodes, categorical, continuous)
    sample = data.sample(nodes)
    basis, statements = implied(graph, basis)
    tester = own(test, graph, data, sample) if test else built_in(graph, sample, 1 - alpha)
    results = tester(statements)
    adjusted = _adjusted(results.p, correction)
    violated = adjusted <= alpha
    suspicion = _suspicion(graph, statements, results, violated, tester)
    ranked = np.lexsort((-results.gain, results.p, -suspicion))
    least = alpha if correction == "none" else alpha / max(np.isfinite(results.p).sum(), 1)
    _withdraw_artefacts(graph, sample, statements, results, ranked[violated[ranked]], least)
    untested = np.isnan(results.p)
    violated[untested], adjusted[untested] = False, np.nan
    order = ranked[np.argsort(untested[ranked], kind="stable")]
    table = _table(graph, statements, results, adjusted, violated).iloc[order]
    return ModelCheck(
        table=table.reset_index(drop=True),
        basis=basis,
        alpha=alpha,
        correction=correction,
        rows=sample.rows,
        dropped=sample.dropped,
        categorical=tuple(v for v in nodes if sample[v].size),
        notes=() if test else _notes(results, sample),
    )


def _adjusted(p: Array, correction: str) -> Array:
    """The p-values, corrected for the number of statements that were tested."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    count, adjusted = len(order), p.copy()
    if correction == "holm":
        adjusted[order] = np.maximum.accumulate(p[order] * np.arange(count, 0, -1))
    elif correction == "fdr" and count:
        from scipy.stats import false_discovery_control  # slow to import

        adjusted[order] = false_discovery_control(p[order])
    return np.asarray(np.minimum(adjusted, 1))


def _suspicion(
    g: fs.Graph, statements: Statements, results: Results, violated: Array, tester: Tester
) -> Array:
    """For each violated statement, how much an edge between its two nodes would improve the fit.

    One missing edge violates statements about many pairs, and its own need not be the worst. But
    an edge u -> v gains the dependence of u and v given v's parents, and no wrong edge can gain
    more than the one that completes the graph. A pair with no such statement has its weakest.
    """
    suspicion = np.full(len(statements), -np.inf)
    if not violated.any():
        return suspicion
    pairs = [(min(x, y), max(x, y)) for x, y, _ in statements.rows()]
    suspects = {pairs[i] for i in np.flatnonzero(violated)}
    weakest, gains = defaultdict(list), defaultdict(list)
    for pair, gain in zip(pairs, results.gain.tolist(), strict=True):
        if pair in suspects and gain == gain:
            weakest[pair].append(gain)
    local = given_parents(g, suspects)
    for (x, y, _), gain in zip(local.rows(), tester(local).gain.tolist(), strict=True):
        if gain == gain:
            gains[x, y].append(gain)
    score = {pair: max(gains[pair], default=min(weakest[pair])) for pair in suspects}
    suspicion[violated] = [score[pairs[i]] for i in np.flatnonzero(violated)]
    return suspicion


def _withdraw_artefacts(
    g: fs.Graph, sample: Sample, statements: Statements, results: Results, at: Array, alpha: float
) -> None:
    """One violation that stands is enough to reject, so those after it are not fitted again."""
    for i in at.tolist():
        nodes = statements.x[i], statements.y[i], *statements.given[i]
        x, y, *given = (sample[g.nodes[v]] for v in nodes)
        if results.test[i] != "partial correlation" or not (why := artefact(x, y, given, alpha)):
            return
        results.withdraw(i, why)


def _table(
    g: fs.Graph, statements: Statements, results: Results, adjusted: Array, violated: Array
) -> Any:
    names = np.array(g.nodes, object)
    members, offsets = names[statements.given.indices].tolist(), statements.given.offsets.tolist()
    given = [tuple(members[offsets[i] : offsets[i + 1]]) for i in range(len(statements))]
    statuses = np.array(["consistent", "violated", "untested"], object)
    columns = {
        "x": names[statements.x],
        "y": names[statements.y],
        "given": pd.Series(given, dtype=object),
        "status": statuses[violated + 2 * np.isnan(results.p)],
        "estimate": results.estimate,
        "low": results.low,
        "high": results.high,
        "p_value": results.p,
        "p_adjusted": adjusted,
        "test": results.test,
        "reason": results.reason,
    }
    return pd.DataFrame(columns)


def _notes(results: Results, sample: Sample) -> tuple[str, ...]:
    notes = []
    if constant := [v for v, column in sample.columns.items() if column.is_constant]:
        notes.append(
            f"Constant: {spell_all(constant)}. If the rows were chosen by a node's value, "
            "mark that node selected."
        )
    if (results.reason == "mixed types").any():
        notes.append(
            "No built-in test mixes categories and numbers. Declare two-valued or ordered "
            "columns continuous to accept a linear approximation, or pass a test of your own."
        )
    return tuple(notes)
