"""The orders of a clique that agree with an MPDAG's arrows in it: its linear extensions.

Counting them is #P-hard, and is all that makes an MPDAG harder than a CPDAG. The work here grows
with the number of ways to begin such an order, and only nodes that an arrow touches count for that.
"""

from collections.abc import Mapping, Set
from math import factorial
from typing import NamedTuple

from fastsep.core.control import Control
from fastsep.core.errors import LimitExceeded

# Any arrows on 16 nodes fit. Each clique adds to the allowance, so that many easy ones fit too.
MAX_STATES = 70_000
_STATES_A_CLIQUE = 16


class Step(NamedTuple):
    """A node that may come next, and the state that is left after it."""

    node: int
    state: int


class LinearExtensions:
    """A *state* is a set of nodes that are still to be ordered. State 0 is the empty set."""

    def __init__(self, parents: Mapping[int, Set[int]], control: Control) -> None:
        self._parents, self._control = parents, control
        self._states: dict[frozenset[int], int] = {frozenset(): 0}
        self._allowance = MAX_STATES
        self.counts = [1]  # the orders of each state
        self.steps: list[list[Step]] = [[]]

    def of_clique(self, nodes: Set[int], flower: Set[int]) -> tuple[int, int]:
        """In how many orders some nodes can come first in a flower, and their constrained state."""
        constrained: set[int] = set()
        for v in nodes:
            if parents := self._parents[v] & flower:
                if not parents <= nodes:
                    return 0, 0
                constrained |= {v, *parents}
        self._allowance += _STATES_A_CLIQUE
        state = self._state_of(frozenset(constrained))
        return self.counts[state] * factorial(len(nodes)) // factorial(len(constrained)), state

    def _state_of(self, nodes: frozenset[int]) -> int:
        """A depth-first search, which numbers a state after all that follow from it."""
        stack = [nodes]
        while stack:
            left = stack[-1]
            if left in self._states:
                stack.pop()
                continue
            after = {v: left - {v} for v in sorted(left) if left.isdisjoint(self._parents[v])}
            if unknown := [rest for rest in after.values() if rest not in self._states]:
                stack += unknown
            else:
                self._add(left, [Step(v, self._states[rest]) for v, rest in after.items()])
        return self._states[nodes]

    def _add(self, nodes: frozenset[int], steps: list[Step]) -> None:
        self._control.check()
        if len(self._states) >= self._allowance:
            raise LimitExceeded(
                "the arrows within this MPDAG's cliques allow more than the limit of "
                f"{MAX_STATES:,} ways to begin ordering them; `member_dags` still lists the members"
            )
        self._states[nodes] = len(self.steps)
        self.steps.append(steps)
        self.counts.append(sum(self.counts[step.state] for step in steps))
