"""Eight clients ask one server a mix of queries. Every answer must be right, and memory flat.

    python -m benchmarks.service_soak [--seconds 300]

The clients keep sending new graphs to a server with little room for them, drop listings half
read and make mistakes, so that eviction, re-upload, cancellation and errors all go on throughout.
"""

import argparse
import random
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import count, islice
from multiprocessing import get_context

import numpy as np
import psutil

import fastsep as fs
from fastsep.queries.asking import GraphLike
from fastsep.remote.graph import RemoteGraph
from tests.servers import Server, random_graph, random_rows, until

CLIENTS = 8
WORKER_PROCESSES = 2
GRAPH_MEMORY = 24 * 2**20
# How much the last quarter's median memory may pass the second's. The first is for warming up.
ALLOWED_GROWTH = 1.10


def searches(find: Callable[..., fs.SetAnswers]) -> Callable[..., object]:
    def ask(g: GraphLike, x: fs.NodeSets, y: fs.NodeSets, _: fs.NodeSets) -> object:
        answers = find(g, x[:2000], y[:2000])
        return answers.found.tobytes(), answers.sets

    return ask


def mistake(g: GraphLike, x: fs.NodeSets, y: fs.NodeSets, z: fs.NodeSets) -> str:
    try:
        fs.batch.is_separated(g, x, fs.NodeSets(np.r_[y.indices[:-1], x.indices[-1]]), z)
    except fs.InvalidQuery as error:
        return str(error)
    raise AssertionError("a bad row was answered")


QUERIES: dict[str, Callable[..., object]] = {
    "separation": lambda g, *rows: fs.batch.is_separated(g, *rows).tobytes(),
    "back door": lambda g, *rows: fs.batch.is_backdoor_set(g, *(c[:2000] for c in rows)).tobytes(),
    "separator": searches(fs.batch.find_separator),
    "adjustment": searches(fs.batch.find_adjustment_set),
    "closure": lambda g, x, _, z: fs.batch.connected(g, x[:50], z[:50]),
    "single": lambda g, *rows: fs.is_separated(g, *(column[0] for column in rows)),
    "listing": lambda g, *_: list(islice(fs.implied_independencies(g, basis="pairwise"), 500)),
    "moral graph": lambda g, x, *_: fs.moralize(g, x[0]).edges(),
    "mistake": mistake,
}


def run_client(address: str, seed: int, seconds: float) -> Counter[str]:
    """How often each query was answered as in process, and how often not."""
    rng, tally, remotes = random.Random(seed), Counter[str](), list[RemoteGraph]()
    with fs.connect(address) as client:
        end = time.monotonic() + seconds
        for step in count():
            if time.monotonic() > end:
                break
            if step % 5 == 0:
                g = random_graph(rng.choice([30, 1000, 10_000]), rng.getrandbits(32))
                remotes = [*remotes[-15:], client.put(g)]
            remote, name = rng.choice(remotes), rng.choice(list(QUERIES))
            rows = random_rows(len(remote.nodes), rng.choice([1, 600, 30_000]), rng.getrandbits(32))
            is_right = QUERIES[name](remote, *rows) == QUERIES[name](remote.graph, *rows)
            tally[name if is_right else "wrong"] += 1
    return tally


def resident_mib(server: psutil.Process) -> float:
    """The memory of a server and its worker processes."""
    total = 0
    for process in (server, *server.children()):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 2**20


def start_workers(server: Server) -> psutil.Process:
    """Worker processes start on demand, and a late one would look like growth."""
    process = psutil.Process(server.process.pid)
    with fs.connect(server.address) as client, ThreadPoolExecutor(CLIENTS) as threads:
        remote = client.put(random_graph(10_000))
        while len(process.children()) < WORKER_PROCESSES:
            list(threads.map(fs.moralize, [remote] * CLIENTS))
    return process


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    seconds = parser.parse_args().seconds
    # Forked clients start with the kernels loaded, which would take up all of a short run.
    for ask in QUERIES.values():
        ask(random_graph(1000), *random_rows(1000, 600))
    pool = ProcessPoolExecutor(CLIENTS, get_context("fork"))
    pool.submit(int).result()  # this forks them all, before gRPC has any threads
    with Server(max_memory_bytes=GRAPH_MEMORY) as server, pool:
        process, memory = start_workers(server), list[float]()
        clients = [pool.submit(run_client, server.address, i, seconds) for i in range(CLIENTS)]
        while wait(clients, 0.2).not_done:
            memory.append(resident_mib(process))
        tally = sum((client.result() for client in clients), Counter[str]())
        until(lambda: not server.metric("fastsep_open_calls"))
        calls, evictions = (server.metric(f"fastsep_{x}_total") for x in ("calls", "evictions"))
        failures = server.events("call failed")
    quarters = [statistics.median(part) for part in np.array_split(memory, 4)]
    print(f"{tally.total():,} queries in {calls:,.0f} calls, with {evictions:,.0f} evictions")
    print(f"wrong answers: {tally['wrong']}; server failures: {len(failures)}")
    print("median resident MiB by quarter:", ", ".join(f"{each:.0f}" for each in quarters))
    is_flat = quarters[3] <= ALLOWED_GROWTH * quarters[1]
    sys.exit(0 if is_flat and not failures and tally.keys() == QUERIES.keys() else 1)


if __name__ == "__main__":
    main()
