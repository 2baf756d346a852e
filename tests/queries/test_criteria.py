"""Front doors, instruments, the sequential back door and do-calculus against their definitions."""

import json
import random
from collections import Counter
from itertools import pairwise, permutations

import numpy as np
import pytest

import fastsep as fs
from fastsep.engine.engine import Engine
from fastsep.engine.plan import Plan
from tests import corpus
from tests import reference_identification as reference
from tests.corpus import graph_of as parse
from tests.kernels.questions import by_name, columns_of
from tests.queries.cases import bounds, cases
from tests.reference import least, subsets


def test_front_doors():
    sizes = Counter()
    for model, g, rows in cases(300, 6):
        minimal, maximal = (
            by_name(g, fs.batch.find_frontdoor_set(g, **bounds(columns_of(g, rows)), method=method))
            for method in ("minimal", "maximal")
        )
        for row, small, large in zip(rows, minimal, maximal, strict=True):
            doors = reference.frontdoor_sets(model, **bounds(row))
            assert small in (least(doors) or [None]), (model, row)
            assert large == (frozenset().union(*doors) if doors else None), (model, row)
            assert fs.find_frontdoor_set(g, **bounds(row)) == small
            sizes[small and len(small - row.include)] += 1
        x, y = rows[0][:2]
        sets = subsets(model.nodes - x - y)
        expected = [reference.is_frontdoor_set(model, x, y, z) for z in sets]
        assert fs.batch.is_frontdoor_set(g, x, y, sets).tolist() == expected, (model, x, y)
    assert sizes[1] > 20
    assert sizes[2] > 0


def test_a_front_door_needs_what_shuts_its_own_back_door():
    g = parse("x->m->y, x<->y, m<-a->b->y, a->c->y")
    assert fs.find_frontdoor_set(g, "x", "y") == {"m", "b", "c"}
    assert fs.find_frontdoor_set(g, "x", "y", exclude="b") == {"m", "a"}
    assert fs.find_frontdoor_set(g, "x", "y", exclude=["a", "b"]) is None


def test_instruments():
    rng, listed = np.random.default_rng(0), 0
    for model, g, rows in cases(200, 2, largest=1):
        covariance, effects = reference.linear_covariance(model, rng)
        for x, y, *_ in rows:
            found, cut, exists = (
                dict(fs.instruments(g, x, y)),
                model.backdoor_graph(x, y, "total"),
                False,
            )
            for v in model.nodes - x - y:
                z = frozenset({v})
                valid, sets = (
                    reference.conditioning_sets(model, x, y, z),
                    subsets(model.nodes - x - y - z),
                )
                answers = fs.batch.is_instrument(g, x, y, z, sets).tolist()
                assert answers == [w in valid for w in sets], (model, x, y, z)
                ancestral = [w for w in valid if w <= cut.ancestors(y | z)]
                assert found.get(v) in (ancestral or [None]), (model, x, y, z)
                exists |= bool(valid)
            assert bool(found) == exists, (model, x, y)
            for z, given in found.items():
                above, below = (reference.partial(covariance, z, min(end), given) for end in (y, x))
                assert above / below == pytest.approx(effects[min(y), min(x)], abs=1e-6)
                listed += 1
    assert listed > 100


def test_instruments_within_bounds():
    seen = Counter()
    for model, g, rows in cases(300, 4, largest=1):
        for x, y, _, include, exclude in rows:
            found = dict(fs.instruments(g, x, y, include=include, exclude=exclude))
            cut, exists = model.backdoor_graph(x, y, "total"), False
            for v in model.nodes - x - y - exclude:
                sets = reference.conditioning_sets(model, x, y, z := frozenset({v}))
                valid = [w for w in sets if include <= w and not w & exclude]
                ancestral = [w for w in valid if w <= cut.ancestors(y | z | include)]
                assert found.get(v) in (least(ancestral) or [None]), (model, x, y, include, z)
                exists |= bool(valid)
            assert bool(found) == exists and not found.keys() & exclude, (model, x, y)
            seen[bool(include), bool(exclude)] += len(found)
    assert min(seen.values()) > 5


