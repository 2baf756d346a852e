"""The commands on cyclic graphs and on windows."""

import pytest

LOOP = "source,target\nX,W\nW,X\nW,Y\n"
LINKS = "cause,effect,lag\nU,A,0\nU,B,0\nA,A,5\nB,B,3\nA,C,1\nU,C,1\n"


@pytest.fixture(autouse=True)
def files(run, tmp_path):
    (tmp_path / "loop.csv").write_text(LOOP)
    (tmp_path / "links.csv").write_text(LINKS)


def test_a_cycle_points_to_its_kind(run):
    assert "--kind cyclic" in run("info loop.csv").error
    assert run("info loop.csv --kind cyclic --json").json["kind"] == "cyclic"


def test_no_set_found_is_not_none_exists(run):
    command = "adjust loop.csv --kind cyclic -x X -y Y -z W"
    text, report = run(command).out, run(command, "--json").json
    assert "No adjustment set was found" in text and "NOT shown to be a valid" in text
    assert "passes through W, which feeds back" in text and "exists" not in text
    assert (report["exists"], report["given_is_valid"], report["sets"]) == (None, None, [])
    assert run("adjust loop.csv --kind cyclic -x Y -y X --json").json["exists"] is True
    batch = run("batch loop.csv - --kind cyclic --query find_adjustment_set", stdin="x,y\nX,Y\n")
    assert batch.status == 0 and "no proof" in batch.err


def test_a_window(run):
    assert "--window" in run("info links.csv").error
    assert not run("separated links.csv --window 1 -x A[t] -y B[t-1] --json").json["separated"]
    command = "adjust links.csv --window 1 -x A[t-1] -y C[t]"
    assert "  {U[t-1]}" in run(command).out
    assert run(command, "--latent", "U", "--json").json["exists"] is False
    given = "separated links.csv --window 1 -x C[t] -y B[t-1] -z A[t-1],U[t-1] --json"
    assert run(given).json["separated"]
    assert "takes no --kind" in run("info links.csv --window 1 --kind cpdag").error
    assert "one column of lags" in run("info loop.csv --window 1").error
