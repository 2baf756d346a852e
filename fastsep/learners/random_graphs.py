"""Random DAGs, as true graphs for a study of a learner."""

import math
from numbers import Real
from typing import Literal, get_args

import numpy as np

from fastsep.backend.query import OneOf, WholeNumber
from fastsep.core.arrays import Int64s
from fastsep.core.control import Control
from fastsep.core.errors import InvalidQuery
from fastsep.core.loading import load
from fastsep.core.names import show
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.stacking import check_size

Model = Literal["erdos_renyi", "scale_free"]
# The member of each edge, and the places of its tail and its head in that member's causal order.
_Edges = tuple[Int64s, Int64s, Int64s]


def random_dags(
    count: int,
    n: int,
    edges_per_node: float = 2,
    *,
    model: Model = "erdos_renyi",
    latent: int = 0,
    seed: int | None = None,
) -> Ensemble:
    """An ensemble of `count` independent random DAGs on the nodes 0..n-1.

    With `"erdos_renyi"`, all pairs are equally likely to be adjacent, and a DAG has on average
    `edges_per_node * n` edges, or all that fit. With `"scale_free"`, the nodes join one by one, and
    each but the first few takes `edges_per_node` parents, with a preference for those that have
    many edges (Barabási and Albert 1999). Each DAG has a random causal order, so a node's number
    tells a learner nothing. The last `latent` nodes are marked as latent.

    >>> truths = random_dags(100, 10, latent=2, seed=0)
    >>> truths, sorted(truths[0].latent)
    (<Ensemble: 100 members, dag, 10 nodes>, [8, 9])
    """
    check_size(count, n)
    count, n = int(count), int(n)
    OneOf(get_args(Model), None, {}).checked("model", model)
    WholeNumber(most=n).checked("latent", latent)
    if not isinstance(edges_per_node, Real) or not 0 <= edges_per_node < math.inf:
        raise InvalidQuery(f"edges_per_node must be a number from 0, not {show(edges_per_node)}")
    Control().admit(count * math.ceil(n * (1 + min(edges_per_node, n / 2))))
    rng = np.random.default_rng(WholeNumber(optional=True).checked("seed", seed))
    draw = _erdos_renyi if model == "erdos_renyi" else _scale_free
    member, tails, heads = draw(rng, count, n, edges_per_node)
    node = rng.permuted(np.broadcast_to(np.arange(n, dtype=np.int32), (count, n)), axis=1)
    return Ensemble.from_arrays(
        count, n, member, node[member, tails], node[member, heads], latent=range(n - latent, n)
    )


def _erdos_renyi(rng: np.random.Generator, count: int, n: int, edges_per_node: float) -> _Edges:
    """The pairs of all members are numbered, and drawn in one go."""
    pairs = max(n * (n - 1) // 2, 1)
    probability = min(edges_per_node * n / pairs, 1) if n > 1 else 0
    edges = rng.binomial(count * pairs, probability)
    chosen = np.sort(rng.choice(count * pairs, edges, replace=False, shuffle=False))
    member, pair = np.divmod(chosen, pairs)
    first_pair = np.arange(n).cumsum() - np.arange(n)  # of those that each node is the head of
    heads = first_pair.searchsorted(pair, side="right") - 1
    return member, pair - first_pair[heads], heads


def _scale_free(rng: np.random.Generator, count: int, n: int, edges_per_node: float) -> _Edges:
    if edges_per_node != int(edges_per_node) or not 1 <= edges_per_node < n:
        raise InvalidQuery(
            "in a scale-free graph, edges_per_node must be a whole number from 1 and below n, "
            f"not {show(edges_per_node)}"
        )
    grow = load("rustworkx:barabasi_albert_graph")
    parents = int(edges_per_node)
    # rustworkx starts from a star of `parents` nodes, and fails on a star that has no edge.
    start = load("rustworkx:generators").star_graph(max(parents, 2))
    seeds = rng.integers(2**63, size=count).tolist()
    graphs = [np.asarray(grow(n, parents, seed, start).edge_list()) for seed in seeds]
    ends = np.concatenate(graphs).astype(np.int64)
    member = np.arange(count).repeat([len(edges) for edges in graphs])
    return member, ends.min(axis=1), ends.max(axis=1)
