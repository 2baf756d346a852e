import gzip
import io
import json
import subprocess
import sys

import pandas as pd
import pytest

from fastsep.data import InvalidData, LinearModel, read_data
from tests.cli.conftest import run  # noqa: F401
from tests.data.worlds import dag

CLEAN = "dose,pain\n0.5,None\n,mild\n-1200.25,\n"
SAVED = {
    "semicolons": "dose;pain\r\n0,5;None\r\n;mild\r\n-1200,25;NA\r\n",
    "titled": "\ufeffdose and pain;;\n;;\nid; dose ;pain\n1;0,5;None\n2;;mild\n3;-1.200,25;\n;;\n",
    "quoted": 'sep=,\ndose,pain\n"0,5",None\n#N/A,mild\n"\u22121 200,25",\n',
    "tabs": "dose\tpain\t\n5e-1\tNone\t\n.\tmild\t\n-1,200.25\t\t\n\nSource: a trial\n",
    "R": '"dose" "pain"\n"1" 0.5 "None"\n"2" NA "mild"\n"3" -1200.25 NA\n',
    "pandas": ",dose,pain\n0,0.5,None\n1,,mild\n,dose,pain\n2,-1200.25,\n",
}


def read(text, **options):
    return read_data(io.BytesIO(text.encode()), ["dose", "pain"], **options)


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(name):
    clean = read(CLEAN)
    assert clean.dose.fillna(0).tolist() == [0.5, 0, -1200.25] and clean.pain[0] == "None"
    pd.testing.assert_frame_equal(read(SAVED[name]), clean)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dose;pain\n1,234;a\n", "decimals or thousands"),
        ("dose;pain\n1.234;a\n", "decimals or thousands"),
        ("dose;pain\n1,5;a\n1.5;b\n", "'1.5' is no number"),
        ("dose,pain\n1,5,a\n2,5,b\n", "line 2 has 3 cells"),
        ("dose,pain\n1,a\n2\n3,b\n", "line 3 has 1 cells"),
        ('dose,pain\n1,"a\n2,b\n', "quote"),
        ("id,dose,pain\n1,2,3\nTotal,2,3\n", "line 3 says 'Total'"),
        ("Dose,pain\n1,2\n", "did you mean 'Dose'"),
        ("dose,pain,dose\n1,2,3\n", "2 columns"),
        ("", "no column"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(text, message):
    with pytest.raises(InvalidData, match=message):
        read(text)


def test_options_settle_the_doubt(tmp_path):
    assert [read("dose;pain\n1,234;a", decimal=mark).dose[0] for mark in ",."] == [1.234, 1234]
    path = tmp_path / "data.csv.gz"
    path.write_bytes(gzip.compress("größe\n1\n".encode("cp1252")))
    assert read_data(path, ["größe"], encoding="cp1252").shape == (1, 1)
    with pytest.raises(InvalidData, match="encoding"):
        read_data(path, ["größe"])


def test_the_command(run, tmp_path, server):  # noqa: F811
    frame = LinearModel.random(dag("a->b->c<-a, c->d"), seed=0).simulate(500, seed=0)
    frame.loc[0, "a"] = None
    text = "A study\n" + frame.to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "data.csv").write_text(text)
    (tmp_path / "g").write_text("dag { a -> b -> c -> d }")
    out = run("check g data.csv --plot out.png").out
    assert out.startswith("Rejected") and "between a and c" in out and "dropping 1" in out
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
    document = run("check g - --json --server", server.address, stdin=text).json
    assert (document["missing_edge"], document["dropped"]) == (["a", "c"], 1)
    assert document["statements"][0]["given"] == ["b"]
    untested = run("check g data.csv --json --categorical a,b").out
    assert json.loads(untested, parse_constant=pytest.fail)["verdict"] == "untested"
    assert "alpha" in run("check g data.csv --alpha 5").error
    assert "no.csv" in run("check g no.csv").error


def test_without_the_extra_the_command_says_what_to_install():
    code = "import sys; sys.modules['pandas'] = None; from fastsep.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "check", "g", "d"], capture_output=True)
    assert done.returncode == 2 and done.stderr.endswith(b"pip install 'fastsep[data]'\n")
