"""Every query against its definition, on every kernel path."""

import random
from collections import Counter
from itertools import combinations, permutations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsep as fs
from tests.kernels.questions import (
    LISTINGS,
    QUERIES,
    Row,
    assert_same,
    by_name,
    check_batches,
    columns_of,
    engines,
)
from tests.kernels.shapes import small_model, small_rows
from tests.reference import NONE, Model, subsets


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


@st.composite
def models(draw):
    """ADMGs of 2 to 7 nodes, some latent. The names are not in topological order."""
    nodes = draw(st.permutations(range(draw(st.integers(2, 7)))))
    pairs = list(combinations(nodes, 2))
    directed = [pair for pair in pairs if draw(st.integers(0, 4)) >= 3]
    bidirected = draw(st.lists(st.sampled_from(pairs), max_size=4))
    return Model(nodes, directed, bidirected, draw(st.sets(st.sampled_from(nodes), max_size=3)))


def graph_of(model, order=None):
    nodes = order or sorted(model.nodes)
    return fs.Graph(model.directed, nodes, model.bidirected, latent=model.latent)


def all_dags(n):
    """Every DAG on n positions once, as (model, the orders of its nodes that give new DAGs)."""
    seen = set()
    for edges in subsets(combinations(range(n), 2)):
        orders = []
        for order in permutations(range(n)):
            placed = frozenset((order.index(u), order.index(v)) for u, v in edges)
            if placed not in seen:
                seen.add(placed)
                orders.append(order)
        if orders:
            yield Model(range(n), edges), orders


def all_rows(n):
    """Every x, y and z, with every disjoint include and exclude among the other nodes."""
    rows = []
    for roles in product(["x", "y", "", "z", "i", "e", "zi", "ze"], repeat=n):
        if "x" in roles and "y" in roles:
            rows.append(Row(*(frozenset(v for v in range(n) if k in roles[v]) for k in "xyzie")))
    return rows


def answers_of(model, query, rows):
    """The reference's answers, worked out once for rows that differ only in unread columns."""
    keys = [tuple(query.arguments(row).values()) for row in rows]
    known = {key: query.of(model, row) for key, row in dict(zip(keys, rows, strict=True)).items()}
    return [known[key] for key in keys]


def check_singles(model, paths, rows):
    for query in QUERIES:
        expected = answers_of(model, query, rows)
        for name, engine in paths.items():
            answers = [query.single(engine, row) for row in rows]
            assert_same(rows, answers, expected, f"{query} on {name}, {model}")


def check_listings(model, paths, rows):
    for query, row in product(LISTINGS, rows):
        first, *others = (list(query.single(engine, row)) for engine in paths.values())
        assert Counter(first) == Counter(query.of(model, row)), f"{query}, {model}, {row}"
        assert all(other == first for other in others)


def check_bases(model, paths):
    bases = {}
    for basis in ("missing_edge", "pairwise", "local"):
        first, *others = (list(fs.implied_independencies(g, basis=basis)) for g in paths.values())
        assert all(other == first for other in others), f"{basis}, {model}"
        assert all(model.is_separated(*statement) for statement in first), f"{basis}, {model}"
        bases[basis] = first
    expected = model.missing_edge_basis()
    assert Counter((x | y, z) for x, y, z in bases["missing_edge"]) == Counter(expected), model
    assert {(x | y, z) for x, y, z in bases["pairwise"]} <= expected, model
    pairs = Counter({pair for pair, _ in expected})
    assert Counter(x | y for x, y, _ in bases["pairwise"]) == pairs, model
    assert Counter(bases["local"]) == Counter(model.local_basis()), model


def check_moral_graph(model, g, within):
    nodes, edges = model.moralize(within or model.nodes)
    expected = fs.Graph(
        nodes=nodes, undirected=list(edges), latent=model.latent & nodes, kind="undirected"
    )
    assert fs.moralize(g, within or None) == expected, f"{model}, {within}"


