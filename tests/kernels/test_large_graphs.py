"""On graphs where the paths really differ, they agree with each other and with a plain search."""

import random

import pytest

import fastsep as fs
from tests.kernels import linear, shapes
from tests.kernels.questions import QUERIES, assert_same, by_name, columns_of, engines, raw

SHAPES = [shapes.wide, shapes.deep, shapes.zigzag, shapes.hubs, shapes.ladder, shapes.chain]


def test_the_plain_search_equals_brute_force():
    rng = random.Random(0)
    for _ in range(40):
        model = shapes.small_model(rng, 7)
        plain = linear.Model(model.nodes, model.directed, model.bidirected, model.latent)
        for row in shapes.small_rows(model, rng, 10):
            for query in QUERIES:
                assert query.of(plain, row) == query.of(model, row), f"{query}, {model}, {row}"


def make(shape, n, bidirected):
    rng = random.Random(n)
    nodes, directed, spouses, latent = shapes.shuffled(shape, rng, n, bidirected)
    g = fs.Graph(directed, nodes, spouses, latent=latent)
    return g, linear.Model(nodes, directed, spouses, latent), rng


def with_found_sets(g, rows):
    """The rows, a third with a separator as z and a third an adjustment set: random z are not."""
    rows = list(rows)
    for start, find in enumerate([fs.find_separator, fs.find_adjustment_set]):
        for i in range(start, len(rows), 3):
            x, y, z, include, exclude = rows[i]
            rows[i] = rows[i]._replace(z=find(g, x, y, include=include, exclude=exclude) or z)
    return rows


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("n", "bidirected", "count", "checked"),
    [(100, 0, 600, 60), (150, 0.15, 600, 60), (1500, 0.05, 130, 9), (20_000, 0, 20, 2)],
)
def test_all_paths_agree(shape, n, bidirected, count, checked):
    g, model, rng = make(shape, n, bidirected)
    rows = with_found_sets(g, shapes.large_rows(model, rng, count))
    columns, paths = columns_of(g, rows), engines(g)
    for query in QUERIES:
        answers = query.batch(g, columns, threads=2)
        for name, engine in paths.items():
            assert raw(query.batch(engine, columns)) == raw(answers), f"{query} on {name}"
        sample = rng.sample(range(count), checked)
        some = [rows[i] for i in sample]
        expected = [query.of(model, row) for row in some]
        assert_same(some, by_name(g, picked(answers, sample)), expected, query)
        assert_same(some, [query.single(g, row) for row in some], expected, f"single {query}")


def picked(answers, rows):
    if isinstance(answers, fs.SetAnswers):
        return fs.SetAnswers(answers.found[rows], picked(answers.sets, rows))
    if isinstance(answers, fs.NodeSets):
        return fs.NodeSets.from_rows(answers[i].tolist() for i in rows)
    return answers[rows]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("bidirected", [0, 0.15])
def test_the_pairwise_basis_is_a_search_for_each_pair(shape, bidirected):
    g, model, _ = make(shape, 100, bidirected)
    observed = sorted(model.nodes - model.latent)
    pairs = [(u, v) for u in observed for v in observed if u < v]
    found = by_name(g, fs.batch.find_separator(g, *zip(*pairs, strict=True)))
    expected = [(*pair, z) for pair, z in zip(pairs, found, strict=True) if z is not None]
    for name, engine in engines(g).items():
        statements = [
            (x, y, frozenset(z))
            for chunk in fs.batch.implied_independencies(engine, "pairwise")
            for x, y, z in zip(chunk.x.indices, chunk.y.indices, chunk.given.tolist(), strict=True)
        ]
        assert statements == expected, name
