"""Start a server, send it a graph of 100,000 nodes, and ask it questions in batches."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

import fastsep as fs

NODES, ROOTS = 100_000, 2_000
SEPARATIONS, ADJUSTMENTS = 1_000_000, 100_000

random = np.random.default_rng(0)


@contextmanager
def server() -> Iterator[str]:
    """A server on a free loopback port. It prints its address when it is ready."""
    command = [sys.executable, "-m", "fastsep", "serve", "--host", "127.0.0.1", "--port", "0"]
    command += ["--log-level", "warning"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not (ready := process.stdout.readline()):
                sys.exit("The server did not start.")
            yield ready.split()[-1]
        finally:
            process.terminate()


@contextmanager
def timed(queries: int, what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds = time.perf_counter() - start
    print(f"\n{queries:,} {what} in {seconds:.2f} s: {queries / seconds:,.0f} a second")


def random_graph() -> tuple[fs.Graph, np.ndarray]:
    """A DAG in which every node past the roots has two earlier parents, and its observed chains."""
    children = np.arange(ROOTS, NODES).repeat(2)
    parents = random.integers(children)
    latent = random.choice(NODES, NODES // 20, replace=False)
    graph = fs.Graph.from_arrays(NODES, parents, children, latent=latent)
    inner = parents >= ROOTS
    middle, last = parents[inner].repeat(2), children[inner].repeat(2)
    first = parents.reshape(-1, 2)[parents[inner] - ROOTS].ravel()
    paths = np.c_[first, middle, last]
    return graph, paths[~np.isin(paths, latent).any(axis=1)]


def show(nodes: np.ndarray) -> str:
    return "{" + ", ".join(map(str, nodes)) + "}"


def separation(g: object, paths: np.ndarray) -> None:
    """Is a node independent of its grandchild, given the node between them?"""
    x, given, y = random.choice(paths, SEPARATIONS).T
    with timed(SEPARATIONS, "separation tests"):
        separated = fs.batch.is_separated(g, x, y, given)
    print(f"  {separated.sum():,} are separated. For example:")
    for i in (separated.argmax(), separated.argmin()):
        print(f"  {x[i]} _||_ {y[i]} | {given[i]}: {'yes' if separated[i] else 'no'}")


def adjustment(g: object, paths: np.ndarray) -> None:
    """What must be adjusted for, to find the effect of a node on its grandchild?"""
    x, _, y = random.choice(paths, ADJUSTMENTS).T
    with timed(ADJUSTMENTS, "searches for a minimal adjustment set"):
        answers = fs.batch.find_adjustment_set(g, x, y)
    needed = answers.sets.sizes > 0
    outcomes = {
        "need adjustment": needed,
        "need none": answers.found & ~needed,
        "have no valid set": ~answers.found,
    }
    for outcome, rows in outcomes.items():
        for i in np.flatnonzero(rows)[:1]:
            adjust = f", adjusting for {show(answers.sets[i])}" if needed[i] else ""
            print(f"  {rows.sum():,} effects {outcome}, such as {x[i]} on {y[i]}{adjust}")


def main() -> None:
    graph, paths = random_graph()
    print("Starting a server. On the first run it compiles its kernels.", flush=True)
    with server() as address, fs.connect(address) as client:
        remote = client.put(graph)
        print(f"Sent {graph} to {address}.")
        separation(remote, paths)
        adjustment(remote, paths)
    print("\nStopped the server.")


if __name__ == "__main__":
    main()
