"""Minimum, least-cost and optimal sets against their definitions."""

import pickle
import random
from collections import Counter

import networkx as nx
import numpy as np
import pytest

import fastsep as fs
from fastsep.graph.kinds import CLASSES, KINDS, PLAIN
from tests import kinds
from tests import reference_identification as reference
from tests.corpus import graph_of as parse
from tests.kernels import shapes
from tests.kernels.questions import by_name, columns_of
from tests.queries.cases import bounds, cases
from tests.reference import subsets
from tests.reference_kinds import Drawn, admgs_of, all_pags


def check_minimum(model, g, rows, costs):
    columns = columns_of(g, rows)
    answers = fs.batch.find_separator(g, **bounds(columns), method="minimum", costs=costs)
    for row, found in zip(rows, by_name(g, answers), strict=True):
        best = reference.cheapest(model.minimal_separators(**bounds(row)), costs or {})
        assert found == model.closest(row.x, best), (model, row, costs)
    for effect in ("total", "direct"):
        options = {"method": "minimum", "effect": effect, "costs": costs}
        answers = by_name(g, fs.batch.find_adjustment_set(g, **bounds(columns), **options))
        for row, found in zip(rows, answers, strict=True):
            best = reference.cheapest(
                model.adjustment_sets(**bounds(row), effect=effect), costs or {}
            )
            cut = model.backdoor_graph(row.x, row.y, effect)
            assert found == cut.closest(row.y, best), (model, row, options)
        assert fs.find_adjustment_set(g, **bounds(rows[0]), **options) == answers[0]


def test_minimum_sets():
    rng = random.Random(0)
    for model, g, rows in cases(200, 8):
        check_minimum(model, g, rows, None)
        check_minimum(model, g, rows, {v: rng.choice([0.25, 1, 2, 3, 7]) for v in model.nodes})


def cut_by_networkx(dag, x, y, costs):
    """The cheapest separator closest to x, of the nodes that have a cost, or None."""
    ancestors = {*x, *y}.union(*(nx.ancestors(dag, v) for v in (*x, *y)))
    moral = nx.moral_graph(dag.subgraph(ancestors))
    network = nx.DiGraph(((u, "out"), (v, "in")) for u, v in moral.to_directed().edges)
    for v in moral:
        network.add_edge((v, "in"), (v, "out"), **({"capacity": costs[v]} if v in costs else {}))
    network.add_edges_from([*(("y", (v, "out")) for v in y), *(((v, "in"), "x") for v in x)])
    try:
        _, (_, near) = nx.minimum_cut(network, "y", "x")  # `near` is all that can still reach x
    except nx.NetworkXUnbounded:
        return None
    return {v for v in moral if (v, "out") in near and (v, "in") not in near}


@pytest.mark.parametrize("highest_cost", [1, 20])
@pytest.mark.parametrize("ends_among", [150, 25], ids=["anywhere", "late"])
@pytest.mark.parametrize("shape", [shapes.wide, shapes.deep, shapes.ladder])
def test_least_costs_equal_the_cut_of_networkx(shape, ends_among, highest_cost):
    """Late ends leave most ancestors out of the first network, which then has to grow."""
    rng, sizes = random.Random(1), Counter()
    dag = nx.DiGraph(shape(rng, 150))
    latent = rng.sample(sorted(dag), 10)
    g = fs.Graph(dag.edges, latent=latent)
    costs = {v: rng.randint(1, highest_cost) for v in dag if v not in latent}
    for _ in range(20):
        ends = rng.sample(sorted(costs)[-ends_among:], 2 * rng.choice([1, 1, 2, 3]))
        x, y = ends[::2], ends[1::2]
        found = fs.find_separator(g, x, y, method="minimum", costs=costs)
        assert found == cut_by_networkx(dag, x, y, costs), (x, y)
        sizes[len(found or ())] += 1
    assert max(sizes) >= 2


