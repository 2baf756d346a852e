"""Formulas against the truncated factorization, and hedges against their definition."""

import math
import random
from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest

import fastsep as fs
from fastsep.algorithms.identification import algebra
from fastsep.backend.arguments import single_request
from fastsep.backend.query import QUERIES
from fastsep.core.control import Control
from fastsep.formula import Probability, Product, Ratio, Sum
from fastsep.queries.asking import backend_of
from tests import kinds
from tests import reference_identification as reference
from tests.corpus import graph_of as parse
from tests.queries.cases import cases, graph_of
from tests.reference import NONE, Model


def evaluate(term, numbers, observed):
    match term:
        case Probability(nodes, given):
            assert observed >= {*nodes, *given}
            assert not set(nodes) & set(given)
            return numbers.probability(nodes, given)
        case Product(factors):
            return math.prod(evaluate(factor, numbers, observed) for factor in factors)
        case Sum(over, body):
            assert set(over) <= body.free
            return evaluate(body, numbers, observed).sum(over, keepdims=True)
        case Ratio(above, below):
            return evaluate(above, numbers, observed) / evaluate(below, numbers, observed)


def check_label(g, x, y, answer):
    is_hedge = isinstance(answer, fs.Hedge)
    label = ("not identifiable", NONE) if is_hedge else (answer.method, set(answer.covariates))
    assert fs.identification_method(g, x, y) == label, (g.edges(), x, y)
    assert fs.find_hedge(g, x, y) == (answer.outer if is_hedge else None), (g.edges(), x, y)


def check(model, g, x, y, given, numbers):
    """Returns the method."""
    answer, where = fs.identify(g, x, y, given), (model, x, y, given)
    if not given:
        check_label(g, x, y, answer)
    if isinstance(answer, fs.Hedge):
        effect = reference.joint_effect(model, x, y, given)
        assert (set(answer.x), set(answer.y)) == effect, where
        assert reference.is_hedge(model.projection(), *effect, answer.inner, answer.outer), where
        return "hedge"
    assert y <= answer.expression.free <= x | y | given, where
    value = evaluate(answer.expression, numbers, model.observed)
    assert np.allclose(value, numbers.probability(y, given, x), rtol=1e-9), (where, str(answer))
    return answer.method


def test_random_effects():
    rng, methods = np.random.default_rng(0), Counter()
    for model, g, rows in cases(400, 4):
        numbers = reference.DiscreteModel(model, rng)
        for x, y, z, *_ in rows:
            if (x | y) & model.latent:
                continue
            methods[method := check(model, g, x, y, NONE, numbers)] += 1
            has_effect = bool(y & model.descendants(x))
            assert (method == "no causal path") == (not has_effect)
            assert (method == "adjustment") == (has_effect and bool(model.adjustment_sets(x, y)))
            if method not in ("no causal path", "adjustment", "front door"):
                assert not reference.frontdoor_sets(model, x, y, NONE, NONE)
                assert (method == "hedge") == reference.has_hedge(model, x, y)
            if given := z - model.latent:
                methods["given", check(model, g, x, y, given, numbers)] += 1
    assert len(methods) == 10
    assert min(methods.values()) >= 5, methods


def test_effects_that_take_several_rounds():
    """Long causal paths, with confounding everywhere but between neighbours."""
    rng, numeric, ratios = random.Random(0), np.random.default_rng(0), 0
    for _ in range(250):
        order = rng.sample(range(n := rng.randint(5, 8)), n)
        far = [pair for pair in combinations(order, 2) if pair not in pairwise(order)]
        directed = [
            *rng.sample(list(pairwise(order)), n - rng.randint(1, 2)),
            *rng.sample(far, rng.randrange(2)),
        ]
        model = Model(order, directed, rng.sample(far, rng.randint(2, 5)))
        g, numbers = graph_of(model), reference.DiscreteModel(model, numeric)
        x, y = frozenset(rng.sample(order[1:-1], rng.choice([1, 1, 2]))), frozenset(order[-1:])
        for given in (NONE, frozenset(rng.sample(order, 1)) - x - y):
            check(model, g, x, y, given, numbers)
        ratios += "/" in str(fs.identify(g, x, y))
    assert ratios > 20


