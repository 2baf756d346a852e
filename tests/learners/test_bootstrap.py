"""The bootstrap in process. tests/cluster has it on Dask."""

import threading

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastsep as fs
from tests.reference_learning import linear_data

DATA = linear_data(3, 7, 150)[1]


@pytest.mark.filterwarnings("ignore:.*cut the search short")
@pytest.mark.parametrize("learner", [fs.pc, fs.fci])
@pytest.mark.parametrize("subsample", [None, 0.5])
@pytest.mark.parametrize(
    ("tests", "data"), [(fs.FisherZ, DATA), (fs.GSquared, linear_data(3, 5, 600)[1] > 0)]
)
def test_each_member_is_learned_from_its_resample(learner, subsample, tests, data):
    drawn = []

    def afresh(numbered):
        drawn.append(rows := numbered.data[:, 0])
        return learner(tests(data[rows]), max_given=2)

    numbered = fs.OwnTest(print, data=np.arange(len(data))[:, None])
    expected = fs.bootstrap(afresh, numbered, 8, 1, subsample=subsample)
    for threads in (1, 3):
        options = {"subsample": subsample, "threads": threads, "max_given": 2}
        assert fs.bootstrap(learner, tests(data), 8, 1, **options) == expected
    assert len(set(expected)) > 1
    assert {len(rows) for rows in drawn} == {len(data) * (subsample or 1)}
    assert {len(set(rows)) == len(rows) for rows in drawn} == {subsample is not None}


def test_seeds():
    first, longer, other = (
        fs.bootstrap(fs.pc, fs.FisherZ(DATA), *more) for more in [(10, 0), (12, 0), (10, 1)]
    )
    assert first == longer[:10] != other
    assert fs.bootstrap(fs.pc, fs.FisherZ(DATA), 20) != fs.bootstrap(fs.pc, fs.FisherZ(DATA), 20)


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_users_function_gets_the_resample_in_its_own_form(table):
    data, seen = table({"a": np.arange(50), "b": -np.arange(50)}), []

    def test(rows, x, y, given):
        assert (type(rows), threading.current_thread()) == (type(data), threading.main_thread())
        seen.append(np.asarray(rows[x]))
        return np.array_equal(seen[-1], -np.asarray(rows[y]))

    ensemble = fs.bootstrap(fs.pc, fs.OwnTest(test, data=data), 3, seed=0)
    assert [member.edges() for member in ensemble] == [[]] * 3
    assert len({rows.tobytes() for rows in seen}) == 3


def test_progress_and_one_warning_for_all():
    lines = []
    with pytest.warns(UserWarning, match="in 3 of 3 resamples") as caught:
        fs.bootstrap(fs.pc, fs.OwnTest(lambda *_: None, data=DATA), 3, progress=lines.append)
    assert len(caught) == 1
    assert lines == [f"{i} of 3 resamples" for i in (1, 2, 3)]


@pytest.mark.parametrize("learner", [fs.pc, lambda tests, **more: fs.fci(tests, **more).graph])
def test_cuts_and_skipped_tests_are_reported_whatever_the_learner_returns(learner):
    with pytest.warns(UserWarning, match="in 3 of 3 resamples max_given cut the search short"):
        fs.bootstrap(learner, fs.FisherZ(DATA), 3, seed=0, max_given=0)
    with pytest.warns(UserWarning, match="in 3 of 3 resamples some tests could not be made"):
        fs.bootstrap(learner, fs.OwnTest(lambda *_: None, data=DATA), 3)


def test_an_interrupt_stops_the_other_threads():
    def endless(tests):
        if threading.current_thread() is threading.main_thread():
            has_started.wait(5)
            raise KeyboardInterrupt
        has_started.set()
        while True:
            tests(0, 1)

    has_started = threading.Event()
    with pytest.raises(KeyboardInterrupt):
        fs.bootstrap(endless, fs.FisherZ(DATA), 100, threads=2)


@pytest.mark.parametrize("tests", [fs.FisherZ, fs.GSquared])
def test_a_column_that_a_resample_makes_constant(tests):
    data = {"rare": np.arange(100) == 0, "b": np.arange(100) % 2}
    with pytest.raises(fs.InvalidQuery, match=r"resample \d+: column 'rare' is constant"):
        fs.bootstrap(fs.pc, tests(data), 30, seed=0)


@pytest.mark.parametrize(
    "tests",
    [
        fs.Oracle(fs.Graph([(0, 1)])),
        fs.FisherZ.from_covariance(np.eye(2), 100),
        fs.OwnTest(print, [0, 1]),
    ],
)
def test_tests_without_rows(tests):
    with pytest.raises(fs.UnsupportedQuery, match="no rows of data to resample"):
        fs.bootstrap(fs.pc, tests, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 0}, "count must be"),
        ({"seed": -1}, "seed must be"),
        ({"subsample": 50}, "subsample must be"),
        ({"learner": "pc"}, "such as fs.pc"),
        ({"learner": lambda tests: None}, "must return a fastsep Graph"),
        ({"tests": DATA}, "takes tests of independence"),
        ({"client": "tcp://scheduler"}, "expected a distributed.Client"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(fs.InvalidQuery, match=message):
        fs.bootstrap(**{"learner": fs.pc, "tests": fs.FisherZ(DATA), "count": 2, **options})