def test_minimal_is_not_smallest():
    g = parse("a->x, a->b->x, b<-c->y")
    assert fs.find_separator(g, "x", "y") == {"a", "b"}
    assert fs.find_separator(g, "x", "y", method="minimum") == {"c"}
    assert fs.find_separator(g, "x", "y", method="minimum", costs={"c": 2.01}) == {"a", "b"}
    for costs in ([1, 1, 1, 2**45 + 2, 1], np.array([1e300, 1e300, 1e300, 3e300, 1e300])):
        assert fs.find_separator(g, "x", "y", method="minimum", costs=costs) == {"a", "b"}


def test_large_whole_costs_are_exact():
    g, large = parse("x->a->b->y"), 2**48
    assert fs.find_separator(g, "x", "y", method="minimum", costs={"a": large + 1, "b": large}) == {
        "b"
    }


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ({"a": 0}, "cost of 'a' is 0.0"),
        ({"a": -1}, "positive"),
        ({"a": float("nan")}, "positive"),
        ({"a": float("inf")}, "use include .* exclude"),
        ({"a": "3"}, "must be a number"),
        ({"a": True}, "must be a number"),
        ({"a": 10**400}, "must be a number"),
        ({"a": 1e16}, "lost in rounding"),
        ({"A": 1}, "did you mean 'a'"),
        ([1, 2], "2 numbers, but the graph has 3"),
        (3, "map names to numbers"),
    ],
)
def test_bad_costs(costs, message):
    with pytest.raises(fs.InvalidQuery, match=message):
        fs.find_separator(parse("x->a->y"), "x", "y", method="minimum", costs=costs)


@pytest.mark.parametrize("module", [fs, fs.batch])
def test_costs_are_never_ignored(module):
    with pytest.raises(fs.InvalidQuery, match="'minimum'"):
        module.find_adjustment_set(parse("x<-a->y"), "x", "y", costs={"a": 2})


@pytest.mark.parametrize("effect", ["total", "direct"])
def test_optimal_sets(effect):
    seen = Counter()
    for model, g, rows in cases(150, 8):
        options = {"method": "optimal", "effect": effect}
        answers = fs.batch.find_adjustment_set(g, **bounds(columns_of(g, rows)), **options)
        for row, found, guaranteed in zip(
            rows, by_name(g, answers), answers.guaranteed, strict=True
        ):
            valid = reference.valid_sets(model, **bounds(row), effect=effect)
            assert found in (valid or [None]), (model, row)
            single = fs.find_adjustment_set(g, **bounds(row), **options)
            assert (single, getattr(single, "guaranteed", False)) == (found, guaranteed)
            if found is None:
                continue
            area = model.ancestors(row.x | row.y | row.include)
            for other in valid:
                if guaranteed or other <= area:
                    assert reference.is_no_worse(model, row.x, row.y, found, other), (model, row)
            rest = model.observed - row.x - row.y - row.exclude - found
            rest -= model.forbidden(row.x, row.y, effect)
            assert guaranteed == model.is_separated(row.y, rest, row.x | found), (model, row)
            seen[guaranteed] += 1
    assert min(seen[True], seen[False]) > 20


def test_no_valid_set_has_less_variance_than_a_guaranteed_one():
    rng, compared = np.random.default_rng(0), 0
    for model, g, rows in cases(100, 6, largest=1):
        covariance, _ = reference.linear_covariance(model, rng)
        for row in rows:
            found = fs.find_adjustment_set(g, **bounds(row), method="optimal")
            if found is not None and found.guaranteed:
                (x,), (y,) = row.x, row.y
                variance = {
                    z: reference.partial(covariance, y, y, z | {x})
                    / reference.partial(covariance, x, x, z)
                    for z in reference.valid_sets(model, **bounds(row), effect="total")
                }
                assert variance[found] == pytest.approx(min(variance.values()))
                compared += len(variance) > 1
    assert compared > 20


