"""Counting and sampling the DAGs of a CPDAG or an MPDAG."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from math import factorial

import numpy as np

from fastsep.algorithms.class_members.counting import Flowers, count_members
from fastsep.algorithms.class_members.linear_extensions import LinearExtensions
from fastsep.algorithms.links import Links
from fastsep.backend.job import Job
from fastsep.core.arrays import Int32s, offsets_of
from fastsep.core.control import Control
from fastsep.core.edges import mask_of, where
from fastsep.core.errors import LimitExceeded
from fastsep.core.members import Members
from fastsep.core.sets import NodeSets
from fastsep.core.structure import Structure
from fastsep.engine.classes.pdags import member_dag
from fastsep.engine.threads import cores, run_all
from fastsep.kernels.cliques.sampling import RANDOM_BITS, Choices, Sampler, sample
from fastsep.kernels.cliques.tree import CliqueTree, build_clique_tree
from fastsep.kernels.primitives import room_for_order
from fastsep.kernels.runtime.layout import Layout, Length

# Counting takes a step of Python for each entry of a flower. Most graphs have a few for each node.
MAX_ENTRIES = 50_000_000
_FIRST_ENTRIES_A_NODE = 8
# Samples are drawn in blocks of about this many nodes and edges. Each block has a random stream of
# its own, so the samples do not depend on the number of threads.
_BLOCK_SIZE = 1 << 20

_TREE = Layout(
    CliqueTree,
    ("nodes", "edges", "family", "spare", "entries"),
    **dict.fromkeys(
        ("bucket", "rank", "parent", "shared", "order", "clique_of", "separator_of", "stamp"),
        Length("nodes"),
    ),
    **dict.fromkeys(
        ("family_start", "link_start", "first_flower", "child_start", "queue"),
        Length("nodes", plus=1),
    ),
    **dict.fromkeys(
        ("set_start", "set_size", "link", "flower_of", "entry_start", "listed_in", "first_link"),
        Length("nodes", times=2, plus=1),
    ),
    child=Length("edges"),
    spare=Length("spare"),
    **dict.fromkeys(("family", "ends_separator", "keys", "values"), Length("family")),
    **dict.fromkeys(("entry", "entry_size"), Length("entries")),
)


def count_dags(job: Job) -> int:
    """The number of members."""
    return count_members(_Class(job.graph, job.control).flowers, job.control)


def sample_dags(job: Job) -> Members:
    """Members that are drawn uniformly and independently."""
    graph, control = job.graph, job.control
    count, seed = job.request.numbers["count"] or 0, job.request.numbers["seed"]
    size = max(len(graph.names) + graph.edge_count, 1)
    control.admit(count * size)
    whole = _Class(graph, control)
    choices = whole.choices()
    tails, heads = (np.empty(count * graph.edge_count, np.int32) for _ in range(2))
    rows_a_block = max(1, _BLOCK_SIZE // size)
    entropy = np.random.SeedSequence(seed).entropy

    def fill_block(first: int) -> None:
        stream = np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=(first,)))
        rows = range(first, min(first + rows_a_block, count))
        _fill_rows(whole.tree, choices, tails, heads, rows, stream, control)

    run_all(fill_block, range(0, count, rows_a_block), job.threads or cores(), control.cancel)
    offsets = np.arange(count + 1) * graph.edge_count
    arrows = NodeSets.adopt(tails, offsets), NodeSets.adopt(heads, offsets)
    marks = {
        mark: NodeSets.adopt(np.tile(nodes, count), np.arange(count + 1) * len(nodes))
        for mark, nodes in graph.marks.items()
        if len(nodes)
    }
    return Members.of(graph.names, ["dag"], np.zeros(count, np.uint8), {"->": arrows}, marks)


class _Class:
    """A class's clique tree, with the number of orders of each entry of its flowers."""

    def __init__(self, graph: Structure, control: Control) -> None:
        self._graph, self._control = graph, control
        self.tree = tree = _clique_tree(graph, control)
        self.flowers = Flowers(
            tree.cliques,
            tree.first_flower[: tree.separators + 1].tolist(),
            tree.entry_start[: tree.flowers + 1].tolist(),
            tree.entry[: tree.entries].tolist(),
            list(map(factorial, tree.entry_size[: tree.entries].tolist())),
        )
        self._first_state = np.zeros(tree.entries, np.int32)
        self._extensions = LinearExtensions({}, control)
        if graph.kind == "mpdag":
            self._follow_inner_arrows()

    def _follow_inner_arrows(self) -> None:
        """Count the orders anew for each set that an arrow within its bucket points into."""
        tree, arrows, n = self.tree, self._graph.edges["->"], len(self._graph.names)
        tails, heads = where(arrows, tree.bucket[arrows[0]] == tree.bucket[arrows[1]])
        tails, heads = tree.rank[tails], tree.rank[heads]
        self._extensions = LinearExtensions(Links(n, (heads, tails)), self._control)
        heads_before = offsets_of(mask_of(n, heads)[tree.family])
        has_head = heads_before[tree.set_start + tree.set_size] > heads_before[tree.set_start]
        entries = np.flatnonzero(has_head[tree.entry[: tree.entries]])
        owners = np.searchsorted(self.flowers.entry_start, entries, side="right") - 1
        nodes_of_flower = lru_cache(1)(self._nodes_of_flower)
        for at, flower in zip(entries.tolist(), owners.tolist(), strict=True):
            around = nodes_of_flower(flower)
            nodes = self._nodes_of_set(self.flowers.entry[at]) & around
            orders, state = self._extensions.of_clique(nodes, around)
            self.flowers.orders[at] = orders
            self._first_state[at] = state

    def _nodes_of_set(self, item: int) -> set[int]:
        start = self.tree.set_start[item]
        return set(self.tree.family[start : start + self.tree.set_size[item]].tolist())

    def _nodes_of_flower(self, flower: int) -> set[int]:
        self._control.check()
        cliques, first_flower, entry_start, entry, _ = self.flowers
        separator = cliques + bisect_right(first_flower, flower) - 1
        sets = map(self._nodes_of_set, entry[entry_start[flower] : entry_start[flower + 1]])
        return set[int]().union(*sets) - self._nodes_of_set(separator)

    def choices(self) -> Choices:
        """The probabilities of all that a sample has to choose."""
        thresholds: list[int] = []
        # Sampling does not subtract the separators' terms. It rejects as much instead.
        count_members(
            self.flowers,
            self._control,
            lambda terms: thresholds.extend(_thresholds(max(term, 0) for term in terms)),
        )
        counts, states = self._extensions.counts, self._extensions.steps
        step_thresholds = [
            threshold
            for steps in states
            for threshold in _thresholds(counts[step.state] for step in steps)
        ]
        return Choices(
            threshold=np.array(thresholds, np.int64),
            first_state=self._first_state,
            step_start=offsets_of([len(steps) for steps in states]).astype(np.int32),
            step_threshold=np.array(step_thresholds, np.int64),
            step_node=np.array([step.node for steps in states for step in steps], np.int32),
            step_state=np.array([step.state for steps in states for step in steps], np.int32),
            tail=self._graph.edges["->"][0],
            head=self._graph.edges["->"][1],
        )


