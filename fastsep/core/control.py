"""How a caller cancels running work, and limits the size of its answer."""

import numpy as np

from fastsep.core.errors import Cancelled, LimitExceeded

MAX_MEMBERS = 500_000_000


class AnswerTooLarge(LimitExceeded):
    """The answer is past the bound that the caller set."""


class Control:
    """Stops work from another thread, and bounds how many members the sets of an answer have."""

    def __init__(self, max_members: int = MAX_MEMBERS) -> None:
        self.max_members = max_members
        self.flag = np.zeros(1, np.uint8)  # kernels read it between rows and between sweeps

    def with_limit(self, max_members: int) -> "Control":
        """A control that stops with this one, and has a bound of its own."""
        other = Control(max_members)
        other.flag = self.flag
        return other

    def cancel(self) -> None:
        """Make the work raise `Cancelled` soon."""
        self.flag[0] = 1

    def check(self) -> None:
        """Raise if the work was cancelled. What a kernel wrote since then means nothing."""
        if self.flag[0]:
            raise Cancelled("the work was cancelled")

    def admit(self, members: int) -> None:
        """Raise if an answer of this size is too large."""
        if members > self.max_members:
            raise AnswerTooLarge(
                f"the answer is past the limit of {self.max_members:,} members; ask in parts"
            )
