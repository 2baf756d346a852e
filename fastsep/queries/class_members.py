"""The DAGs that a class stands for: how many, which, and what is possible in them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Annotated, NamedTuple

import numpy as np

from fastsep.algorithms.class_members.listing import orientations
from fastsep.algorithms.class_members.parent_sets import parent_sets
from fastsep.backend.job import Job
from fastsep.backend.query import Answer, NodeArgument, Options, Scope, Shape, WholeNumber
from fastsep.core.edges import joined
from fastsep.core.names import Name, Nodes
from fastsep.core.sets import Chunk, NodeSets
from fastsep.core.structure import Structure
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Graph
from fastsep.graph.stacking import MAX_MEMBERS
from fastsep.queries.asking import GraphLike
from fastsep.queries.functions import query
from fastsep.queries.records import CLOSURE, GRAPH, SETS, Threads, listing

_DAGS = ("dag", "cpdag", "mpdag")
_CLASSES_OF_DAGS = Scope(_DAGS, _DAGS)
# A chunk of members has about this many edges. The first ones are short, so they come at once.
_CHUNK_EDGES = 1 << 16


@query(
    Answer(Shape.COUNT, "count", lambda graph, options, count: count),
    _CLASSES_OF_DAGS,
    rpc="CountDags",
    run="engine.drivers.class_members:count_dags",
)
def count_dags(g: GraphLike) -> int:
    """The exact number of DAGs that a CPDAG or an MPDAG stands for.

    These members have its skeleton, its arrows and no other v-structure. A DAG stands for itself
    alone, so the size of its equivalence class is `count_dags(to_cpdag(g))`.

    >>> count_dags(Graph(undirected=[("A", "B"), ("B", "C")], kind="cpdag"))
    3
    """


@query(GRAPH, _CLASSES_OF_DAGS, rpc="SampleDags", run="engine.drivers.class_members:sample_dags")
def sample_dags(
    g: GraphLike,
    count: Annotated[int, WholeNumber(1, MAX_MEMBERS)],
    seed: Annotated[int | None, WholeNumber(optional=True)] = None,
    threads: Threads = None,
) -> Ensemble:
    """An ensemble of DAGs of a CPDAG or an MPDAG, drawn uniformly and with replacement.

    The same graph and `seed` give the same members on any number of threads, and a larger `count`
    only adds to them.

    >>> g = Graph(undirected=[("A", "B"), ("B", "C")], kind="cpdag")
    >>> len(set(sample_dags(g, 100, seed=0)))
    3
    """


class Orientation(NamedTuple):
    """One DAG of a class: its `--` edges become the arrows from `tails[i]` to `heads[i]`."""

    tails: tuple[Name, ...]
    heads: tuple[Name, ...]


def _orientation(graph: Structure, options: Options, *ends: list[int]) -> Orientation:
    return Orientation(*(tuple(graph.names.nodes[v] for v in end) for end in ends))


def _orientation_chunks(job: Job) -> Iterator[Chunk]:
    members = orientations(job.graph)
    rows, most_rows = 1, 1 + _CHUNK_EDGES // (1 + len(job.graph.edges["--"][0]))
    while some := list(islice(members, rows)):
        job.control.check()
        tails, heads = joined(*some)
        offsets = np.arange(len(some) + 1) * len(some[0][0])
        yield Chunk(x=NodeSets.adopt(tails, offsets), y=NodeSets.adopt(heads, offsets))
        rows = min(2 * rows, most_rows)


def _member_graphs(graph: Structure, options: Options, chunks: Iterable[Chunk]) -> Iterator[Graph]:
    for chunk in chunks:
        for oriented in zip(*vars(chunk).values(), strict=True):
            arrows = joined(graph.edges["->"], oriented)
            yield Graph.from_structure(graph.with_edges("dag", {"->": arrows}))


_ORIENTATIONS = listing("members", Orientation, ("x", "y"), _orientation, node_bytes=400)


@query(
    replace(_ORIENTATIONS, decode=_member_graphs),
    _CLASSES_OF_DAGS,
    rpc="ListMemberDags",
    run=_orientation_chunks,
)
def member_dags(g: GraphLike) -> Iterator[Graph]:
    """Each DAG of a CPDAG or an MPDAG once, lazily, with linear time from one to the next.

    >>> [dag.edges() for dag in member_dags(Graph(undirected=[("A", "B")], kind="cpdag"))]
    [[('A', '->', 'B')], [('B', '->', 'A')]]
    """


@query(
    SETS,
    _CLASSES_OF_DAGS,
    rpc="ListPossibleParentSets",
    run=lambda job: job.chunks(parent_sets(job.graph, int(job.nodes("x")[0]))),
)
def possible_parent_sets(
    g: GraphLike, x: Annotated[Nodes, NodeArgument(required=True, single=True)]
) -> Iterator[frozenset[Name]]:
    """Each set that is the parents of the node `x` in some DAG of a CPDAG or an MPDAG, lazily.

    >>> g = Graph(undirected=[("A", "B"), ("B", "C")], kind="cpdag")
    >>> sorted(map(sorted, possible_parent_sets(g, "B")))
    [[], ['A'], ['C']]
    """


_WITH_PAGS = Scope((*_DAGS, "admg", "mag", "pag"), _DAGS, causal=True)
_Start = Annotated[Nodes, NodeArgument(required=True)]


@query(
    CLOSURE,
    _WITH_PAGS,
    rpc="GetPossibleDescendants",
    run="engine.drivers.possible:descendants",
    batch_name="possible_descendants",
)
def possible_descendants(g: GraphLike, x: _Start) -> frozenset[Name]:
    """The descendants of `x` in at least one graph of a CPDAG, an MPDAG or a PAG, and `x` itself.

    In an MPDAG, a path of `->` and `--` edges is not enough. Here C -> A would close a cycle:

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B")], undirected=[("A", "C"), ("B", "C")], kind="mpdag")
    >>> sorted(fs.possible_descendants(g, "B"))
    ['B', 'C']
    >>> fs.batch.possible_descendants(g, ["A", "B"]).tolist()
    [[0, 1, 2], [1, 2]]
    """


@query(
    CLOSURE,
    _WITH_PAGS,
    rpc="GetPossibleAncestors",
    run="engine.drivers.possible:ancestors",
    batch_name="possible_ancestors",
)
def possible_ancestors(g: GraphLike, x: _Start) -> frozenset[Name]:
    """The ancestors of `x` in at least one graph of a CPDAG, an MPDAG or a PAG, and `x` itself.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B")], undirected=[("A", "C"), ("B", "C")], kind="mpdag")
    >>> sorted(fs.possible_ancestors(g, "A"))
    ['A', 'C']
    >>> fs.batch.possible_ancestors(g, ["A", "B"]).tolist()
    [[0, 2], [0, 1, 2]]
    """
