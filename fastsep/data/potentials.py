"""Potentials, which are tables with named axes, and variable elimination over their product."""

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

import fastsep as fs
from fastsep.data.common import Array, Name

# A table of this many floats takes 128 MB.
MAX_ENTRIES = 1 << 24
# numpy allows 64 axes. A table with more than this many is too large whatever their sizes.
_MAX_AXES = 60


class Arithmetic(NamedTuple):
    multiply: np.ufunc
    add: np.ufunc


PLAIN = Arithmetic(np.multiply, np.add)
# For tables of logarithms, since a plain product of some hundred probabilities would underflow.
LOGARITHMS = Arithmetic(np.add, np.logaddexp)


class Potential(NamedTuple):
    """A function of some discrete variables, as an array with an axis for each."""

    axes: tuple[Name, ...]
    values: Array

    def along(self, axes: Sequence[Name]) -> Array:
        """The values, ready to broadcast over `axes`, which include this potential's own."""
        sizes = dict(zip(self.axes, self.values.shape, strict=True))
        turned = self.values.transpose([self.axes.index(axis) for axis in axes if axis in sizes])
        return turned.reshape([sizes.get(axis, 1) for axis in axes])

    def at(self, fixed: Mapping[Name, int]) -> "Potential":
        """The slice at which some axes are fixed."""
        index = tuple(fixed.get(axis, slice(None)) for axis in self.axes)
        free = tuple(axis for axis in self.axes if axis not in fixed)
        return Potential(free, np.asarray(self.values[index]))


def require_fits(entries: int) -> None:
    if entries > MAX_ENTRIES:
        size = f"about 10^{math.log10(entries):.0f} entries"
        raise fs.LimitExceeded(f"this needs a table of {size}, past the limit of {MAX_ENTRIES:,}")


def contract(
    potentials: Sequence[Potential], keep: Sequence[Name], arithmetic: Arithmetic = PLAIN
) -> Potential:
    """The product of the potentials, summed over every axis but `keep`, by bucket elimination.

    All the steps are planned first, so one that is too large is refused before any work.
    """
    order = _elimination_order(potentials, keep)
    step_of = {axis: step for step, axis in enumerate(order)}
    # A potential waits in the bucket of its first axis to be eliminated, or else in the last.
    buckets: list[list[Potential]] = [[] for _ in range(len(order) + 1)]

    def put_in_bucket(potential: Potential) -> None:
        steps = (step_of[axis] for axis in potential.axes if axis in step_of)
        buckets[min(steps, default=-1)].append(potential)

    def product(bucket: list[Potential], axes: Sequence[Name]) -> Array:
        one = np.full([1] * len(axes), arithmetic.multiply.identity, float)
        return np.asarray(reduce(arithmetic.multiply, (each.along(axes) for each in bucket), one))

    for potential in potentials:
        put_in_bucket(potential)
    for axis, bucket in zip(order, buckets, strict=False):
        axes = tuple(dict.fromkeys([axis, *(other for each in bucket for other in each.axes)]))
        summed = arithmetic.add.reduce(product(bucket, axes), axis=0)
        put_in_bucket(Potential(axes[1:], np.asarray(summed)))
        bucket.clear()
    return Potential(tuple(keep), product(buckets[-1], keep))


def _elimination_order(potentials: Sequence[Potential], keep: Sequence[Name]) -> list[Name]:
    """Greedily, the axis whose elimination needs the smallest table."""
    sizes: dict[Name, int] = {}
    neighbours: dict[Name, set[Name]] = defaultdict(set)  # each axis is among its own
    for potential in potentials:
        sizes.update(zip(potential.axes, potential.values.shape, strict=True))
        for axis in potential.axes:
            neighbours[axis].update(potential.axes)
    require_fits(math.prod(sizes.get(axis, 1) for axis in keep))
    # The positions break ties, so that the order does not depend on hashes.
    remaining = {axis: position for position, axis in enumerate(sizes) if axis not in keep}

    def cost(axis: Name) -> int:
        if len(neighbours[axis]) > _MAX_AXES:
            return 1 << _MAX_AXES
        return math.prod(sizes[other] for other in neighbours[axis])

    heap = sorted((cost(axis), position, axis) for axis, position in remaining.items())
    order = []
    while remaining:
        listed_cost, _, axis = heapq.heappop(heap)
        if axis not in remaining or listed_cost != cost(axis):  # the entry is out of date
            continue
        require_fits(listed_cost)
        order.append(axis)
        del remaining[axis]
        joined = neighbours.pop(axis) - {axis}
        for other in joined:
            neighbours[other] |= joined
            neighbours[other].discard(axis)
            if other in remaining:
                heapq.heappush(heap, (cost(other), remaining[other], other))
    return order
