"""pgmpy."""

from collections.abc import Sequence

from pgmpy.base import DAG

from benchmarks.networks import Network
from benchmarks.timing import Timing, one_by_one
from benchmarks.workloads import Row


def run(network: Network, task: str, rows: Sequence[Row], budget: float) -> Timing:
    dag, graph = network.as_dag(), DAG()
    graph.add_nodes_from(range(dag.n))
    graph.add_edges_from(map(tuple, dag.directed.tolist()))
    return one_by_one(lambda x, y, z: not graph.is_dconnected(x, y, z), rows, budget)
