"""How soon a cancelled call frees the cores, and how long a small call takes under full load.

    python -m benchmarks.service_latency [--seconds 20]

Both use a deep graph of a million nodes. Linux only, as it reads the server's processor clock.
"""

import argparse
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import pairwise
from multiprocessing import get_context
from typing import Any

import numpy as np
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc

import fastsep as fs
from fastsep.backend.request import Request
from fastsep.remote.client import Client
from fastsep.remote.columns import encode_batch
from fastsep.remote.framing import with_batch
from fastsep.remote.graph import RemoteGraph
from fastsep.remote.rpcs import BY_QUERY
from tests.servers import Server, parallel_paths, random_graph, random_rows, until

NODES = 1_000_000
CANCEL_TARGET_MS, P99_TARGET_MS = 100, 50


class Clock:
    """The processor seconds of a server and of its worker processes, even those that have ended."""

    def __init__(self, server: Server) -> None:
        self._server = psutil.Process(server.process.pid)
        self._seconds = {self._server.pid: 0.0}
        self.find_workers()

    def find_workers(self) -> None:
        self._seconds = {each.pid: 0.0 for each in self._server.children()} | self._seconds

    def __call__(self) -> float:
        for pid in self._seconds:
            with suppress(OSError):
                self._seconds[pid] = time.clock_gettime(~pid << 3 | 2)  # as clock_getcpuclockid
        return sum(self._seconds.values())


def cancel_ms(server: Server, start: Callable[[], Any], after: float) -> float:
    """Cancel a call after that many seconds of work, and see how long the server goes on.

    That is until the end of the last 2 ms in which it used a third of a core.
    """
    busy_seconds = Clock(server)
    before, call, give_up = busy_seconds(), start(), time.monotonic() + 10 * after + 5
    while busy_seconds() - before < after:
        assert time.monotonic() < give_up and not call.done(), (
            "the work ended before it could be cancelled"
        )
        time.sleep(0.002)
        busy_seconds.find_workers()
    samples = [(time.perf_counter(), busy_seconds())]
    call.cancel()
    while samples[-1][0] < samples[0][0] + 0.5 or server.metric("fastsep_open_calls"):
        time.sleep(0.002)
        samples.append((time.perf_counter(), busy_seconds()))
    busy = [t1 for (t0, c0), (t1, c1) in pairwise(samples) if c1 - c0 > (t1 - t0) / 3]
    return 1000 * (max(busy, default=samples[0][0]) - samples[0][0])


