"""Floods that meet only differ from a climb on graphs too large for brute force."""

import random

import networkx as nx
import pytest

import fastsep as fs
from tests.kernels.questions import engines


def chain_graph(rng, n, block):
    """Each node has up to three earlier neighbours, undirected within a block of nodes."""
    name = rng.sample(range(n), n)
    pairs = {
        (rng.randrange(max(0, v - rng.choice([3, 12, n])), v), v)
        for v in range(1, n)
        for _ in range(rng.choice([0, 1, 1, 2, 3]))
    }
    return [
        (name[u], "--" if u // block == v // block else "->", name[v]) for u, v in sorted(pairs)
    ]


class Moralizer:
    """The definition: Z cuts x from y in the moral graph of their anterior set."""

    def __init__(self, n, edges):
        lines = nx.Graph([(u, v) for u, t, v in edges if t == "--"])
        lines.add_nodes_from(range(n))
        self.upward = nx.DiGraph(lines)
        self.upward.add_edges_from((v, u) for u, t, v in edges if t == "->")
        self.components = list(nx.connected_components(lines))

    def is_separated(self, x, y, z):
        area = {v for layer in nx.bfs_layers(self.upward, [x, y, *z]) for v in layer}
        moral = nx.Graph((u, v) for u in area for v in self.upward[u])
        moral.add_nodes_from(area)
        for i, component in enumerate(self.components):
            if component <= area:
                parents = {u for v in component for u in self.upward[v]} - component
                moral.add_edges_from((u, ("married", i)) for u in parents)
        moral.remove_nodes_from(z)
        return not nx.has_path(moral, x, y)


@pytest.mark.parametrize("selected", [0, 2])
@pytest.mark.parametrize(("n", "block"), [(30, 4), (30, 10), (120, 8), (120, 40), (120, 120)])
def test_every_path_equals_moralization(n, block, selected):
    rng, verdicts = random.Random(n + block + selected), set()
    for _ in range(4):
        edges, chosen = chain_graph(rng, n, block), rng.sample(range(n), selected)
        g, model = fs.Graph(edges, range(n), kind="chain", selected=chosen), Moralizer(n, edges)
        rows = []
        for _ in range(60):
            x, y, *z = rng.sample(sorted(set(range(n)) - set(chosen)), rng.randint(2, 7))
            near = [u for u in model.upward[x] if u != y and rng.random() < 0.8]
            rows.append((x, y, rng.choice([z, near, near + z[:1]])))
        expected = [model.is_separated(x, y, [*z, *chosen]) for x, y, z in rows]
        verdicts.update(expected)
        assert [fs.is_separated(g, *row) for row in rows] == expected
        for name, engine in engines(g).items():
            assert fs.batch.is_separated(engine, *zip(*rows, strict=True)).tolist() == expected, (
                name
            )
    assert verdicts == {False, True}
