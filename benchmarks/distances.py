"""The adjustment identification distances, beside gadjid. Both sides start from two matrices."""

import importlib
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

import fastsep as fs
from benchmarks.networks import Network, Unavailable
from benchmarks.run import Disagreement, Record, Run
from benchmarks.timing import Child, typical
from fastsep.queries.distances import AIDS, Metric

_MOST_NODES = 5_000  # the matrices are dense
_TIMEOUTS = 12


def distances(run: Run) -> Iterator[Record]:
    def measure(network: Network) -> Iterator[Record]:
        if len(network.latent) or len(network.bidirected) or network.n > _MOST_NODES:
            raise Unavailable(f"needs a DAG of up to {_MOST_NODES:,} nodes, none of them latent")
        truth, guess = _matrices(network, run.rng())
        for metric in AIDS:
            ours, theirs = child.call(_TIMEOUTS * run.timeout, _race, truth, guess, metric)
            yield {"metric": metric, "fastsep": ours, "gadjid": theirs, "gain": theirs / ours}

    child = Child()
    try:
        yield from run.each_graph(["asia", "alarm", "andes", "wide-1000", "deep-500"], measure)
    finally:
        child.close()


def _matrices(network: Network, rng: np.random.Generator) -> tuple[Any, Any]:
    """The truth, and a guess in which a tenth of the nodes have swapped places."""
    truth, order = np.zeros((network.n, network.n), np.int8), np.arange(network.n)
    truth[tuple(network.directed.T)] = 1
    moved = rng.choice(network.n, max(2, network.n // 10), replace=False)
    order[moved] = np.roll(moved, 1)
    return truth, np.ascontiguousarray(truth[np.ix_(order, order)])


def _race(truth: Any, guess: Any, metric: Metric) -> tuple[float, float]:
    """The median milliseconds of each, on one thread."""
    os.environ["RAYON_NUM_THREADS"] = "1"
    try:
        gadjid = importlib.import_module("gadjid")
    except ModuleNotFoundError:
        raise Unavailable("gadjid is not installed") from None

    def with_fastsep() -> Any:
        graphs = fs.Graph.from_adjacency(truth), fs.Graph.from_adjacency(guess)
        return fs.distance(*graphs, metric, threads=1).count

    def with_gadjid() -> Any:
        return getattr(gadjid, metric)(truth, guess, edge_direction="from row to column")[1]

    (ours, count), (theirs, expected) = typical(with_fastsep), typical(with_gadjid)
    if count != expected:
        raise Disagreement(f"{metric} is {expected} in gadjid, but {count} in fastsep")
    return 1e3 * ours, 1e3 * theirs
