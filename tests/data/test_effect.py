from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import linprog
from scipy.special import expit
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import fastsep as fs
from fastsep.data import (
    DiscreteModel,
    InvalidData,
    LinearModel,
    NotEstimable,
    estimate_effect,
    instrument_bounds,
    instrumental_inequality,
)
from tests.data.worlds import CROOKED, crooked, dag, from_counts, series

CONFOUNDED = dag("c->x->y, c->y")
INSTRUMENTED = dag("z->x->y, x<->y")
FORMULAS = {
    "adjustment": (dag("a->u->x->y, a->c->y", latent="u"), "x"),
    "front door": (dag("x->m->y, x<-u->y", latent="u"), "x"),
    "g-formula": (dag("a->l->b->y, a->b, a->y, l->y"), ["a", "b"]),
    "ID": (dag("w->z->x->y, w<-u->x, w<-v->y", latent="uv"), "x"),
}
VITAMIN_A = from_counts(
    "zxy", {"000": 74, "001": 11514, "100": 34, "101": 2385, "110": 12, "111": 9663}
)


def assert_calibrated(g, frame, x, truth, method, sets=150, **options):
    """The whole frame finds the truth, and the intervals of its parts cover at about 90%."""
    whole = estimate_effect(g, frame, x, "y", level=0.9999, **options)
    assert whole.method == method and whole.interval[0] < truth < whole.interval[1]
    rows = len(frame) // sets
    parts = (frame[i * rows : (i + 1) * rows] for i in range(sets))
    intervals = [estimate_effect(g, part, x, "y", level=0.9, **options).interval for part in parts]
    assert 0.83 < np.mean([low < truth < high for low, high in intervals]) < 0.97


@pytest.mark.parametrize("method", FORMULAS)
def test_discrete_formulas(method, monkeypatch):
    monkeypatch.setattr("fastsep.data.counting.DRAWS", 400)
    g, x = FORMULAS[method]
    model = DiscreteModel.random(g, seed=3)
    high, low = (model.probability("y", do=dict.fromkeys(x, value))[1] for value in (1, 0))
    assert_calibrated(g, model.simulate(150 * 600, seed=0), x, high - low, method)


@pytest.mark.parametrize("method", FORMULAS)
def test_linear_formulas(method):
    g, x = FORMULAS[method]
    model = LinearModel.random(g, seed=0)
    truth = model.intervene(dict.fromkeys(x, 1)).mean()["y"]
    method = "linear regression" if method == "adjustment" else method
    assert_calibrated(g, model.simulate(150 * 400, seed=0), x, truth, method, learner="linear")
    low, high = estimate_effect(g, model.simulate(1000, seed=0), x, "y", level=0.99).interval
    assert low < truth < high


def test_the_wald_ratio_with_a_conditioning_set():
    g = dag("z->x->y, x<->y, z<-c->y")
    model = LinearModel.random(g, seed=0)
    frame = model.simulate(150 * 600, seed=0)
    truth = model.effect("x", "y")
    assert_calibrated(g, frame, "x", truth, "Wald ratio", instrument="z", learner="linear")


def assert_near(effect, truth, width):
    """The interval is no wider than that, and would hold the truth at the level 99.7%."""
    low, high = effect.interval
    assert abs(effect.estimate - truth) < 0.75 * (high - low) < 0.75 * width


def confounded(outcome, rows, seed=0, c=None):
    """A binary treatment, and the true average effect in this sample."""
    rng = np.random.default_rng(seed)
    c, noise = rng.standard_normal(rows) if c is None else c, rng.logistic(size=rows)
    x = (rng.random(rows) < expit(c - 1)) * 1
    frame = pd.DataFrame({"c": c, "x": x, "y": outcome(x, c, noise)})
    return frame, np.mean(outcome(1, c, noise) * 1.0 - outcome(0, c, noise))


def test_an_effect_that_varies_is_averaged_over_everyone():
    frame, truth = confounded(lambda x, c, e: x * (1 + 3 * c) + c + e * (0.3 + x), 150 * 600)
    assert_calibrated(CONFOUNDED, frame, "x", truth, "linear regression", learner="linear")


def test_a_binary_outcome_with_a_continuous_confounder():
    frame, truth = confounded(lambda x, c, e: x + 1.5 * c + e > 1, 4000)
    assert_near(estimate_effect(CONFOUNDED, frame, "x", "y"), truth, 0.08)


