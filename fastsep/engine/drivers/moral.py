"""Building the moral graph of an ancestral set."""

import numpy as np

from fastsep.algorithms.links import components
from fastsep.core.arrays import Int32s, Int64s, offsets_of
from fastsep.core.control import AnswerTooLarge, Control
from fastsep.core.edges import Ends, joined, mask_of
from fastsep.core.errors import LimitExceeded
from fastsep.core.job import Job
from fastsep.core.sets import NodeSets
from fastsep.core.structure import Structure
from fastsep.engine.batches import Batch
from fastsep.kernels.criteria.closures import ANTERIOR
from fastsep.kernels.moral import Cliques, Edges, marry

# One node with 100,000 parents would make five billion.
MAX_MORAL_EDGES = 100_000_000


def moral_graph(job: Job) -> Structure:
    """The moral graph of the nodes anterior to `within`, or of all nodes."""
    graph, control = job.graph, job.control
    kept = np.arange(len(graph.names), dtype=np.int32)
    if len(within := job.nodes("within")):
        seeds = {"x": NodeSets.from_rows([[*within, *graph.marks["selected"]]])}
        compiled = job.engine.prepare(ANTERIOR.follows)
        kept = Batch(compiled, ANTERIOR, seeds, 1, control).sets().sets.indices
    part = graph.restricted(mask_of(len(graph.names), kept))
    control.check()
    clique, member = _memberships(part)
    control.check()
    cliques = _cliques(len(kept), clique, member, control)
    limit = min(MAX_MORAL_EDGES, control.max_members)
    largest = int(np.diff(cliques.member_start).max(initial=0))
    count = largest * (largest - 1) // 2
    if count <= limit:
        count = marry(cliques, _edges(0), limit)
        control.check()
    if count > limit:
        too_large = AnswerTooLarge if limit == control.max_members else LimitExceeded
        raise too_large(f"the moral graph is past the limit of {limit:,} edges")
    cliques.joined_to[:] = -1
    marry(cliques, edges := _edges(count), limit)
    control.check()
    lines = {"--": (edges.source, edges.target)}
    return part.with_edges("undirected", lines)


def _memberships(graph: Structure) -> Ends:
    """Each district with its parents, each component's parents, and the ends of each `--` edge."""
    n, (parent, child), lines = len(graph.names), graph.edges["->"], graph.edges["--"]
    district = components(n, graph.edges["<->"])
    cliques = [(district, np.arange(n, dtype=np.int32)), (district[child], parent)]
    if len(lines[0]):
        own = np.arange(2 * n, 2 * n + len(lines[0]), dtype=np.int32)
        cliques += (components(n, lines)[child] + n, parent), (own, lines[0]), (own, lines[1])
    return joined(*cliques)


def _edges(count: int) -> Edges:
    return Edges(source=np.empty(count, np.int32), target=np.empty(count, np.int32))


def _grouped(nodes: int, key: Int32s, value: Int32s) -> tuple[Int64s, Int32s]:
    pairs = np.sort(key.astype(np.int64) << 32 | value)
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    return offsets_of(np.bincount(pairs >> 32, minlength=nodes)), pairs.astype(np.int32)


def _cliques(nodes: int, clique: Int32s, member: Int32s, control: Control) -> Cliques:
    clique_start, cliques = _grouped(nodes, member, clique)
    control.check()
    member_start, members = _grouped(nodes, clique, member)
    return Cliques(
        clique_start=clique_start,
        clique=cliques,
        member_start=member_start,
        member=members,
        joined_to=np.full(nodes, -1, np.int32),
        stop=control.flag,
    )