def _thresholds(weights: Iterable[int]) -> list[int]:
    """The running totals of some weights, scaled to the range of the random numbers."""
    totals = list(accumulate(weights))
    return [(total << RANDOM_BITS) // totals[-1] for total in totals]


def _clique_tree(graph: Structure, control: Control) -> CliqueTree:
    nodes, edges = len(graph.names), graph.edge_count
    borrowed = (*graph.edges["--"], *member_dag(graph).edges["->"], control.flag)
    room = min(_FIRST_ENTRIES_A_NODE * nodes, MAX_ENTRIES)
    while True:
        tree = _TREE.new(
            (nodes, edges, nodes + edges, room_for_order(nodes, edges), room), borrowed
        )
        build_clique_tree(tree)
        control.check()
        if tree.entries <= room:
            return tree
        if room == MAX_ENTRIES:
            raise LimitExceeded(
                f"counting this class takes more than the limit of {MAX_ENTRIES:,} terms"
            )
        room = min(4 * room, MAX_ENTRIES)


def _fill_rows(
    tree: CliqueTree,
    choices: Choices,
    tails: Int32s,
    heads: Int32s,
    rows: range,
    stream: np.random.Generator,
    control: Control,
) -> None:
    n = len(tree.rank)
    memory = {name: np.zeros(n, np.int32) for name in ("place", "pending", "new", "constrained")}
    flags = {name: np.zeros(n, np.uint8) for name in ("is_crossed", "is_constrained")}
    row, unused = rows.start, np.empty(0, np.int64)
    while row < rows.stop:
        fresh = stream.integers(1 << RANDOM_BITS, size=(rows.stop - row) * tree.cliques + n)
        numbers = np.concatenate((unused, fresh))
        sampler = Sampler(random=numbers, tail=tails, head=heads, **memory, **flags)
        row = sample(tree, choices, sampler, row, rows.stop)
        control.check()
        unused = numbers[sampler.drawn :]
