"""Confounding through the cells of codes."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy.special import expit

import fastsep as fs
from fastsep.data import (
    NotEstimable,
    check_model,
    estimate_effect,
)
from tests.data.worlds import (
    CONFOUNDED,
    assert_covers,
    assert_near,
)

BY_CODE = {
    "slopes": lambda c, site, year, table: c * table[site, 0],
    "sexes": lambda c, site, year, table: table[site, 1 * (c > 0)],
    "cells": lambda c, site, year, table: table[site, year],
}


@pytest.mark.parametrize("name", BY_CODE)
def test_each_of_many_codes_may_have_its_own_interaction(name):
    rng = np.random.default_rng(0)
    (c, noise), (site, year) = rng.normal(size=(2, 5000)), rng.integers(14, size=(2, 5000))
    push = BY_CODE[name](c, site, year, rng.normal(size=(14, 14)))
    x = rng.random(5000) < expit(push)
    frame = {"c": c > 0 if name == "sexes" else c, "s": site, "t": year, "x": x}
    g = fs.Graph([("x", "y"), *product("cst", "xy")])
    assert_near(estimate_effect(g, frame | {"y": x + push + noise}, "x", "y"), 1, 0.16)


def test_codes_are_followed_with_four_rows_each(smooth_learner):
    def world(rng):
        c = np.arange(100) % 25
        push, (one, two) = 2 * rng.normal(size=25)[c], rng.normal(size=(2, 100))
        frame = {"c": c, "x": push + one, "y": 2 * push + one + two}
        return estimate_effect(CONFOUNDED, frame, "x", "y"), 1

    assert_covers(world, width=0.8)


def in_cells(levels, rows=1500, seed=0):
    """Codes, the push of each row's cell, and three further columns of noise."""
    rng = np.random.default_rng(seed)
    codes = {f"c{j}": rng.integers(size, size=rows) for j, size in enumerate(levels)}
    return codes, rng.normal(size=levels)[*codes.values()], rng.normal(size=(3, rows))


def causing(causes, *more):
    return fs.Graph([*combinations(causes, 2), *product(causes, "xy"), *more])


@pytest.mark.parametrize("is_declared", [False, True])
@pytest.mark.parametrize("is_binary", [False, True])
def test_cells_of_eight_rows_leave_no_bias(is_binary, is_declared, smooth_learner):
    effects = []
    for seed in range(5):
        codes, push, (one, two, _) = in_cells((14, 14), seed=seed + 5 * is_declared)
        x = push / 2 + one > 0 if is_binary else push + one
        g, frame = causing(codes, ("x", "y")), codes | {"x": x, "y": x + push + two}
        effects.append(estimate_effect(g, frame, "x", "y", categorical=[*codes] * is_declared))
        assert_near(effects[-1], 1, 0.35)
    assert np.mean([each.estimate for each in effects]) == pytest.approx(1, abs=0.06)


def test_cells_count_for_their_rows_and_not_for_their_spread_of_x(smooth_learner, monkeypatch):
    # The outcome's model needs its surface, to let the slope follow a cell's spread.
    monkeypatch.setattr("fastsep.data.learning.terms._SURFACE_CENTRES", 60)

    def world(rng):
        codes, push, (one, two, _) = in_cells((40,), 600, rng)
        shift = rng.integers(2)
        x = shift * push + np.exp(push / 2) * one
        frame = codes | {"x": x, "y": (1 + push) * x + shift * push + two}
        return estimate_effect(causing(codes, ("x", "y")), frame, "x", "y"), 1 + push.mean()

    assert_covers(world, width=0.7)


def slope_errors(world, runs):
    """The errors of an estimated slope, from a world's codes, x, y and true slope."""
    for seed in range(runs):
        codes, x, y, truth = world(seed)
        frame = codes | {"x": x, "y": y}
        yield estimate_effect(causing(codes, ("x", "y")), frame, "x", "y").estimate - truth


def test_each_of_two_sets_of_cells_counts_for_its_rows(smooth_learner):
    def world(seed):
        codes, push, (one, two, _) = in_cells((30,), seed=seed)
        more, level, _ = in_cells((80,), seed=seed + 100)
        x = level + push + np.exp(push / 2) * one
        return codes | {"c1": more["c0"]}, x, (1 + push) * x + level + push + two, 1 + push.mean()

    assert abs(np.mean([*slope_errors(world, 6)])) < 0.07


def test_steep_cells_with_a_wide_range_of_doses_are_not_taken_for_a_curve():
    def world(seed):
        codes, push, (one, two, _) = in_cells((14, 14), 1000, seed)
        x = np.exp(push / 2) * one
        return codes, x, (1 + push) * x + two, 1 + push.mean()

    assert abs(np.mean([*slope_errors(world, 3)])) < 0.12


