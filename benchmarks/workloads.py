"""Seeded questions about a network."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

import fastsep as fs
from benchmarks.networks import Array, Lists, Network, Unavailable

Row: TypeAlias = tuple[int, int, list[int]]
# x, y, and z as a matrix in which -1 is no node.
Draft: TypeAlias = tuple[Array, Array, Array]
Drafter: TypeAlias = Callable[[Network, np.random.Generator, int], Draft]
WIDTH = 6


@dataclass(frozen=True)
class Questions:
    """Row i asks about `x[i]` and `y[i]`. A test is given `z[i]`, and a search must include it."""

    x: Array
    y: Array
    z: Lists

    @classmethod
    def from_rows(cls, rows: list[Row]) -> Questions:
        x, y, z = zip(*rows, strict=True)
        members = np.concatenate([np.array(nodes, np.int32) for nodes in z])
        return cls(np.array(x), np.array(y), Lists(np.cumsum([0, *map(len, z)]), members))

    def __len__(self) -> int:
        return len(self.x)

    def row(self, i: int) -> Row:
        return int(self.x[i]), int(self.y[i]), self.z[i].tolist()


def scattered(network: Network, rng: np.random.Generator, count: int) -> Draft:
    """Any two nodes, given up to six others."""
    x, y = rng.integers(network.n, size=(2, count))
    return x, y, _some_of(rng.integers(network.n, size=(count, WIDTH)), rng)


def nearby(network: Network, rng: np.random.Generator, count: int) -> Draft:
    """The ends of a walk of two to four steps, given some neighbours of x, as learners ask."""
    x = rng.integers(network.n, size=count)
    y = _walk(network.neighbours, x, rng.integers(2, 5, count), rng)
    around = _step(network.neighbours, x.repeat(WIDTH), rng).reshape(count, WIDTH)
    return x, y, _some_of(around, rng)


def screened(network: Network, rng: np.random.Generator, count: int) -> Draft:
    """Any two nodes, given the first six parents of x; half the time, one of them is left out."""
    x, y = rng.integers(network.n, size=(2, count))
    parents, slots = network.parents, np.arange(WIDTH)
    used = (slots < parents.sizes(x)[:, None]) & (slots >= rng.integers(2, size=(count, 1)))
    z = np.full((count, WIDTH), -1)
    z[used] = parents.members[(parents.starts[x][:, None] + slots)[used]]
    return x, y, z


def any_pair(network: Network, rng: np.random.Generator, count: int) -> Draft:
    x, y = rng.integers(network.n, size=(2, count))
    return x, y, np.full((count, WIDTH), -1)


def cause_and_effect(network: Network, rng: np.random.Generator, count: int) -> Draft:
    """Any node, and an ancestor up to eight steps above it."""
    y = rng.integers(network.n, size=count)
    x = _walk(network.parents, y, rng.integers(1, 9, count), rng)
    return x, y, np.full((count, WIDTH), -1)


MIXES: dict[str, list[Drafter]] = {
    "separation": [scattered, nearby, screened],
    "separator": [any_pair],
    "adjustment": [cause_and_effect],
}


def draw(network: Network, mix: list[Drafter], rng: np.random.Generator, count: int) -> Questions:
    """`count` rows from the kinds in `mix`, shuffled, with distinct and observed x and y."""
    drafts = [drafter(network, rng, 2 * count // len(mix) + 1) for drafter in mix]
    x, y, z = (np.concatenate(column) for column in zip(*drafts, strict=True))
    valid = np.flatnonzero((x != y) & ~np.isin(x, network.latent) & ~np.isin(y, network.latent))
    if not len(valid):
        raise Unavailable("the graph has no pair to ask about")
    chosen = rng.choice(valid, count, replace=len(valid) < count)
    x, y, z = x[chosen], y[chosen], np.sort(z[chosen])
    kept = (np.diff(z, prepend=-1) > 0) & (z != x[:, None]) & (z != y[:, None])
    return Questions(x, y, Lists(np.r_[0, kept.sum(axis=1).cumsum()], z[kept]))


def tight(network: Network, rng: np.random.Generator, count: int) -> Questions:
    """`count` tests given a minimal separator, from which half the time one node is missing."""
    pairs = draw(network, [_far_with_barred, _near_with_barred], rng, 2 * count)
    x, y = fs.NodeSets(pairs.x), fs.NodeSets(pairs.y)
    barred = fs.NodeSets(pairs.z.members, pairs.z.starts)
    cuts = fs.batch.find_separator(network.graph(), x, y, exclude=barred)
    if not len(separable := np.flatnonzero(cuts.found)):
        raise Unavailable("the graph has no pair that can be separated")
    chosen = rng.choice(separable, count, replace=len(separable) < count)
    sets = cuts.sets.take(chosen)
    is_short = (sets.sizes > 0) & (rng.random(count) < 0.5)
    missing = sets.offsets[:-1][is_short] + rng.integers(sets.sizes[is_short])
    z = Lists(np.r_[0, (sets.sizes - is_short).cumsum()], np.delete(sets.indices, missing))
    # A separator lies next to x, and a search must not know which end that is.
    ends = rng.permuted(np.stack((pairs.x[chosen], pairs.y[chosen])), axis=0)
    return Questions(ends[0], ends[1], z)


def _far_with_barred(network: Network, rng: np.random.Generator, count: int) -> Draft:
    x, y = rng.integers(network.n, size=(2, count))
    return x, y, _barred(network, x, y, rng)


def _near_with_barred(network: Network, rng: np.random.Generator, count: int) -> Draft:
    x = rng.integers(network.n, size=count)
    y = _walk(network.neighbours, x, rng.integers(2, 6, count), rng)
    return x, y, _barred(network, x, y, rng)


def _barred(network: Network, x: Array, y: Array, rng: np.random.Generator) -> Array:
    """Up to four parents and grandparents, which move a separator away from the parents."""
    steps = np.ones(len(x), int)
    above = [_walk(network.parents, end, k * steps, rng) for end in (x, y) for k in (1, 2)]
    return _some_of(np.column_stack(above), rng)


def pc_run(network: Network) -> Questions:
    """The questions, in order, that pgmpy's PC asks of a perfect oracle for the network."""
    try:
        import pandas
        from pgmpy.causal_discovery import PC
    except ModuleNotFoundError:
        raise Unavailable("pgmpy, which runs PC, is not installed") from None

    g, asked = network.graph(), []

    def oracle(x: int, y: int, z: tuple[int, ...], significance_level: float) -> bool:
        asked.append((int(x), int(y), list(map(int, z))))
        return fs.is_separated(g, *asked[-1])

    # PC reads only the column names of the data.
    observed = np.setdiff1d(np.arange(network.n), network.latent).tolist()
    data = pandas.DataFrame(np.zeros((2, len(observed))), columns=observed)
    PC(variant="orig", ci_test=oracle, show_progress=False).fit(data)
    return Questions.from_rows(asked)


def _some_of(z: Array, rng: np.random.Generator) -> Array:
    rows, width = z.shape
    return np.where(np.arange(width) < rng.integers(width + 1, size=(rows, 1)), z, -1)


def _step(lists: Lists, at: Array, rng: np.random.Generator) -> Array:
    """A random member of each node's list; a node with an empty list stays."""
    moved, able = at.copy(), lists.sizes(at) > 0
    moved[able] = lists.members[lists.starts[at[able]] + rng.integers(lists.sizes(at[able]))]
    return moved


def _walk(lists: Lists, at: Array, steps: Array, rng: np.random.Generator) -> Array:
    for taken in range(steps.max()):
        at = np.where(taken < steps, _step(lists, at, rng), at)
    return at
