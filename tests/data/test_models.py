from itertools import combinations, pairwise

import numpy as np
import pytest

import fastsep as fs
from fastsep.data import DiscreteModel, InvalidData, LinearModel, Policy
from tests.data.worlds import dag, enumerated

SQUARE = [("A", "B"), ("B", "C"), ("C", "D"), ("A", "D")]
# Each graph with its components, and the keys of their tables.
WORLDS = {
    "chain": (
        fs.Graph(map(tuple, ["AC", "BD", "CE", "DE"]), undirected=[("C", "D")], kind="chain"),
        [("A", ["A"]), ("B", ["B"]), ("CD", ["AC", "BD", "CD"]), ("E", ["CDE"])],
    ),
    "long chain": (
        fs.Graph(map(tuple, ["AB", "AD", "DE"]), undirected=SQUARE[1:3], kind="chain"),
        [("A", ["A"]), ("BCD", ["AB", "BC", "CD", "AD"]), ("E", ["DE"])],
    ),
    "undirected": (
        fs.Graph(undirected=SQUARE, kind="undirected"),
        [("ABCD", ["AB", "BC", "CD", "AD"])],
    ),
    "dag": (dag("A->B->C->D, A->D"), [("A", ["A"]), ("B", ["AB"]), ("C", ["BC"]), ("D", ["ACD"])]),
}


def world(name):
    g, components = WORLDS[name]
    rng = np.random.default_rng(0)
    tables = {k: rng.dirichlet([1, 1], [2] * (len(k) - 1)) for _, ks in components for k in ks}
    keyed = {tuple(key): table for key, table in tables.items()}
    return DiscreteModel(g, dict.fromkeys(g.nodes, (0, 1)), keyed), components, tables


@pytest.mark.parametrize("name", WORLDS)
def test_intervention_and_observation_equal_enumeration(name):
    model, components, tables = world(name)
    nodes = sorted(model.graph.nodes)
    for targets in (c for size in range(3) for c in combinations(nodes, size)):
        do = dict(zip(targets, (1, 0), strict=False))
        joint, after = enumerated(components, tables, do), model.intervene(do)
        assert after.probability(nodes).to_numpy() == pytest.approx(joint.p.to_numpy())
        y, *_, seen = (v for v in nodes if v not in do)
        expected = joint[joint[seen] == 1].groupby(y).p.sum().to_numpy()
        found = model.probability(y, given={seen: 1}, do=do).to_numpy()
        assert found == pytest.approx(expected / expected.sum())


def test_in_an_undirected_graph_to_set_is_to_see():
    model, *_ = world("undirected")
    seen, forced = (model.probability(["B", "C"], **{how: {"A": 1}}) for how in ("given", "do"))
    assert seen.to_numpy() == pytest.approx(forced.to_numpy())


def test_in_a_dag_to_set_is_to_truncate():
    model, _, t = world("dag")
    truncated = np.einsum("a,c,acd->acd", t["A"], t["BC"][1], t["ACD"])
    found = model.probability(["A", "C", "D"], do={"B": 1})
    assert found.to_numpy() == pytest.approx(truncated.ravel())


def test_the_chain_graph_has_its_independencies_and_causes_stay_put():
    model, *_ = world("chain")
    for y, other, given in [("A", "B", ""), ("C", "B", "AD"), ("D", "A", "BC"), ("E", "A", "CD")]:
        one, two = (model.probability(y, dict.fromkeys(given, 1) | {other: s})[1] for s in (0, 1))
        assert one == pytest.approx(two)
    assert model.probability("B", do={"C": 1})[1] == pytest.approx(model.probability("B")[1])


@pytest.mark.parametrize("name", WORLDS)
def test_simulation_follows_the_distribution(name):
    model, components, tables = world(name)
    frame = model.simulate(40_000, seed=0)[sorted(model.graph.nodes)]
    cells = frame.to_numpy() @ 2 ** np.arange(frame.shape[1])[::-1]
    shares = np.bincount(cells, minlength=2 ** frame.shape[1]) / len(frame)
    assert shares == pytest.approx(enumerated(components, tables, {}).p.to_numpy(), abs=0.008)


def test_the_value_of_a_strategy():
    model, _, t = world("dag")
    strategy = {"B": Policy([], lambda: {0: 0.3, 1: 0.7}), "C": Policy(["A", "B"], int.__xor__)}
    xor = np.eye(2)[[[0, 1], [1, 0]]]
    joint = np.einsum("a,b,abc,acd->abcd", t["A"], [0.3, 0.7], xor, t["ACD"])
    cost = np.array([[0, -1], [-2, -5]])
    expected = np.einsum("abcd,d->", joint, [0, 10]) + np.einsum("abcd,cb->", joint, cost)
    assert model.value(strategy, {"D": [0, 10], ("C", "B"): cost}) == pytest.approx(expected)
    with pytest.raises(fs.InvalidQuery, match="its own effects"):
        model.value({"B": Policy("D", int)}, {"D": [0, 1]})


def test_a_policy_within_a_component():
    model, components, tables = world("chain")
    parts = [enumerated(components, tables, {"C": b}).query(f"B == {b} and E == 1") for b in (0, 1)]
    value = model.value({"C": Policy("B", int)}, {"E": [0, 1]})
    assert value == pytest.approx(sum(part.p.sum() for part in parts))


