"""Cyclic graphs, beside the DAG that they are made from by reversing some of its edges."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import rustworkx

import fastsep as fs
from benchmarks import ours
from benchmarks.networks import Array, Network, Unavailable
from benchmarks.run import Record, Run
from benchmarks.throughput import SOME, checked_by_cifly, sample, workload
from benchmarks.timing import timed
from benchmarks.workloads import Questions
from fastsep.core.structure import Kind

SHARES = (0.002, 0.1)
TURNS = 11


def cyclic(run: Run) -> Iterator[Record]:
    """ciflypy checks the answers, on a hub graph that is made here with rustworkx."""

    def measure(dag: Network) -> Iterator[Record]:
        if len(dag.bidirected) or len(dag.latent):
            raise Unavailable("not a DAG of observed nodes")
        tasks = {task: workload(run, dag, task) for task in ("separation", "separator")}
        plain = {task: checked_by_cifly(run, task, *each)[0] for task, each in tasks.items()}
        for share in SHARES:
            turned, kept = np.split(
                run.rng().permutation(dag.directed), [max(1, int(share * len(dag.directed)))]
            )
            edges = np.r_[kept, turned[:, ::-1]]
            record: Record = {
                "reversed": f"{share:.1%}",
                "in loops": f"{sum(map(len, loops_of(dag.n, edges))) / dag.n:.0%}",
            }
            record["first answer"] = _first_answer(dag.n, edges, np.r_[kept, turned])
            for task, (network, draws) in tasks.items():
                seconds = _checked(run, task, replace(network, directed=edges), draws)
                record[task] = seconds / plain[task]
            yield record

    return run.each_graph(SOME, measure)


def _first_answer(n: int, edges: Array, acyclic: Array) -> float:
    """The median ratio of the two graphs' times. They take turns, as each may be microseconds."""

    def seconds(ends: Array, kind: Kind) -> float:
        u, v = ends.T
        return timed(lambda: fs.is_separated(fs.Graph.from_arrays(n, u, v, kind=kind), 0, 1))[0]

    return statistics.median(
        seconds(edges, "cyclic") / seconds(acyclic, "dag") for _ in range(TURNS)
    )


def _checked(run: Run, task: str, network: Network, draws: Sequence[Questions]) -> float:
    sources, targets = network.directed.T
    g = fs.Graph.from_arrays(network.n, sources, targets, network.latent, kind="cyclic")
    seconds, answers = ours.batches(g, task, draws)
    run.verify("ciflypy", with_hubs(network), task, *sample(run, network, draws[-1], answers))
    return seconds


def loops_of(n: int, edges: Array) -> list[list[int]]:
    digraph: rustworkx.PyDiGraph[None, None] = rustworkx.PyDiGraph()
    digraph.add_nodes_from([None] * n)
    digraph.add_edges_from_no_data(list(map(tuple, edges.tolist())))
    return [each for each in rustworkx.strongly_connected_components(digraph) if len(each) > 1]


def with_hubs(network: Network) -> Network:
    """The DAG in which a latent parent of each loop's members takes the arrows that enter it."""
    n, loops = network.n, loops_of(network.n, network.directed)
    entrance = np.arange(n, dtype=np.int32)
    for hub, members in enumerate(loops, n):
        entrance[members] = hub
    u, v = network.directed.T
    looped = np.flatnonzero(entrance >= n).astype(np.int32)
    between = np.c_[u, entrance[v]][entrance[u] != entrance[v]]
    edges = np.unique(np.r_[between, np.c_[entrance[looped], looped]], axis=0)
    hubs = np.arange(n, n + len(loops), dtype=np.int32)
    return Network(network.name, n + len(hubs), edges, latent=np.r_[network.latent, hubs])
