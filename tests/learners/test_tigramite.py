"""tigramite's learners, asking the oracle."""

import numpy as np
import pytest
from tigramite.independence_tests.oracle_conditional_independence import OracleCI
from tigramite.lpcmci import LPCMCI
from tigramite.pcmci import PCMCI

import fastsep as fs

LINKS = {0: [(0, -1)], 1: [(1, -1), (0, 0)], 2: [(2, -1), (1, -2), (3, 0)], 3: [(3, -1)]}


def keywords(lagged, p):
    return fs.Oracle(lagged.window(p)).for_tigramite()


@pytest.mark.parametrize("level", [0.01, None])
def test_pcmci_plus_finds_the_true_graph(level):
    lagged = fs.LaggedGraph.from_tigramite(LINKS, list("ABCD"))
    learner = PCMCI(**keywords(lagged, 4))
    result = learner.run_pcmciplus(tau_max=2, pc_alpha=level)
    assert fs.LaggedGraph.from_tigramite(result, learner.var_names) == lagged


def test_pcmci_finds_lagged_links():
    lagged = fs.LaggedGraph([(0, 0, 1), (0, 1, 2), (1, 2, 1)])
    result = PCMCI(**keywords(lagged, 4)).run_pcmci(tau_min=1, tau_max=2)
    assert fs.LaggedGraph.from_tigramite(result) == lagged


def test_lpcmci_learns_as_with_its_own_oracle():
    links = {0: [(0, -1), (1, 0)], 1: [], 2: [(2, -1), (1, 0)], 3: [(2, -1)]}
    ours = keywords(fs.LaggedGraph.from_tigramite(links, latent=1), 2)
    theirs = ours | {"cond_ind_test": OracleCI(links, observed_vars=[0, 2, 3])}
    found = [LPCMCI(**each).run_lpcmci(tau_max=1)["graph"] for each in (ours, theirs)]
    assert np.array_equal(*found) and found[0][0, 1, 0] == "<->"


def test_a_cause_one_step_back_connects():
    test = keywords(fs.LaggedGraph([("U", "A", 1), ("U", "B", 1)], "U"), 0)["cond_ind_test"]
    assert test.run_test([(0, 0)], [(1, 0)], [(0, 0)]) == (1.0, 0.0)


def test_the_ends_may_be_sets_and_are_dropped_from_the_conditions():
    test = keywords(fs.LaggedGraph([(0, 1, 0), (1, 2, 0), (3, 2, 0)]), 0)["cond_ind_test"]
    a, b, c, d = ((v, 0) for v in range(4))
    assert test.get_measure([a], [c], [b, c]) == 0 and test.get_measure([a], [c], [c]) == 1
    assert test.get_measure([a, b], [d], [a]) == 0 and test.get_measure([a, b], [d], [b, c]) == 1


def test_the_graph_must_be_a_window_that_is_long_enough():
    with pytest.raises(fs.InvalidQuery, match=r"needs window\(4\)"):
        PCMCI(**keywords(fs.LaggedGraph.from_tigramite(LINKS), 2)).run_pcmciplus(tau_max=2)
    with pytest.raises(fs.InvalidQuery, match="the window of a LaggedGraph"):
        fs.Oracle(fs.Graph([("A", "B")])).for_tigramite()
