"""Separation queries as pipelines have them: by name, in tables, in Parquet and from Node."""

import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

import fastsep as fs
from benchmarks import ours, workloads
from benchmarks.networks import Network, Unavailable
from benchmarks.resources import STATUS
from benchmarks.run import Disagreement, Record, Run
from benchmarks.throughput import MICRO, sample
from benchmarks.timing import REPEATS, timed, typical
from benchmarks.transports import TASK, loopback_client
from benchmarks.workloads import Questions

NODE_CLIENT = Path(__file__).with_name("node_client.mjs")
NODE_MODULES = Path(__file__).parents[1] / "examples" / "node" / "node_modules"
# A child's own peak, which `getrusage` would mix up with that of its parent.
COMMAND = f"""
import atexit, pathlib
from fastsep.cli import main
atexit.register(lambda: print(pathlib.Path("{STATUS}").read_text()))
main()
"""


class Named:
    """A network with text for names, and checked questions about it."""

    def __init__(self, run: Run, network: Network) -> None:
        self._run, self._network, self._rng = run, network.as_dag(), run.rng()
        self.nodes = [f"variable_{v}" for v in range(self._network.n)]
        edges = [(self.nodes[u], self.nodes[v]) for u, v in self._network.directed.tolist()]
        self.graph, self._labels = fs.Graph(edges, nodes=self.nodes), pa.array(self.nodes)
        self._numbered, self._is_checked = self._network.graph(), False

    def draw(self, rows: int) -> tuple[Questions, Any]:
        """New questions, with their answers by position. ciflypy checks some of the first."""
        asked = workloads.draw(self._network, workloads.MIXES[TASK], self._rng, rows)
        answers = ours.batch_call(self._numbered, TASK, asked)()
        if not self._is_checked:
            some = sample(self._run, self._network, asked, answers)
            self._run.verify("ciflypy", self._network, TASK, *some)
            self._is_checked = True
        return asked, answers

    def table(self, asked: Questions, encode: Callable[[Any], Any] = lambda text: text) -> Any:
        x, y, z = (encode(self._labels.take(at)) for at in (asked.x, asked.y, asked.z.members))
        return pa.table({"x": x, "y": y, "given": pa.ListArray.from_arrays(asked.z.starts, z)})


def _require_same(answers: Any, expected: Any, who: str) -> None:
    if not np.array_equal(answers, expected):
        raise Disagreement(f"{who} changes the answers")


def names(run: Run) -> Iterator[Record]:
    import pandas
    import polars

    def measure(network: Network) -> Iterator[Record]:
        named, rows = Named(run, network), run.sized(400_000, tiny=512)
        g, table = named.graph, named.table
        forms: dict[str, Callable[[Questions], Any]] = {
            "positions": lambda q: {
                "x": fs.NodeSets(q.x),
                "y": fs.NodeSets(q.y),
                "given": fs.NodeSets(q.z.members, q.z.starts),
            },
            "Arrow": lambda q: {"table": table(q)},
            "categories": lambda q: {"table": table(q, pa.Array.dictionary_encode)},
            "polars": lambda q: {"table": polars.DataFrame(table(q))},
            "pandas": lambda q: {"table": table(q).to_pandas(types_mapper=pandas.ArrowDtype)},
            "Python lists": lambda q: table(q).to_pydict(),
        }
        seconds: dict[str, list[float]] = {form: [] for form in (*forms, "to_arrow", "to_frame")}
        for _ in range(REPEATS + 1):
            asked, expected = named.draw(rows)
            for form, make in forms.items():
                took, answers = timed(_ask, g, make(asked))
                _require_same(answers, expected, form)
                seconds[form].append(took)
            sets = forms["positions"](asked)["given"]
            for back in fs.to_arrow, fs.to_frame:
                seconds[back.__name__].append(timed(back, g, sets)[0])
            _require_same(
                fs.to_arrow(g, sets)["set"][-1].as_py(),
                table(asked)["given"][-1].as_py(),
                "to_arrow",
            )
        yield {form: statistics.median(took[1:]) / rows * MICRO for form, took in seconds.items()}

    return run.each_graph(["munin", "wide-100000"], measure)


def _ask(g: fs.Graph, columns: dict[str, Any]) -> Any:
    return fs.batch.is_separated(g, **columns, threads=1)


def parquet_batch(run: Run) -> Iterator[Record]:
    def measure(network: Network) -> Iterator[Record]:
        if not STATUS.exists():
            raise Unavailable("the peak of memory is read from Linux's /proc")
        named, parts = Named(run, network), []
        with tempfile.TemporaryDirectory() as folder:
            graph, asked, out = (Path(folder, name) for name in ("g.npz", "q.parquet", "a.parquet"))
            fs.write(named.graph, graph)
            with parquet.ParquetWriter(asked, named.table(named.draw(8)[0]).schema) as writer:
                for _ in range(run.sized(10, tiny=1)):
                    questions, answers = named.draw(run.sized(1_000_000, tiny=512))
                    writer.write_table(named.table(questions))
                    parts.append(answers)
            expected, repeats = np.concatenate(parts), run.sized(REPEATS, tiny=1)
            reading = typical(lambda: len(parquet.read_table(asked)))[0]
            for options in (), ("--answers-only",):
                command = "batch", graph, asked, "--output", out, *options
                runs = [timed(_fastsep, *command) for _ in range(repeats + 1)][1:]
                _require_same(parquet.read_table(out)["separated"], expected, "Parquet")
                seconds = statistics.median(took for took, _ in runs)
                peaks = re.findall(r"VmHWM:\s*(\d+) kB", "".join(status for _, status in runs))
                yield {
                    "rows": len(expected),
                    "options": " ".join(options),
                    "fastsep batch": seconds,
                    "peak, GB": max(map(int, peaks)) * 1024 / 1e9,
                    "read_table": reading,
                    "times that": seconds / reading,
                }

    return run.each_graph(["munin"], measure)


def _fastsep(*arguments: object) -> str:
    return subprocess.check_output([sys.executable, "-c", COMMAND, *map(str, arguments)], text=True)


def node(run: Run) -> Iterator[Record]:
    def measure(network: Network) -> Iterator[Record]:
        if not (shutil.which("node") and NODE_MODULES.is_dir()):
            raise Unavailable("needs node, and `npm install` in examples/node")
        named = Named(run, network)
        asked, expected = named.draw(run.sized(400_000, tiny=512))
        rows = {
            "positions": [
                dict(zip(("x", "y", "given"), asked.row(i), strict=True)) for i in range(len(asked))
            ],
            "names": named.table(asked).to_pylist(),
        }
        rates, digest = {}, client.put(named.graph).digest
        with tempfile.TemporaryDirectory() as folder:
            for way, cells in rows.items():
                (path := Path(folder, "rows.json")).write_text(json.dumps(cells))
                command = [
                    "node",
                    NODE_CLIENT,
                    client.endpoint,
                    digest,
                    way,
                    path,
                    REPEATS,
                ]
                result = json.loads(subprocess.check_output(list(map(str, command))))
                _require_same(result["answers"], expected, f"Node, by {way},")
                rates[way] = len(asked) / statistics.median(result["seconds"]) / 1e6
        yield {**rates, "names / positions": rates["names"] / rates["positions"]}

    with loopback_client() as client:
        yield from run.each_graph(["munin", "wide-100000"], measure)
