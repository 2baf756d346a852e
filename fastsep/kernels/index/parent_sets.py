"""Proofs that the minimal set closest to x is empty, or is the parents of x.

They hold for one x and one y, with no bounds, no selection and no `--` edge. Where no edge out of x
counts, its parents enclose it, and the set is those of them that y can reach around the others.
"""

from fastsep.kernels.answers import OPEN, YES
from fastsep.kernels.index.common_ancestors import NO_ROOT, root_of_family
from fastsep.kernels.index.reachability import may_reach
from fastsep.kernels.questions import NO_CUT, TOTAL, Question
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import window
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.snapshot import Snapshot, has_indexes, parents

_MOST_PARENTS, _MOST_STEPS = 6, 16


@step
def _top_of_chain(g: Snapshot, y: int, x: int) -> int:
    """Follow y up through nodes with one parent, to x at most.

    No step leads to a node before x, so the way passes no parent of x.
    """
    for _ in range(_MOST_STEPS):
        if len(parents(g, y)) != 1 or parents(g, y)[0] < x:
            break
        y = int(parents(g, y)[0])
    return y


@step
def _reaches_each_parent(g: Snapshot, s: Scratch, x: int, y: int) -> bool:
    """Whether each parent shares an ancestor with y, by ways that avoid x and the other parents."""
    family = parents(g, x)
    others = window(s.visited, 0, len(family))
    for i in range(len(family)):
        if g.marks[family[i]] or family[i] == y:
            return False
        others[i] = g.position[family[i]]
    for i in range(len(family)):
        s.work += 2 * len(family)
        others[i] = g.position[x]  # in the place of the parent that is being tried
        root = root_of_family(g, y, others, NO_ROOT)
        if root == NO_ROOT or root != root_of_family(g, family[i], others, NO_ROOT):
            return False
        others[i] = g.position[family[i]]
    return True


@step
def prove_parent_set(g: Snapshot, s: Scratch, q: Question) -> int:
    """YES, with the minimal set in `found`, or OPEN if the indexes do not tell."""
    is_plain = len(q.include) + len(q.exclude) + len(g.selected) + len(g.component_start) == 0
    if not (is_plain and has_indexes(g) and len(q.x) + len(q.y) == 2):
        return OPEN
    x, y = int(g.rank[q.x[0]]), int(g.rank[q.y[0]])
    if q.batch.cut == TOTAL:
        y = _top_of_chain(g, y, x)
        if y == x:  # every way up from y begins with a deleted edge
            return YES
    elif q.batch.cut != NO_CUT or may_reach(g, x, y):
        return OPEN
    if len(parents(g, x)) > _MOST_PARENTS or not _reaches_each_parent(g, s, x, y):
        return OPEN
    s.found_size = len(parents(g, x))
    for i in range(s.found_size):
        s.found[i] = parents(g, x)[i]
    return YES