def test_a_continuous_outcome_in_coded_strata():
    c = np.random.default_rng(1).integers(3, size=150 * 200)
    frame, truth = confounded(lambda x, c, e: 50 + (c == 1) * (9 + 4 * x) + e, len(c), c=c)
    assert_calibrated(CONFOUNDED, frame, "x", truth, "adjustment")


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


def test_the_default_intervals_cover():
    frame, truth = confounded(lambda x, c, e: x * (1 + c) + c**2 + e / 2, 30 * 400)
    parts = (frame[i::30] for i in range(30))
    low, high = np.array([estimate_effect(CONFOUNDED, f, "x", "y").interval for f in parts]).T
    assert np.mean((low < truth) & (truth < high)) > 0.85 and np.mean(high - low) < 0.7


def test_slopes_that_differ_are_averaged_over_the_rows():
    rng = np.random.default_rng(0)
    c, (u, noise) = rng.random(1000) < 0.2, rng.normal(size=(2, 1000))
    x = u * (1 + 3 * c)
    frame = {"c": c, "x": x, "y": x * np.where(c, -1, 1) + noise}
    assert_near(estimate_effect(CONFOUNDED, frame, "x", "y"), 0.6, 0.2)
    x = c + rng.exponential(size=1000)
    frame = {"c": c, "x": x, "y": x**2 + noise}
    assert_near(estimate_effect(CONFOUNDED, frame, "x", "y"), 2.4, 0.5)


def test_the_slopes_of_two_treatments_are_summed():
    g = dag("c->a->y, c->b->y, c->y, a->b")
    model = LinearModel.random(g, seed=1)
    truth = model.coefficients["a", "y"] + model.coefficients["b", "y"]
    assert_near(estimate_effect(g, model.simulate(1000, seed=0), ["a", "b"], "y"), truth, 0.3)


def test_two_of_three_arms():
    c, u, noise = np.random.default_rng(0).normal(size=(3, 1500))
    arm = np.digitize(c / 2 + u, [-0.5, 0.5])
    frame = {"c": c, "x": np.array(["none", "low", "high"])[arm], "y": arm**2 + c + noise}
    assert_near(
        estimate_effect(CONFOUNDED, frame, "x", "y", treated="high", control="low"), 3, 0.35
    )


@pytest.mark.parametrize("learner", [None, "linear"])
def test_poor_overlap_points_to_the_effect_on_the_treated(learner):
    rng = np.random.default_rng(0)
    c, noise = rng.normal(size=(2, 2000))
    x = (c > 0.3) & (rng.random(2000) < 0.4)
    frame = {"c": c, "x": x, "y": x * (1 + c) + c + noise}
    with pytest.raises(NotEstimable, match=r"only 3\d% of the rows overlap.*among='treated'"):
        estimate_effect(CONFOUNDED, frame, "x", "y", learner=learner)
    effect = estimate_effect(CONFOUNDED, frame, "x", "y", among="treated", learner=learner)
    assert_near(effect, 1 + c[x].mean(), 0.4)
    assert effect.overlap > 0.95 and "among the treated" in str(effect) and "Overlap" in str(effect)
    with pytest.raises(fs.InvalidQuery, match="categorical treatment"):
        estimate_effect(CONFOUNDED, frame | {"x": noise}, "x", "y", among="treated")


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


def test_ones_own_set_is_checked_against_the_graph():
    g = dag("i->x->m->y, x<-c->y")
    frame = LinearModel.random(g, seed=0).simulate(300, seed=0)
    assert estimate_effect(g, frame, "x", "y", adjust_for=["i", "c"]).covariates == ("i", "c")
    for bad in ([], ["c", "m"]):
        with pytest.raises(NotEstimable, match="an adjustment set"):
            estimate_effect(g, frame, "x", "y", adjust_for=bad)


def test_ones_own_set_strengthens_an_instrument():
    g = dag("z->x->y, x<->y, x<-c->y")
    z, c, u, noise = np.random.default_rng(0).normal(size=(4, 1000))
    x = (z > 0) + 30 * c + u
    frame = {"z": z > 0, "c": c, "x": x, "y": x + c**2 + u + noise}
    with pytest.raises(NotEstimable, match=r"weak instrument.*adjust_for"):
        estimate_effect(g, frame, "x", "y", instrument="z")
    assert_near(estimate_effect(g, frame, "x", "y", instrument="z", adjust_for="c"), 1, 0.5)
    with pytest.raises(NotEstimable, match=r"does not make 'z' an instrument given \{c"):
        estimate_effect(dag("z->x->y, z->c<->y"), frame, "x", "y", instrument="z", adjust_for="c")


