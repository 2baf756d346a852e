import gzip
import io

import pandas as pd
import pytest

from fastsep.data import InvalidData, check_model, read_data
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
        ("\n", "is empty"),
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


@pytest.mark.parametrize("cell", ["mg", "(0.5)", "0.5-", "<0.1", "\uff15"])
def test_units_and_stray_marks_never_turn_numbers_into_categories(cell):
    with pytest.raises(InvalidData, match="which is no number"):
        check_model(dag("dose->pain"), read(f"dose,pain\n{cell},a\n1.5,b\n2.5,a\n"))
