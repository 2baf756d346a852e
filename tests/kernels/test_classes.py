"""The compiled member of a class, and its visible arrows, are the ones that Python finds."""

import random

import numpy as np

import fastsep as fs
from fastsep.algorithms.equivalence import classes, pag
from fastsep.algorithms.links import Links, adjacency
from fastsep.core.edges import both_ways, flipped, joined, pairs_of
from fastsep.engine.classes import member_of, visible_arrows
from tests.kinds import random_edges


def chordal_dag(rng, n):
    """Each node's parents are a clique, so no edge is compelled."""
    order, cliques, edges = rng.sample(range(n), n), [[]], []
    for v in order:
        parents = [u for u in rng.choice(cliques) if rng.random() < 0.8]
        edges += [(u, v) for u in parents]
        cliques.append([*parents, v])
    return fs.Graph(edges, range(n))


def test_the_member_is_the_same():
    rng = random.Random(0)
    for i in range(60):
        dag = chordal_dag(rng, 14) if i % 3 else fs.Graph(sorted(random_edges(rng, 14, 16)))
        known = [(u, v) for u, _, v in dag.edges() if rng.random() < 0.15]
        for g in fs.to_cpdag(dag), fs.orient(fs.to_cpdag(dag), known), fs.to_pag(dag):
            assert member_of(g.structure).is_same(classes.member_of(g.structure))


def test_the_visible_arrows_are_the_same():
    rng, seen = random.Random(0), []
    for i in range(120):
        admg = fs.Graph(sorted(random_edges(rng, 9, rng.randint(6, 18), rng.randint(2, 9))))
        graph = (fs.to_mag if i % 2 else fs.to_pag)(admg).structure
        n, arrows = len(graph.names), joined(graph.edges["->"], graph.edges["o->"])
        parents, adjacent = Links(n, flipped(arrows)), adjacency(graph)
        heads = Links(n, flipped(arrows), both_ways(graph.edges["<->"]))
        expected = [
            x in pag.visible_parents(y, parents[y], heads, adjacent) for x, y in pairs_of(arrows)
        ]
        assert visible_arrows(graph, arrows).tolist() == expected
        seen += [
            heads[x] <= adjacent[y]
            for (x, y), e in zip(pairs_of(arrows), expected, strict=True)
            if e
        ]
    assert np.any(seen), "no arrow was visible by way of `<->` edges alone"
