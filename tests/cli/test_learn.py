"""`fastsep learn`."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastsep as fs
from tests.servers import until

LEARN = "learn data.csv --test fisher-z"
CLASS = fs.to_cpdag(fs.Graph([("a", "c"), ("b", "c"), ("c", "d d")]))


@pytest.fixture
def frame(run):
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 600))
    frame = pd.DataFrame({"a": a, "b": b, "c": a + b + c, "d d": a + b + c + d})
    frame.to_csv("data.csv")
    return frame


def test_it_prints_or_writes_the_graph(run, frame):
    printed = run(LEARN)
    assert fs.parse(printed.out) == CLASS
    assert printed.err.startswith("fastsep: note: A graph of kind cpdag with 4 nodes and 3 edges")
    assert run(LEARN, "-o", "class.graphml").out == ""
    assert fs.read("class.graphml") == CLASS
    piped = run("learn - --test FisherZ --algorithm fci", stdin=frame.to_csv(sep=";", decimal=","))
    assert fs.parse(piped.out) == fs.to_pag(CLASS)


def test_json_has_the_conflicts_and_the_cut(run, frame):
    Path("known.txt").write_text("/knowledge\nrequiredirect\nc a\n")
    document = run(LEARN, "--knowledge", "known.txt", "--json").json
    assert (document["kind"], document["cut_short"]) == ("unchecked", False)
    assert ["c", "->", "a"] in document["edges"]
    assert document["conflicts"][0]["nodes"] == ["a", "c"]
    assert "against the knowledge" in run(LEARN, "--knowledge", "known.txt").err
    assert "cut short" in run(LEARN, "--max-given", "0").err
    assert run(LEARN, "--max-given", "0", "--json").json["cut_short"]


def test_choosing_columns(run, frame):
    frame.assign(id=[f"p{i}" for i in range(600)]).to_csv("data.csv")
    assert "'id'" in run(LEARN).error
    assert fs.parse(run(LEARN, "--exclude", "id").out) == CLASS
    assert run(LEARN, "--columns", "c,a", "--json").json["nodes"] == ["a", "c"]
    assert "did you mean 'id'" in run(LEARN, "--exclude", "idd").error


def test_categories_and_tests_that_cannot_be_made(run, frame):
    words = pd.DataFrame(np.where(frame > 0, "high", "low"), columns=frame.columns)
    words.assign(copy=words.a).to_csv("data.csv", index=False)
    learned = run("learn data.csv --test g-squared --exclude copy")
    assert fs.parse(learned.out) == fs.pc(fs.GSquared(words)).graph
    assert "tests could not be made" in run("learn data.csv --test g-squared").err
    words.assign(a=np.where(frame.a > 0, "X", "x")).to_csv("data.csv", index=False)
    assert "both 'X' and 'x'" in run("learn data.csv --test g-squared").error
    assert run("learn data.csv --test g-squared --categorical a").out == learned.out


def test_categorical_labels_that_are_equal_as_numbers_stay_distinct(run, frame):
    labels = {"code": np.where(frame.a > 0, "250.1", "250.10"), "high": frame.c > 0}
    pd.DataFrame(labels).to_parquet("data.parquet")
    learned = run("learn data.parquet --test g-squared --categorical code --json").json
    assert learned["edges"] == [["code", "--", "high"]]


@pytest.mark.filterwarnings("ignore:.*cut the search short")
def test_the_bootstrap(run, frame):
    said = run(LEARN, *["--bootstrap", "5", "--seed", "3", "--max-given", "2", "-o", "all.npz"]).out
    assert said.startswith("Wrote 5 graphs to 'all.npz'.")
    assert fs.read("all.npz") == fs.bootstrap(fs.pc, fs.FisherZ(frame), 5, 3, max_given=2)


def test_a_bootstrap_says_that_it_was_cut_short(run, frame):
    assert "cut the search short" in run(f"{LEARN} --bootstrap 3 --max-given 0 -o all.npz").err


def test_a_graph_that_the_format_cannot_hold_is_not_lost(run, frame):
    Path("known.txt").write_text("/knowledge\nrequiredirect\nc a\n")
    refused = run(f"{LEARN} --knowledge known.txt -o graph.csv")
    assert refused.status != 0
    assert "cannot hold the kind unchecked" in refused.err
    assert refused.out == run(f"{LEARN} --knowledge known.txt").out


def test_missing_values_are_dropped_only_when_asked(run, frame):
    frame.assign(b=frame.b.mask(frame.index < 5, -999)).to_csv("data.csv")
    assert "column 'b' holds -999 in 5 rows" in run(LEARN).error
    assert "'b' has a missing value in 5 of its 600" in run(LEARN, "--missing", "-999").error
    dropped = run(LEARN, "--missing", "-999", "--drop-incomplete")
    assert "left out 5 incomplete rows of 600" in dropped.err
    assert fs.parse(dropped.out) == CLASS
    frame.assign(b=frame.b.astype(object).mask(frame.index < 5, "*")).to_csv("data.csv")
    assert fs.parse(run(LEARN, "--missing", "*", "--drop-incomplete").out) == CLASS


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.assign(b=1), "column 'b' is constant"),
        (lambda frame: frame.assign(b=frame.a * 2), "the columns a, b are collinear"),
        (lambda frame: frame[:3], "3 rows are too few"),
    ],
)
def test_bad_data(run, frame, change, message):
    change(frame).to_csv("data.csv")
    assert message in run(LEARN).error


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("--test t", "--test must be fisher-z or g-squared"),
        ("--alpha 5", "alpha must be between 0 and 1"),
        ("--bootstrap 5", "needs --output FILE.npz"),
        ("--scheduler 127.0.0.1:1", "goes with --bootstrap"),
        ("-o data.csv", "the output is the input file"),
        ("--knowledge g -o g --to dot", "the output is the knowledge file"),
        ("-o nowhere/g.dot", "there is no folder 'nowhere'"),
    ],
)
def test_bad_options(run, frame, more, message):
    assert message in run(f"{LEARN} {more}").error


def test_there_is_no_default_test(run, frame):
    refused = run("learn data.csv")
    assert refused.status == 2
    assert "--test" in refused.err


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_long_run_shows_progress_and_stops_on_ctrl_c(run):
    import pty

    # Every pair stays dependent given any set, so the search would try 2^38 sets for each.
    noise = np.random.default_rng(0).normal(size=(300, 40))
    pd.DataFrame(noise).add_prefix("v").to_csv("data.csv")
    screen, terminal = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "fastsep",
        *LEARN.split(),
        "--alpha",
        "0.9999999",
        "-o",
        "g.dot",
    ]
    settings = {**os.environ, "TERM": "xterm", "COLUMNS": "200"}
    with subprocess.Popen(command, stderr=terminal, env=settings) as process:
        os.close(terminal)
        try:
            until(lambda: b"tests so far" in os.read(screen, 1 << 16))
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
            os.close(screen)
    assert not Path("g.dot").exists()
