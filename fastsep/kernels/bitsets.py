"""Sets of nodes with one bit for each, 64 to an integer, that are read in order while they change.

A byte for each node would serve too, with 64 of them read at a time. But a processor cannot serve
such a wide read from a byte that it has just written, and stalls until the write reaches the cache.
"""

from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.runtime.word import highest_bit, lowest_bit
from fastsep.kernels.snapshot import NONE


@step
def has(bitset: Span, v: int) -> bool:
    """Whether v is a member."""
    return bool(bitset[v >> 6] >> (v & 63) & 1)


@step
def insert(bitset: Span, v: int, condition: bool) -> None:
    """Make v a member if the condition holds, with no branch."""
    bitset[v >> 6] |= int(condition) << (v & 63)


@step
def discard(bitset: Span, v: int) -> None:
    """Make v no member."""
    bitset[v >> 6] &= ~(1 << (v & 63))


@step
def member_before(bitset: Span, v: int) -> int:
    """The highest member below v, or NONE. The set must have a bit for v."""
    if v > 0 and has(bitset, v - 1):  # a branch, so that a dense pass need not wait for the search
        return v - 1
    word = v >> 6
    bits = bitset[word] & ((1 << (v & 63)) - 1)
    while bits == 0:
        if word == 0:
            return NONE
        word -= 1
        bits = bitset[word]
    return (word << 6) + highest_bit(bits)


@step
def member_after(bitset: Span, v: int) -> int:
    """The lowest member above v, or NONE. The set must have a bit for v + 1, and v may be -1."""
    if has(bitset, v + 1):
        return v + 1
    word = (v + 1) >> 6
    bits = bitset[word] & (-1 << ((v + 1) & 63))
    while bits == 0:
        word += 1
        if word == len(bitset):
            return NONE
        bits = bitset[word]
    return (word << 6) + lowest_bit(bits)
