"""How columns are typed, and which frames and values are refused."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fastsep as fs
from fastsep.data import (
    InvalidData,
    LinearModel,
    check_model,
    estimate_effect,
)
from fastsep.data.samples import Dataset
from tests.data.worlds import APART, CHAIN, CONFOUNDED, assert_near, confounded, dag, linear


@pytest.mark.parametrize("code", [-999, 9999, -99, 999.9])
def test_a_code_for_a_missing_value_is_never_taken_for_an_amount(code):
    frame, _ = confounded(lambda x, c, e: x + c + e, 300)
    coded = frame.assign(y=frame.y.mask(frame.index < 9, code).astype(np.float32))

    def estimate(frame, **options):
        return estimate_effect(CONFOUNDED, frame, "x", "y", learner="linear", **options)

    with pytest.raises(InvalidData, match=f"'y' holds {code} in 9 rows.*missing={code}"):
        estimate(coded)
    for missing in (code, [7, code], {"y": str(code)}):
        effect = estimate(coded, missing=missing)
        expected = estimate(coded.replace(np.float32(code), np.nan))
        assert (effect.missing_outcomes, effect.estimate) == (9, expected.estimate)
    assert estimate(coded, missing={"y": []}).missing_outcomes == 0


@pytest.mark.parametrize(
    "values",
    [
        range(18, 100),
        [0, 0, 0, 950, 999, 1200.5],
        [-1, 0, 1],
        [0, 99],
        [3, 4, 5, 6, 8],
        [-2, -1, 1, 2],
        [1, 2, 4, 8],
        [0, 1, 2, 7, 14],
        range(-4, 30),
    ],
)
def test_ordinary_values_are_no_codes(values):
    frame, _ = confounded(lambda x, c, e: x + e, 300)
    frame["c"] = np.resize(values, 300)
    assert estimate_effect(CONFOUNDED, frame, "x", "y", learner="linear").dropped == 0


def test_a_polars_frame_and_large_numbers():
    frame, _ = confounded(lambda x, c, e: 1794 * x + e, 300)
    frame["x"] = np.where(frame.x, "yes", "no")
    effects = [estimate_effect(CONFOUNDED, f, "x", "y") for f in (frame, pl.from_pandas(frame))]
    assert effects[0] == effects[1] and str(effects[0]).startswith("Effect: 1,790, 95%")


@pytest.mark.parametrize("instrument", [None, "z"])
@pytest.mark.parametrize("unit", [1e-33, 1e33])
def test_extreme_units_change_nothing_or_are_refused(unit, instrument):
    g = dag("z->x->y")
    frame = LinearModel.random(g, seed=0).simulate(200, seed=0)

    def interval(z, x, y):
        scaled = frame * pd.Series({"z": z, "x": x, "y": y})
        return np.array(estimate_effect(g, scaled, "x", "y", instrument=instrument).interval)

    assert interval(1 / unit, unit, unit) == pytest.approx(interval(1, 1, 1))
    assert interval(1, unit, 1 / unit) * unit**2 == pytest.approx(interval(1, 1, 1))
    with pytest.raises(InvalidData, match=r"'y' runs from .* change its unit"):
        interval(1, 1, unit**6)


def test_codes_are_not_taken_for_amounts():
    rng = np.random.default_rng(0)
    b = rng.integers(3, size=2000)
    a, c = ((b == 1) ^ (rng.random(2000) < 0.2) for _ in range(2))
    frame = pd.DataFrame({"a": a * 1, "b": b * 1.0, "c": c * 1})
    check = check_model(CHAIN, frame)
    assert (check.verdict, check.categorical) == ("not rejected", ("a", "b", "c"))
    assert check_model(CHAIN, frame, continuous=["a", "b", "c"]).verdict == "not rejected"
    assert check_model(fs.Graph(nodes=["a", "b"]), frame).rejected  # their correlation is zero


def test_a_spelling_may_be_declared_a_category():
    frame = (linear(CHAIN) > 0).replace({True: "Aa", False: "AA"})
    assert check_model(CHAIN, frame, categorical=list("abc")).verdict == "not rejected"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.rename(columns={"b": "B"}), "no column 'b'; did you mean 'B'.*latent"),
        (lambda f: f.drop(columns="b"), "no column 'b'; if the node was not measured"),
        (lambda f: pd.concat([f, f.a], axis=1), "2 columns are named 'a'"),
        (lambda f: f.assign(b=np.nan), "'b' is missing in 300 of 300"),
        (lambda f: f.assign(b=np.inf), "infinite"),
        (lambda f: f.assign(b=["?", *f.b[1:]]), r"'b' holds '\?'"),
        (lambda f: f.assign(b=f.b.map("{:.1%}".format)), "'b' holds text such as"),
        (lambda f: f.assign(b=["Yes", "yes", "no"] * 100), "both 'Yes' and 'yes'"),
        (lambda f: f.assign(b=["yes ", "yes", "no"] * 100), "both 'yes' and 'yes '"),
        (lambda f: {"a": [1], "b": [1, 2], "c": [1, 2]}, "no table"),
        (lambda f: f[:0], "no rows"),
        (lambda f: f.to_numpy(), "DataFrame"),
    ],
)
def test_bad_frames(change, message):
    with pytest.raises(InvalidData, match=message):
        check_model(CHAIN, change(linear(CHAIN)))


@pytest.mark.parametrize("dtype", ["Int64", "category", "string", object, "boolean"])
def test_missing_values_of_every_dtype(dtype):
    frame = (linear(CHAIN) > 0) * 1
    expected = check_model(CHAIN, frame[1:]).table
    frame = frame.astype(dtype).mask(frame.index.to_series() == 0, axis=0)
    check = check_model(CHAIN, frame)
    assert (check.dropped, check.table.p_value[0]) == (1, pytest.approx(expected.p_value[0]))


@pytest.mark.parametrize("code", [-1, -9, -200, -555, -995, 99999999, -1e30])
def test_other_codes_among_ages_are_refused_until_they_are_named(code):
    rng = np.random.default_rng(0)
    frame = {"a": np.r_[rng.integers(18, 80, 195), [code] * 5], "b": rng.random(200)}
    with pytest.raises(InvalidData, match="if that means a missing value") as error:
        check_model(APART, frame)
    advised = float(str(error.value).split("missing=")[1].split()[0])
    assert check_model(APART, frame, missing=advised).dropped == 5


@pytest.mark.parametrize(
    ("scale", "codes"),
    [
        (range(1, 6), [9]),
        (range(1, 6), [8, 9]),
        (range(1, 8), [9]),
        (range(1, 5), [7]),
        (range(2), [8]),
        (range(1, 6), [-1]),
        (range(11), [66, 77, 88, 99]),
        ([1, 2, 4, 5], [9]),
        (np.arange(2, 11) / 2, [9]),
        (range(31), [-9]),
    ],
    ids=str,
)
@pytest.mark.parametrize("declared", [None, "continuous", "categorical"])
def test_a_code_beyond_a_rating_scale_is_refused_until_it_is_named(scale, codes, declared):
    rng = np.random.default_rng(0)
    a = rng.permutation(np.r_[rng.choice(scale, 270), np.resize(codes, 30)])
    frame = {"a": a, "b": rng.random(300)}
    options = {"test": "linear", **({declared: "a"} if declared else {})}
    with pytest.raises(InvalidData, match=f"'a' holds {' and '.join(map(str, codes))} in 30 rows"):
        check_model(APART, frame, **options)
    assert check_model(APART, frame, missing=codes, **options).dropped == 30
    assert check_model(APART, frame, missing={"a": []}, **options).dropped == 0


def test_dont_know_in_an_outcome_gives_no_effect_once_it_is_named():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=2000)
    frame = {"x": x, "y": np.where(rng.random(2000) < 0.02 + x / 10, 9, rng.integers(1, 6, 2000))}
    with pytest.raises(InvalidData, match="missing=9"):
        estimate_effect(dag("x->y"), frame, "x", "y")
    assert_near(estimate_effect(dag("x->y"), frame, "x", "y", continuous="y", missing=9), 0, 0.3)


def test_the_tails_of_whole_numbers_are_no_codes():
    rng = np.random.default_rng(0)
    for scale in np.linspace(0.5, 5, 50):
        draws = rng.poisson(scale, 200), rng.laplace(0, 1.2, 200), rng.normal(30, 10, 200)
        assert Dataset(dict(enumerate(np.round(draws))), [0, 1, 2]).sample([0, 1, 2]).rows == 200


@pytest.mark.parametrize("code", ["*", "Don't know", "-99"])
@pytest.mark.parametrize("levels", [["low", "high"], ["0", "1"]], ids=["words", "numbers"])
@pytest.mark.parametrize("dtype", [object, "category"])
def test_a_code_among_categories_is_refused_until_it_is_named(code, levels, dtype):
    rng = np.random.default_rng(0)
    b = rng.integers(2, size=2000)
    a, c = b ^ (rng.random((2, 2000)) < 0.1)
    frame = pd.DataFrame(np.array(levels, object)[np.c_[a, b, c]], columns=list("abc"))
    frame[["a", "b"]] = frame[["a", "b"]].mask(rng.random((2000, 2)) < 0.1, code)
    frame = frame.astype(dtype)
    for options in {}, {"categorical": list("abc")}:
        with pytest.raises(InvalidData, match=r"'a' holds .* if that means a missing value"):
            check_model(CHAIN, frame, **options)
    assert check_model(CHAIN, frame, missing=code).verdict == "not rejected"
    as_category = {"missing": {"a": [], "b": []}, "categorical": list("abc")}
    assert check_model(CHAIN, frame, **as_category).rejected


@pytest.mark.parametrize("levels", [["+", "-"], ["*", "**", "***"], ["None", "mild"]], ids=str)
def test_signs_and_none_may_be_categories(levels):
    frame = {"a": np.resize(levels, 60), "b": np.random.default_rng(0).random(60)}
    assert check_model(APART, frame, test="linear").categorical == ("a",)
