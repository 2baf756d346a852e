"""Identification, with the one search that it needs and no query offers."""

from fastsep.algorithms.identification import methods
from fastsep.algorithms.identification.classes import disagreement
from fastsep.answers.formula import Formula, Hedge
from fastsep.backend.job import Job
from fastsep.engine.batches import Batch
from fastsep.engine.classes.transformations import member_of
from fastsep.engine.engine import Engine
from fastsep.kernels.criteria.do_calculus import EXCHANGEABLE


def identify(job: Job[Engine]) -> Formula | Hedge:
    """The formula for a question's effect, or the proof that there is none."""
    if job.graph.kind in ("cpdag", "mpdag"):
        member = member_of(job.graph)
        return disagreement(job, member) or identify(job.on(member))

    def as_good_as_set() -> set[int]:
        asked = job.request.columns
        columns = {"y": asked["y"], "do": asked["x"], "given": asked["given"]}
        batch = Batch(job.engine.prepare(), EXCHANGEABLE, columns, 1, job.control)
        return set(batch.sets().sets.indices.tolist())

    return methods.identify(job, as_good_as_set)
