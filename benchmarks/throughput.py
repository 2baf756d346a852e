"""The time a question, beside other tools."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from benchmarks import ours, workloads
from benchmarks.networks import Network, Unavailable
from benchmarks.peers import PEERS
from benchmarks.run import Record, Run, cross_check
from benchmarks.timing import REPEATS, Child
from benchmarks.workloads import MIXES, Questions, Row

REAL = ["alarm", "andes", "munin", "gene_ontology_is_a", "git_commits"]
SCALING = [f"{shape}-{10**power}" for shape in ("wide", "deep") for power in range(2, 7)]
SOME = [
    "alarm",
    "munin",
    "gene_ontology_is_a",
    "wide-10000",
    "deep-10000",
    "wide-100000",
    "deep-100000",
]
MICRO = 1e6
# What each workload asks. Tight questions are separations too.
TASKS = {"separation": "separation", "tight": "separation"} | {task: task for task in MIXES}
FEW = 16


def compare(name: str, run: Run) -> Iterator[Record]:
    def measure(network: Network) -> Iterator[Record]:
        yield against_peers(run, TASKS[name], *workload(run, network, name))

    return run.each_graph(REAL + SCALING, measure)


def few(run: Run) -> Iterator[Record]:
    def measure(network: Network) -> Iterator[Record]:
        g, draws = network.graph(), workload(run, network, "separation")[1]
        seconds, answers = ours.short_batches(g, draws, FEW)
        peer = run.verify(
            "ciflypy", network, "separation", *sample(run, network, draws[-1], answers)
        )
        yield {
            "fastsep": seconds * MICRO,
            "ciflypy": peer.seconds * MICRO,
            "gain": peer.seconds / seconds,
        }

    return run.each_graph(SOME, measure)


def pc_replay(run: Run) -> Iterator[Record]:
    def measure(network: Network) -> Iterator[Record]:
        learner = Child()
        try:
            asked = learner.call(6 * run.timeout, workloads.pc_run, network)
        finally:
            learner.close()
        record = against_peers(run, "separation", network, [asked] * (REPEATS + 1))
        yield {"questions": len(asked), **record}

    return run.each_graph(["alarm", "win95pts", "wide-25"], measure)


def bidirected(run: Run) -> Iterator[Record]:
    def measure(whole: Network) -> Iterator[Record]:
        for task in MIXES:
            dag, draws = workload(run, whole, task)
            (plain, _), (mixed, peer) = (
                checked_by_cifly(run, task, network, draws)
                for network in (dag, dag.with_bidirected(run.rng()))
            )
            yield {
                "task": task,
                "as it is": plain * MICRO,
                "with <->": mixed * MICRO,
                "slowdown": mixed / plain,
                "ciflypy with <->": peer * MICRO,
                "gain": peer / mixed,
            }

    return run.each_graph(SOME, measure)


def workload(run: Run, network: Network, name: str) -> tuple[Network, list[Questions]]:
    """The graph for a workload, a batch to warm up on, and a fresh batch for each timed call."""
    rng = run.rng()
    if TASKS[name] != "separation":
        network = network.with_latents(rng)
    count = run.sized(512 * int(np.clip(400_000 // network.n, 4, 128)), tiny=512)
    sizes = [max(512, count // 4)] + [count] * REPEATS
    if name == "tight":
        return network, [workloads.tight(network, rng, size) for size in sizes]
    return network, [workloads.draw(network, MIXES[name], rng, size) for size in sizes]


def sample(
    run: Run, network: Network, questions: Questions, answers: Any
) -> tuple[list[Row], list[Any]]:
    """Random rows of a batch for the peers, with fastsep's answers to them."""
    most = min(len(questions), max(256, 20_000_000 // network.n), 20_000)
    chosen = run.rng().choice(len(questions), most, replace=False).tolist()
    return [questions.row(i) for i in chosen], [ours.answer_at(answers, i) for i in chosen]


def checked_by_cifly(
    run: Run, task: str, network: Network, draws: Sequence[Questions]
) -> tuple[float, float]:
    """The seconds a question of fastsep's batches, and of ciflypy."""
    seconds, answers = ours.batches(network.graph(), task, draws)
    peer = run.verify("ciflypy", network, task, *sample(run, network, draws[-1], answers))
    return seconds, peer.seconds


def against_peers(run: Run, task: str, network: Network, draws: Sequence[Questions]) -> Record:
    g = network.graph()
    seconds, answers = ours.batches(g, task, draws)
    rows, expected = sample(run, network, draws[-1], answers)
    singly = ours.singles(g, task, rows, run.budget)
    cross_check(f"fastsep's single call, {task} in {network.name}", rows, singly.answers, expected)
    record: Record = {"fastsep": seconds * MICRO, "fastsep, singly": singly.seconds * MICRO}
    asked, times = {"fastsep": len(draws[-1]), "fastsep, singly": len(singly.answers)}, {}
    for peer in (peer for peer in run.peers if task in PEERS[peer].tasks):
        try:
            timing = run.ask(peer, network, task, rows, expected)
            record[peer], asked[peer] = timing.seconds * MICRO, len(timing.answers)
            times[peer] = timing.seconds
        except Unavailable as reason:
            record[peer] = str(reason)
    if not times:
        raise Unavailable("no time, as no other tool answered to check it")
    textbook = times.pop("Bayes-ball", None)
    if times:
        record["gain"] = min(times.values()) / seconds
    if textbook:
        record["gain over Bayes-ball"] = textbook / seconds
    return {**record, "details": {"questions asked": asked}}


separation, tight, separator, adjustment = (partial(compare, name) for name in TASKS)
