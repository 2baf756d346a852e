import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fastsep as fs
from benchmarks import checks
from benchmarks.peers import r_dagitty
from benchmarks.run import Run
from fastsep.data import DiscreteModel, InvalidData, LinearModel, check_model
from fastsep.data.columns import Column
from fastsep.data.contingency import StratifiedTest
from fastsep.data.statements import Results
from tests import corpus
from tests.data.worlds import CROOKED, alarm, crooked, dag, series, without
from tests.servers import parallel_paths

CHAIN = dag("a->b->c")
APART = fs.Graph(nodes=["a", "b"])
TEN = dag("X->W->Y, Z2->Y, Z3->Y, Z1->X, Z3->X, Z1->Z3, Z2->Z3")


def linear(g, rows=300, seed=0):
    return LinearModel.random(g, seed).simulate(rows, seed)


def residual(frame, v, given):
    design = np.c_[np.ones(len(frame)), frame[list(given)]]
    return frame[v] - design @ np.linalg.lstsq(design, frame[v])[0]


def test_partial_correlations_are_those_of_residuals_on_the_complete_rows():
    frame = linear(TEN, 60) * [1e-6, 1, 1e6, 1, 1, 1] + [0, 1e6, 0, 0, 0, 0]
    frame.loc[:9, "W"] = np.nan
    check = check_model(TEN, frame.assign(unused=np.nan), test="linear")
    assert (check.rows, check.dropped, len(check.table)) == (50, 10, 10)
    frame = frame.dropna().apply(stats.zscore)
    for row in check.table.itertuples():
        r = np.corrcoef(*(residual(frame, v, row.given) for v in (row.x, row.y)))[0, 1]
        free = 50 - len(row.given) - 2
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
    frame = truth.simulate(200 * rows, seed=1)
    results = [check_model(g, frame[i * rows : (i + 1) * rows], test="linear") for i in range(200)]
    assert not any(len(result.untested) for result in results)
    assert sum(result.rejected for result in results) <= 14  # 5% is 10, give or take 3


def stratified(x, y, z):
    out, columns = Results(1), [Column(0, c, [*range(c.max() + 1)]) for c in (x, y, z)]
    StratifiedTest(len(x), 0.95).record(*columns[:2], columns[2:], 0, out)
    return out


@pytest.mark.parametrize(
    ("strata", "shares"), [(60, [1 / 3] * 3), (150, [0.5, 0.5]), (4, [0.9, 0.07, 0.03])]
)
def test_sparse_strata_keep_the_level(strata, shares):
    rng = np.random.default_rng(0)
    x, y = rng.choice(len(shares), (2, 600, 400), p=shares)
    z = rng.integers(strata, size=400)
    p = np.array([stratified(*pair, z).p[0] for pair in zip(x, y, strict=True)])
    assert 0.025 < np.mean(p < 0.05) < 0.075 and np.mean(p < 0.005) < 0.014


def test_full_tables_give_the_usual_g_test():
    x, y, z = np.random.default_rng(0).integers(3, size=(3, 30_000))
    tables = [stats.contingency.crosstab(x[z == k], y[z == k]).count for k in range(3)]
    g = sum(stats.chi2_contingency(table, lambda_=0).statistic for table in tables)
    assert stratified(x, y, z).p[0] == pytest.approx(stats.chi2.sf(g, 12), rel=0.01)


def test_one_coincidence_of_rare_values_is_no_more_than_its_probability():
    rare = (np.arange(2000) == 0).astype(int)
    assert stratified(rare, rare, 0 * rare).p[0] == pytest.approx(1 / 2000)


