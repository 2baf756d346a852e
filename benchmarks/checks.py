"""Testing a graph against data: listing the statements, and a test of each."""

import re
from collections.abc import Iterator
from typing import Final, Literal

import numpy as np

from benchmarks.networks import Network, Unavailable
from benchmarks.peers import r_dagitty
from benchmarks.run import Disagreement, Record, Run
from benchmarks.timing import typical
from fastsep import data

BASIS: Final = "missing_edge"


def check_model(run: Run) -> Iterator[Record]:
    def measure(network: Network) -> Iterator[Record]:
        g = network.graph()
        frame = data.LinearModel.random(g, run.seed).simulate(2000, run.seed)
        try:
            if "dagitty" not in run.peers:
                raise Unavailable("left out")
            theirs, answers = r_dagitty.local_tests(network, frame, 6 * run.timeout)
        except Unavailable as reason:
            raise Unavailable(f"no time, as dagitty could not check it: {reason}") from None
        linear, check = typical(lambda: data.check_model(g, frame, basis=BASIS, test="linear"))
        test: Literal["linear"] | None = "linear" if run.tiny else None
        seconds, default = typical(lambda: data.check_model(g, frame, basis=BASIS, test=test))
        ours = {
            _key(row.x, row.y, *row.given): (row.estimate, *np.arctanh([row.low, row.high]))
            for row in check.table.itertuples()
        }
        expected = {_key(*map(int, re.findall(r"\d+", s))): answers[s] for s in answers}
        if ours.keys() != expected.keys():
            raise Disagreement(f"dagitty tests other statements for {network.name}")
        if not np.allclose([*ours.values()], [expected[key] for key in ours], rtol=0, atol=1e-9):
            raise Disagreement(f"dagitty has other partial correlations for {network.name}")
        times = {"fastsep": seconds * 1e3, "linear test": linear * 1e3, "dagitty": theirs * 1e3}
        found = {"statements": len(ours), "verdict": default.verdict}
        yield {**found, **times, "gain": theirs / seconds}

    # Each of asia's few statements gets the flexible test, and of alarm's only those flagged.
    return run.each_graph(["alarm", "asia"], measure)


def _key(x: int, y: int, *given: int) -> tuple[frozenset[int], frozenset[int]]:
    return frozenset((x, y)), frozenset(given)
