"""fastsep's runner. It uses only the public API, on one thread unless told otherwise."""

import statistics
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

import fastsep as fs
from benchmarks.timing import Timing, one_by_one, timed
from benchmarks.workloads import Questions
from fastsep.queries.asking import GraphLike


def batch_call(
    g: GraphLike, task: str, questions: Questions, threads: int | None = 1
) -> partial[Any]:
    x, y = fs.NodeSets(questions.x), fs.NodeSets(questions.y)
    z = fs.NodeSets(questions.z.members, questions.z.starts)
    if task == "separation":
        return partial(fs.batch.is_separated, g, x, y, z, threads=threads)
    find = fs.batch.find_separator if task == "separator" else fs.batch.find_adjustment_set
    return partial(find, g, x, y, include=z if len(z.indices) else None, threads=threads)


def batches(
    g: GraphLike, task: str, draws: Sequence[Questions], threads: int | None = 1
) -> tuple[float, Any]:
    """The median seconds a question over all draws but the first, and the last one's answers."""
    batch_call(g, task, draws[0], threads)()
    seconds = []
    for questions in draws[1:]:
        spent, answers = timed(batch_call(g, task, questions, threads))
        seconds.append(spent / len(questions))
    return statistics.median(seconds), answers


def short_batches(g: GraphLike, draws: Sequence[Questions], rows: int) -> tuple[float, Any]:
    """`batches` of separations, with a call for each few `rows`."""

    def ask_each(parts: Sequence[Any]) -> list[Any]:
        return [fs.batch.is_separated(g, x, y, z) for x, y, z in parts]

    seconds = []
    for questions in draws:
        x, y, z = batch_call(g, "separation", questions).args[1:]
        parts = [
            (x[i : i + rows], y[i : i + rows], z[i : i + rows]) for i in range(0, len(x), rows)
        ]
        spent, answers = timed(ask_each, parts)
        seconds.append(spent / len(questions))
    return statistics.median(seconds[1:]), np.concatenate(answers)


def singles(g: fs.Graph, task: str, rows: Sequence[Any], budget: float) -> Timing:
    if task == "separation":
        return one_by_one(partial(fs.is_separated, g), rows, budget)
    find = fs.find_separator if task == "separator" else fs.find_adjustment_set
    return one_by_one(lambda x, y, z: find(g, x, y, include=z), rows, budget)


def answer_at(answers: Any, i: int) -> bool | set[int] | None:
    """One answer of a batch, in the form that the peers' runners give."""
    if isinstance(answers, fs.SetAnswers):
        return set(answers.sets[i].tolist()) if answers.found[i] else None
    return bool(answers[i])