def test_the_interval_of_a_categorical_effect_size_covers():
    joint = np.array([[0.3, 0.2], [0.2, 0.3]])
    truth = np.sqrt(1 - np.exp(-2 * (joint * np.log(joint / 0.25)).sum()))
    cells = np.random.default_rng(0).choice(4, (300, 500), p=joint.ravel())
    results = [stratified(each // 2, each % 2, 0 * each) for each in cells]
    assert 0.91 < np.mean([r.low[0] < truth < r.high[0] for r in results]) < 0.99


@corpus.needs_corpus
def test_a_removed_edge_of_alarm_is_ranked_first():
    model = alarm()
    g, frame = model.graph, linear(model.graph, 2000)
    assert not check_model(g, frame).rejected
    for u, _, v in g.edges()[::6]:
        check = check_model(without(g, u, v), frame, test="linear")
        assert {*check.missing_edge} == {check.table.x[0], check.table.y[0]} == {u, v}
    frame = model.simulate(2000, seed=0)
    assert check_model(g, frame, basis="pairwise").verdict == "not rejected"
    check = check_model(without(g, "HR", "CO"), frame, basis="pairwise")
    assert {*check.missing_edge} == {"HR", "CO"}


def test_codes_are_not_taken_for_amounts():
    rng = np.random.default_rng(0)
    b = rng.integers(3, size=2000)
    a, c = ((b == 1) ^ (rng.random(2000) < 0.2) for _ in range(2))
    frame = pd.DataFrame({"a": a * 1, "b": b * 1.0, "c": c * 1})
    check = check_model(CHAIN, frame)
    assert (check.verdict, check.categorical) == ("not rejected", ("a", "b", "c"))
    assert check_model(CHAIN, frame, continuous=["a", "b", "c"]).verdict == "not rejected"
    assert check_model(fs.Graph(nodes=["a", "b"]), frame).rejected  # their correlation is zero


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda f: f[:8], "too few rows"),
        (lambda f: f.assign(a=f.a.where(f.index < 8)), "too few rows"),
        (lambda f: f.assign(a=0.1), "a constant column"),
        (lambda f: f.assign(a=2 * f.b + 1), "the given columns determine x or y"),
        (lambda f: (f > 0).assign(b=[f"id{i}" for i in f.index]), "too few rows"),
    ],
)
def test_what_cannot_be_tested_does_not_pass(change, reason):
    check = check_model(CHAIN, change(linear(CHAIN)))
    assert (check.verdict, check.rejected, check.missing_edge) == ("untested", False, None)
    assert check.table[["status", "reason"]].to_numpy().tolist() == [["untested", reason]]
    assert check.table.p_value.isna().all() and reason in str(check)


def test_a_redundant_given_column_changes_nothing():
    frame = linear(CHAIN)
    table = check_model(dag("a->b->c, a->d->c"), frame.assign(d=3 * frame.b), test="linear").table
    alone = check_model(CHAIN, frame, test="linear").table
    assert table[table.x == "a"].p_value.item() == pytest.approx(alone.p_value.item())


def test_a_graph_that_implies_nothing_is_untested():
    g = dag("u->a, u->b", latent="u")
    check = check_model(g, linear(g))
    assert check.verdict == "untested" and "implies no independence" in str(check)
    with pytest.raises(fs.UnsupportedQuery, match="no plot"):
        check.plot()


def test_an_exponential_basis_gives_way_or_is_refused(monkeypatch):
    monkeypatch.setattr("fastsep.data.statements.MAX_STATEMENTS", 30_000)
    g = parallel_paths(30)
    assert check_model(g, linear(g)).basis == "pairwise"
    with pytest.raises(fs.LimitExceeded, match="pairwise"):
        check_model(g, linear(g), basis="missing_edge")


def test_the_local_basis_is_tested_pair_by_pair_and_once():
    g = fs.Graph([("a", "b")], nodes="c")
    table = check_model(g, linear(g), basis="local", test="linear").table
    found = sorted((*sorted((row.x, row.y)), *row.given) for row in table.itertuples())
    assert found == [("a", "c"), ("b", "c"), ("b", "c", "a")]


