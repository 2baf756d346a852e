"""The wait for the first answer in a new process, with an empty cache of kernels and a full one."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import fastsep as fs
from benchmarks.run import Disagreement, Record, Run
from benchmarks.timing import timed
from tests.servers import FASTSEP, Server, until

DIAGRAM = "dag { C -> A -> B -> D; C -> D }"
ROWS = 1000


def startup(run: Run) -> Iterator[Record]:
    """A tiny run keeps the user's cache, as it only shows that all runs."""
    with tempfile.TemporaryDirectory() as folder:
        diagram = Path(folder, "graph.dagitty")
        diagram.write_text(DIAGRAM)

        def empty_cache() -> dict[str, str]:
            return {} if run.tiny else {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)}

        seconds = {"first run": _separated(diagram, cache := empty_cache(), "B,C")}
        warm = [_separated(diagram, cache, "B,C") for _ in range(run.sized(7, 1))]
        seconds["first run that shows an open path"] = _separated(diagram, empty_cache(), "B")
        seconds["new server"], seconds["new server, all kernels"] = _serve(diagram, empty_cache())
        flags = run.sized([], tiny=["--this-processor"])
        seconds["fastsep compile"] = timed(_fastsep, cache := empty_cache(), "compile", *flags)[0]
        restarts = [_serve(diagram, cache)[0] for _ in range(run.sized(3, 1))]
        seconds["new server after it"] = statistics.median(restarts)
    unit = statistics.median(warm)
    for case, wait in {"warm `fastsep separated`": unit, **seconds}.items():
        yield {"case": case, "seconds": wait, "in warm runs": wait / unit}


def _fastsep(cache: dict[str, str], *arguments: str) -> bytes:
    return subprocess.check_output([FASTSEP, *arguments], env=os.environ | cache)


def _separated(diagram: Path, cache: dict[str, str], given: str) -> float:
    question = "-x", "A", "-y", "D", "--given", given, "--json"
    seconds, reply = timed(_fastsep, cache, "separated", str(diagram), *question)
    if json.loads(reply)["separated"] != (given == "B,C"):
        raise Disagreement(f"`fastsep separated` is wrong about A and D given {given} in {DIAGRAM}")
    return seconds


def _serve(diagram: Path, cache: dict[str, str]) -> tuple[float, float]:
    """The seconds from a server's start to its first adjustment sets, and to having all kernels."""
    connect, start = fs.connect, time.perf_counter()  # the client's imports are not the server's
    with Server(diagram, env=cache) as server, connect(server.address) as client:
        g = client.get(diagram.stem)
        answers = fs.batch.find_adjustment_set(g, ["A"] * ROWS, "D")
        first = time.perf_counter() - start
        if answers.sets.indices.tolist() != [g.nodes.index("C")] * ROWS:
            raise Disagreement(f"the server does not adjust for C in {DIAGRAM}")
        until(lambda: server.events("compiled"), 600)
        return first, time.perf_counter() - start
