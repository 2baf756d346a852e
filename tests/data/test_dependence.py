"""Clusters and series, in tests and in effects."""

import numpy as np
import pandas as pd
import pytest

from fastsep.data import (
    NotEstimable,
    check_model,
    estimate_effect,
)
from tests.data.worlds import APART, CONFOUNDED, assert_near, confounded, dag, series


@pytest.mark.parametrize("record", [lambda u: u, lambda u: u > 0], ids=["slope", "counted"])
@pytest.mark.parametrize("cluster", [None, "school"], ids=["series", "clusters"])
def test_rows_that_depend_on_each_other_widen_the_interval(record, cluster):
    rng, covered = np.random.default_rng(0), 0
    school = rng.integers(40, size=800)
    for _ in range(20):
        u, noise = (rng.normal(size=40)[school] if cluster else series(rng, 800) for _ in "xy")
        frame = {
            "x": record(u),
            "y": record(u) + noise + rng.normal(size=800) / 3,
            "school": school,
        }
        learner = "linear" if frame["x"].dtype == float else None
        effect = estimate_effect(dag("x->y"), frame, "x", "y", cluster=cluster, learner=learner)
        covered += effect.interval[0] < 1 < effect.interval[1]
    assert covered >= 17  # as if independent, about 9 are


@pytest.mark.parametrize("record", [lambda u: u, lambda u: u > 0], ids=["amounts", "flags"])
@pytest.mark.parametrize("cluster", [None, "school"], ids=["series", "clusters"])
def test_rows_that_depend_on_each_other_keep_the_level(record, cluster):
    rng, verdicts = np.random.default_rng(0), []
    school = rng.integers(40, size=800)
    for _ in range(30):
        a, b = (rng.normal(size=40)[school] if cluster else series(rng, 800) for _ in "ab")
        a, b = record(np.array([a, b]) + rng.normal(size=(2, 800)) / 3)
        frame = {"a": a, "b": b, "school": school}
        plain = check_model(APART, frame, test="linear")
        verdicts.append((check_model(APART, frame, cluster=cluster).verdict, plain.verdict))
    allowed, plain = zip(*verdicts, strict=True)
    assert allowed.count("not rejected") >= 26 and plain.count("rejected") >= 6
    assert check_model(
        APART, frame | {"b": a ^ (a & b) if a.dtype == bool else a + b}, cluster=cluster
    ).rejected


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
    zigzags = ({v: series(rng, 800) * signs for v in "ab"} for _ in range(30))
    verdicts = [check_model(APART, each).verdict for each in zigzags]
    assert verdicts.count("not rejected") >= 25
    totals = {v: rng.exponential(size=300).cumsum() for v in "ab"}
    assert "serial dependence" in str(check_model(APART, totals))