@pytest.mark.parametrize(
    ("graph", "x", "y", "given", "method", "text"),
    [
        ("i->t->r, t<->r", "i", "r", [], "adjustment", "P(r | do(i)) = P(r | i)"),
        ("t<-c<->r, t->r", "t", "r", [], "adjustment", "P(r | do(t)) = Σ_{c} P(r | t, c) P(c)"),
        (
            *("t->c->r, t<->r", "t", "r", [], "front door"),
            "P(r | do(t)) = Σ_{c} P(c | t) Σ_{t'} P(r | t', c) P(t')",
        ),
        ("t<->r", "t", "r", [], "no causal path", "P(r | do(t)) = P(r)"),
        ("t<-c->r", "t", "r", [], "no causal path", "P(r | do(t)) = P(r)"),
        ("d<-t<-c->r", "t", "r", "c", "no causal path", "P(r | do(t), c) = P(r | c)"),
        ("d<-t<-c->r", "t", "r", "d", "no causal path", "P(r | do(t), d) = P(r)"),
        (
            *("a->l->b->r, a->b, a->r<-l", ["a", "b"], "r", [], "g-formula"),
            "P(r | do(a, b)) = Σ_{l} P(r | a, b, l) P(l | a)",
        ),
        (
            *("w->z->x->y, x<->w<->y", "x", "y", [], "ID"),
            "P(y | do(x)) = Σ_{z} P(z) [[Σ_{w} P(x, y | w, z) P(w)] / [Σ_{w} P(x | w, z) P(w)]]",
        ),
        (
            *("x<-c->y, x->y<-w->c", "x", "y", "w", "adjustment"),
            "P(y | do(x), w) = Σ_{c} P(y | x, c, w) P(c | w)",
        ),
        ("x->z->y, x<->z", "x", "y", "z", "ID", "P(y | do(x), z) = P(y | x, z)"),
    ],
)
def test_known_formulas(graph, x, y, given, method, text):
    formula = fs.identify(parse(graph), x, y, given)
    assert (formula.method, str(formula)) == (method, text)


def test_a_hidden_confounder():
    hedge = fs.identify(parse("t<-u->r, t->r", latent="u"), "t", "r")
    assert hedge == fs.Hedge(("t",), ("r",), frozenset("r"), frozenset("tr"))


def test_an_instrument_does_not_identify_the_effect():
    assert isinstance(fs.identify(parse("i->t->r, t<->r"), "t", "r"), fs.Hedge)


def test_latent_nodes_cannot_be_asked_about():
    with pytest.raises(fs.InvalidQuery, match=r"^given holds 'u', which is latent"):
        fs.identify(parse("t<-u->r", latent="u"), "t", "r", "u")


def test_names_stay_text():
    x, y = "a'\x1b[0m", r"\input{b}_$%"
    formula = fs.identify(fs.Graph([(x, y)]), x, y)
    assert str(formula).endswith(r'= P("\\input{b}_$%" | "a' + "'" + r'\u001b[0m")')
    assert formula.latex().startswith(r"P(\text{\textbackslash{}input\{b\}\_\$\%} \mid")
    assert formula.latex().isprintable()


def test_ratios_in_latex():
    assert fs.identify(parse("w->z->x->y, x<->w<->y"), "x", "y").latex() == (
        r"P(y \mid \mathrm{do}(x)) = \sum_{z} P(z) \, \frac{\sum_{w} P(x, y \mid w, z) \, "
        r"P(w)}{\sum_{w} P(x \mid w, z) \, P(w)}"
    )


def napkin_with_covariates(count):
    """Every covariate confounds x and y, so no formula can do without it."""
    covariates = [(v, end) for v in range(count) for end in "xy"]
    edges = [("w", "z"), ("z", "x"), ("x", "y"), *covariates]
    return fs.Graph(edges, bidirected=[("w", "x"), ("w", "y")])


def test_a_long_path_needs_no_deep_recursion():
    g = fs.Graph(
        [("w", "z"), ("z", "x"), ("x", 0), *pairwise(range(5000))],
        bidirected=[("w", "x"), ("w", 0)],
    )
    assert fs.identify(g, "x", 4999).method == "ID"


def test_a_formula_has_only_the_nodes_that_it_needs():
    above = [(f"{v}{i}", f"{v}{i + 1}") for v in "ab" for i in range(500)]
    tail = [("x", 0), *pairwise(range(500)), (499, "y")]
    spouses = [("w", "x"), ("w", 0), *pairwise(range(500)), (499, "y")]
    edges = [("w", "z"), ("z", "x"), ("a500", "w"), ("b500", "y"), *above, *tail]
    napkin = parse("w->z->x->y, x<->w<->y")
    formula = fs.identify(fs.Graph(edges, bidirected=spouses), "x", "y")
    assert formula == fs.identify(napkin, "x", "y")


def test_larger_graphs_with_nodes_to_spare():
    rng, numeric, checked = random.Random(1), np.random.default_rng(1), 0
    while checked < 40:
        pairs = [(u, v) for u, v in combinations(range(10), 2) if v - u < 5]
        model = Model(range(10), rng.sample(pairs, 14), rng.sample(pairs, 4), [rng.randrange(3)])
        g, x, y = graph_of(model), frozenset([rng.randint(3, 6)]), frozenset([9])
        if fs.identification_method(g, x, y).method == "ID":
            check(model, g, x, y, NONE, reference.DiscreteModel(model, numeric))
            checked += 1


