"""`fastsep compare`, and the repair as a transformation."""

from pathlib import Path

import pytest

import fastsep as fs


@pytest.fixture(autouse=True)
def files(run):
    Path("true").write_text("dag { a -> b -> c }")
    Path("none").write_text("dag { c b a }")
    Path("cycle").write_text("dag { a -> b -> c -> a }")
    Path("arcs.csv").write_text("from,to\na,b\nb,c\nc,b\n")


def test_an_invalid_guess_is_scored_as_drawn(run):
    none, cycle = run("compare true none cycle --json").json["guesses"]
    assert none["oset_aid"] == {"count": 3, "pairs": 6, "share": 0.5}
    assert (cycle["kind"], cycle["shd"]["count"], cycle["oset_aid"]) == ("unchecked", 1, None)
    assert "has a cycle" in cycle["fault"]
    assert "repair" in cycle["refusals"]["oset_aid"]


def test_each_shd_says_what_it_compares(run):
    out = run("compare true - --metric shd --metric class_shd", stdin="dag { a <- b -> c }").out
    assert "shd (as drawn)  class_shd (between classes)" in out
    (guess,) = run("compare true - --json", stdin="dag { a -> b -> c -> a }").json["guesses"]
    assert (guess["shd"]["between"], guess["class_shd"]["between"]) == ("drawn", "classes")


def test_repair(run):
    (arcs,) = run("compare true arcs.csv --other-kind cpdag --repair --json").json["guesses"]
    assert arcs["changes"] == [{"u": "a", "v": "b", "before": "->", "after": "--"}]
    assert (arcs["kind"], arcs["separation"]["count"]) == ("cpdag", 0)
    status, out, err = run("transform cycle repaired-dag --kind unchecked")
    assert (status, "b -> a" in out, err) == (0, True, "a -> b becomes a <- b\n")


def test_chosen_pairs_and_metrics(run):
    out = run("compare true none --metric oset_aid -x a -y b,c").out
    assert out.split() == ["guess", "kind", "oset_aid", "none", "dag", "2", "(100.0%)"]


def test_bad_input(run):
    assert "--metric must be one of" in run("compare true none --metric sid").error
    assert "g: the guess: the graphs must have the same" in run("compare true none g").error
    assert "kind 'x' is not supported" in run("compare true none --other-kind x").error
    Path("matrix.csv").write_text("0,1\n0,0\n")
    assert "2 rows without names, but the truth has 3" in run("compare true matrix.csv").error


def test_an_ensemble_and_windows(run):
    def distances(command):
        guesses = run(f"compare {command} --metric shd --json").json["guesses"]
        return {each["guess"]: each["shd"]["count"] for each in guesses}

    fs.write(fs.Ensemble(map(fs.read, ("true", "none"))), "e.npz")
    assert distances("true e.npz") == {"e.npz[0]": 0, "e.npz[1]": 2}
    for lag in 0, 1:
        Path(f"lag{lag}.csv").write_text(f"cause,effect,lag\na,b,{lag}\n")
    assert distances("lag1.csv lag1.csv lag0.csv --window 1") == {"lag1.csv": 0, "lag0.csv": 3}


@pytest.mark.parametrize("options", ["", "--repair", "-x 0 -y 1,2"])
@pytest.mark.parametrize("in_pairs", [False, True])
def test_members_get_the_rows_that_they_get_alone(run, options, in_pairs):
    dags = fs.random_dags(3, 4, 1, seed=0)
    cycles = [fs.Graph([(0, v), (v, 3), (3, 0)], range(4), kind="unchecked") for v in (1, 2)]
    guesses = [*cycles, *dags, *fs.to_pag(dags), *cycles]
    truths = fs.random_dags(len(guesses) if in_pairs else 1, 4, 1, seed=1)
    fs.write(truths if in_pairs else truths[0], "truths.npz")
    fs.write(fs.Ensemble(guesses), "guesses.npz")
    rows = run(f"compare truths.npz guesses.npz --json {options}").json["guesses"]
    for i, guess in enumerate(guesses):
        fs.write(truths[i % len(truths)], "truth.npz")
        fs.write(guess, "guess.npz")
        (alone,) = run(f"compare truth.npz guess.npz --json {options}").json["guesses"]
        assert rows[i] == alone | {"guess": f"guesses.npz[{i}]"}
