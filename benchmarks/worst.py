"""Shapes that make a careless search quadratic, each at two sizes."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import fastsep as fs
from benchmarks import ours
from benchmarks.networks import Array, Lists, Network, Unavailable
from benchmarks.run import Record, Run
from benchmarks.timing import Child, timed, typical
from benchmarks.workloads import MIXES, Questions, Row

ROWS = 512
CHECKED = 4
# The edges, x, y, and the nodes that every second row is given, or must include.
Case = tuple[Array, Array, Array, Array]


def zigzag(n: int, rng: np.random.Generator) -> Case:
    """0 -> 1 <- 2 -> 3 <- 4 ..., from one end to the other, with all colliders open or none."""
    colliders = np.arange(1, n - 1, 2)
    edges = np.r_[np.c_[colliders - 1, colliders], np.c_[colliders + 1, colliders]]
    x, y = _ends(len(colliders), rng)
    return edges, 2 * x, 2 * y, colliders


def hub(n: int, rng: np.random.Generator) -> Case:
    """All nodes but three point at the hub, which has two children."""
    edges = np.r_[np.c_[np.arange(n - 3), np.full(n - 3, n - 3)], [[n - 3, n - 2], [n - 3, n - 1]]]
    x, y = _ends(n - 3, rng)
    return edges, x, np.where(rng.random(ROWS) < 0.5, y, n - 2), np.array([n - 1])


def ladder(n: int, rng: np.random.Generator) -> Case:
    """Two rails and their rungs, with both ends of the middle rung given."""
    v = np.arange(n)
    edges = np.r_[np.c_[v[:-2], v[2:]], v.reshape(-1, 2)]
    return edges, *_ends(n, rng), np.array([n // 2, n // 2 + 1])


def chain(n: int, rng: np.random.Generator) -> Case:
    v = np.arange(n)
    return np.c_[v[:-1], v[1:]], *_ends(n, rng), np.array([n // 2])


SIZES = {zigzag: 10_000, hub: 10_000, ladder: 10_000, chain: 100_000}


def worst(run: Run) -> Iterator[Record]:
    child = Child(_compile)
    try:
        for shape, size in SIZES.items():
            n = run.sized(size, tiny=40)
            for task in MIXES:
                record: Record = {"shape": shape.__name__, "task": task, "nodes": n}
                try:
                    small, large = (_checked(run, child, shape, k, task) for k in (n, 10 * n))
                    record |= {"ms": small * 1e3, "ms at 10 times": large * 1e3}
                    yield record | {"growth": large / small}
                except Unavailable as reason:
                    yield record | {"note": str(reason)}
    finally:
        child.close()


def _checked(run: Run, child: Child, shape: Callable[..., Case], n: int, task: str) -> float:
    seconds, network, rows, answers = child.call(
        6 * run.timeout, _measure, shape, n, task, run.rng()
    )
    run.verify("ciflypy", network, task, rows, answers)
    return seconds


def _measure(
    shape: Callable[..., Case], n: int, task: str, rng: np.random.Generator
) -> tuple[float, Network, list[Row], list[Any]]:
    edges, x, y, z = shape(n, rng)
    number = rng.permutation(n).astype(np.int32)
    network = Network(f"{shape.__name__}-{n}", n, number[edges])
    starts = np.arange(ROWS + 1) // 2 * len(z)
    questions = Questions(number[x], number[y], Lists(starts, np.tile(number[z], ROWS // 2)))
    g = network.graph()
    fs.ancestors(g, 0)  # builds the snapshot, which is not what is timed here
    call = ours.batch_call(g, task, questions)
    seconds, answers = timed(call)
    if seconds < 1:  # a long call needs no repeats
        seconds, _ = typical(call)
    rows = [questions.row(i) for i in range(CHECKED)]
    return seconds, network, rows, [ours.answer_at(answers, i) for i in range(CHECKED)]


def _compile() -> None:
    for task in MIXES:
        for shape in SIZES:
            _measure(shape, 2000, task, np.random.default_rng(0))


def _ends(n: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Nodes in the first tenth of range(n), and in the last."""
    return rng.integers(n // 10, size=ROWS), n - 1 - rng.integers(n // 10, size=ROWS)
