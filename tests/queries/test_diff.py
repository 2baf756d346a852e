"""`diff`, against each graph's own answers and the definitions of the criteria."""

import random
from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest

import fastsep as fs
from tests import reference_identification as reference
from tests.corpus import graph_of as parse
from tests.queries.test_identify import evaluate
from tests.reference import Model

NO_PATH = "no causal path"


def edited_models(rng):
    pairs = list(combinations(range(6), 2))
    parts = [set(rng.sample(pairs, 7)), set(rng.sample(pairs, 3)), set(rng.sample(range(6), 1))]
    old = Model(range(6), *map(sorted, parts))
    for i in rng.choices([0, 0, 1, 2], k=rng.choice([1, 2])):
        parts[i] ^= {rng.choice(range(6) if i == 2 else pairs)}
    return old, Model(range(6), *map(sorted, parts))


def graph(model, rng):
    return fs.Graph(model.directed, rng.sample(range(6), 6), model.bidirected, latent=model.latent)


def answer(model, g, x, y):
    return (None, frozenset()) if {x, y} & model.latent else fs.identification_method(g, x, y)


def test_random_edits():
    rng, numeric, seen = random.Random(0), np.random.default_rng(0), Counter()
    for _ in range(120):
        old, new = edited_models(rng)
        g, h = graph(old, rng), graph(new, rng)
        changes, numbers = fs.diff(g, h), reference.DiscreteModel(new, numeric)
        listed = {(each.x, each.y): each for each in changes.effects}
        assert changes.holds == all(each.holds for each in listed.values())
        for x, y in permutations(range(6), 2):
            (was, z), (now, _) = answer(old, g, x, y), answer(new, h, x, y)
            effect, where = listed.get((x, y)), (old, new, x, y)
            xs, ys = frozenset([x]), frozenset([y])
            if {was, now} <= {None, NO_PATH}:
                assert effect is None, where
                continue
            if was in (None, NO_PATH) or now in (None, NO_PATH):
                change = "appeared" if was in (None, NO_PATH) else "vanished"
                assert (effect.change, effect.holds) == (change, was is None), where
            elif was == "ID":
                if effect is None or effect.holds:
                    value = evaluate(fs.identify(g, x, y).expression, numbers, new.observed)
                    assert np.allclose(value, numbers.probability(ys, do=xs)), where
                    seen["old formula holds"] += 1
            else:
                works = was == now
                if was == "adjustment":
                    works = not z & new.latent and new.is_adjustment_set(xs, ys, z)
                elif was == "front door":
                    works = reference.is_frontdoor_set(new, xs, ys, z)
                assert (effect is None) == (works and was == now), where
                assert effect is None or effect.holds == works, where
            if effect:
                assert (effect.old_method, set(effect.old_set), effect.new_method) == (was, z, now)
                seen[effect.change] += 1
    assert seen.keys() >= {"appeared", "vanished", "method", "set", "old formula holds"}


def test_another_set_is_no_change_while_the_old_one_works():
    old, new = parse("x<-a->y, x->y"), parse("x<-a, x->y")
    changes = fs.diff(old, new, "x", "y")
    assert (changes.effects, changes.holds, bool(changes)) == ([], True, True)
    assert changes.removed_edges == [("a", "->", "y")]
    assert not fs.diff(old, fs.Graph(old.edges(), list("yxa")))


def test_a_formula_that_needs_another_covariate():
    napkin = "w->z->x->y, x<->w<->y, c->y"
    (effect,) = fs.diff(parse(napkin), parse(f"{napkin}, c->x"), "x", "y").effects
    assert (effect.change, effect.holds) == ("formula", False)
    assert fs.diff(parse(napkin), parse(f"{napkin}, d->y"), "x", "y").effects == []


def test_an_edit_far_from_the_confounding_needs_no_formula(monkeypatch):
    monkeypatch.delattr("fastsep.effects.formulas.identify")
    napkin = "w->z->x->y, x<->w<->y, a->b->c->y"
    assert fs.diff(parse(napkin), parse(f"{napkin}, a->c"), "x", "y").effects == []


def test_a_formula_too_large_to_compare_is_not_known_to_hold(monkeypatch):
    monkeypatch.setattr("fastsep.algorithms.identification.algebra.MAX_SYMBOLS", 3)
    napkin = "w->z->x->y, x<->w<->y, c->y"
    assert not fs.diff(parse(napkin), parse(f"{napkin}, c->x"), "x", "y").holds


def test_nodes_and_marks_that_come_and_go():
    old = fs.Graph(parse("x<-a->y, x->y").edges(), exposure="x")
    new = parse("x<-b->y, x->y, u->y", latent="u")
    changes = fs.diff(old, new, y="y")
    assert (changes.added_nodes, changes.removed_nodes) == (["b", "u"], ["a"])
    assert (changes.added_marks, changes.removed_marks) == ({"latent": ["u"]}, {"exposure": ["x"]})
    assert {each.x: (each.change, each.new_set) for each in changes.effects} == {
        "a": ("vanished", ()),
        "b": ("appeared", ()),
        "x": ("set", ("b",)),
    }


def test_a_front_door_is_not_known_to_hold_in_a_class():
    (effect,) = fs.diff(parse("x->m->y, x<->y"), fs.to_cpdag(parse("x->m->y")), "x", "y").effects
    assert (effect.new_method, effect.holds) == ("not identifiable", False)


def test_refusals():
    g = parse("x<-u->y", latent="u")
    for question, message in (
        ({"x": "u"}, "neither graph"),
        ({"y": []}, "empty"),
        ({"x": "q"}, "q"),
    ):
        with pytest.raises(fs.InvalidQuery, match=message):
            fs.diff(g, g, **question)
    with pytest.raises(fs.UnsupportedQuery, match="not pag"):
        fs.diff(g, fs.to_pag(g))