def test_a_formula_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(algebra, "MAX_SYMBOLS", 100)
    with pytest.raises(fs.LimitExceeded, match=r"identifiable, but .* 100 symbols"):
        fs.identify(napkin_with_covariates(50), "x", "y")


def test_a_batch_equals_its_rows(client):
    """Rows of sets, shared columns, other adjustment sets, and hedges with nodes unmeasured."""
    seen = set()
    for model, g, rows in cases(60, 8, seed=1):
        rows = [row for row in rows if not (row.x | row.y) & model.latent]
        x, y = [list(row.x) for row in rows], [list(row.y) for row in rows]
        for method in ("minimal", "optimal"):
            answers = fs.batch.identify(g, x, y, method=method)
            each = [fs.identification_method(g, *row[:2], method=method) for row in rows]
            assert list(zip(answers.method, map(set, answers.sets.tolist()), strict=True)) == each
            for row, (label, nodes) in zip(rows, each, strict=True):
                if label == "adjustment":
                    assert nodes == fs.find_adjustment_set(g, row.x, row.y, method=method)
            seen.update(answers.method)
        for row in rows:
            hidden = Model(model.nodes, model.directed, model.bidirected, model.latent | row.z)
            found = fs.find_hedge(g, row.x, row.y, exclude=row.z)
            assert (found is not None) == reference.has_hedge(hidden, row.x, row.y)
    assert len(seen) >= 5
    g = parse("c->x->y, c->y, y<->w, y->w")
    for asked in (g, client.put(g)):
        answers = fs.batch.identify(asked, ["x", "y", "c"], {"w"})
        assert answers.method.tolist() == ["adjustment", "not identifiable", "adjustment"]
        assert fs.to_frame(g, answers)["set"].tolist() == [("c",), None, ()]
    with pytest.raises(fs.InvalidQuery, match="row 1: x holds 'u', which is latent"):
        fs.batch.identify(parse("t<-u->r", latent="u"), ["t", "u"], "r")


def test_only_a_proven_optimal_adjustment_set_is_guaranteed(client):
    seen = Counter()
    for i, (model, g, rows) in enumerate(cases(150, 8, seed=2)):
        rows = [row for row in rows if not (row.x | row.y) & model.latent]
        x, y = [list(row.x) for row in rows], [list(row.y) for row in rows]
        asked = g if i % 10 else client.put(g)
        assert fs.batch.identify(asked, x, y).guaranteed is None
        answers = fs.batch.identify(asked, x, y, method="optimal")
        for row, proven in zip(rows, answers.guaranteed.tolist(), strict=True):
            method, nodes = fs.identification_method(asked, row.x, row.y, method="optimal")
            if method == "adjustment":
                best = fs.find_adjustment_set(g, row.x, row.y, method="optimal")
                assert proven == nodes.guaranteed == best.guaranteed
            else:
                assert not proven and type(nodes) is frozenset
            seen[method == "adjustment", proven] += 1
    assert len(seen) == 3


def test_many_treatments_are_tried_in_a_causal_order():
    stages = [f"a{i}" for i in range(6)]
    edges = [edge for i in range(5) for edge in ((f"a{i}", f"l{i}"), (f"l{i}", f"a{i + 1}"))]
    g = fs.Graph([*edges, *((v, "y") for v, _ in edges), ("a5", "y")], stages[::-1])
    assert fs.identify(g, stages, "y").covariates == tuple(f"l{i}" for i in range(5))


def test_the_control_bounds_and_cancels():
    engine = backend_of(napkin_with_covariates(30))
    request = single_request(QUERIES["identify"], engine.names, {"x": "x", "y": "y", "given": ()})
    with pytest.raises(fs.LimitExceeded, match="100 members"):
        engine.answer(request, 1, Control(max_members=100))
    (control := Control()).cancel()
    with pytest.raises(fs.Cancelled):
        engine.answer(request, 1, control)


@pytest.mark.parametrize("kind", ["cpdag", "mpdag"])
def test_a_batch_on_a_class_agrees_with_identify(kind):
    rng, seen = random.Random(0), set()
    for _ in range(15):
        g = kinds.graph_of(kinds.random_model(rng, kind, 6))
        rows = [(nodes[1:], nodes[0]) for nodes in (rng.sample(range(6), k) for k in (2, 3) * 5)]
        answers = fs.batch.identify(g, *map(list, zip(*rows, strict=True)))
        for row, method, nodes in zip(rows, answers.method, answers.sets, strict=True):
            answer = fs.identify(g, *row)
            assert method == getattr(answer, "method", "not identifiable")
            assert tuple(g.nodes[v] for v in nodes) == getattr(answer, "covariates", ())
            seen.add(method)
    assert seen >= {"no causal path", "adjustment", "not identifiable"}
