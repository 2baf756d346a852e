"""Real `fastsep serve` processes on loopback, for tests and benchmarks."""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

import grpc
import numpy as np
from prometheus_client.parser import text_string_to_metric_families

import fastsep as fs
from fastsep.v1.service_pb2_grpc import FastsepServiceStub

FASTSEP = Path(sys.executable).with_name("fastsep")
DIRECT = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]


def command(*files: Path, **flags: object) -> list[str]:
    """The command line of a server. `max_rows=5` becomes `--max-rows 5`."""
    words: list[object] = [FASTSEP, "serve", *files]
    for name, value in {"port": 0, **flags}.items():
        words += [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
    return list(map(str, words))


def until(condition: Callable[[], Any], seconds: float = 120) -> Any:
    """The first true value of `condition()`."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "the condition never came true"
        time.sleep(0.005)
    return value


class Server:
    """A process that is ready once entered, and killed on the way out."""

    def __init__(self, *files: Path, env: Mapping[str, str] | None = None, **flags: object) -> None:
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process: Any = subprocess.Popen(
            command(*files, **{"metrics_port": 0, **flags}),
            env=os.environ | dict(env or {}),
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )

    def __enter__(self) -> Self:
        if not (line := self.process.stdout.readline()):
            raise RuntimeError(f"the server did not start: {self.log_text()}")
        self.address = line.split()[-1]
        self.port = int(self.address.rpartition(":")[2])
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self.process.stdout.close()
        self._log.close()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def log_text(self) -> str:
        return Path(self._log.name).read_text()

    def events(self, event: str) -> list[dict[str, Any]]:
        """The log entries of one event. gRPC's own lines are not JSON.

        A call is logged and counted only after its response is sent, so wait for it with `until`.
        """
        *written, _ = self.log_text().split("\n")
        lines = (line for line in written if line.startswith("{"))
        return [entry for entry in map(json.loads, lines) if entry["event"] == event]

    def metric(self, name: str, **labels: str) -> float:
        """The sum of a metric's samples that have these labels."""
        url = f"http://{self.events('ready')[0]['metrics']}/metrics"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
            families = text_string_to_metric_families(page.read().decode())
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def wait_until_idle(self) -> None:
        """Wait until no call is open, and none holds bytes."""
        until(lambda: not self.metric("fastsep_open_calls"))
        until(lambda: not self.metric("fastsep_queued_bytes"))

    def channel(self) -> grpc.Channel:
        """A channel with gRPC's default limits and no retries."""
        return grpc.insecure_channel(self.address, DIRECT)

    def stub(self) -> Any:
        return FastsepServiceStub(self.channel())  # type: ignore[no-untyped-call]


def random_graph(n: int, seed: int = 0, window: int | None = None) -> fs.Graph:
    """Three parents a node, from among the `window` nodes before it."""
    rng = np.random.default_rng(seed)
    child = np.arange(1, n).repeat(3)
    parent = child - 1 - rng.integers(np.minimum(child, window or n))
    return fs.Graph.from_arrays(n, parent, child)


def random_rows(n: int, rows: int, seed: int = 0) -> tuple[fs.NodeSets, fs.NodeSets, fs.NodeSets]:
    """Valid columns x, y and given, with up to three nodes given."""
    rng = np.random.default_rng(seed)
    # Five steps of under a fifth of the way round never meet.
    nodes = (rng.integers(n, size=(rows, 1)) + rng.integers(1, n // 5, (rows, 5)).cumsum(1)) % n
    sizes = rng.integers(4, size=rows)
    given = nodes[:, 2:][np.arange(3) < sizes[:, None]]
    return (
        fs.NodeSets(nodes[:, 0]),
        fs.NodeSets(nodes[:, 1]),
        fs.NodeSets(given, np.r_[0, sizes.cumsum()]),
    )


def parallel_paths(count: int) -> fs.Graph:
    """A graph in which "x" and "y" have 2**count minimal separators."""
    paths = (("x", f"a{i}", f"b{i}", "y") for i in range(count))
    return fs.Graph([(path[i], path[i + 1]) for path in paths for i in range(3)])


def confounded_treatments(n):
    """A graph with the outcome n - 1, and treatments that each take a search, for a confounder."""
    x = np.arange(1, n - 1, 2)
    return fs.Graph.from_arrays(n, np.r_[x - 1, x - 1], np.r_[x, 0 * x + n - 1]), x.tolist()
