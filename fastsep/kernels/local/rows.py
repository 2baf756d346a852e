"""Running a local search over the rows of a batch."""

import functools
from collections.abc import Callable
from typing import TypeAlias

from fastsep.kernels.local.scratch import FOUND, SPENT, Scratch, taken
from fastsep.kernels.questions import (
    CREDIT,
    OPEN,
    SETTLED,
    WORK,
    YES,
    Question,
    Questions,
    Sheet,
    has_room,
    question_at,
    reserve,
)
from fastsep.kernels.runtime.jit import Kernel, step
from fastsep.kernels.runtime.span import is_raised
from fastsep.kernels.snapshot import Snapshot

# It takes a row, its batch and a budget of visits, and returns a verdict: OPEN if the budget ran
# out. If it can take more than a few passes over the graph, it reads `q.stop` between them.
Search: TypeAlias = Callable[[Snapshot, Scratch, Question, Questions, int], int]

# A kernel returns to Python after about this many visits, so that Ctrl-C is seen.
VISITS_A_CALL = 4_000_000
# What starting a search and clearing up after it cost, in visits.
ROW_COST = 16


@step
def write_found(g: Snapshot, s: Scratch, sheet: Sheet, row: int) -> None:
    """Copy `found` to the sheet, as positions."""
    into = reserve(sheet, row, len(taken(s)))
    for i in range(len(into)):
        into[i] = g.position[s.found[i]]


@step
def _cost_of_marking(question: Question) -> int:
    """Searches do not count flagging their own nodes, each of which is a fraction of a visit."""
    return ROW_COST + (len(question.z) + len(question.include) + len(question.exclude)) // 8


@functools.cache
def over_rows(
    search: Search,
) -> Kernel[[Snapshot, Scratch, Questions, Sheet, int, int, int, int], int]:
    """The kernel that tries `search` on each open row of a range, and returns where it stopped.

    A row that is settled earns the `price` that a lane would have cost, and all visits are paid
    for. The kernel stops when the sheet's credit is gone.
    """

    def run(
        g: Snapshot,
        s: Scratch,
        q: Questions,
        sheet: Sheet,
        start: int,
        stop: int,
        budget: int,
        price: int,
    ) -> int:
        limit = sheet.tally[WORK] + VISITS_A_CALL
        for row in range(start, stop):
            if sheet.verdict[row] < OPEN:
                continue
            if sheet.tally[WORK] > limit or sheet.tally[CREDIT] < 0 or is_raised(q.stop):
                return row
            s.count[FOUND] = s.count[SPENT] = 0
            question = question_at(q, row)
            verdict = search(g, s, question, q, budget)
            if verdict == YES and s.count[FOUND] > 0:
                if not has_room(sheet, s.count[FOUND]):
                    return row
                write_found(g, s, sheet, row)
            spent = min(s.count[SPENT], budget) + _cost_of_marking(question)
            sheet.tally[WORK] += spent
            sheet.tally[CREDIT] -= spent
            if verdict != OPEN:
                sheet.verdict[row] = verdict
                sheet.tally[SETTLED] += 1
                sheet.tally[CREDIT] += price
        return stop

    return Kernel(run, f"local_{search.__name__}")
