"""Background knowledge by position: the form that algorithms take."""

from dataclasses import dataclass

from fastsep.core.arrays import Bools, Int32s
from fastsep.core.edges import Ends, among

NO_TIER = -1


@dataclass(frozen=True, eq=False)
class Constraints:
    """`Knowledge.by_position` makes one. Tiers take a few numbers a node, and no list of pairs."""

    tier: Int32s  # of each node, or NO_TIER
    earliest: Int32s  # the first tier that an arrow from each node may point to
    latest: Int32s  # and the last
    required: Ends
    forbidden: Ends  # beside what the tiers forbid

    def forbids(self, arrows: Ends) -> Bools:
        """Whether each arrow is ruled out, by the tiers or by the list."""
        return self.tiers_forbid(arrows) | among(arrows, self.forbidden)

    def tiers_forbid(self, arrows: Ends) -> Bools:
        """Whether the tiers rule out each arrow."""
        causes, effects = arrows
        target = self.tier[effects]
        have_tiers: Bools = (self.tier[causes] != NO_TIER) & (target != NO_TIER)
        return have_tiers & ((target < self.earliest[causes]) | (target > self.latest[causes]))
