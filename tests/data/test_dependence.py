"""Clusters and series, in tests and in effects."""

import numpy as np
import pandas as pd
import pytest

from fastsep.data import (
    NotEstimable,
    check_model,
    estimate_effect,
)
from tests.data.worlds import (
    APART,
    CONFOUNDED,
    assert_covers,
    assert_mostly,
    assert_near,
    confounded,
    dag,
    series,
)


@pytest.mark.parametrize("record", [lambda u: u, lambda u: u > 0], ids=["slope", "counted"])
@pytest.mark.parametrize("cluster", [None, "school"], ids=["series", "clusters"])
def test_rows_that_depend_on_each_other_widen_the_interval(record, cluster):
    def world(rng):
        school = rng.integers(40, size=800)
        u, noise = (rng.normal(size=40)[school] if cluster else series(rng, 800) for _ in "xy")
        x = record(u)
        frame = {"x": x, "y": x + noise + rng.normal(size=800) / 3, "school": school}
        learner = "linear" if x.dtype == float else None
        return estimate_effect(dag("x->y"), frame, "x", "y", cluster=cluster, learner=learner), 1

    assert_covers(world, width=1.5)  # as if rows were independent, under half cover


@pytest.mark.parametrize("record", [lambda u: u, lambda u: u > 0], ids=["amounts", "flags"])
@pytest.mark.parametrize("cluster", [None, "school"], ids=["series", "clusters"])
def test_rows_that_depend_on_each_other_keep_the_level(record, cluster):
    def draw(rng, dependence=0):
        school = rng.integers(40, size=800)
        a, b = (rng.normal(size=40)[school] if cluster else series(rng, 800) for _ in "ab")
        a, b = record(np.array([a, b + dependence * a]) + rng.normal(size=(2, 800)) / 3)
        return {"a": a, "b": b, "school": school}

    assert_mostly(
        lambda rng: check_model(APART, draw(rng), cluster=cluster).verdict == "not rejected"
    )
    rng = np.random.default_rng(0)
    assert sum(check_model(APART, draw(rng), test="linear").rejected for _ in range(20)) >= 4
    assert check_model(APART, draw(rng, dependence=2), cluster=cluster).rejected


def test_random_walks_are_refused_but_sorted_rows_are_not():
    x, y = np.random.default_rng(0).normal(size=(2, 500))
    with pytest.raises(NotEstimable, match="serial dependence"):
        estimate_effect(dag("x->y"), {"x": x.cumsum(), "y": y.cumsum()}, "x", "y", learner="linear")
    frame, _ = confounded(lambda x, c, e: x * c + c + e, 600)
    for order in (["y"], ["c"], ["x", "y"]):
        assert_near(estimate_effect(CONFOUNDED, frame.sort_values(order), "x", "y"), 0, 1)


def test_random_walks_are_untested_but_sorted_rows_are_tested():
    a, b = np.random.default_rng(0).standard_normal((2, 500))
    walks = check_model(APART, {"a": a.cumsum(), "b": b.cumsum()})
    assert walks.verdict == "untested" and "serial dependence" in str(walks)
    frame = pd.DataFrame({"a": a, "b": a + b})
    for each in (frame, frame > 0):
        expected, found = (
            check_model(APART, f).table for f in (each, each.sort_values(["b", "a"]))
        )
        assert found.p_value[0] == pytest.approx(expected.p_value[0], rel=1e-6, abs=0)


def test_series_that_zigzag_or_only_grow_are_not_taken_for_independent_rows():
    rng, signs = np.random.default_rng(0), (-1) ** np.arange(800)

    def passes(rng):
        zigzags = {v: series(rng, 800) * signs for v in "ab"}
        return check_model(APART, zigzags).verdict == "not rejected"

    assert_mostly(passes)
    totals = {v: rng.exponential(size=300).cumsum() for v in "ab"}
    assert "serial dependence" in str(check_model(APART, totals))


@pytest.mark.parametrize("missing", [0, 0.3])
def test_a_trial_that_is_listed_arm_by_arm_has_independent_rows(missing):
    for seed in range(10):
        rng, x = np.random.default_rng(seed), np.repeat([0, 1], 200)
        y = np.where(rng.random(400) < missing, np.nan, 3 * x + rng.normal(size=400))
        assert_near(estimate_effect(dag("x->y"), {"x": x, "y": y}, "x", "y"), 3, 0.6)
