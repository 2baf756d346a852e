"""Test a graph's implied independencies against data."""

from __future__ import annotations

from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
import scipy

import fastsep as fs
from fastsep.data import common
from fastsep.data.checks import contingency
from fastsep.data.checks.report import MAYBE_SELECTION, Correction, ModelCheck
from fastsep.data.checks.statements import Results, Statements, given_parents, implied
from fastsep.data.checks.testers import OwnTest, Tester
from fastsep.data.common import Array, GraphLike, Name, Nodes, progress, show, spell_list
from fastsep.data.learning.learner import one_blas_thread
from fastsep.data.missingness import DROP_OPTION
from fastsep.data.samples import Dataset
from fastsep.queries.independencies import Basis

# The flexible test takes a few seconds at these numbers of statements, or of statements times rows.
# Past either, only the statements that a quick test flags get it.
MAX_THOROUGH = 50
MAX_THOROUGH_ROWS = 2_000_000
# Further violations would change no verdict, and nobody reads them.
MAX_CONFIRMED = 100


def check_model(
    g: GraphLike,
    frame: Any,
    *,
    basis: Basis | None = None,
    alpha: float = 0.05,
    correction: Correction = "holm",
    test: OwnTest | Literal["linear"] | None = None,
    categorical: Nodes = (),
    continuous: Nodes = (),
    missing: Any = None,
    drop_incomplete: bool = False,
    cluster: Name | None = None,
    seed: int = 0,
) -> ModelCheck:
    """Test the independencies that `g` implies among its observed nodes.

    The default test allows for curves, any mix of continuous and categorical columns, serial
    dependence, and the groups of rows that the column `cluster` names. `test="linear"` assumes
    straight lines and independent rows. Your own `test(frame, x, y, given)` returns a p-value, or
    None if it has none. With Holm's correction, a true graph is rejected with a probability of at
    most `alpha`.

    The default basis is `"missing_edge"`, or `"pairwise"` if that has over 20,000 statements.

    Each statement is tested on the rows that are complete in its own columns. A violation that the
    choice of those rows may have caused counts as untested, unless `drop_incomplete` is true.

    >>> from fastsep.data import LinearModel
    >>> truth = fs.Graph([("A", "B"), ("B", "C"), ("A", "C")])
    >>> frame = LinearModel.random(truth, seed=1).simulate(500, seed=1)
    >>> check = check_model(fs.Graph([("A", "B"), ("B", "C")]), frame)
    >>> check.rejected, check.missing_edge
    (True, ('A', 'C'))
    """
    common.require_fraction("alpha", alpha)
    common.require_count("seed", seed)
    common.require_choice("correction", correction, get_args(Correction))
    if not (test is None or test == "linear" or callable(test)):
        raise fs.InvalidQuery(f"test must be 'linear' or a function, not {show(test)}")
    if test is not None and cluster is not None:
        raise fs.InvalidQuery("only the default test allows for `cluster`")
    graph = common.as_graph(g)
    dataset = Dataset(frame, common.observed(graph), categorical, continuous, missing, cluster)
    tester = Tester(graph, dataset, test if callable(test) else None, 1 - alpha, seed)
    basis, statements = implied(graph, basis)
    is_small = len(statements) <= min(MAX_THOROUGH, MAX_THOROUGH_ROWS / dataset.rows)

    with one_blas_thread():
        results = tester.run(statements)
        if test is None and is_small:
            for i in progress("Testing", "statements", np.flatnonzero(results.test != "")):
                tester.retest(statements, i, results)
        is_flagged = _adjusted(results.p_value, correction) <= alpha
        edge_gains = _edge_gains(graph, statements, results, is_flagged, tester)
        ranking = np.lexsort((-results.gain, results.p_value, -edge_gains))
        flagged = ranking[is_flagged[ranking]]
        if test is None and not is_small:
            _confirm(tester, statements, results, flagged, alpha)
        if not drop_incomplete:
            still_flagged = _adjusted(results.p_value, correction)[flagged] <= alpha
            _rule_out_selection(tester, statements, results, flagged[still_flagged], dataset.rows)

    adjusted = _adjusted(results.p_value, correction)
    is_violated = is_flagged & (adjusted <= alpha)
    is_untested = np.isnan(results.p_value)
    status = np.select([is_violated, is_untested], ["violated", "untested"], "consistent")
    order = ranking[np.lexsort((~is_violated[ranking], is_untested[ranking]))]
    table = _table(graph, statements, results, status, adjusted)
    rows = int(results.rows.min(initial=dataset.rows))
    return ModelCheck(
        table.iloc[order].reset_index(drop=True),
        basis,
        alpha,
        correction,
        rows,
        dropped=dataset.rows - rows,
        categorical=tuple(v for v in dataset.nodes if dataset.variable(v).is_categorical),
        notes=() if callable(test) else _notes(dataset),
    )


