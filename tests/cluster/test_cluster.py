"""Queries on a real Dask cluster, with worker processes on loopback."""

import json
import os
import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice, permutations
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, Event, LocalCluster
from pyarrow import parquet

import fastsep as fs
from fastsep.backend.query import QUERIES
from fastsep.backend.request import Request
from fastsep.cluster import tasks
from tests.kernels import shapes
from tests.reference_learning import linear_data
from tests.servers import until


@pytest.fixture(scope="module")
def cluster():
    local = {"host": "127.0.0.1", "processes": True, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as made, Client(made) as client:
        yield client


@pytest.fixture(scope="module")
def g():
    edges = [(f"n{u}", f"n{v}") for u, v in shapes.wide(random.Random(1), 24)]
    return fs.Graph(edges, bidirected=[("n9", "n20")], latent=edges[3][0])


def pairs(g, rows):
    x, y = np.random.default_rng(0).integers(len(g.nodes), size=(2, rows))
    return fs.NodeSets(x[x != y]), fs.NodeSets(y[x != y])


def table(g, answers):
    return fs.to_arrow(g, answers).to_pydict()


@pytest.mark.parametrize("rows", [0, 1, 700])
def test_batches_equal_local_ones(cluster, g, rows):
    spread, (x, y) = fs.distribute(g, cluster, rows_a_task=256), pairs(g, rows)
    for query in (fs.batch.is_separated, fs.batch.find_separator, fs.batch.find_adjustment_set):
        assert table(spread, query(spread, x, y)) == table(g, query(g, x, y))
    assert fs.batch.ancestors(spread, x) == fs.batch.ancestors(g, x)


@pytest.mark.parametrize("task", ["answer", "write"])
def test_a_batch_makes_an_adaptive_cluster_grow(cluster, g, tmp_path, monkeypatch, task):
    spread, (x, y) = fs.distribute(g, cluster, rows_a_task=5), pairs(g, 300)
    go = Event(f"go-{task}", cluster)

    def held_back(*args):
        go.wait()
        return getattr(tasks, task)(*args)  # on a worker, this is the real one

    held_back.__name__ = f"slow{task}"  # Dask estimates a task's time from others of its name
    monkeypatch.setattr(tasks, task, held_back)
    ask = fs.batch.is_separated
    words = (ask, spread) if task == "answer" else (spread.write_parquet, tmp_path / "out", ask)
    with ThreadPoolExecutor() as pool:
        batch = pool.submit(*words, x, y)
        try:
            until(lambda: cluster.sync(cluster.scheduler.adaptive_target) > 4, 20)
        finally:
            go.set()
        assert batch.exception() is None


def test_effects_are_identified_as_in_process(cluster):
    g = fs.parse("dag { a -> b -> c -> d; a <-> c; c <-> d }")
    x, y = map(list, zip(*permutations("abcd", 2), strict=True))
    spread = fs.batch.identify(fs.distribute(g, cluster, rows_a_task=5), x, y)
    assert table(g, spread) == table(g, fs.batch.identify(g, x, y))
    assert len(set(spread.method)) >= 4


def test_other_queries_work_too(cluster, g):
    spread = fs.distribute(g, cluster)
    assert fs.moralize(spread) == fs.moralize(g)
    assert str(fs.identify(spread, "n5", "n22")) == str(fs.identify(g, "n5", "n22"))
    expected = list(fs.minimal_separators(g, "n21", "n22"))
    assert list(fs.minimal_separators(spread, "n21", "n22")) == expected


def test_an_address_is_no_client(g):
    with pytest.raises(fs.InvalidQuery, match=r"expected a distributed\.Client, not str"):
        fs.distribute(g, "tcp://127.0.0.1:8786")


def test_an_error_names_the_first_bad_row_of_the_whole_batch(cluster, g):
    x = ["n5"] * 50
    x[31] = x[45] = "n6"
    with pytest.raises(fs.InvalidQuery, match="row 31: x and y must be disjoint"):
        fs.batch.is_separated(fs.distribute(g, cluster, rows_a_task=10), x, "n6")


@pytest.mark.parametrize("basis", ["missing_edge", "pairwise", "local"])
@pytest.mark.parametrize("members", [20, tasks.MEMBERS_A_TASK])
def test_listings_equal_local_ones(cluster, g, basis, members, monkeypatch):
    monkeypatch.setattr(tasks, "MEMBERS_A_TASK", members)
    spread = fs.distribute(g, cluster, rows_a_task=7 if basis == "local" else 90)
    expected = list(fs.implied_independencies(g, basis=basis))
    assert expected
    assert list(fs.implied_independencies(spread, basis=basis)) == expected


def test_a_pair_with_very_many_statements_comes_in_parts(cluster, monkeypatch):
    monkeypatch.setattr(tasks, "MEMBERS_A_TASK", 500)
    roads = [[("s", f"a{i}"), (f"a{i}", f"b{i}"), (f"b{i}", "t")] for i in range(40)]
    g = fs.Graph(chain(*roads), nodes=["s", "t"])
    spread = fs.distribute(g, cluster, rows_a_task=10_000)
    expected = list(islice(fs.implied_independencies(g), 300))
    assert list(islice(fs.implied_independencies(spread), 300)) == expected


def test_parquet_parts_hold_questions_and_answers_in_order(cluster, g, tmp_path):
    spread, (x, y) = fs.distribute(g, cluster, rows_a_task=100), pairs(g, 350)
    out = tmp_path / "out"
    assert spread.write_parquet(out, fs.batch.find_separator, x, y, exclude={"n7"}) == len(x)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert len(list(out.iterdir())) == 4
    asked = {"x": table(g, x)["set"], "y": table(g, y)["set"]}
    answers = table(g, fs.batch.find_separator(g, x, y, exclude={"n7"}))
    assert parquet.read_table(out).to_pydict() == {**asked, **answers}
    with pytest.raises(FileExistsError, match="exists already"):
        spread.write_parquet(out, fs.batch.is_separated, x, y)


def test_a_failed_job_leaves_no_folder(cluster, g, tmp_path):
    spread = fs.distribute(g, cluster, rows_a_task=1)
    with pytest.raises(fs.InvalidQuery, match="row 2"):
        spread.write_parquet(tmp_path / "out", fs.batch.is_separated, ["n5", "n7", "n6"], "n6")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "url", ["memory://bucket/out", Path("s3://bucket/out"), "file:///out", "simplecache::s3://b/o"]
)
def test_a_url_is_no_folder(cluster, g, tmp_path, monkeypatch, url):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(fs.InvalidQuery, match="is a URL"):
        fs.distribute(g, cluster).write_parquet(url, fs.batch.ancestors, ["n5"])
    assert not list(tmp_path.iterdir())