def test_corrections_count_only_the_tested_statements():
    g = fs.Graph(nodes=["a", "b", "c", "d"])
    p = {"ab": 0.01, "ac": 0.04, "ad": 0.03, "bc": None, "bd": 0.005, "cd": np.nan}

    def adjusted(correction):
        check = check_model(g, linear(g), test=lambda f, x, y, z: p[x + y], correction=correction)
        assert len(check.untested) == 2
        return check.table.p_adjusted[:4].tolist()

    assert adjusted("holm") == pytest.approx([0.02, 0.03, 0.06, 0.06])
    assert adjusted("fdr") == pytest.approx([0.02, 0.02, 0.04, 0.04])
    assert adjusted("none") == [0.005, 0.01, 0.03, 0.04]


def test_an_own_test_gets_the_complete_rows_and_must_give_a_p_value():
    frame, seen = linear(CHAIN), []
    frame.loc[0, "a"] = np.nan
    check_model(CHAIN, frame, test=lambda f, *nodes: seen.append((len(f), *nodes)))
    assert seen == [(299, "a", "c", ["b"])]
    for bad in (True, np.True_, 1.5, (3.2, 0.1)):
        with pytest.raises(fs.InvalidQuery, match="p-value"):
            check_model(CHAIN, frame, test=lambda *_, bad=bad: bad)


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


def test_unequal_variances_keep_the_level():
    rng, p = np.random.default_rng(0), []
    for b in rng.standard_normal((20, 200)):
        a, c = b + rng.standard_normal((2, 200)) * np.exp(b)
        frame = {"a": a, "b": b, "c": c}
        p += [[check_model(CHAIN, frame, test=t).rejected for t in (None, "linear")]]
    flexible, plain = np.sum(p, axis=0)
    assert flexible <= 3 and plain >= 6  # 5% is 1


def test_one_row_is_no_violation_but_a_trend_in_skewed_columns_is():
    a, b = np.random.default_rng(0).standard_normal((2, 200))
    assert check_model(APART, {"a": np.r_[a, 30], "b": np.r_[b, 30]}).verdict == "not rejected"
    assert check_model(APART, {"a": np.exp(3 * a), "b": np.exp(3 * a + b)}).rejected


def test_rare_categories_that_never_meet_are_no_violation():
    b, row = np.random.default_rng(0).standard_normal(2000), np.arange(2000)
    frame = {"a": row % 97 == 0, "b": b, "c": row % 97 == 50}
    assert check_model(CHAIN, frame).verdict == "not rejected"


def test_only_retested_statements_are_violated(monkeypatch):
    monkeypatch.setattr("fastsep.data.check.MAX_THOROUGH", 0)
    monkeypatch.setattr("fastsep.data.check.MAX_CONFIRMED", 2)
    check = check_model(fs.Graph(nodes=TEN.nodes), linear(TEN))
    assert check.rejected and set(check.violations.test) == {"residual covariance"}
    assert len(check.untested) > 2 and check.untested.reason.str.contains("not retested").all()


