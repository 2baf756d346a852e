"""Which test a statement gets: a quick one for its types, a flexible one, or the caller's own."""

from collections.abc import Callable
from contextlib import suppress
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

import fastsep as fs
from fastsep.data.columns import Sample, standardized
from fastsep.data.common import Name, NotEstimable, progress, show
from fastsep.data.contingency import StratifiedTest
from fastsep.data.correlations import record_correlations
from fastsep.data.dependence import independent_groups
from fastsep.data.learners import Learner
from fastsep.data.residuals import ResidualTest
from fastsep.data.statements import Results, Statements

OwnTest: TypeAlias = Callable[[Any, Name, Name, list[Name]], float | None]
Tester: TypeAlias = Callable[[Statements], Results]
Retester: TypeAlias = Callable[[Statements, int, Results], None]


def built_in(g: fs.Graph, sample: Sample, fit: Learner, level: float) -> tuple[Tester, Retester]:
    """Quick tests that take amounts to be linear, and a flexible one to put in their place."""
    columns = {i: sample[v] for i, v in enumerate(g.nodes) if v in sample.columns}
    constant, is_number = np.zeros((2, len(g.nodes)), bool)
    for i, column in columns.items():
        constant[i], is_number[i] = column.is_constant, not column.size
    values = standardized([c for c in columns.values() if not c.size]).reshape(-1, sample.rows)
    stratified, flexible = StratifiedTest(sample.rows, level), ResidualTest(sample, fit, level)
    linear = ResidualTest(sample, fit._replace(model="linear"), level)

    def quick(statements: Statements) -> Results:
        out, counted = Results(len(statements)), statements.count(is_number)
        out.reason[statements.count(constant) > 0] = "a constant column"
        testable, amounts = out.reason == "", counted == statements.given.sizes + 2
        which = np.flatnonzero(testable & amounts)
        record_correlations(values, is_number.cumsum() - 1, statements, which, level, out)
        for i in progress("Testing", "statements", np.flatnonzero(testable & ~amounts).tolist()):
            x, y, *given = (columns[v] for v in statements.nodes(i))
            if not counted[i]:
                stratified.record(x, y, given, i, out)
            if not out.test[i]:
                linear.record(x, y, given, i, out)
        return out

    def retest(statements: Statements, i: int, out: Results) -> None:
        x, y, *given = (columns[v] for v in statements.nodes(i))
        with suppress(NotEstimable):
            if out.test[i] == "stratified G" and independent_groups(sample, x, y) is None:
                return  # it assumes only that rows are independent
        flexible.record(x, y, given, i, out)

    return quick, retest


def own(test: OwnTest, g: fs.Graph, sample: Sample) -> Tester:
    frame, nodes = sample.frame.reset_index(drop=True), g.nodes

    def run(statements: Statements) -> Results:
        out = Results(len(statements))
        for i, (x, y, given) in enumerate(progress("Testing", "statements", [*statements.rows()])):
            p: Any = test(frame, nodes[x], nodes[y], [nodes[v] for v in given])
            if p is None or (isinstance(p, Real) and p != p):
                out.reason[i] = "the test gave no p-value"
            elif isinstance(p, bool) or not isinstance(p, Real) or not 0 <= float(p) <= 1:
                raise fs.InvalidQuery(f"the test must return a p-value or None, not {show(p)}")
            else:
                out.test[i], out.p[i], out.gain[i] = "own", p, -2 * np.log(max(float(p), 1e-320))
        return out

    return run
