"""One question of each of many small graphs, as of bootstrap samples. Both sides build them."""

from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np

import fastsep as fs
from benchmarks.networks import Network
from benchmarks.run import Record, Run, cross_check
from benchmarks.throughput import MICRO
from benchmarks.timing import typical

ASKED: dict[str, Callable[[fs.Ensemble], Any]] = {
    "separation": lambda e: fs.batch.is_separated(e, 0, 1, {2, 3}, threads=1),
    "to_cpdag, separation": lambda e: ASKED["separation"](fs.to_cpdag(e, threads=1)),
    "to_pag, separation": lambda e: ASKED["separation"](fs.to_pag(e, threads=1)),
    "separator": lambda e: fs.batch.find_separator(e, 0, 1, threads=1),
    "adjustment": lambda e: fs.batch.find_adjustment_set(e, 0, 1, threads=1),
}
# CPDAGs are the hard case, as each is checked. ciflypy gets a DAG of the class, and checks nothing.
CASES = [*(("dag", task) for task in ASKED), ("cpdag", "separation")]


def ensembles(run: Run) -> Iterator[Record]:
    if "ciflypy" not in run.peers or find_spec("ciflypy") is None:
        yield {"note": "no time, as ciflypy was not there to check it"}
        return
    for n in run.sized((10, 50, 200), tiny=(6,)):
        rng = run.rng()
        dags = [random_dag(rng, n) for _ in range(run.sized(5000, tiny=20))]
        for kind, task in CASES:
            yield {"nodes": n, "kind": kind, "question": task, **_measure(n, dags, kind, task)}


def random_dag(rng: np.random.Generator, n: int) -> Any:
    """About two edges a node, which follow a random order of the nodes."""
    ends = np.sort(rng.integers(n, size=(2 * n, 2)), axis=1)
    return rng.permutation(n).astype(np.int32)[np.unique(ends[ends[:, 0] < ends[:, 1]], axis=0)]


def _columns(n: int, dags: list[Any], kind: str) -> tuple[Any, dict[str, Any]]:
    """The arguments of `from_arrays` for the DAGs, or for their classes."""
    member = np.arange(len(dags), dtype=np.int32).repeat([len(edges) for edges in dags])
    arrows = (member, *np.ascontiguousarray(np.vstack(dags).T))
    if kind == "dag":
        return arrows, {}
    classes = fs.to_cpdag(fs.Ensemble.from_arrays(len(dags), n, *arrows))
    tables, _ = classes.members.tables
    return tables["->"], {"undirected": tables["--"], "kind": kind}


def _measure(n: int, dags: list[Any], kind: str, task: str) -> Record:
    arrows, keywords = _columns(n, dags, kind)

    def build() -> fs.Ensemble:
        return fs.Ensemble.from_arrays(len(dags), n, *arrows, **keywords)

    seconds, answers = typical(lambda: ASKED[task](build()))
    question = task.split(", ")[-1]  # a class has the separations of its DAG
    if question == "separation":
        expected = answers.ravel().tolist()
    else:
        sets = zip(answers.found.ravel(), answers.sets.tolist(), strict=True)
        expected = [set(nodes) if found else None for found, nodes in sets]
    peer, theirs = by_cifly(n, dags, question)
    cross_check(f"ciflypy, {task} in an ensemble", [(0, 1, [])] * len(dags), theirs, expected)
    kept = build()
    times = {
        "fastsep": seconds,
        "building alone": typical(build)[0],
        "asking again": typical(ASKED[task], kept)[0],
        "ciflypy": peer,
    }
    return {name: MICRO * time / len(dags) for name, time in times.items()} | {
        "gain": peer / seconds
    }


def by_cifly(n: int, dags: list[Any], task: str) -> tuple[float, list[Any]]:
    """Its rule tables are parsed once, and its edges are lists of pairs beforehand."""
    import ciflypy

    from benchmarks.peers.py_cifly import Searches

    searches = Searches(Network("member", n, dags[0]))
    lists = [{"-->": [*map(tuple, edges.tolist()), (n, n + 1)]} for edges in dags]
    ask, nodes = getattr(searches, task), [2, 3] if task == "separation" else []

    def one(edges: dict[str, Any]) -> Any:
        searches.graph = ciflypy.Graph(edges, searches.open_walk)
        return ask(0, 1, nodes)

    return typical(lambda: list(map(one, lists)))