def hard_separations(g: fs.Graph, rows: int) -> dict[str, fs.NodeSets]:
    """Rows that no shortcut settles: x and the first node, given x's parents and the last node."""
    digraph, xs = g.to_rustworkx(), range(NODES // 2, NODES // 2 + rows)
    given = fs.NodeSets.from_rows([*digraph.predecessor_indices(x), NODES - 1] for x in xs)
    return {"x": fs.NodeSets(xs), "y": fs.NodeSets([0]), "given": given}


def cancellations(server: Server, remote: RemoteGraph) -> float:
    """The worst of five cancels, at different moments, for each kind of work."""
    x, y, z = random_rows(NODES, 1_000_000)
    late = fs.NodeSets([NODES - 1])
    work = [
        ("is_separated", 50_000, hard_separations(remote.graph, 50_000)),
        ("find_separator", 20_000, {"x": x[:20_000], "y": y[:20_000]}),
        ("find_adjustment_set", 20_000, {"x": x[:20_000], "y": y[:20_000]}),
        ("is_backdoor_set", len(x), {"x": x, "y": y, "z": z}),
        ("connected", 90, {"x": x[:90], "given": z[:90]}),
        ("minimal_separators", 1, {"x": fs.NodeSets([NODES // 2]), "y": late}),
        ("implied_independencies", 1, {}),
        ("moralize", 1, {"within": late}),
    ]
    channel, queries, worst = server.channel(), {q.name: q for q in BY_QUERY}, {}
    for name, rows, columns in work:
        rpc, request = BY_QUERY[queries[name]], Request.of(queries[name], rows, columns, {})
        head = rpc.request(graph={"digest": remote.digest})
        message = with_batch(head, encode_batch(request)) if columns else head.SerializeToString()
        method: Any = channel.unary_stream(rpc.path)
        moments = (0.04, 0.08, 0.12, 0.16, 0.2) if rows < 100 else (0.2, 2, 0.3, 0.7, 1)
        if name == "moralize":  # its worker process starts anew after each cancel
            moments = (0.2, 0.5, 0.8, 1, 1.2)
        times = [cancel_ms(server, partial(method, message), after) for after in moments]
        worst[name] = max(times)
        print(
            f"cancel {name:22} median {np.median(times):4.0f} ms, worst {max(times):4.0f} ms",
            flush=True,
        )
    return max(worst.values())


def load(address: str, digest: str, kind: str) -> None:
    """Keep the server busy in one way, until killed."""
    client = fs.connect(address)
    if kind == "listing":
        remote = client.put(random_graph(3000))
        while True:
            sum(map(len, fs.batch.implied_independencies(remote, "pairwise")))
    remote = client.put(random_graph(1000)) if kind == "small graph" else client.get(digest)
    x, y, z = random_rows(len(remote.nodes), 1_000_000)
    while True:
        if kind == "searches":
            fs.batch.find_adjustment_set(remote, x[:20_000], y[:20_000])
        else:
            fs.batch.is_separated(remote, x, y, z)


def latencies(server: Server, client: Client, remote: RemoteGraph, seconds: float) -> float:
    kinds = ("tests", "searches", "small graph", "listing")
    spawn = get_context("spawn").Process
    loaders = [spawn(target=load, args=(server.address, remote.digest, kind)) for kind in kinds]
    small, endless = client.put(random_graph(1000)), client.put(parallel_paths(60))
    idle = [fs.minimal_separators(endless, "x", "y") for _ in range(16)]
    health: Any = health_pb2_grpc.HealthStub(server.channel())
    rows = random_rows(1000, 100)
    probes: dict[str, Callable[[], object]] = {
        "one question": lambda: fs.is_separated(small, 10, 900, [3, 4]),
        "100 questions": lambda: fs.batch.is_separated(small, *rows),
        "health check": lambda: health.Check(health_pb2.HealthCheckRequest()),
    }
    times = {name: list[float]() for name in probes}
    try:
        for loader in loaders:
            loader.start()
        until(lambda: server.metric("fastsep_open_calls") >= len(idle) + 8, 120)
        busy_seconds = Clock(server)
        before, end = busy_seconds(), time.monotonic() + seconds
        while time.monotonic() < end:
            for name, probe in probes.items():
                time.sleep(0.003)
                start = time.perf_counter()
                probe()
                times[name].append(1000 * (time.perf_counter() - start))
        print(f"the server used {(busy_seconds() - before) / seconds:.2f} cores")
        assert all(loader.is_alive() for loader in loaders), "part of the load failed"
    finally:
        for loader in loaders:
            loader.kill()
    for name, each in times.items():
        p50, p99 = np.percentile(each, (50, 99))
        print(f"{name:14} median {p50:5.1f} ms, p99 {p99:5.1f} ms, of {len(each)} calls")
    return max(float(np.percentile(each, 99)) for each in times.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20)
    seconds = parser.parse_args().seconds
    with Server() as server, fs.connect(server.address) as client:
        remote = client.put(random_graph(NODES, window=1000))
        cancel = cancellations(server, remote)
        p99 = latencies(server, client, remote, seconds)
    sys.exit(0 if cancel < CANCEL_TARGET_MS and p99 < P99_TARGET_MS else 1)


if __name__ == "__main__":
    main()
