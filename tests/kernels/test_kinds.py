"""The queries on every kind of graph, and with selection, against their definitions."""

import random
from collections import Counter
from itertools import product

import numpy as np
import pytest

import fastsep as fs
from fastsep.backend.query import QUERIES as RECORDS
from fastsep.graph.kinds import CLASSES, KINDS
from tests import reference_kinds as ref
from tests.kernels.questions import (
    QUERIES,
    Query,
    Row,
    assert_same,
    by_name,
    check_batches,
    columns_of,
    engines,
)
from tests.kinds import drawn, graph_of, random_edges, random_model, random_rows
from tests.reference import NONE

SEPARATING = [
    query for query in QUERIES if "adjustment" not in query.name and "door" not in query.name
]
SEPARATING += [Query("anterior", ("x",)), Query("markov_blanket", ("x",))]
EXAMPLES = 40


def models(kind, count=EXAMPLES, selected=(0, 0, 1, 2)):
    rng = random.Random(kind)
    for _ in range(count):
        n = rng.randint(4, 6 if kind in CLASSES else 7)
        yield rng, random_model(rng, kind, n, rng.choice([0, 0, 1, 2]), rng.choice(selected))


def check(model, queries, rows):
    g = graph_of(model)
    paths, columns = {**engines(g), "short batches": g}, columns_of(g, rows)
    for query in queries:
        expected = [query.of(model, row) for row in rows]
        check_batches(g, paths, query, rows, columns, expected)
        assert_same(rows, [query.single(g, row) for row in rows], expected, f"{query}, {model}")


@pytest.mark.parametrize("kind", KINDS)
def test_separation_and_closures(kind):
    queries = [query for query in SEPARATING if kind in RECORDS[query.name].scope.kinds]
    for rng, model in models(kind):
        check(model, queries, rows := random_rows(rng, model, 20))
        g = graph_of(model)
        for x, y, _, include, exclude in rows[:6]:
            bounds, expected = (
                {"include": include, "exclude": exclude},
                model.minimal_separators(x, y, include, exclude),
            )
            assert Counter(fs.minimal_separators(g, x, y, **bounds)) == Counter(expected), model
            smallest = [z for z in expected if len(z) == min(map(len, expected))]
            assert fs.find_separator(g, x, y, **bounds, method="minimum") in (smallest or [None])


def test_separation_on_all_chain_graphs_of_four_nodes():
    roles = [r for r in product("xyz-", repeat=4) if "x" in r and "y" in r]
    rows = [Row(*(frozenset(v for v in range(4) if r[v] == k) for k in "xyzie")) for r in roles]
    query, columns = (
        Query("is_separated", ("x", "y", "given")),
        columns_of(fs.Graph(nodes=range(4)), rows),
    )
    # Every such graph has a numbering in which its arrows ascend.
    for edges in filter(ref.is_chain_graph, ref.all_graphs(4, ("->", "--"))):
        if all(u < v for u, _, v in edges):
            model = ref.Drawn(range(4), edges, "chain")
            g, expected = graph_of(model), [query.of(model, row) for row in rows]
            check_batches(g, engines(g), query, rows, columns, expected)


@pytest.mark.parametrize("kind", KINDS)
def test_implied_independencies(kind):
    for _, model in models(kind):
        g, expected = graph_of(model), model.missing_edge_basis()
        every, one_each, local = (
            list(fs.implied_independencies(g, basis=basis))
            for basis in ("missing_edge", "pairwise", "local")
        )
        assert Counter((x | y, z) for x, y, z in every) == Counter(expected), model
        assert {(x | y, z) for x, y, z in one_each} <= expected, model
        assert Counter(x | y for x, y, _ in one_each) == Counter({pair for pair, _ in expected})
        for x, y, z in local:
            assert x | y | z <= model.observed and model.is_separated(x, y, z), model
        # With nothing hidden, the basis accounts for every missing edge.
        is_plain = kind != "cyclic" and not ref.of_type(model.edges, "<->")
        if model.observed == model.nodes and is_plain:
            covered = {x | {v} for x, y, _ in local for v in y}
            assert covered == {pair for pair, _ in expected}, model


@pytest.mark.parametrize("kind", ["chain", "undirected"])
def test_the_local_basis_is_the_local_chain_property(kind):
    for _, model in models(kind, selected=[0]):
        model, expected = ref.Drawn(model.nodes, model.edges, kind), set()
        for v in model.nodes:
            later = {u for u in model.nodes - model.anterior({v}) if v in model.anterior({u})}
            boundary = {u for (u, w), mark in ref.marks_of(model.edges).items() if w == v} - later
            if rest := model.nodes - later - boundary - {v}:
                expected.add((frozenset({v}), rest, frozenset(boundary)))
        assert set(fs.implied_independencies(graph_of(model), basis="local")) == expected, model


