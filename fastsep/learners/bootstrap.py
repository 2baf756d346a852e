"""Running a learner on many resamples of the rows."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fastsep.core.control import Control
from fastsep.core.errors import InvalidQuery, UnsupportedQuery
from fastsep.core.extras import require
from fastsep.core.names import show
from fastsep.graph import seam, stacking
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Graph
from fastsep.graph.knowledge import Knowledge
from fastsep.learners.independence.base import IndependenceTest, Resample, checked_tests
from fastsep.learners.independence.own import OwnTest
from fastsep.learners.search.asking import Progress
from fastsep.learners.search.result import Learned
from fastsep.queries.functions import checked_threads

if TYPE_CHECKING:
    from distributed import Client

Learner = Callable[..., Learned | Graph]
# Dask spends milliseconds on a task, so the resamples go in no more tasks than this.
_MOST_TASKS = 1024


def bootstrap(
    learner: Learner,
    tests: IndependenceTest,
    count: int,
    seed: int | None = None,
    *,
    knowledge: Knowledge | None = None,
    max_given: int | None = None,
    subsample: float | None = None,
    threads: int | None = None,
    client: Client | None = None,
    progress: Progress | None = None,
) -> Ensemble:
    """The graphs that a learner finds in `count` resamples of the data's rows.

    `learner` is `fs.pc`, `fs.fci`, or any function from tests to a graph, and gets `knowledge`
    and `max_given` if they are set. A resample draws as many rows as the data have, with
    replacement; or the share `subsample` of them, without. No graph is repaired. A warning
    says how many searches skipped tests, and another how many `max_given` cut short.

    The resamples run on `threads` threads, or on the Dask cluster of a `client`, and one seed gives
    the same ensemble on any. By default that is all cores, but one thread for an `OwnTest`.

    >>> import numpy as np, fastsep as fs
    >>> a, b, noise = np.random.default_rng(0).normal(size=(3, 500))
    >>> bootstrap(fs.pc, fs.FisherZ({"A": a, "B": b, "C": a + b + noise}), 20, seed=0)
    <Ensemble: 20 members, cpdag, 3 nodes>
    """
    if not callable(learner):
        raise InvalidQuery(f"the learner must be a function, such as fs.pc, not {show(learner)}")
    if not isinstance(count, Integral) or count < 1:
        raise InvalidQuery(f"count must be a whole number from 1, not {show(count)}")
    if seed is not None and not (isinstance(seed, Integral) and seed >= 0):
        raise InvalidQuery(f"seed must be a whole number from 0, or None, not {show(seed)}")
    if subsample is not None and not (isinstance(subsample, Real) and 0 < subsample < 1):
        raise InvalidQuery(f"subsample must be between 0 and 1, not {show(subsample)}")
    checked_threads(threads)
    rows = checked_tests(tests).rows
    if rows is None:
        raise UnsupportedQuery(f"{tests!r} has no rows of data to resample")
    stacking.check_size(count, len(tests.names))
    entropy = np.random.SeedSequence(seed).entropy
    options = {"knowledge": knowledge, "max_given": max_given}
    options = {name: value for name, value in options.items() if value is not None}
    job = _Job(partial(learner, **options), tests, rows, subsample, entropy)
    finished = itertools.count(1)

    def report() -> None:
        if progress:
            progress(f"{next(finished):,} of {count:,} resamples")

    if client is None:
        threads = threads or (1 if isinstance(tests, OwnTest) else seam.engine.cores())
        outcomes = _on_threads(job, count, threads, report)
    else:
        outcomes = _on_cluster(job, count, client, report)
    if incomplete := sum(outcome.has_skipped for outcome in outcomes):
        warnings.warn(
            f"in {incomplete:,} of {count:,} resamples some tests could not be made, so those "
            "graphs may have too many edges; a single run of the learner names such a test",
            stacklevel=2,
        )
    if cut_short := sum(outcome.is_cut_short for outcome in outcomes):
        warnings.warn(
            f"in {cut_short:,} of {count:,} resamples max_given cut the search short, so larger "
            "sets might remove more edges",
            stacklevel=2,
        )
    return Ensemble(outcome.graph for outcome in outcomes)


class _Outcome(NamedTuple):
    """All that is kept of one run. Its separators would take far more memory than its graph."""

    graph: Graph
    has_skipped: bool
    is_cut_short: bool


class _Job(NamedTuple):
    learner: Learner
    tests: IndependenceTest
    rows: int
    subsample: float | None
    entropy: Any

    def run(self, member: int, control: Control) -> _Outcome:
        """Each member has a random stream of its own, so it is the same wherever it runs."""
        control.check()
        rng = np.random.default_rng(np.random.SeedSequence(self.entropy, spawn_key=[member]))
        if self.subsample is None:
            rows = rng.integers(self.rows, size=self.rows)
        else:
            rows = rng.choice(self.rows, max(round(self.subsample * self.rows), 1), replace=False)
        resample = Resample(control)
        try:
            tests = self.tests.on_rows(np.sort(rows))
            tests.resample = resample
            learned = self.learner(tests)
        except InvalidQuery as error:
            raise InvalidQuery(f"resample {member}: {error}") from None
        graph = learned.graph if isinstance(learned, Learned) else learned
        if not isinstance(graph, Graph):
            raise InvalidQuery(f"the learner must return a fastsep Graph, not {show(learned)}")
        return _Outcome(graph, resample.has_skipped, resample.is_cut_short)


def _on_threads(job: _Job, count: int, threads: int, report: Callable[[], None]) -> list[_Outcome]:
    control = Control()

    def run(member: int) -> _Outcome:
        outcome = job.run(member, control)
        report()
        return outcome

    return seam.engine.run_all(run, range(count), threads, control.cancel)


def _on_cluster(
    job: _Job, count: int, client: Client, report: Callable[[], None]
) -> list[_Outcome]:
    if not hasattr(client, "nthreads"):
        raise InvalidQuery(f"expected a distributed.Client, not {type(client).__name__}")
    distributed = require("distributed", "a bootstrap on a cluster", "'fastsep[dask]'")
    with warnings.catch_warnings():
        # The scheduler keeps the data, which lets it retry the tasks of a lost worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        held = client.submit(partial(_held, job), pure=False)
    step = -(-count // _MOST_TASKS)
    runs = [range(count)[start : start + step] for start in range(0, count, step)]
    futures = [client.submit(_run_members, held, run, pure=False) for run in runs]
    try:
        for future in distributed.as_completed(futures, loop=client.loop):
            for _ in future.result():
                report()
        return [outcome for future in futures for outcome in future.result()]
    finally:
        client.cancel(futures)


def _held(job: _Job) -> _Job:
    """A task whose result is the job, so that the data travel once."""
    return job


def _run_members(job: _Job, members: Sequence[int]) -> list[_Outcome]:
    return [job.run(member, Control()) for member in members]
