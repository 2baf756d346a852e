"""The moral graph of an ancestral set, in which a node's neighbours are its Markov blanket."""

import numpy as np

from fastsep.backend.job import Job
from fastsep.core.control import AnswerTooLarge
from fastsep.core.edges import mask_of, where
from fastsep.core.errors import LimitExceeded
from fastsep.core.sets import NodeSets
from fastsep.core.structure import Structure
from fastsep.engine.batches import Batch
from fastsep.engine.engine import Engine
from fastsep.kernels.criteria.closures import ANTERIOR, MARKOV_BLANKET

# One node with 100,000 parents would make five billion.
MAX_MORAL_EDGES = 100_000_000


def moral_graph(job: Job[Engine]) -> Structure:
    """The moral graph of the nodes anterior to `within`, or of all nodes."""
    graph, control = job.graph, job.control
    if len(within := job.nodes("within")):
        seeds = {"x": NodeSets.from_rows([[*within, *graph.marks["selected"]]])}
        anterior = Batch(job.engine.prepare(ANTERIOR.follows), ANTERIOR, seeds, 1, control).sets()
        graph = graph.restricted(mask_of(len(graph.names), anterior.sets.indices))
    limit, nodes = min(MAX_MORAL_EDGES, control.max_members), np.arange(len(graph.names))
    # Each edge is in two blankets.
    both_ends = control.with_limit(2 * limit)
    compiled = job.on(graph.without("latent").without("selected")).engine.prepare()
    try:
        parents = int(np.bincount(graph.edges["->"][1]).max(initial=0))
        both_ends.admit(parents * (parents + 1))
        blankets = Batch(compiled, MARKOV_BLANKET, {"x": NodeSets(nodes)}, job.threads, both_ends)
        sets = blankets.sets().sets
    except AnswerTooLarge:
        too_large = AnswerTooLarge if limit == control.max_members else LimitExceeded
        raise too_large(f"the moral graph is past the limit of {limit:,} edges") from None
    ends = nodes.astype(np.int32).repeat(sets.sizes), sets.indices
    return graph.with_edges("undirected", {"--": where(ends, ends[0] < ends[1])})