def _adjusted(p_values: Array, correction: Correction) -> Array:
    """The p-values, corrected for the number of statements that were tested."""
    count = np.isfinite(p_values).sum()
    order = np.argsort(p_values)[:count]  # NaN sorts last
    adjusted = p_values.copy()
    if correction == "holm":
        adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(count, 0, -1))
    elif correction == "fdr" and count:
        adjusted[order] = scipy.stats.false_discovery_control(p_values[order])
    return np.asarray(np.minimum(adjusted, 1))


def _edge_gains(
    g: fs.Graph, statements: Statements, results: Results, is_flagged: Array, tester: Tester
) -> Array:
    """For each flagged statement, how much an edge between its two nodes would improve the fit.

    One missing edge violates statements about many pairs, and its own need not be the worst. But
    an edge u -> v gains the dependence of u and v given v's parents, and no wrong edge can gain
    more than the one that completes the graph. A pair with no such statement has its weakest.
    """
    edge_gains = np.full(len(statements), -np.inf)
    if not is_flagged.any():
        return edge_gains
    pairs = [(min(x, y), max(x, y)) for x, y, _ in statements.rows()]
    flagged_pairs = [pairs[i] for i in np.flatnonzero(is_flagged)]
    weakest = dict.fromkeys(flagged_pairs, np.inf)
    for pair, gain in zip(pairs, results.gain.tolist(), strict=True):
        if pair in weakest and gain < weakest[pair]:
            weakest[pair] = gain

    local = given_parents(g, set(flagged_pairs))
    by_parents: dict[tuple[int, int], float] = {}  # the larger gain of the two directions
    for (x, y, _), gain in zip(local.rows(), tester.run(local).gain.tolist(), strict=True):
        if gain > by_parents.get((x, y), -np.inf):
            by_parents[x, y] = gain
    edge_gains[is_flagged] = [by_parents.get(pair, weakest[pair]) for pair in flagged_pairs]
    return edge_gains


def _confirm(
    tester: Tester, statements: Statements, results: Results, flagged: Array, alpha: float
) -> None:
    """Give each flagged statement the larger of its quick and its flexible p-value, until enough
    violations are sure to stand after any correction."""
    confirmed = 0
    for i in progress("Confirming", "violations", flagged.tolist()):
        if confirmed >= MAX_CONFIRMED and results.test[i] != contingency.NAME:
            results.leave_untested(i, _not_retested())
            continue
        quick = results.p_value[i]
        tester.retest(statements, i, results)
        results.p_value[i] = np.maximum(results.p_value[i], quick)
        if results.p_value[i] <= alpha / len(statements):
            confirmed += 1


def _rule_out_selection(
    tester: Tester, statements: Statements, results: Results, violated: Array, rows: int
) -> None:
    """Leave a violation untested if the choice of its complete rows may have caused it."""
    confirmed = 0
    for i in progress("Confirming", "violations", violated[results.rows[violated] < rows].tolist()):
        if confirmed >= MAX_CONFIRMED:
            results.leave_untested(i, _not_retested())
        elif causes := tester.selection_causes(statements, i):
            reason = f"{MAYBE_SELECTION} {spell_list(causes[:3])}; impute, or say {DROP_OPTION}"
            results.leave_untested(i, reason)
        else:
            confirmed += 1


def _not_retested() -> str:
    return f"flagged, but not retested after {MAX_CONFIRMED} violations"


def _table(
    g: fs.Graph, statements: Statements, results: Results, status: Array, adjusted: Array
) -> Any:
    names = np.array(g.nodes, object)
    given = [tuple(names[nodes]) for nodes in statements.given.tolist()]
    return pd.DataFrame(
        {
            "x": names[statements.x],
            "y": names[statements.y],
            "given": pd.Series(given, dtype=object),
            "status": status,
            "estimate": results.estimate,
            "low": results.low,
            "high": results.high,
            "p_value": results.p_value,
            "p_adjusted": adjusted,
            "test": results.test,
            "reason": results.reason,
            "rows": results.rows,
        }
    )


def _notes(dataset: Dataset) -> tuple[str, ...]:
    constant = spell_list(v for v in dataset.nodes if dataset.variable(v).is_constant)
    advice = "If the rows were chosen by a node's value, mark that node selected."
    return (f"Constant: {constant}. {advice}",) if constant else ()
