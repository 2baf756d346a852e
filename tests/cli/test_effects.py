"""`fastsep effects` and `fastsep diff`."""

import csv
import json
from itertools import permutations
from pathlib import Path

import pyarrow.parquet
import pytest

import fastsep as fs
from fastsep.effects import pairs
from tests.cli.conftest import DIAGRAM


def test_all_observed_pairs_in_each_format(run, server, monkeypatch):
    monkeypatch.setattr(pairs, "_ROWS_AT_ONCE", 11)
    g, rows = fs.read("g"), run("effects g --json").json["answers"]
    observed = [v for v in g.nodes if v not in g.latent]
    assert [(row["x"], row["y"]) for row in rows] == list(permutations(observed, 2))
    for row in rows:
        method, nodes = fs.identification_method(g, row["x"], row["y"])
        assert (row["method"], set(row["set"] or ())) == (method, nodes)
        assert (row["set"] is not None) == (method == "adjustment")
        assert row["why"] == {"not identifiable": "hidden causes confound {P, Q}: a hedge"}.get(
            method
        )
    assert run(f"effects g --json --server {server.address}").json["answers"] == rows
    assert run("effects g -o t.parquet").status == run("effects g -o t.csv").status == 0
    assert pyarrow.parquet.read_table("t.parquet").to_pylist() == rows
    cells = csv.DictReader(Path("t.csv").read_text().splitlines())
    assert [(row["x"], row["method"]) for row in cells] == [(r["x"], r["method"]) for r in rows]


def test_an_optimal_set_says_whether_it_is_proven(run, server):
    Path("o").write_text("dag { X -> Y; A -> X; A -> B; B <-> Y }")
    table = (
        "x,y,method,set,guaranteed,why\n"
        'X,Y,adjustment,"{}",false,\n'
        "X,B,no causal path,,false,\n"
        'A,Y,adjustment,"{}",false,\n'
        'A,B,adjustment,"{}",false,\n'
    )
    for more in ("", f"--server {server.address}"):
        assert run(f"effects o -x X,A -y Y,B --method optimal {more}").out == table
    Path("p").write_text("dag { X -> Y; C -> Y }")
    assert 'X,Y,adjustment,"{C}",true,' in run("effects p --method optimal").out


def test_a_refusal_names_a_query_that_users_know(run):
    Path("loop").write_text("dag { A -> B -> A }")
    assert "identify takes graphs of kind" in run("effects loop --kind cyclic").error


def test_integer_names_and_no_pairs(run):
    fs.write(fs.Graph([(1, 2)]), "g.npz")
    run("effects g.npz -x 1 -o t.parquet")
    (row,) = pyarrow.parquet.read_table("t.parquet").to_pylist()
    assert [row] == run("effects g.npz -x 1 --json").json["answers"]
    assert (row["x"], row["set"]) == (1, [])
    assert run("effects g -x X -y X").out == "x,y,method,set,why\n"


@pytest.mark.parametrize(
    ("text", "cheapest"),
    [
        ("node,cost\nA,0.5\n", "A"),
        (",Cost,note,Node\n0,4,new,A\n1,3,,B b\n", "B b"),
        ("A,3\r\nB b,2\r\n", "B b"),
        ("\ufeffName;Preis\nA;2,5\nB b;2,75\n", "A"),
        ('# prices\n"B b"\t7\n\nA\t6\n', "A"),
    ],
)
def test_costs_from_a_file(run, text, cheapest):
    Path("costs.csv").write_text(text, "utf-8", newline="")
    (row,) = run("effects g -x X -y Y --costs costs.csv --json").json["answers"]
    assert row["set"] == [cheapest]


@pytest.mark.parametrize(
    ("options", "costs", "message"),
    [
        ("-x U", "", "-x holds 'U', which is latent"),
        ("-o g", "", "would replace 'g'"),
        ("--costs c", "A,1\nAa,2\n", "line 2, column 1: unknown node 'Aa'"),
        ("--costs c", "A,cheap\n", "line 1, column 2: 'cheap' is no plain number"),
        ("--costs c", "A,1\nA,2\n", "'A' has another cost above"),
        ("--costs c", "A,1,200\n", "among more columns, title them"),
        ("--costs c", "A;1.200\n", "'1.200' is no plain number"),
        ("--costs c", "A,0\n", "must be positive"),
        ("--costs c", "node,cost\n", "holds no costs"),
        ("--costs c --method optimal", "A,1\n", "only count when the method is 'minimum'"),
    ],
)
def test_bad_input(run, options, costs, message):
    Path("c").write_text(costs)
    assert message in run(f"effects g {options}").error


def test_the_status_of_a_diff(run):
    assert run("diff g g") == (0, "The graphs are the same.\n", "")
    Path("new").write_text(DIAGRAM.replace("}", "X <- C -> Y }"))
    status, out, _ = run("diff g new -x X -y Y")
    assert status == 1
    assert "X on Y: was adjustment for {A}, now adjustment for {A, C}" in out
    status, out, _ = run("diff g new -x C --json")
    document = json.loads(out)
    assert (status, document["holds"], document["added_nodes"]) == (0, True, ["C"])
    assert {each["y"] for each in document["effects"]} == {"X", "M", "Y"}
    assert "No such file" in run("diff g missing").error


def test_classes_of_dags(run):
    Path("line").write_text("pdag { a -- b }")
    assert "a,b,not identifiable,,the members of the CPDAG disagree" in run("effects line").out
    Path("arrow").write_text("dag { a -> b }")
    status, out, _ = run("diff arrow line")
    assert (status, "a on b: was adjustment for {}, now not identifiable" in out) == (1, True)
