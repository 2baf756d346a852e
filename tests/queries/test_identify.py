"""Formulas against the truncated factorization, and hedges against their definition."""

import math
import random
from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest

import fastsep as fs
from fastsep.backend.arguments import single_request
from fastsep.backend.query import QUERIES
from fastsep.core.control import Control
from fastsep.formula import Probability, Product, Ratio, Sum
from fastsep.queries.asking import backend_of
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


def check(model, g, x, y, given, numbers):
    """Returns the method."""
    answer, where = fs.identify(g, x, y, given), (model, x, y, given)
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
            "P(y | do(x)) = Σ_{z} P(z) [[Σ_{w} P(y | x, w, z) P(x | w, z) P(w)] "
            "/ [Σ_{w} P(x | w, z) P(w)]]",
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
        r"P(y \mid \mathrm{do}(x)) = \sum_{z} P(z) \, \frac{\sum_{w} P(y \mid x, w, z) \, "
        r"P(x \mid w, z) \, P(w)}{\sum_{w} P(x \mid w, z) \, P(w)}"
    )


def napkin_with_tail(length):
    tail = [("x", 0), *pairwise(range(length)), (length - 1, "y")]
    spouses = [("w", "x"), ("w", 0), *pairwise(range(length)), (length - 1, "y")]
    return fs.Graph([("w", "z"), ("z", "x"), *tail], bidirected=spouses)


def test_a_long_path_needs_no_deep_recursion():
    g = fs.Graph(
        [("w", "z"), ("z", "x"), ("x", 0), *pairwise(range(5000))],
        bidirected=[("w", "x"), ("w", 0)],
    )
    assert fs.identify(g, "x", 4999).method == "ID"


def test_a_formula_past_the_limit_is_refused():
    with pytest.raises(fs.LimitExceeded, match=r"identifiable, but .* 5,000,000 symbols"):
        fs.identify(napkin_with_tail(4000), "x", "y")


def test_the_control_bounds_and_cancels():
    engine = backend_of(napkin_with_tail(30))
    request = single_request(QUERIES["identify"], engine.names, {"x": "x", "y": "y", "given": ()})
    with pytest.raises(fs.LimitExceeded, match="100 members"):
        engine.answer(request, 1, Control(max_members=100))
    (control := Control()).cancel()
    with pytest.raises(fs.Cancelled):
        engine.answer(request, 1, control)
