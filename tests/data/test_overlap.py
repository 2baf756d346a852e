"""Refusals for overlap: the rows that remain, and designs that adjustment cannot handle."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from fastsep.data import NotEstimable, PoorOverlap, estimate_effect
from tests.data.worlds import CONFOUNDED, assert_near, coin, dag

PANEL = dag("state->x->y, year->x, state->y, year->y")


def test_a_refusal_marks_the_rows_to_keep():
    rng = np.random.default_rng(0)
    c, noise = rng.normal(size=(2, 2000))
    x = (c > 0) * coin(rng, 0.5, 2000)
    frame = pd.DataFrame({"c": c, "x": x, "y": x * (1 + c) + noise}, index=np.arange(2000) // 2)
    frame.iloc[:3, 0] = np.nan
    with pytest.raises(PoorOverlap, match="`propensities` marks") as refusal:
        estimate_effect(CONFOUNDED, frame, "x", "y")
    found = pickle.loads(pickle.dumps(refusal.value)).propensities
    assert found.index.equals(frame.index) and found.treated[:3].isna().all()
    assert found.treated[c > 0.2].mean() == pytest.approx(0.5, abs=0.04)
    assert np.mean(found.overlaps == (c > 0)) > 0.95
    kept = frame[found.overlaps]
    assert_near(estimate_effect(CONFOUNDED, kept, "x", "y"), 1 + kept.c.mean(), 0.35)


def test_a_result_has_the_propensities():
    rng = np.random.default_rng(0)
    c, noise = rng.normal(size=(2, 3000))
    frame = {"c": c, "x": coin(rng, expit(c)), "y": noise}
    effect = estimate_effect(CONFOUNDED, frame, "x", "y", learner="linear")
    found = effect.propensities
    assert abs(found.treated - expit(c)).mean() < 0.04
    assert np.allclose(found.treated + found.control, 1) and found.overlaps.mean() == effect.overlap


def test_a_small_arm_of_a_randomised_trial_is_not_refused():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        frame = {"c": rng.normal(size=300), "x": rng.permutation(300) < 18, "y": rng.random(300)}
        assert estimate_effect(CONFOUNDED, frame, "x", "y", learner="linear").overlap >= 0.5


def panel(states, years, replicates, treatment):
    rng = np.random.default_rng(0)
    state, year, _ = np.indices((states, years, replicates)).reshape(3, -1)
    x = treatment(rng, state, year)
    y = x + rng.normal(size=states)[state] + year / 3 + rng.normal(size=len(x))
    return pd.DataFrame({"state": state, "year": 2000 + year, "x": x, "y": y})


DESIGNS = {
    "two by two": (2, 2, 100, lambda rng, s, t: s * t),
    "staggered": (40, 15, 1, lambda rng, s, t: t >= rng.integers(3, 20, 40)[s]),
    "staggered, with many rows": (10, 6, 10, lambda rng, s, t: t >= rng.integers(1, 8, 10)[s]),
    "before and after": (200, 2, 1, lambda rng, s, t: (s % 2) * t),
    "on and off": (8, 6, 20, lambda rng, s, t: rng.integers(2, size=(8, 6))[s, t]),
    "a dose": (8, 6, 20, lambda rng, s, t: rng.normal(size=(8, 6))[s, t]),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_a_treatment_set_by_unit_and_period_needs_another_method(name):
    with pytest.raises(NotEstimable, match="difference-in-differences, which fastsep does not fit"):
        estimate_effect(PANEL, panel(*DESIGNS[name]), "x", "y")


def test_a_panel_may_be_unbalanced_and_have_fractions_as_periods():
    frame = panel(*DESIGNS["staggered"]).sample(frac=0.7, random_state=0)
    with pytest.raises(NotEstimable, match="difference-in-differences"):
        estimate_effect(PANEL, frame.assign(year=frame.year / 4), "x", "y")


def test_other_treatments_in_a_panel_are_not_taken_for_one():
    at_random = panel(40, 15, 1, lambda rng, s, t: coin(rng, 0.5, len(s)))
    assert_near(estimate_effect(PANEL, at_random, "x", "y"), 1, 0.45)
    by_state = panel(10, 6, 10, lambda rng, s, t: s % 2)
    with pytest.raises(PoorOverlap) as refusal:
        estimate_effect(PANEL, by_state, "x", "y")
    assert "difference-in-differences" not in str(refusal.value)
