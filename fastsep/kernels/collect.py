"""From the pool of answers to a column: rows in order, and each set in ascending order."""

from fastsep.kernels.answers import AnswerBuffer
from fastsep.kernels.flags import ALL_FLAGS
from fastsep.kernels.primitives import copy
from fastsep.kernels.questions import Questions, SetColumn
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.scratch import Scratch, activate, clear, next_below
from fastsep.kernels.snapshot import Snapshot

_SHORT = 12


@step
def _sort_short(source: Span, into: Span) -> None:
    """Put each member after those that are smaller, with no branch to mispredict."""
    for position in source:
        smaller = 0
        for other in source:
            smaller += other < position
        into[smaller] = position


@step
def _sort_long(g: Snapshot, s: Scratch, source: Span, into: Span) -> None:
    """Sort by putting the members in the active set, and reading that in order."""
    for position in source:
        activate(s, position)
    position = len(g.rank)
    for i in range(len(into) - 1, -1, -1):
        position = next_below(s, position)
        into[i] = position
    clear(s, ALL_FLAGS)


@step
def _ascends(source: Span) -> bool:
    ascends = True
    for i in range(1, len(source)):
        ascends &= source[i - 1] < source[i]
    return ascends


@kernel
def collect(
    g: Snapshot,
    s: Scratch,
    q: Questions,
    answers: AnswerBuffer,
    out: SetColumn,
    start: int,
    stop: int,
) -> None:
    """Fill a range of the rows of `out`, whose offsets follow from the answers' sizes."""
    keeps_order = q.keeps_order
    for row in range(start, stop):
        if answers.size[row] > 0:
            into = window(out.indices, out.offsets[row], out.offsets[row + 1])
            source = window(answers.pool, answers.start[row], answers.start[row] + len(into))
            if len(source) <= _SHORT and not keeps_order:
                _sort_short(source, into)
            elif is_raised(q.stop):
                break
            elif keeps_order or _ascends(source):
                copy(source, into)
            else:
                _sort_long(g, s, source, into)
