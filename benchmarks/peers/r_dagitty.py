"""R's dagitty, through the `Rscript` on the path. The clock runs inside R."""

import json
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.networks import Network, Unavailable
from benchmarks.timing import TimedOut, Timing, timed
from benchmarks.workloads import Row

SCRIPT = Path(__file__).with_suffix(".R")


@cache
def _start() -> tuple[float, str | None]:
    """The seconds that R takes to start and load dagitty, and the version that it loads."""
    if shutil.which("Rscript") is None:
        return 0, None
    command = ["Rscript", "-e", 'library(dagitty); cat(format(packageVersion("dagitty")))']
    seconds, reply = timed(lambda: subprocess.run(command, capture_output=True, text=True))
    return seconds, reply.stdout or None


def version() -> str | None:
    return _start()[1]


class Peer:
    tasks = ("separation",)

    def run(
        self, network: Network, task: str, rows: Sequence[Row], budget: float, timeout: float
    ) -> Timing:
        reply = _ask(network, timeout, task=task, rows=rows[:1000], budget=budget)
        return Timing(reply["seconds"] / len(reply["answers"]), reply["answers"])

    def close(self) -> None:
        """Each run's process has ended by itself."""


def missing_edge_basis(network: Network, timeout: float) -> tuple[float, list[Row]]:
    reply = _ask(network, timeout, task="missing_edge")
    return reply["seconds"], [(x, y, z) for x, y, *z in reply["answers"]]


def local_tests(network: Network, frame: Any, timeout: float) -> tuple[float, dict[str, Any]]:
    """The seconds, and by dagitty's statement, the estimate and its interval in Fisher's z."""
    columns = {f"v{v}": frame[v].tolist() for v in frame.columns}
    reply = _ask(network, timeout, task="local_tests", columns=columns)
    return reply["seconds"], reply["answers"]


def _ask(network: Network, timeout: float, **request: Any) -> Any:
    if version() is None:
        raise Unavailable("not installed")
    lines = [f"v{v}" for v in range(network.n)]
    lines += [f"v{v} [latent]" for v in network.latent.tolist()]
    lines += [f"v{u} -> v{v}" for u, v in network.directed.tolist()]
    lines += [f"v{u} <-> v{v}" for u, v in network.bidirected.tolist()]
    text = json.dumps({"graph": "\n".join(["dag {", *lines, "}"]), **request})
    timeout += _start()[0]  # the Python peers' imports do not count either
    try:
        reply = subprocess.run(
            ["Rscript", SCRIPT], input=text, capture_output=True, text=True, timeout=timeout
        )
    except subprocess.TimeoutExpired:
        raise TimedOut from None
    if reply.returncode:
        raise Unavailable(f"failed: {' '.join(reply.stderr.split())[:60]}")
    return json.loads(reply.stdout)
