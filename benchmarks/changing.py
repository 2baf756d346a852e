"""Graphs that are asked once: each built anew, or edited from the last, as in a greedy search."""

import tracemalloc
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np

import fastsep as fs
from benchmarks.ensembles import by_cifly, random_dag
from benchmarks.networks import Network
from benchmarks.run import Record, Run, cross_check
from benchmarks.throughput import MICRO
from benchmarks.timing import typical

_GRAPHS, _EDITS = 300, 40


def fresh(run: Run) -> Iterator[Record]:
    return _beside_cifly(run, (10, 50, 200, 2000), _fresh)


def edit(run: Run) -> Iterator[Record]:
    return _beside_cifly(run, (100, 10_000, 100_000), _edit)


def _beside_cifly(
    run: Run, sizes: tuple[int, ...], measure: Callable[[np.random.Generator, int], Record]
) -> Iterator[Record]:
    if "ciflypy" not in run.peers or find_spec("ciflypy") is None:
        yield {"note": "no time, as ciflypy was not there to check it"}
        return
    for n in run.sized(sizes, tiny=(60,)):
        yield {"nodes": n, **measure(run.rng(), n)}


def _times(ours: float, theirs: float, count: int) -> Record:
    each = MICRO / count
    return {"fastsep": ours * each, "ciflypy": theirs * each, "gain": theirs / ours}


def _fresh(rng: np.random.Generator, n: int) -> Record:
    dags = [random_dag(rng, n) for _ in range(_GRAPHS)]
    columns = [tuple(np.ascontiguousarray(edges.T)) for edges in dags]

    def ask(g: fs.Graph) -> bool:
        return fs.is_separated(g, 0, 1, [2, 3])

    ours, answers = typical(lambda: [ask(fs.Graph.from_arrays(n, u, v)) for u, v in columns])
    theirs, expected = by_cifly(n, dags, "separation")
    cross_check("ciflypy, on a fresh graph", [(0, 1, [2, 3])] * len(dags), expected, answers)
    tracemalloc.start()
    kept = [fs.Graph.from_arrays(n, u, v) for u, v in columns]
    sum(map(ask, kept))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return _times(ours, theirs, len(dags)) | {"kB held": held / len(dags) / 1e3}


def _edit(rng: np.random.Generator, n: int) -> Record:
    """Swap an edge for another, and ask about its ends given the child's other parents.

    ciflypy's graphs cannot change, so it builds each from a list in which one pair is replaced.
    """
    import ciflypy

    from benchmarks.peers.py_cifly import Searches

    drawn = rng.permutation(random_dag(rng, n))
    edges, spare = drawn[_EDITS:], list(map(tuple, drawn[:_EDITS].tolist()))
    pairs = list(map(tuple, edges.tolist()))
    swaps = list(zip(pairs, spare, strict=False))
    rows = [(x, y, [u for u, v in pairs if v == y and u != x]) for (x, y), _ in swaps]
    start, searches = fs.Graph.from_arrays(n, *edges.T), Searches(Network("start", n, edges))
    fs.is_separated(start, 0, 1)
    pairs.append((n, n + 1))  # so that ciflypy has all the nodes

    def with_fastsep() -> list[Any]:
        g, answers = start, []
        for (old, new), row in zip(swaps, rows, strict=True):
            g = g.edit([new], [old])
            answers.append(fs.is_separated(g, *row))
        return answers

    def with_cifly() -> list[Any]:
        answers = []
        for i, row in enumerate(rows):
            pairs[i] = swaps[i][1]
            searches.graph = ciflypy.Graph({"-->": pairs}, searches.open_walk)
            answers.append(searches.separation(*row))
        pairs[: len(swaps)] = (old for old, _ in swaps)
        return answers

    (ours, answers), (theirs, expected) = typical(with_fastsep), typical(with_cifly)
    cross_check("ciflypy, after an edit", rows, expected, answers)
    return _times(ours, theirs, len(rows))
