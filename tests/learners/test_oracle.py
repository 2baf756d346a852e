"""The real causal-learn and pgmpy, with the oracle as their test."""

import copy
import importlib.resources
import pickle
import runpy
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.search.ConstraintBased.PC import pc
from pgmpy.base import DAG
from pgmpy.causal_discovery import PC

import fastsep as fs
from tests import corpus
from tests.reference import subsets

QUIET = {"show_progress": False}
EXAMPLE = Path(__file__).parents[2] / "examples" / "score_pc.py"
SMALL = corpus.graph_of("a->c<-b, c->d, e->a")
HIDDEN = corpus.graph_of("a->b<-u->c<-d, c->e, b->f<-v->e", latent=["u", "v"])


@pytest.fixture(scope="module")
def alarm():
    if corpus.ROOT:
        return fs.read(corpus.ROOT / "networks" / "alarm.csv")
    path = importlib.resources.files("pgmpy") / "utils" / "example_models" / "alarm.bif.gz"
    if not path.is_file():
        pytest.skip("neither FASTSEP_CORPUS nor this pgmpy holds the alarm network")
    return fs.read(path)


def by_pc(oracle):
    return fs.Graph.from_causallearn(pc(**oracle.for_pc(), **QUIET), nodes=oracle.nodes)


def by_fci(oracle):
    return fs.Graph.from_causallearn(fci(**oracle.for_fci(), **QUIET), nodes=oracle.nodes)


def by_pgmpy(oracle, variant="stable", **options):
    learner = PC(**oracle.for_pgmpy(), variant=variant, **options, **QUIET)
    return fs.Graph.from_pgmpy(learner.fit(oracle.frame()))


@pytest.mark.parametrize("learn", [by_pc, by_pgmpy])
def test_pc_recovers_the_cpdag_of_alarm(learn, alarm):
    learned = learn(fs.Oracle(alarm))
    assert learned == fs.to_cpdag(alarm)
    assert sorted(t for _, t, _ in learned.edges()) == ["--"] * 4 + ["->"] * 42


def test_fci_finds_the_hidden_causes():
    result = fci(**fs.Oracle(HIDDEN).for_fci(), **QUIET)
    learned = fs.Graph.from_causallearn(result)
    assert learned == fs.to_pag(HIDDEN)
    assert {("b", "<->", "c"), ("a", "o->", "b"), ("c", "->", "e")} <= set(learned.edges())
    assert fs.compare(HIDDEN, result).equivalent


@pytest.mark.parametrize("learn", [by_pc, by_fci, by_pgmpy])
def test_a_remote_graph_and_integer_names(learn, client):
    g = fs.Graph([(3, 1), (0, 1), (1, 2)], nodes=[2, 7, 0])
    assert learn(fs.Oracle(client.put(g))) == (fs.to_pag if learn is by_fci else fs.to_cpdag)(g)


@pytest.mark.parametrize(
    "options",
    [
        {"variant": "orig"},
        {"variant": "parallel"},
        {"orient_rule": "pvalue"},
        {"orient_rule": "effect"},
    ],
    ids=str,
)
def test_pgmpys_variants(options):
    assert by_pgmpy(fs.Oracle(SMALL), **options) == fs.to_cpdag(SMALL)


def test_the_bare_oracle_is_a_test_for_both_of_pgmpys_interfaces():
    from pgmpy import estimators

    oracle = fs.Oracle(SMALL)
    assert fs.compare(SMALL, PC(ci_test=oracle, n_jobs=1, **QUIET).fit(oracle.frame())).equivalent
    with pytest.warns(FutureWarning):
        learner = estimators.PC(oracle.frame())
    assert fs.compare(SMALL, learner.estimate("stable", oracle, **QUIET)).equivalent


def test_pgmpy_is_not_left_to_stop_at_five_nodes():
    g = fs.Graph([(f"c{i}", end) for i in range(6) for end in "xy"])
    assert by_pgmpy(fs.Oracle(g)) == fs.to_cpdag(g)


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize("copied", [copy.deepcopy, lambda o: pickle.loads(pickle.dumps(o))])
def test_copies_answer_as_the_graph_does(copied, remote, client):
    nodes = ["f", "a", "d", "b"]
    oracle = fs.Oracle(client.put(HIDDEN) if remote else HIDDEN, nodes)
    test = pc(**oracle.for_pc(), **QUIET).test
    other, other_test = copied(oracle), copied(test)
    assert other.nodes == tuple(nodes)
    for x, y in combinations(range(4), 2):
        for given in subsets({0, 1, 2, 3} - {x, y}):
            named = nodes[x], nodes[y], [nodes[v] for v in given]
            expected = fs.is_separated(HIDDEN, *named)
            assert other(*named) is expected
            assert other_test(np.int64(x), np.int64(y), np.array([*given], int)) == expected


def test_selection_is_conditioned_on_and_unseen():
    oracle = fs.Oracle(fs.Graph([("a", "s"), ("b", "s")], selected="s"))
    assert (oracle.nodes, oracle("a", "b")) == (("a", "b"), False)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [(["a", "u"], "'u' is latent"), (["a", "a"], "more than once"), (["A"], "did you mean")],
)
def test_bad_nodes(nodes, message):
    with pytest.raises(fs.InvalidQuery, match=message):
        fs.Oracle(HIDDEN, nodes)


def test_data_of_another_width_is_refused():
    with pytest.raises(fs.InvalidQuery, match="3 columns, but the oracle 5"):
        pc(**fs.Oracle(SMALL).for_pc() | {"data": np.zeros((3, 3))})


def test_another_librarys_graph_is_told_its_converter():
    with pytest.raises(fs.InvalidGraph, match=r"Graph\.from_pgmpy"):
        fs.Oracle(DAG([("a", "b")]))


def test_the_example_that_scores_pc(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["score_pc.py", "--runs", "4", "--rows", "200"])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    first, _, *scores = capsys.readouterr().out.splitlines()
    assert "of 4 results are no CPDAG" in first
    means = {name: float(mean) for name, mean in map(str.split, scores)}
    assert len(means) == 9
    assert means["adjacency_precision"] > 0.8
