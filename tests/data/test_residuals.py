"""The default test, of the residuals' covariance."""

import numpy as np
import pytest

from fastsep.data import (
    check_model,
)
from tests.data.worlds import APART, CHAIN, CROOKED, assert_mostly, crooked


@pytest.mark.parametrize("most", [0, 50], ids=["screened", "thorough"])
@pytest.mark.parametrize("name", CROOKED)
def test_a_crooked_cause_is_told_from_a_missing_edge(name, most, monkeypatch):
    monkeypatch.setattr("fastsep.data.check.MAX_THOROUGH", most)
    b, push, noise = crooked(name)
    frame = {"a": push + noise[0], "b": b, "c": push + noise[1]}
    assert check_model(CHAIN, frame, test="linear").rejected
    assert check_model(CHAIN, frame).verdict == "not rejected"
    check = check_model(CHAIN, frame | {"c": frame["c"] + frame["a"] / 4})
    assert check.violations.test.tolist() == ["residual covariance"]


RECORDED = {
    "amount": lambda u: u,
    "long tail": lambda u: np.exp(2 * u),
    "flag": lambda u: u > 1,
    "rare flag": lambda u: u > 4,
    "grade": lambda u: u.clip(-1, 3).round(),
    "word": lambda u: np.array(["b", "d", "a", "c"])[np.digitize(u, [0, 1, 2])],
}


@pytest.mark.parametrize("name", RECORDED)
def test_every_mix_of_types_is_tested(name):
    b, push, noise = crooked("parabola")
    frame = {"a": RECORDED[name](push + noise[0]), "b": b, "c": push + noise[1]}
    assert check_model(CHAIN, frame).verdict == "not rejected"
    assert check_model(CHAIN, frame | {"c": frame["c"] + noise[0]}).rejected


def test_a_u_shape_is_a_violation():
    a, b, noise = np.random.default_rng(0).standard_normal((3, 500))
    frame = {"a": a, "b": b, "c": b + a**2 / 2 + noise}
    assert check_model(CHAIN, frame).rejected
    assert not check_model(CHAIN, frame, test="linear").rejected


def test_unequal_variances_keep_the_level(smooth_learner):
    def draw(rng):
        b = rng.standard_normal(200)
        a, c = b + rng.standard_normal((2, 200)) * np.exp(b)
        return {"a": a, "b": b, "c": c}

    assert_mostly(lambda rng: not check_model(CHAIN, draw(rng)).rejected)
    rng = np.random.default_rng(0)
    assert sum(check_model(CHAIN, draw(rng), test="linear").rejected for _ in range(20)) >= 6


def test_one_row_is_no_violation_but_a_trend_in_skewed_columns_is():
    a, b = np.random.default_rng(0).standard_normal((2, 200))
    assert check_model(APART, {"a": np.r_[a, 30], "b": np.r_[b, 30]}).verdict == "not rejected"
    assert check_model(APART, {"a": np.exp(3 * a), "b": np.exp(3 * a + b)}).rejected


def test_rare_categories_that_never_meet_are_no_violation():
    b, row = np.random.default_rng(0).standard_normal(2000), np.arange(2000)
    frame = {"a": row % 97 == 0, "b": b, "c": row % 97 == 50}
    assert check_model(CHAIN, frame).verdict == "not rejected"


def test_opposite_slopes_in_two_groups_do_not_cancel():
    x, noise = np.random.default_rng(0).standard_normal((2, 500))
    sign = np.random.default_rng(1).choice([-1, 1], 500)
    assert check_model(CHAIN, {"a": x, "b": sign, "c": x * sign / 2 + noise}).rejected
