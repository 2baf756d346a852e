"""The number of DAGs in a class, by a form of Clique-Picking (Wienöbst et al. 2021).

A *bucket* is a set of nodes that `--` edges connect. It is chordal, and a member orients it with no
v-structure, whatever it does in other buckets. The nodes that are adjacent to all of a separator S
fall into connected parts, the *flowers* of S. A whole bucket is a flower of the empty set.

Once a clique C comes first in the order, the edges that are still free lie in flowers, which are
independent. Call the product of their counts the *weight* of C. The maximal cliques that can come
first in one member form a subtree of the clique tree, and a tree has one more node than edges. So

    count(flower of S) = Σ orders(K - S) · weight(K)  -  Σ orders(T - S) · weight(T)

over the flower's maximal cliques K and the separators T of its tree edges. `orders` is a factorial,
unless an MPDAG has arrows there: see `linear_extensions.py`.

The weights come from joining the cliques into trees, at the largest separators first. Joining
multiplies all weights on one side by the counts on the other sides, which a union-find does lazily.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from math import prod
from operator import mul
from typing import NamedTuple

from fastsep.core.control import Control
from fastsep.core.errors import LimitExceeded

# For the weights in one flower. That is 2 GB, which a bucket of about 100,000 nodes may need.
MAX_WEIGHT_BITS = 1 << 34
_LARGE_FLOWER = 1000


class Flowers(NamedTuple):
    """The flowers of all separators. *Sets* number the cliques, and then the separators."""

    cliques: int
    first_flower: list[int]  # of each separator, largest first, and then the number of flowers
    entry_start: list[int]  # of each flower, and then the number of entries
    entry: list[int]  # the sets in each flower
    orders: list[int]  # for each entry


class _Weights:
    """A forest whose leaves are the sets. A weight is the product of the factors up to the root."""

    def __init__(self, sets: int) -> None:
        self.above = list(range(sets))
        self.factor = [1] * sets

    def weight(self, item: int) -> int:
        """The weight of a set, which then hangs directly below its root."""
        above, factor = self.above, self.factor
        node, root = item, above[item]
        if above[root] == root:
            return factor[item]
        path = []
        while above[root] != root:
            path.append(node)
            node, root = root, above[root]
        weight = factor[node]
        for node in reversed(path):
            weight *= factor[node]
            factor[node] = weight
            above[node] = root
        return weight

    def join(self, separator: int, roots: Sequence[int], counts: Sequence[int]) -> int:
        """Join the trees around a separator, given its flowers' counts. Returns its weight."""
        weight, joined = prod(counts), len(self.above)
        self.above.append(joined)
        self.factor.append(1)
        for root, count in zip(roots, counts, strict=True):
            self.above[root] = joined
            self.factor[root] = weight // count
        # A separator is subtracted once for each of its tree edges.
        self.above[separator] = joined
        self.factor[separator] = (1 - len(counts)) * weight
        return weight


def count_members(
    flowers: Flowers, control: Control, on_terms: Callable[[list[int]], None] | None = None
) -> int:
    """The number of members. `on_terms` gets the terms of each flower's sum, in turn."""
    cliques, first_flower, entry_start, entry, orders = flowers
    weights = _Weights(cliques + len(first_flower) - 1)
    buckets = Counter[int]()
    for separator, (first, stop) in enumerate(pairwise(first_flower), cliques):
        roots, counts = [], []
        for start, end in pairwise(entry_start[first : stop + 1]):
            if end - start > _LARGE_FLOWER:
                _require_room(end - start, weights.weight(entry[start]))
            terms = list(map(mul, orders[start:end], map(weights.weight, entry[start:end])))
            if on_terms:
                on_terms(terms)
            roots.append(weights.above[entry[start]])
            counts.append(sum(terms))
        weight = weights.join(separator, roots, counts)
        if len(counts) == 1:
            buckets[weight] += 1
        control.check()
    return prod(count**times for count, times in buckets.items())


def _require_room(sets: int, weight: int) -> None:
    """The weights in one flower have about the same number of digits."""
    if sets * weight.bit_length() > MAX_WEIGHT_BITS:
        raise LimitExceeded(
            f"counting this class needs more than the limit of {MAX_WEIGHT_BITS >> 33} GB"
        )
