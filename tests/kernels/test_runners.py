"""Both runners of each criterion, against brute force on small graphs and each other on larger."""

import random
from collections import Counter

import numpy as np
import pytest

import fastsep as fs
from fastsep.core.control import Control
from fastsep.engine.batches import Batch
from fastsep.engine.engine import Engine
from fastsep.engine.plan import Plan
from fastsep.kernels.criteria.instruments import FIND_GIVEN
from tests import reference_identification as reference
from tests.kernels import shapes
from tests.kernels.questions import by_name, columns_of, raw
from tests.queries.cases import bounds, cases
from tests.reference import least

PLANS = {
    "rows": Plan(path="local"),
    "lanes": Plan(path="lanes"),
    "64 lanes that give up early": Plan(path="lanes", lanes=64, max_sweeps=2),
    "by cost": Plan(),
}


def small_cases(count=60, rows=10, **more):
    for model, g, some in cases(count, rows, seed=1, **more):
        for plan in PLANS.values():
            yield model, g, Engine(g.structure, plan), some, columns_of(g, some)


def test_front_doors():
    for model, g, engine, rows, c in small_cases():
        doors = [reference.frontdoor_sets(model, **bounds(row)) for row in rows]
        minimal = by_name(g, fs.batch.find_frontdoor_set(engine, **bounds(c)))
        assert all(z in (least(each) or [None]) for z, each in zip(minimal, doors, strict=True))
        maximal = by_name(g, fs.batch.find_frontdoor_set(engine, **bounds(c), method="maximal"))
        assert maximal == [frozenset().union(*each) if each else None for each in doors], model
        valid = [reference.is_frontdoor_set(model, *row[:3]) for row in rows]
        assert fs.batch.is_frontdoor_set(engine, *c[:3]).tolist() == valid, model


@pytest.mark.parametrize("effect", ["total", "direct"])
def test_optimal_sets_and_forbidden_nodes(effect):
    for model, g, engine, rows, c in small_cases():
        forbidden = [model.forbidden(row.x, row.y, effect) for row in rows]
        assert by_name(g, fs.batch.forbidden_nodes(engine, c.x, c.y, effect=effect)) == forbidden, (
            model
        )
        answers = fs.batch.find_adjustment_set(engine, **bounds(c), method="optimal", effect=effect)
        for i, (row, z) in enumerate(zip(rows, by_name(g, answers), strict=True)):
            valid = reference.valid_sets(model, **bounds(row), effect=effect)
            assert z in (valid or [None]), (model, row)
            if z is None:
                assert not answers.guaranteed[i]
                continue
            area = model.ancestors(row.x | row.y | row.include)
            rivals = [other for other in valid if other <= area]
            assert all(reference.is_no_worse(model, row.x, row.y, z, other) for other in rivals)
            rest = model.observed - row.x - row.y - row.exclude - z - forbidden[i]
            assert answers.guaranteed[i] == model.is_separated(row.y, rest, row.x | z), (model, row)


def test_do_rules_and_the_conditions_of_lauritzen():
    for model, _, engine, rows, c in small_cases():
        do = [row.exclude - row.x - row.y - row.z for row in rows]
        for rule in (1, 2, 3):
            pairs = zip(rows, do, strict=True)
            applies = [reference.do_rule_applies(model, *row[:3], d, rule) for row, d in pairs]
            assert fs.batch.do_rule_applies(engine, *c[:3], do=do, rule=rule).tolist() == applies
        for name in ("BD1", "BD2", "lauritzen"):
            meets = [reference.meets_lauritzen(model, *row[:3], name) for row in rows]
            assert fs.batch.is_backdoor_set(engine, *c[:3], criterion=name).tolist() == meets


def test_instruments():
    rng, valid_rows = random.Random(0), 0
    for model, _, engine, _, _ in small_cases(largest=1):
        orders = [rng.sample(sorted(model.nodes), len(model.nodes)) for _ in range(10)]
        rows = [[*map(frozenset, ([x], [y], [z], rest[:1]))] for x, y, z, *rest in orders]
        valid = [row[3] in reference.conditioning_sets(model, *row[:3]) for row in rows]
        assert fs.batch.is_instrument(engine, *zip(*rows, strict=True)).tolist() == valid, model
        valid_rows += sum(valid)
    assert valid_rows > 50


def conditioning_sets(engine, **columns):
    return Batch(engine.prepare(), FIND_GIVEN, columns, 1, Control()).sets()


