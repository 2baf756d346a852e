"""Test a graph's implied independencies against data."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

import fastsep as fs
from fastsep.data import common
from fastsep.data.columns import Options, sample_of
from fastsep.data.common import Array, GraphLike, Name, Nodes, progress, show
from fastsep.data.learners import learning
from fastsep.data.report import CORRECTIONS, ModelCheck
from fastsep.data.statements import Results, Statements, given_parents, implied
from fastsep.data.testers import OwnTest, Retester, Tester, built_in, own

# Past either, only the statements that a quick test flags get the flexible one.
MAX_THOROUGH, MAX_THOROUGH_ROWS = 50, 2_000_000
MAX_CONFIRMED = 100
_COLUMNS = "x y given status estimate low high p_value p_adjusted test reason"
_SELECTED = "If the rows were chosen by a node's value, mark that node selected."


def check_model(
    g: GraphLike,
    frame: Any,
    *,
    basis: str | None = None,
    alpha: float = 0.05,
    correction: str = "holm",
    test: OwnTest | str | None = None,
    categorical: Nodes = (),
    continuous: Nodes = (),
    missing: Any = None,
    cluster: Name | None = None,
    seed: int = 0,
) -> ModelCheck:
    """Test the independencies that `g` implies among its observed nodes, on the complete rows.

    The default test allows for curves, any mix of amounts and categories, serial dependence, and
    the groups of rows that the column `cluster` names. `test="linear"` assumes straight lines and
    independent rows. Your own `test(frame, x, y, given)` returns a p-value, or None if it has none.
    With Holm's correction, a true graph is rejected with a probability of at most `alpha`.

    The default basis is `"missing_edge"`, or `"pairwise"` if that has over 20,000 statements.

    >>> from fastsep.data import LinearModel
    >>> truth = fs.Graph([("A", "B"), ("B", "C"), ("A", "C")])
    >>> frame = LinearModel.random(truth, seed=1).simulate(500, seed=1)
    >>> check = check_model(fs.Graph([("A", "B"), ("B", "C")]), frame)
    >>> check.rejected, check.missing_edge
    (True, ('A', 'C'))
    """
    common.require_fraction("alpha", alpha)
    if correction not in CORRECTIONS:
        raise fs.InvalidQuery(f"correction is one of {(*CORRECTIONS,)}, not {show(correction)}")
    if not (test is None or test == "linear" or callable(test)):
        raise fs.InvalidQuery(f"test must be 'linear' or a function, not {show(test)}")
    if test and cluster is not None:
        raise fs.InvalidQuery("only the default test allows for `cluster`")
    graph = common.as_graph(g)
    nodes = common.observed(graph)
    sample = sample_of(frame, nodes, nodes, Options(categorical, continuous, missing, cluster))
    basis, statements = implied(graph, basis)
    few = not test and len(statements) <= min(MAX_THOROUGH, MAX_THOROUGH_ROWS / sample.rows)
    with learning(None, sample, seed) as learner:
        tester, retest = built_in(graph, sample, learner._replace(on_fit=bool), 1 - alpha)
        tester = own(test, graph, sample) if callable(test) else tester
        results = tester(statements)
        for i in progress("Testing", "statements", np.flatnonzero(few & (results.test != ""))):
            retest(statements, i, results)
        flagged = _adjusted(results.p, correction) <= alpha
        suspicion = _suspicion(graph, statements, results, flagged, tester)
        ranked = np.lexsort((-results.gain, results.p, -suspicion))
        if not few and not test:
            _confirm(retest, statements, results, ranked[flagged[ranked]], alpha)
    adjusted = _adjusted(results.p, correction)
    violated = flagged & (adjusted <= alpha)
    order = ranked[np.lexsort((~violated[ranked], np.isnan(results.p[ranked])))]
    status = np.select([violated, np.isnan(results.p)], ["violated", "untested"], "consistent")
    table = _table(graph, statements, results, status=status, p_adjusted=adjusted).iloc[order]
    categories = tuple(v for v in nodes if sample[v].size)
    constant = common.spell_list(v for v in nodes if sample[v].is_constant)
    notes = (f"Constant: {constant}. {_SELECTED}",) if constant and not callable(test) else ()
    settings, rows = (basis, alpha, correction), (sample.rows, sample.dropped)
    return ModelCheck(table.reset_index(drop=True), *settings, *rows, categories, notes)


def _adjusted(p: Array, correction: str) -> Array:
    """The p-values, corrected for the number of statements that were tested."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    count, adjusted = len(order), p.copy()
    if correction == "holm":
        adjusted[order] = np.maximum.accumulate(p[order] * np.arange(count, 0, -1))
    elif correction == "fdr" and count:
        adjusted[order] = scipy.stats.false_discovery_control(p[order])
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
    local, scores = given_parents(g, suspects), dict.fromkeys(suspects, np.inf)
    for pair, gain in zip(pairs, results.gain.tolist(), strict=True):
        if gain < scores.get(pair, -np.inf):
            scores[pair] = gain
    gains = zip(tester(local).gain.tolist(), local.x.tolist(), local.y.tolist(), strict=True)
    scores |= {(x, y): gain for gain, x, y in sorted(e for e in gains if not np.isnan(e[0]))}
    suspicion[violated] = [scores[pairs[i]] for i in np.flatnonzero(violated)]
    return suspicion


def _confirm(
    retest: Retester, statements: Statements, results: Results, at: Array, alpha: float
) -> None:
    """Give flagged statements the larger of two p-values, until enough violations are sure."""
    sure = 0
    for i in progress("Confirming", "violations", at.tolist()):
        if sure >= MAX_CONFIRMED and results.test[i] != "stratified G":
            results.withdraw(i, f"flagged, but not retested after {MAX_CONFIRMED} violations")
            continue
        quick = results.p[i]
        retest(statements, i, results)
        results.p[i] = np.maximum(results.p[i], quick)
        sure += results.p[i] <= alpha / len(statements)


def _table(g: fs.Graph, statements: Statements, results: Results, **more: Array) -> Any:
    names = np.array(g.nodes, object)
    given = pd.Series([tuple(names[z]) for z in statements.given.tolist()], dtype=object)
    nodes = {"x": names[statements.x], "y": names[statements.y], "given": given}
    return pd.DataFrame({**nodes, **vars(results), "p_value": results.p, **more})[_COLUMNS.split()]
