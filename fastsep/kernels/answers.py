"""Where kernels put their answers."""

from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window

# A row's verdict. NO and YES can be viewed as bools.
NO, YES = 0, 1
OPEN = 2  # not answered yet
HARD = 3  # the lanes gave up on it


class AnswerBuffer(Bundle):
    """The answers. Rows are settled in any order, so their sets lie in a pool, unsorted."""

    verdict: U8
    label: U8  # of each row, if the method gives any; else empty
    start: I64
    size: I32
    pool: I32
    used: int  # members in the pool
    wanted: int  # set when a kernel stopped because the pool must hold this many
    settled: int  # rows that local searches have answered
    credit: int  # the visits that local searches may yet waste


@step
def has_room(answers: AnswerBuffer, size: int) -> bool:
    """Whether the pool takes `size` more members. If not, it asks the engine for a larger one."""
    if answers.used + size <= len(answers.pool):
        return True
    answers.wanted = answers.used + size
    return False


@step
def reserve(answers: AnswerBuffer, row: int, size: int) -> Span:
    """The part of the pool that is to hold the set of `row`."""
    start = answers.used
    answers.start[row], answers.size[row], answers.used = start, size, start + size
    return window(answers.pool, start, start + size)
