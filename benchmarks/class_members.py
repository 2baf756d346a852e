"""Counting and sampling the DAGs of a CPDAG, beside cliquepicking. Sampling includes the set-up."""

import importlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import fastsep as fs
from benchmarks.run import Disagreement, Record, Run
from benchmarks.timing import typical

Pairs = list[tuple[int, int]]
_SAMPLES = 2000


def class_members(run: Run) -> Iterator[Record]:
    try:
        peer = importlib.import_module("cliquepicking")
    except ModuleNotFoundError:
        yield {"note": "cliquepicking is not installed"}
        return
    rng = run.rng()
    for n in [20] if run.tiny else [100, 1000, 4000]:
        shapes = {"tree": _branching(rng, n, 1), "branching": _branching(rng, n, 8)}
        for shape, edges in (shapes | {"intervals": _intervals(rng, n)}).items():
            yield {"graph": f"{shape}-{n}", "edges": len(edges), **_race(peer, edges)}


def _branching(rng: np.random.Generator, n: int, most: int) -> Pairs:
    """Each node joins up to `most` nodes of an earlier clique."""
    cliques, edges = [[0]], []
    for v in range(1, n):
        clique = rng.permutation(cliques[rng.integers(len(cliques))]).tolist()
        joined = clique[: rng.integers(1, most + 1)]
        cliques.append([*joined, v])
        edges += [(u, v) for u in joined]
    return edges


def _intervals(rng: np.random.Generator, n: int) -> Pairs:
    """Each node is adjacent to a few of the next ones, so the cliques form a long chain."""
    reach = rng.integers(1, 12, n).tolist()
    return [(u, v) for u in range(n) for v in range(u + 1, min(u + 1 + reach[u], n))]


def _race(peer: Any, edges: Pairs) -> Record:
    """Milliseconds for a count and microseconds for a sample, on one thread."""
    g = fs.Graph(undirected=edges, kind="cpdag")
    arcs = edges + [(v, u) for u, v in edges]

    def peer_samples() -> None:
        sampler = peer.MecSampler(arcs)
        for _ in range(_SAMPLES):
            sampler.sample_dag()

    our_count, count = typical(partial(fs.count_dags, g))
    their_count, expected = typical(partial(peer.mec_size, arcs))
    our_samples, samples = typical(partial(fs.sample_dags, g, _SAMPLES, seed=0, threads=1))
    their_samples, _ = typical(peer_samples)
    if count != expected:
        raise Disagreement("cliquepicking counts another number of DAGs")
    if fs.to_cpdag(samples[-1]) != g:
        raise Disagreement("a sample is no member of the class")
    return {
        "count": 1e3 * our_count,
        "peer's count": 1e3 * their_count,
        "count gain": their_count / our_count,
        "sample": 1e6 * our_samples / _SAMPLES,
        "peer's sample": 1e6 * their_samples / _SAMPLES,
        "sample gain": their_samples / our_samples,
    }