@pytest.mark.parametrize("kind", RECORDS["moralize"].scope.kinds)
def test_moral_graphs(kind):
    for rng, model in models(kind):
        for within in (None, {rng.choice(sorted(model.nodes))}):
            area = model.anterior((within or model.nodes) | model.selected)
            marks = {"latent": model.latent & area, "selected": model.selected}
            lines = list(ref.moral_edges(model.edges, area))
            expected = fs.Graph(nodes=area, undirected=lines, kind="undirected", **marks)
            assert fs.moralize(graph_of(model), within) == expected, model


def check_adjustment(model, rows, effect="total"):
    options = (("effect", effect),)
    queries = [Query("is_adjustment_set", ("x", "y", "z"), options)]
    check(model, queries + [Query("is_amenable", ("x", "y"))] * (not model.selected), rows)
    g = graph_of(model)
    bounded = [{"include": row.include, "exclude": row.exclude, "effect": effect} for row in rows]
    minimal = [model.adjustment_sets(r.x, r.y, **b) for r, b in zip(rows, bounded, strict=True)]
    for row, bounds, expected in zip(rows, bounded, minimal, strict=True):
        assert Counter(fs.adjustment_sets(g, row.x, row.y, **bounds)) == Counter(expected), (
            model,
            row,
        )
    for method in ("minimal", "canonical", "minimum", "optimal")[: 3 if model.selected else 4]:
        query = Query(
            "find_adjustment_set", ("x", "y", "include", "exclude"), (*options, ("method", method))
        )
        found = [query.single(g, row) for row in rows]
        check_batches(g, engines(g), query, rows, columns_of(g, rows), found)
        for row, z, expected in zip(rows, found, minimal, strict=True):
            if z is None or method in ("minimal", "minimum"):
                assert z in (expected or [None]), (model, row)
                assert not z or method == "minimal" or len(z) == min(map(len, expected))
            else:
                assert row.include <= z <= model.observed - row.exclude, (model, row)
                assert model.is_adjustment_set(row.x, row.y, z, effect), (model, row)


def test_a_set_adjusts_under_feedback_if_it_meets_the_published_conditions():
    for rng, model in models("cyclic", selected=[0]):
        check_adjustment(model, random_rows(rng, model, 8))


@pytest.mark.parametrize("kind", ["cpdag", "mpdag"])
def test_a_set_adjusts_in_a_class_if_it_does_in_every_dag(kind):
    for rng, model in models(kind, selected=[0]):
        check_adjustment(model, random_rows(rng, model, 15))


@pytest.mark.parametrize("kind", ["mag", "pag"])
def test_a_set_adjusts_in_an_ancestral_graph_if_it_does_in_every_admg(kind):
    rng = random.Random(0)
    for edges in rng.sample(sorted(ref.all_pags(4), key=sorted), EXAMPLES):
        members = ref.all_pags(4)[edges]
        if kind == "mag":
            members = [edges := rng.choice(members)]
        admgs = [admg for mag in members for admg in ref.admgs_of(4, mag)]
        model = ref.Drawn(range(4), edges, kind, members=members, models=admgs)
        check_adjustment(model, random_rows(rng, model, 12))


@pytest.mark.parametrize("effect", ["total", "direct"])
@pytest.mark.parametrize("kind", ["dag", "admg"])
def test_adjustment_under_selection(kind, effect):
    for rng, model in models(kind, selected=[1, 1, 2]):
        check_adjustment(model, random_rows(rng, model, 15), effect)


@pytest.mark.parametrize("selected", [(), 299])
def test_a_large_batch_in_which_the_gate_settles_some_rows(selected):
    rng, n = random.Random(0), 300
    edges = [(rng.randrange(max(0, v - 20), v), v) for v in range(1, n) for _ in range(v % 3)]
    g = fs.Graph(edges, range(n), selected=selected)
    g = g if selected else fs.to_pag(g)
    rows = [
        Row({x}, {y}, NONE, NONE, NONE)
        for x, y in (rng.sample(range(n - 1), 2) for _ in range(3000))
    ]
    query = Query("find_adjustment_set", ("x", "y"))
    expected = [query.single(g, row) for row in rows]
    assert 20 < expected.count(None) < 2900
    check_batches(g, engines(g), query, rows, columns_of(g, rows), expected)


def joint(tables, parents, forced=None):
    """The distribution of binary variables, by the truncated factorization."""
    values = np.indices((2,) * len(tables))
    product_ = np.ones(values.shape[1:])
    for v, table in enumerate(tables):
        one = table[tuple(values[u] for u in parents[v])]
        product_ = product_ * (values[v] if v == forced else np.where(values[v], one, 1 - one))
    return product_


