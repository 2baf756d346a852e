"""Windows against a long unrolling, and the ways to make a lagged graph."""

import pickle
import random
from collections import Counter
from itertools import combinations

import numpy as np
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
    monkeypatch.setattr(windows, "_STEPS_AT_ONCE", steps_at_once)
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
    with pytest.raises(fs.InvalidQuery, match="whole number from 0, not -1"):
        self_causing(1, 1).window(-1)
    with pytest.raises(fs.LimitExceeded, match="nodes and links"):
        self_causing(1, 1).window(10**12)
    with pytest.raises(fs.LimitExceeded, match="pairs of variables and times"):
        fs.LaggedGraph([(0, 1, 10**6)], variables=range(100)).window(0)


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
