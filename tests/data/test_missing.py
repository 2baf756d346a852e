"""Missing outcomes, incomplete covariates, and incomplete rows in a check."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from fastsep.data import NotEstimable, check_model, estimate_effect, instrument_bounds
from tests.data.worlds import (
    CHAIN,
    CONFOUNDED,
    INSTRUMENTED,
    assert_covers,
    assert_mostly,
    assert_near,
    coin,
    dag,
    linear,
)


def lose(rng, values, probability):
    return np.where(rng.random(len(values)) < probability, np.nan, values)


def by_a_covariate(rng, rows=500):
    c, noise = rng.normal(size=(2, rows))
    x = coin(rng, expit(c / 2))
    frame = {"c": c, "x": x, "y": lose(rng, x * (1 + c) + c + noise, expit(c - 1))}
    return estimate_effect(CONFOUNDED, frame, "x", "y"), 1


def by_a_covariate_in_one_arm(rng, rows=500):
    c, x = coin(rng, 0.5, rows), coin(rng, 0.5, rows)
    y = coin(rng, 0.2 + 0.6 * c * x)
    frame = {"c": c, "x": x, "y": lose(rng, y, 0.1 + 0.6 * c * x)}
    return estimate_effect(CONFOUNDED, frame, "x", "y", scale="ratio"), 2.5


def by_a_mediator(rng, rows=500):
    x, (u, noise) = coin(rng, 0.5, rows), rng.normal(size=(2, rows))
    frame = {"x": x, "m": 2 * x + u, "y": lose(rng, 2 * x + u + noise / 2, expit(2 * x + u - 2))}
    return estimate_effect(dag("x->m->y"), frame, "x", "y", learner="linear"), 2


def by_an_instrumented_treatment(rng, rows=500):
    z, u, noise = rng.normal(size=(3, rows))
    frame = {"z": z, "x": z + u, "y": lose(rng, z + 3 * u + noise, expit(z + u - 1))}
    return estimate_effect(INSTRUMENTED, frame, "x", "y", instrument="z", learner="linear"), 1


@pytest.mark.parametrize(
    ("world", "width"),
    [
        (by_a_covariate, 0.7),
        (by_a_covariate_in_one_arm, 2.2),
        (by_a_mediator, 0.6),
        (by_an_instrumented_treatment, 0.6),
    ],
)
def test_missing_outcomes_are_weighted_for(world, width, smooth_learner):
    assert_covers(world, width)


def test_the_result_counts_the_missing_outcomes_and_names_the_assumption():
    effect, _ = by_a_mediator(np.random.default_rng(0))
    assert (effect.rows, effect.dropped) == (500, 0)
    assert sum(arm.rows for arm in effect.arms) == 500 - effect.missing_outcomes < 400
    assert "y is missing at random, given {x, m}" in str(effect)


def test_an_incomplete_column_that_decides_which_outcomes_are_missing_is_needed():
    rng, g = np.random.default_rng(0), dag("a->x->y, a->y, b->y")
    frame = study(rng, 4000)
    frame["y"] = lose(rng, frame.y + frame.b, expit(1.5 * frame.b * frame.x - 1))
    effect = estimate_effect(g, frame.assign(b=lose(rng, frame.b, 0.33)), "x", "y")
    assert_near(effect, 1, 0.45)
    assert effect.dropped > 1000
    with pytest.raises(NotEstimable, match="lack 'b'"):
        estimate_effect(g, frame.assign(b=lose(rng, frame.b, expit(frame.a))), "x", "y")


def test_a_later_visit_that_is_missed_along_with_the_outcome_is_not_needed():
    def keeps_all_rows(rng):
        frame = linear(dag("x->y->w"), 300, rng)
        frame["y"] = lose(rng, frame.y, 0.3)
        frame["w"] = lose(rng, frame.w, np.where(frame.y.isna(), 0.9, 0.05))
        return estimate_effect(dag("x->y->w"), frame, "x", "y", learner="linear").rows == 300

    assert_mostly(keeps_all_rows)


def test_outcomes_that_are_missing_by_site():
    rng = np.random.default_rng(0)
    site = rng.integers(30, size=3000)
    quality, x = rng.normal(size=30)[site], coin(rng, 0.5, 3000)
    y = lose(rng, x * (1 + 2 * quality) + rng.normal(size=3000), expit(quality - 1))
    effect = estimate_effect(CONFOUNDED, {"c": site, "x": x, "y": y}, "x", "y")
    assert_near(effect, 1 + 2 * quality.mean(), 0.3)


def test_outcomes_that_no_weights_can_replace(smooth_learner):
    rng = np.random.default_rng(0)
    (c, noise), x = rng.normal(size=(2, 1500)), coin(rng, 0.5, 1500)

    def estimate(is_missing):
        y = np.where(is_missing, np.nan, x + noise)
        return estimate_effect(CONFOUNDED, {"c": c, "x": x, "y": y}, "x", "y")

    with pytest.raises(NotEstimable, match="'y' is missing in all, or nearly all"):
        estimate(c > 0.3)
    with pytest.raises(NotEstimable, match="'y' is present in 0 of those with x = 1"):
        estimate(x == 1)
    extrapolated, scattered = estimate(c > 1.1), estimate(rng.permutation(c) > 1.1)
    assert np.ptp(extrapolated.interval) > 1.3 * np.ptp(scattered.interval)


def study(rng, rows=400):
    a, b, noise = rng.normal(size=(3, rows))
    x = coin(rng, expit(a))
    return pd.DataFrame({"a": a, "b": b, "x": x, "y": x + a + b + noise})


def test_no_row_is_lost_to_a_covariate_that_only_adds_precision():
    rng, g = np.random.default_rng(0), dag("a->x->y, a->y, b->y")
    frame = study(rng)
    frame["b"] = lose(rng, frame.b, expit(2 * frame.y - 2))
    effect = estimate_effect(g, frame, "x", "y")
    assert effect == estimate_effect(g, frame, "x", "y", adjust_for="a") and effect.rows == 400
    assert estimate_effect(g, frame.assign(b=np.nan), "x", "y") == effect


def test_the_set_that_loses_the_fewest_rows_at_random_is_used():
    rng, g = np.random.default_rng(0), dag("x<-a->b->y, x->y")
    frame = linear(g, 1000)

    def covariates(**probabilities):
        holes = {v: lose(rng, frame[v], p) for v, p in probabilities.items()}
        return estimate_effect(g, frame.assign(**holes), "x", "y", learner="linear").covariates

    assert covariates() == covariates(a=0.1) == covariates(a=0.3, b=0.1) == ("b",)
    assert covariates(b=0.1) == covariates(a=0.1, b=0.3) == ("a",)
    assert covariates(a=0.5, b=expit(2 * frame.y - 3)) == ("a",)


def test_an_instrument_is_given_complete_columns_if_it_can_be():
    g = dag("z->x->y, x<->y, z<-a->b->y")
    frame = linear(g, 2000)
    for incomplete, complete in ("ab", "ba"):
        holes = frame.assign(**{incomplete: frame[incomplete].mask(frame.y > 1)})
        effect = estimate_effect(g, holes, "x", "y", instrument="z", learner="linear")
        assert (effect.covariates, effect.dropped) == ((complete,), 0)


CAUSES = {
    "outcome": lambda f: expit(f.y - 1),
    "treatment": lambda f: 0.1 + 0.4 * f.x,
    "both ends of a column": lambda f: 0.1 + 0.6 * (abs(f.b) > 1),
    "opposite ends in the two arms": lambda f: expit(2 * f.b * (2 * f.x - 1)),
}


@pytest.mark.parametrize("column", ["a", "x"])
@pytest.mark.parametrize("cause", CAUSES)
def test_rows_that_differ_are_dropped_only_on_request(cause, column):
    rng, g = np.random.default_rng(0), dag("a->x->y, a->y, b->y")
    frame = study(rng, 2000)
    if column == "x" and "arms" in cause:  # the arm of an incomplete row is then unknown
        cause = "outcome"
    frame[column] = lose(rng, frame[column], CAUSES[cause](frame))
    with pytest.raises(NotEstimable, match=f"lack '{column}'.*depends on .*drop_incomplete=True"):
        estimate_effect(g, frame, "x", "y", learner="linear")
    effect = estimate_effect(g, frame, "x", "y", learner="linear", drop_incomplete=True)
    assert effect.dropped == frame[column].isna().sum()
    assert (
        effect.interval == estimate_effect(g, frame.dropna(), "x", "y", learner="linear").interval
    )


def test_rows_that_are_incomplete_at_random_are_dropped():
    def is_estimated(rng):
        frame = study(rng, 200)
        frame["a"] = lose(rng, frame.a, rng.choice([0.01, 0.3]))
        try:
            return estimate_effect(dag("a->x->y, a->y, b->y"), frame, "x", "y", learner="linear")
        except NotEstimable:
            return False

    assert_mostly(is_estimated)


def test_bounds_do_not_drop_rows_that_differ_either():
    rng = np.random.default_rng(0)
    z = coin(rng, 0.5, 1000)
    x = coin(rng, 0.2 + 0.6 * z)
    frame = {"z": z, "x": x, "y": lose(rng, coin(rng, 0.5, 1000), 0.4 * x)}
    with pytest.raises(NotEstimable, match=r"lack 'y'.*depends on x"):
        instrument_bounds(frame, "x", "y", "z")
    assert instrument_bounds(frame, "x", "y", "z", drop_incomplete=True).dropped > 100


def test_a_statement_loses_no_rows_to_a_column_that_it_lacks():
    g = dag("a->d, b->d, d->e")
    frame = linear(g, 2000)
    holes = frame.assign(e=frame.e.mask(frame.d > 0))  # in the complete rows, a and b are dependent
    assert check_model(g, holes.dropna(), test="linear").rejected
    check = check_model(g, holes, test="linear")
    assert check.verdict == "not rejected"
    assert check.table.rows.tolist() == [
        holes[[r.x, r.y]].count().min() for r in check.table.itertuples()
    ]
    assert check.rows + check.dropped == 2000 and f"up to {check.dropped:,}" in str(check)


@pytest.mark.parametrize("test", [None, "linear"])
@pytest.mark.parametrize("record", [lambda u: u, lambda u: 1.0 * (u > 0)], ids=["numbers", "flags"])
def test_a_violation_that_the_complete_rows_may_cause_is_untested(record, test):
    rng = np.random.default_rng(0)
    b, u, v = record(rng.normal(size=(3, 3000)))
    a, c = record(b + 2 * u - 1), record(b + 2 * v - 1)
    frame = {"a": a, "b": lose(rng, b, expit(3 * (a + c) - 3)), "c": c}
    check = check_model(CHAIN, frame, test=test)
    assert (check.verdict, check.rejected) == ("untested", False)
    assert "which rows are complete depends on" in str(check) and "drop_incomplete" in str(check)
    assert check_model(CHAIN, frame, test=test, drop_incomplete=True).rejected


def test_such_a_violation_keeps_the_graph_from_passing():
    rng, g = np.random.default_rng(0), dag("a->b->c, d->e")
    frame = linear(g, 3000)
    frame["b"] = lose(rng, frame.b, expit(3 * (frame.a + frame.c)))
    check = check_model(g, frame, test="linear")
    assert (check.verdict, len(check.untested)) == ("untested", 1) and len(check.table) > 4


@pytest.mark.parametrize(("column", "cause"), ["ab", "ba", "ac", "bc", "b-"])
def test_a_violation_stands_if_only_one_of_its_ends_decides_which_rows_are_complete(column, cause):
    rng = np.random.default_rng(0)
    frame = linear(dag("a->b->c, a->c"), 1000)
    frame[column] = lose(rng, frame[column], expit(frame.get(cause, 0) - 1))
    assert check_model(CHAIN, frame, test="linear").rejected


def test_columns_that_are_never_present_together_leave_the_other_statements():
    g = dag("a->b->c->d")
    frame = linear(g)
    frame = frame.assign(a=frame.a[::2], d=frame.d[1::2])
    table = check_model(g, frame).table
    assert set(table.reason[table.rows == 0]) == {"too few rows"}
    assert set(table.status[table.rows == 150]) == {"consistent"}
