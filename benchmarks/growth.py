"""Single questions that are large themselves, or that have many candidates, each at two sizes."""

from collections.abc import Callable, Iterator
from itertools import islice
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

import fastsep as fs
from benchmarks.run import Disagreement, Record, Run
from benchmarks.timing import typical

BAND_WIDTH = 8
GRIDS = 8


class Case(NamedTuple):
    ask: Callable[[], Any]
    is_right: Callable[[Any], bool]


def least_cost(n: int, rng: np.random.Generator) -> Case:
    """Each node is a child of the few before it, so the separators are the runs of that length."""
    heads = np.repeat(np.arange(n), BAND_WIDTH)
    tails = heads - np.tile(np.arange(1, BAND_WIDTH + 1), n)
    g, costs = fs.Graph.from_arrays(n, tails[tails >= 0], heads[tails >= 0]), 0.01 + rng.random(n)
    first = 1 + int(np.convolve(costs[1:-1], np.ones(BAND_WIDTH), "valid").argmin())
    return Case(
        lambda: fs.find_separator(g, 0, n - 1, method="minimum", costs=costs),
        lambda found: found == set(range(first, first + BAND_WIDTH)),
    )


def instruments(n: int, rng: np.random.Generator) -> Case:
    """From the middle of a grid to the next node, and to the last, which seldom has any."""
    side = isqrt(n)
    at = np.arange(side * side).reshape(side, side)
    tails, heads = np.r_[at[:, :-1].flat, at[:-1].flat], np.r_[at[:, 1:].flat, at[1:].flat]
    x = int(at[side // 2, side // 2])
    outcomes = x + 1, at.size - 1
    halves = (np.setdiff1d(at[rng.random(at.shape) < 0.5], [x, *outcomes]) for _ in range(GRIDS))
    grids = [fs.Graph.from_arrays(at.size, tails, heads, latent=half) for half in halves]
    asked = [(g, x, y) for g in grids for y in outcomes]
    return Case(
        lambda: [(*row, *each) for row in asked for each in islice(fs.instruments(*row), 3)],
        lambda found: all(fs.is_instrument(*row) for row in found),
    )


def back_door(n: int, rng: np.random.Generator) -> Case:
    g = _chain(n)
    return Case(lambda: fs.is_backdoor_set(g, range(0, n - 1, 2), n - 1, []), bool)


def identify(n: int, rng: np.random.Generator) -> Case:
    g, given = _chain(n), range(3, n - 1, 6)
    return Case(
        lambda: fs.identify(g, 0, n - 1, given),
        lambda found: isinstance(found, fs.Formula) and found.given == tuple(given),
    )


def separators(n: int, rng: np.random.Generator) -> Case:
    """Each path has one inner node, so there is one separator, and the listing must show that."""
    inner = np.arange(2, n)
    g = fs.Graph.from_arrays(n, np.tile(inner, 2), np.repeat([0, 1], n - 2))
    return Case(
        lambda: list(fs.minimal_separators(g, 0, 1)), lambda found: found == [set(range(2, n))]
    )


CASES = {
    "least cost on a band": least_cost,
    "first three instruments on grids": instruments,
    "back door of n/2 treatments": back_door,
    "identify with n/6 given": identify,
    "separators of parallel paths": separators,
}


def growth(run: Run) -> Iterator[Record]:
    n = run.sized(2000, tiny=30)
    for name, case in CASES.items():
        small, large = (_checked(name, case(size, run.rng())) for size in (n, 10 * n))
        times = {"ms": small * 1e3, "ms at 10 times": large * 1e3, "growth": large / small}
        yield {"question": name, "nodes": n, **times}


def _checked(name: str, case: Case) -> float:
    seconds, answer = typical(case.ask)
    if not case.is_right(answer):
        raise Disagreement(f"{name}: fastsep's answer is not the one that the shape has")
    return seconds


def _chain(n: int) -> fs.Graph:
    return fs.Graph.from_arrays(n, np.arange(n - 1), np.arange(1, n))
