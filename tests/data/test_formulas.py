"""Effects by a formula from `identify`, on categories and on amounts."""

from itertools import product

import numpy as np
import pytest

from fastsep.data import (
    DiscreteModel,
    LinearModel,
    NotEstimable,
    estimate_effect,
)
from tests.data.worlds import (
    CONFOUNDED,
    FORMULAS,
    PARTS,
    assert_calibrated,
    confounded,
    dag,
    from_counts,
)


@pytest.mark.parametrize("method", FORMULAS)
def test_discrete_formulas(method):
    g, x = FORMULAS[method]
    model = DiscreteModel.random(g, seed=3)
    high, low = (model.probability("y", do=dict.fromkeys(x, value))[1] for value in (1, 0))
    assert_calibrated(g, model.simulate(PARTS * 600, seed=0), x, high - low, method)


@pytest.mark.parametrize("method", FORMULAS)
def test_linear_formulas(method):
    g, x = FORMULAS[method]
    model = LinearModel.random(g, seed=0)
    truth = model.intervene(dict.fromkeys(x, 1)).mean()["y"]
    method = "linear regression" if method == "adjustment" else method
    assert_calibrated(g, model.simulate(PARTS * 400, seed=0), x, truth, method, learner="linear")
    low, high = estimate_effect(g, model.simulate(1000, seed=0), x, "y", level=0.99).interval
    assert low < truth < high


@pytest.mark.parametrize("method", ["front door", "g-formula", "ID"])
def test_a_formula_on_amounts_is_refused_where_lines_do_not_fit(method):
    g, x = FORMULAS[method]
    frame = LinearModel.random(g, seed=0).simulate(600, seed=0)
    with pytest.raises(NotEstimable, match="is not linear in"):
        estimate_effect(g, frame.assign(y=frame.y + frame.eval(x[0]) ** 2), x, "y")


def test_only_an_empty_stratum_that_matters_is_refused():
    g = dag("c->x->y, c->y, x<-d->y")
    cells = [c + d + x + y for c, d, x, y in product("01", repeat=4) if c + d != "01"]
    frame = from_counts("cdxy", {cell: 30 if cell[2] == cell[3] else 10 for cell in cells})
    assert estimate_effect(g, frame, "x", "y").estimate == pytest.approx(0.5)
    g, x = FORMULAS["g-formula"]
    frame = DiscreteModel.random(g, seed=0).simulate(500, seed=0)
    assert estimate_effect(g, frame.query("not (a == 0 and l == 0 and b == 1)"), x, "y").formula
    with pytest.raises(NotEstimable, match="strata of a, b, l that are empty"):
        estimate_effect(g, frame.query("not (a == 1 and l == 0 and b == 1)"), x, "y")


def test_no_events_do_not_give_an_interval_of_no_width():
    frame = from_counts("xy", {"00": 20, "11": 20})
    low, high = estimate_effect(dag("x->y"), frame, "x", "y").interval
    assert low < 0.9 and high == 1


def test_a_continuous_outcome_in_coded_strata():
    c = np.random.default_rng(1).integers(3, size=PARTS * 200)
    frame, truth = confounded(lambda x, c, e: 50 + (c == 1) * (9 + 4 * x) + e, len(c), c=c)
    assert_calibrated(CONFOUNDED, frame, "x", truth, "adjustment")


@pytest.mark.parametrize("method", FORMULAS)
def test_the_error_of_a_counted_formula_is_that_of_the_jackknife(method):
    g, x = FORMULAS[method]
    frame = DiscreteModel.random(g, seed=3).simulate(4000, seed=0)

    def estimate(rows):
        return estimate_effect(g, rows, x, "y", continuous="y")

    kinds = frame.groupby(list(frame)).size()
    firsts = frame.drop_duplicates().sort_values(list(frame)).index
    left_out = np.array([estimate(frame.drop(i)).estimate for i in firsts])
    effect = estimate(frame)
    error = np.sqrt(kinds @ (left_out - effect.estimate) ** 2)
    assert np.ptp(effect.interval) == pytest.approx(2 * 1.96 * error, rel=0.02)
