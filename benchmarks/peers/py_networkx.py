"""networkx."""

from collections.abc import Sequence
from functools import partial

import networkx

from benchmarks.networks import Network
from benchmarks.timing import Timing, one_by_one
from benchmarks.workloads import Row


def run(network: Network, task: str, rows: Sequence[Row], budget: float) -> Timing:
    dag, graph = network.as_dag(), networkx.DiGraph()
    graph.add_nodes_from(range(dag.n))
    graph.add_edges_from(dag.directed.tolist())
    sets = [(x, y, set(z)) for x, y, z in rows]
    if task == "separation":
        return one_by_one(partial(networkx.is_d_separator, graph), sets, budget)
    observed = set(graph).difference(dag.latent.tolist())
    find = partial(networkx.find_minimal_d_separator, graph, restricted=observed)
    return one_by_one(lambda x, y, z: find(x, y, included=z), sets, budget)
