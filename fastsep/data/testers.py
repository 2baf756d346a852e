"""Which test a statement gets: the one for its columns' types, or the caller's own."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

import fastsep as fs
from fastsep.data.columns import Data, Sample
from fastsep.data.common import (
    Name,
    show,
)
from fastsep.data.contingency import StratifiedTest
from fastsep.data.correlations import correlation_matrix, record_correlations
from fastsep.data.statements import Results, Statements

OwnTest: TypeAlias = Callable[[Any, Name, Name, list[Name]], float | None]
Tester: TypeAlias = Callable[[Statements], Results]


def built_in(g: fs.Graph, sample: Sample, level: float) -> Tester:
    columns = {i: sample[v] for i, v in enumerate(g.nodes) if v in sample.columns}
    constant, is_number = np.zeros((2, len(g.nodes)), bool)
    for i, column in columns.items():
        constant[i], is_number[i] = column.is_constant, not column.size
    numbers = np.flatnonzero(is_number & ~constant)
    place, matrix = np.zeros(len(g.nodes), np.intp), np.zeros((0, 0))
    if len(numbers):
        matrix = correlation_matrix(np.array([columns[i].values for i in numbers.tolist()]).T)
        place[numbers] = np.arange(len(numbers))
    stratified = StratifiedTest(sample.rows, level)

    def run(statements: Statements) -> Results:
        out = Results(len(statements))
        counted = statements.count(is_number)
        out.reason[(counted > 0) & (counted < statements.given.sizes + 2)] = "mixed types"
        out.reason[statements.count(constant) > 0] = "a constant column"
        testable = out.reason == ""
        which = np.flatnonzero(testable & (counted > 0))
        record_correlations(matrix, place, sample.rows, statements, which, level, out)
        for i in np.flatnonzero(testable & (counted == 0)).tolist():
            given = [columns[v] for v in statements.given[i].tolist()]
            stratified.record(columns[statements.x[i]], columns[statements.y[i]], given, i, out)
        return out

    return run


def own(test: OwnTest, g: fs.Graph, data: Data, sample: Sample) -> Tester:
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