def test_an_instrument_for_one_who_has_not_measured_a_node():
    g = parse("u->y, u->w->i->x->y")
    assert dict(fs.instruments(g, "x", "y")) == {"w": {"u"}, "i": {"u"}}
    assert dict(fs.instruments(g, "x", "y", exclude="u")) == {"i": {"w"}}
    assert dict(fs.instruments(g, "x", "y", include=["w", "w"])) == {"i": {"w"}}


def test_an_instrument_that_only_a_collider_makes_is_accepted_but_not_listed():
    g = parse("z->c<-u->x->y, x<->y")
    assert fs.is_instrument(g, "x", "y", "z", "c")
    assert {each.node for each in fs.instruments(g, "x", "y")} == {"c", "u"}


def test_instruments_come_in_order_across_chunks():
    g = fs.Graph([(v, "x") for v in range(500)] + [("x", "y")])
    assert [each.node for each in fs.instruments(g, "x", "y")] == list(range(500))


@pytest.mark.parametrize("path", corpus.answer_files())
def test_the_instruments_of_dagitty(path):
    known = json.loads(path.read_text(encoding="utf-8"))
    if "instruments" in known:
        g = fs.Graph(known["edges"], known["nodes"], latent=known["latent"])
        x, y = known["exposure"], known["outcome"]
        ours = dict(fs.instruments(g, x, y))
        assert all(fs.is_instrument(g, x, y, z, given) for z, given in ours.items())
        for row in known["instruments"]:
            assert fs.is_instrument(g, x, y, row["instrument"], row["z"])
            assert row["instrument"] in ours


def test_sequential_back_doors():
    rng, seen = random.Random(0), Counter()
    for model, g, rows in cases(200, 2):
        x, y, _, _, exclude = rows[0]
        for order in permutations(sorted(x)):
            histories = list(reference.histories(model, order, y, exclude))
            valid = [reference.is_sequential_backdoor(model, x, y, each) for each in histories]
            answers = fs.batch.is_sequential_backdoor(g, x, y, histories)
            assert answers.tolist() == valid, (model, order, y)
            found = fs.find_sequential_backdoor(g, order, y, exclude=exclude)
            assert (found is not None) == any(valid), (model, order, y, exclude)
            if found is not None:
                assert tuple(v for v in found if v in x) == order
                assert not set(found) & (exclude - x)
                assert reference.is_sequential_backdoor(model, x, y, found), (model, order, y)
                seen[len(x) > 1 and len(found) > len(x)] += 1
        anything = [
            *rng.sample(sorted(model.nodes - y - {order[-1]}), len(model.nodes - y) - 1),
            order[-1],
        ]
        expected = reference.is_sequential_backdoor(model, x, y, anything)
        assert fs.is_sequential_backdoor(g, x, y, anything) == expected, (model, x, y, anything)
    assert seen[True] > 5


@pytest.mark.parametrize("rule", [1, 2, 3])
def test_do_rules(rule):
    rng, held = np.random.default_rng(0), 0
    for model, g, rows in cases(120, 8):
        x, y, given, *_ = zip(*rows, strict=True)
        do = [row.exclude - row.x - row.y - row.z for row in rows]
        answers = fs.batch.do_rule_applies(g, x, y, given, do=do, rule=rule)
        numbers = reference.DiscreteModel(model, rng)
        for *sets, answer in zip(x, y, given, do, answers, strict=True):
            assert answer == reference.do_rule_applies(model, *sets, rule), (model, sets)
            if answer:
                moved, outcome, seen, kept = sets
                seeing = numbers.probability(outcome, seen | moved, kept)
                setting = numbers.probability(outcome, seen, kept | moved)
                neither = numbers.probability(outcome, seen, kept)
                assert np.allclose(
                    *[(seeing, neither), (seeing, setting), (setting, neither)][rule - 1]
                )
                held += 1
    assert held > 50


@pytest.mark.parametrize("criterion", ["BD1", "BD2", "lauritzen"])
def test_the_conditions_of_lauritzen(criterion):
    for model, g, rows in cases(120, 8):
        x, y, z, *_ = columns_of(g, rows)
        answers = fs.batch.is_backdoor_set(g, x, y, z, criterion=criterion)
        for row, answer in zip(rows, answers, strict=True):
            assert answer == reference.meets_lauritzen(model, *row[:3], criterion), (model, row)
            if criterion == "lauritzen":
                pearl = model.is_backdoor_set(*row[:3])
                assert pearl <= answer <= model.is_adjustment_set(*row[:3])
                assert len(row.x) > 1 or answer == pearl


