"""Every public query through every interface, to show where users wait longest."""

import inspect
import itertools
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet

import fastsep as fs
from benchmarks import workloads
from benchmarks.networks import Network, Unavailable
from benchmarks.run import Disagreement, Record, Run
from benchmarks.timing import TimedOut, one_by_one, timed
from benchmarks.transports import loopback_client
from fastsep.backend.query import QUERIES, Query
from fastsep.remote.client import Client

GRAPHS = ["alarm", "deep-10000"]
# A batch grows from the fewest rows until it takes this long, or has the most.
FEWEST_ROWS, MOST_ROWS, BATCH_SECONDS = 512, 32_768, 0.05
FIRST_ITEMS = 10  # of a listing
TIMEOUTS_A_QUERY = 6  # for all its figures
# The command for one question, after `fastsep`. Other queries have none, or only `fastsep batch`.
COMMANDS = {
    "adjustment_sets": "adjust {file} -x {x} -y {y} --limit {limit}",
    "ancestors": "related {file} ancestors -x {x}",
    "anterior": "related {file} anterior -x {x}",
    "are_equivalent": "equivalent {file} {file}",
    "chain_components": "factors {file} --components",
    "count_dags": "members {file}",
    "descendants": "related {file} descendants -x {x}",
    "distance": "compare {file} {file} --metric {metric} -x {treatments}",
    "do_rule_applies": "rule {file} -x {x} -y {y}",
    "factorization": "factors {file}",
    "find_adjustment_set": "adjust {file} -x {x} -y {y} --method {method}",
    "find_frontdoor_set": "frontdoor {file} -x {x} -y {y} --method {method}",
    "find_separator": "separator {file} -x {x} -y {y} --method {method}",
    "find_sequential_backdoor": "sequential {file} -x {x} -y {y}",
    "identify": "identify {file} -x {x} -y {y}",
    "implied_independencies": "independencies {file} --limit {limit}",
    "instruments": "instruments {file} -x {x} -y {y} --limit {limit}",
    "intervene": "transform {file} intervened -x {x}",
    "intervention_diagram": "transform {file} diagram -x {x}",
    "is_separated": "separated {file} -x {x} -y {y}",
    "latent_projection": "transform {file} projection",
    "markov_blanket": "related {file} blanket -x {x}",
    "moralize": "transform {file} moral",
    "open_paths": "paths {file} -x {x} -y {y} --limit {limit}",
    "to_cpdag": "transform {file} cpdag",
    "to_dag": "transform {file} dag",
    "to_mag": "transform {file} mag",
    "to_pag": "transform {file} pag",
}
# The queries that say nothing new of a DAG.
OF_CLASSES = (
    "count_dags",
    "member_dags",
    "orient",
    "sample_dags",
    "to_dag",
    "possible_ancestors",
    "possible_descendants",
    "possible_parent_sets",
)
WITHOUT_LATENTS = ("distance", "factorization")


@dataclass
class Subject:
    """A graph, in each place where it can be asked."""

    local: fs.Graph
    client: Client
    file: Path

    def __post_init__(self) -> None:
        fs.write(self.local, self.file)

    @cached_property
    def remote(self) -> Any:
        return self.client.put(self.local)


