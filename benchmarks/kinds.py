"""Separation in a CPDAG and in chain graphs, beside the DAG that has the same adjacencies."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import rustworkx

import fastsep as fs
from benchmarks import ours
from benchmarks.networks import Network, Unavailable
from benchmarks.run import Record, Run
from benchmarks.throughput import MICRO, SOME, checked_by_cifly, sample, workload

TASK = "separation"
SHARES = (0.1, 0.5)


def kinds(run: Run) -> Iterator[Record]:
    def measure(dag: Network) -> Iterator[Record]:
        if len(dag.bidirected):
            raise Unavailable("not a DAG")
        _, draws = workload(run, dag, TASK)
        plain, _ = checked_by_cifly(run, TASK, dag, draws)

        def record(kind: str, undirected: int, seconds: float) -> Record:
            share = f"{undirected / max(1, len(dag.directed)):.0%}"
            times = {"as a DAG": plain * MICRO, "fastsep": seconds * MICRO}
            return {"kind": kind, "edges --": share, **times, "slowdown": seconds / plain}

        cpdag = fs.to_cpdag(dag.graph())
        seconds, answers = ours.batches(cpdag, TASK, draws)
        run.verify("ciflypy", dag, TASK, *sample(run, dag, draws[-1], answers))
        yield record("cpdag", len(cpdag.structure.edges["--"][0]), seconds)
        for chain in (as_chain_graph(dag, share) for share in SHARES):
            seconds, peer = checked_by_cifly(run, TASK, chain, draws)
            beside = {"ciflypy": peer * MICRO, "gain": peer / seconds}
            yield record("chain", len(chain.undirected), seconds) | beside

    return run.each_graph(SOME, measure)


def as_chain_graph(dag: Network, share: float) -> Network:
    """Cut a topological order into equal blocks, and make the edges within a block undirected.

    The blocks grow until that is at least `share` of the edges.
    """
    digraph: rustworkx.PyDiGraph[None, None] = rustworkx.PyDiGraph()
    digraph.add_nodes_from([None] * dag.n)
    digraph.add_edges_from_no_data(list(map(tuple, dag.directed.tolist())))
    ranks, size = np.argsort(list(rustworkx.topological_sort(digraph)))[dag.directed], 2
    while (inside := ranks[:, 0] // size == ranks[:, 1] // size).sum() < share * len(inside):
        size += size // 8 + 1
    return replace(dag, directed=dag.directed[~inside], undirected=dag.directed[inside])
