"""What it costs to get to the first answer: loading and memory."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import rustworkx

import fastsep as fs
from benchmarks import networks, ours, workloads
from benchmarks.networks import Network, Unavailable
from benchmarks.run import Disagreement, Record, Run
from benchmarks.timing import Child, timed, typical
from benchmarks.workloads import Row

STATUS = Path("/proc/self/status")


def build(run: Run) -> Iterator[Record]:
    """rustworkx gets its edges as a ready list of tuples. Both tools must hold the same edges."""

    def measure(whole: Network) -> Iterator[Record]:
        network = whole.as_dag()
        pairs = list(map(tuple, network.directed.tolist()))
        if not pairs:
            raise Unavailable("the graph has no pair to ask about")

        def build_and_sort() -> Any:
            digraph: Any = rustworkx.PyDiGraph(
                node_count_hint=network.n, edge_count_hint=len(pairs)
            )
            digraph.add_nodes_from([None] * network.n)
            digraph.extend_from_edge_list(pairs)
            rustworkx.topological_sort(digraph)
            return digraph

        def build_and_ask() -> fs.Graph:
            fs.is_separated(g := network.graph(), *pairs[0])
            return g

        theirs, digraph = typical(build_and_sort)
        built, g = typical(network.graph)
        ready, _ = typical(build_and_ask)
        if not np.array_equal(
            g.structure.edges["->"], fs.Graph.from_rustworkx(digraph).structure.edges["->"]
        ):
            raise Disagreement(f"rustworkx holds other edges for {network.name}")
        yield {
            "edges": len(pairs),
            "rustworkx": theirs * 1e3,
            "from_arrays": built * 1e3,
            "share": built / theirs,
            "with the first query": ready * 1e3,
            "share with it": ready / theirs,
        }

    return run.each_graph(["wide-1000000", "deep-1000000"], measure)


def memory(run: Run) -> Iterator[Record]:
    for name in run.sized(["wide-10000000", "deep-10000000"], tiny=["wide-1000"]):
        child = Child()
        try:
            record, rows, answers = child.call(30 * run.timeout, _load_and_ask, name, run.seed)
            child.close()
            run.verify("Bayes-ball", networks.load(name, run.seed), "separation", rows, answers)
            yield {"graph": name, **record}
        except Unavailable as reason:
            yield {"graph": name, "note": str(reason)}
        finally:
            child.close()


def peak_gigabytes() -> float:
    """The most memory that this process has held."""
    # getrusage would count the peak of the parent process too.
    if not STATUS.exists():
        raise Unavailable("peak memory is read from /proc, which only Linux has")
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+) kB", STATUS.read_text())
    return int(kilobytes) * 1024 / 1e9


def _load_and_ask(name: str, seed: int) -> tuple[Record, list[Row], list[Any]]:
    network = networks.load(name, seed)
    questions = workloads.draw(network, [workloads.scattered], np.random.default_rng(seed), 10_000)
    loading, g = timed(network.graph)
    asking, answers = timed(ours.batch_call(g, "separation", questions, threads=2))
    record = {
        "edges": len(network.directed),
        "load, s": loading,
        "10,000 questions, s": asking,
        "peak, GB": peak_gigabytes(),
    }
    return record, [questions.row(i) for i in range(100)], answers[:100].tolist()
