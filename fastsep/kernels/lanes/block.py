"""A block: one row of the batch in each lane. How rows get in, and answers out."""

from typing import Annotated

from fastsep.kernels.answers import HARD, AnswerBuffer, has_room, reserve
from fastsep.kernels.bitsets import discard, has, insert
from fastsep.kernels.questions import Questions, SetColumn, members
from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.simd import copy_eight
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.runtime.word import Word, WordType, any_lane, limbs, lowest_bit, no_lanes
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.snapshot import Snapshot

PLANES = ("ancestral", "blocked", "reached", "treated", "proper")
RULE_PLANES = 10  # one for each flag, and for each of the two states

# Rows up to this long are loaded without a branch on their length.
SHORT_ROW = 8
# A pass prefetches the words of the edge that is this far ahead. It is a power of two.
AHEAD = 32


class Lanes(Bundle):
    """What every block has. A plane is a span with a word for each node."""

    row: I64  # the row in each lane
    loaded: int  # lanes in use
    max_sweeps: int  # after this many, a search gives up on the lanes that still change
    active: I32  # the nodes whose words may not be zero
    active_size: int
    spare: Annotated[Span, WordType(512)]  # one word, through which its lanes are reached


class Block(Lanes):
    """One thread's planes for separation and adjustment.

    Only active nodes have words that are not zero, so a pass can leave out all the others: in
    a large, shallow graph that is most. Between blocks no node is active. They are listed in
    descending order, and `active_size` counts those from the floor on. Before the floor, only
    `ancestral` has words.
    """

    is_active: U8  # padded to a multiple of 64
    ancestral_size: int  # all the active nodes
    edge: I64  # into the active nodes: the parent in the high half, the child in the low
    edge_size: int
    pending: I64  # those edges that a flood is not done with
    delayed: I64  # AHEAD edges whose words are being prefetched; zeros between blocks
    swept: int  # how many nodes and edges are active
    has_cut: int  # whether `treated` and `proper` are in use
    staged_position: I32  # SHORT_ROW for each lane
    staged_lane: I32
    s: Scratch  # for `two_step.py`
    budget: int  # of one lane's search there
    ancestral: Annotated[Span, WordType(512)]
    blocked: Annotated[Span, WordType(512)]
    reached: Annotated[Span, WordType(512)]
    treated: Annotated[Span, WordType(512)]
    proper: Annotated[Span, WordType(512)]


class NarrowBlock(Block):
    """A block of 64 lanes, for graphs on which 512 would take too much memory."""

    ancestral: Annotated[Span, WordType(64)]
    blocked: Annotated[Span, WordType(64)]
    reached: Annotated[Span, WordType(64)]
    treated: Annotated[Span, WordType(64)]
    proper: Annotated[Span, WordType(64)]
    spare: Annotated[Span, WordType(64)]


class RuleBlock(Lanes):
    """One thread's planes for the criteria. Between blocks, `flags` and `states` are zeros."""

    planes: Annotated[Span, WordType(512)]  # RULE_PLANES of them; the last word stays zero
    stride: int  # from one plane to the next
    flags: U8  # the sets that each node may be in, in some lane; padded to a multiple of 64
    states: U8
    going_up: I64  # a bitset of the nodes that a search has yet to spread to their parents
    going_down: I64
    status: Annotated[Span, WordType(512)]  # see `criteria/by_lanes.py`
    one_lane: Annotated[Span, WordType(512)]  # for each lane, the word that has only its bit
    label: U8  # of each lane


class NarrowRuleBlock(RuleBlock):
    """With 64 lanes."""

    planes: Annotated[Span, WordType(64)]
    status: Annotated[Span, WordType(64)]
    one_lane: Annotated[Span, WordType(64)]
    spare: Annotated[Span, WordType(64)]


NARROW: dict[type, type] = {Block: NarrowBlock, RuleBlock: NarrowRuleBlock}


@step
def set_lane(plane: Span, v: int, lane: int) -> None:
    """Put v in one lane of the plane."""
    insert(limbs(plane, v), lane, True)


@step
def has_lane(plane: Span, v: int, lane: int) -> bool:
    """Whether a lane of the plane holds v."""
    return has(limbs(plane, v), lane)


@step
def active(b: Lanes) -> Span:
    """The active nodes."""
    return window(b.active, 0, b.active_size)


@step
def erase(b: Block, plane: Span) -> None:
    """Empty a plane."""
    for v in active(b):
        plane[v] = no_lanes(plane)


@step
def release(b: Block) -> None:
    """Empty the planes, and leave no node active."""
    for v in active(b):
        b.is_active[v] = 0
        b.ancestral[v] = b.blocked[v] = b.reached[v] = no_lanes(b.ancestral)
        if b.has_cut:
            b.treated[v] = b.proper[v] = no_lanes(b.ancestral)
    for v in window(b.active, b.active_size, b.ancestral_size):
        b.is_active[v], b.ancestral[v] = 0, no_lanes(b.ancestral)
    b.has_cut = 0


@step
def load_everywhere(g: Snapshot, b: Block, positions: Span, plane: Span) -> None:
    """Add the same nodes to every row's lane of the plane."""
    if len(positions) > 0:
        b.spare[0] = no_lanes(plane)
        for lane in range(b.loaded):
            set_lane(b.spare, 0, lane)
        lanes = b.spare[0]
        for position in positions:
            plane[g.rank[position]] |= lanes
            b.is_active[g.rank[position]] = 1


