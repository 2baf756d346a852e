"""Possible ancestors and descendants, and identification in a class."""

import random
from collections import Counter

import numpy as np
import pytest

import fastsep as fs
from fastsep.engine.drivers import possible
from tests import reference_classes as ref
from tests import reference_kinds
from tests.classes.cases import random_classes, small_classes
from tests.kinds import drawn, graph_of, random_model
from tests.queries.test_identify import evaluate
from tests.reference import Model
from tests.reference_identification import DiscreteModel


def pags():
    rng = random.Random(0)
    for _ in range(25):
        model = random_model(rng, "pag", 5)
        yield graph_of(model), model.members


@pytest.mark.parametrize("classes", [small_classes, random_classes, pags])
def test_possible_relatives_equal_brute_force(classes):
    for g, members in classes():
        nodes = list(g.nodes)
        above = [set().union(*(reference_kinds.upward(m, {v}) for m in members)) for v in nodes]
        below = [[v for v in nodes if u in above[v]] for u in nodes]
        assert fs.batch.possible_ancestors(g, nodes).tolist() == list(map(sorted, above)), g.edges()
        assert fs.batch.possible_descendants(g, nodes).tolist() == below, g.edges()
        assert fs.possible_ancestors(g, [0, nodes[-1]]) == above[0] | above[-1]


def test_in_one_graph_they_are_the_ancestors():
    g = fs.Graph(drawn("a->b->c->d, a->c, a<->b, b<->d, e<->c"))
    assert fs.batch.possible_ancestors(g, list(g.nodes)) == fs.batch.ancestors(g, list(g.nodes))


def test_a_batch_in_several_calls_and_with_a_bad_row(monkeypatch):
    monkeypatch.setattr(possible, "_NODES_A_CALL", 1)
    g = fs.Graph(drawn("a--b--c"), kind="cpdag")
    assert fs.batch.possible_descendants(g, ["a", "b", "c"]).tolist() == [[0, 1, 2]] * 3
    with pytest.raises(fs.InvalidQuery, match="row 1: x holds position 3"):
        fs.batch.possible_descendants(g, fs.NodeSets([0, 3]))


def questions(rng, n):
    nodes = rng.sample(range(n), n)
    treatments = rng.randint(1, min(2, n - 1))
    given = nodes[treatments + 1 :][: rng.choice([0, 0, 1, 2])]
    return set(nodes[:treatments]), {nodes[treatments]}, set(given)


def test_there_is_a_formula_exactly_if_the_members_agree():
    rng, numeric, seen = random.Random(0), np.random.default_rng(0), Counter()
    for g, dags in [*small_classes()[1:], *random_classes()]:
        if len(dags) > 30:
            continue
        n = len(g.nodes)
        numbers = DiscreteModel(Model(range(n), [(u, v) for u, _, v in rng.choice(dags)]), numeric)
        x, y, given = question = questions(rng, n)
        effects = [ref.effect(n, dag, numbers.probability, *question) for dag in dags]
        agree = all(np.allclose(each, effects[0], rtol=1e-10, atol=0) for each in effects)
        answer = fs.identify(g, x, y, given)
        assert isinstance(answer, fs.Formula) == agree, (g.edges(), question)
        if agree:
            value = evaluate(answer.expression, numbers, set(range(n)))
            assert np.allclose(value, effects[0], rtol=1e-9), (g.edges(), question)
        else:
            treatment, neighbour = answer.undirected
            assert treatment in x
            assert (min(treatment, neighbour), "--", max(treatment, neighbour)) in g.edges()
        if not given:
            method = answer.method if agree else "not identifiable"
            assert fs.identification_method(g, x, y).method == method
        seen[agree, bool(given), fs.is_amenable(g, x, y | given)] += 1
    assert len(seen) == 5
    assert min(seen.values()) > 20


def test_an_effect_that_no_set_adjusts_for(client):
    g = fs.Graph(drawn("X->L->W->Y, X->M->W, L--M, L->Y, M->Y"), kind="mpdag")
    assert fs.find_adjustment_set(g, ["X", "W"], "Y") is None
    assert fs.identify(g, ["X", "W"], "Y").method == "g-formula"
    hedge = fs.identify(g, "L", "Y")
    assert str(hedge) == "P(Y | do(L)) is not identifiable: it depends on the direction of L -- M"
    assert fs.identify(client.put(g), "L", "Y") == hedge
