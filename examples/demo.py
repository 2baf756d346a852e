"""Start a server, send it a graph of 100,000 nodes, and ask it questions in batches."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

import fastsep as fs

NODES, SEPARATIONS, ADJUSTMENTS = 100_000, 1_000_000, 100_000
GENERATIONS = 20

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


def parents_of(nodes: np.ndarray) -> np.ndarray:
    """For each node, a random neighbour of the node that stands above it in the last generation."""
    return nodes - GENERATIONS * random.integers(-4, 5, len(nodes)) - 1


def pedigree() -> fs.Graph:
    """Node v is of generation v % GENERATIONS, and has up to three parents in the one before."""
    children = np.flatnonzero(np.arange(NODES) % GENERATIONS).repeat(3)
    return fs.Graph.from_arrays(NODES, parents_of(children) % NODES, children)


def nearby(rows: int, count: int) -> np.ndarray:
    """`count` different nodes a row, near enough to each other to share ancestors."""
    steps = random.integers(1, 150, (rows, count)).cumsum(axis=1)
    return (random.integers(NODES, size=(rows, 1)) + random.permuted(steps, axis=1)) % NODES


def show(nodes: np.ndarray) -> str:
    return "{" + ", ".join(map(str, nodes)) + "}"


def separation(g: object) -> None:
    nodes = nearby(SEPARATIONS, 5)
    x, y, given = nodes[:, 0], nodes[:, 1], nodes[:, 2:]
    with timed(SEPARATIONS, "separation tests"):
        separated = fs.batch.is_separated(g, x, y, given)
    print(f"  {separated.sum():,} are separated. For example:")
    for i in (separated.argmax(), separated.argmin()):
        print(f"  {x[i]} _||_ {y[i]} | {show(given[i])}: {'yes' if separated[i] else 'no'}")


def adjustment(g: object) -> None:
    x, y = nearby(ADJUSTMENTS, 2).T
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
    graph = pedigree()
    print("Starting a server. On the first run it compiles its kernels.", flush=True)
    with server() as address, fs.connect(address) as client:
        remote = client.put(graph)
        print(f"Sent {graph} to {address}.")
        separation(remote)
        adjustment(remote)
    print("\nStopped the server.")


if __name__ == "__main__":
    main()
