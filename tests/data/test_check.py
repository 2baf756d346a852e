"""A graph's statements, their corrections, and the verdict."""

import numpy as np
import pandas as pd
import pytest

import fastsep as fs
from fastsep.data import (
    DiscreteModel,
    check_model,
)
from tests import corpus
from tests.data.worlds import CHAIN, TEN, alarm, dag, linear, without
from tests.servers import parallel_paths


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


def test_a_graph_that_implies_nothing_is_untested():
    g = dag("u->a, u->b", latent="u")
    check = check_model(g, linear(g))
    assert check.verdict == "untested" and "implies no independence" in str(check)
    with pytest.raises(fs.UnsupportedQuery, match="no plot"):
        check.plot()


def test_an_exponential_basis_gives_way_or_is_refused(monkeypatch):
    monkeypatch.setattr("fastsep.data.checks.statements.MAX_STATEMENTS", 30_000)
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


def test_names_stay_text_in_the_summary_and_the_plot(tmp_path):
    names = ["$x^$", "<b>\x1b[2J"]
    frame = linear(fs.Graph([names]))
    check = check_model(fs.Graph(nodes=names), frame)
    assert "\x1b" not in str(check)
    figure = check.plot()
    figure.savefig(tmp_path / "plot.svg")
    assert figure.axes[0].get_yticklabels()[0].get_text().startswith('"$x^$" ⊥')
    assert figure.axes[0].lines[1].get_xdata()[0] == check.table.estimate[0]
    assert "<b>" not in (tmp_path / "plot.svg").read_text()
