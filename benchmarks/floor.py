"""How far a batch is from one pass over the edges for each 512 questions."""

from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
import rustworkx
from llvmlite import ir
from numba.extending import intrinsic

from benchmarks.networks import Array, Network
from benchmarks.run import Record, Run
from benchmarks.throughput import MICRO, SOME, TASKS, checked_by_cifly, workload
from benchmarks.timing import typical

LANES = 512


@intrinsic
def _unite(_: Any, words: Any, into: Any, other: Any) -> Any:
    """OR one 512-bit word into another as a vector, which a loop over its parts is not."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        start = builder.bitcast(data, ir.VectorType(ir.IntType(64), 8).as_pointer())
        target, source = (builder.gep(start, [index]) for index in values[1:])
        united = builder.or_(builder.load(target, align=64), builder.load(source, align=64))
        builder.store(united, target, align=64)

    return numba.void(words, numba.int64, numba.int64), generate


@numba.njit
def _passes(words: Array, edges: Array, count: int) -> None:
    for _ in range(count):
        for edge in range(len(edges) - 1, -1, -1):
            _unite(words, edges[edge, 0], edges[edge, 1])


def one_pass(network: Network) -> float:
    """The seconds that an ancestral closure of 512 lanes takes: one OR an edge, in order."""
    dag = network.as_dag()
    order = np.asarray(rustworkx.topological_sort(dag.graph().to_rustworkx()))
    edges = np.argsort(order).astype(np.int32)[dag.directed]
    edges = edges[np.argsort(edges[:, 1])]
    memory = np.ones(8 * dag.n + 8, np.uint64)
    aligned = memory[-memory.ctypes.data % 64 // 8 :]
    count = 1 + 3_000_000 // (len(edges) + 1)
    return typical(_passes, aligned, edges, count)[0] / count


def floor(run: Run) -> Iterator[Record]:
    def measure(network: Network) -> Iterator[Record]:
        unit = one_pass(network)
        passes = {
            name: checked_by_cifly(run, task, *workload(run, network, name))[0] * LANES / unit
            for name, task in TASKS.items()
        }
        yield {"one pass, µs": unit * MICRO, **passes}

    return run.each_graph(SOME, measure)
