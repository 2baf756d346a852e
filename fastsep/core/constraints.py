"""Background knowledge by position: the form that algorithms take."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fastsep.core.arrays import Bools, Int32s
from fastsep.core.edges import Ends, among, both_ways, distinct, flipped, joined, where
from fastsep.core.errors import InvalidQuery

NO_TIER = -1


@dataclass(frozen=True, eq=False)
class Constraints:
    """`Knowledge.by_position` makes one. Tiers take a few numbers a node, and no list of pairs."""

    tier: Int32s  # of each node, or NO_TIER
    earliest: Int32s  # the first tier that an arrow from each node may point to
    latest: Int32s  # the last such tier
    required: Ends
    forbidden: Ends  # in addition to the arrows that the tiers forbid

    @classmethod
    def of_columns(
        cls, n: int, tiers: Int32s, starts: Int32s, required: Ends, forbidden: Ends
    ) -> Constraints:
        """From a request: `tiers` has nodes from early to late, and `starts` each tier's first."""
        tier = np.full(n, NO_TIER, np.int32)
        if len(tiers) or len(starts):
            is_start = np.isin(tiers, starts)
            if len(np.unique(tiers)) < len(tiers):
                raise InvalidQuery("tiers holds a node more than once")
            if is_start.sum() != len(starts) or not is_start[0]:
                raise InvalidQuery("tier_starts must hold the first node of each tier of `tiers`")
            tier[tiers] = is_start.cumsum() - 1
        return cls(tier, tier, np.full(n, len(starts), np.int32), required, forbidden)

    def tier_columns(self) -> tuple[Int32s, Int32s]:
        """The `tiers` and `starts` of a request. Only the order of the tiers orients edges."""
        tiered = np.flatnonzero(self.tier != NO_TIER).astype(np.int32)
        tiers = tiered[np.argsort(self.tier[tiered], kind="stable")]
        return tiers, tiers[np.diff(self.tier[tiers], prepend=NO_TIER) > 0]

    def for_union(self, nodes: int) -> Constraints:
        """The same for each member of a union with that many nodes."""
        n = len(self.tier)
        if nodes == n:
            return self
        shifts = np.arange(0, nodes, n, dtype=np.int32)[:, None]
        by_node = (np.tile(each, len(shifts)) for each in (self.tier, self.earliest, self.latest))
        tier, earliest, latest = by_node
        required, forbidden = (
            ((shifts + u).ravel(), (shifts + v).ravel()) for u, v in (self.required, self.forbidden)
        )
        return Constraints(tier, earliest, latest, required, forbidden)

    def forbids(self, arrows: Ends) -> Bools:
        """Whether each arrow is ruled out, by the tiers or by the list."""
        return self._tiers_forbid(*arrows) | among(arrows, self.forbidden)

    def forbidden_matrix(self) -> Bools:
        """`forbids` for all arrows at once, with a row for each cause."""
        nodes = np.arange(len(self.tier), dtype=np.int32)
        matrix = self._tiers_forbid(nodes[:, None], nodes)
        matrix[self.forbidden] = True
        return matrix

    def _tiers_forbid(self, causes: Int32s, effects: Int32s) -> Bools:
        target = self.tier[effects]
        have_tiers: Bools = (self.tier[causes] != NO_TIER) & (target != NO_TIER)
        is_outside = (target < self.earliest[causes]) | (target > self.latest[causes])
        return have_tiers & is_outside

    def arrows_for(self, edges: Ends) -> Ends:
        """The required arrows, and then the direction of each edge that is allowed only one."""
        arrows = distinct(both_ways(edges))
        is_only = self.forbids(flipped(arrows)) & ~self.forbids(arrows)
        return joined(self.required, where(arrows, is_only))
