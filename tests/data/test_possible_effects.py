"""IDA against the regression on the treatment's parents in each member."""

import numpy as np
import pandas as pd
import pytest

import fastsep as fs
from fastsep.data import LinearModel, NotEstimable, estimate_effect, possible, possible_effects
from tests import reference_classes as ref
from tests.classes.cases import random_classes

DIAMOND = fs.parse("dag { A -> B -> D <- C <- A; B -> C }")


def exact_sample(model, rows=400):
    """Rows whose covariances are the model's own, so that every regression is exact."""
    noise = np.random.default_rng(0).normal(size=(rows, len(model.graph.nodes)))
    white = np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(rows)
    values = white @ np.linalg.cholesky(np.asarray(model.covariance())).T
    return pd.DataFrame(values, columns=list(model.graph.nodes))


def shares(effects):
    found = {}
    for estimate, share in effects:
        found[round(estimate, 5) + 0.0] = found.get(round(estimate, 5) + 0.0, 0) + share
    return found


@pytest.fixture(scope="module")
def frame():
    return exact_sample(LinearModel(DIAMOND, {(u, v): 1 for u, _, v in DIAMOND.edges()}))


def test_effects_and_shares_equal_brute_force():
    for seed, (g, dags) in enumerate(random_classes()[:60:3]):
        frame = exact_sample(LinearModel.random(fs.Graph(sorted(dags[0]), g.nodes), seed))
        x, y = np.random.default_rng(seed).choice(6, 2, replace=False).tolist()

        def slope(parents, x=x, y=y, frame=frame):
            return 0 if y in parents else np.linalg.lstsq(frame[[x, *parents]], frame[y])[0][0]

        parent_sets = ref.parent_sets(dags, x)
        expected = shares((slope(parents), 1 / len(dags)) for parents in parent_sets)
        found = possible_effects(g, frame, x, y)
        assert shares((each.estimate, each.share) for each in found) == pytest.approx(expected)
        assert {parents for each in found for parents in each.parent_sets} == set(parent_sets)


def test_the_diamond(frame):
    found = possible_effects(fs.to_cpdag(DIAMOND), frame, "B", "D", level=0.9)
    expected = {2.5: 0.3, 2: 0.1, 1: 0.3, 0: 0.3}
    assert shares((each.estimate, each.share) for each in found) == pytest.approx(expected)
    assert len(found) == 4
    assert all(low <= each.estimate <= high for each in found for low, high in [each.interval])
    assert "90% interval" in repr(found)


def test_each_member_of_an_ensemble_has_the_same_weight(frame):
    e = fs.Ensemble([DIAMOND, fs.to_cpdag(DIAMOND), DIAMOND, DIAMOND])
    found = possible_effects(e, frame, "B", "D")
    expected = {2.5: 0.075, 2: 0.775, 1: 0.075, 0: 0.075}
    assert shares((each.estimate, each.share) for each in found) == pytest.approx(expected)


def test_estimate_effect_points_here(frame):
    with pytest.raises(NotEstimable, match=r"direction of B -- D; fastsep\.data\.possible_effects"):
        estimate_effect(fs.to_cpdag(DIAMOND), frame, "B", "D")


def test_estimate_effect_takes_a_formula_that_all_members_share():
    text = "X -> L -> W -> Y  X -> M -> W  L -> Y  M -> Y  L %s M"
    truth, g = (
        fs.parse(f"dag {{ {text % '->'} }}"),
        fs.parse(f"pdag {{ {text % '--'} }}", kind="mpdag"),
    )
    frame = exact_sample(LinearModel(truth, {(u, v): 1 for u, _, v in truth.edges()}))
    assert estimate_effect(g, frame, ["X", "W"], "Y", learner="linear").estimate == pytest.approx(4)


def test_refusals(frame, monkeypatch):
    with pytest.raises(NotEstimable, match="the graph is of kind pag"):
        possible_effects(fs.to_pag(DIAMOND), frame, "B", "D")
    drawn = fs.Graph(DIAMOND.edges(), kind="unchecked")
    with pytest.raises(NotEstimable, match=r"member 1 is of kind unchecked; fastsep\.repair"):
        possible_effects(fs.Ensemble([DIAMOND, drawn]), frame, "B", "D")
    with pytest.raises(NotEstimable, match="has 'A'"):
        possible_effects(fs.Graph(DIAMOND.edges(), latent="A"), frame, "B", "D")
    with pytest.raises(fs.InvalidQuery, match="unknown node 'Z'"):
        possible_effects(DIAMOND, frame, "B", "Z")
    monkeypatch.setattr(possible, "MAX_PARENT_SETS", 5)
    with pytest.raises(fs.LimitExceeded, match="possible parent sets"):
        possible_effects(fs.to_cpdag(DIAMOND), frame, "B", "D")
