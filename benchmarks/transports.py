"""The same separation batches on one thread, on all cores, and through a server on loopback."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

import fastsep as fs
from benchmarks import ours, workloads
from benchmarks.networks import Network
from benchmarks.run import Disagreement, Record, Run
from benchmarks.throughput import MICRO, sample
from benchmarks.timing import REPEATS
from fastsep.remote.client import Client

TASK = "separation"
GRAPHS = ["munin", "gene_ontology_is_a", "git_commits", "wide-100000"]


@contextmanager
def loopback_client() -> Iterator[Client]:
    command = [sys.executable, "-m", "fastsep", "serve", "--port", "0", "--log-level", "error"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            with fs.connect(server.stdout.readline().split()[-1]) as client:
                yield client
        finally:
            server.terminate()


def transports(run: Run) -> Iterator[Record]:
    def measure(network: Network) -> Iterator[Record]:
        rng, rows, g = run.rng(), run.sized(400_000, tiny=512), network.graph()
        mix = workloads.MIXES[TASK]
        draws = [workloads.draw(network, mix, rng, rows) for _ in range(REPEATS + 1)]
        one, expected = ours.batches(g, TASK, draws)
        run.verify("ciflypy", network, TASK, *sample(run, network, draws[-1], expected))
        (every, here), (wire, there) = (
            ours.batches(graph, TASK, draws, threads=None) for graph in (g, client.put(g))
        )
        if not (np.array_equal(here, expected) and np.array_equal(there, expected)):
            raise Disagreement(f"threads or a server change the answers in {network.name}")
        yield {
            "one thread": one * MICRO,
            "all cores": every * MICRO,
            "server": wire * MICRO,
            "all cores / one": one / every,
            "server / all cores": every / wire,
        }

    with loopback_client() as client:
        yield from run.each_graph(GRAPHS, measure)