def test_without_latents_it_is_the_parents_of_the_causal_nodes():
    g = parse("i->x->m->y, x<-c->d->y, p->m, q->p, m->f<-r, x->e")
    found = fs.find_adjustment_set(g, "x", "y", method="optimal")
    assert (found, found.guaranteed) == ({"d", "p"}, True)


def test_latents_can_leave_no_optimum():
    found = fs.find_adjustment_set(parse("x->y, x<-a->b<->y"), "x", "y", method="optimal")
    assert repr(found) == "OptimalSet(set(), guaranteed=False)"


def test_the_guarantee_survives_pickling():
    assert pickle.loads(pickle.dumps(fs.OptimalSet({"a"}, True))).guaranteed


@pytest.mark.parametrize("effect", ["total", "direct"])
def test_forbidden_nodes(effect):
    for model, g, rows in cases(100, 8):
        columns = columns_of(g, rows)
        answers = fs.batch.forbidden_nodes(g, columns.x, columns.y, effect=effect)
        assert by_name(g, answers) == [model.forbidden(row.x, row.y, effect) for row in rows], model


@pytest.mark.parametrize("kind", KINDS)
def test_minimum_sets_in_every_kind(kind):
    rng, sizes = random.Random(0), Counter()
    for _ in range(50):
        n = rng.randint(4, 6 if kind in CLASSES else 7)
        model = kinds.random_model(rng, kind, n, rng.choice([0, 1]), rng.choice([0, 0, 1]))
        g, costs = kinds.graph_of(model), {v: rng.randint(1, 3) for v in range(n)}
        for row in kinds.random_rows(rng, model, 10):
            found = fs.find_separator(g, **bounds(row), method="minimum", costs=costs)
            best = reference.cheapest(model.minimal_separators(**bounds(row)), costs)
            assert found in (best or [None]), (model, row, costs)
            assert all(model.is_separated(row.x, other - found, found) for other in best)
            sizes[len(found or ())] += 1
            if kind in PLAIN and model.selected:
                check_cheapest_adjustment(model, g, row, costs)
    assert sizes[2] > 0


def check_cheapest_adjustment(model, g, row, costs):
    best = reference.cheapest(model.adjustment_sets(**bounds(row)), costs)
    found = fs.find_adjustment_set(g, **bounds(row), method="minimum", costs=costs)
    assert found in (best or [None]), (model, row, costs)


def classes(kind, rng):
    """Graphs with all the DAGs or ADMGs that they stand for."""
    if kind in ("cpdag", "mpdag"):
        yield from (kinds.random_model(rng, kind, 6, rng.choice([0, 0, 1])) for _ in range(60))
        return
    for edges in rng.sample(sorted(all_pags(4), key=sorted), 40):
        members = all_pags(4)[edges]
        if kind == "mag":
            members = [edges := rng.choice(members)]
        admgs = [admg for mag in members for admg in admgs_of(4, mag)]
        yield Drawn(range(4), edges, kind, members=members, models=admgs)


@pytest.mark.parametrize("kind", CLASSES)
def test_minimum_and_optimal_sets_hold_in_every_member_of_a_class(kind):
    rng, seen = random.Random(0), Counter()
    for model in classes(kind, rng):
        g, costs = kinds.graph_of(model), {v: rng.randint(1, 3) for v in model.nodes}
        for row in kinds.random_rows(rng, model, 10):
            check_cheapest_adjustment(model, g, row, costs)
            free = subsets(model.observed - row.x - row.y - row.include - row.exclude)
            candidates = (row.include | more for more in free)
            valid = [z for z in candidates if model.is_adjustment_set(row.x, row.y, z)]
            found = fs.find_adjustment_set(g, **bounds(row), method="optimal")
            assert found in (valid or [None]), (model, row)
            if guaranteed := getattr(found, "guaranteed", None):
                assert all(reference.is_no_worse(model, row.x, row.y, found, z) for z in valid)
            seen[guaranteed] += 1
    assert seen[True] > 5
    assert seen[None] > 5
