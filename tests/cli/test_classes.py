"""`fastsep members`, knowledge files, and the commands that take an ensemble."""

import math
import sys
from itertools import combinations, product
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastsep as fs

CHAIN = "pdag { a -- b -- c }"


@pytest.fixture
def truths(run):
    e = fs.random_dags(5, 6, 1.2, seed=0)
    fs.write(e, "truths.npz")
    return e


def test_members_counts_lists_and_samples(run):
    Path("chain").write_text(CHAIN)
    assert run("members chain").out == "3 DAGs\n"
    assert sorted(run("members chain --list").out.splitlines()[1:]) == [
        "  a -> b, b -> c",
        "  b -> a, b -> c",
        "  b -> a, c -> b",
    ]
    assert run("members chain --list --limit 2 --json").json["truncated"]
    assert len(run("members chain --sample 7 --json").json["members"]) == 7
    assert run("members chain --sample 7 --seed 1 -o s.npz").status == 0
    assert fs.read("s.npz") == fs.sample_dags(fs.read("chain"), 7, seed=1)
    assert "must end in .npz" in run("members chain --list -o s.dot").error
    assert "--seed goes with --sample" in run("members chain --seed 1").error
    assert "stands only for itself" in run("members g").err


def test_a_large_count_is_exact(run):
    fs.write(fs.Graph(undirected=combinations(range(25), 2), kind="cpdag"), "clique.npz")
    assert run("members clique.npz").out == f"{math.factorial(25):,} DAGs (about 1.6e+25)\n"
    assert run("members clique.npz --json").json == {"count": str(math.factorial(25))}


def test_what_is_possible_in_a_class(run):
    assert run("related - possible-descendants -x a", stdin=CHAIN).out == "{a, b, c}\n"
    assert run("identify - -x a -y c --json", stdin=CHAIN).json["undirected"] == ["a", "b"]


def test_a_knowledge_file(run):
    Path("k").write_text("addtemporal\n1 a c\n2 b\n")
    assert "'b' -> 'c' is forbidden" in run("transform - oriented --knowledge k", stdin=CHAIN).error
    status, out, err = run("transform - oriented --knowledge k --skip-conflicts", stdin=CHAIN)
    assert (status, "a -> b" in out, err.count("\n")) == (0, True, 1)
    assert "c -> b" in run("transform - repaired --knowledge k", stdin=CHAIN).out
    assert "cpdag takes no --knowledge" in run("transform g cpdag --knowledge k").error


def test_info_of_an_ensemble(run, truths):
    document = run("info truths.npz --latent 2 --json").json
    assert (document["members"], document["kinds"], document["latent"]) == (5, {"dag": 5}, [2])
    assert document["mean_edges"] == pytest.approx(sum(len(g.edges()) for g in truths) / 5)
    assert "Members:  5 (5 dag)" in run("info truths.npz").out


def test_transforming_an_ensemble(run, truths):
    assert run("transform truths.npz pag out.npz --latent 0").status == 0
    assert fs.read("out.npz") == fs.to_pag(fs.read("truths.npz", latent=0))
    assert run("transform truths.npz cpdag classes.npz").status == 0
    Path("k").write_text("requiredirect\n0 1\n")
    skipped = run("transform classes.npz oriented out.npz --knowledge k --skip-conflicts")
    assert (skipped.status, skipped.err[:7]) == (0, "member ")
    edges = run("transform truths.npz consensus --threshold 0.6 --json").json["edges"]
    assert edges == list(map(list, fs.consensus(truths, 0.6).edges()))
    assert "must be a .npz file" in run("transform truths.npz cpdag").error
    assert "takes one graph" in run("transform truths.npz moral out.npz").error


def test_compare_takes_pairs_and_ends_with_a_summary(run, truths):
    fs.write(guesses := truths[::-1], "guesses.npz")
    expected = fs.compare(truths, guesses)
    document = run("compare truths.npz guesses.npz --json").json
    assert [each["class_shd"]["count"] for each in document["guesses"]] == expected.shd.tolist()
    assert document["mean"]["class_shd"]["count"] == pytest.approx(expected.shd.mean())
    recall = expected.adjacency_recall.mean()
    assert document["mean"]["adjacency_recall"] == {"share": pytest.approx(recall), "guesses": 5}
    *_, means, adjacencies, _ = run("compare truths.npz guesses.npz").out.splitlines()
    assert (means.split()[0], adjacencies.split()[-1]) == ("mean", f"{recall:.1%}")
    assert "g holds 1 graph, for 5 truths" in run("compare truths.npz g").error


def test_each_member_answers_each_row_of_a_batch(run, truths, monkeypatch):
    monkeypatch.setattr(sys.modules["fastsep.cli.batch"], "_ROWS_AT_ONCE", 4)
    Path("q.csv").write_text("x,y\n0,1\n2,3\n")
    expected = fs.batch.is_separated(truths, [0, 2], [1, 3]).T.ravel().tolist()
    rows = run("batch truths.npz q.csv --json").json["answers"]
    assert [row["separated"] for row in rows] == expected
    assert [(*row["x"], row["member"]) for row in rows] == list(product([0, 2], range(5)))

    pq.write_table(pa.table({"id": ["a", "b", "c"], "x": [0, 9, 2], "y": [1, 1, 3]}), "q.parquet")
    assert "row 1, counted from 0: unknown node" in run("batch truths.npz q.parquet").error
    assert run("batch truths.npz q.parquet --keep-going -o a.parquet").status == 0
    table = pq.read_table("a.parquet").to_pydict()
    assert (table["id"], table["member"]) == (sorted("abc" * 5), [*range(5)] * 3)
    assert table["separated"] == [*expected[:5], *[None] * 5, *expected[5:]]
    lines = run("batch truths.npz q.parquet --keep-going").out.splitlines()
    assert (lines[0], lines[7][:7]) == ("x,y,member,separated,error", "9,1,1,,")
    assert run("batch truths.npz q.parquet --keep-going --answers-only -o b.parquet").status == 0
    assert pq.read_table("b.parquet")["separated"].to_pylist() == table["separated"]