def test_the_conditioning_set_of_an_instrument():
    rng, sizes = random.Random(0), Counter()
    for model, g, engine, _, _ in small_cases(150, largest=1):
        orders = [rng.sample(sorted(model.nodes), len(model.nodes)) for _ in range(10)]
        rows = [
            [*map(frozenset, ([x], [y], [z], rest[: i % 2]))]
            for i, (x, y, z, *rest) in enumerate(orders)
        ]
        positions = [[list(map(g.nodes.index, nodes)) for nodes in row] for row in rows]
        columns = map(fs.NodeSets.from_rows, zip(*positions, strict=True))
        answers = conditioning_sets(
            engine, **dict(zip(("x", "y", "z", "given"), columns, strict=True))
        )
        for (x, y, z, given), found in zip(rows, by_name(g, answers), strict=True):
            area = model.backdoor_graph(x, y, "total").ancestors(y | z | given)
            valid = [w for w in reference.conditioning_sets(model, x, y, z) if given <= w <= area]
            assert found in (least(valid) or [None]), (model, x, y, z, given)
            sizes[None if found is None else bool(found - given)] += 1
    assert min(sizes[None], sizes[False], sizes[True]) > 20


@pytest.mark.parametrize("n", [63, 64, 65, 128, 129])
def test_sweeps_reach_both_ends_of_their_bitsets(n):
    """With the inner nodes given, a sweep has to search for the next node, at the other end."""
    g = fs.Graph([(v, v + 1) for v in range(n - 1)] + [(0, n - 1), (1, n - 2)])
    engine, inner = Engine(g.structure, PLANS["lanes"]), [[*range(2, n - 2)]] * 2
    assert fs.batch.ancestors(engine, [n - 1, 0]).tolist() == [[*range(n)], [0]]
    assert fs.batch.descendants(engine, [0, n - 1]).tolist() == [[*range(n)], [n - 1]]
    ends = fs.batch.connected(engine, [0, n - 1], inner).tolist()
    assert ends == [[1, n - 2, n - 1], [0, 1, n - 2]]


def questions(x, y, a, b):
    """Each criterion, on four columns that share no node within a row."""
    find, door = fs.batch.find_adjustment_set, fs.batch.find_frontdoor_set
    for limits in ({}, {"include": a}, {"exclude": b}):
        for effect in ("total", "direct"):
            yield find, {"x": x, "y": y, **limits, "method": "optimal", "effect": effect}
        for method in ("minimal", "maximal"):
            yield door, {"x": x, "y": y, **limits, "method": method}
    for rule in (1, 2, 3):
        yield fs.batch.do_rule_applies, {"x": x, "y": y, "given": a, "do": b, "rule": rule}
    yield fs.batch.forbidden_nodes, {"x": x, "y": y}
    yield fs.batch.is_frontdoor_set, {"x": x, "y": y, "z": a}
    yield fs.batch.is_backdoor_set, {"x": x, "y": y, "z": a, "criterion": "lauritzen"}
    yield fs.batch.is_instrument, {"x": x, "y": y, "z": a, "given": b}
    yield conditioning_sets, {"x": x, "y": y, "z": a, "given": b}


@pytest.mark.parametrize("shape", [shapes.wide, shapes.deep, shapes.ladder])
def test_the_runners_agree_on_full_blocks_of_a_larger_graph(shape):
    rng, n = random.Random(0), 300
    arrows = [edge for edge in shape(rng, n) if rng.random() < 0.7]
    spouses = [(v, v + rng.randint(1, 9)) for v in rng.sample(range(n - 10), 30)]
    latent = rng.sample(range(n), 30)
    g = fs.Graph(arrows, range(n), spouses, latent=latent)
    observed = sorted(set(range(n)) - set(latent))
    starts = [rng.randrange(len(observed) - 12) for _ in range(700)]
    rows = np.array([rng.sample(observed[at : at + 12], 4) for at in starts])
    engines = {name: Engine(g.structure, plan) for name, plan in PLANS.items()}
    for ask, arguments in questions(*map(fs.NodeSets, rows.T)):
        expected = ask(engines["rows"], **arguments)
        for name, engine in engines.items():
            answers = ask(engine, **arguments)
            assert raw(answers) == raw(expected), (name, ask.__name__, arguments.keys())
            proven = (getattr(each, "guaranteed", None) for each in (answers, expected))
            assert np.array_equal(*proven)
