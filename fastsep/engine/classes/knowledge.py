"""Orienting a class by background knowledge, and repairs that keep to it."""

from fastsep.algorithms.conflicts import conflicts_of, refusal
from fastsep.backend.job import Job
from fastsep.core.constraints import Constraints
from fastsep.core.control import Control
from fastsep.core.edges import Ends, among, flipped, joined, where
from fastsep.core.errors import InvalidQuery
from fastsep.core.members import Members
from fastsep.core.structure import Structure
from fastsep.engine.classes import pdags
from fastsep.engine.classes.ensembles import Transformation
from fastsep.engine.classes.repair import nearby_dag
from fastsep.engine.classes.transformations import WHOLE_CLASS


def orient(job: Job) -> Structure | Members:
    """See `fastsep.orient`."""
    names = job.graph.names
    constraints = Constraints.of_columns(
        len(names),
        job.nodes("tiers"),
        job.nodes("tier_starts"),
        _arrows(job, "x", "y"),
        _arrows(job, "forbidden_x", "forbidden_y"),
    )

    def with_knowledge(graph: Structure, control: Control) -> Structure:
        for_all = constraints.for_union(len(graph.names))
        oriented, _ = pdags.with_arrows(graph, for_all.arrows_for(graph.edges["--"]), control)
        if job.request.options["on_conflict"] == "refuse":
            conflicts = [each for _, each in conflicts_of(graph, oriented, for_all, names)]
            if conflicts:
                raise InvalidQuery(refusal(conflicts))
        return oriented

    return Transformation(with_knowledge, narrowing=WHOLE_CLASS)(job)


def _arrows(job: Job, tails: str, heads: str) -> Ends:
    u, v = job.nodes(tails), job.nodes(heads)
    if len(u) != len(v):
        raise InvalidQuery(
            f"{tails} has the tails of {len(u)} arrows, but {heads} has {len(v)} heads"
        )
    return u, v


def repair_into(kind: str, constraints: Constraints | None) -> Transformation:
    """The repair that gives a `"dag"`, a `"cpdag"` or an `"mpdag"`. See `fastsep.repair`."""

    def repaired(graph: Structure, control: Control) -> Structure:
        for_all = constraints and constraints.for_union(len(graph.names))
        dag = nearby_dag(graph, control, for_all)
        if kind == "dag":
            return dag
        arrows, kept = dag.edges["->"], []
        if for_all:
            kept.append(for_all.arrows_for(arrows))
        if kind == "mpdag":
            drawn = graph.edges["->"]
            kept.append(where(drawn, among(drawn, arrows) & ~among(drawn, flipped(drawn))))
        whole_class = pdags.cpdag_of_dag(dag)
        return pdags.with_arrows(whole_class, joined(*kept), control)[0] if kept else whole_class

    may_be_mpdag = kind == "mpdag" or (kind == "cpdag" and constraints is not None)
    return Transformation(repaired, narrowing=WHOLE_CLASS if may_be_mpdag else None)
