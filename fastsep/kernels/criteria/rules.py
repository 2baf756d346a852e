"""The tables that criteria are written in, after CIfly (Wienöbst, Weichwald and Henckel 2025).

A search arrives at a node in one of two states: from a child, or from a parent. Its sources count
as reached from a child. A table says, by the sets that a node is in, whether it may be entered and
which ways lead on from it. The sets are those of `flags.py`, and those below. A table's rules must
not depend on the states, which change while it is followed.
"""

from typing import NamedTuple

from fastsep.kernels.flags import ANCESTRAL
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.snapshot import HIDDEN, LATENT, SELECTED

# A node's sets are the bits of one integer: a byte of flags, one of states, and one of marks.
STATE_SHIFT, MARK_SHIFT = 8, 16
FROM_CHILD, FROM_PARENT = 1 << STATE_SHIFT, 2 << STATE_SHIFT
REACHED = FROM_CHILD | FROM_PARENT  # by the last search
UNOBSERVED = LATENT << MARK_SHIFT
IN_SELECTION = SELECTED << MARK_SHIFT
NEVER_LISTED = (HIDDEN | SELECTED) << MARK_SHIFT  # no closure holds these
ANY = 1 << 24


class Where(NamedTuple):
    """The nodes that are in any of the sets `inside`, and in none of the sets `outside`.

    Compiled code has no default arguments, so within a step both must be given.
    """

    inside: int = ANY
    outside: int = 0


ALWAYS, NEVER = Where(), Where(0)


class Rules(NamedTuple):
    """Where a search may go."""

    parent: Where = ALWAYS  # the parents that it may enter
    child: Where = ALWAYS
    chain_up: Where = NEVER  # where it goes on from a child to the parents
    fork: Where = NEVER  # from a child to the children
    collider: Where = NEVER  # from a parent to the parents
    chain_down: Where = NEVER  # from a parent to the children
    # Where it takes in the whole chain component, in the same state. It must hold of all of a
    # component or of none.
    component: Where = NEVER
    goal: Where = NEVER  # where it ends early, after which its states mean nothing
    after_surgery: bool = False  # without the edges into INTERVENED, and from TREATED to PROPER


DESCENDANTS = Rules(fork=ALWAYS, chain_down=ALWAYS)
ANCESTRAL_DESCENDANTS = DESCENDANTS._replace(child=Where(ANCESTRAL))


@step
def matches(sets: int, where: Where) -> bool:
    """Whether a node that is in these sets is one of those described."""
    return (sets & where.inside != 0) & (sets & where.outside == 0)
