"""Testing a graph against data: listing the statements, and a partial correlation for each."""

import re
from collections.abc import Iterator

import numpy as np

from benchmarks.networks import Network, Unavailable
from benchmarks.peers import r_dagitty
from benchmarks.run import Disagreement, Record, Run
from benchmarks.timing import typical
from fastsep import data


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
        seconds, check = typical(lambda: data.check_model(g, frame, basis="missing_edge"))
        ours = {
            _key(row.x, row.y, *row.given): (row.estimate, *np.arctanh([row.low, row.high]))
            for row in check.table.itertuples()
        }
        expected = {_key(*map(int, re.findall(r"\d+", s))): answers[s] for s in answers}
        if ours.keys() != expected.keys():
            raise Disagreement(f"dagitty tests other statements for {network.name}")
        if not np.allclose([*ours.values()], [expected[key] for key in ours], rtol=0, atol=1e-9):
            raise Disagreement(f"dagitty has other partial correlations for {network.name}")
        times = {"fastsep": seconds * 1e3, "dagitty": theirs * 1e3}
        yield {"statements": len(ours), **times, "gain": theirs / seconds}

    return run.each_graph(["alarm"], measure)


def _key(x: int, y: int, *given: int) -> tuple[frozenset[int], frozenset[int]]:
    return frozenset((x, y)), frozenset(given)
