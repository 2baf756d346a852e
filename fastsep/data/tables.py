"""Tables with named axes, and variable elimination over their product."""

import heapq
import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

import fastsep as fs
from fastsep.data.common import Array

MAX_ENTRIES = 1 << 24
# How to multiply and to add. A plain product of some hundred probabilities would underflow.
PLAIN, LOGARITHMS = (np.multiply, np.add), (np.add, np.logaddexp)


class Table(NamedTuple):
    axes: tuple[Hashable, ...]
    values: Array

    def along(self, axes: Sequence[Hashable]) -> Array:
        """The values, ready to broadcast over `axes`, which hold this table's own."""
        sizes = dict(zip(self.axes, self.values.shape, strict=True))
        turned = self.values.transpose([self.axes.index(axis) for axis in axes if axis in sizes])
        return turned.reshape([sizes.get(axis, 1) for axis in axes])

    def at(self, fixed: Mapping[Any, int]) -> "Table":
        """The slice at which some axes are fixed."""
        index = tuple(fixed.get(axis, slice(None)) for axis in self.axes)
        return Table(tuple(a for a in self.axes if a not in fixed), np.asarray(self.values[index]))


def require_fits(entries: int) -> None:
    if entries > MAX_ENTRIES:
        size = f"about 10^{math.log10(entries):.0f} entries"
        raise fs.LimitExceeded(f"this needs a table of {size}, past the limit of {MAX_ENTRIES:,}")


def contract(tables: Sequence[Table], keep: Sequence[Hashable], arithmetic: Any = PLAIN) -> Table:
    """The product of the tables, summed over every axis but `keep`.

    All the steps are planned first, so one that is too large is refused before any work.
    """
    (times, plus), order = arithmetic, _elimination_order(tables, keep)
    turn = {axis: i for i, axis in enumerate(order)}
    buckets: list[list[Table]] = [[] for _ in range(len(order) + 1)]

    def file(table: Table) -> None:
        buckets[min((turn[a] for a in table.axes if a in turn), default=-1)].append(table)

    def product(bucket: list[Table], axes: Sequence[Hashable]) -> Array:
        one = np.full([1] * len(axes), times.identity, float)
        return np.asarray(reduce(times, (t.along(axes) for t in bucket), one))

    for table in tables:
        file(table)
    for axis, bucket in zip(order, buckets, strict=False):
        axes = tuple(dict.fromkeys([axis, *(a for table in bucket for a in table.axes)]))
        file(Table(axes[1:], np.asarray(plus.reduce(product(bucket, axes), axis=0))))
        bucket.clear()
    return Table(tuple(keep), product(buckets[-1], keep))


def _elimination_order(tables: Sequence[Table], keep: Sequence[Hashable]) -> list[Hashable]:
    """Greedily, the axis whose step has the smallest table."""
    sizes: dict[Hashable, int] = {}
    around: dict[Hashable, set[Hashable]] = defaultdict(set)
    for table in tables:
        sizes.update(zip(table.axes, table.values.shape, strict=True))
        for axis in table.axes:
            around[axis].update(table.axes)
    require_fits(math.prod(sizes.get(axis, 1) for axis in keep))
    left = {axis: i for i, axis in enumerate(sizes) if axis not in keep}

    def entry(axis: Hashable) -> tuple[int, int, Hashable]:
        # numpy has at most 64 axes, and a hub is not worth pricing until it has fewer.
        many = len(around[axis]) > 60
        cost = 1 << 60 if many else math.prod(map(sizes.__getitem__, around[axis]))
        return cost, left[axis], axis

    heap, order = sorted(map(entry, left)), []
    while left:
        cost, _, axis = heapq.heappop(heap)
        if axis not in left or cost != entry(axis)[0]:  # an entry that is out of date
            continue
        require_fits(cost)
        order.append(axis)
        del left[axis]
        for other in (joined := around.pop(axis) - {axis}):
            around[other] |= joined
            around[other].discard(axis)
            if other in left:
                heapq.heappush(heap, entry(other))
    return order