def test_an_effect_that_follows_the_share_of_treated_rows_in_a_cell_is_extrapolated():
    errors = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        codes, push, (_, noise, _) = in_cells((14, 14), seed=rng)
        x = rng.random(1500) < expit(push)
        g, frame = causing(codes, ("x", "y")), codes | {"x": x, "y": (1 + push) * x + push + noise}
        effect = estimate_effect(g, frame, "x", "y", among="treated")
        errors.append(effect.estimate - 1 - push[x].mean())
    assert abs(np.mean(errors)) < 0.13


def test_a_skewed_dose_whose_slope_differs_by_cell():
    def world(seed):
        codes, push, (one, two, _) = in_cells((64,), seed=10 + seed)
        x = np.exp(push / 2 + one / 2)
        return codes, x, (1 + push) * x + push + two, 1 + push.mean()

    assert abs(np.mean([*slope_errors(world, 4)])) < 0.045


def test_cells_with_one_dose_take_the_slope_of_the_others(smooth_learner):
    def world(seed):
        codes, push, (_, noise, _) = in_cells((40,), seed=seed)
        x = (push > -0.7) * np.random.default_rng([seed, 1]).gamma(4, size=1500)
        return codes, x, x + push + noise, 1

    assert max(map(abs, slope_errors(world, 4))) < 0.08


def test_the_interval_allows_for_the_slope_in_cells_that_never_had_a_dose(smooth_learner):
    def world(rng):
        codes, push, (_, noise, _) = in_cells((20,), 500, rng)
        x = (push > -0.7) * rng.uniform(0, 8, 500)
        frame = codes | {"x": x, "y": x + x * x / 10 + push + noise}
        return estimate_effect(causing(codes, ("x", "y")), frame, "x", "y"), 1 + x.mean() / 5

    assert_covers(world, width=1.2)


def test_the_interval_allows_for_treated_rows_in_cells_without_controls(smooth_learner):
    def world(rng):
        codes, push, (_, noise, _) = in_cells((12, 12), 1300, rng)
        x = rng.random(1300) < expit(push)
        g, frame = causing(codes, ("x", "y")), codes | {"x": x, "y": (1 + push) * x + push + noise}
        return estimate_effect(g, frame, "x", "y", among="treated"), 1 + push[x].mean()

    assert_covers(world, width=0.7)


@pytest.mark.parametrize("levels", [(30, 30), (6, 6, 6), (2,) * 8], ids=str)
def test_finer_cells_and_those_of_more_codes(levels, smooth_learner):
    codes, push, (one, two, _) = in_cells(levels)
    frame = codes | {"x": push + one, "y": 2 * push + one + two}
    assert_near(estimate_effect(causing(codes, ("x", "y")), frame, "x", "y"), 1, 0.2)


@pytest.mark.parametrize("levels", [(14, 14), (14,)], ids=["slope", "curve"])
def test_each_cell_may_have_its_own_shape(levels):
    codes, push, (one, two, z) = in_cells(levels)
    push = push * z if len(levels) > 1 else 1.4 * np.sin(2 * z + 2 * push)
    frame = codes | {"z": z, "x": push + one, "y": 2 * push + one + two}
    assert_near(estimate_effect(causing([*codes, "z"], ("x", "y")), frame, "x", "y"), 1, 0.2)


def test_an_instrument_is_compared_within_cells(smooth_learner):
    codes, push, (one, two, u) = in_cells((20, 20))
    x = 2 * push + one + u
    frame = codes | {"z": push + one, "x": x, "y": x + 2 * push + u + two}
    g = causing(codes, *product(codes, "z"), ("z", "x"), ("x", "y"), ("x", "<->", "y"))
    assert_near(estimate_effect(g, frame, "x", "y", instrument="z"), 1, 0.25)


def test_cells_that_cannot_tell_the_effect_are_named(smooth_learner):
    codes, push, (one, two, _) = in_cells((25, 25))
    for x, reason in (push + one > 0, "positivity fails.*cell of"), (push, "collinear.*cells of"):
        with pytest.raises(NotEstimable, match=rf"{reason} c\d by c\d"):
            frame = codes | {"x": x, "y": x + push + two}
            estimate_effect(causing(codes, ("x", "y")), frame, "x", "y")


def test_a_cluster_is_not_taken_for_a_cell():
    rng, school = np.random.default_rng(0), np.arange(1200) % 60
    x, shared, size = school % 2, rng.normal(size=60)[school], rng.permutation(60)[school] + 100
    frame = {"size": size, "school": school, "x": x, "y": x + shared + rng.normal(size=1200)}
    g = causing(["size"], ("x", "y"))
    assert_near(estimate_effect(g, frame, "x", "y", cluster="school"), 1, 3)


@pytest.mark.parametrize("record", [lambda u: u, lambda u: u > 0], ids=["amount", "flag"])
def test_cells_are_told_from_a_missing_edge(record):
    codes, push, (one, two, _) = in_cells((20, 20))
    frame = codes | {"x": record(push + one), "y": push + two}
    assert check_model(causing(codes), frame).verdict == "not rejected"
    assert check_model(causing(codes), frame | {"y": push + two + one / 4}).rejected
