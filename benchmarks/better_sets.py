"""What one minimum set or one front-door set costs, in ciflypy separation tests."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import fastsep as fs
from benchmarks import workloads
from benchmarks.networks import Network
from benchmarks.run import Disagreement, Record, Run
from benchmarks.timing import timed
from benchmarks.workloads import MIXES, Row

GRAPHS = ["wide-100000", "deep-100000"]
ROWS = 40
# Each search, with the task whose pairs it is asked about.
SEARCHES: dict[str, tuple[Callable[..., Any], str]] = {
    "minimum separator": (partial(fs.find_separator, method="minimum"), "separator"),
    "least-cost separator": (partial(fs.find_separator, method="minimum"), "separator"),
    "minimum adjustment set": (partial(fs.find_adjustment_set, method="minimum"), "adjustment"),
    "minimal front-door set": (fs.find_frontdoor_set, "adjustment"),
    "maximal front-door set": (partial(fs.find_frontdoor_set, method="maximal"), "adjustment"),
}


def better_sets(run: Run) -> Iterator[Record]:
    def measure(whole: Network) -> Iterator[Record]:
        count = run.sized(ROWS, tiny=6)
        network, doors = _with_front_doors(run, whole.with_latents(run.rng()), count // 2)
        g = network.graph()
        tests = _rows(run, network, "separation", count)
        separated = [fs.is_separated(g, *row) for row in tests]
        unit = run.verify("ciflypy", network, "separation", tests, separated).seconds
        for name, (search, task) in SEARCHES.items():
            if "cost" in name:
                search = partial(search, costs=run.rng().integers(1, 101, network.n))
            warm_up, *rows = _rows(run, network, task, count + 1)
            if "front-door" in name:
                rows[: len(doors)] = doors
            search(g, *warm_up[:2])
            seconds, found = zip(*(timed(search, g, x, y) for x, y, _ in rows), strict=True)
            if "front-door" in name and None in found[: len(doors)]:
                raise Disagreement(f"fastsep misses a front door that {network.name} has")
            checked = _check(run, network, name, task, rows, found)
            yield {
                "task": name,
                "sets found": f"{sum(each is not None for each in found)} of {count}",
                "checked": checked,
                "mean ms": float(np.mean(seconds)) * 1e3,
                "slowest ms": max(seconds) * 1e3,
                "ciflypy separation test, ms": unit * 1e3,
                "mean, in tests": float(np.mean(seconds)) / unit,
                "slowest, in tests": max(seconds) / unit,
            }

    return run.each_graph(GRAPHS, measure)


def _with_front_doors(run: Run, network: Network, count: int) -> tuple[Network, list[Row]]:
    """Random pairs seldom have a front door, so give some nodes x a new outcome that has one.

    That is x -> m -> y, where a parent of x is also a parent of y.
    """
    observed = network.directed[~np.isin(network.directed[:, 1], network.latent)]
    if not len(observed):
        return network, []
    cause, x = run.rng().choice(observed, count).T
    m = network.n + np.arange(count, dtype=np.int32)
    y = m + np.int32(count)
    directed = np.r_[network.directed, np.c_[x, m], np.c_[m, y], np.c_[cause, y]]
    rows: list[Row] = [(u, v, []) for u, v in np.c_[x, y].tolist()]
    return replace(network, n=network.n + 2 * count, directed=directed), rows


def _rows(run: Run, network: Network, task: str, count: int) -> list[Row]:
    questions = workloads.draw(network, MIXES[task], run.rng(), count)
    return [questions.row(i) for i in range(count)]


def _check(run: Run, network: Network, name: str, task: str, rows: list[Row], found: Any) -> int:
    """Have ciflypy confirm that the sets are valid. Returns how many rows it had the time for."""
    if "front-door" in name:
        held = [
            (x, y, sorted(z)) for (x, y, _), z in zip(rows, found, strict=True) if z is not None
        ]
        return len(run.verify("ciflypy", network, "frontdoor", held, [True] * len(held)).answers)
    # A search that must include a valid set gives just that set, and none if no set exists.
    held = [(x, y, sorted(z or ())) for (x, y, _), z in zip(rows, found, strict=True)]
    return len(run.verify("ciflypy", network, task, held, found).answers)
