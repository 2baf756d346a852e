import json
import subprocess
import sys

import pytest

from fastsep.data import LinearModel
from tests.data.worlds import dag


def test_the_command(run, tmp_path, server):
    frame = LinearModel.random(dag("a->b->c<-a, c->d"), seed=0).simulate(500, seed=0)
    frame.loc[0, "a"] = None
    text = "A study\n" + frame.to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "data.csv").write_text(text)
    (tmp_path / "g").write_text("dag { a -> b -> c -> d }")
    out = run("check g data.csv --plot out.png").out
    assert out.startswith("Rejected") and "between a and c" in out and "loses up to 1" in out
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
    document = run("check g - --json --test linear --server", server.address, stdin=text).json
    assert (document["missing_edge"], document["dropped"]) == (["a", "c"], 1)
    assert document["statements"][0]["given"] == ["b"]
    untested = run("check g data.csv --json --categorical a,b,c --test linear").out
    assert json.loads(untested, parse_constant=pytest.fail)["verdict"] == "untested"
    assert "alpha" in run("check g data.csv --alpha 5").error
    assert "no.csv" in run("check g no.csv").error


def test_without_the_extra_the_command_says_what_to_install():
    code = "import sys; sys.modules['pandas'] = None; from fastsep.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "check", "g", "d"], capture_output=True)
    assert done.returncode == 2 and done.stderr.endswith(b"pip install 'fastsep[data]'\n")


def test_options_reach_the_check(run, tmp_path):
    (tmp_path / "g").write_text("dag { größe -> b -> c }", encoding="utf-16")
    rows = "".join(f"{i % 7},{i % 5}00;{i % 3};{i % 11},{i % 2}00\n" for i in range(1, 90))
    table = "größe;b;c\n" + rows.replace("0,", "8,")
    (tmp_path / "data.csv").write_text(table, encoding="utf-16")
    command = "check g data.csv --json --test linear"
    assert "--decimal" in run(command).error
    assert run(command, "--decimal", ",").json["categorical"] == ["b"]
    options = "--decimal , --continuous b --basis pairwise --correction none --alpha 0.01"
    document = run(f"{command} {options}").json
    assert [document[key] for key in ("basis", "correction", "alpha")] == ["pairwise", "none", 0.01]
    assert document["statements"][0]["test"] == "partial correlation"
    assert ".svg" in run(command, "--plot", "plot.txt").error
