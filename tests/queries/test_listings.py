from itertools import islice

import numpy as np
import pytest

import fastsep as fs


def parallel_paths(count):
    """x and y, joined by back-door paths of two nodes each: 2**count minimal separators."""
    paths = [[(f"a{i}", "x"), (f"a{i}", f"b{i}"), (f"b{i}", "y")] for i in range(count)]
    return fs.Graph([edge for path in paths for edge in path], nodes=["x", "y"])


@pytest.mark.parametrize("listing", [fs.minimal_separators, fs.adjustment_sets])
def test_the_first_of_astronomically_many_sets(listing):
    g = parallel_paths(60)
    first = list(islice(listing(g, "x", "y"), 3000))
    assert len(set(first)) == 3000
    assert fs.batch.is_minimal_separator(g, "x", "y", first).all()


@pytest.mark.parametrize("listing", [fs.minimal_separators, fs.adjustment_sets])
def test_a_long_listing_is_complete(listing):
    sets = list(listing(parallel_paths(13), "x", "y"))
    assert len(sets) == len(set(sets)) == 2**13
    assert all(len({name[1:] for name in z}) == len(z) == 13 for z in sets)


def test_the_first_statements_about_a_pair_with_astronomically_many():
    g = parallel_paths(60)
    first = list(islice(fs.implied_independencies(g), 3000))
    assert len(set(first)) == 3000
    assert fs.batch.is_minimal_separator(g, *zip(*first, strict=True)).all()


@pytest.mark.parametrize("basis", ["missing_edge", "pairwise", "local"])
def test_the_first_statements_of_a_large_graph(basis):
    n = 100_000
    g = fs.Graph.from_arrays(n, np.arange(1, n) // 2, np.arange(1, n))
    first = list(islice(fs.implied_independencies(g, basis=basis), 3))
    assert len(set(first)) == 3
    assert all(fs.is_separated(g, *statement) for statement in first)


def test_listings_do_not_disturb_each_other():
    g = parallel_paths(11)
    expected = list(fs.minimal_separators(g, "x", "y"))
    one, other = fs.minimal_separators(g, "x", "y"), fs.minimal_separators(g, "x", "y")
    for z in expected:
        assert next(one) == z
        assert fs.find_separator(g, "a0", "b1") == set()
        assert next(other) == z


@pytest.mark.parametrize("basis", ["missing_edge", "pairwise", "local"])
def test_chunks_hold_the_statements_in_order_whatever_the_threads(basis):
    g = fs.Graph([(f"v{v // 3}", f"v{v}") for v in reversed(range(1, 120))], latent="v2")
    expected = list(fs.implied_independencies(g, basis=basis))
    assert len(expected) > 100
    for threads in (1, 2):
        rows = [
            tuple({g.nodes[v] for v in nodes} for nodes in row)
            for chunk in fs.batch.implied_independencies(g, basis, threads=threads)
            for row in zip(chunk.x, chunk.y, chunk.given, strict=True)
        ]
        assert rows == expected


@pytest.mark.parametrize("basis", ["missing_edge", "pairwise", "local"])
@pytest.mark.parametrize("g", [fs.Graph(), fs.Graph(nodes=["A", "B"], latent=["A", "B"])], ids=repr)
def test_graphs_that_imply_nothing(g, basis):
    assert list(fs.implied_independencies(g, basis=basis)) == []