def test_slices_and_threads_change_nothing():
    ((_, g, rows),) = cases(1, 300, seed=5)
    sliced, arguments = Engine(g.structure, Plan(slice_rows=7)), bounds(columns_of(g, rows))
    for search, method in [
        (fs.batch.find_frontdoor_set, "maximal"),
        (fs.batch.find_separator, "minimum"),
        (fs.batch.find_adjustment_set, "optimal"),
    ]:
        whole = search(g, **arguments, method=method, threads=1)
        assert by_name(g, search(sliced, **arguments, method=method, threads=2)) == by_name(
            g, whole
        )
        assert whole.found.any()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda g: fs.is_instrument(g, ["a", "b"], "d", "c"), "one node as x, not 2"),
        (lambda g: fs.is_instrument(g, "a", "d", []), "one node as z, not 0"),
        (lambda g: fs.is_instrument(g, "a", "d", "b", "b"), "z and given must be disjoint"),
        (lambda g: fs.is_instrument(g, "a", "d", "b", "d"), "y and given must be disjoint"),
        (lambda g: fs.instruments(g, "a", ["c", "d"]), "^instruments takes one node as y"),
        (lambda g: fs.do_rule_applies(g, "a", "d", do="a", rule=1), "x and do must be disjoint"),
        (lambda g: fs.do_rule_applies(g, "a", "d", "b", do="b", rule=1), "given and do"),
        (lambda g: fs.do_rule_applies(g, "a", "d", rule=4), "rule must be one of"),
        (lambda g: fs.is_sequential_backdoor(g, "a", "d", []), "lacks 'a'"),
        (lambda g: fs.is_sequential_backdoor(g, "a", "d", ["a", "b"]), "end with a node of x"),
        (lambda g: fs.is_sequential_backdoor(g, "a", "d", ["d", "a"]), "y and history"),
        (lambda g: fs.is_sequential_backdoor(g, "a", "d", list("bba")), "'b' more than once"),
        (lambda g: fs.is_sequential_backdoor(g, "b", "d", {"a", "b"}), "not a set"),
        (lambda g: fs.find_sequential_backdoor(g, ["a", "a"], "d"), "^x holds 'a' more than once"),
        (lambda g: fs.find_sequential_backdoor(g, {"a", "b"}, "d"), "not a set"),
        (lambda g: fs.batch.find_sequential_backdoor(g, {"a", "b"}, "d"), "not a set"),
        (lambda g: fs.batch.find_sequential_backdoor(g, [{"a", "b"}], "d"), "not a set"),
        (lambda g: fs.batch.is_instrument(g, "a", "d", ["b", [], "a"]), "^row 1: "),
        (lambda g: fs.batch.is_instrument(g, "a", "d", ["b", "a", []]), "^row 1: "),
    ],
)
def test_bad_questions(ask, message):
    g = parse("a->b->c->d")
    with pytest.raises(fs.InvalidQuery, match=message):
        ask(g)
    assert fs.is_instrument(g, "b", "d", "a"), "the refusal left the working memory dirty"


def test_a_large_graph_without_instruments_takes_no_search_a_node():
    n = 200_000  # a search for each would take minutes
    c, x, y = n - 3, n - 2, n - 1
    g = fs.Graph.from_arrays(n, [*range(y), c], [*range(1, n), y], bidirected=([x], [y]))
    assert list(fs.instruments(g, x, y)) == []


def test_the_nearest_instruments_come_first():
    edges = [*pairwise(range(50)), (49, "x"), ("x", "y"), ("u", "far"), ("u", "x")]
    g = fs.Graph(edges, bidirected=[("x", "y"), ("spouse", "x")], latent="u")
    listed = [each.node for each in fs.instruments(g, "x", "y")]
    assert listed == [49, "spouse", 48, "far", *range(47, -1, -1)]
