"""The harness asks fair questions, and reports no unchecked time. No time is asserted."""

import random
import time

import numpy as np
import pytest

import fastsep as fs
from benchmarks import better_sets, networks, ours, throughput, workloads
from benchmarks.peers import PEERS, r_dagitty
from benchmarks.run import Disagreement, Run
from benchmarks.timing import Child, TimedOut
from tests.kernels.shapes import small_model, small_rows
from tests.reference import NONE, Model
from tests.reference_identification import is_frontdoor_set

DEFINITIONS = {
    "separation": Model.is_separated,
    "separator": Model.find_separator,
    "adjustment": Model.find_adjustment_set,
    "frontdoor": is_frontdoor_set,
}


@pytest.fixture(autouse=True)
def close_peers():
    yield
    for peer in PEERS.values():
        peer.close()


def tiny_run(*peers):
    return Run(graphs=[], peers=peers, seed=0, timeout=60, tiny=True)


@pytest.mark.parametrize("name", PEERS)
def test_each_runner_equals_brute_force(name):
    peer, rng = PEERS[name], random.Random(0)
    if name != "dagitty":
        pytest.importorskip(peer.package, reason="needs the bench extra")
    elif r_dagitty.version() is None:
        pytest.skip("needs Rscript with dagitty")
    for _ in range(1 if name == "dagitty" else 25):
        model = small_model(rng, 7)
        arrays = (np.array(a) for a in (model.directed, model.bidirected, [*model.latent]))
        network = networks.Network("small", 7, *arrays)
        asked = [(r.x, r.y, r.include) for r in small_rows(model, rng, 40, largest=1)]
        asked = [row for row in asked if model.latent.isdisjoint(NONE.union(*row))]
        rows = [(*x, *y, sorted(z)) for x, y, z in asked]
        for task in peer.tasks:
            expected = [DEFINITIONS[task](model, *row) for row in asked]
            assert peer.run(network, task, rows, 60, 120).answers == expected, f"{task}, {model}"


@pytest.mark.parametrize("task", workloads.MIXES)
def test_workloads_follow_the_seed_and_no_batch_repeats(task):
    def draws(seed):
        run = Run([], [], seed, 60, tiny=True)
        _, batches = throughput.workload(run, networks.load("deep-300", seed), task)
        return [[batch.row(i) for i in range(len(batch))] for batch in batches]

    first = draws(0)
    assert first == draws(0) != draws(1)
    assert len({str(batch) for batch in first}) == len(first)


def test_a_wrong_answer_stops_the_run(monkeypatch):
    run = tiny_run("Bayes-ball")
    assert all(record["fastsep"] > 0 for record in throughput.separation(run))
    monkeypatch.setattr(ours, "answer_at", lambda answers, i: True)
    monkeypatch.setattr(ours.fs, "is_separated", lambda *arguments: True)
    with pytest.raises(Disagreement, match="Bayes-ball"):
        list(throughput.separation(run))


@pytest.mark.parametrize("part", [throughput.adjustment, throughput.bidirected])
def test_no_time_without_a_peer_to_check_it(part):
    assert [set(record) for record in part(tiny_run("pgmpy"))] == [{"graph", "note"}] * 2


def test_a_missed_front_door_stops_the_run(monkeypatch):
    pytest.importorskip("ciflypy", reason="needs the bench extra")
    blind = {"minimal front-door set": (lambda g, x, y: None, "adjustment")}
    monkeypatch.setattr(better_sets, "SEARCHES", blind)
    with pytest.raises(Disagreement, match="misses a front door"):
        list(better_sets.better_sets(tiny_run("ciflypy")))


def test_a_graph_of_few_edges_gets_a_bidirected_one():
    mixed = networks.load("wide-3", 0).with_bidirected(np.random.default_rng(0))
    assert len(mixed.bidirected) == 1


def test_a_call_past_its_time_out_is_ended():
    child = Child()
    try:
        with pytest.raises(TimedOut):
            child.call(0.1, time.sleep, 600)
        assert child.call(60, abs, -1) == 1
    finally:
        child.close()


def test_tight_questions_are_a_minimal_separator_or_one_node_short_of_it():
    network = networks.load("deep-300", 0)
    questions, g = workloads.tight(network, np.random.default_rng(0), 200), network.graph()
    separated = [fs.is_separated(g, *questions.row(i)) for i in range(200)]
    assert 70 < sum(separated) < 130
    for i, holds in enumerate(separated):
        x, y, z = questions.row(i)
        wider = ([*z, v] for v in range(300) if v not in (x, y, *z))
        assert any(fs.is_minimal_separator(g, x, y, each) for each in ([z] if holds else wider))
