"""pyAgrum, on its bare DAG class."""

from collections.abc import Sequence

import pyagrum
import rustworkx

from benchmarks.networks import Network
from benchmarks.timing import Timing, one_by_one
from benchmarks.workloads import Row


def run(network: Network, task: str, rows: Sequence[Row], budget: float) -> Timing:
    dag, graph = network.as_dag(), pyagrum.DAG()
    graph.addNodes(dag.n)
    # Each new arc starts a search for a cycle, which ends at once in this order.
    for v in rustworkx.topological_sort(dag.graph().to_rustworkx()):
        for parent in dag.parents[v].tolist():
            graph.addArc(parent, v)
    return one_by_one(graph.dSeparation, rows, budget)
