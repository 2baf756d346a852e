"""Which rows a statement is tested on, and by which test: a quick, a flexible or the caller's."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

import fastsep as fs
from fastsep.data.checks import contingency
from fastsep.data.checks.correlations import record_correlations
from fastsep.data.checks.residuals import ResidualTest
from fastsep.data.checks.statements import TOO_FEW_ROWS, Result, Results, Statements
from fastsep.data.common import MIN_FREE_ROWS, Array, Name, NotEstimable, progress, show
from fastsep.data.dependence import independent_groups
from fastsep.data.learning.learner import Learner
from fastsep.data.missingness import MissingnessTest
from fastsep.data.samples import Dataset, Sample
from fastsep.data.variables import standardized

OwnTest: TypeAlias = Callable[[Any, Name, Name, list[Name]], float | None]
# A sample holds copies of its columns, so only the last few are kept.
_CACHED_SAMPLES = 4


class Tester:
    """Tests each statement on the rows that are complete in its own columns."""

    def __init__(
        self, g: fs.Graph, dataset: Dataset, own: OwnTest | None, level: float, seed: int
    ) -> None:
        self._nodes = g.nodes
        self._dataset = dataset
        self._own = own
        self._level = level
        self._incomplete = frozenset(dataset.incomplete(dataset.nodes))
        self._stratified = contingency.StratifiedTest(dataset.rows, level)
        self._missingness = MissingnessTest(dataset)
        variables = {name: dataset.variable(name) for name in dataset.nodes}
        self._is_categorical = np.array(
            [name in variables and variables[name].is_categorical for name in g.nodes], bool
        )

        @lru_cache(_CACHED_SAMPLES)
        def tests_without(incomplete: frozenset[Name]) -> _SampleTests:
            sample = Sample(dataset, dataset.nodes, dataset.complete_rows(incomplete))
            return _SampleTests(sample, level, seed)

        self._tests_without = tests_without

    def run(self, statements: Statements) -> Results:
        """By the caller's test, or else by the quick tests, which assume straight lines."""
        out = Results(len(statements))
        with progress("Testing", "statements") as bar:
            for incomplete, which in self._by_incomplete_columns(statements).items():
                tests = self._tests_without(incomplete)
                out.rows[which] = tests.sample.rows
                if self._own is not None and tests.sample.rows:
                    self._run_own(self._own, tests.sample, statements, which, out, bar.update)
                elif tests.sample.rows < MIN_FREE_ROWS:
                    out.leave_untested(which, TOO_FEW_ROWS)
                else:
                    self._run_quick(tests, statements, which, out, bar.update)
        return out

    def retest(self, statements: Statements, i: int, out: Results) -> None:
        """Replace the result of a quick test by that of the flexible one."""
        names = self._names(statements, i)
        tests = self._tests_without(self._incomplete.intersection(names))
        x, y, *given = (tests.sample[name] for name in names)
        with suppress(NotEstimable):
            if out.test[i] == contingency.NAME and independent_groups(tests.sample, x, y) is None:
                return  # the G test assumes only that the rows are independent
        try:
            out.record(i, tests.flexible(x, y, given))
        except NotEstimable as reason:
            out.leave_untested(i, str(reason))

    def selection_causes(self, statements: Statements, i: int) -> list[Name]:
        """Columns through which the choice of the complete rows may have made x and y dependent.

        Keeping the complete rows is conditioning on being complete. That is harmless if being
        complete depends only on x and the given columns, or only on y and them.
        """
        x, y, *given = names = self._names(statements, i)
        is_complete = self._dataset.complete_rows(names)
        if is_complete.all():
            return []
        causes: list[Name] = []
        for end in (x, y):
            controls = [name for name in (end, *given) if name not in self._incomplete]
            modifiers = [end] if end in controls else []
            found = self._missingness.causes(is_complete, controls, modifiers)
            if not found:
                return []
            causes += found
        return list(dict.fromkeys(causes))

    def _names(self, statements: Statements, i: int) -> list[Name]:
        return [self._nodes[v] for v in statements.nodes(i)]

    def _by_incomplete_columns(self, statements: Statements) -> dict[frozenset[Name], Array]:
        """The statements that have each set of incomplete columns, and so share their rows."""
        if not self._incomplete:
            return {frozenset(): np.arange(len(statements))}
        groups = defaultdict(list)
        for i in range(len(statements)):
            groups[self._incomplete.intersection(self._names(statements, i))].append(i)
        return {incomplete: np.array(which) for incomplete, which in groups.items()}

    def _run_quick(
        self,
        tests: "_SampleTests",
        all_statements: Statements,
        which: Array,
        out: Results,
        on_done: Callable[[int], object],
    ) -> None:
        statements = all_statements.at(which)
        used = np.unique(np.concatenate([statements.x, statements.y, statements.given.indices]))
        variables = {v: tests.sample[self._nodes[v]] for v in used.tolist()}
        is_constant = np.zeros(len(self._nodes), bool)
        is_constant[used] = [variable.is_constant for variable in variables.values()]
        has_constant = statements.involve(is_constant)
        has_categorical = statements.involve(self._is_categorical)
        out.leave_untested(which[has_constant], "a constant column")

        all_continuous = which[~has_constant & ~has_categorical]
        if len(all_continuous):
            continuous = used[~self._is_categorical[used]]
            place = np.zeros(len(self._nodes), np.intp)
            place[continuous] = np.arange(len(continuous))
            values = standardized([variables[v] for v in continuous])
            record_correlations(values, place, all_statements, all_continuous, self._level, out)
            on_done(len(all_continuous))

        for i in which[~has_constant & has_categorical].tolist():
            x, y, *given = own = [variables[v] for v in all_statements.nodes(i)]
            result = self._stratified(x, y, given) if all(v.is_categorical for v in own) else None
            try:
                out.record(i, result or tests.linear(x, y, given))
            except NotEstimable as reason:
                out.leave_untested(i, str(reason))
            on_done(1)

    def _run_own(
        self,
        test: OwnTest,
        sample: Sample,
        statements: Statements,
        which: Sequence[int] | Array,
        out: Results,
        on_done: Callable[[int], object],
    ) -> None:
        frame = sample.to_frame()
        for i in which:
            x, y, *given = self._names(statements, i)
            p: Any = test(frame, x, y, given)
            is_number = isinstance(p, Real) and not isinstance(p, bool)
            if p is None or (is_number and np.isnan(float(p))):
                out.leave_untested(i, "the test gave no p-value")
            elif is_number and 0 <= p <= 1:
                gain = -2 * np.log(max(float(p), 1e-320))  # as in Fisher's method
                out.record(i, Result("own", p, gain))
            else:
                raise fs.InvalidQuery(f"the test must return a p-value or None, not {show(p)}")
            on_done(1)


class _SampleTests:
    """The residual tests on one sample: with linear regressions, and with the default learner."""

    def __init__(self, sample: Sample, level: float, seed: int) -> None:
        self.sample = sample
        self._level = level
        self._seed = seed

    @cached_property
    def linear(self) -> ResidualTest:
        return self._with("linear")

    @cached_property
    def flexible(self) -> ResidualTest:
        return self._with(None)

    def _with(self, model: str | None) -> ResidualTest:
        learner = Learner.for_sample(self.sample, model, self._seed)
        return ResidualTest(self.sample, learner, self._level)
