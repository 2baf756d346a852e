"""Reading a large edge list, beside the least that a Python script would do with it."""

import csv
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import fastsep as fs
from benchmarks.networks import Network, Unavailable
from benchmarks.run import Disagreement, Record, Run
from benchmarks.timing import REPEATS, timed

_QUOTING = {"plain": csv.QUOTE_MINIMAL, "quoted": csv.QUOTE_ALL}


def edge_list(run: Run) -> Iterator[Record]:
    def measure(network: Network) -> Iterator[Record]:
        edges = run.rng().permutation(network.as_dag().directed)
        if not len(edges):
            raise Unavailable("the graph has no edge")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "edges.csv")
            for cells, quoting in _QUOTING.items():
                with path.open("w", newline="", encoding="utf-8") as file:
                    writer = csv.writer(file, quoting=quoting, lineterminator="\n")  # type: ignore[arg-type]
                    writer.writerow(("source", "target"))
                    writer.writerows((f"node{u}", f"node{v}") for u, v in edges.tolist())
                yield {"rows": len(edges), "cells": cells, **_race(path)}

    return run.each_graph(["wide-1000000"], measure)


def _bare_loop(path: Path) -> tuple[dict[str, int], list[int], list[int]]:
    numbers: dict[str, int] = {}
    sources, targets = [], []
    with path.open(newline="", encoding="utf-8") as file:
        rows = csv.reader(file)
        next(rows)
        for source, target in rows:
            sources.append(numbers.setdefault(source, len(numbers)))
            targets.append(numbers.setdefault(target, len(numbers)))
    return numbers, sources, targets


def _check(path: Path) -> None:
    g, (numbers, sources, targets) = fs.read(path), _bare_loop(path)
    same = fs.Graph.from_arrays(len(numbers), sources, targets)
    if list(g.nodes) != list(numbers) or not np.array_equal(
        g.structure.edges["->"], same.structure.edges["->"]
    ):
        raise Disagreement("fastsep and the csv module read different graphs")


def _race(path: Path) -> Record:
    """The median seconds of each. They take turns, so a busy spell slows both."""
    _check(path)
    turns = [[timed(read, path)[0] for read in (fs.read, _bare_loop)] for _ in range(REPEATS)]
    ours, theirs = np.median(turns, axis=0).tolist()
    return {"fastsep": ours, "csv.reader": theirs, "share": ours / theirs}