def test_an_instrument_may_act_through_its_square():
    z, u, noise = np.random.default_rng(0).normal(size=(3, 1000))
    frame = {"z": z, "x": z**2 + u, "y": z**2 + 2 * u + noise}
    assert_near(estimate_effect(INSTRUMENTED, frame, "x", "y", instrument="z"), 1, 0.2)


@pytest.mark.parametrize("method", ["front door", "g-formula", "ID"])
def test_a_formula_on_amounts_is_refused_where_lines_do_not_fit(method):
    g, x = FORMULAS[method]
    frame = LinearModel.random(g, seed=0).simulate(600, seed=0)
    with pytest.raises(NotEstimable, match="is not linear in"):
        estimate_effect(g, frame.assign(y=frame.y + frame.eval(x[0]) ** 2), x, "y")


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


def test_random_walks_are_refused_but_sorted_rows_are_not():
    x, y = np.random.default_rng(0).normal(size=(2, 500))
    with pytest.raises(NotEstimable, match="serial dependence"):
        estimate_effect(dag("x->y"), {"x": x.cumsum(), "y": y.cumsum()}, "x", "y", learner="linear")
    frame, _ = confounded(lambda x, c, e: x * c + c + e, 600)
    for order in (["y"], ["c"], ["x", "y"]):
        assert_near(estimate_effect(CONFOUNDED, frame.sort_values(order), "x", "y"), 0, 1)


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
        assert (effect.dropped, effect.estimate) == (9, pytest.approx(estimate(frame[9:]).estimate))
    assert estimate(coded, missing={"y": []}).dropped == 0