def test_a_tilde_is_the_home_folder(cluster, g, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert fs.distribute(g, cluster).write_parquet("~/out", fs.batch.ancestors, ["n5"]) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize("mishap", [KeyboardInterrupt, FileNotFoundError])
def test_an_interrupt_or_a_lost_part_leaves_no_folder_that_looks_whole(
    cluster, g, tmp_path, mishap
):
    spread = fs.distribute(g, cluster, rows_a_task=1)
    in_order = spread._in_order

    def with_mishap(*args):
        yield from in_order(*args)
        if mishap is KeyboardInterrupt:
            raise KeyboardInterrupt
        next(tmp_path.glob("*/part-*")).unlink()

    spread._in_order = with_mishap
    with pytest.raises(mishap):
        spread.write_parquet(tmp_path / "out", fs.batch.ancestors, ["n5", "n6"])
    assert not list(tmp_path.glob("*" if mishap is KeyboardInterrupt else "out"))


def test_a_part_with_large_sets_is_written_in_pieces(g, tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "_MEMBERS_A_WRITE", 200)
    (x, _), part = pairs(g, 300), tmp_path / "part"
    request = Request.of(QUERIES["ancestors"], len(x), {"x": x}, {})
    assert tasks.write(g, request, 0, ["x"], str(part)) == len(x)
    assert parquet.ParquetFile(part).num_row_groups > 5
    expected = {"x": table(g, x)["set"], **table(g, fs.batch.ancestors(g, x))}
    assert parquet.read_table(part).to_pydict() == expected


def test_the_command_line(cluster, g, tmp_path):
    def run(*words):
        command = [Path(sys.executable).with_name("fastsep"), *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    fs.write(g, tmp_path / "g.dagitty")
    g = fs.read(tmp_path / "g.dagitty")
    (tmp_path / "q.csv").write_text("x,y,given\nn5,n22,\nn9,n20,n5\n")
    there = ("--scheduler", cluster.scheduler.address)
    assert (
        run("batch", "g.dagitty", "q.csv", *there).stdout
        == run("batch", "g.dagitty", "q.csv").stdout
    )
    said = run("independencies", "g.dagitty", *there, "--parquet", "out", "--json").stdout
    expected = table(g, fs.implied_independencies(g))
    assert json.loads(said) == {"folder": "out", "count": len(expected["x"])}
    assert parquet.read_table(tmp_path / "out").to_pydict() == expected


def test_a_bootstrap_equals_the_local_one(cluster):
    tests, lines = fs.FisherZ(linear_data(3, 7, 150)[1]), []
    options = {"count": 6, "seed": 0, "knowledge": fs.Knowledge(tiers=[[0], [1, 2]])}
    spread = fs.bootstrap(fs.pc, tests, client=cluster, progress=lines.append, **options)
    assert spread == fs.bootstrap(fs.pc, tests, **options)
    assert len(set(spread)) > 1
    assert lines[-1] == "6 of 6 resamples"
    rare = fs.FisherZ({"rare": np.arange(100) == 0, "b": np.arange(100)})
    with pytest.raises(fs.InvalidQuery, match="column 'rare' is constant"):
        fs.bootstrap(fs.pc, rare, 20, seed=0, client=cluster)


@pytest.mark.parametrize("to_parquet", [False, True])
def test_killing_the_worker_that_holds_the_graph_loses_nothing(cluster, g, tmp_path, to_parquet):
    cluster.wait_for_workers(2)
    spread, (x, y) = fs.distribute(g, cluster, rows_a_task=50), pairs(g, 4000)
    spread._held.result()
    (holder,) = cluster.who_has(spread._held)[spread._held.key]
    pid = cluster.run(os.getpid, workers=[holder])[holder]
    submit, submitted = spread._submit, []

    def submit_then_kill(*args):
        submitted.append(args)
        if len(submitted) == 20:
            os.kill(pid, signal.SIGKILL)
        return submit(*args)

    spread._submit = submit_then_kill
    if to_parquet:
        spread.write_parquet(tmp_path / "out", fs.batch.find_separator, x, y)
        answers = parquet.read_table(tmp_path / "out", columns=["found", "set"]).to_pydict()
    else:
        answers = table(g, fs.batch.find_separator(spread, x, y))
    assert answers == table(g, fs.batch.find_separator(g, x, y))
    assert holder not in cluster.nthreads()