def test_the_enumeration_misses_no_dag():
    assert [sum(len(orders) for _, orders in all_dags(n)) for n in (1, 2, 3, 4)] == [1, 3, 25, 543]


def test_the_graph_of_one_node():
    for g in engines(fs.Graph(nodes="A")).values():
        assert fs.ancestors(g, "A") == fs.descendants(g, "A") == {"A"}
        assert fs.connected(g, "A") == set()
        assert fs.batch.connected(g, ["A"]).tolist() == [[]]


@pytest.mark.parametrize("n", [2, 3, 4])
def test_batches_on_all_dags(n):
    rows = all_rows(n)
    columns = {order: columns_of(fs.Graph(nodes=order), rows) for order in permutations(range(n))}
    for model, orders in all_dags(n):
        expected = {query: answers_of(model, query, rows) for query in QUERIES}
        for order in orders:
            g = graph_of(model, order)
            paths = engines(g)
            for query in QUERIES:
                check_batches(g, paths, query, rows, columns[order], expected[query])


@pytest.mark.parametrize("n", [2, 3, 4])
def test_single_calls_and_listings_on_all_dags(n):
    rows = all_rows(n)
    for model, orders in all_dags(n):
        # The orders of one model share its rows between them.
        for i, order in enumerate(orders):
            g, share = graph_of(model, order), rows[i :: len(orders)]
            check_singles(model, {"auto": g}, share)
            check_listings(model, {"auto": g}, [row for row in share if not row.z])
            check_bases(model, {"auto": g})
        for within in subsets(model.nodes):
            check_moral_graph(model, g, within)


@seeded(120)
@given(models(), st.integers(0, 2**32))
def test_batches_on_admgs(model, seed):
    g, rows = graph_of(model), small_rows(model, random.Random(seed), 40)
    paths, columns = engines(g), columns_of(g, rows)
    for query in QUERIES:
        check_batches(g, paths, query, rows, columns, answers_of(model, query, rows))


@seeded(60)
@given(models(), st.integers(0, 2**32))
def test_single_calls_and_listings_on_admgs(model, seed):
    g, rows = graph_of(model), small_rows(model, random.Random(seed), 4)
    paths = engines(g)
    check_singles(model, paths, rows)
    check_listings(model, paths, rows)
    check_bases(model, paths)
    for within in (NONE, *(row.x | row.y for row in rows)):
        check_moral_graph(model, g, within)


@pytest.mark.parametrize("query", QUERIES, ids=str)
@pytest.mark.parametrize("largest", [1, 3], ids=["one x and y", "sets"])
def test_batch_sizes_around_the_lane_width(query, largest):
    rng = random.Random(largest)
    model = small_model(rng, 7)
    g, rows = graph_of(model), small_rows(model, rng, 513, largest)
    expected = answers_of(model, query, rows)
    assert len(set(expected)) > 1
    whole, sliced = engines(g), engines(g, slice_rows=100)
    for size in (0, 1, 511, 512, 513):
        columns = columns_of(g, rows[:size])
        for paths, threads in product((whole, sliced), (1, 2)):
            check_batches(g, paths, query, rows[:size], columns, expected[:size], threads)


@pytest.mark.parametrize("query", QUERIES, ids=str)
def test_shared_columns_and_repeats_within_a_set(query):
    rng = random.Random(0)
    model = small_model(rng, 7)
    g, rows = graph_of(model), small_rows(model, rng, 2000)
    for field in Row._fields:
        ((shared, _),) = Counter(filter(None, (getattr(r, field) for r in rows))).most_common(1)
        some = [row for row in rows if getattr(row, field) == shared][:130]
        twice = columns_of(g, [Row(*([*nodes, *nodes] for nodes in row)) for row in some])
        if query.columns == (field,):
            some = some[:1]
        expected = answers_of(model, query, some)
        for name, engine in engines(g, slice_rows=100).items():
            answers = query.batch(engine, twice._replace(**{field: shared}), threads=2)
            assert_same(some, by_name(g, answers), expected, f"shared {field} on {name}")
