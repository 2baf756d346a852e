"""Clocks, and the child processes that give a time-out its teeth."""

from __future__ import annotations

import multiprocessing
import statistics
import time
from collections.abc import Callable, Sequence
from multiprocessing.pool import Pool
from typing import Any, NamedTuple, TypeVar

from benchmarks.networks import Unavailable

T = TypeVar("T")
REPEATS = 3


class Timing(NamedTuple):
    """The seconds that one question took, and the answers to those that were asked."""

    seconds: float
    answers: Sequence[Any]


class TimedOut(Unavailable):
    def __str__(self) -> str:
        return "time-out"


def timed(call: Callable[..., T], *arguments: Any) -> tuple[float, T]:
    start = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - start, result


def typical(call: Callable[..., T], *arguments: Any) -> tuple[float, T]:
    """The median seconds of a few calls after an untimed one, and that one's result."""
    result = call(*arguments)
    return statistics.median(timed(call, *arguments)[0] for _ in range(REPEATS)), result


def wants_more(answered: int, spent: float, budget: float) -> bool:
    """Questions differ widely in cost, so a tool that has answered few gets longer."""
    return answered < 3 or spent < (4 * budget if answered < 30 else budget)


def one_by_one(ask: Callable[..., Any], rows: Sequence[Any], budget: float) -> Timing:
    """Ask the rows in order until `budget` seconds are spent, after the last one as a warm-up."""
    ask(*rows[-1])
    answers: list[Any] = []
    spent = 0.0
    while len(answers) < len(rows) and wants_more(len(answers), spent, budget):
        block = rows[len(answers) : len(answers) + len(answers) // 4 + 1]
        start = time.perf_counter()
        answers += [ask(*row) for row in block]
        spent += time.perf_counter() - start
    return Timing(spent / len(answers), answers)


class Child:
    """A Python process that runs calls. One that is not done in time is ended, and replaced."""

    def __init__(self, warm_up: Callable[[], object] = object) -> None:
        self._warm_up = warm_up
        self._pool: Pool | None = None

    def call(self, timeout: float, function: Callable[..., T], *arguments: Any) -> T:
        if self._pool is None:
            self._pool = multiprocessing.get_context("spawn").Pool(1)
            self._pool.apply(self._warm_up)
        try:
            return self._pool.apply_async(function, arguments).get(timeout)
        except multiprocessing.TimeoutError:
            self.close()
            raise TimedOut from None

    def close(self) -> None:
        if self._pool is not None:
            self._pool.terminate()
            self._pool.join()
            self._pool = None
