"""Whole runs of causal-learn's PC, with its own oracle and with fastsep's."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import fastsep as fs
from benchmarks.networks import Network, Unavailable
from benchmarks.run import Disagreement, Record, Run
from benchmarks.timing import REPEATS, Child, timed

_TIMEOUTS = 30  # a run asks tens of thousands of questions, and is repeated


def causal_learn(run: Run) -> Iterator[Record]:
    def measure(network: Network) -> Iterator[Record]:
        if len(network.latent) or len(network.bidirected):
            raise Unavailable("PC needs a DAG with no latent node")
        child = Child()
        try:
            ours, theirs = child.call(_TIMEOUTS * run.timeout, _race, network)
        finally:
            child.close()
        yield {"fastsep": ours, "built-in": theirs, "gain": theirs / ours}

    return run.each_graph(["insurance", "alarm"], measure)


def _race(network: Network) -> tuple[float, float]:
    """The median seconds with each oracle. They take turns, so a busy spell slows both."""
    try:
        import networkx
        from causallearn.search.ConstraintBased.PC import pc
    except ModuleNotFoundError:
        raise Unavailable("causal-learn is not installed") from None

    truth, true_dag = network.graph(), networkx.DiGraph()
    true_dag.add_nodes_from(range(network.n))
    true_dag.add_edges_from(network.directed.tolist())
    blank, names = np.zeros((network.n, network.n)), list(map(str, truth.nodes))

    def with_fastsep() -> Any:
        return pc(**fs.Oracle(truth).for_pc(), show_progress=False)

    def with_its_own() -> Any:
        return pc(
            blank, 0.05, "d_separation", true_dag=true_dag, node_names=names, show_progress=False
        )

    with_fastsep()  # loads the compiled search
    turns = [[timed(learn) for learn in (with_fastsep, with_its_own)] for _ in range(REPEATS)]
    (_, ours), (_, theirs) = turns[0]
    if not (np.array_equal(ours.G.graph, theirs.G.graph) and fs.compare(truth, ours).equivalent):
        raise Disagreement(f"causal-learn's PC does not find the CPDAG of {network.name} both ways")
    medians = np.median([[seconds for seconds, _ in turn] for turn in turns], axis=0)
    return float(medians[0]), float(medians[1])
