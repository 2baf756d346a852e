"""Running a search over the rows of a batch, one at a time."""

import functools
from collections.abc import Callable
from typing import TypeAlias

from fastsep.kernels.answers import OPEN, YES, AnswerBuffer, has_room, reserve
from fastsep.kernels.questions import Question, Questions, question_at
from fastsep.kernels.runtime.jit import Kernel, step
from fastsep.kernels.runtime.span import is_raised
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.snapshot import Snapshot

# A search returns a verdict, and with YES it may leave a set in `found`. If its method has lanes to
# fall back on, it keeps to a budget of visits, and returns OPEN when that runs out.
Search: TypeAlias = Callable[[Snapshot, Scratch, Question, int], int]

# A kernel returns to Python after about this many visits, so that Ctrl-C is seen.
VISITS_A_CALL = 4_000_000
# What starting a search and clearing up after it cost, in visits.
ROW_COST = 16


@step
def write_found(g: Snapshot, s: Scratch, answers: AnswerBuffer, row: int) -> None:
    """Copy `found` to the answers, as positions."""
    into = reserve(answers, row, s.found_size)
    for i in range(len(into)):
        into[i] = g.position[s.found[i]]


@step
def cost_of_marking(q: Question) -> int:
    """Searches do not count flagging their own nodes, each of which is a fraction of a visit."""
    return ROW_COST + (len(q.z) + len(q.given) + len(q.include) + len(q.exclude)) // 8


@functools.cache
def over_rows(
    search: Search,
) -> Kernel[[Snapshot, Scratch, Questions, AnswerBuffer, int, int, int, int], int]:
    """The kernel that tries `search` on each open row of a range, and returns where it stopped.

    `answers.credit` tracks whether the searches are cheaper than lanes. Each settled row adds the
    `price` that its lane would have cost, and each visit subtracts one. The kernel stops when the
    credit is negative.
    """

    def run(
        g: Snapshot,
        s: Scratch,
        q: Questions,
        answers: AnswerBuffer,
        start: int,
        stop: int,
        budget: int,
        price: int,
    ) -> int:
        visits = 0
        for row in range(start, stop):
            if answers.verdict[row] < OPEN:
                continue
            if visits > VISITS_A_CALL or answers.credit < 0 or is_raised(q.stop):
                return row
            s.found_size = s.work = 0
            question = question_at(q, row)
            verdict = search(g, s, question, budget)
            if verdict == YES and s.found_size > 0:
                if not has_room(answers, s.found_size):
                    return row
                write_found(g, s, answers, row)
            cost = min(s.work, budget) + cost_of_marking(question)
            visits += cost
            answers.credit -= cost
            if verdict != OPEN:
                answers.verdict[row] = verdict
                if len(answers.label):
                    answers.label[row] = s.label
                answers.settled += 1
                answers.credit += price
        return stop

    return Kernel(run, f"local_{search.__name__}")