@pytest.mark.parametrize(
    "values", [range(18, 100), [0, 0, 0, 950, 999, 1200.5], [-1, 0, 1], [0, 99]]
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


def test_codes_are_followed_with_four_rows_each():
    rng, c = np.random.default_rng(0), np.arange(100) % 25
    push, (one, two) = 2 * rng.normal(size=25)[c], rng.normal(size=(2, 100))
    frame = {"c": c, "x": push + one, "y": 2 * push + one + two}
    low, high = estimate_effect(CONFOUNDED, frame, "x", "y").interval
    assert low < 1 < high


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


def test_whole_amounts_need_no_overlap_at_each_value():
    age = np.random.default_rng(1).normal(size=5000).round(1)
    frame, truth = confounded(lambda x, c, e: x + 1.5 * c + e > 1, len(age), c=age)
    effect = estimate_effect(CONFOUNDED, frame.assign(c=(10 * age).round()), "x", "y", level=0.99)
    assert effect.interval[0] < truth < effect.interval[1]


def test_a_covariate_that_only_sharpens_is_no_reason_to_refuse():
    frame, _ = confounded(lambda x, c, e: x + c + e, 400)
    frame["p"] = frame.c.where(frame.index < 12)
    effect = estimate_effect(dag("c->x->y, c->y, p->y"), frame, "x", "y")
    assert effect.interval == estimate_effect(CONFOUNDED, frame, "x", "y").interval


def test_regression_uses_the_optimal_set_and_only_its_complete_rows():
    g = dag("i->x->m->y, x<-a->b->y, p->y")
    frame = LinearModel.random(g, seed=0).simulate(200, seed=0)
    frame.loc[:4, "p"], frame["i"] = np.nan, np.nan
    effect = estimate_effect(g, frame, "x", "y", learner="linear")
    assert (effect.covariates, effect.rows, effect.dropped) == (("b", "p"), 195, 5)
    design = np.c_[frame[5:][["x", "b", "p"]], np.ones(195)]
    assert effect.estimate == pytest.approx(np.linalg.lstsq(design, frame.y[5:])[0][0])
    assert "missing completely at random" in str(effect)


def test_collinear_covariates_do_no_harm_but_a_collinear_treatment_does():
    frame = LinearModel.random(CONFOUNDED, seed=0).simulate(200, seed=0)
    g, twice = dag("c->x->y, c->y, d->y"), frame.assign(d=1e9 * frame.c)
    for learner, error in (("linear", 1e-6), (None, 0.04)):
        one, two = (estimate_effect(h, twice, "x", "y", learner=learner) for h in (g, CONFOUNDED))
        assert one.interval == pytest.approx(two.interval, abs=error)
    with pytest.raises(NotEstimable, match="collinear"):
        estimate_effect(CONFOUNDED, frame.assign(x=frame.c * 2), "x", "y")
    with pytest.raises(NotEstimable, match="too few rows"):
        estimate_effect(CONFOUNDED, frame[:6], "x", "y")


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


def test_adjustment_passes_over_a_rare_empty_stratum_but_not_an_unseen_arm():
    rng = np.random.default_rng(0)
    c = rng.integers(2, size=(7, 500))
    x = rng.random(500) < expit(c.sum(axis=0) / 2 - 2)
    frame = {**dict(enumerate(c)), "x": x, "y": x + c.sum(axis=0) + rng.normal(size=500)}
    g = fs.Graph([("x", "y"), *((v, end) for v in range(7) for end in "xy")])
    assert_near(estimate_effect(g, frame, "x", "y"), 1, 0.5)
    with pytest.raises(NotEstimable, match="positivity fails: only 0%"):
        estimate_effect(g, frame | {"x": c[0]}, "x", "y")


def test_no_events_do_not_give_an_interval_of_no_width():
    frame = from_counts("xy", {"00": 20, "11": 20})
    low, high = estimate_effect(dag("x->y"), frame, "x", "y").interval
    assert low < 0.9 and high == 1


def test_the_comparison_is_never_guessed():
    g, frame = dag("x->y"), from_counts("xy", {"00": 30, "01": 10, "10": 10, "11": 30})

    def estimate(x, y, **options):
        named = {"x": np.array(x)[frame.x], "y": np.array(y)[frame.y]}
        return estimate_effect(g, named, "x", "y", **options).estimate

    assert estimate(["no", "Yes"], [False, True]) == pytest.approx(0.5)
    assert estimate(["placebo", "drug"], ["ill", "cured"], treated="drug", event="cured") == 0.5
    assert estimate([0, 1], [0, 1], control=1) == -0.5
    assert estimate([0, 4], [0, 10], continuous=["x", "y"], learner="linear") == pytest.approx(1.25)
    with pytest.raises(fs.InvalidQuery, match="treated="):
        estimate(["placebo", "drug"], [0, 1])
    with pytest.raises(fs.InvalidQuery, match="event="):
        estimate([0, 1], ["ill", "cured"])
    frame.loc[:4, "x"] = 2
    with pytest.raises(fs.InvalidQuery, match="declare it continuous"):
        estimate([0, 1, 2], [0, 1])
    with pytest.raises(NotEstimable, match="no complete row has 'x' = 3"):
        estimate([0, 1, 2], [0, 1], treated=3, control=0)


def test_what_the_graph_does_not_allow():
    frame = LinearModel.random(INSTRUMENTED, seed=0).simulate(300, seed=0)
    with pytest.raises(NotEstimable, match=r"not identifiable.*instrument='z'"):
        estimate_effect(INSTRUMENTED, frame, "x", "y")
    with pytest.raises(NotEstimable, match="does not make 'z' an instrument"):
        estimate_effect(dag("z->x->y, z->y"), frame, "x", "y", instrument="z")
    with pytest.raises(NotEstimable, match="weak instrument"):
        estimate_effect(INSTRUMENTED, frame.assign(z=frame.z[::-1].array), "x", "y", instrument="z")
    with pytest.raises(NotEstimable, match="kind cpdag"):
        estimate_effect(fs.to_cpdag(dag("z->x->y")), frame, "x", "y")
    with pytest.raises(fs.UnsupportedQuery, match="undirected"):
        estimate_effect(fs.Graph(undirected=[("x", "y")], kind="undirected"), frame, "x", "y")
    with pytest.raises(fs.InvalidQuery, match="latent"):
        estimate_effect(dag("x->y", latent="x"), frame, "x", "y")
    reverse = estimate_effect(INSTRUMENTED, frame, "y", "x")
    assert (reverse.estimate, reverse.method) == (0, "no causal path")


@pytest.mark.parametrize("model", [LinearModel, DiscreteModel])
def test_a_class_that_is_amenable_and_a_remote_graph_agree_with_the_dag(model, client):
    g = dag("i->x->y, x<-c->y")
    frame = model.random(g, seed=0).simulate(500, seed=0)
    expected = estimate_effect(g, frame, "x", "y").interval
    for other in (fs.to_cpdag(g), client.put(g), g.to_rustworkx()):
        assert estimate_effect(other, frame, "x", "y").interval == pytest.approx(expected)


def test_selection_on_the_treatment_is_harmless_and_on_the_outcome_is_refused():
    frame = LinearModel(CONFOUNDED, dict.fromkeys(map(tuple, ["cx", "cy", "xy"]), 1)).simulate(
        4000, seed=0
    )
    g = fs.Graph([("c", "y"), ("x", "y"), ("x", "s")], selected="s")
    assert estimate_effect(
        g, frame.assign(y=frame.y - frame.c).query("x > 0"), "x", "y"
    ).estimate == pytest.approx(1, abs=0.1)
    with pytest.raises(NotEstimable, match="selection"):
        estimate_effect(fs.Graph([("x", "y"), ("y", "s")], selected="s"), frame, "x", "y")


def test_vitamin_a():
    bounds = instrument_bounds(VITAMIN_A, "x", "y", "z")
    assert bounds == pytest.approx((-0.1946, 0.0054), abs=5e-5) and bounds.rows == 23_682
    assert instrumental_inequality(VITAMIN_A, "x", "y", "z")[:2] == (pytest.approx(1), 1)
    assigned = (2385 + 9663) / 12094 - 11514 / 11588
    assert estimate_effect(INSTRUMENTED, VITAMIN_A, "z", "y").estimate == pytest.approx(assigned)
    wald = estimate_effect(INSTRUMENTED, VITAMIN_A, "x", "y", instrument="z")
    assert wald.estimate == pytest.approx(assigned / (9675 / 12094))


@pytest.mark.parametrize("levels", [2, 3])
def test_bounds_equal_the_program_over_response_types(levels):
    rng = np.random.default_rng(levels)
    types = list(product(product((0, 1), repeat=levels), product((0, 1), repeat=2)))
    cells = list(product(range(levels), (0, 1), (0, 1)))
    matrix = np.array([[f[z] == x and g[x] == y for f, g in types] for z, x, y in cells])
    effect = np.array([g[1] - g[0] for _, g in types])
    for _ in range(8):
        people = rng.multinomial(500, rng.dirichlet([0.3] * len(types)))
        counts = matrix @ people
        frame = from_counts("zxy", dict(zip(cells, counts, strict=True)))
        expected = [s * linprog(s * effect, A_eq=matrix, b_eq=counts / 500).fun for s in (1, -1)]
        assert instrument_bounds(frame, "x", "y", "z") == pytest.approx(expected)


def test_an_instrument_may_have_many_codes():
    frame = pd.concat([VITAMIN_A.assign(z=VITAMIN_A.z + 2 * i) for i in range(8)])
    assert instrument_bounds(frame, "x", "y", "z") == pytest.approx((-0.1946, 0.0054), abs=5e-5)


@pytest.mark.parametrize(("scale", "verdict"), [(1, "sampling noise"), (100, "refutes")])
def test_a_broken_inequality_gives_no_bounds(scale, verdict):
    counts = {"000": 6, "001": 2, "011": 2, "100": 3, "101": 5, "111": 2}
    frame = from_counts("zxy", {cell: scale * count for cell, count in counts.items()})
    assert instrumental_inequality(frame, "x", "y", "z").value == pytest.approx(1.1)
    with pytest.raises(NotEstimable, match=verdict):
        instrument_bounds(frame, "x", "y", "z")
    frame.loc[frame.x == 1, "y"] = 2
    assert (instrumental_inequality(frame, "x", "y", "z").p_value < 0.05) == (scale == 100)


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


@pytest.mark.parametrize(
    ("curve", "truth"), [(lambda x: x, 1), (np.log, np.exp(0.5))], ids=["line", "logarithm"]
)
def test_intervals_cover_the_slope_of_a_skewed_dose(curve, truth):
    intervals = []
    for c, u, noise in np.random.default_rng(0).normal(size=(20, 3, 1000)):
        x = np.exp(0.6 * c + 0.8 * u)
        frame = {"c": c, "x": x, "y": curve(x) + c + noise}
        intervals.append(estimate_effect(CONFOUNDED, frame, "x", "y").interval)
    low, high = np.array(intervals).T
    assert np.mean((low < truth) & (truth < high)) > 0.8 and np.mean(high - low) < 0.8
