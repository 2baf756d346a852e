"""The adjustment identification distances (Henckel, Würtzen and Weichwald 2024).

For each treatment and outcome, the guess claims that there is no effect, or that the effect is not
identifiable, or else that some set adjusts for it. The distance counts the false claims.
"""

from fastsep.kernels.distances import sweeps
from fastsep.kernels.distances.graphs import Edges, arrange
from fastsep.kernels.distances.sweeps import LANES, Planes, clear, failures
from fastsep.kernels.lanes.block import has_lane, set_lane
from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.runtime.word import Word, bit_count, limbs, lowest_bit

PARENTS, ANCESTORS, OPTIMAL = range(3)


class Grading(Bundle):
    """`truth` has one graph for all guesses, or one for each.

    Its arrows are those of one DAG of the true class, which answers for all of them.
    """

    truth: Edges
    guesses: Edges
    treatments: I32
    outcomes: I32
    wrong: I64  # for each guess
    stop: U8


@kernel
def grade(job: Grading, p: Planes, strategy: int) -> None:
    """Count the false claims of each guess."""
    truths = len(job.truth.arrow_start) - 1
    for member in range(len(job.wrong)):
        if member < truths:
            arrange(p.truth, job.truth, member)
        arrange(p.guess, job.guesses, member)
        wrong = 0
        for first in range(0, len(job.treatments), LANES):
            if is_raised(job.stop):
                return
            treatments = window(job.treatments, first, min(first + LANES, len(job.treatments)))
            wrong += _grade_without_sets(job, p, treatments, strategy)
            if strategy == OPTIMAL:
                wrong += _grade_sets_by_pair(job, p, treatments)
            else:
                wrong += _grade_sets(job, p, strategy)
        job.wrong[member] = wrong


@step
def _count(p: Planes, lanes: Word) -> int:
    p.spare[0] = lanes
    count = 0
    for i in range(LANES // 64):
        count += bit_count(limbs(p.spare, 0)[i])
    return count


@step
def _grade_without_sets(job: Grading, p: Planes, treatments: Span, strategy: int) -> int:
    """Count the claims that are false whatever the set, and leave those that rest on it."""
    clear(p.treated)
    for lane in range(len(treatments)):
        set_lane(p.treated, treatments[lane], lane)
    sweeps.find_effects(p.guess, p, p.guessed_effect, p.guessed_unclear)
    sweeps.find_effects(p.truth, p, p.true_effect, p.true_unclear)
    if strategy == PARENTS:
        sweeps.adjust_for_parents(p.guess, p)
    wrong = 0
    for y in job.outcomes:
        no_effect = p.adjusted[y] if strategy == PARENTS else ~p.guessed_effect[y]
        guessed, true, other = p.guessed_unclear[y], p.true_unclear[y], ~p.treated[y]
        disputed = guessed & ~true | true & ~guessed
        wrong += _count(p, other & (no_effect & p.true_effect[y] | ~no_effect & disputed))
        p.claimed[y] = other & ~no_effect & ~guessed & ~true
    return wrong


@step
def _grade_sets(job: Grading, p: Planes, strategy: int) -> int:
    """A treatment has one set for all outcomes."""
    if strategy == ANCESTORS:
        sweeps.adjust_for_ancestors(p.guess, p)
    sweeps.find_failures(p.truth, p, job.stop)
    wrong = 0
    for y in job.outcomes:
        wrong += _count(p, p.claimed[y] & failures(p, y))
    return wrong


@step
def _grade_sets_by_pair(job: Grading, p: Planes, treatments: Span) -> int:
    """Each pair has a set of its own, and so a lane. Only the pairs that claim a set get one."""
    wrong = at = 0
    while not is_raised(job.stop):
        at, lanes = _load_pairs(job, p, treatments, at)
        if lanes == 0:
            break
        sweeps.adjust_optimally(p.guess, p, lanes)
        sweeps.find_failures(p.truth, p, job.stop)
        for lane in range(lanes):
            p.spare[0] = failures(p, p.outcome[lane])
            wrong += has_lane(p.spare, 0, lane)
    return wrong


@step
def _load_pairs(job: Grading, p: Planes, treatments: Span, at: int) -> tuple[int, int]:
    """Move claims into lanes, from outcome number `at` on. Gives the next `at`, and the lanes."""
    clear(p.treated)
    lanes = 0
    while at < len(job.outcomes):
        claims = limbs(p.claimed, job.outcomes[at])
        for i in range(len(claims)):
            while claims[i]:
                if lanes == LANES:
                    return at, lanes
                set_lane(p.treated, treatments[64 * i + lowest_bit(claims[i])], lanes)
                p.outcome[lanes] = job.outcomes[at]
                claims[i] &= claims[i] - 1
                lanes += 1
        at += 1
    return at, lanes