def test_a_set_found_under_selection_recovers_the_effect_from_the_selected_sample():
    rng, numbers, n, checked = random.Random(0), np.random.default_rng(0), 6, 0
    for _ in range(400):
        edges, (x, y, *others) = random_edges(rng, n, 6), rng.sample(range(n), n)
        selected = others[: rng.randint(1, 2)]
        g = fs.Graph(sorted(edges), range(n), selected=selected)
        parents = [sorted(ref.parents(edges, {v})) for v in range(n)]
        tables = [numbers.uniform(0.1, 0.9, (2,) * len(each)) for each in parents]
        values = np.indices((2,) * n)
        sample = joint(tables, parents) * values[selected].all(axis=0)
        for z in fs.adjustment_sets(g, x, y):
            rest = tuple(set(range(n)) - z)
            weight, treated, outcome = (
                (sample * event).sum(rest) for event in (1, values[x], values[x] * values[y])
            )
            estimate = (outcome / treated * weight).sum() / weight.sum()
            assert estimate == pytest.approx((joint(tables, parents, x) * values[y]).sum())
            checked += 1
    assert checked > 50


def test_a_selection_node_is_no_subject_of_a_question():
    g = fs.Graph(drawn("a->s, b->s, s->c"), selected="s")
    assert not fs.is_separated(g, "a", "b") and not fs.is_separated(g, "a", "b", "s")
    assert fs.ancestors(g, "s") == {"a", "b", "s"}
    for ask in (
        lambda: fs.is_separated(g, "a", "s"),
        lambda: fs.batch.is_separated(g, fs.NodeSets([0, 1]), fs.NodeSets([2, 2])),
        lambda: fs.connected(g, ["a", "s"]),
        lambda: fs.find_separator(g, "a", "c", include="s"),
        lambda: fs.intervene(g, "s"),
    ):
        with pytest.raises(fs.InvalidQuery, match="holds 's', which is a selection node"):
            ask()


@pytest.mark.parametrize(
    ("kind", "text", "x", "y", "amenable"),
    [
        ("mpdag", "x--w--y->x", "x", "y", True),
        ("mpdag", "x--w--y, x->y", "x", "y", False),
        ("mag", "a<->b<->x->y, b->y", "x", "y", True),
        ("mag", "a<->b<->x->y, b<->y", "x", "y", False),
        ("pag", "a o-> x, b o-> x, x->y", "x", "y", True),
        ("pag", "a o-> x, b o-> x, x o-> y", "x", "y", True),
    ],
)
def test_amenability(kind, text, x, y, amenable):
    assert fs.is_amenable(fs.Graph(drawn(text), kind=kind), x, y) == amenable


def test_the_worked_chain_graph():
    g = fs.Graph(drawn("A->C--D, B->D, C->E, D->E"), kind="chain")
    assert sorted(map(sorted, fs.chain_components(g))) == [["A"], ["B"], ["C", "D"], ["E"]]
    for x, y, given in [("A", "B", ""), ("C", "B", "AD"), ("D", "A", "BC"), ("E", "AB", "CD")]:
        assert fs.is_separated(g, x, set(y), set(given))
    assert not fs.is_separated(g, "A", "B", "C") and not fs.is_separated(g, "C", "B", "D")
    assert sorted(map(str, fs.factorization(g))) == [
        "f(A)",
        "f(B)",
        "f(C, D | A, B) ~ phi(A, C) phi(B, D) phi(C, D)",
        "f(E | C, D)",
    ]


def test_an_undirected_edge_of_a_mag_carries_dependence():
    g = fs.Graph(drawn("x--m->y"), kind="mag")
    assert (fs.is_separated(g, "x", "y"), fs.is_separated(g, "x", "y", "m")) == (False, True)


@pytest.mark.parametrize("selected", [0, 3])
def test_the_paths_agree_on_a_chain_graph_of_many_words(selected):
    rng, n = random.Random(0), 700
    block = sorted(rng.randrange(12) ** 2 + rng.randrange(3) for _ in range(n))
    pairs = [(u, min(n - 1, u + rng.randint(1, 60))) for u in rng.choices(range(n - 1), k=900)]
    edges = [(u, "--" if block[u] == block[v] else "->", v) for u, v in pairs]
    model = ref.Drawn(range(n), edges, "chain", selected=rng.sample(range(n), selected))
    g, free = graph_of(model), sorted(model.observed)
    draws = [rng.sample(free, 12) for _ in range(600)]
    rows = [Row({d[0]}, {d[1]}, frozenset(d[2:]), NONE, NONE) for d in draws]
    paths, columns = engines(g, slice_rows=530), columns_of(g, rows)
    for query in SEPARATING:
        expected = by_name(g, query.batch(paths["local, no shortcuts"], columns))
        check_batches(g, paths, query, rows, columns, expected)
        if query.name == "is_separated":
            assert expected[:8] == [query.of(model, row) for row in rows[:8]]
            assert 0 < sum(expected) < len(expected)