def test_much_evidence_does_not_underflow():
    g = fs.Graph([("hub", i) for i in range(801)])
    tables = {"hub": [0.5, 0.5]} | {("hub", i): [[0.9, 0.1], [0.1, 0.9]] for i in range(801)}
    model = DiscreteModel(g, dict.fromkeys(g.nodes, (0, 1)), tables)
    given = {i: int(i >= 400) for i in range(801)}
    assert model.probability("hub", given)[1] == pytest.approx(0.9)


def test_a_table_past_the_limit_is_refused():
    grid = np.arange(400).reshape(20, 20)
    edges = [pair for line in (*grid.tolist(), *grid.T.tolist()) for pair in pairwise(line)]
    model = DiscreteModel.random(fs.Graph(undirected=edges, kind="undirected"), 4, seed=0)
    with pytest.raises(fs.LimitExceeded, match="16,777,216"):
        model.probability(0)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({("b", "a"): [[0.9, 0.1], [0.3, 0.7]]}, "sum to 1 over 'b'"),
        ({("a", "b"): [0.5, 0.5]}, "shape"),
        ({("a", "b"): [[1], [0, 1]]}, "no array"),
        ({("a", "b"): [[2, -1], [0, 1]]}, "negative"),
        ({("a", "c"): np.eye(2)}, "no clique"),
        ({}, "'b' takes one table"),
    ],
)
def test_bad_tables(tables, message):
    g, roots = fs.Graph([("a", "b")], nodes="c"), {"a": [0.5, 0.5], "c": [0.5, 0.5]}
    with pytest.raises(InvalidData, match=message):
        DiscreteModel(g, dict.fromkeys("abc", (0, 1)), roots | tables)


def test_questions_without_an_answer():
    states = dict.fromkeys("ab", (0, 1))
    model = DiscreteModel(dag("a->b"), states, {("a", "b"): [[1, 0], [1, 0]]}, decisions="a")
    with pytest.raises(fs.InvalidQuery, match="decision 'a' needs"):
        model.probability("b")
    with pytest.raises(fs.InvalidQuery, match="probability 0"):
        model.probability("a", given={"b": 1}, do={"a": 0})
    with pytest.raises(fs.InvalidQuery, match="no state"):
        model.intervene({"a": "0"})
    g = fs.Graph(undirected=[("a", "b")], kind="undirected")
    with pytest.raises(InvalidData, match="0 in all its states"):
        DiscreteModel(g, states, {("a", "b"): [[1, 1], [0, 0]]}).probability("b", do={"a": 1})
    for model in (DiscreteModel, LinearModel):
        with pytest.raises(fs.UnsupportedQuery, match="cpdag"):
            model.random(fs.to_cpdag(dag("a->b")))


def test_linear_covariance_is_the_matrix_formula_and_that_of_simulations():
    model = LinearModel.random(dag("d<-a->b->c->d, b<->d, a<->b"), seed=0)
    at = model.graph.nodes.index
    arrows, errors = np.zeros((4, 4)), np.diag([*model.variances.values()])
    for (u, v), number in model.coefficients.items():
        arrows[at(v), at(u)] = number
    for (u, v), number in model.covariances.items():
        errors[at(u), at(v)] = errors[at(v), at(u)] = number
    total = np.linalg.inv(np.eye(4) - arrows)
    expected = total @ errors @ total.T
    assert model.covariance().to_numpy() == pytest.approx(expected)
    assert model.simulate(100_000, seed=0).cov().to_numpy() == pytest.approx(expected, abs=0.05)
    assert model.effect("a", "d") == pytest.approx(total[at("d"), at("a")])
    assert not model.intervene({"b": 2}).covariance()["b"].any()


def test_an_intervention_replaces_one_equation(client):
    g = fs.Graph([(1, 2), (1, 3), (2, 4), (2, 5), (3, 5), (3, 6), (5, 6), (4, 7), (5, 7), (6, 7)])
    model = LinearModel.random(client.put(g), seed=0)
    before, after = (m.simulate(50, seed=0) for m in (model, model.intervene({4: 3})))
    assert (after[4] == 3).all() and after.drop(columns=[4, 7]).equals(before.drop(columns=[4, 7]))
    assert np.allclose(after[7] - before[7], model.coefficients[4, 7] * (3 - before[4]))


@pytest.mark.parametrize(
    ("coefficients", "covariance", "message"),
    [
        ({("b", "a"): 1}, 0, "'a' -> 'b' has no number"),
        ({("a", "b"): 1, ("b", "a"): 1}, 0, "no further"),
        ({("a", "b"): np.nan}, 0, "nan"),
        ({("a", "b"): 1}, 2, "too large"),
    ],
)
def test_bad_equations(coefficients, covariance, message):
    with pytest.raises(InvalidData, match=message):
        LinearModel(dag("a->b, a<->b"), coefficients, covariances={("b", "a"): covariance})


def test_a_random_model_may_have_other_weights_and_unit_variances():
    g = dag("d<-a->b->c->d, b<->d")
    plain, standard = (LinearModel.random(g, 0, weights=(1, 2), standardize=s) for s in (0, 1))
    assert all(1 <= abs(number) <= 2 for number in plain.coefficients.values())
    covariance = plain.covariance().to_numpy()
    scales = np.sqrt(np.diag(covariance))
    assert standard.covariance().to_numpy() == pytest.approx(covariance / np.outer(scales, scales))
    with pytest.raises(fs.InvalidQuery, match="range of sizes"):
        LinearModel.random(g, weights=(2, 1))
