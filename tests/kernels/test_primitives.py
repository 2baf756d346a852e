"""The shared primitives, compiled, against networkx."""

import networkx as nx
import numpy as np
import pytest

from fastsep.kernels import primitives
from fastsep.kernels.runtime.bundle import I32, Bundle
from fastsep.kernels.runtime.jit import kernel

REACHED, BARRIER = 1, 2


class Arrays(Bundle):
    source: I32
    target: I32
    start: I32
    child: I32
    key: I32
    order: I32
    spare: I32
    queue: I32
    flags: I32
    leader: I32
    ordered: int
    reached: int


@kernel
def run_every_primitive(a: Arrays) -> None:
    primitives.build_adjacency(a.source, a.target, a.start, a.child)
    primitives.list_keys(a.start, a.key)
    a.ordered = primitives.topological_order(a.source, a.target, a.order, a.spare)
    size = primitives.enqueue(a.queue, 0, a.flags, REACHED, 0)
    a.reached = primitives.closure(a.start, a.child, a.queue, size, a.flags, REACHED, BARRIER)
    primitives.connected_components(a.source, a.target, a.leader)


@pytest.mark.parametrize("n", [1, 2, 5, 12])
def test_primitives_agree_with_networkx(n, monkeypatch, tmp_path):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))  # the kernel is not the product's
    rng = np.random.default_rng(n)
    for _ in range(100):
        source, target = rng.integers(n, size=(2, rng.integers(2 * n)), dtype=np.int32)
        flags = BARRIER * (rng.random(n) < 0.2).astype(np.int32)
        barred = set(np.flatnonzero(flags).tolist()) - {0}
        sizes = dict.fromkeys(("order", "queue", "leader"), n)
        sizes |= {"start": n + 1, "child": len(source), "key": len(source)}
        sizes["spare"] = primitives.room_for_order(n, len(source))
        arrays = {name: np.full(size, 99, np.int32) for name, size in sizes.items()}
        run_every_primitive(a := Arrays(source=source, target=target, flags=flags, **arrays))

        edges = list(zip(source.tolist(), target.tolist(), strict=True))
        graph = nx.empty_graph(n, nx.DiGraph)
        graph.add_edges_from(edges)
        assert list(zip(a.key, a.child, strict=True)) == sorted(edges, key=lambda edge: edge[0])
        assert a.start.tolist() == [np.sum(source < v) for v in range(n + 1)]
        assert (a.ordered == n) == nx.is_directed_acyclic_graph(graph)
        if a.ordered == n:
            rank = np.argsort(a.order)
            assert sorted(a.order) == list(range(n)) and (rank[source] < rank[target]).all()
        below = nx.descendants(graph.subgraph(set(graph) - barred), 0)
        assert sorted(a.queue[: a.reached]) == sorted({0, *below})
        for part in nx.weakly_connected_components(graph):
            assert set(a.leader[list(part)]) == {min(part)}
