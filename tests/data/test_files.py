import gzip
import io

import numpy as np
import pandas as pd
import pytest

import fastsep as fs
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
    "capitals": CLEAN.replace("dose,pain", "DOSE,Pain"),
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
        ("dose,pain\n1,5,a\n2,5,b\n", "line 2: 3 cells"),
        ("dose,pain\n1,a\n2\n3,b\n", "line 3: 1 cells"),
        ('dose,pain\n1,"a\n2,b\n', "quote"),
        ("id,dose,pain\n1,2,3\nTotal,2,3\n", "line 3: a row that says 'Total'"),
        ("doses,pain\n1,2\n", "did you mean 'doses'"),
        ("dose,pain,dose\n1,2,3\n", "2 columns"),
        ("\n", "is empty"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(text, message):
    with pytest.raises(InvalidData, match=message):
        read(text)


def test_options_settle_the_doubt():
    assert [read("dose;pain\n1,234;a", decimal=mark).dose[0] for mark in ",."] == [1.234, 1234]
    greek = io.BytesIO("δόση\n1\n".encode("cp1253"))
    assert read_data(greek, ["δόση"], encoding="cp1253").shape == (1, 1)
    coded = read("dose,pain\n-999.0,?\n1,a", missing=[-999, "?"])
    assert coded.isna().to_numpy().tolist() == [[True, True], [False, False]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_excels_encodings_need_no_option(encoding, pack):
    data = pack("größe\tort\r\n1,5\tKöln\r\n".encode(encoding))
    assert read_data(io.BytesIO(data), ["größe", "ort"]).to_numpy().tolist() == [[1.5, "Köln"]]


def test_an_accent_is_one_letter_however_it_was_typed():
    assert read("dose,pain\n1,le\u0301ger\n2,léger").pain.tolist() == ["léger"] * 2


def test_gzip_has_a_limit(monkeypatch):
    monkeypatch.setattr("fastsep.text.reading.ALWAYS_EXPANDED", 1000)
    with pytest.raises(fs.LimitExceeded, match="gzip"):
        read_data(io.BytesIO(gzip.compress(b"dose\n" + b"1\n" * 2_000_000)), ["dose"])


def workbook(frame, path):
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame([["dose is in mg"]]).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, sheet_name="Data", startrow=2, startcol=1)


WRITERS = {
    "parquet": lambda frame, path: frame.set_index("dose").to_parquet(path),
    "xlsx": workbook,
    "dta": lambda frame, path: frame.astype({"pain": "category"}).to_stata(path),
    "new.dta": lambda frame, path: frame.astype({"pain": "category"}).to_stata(path, version=118),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_binary_files_are_known_by_their_content(suffix, tmp_path):
    clean, path = read(CLEAN), tmp_path / f"data.{suffix}"
    WRITERS[suffix](clean, path)
    found = read_data(io.BytesIO(path.read_bytes()), ["dose", "pain"])
    pd.testing.assert_frame_equal(found.astype({"pain": clean.pain.dtype}), clean)
    with pytest.raises(InvalidData, match="did you mean 'dose'"):
        read_data(path, ["doze", "pain"])
    with pytest.raises(InvalidData, match="cannot be read"):
        read_data(io.BytesIO(path.read_bytes()[:-90]), ["dose", "pain"])


def test_a_label_on_one_value_does_not_make_an_amount_categories(tmp_path):
    frame = pd.DataFrame({"dose": np.r_[20:60, 61, 61], "pain": np.r_[0:42] % 5 / 3})
    frame.to_stata(tmp_path / "data.dta", value_labels={"dose": {61: "refused"}})
    g, found = fs.Graph(nodes=["dose", "pain"]), read_data(tmp_path / "data.dta", ["dose", "pain"])
    with pytest.raises(InvalidData, match="'refused' in 2 rows"):
        check_model(g, found)
    check = check_model(g, found, missing="refused")
    assert (check.dropped, check.categorical) == (2, ())


@pytest.mark.parametrize("cell", ["mg", "(0.5)", "0.5-", "<0.1", "\uff15"])
def test_units_and_stray_marks_never_turn_numbers_into_categories(cell):
    with pytest.raises(InvalidData, match="which is no number"):
        check_model(dag("dose->pain"), read(f"dose,pain\n{cell},a\n1.5,b\n2.5,a\n"))


def test_statas_labels_on_other_columns_do_not_matter(tmp_path):
    frame = pd.DataFrame({"dose": [0.5, 1.5], "other": [8, 9]})
    frame.to_stata(tmp_path / "data.dta", value_labels={"other": {8: "unknown", 9: "unknown"}})
    assert read_data(tmp_path / "data.dta", ["dose"]).dose.tolist() == [0.5, 1.5]


def test_the_decimal_mark_is_for_a_sheets_text_and_leaves_its_numbers(tmp_path):
    workbook(pd.DataFrame({"dose": [1.234, "2,5"]}), path := tmp_path / "data.xlsx")
    assert read_data(path, ["dose"], decimal=",").dose.tolist() == [1.234, 2.5]


def test_a_folder_of_parquet_parts_is_one_table(tmp_path):
    clean = read(CLEAN)
    for i, number in enumerate((1, 2, 10)):  # each part has a column that is empty, or none
        clean[i : i + 1].astype({"pain": object}).to_parquet(tmp_path / f"part-{number}.parquet")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / ".part-1.parquet.crc").write_bytes(b"crc")
    found = read_data(tmp_path, ["dose", "pain"])
    pd.testing.assert_frame_equal(found.astype({"pain": clean.pain.dtype}), clean)
    clean[["dose"]].to_parquet(tmp_path / "part-11.parquet")
    with pytest.raises(InvalidData, match="has other columns than the first part"):
        read_data(tmp_path, ["dose", "pain"])
    (tmp_path / "notes.txt").write_text("dose,pain")
    with pytest.raises(InvalidData, match=r"'notes\.txt' is no Parquet file"):
        read_data(tmp_path, ["dose", "pain"])


@pytest.mark.parametrize("name", sorted(SAVED.keys() - {"capitals"}))
def test_without_names_every_titled_column_is_read(name):
    found = read_data(io.BytesIO(SAVED[name].encode()))
    pd.testing.assert_frame_equal(found.drop(columns="id", errors="ignore"), read(CLEAN))


def test_without_names_a_header_is_needed():
    with pytest.raises(InvalidData, match="no header"):
        read_data(io.BytesIO(b"0.5,1\n0.25,2\n"))
