"""Each query on one block. They return False if the sheet has no room for the block's sets.

The long ones also do when cancelled, as each pass takes some milliseconds on a million nodes.
"""

from fastsep.kernels.lanes.block import (
    LOADED,
    Block,
    active,
    erase,
    load,
    meets,
    unload,
    write_sets,
    write_verdicts,
)
from fastsep.kernels.lanes.sweeps import (
    apply_cut,
    close_upward,
    descend,
    flood,
    light_past_cut,
    touch_walls,
)
from fastsep.kernels.questions import (
    BACK_DOOR,
    CANONICAL,
    CUT,
    GOAL,
    HARD,
    NO_CUT,
    TOTAL,
    Column,
    Questions,
    Sheet,
    members,
)
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised
from fastsep.kernels.runtime.word import Word, no_lanes
from fastsep.kernels.snapshot import Snapshot, is_unobserved


@step
def _fill(g: Snapshot, b: Block, column: Column, plane: Span) -> None:
    erase(b, plane)
    load(g, b, column, plane)


@step
def _start(g: Snapshot, b: Block, q: Questions, walls: Column) -> None:
    """Wall in `walls`, light X, and make the area the ancestors of those and of Y."""
    load(g, b, walls, b.wall)
    load(g, b, q.x, b.lit)
    load(g, b, q.y, b.area)
    close_upward(g, b)


@step
def _breaks_cut(g: Snapshot, b: Block, q: Questions, chosen: Column) -> Word:
    """Apply the cut. Returns the lanes that it rules out, as it forbids a chosen node or X."""
    apply_cut(g, b, q, q.task[CUT])
    failed = meets(g, b, chosen, b.lit)
    if q.task[CUT] == TOTAL:
        failed |= meets(g, b, q.x, b.lit)
    return failed


@step
def _walls_a_latent(g: Snapshot, b: Block) -> Word:
    lanes = no_lanes(b.wall)
    for v in active(b):
        if is_unobserved(g, v):
            lanes |= b.wall[v]
    return lanes


@step
def separation(g: Snapshot, b: Block, q: Questions, sheet: Sheet) -> bool:
    """Whether Z separates X from Y."""
    _start(g, b, q, q.z)
    unfinished = flood(g, b, q, q.y, ~no_lanes(b.lit))
    write_verdicts(b, sheet, meets(g, b, q.y, b.lit), unfinished)
    return True


@step
def adjustment(g: Snapshot, b: Block, q: Questions, sheet: Sheet) -> bool:
    """Whether Z is observed, is not forbidden, and separates X from Y after the cut."""
    _start(g, b, q, q.z)
    if is_raised(q.stop):
        return False
    failed = _walls_a_latent(g, b) | _breaks_cut(g, b, q, q.z)
    if is_raised(q.stop):
        return False
    light_past_cut(b)
    unfinished = flood(g, b, q, q.y, ~failed)
    write_verdicts(b, sheet, failed | meets(g, b, q.y, b.lit), unfinished)
    if q.task[CUT] == BACK_DOOR:
        # Pearl's criterion has a cut for each treatment, and a lane holds only one.
        for lane in range(b.state[LOADED]):
            if len(members(q.x, b.row[lane])) > 1:
                sheet.verdict[b.row[lane]] = HARD
    return True


@step
def _keep_lit_walls(g: Snapshot, b: Block, q: Questions) -> None:
    """Shrink the walls to the flood's border and the included nodes."""
    touch_walls(b)
    for v in active(b):
        b.wall[v] &= b.lit[v]
    load(g, b, q.include, b.wall)


