"""A small runner for each other tool.

A runner is a module with `run(network, task, rows, budget) -> Timing`. It loads the graph untimed,
in the tool's fastest form, and then answers rows `(x, y, z)` for about `budget` seconds. The answer
of a search is the minimal set closest to x, or None.
"""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from benchmarks.networks import Network, Unavailable
from benchmarks.peers import r_dagitty
from benchmarks.timing import Child, Timing
from benchmarks.workloads import Row


class PythonPeer:
    """A runner in a process of its own, which can be ended at the time-out."""

    def __init__(self, package: str, runner: str, tasks: tuple[str, ...]) -> None:
        self.package, self.tasks = package, tasks
        self._runner = f"{__name__}.{runner}"
        self._child = Child(partial(_load, self._runner))

    def run(
        self, network: Network, task: str, rows: Sequence[Row], budget: float, timeout: float
    ) -> Timing:
        if importlib.util.find_spec(self.package) is None:
            raise Unavailable("not installed")
        # The copy leaves the network's cached lists behind.
        return self._child.call(timeout, _run, self._runner, replace(network), task, rows, budget)

    def close(self) -> None:
        self._child.close()


def _load(runner: str) -> None:
    importlib.import_module(runner)


def _run(runner: str, network: Network, task: str, rows: Sequence[Row], budget: float) -> Timing:
    timing: Timing = importlib.import_module(runner).run(network, task, rows, budget)
    return timing


PEERS: dict[str, PythonPeer | r_dagitty.Peer] = {
    "Bayes-ball": PythonPeer("numba", "bayes_ball", ("separation",)),
    "ciflypy": PythonPeer(
        "ciflypy", "py_cifly", ("separation", "separator", "adjustment", "frontdoor")
    ),
    "pyAgrum": PythonPeer("pyagrum", "py_agrum", ("separation",)),
    "networkx": PythonPeer("networkx", "py_networkx", ("separation", "separator")),
    "pgmpy": PythonPeer("pgmpy", "py_pgmpy", ("separation",)),
    "dagitty": r_dagitty.Peer(),
}
