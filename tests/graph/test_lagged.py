"""Windows against a long unrolling, and the ways to make a lagged graph."""

import pickle
import random
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import fastsep as fs
from fastsep.algorithms import windows
from tests.reference_feedback import unrolled


def random_lagged(rng):
    n, longest = rng.randint(2, 6), rng.choice([1, 2, 3, 5, 9])
    links = [(v, "->", v, rng.randint(1, longest)) for v in range(n) if rng.random() < 0.6]
    for _ in range(rng.randint(1, n + 1)):
        lag = rng.choice([0, rng.randint(1, longest)])
        u, v = (rng.randrange(n), rng.randrange(n)) if lag else sorted(rng.sample(range(n), 2))
        links.append((u, "<->" if rng.random() < 0.25 else "->", v, lag))
    return n, links, rng.sample(range(n), rng.randint(0, n // 3))


@pytest.mark.parametrize("steps_at_once", [1, 1 << 20])
def test_a_window_is_the_margin_of_a_thousand_steps(monkeypatch, steps_at_once):
    for size in ("_STEPS_AT_ONCE", "_CELLS_AT_ONCE", "_SMALL_TABLE"):
        monkeypatch.setattr(windows, size, steps_at_once)
    rng, seen = random.Random(steps_at_once), Counter()
    for _ in range(20):
        n, links, latent = random_lagged(rng)
        window = fs.LaggedGraph(links, latent, variables=range(n)).window(p := rng.randint(1, 4))
        nodes, edges = unrolled(range(n), links, 1000)
        shown = [v for i, v in enumerate(nodes[: n * (p + 1)]) if i % n not in latent]
        assert set(window.nodes) - window.latent == set(shown)
        long = fs.Graph(edges, nodes, latent=set(nodes) - set(shown))
        pairs = list(combinations(shown, 2))
        for x, y in rng.sample(pairs, min(20, len(pairs))):
            z = [v for v in shown if v not in (x, y) and rng.random() < 0.3]
            assert fs.connected(window, x, z) & {*shown} == fs.connected(long, x, z) & {*shown}
            found = fs.find_adjustment_set(window, y, x)
            assert found == fs.find_adjustment_set(long, y, x), (links, latent, p, y, x)
            seen.update([fs.is_separated(window, x, y, z), f"no set: {found is None}"])
        seen["a latent node for the past"] += "past_1" in window.nodes
    assert len(seen) == 5 and min(seen.values()) > 2


def self_causing(a, b):
    return fs.LaggedGraph([("U", "A", 0), ("U", "B", 0), ("A", "A", a), ("B", "B", b)])


def test_worked_examples():
    assert not fs.is_separated(self_causing(5, 3).window(1), "A[t]", "B[t-1]")
    assert not fs.is_separated(self_causing(24, 23).window(1), "A[t-1]", "B[t]")
    assert fs.is_separated(self_causing(2, 2).window(1), "A[t-1]", "B[t]")
    listed = set(fs.minimal_separators(self_causing(1, 1).window(3), "A[t]", "B[t]"))
    assert {"U[t]", "U[t-1]", "U[t-2]", "A[t-3]"} in listed and len(listed) == 6
    delayed = fs.LaggedGraph([("U", "A", 1), ("U", "B", 1)])
    assert not fs.is_separated(delayed.window(0), "A[t]", "B[t]")


def test_no_time_before_the_window_can_be_named():
    with pytest.raises(fs.InvalidQuery, match="unknown node"):
        fs.is_separated(self_causing(1, 1).window(1), "A[t]", "B[t]", "A[t-2]")


def test_a_past_that_joins_everything_stays_small():
    ring = [(v, w, 1) for v in range(200) for w in (v, (v + 1) % 200)]
    assert len(fs.LaggedGraph(ring).window(1).edges()) == 400 + 200


@pytest.mark.parametrize("outcome", [[], ["y"]])
def test_many_separate_series(outcome):
    links = [(v, v, lag) for v in range(1600) for lag in range(1, 6)]
    links += [(v, y, 0) for v in range(1600) for y in outcome]
    window = fs.LaggedGraph(links).window(5)
    assert len(window.latent) == 1600
    assert not fs.is_separated(
        window, "1599[t-5]", "1599[t-1]", [f"1599[t-{k}]" for k in (2, 3, 4)]
    )
    assert fs.is_separated(window, "1598[t-5]", "1599[t-5]")


def test_without_lags_each_step_is_on_its_own():
    window = fs.LaggedGraph([("a", "b", 0)], "a", variables=["c"]).window(1)
    assert window.nodes == ("c[t-1]", "a[t-1]", "b[t-1]", "c[t]", "a[t]", "b[t]")
    assert window.edges() == [("a[t-1]", "->", "b[t-1]"), ("a[t]", "->", "b[t]")]
    assert window.latent == {"a[t]", "a[t-1]"}
    assert not fs.LaggedGraph().window(3).nodes


def test_equality_and_copies():
    g = fs.LaggedGraph([("a", "b", 1)] * 2, "a", bidirected=[("a", "b", 0), ("b", "a", 2)])
    assert g.links() == [("a", "->", "b", 1), ("a", "<->", "b", 0), ("b", "<->", "a", 2)]
    same = fs.LaggedGraph(g.links(), "a", variables=["b", "a"])
    assert g == same == pickle.loads(pickle.dumps(g)) and hash(g) == hash(same)
    assert g != fs.LaggedGraph(g.links())
    assert g != fs.LaggedGraph([*g.links()[:2], ("a", "<->", "b", 2)], "a")


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ([("a", "b")], r"a link is \(cause, effect, lag\)"),
        ([("a", "--", "b", 1)], "with the type '->' or '<->'"),
        ([("a", "->", "b")], "has the lag 'b'"),
        ([("a", "b", -1)], "has the lag -1; a lag counts the steps from cause to effect"),
        ([("a", "b", 0.5)], "has the lag 0.5"),
        ([("a", "b", 10**30)], "from 0 to 1,000,000"),
        ([("a", "b", 0), ("b", "a", 0)], "at lag 0, the graph has a cycle: '.' -> '.' -> '.'$"),
        ([("a", "<->", "a", 0)], "at lag 0, an edge joins a node to itself"),
        ([(1, "1", 1)], "would share their nodes' names"),
    ],
)
def test_bad_links(links, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.LaggedGraph(links)


def test_bad_windows():
    with pytest.raises(fs.InvalidQuery, match="whole number from 0 to 1,000,000, not -1"):
        self_causing(1, 1).window(-1)
    with pytest.raises(fs.LimitExceeded, match="nodes and links"):
        fs.LaggedGraph(variables=range(100)).window(10**6)
    with pytest.raises(fs.LimitExceeded, match="pairs of variables and times"):
        fs.LaggedGraph([(0, v, 10**6) for v in range(100)]).window(0)


def array_of(*entries):
    array = np.full((2, 2, 3), "", "<U3")
    for i, j, lag, entry in entries:
        array[i, j, lag] = entry
    return array


def test_tigramites_links_and_arrays():
    links = {0: [((0, -1), 0.5, abs), ((1, -1), 0.0, abs)], 1: [(0, 0), ((0, -2), 0.3)]}
    expected = fs.LaggedGraph([("A", "A", 1), ("A", "B", 0), ("A", "B", 2)], "A")
    assert fs.LaggedGraph.from_tigramite(links, ["A", "B"], latent="A") == expected
    array = array_of((0, 1, 0, "<-+"), (1, 0, 0, "+->"), (0, 1, 2, "<->"), (1, 1, 1, "-->"))
    expected = fs.LaggedGraph([(1, 0, 0), (1, 1, 1)], bidirected=[(0, 1, 0), (0, 1, 2)])
    assert fs.LaggedGraph.from_tigramite({"graph": array}) == expected


def test_tigramites_dict_of_marks():
    from tigramite.pcmci import PCMCI

    array = array_of((0, 1, 0, "<--"), (1, 0, 0, "-->"), (0, 1, 2, "<->"), (1, 1, 1, "+->"))
    from_tigramite = fs.LaggedGraph.from_tigramite
    assert from_tigramite(PCMCI.graph_to_dict(array)) == from_tigramite(array)
    by_hand = {0: {(1, 0): "<--", (0, -1): ""}, 1: [((0, -1), "<->")]}
    assert from_tigramite(by_hand).links() == [(0, "->", 1, 0), (0, "<->", 1, 1)]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (array_of((0, 1, 0, "o-o"), (1, 0, 0, "o-o")), "'o-o', which is no link of a causal model"),
        (array_of((0, 1, 1, "<--")), "points back in time"),
        (array_of((0, 1, 0, "-->")), r"graph\[1, 0, 0\] must be '<--'"),
        (np.ones((2, 2, 2)), "an array of text"),
        ({0: [(0, 1)]}, r"links\[0\] has \(0, 1\)"),
        ({0: [(-1, -1)]}, "with i below 1"),
        ({0: [0]}, "an entry is"),
        ({0: {(0, -1): "o->"}}, "'o->', which is no link"),
        ({0: {(0, -1): "-?>"}}, "which is no link"),
        ({0: {(1, 0): "-->"}, 1: {(0, 0): "-->"}}, "must be '<--'"),
        ({0: [((0, -1), np.nan)]}, "an entry is"),
        ({1: []}, "the keys 0 to N - 1"),
    ],
)
def test_what_tigramite_left_undecided_is_refused(given, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.LaggedGraph.from_tigramite(given)


def test_pgmpys_dynamic_network():
    from pgmpy.models import DynamicBayesianNetwork

    model = DynamicBayesianNetwork([(("D", 0), ("G", 0)), (("G", 0), ("D", 1))])
    model.add_node("alone")
    expected = fs.LaggedGraph([("D", "G", 0), ("G", "D", 1)], "G", variables=["alone"])
    assert fs.LaggedGraph.from_pgmpy(model, latent="G") == expected
    with pytest.raises(fs.InvalidGraph, match=r"LaggedGraph\.from_pgmpy"):
        fs.Graph.from_pgmpy(model)


def test_columns_never_reach_into_another_series():
    lagged = fs.LaggedGraph([("U", "A", 0), ("A", "B", 1)], "U")
    series = {
        "unit": list("xyxyxx"),
        "A": [1, 10, 2, 20, 3, 4],
        "B": pd.Categorical(list("pqrstu")),
    }
    frame = lagged.columns(series, 1, by="unit")
    assert set(frame) - {"unit"} == set(lagged.window(1).nodes) - lagged.window(1).latent
    assert frame.to_numpy().tolist() == [
        ["x", 1, "p", 2, "r"],
        ["x", 2, "r", 3, "t"],
        ["x", 3, "t", 4, "u"],
        ["y", 10, "q", 20, "s"],
    ]
    assert frame["B[t]"].dtype == "category"
    assert lagged.columns(series, 1, by="unit", step=2)["A[t]"].tolist() == [2, 4, 20]
    assert lagged.columns(np.arange(6).reshape(3, 2), 2).to_numpy().tolist() == [[*range(6)]]


@pytest.mark.parametrize(
    ("series", "message"),
    [
        ({"a": [1, 2]}, "needs one column named 'A', but has 0"),
        (np.zeros((3, 2)), "each of the 1 observed variables"),
        (pd.DataFrame({"A": [1, 2]}, pd.to_datetime(["2020-02", "2020-01"])), "in order of time"),
    ],
)
def test_bad_series(series, message):
    with pytest.raises(fs.InvalidQuery, match=message):
        fs.LaggedGraph([("A", "A", 1)]).columns(series, 1)


MONTHS = ["2020-01-01", "2020-02-01", "2020-07-01", "2020-08-01"]
DATES = pd.to_datetime(MONTHS)
AUTOREGRESSIVE = fs.LaggedGraph([("A", "A", 1)])


@pytest.mark.parametrize(
    "index",
    [
        DATES,
        DATES.tz_localize("Europe/Oslo"),
        DATES.to_period("M"),
        DATES.date,
        DATES - DATES[0],
        pd.Index(DATES, "timestamp[s][pyarrow]"),
        pd.CategoricalIndex(DATES),
        MONTHS,
        pd.to_datetime(["2020-01-02", "2020-01-03", "2020-01-06", "2020-01-07"]),
        [1990, 1991, 1993, 1994],
        [0.0, 0.1, 0.3, 0.4],
    ],
)
def test_an_index_with_a_gap_or_out_of_order(index):
    frame = pd.DataFrame({"A": range(4), "unit": "u"}, index)
    for by in None, "unit":
        with pytest.raises(fs.InvalidQuery, match="there is a gap from"):
            AUTOREGRESSIVE.columns(frame, 1, by=by)
        with pytest.raises(fs.InvalidQuery, match="in order of time"):
            AUTOREGRESSIVE.columns(frame[::-1], 1, by=by)
    assert len(AUTOREGRESSIVE.columns(frame.reset_index(drop=True), 1)) == 3


@pytest.mark.parametrize("step", ["h", "D", "B", "W", "MS", "ME", "BME", "QS", "YE"])
def test_the_steps_of_a_calendar_are_even(step):
    times = pd.date_range("2020-03-20", periods=30, freq=step, tz="Europe/Oslo")
    frame = pd.DataFrame({"A": range(30)}, pd.DatetimeIndex(list(times)))
    assert len(AUTOREGRESSIVE.columns(frame, 1)) == 29
    with pytest.raises(fs.InvalidQuery, match="gap"):
        AUTOREGRESSIVE.columns(frame.drop(times[12]), 1)


def test_times_in_a_column_or_in_a_level_of_the_index():
    years = pd.to_datetime(["2001", "2005", "2002", "2006", "2003", "2007"])
    panel = pd.DataFrame({"unit": list("xyxyxy"), "year": years, "A": range(6)})
    for frame in panel, panel.sort_values("unit"), panel.set_index(["unit", "year"]):
        assert AUTOREGRESSIVE.columns(frame, 1, by="unit")["A[t]"].tolist() == [2, 4, 3, 5]
        with pytest.raises(fs.InvalidQuery, match="gap from 2001"):
            AUTOREGRESSIVE.columns(frame[frame["A"] != 2], 1, by="unit")
        with pytest.raises(fs.InvalidQuery, match=r"with `by`|gap from 2003"):
            AUTOREGRESSIVE.columns(frame, 1)


def test_dates_in_a_column_of_text():
    frame = pd.DataFrame({"A": range(4), "month": ["2020-01", "2020-02", "2020-07", "2020-08"]})
    for each in frame, frame.assign(parsed=pd.to_datetime(frame["month"])):
        with pytest.raises(fs.InvalidQuery, match="gap from 2020-02"):
            AUTOREGRESSIVE.columns(each, 1)
    assert len(AUTOREGRESSIVE.columns(frame[:2], 1)) == 1
    for no_dates in ["2001", "2002", "2007", "2003"], ["1234-56", "1234-57", "1234-99", None]:
        assert len(AUTOREGRESSIVE.columns(frame.assign(month=no_dates), 1)) == 3


@pytest.mark.parametrize("mark", [b"<->", ("<->", 0.3), None, float("nan")])
def test_a_value_of_tigramite_that_is_neither_a_mark_nor_a_number(mark):
    with pytest.raises(fs.InvalidGraph, match="an entry is"):
        fs.LaggedGraph.from_tigramite({0: {}, 1: {(0, -1): mark}})


def test_a_window_is_checked_against_a_series():
    from fastsep.data import check_model

    noise = np.random.default_rng(0).normal(size=(6000, 2))
    for t in range(1, len(noise)):
        noise[t] += 0.5 * noise[t - 1, 0], 0.6 * noise[t - 1, 0]
    right, wrong = (fs.LaggedGraph([("A", "A", 1), ("A", "B", lag)]) for lag in (1, 0))
    checks = [check_model(g.window(2), g.columns(noise, 2, step=10)) for g in (right, wrong)]
    assert [bool(check.rejected) for check in checks] == [False, True]


def test_an_edge_list_with_lags(tmp_path):
    rows = ["From;To;Time lag;Type;Weight", "a;a;1;->;0,5", "b;a;2.0;<-;1", "a;b;2;<->;1", "c;;;;"]
    (path := tmp_path / "links.csv").write_text("\r\n".join(rows), "utf-8-sig")
    links = [("a", "a", 1), ("a", "b", 2), ("a", "<->", "b", 2)]
    assert fs.read_lagged(path, latent="a") == fs.LaggedGraph(links, "a", variables="c")
    with pytest.raises(fs.InvalidGraph, match="`read_lagged`"):
        fs.read(path)


@pytest.mark.parametrize(("a", "b", "header"), [("a", "b", None), ("0", "1", False)])
def test_a_list_of_lags_without_a_header(tmp_path, a, b, header):
    (path := tmp_path / "links.csv").write_text(f"{a},{a},1\n{a},{b},0\n{b},{a},2\n")
    expected = fs.LaggedGraph([(a, a, 1), (a, b, 0), (b, a, 2)])
    assert fs.read_lagged(path, header=header) == expected


def test_an_option_that_was_given_is_not_advised(tmp_path):
    (path := tmp_path / "links.csv").write_text("0,0,1,5\n0,1,2,5\n")
    with pytest.raises(fs.InvalidGraph, match=r"Title them `source`, `target` and `lag`$"):
        fs.read_lagged(path, header=False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target\na,b", "one column of lags.*but this file has none"),
        ("source,target,min lag,max lag\na,b,1,2", "'min lag' and 'max lag'"),
        ("source,target,lag\na,b,1\nb,c,-1", "line 3.*'-1' is no lag"),
        ("source,target,lag\na,b,", "'' is no lag"),
        ("source,target,lag,type\na,b,0,o-o", "with the type '->' or '<->'"),
        ("", "found no graph"),
    ],
)
def test_bad_lists_of_lags(tmp_path, text, message):
    (path := tmp_path / "links.csv").write_text(text)
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.read_lagged(path)