@step
def search(g: Snapshot, b: Block, q: Questions, sheet: Sheet) -> bool:
    """Fence X in with the nodes that may be chosen, and keep those that Y can touch."""
    _start(g, b, q, q.include)
    failed = no_lanes(b.lit)
    if q.task[CUT] != NO_CUT and not is_raised(q.stop):
        failed = _breaks_cut(g, b, q, q.include)
    if is_raised(q.stop):
        return False
    # Either way, `lit` now holds nodes that may not be chosen: X, or the forbidden ones.
    for v in active(b):
        b.wall[v] = no_lanes(b.wall) if g.latent[v] else b.area[v] & ~b.lit[v]
    unload(g, b, q.y, b.wall)
    unload(g, b, q.exclude, b.wall)
    if q.task[CUT] != NO_CUT:
        light_past_cut(b)
    unfinished = flood(g, b, q, q.y, ~failed)
    if is_raised(q.stop):
        return False
    failed |= meets(g, b, q.y, b.lit)
    if q.task[GOAL] != CANONICAL:
        _keep_lit_walls(g, b, q)
        _fill(g, b, q.y, b.lit)
        # X is fenced in, so this flood has no goal to reach; a search's Z is empty.
        unfinished |= flood(g, b, q, q.z, ~(failed | unfinished))
        if is_raised(q.stop):
            return False
        _keep_lit_walls(g, b, q)
    if q.task[CUT] != NO_CUT:
        unload(g, b, q.x, b.wall)
    if not write_sets(g, b, q, sheet, b.wall, ~(failed | unfinished)):
        return False
    write_verdicts(b, sheet, failed, unfinished)
    return True


@step
def _misses_a_wall(b: Block) -> Word:
    lanes = no_lanes(b.wall)
    for v in active(b):
        lanes |= b.wall[v] & ~b.lit[v]
    return lanes


@step
def confirm(g: Snapshot, b: Block, q: Questions, sheet: Sheet) -> bool:
    """Whether Z is a minimal separator: then it is the whole border of both X and Y."""
    # Z must be active, but must not widen the area.
    load(g, b, q.z, b.lit)
    unload(g, b, q.z, b.lit)
    _start(g, b, q, q.include)
    _fill(g, b, q.z, b.lit)
    failed = _misses_a_wall(b) | meets(g, b, q.exclude, b.lit)
    load(g, b, q.z, b.wall)
    failed |= _walls_a_latent(g, b)
    unfinished = no_lanes(b.lit)
    for side, goal in ((q.x, q.y), (q.y, q.x)):
        _fill(g, b, side, b.lit)
        unfinished |= flood(g, b, q, goal, ~(failed | unfinished))
        if is_raised(q.stop):
            return False
        failed |= meets(g, b, goal, b.lit)
        touch_walls(b)
        load(g, b, q.include, b.lit)
        failed |= _misses_a_wall(b) & ~unfinished
    write_verdicts(b, sheet, failed, unfinished)
    return True


@step
def _write_closure(
    g: Snapshot, b: Block, q: Questions, sheet: Sheet, plane: Span, unfinished: Word
) -> bool:
    if not write_sets(g, b, q, sheet, plane, ~unfinished):
        return False
    write_verdicts(b, sheet, no_lanes(plane), unfinished)
    return True


@step
def ancestors(g: Snapshot, b: Block, q: Questions, sheet: Sheet) -> bool:
    """X and its ancestors."""
    load(g, b, q.x, b.area)
    close_upward(g, b)
    return _write_closure(g, b, q, sheet, b.area, no_lanes(b.area))


@step
def descendants(g: Snapshot, b: Block, q: Questions, sheet: Sheet) -> bool:
    """X and its descendants."""
    load(g, b, q.x, b.lit)
    descend(g, b)
    return _write_closure(g, b, q, sheet, b.lit, no_lanes(b.lit))


@step
def connected(g: Snapshot, b: Block, q: Questions, sheet: Sheet) -> bool:
    """The nodes connected to X given Z. An open path that leaves the area only descends."""
    _start(g, b, q, q.z)
    unfinished = flood(g, b, q, q.y, ~no_lanes(b.lit))
    if is_raised(q.stop):
        return False
    descend(g, b)
    unload(g, b, q.x, b.lit)
    for position in g.selected:
        b.lit[g.rank[position]] = no_lanes(b.lit)
    return _write_closure(g, b, q, sheet, b.lit, unfinished)