@step
def _add(g: Snapshot, b: Block, plane: Span, position: int, lane: int) -> None:
    set_lane(plane, g.rank[position], lane)
    b.is_active[g.rank[position]] = 1


@step
def load(g: Snapshot, b: Block, column: SetColumn, plane: Span) -> None:
    """Add each row's nodes to its lane of the plane.

    If some of the nodes are not active yet, `close_upward` must follow.
    """
    if len(column.offsets) == 0:
        # Consecutive writes go to different limbs, so those to one node do not wait for each other.
        for bit in range(min(64, b.loaded)):
            for lane in range(bit, b.loaded, 64):
                _add(g, b, plane, column.indices[b.row[lane]], lane)
    elif len(column.offsets) == 1:
        load_everywhere(g, b, column.indices, plane)
    else:
        _load_ragged(g, b, column, plane)


@step
def _load_ragged(g: Snapshot, b: Block, column: SetColumn, plane: Span) -> None:
    """`load` for rows of different lengths.

    A loop over each row would mispredict its end, which costs more than the row. So short rows are
    first copied end to end. Each copy has a fixed length, and the next one overwrites its excess.
    """
    staged = 0
    for lane in range(b.loaded):
        start, stop = column.offsets[b.row[lane]], column.offsets[b.row[lane] + 1]
        if stop - start <= SHORT_ROW and start + SHORT_ROW <= len(column.indices):
            copy_eight(column.indices, start, b.staged_position, staged)
            for i in range(SHORT_ROW):
                b.staged_lane[staged + i] = lane
            staged += stop - start
        else:
            for position in window(column.indices, start, stop):
                _add(g, b, plane, position, lane)
    for i in range(staged):
        _add(g, b, plane, b.staged_position[i], b.staged_lane[i])


@step
def unload(g: Snapshot, b: Block, column: SetColumn, plane: Span) -> None:
    """Take each row's nodes out of its lane of the plane."""
    if len(column.offsets) == 1:
        for position in column.indices:
            plane[g.rank[position]] = no_lanes(plane)
    else:
        for lane in range(b.loaded):
            for position in members(column, b.row[lane]):
                discard(limbs(plane, g.rank[position]), lane)


@step
def meets(g: Snapshot, b: Block, column: SetColumn, plane: Span) -> Word:
    """The lanes in which the plane holds any of the row's nodes."""
    b.spare[0] = no_lanes(plane)
    if len(column.offsets) == 1:
        for position in column.indices:
            b.spare[0] |= plane[g.rank[position]]
    elif len(column.offsets) == 0:
        for first in range(0, b.loaded, 64):
            bits, bit = 0, 1
            for row in window(b.row, first, min(first + 64, b.loaded)):
                bits |= limbs(plane, g.rank[column.indices[row]])[first >> 6] & bit
                bit <<= 1
            limbs(b.spare, 0)[first >> 6] = bits
    else:
        for first in range(0, b.loaded, 64):
            bits = 0
            for lane in range(first, min(first + 64, b.loaded)):
                for position in members(column, b.row[lane]):
                    bits |= limbs(plane, g.rank[position])[first >> 6] & (1 << (lane & 63))
            limbs(b.spare, 0)[first >> 6] = bits
    return b.spare[0]


@step
def write_verdicts(b: Lanes, answers: AnswerBuffer, failed: Word, unfinished: Word) -> None:
    """NO in the failed lanes, HARD in the other unfinished ones, and YES in the rest."""
    b.spare[0] = ~failed
    for first in range(0, b.loaded, 64):
        bits = limbs(b.spare, 0)[first >> 6]
        for row in window(b.row, first, min(first + 64, b.loaded)):
            answers.verdict[row], bits = bits & 1, bits >> 1
    if any_lane(unfinished & ~failed):
        b.spare[0] = unfinished & ~failed
        for lane in range(b.loaded):
            if has_lane(b.spare, 0, lane):
                answers.verdict[b.row[lane]] = HARD


@step
def _count_members(
    g: Snapshot, b: Lanes, q: Questions, out: AnswerBuffer, plane: Span, lanes: Word, writing: bool
) -> int:
    """Count the members of each lane into its row's size, writing them to the pool if asked."""
    total = 0
    for v in active(b):
        if any_lane(plane[v] & lanes) and g.position[v] < len(g.rank):
            if is_raised(q.stop):  # the sets of a block can be 512 times the graph
                break
            b.spare[0] = plane[v] & lanes
            first_lane = 0
            for bits in limbs(b.spare, 0):
                while bits != 0:
                    row = b.row[first_lane + lowest_bit(bits)]
                    bits &= bits - 1
                    if writing:
                        out.pool[out.start[row] + out.size[row]] = g.position[v]
                    out.size[row] += 1
                    total += 1
                first_lane += 64
    return total


@step
def write_sets(
    g: Snapshot, b: Lanes, q: Questions, out: AnswerBuffer, plane: Span, failed: Word, hard: Word
) -> bool:
    """`write_verdicts`, with the plane as the set of each YES. False if the pool is too small."""
    fits = has_room(out, _count_members(g, b, q, out, plane, ~(failed | hard), False))
    for row in window(b.row, 0, b.loaded):
        if fits:
            reserve(out, row, out.size[row])
        out.size[row] = 0
    if fits:
        _count_members(g, b, q, out, plane, ~(failed | hard), True)
        write_verdicts(b, out, failed, hard)
    return fits
