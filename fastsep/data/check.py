"""Test a graph's implied independencies against data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

import fastsep as fs
from fastsep.data import regression
from fastsep.data.columns import Data, Sample, standardized
from fastsep.data.common import (
    Array,
    Name,
    Nodes,
    as_graph,
    observed,
    require_fraction,
    show,
    spell_all,
)
from fastsep.data.contingency import StratifiedTest
from fastsep.data.correlations import record_correlations
from fastsep.data.report import ModelCheck
from fastsep.data.statements import Results, Statements, given_parents, implied

if TYPE_CHECKING:
    from fastsep.backend import GraphLike

OwnTest: TypeAlias = Callable[[Any, Name, Name, list[Name]], float | None]
Tester: TypeAlias = Callable[[Statements], Results]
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
    tester = _own(test, graph, data, sample) if test else _built_in(graph, sample, 1 - alpha)
    results = tester(statements)
    adjusted = _adjusted(results.p, correction)
    violated = adjusted <= alpha
    suspicion = _suspicion(graph, statements, results, violated, tester)
    order = np.lexsort((-results.gain, results.p, -suspicion, np.isnan(results.p)))
    table = _table(graph, statements, results, adjusted, violated).iloc[order]
    return ModelCheck(
        table=table.reset_index(drop=True),
        basis=basis,
        alpha=alpha,
        correction=correction,
        rows=sample.rows,
        dropped=sample.dropped,
        categorical=tuple(v for v in nodes if sample[v].size),
        notes=() if test else _notes(table, sample),
    )


def _built_in(g: fs.Graph, sample: Sample, level: float) -> Tester:
    columns = {i: sample[v] for i, v in enumerate(g.nodes) if v in sample.columns}
    constant, is_number = np.zeros((2, len(g.nodes)), bool)
    for i, column in columns.items():
        constant[i], is_number[i] = column.is_constant, not column.size
    numbers = np.flatnonzero(is_number & ~constant)
    matrix = np.zeros((len(g.nodes), len(g.nodes)) if len(numbers) else (0, 0))
    if len(numbers):
        values = standardized(np.array([columns[i].values for i in numbers.tolist()]).T)
        matrix[np.ix_(numbers, numbers)] = values.T @ values / sample.rows
    stratified = StratifiedTest(sample.rows, level)

    def run(statements: Statements) -> Results:
        out = Results(len(statements))
        counted = statements.count(is_number)
        out.reason[(counted > 0) & (counted < statements.given.sizes + 2)] = "mixed types"
        out.reason[statements.count(constant) > 0] = "a constant column"
        testable = out.reason == ""
        which = np.flatnonzero(testable & (counted > 0))
        record_correlations(matrix, sample.rows, statements, which, level, out)
        for i in np.flatnonzero(testable & (counted == 0)).tolist():
            given = [columns[v] for v in statements.given[i].tolist()]
            stratified.record(columns[statements.x[i]], columns[statements.y[i]], given, i, out)
        return out

    return run


def _own(test: OwnTest, g: fs.Graph, data: Data, sample: Sample) -> Tester:
    frame = pd.DataFrame({v: data.series(v).array[sample.complete] for v in sample.columns})
    nodes = g.nodes

    def run(statements: Statements) -> Results:
        out = Results(len(statements))
        for i, (x, y, given) in enumerate(statements.rows()):
            p: Any = test(frame, nodes[x], nodes[y], [nodes[v] for v in given])
            if p is None or (isinstance(p, Real) and p != p):
                out.reason[i] = "the test gave no p-value"
            elif isinstance(p, bool) or not isinstance(p, Real) or not 0 <= float(p) <= 1:
                raise fs.InvalidQuery(f"the test must return a p-value or None, not {show(p)}")
            else:
                out.test[i], out.p[i], out.gain[i] = "own", p, -2 * np.log(max(float(p), 1e-320))
        return out

    return run


def _adjusted(p: Array, correction: str) -> Array:
    """The p-values, corrected for the number of statements that were tested."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    count, adjusted = len(order), p.copy()
    if correction == "holm":
        adjusted[order] = np.maximum.accumulate(p[order] * np.arange(count, 0, -1))
    elif correction == "fdr":
        stepped = p[order] * count / np.arange(1, count + 1)
        adjusted[order] = np.minimum.accumulate(stepped[::-1])[::-1]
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
    own, gains = defaultdict(list), defaultdict(list)
    for pair, gain in zip(pairs, results.gain.tolist(), strict=True):
        if pair in suspects and gain == gain:
            own[pair].append(gain)
    local = given_parents(g, suspects)
    for (x, y, _), gain in zip(local.rows(), tester(local).gain.tolist(), strict=True):
        if gain == gain:
            gains[x, y].append(gain)
    score = {pair: max(gains[pair], default=min(own[pair])) for pair in suspects}
    suspicion[violated] = [score[pairs[i]] for i in np.flatnonzero(violated)]
    return suspicion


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


def _notes(table: Any, sample: Sample) -> tuple[str, ...]:
    notes = []
    if constant := [v for v, column in sample.columns.items() if column.is_constant]:
        notes.append(
            f"Constant: {spell_all(constant)}. If the rows were chosen by a node's value, "
            "mark that node selected."
        )
    if (table.reason == "mixed types").any():
        notes.append(
            "No built-in test mixes categories and numbers. Declare two-valued or ordered "
            "columns continuous to accept a linear approximation, or pass a test of your own."
        )
    for first in table.head(1).itertuples():
        if first.status == "violated" and first.test == "partial correlation" and first.given:
            x, y, *given = (sample[v] for v in (first.x, first.y, *first.given))
            if regression.vanishes_with_curves(x, y, given):
                notes.append(
                    "The first violation vanishes once the given columns may act along curves, so "
                    "the fault may lie in the test's linearity, and not in the graph."
                )
    return tuple(notes)
