"""Intervals with few events or none, on each scale, and each arm's mean."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import fastsep as fs
from fastsep.data import NotEstimable, estimate_effect
from tests.data.worlds import CONFOUNDED, INSTRUMENTED, assert_covers, coin, confounded, dag

SCALES = {
    "difference": lambda p, q: p - q,
    "ratio": lambda p, q: p / q,
    "odds_ratio": lambda p, q: p / (1 - p) / (q / (1 - q)),
}


def trial(treated_events, treated, control_events, controls):
    y = np.r_[np.arange(treated) < treated_events, np.arange(controls) < control_events]
    age = np.random.default_rng(0).normal(50, 10, len(y))
    frame = pd.DataFrame({"c": age, "x": np.repeat([1, 0], [treated, controls]), "y": 1 * y})
    return frame.sample(frac=1, random_state=0)


@pytest.mark.parametrize("options", [{}, {"learner": "linear"}, {"among": "treated"}], ids=str)
def test_no_events_in_a_small_arm_do_not_show_protection(options):
    frame = trial(0, 100, 30, 1900)  # Fisher's test gives p = 0.4
    effect = estimate_effect(CONFOUNDED, frame, "x", "y", **options)
    assert effect.interval[0] < effect.estimate < 0 < effect.interval[1] < 0.03
    treated, control = effect.arms
    assert (treated.mean, treated.events, treated.rows) == (0, 0, 100)
    assert (control.treatment, control.events, control.rows) == ("x = 0", 30, 1900)
    assert "do(x = 1): risk 0 [0, 0.0" in str(effect) and "0 events in 100 rows" in str(effect)
    ratio = estimate_effect(CONFOUNDED, frame, "x", "y", scale="ratio", **options)
    assert ratio.estimate == ratio.interval[0] == 0 and 2 < ratio.interval[1] < 3.2


@pytest.mark.parametrize("events", [0, 1, 5, 50, 99, 100])
def test_the_limits_of_a_plain_risk_are_close_to_the_exact_ones(events):
    effect = estimate_effect(dag("x->y"), trial(events, 100, 30, 1900), "x", "y")
    exact = stats.binomtest(events, 100).proportion_ci()
    assert effect.arms[0].interval == pytest.approx(exact, abs=0.004)


def test_with_many_events_the_limits_are_the_textbook_ones():
    a, n, b, m = 3000, 10_000, 4000, 20_000
    p, q = a / n, b / m
    log_errors = {
        "ratio": np.sqrt(1 / a - 1 / n + 1 / b - 1 / m),
        "odds_ratio": np.sqrt(1 / a + 1 / (n - a) + 1 / b + 1 / (m - b)),
    }
    frame = trial(a, n, b, m)
    for scale, error in log_errors.items():
        effect = estimate_effect(dag("x->y"), frame, "x", "y", scale=scale)
        expected = SCALES[scale](p, q) * np.exp(np.array([0, -1.96, 1.96]) * error)
        assert [effect.estimate, *effect.interval] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("counts", [(0, 30), (5, 0), (100, 30), (100, 0), (99, 200), (0, 200)])
@pytest.mark.parametrize("scale", ["ratio", "odds_ratio"])
def test_swapping_the_arms_inverts_a_ratio_also_at_the_extremes(counts, scale):
    frame = trial(counts[0], 100, counts[1], 200)
    one, other = (
        estimate_effect(dag("x->y"), frame, "x", "y", treated=x, scale=scale) for x in (1, 0)
    )
    assert one.interval[0] <= one.estimate <= one.interval[1] and np.ptp(one.interval) > 0
    with np.errstate(divide="ignore"):
        assert one.interval == pytest.approx(1 / np.array(other.interval[::-1]))


METHODS = {
    "doubly robust": {},
    "among the treated": {"among": "treated"},
    "linear regression": {"learner": "linear"},
    "counting": {},
}


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("method", METHODS)
def test_adjustment_covers_with_about_one_event_in_an_arm(method, scale, smooth_learner):
    def world(rng):
        c = coin(rng, 0.5, 500) if method == "counting" else rng.random(500)
        x = coin(rng, 0.08 + 0.04 * c)
        frame = {"c": c, "x": x, "y": coin(rng, (0.02 + 0.02 * c) / (1 + x))}
        risk = 0.02 + 0.02 * (8 / 15 if method == "among the treated" else 1 / 2)
        effect = estimate_effect(CONFOUNDED, frame, "x", "y", scale=scale, **METHODS[method])
        return effect, SCALES[scale](risk / 2, risk)

    assert_covers(world, width={"difference": 0.12}.get(scale, 6))


def test_events_that_are_likeliest_where_the_treatment_is_rarest():
    def world(rng):
        c = coin(rng, 0.2, 1000)
        frame = {"c": c, "x": coin(rng, 0.5 - 0.45 * c), "y": coin(rng, 0.12 * c)}
        return estimate_effect(CONFOUNDED, frame, "x", "y"), 0

    assert_covers(world, width=0.13, runs=100)


def rare(rng, push):
    return coin(rng, expit(push / 2 - 4))


def through_an_instrument(rng, rows=800):
    z, u = coin(rng, 0.05, rows), rng.normal(size=rows)
    frame = {"z": z, "x": 3 * z + u > 1.5, "y": rare(rng, u)}
    return estimate_effect(INSTRUMENTED, frame, "x", "y", instrument="z"), 0


def through_the_front_door(rng, rows=800):
    u = coin(rng, 0.5, rows)
    x = coin(rng, 0.1 + 0.1 * u)
    m = coin(rng, 0.1 + 0.7 * x)
    frame = {"x": x, "m": m, "y": coin(rng, 0.005 + 0.01 * u + 0.01 * m)}
    return estimate_effect(dag("x->m->y, x<->y"), frame, "x", "y"), 0.007


def by_the_g_formula(rng, rows=800):
    a = coin(rng, 0.2, rows)
    m = coin(rng, 0.3 + 0.3 * a)
    frame = {"a": a, "m": m, "b": coin(rng, 0.2 + 0.2 * m), "y": coin(rng, 0.01 + 0.02 * m)}
    return estimate_effect(dag("a->m->b->y, a->b, a->y, m->y"), frame, ["a", "b"], "y"), 0.006


def of_a_skewed_dose(rng, rows=400):
    c, u = rng.normal(size=(2, rows))
    frame = {"c": c, "x": np.exp(c / 2 + 1.5 * u), "y": rare(rng, c)}
    return estimate_effect(CONFOUNDED, frame, "x", "y", learner="linear"), 0


def on_a_cost_that_is_mostly_zero(rng, rows=600):
    c = rng.random(rows)
    frame = {"c": c, "x": coin(rng, 0.08, rows), "y": rare(rng, c) * rng.gamma(4, 25, rows)}
    return estimate_effect(CONFOUNDED, frame, "x", "y", learner="linear"), 0


def on_a_skewed_cost(rng, rows=600):
    frame = {"x": rng.permutation(rows) < 25, "y": coin(rng, 0.25, rows) * rng.lognormal(size=rows)}
    return estimate_effect(dag("x->y"), frame, "x", "y"), 0


def in_outbreaks(rng, rows=1600):
    ward = np.arange(rows) % 80
    frame = {"ward": ward, "x": ward < 12, "y": coin(rng, 0.4 * coin(rng, 0.12, 80)[ward])}
    return estimate_effect(dag("x->y"), frame, "x", "y", cluster="ward"), 0


@pytest.mark.parametrize(
    ("world", "width"),
    [
        (through_an_instrument, 0.2),
        (through_the_front_door, 0.07),
        (by_the_g_formula, 0.12),
        (of_a_skewed_dose, 0.01),
        (on_a_cost_that_is_mostly_zero, 16),
        (on_a_skewed_cost, 1.6),
        (in_outbreaks, 0.3),
    ],
)
def test_other_methods_cover_with_few_events(world, width):
    assert_covers(world, width)


def test_one_event_at_the_lowest_dose_does_not_decide_the_slope():
    rng = np.random.default_rng([7, 26])
    c = rng.normal(size=800)
    frame = {"c": c, "x": np.exp(c / 2 + rng.normal(size=800))}
    frame["y"] = coin(rng, expit(c / 2 - 4.2) / 2)
    low, high = estimate_effect(CONFOUNDED, frame, "x", "y").interval
    assert -0.2 < low < 0 < high < 0.2


def test_each_arms_mean_and_their_ratio_cover():
    def effects(rng):
        c, noise = rng.normal(size=(2, 200))
        x = coin(rng, expit(c))
        frame = {"c": c, "x": x, "y": 4 + x * (2 + c) + 2 * c + noise}
        return estimate_effect(CONFOUNDED, frame, "x", "y", scale="ratio", learner="linear")

    assert_covers(lambda rng: (effects(rng), 1.5), width=0.25)
    assert_covers(lambda rng: (effects(rng).arms[0], 6), width=1.1)
    assert_covers(lambda rng: (effects(rng).arms[1], 4), width=0.9)


def test_what_has_no_ratio():
    frame, _ = confounded(lambda x, c, e: x + c + e, 300)

    def estimate(g, frame, scale, **options):
        return estimate_effect(g, frame, "x", "y", scale=scale, learner="linear", **options)

    with pytest.raises(NotEstimable, match="positive means"):
        estimate(CONFOUNDED, frame, "ratio")
    with pytest.raises(fs.InvalidQuery, match="categorical outcome"):
        estimate(CONFOUNDED, frame, "odds_ratio")
    with pytest.raises(fs.InvalidQuery, match="categorical treatment"):
        estimate(CONFOUNDED, frame.assign(x=frame.y + frame.c**2), "ratio")
    with pytest.raises(fs.InvalidQuery, match="scale is one of"):
        estimate(CONFOUNDED, frame, "odds")
    with pytest.raises(NotEstimable, match="only a difference"):
        estimate(INSTRUMENTED, frame.assign(z=frame.c), "ratio", instrument="z")
    three_arms = {"x": np.arange(90) % 3, "y": np.arange(90) % 6 == 2}
    with pytest.raises(NotEstimable, match="neither arm has an event"):
        estimate(dag("x->y"), three_arms, "ratio", treated=1, control=0)
    assert estimate(dag("y->x"), frame, "ratio").interval == (1, 1)
