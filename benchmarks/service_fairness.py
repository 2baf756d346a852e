"""A small transformation and a reload, on an idle server and beside four heavy distances."""

import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

import numpy as np

import fastsep as fs
from benchmarks.run import Disagreement, Record, Run
from fastsep.remote.client import Client
from fastsep.v1.service_pb2 import GetDistanceRequest
from tests.servers import Server, random_graph, until

HEAVY_CALLS = 4
HEAVY_NODES = 50_000  # each distance would take many minutes
SMALL_NODES = 60
PAUSE_SECONDS = 0.02


def fairness(run: Run) -> Iterator[Record]:
    repeats = run.sized(200, tiny=3)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.npz")
        fs.write(random_graph(SMALL_NODES), path)
        with Server(path) as server, fs.connect(server.address) as client:
            probes = {
                f"to_cpdag of {SMALL_NODES} nodes": _transformation(client),
                "reload of a changed file": _reload(server, client, path),
            }
            idle = {name: _milliseconds(probe, repeats) for name, probe in probes.items()}
            truth, guess = (client.put(random_graph(HEAVY_NODES, seed, 50)) for seed in (0, 1))
            request = GetDistanceRequest(
                graph={"digest": truth.digest}, other={"digest": guess.digest}, metric="oset_aid"
            )
            stub = server.stub()
            calls = [stub.GetDistance.future(request) for _ in range(HEAVY_CALLS)]
            # The worst moment: the heavy calls have just come, and are having their trials.
            until(lambda: server.metric("fastsep_open_calls") == HEAVY_CALLS)
            first = {name: 1000 * probe() for name, probe in probes.items()}
            until(lambda: server.metric("fastsep_heavy_jobs") == HEAVY_CALLS)
            for name, probe in probes.items():
                loaded = _milliseconds(probe, repeats)
                if any(call.done() for call in calls):
                    raise RuntimeError("a heavy distance ended during the measurement")
                yield {
                    "work": name,
                    "idle": float(np.median(idle[name])),
                    "loaded": float(np.median(loaded)),
                    "loaded / idle": float(np.median(loaded) / np.median(idle[name])),
                    "idle, p99": float(np.percentile(idle[name], 99)),
                    "loaded, p99": float(np.percentile(loaded, 99)),
                    "as the load arrives": first[name],
                }


def _milliseconds(probe: Callable[[], float], repeats: int) -> list[float]:
    probe()  # which may have to start a worker process
    times = []
    for _ in range(repeats):
        time.sleep(PAUSE_SECONDS)
        times.append(1000 * probe())
    return times


def _transformation(client: Client) -> Callable[[], float]:
    g = random_graph(SMALL_NODES)
    remote, expected = client.put(g), fs.to_cpdag(g)

    def seconds() -> float:
        start = time.perf_counter()
        cpdag = fs.to_cpdag(remote)
        end = time.perf_counter()
        if cpdag != expected:
            raise Disagreement("the server gives another CPDAG")
        return end - start

    return seconds


def _reload(server: Server, client: Client, path: Path) -> Callable[[], float]:
    seeds = count(1)

    def seconds() -> float:
        """From the signal to the line in the log."""
        g = random_graph(SMALL_NODES, next(seeds))
        fs.write(g, path)
        logged = len(server.log_text())
        start = time.perf_counter()
        server.process.send_signal(signal.SIGHUP)
        while '"reloaded"' not in server.log_text()[logged:]:
            time.sleep(0.0002)
        end = time.perf_counter()
        if client.get(path.stem).graph != g:
            raise Disagreement("the server still has the old graph after a reload")
        return end - start

    return seconds
