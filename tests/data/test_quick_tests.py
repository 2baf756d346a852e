"""Partial correlations and the stratified G test."""

import numpy as np
import pytest
from scipy import stats

from benchmarks import checks
from benchmarks.peers import r_dagitty
from benchmarks.run import Run
from fastsep.data import (
    DiscreteModel,
    LinearModel,
    check_model,
)
from fastsep.data.checks.contingency import StratifiedTest
from fastsep.data.variables import Variable
from tests.data.worlds import CHAIN, TEN, dag, linear


def residual(frame, v, given):
    design = np.c_[np.ones(len(frame)), frame[list(given)]]
    return frame[v] - design @ np.linalg.lstsq(design, frame[v])[0]


def test_partial_correlations_are_those_of_residuals_on_the_complete_rows():
    frame = linear(TEN, 60) * [1e-6, 1, 1e6, 1, 1, 1] + [0, 1e6, 0, 0, 0, 0]
    frame.loc[:9, "W"] = np.nan
    check = check_model(TEN, frame.assign(unused=np.nan), test="linear")
    assert (check.rows, check.dropped, len(check.table)) == (50, 10, 10)
    for row in check.table.itertuples():
        own = frame[[row.x, row.y, *row.given]].dropna().apply(stats.zscore)
        assert row.rows == len(own)
        r = np.corrcoef(*(residual(own, v, row.given) for v in (row.x, row.y)))[0, 1]
        free = len(own) - len(row.given) - 2
        p = 2 * stats.t.sf(abs(r) * np.sqrt(free / (1 - r * r)), free)
        high = np.tanh(np.arctanh(r) + 1.959964 / np.sqrt(free - 1))
        assert (row.estimate, row.p_value, row.high) == pytest.approx((r, p, high), abs=1e-6)


@pytest.mark.skipif(r_dagitty.version() is None, reason="needs Rscript with dagitty")
def test_partial_correlations_match_dagitty():
    (record,) = checks.check_model(Run(["wide-10"], ["dagitty"], 0, 60, tiny=True))
    assert record["statements"] > 10


@pytest.mark.parametrize(("model", "rows"), [(LinearModel, 30), (DiscreteModel, 150)])
def test_the_quick_tests_seldom_reject_a_true_graph(model, rows):
    g = dag("u->a->c->e, u->b->c, b->d->e, d->f", latent="u")
    truth = model.random(g, seed=1)
    frame = truth.simulate(100 * rows, seed=1)
    results = [check_model(g, frame[i * rows : (i + 1) * rows], test="linear") for i in range(100)]
    assert not any(len(result.untested) for result in results)
    assert sum(result.rejected for result in results) <= 9  # 5% is 5, give or take 2


def stratified(x, y, z):
    x, y, z = (Variable(0, c, range(c.max() + 1)) for c in (x, y, z))
    return StratifiedTest(len(x.values), 0.95)(x, y, [z])


@pytest.mark.parametrize(
    ("strata", "shares"), [(60, [1 / 3] * 3), (150, [0.5, 0.5]), (4, [0.9, 0.07, 0.03])]
)
def test_sparse_strata_keep_the_level(strata, shares):
    rng = np.random.default_rng(0)
    x, y = rng.choice(len(shares), (2, 600, 400), p=shares)
    z = rng.integers(strata, size=400)
    p = np.array([stratified(*pair, z).p_value for pair in zip(x, y, strict=True)])
    assert 0.025 < np.mean(p < 0.05) < 0.075 and np.mean(p < 0.005) < 0.014


def test_full_tables_give_the_usual_g_test():
    x, y, z = np.random.default_rng(0).integers(3, size=(3, 30_000))
    tables = [stats.contingency.crosstab(x[z == k], y[z == k]).count for k in range(3)]
    g = sum(stats.chi2_contingency(table, lambda_=0).statistic for table in tables)
    assert stratified(x, y, z).p_value == pytest.approx(stats.chi2.sf(g, 12), rel=0.01)


def test_one_coincidence_of_rare_values_is_no_more_than_its_probability():
    rare = (np.arange(2000) == 0).astype(int)
    assert stratified(rare, rare, 0 * rare).p_value == pytest.approx(1 / 2000)


def test_the_interval_of_a_categorical_effect_size_covers():
    joint = np.array([[0.3, 0.2], [0.2, 0.3]])
    truth = np.sqrt(1 - np.exp(-2 * (joint * np.log(joint / 0.25)).sum()))
    cells = np.random.default_rng(0).choice(4, (300, 500), p=joint.ravel())
    results = [stratified(each // 2, each % 2, 0 * each) for each in cells]
    assert 0.91 < np.mean([r.low < truth < r.high for r in results]) < 0.99


def test_a_redundant_given_column_changes_nothing():
    frame = linear(CHAIN)
    table = check_model(dag("a->b->c, a->d->c"), frame.assign(d=3 * frame.b), test="linear").table
    alone = check_model(CHAIN, frame, test="linear").table
    assert table[table.x == "a"].p_value.item() == pytest.approx(alone.p_value.item())
