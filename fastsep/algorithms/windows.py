"""The last few steps of a stationary graph, with all that its infinite past implies for them.

The past bears on a window only through which of the window's nodes have a common cause in it. That
cause may lie far deeper than the longest lag: with lags of 24 and 23, 529 steps back. So the past
is never unrolled. A search finds which pairs of variables share an ancestor at each gap in time,
and those are finitely many.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fastsep.algorithms.links import components
from fastsep.core.arrays import Bools, Int64s, offsets_of
from fastsep.core.edges import Ends, ends_of, joined
from fastsep.core.errors import LimitExceeded

# The most cells of a table over pairs, at a byte each.
MAX_PAIRS = 1 << 29
# The links that enter a window are paired with its past a few at a time, so this may be larger.
_MAX_ENTERING_PAIRS = 1 << 33
_CELLS_AT_ONCE = 1 << 24
# The cells of a table that takes about as long to search as a tiny one.
_SMALL_TABLE = 1 << 18
# The most nodes and links in the steps of a window.
MAX_WINDOW = 50_000_000
_STEPS_AT_ONCE = 1 << 20
# With fewer children, a latent node would be no smaller than the `<->` edges among them.
_LEAST_CHILDREN = 4


class LaggedLinks(NamedTuple):
    """Link i joins `source[i]` at time t - `lag[i]` with `target[i]` at time t."""

    source: Int64s
    target: Int64s
    lag: Int64s


class Window(NamedTuple):
    """The variables at each step, the oldest step first, and then `causes` latent nodes."""

    causes: int
    directed: Ends
    bidirected: Ends


class Stationary:
    """The links of n variables, which hold at every time. Those of lag 0 make no cycle."""

    def __init__(self, n: int, directed: LaggedLinks, bidirected: LaggedLinks) -> None:
        self.n, self.directed, self.bidirected = n, directed, bidirected
        # In the past, each `<->` link is a variable of its own that causes both ends.
        causes = np.arange(n, n + len(bidirected.lag))
        self._width = n + len(causes)
        self._arrows = LaggedLinks(
            np.concatenate((directed.source, causes, causes)),
            np.concatenate((directed.target, bidirected.source, bidirected.target)),
            np.concatenate((directed.lag, np.zeros_like(causes), bidirected.lag)),
        )
        self.longest_lag = int(self._arrows.lag.max(initial=0))

    def window(self, p: int) -> Window:
        """The times t - p to t."""
        if (size := (p + 1) * (self._width + len(self.directed.lag))) > MAX_WINDOW:
            raise LimitExceeded(
                f"the window has {size:,} nodes and links, past the limit of {MAX_WINDOW:,}"
            )
        directed, pairs = [self._within(self.directed, p)], []
        first = (p + 1) * self.n
        for group in self._confounded(p):
            if len(group) < _LEAST_CHILDREN:
                pairs += [(u, v) for i, u in enumerate(group) for v in group[:i]]
            else:
                cause = np.full(len(group), first + len(directed) - 1, np.int32)
                directed.append((cause, np.array(group, np.int32)))
        bidirected = joined(self._within(self.bidirected, p), ends_of(pairs))
        return Window(len(directed) - 1, joined(*directed), bidirected)

    def _within(self, links: LaggedLinks, p: int) -> Ends:
        """The copies of the links that have both ends in the window."""
        link, step = _repeated(np.maximum(p + 1 - links.lag, 0))
        sources = step * self.n + links.source[link]
        targets = (step + links.lag[link]) * self.n + links.target[link]
        return sources.astype(np.int32), targets.astype(np.int32)

    def _confounded(self, p: int) -> Iterator[list[int]]:
        """Groups of nodes, such that two share a group if a cause before the window joins them."""
        for variables, arrows in _separate_parts(self._arrows, self._width, self.longest_lag):
            width = len(variables)
            for group in _confounded(arrows, width, p):
                step, variable = np.divmod(group, width)
                yield (step * self.n + variables[variable]).tolist()


def _separate_parts(
    arrows: LaggedLinks, width: int, longest: int
) -> Iterator[tuple[Int64s, LaggedLinks]]:
    """Sets of variables that no link joins to the rest, each with its links, numbered from 0.

    The search takes a table of all pairs in a set, so it pays to keep the sets small. But each
    search also has a fixed cost, so the smallest components share one.
    """
    lowest = components(width, (arrows.source.astype(np.int32), arrows.target.astype(np.int32)))
    members: dict[int, list[int]] = {}
    for v in np.union1d(arrows.source, arrows.target).tolist():
        members.setdefault(int(lowest[v]), []).append(v)
    most = math.isqrt(_SMALL_TABLE // (2 * longest + 1))
    parts: list[list[int]] = []
    for component in members.values():
        if not parts or len(parts[-1]) + len(component) > most:
            parts.append([])
        parts[-1] += component
    part_of, place = np.zeros(width, int), np.zeros(width, int)
    for number, part in enumerate(parts):
        part.sort()
        part_of[part] = number
        place[part] = np.arange(len(part))
    order = np.argsort(part_of[arrows.source], kind="stable")
    starts = offsets_of(np.bincount(part_of[arrows.source], minlength=len(parts)))
    for number, part in enumerate(parts):
        source, target, lag = (each[order[starts[number] : starts[number + 1]]] for each in arrows)
        if lag.any():
            yield np.array(part), LaggedLinks(place[source], place[target], lag)


def _confounded(arrows: LaggedLinks, width: int, p: int) -> Iterator[Int64s]:
    """`Stationary._confounded` for one part. A node is numbered `step * width + variable`."""
    longest = int(arrows.lag.max())
    counts = np.minimum(arrows.lag, p + 1)
    _check_pairs(int(counts.sum()) * longest * width, _MAX_ENTERING_PAIRS)
    related = _related(arrows, width)
    # The arrows that enter the window, sorted by child. A parent's time counts from `longest` steps
    # before the window.
    link, step = _repeated(counts)
    child = step * width + arrows.target[link]
    order = np.argsort(child)
    parent = arrows.source[link][order]
    time = (step - arrows.lag[link] + longest)[order]
    nodes, starts, node_of = np.unique(child[order], return_index=True, return_inverse=True)
    # At [i, longest - t]: which variables, at each time before the window, are related to i at t.
    by_time = sliding_window_view(related, longest, axis=1).transpose(0, 1, 3, 2)
    joined_to = [0] * len(nodes)
    at_once = max(1, _CELLS_AT_ONCE // max(len(link), longest * width))
    for first in range(0, len(link), at_once):
        some = slice(first, first + at_once)
        children, own_starts = np.unique(node_of[some], return_index=True)
        # `kin` has the past nodes that are related to a parent of each of these children.
        # `is_joined` has the window's nodes that have a parent among those.
        kin = np.logical_or.reduceat(by_time[parent[some], longest - time[some]], own_starts)
        is_joined = np.logical_or.reduceat(kin[:, time, parent].T, starts)
        rows = np.packbits(is_joined.T, axis=1, bitorder="little")
        for v, row in zip(children.tolist(), rows, strict=True):
            joined_to[v] |= int.from_bytes(row.tobytes(), "little") & ~(1 << v)
    for clique in _cover_by_cliques(joined_to):
        yield nodes[clique]


def _related(arrows: LaggedLinks, width: int) -> Bools:
    """At [i, longest lag + d, j]: whether i at t and j at t + d share an ancestor, or are one.

    Put a token on each, and move the later token to a parent. They can meet exactly if the two
    are related, and their gap never passes the longest lag. The search runs those moves
    backward, from every state in which the tokens have met.
    """
    longest = int(arrows.lag.max())
    shape = width, 2 * longest + 1, width
    _check_pairs(math.prod(shape), MAX_PAIRS)
    related = np.zeros(shape, np.bool_)
    order = np.argsort(arrows.source)
    child, lag = arrows.target[order], arrows.lag[order]
    degree = np.bincount(arrows.source, minlength=width)
    start = offsets_of(degree)
    block = max(1, _STEPS_AT_ONCE // int(degree.max()))
    flat, each = related.reshape(-1), np.arange(width)
    waiting = [np.ravel_multi_index((each, longest, each), shape)]
    flat[waiting[0]] = True
    while waiting:
        i, gap, j = np.unravel_index(waiting.pop(), shape)
        state, offset = _repeated(degree[i])
        link = start[i][state] + offset
        gap = gap[state] - lag[link]
        found = ((child[link] * shape[1] + gap) * width + j[state])[gap >= 0]
        found = found[~flat[found]]
        i, gap, j = np.unravel_index(found, shape)
        mirrored = np.ravel_multi_index((j, 2 * longest - gap, i), shape)
        new = np.union1d(found, mirrored)
        flat[new] = True
        waiting += (new[at : at + block] for at in range(0, len(new), block))
    return related


def _check_pairs(count: int, most: int) -> None:
    if count > most:
        raise LimitExceeded(
            f"the window needs a table of {count:,} pairs of variables and times, past the limit "
            f"of {most:,}"
        )


def _repeated(counts: Int64s) -> tuple[Int64s, Int64s]:
    """Each index as many times as its count, and beside it the numbers from 0 to that count."""
    index = np.arange(len(counts)).repeat(counts)
    return index, np.arange(len(index)) - offsets_of(counts)[index]


def _cover_by_cliques(joined_to: list[int]) -> Iterator[list[int]]:
    """Cliques that hold every edge of a graph, whose rows are bitsets, found greedily.

    In most graphs nearly all pairs are joined, so a few latent nodes stand for what would be
    quadratically many `<->` edges. A node enters a clique only for an edge that none holds yet.
    """
    left = joined_to.copy()
    for v in range(len(left)):
        while left[v]:
            clique, mask, fitting, wanted = [v], 1 << v, joined_to[v], left[v]
            while useful := fitting & wanted:
                w = useful.bit_length() - 1
                clique.append(w)
                mask, fitting, wanted = mask | 1 << w, fitting & joined_to[w], wanted | left[w]
            for w in clique:
                left[w] &= ~mask
            yield clique
