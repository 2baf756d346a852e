"""The PC algorithm with a perfect oracle, sending each level's tests as one batch.

    python examples/batched_pc.py [FILE] [--server HOST:PORT]

In the order-independent form of PC (Colombo and Maathuis 2014), no test of a level depends on
another's answer. So a whole run takes a handful of calls, and a server costs little.
"""

import argparse
import time
from itertools import combinations

import numpy as np

import fastsep as fs


def skeleton(truth):
    """Each node's neighbours, and a separator for each pair with no edge. Nodes are positions."""
    n = len(truth.nodes)
    neighbours = [set(range(n)) - {v} for v in range(n)]
    separators = {}
    for size in range(n - 1):
        tests = [
            (x, y, *given)
            for x in range(n)
            for y in sorted(neighbours[x])
            for given in combinations(sorted(neighbours[x] - {y}), size)
        ]
        if not tests:
            break
        table, start = np.array(tests), time.perf_counter()
        given = fs.NodeSets(table[:, 2:].ravel(), size * np.arange(len(tests) + 1))
        answers = fs.batch.is_separated(
            truth, fs.NodeSets(table[:, 0]), fs.NodeSets(table[:, 1]), given
        )
        print(f"Level {size}: {len(tests):,} tests in {(time.perf_counter() - start) * 1e3:.1f} ms")
        for x, y, *separator in table[answers].tolist():
            neighbours[x].discard(y)
            neighbours[y].discard(x)
            separators[x, y] = separators[y, x] = separator
    return neighbours, separators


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