def test_a_graph_that_is_mostly_untested_is_not_passed():
    g = fs.Graph(nodes=["a", "b", "c"])
    check = check_model(g, linear(g).assign(c=1))
    assert (check.verdict, len(check.untested)) == ("untested", 2)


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


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": "lineer"}, "'linear' or a function"),
        ({"test": "linear", "cluster": "b"}, "only the default test"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"cluster": "site"}, "no column 'site'"),
        ({"cluster": "sex"}, "under 5 clusters"),
        ({"missing": {"d": 9}}, "'d', which is no column"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(fs.InvalidQuery, match=message):
        check_model(CHAIN, linear(CHAIN).assign(sex=[0, 1] * 150), **options)


def test_latent_nodes_cost_no_room():
    hidden = range(3, 100_000)
    g = fs.Graph([(0, 1), (1, 2), *((u, 0) for u in hidden)], latent=hidden)
    check = check_model(g, linear(CHAIN).set_axis([0, 1, 2], axis=1))
    assert check.table.p_value.tolist() == check_model(CHAIN, linear(CHAIN)).table.p_value.tolist()


def test_a_spelling_may_be_declared_a_category():
    frame = (linear(CHAIN) > 0).replace({True: "Aa", False: "AA"})
    assert check_model(CHAIN, frame, categorical=list("abc")).verdict == "not rejected"


def test_a_selection_node_needs_no_column_and_is_conditioned_on():
    edges = [("a", "s"), ("b", "s"), ("b", "c")]
    frame = linear(fs.Graph(edges), 4000).query("s > 0")
    assert check_model(fs.Graph(edges, selected="s"), frame[["a", "b", "c"]]).verdict == (
        "not rejected"
    )
    assert check_model(fs.Graph(edges, latent="s"), frame).rejected


@pytest.mark.parametrize("form", [fs.to_cpdag, fs.to_mag, fs.to_pag, fs.Graph.to_rustworkx])
def test_other_forms_of_a_graph(form):
    frame = linear(TEN, 1000)
    assert check_model(form(TEN), frame, test="linear").verdict == "not rejected"
    assert check_model(form(without(TEN, "Z2", "Y")), frame, test="linear").rejected


def test_chain_and_undirected_graphs():
    g = fs.Graph([("a", "c"), ("b", "d")], undirected=[("c", "d")], kind="chain")
    pull = [[4, 1], [1, 4]]
    tables = dict.fromkeys([("a", "c"), ("b", "d"), ("c", "d")], pull)
    frame = DiscreteModel(g, dict.fromkeys("abcd", (0, 1)), tables).simulate(3000, seed=0)
    assert check_model(g, frame).verdict == "not rejected"
    lacking = fs.Graph(undirected=[("a", "c"), ("b", "d")], kind="undirected")
    assert {*check_model(lacking, frame).missing_edge} == {"c", "d"}


def test_a_remote_graph(client):
    g, frame = without(TEN, "Z2", "Y"), linear(TEN)
    tables = (check_model(h, frame, test="linear").table for h in (g, client.put(g)))
    pd.testing.assert_frame_equal(*tables)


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


def test_names_stay_text_in_the_summary_and_the_plot(tmp_path):
    names = ["$x^$", "<b>\x1b[2J"]
    frame = linear(fs.Graph([names]))
    check = check_model(fs.Graph(nodes=names), frame)
    assert "\x1b" not in str(check)
    figure = check.plot()
    figure.savefig(tmp_path / "plot.svg")
    assert figure.axes[0].get_yticklabels()[0].get_text().startswith("$x^$ ⊥")
    assert figure.axes[0].lines[1].get_xdata()[0] == check.table.estimate[0]
    assert "<b>" not in (tmp_path / "plot.svg").read_text()


def test_series_that_zigzag_or_only_grow_are_not_taken_for_independent_rows():
    rng, signs = np.random.default_rng(0), (-1) ** np.arange(800)
    zigzags = ({v: series(rng, 800) * signs for v in "ab"} for _ in range(30))
    verdicts = [check_model(APART, each).verdict for each in zigzags]
    assert verdicts.count("not rejected") >= 25
    totals = {v: rng.exponential(size=300).cumsum() for v in "ab"}
    assert "serial dependence" in str(check_model(APART, totals))


def test_opposite_slopes_in_two_groups_do_not_cancel():
    x, noise = np.random.default_rng(0).standard_normal((2, 500))
    sign = np.random.default_rng(1).choice([-1, 1], 500)
    assert check_model(CHAIN, {"a": x, "b": sign, "c": x * sign / 2 + noise}).rejected


@pytest.mark.parametrize("code", [-1, -9, -200, -555, -995, 99999999, -1e30])
def test_other_codes_among_ages_are_refused_until_they_are_named(code):
    rng = np.random.default_rng(0)
    frame = {"a": np.r_[rng.integers(18, 80, 195), [code] * 5], "b": rng.random(200)}
    with pytest.raises(InvalidData, match="if that means a missing value") as error:
        check_model(APART, frame)
    advised = float(str(error.value).split("missing=")[1].split()[0])
    assert check_model(APART, frame, missing=advised).dropped == 5
