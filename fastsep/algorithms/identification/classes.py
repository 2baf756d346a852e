"""Whether all the DAGs of a CPDAG or an MPDAG agree on an effect.

If they do, the formula from any one member holds for all. They agree on P(y | do(x)) exactly if the
class is amenable (Perković 2020). For a conditional effect, a treatment that breaks amenability
does no harm if rule 2 of do-calculus turns it into a condition (LaPlante and Perković 2025).
"""

from fastsep.algorithms.links import Relatives, search
from fastsep.answers.formula import Hedge
from fastsep.backend.job import Job
from fastsep.core.edges import mask_of, where
from fastsep.core.names import Name
from fastsep.core.structure import Structure


def disagreement(job: Job, member: Structure) -> Hedge | None:
    """The `--` edge on which the members' effects differ, or None if they are the same."""
    x, y, given = (set(job.nodes(name).tolist()) for name in ("x", "y", "given"))
    if job.ask("is_amenable", x=x, y=y | given)[0]:
        return None
    links, nodes = Relatives(job.graph), job.graph.names.nodes

    def named(positions: set[int]) -> tuple[Name, ...]:
        return tuple(nodes[v] for v in sorted(positions))

    while edge := _undirected_start(job, links, x, y | given):
        treatment, neighbour = edge
        possible_parents = (links.parents[treatment] | links.neighbours[treatment]) - x - given
        if _are_connected(job.on(_without(member, x)), possible_parents, y, given):
            undirected = nodes[treatment], nodes[neighbour]
            return Hedge(named(x), named(y | given), frozenset(), frozenset(), undirected)
        x.remove(treatment)
        given.add(treatment)
    return None


def _undirected_start(
    job: Job, links: Relatives, x: set[int], y: set[int]
) -> tuple[int, int] | None:
    """The first edge of a proper, possibly causal path from x to y, if it can be a `--` edge.

    A shortest path that avoids the parents of its first node is possibly causal.
    """
    for treatment in sorted(x):
        job.control.check()
        if links.neighbours[treatment]:
            for v in _leading_to(links, y, x | links.parents[treatment]):
                if v in links.neighbours[treatment]:
                    return treatment, v
    return None


def _leading_to(links: Relatives, y: set[int], avoided: set[int]) -> list[int]:
    """The nodes with a path of `->` and `--` edges to y, the nearest first."""

    def steps(v: int) -> list[int]:
        return [u for u in (*links.parents.row(v), *links.neighbours.row(v)) if u not in avoided]

    return list(search(sorted(y - avoided), steps))


def _without(dag: Structure, x: set[int]) -> Structure:
    """Without the edges of x. All members then have the same separations, as they did before."""
    arrows, is_removed = dag.edges["->"], mask_of(len(dag.names), list(x))
    return dag.with_edges(
        "dag", {"->": where(arrows, ~is_removed[arrows[0]] & ~is_removed[arrows[1]])}
    )


def _are_connected(job: Job, parents: set[int], y: set[int], given: set[int]) -> bool:
    """Whether a back-door path through one of these parents is open."""
    if not parents or parents & y:
        return bool(parents)
    return not job.ask("is_separated", x=parents, y=y, given=given)[0]
