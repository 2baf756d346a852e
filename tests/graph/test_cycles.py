import re
from itertools import pairwise, permutations

import networkx
import numpy as np
import pytest

import fastsep as fs
from tests.reference import subsets


def check(n, edges):
    """The graph is refused if and only if it has a cycle, and the message shows a real one."""
    columns = np.array(edges, int).reshape(-1, 2).T
    if networkx.is_directed_acyclic_graph(networkx.DiGraph(edges)):
        assert len(fs.Graph.from_arrays(n, *columns).edges()) == len(set(edges))
        return
    with pytest.raises(fs.InvalidGraph, match="cycle") as refusal:
        fs.Graph.from_arrays(n, *columns)
    start, *rest = re.split(r"\([\d,]+ more\)", str(refusal.value))
    shown = [int(v) for v in re.findall(r"\d+", start)]
    assert len(shown) > 1
    assert set(pairwise(shown)) <= set(edges)
    assert rest or shown[0] == shown[-1]


def test_every_digraph_of_three_nodes():
    for edges in subsets([*permutations(range(3), 2), (0, 0), (2, 2)]):
        check(3, sorted(edges))


@pytest.mark.parametrize("window", [2, 30, 2000])
@pytest.mark.parametrize("back_edges", [0, 1, 20])
def test_narrow_and_wide_graphs(window, back_edges):
    rng, n = np.random.default_rng(window), 2000
    children = np.arange(1, n).repeat(2)
    edges = np.c_[children - 1 - rng.integers(np.minimum(children, window)), children]
    edges = np.r_[edges, rng.choice(edges, back_edges)[:, ::-1]]
    check(n, list(map(tuple, rng.permutation(n)[edges].tolist())))


def test_the_cycle_is_shown_by_name_without_what_leads_to_it():
    with pytest.raises(fs.InvalidGraph, match=r"cycle: '(\w)' -> '\w' -> '\1'; if it is feedback"):
        fs.Graph([("start", "A"), ("A", "B"), ("B", "A"), ("B", "end")])


def test_a_long_cycle_has_a_short_message():
    nodes = np.arange(50_000)
    with pytest.raises(fs.InvalidGraph, match="49,980 more") as refusal:
        fs.Graph.from_arrays(len(nodes), nodes, np.roll(nodes, 1))
    assert len(str(refusal.value)) < 400


def test_bidirected_edges_close_no_cycle():
    g = fs.Graph([("A", "B")], bidirected=[("A", "B"), ("B", "C"), ("C", "A")])
    assert len(g.edges()) == 4
