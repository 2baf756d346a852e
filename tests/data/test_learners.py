"""The shapes that the learners follow, and learners of one's own."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import fastsep as fs
from fastsep.data import (
    estimate_effect,
)
from tests.data.worlds import (
    CONFOUNDED,
    CROOKED,
    assert_near,
    confounded,
    crooked,
    dag,
)


@pytest.mark.parametrize("name", CROOKED)
def test_a_crooked_confounder_is_followed(name):
    c, push, (one, two, three) = crooked(name)

    def check(g, x, **more):
        frame = {"c": c, "x": x, "y": x + push + two, "z": push + three}
        assert_near(estimate_effect(g, frame, "x", "y", **more), 1, 0.35)

    check(CONFOUNDED, push + one)
    check(CONFOUNDED, np.tanh(push) / 2 + one > 0)
    check(dag("z->x->y, x<->y, z<-c->y"), push + three + one + two, instrument="z")


INTERACTIONS = {
    "two amounts": lambda c, sex, group: c[0] * c[1],
    "amount by sex": lambda c, sex, group: c[0] * sex,
    "amount by group": lambda c, sex, group: c[0] * np.array([1, -1, 0, 1.5])[group],
    "threshold by sex": lambda c, sex, group: (c[0] > 0.6) * sex * 2,
    "three ways": lambda c, sex, group: c[0] * sex * np.where(group == 2, 1, -1),
}


@pytest.mark.parametrize("name", INTERACTIONS)
def test_interactions_among_idle_covariates(name):
    rng = np.random.default_rng(0)
    c, sex, group = (
        rng.normal(size=(6, 2000)),
        rng.choice([-1, 1], 2000),
        rng.integers(4, size=2000),
    )
    push, causes = INTERACTIONS[name](c, sex, group), {**dict(enumerate(c)), "s": sex, "g": group}
    x = rng.random(2000) < expit(push)
    frame = {**causes, "x": x, "y": x + push + rng.normal(size=2000)}
    g = fs.Graph([("x", "y"), *((v, end) for v in causes for end in "xy")])
    assert_near(estimate_effect(g, frame, "x", "y"), 1, 0.3)


@pytest.mark.parametrize(
    ("confounder", "bias"),
    [
        (lambda a, b, sign: 4 * (a > 0.6) * sign, 0.035),
        (lambda a, b, sign: 4 * np.exp(-2 * (a - b) ** 2 - (a + b) ** 2 / 4), 0.17),
    ],
    ids=["a step that shows only in a product", "a ridge in two covariates"],
)
def test_strong_interactions_in_few_rows_leave_little_bias(confounder, bias):
    g, estimates = fs.Graph([("x", "y"), *((v, end) for v in "abs" for end in "xy")]), []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        (a, b, u, noise), sign = rng.normal(size=(4, 600)), rng.choice([-1, 1], 600)
        x = confounder(a, b, sign) + u
        frame = {"a": a, "b": b, "s": sign, "x": x, "y": 2 * x - u + noise}
        estimates.append(estimate_effect(g, frame, "x", "y").estimate)
    assert np.mean(estimates) == pytest.approx(1, abs=bias)


@pytest.mark.parametrize(
    "learner",
    [ExtraTreesRegressor(10, min_samples_leaf=10), LogisticRegression(), RidgeClassifier()],
)
def test_a_learner_of_ones_own_is_used_and_seeded(learner):
    frame, _ = confounded(lambda x, c, e: x + c + e / 2, 1000)
    one, two = (estimate_effect(CONFOUNDED, frame, "x", "y", learner=learner) for _ in "12")
    assert_near(one, 1, 0.45)
    assert one.estimate == two.estimate != estimate_effect(CONFOUNDED, frame, "x", "y").estimate
    for bad in ("forest", type(learner), StandardScaler()):
        with pytest.raises(fs.InvalidQuery, match="scikit-learn estimator"):
            estimate_effect(CONFOUNDED, frame, "x", "y", learner=bad)


def test_the_number_of_threads_changes_no_digit():
    c, e = np.random.default_rng(0).normal(size=(2, 4, 3000))
    x = c.max(axis=0) + e[0]
    frame = {**dict(enumerate(c)), "x": x, "y": 2 * x - e[0] + e[1]}
    g, intervals = fs.Graph([("x", "y"), *((v, end) for v in range(4) for end in "xy")]), set()
    for threads in (1, 2):
        with threadpool_limits(threads):
            intervals.add(estimate_effect(g, frame, "x", "y").interval)
    assert len(intervals) == 1
