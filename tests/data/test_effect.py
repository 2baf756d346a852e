"""Effects by adjustment, and what the graph allows."""

import numpy as np
import pytest
from scipy.special import expit

import fastsep as fs
from fastsep.data import (
    DiscreteModel,
    LinearModel,
    NotEstimable,
    estimate_effect,
)
from tests.data.worlds import (
    CONFOUNDED,
    INSTRUMENTED,
    PARTS,
    assert_calibrated,
    assert_covers,
    assert_near,
    confounded,
    dag,
    from_counts,
)


def test_an_effect_that_varies_is_averaged_over_everyone():
    frame, truth = confounded(lambda x, c, e: x * (1 + 3 * c) + c + e * (0.3 + x), PARTS * 600)
    assert_calibrated(CONFOUNDED, frame, "x", truth, "linear regression", learner="linear")


def test_a_binary_outcome_with_a_continuous_confounder():
    frame, truth = confounded(lambda x, c, e: x + 1.5 * c + e > 1, 4000)
    assert_near(estimate_effect(CONFOUNDED, frame, "x", "y"), truth, 0.08)


def test_the_default_intervals_cover():
    def world(rng):
        frame, _ = confounded(lambda x, c, e: x * (1 + c) + c**2 + e / 2, 400, rng)
        return estimate_effect(CONFOUNDED, frame, "x", "y"), 1

    assert_covers(world, width=0.7)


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


def test_ones_own_set_is_checked_against_the_graph():
    g = dag("i->x->m->y, x<-c->y")
    frame = LinearModel.random(g, seed=0).simulate(300, seed=0)
    assert estimate_effect(g, frame, "x", "y", adjust_for=["i", "c"]).covariates == ("i", "c")
    for bad in ([], ["c", "m"]):
        with pytest.raises(NotEstimable, match="an adjustment set"):
            estimate_effect(g, frame, "x", "y", adjust_for=bad)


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
    frame = LinearModel.random(g, seed=0).simulate(200, seed=0).assign(i=np.nan)
    frame.loc[:4, "x"] = np.nan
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


def test_adjustment_passes_over_a_rare_empty_stratum_but_not_an_unseen_arm():
    rng = np.random.default_rng(0)
    c = rng.integers(2, size=(7, 500))
    x = rng.random(500) < expit(c.sum(axis=0) / 2 - 2)
    frame = {**dict(enumerate(c)), "x": x, "y": x + c.sum(axis=0) + rng.normal(size=500)}
    g = fs.Graph([("x", "y"), *((v, end) for v in range(7) for end in "xy")])
    assert_near(estimate_effect(g, frame, "x", "y"), 1, 0.5)
    with pytest.raises(NotEstimable, match="positivity fails: only 0%"):
        estimate_effect(g, frame | {"x": c[0]}, "x", "y")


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
    with pytest.raises(NotEstimable, match="kind pag"):
        estimate_effect(fs.to_pag(dag("z->x->y")), frame, "x", "y")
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


@pytest.mark.parametrize(
    ("curve", "truth"), [(lambda x: x, 1), (np.log, np.exp(0.5))], ids=["line", "logarithm"]
)
def test_intervals_cover_the_slope_of_a_skewed_dose(curve, truth, smooth_learner):
    def world(rng):
        c, u, noise = rng.normal(size=(3, 1000))
        x = np.exp(0.6 * c + 0.8 * u)
        return estimate_effect(
            CONFOUNDED, {"c": c, "x": x, "y": curve(x) + c + noise}, "x", "y"
        ), truth

    assert_covers(world, width=0.8)
