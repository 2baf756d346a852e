"""The PC algorithm with a perfect oracle, sending each level's tests in large batches.

    python examples/batched_pc.py [FILE] [--server HOST:PORT]

In the order-independent form of PC (Colombo and Maathuis 2014), no test of a level depends on
another's answer. So a run takes few calls, and a server costs little. A level can have hundreds of
millions of tests, so they are made as they are needed, and memory stays level.
"""

import argparse
import time
from itertools import chain, combinations, islice

import numpy as np

import fastsep as fs

BATCH = 1 << 17


def tests(adjacent, size):
    """Tables with a row (x, y, *given) for each test of a level. Nodes are positions.

    The sets come from x's neighbours as the level found them. The caller removes edges from
    `adjacent` as it goes, and those are not tested again.
    """
    for x, around in enumerate([np.flatnonzero(row) for row in adjacent]):
        subsets = combinations(around.tolist(), size)
        while len(ys := np.flatnonzero(adjacent[x])):
            if not (some := list(islice(subsets, max(1, BATCH // len(adjacent))))):
                break
            sets = np.fromiter(chain.from_iterable(some), np.int32).reshape(len(some), size)
            is_outside = np.ones((len(sets), len(adjacent)), bool)
            np.put_along_axis(is_outside, sets, False, axis=1)
            i, j = np.nonzero(is_outside[:, ys])
            yield np.column_stack([np.full(len(i), x), ys[j], sets[i]])


def batches(tables):
    """The same rows, with short tables joined."""
    waiting, rows = [], 0
    for table in tables:
        waiting.append(table)
        if (rows := rows + len(table)) >= BATCH:
            yield np.concatenate(waiting)
            waiting, rows = [], 0
    if rows:
        yield np.concatenate(waiting)


def skeleton(truth):
    """Each node's neighbours, and a separator for each pair with no edge."""
    adjacent, separators = ~np.eye(len(truth.nodes), dtype=bool), {}
    size = 0
    while size < adjacent.sum(axis=1).max(initial=0):
        count, start = 0, time.perf_counter()
        for table in batches(tests(adjacent, size)):
            given = fs.NodeSets(table[:, 2:].ravel(), size * np.arange(len(table) + 1))
            x, y = fs.NodeSets(table[:, 0]), fs.NodeSets(table[:, 1])
            found = table[fs.batch.is_separated(truth, x, y, given)]
            _, firsts = np.unique(found[:, 0] * len(adjacent) + found[:, 1], return_index=True)
            for u, v, *separator in found[firsts].tolist():
                adjacent[u, v] = adjacent[v, u] = False
                separators[u, v] = separators[v, u] = separator
            count += len(table)
        print(f"Level {size}: {count:,} tests in {time.perf_counter() - start:.3f} s", flush=True)
        size += 1
    return [np.flatnonzero(row).tolist() for row in adjacent], separators


def pc(truth):
    """The CPDAG, from nothing but `truth`'s names and its answers."""
    neighbours, separators = skeleton(truth)
    arrows = {
        (end, middle)
        for middle, around in enumerate(neighbours)
        for ends in combinations(around, 2)
        if ends in separators and middle not in separators[ends]
        for end in ends
    }
    names = truth.nodes
    edges = [
        (names[u], "->" if (u, v) in arrows else "--", names[v])
        for u, around in enumerate(neighbours)
        for v in around
        if (v, u) not in arrows
    ]
    return fs.Graph(edges, names, kind="pdag")


def random_dag(n=40):
    """Each node draws two parents from the eight before it."""
    children = np.arange(1, n).repeat(2)
    parents = children - 1 - np.random.default_rng(0).integers(np.minimum(children, 8))
    return fs.Graph.from_arrays(n, parents, children)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", help="the true DAG; by default a random one")
    parser.add_argument("--server", metavar="HOST:PORT", help="a running `fastsep serve`")
    arguments = parser.parse_args()
    try:
        truth = fs.read(arguments.file) if arguments.file else random_dag()
    except (OSError, fs.FastsepError) as error:
        parser.error(str(error))
    if truth.kind != "dag" or truth.latent or truth.selected:
        parser.error("PC needs a DAG whose nodes are all observed")
    if arguments.server:
        with fs.connect(arguments.server) as client:
            learned = pc(client.put(truth))
    else:
        learned = pc(truth)
    print(fs.compare(truth, learned))


if __name__ == "__main__":
    main()