def every_query(run: Run) -> Iterator[Record]:
    def measure(whole: Network) -> Iterator[Record]:
        if whole.n < 3:
            raise Unavailable("an instrument takes three nodes")
        network = whole.with_latents(run.rng())
        with_latents = Subject(network.graph(), client, folder / "latent.npz")
        observed = Subject(whole.graph(), client, folder / "observed.npz")
        cpdag = Subject(fs.to_cpdag(observed.local), client, folder / "cpdag.npz")
        subjects = dict.fromkeys(OF_CLASSES, cpdag) | dict.fromkeys(WITHOUT_LATENTS, observed)
        columns = _columns(run, network, with_latents.local)
        for name in sorted(QUERIES.keys() & set(fs.__all__)):
            subject = subjects.get(name, with_latents)
            for options in _variants(QUERIES[name]):
                title = " ".join([name, *options.values()])
                try:
                    with _time_limit(run.timeout * TIMEOUTS_A_QUERY):
                        figures = _figures(run, name, subject, columns, options)
                except (TimedOut, fs.LimitExceeded) as reason:
                    figures = {"note": str(reason)}
                yield {"task": title, **figures}

    with loopback_client() as client, tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        yield from run.each_graph(GRAPHS, measure)


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Stop the work as Ctrl-C would. A child process could not share the graphs and the client."""

    def stop(*_: object) -> None:
        raise TimedOut

    before = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def _variants(query: Query[Any]) -> list[dict[str, str]]:
    """Each method or metric has kernels of its own. Other options keep their defaults."""
    for name in ("method", "metric"):
        if name in query.options:
            return [{name: value} for value in query.options[name].values]
    return [{}]


def _columns(run: Run, network: Network, g: fs.Graph) -> dict[str, fs.NodeSets]:
    """Causes and effects. A set to test is a minimal adjustment set, if there is one."""
    count = run.sized(4 * MOST_ROWS, tiny=256)
    pairs = workloads.draw(network, workloads.MIXES["adjustment"], run.rng(), count)
    x, y = fs.NodeSets(pairs.x), fs.NodeSets(pairs.y)
    z = fs.batch.find_adjustment_set(g, x, y).sets
    history = np.insert(z.indices, z.offsets[1:], pairs.x)
    others = run.rng().integers(network.n, size=count)
    while (is_taken := (others == pairs.x) | (others == pairs.y)).any():
        others = (others + is_taken) % network.n
    return {
        "x": x,
        "y": y,
        "z": z,
        "history": fs.NodeSets(history, z.offsets + np.arange(count + 1)),
        "instrument": fs.NodeSets(others),
    }


def _required(function: Callable[..., Any]) -> list[str]:
    _, *parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.default is each.empty]


def _figures(
    run: Run,
    name: str,
    subject: Subject,
    columns: Mapping[str, fs.NodeSets],
    options: Mapping[str, str],
) -> Record:
    required = _required(getattr(fs, name))
    if name == "is_instrument":
        columns = {**columns, "z": columns["instrument"]}
    own = {title: columns[title] for title in required if title in columns}
    others = {"h": subject.local, "guess": subject.local, "rule": 2, "arrows": [], "count": 100}
    fixed = {title: others[title] for title in required if title in others} | dict(options)
    if name == "distance":  # all pairs of a large graph are a job of their own, in `distances.py`
        fixed["treatments"] = int(columns["x"][0][0])
    if "seed" in inspect.signature(getattr(fs, name)).parameters:
        fixed["seed"] = run.seed
    record = _singly(run, name, subject, own, fixed)
    if name in COMMANDS:
        first = {title: column[0][0] for title, column in own.items()}
        words = COMMANDS[name].split()
        fields = {"file": subject.file, "limit": FIRST_ITEMS, **first, **fixed}
        record["command, s"] = _command(run, [word.format(**fields) for word in words])
    if own and hasattr(fs.batch, name):
        record |= _in_batches(run, name, subject, own, fixed)
    return record


def _singly(
    run: Run, name: str, subject: Subject, columns: Mapping[str, fs.NodeSets], fixed: Any
) -> Record:
    def ask(g: Any, arguments: dict[str, Any]) -> Any:
        answer = getattr(fs, name)(g, **arguments, **fixed)
        return (
            list(itertools.islice(answer, FIRST_ITEMS)) if isinstance(answer, Iterator) else answer
        )

    count = run.sized(200, tiny=3)
    rows = [({title: c[i].tolist() for title, c in columns.items()},) for i in range(count)]
    here = one_by_one(partial(ask, subject.local), rows, run.budget / 4)
    there = one_by_one(partial(ask, subject.remote), rows, run.budget / 4)
    if any(a != b for a, b in zip(here.answers, there.answers, strict=False)):
        raise Disagreement(f"a server changes the answers of {name}")
    return {"single, µs": here.seconds * 1e6, "single by gRPC, µs": there.seconds * 1e6}


def _in_batches(
    run: Run, name: str, subject: Subject, columns: Mapping[str, fs.NodeSets], fixed: Any
) -> Record:
    def ask(g: Any, start: int, rows: int) -> Any:
        part = {title: column[start : start + rows] for title, column in columns.items()}
        return getattr(fs.batch, name)(g, **part, **fixed)

    rows = run.sized(FEWEST_ROWS, tiny=64)
    ask(subject.local, 0, rows)  # loads the kernels
    while timed(ask, subject.local, 0, rows)[0] < BATCH_SECONDS and rows < run.sized(MOST_ROWS, 0):
        rows *= 4
    ask(subject.remote, 0, rows)
    here, expected = timed(ask, subject.local, rows, rows)
    there, answers = timed(ask, subject.remote, rows, rows)
    table = fs.to_arrow(subject.local, expected)
    if fs.to_arrow(subject.local, answers) != table:
        raise Disagreement(f"a server changes the answers of batch.{name}")

    questions, output = (subject.file.with_name(f"{n}.parquet") for n in ("questions", "answers"))
    asked = {t: fs.to_arrow(subject.local, c[rows : 2 * rows])["set"] for t, c in columns.items()}
    pyarrow.parquet.write_table(pyarrow.table(asked), questions)
    flags = [f"--{option}={value}" for option, value in fixed.items()]
    words = [
        "batch",
        subject.file,
        questions,
        "--query",
        name,
        *flags,
        "--answers-only",
        "-o",
        output,
    ]
    command = _command(run, words)
    if not run.tiny and pyarrow.parquet.read_table(output).columns != table.columns:
        raise Disagreement(f"the command changes the answers of batch.{name}")
    return {
        "rows": rows,
        "batch, µs a row": here / rows * 1e6,
        "batch by gRPC, µs a row": there / rows * 1e6,
        "batch command, s": command,
    }


def _command(run: Run, words: list[Any]) -> float | str:
    """The seconds of a command, which may say no with status 1. Tiny runs start no process."""
    if run.tiny:
        return "not run"
    command = [sys.executable, "-m", "fastsep", *map(str, words)]
    seconds, result = timed(lambda: subprocess.run(command, capture_output=True, text=True))
    if result.returncode > 1:
        raise Disagreement(f"fastsep {words[0]} fails: {result.stderr}")
    return seconds
